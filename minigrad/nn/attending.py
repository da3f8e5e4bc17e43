"""Attention: each position takes a weighted mean of what the others offer."""

import math
from itertools import zip_longest
from typing import Any, Literal, overload

import numpy as np

from ..core.arrays import Array
from ..core.settings import positive
from ..core.tensor import Tensor, TensorLike, as_tensors
from ..ops.arithmetic import as_float, where
from . import activations
from .headroom import in_dtype, safe_to_multiply
from .losses import softmax
from .normalization import rms_norm


def attend(
    q: Tensor, k: Tensor, v: Tensor, visible: Array | None, qk_norm: bool, soft_cap: float | None
) -> tuple[Tensor, Tensor]:
    """The output and the logits, from arguments that `attention` has checked."""
    width = q.shape[-1]
    if qk_norm:
        q, k = rms_norm(q, learned=False), rms_norm(k, learned=False)
    logits = q @ k.swapaxes(-1, -2) / math.sqrt(width)  # a row for each query
    if soft_cap is not None:
        logits = activations.soft_cap(logits, soft_cap)
    if visible is not None:  # true where a query may look: if causal, on and below the diagonal
        logits = where(visible, logits, -math.inf)
    return softmax(logits) @ v, logits


# fmt: off
@overload
def attention(
    q: TensorLike, k: TensorLike, v: TensorLike, causal: bool = ..., qk_norm: bool = ...,
    soft_cap: float | None = ..., *, mask: TensorLike | None = ...,
    return_logits: Literal[False] = ...,
) -> Tensor: ...
@overload
def attention(
    q: TensorLike, k: TensorLike, v: TensorLike, causal: bool = ..., qk_norm: bool = ...,
    soft_cap: float | None = ..., *, mask: TensorLike | None = ..., return_logits: Literal[True],
) -> tuple[Tensor, Tensor]: ...
# fmt: on
def attention(
    q: TensorLike,
    k: TensorLike,
    v: TensorLike,
    causal: bool = False,
    qk_norm: bool = False,
    soft_cap: float | None = None,
    *,
    mask: TensorLike | None = None,
    return_logits: bool = False,
) -> Any:
    """For each query, a mean of the values, weighted by how well their keys match it.

    The weights are softmax(q·k / √width). Leading axes, such as batch and head, broadcast.
    (Vaswani et al., 2017)

    - `q`: queries, of shape (..., queries, width).
    - `k`: keys, of shape (..., keys, width).
    - `v`: values, of shape (..., keys, any width).
    - `causal`: whether query i sees only keys 0 to i. There must be as many queries as keys.
    - `qk_norm`: whether to divide each query and key by its root mean square first. No gain is
      learned, so no logit can exceed √width. For a gain, call `rms_norm` on them yourself.
    - `soft_cap`: a limit that `mg.nn.soft_cap` puts on the logits before the mask, or None.
    - `mask`: booleans that broadcast to the logits, true where a query may look. A query that may
      see nothing gives zeros.
    - `return_logits`: whether to return the logits too.

    Returns the output, of shape (..., queries, width of `v`), or `(output, logits)`. The logits are
    what the softmax saw, of shape (..., queries, keys), in float32 or wider, and -inf where
    masked. `mg.nn.softmax(logits)` gives the weights of a query that sees something.

    ```python
    q = k = mg.zeros((3, 4))  # every match is equally good
    output = mg.nn.attention(q, k, [[2.0], [4.0], [9.0]], causal=True, mask=[True, True, False])
    assert output.numpy().tolist() == [[2], [3], [3]]  # nobody sees the padding
    ```
    """
    q, k, v = map(as_float, as_tensors([q, k, v]))
    if soft_cap is not None:
        positive(soft_cap, "soft_cap")
    if not isinstance(causal, bool | np.bool_):
        raise TypeError(f"causal is True or False, not {causal!r:.60}. Pass a mask as mask=.")
    _check_shapes(q.shape, k.shape, v.shape, causal)
    visible = np.tri(k.shape[-2], dtype=bool) if causal else None
    if mask is not None:
        visible = _checked_mask(mask, q.shape, k.shape) & (True if visible is None else visible)
        looks, is_seen = visible.any(-1)[..., None], visible.any(-2)[..., None]
        # Padding may hold anything, even NaN. A query that sees nothing looks anyway, for now.
        q, k, v = where(looks, q, 0), where(is_seen, k, 0), where(is_seen, v, 0)
        visible |= ~looks
    q, k = safe_to_multiply(q, k)
    output, logits = attend(q, k, in_dtype(v, k.dtype), visible, qk_norm, soft_cap)
    if mask is not None:
        output, logits = where(looks, output, 0), where(looks, logits, -math.inf)
    output = in_dtype(output, v.dtype)
    return (output, logits) if return_logits else output


def _checked_mask(mask: TensorLike, q: tuple[int, ...], k: tuple[int, ...]) -> Array:
    given, logits = np.asarray(mask), (*np.broadcast_shapes(q[:-2], k[:-2]), q[-2], k[-2])
    if given.dtype != bool:
        raise TypeError(f"mask holds {given.dtype}, not booleans. Compare, as in ids != padding.")
    sizes = zip(given.shape[::-1], logits[::-1])
    if given.ndim > len(logits) or any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(
            f"a mask of shape {given.shape} does not fit logits of shape {logits}. For padded "
            "keys, give it an axis of size 1 for the queries, and one for any heads."
        )
    return np.broadcast_to(given, (*given.shape[:-2], *logits[-2:]))


def _check_shapes(q: tuple[int, ...], k: tuple[int, ...], v: tuple[int, ...], causal: bool) -> None:
    leading = [shape[-3::-1] for shape in (q, k, v)]
    if min(map(len, (q, k, v))) < 2 or 0 in k[-2:]:
        problem = "Each must be (..., length, width), with at least one key of width 1 or more"
    elif q[-1] != k[-1]:
        problem = "Queries and keys meet in a dot product, so give them the same width"
    elif k[-2] != v[-2]:
        problem = "Give one value for each key, along the last axis but one"
    elif any(len({*n} - {1}) > 1 for n in zip_longest(*leading, fillvalue=1)):
        problem = "The axes before (length, width), such as batch and head, must be equal or 1"
    elif causal and q[-2] != k[-2]:
        problem = "causal=True needs as many queries as keys. The newest query alone needs no mask"
    else:
        return
    raise ValueError(f"attention got q of shape {q}, k of shape {k} and v of shape {v}. {problem}.")
