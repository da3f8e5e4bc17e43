"""Losses, and a softmax that is safe for logits of any size."""

import operator
from typing import Any

import numpy as np

from ..core.arrays import Array, to_ids
from ..core.habits import takes_axis
from ..core.settings import non_negative
from ..core.shortcuts import quick_sum
from ..core.tensor import Tensor, TensorLike, primitive, record
from ..ops.arithmetic import as_float, exp, relu, where, widen
from ..ops.reductions import logsumexp
from .headroom import in_dtype


def _log_softmax(x: Array, axis: int) -> Array:
    if not x.size:
        return x
    shifted = x - x.max(axis, keepdims=True)  # the largest exponent is now 0, so none overflows
    shifted -= np.log(np.exp(shifted).sum(axis, keepdims=True))
    return shifted


_log_probabilities = primitive(
    _log_softmax, lambda g, y, x, axis: g - exp(y) * g.sum(axis, keepdims=True)
)


def _sums(x: Any) -> Any:
    if isinstance(x, Tensor):
        return x.sum(-1, keepdims=True)
    return quick_sum(x, (x.ndim - 1,)).reshape(*x.shape[:-1], 1)


def _softmax(x: Array) -> Array:
    odds = np.exp(_tamed(x))
    odds /= _sums(odds)
    return odds


def _tamed(x: Array) -> Array:
    """Each row less its largest entry, so that no exponent overflows."""
    if x.shape[-1] > 64 or not x.size:
        return x - x.max(-1, keepdims=True, initial=-np.inf)
    # NumPy is slow along short rows, so there the largest is found down columns.
    largest = np.ascontiguousarray(x.reshape(-1, x.shape[-1]).T).max(axis=0)
    return x - largest.reshape(*x.shape[:-1], 1)


_probabilities = primitive(_softmax, lambda g, p, x: p * (g - _sums(g * p)))


@takes_axis
def log_softmax(logits: TensorLike, axis: int = -1) -> Tensor:
    """The logarithm of `softmax`, without ever forming a probability that could round to 0.

    - `logits`, `axis`: as in `softmax`.

    Returns the log-probabilities, in the shape of `logits`.
    """
    logits = as_float(logits)
    return in_dtype(_log_probabilities(widen(logits), axis=axis), logits.dtype)


@takes_axis
def softmax(logits: TensorLike, axis: int = -1) -> Tensor:
    """Turn scores into probabilities, in proportion to exp(logits).

    - `logits`: scores of any size.
    - `axis`: the axis of the classes.

    Returns probabilities in the shape of `logits`, which sum to 1 along `axis`. To draw from them,
    give NumPy their `.numpy()`, so that it allows for float32's rounding:

    ```python
    p = mg.nn.softmax([0.0, 50.0, 1.0])
    assert np.random.default_rng(0).choice(3, p=p.numpy()) == 1
    ```
    """
    logits = as_float(logits)
    if axis not in (-1, logits.ndim - 1):
        return softmax(logits.swapaxes(axis, -1)).swapaxes(axis, -1)
    return in_dtype(_probabilities(widen(logits)), logits.dtype)


def sparse_softmax_cross_entropy_with_logits(
    *, labels: TensorLike, logits: TensorLike, ignore_index: int | None = None
) -> Tensor:
    """The loss for choosing one class of many.

    - `labels`: the right class of each example, as a number from 0.
    - `logits`: scores in the shape of `labels`, with one more axis, the last, for the classes.
    - `ignore_index`: a label that marks padding, such as -100. Its loss and gradient are 0.

    Returns -log of the probability given to each label, in the shape of `labels`. With padding,
    divide their sum by the number of real labels.
    """
    logits, labels = as_float(logits), np.asarray(labels)
    if not logits.ndim or labels.shape != logits.shape[:-1]:
        raise ValueError(
            f"labels of shape {labels.shape} do not fit logits of shape {logits.shape}. "
            "Give one class number for each row of logits, not one-hot rows."
        )
    if ignore_index is not None:
        real = labels != operator.index(ignore_index)
        logits = where(real[..., None], logits, 0)  # so that not even a NaN there can matter
        losses = sparse_softmax_cross_entropy_with_logits(labels=labels * real, logits=logits)
        return where(real, losses, 0)
    try:
        ids = to_ids(labels, logits.shape[-1])
    except IndexError as error:
        raise IndexError(f"{error} If it marks padding, pass it as ignore_index=.") from None
    wide, chosen = widen(logits), (*np.indices(ids.shape, sparse=True), ids)
    x = wide.numpy()
    is_tame = x.size and x.min() > -30 and x.max() < 30  # nothing can overflow, so skip the shift
    shifted = x if is_tame else _tamed(x)
    probabilities = np.exp(shifted)
    totals = _sums(probabilities)[..., 0]
    losses = np.log(totals / probabilities[chosen]) if is_tame else np.log(totals) - shifted[chosen]
    probabilities /= totals[..., None]

    def rule(g: Any, y: Any, x: Any) -> Any:
        """g times (the probabilities, less 1 at the label)."""
        if isinstance(g, Tensor):
            return g[..., None] * (softmax(x) - (ids[..., None] == np.arange(x.shape[-1])))
        gradient = probabilities * g[..., None]
        gradient[chosen] -= g
        return gradient

    # Not a primitive, since the rule reuses the probabilities, which are not the output.
    return in_dtype(record("cross_entropy", losses, [wide], [rule], [x]), logits.dtype)


def saturation_loss(x: TensorLike, limit: float = 0.9) -> Tensor:
    """Pull the inputs of a hard nonlinearity back from where its gradient is zero.

    - `x`: those inputs.
    - `limit`: the size up to which an entry costs nothing.

    Returns the sum of how far each entry lies beyond ±`limit`, in float32 or wider.
    """
    non_negative(limit, "limit")
    return relu(abs(widen(x)) - limit).sum()


def z_loss(logits: TensorLike) -> Tensor:
    """The mean of (log Z)², where Z is the sum that softmax divides by. (Chowdhery et al., 2022)

    Softmax ignores a shift of all its logits, so nothing else stops them drifting together.

    - `logits`: values of shape (..., classes). Leave out the rows of any padding.

    Returns a scalar in float32 or wider. Multiply it by about 1e-4, and add it to the loss.
    """
    logits = widen(logits)
    if not logits.ndim or not logits.size:
        raise ValueError(f"z_loss needs logits of shape (..., classes), not {logits.shape}.")
    return (logsumexp(logits, -1) ** 2).mean()
