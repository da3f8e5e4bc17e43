"""What NumPy does when it is handed a tensor: never drop a gradient without a word."""

from typing import Any

import numpy as np

from .arrays import Array, values_of, wants_values
from .dtypes import holds_tensor

# `array * tensor` arrives as np.multiply(array, tensor), and goes on to the tensor's operator.
REFLECTED = {
    "add": "__radd__", "subtract": "__rsub__", "multiply": "__rmul__", "divide": "__rtruediv__",
    "power": "__rpow__", "matmul": "__rmatmul__", "less": "__gt__", "greater": "__lt__",
    "less_equal": "__ge__", "greater_equal": "__le__", "equal": "__eq__", "not_equal": "__ne__",
    "bitwise_and": "__rand__", "bitwise_or": "__ror__", "bitwise_xor": "__rxor__",
}  # fmt: skip
SAME_NAME = (
    "exp", "log", "sqrt", "square", "sin", "cos", "tanh", "maximum", "minimum", "where", "matmul",
    "norm", "reshape", "transpose", "stack", "split", "expand_dims",
)  # fmt: skip
TWINS = {name: name for name in SAME_NAME} | {
    "absolute": "abs", "sum": "reduce_sum", "mean": "reduce_mean", "max": "reduce_max",
    "min": "reduce_min", "concatenate": "concat", "hstack": "concat", "vstack": "concat",
    "dot": "matmul", "einsum": "matmul", "outer": "matmul", "take": "gather",
    "clip": "clip_by_value",
}  # fmt: skip
# These answer a question about the values, so there is no gradient to lose.
QUESTIONS = (
    "isnan", "isinf", "isfinite", "isclose", "allclose", "array_equal", "all", "any", "argmax",
    "argmin", "argsort", "shape", "ndim", "size", "count_nonzero", "nonzero", "histogram",
    "zeros_like", "ones_like", "result_type", "shares_memory", "may_share_memory", "equal",
    "not_equal",
)  # fmt: skip


def ufunc(tensor: Any, called: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
    plain_call = method == "__call__" and not options and called.__name__ in REFLECTED
    if plain_call and args[-1] is tensor:
        return getattr(tensor, REFLECTED[called.__name__])(args[0])
    return function(tensor, called, (), args, options)


def function(tensor: Any, called: Any, types: Any, args: Any, options: Any) -> Any:
    name = called.__name__
    if name in QUESTIONS:
        return called(*[values_of(x) if holds_tensor(x) else x for x in args], **options)
    twin = f"mg.{TWINS[name]}" if name in TWINS else "minigrad's operations"
    raise TypeError(
        f"np.{name} would lose this tensor's gradient. Use {twin}, "
        "or call .numpy() first if you want only the values."
    )


def refuse_if_trained(tensor: Any) -> None:
    """For `np.mean([a, b])` and the like, where NumPy asks each tensor for its array alone."""
    waiting, visited = [] if wants_values.get() else [tensor], set()
    while waiting:
        node = waiting.pop()
        if getattr(node, "trainable", False):
            raise TypeError(
                f"NumPy would cut this tensor off from '{node.name}', and lose its gradient. For "
                "the values alone, call .numpy() or float() first. To keep the gradient, use "
                "minigrad's operations, such as mg.reduce_mean([a, b]) or mg.stack([a, b])."
            )
        if node not in visited:
            visited.add(node)
            waiting += node._inputs


def truth(value: Array) -> bool:
    if value.size != 1:
        raise ValueError(
            f"the truth of {value.size} entries is ambiguous: use .all() or .any(). To ask whether "
            "two tensors are the same one, use `is`."
        )
    return bool(value)
