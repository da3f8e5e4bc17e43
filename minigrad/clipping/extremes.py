"""Norms and scales that overflow, underflow or are not finite, where the plain formulas fail."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.arrays import BLOCK, DOUBLE, HALF, SINGLE, values_of
from ..core.indexed_slices import IndexedSlices
from ..core.tensor import Tensor, TensorLike, as_tensor, identity, record
from ..ops.arithmetic import cast, where
from ..ops.reductions import euclidean, narrow_norm, norm, norm_rule
from .inputs import entries, map_entries

SMALL, LARGE = 1e-15, 1e15  # the ratio of two numbers in this range is an ordinary float32


def sum_of_squares(t: Tensor) -> float:
    """Added up in float64, which can hold the square of any float32."""
    flat, total = t.numpy().ravel("K"), 0.0
    for start in range(0, flat.size, BLOCK):  # a block at a time, so that the copy is small
        wide = flat[start : start + BLOCK].astype(DOUBLE, copy=False)
        total += float(np.vdot(wide, wide))
    return total


def norm_with_care(parts: Sequence[Tensor]) -> float:
    """The global norm, without squaring anything that float64 could not hold."""
    norms = [euclidean(part.numpy()) for part in parts]
    # hypot cannot overflow, but it lets an infinity hide a NaN.
    return math.nan if any(map(math.isnan, norms)) else math.hypot(*norms)


def norm_tensor(size: float, parts: Sequence[Tensor]) -> Tensor:
    """`size`, which is the global norm of `parts`, as a node of the graph.

    It is one node, since a chain of squares and a root would give 0 / 0 for the gradient at zero.
    """
    dtype = DOUBLE if any(part.dtype == DOUBLE for part in parts) else SINGLE
    rules = [lambda g, y, *xs, i=i: norm_rule(g, y, xs[i]) for i in range(len(parts))]
    seen = [part.numpy() for part in parts]
    return record("global_norm", narrow_norm(np.float64(size), dtype), parts, rules, seen)


def is_extreme(tensors: Sequence[Any], size: Tensor, limit: Any) -> bool:
    """Could `t * (limit / maximum(size, limit))`, or its derivative, go wrong?"""
    dtypes = {t.dtype for t in [*tensors, size, limit] if isinstance(t, (Tensor, IndexedSlices))}
    if len(dtypes) > 1 or HALF in dtypes or not SMALL < float(limit) < LARGE:
        return True
    # In a tie `maximum` shares the gradient, but a tensor that just fits is not being clipped.
    sizes = size.numpy()[()]
    return bool(np.count_nonzero(~(sizes < LARGE) | (sizes == float(limit))))


def clip_with_care(tensors: Sequence[Any], size: Tensor, limit: TensorLike) -> list[Any]:
    """Each `t * limit / max(size, limit)`, in float64, without 0 / 0 or a hidden infinity."""
    with np.errstate(over="ignore"):
        over = size.numpy() > values_of(limit, size.dtype)
    broken = ~np.isfinite(size.numpy())
    if not (over | broken).any():
        return [map_entries(identity, t) for t in tensors]  # bit for bit
    if np.isinf(size.numpy()).any() and (clipped := _clip_scaled_down(tensors, size, limit)):
        return clipped

    # An infinite norm would give a scale of 0, and hide the fault. NaN spreads it instead.
    size = where(broken, np.nan, where(over, size.astype(DOUBLE), 1))
    ceiling = where(over, as_tensor(limit, DOUBLE).astype(DOUBLE), 1)
    scale = ceiling / size
    underflows = not (scale.numpy() > 1e-30).all()

    def shrink(x: Tensor) -> Tensor:
        wide = x.astype(DOUBLE)
        return (wide / size * ceiling if underflows else wide * scale).astype(x.dtype)

    return [map_entries(shrink, t) for t in tensors]


def _clip_scaled_down(tensors: Sequence[Any], size: Tensor, limit: Any) -> list[Any] | None:
    """For finite entries whose norm is past the end of float64. None for any other infinity."""
    factor = np.where(np.isinf(size.numpy()), 2.0**-32, 1)
    smaller = [map_entries(lambda x: x * factor, t) for t in tensors]
    parts = [entries(t) for t in smaller if t is not None]
    axes = [axis for axis, length in enumerate(size.shape) if length == 1]
    new = norm(parts[0], axes, True) if size.ndim else norm_tensor(norm_with_care(parts), parts)
    if ((np.isfinite(new) & (new > 2.0**990)) != (factor < 1)).any():
        return None
    clipped = clip_with_care(smaller, new, cast(limit, DOUBLE) * factor)
    return [map_entries(lambda x: x / factor, t) for t in clipped]
