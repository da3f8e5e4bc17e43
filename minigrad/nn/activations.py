"""Functions that a transformer applies entry by entry."""

import math

import numpy as np

from ..core.settings import fraction, positive
from ..core.tensor import Tensor, TensorLike
from ..ops.arithmetic import as_float, maximum, minimum, sigmoid, tanh, where, widen
from .headroom import in_dtype


def gelu(x: TensorLike) -> Tensor:
    """A smooth relu: x times the chance that a normal draw is below x. (Hendrycks and Gimpel, 2016)

    This is the tanh approximation, which GPT-2 uses. It is within 0.0005 of the exact form.

    - `x`: values of any shape.

    Returns a tensor with the shape and float dtype of `x`.
    """
    x = as_float(x)
    low = maximum(widen(x), -30)  # beyond ±30 the chance is 0 or 1, and the cube could overflow
    z = minimum(low, 30)
    chance = sigmoid(math.sqrt(8 / math.pi) * (z + 0.044715 * z * z * z))  # (1 + tanh(·/2)) / 2
    return in_dtype(low * chance, x.dtype)


def soft_cap(x: TensorLike, cap: TensorLike) -> Tensor:
    """`cap * tanh(x / cap)`: small values pass almost unchanged, and none gets beyond ±`cap`.

    - `x`: values of any shape, usually logits.
    - `cap`: the limit, above 0. Gemma 2 uses 50 in attention, and 30 on its output.

    Returns a tensor with the shape and float dtype of `x`.
    """
    x, _ = as_float(x), positive(cap, "cap")
    with np.errstate(over="ignore"):  # tanh of infinity is 1, which is right
        return in_dtype(tanh(widen(x) / cap) * cap, x.dtype)


def dropout(x: TensorLike, rate: float, rng: "np.random.Generator") -> Tensor:
    """Zero entries at random, and scale up the rest to keep the mean. (Srivastava et al., 2014)

    - `x`: values of any shape.
    - `rate`: the chance that an entry is dropped, from 0 to below 1. Use 0 when evaluating.
    - `rng`: a NumPy generator, made once outside the loop, so that each call draws a new mask.

    Returns a tensor with the shape and float dtype of `x`.
    """
    x, rate = as_float(x), fraction(rate, "rate")
    if rate == 0 and not isinstance(rng, bool):  # a bool is PyTorch's `training`
        return x
    if not isinstance(rng, np.random.Generator):
        raise TypeError(
            f"rng must be a generator, not {rng!r:.60}: a seed would give one mask for ever. Make "
            "np.random.default_rng(seed) once, outside the loop. To turn dropout off, use rate=0."
        )
    kept = rng.random(x.shape) >= rate
    return in_dtype(widen(where(kept, x, 0)) / (1 - rate), x.dtype)
