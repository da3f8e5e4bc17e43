"""What holds for any step: seeded draws, through every optimizer and wrapper, in every dtype."""

import math

import numpy as np
import pytest

import minigrad as mg
from minigrad.train.registry import OPTIMIZERS
from tests.helpers import assert_close, dense, f64

C, T = mg.clipping, mg.train
DTYPES = [np.float16, np.float32, np.float64]
WRAPPERS = {
    "clipping": lambda opt, table: T.VariableClippingOptimizer(opt, {table: [1]}, 1.0),
    "accumulating": lambda opt, table: T.AccumulatingOptimizer(opt, 2),
    "loss scale": lambda opt, table: T.LossScaleOptimizer(opt, 1),
}
LEFT_OUT = "GradientDescent", "YF", "Muon"  # two aliases, and one that takes no vector
KINDS = [*(name for name in OPTIMIZERS if name not in LEFT_OUT), *WRAPPERS]


class Run:
    """A table and a vector, under clippers that all keep state."""

    def __init__(self, kind, dtype):
        rng = np.random.default_rng(0)
        self.table = mg.Variable(rng.normal(size=(4, 3)), "table", dtype=dtype)
        self.bias = mg.Variable(rng.normal(size=3), "bias", dtype=dtype, constraint=self.constraint)
        self.step, self.broken = mg.Variable(0), False
        self.clip = C.chain(C.AutoClip(80), C.ZClip(warmup_steps=2), C.AdaptiveMaxNorm())
        name = "Adam" if kind in WRAPPERS else kind
        self.optimizer = T.get_optimizer(name, 0.1, clip=self.clip)
        if kind in WRAPPERS:
            self.optimizer = WRAPPERS[kind](self.optimizer, self.table)

    def constraint(self, w):
        return w[:1] if self.broken else w

    def apply(self, *gradients):
        return self.optimizer.apply_gradients(zip(gradients, [self.table, self.bias]), self.step)

    def state(self):
        weights = [v.numpy() for v in (self.table, self.bias, self.step)]
        return [array.copy() for array in [*weights, *self.optimizer.get_state().values()]]


def draws(dtype, count=4):
    """Every row is listed, some many times. Their few digits make every sum exact."""
    rng = np.random.default_rng(1)
    for _ in range(count):
        ids = rng.permutation([0, 1, 2, 3, *rng.integers(4, size=3)])
        values = (rng.integers(-64, 65, (8, 3)) * 2.0 ** rng.integers(-9, 0)).astype(dtype)
        yield mg.IndexedSlices(values[:7], ids, (4, 3)), values[7]


def assert_states_equal(first, second):
    for a, b in zip(first, second, strict=True):
        assert a.dtype == b.dtype and a.tolist() == b.tolist()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", KINDS)
def test_sparse_equals_dense_and_no_input_is_changed(kind, dtype):
    sparse, twin = Run(kind, dtype), Run(kind, dtype)
    start = sparse.table.numpy()
    for slices, g in draws(dtype):
        array = dense(slices)
        inputs = [slices.values, slices.indices, array, g, sparse.table.numpy()]
        kept = [np.array(x) for x in inputs]
        assert sparse.apply(slices, g) == twin.apply(array, g)
        assert_states_equal(sparse.state(), twin.state())
        assert_states_equal(map(np.asarray, inputs), kept)
    assert sparse.table.dtype == dtype and (sparse.table.numpy() != start).any()


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_failed_step_changes_nothing(kind, dtype):
    run, twin = Run(kind, dtype), Run(kind, dtype)
    for i, (slices, g) in enumerate(draws(dtype)):
        spoilt = g.copy()
        spoilt[i % 3] = [np.nan, np.inf, -np.inf][i % 3]
        with pytest.raises(mg.NonFiniteGradientError):
            run.apply(slices, spoilt)
        with pytest.raises(ValueError, match="'bias'"):
            run.apply(slices, g[:2])
        if kind != "accumulating" or i % 2:  # this one fails last of all, with the rest worked out
            run.broken = True
            with pytest.raises(ValueError, match="'bias'"):
                run.apply(slices, g)
            run.broken = False
        assert_states_equal(run.state(), twin.state())
        assert not math.isfinite(run.clip.report.raw_norm)
        assert run.apply(slices, g) == twin.apply(slices, g)
    assert_states_equal(run.state(), twin.state())


@pytest.mark.parametrize(("dtype", "decades"), [(np.float16, 3), (np.float32, 30), (float, 30)])
def test_a_clipped_step_goes_down_the_gradient_and_no_further_than_the_threshold(dtype, decades):
    rng, limits = np.random.default_rng(2), np.finfo(dtype)
    for size, c in 10 ** rng.uniform(-decades, decades, (40, 2)):
        g, w = (size * rng.normal(size=6)).astype(dtype), mg.Variable(np.zeros(6, dtype))
        T.GradientDescentOptimizer(1.0, clip=C.GlobalNorm(c)).apply_gradients([(g, w)])
        expected = -f64(g) * min(1, c / math.hypot(*g))
        assert_close(w, expected, 4 * float(limits.eps), float(limits.smallest_subnormal))
