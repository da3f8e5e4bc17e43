"""What the engine's tests share. The finite differences here use none of the engine's own."""

import numpy as np

import minigrad as mg
from minigrad.core.arrays import values_of


def f16(value):
    return np.array(value, np.float16)


def f32(value):
    return np.array(value, np.float32)


def f64(value):
    return np.array(value, np.float64)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).normal(size=shape)


def dense(value):
    """Any value or gradient as an array. Repeated rows are summed here, not by the engine."""
    if not isinstance(value, mg.IndexedSlices):
        return values_of(value)
    values = value.values.numpy()
    total = np.zeros(value.dense_shape, np.float64)
    np.add.at(total, np.asarray(value.indices), values)
    return total.astype(values.dtype)


def as_slices(array):
    """The same array as slices: out of order, and with every row listed twice, as two halves."""
    rows = np.arange(len(array))[::-1]
    return mg.IndexedSlices(np.concatenate([array[rows] / 2] * 2), np.tile(rows, 2), array.shape)


def on_values(assertion):
    return lambda a, b, **options: assertion(dense(a), dense(b), **options)


assert_allclose = on_values(np.testing.assert_allclose)
assert_array_equal = on_values(np.testing.assert_array_equal)


def assert_close(actual, expected, rtol=1e-6, atol=0.0):
    actual = dense(actual)
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual.astype(np.float64), f64(expected), rtol=rtol, atol=atol)


def assert_same(actual, expected):
    """Equal in shape, in dtype and in every entry."""
    np.testing.assert_array_equal(dense(actual), dense(expected), strict=True)


def grad(function, *values):
    """The gradients of sum(function(*values)), each value taken as a variable."""
    variables = [mg.Variable(value) for value in values]
    gradients = mg.gradients(mg.reduce_sum(function(*variables)), variables)
    return gradients[0] if len(values) == 1 else gradients


def finite_differences(function, arrays, step=1e-5):
    """Central differences of a scalar function, by every entry of every array."""
    estimates = [np.zeros(array.shape) for array in arrays]
    for which, estimate in enumerate(estimates):
        for index in np.ndindex(estimate.shape):
            for sign in (1, -1):
                moved = [f64(array) for array in arrays]
                moved[which][index] += sign * step
                estimate[index] += sign * float(function(*map(mg.Variable, moved))) / (2 * step)
    return estimates


def probe(outputs):
    """One number that depends on every output entry, unevenly and not linearly.

    Were it linear, the upstream gradient would be a constant, and a rule that cannot be
    differentiated with respect to it would go unnoticed.
    """
    total = 0.0
    for seed, y in enumerate(outputs if isinstance(outputs, list | tuple) else [outputs]):
        y = y.to_dense() if isinstance(y, mg.IndexedSlices) else y
        total = total + mg.reduce_sum(y * normal(*y.shape, seed=seed + 100) + 0.1 * y * y)
    return total


def assert_derivatives(function, *arrays):
    """First and second derivatives agree with finite differences, in float64."""
    arrays = [f64(array) for array in arrays]

    def first(*xs):
        return probe(function(*xs))

    def second(*xs):
        return probe(mg.gradients(first(*xs), list(xs), create_graph=True))

    for scalar, modes in [(first, [False, True]), (second, [False])]:
        expected = finite_differences(scalar, arrays)
        for create_graph in modes:
            xs = [mg.Variable(array) for array in arrays]
            actual = mg.gradients(scalar(*xs), xs, create_graph=create_graph)
            for gradient, estimate in zip(actual, expected, strict=True):
                assert dense(gradient).dtype == np.float64
                scale = np.abs(estimate).max(initial=1.0)
                assert_close(gradient, estimate, rtol=0, atol=1e-6 * scale)
