"""Operations that collapse axes."""

from typing import Any

import numpy as np

from ..core.arrays import DOUBLE, HALF, SINGLE, Array, Axes, is_zero, keep_axes, to_axes
from ..core.habits import takes_axis
from ..core.tensor import Tensor, TensorLike, as_tensor, log, primitive
from .arithmetic import as_float, exp, widen


@takes_axis
def reduce_sum(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Add entries up.

    - `x`: any values.
    - `axis`: the axis or axes to collapse, or None for all.
    - `keepdims`: keep those axes, with size 1.

    Returns the sums. That of a mask counts its true entries.
    """
    return as_tensor(x).sum(axis, keepdims)


@takes_axis
def reduce_mean(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Average entries.

    - `x`, `axis`, `keepdims`: as in `reduce_sum`.

    Returns the means, in float32 if `x` holds no floats.
    """
    return as_tensor(x).mean(axis, keepdims)


@takes_axis
def reduce_max(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Find the largest entry. Equal entries share the gradient evenly.

    - `x`, `axis`, `keepdims`: as in `reduce_sum`.

    Returns the largest entries, or NaN where there is one.
    """
    return as_tensor(x).max(axis, keepdims)


@takes_axis
def reduce_min(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """Find the smallest entry. Equal entries share the gradient evenly.

    - `x`, `axis`, `keepdims`: as in `reduce_sum`.

    Returns the smallest entries, or NaN where there is one.
    """
    return as_tensor(x).min(axis, keepdims)


@takes_axis
def logsumexp(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """A smooth maximum, whose gradient is the softmax.

    - `x`, `axis`, `keepdims`: as in `reduce_sum`.

    Returns log Σ eˣ, right even if eˣ would overflow.
    """
    x = as_float(x)
    wide, axes = widen(x), to_axes(axis, x.ndim)
    # Any shift gives the same answer, so it is a constant. This one makes the largest term 1.
    shift = wide.numpy().max(axes, keepdims=True, initial=-np.inf)
    shift = np.where(np.isfinite(shift), shift, 0)
    with np.errstate(divide="ignore", over="ignore"):  # only where the answer is infinite
        total = exp(wide - shift).sum(axes, keepdims)
        result = log(total) + shift.reshape(total.shape)
    return result.astype(HALF) if x.dtype == HALF else result


@takes_axis
def argmax(x: TensorLike, axis: int | None = None) -> Tensor:
    """Find where the largest entry is. There is no gradient.

    - `x`: any values.
    - `axis`: the axis to search, such as -1 for classes. None searches `x` laid flat.

    Returns the positions, as int64. In a tie, the first wins.
    """
    return Tensor(as_tensor(x).numpy().argmax(axis), np.int64)


def euclidean(x: Array, axis: tuple[int, ...] | None = None, keepdims: bool = False) -> Array:
    """The square root of the sum of squares, in float64, without overflow or underflow."""
    wide = x.astype(np.float64, copy=False)
    # Any float32 can be squared in float64. Only float64 itself can leave the safe range.
    if axis is None and x.dtype != np.float64:
        return np.sqrt(np.vdot(wide, wide))
    with np.errstate(all="ignore"):
        plain = np.sqrt((wide * wide).sum(axis, keepdims=keepdims))
        if x.dtype != np.float64 or np.all((plain > 1e-140) & (plain < 1e140)):
            return plain
        largest = np.max(np.abs(wide), axis, keepdims=True, initial=0)
        unit = np.where((largest > 0) & np.isfinite(largest), largest, 1)
        scaled = np.sqrt(np.sum(np.square(wide / unit), axis, keepdims=True))
        return (unit * scaled).reshape(plain.shape)


def narrow_norm(norm: Array, dtype: Any) -> Array:
    """Round a float64 norm to `dtype`, but to no less than float32, and never up to infinity."""
    too_large = (norm > 3.4028234e38) & (norm < np.inf)
    return norm if dtype == DOUBLE or np.count_nonzero(too_large) else norm.astype(SINGLE)


def norm_rule(g: Any, y: Any, x: Any) -> Any:
    """The gradient of a norm is the unit vector x / y. At zero we choose zero, not NaN."""
    return g * (x.astype(y.dtype) / (y + is_zero(y)))


_norm = primitive(
    lambda x, axis, keepdims, dtype: narrow_norm(euclidean(x, axis, keepdims), dtype),
    lambda g, y, x, axis, **_: norm_rule(keep_axes(g, x, axis), keep_axes(y, x, axis), x),
    name="norm",
)


@takes_axis
def norm(x: TensorLike, axis: Axes = None, keepdims: bool = False) -> Tensor:
    """The Euclidean norm, right even if the squares overflow. Its gradient at zero is zero.

    - `x`, `axis`, `keepdims`: as in `reduce_sum`.

    Returns the norms, in float32 or wider.
    """
    x = as_float(x)
    return _norm(x, axis=to_axes(axis, x.ndim), keepdims=keepdims, dtype=x.dtype)
