"""Starting values for `get_variable`. Each is called with a shape, and returns a tensor.

Random ones draw from the store's generator.
"""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..core.arrays import values_of
from ..core.tensor import Tensor, TensorLike
from ..ops import random
from ..ops.random import Rng

__all__ = [
    "constant", "glorot_uniform", "he_normal", "ones", "orthogonal", "random_normal",
    "random_uniform", "truncated_normal", "zeros",
]  # fmt: skip

Sizes = Sequence[int]
Initializer: TypeAlias = TensorLike | Callable[..., TensorLike] | type | None


@dataclass
class constant:
    """The same start everywhere.

    - `value`: a number, or values that broadcast to the variable's shape.
    """

    value: TensorLike = 0.0

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32) -> Tensor:
        return Tensor(np.broadcast_to(values_of(self.value), shape), dtype)


class zeros(constant):
    """All zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class ones(constant):
    """All ones."""

    def __init__(self) -> None:
        super().__init__(1)


@dataclass
class random_normal:
    """Normal draws.

    - `mean`, `stddev`: their centre and their standard deviation.
    """

    mean: float = 0.0
    stddev: float = 1.0

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32, rng: Rng = None) -> Tensor:
        return random.normal(shape, self.mean, self.stddev, dtype, rng)


class truncated_normal(random_normal):
    """Normal draws within two standard deviations of the mean.

    - `mean`, `stddev`: those of the distribution before it is cut.
    """

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32, rng: Rng = None) -> Tensor:
        return random.truncated_normal(shape, self.mean, self.stddev, dtype, rng)


@dataclass
class random_uniform:
    """Draws spread evenly over a range.

    - `minval`, `maxval`: the range, which holds the first but not the second.
    """

    minval: float = 0.0
    maxval: float = 1.0

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32, rng: Rng = None) -> Tensor:
        return random.uniform(shape, self.minval, self.maxval, dtype, rng)


class glorot_uniform:
    """Uniform draws of variance 2 / (inputs + outputs). The default for float variables."""

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32, rng: Rng = None) -> Tensor:
        limit = math.sqrt(6 / sum(_fans(shape)))
        return random.uniform(shape, -limit, limit, dtype, rng)


class he_normal:
    """Normal draws of variance 2 / inputs, which suits ReLU."""

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32, rng: Rng = None) -> Tensor:
        return random.normal(shape, 0.0, math.sqrt(2 / _fans(shape)[0]), dtype, rng)


@dataclass
class orthogonal:
    """A random matrix whose singular values are all equal.

    - `gain`: that value, by which the matrix stretches every vector.
    """

    gain: float = 1.0

    def __call__(self, shape: Sizes, dtype: DTypeLike = np.float32, rng: Rng = None) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"orthogonal makes matrices, so shape {tuple(shape)} needs two sizes.")
        u, _, v = np.linalg.svd(np.random.default_rng(rng).normal(size=shape), full_matrices=False)
        return Tensor(self.gain * u @ v, dtype)


def _fans(shape: Sizes) -> tuple[int, int]:
    """How many inputs feed a unit, and how many units an input feeds."""
    *window, inputs, outputs = shape if len(shape) > 1 else [math.prod(shape)] * 2
    return max(1, math.prod(window) * inputs), max(1, math.prod(window) * outputs)


def initial_value(initializer: Any, shape: Any, dtype: Any, rng: "np.random.Generator") -> Tensor:
    """Run an initializer: a value, or a function of `shape` that may take `dtype` and `rng`."""
    if isinstance(initializer, type):
        initializer = initializer()
    if not callable(initializer):
        value = Tensor(initializer, dtype)
        return value if shape is None or value.ndim else constant(value)(shape, value.dtype)
    if shape is None:
        raise ValueError("it has no shape. Pass shape=, or an array as its initializer")
    try:
        accepted = set(inspect.signature(initializer).parameters)
    except ValueError:  # some built-in functions do not tell
        accepted = set()
    offered = {"dtype": dtype, "rng": rng}
    return Tensor(initializer(shape, **{k: offered[k] for k in accepted & set(offered)}), dtype)
