"""A step measures its gradient once, and clips it as the formula does."""

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_same, dense

C, T = mg.clipping, mg.train


def gradients(dtype, seed, sparse):
    rng = np.random.default_rng(seed)
    rows = (rng.normal(size=(4, 3)) * 10 ** rng.uniform(-2, 2)).astype(dtype)
    table = mg.IndexedSlices(rows, rng.integers(5, size=4), (5, 3))
    return [table if sparse else table.to_dense(), mg.constant(rows[:2]), mg.constant(rows[0, 0])]


@pytest.mark.parametrize("clip", [None, C.GlobalNorm(1e30)])
@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (lambda b: [(mg.constant([np.nan]), b)], "has 1 NaN"),
        (lambda b: [(mg.constant([1e14]), b)], "overflows: 'b"),
        (lambda b: [(mg.constant([1.0, 1.0]), b)], "shape"),
        (lambda b: [(mg.constant([1.0]),)], "pairs"),
    ],
)
def test_a_bad_later_step_is_refused_whole(clip, bad, message):
    a, b = mg.Variable([0.0], "a"), mg.Variable([0.0], "b")
    optimizer = T.MomentumOptimizer(1e30, clip=clip)
    optimizer.apply_gradients([(mg.zeros(1), a), (mg.zeros(1), b)])
    with pytest.raises((ArithmeticError, ValueError, TypeError), match=message):
        optimizer.apply_gradients([(mg.constant([1e-20]), a), *bad(b)])
    assert (float(a[0]), float(b[0]), int(optimizer.iterations)) == (0, 0, 1)


def test_repeats_and_a_constraint_in_later_steps():
    w, optimizer = mg.Variable(0.0), T.SGDOptimizer(1.0)
    for _ in range(2):
        optimizer.apply_gradients([(mg.constant(1.0), w), (mg.constant(2.0), w)])
    assert float(w) == -6
    w.constraint = T.MaxNorm(1.0, None)
    optimizer.apply_gradients([(mg.constant(2.0), w)])
    assert float(w) == -1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("limit", [1e-20, 0.1, 7.3, 1e60])
def test_a_steps_clip_equals_the_formula(limit, dtype):
    for seed in range(10):
        given = gradients(dtype, seed, sparse=True)
        variables = [mg.Variable(np.zeros(g.shape, dtype)) for g in given]
        clip = C.GlobalNorm(limit)
        T.SGDOptimizer(1.0, clip=clip).apply_gradients(zip(given, variables))
        expected, size = mg.clip_by_global_norm(given, limit)
        assert clip.report[::3] == (float(size), float(size) > limit)
        for variable, g in zip(variables, expected):
            assert_same(variable, -dense(g))


def test_a_clipper_that_edits_the_list_gets_no_stale_norm():
    class Doubled(C.GlobalNorm):
        def propose(self, pairs):
            pairs[0] = (2 * pairs[0][0], pairs[0][1])
            return super().propose(pairs)

    w = mg.Variable(0.0)
    T.SGDOptimizer(1.0, clip=Doubled(4.0)).apply_gradients([(4.0, w)])
    assert float(w) == -4
