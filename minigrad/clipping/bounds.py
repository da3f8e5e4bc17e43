"""Checks on the bounds of `clip_by_value`."""

from typing import Any

import numpy as np

from ..core.arrays import fit_integer, values_of
from ..core.indexed_slices import IndexedSlices
from ..core.tensor import Tensor, TensorLike, as_tensors
from .inputs import as_gradient


def as_bounded(t: TensorLike | None, low: TensorLike, high: TensorLike) -> Any:
    """`t`, ready to clamp. It is made dense if the bounds could move the zeros it does not list."""
    lows, highs = values_of(fit_integer(low)), values_of(fit_integer(high))
    if lows.dtype.kind not in "iuf" or highs.dtype.kind not in "iuf" or not np.all(lows <= highs):
        raise ValueError(f"low and high must be numbers with low <= high, not {low} and {high}.")
    g = as_gradient(t)
    if isinstance(g, IndexedSlices) and (lows.ndim or highs.ndim or not lows <= 0 <= highs):
        return g.to_dense()
    return g


def as_bounds(x: Tensor, low: TensorLike, high: TensorLike) -> list[Tensor]:
    """All three as tensors of one dtype."""
    with np.errstate(over="ignore"):  # a bound too large for float16 is simply no bound
        x, floor, ceiling = as_tensors([x, low, high])
    if np.broadcast_shapes(x.shape, floor.shape, ceiling.shape) != x.shape:
        raise ValueError(f"bounds of shape {floor.shape}, {ceiling.shape} do not fit {x.shape}.")
    return [x, floor, ceiling]
