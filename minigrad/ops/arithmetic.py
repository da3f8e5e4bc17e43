"""Operations that work entry by entry."""

import inspect
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core import tensor as core
from ..core.arrays import HALF, Array, sum_dtype, values_of
from ..core.indexed_slices import IndexedSlices, join
from ..core.tensor import Operation, Tensor, TensorLike, as_tensor, as_tensors, primitive, record


@np.errstate(over="ignore")  # far below zero the answer is 1 / infinity, which is right
def _sigmoid(x: Array) -> Array:
    return np.reciprocal(1 + np.exp(-x if x.dtype.kind == "f" else -1.0 * x))  # -x wraps a uint8


def _relu(x: Array) -> Array:
    return np.maximum(x, np.zeros(x.shape[-1:], x.dtype))  # far quicker than against the number 0


def _share(a: Any, b: Any) -> Array:
    """How much of the gradient `a` gets when the larger one wins: all, none, or half in a tie."""
    a, b = values_of(a), values_of(b)
    return np.where(a == b, 0.5, ~(a < b)).astype(a.dtype)


def _choose(a: Any, b: Any, condition: Array) -> Any:
    on_tensors = isinstance(a, Tensor) or isinstance(b, Tensor)
    return _where(a, b, condition=condition) if on_tensors else np.where(condition, a, b)


exp = primitive(np.exp, lambda g, y, x: g * y)
sqrt = primitive(np.sqrt, lambda g, y, x: g / (2 * y))
square = primitive(np.square, lambda g, y, x: g * 2 * x)
sin = primitive(np.sin, lambda g, y, x: g * cos(x))
cos: Operation = primitive(np.cos, lambda g, y, x: -g * sin(x))
tanh = primitive(np.tanh, lambda g, y, x: g * (1 - y * y))
sigmoid = primitive(_sigmoid, lambda g, y, x: g * y * (1 - y))
relu = primitive(_relu, lambda g, y, x: g * (x > 0))
softplus = primitive(lambda x: np.logaddexp(x, 0), lambda g, y, x: g * sigmoid(x), name="softplus")
maximum = primitive(
    np.maximum, lambda g, y, a, b: g * _share(a, b), lambda g, y, a, b: g * _share(b, a)
)
minimum = primitive(
    np.minimum, lambda g, y, a, b: g * _share(b, a), lambda g, y, a, b: g * _share(a, b)
)
_where: Operation = primitive(
    _choose,
    lambda g, y, a, b, condition: _choose(g, 0, condition),
    lambda g, y, a, b, condition: _choose(0, g, condition),
    name="where",
)


def equal(a: TensorLike, b: TensorLike) -> Tensor:
    """Compare values, even of two variables, for which `==` also has to serve `v in variables`.

    - `a`, `b`: values that broadcast together.

    Returns a mask that is true where they are equal.
    """
    return core.compare(np.equal, a, b)


def not_equal(a: TensorLike, b: TensorLike) -> Tensor:
    """The opposite of `equal`.

    - `a`, `b`: values that broadcast together.

    Returns a mask that is true where they differ, as NaN does from everything.
    """
    return core.compare(np.not_equal, a, b)


def where(condition: TensorLike, x: TensorLike, y: TensorLike) -> Tensor:
    """Choose entry by entry.

    - `condition`: a mask, such as `x > 0`.
    - `x`, `y`: values that broadcast with it.

    Returns the entries of `x` where the condition holds, and those of `y` elsewhere.
    """
    mask = np.array(condition)
    if mask.dtype != bool:
        raise TypeError(f"the condition holds {mask.dtype}, not booleans. Compare, as in x > 0.")
    return _where(x, y, condition=mask)


def cast(x: TensorLike, dtype: DTypeLike) -> Any:
    """Change the dtype. A gradient comes back in the old one, but not through integers.

    - `x`: any values. Sparse stays sparse.
    - `dtype`: a NumPy dtype. A number too large for an integer dtype is an error.

    Returns `x` in that dtype.
    """
    if isinstance(x, IndexedSlices):
        unique = x.coalesce()  # round the sum of a repeated row, not its parts
        return unique.with_values(unique.values.astype(dtype))
    return as_tensor(x, dtype).astype(dtype)


def add_n(tensors: Iterable[TensorLike]) -> Any:
    """Add many tensors at once.

    - `tensors`: one or more, of one shape.

    Returns their sum, which is sparse if all of them are.
    """
    terms: list[Any] = list(tensors)
    if not terms:
        raise ValueError("add_n got nothing to add. Give it at least one tensor.")
    if all(isinstance(term, IndexedSlices) for term in terms):
        return join(terms)
    terms = as_tensors(terms)
    if len({term.shape for term in terms}) > 1:
        raise ValueError(
            f"add_n needs equal shapes, not {[x.shape for x in terms]}. Use + instead."
        )
    total = np.zeros(terms[0].shape, sum_dtype(terms[0].dtype, len(terms)))
    for term in terms:
        total += term.numpy()
    return record("add_n", total.astype(terms[0].dtype), terms, [lambda g, y: g] * len(terms))


def as_float(x: TensorLike) -> Tensor:
    """`x` as a float tensor. Integers become float32."""
    tensor = as_tensor(x)
    return tensor if tensor.dtype.kind == "f" else tensor.astype(np.float32)


def widen(x: TensorLike) -> Tensor:
    """`x` in at least float32, for work whose middle steps would overflow float16."""
    tensor = as_float(x)
    return tensor.astype(np.float32) if tensor.dtype == HALF else tensor


def _publish(operation: Any, summary: str, result: str, inputs: str = "x") -> None:
    """Give a primitive what `def` would: a docstring, a signature, and a home that pickle finds."""
    names = inputs.split()
    arguments = ", ".join(f"`{name}`" for name in names)
    operation.__doc__ = f"{summary}\n\n- {arguments}: any values.\n\nReturns {result}"
    kind = inspect.Parameter.POSITIONAL_ONLY
    operation.__signature__ = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    operation.__module__ = "minigrad"


_publish(exp, "The exponential.", "eˣ for each entry.")
_publish(core.log, "The natural logarithm.", "log x for each entry: −∞ at 0, and NaN below.")
_publish(sqrt, "The square root. Its slope at 0 is infinite.", "√x for each entry.")
_publish(square, "The square.", "x² for each entry.")
_publish(core.absolute, "The absolute value. Its slope at 0 is 0.", "|x| for each entry.")
_publish(sin, "The sine, of radians.", "sin x for each entry.")
_publish(cos, "The cosine, of radians.", "cos x for each entry.")
_publish(tanh, "The hyperbolic tangent.", "tanh x for each entry, between −1 and 1.")
_publish(sigmoid, "The logistic function.", "1 / (1 + e⁻ˣ) for each entry, between 0 and 1.")
_publish(relu, "The rectifier. Its slope at 0 is 0.", "max(x, 0) for each entry.")
_publish(softplus, "A smooth `relu`, which cannot overflow.", "log(1 + eˣ) for each entry.")
_publish(maximum, "The larger one. In a tie each gets half the gradient.", "max(a, b).", "a b")
_publish(minimum, "The smaller one. In a tie each gets half the gradient.", "min(a, b).", "a b")
_publish(core.matmul, "The product of vectors, matrices or stacks of matrices.", "`a @ b`.", "a b")
