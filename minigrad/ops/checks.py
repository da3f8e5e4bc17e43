"""Checks for when a number, or a derivative, looks wrong."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.arrays import values_of
from ..core.backprop import gradients
from ..core.indexed_slices import IndexedSlices
from ..core.tensor import Tensor, TensorLike, as_tensor, primitive
from ..core.variable import State, Variable
from .shapes import concat


class NonFiniteError(FloatingPointError):
    """A tensor holds NaN or infinity."""


def describe_nonfinite(values: Any) -> str:
    """Such as "12 NaN values and 1 infinite value", or "" if all are finite."""
    # One quick pass settles nearly every case. Only squares that overflow need the slow one.
    if math.isfinite(np.vdot(values, values)) or np.isfinite(values).all():
        return ""
    counts = {"NaN": np.isnan(values).sum(), "infinite": np.isinf(values).sum()}
    return " and ".join(f"{n} {kind} value{'s' * int(n > 1)}" for kind, n in counts.items() if n)


def check_numerics(t: TensorLike, message: str) -> Any:
    """Raise `NonFiniteError` if a tensor, or later its gradient, holds NaN or infinity.

    - `t`: any values. Sparse stays sparse.
    - `message`: what the error calls this place.

    Returns the same values. Use them from here on, so that the gradient passes the check too.
    """
    if isinstance(t, IndexedSlices):
        with np.errstate(all="ignore"):
            check_numerics(t.coalesce().values, message)  # finite rows can still sum to infinity
        return t.with_values(check_numerics(t.values, message))

    def checked(values: Any, what: str) -> Any:
        if problem := describe_nonfinite(values_of(values)):
            raise NonFiniteError(f"{message}: {what} has {problem}.")
        return values

    check = primitive(
        lambda x: checked(x, "the tensor"),
        lambda g, y, x: checked(g, "its gradient"),
        name="check_numerics",
    )
    return check(t)


def check_gradients(
    function: Callable[..., TensorLike],
    inputs: Sequence[TensorLike] | Tensor | np.ndarray,
    order: int = 1,
    step: float = 1e-6,
    tolerance: float = 1e-5,
) -> float:
    """Compare derivatives with finite differences, in float64. Raises `AssertionError` on a miss.

    - `function`: takes the inputs, and gives a tensor or a list of them.
    - `inputs`: a list of the values to call it with.
    - `order`: 2 also checks the derivative of the derivative, and so on.
    - `step`: how far each entry is nudged.
    - `tolerance`: the largest error that passes.

    Returns the largest error, relative to the size of the derivative or to 1, whichever is larger.
    """
    if order < 1:
        raise ValueError(f"order must be 1 or more, not {order}.")
    listed = inputs if isinstance(inputs, list | tuple) else [inputs]
    xs: list[Variable] = [State(x, "input", np.float64) for x in listed]
    worst = 0.0
    for level in range(1, order + 1):
        scalar = _weighted_sum(function, seed=level)
        for i, (x, g) in enumerate(zip(xs, gradients(scalar(*xs), xs), strict=True)):
            exact = np.zeros(x.shape) if g is None else np.asarray(g)
            for entry in np.ndindex(x.shape):
                measured = _slope(scalar, xs, x, entry, step)
                error = abs(exact[entry] - measured) / max(1, abs(measured))
                if not error <= tolerance:
                    raise AssertionError(
                        f"derivative of order {level}, input {i}, entry {entry}: the rules give "
                        f"{exact[entry]:.8g}, but finite differences give {measured:.8g}."
                    )
                worst = max(worst, float(error))
        function = _gradient_of(scalar)
    return worst


def _weighted_sum(function: Callable[..., Any], seed: int) -> Callable[..., Tensor]:
    # Uneven weights, since a plain sum would miss a rule that mixes up entries.
    def scalar(*xs: Tensor) -> Tensor:
        result = function(*xs)
        outputs = result if isinstance(result, list | tuple) else [result]
        flat = concat([as_tensor(y).reshape(-1) for y in outputs])
        return (flat * np.random.default_rng(seed).uniform(0.5, 1.5, flat.size)).sum()

    return scalar


def _gradient_of(scalar: Callable[..., Tensor]) -> Callable[..., list[Any]]:
    def gradient(*xs: Tensor) -> list[Any]:
        found = gradients(scalar(*xs), xs, create_graph=True)
        return [0 * x if g is None else g for x, g in zip(xs, found, strict=True)]

    return gradient


def _slope(
    scalar: Callable[..., Tensor], xs: list[Variable], x: Variable, entry: Any, step: float
) -> float:
    start, nudge = x.numpy(), np.zeros(x.shape)
    nudge[entry] = step
    x.assign(start + nudge)
    above = float(scalar(*xs))
    x.assign(start - nudge)
    below = float(scalar(*xs))
    x.assign(start)
    return (above - below) / (2 * step)
