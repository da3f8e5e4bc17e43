"""Layers. A layer's name is its variables' scope: two layers need two names, or `reuse`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..clipping.functions import clip_by_norm
from ..core.moved import Moved
from ..core.settings import check_threshold, count, fraction, non_negative
from ..core.tensor import Tensor, TensorLike, no_grad
from ..ops import random
from ..ops.arithmetic import as_float, softplus, sqrt, square, widen
from ..ops.reductions import reduce_mean
from ..ops.shapes import gather
from ..scopes import initializers
from ..scopes.initializers import Initializer
from ..scopes.store import Reuse, Unchosen, layer_scope
from ..scopes.variables import model_variable


def dense(
    inputs: TensorLike,
    units: int,
    activation: Callable[[Tensor], Tensor] | None = None,
    use_bias: bool = True,
    kernel_initializer: Initializer = None,
    bias_initializer: Initializer = initializers.zeros,
    kernel_constraint: Callable[[Tensor], TensorLike] | None = None,
    name: str = Unchosen("dense"),
    reuse: bool | Reuse | None = None,
) -> Tensor:
    """A fully connected layer, with the variables `kernel` and `bias`.

    - `inputs`: values with their features on the last axis. The variables take their dtype.
    - `units`: the number of features that come out.
    - `activation`: a function such as `mg.relu`, or None.
    - `use_bias`: whether there is a bias.
    - `kernel_initializer`, `bias_initializer`: as `initializer` in `mg.get_variable`.
    - `kernel_constraint`: such as `mg.train.MaxNorm(2.0)`, applied after each update.
    - `name`: the scope of its variables.
    - `reuse`: True or `mg.AUTO_REUSE`, to share them with an earlier call.

    Returns `activation(inputs @ kernel + bias)`.
    """
    x, units = _features(inputs, "dense", ndim=1), count(units, "units")
    with layer_scope(name, reuse):
        shape, start = (x.shape[-1], units), kernel_initializer
        y = x @ model_variable("kernel", shape, x.dtype, start, True, kernel_constraint)
        if use_bias:
            y = y + model_variable("bias", units, x.dtype, bias_initializer)
    return y if activation is None else activation(y)


def embedding_lookup(params: TensorLike, ids: TensorLike, max_norm: float | None = None) -> Tensor:
    """Look up rows of a table. The gradient is sparse if the table is a variable.

    - `params`: the table, which is never written to.
    - `ids`: row numbers, in any shape.
    - `max_norm`: clip the copy of each row to this norm. The gradient flows through the clip.

    Returns one row for each id.
    """
    rows = gather(params, ids)
    if max_norm is None:
        return rows
    check_threshold(max_norm, "max_norm")
    return clip_by_norm(rows, max_norm, axes=tuple(range(np.asarray(ids).ndim, rows.ndim)))


def batch_norm(
    inputs: TensorLike,
    training: bool = True,
    momentum: float = 0.99,
    epsilon: float = 1e-3,
    name: str = Unchosen("batch_norm"),
    reuse: bool | Reuse | None = None,
) -> Tensor:
    """Standardise each feature, then scale it by `gamma` and shift it by `beta`.

    - `inputs`: a batch, with its features on the last axis.
    - `training`: use the batch's statistics, and at once update `moving_mean` and
      `moving_variance`, unless they would stop being finite. An optimizer that skips or refuses
      the step puts them back. If false, use those two.
    - `momentum`: the share of the moving statistics that an update keeps.
    - `epsilon`: added to the variance.
    - `name`, `reuse`: as in `dense`.

    Returns a tensor of the shape and dtype of `inputs`.
    """
    inputs = _features(inputs, "batch_norm", ndim=2)
    x, momentum = widen(inputs), fraction(momentum, "momentum")
    non_negative(epsilon, "epsilon")
    with layer_scope(name, reuse):
        gamma = model_variable("gamma", x.shape[-1], x.dtype, 1.0)
        beta = model_variable("beta", x.shape[-1], x.dtype, 0.0)
        mean = model_variable("moving_mean", x.shape[-1], x.dtype, 0.0, trainable=False)
        variance = model_variable("moving_variance", x.shape[-1], x.dtype, 1.0, trainable=False)
    moved = Moved([mean, variance])
    if training:
        moving, axes = (mean, variance), tuple(range(x.ndim - 1))
        mean = reduce_mean(x, axes)
        variance = reduce_mean(square(x - mean), axes)
        if np.isfinite(variance).all():
            with no_grad():
                for average, batch in zip(moving, (mean, variance), strict=True):
                    average.assign(momentum * average + (1 - momentum) * batch)
    y = ((x - mean) / sqrt(variance + epsilon) * gamma + beta).astype(inputs.dtype)
    return moved.behind(y) if training else y


def stochastic_variable_getter(
    rng: random.Rng = None,
    loc_initializer: Initializer = None,
    scale_initializer: Initializer = -3.0,
) -> Callable[..., Tensor]:
    """Make each trainable variable of a scope `loc + softplus(scale) * noise`.

    - `rng`: the generator or seed that the noise is drawn from, at every `get_variable`.
    - `loc_initializer`: by default, `loc` starts as the plain variable would have.
    - `scale_initializer`: where `scale` starts. Both initializers may be values or functions.

    Returns a `custom_getter` for `mg.variable_scope`.
    """
    generator = np.random.default_rng(rng)

    def get_stochastic(getter: Callable[..., Any], name: str, **settings: Any) -> Tensor:
        if not settings.get("trainable", True):
            return getter(name, **settings)
        if loc_initializer is not None:
            settings["initializer"] = loc_initializer
        loc = getter(f"{name}/loc", **settings)
        scale = getter(
            f"{name}/scale", shape=loc.shape, dtype=loc.dtype, initializer=scale_initializer
        )
        return loc + softplus(scale) * random.normal(loc.shape, dtype=loc.dtype, rng=generator)

    return get_stochastic


def _features(inputs: TensorLike, layer: str, ndim: int) -> Tensor:
    x = as_float(inputs)
    if x.ndim < ndim:
        raise ValueError(f"{layer} needs inputs of shape (batch, features), not {x.shape}.")
    return x
