"""A rule gives the same step on sparse, large, tiny and float16 input as on the plain kind."""

import numpy as np
import pytest

import minigrad as mg
from minigrad.core.arrays import BLOCK
from minigrad.train.registry import OPTIMIZERS
from tests.helpers import assert_close, assert_same, f16, f32, normal

T = mg.train
CLASSES = list(dict.fromkeys(OPTIMIZERS.values()))


class Decays:
    def update(self, w, g, slots, rate):
        return w - rate * (g + 0.5 * w) - w.mean(), {}


@pytest.mark.parametrize("base", [T.Optimizer, T.SGDOptimizer, T.LazyAdamOptimizer])
@pytest.mark.parametrize("mixed_in", [False, True])
def test_a_new_update_sees_the_whole_dense_gradient(base, mixed_in):
    parts = ((Decays, base), {}) if mixed_in else ((base,), {"update": Decays.update})
    start = normal(5 * BLOCK, 1)
    table, g = mg.Variable(start), mg.IndexedSlices(np.ones((1, 1)), [2], start.shape)
    type("Own", *parts)(0.1).apply_gradients([(g, table)])
    assert_same(table, Decays().update(start, np.asarray(g), {}, 0.1)[0])


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_a_large_array_gets_the_bits_of_the_whole_rule(kind, dtype):
    whole, results = type("Whole", (kind,), {"entrywise": False}), []
    for optimizer in (kind(0.01), whole(0.01)):
        w = mg.Variable(normal(BLOCK // 2 + 3, 9).astype(dtype))
        for seed in range(2):
            optimizer.apply_gradients([(normal(9, len(w), seed=seed).astype(dtype).T, w)])
        results.append([w.numpy(), *optimizer.get_state().values()])
    for ours, plain in zip(*results, strict=True):
        assert_same(ours, plain)


def test_an_overflow_in_the_last_block_changes_nothing():
    w, g = mg.Variable(mg.ones(5 * BLOCK)), np.ones(5 * BLOCK, np.float32)
    g[-1] = 1e30
    with pytest.raises(mg.NonFiniteGradientError, match="overflows"):
        T.AdamOptimizer().apply_gradients([(g, w)])
    assert (w.numpy() == 1).all()


def test_float16_weights_keep_small_updates():
    w, optimizer = mg.Variable(f16(1)), T.AdamWOptimizer(0.01, 0.01)
    for _ in range(1000):
        optimizer.apply_gradients([(mg.constant(f16(0)), w)])
    assert_same(w, f16(0.9999**1000))


@pytest.mark.parametrize("kind", CLASSES)
@pytest.mark.parametrize("sparse", [False, True])
def test_float16_weights_are_the_float32_run_rounded(kind, sparse):
    start = f16(normal(3, 2))
    runs = [(mg.Variable(start.astype(dtype)), kind(1e-4)) for dtype in (np.float16, np.float32)]
    for seed in range(12):
        g = mg.IndexedSlices(f32(normal(1, 2, seed=seed) + 1), [seed % 3], (3, 2))
        for w, optimizer in runs:
            optimizer.apply_gradients([(g if sparse else g.to_dense(), w)])
    assert_same(runs[0][0], f16(runs[1][0]))


def test_the_master_weights_follow_an_assignment_and_a_constraint():
    w, optimizer = mg.Variable(f16([1, 1])), T.SGDOptimizer(1.0)
    optimizer.apply_gradients([(f32([2**-13] * 2), w)])
    w.scatter_update([0], [5.0])
    optimizer.apply_gradients([(f32([1, 3 * 2**-13]), w)])
    assert_same(w, f16([4, 1 - 2**-11]))
    w.constraint = lambda w: mg.minimum(w, 2)
    for g in (0, 1):
        optimizer.apply_gradients([(f32([g, 0]), w)])
    assert w.numpy()[0] == 1


@pytest.mark.parametrize("scale", [1e-30, 1e-10, 1e30, 1e38])
def test_muon_takes_the_same_step_at_any_scale(scale):
    steps = [mg.Variable(mg.zeros((8, 6))) for _ in range(2)]
    for size, w in zip((1, scale), steps):
        T.MuonOptimizer(momentum=0).apply_gradients([(f32(size * normal(8, 6)), w)])
    assert_close(steps[1], steps[0], atol=1e-6)


def test_max_norm_needs_its_axis_on_a_table():
    def step(constraint):
        table = mg.Variable(np.full((25, 1), 0.5), "table", constraint=constraint)
        T.SGDOptimizer(0.0, clip=mg.clipping.Noise(1.0)).minimize(mg.gather(table, [0]).sum())
        return table.numpy().max()

    with pytest.raises(ValueError, match="'table'.*axis=1"):
        step(T.MaxNorm(1))
    assert (step(T.MaxNorm(1, axis=1)), step(T.MaxNorm(1, axis=0))) == (0.5, pytest.approx(0.2))


def test_yellowfin_follows_a_schedule_that_starts_at_zero():
    schedule = T.warmup_cosine(0.3, 4, 12)
    w, steered, plain = mg.Variable(0.0), T.YFOptimizer(schedule), T.YFOptimizer()
    for step, g in enumerate(normal(12)):
        steered.apply_gradients([(g, w)]), plain.apply_gradients([(g, w)])
        assert_close(steered.learning_rate, plain.learning_rate * schedule(step) / 0.3)


def test_max_norm_needs_its_axis_on_a_table_that_is_the_output_layer_too():
    table = mg.Variable(np.ones((3, 2)), constraint=T.MaxNorm(9))
    with pytest.raises(ValueError, match="axis=1"):
        T.SGDOptimizer(0.1).minimize((mg.gather(table, [0]) @ table.T).sum())


def test_a_float16_gradient_is_not_rounded_again_by_the_clip():
    w, optimizer = mg.Variable(f16([0, 0])), T.SGDOptimizer(1e4, clip=mg.clipping.GlobalNorm(1.0))
    optimizer.apply_gradients([(f16([1e4, 1e-4]), w)])
    assert_close(w, [-1e4, -1e-4], 1e-3)
