import math

import numpy as np
import pytest

import minigrad as mg

C = mg.clipping


def feed(clipper, norm):
    """The norm that comes out when a gradient of this norm goes in."""
    [(g, _)] = clipper([(np.array([0.6, 0.8]) * norm, mg.Variable(np.ones(2)))])
    assert clipper.report.clipped_norm == pytest.approx(float(mg.norm(g)), nan_ok=True)
    return float(mg.norm(g))


def test_adaptive_max_norm():
    clipper = C.adaptive_clipping_fn()
    expected = [1.08380, 1.16990, 1.25803, 1.34789, 1.61481, 5]
    assert [feed(clipper, n) for n in [5, 5, 5, 5, 50, 5]] == pytest.approx(expected, abs=2e-5)
    assert [v.name for v in clipper.variables] == [
        "AdaptiveMaxNorm/mean",
        "AdaptiveMaxNorm/sq_mean",
    ]


def test_adaptive_max_norm_with_a_step_count():
    step = mg.Variable(0)
    clipper = C.AdaptiveMaxNorm(global_step=step)
    for _ in range(6):
        assert feed(clipper, 5) == pytest.approx(5)
        step.assign_add(1)
    assert feed(clipper, 500) == pytest.approx(9.65349, abs=2e-5)


def test_adaptive_max_norm_averages_settle():
    clipper = C.AdaptiveMaxNorm(decay=0.5, static_max_norm=3)
    for _ in range(20):
        clipper([(2 * np.ones((3, 4)), mg.Variable(np.ones((3, 4))))])
    log_norm = math.log(2 * 12**0.5)
    assert list(map(float, clipper.variables)) == pytest.approx([log_norm, log_norm**2], abs=5e-5)
    assert clipper.report[1:] == (3, 3, True)


def test_autoclip():
    clipper, thresholds = C.AutoClip(10), []
    for norm in [4, 2, 10]:
        assert feed(clipper, norm) == pytest.approx(min(norm, clipper.report.threshold))
        thresholds.append(clipper.report.threshold)
    assert thresholds == pytest.approx([4, 2.2, 2.4])


def test_zclip():
    clipper = C.ZClip(max_norm=None, warmup_steps=3)
    assert [feed(clipper, n) for n in [1, 2, 3, 20]] == pytest.approx([1, 2, 3, 2.231482], abs=2e-6)
    state = float(clipper.mean), float(clipper.variance)
    assert state == pytest.approx((2.006944, 0.648179), abs=2e-6)
    assert feed(clipper, 3) == pytest.approx(3)


def test_zclip_caps_in_warm_up_and_after():
    clipper = C.ZClip(warmup_steps=2)
    assert [feed(clipper, n) for n in [4, 6, 5]] == pytest.approx([1, 1, 1])
    assert float(clipper.mean) == pytest.approx(5)


@pytest.mark.parametrize("sparse", [False, True])
def test_agc(sparse):
    w, g = mg.Variable([[3.0, 0.0], [4.0, 0.0]]), np.float32([[6, 3], [8, 4]])
    g = (
        mg.IndexedSlices(g[[0, 1, 1]] * np.float32([[1], [0.5], [0.5]]), [0, 1, 1], (2, 2))
        if sparse
        else g
    )
    [(clipped, _)] = C.AGC(0.1)([(g, w)])
    np.testing.assert_allclose(clipped, [[0.3, 6e-5], [0.4, 8e-5]], rtol=1e-6)
    assert isinstance(clipped, mg.IndexedSlices) == sparse


def test_agc_takes_a_vector_or_a_scalar_whole():
    pairs = C.AGC(0.1)([([8.0, 6.0], mg.Variable([3.0, 4.0])), (-9.0, mg.Variable(2.0))])
    np.testing.assert_allclose(pairs[0][0], [0.4, 0.3], rtol=1e-6)
    assert float(pairs[1][0]) == pytest.approx(-0.2)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("make", [C.AdaptiveMaxNorm, C.AutoClip, lambda: C.ZClip(warmup_steps=1)])
def test_a_nonfinite_norm_shows_and_stays_out_of_the_state(make, bad):
    clipper = make()
    feed(clipper, 2)
    before = [v.numpy().tolist() for v in clipper.variables]
    assert math.isnan(feed(clipper, bad))
    assert [v.numpy().tolist() for v in clipper.variables] == before != []


def test_noise_is_truncated_scheduled_and_seeded():
    pairs = [(np.zeros(4000), mg.Variable(np.zeros(4000)))]
    noise, twin = C.Noise(lambda step: 10.0**-step, 3), C.Noise(1.0, 3)
    first, second = (noise(pairs)[0][0].numpy() for _ in range(2))
    np.testing.assert_array_equal(first, twin(pairs)[0][0])
    assert 1.9 < np.abs(first).max() <= 2
    assert second.std() == pytest.approx(0.088, rel=0.05)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1


def test_noise_reaches_rows_that_are_not_listed():
    table, slices = mg.Variable(mg.zeros((3, 2))), mg.IndexedSlices([[1.0, 1.0]], [0], (3, 2))
    sparse, dense = (C.Noise(0.1, 0)([(g, table)])[0][0] for g in (slices, slices.to_dense()))
    np.testing.assert_array_equal(sparse, dense)


def test_per_group():
    a, b, c, d = (mg.Variable(0.0, name) for name in ["rnn/a", "rnn/b", "rnn2/c", "d"])
    rnn = C.GlobalNorm(1)
    clipper = C.per_group({"rnn": rnn, d: C.Value(2)})
    pairs = clipper(zip([3.0, 4.0, 50.0, 7.0], [a, b, c, d]))
    assert [float(g) for g, _ in pairs] == pytest.approx([0.6, 0.8, 50, 2])
    assert rnn.report.raw_norm == 5 and clipper.report.clipped
    with pytest.raises(ValueError, match="'rnn/a' is in two groups"):
        C.per_group([("rnn", rnn), ([a], C.Value(1))])([(1.0, a)])
    with pytest.raises(ValueError, match="'rmn'"):
        C.per_group({"rmn": C.Value(1)})([(1.0, a)])


@pytest.mark.parametrize(("reduction", "expected"), [("mean", 1 / 3), ("sum", 1)])
def test_per_example_clips_before_it_averages(reduction, expected):
    x = mg.Variable(1.0)  # the optimum: unclipped, the three gradients cancel
    [(g, variable)] = C.per_example(0.5 * (x - [-3.0, -3.0, 9.0]) ** 2, 1, reduction=reduction)
    assert float(g) == pytest.approx(expected) and variable is x


def test_per_example_keeps_sparse_gradients():
    table = mg.Variable(mg.ones((5, 2)))
    [(g, _)] = C.per_example(
        (mg.gather(table, [i, i]) @ [3.0, 4.0] @ [1.0, 1.0] for i in (1, 3)), 1
    )
    assert isinstance(g, mg.IndexedSlices)
    np.testing.assert_allclose(g.coalesce().values, [[0.3, 0.4]] * 2, rtol=1e-6)


def test_zclip_clips_only_beyond_the_threshold_that_it_reports():
    def warmed_up():
        clipper = C.ZClip(z_thresh=2, max_norm=None, warmup_steps=2)
        for norm in (1, 7):  # mean 4, spread 3
            feed(clipper, norm)
        return clipper

    clipper = warmed_up()
    assert feed(clipper, 9.99) == pytest.approx(9.99)
    assert clipper.report.threshold == pytest.approx(10.000002, rel=1e-12)
    assert feed(warmed_up(), 16) == pytest.approx(4 + 2**2 * 3 / 4)


@pytest.mark.parametrize(
    "make", [lambda: C.AdaptiveMaxNorm(1e3), lambda: C.ZClip(max_norm=None, warmup_steps=2)]
)
def test_norms_near_the_top_of_float64_leave_the_state_finite(make):
    clipper = make()
    assert feed(clipper, 1) == pytest.approx(1)
    assert feed(clipper, 1e300) == pytest.approx(1e300)
    assert all(np.isfinite(v.numpy()).all() for v in clipper.variables)


def test_agc_passes_none_and_reports_its_ratio():
    clipper, w = C.AGC(0.5), mg.Variable([3.0, 4.0])
    assert clipper([([0.0, 10.0], w), (None, w)])[1] == (None, w)
    assert clipper.report == (10, 2.5, 0.5, True)


def test_noise_reports_both_norms_and_no_clip():
    noise, w = C.Noise(1.0, 0), mg.Variable(np.zeros(2))
    (g, _), missing = noise([([3.0, 4.0], w), (None, w)])
    assert missing == (None, w)
    assert noise.report == (5, pytest.approx(math.hypot(*g.numpy())), None, False)


def test_no_noise_leaves_a_sparse_gradient_sparse():
    [(g, _)] = C.Noise(0)([(mg.IndexedSlices([2.0], [1], (2,)), mg.Variable([0.0, 0.0]))])
    assert g.values.numpy().tolist() == [2]


def test_a_schedule_of_noise_is_checked():
    with pytest.raises(ValueError, match="^stddev must"):
        C.Noise(lambda step: -1)([(1.0, mg.Variable(0.0))])


def test_a_group_may_be_a_function_or_be_absent():
    a, b, absent = mg.Variable(0.0), mg.Variable(0.0), mg.Variable(0.0)
    clipper = C.per_group({absent: C.Value(1), (lambda v: v is b): C.Value(4)})
    assert [float(g) for g, _ in clipper([(3.0, a), (9.0, b)])] == [3, 4]
    assert clipper.report == (pytest.approx(90**0.5), 5, None, True)


def test_a_scope_is_refused_only_if_no_variable_is_known_under_it():
    clipper = C.per_group({"rnn": C.Value(1)})
    inside, outside = [(5.0, mg.Variable(0.0, "rnn/a"))], [(5.0, mg.Variable(0.0, "b"))]
    with pytest.raises(ValueError, match="no variable is under 'rnn'"):
        clipper(outside)
    assert [float(clipper(pairs)[0][0]) for pairs in (inside, outside)] == [1, 5]
    with mg.VariableStore():
        mg.Variable(0.0, "rnn/a")
        assert float(C.per_group({"rnn": C.Value(1)})(outside)[0][0]) == 5


def test_per_example_keeps_to_var_list():
    a, b = mg.Variable(1.0), mg.Variable(1.0)
    [(g, variable)] = C.per_example([3 * a + 4 * b], 1, [a])
    assert float(g) == pytest.approx(1) and variable is a


def test_a_groups_clipper_must_give_back_every_pair():
    a, b = mg.Variable(0.0), mg.Variable(0.0)
    with pytest.raises(ValueError, match="shorter"):
        C.per_group({(a, b): lambda pairs: pairs[1:]})([(1.0, a), (2.0, b)])
