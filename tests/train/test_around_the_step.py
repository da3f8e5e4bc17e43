"""Accumulation, loss scaling and towers each clip the true, whole gradient."""

import numpy as np
import pytest

import minigrad as mg

T = mg.train


def sgd(max_norm=1.0):
    return T.GradientDescentOptimizer(1.0, clip=mg.clipping.GlobalNorm(max_norm))


def model():
    rng = np.random.default_rng(0)
    table, w = mg.Variable(rng.normal(size=(6, 3))), mg.Variable(rng.normal(size=3))
    return table, w, lambda ids: mg.reduce_mean((mg.gather(table, ids) @ w - 1) ** 2)


@pytest.mark.parametrize("clip_outside", [False, True])
@pytest.mark.parametrize("name", ["SGD", "Momentum", "Adam", "LazyAdam", "YF"])
def test_accumulation_equals_the_large_batch(name, clip_outside):
    (table, w, loss), (big_table, big_w, big_loss) = model(), model()
    clip, step = mg.clipping.GlobalNorm(0.5), mg.Variable(0)
    inner = T.get_optimizer(name, 0.1, clip=None if clip_outside else clip)
    small = T.AccumulatingOptimizer(inner, 3, clip=clip if clip_outside else None)
    big = T.get_optimizer(name, 0.1, clip=mg.clipping.GlobalNorm(0.5))
    for ids in np.random.default_rng(1).integers(0, 6, (4, 3, 2)):
        assert [small.minimize(loss(part), step) for part in ids] == [False, False, True]
        big.minimize(big_loss(ids.ravel()))
    np.testing.assert_allclose(table, big_table, rtol=1e-9)
    np.testing.assert_allclose(w, big_w, rtol=1e-9)
    assert int(step) == int(small.iterations) == 4


def test_a_bad_part_leaves_the_sum_as_it_was():
    w = mg.Variable(0.0)
    optimizer = T.AccumulatingOptimizer(sgd(10), 2, "sum", on_nonfinite="skip")
    assert [optimizer.apply_gradients([(g, w)]) for g in (1.0, np.nan, 2.0)] == [False, False, True]
    assert float(w) == -3


def test_loss_scaling_rescues_a_gradient_that_would_round_to_zero():
    table = mg.Variable([[1.0], [1.0]], dtype=np.float16)
    loss = mg.reduce_sum(mg.cast(mg.gather(table, [1, 1]), np.float32)) * 1e-8
    assert float(mg.global_norm(mg.gradients(loss, [table]))) == 0
    [(g, _)] = T.LossScaleOptimizer(sgd()).compute_gradients(loss)
    assert isinstance(g, mg.IndexedSlices) and g.dtype == np.float32
    np.testing.assert_allclose(g, [[0], [2e-8]], rtol=1e-3)


def test_the_scale_backs_off_and_grows_and_clipping_sees_true_gradients():
    w, inner = mg.Variable([0.0, 0.0]), sgd()
    optimizer, history = T.LossScaleOptimizer(inner, 2**15, growth_interval=2), []
    for _ in range(5):
        taken = optimizer.minimize(mg.cast(mg.cast(w, np.float16) * [3, 4], np.float32).sum())
        history.append((taken, float(optimizer.scale)))
        assert inner.clip.report.raw_norm == (5 if taken else np.inf)
    assert history == [(False, 2**14), (False, 2**13), (True, 2**13), (True, 2**14), (False, 2**13)]
    assert int(inner.iterations) == 2
    np.testing.assert_allclose(w, [-1.2, -1.6], rtol=1e-6)


def test_a_nan_that_no_scale_cures_is_reported():
    w, optimizer = mg.Variable(1.0, "w"), T.LossScaleOptimizer(sgd(), 2)
    assert not optimizer.minimize(w * np.nan)
    with pytest.raises(mg.NonFiniteGradientError, match="'w'"):
        optimizer.minimize(w * np.nan)


def test_loss_scaling_must_be_outermost():
    with pytest.raises(ValueError, match="must wrap the others"):
        T.AccumulatingOptimizer(T.LossScaleOptimizer(sgd()), 2)


@pytest.mark.parametrize(("reduction", "expected"), [("sum", [1, 2]), ("mean", [0.5, 1])])
def test_two_towers_share_one_variable(reduction, expected):
    def loss(feature, label):
        c = mg.get_variable("c", initializer=0.25)
        return mg.reduce_sum(
            abs(mg.constant([0.1, 0.2, 0.3, feature]) + c - [0.1, 0.2, 0.3, label])
        )

    with mg.VariableStore():
        losses, [(g, c)] = T.towers(loss, [(0.6, 0.6), (1.6, 0.6)], reduction)
        assert mg.global_variables() == [c]
    assert list(map(float, losses)) == pytest.approx(expected)
    assert float(g) == 8 * expected[0]


@pytest.mark.parametrize("sizes", [None, [1, 5]])
def test_averaged_towers_equal_the_whole_batch(sizes):
    (table, w, loss), ids = model(), np.array([0, 2, 2, 5, 0, 2])
    _, pairs = T.towers(loss, np.split(ids, [1 if sizes else 3]), sizes=sizes)
    assert isinstance(pairs[0][0], mg.IndexedSlices)
    for (g, _), whole in zip(pairs, mg.gradients(loss(ids), [table, w]), strict=True):
        np.testing.assert_allclose(g, whole, rtol=1e-12)


def test_accumulation_when_the_parts_reach_different_variables():
    a, b = mg.Variable(0.0), mg.Variable(0.0)
    optimizer = T.AccumulatingOptimizer(sgd(100), 2, "sum")
    for g, variable in [(1.0, a), (2.0, a), (4.0, b), (8.0, a)]:
        optimizer.apply_gradients([(g, variable)])
    assert (float(a), float(b)) == (-11, -4)


def test_an_accumulated_sum_that_overflows_is_named():
    w, optimizer = mg.Variable(0.0, "w"), T.AccumulatingOptimizer(sgd(), 3, "sum")
    optimizer.apply_gradients([(3e38, w)])
    with pytest.raises(mg.NonFiniteGradientError, match="'w/sum'"):
        optimizer.apply_gradients([(3e38, w)])


def test_loss_scaling_keeps_to_var_list():
    a, b, unused = mg.Variable(1.0), mg.Variable(3.0), mg.Variable(1.0)
    (g, first), second = T.LossScaleOptimizer(sgd()).compute_gradients(a * b, [a, unused])
    assert (float(g), first, second) == (3, a, (None, unused))


@pytest.mark.parametrize(("start", "expected"), [(1, [1, 2, 2, 4]), (2.0**127, [2.0**127] * 4)])
def test_the_scale_doubles_after_each_whole_interval_while_it_fits_float32(start, expected):
    w, optimizer = mg.Variable(0.0), T.LossScaleOptimizer(sgd(), start, growth_interval=2)
    for scale in expected:
        optimizer.apply_gradients([(1.0, w)])
        assert float(optimizer.scale) == scale


def test_a_bad_global_step_does_not_halve_the_scale():
    optimizer = T.LossScaleOptimizer(sgd(), 8)
    with pytest.raises(TypeError, match="global_step"):
        optimizer.apply_gradients([(np.inf, mg.Variable(0.0))], global_step=3)
    assert float(optimizer.scale) == 8


@pytest.mark.parametrize("form", [lambda a: a, lambda a: iter([a])], ids=["alone", "iterator"])
def test_every_tower_keeps_to_var_list(form):
    a, b = mg.Variable(1.0), mg.Variable(1.0)
    _, [(g, variable)] = T.towers(lambda x: a * b * x, [2.0, 4.0], var_list=form(a))
    assert float(g) == 3 and variable is a


@pytest.mark.parametrize(
    ("shards", "options", "message"),
    [
        ([], {}, "0 shard"),
        ([1.0, 2.0], {"sizes": [1]}, "2 shard.*1 size"),
        ([1.0], {"sizes": [0]}, "every size is 0"),
        ([1.0], {"sizes": [-1]}, "^a size must"),
        ([1.0], {"sizes": [1], "reduction": "sum"}, "sizes weight a mean"),
    ],
)
def test_towers_refuse_sizes_that_do_not_fit(shards, options, message):
    with pytest.raises(ValueError, match=message):
        T.towers(lambda x: mg.Variable(1.0) * x, shards, **options)


def test_combining_takes_the_mean_and_counts_none_as_zero():
    a, b = mg.Variable(0.0), mg.Variable(0.0)
    (g, _), missing = T.combine_gradients([[(4.0, a), (None, b)], [(None, a)]])
    assert float(g) == 2 and missing == (None, b)


def test_a_combined_sum_that_overflows_is_infinite_without_a_warning():
    [(g, _)] = T.combine_gradients([[(3e38, mg.Variable(0.0))]] * 2, "sum")
    assert float(g) == np.inf
