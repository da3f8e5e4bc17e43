"""Normalisation over the last axis. Unlike `batch_norm`, no example depends on another."""

import functools
from typing import Any

import numpy as np

from ..core.settings import positive
from ..core.tensor import Tensor, TensorLike, primitive
from ..ops.arithmetic import as_float
from ..scopes.store import Unchosen, layer_scope
from ..scopes.variables import model_variable
from .headroom import in_dtype, safe_to_square


@functools.lru_cache(64)
def _shares(width: int, dtype: np.dtype) -> np.ndarray:
    return np.full((width, 1), 1 / width, dtype)


def _mean(x: Any) -> Any:
    """The mean of each row. NumPy finds it several times faster as a product than as a sum."""
    return x @ _shares(x.shape[-1], x.dtype)


def _rms(x: Any, epsilon: float) -> Any:
    return (_mean(x * x) + epsilon) ** 0.5


def _centre(x: Any) -> Any:
    x = x - x[..., :1]  # so that a large shared offset costs no digits
    return x - _mean(x)


centre = primitive(_centre, lambda g, y, x: g - _mean(g))
normalize = primitive(
    lambda x, epsilon: x / _rms(x, epsilon),
    # Drop the part of g that would only stretch x, and divide the rest by the size of x.
    lambda g, y, x, epsilon: (g - y * _mean(g * y)) / _rms(x, epsilon),
    name="normalize",
)


def rms_norm(
    x: TensorLike,
    name: str = Unchosen("rms_norm"),
    reuse: Any = None,
    *,
    epsilon: float = 1e-6,
    learned: bool = True,
) -> Tensor:
    """Divide each row by its root mean square, then scale by `gamma`. (Zhang and Sennrich, 2019)

    - `x`: values of shape (..., features). A row is the last axis.
    - `name`: the scope of `gamma`, which has one entry for each feature and starts at 1.
    - `reuse`: whether to share the `gamma` of an earlier call, as in `mg.variable_scope`.
    - `epsilon`: added to the mean square, so that a row of zeros stays zero.
    - `learned`: with False there is no `gamma`, and no variable store is needed.

    Returns a tensor with the shape and float dtype of `x`.
    """
    x, epsilon = _rows(x, "rms_norm"), positive(epsilon, "epsilon")
    y = normalize(safe_to_square(x), epsilon=epsilon)
    if learned:
        with layer_scope(name, reuse):
            y = y * model_variable("gamma", y.shape[-1], y.dtype, 1.0)
    return in_dtype(y, x.dtype)


def layer_norm(
    x: TensorLike,
    name: str = Unchosen("layer_norm"),
    reuse: Any = None,
    *,
    epsilon: float = 1e-5,
    learned: bool = True,
) -> Tensor:
    """Give each row mean 0 and variance 1, scale by `gamma` and shift by `beta`. (Ba et al., 2016)

    - `x`: values of shape (..., features). A row is the last axis.
    - `name`: the scope of `gamma` and `beta`, which start at 1 and 0 for each feature.
    - `reuse`: whether to share the variables of an earlier call, as in `mg.variable_scope`.
    - `epsilon`: added to the variance, so that a row of equal entries gives zeros.
    - `learned`: with False there is no `gamma` or `beta`, and no variable store is needed.

    Returns a tensor with the shape and float dtype of `x`.
    """
    x, epsilon = _rows(x, "layer_norm"), positive(epsilon, "epsilon")
    y = normalize(centre(safe_to_square(x)), epsilon=epsilon)
    if learned:
        with layer_scope(name, reuse):
            y = y * model_variable("gamma", y.shape[-1], y.dtype, 1.0)
            y = y + model_variable("beta", y.shape[-1], y.dtype, 0.0)
    return in_dtype(y, x.dtype)


def _rows(x: TensorLike, layer: str) -> Tensor:
    rows = as_float(x)
    if not rows.ndim or not rows.shape[-1]:
        raise ValueError(
            f"{layer} works along the last axis, so it needs shape (..., features) with at least "
            f"one feature, not {rows.shape}."
        )
    return rows
