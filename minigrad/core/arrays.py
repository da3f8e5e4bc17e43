"""Plain NumPy helpers: axes, ids, and sums that keep their digits."""

import math
from contextvars import ContextVar
from typing import Any, Protocol, TypeAlias

import numpy as np

# An array, or the NumPy scalar that stands in for a 0-d one because it is several times faster.
Array = Any
HALF, SINGLE, DOUBLE = map(np.dtype, (np.float16, np.float32, np.float64))  # quicker to compare
Axes = int | tuple[int, ...] | list[int] | None
BLOCK = 16_384  # entries: a few arrays of this size fit in the processor's cache


class HasArray(Protocol):
    """A tensor, a sparse gradient, or an array from any library."""

    def __array__(self) -> np.ndarray: ...


class Listed(Protocol):
    """Any sequence but text, whose `in` takes only text."""

    def __contains__(self, value: object, /) -> bool: ...
    def index(self, value: Any, /) -> int: ...


TensorLike: TypeAlias = float | HasArray | Listed
wants_values = ContextVar("wants_values", default=False)


def values_of(x: Any, dtype: Any = None) -> np.ndarray:
    """`np.asarray`, where no gradient is wanted, so that a tensor has no reason to refuse."""
    token = wants_values.set(True)
    try:
        return np.asarray(x, dtype)
    finally:
        wants_values.reset(token)


def fit_integer(value: Any) -> Any:
    """A Python integer too large for NumPy, such as 25!, becomes a float."""
    return float(value) if type(value) is int and abs(value) >= 2**63 else value


def to_ids(ids: Any, size: int) -> Array:
    """Copy row numbers into an array. Unlike in plain indexing, a negative one is a mistake."""
    ids = np.array(ids)
    if ids.size and ids.dtype.kind not in "iu":
        raise TypeError(f"ids must be integers, not {ids.dtype}. Convert them with astype(int).")
    if ids.size and ids.astype(np.uint64).max() >= size:  # a negative one has become huge
        bad = ids[(ids < 0) | (ids >= size)][0]
        raise IndexError(f"id {bad} is out of range for size {size}: use ids 0 to {size - 1}.")
    return ids.astype(np.intp, copy=False)


def to_axes(axis: Axes, ndim: int) -> tuple[int, ...]:
    """Spell out `axis` as non-negative axes. None means all of them."""
    if axis is None:
        return tuple(range(ndim))
    if type(axis) is int and -ndim <= axis < ndim:
        return (axis % ndim,)
    return np.lib.array_utils.normalize_axis_tuple(axis, ndim)


def sum_dtype(dtype: np.dtype, terms: int) -> np.dtype:
    """The dtype to add in: a float16 total stops growing at 2048, and a long float32 one drifts."""
    needs_room = dtype == HALF or (terms > 1024 and dtype == SINGLE)
    return DOUBLE if needs_room else dtype


def wide_sum(x: Array, axis: tuple[int, ...], keepdims: bool = False) -> Array:
    wide = sum_dtype(x.dtype, math.prod([x.shape[i] for i in axis]))
    if wide == x.dtype:
        return x.sum(axis, keepdims=keepdims)
    return x.sum(axis, wide, keepdims=keepdims).astype(x.dtype)


def stack_rows(rows: list[Array]) -> Array:
    if len({row.shape for row in rows}) > 1:
        raise ValueError(f"cannot stack shapes {[row.shape for row in rows]}: make them equal.")
    return np.array(rows)


# Rules use the rest, so they take tensors as well as arrays.
def is_zero(x: Any) -> Array:
    return values_of(x) == 0


def keep_axes(reduced: Any, x: Any, axis: tuple[int, ...]) -> Any:
    """Put the axes that a reduction removed back, with size 1, so that it lines up with `x`."""
    return reduced.reshape([1 if i in axis else size for i, size in enumerate(x.shape)])


def spread(g: Any, x: Any, axis: tuple[int, ...]) -> Any:
    """Copy `g` along the axes of `x` that were summed."""
    g = keep_axes(g, x, axis)
    if isinstance(g, np.ndarray | np.generic):
        return np.full(x.shape, g)[()]
    return g * np.ones(x.shape, g.dtype)


def share_among_ties(g: Any, y: Any, x: Any, axis: tuple[int, ...], keepdims: bool) -> Any:
    """The rule of max and min: `g` goes to the entries that won, in equal parts."""
    values = values_of(x)
    winners = (values == keep_axes(values_of(y), x, axis)) | np.isnan(values)
    return keep_axes(g, x, axis) * (winners / winners.sum(axis, keepdims=True)).astype(x.dtype)
