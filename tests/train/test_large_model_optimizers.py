"""What is particular to Muon, StableAdamW, Adafactor and skipping."""

import copy
import itertools
import math
import pickle

import numpy as np
import pytest

import minigrad as mg
from minigrad.train.muon import newton_schulz

T = mg.train
MAKERS = {
    "Muon": lambda: T.MuonOptimizer(0.05, weight_decay=0.1),
    "StableAdamW": lambda: T.StableAdamWOptimizer(0.05),
    "Adafactor": lambda: T.AdafactorOptimizer(0.05, momentum=0.5),
    "Skip": lambda: T.SkipStepOptimizer(T.AdamOptimizer(T.warmup_cosine(0.05, 2, 30)), 6, 3),
}
each_optimizer = pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
GRADIENTS = np.random.default_rng(0).normal(size=(14, 3, 4))
GRADIENTS[9] *= 50


def feed(optimizer, w, gradients):
    return [optimizer.apply_gradients([(g, w)]) for g in gradients]


@each_optimizer
@pytest.mark.parametrize("how", ["checkpoint", "pickle", "deepcopy"])
def test_a_run_resumes_exactly(make, how, tmp_path):
    w, optimizer = mg.Variable(np.ones((3, 4)), "w"), make()
    feed(optimizer, w, GRADIENTS[:8])
    if how == "checkpoint":
        T.Saver([w], optimizer).save(tmp_path / "run.npz")
        twin, resumed = mg.Variable(np.zeros((3, 4)), "w"), make()
        T.Saver([twin], resumed).restore(tmp_path / "run.npz")
    else:
        clone = copy.deepcopy if how == "deepcopy" else lambda x: pickle.loads(pickle.dumps(x))
        twin, resumed = clone((w, optimizer))
    assert feed(resumed, twin, GRADIENTS[8:]) == feed(optimizer, w, GRADIENTS[8:])
    np.testing.assert_array_equal(twin, w)


@each_optimizer
def test_sparse_is_dense_and_float16_is_close(make):
    dense, sparse, half = (mg.Variable(np.ones((5, 4), t)) for t in (float, float, np.float16))
    slices = [mg.IndexedSlices(g, [3, i % 5, 3], (5, 4)) for i, g in enumerate(GRADIENTS)]
    feed(make(), sparse, slices)
    feed(make(), dense, [g.to_dense() for g in slices])
    feed(make(), half, [g.to_dense().numpy().astype(np.float16) for g in slices])
    np.testing.assert_allclose(sparse, dense, rtol=1e-12)
    np.testing.assert_allclose(half, dense, atol=14 * 2**-11 + 2e-3)  # a rounding at each step
    assert half.dtype == np.float16 and abs(dense.numpy() - 1).max() > 0.05


@each_optimizer
def test_a_refused_step_leaves_no_trace(make):
    w, twin = mg.Variable(np.ones((3, 4))), mg.Variable(np.ones((3, 4)))
    optimizer = make()
    feed(optimizer, w, GRADIENTS[:5])
    with pytest.raises(mg.NonFiniteGradientError):
        feed(optimizer, w, [GRADIENTS[0] * np.nan])
    feed(optimizer, w, GRADIENTS[5:])
    feed(make(), twin, GRADIENTS)
    np.testing.assert_array_equal(w, twin)


@pytest.mark.parametrize("kind", [T.MuonOptimizer, T.AdafactorOptimizer])
@pytest.mark.parametrize("scale", [0, 1, 1e15])
def test_an_entry_with_no_gradient_in_its_row_or_column_stays_put(kind, scale):
    w = mg.Variable(np.ones((2, 2), np.float32))
    assert feed(kind(), w, [np.diag([scale, 0.0])] * 2) == [True, True]
    np.testing.assert_array_equal(w.numpy() == 1, [[scale == 0, True], [True, True]])


@pytest.mark.parametrize("shape", [(6, 3), (3, 6), (5, 5), (1, 4)])
@pytest.mark.parametrize("scale", [1e-6, 1, 1e25])
def test_newton_schulz_acts_on_each_singular_value_alone(shape, scale):
    matrix = np.random.default_rng(1).normal(size=shape)
    u, s, vt = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
    for _ in range(5):
        s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
    result = newton_schulz((scale * matrix).astype(np.float32))
    np.testing.assert_allclose(result, u * s @ vt, atol=1e-4)
    assert result.dtype == np.float32 and 0.68 < s.min() <= s.max() < 1.21


@pytest.mark.parametrize(("shape", "factor"), [((2, 8), 2), ((8, 2), 1)])
@pytest.mark.parametrize(("nesterov", "old", "new"), [(True, 0.125, 0.75), (False, 0.25, 0.5)])
def test_muon_second_step(shape, factor, nesterov, old, new):
    first, second = np.random.default_rng(2).normal(size=(2, *shape))
    w, optimizer = mg.Variable(np.ones(shape)), T.MuonOptimizer(0.1, 0.5, nesterov, 3.0)
    feed(optimizer, w, [first])
    expected = 0.7 * w.numpy() - 0.1 * factor * newton_schulz(old * first + new * second)
    feed(optimizer, w, [second])
    np.testing.assert_allclose(w, expected, atol=1e-12)


@pytest.mark.parametrize("shape", [(), (3,), (2, 2, 2)])
def test_muon_names_what_is_no_matrix_and_the_cure(shape):
    W, b = mg.Variable(np.ones((2, 2)), "W"), mg.Variable(np.ones(shape), "bias")
    loss = mg.reduce_sum(W) + mg.reduce_sum(b)
    with pytest.raises(ValueError, match="'bias'.*GroupedOptimizer"):
        T.MuonOptimizer().minimize(loss)
    np.testing.assert_array_equal(W, 1)
    assert T.GroupedOptimizer([([W], T.MuonOptimizer())], default=T.AdamOptimizer()).minimize(loss)


def test_stable_adamw_divides_each_tensors_whole_step_by_its_surprise():
    def steps(kind):
        calm, shocked = mg.Variable(np.ones(2)), mg.Variable(np.ones(2))
        optimizer = kind(0.01, 0.5, beta2=0.5, epsilon=1e-12)
        optimizer.apply_gradients([([1.0, 1.0], calm), ([1.0, 1.0], shocked)])
        before = np.array([calm.numpy(), shocked.numpy()])
        optimizer.apply_gradients([([0.5, 0.5], calm), ([4.0, 1.0], shocked)])
        return before - [calm.numpy(), shocked.numpy()]

    surprise = math.sqrt((16 / 11 + 1) / 2)  # v is (1 + 2 * 16) / 3 and 1
    expected = steps(T.AdamWOptimizer) / [[1], [surprise]]
    np.testing.assert_allclose(steps(T.StableAdamWOptimizer), expected, rtol=1e-10)


def test_adafactor_is_exact_for_a_gradient_of_rank_one():
    rng = np.random.default_rng(3)
    pattern = rng.normal(size=(2, 3, 1)) * rng.normal(size=(2, 1, 4))
    stack, flat = mg.Variable(np.ones((2, 3, 4))), mg.Variable(np.ones(24))
    optimizer = T.AdafactorOptimizer(0.1)
    for size in (1, -3, 0.2):
        optimizer.apply_gradients([(size * pattern, stack), (size * pattern.ravel(), flat)])
    np.testing.assert_allclose(stack.numpy().ravel(), flat)
    assert optimizer.get_slot(stack, "rows").shape == (2, 3, 1)
    assert optimizer.get_slot(stack, "v") is None


@pytest.mark.parametrize(("max_rms", "u"), [(1, 1), (1.2, 1.2), (math.inf, 2**0.4)])
def test_adafactor_clips_before_its_momentum(max_rms, u):
    w, optimizer = mg.Variable(np.float64(2)), T.AdafactorOptimizer(0.1, max_rms, momentum=0.5)
    feed(optimizer, w, [1.0, 1e9])
    assert float(w) == pytest.approx(1.9 - (0.5 * 0.1 + 0.5 * 0.1 * 1.9 * u))


def skipper(inner=None, **options):
    return T.SkipStepOptimizer(inner or T.SGDOptimizer(1.0), **{"window": 6, "sigma": 3} | options)


@pytest.mark.parametrize(("last", "taken"), [(4.9, True), (5.1, False), (-5.1, False), (0.0, True)])
def test_the_limit_is_in_sample_deviations_above_the_mean(last, taken):
    assert feed(skipper(), mg.Variable(0.0), [1.0, 2.0, 3.0, last])[-1] is taken


def test_nothing_is_judged_early_and_a_lasting_change_is_accepted():
    assert all(feed(skipper(window=8), mg.Variable(0.0), [1.0, 1.1, 99.0]))
    assert feed(skipper(), mg.Variable(0.0), [0.1] * 9 + [9.0] * 3)[8:] == [True, False, True, True]


def test_a_skipped_step_is_as_if_it_had_not_come():
    def make():
        return T.AdamOptimizer(T.warmup_cosine(0.1, 2, 20), clip=mg.clipping.AutoClip(50))

    w, twin, steps = mg.Variable(0.0), mg.Variable(0.0), mg.Variable(0)
    optimizer = skipper(make())
    for g in [1.0, 2.0, 3.0, 500.0, 2.5]:
        optimizer.apply_gradients([(g, w)], steps)
    feed(make(), twin, [1.0, 2.0, 3.0, 2.5])
    assert float(w) == float(twin)
    assert (int(steps), int(optimizer.iterations), int(optimizer.skipped)) == (4, 4, 1)


@pytest.mark.parametrize("offset", [100.0, math.inf])
def test_a_loss_alone_can_cause_a_skip(offset):
    w, optimizer = mg.Variable(0.0), skipper(T.SGDOptimizer(0.0))
    taken = [optimizer.minimize(w + x) for x in (1.0, 2.0, 3.0, offset, 2.0)]
    assert taken == [True, True, True, False, True]
    assert not optimizer.minimize(w + 1000.0)  # it has not spoilt the statistics


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_skipping_judges_the_whole_raw_gradient_in_any_order_of_wrappers(order):
    w, optimizer = mg.Variable([0.0]), T.SGDOptimizer(1.0)
    wrappers = [
        skipper,
        lambda opt: T.AccumulatingOptimizer(opt, 2, clip=mg.clipping.GlobalNorm(2.5)),
        lambda opt: T.VariableClippingOptimizer(opt, {w: [0]}, 100.0),
    ]
    for i in order:
        optimizer = wrappers[i](optimizer)
    halves = [1.0, 1.0, 900.0, -896.0, 3.0, 3.0, 1.0, 500.0, 1.0, 1.0]
    assert feed(optimizer, w, [[g] for g in halves])[1::2] == [True, True, True, False, True]
    assert float(w[0]) == pytest.approx(-(1 + 2 + 2.5 + 1))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: T.MuonOptimizer(momentum=1), "momentum"),
        (lambda: T.MuonOptimizer(weight_decay=-1), "weight_decay"),
        (lambda: T.AdafactorOptimizer(max_rms=0), "max_rms"),
        (lambda: T.AdafactorOptimizer(epsilon=0), "epsilon"),
        (lambda: skipper(window=1), "window"),
        (lambda: skipper(sigma=math.nan), "sigma"),
    ],
)
def test_bad_settings_are_named(make, words):
    with pytest.raises(ValueError, match=words):
        make()
