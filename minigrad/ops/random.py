"""Random tensors. Each draw takes `rng`, a NumPy generator or a seed: there is no global one."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from ..core.arrays import values_of
from ..core.tensor import Tensor, TensorLike
from .shapes import Shape

__all__ = ["normal", "truncated_normal", "uniform"]

# In quotes, since NumPy loads its random module only when it is first used.
Rng: TypeAlias = "np.random.Generator | np.random.SeedSequence | int | Sequence[int] | None"


def normal(
    shape: Shape,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = np.float32,
    rng: Rng = None,
) -> Tensor:
    """Draw from a normal distribution.

    - `shape`: one size, or a tuple of sizes.
    - `mean`, `stddev`: numbers or tensors. Gradients flow to them.
    - `dtype`: a float dtype.
    - `rng`: a NumPy generator or a seed. None gives different draws on every run.

    Returns a tensor of the draws.
    """
    _check(stddev, dtype)
    return Tensor(np.random.default_rng(rng).standard_normal(shape), dtype) * stddev + mean


def truncated_normal(
    shape: Shape,
    mean: TensorLike = 0.0,
    stddev: TensorLike = 1.0,
    dtype: DTypeLike = np.float32,
    rng: Rng = None,
) -> Tensor:
    """Draw from a normal distribution, and again for any draw over two deviations out.

    - `mean`, `stddev`: those of the distribution before it is cut. Gradients flow to them.
    - `shape`, `dtype`, `rng`: as in `normal`.

    Returns a tensor of the draws.
    """
    _check(stddev, dtype)
    generator = np.random.default_rng(rng)
    draws = np.asarray(generator.standard_normal(shape))
    while (outside := np.abs(draws) > 2).any():
        draws[outside] = generator.standard_normal(outside.sum())
    return Tensor(draws, dtype) * stddev + mean


def uniform(
    shape: Shape,
    minval: float = 0.0,
    maxval: float = 1.0,
    dtype: DTypeLike = np.float32,
    rng: Rng = None,
) -> Tensor:
    """Draw evenly from a range.

    - `minval`, `maxval`: the range, which holds the first but not the second.
    - `dtype`: a float dtype, or an integer one for whole numbers.
    - `shape`, `rng`: as in `normal`.

    Returns a tensor of the draws.
    """
    if not minval < maxval:
        raise ValueError(f"minval ({minval}) must be below maxval ({maxval}).")
    generator = np.random.default_rng(rng)
    if np.dtype(dtype).kind != "f":
        return Tensor(generator.integers(int(minval), int(maxval), shape), dtype)
    draws = np.asarray(generator.uniform(minval, maxval, shape), dtype)
    # Rounding to a narrower dtype could land on maxval itself.
    return Tensor(np.minimum(draws, np.nextafter(*np.array([maxval, minval], dtype))))


def _check(stddev: TensorLike, dtype: DTypeLike) -> None:
    if not np.all(values_of(stddev) >= 0):
        raise ValueError(f"stddev must be 0 or more, not {stddev}.")
    if np.dtype(dtype).kind != "f":
        raise TypeError(f"normal draws need a float dtype, not {np.dtype(dtype)}.")
