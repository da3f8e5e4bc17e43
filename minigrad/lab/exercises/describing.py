"""Values on one short line, for the message of a failed check."""

from collections.abc import Callable
from typing import Any

import numpy as np

from minigrad.core.indexed_slices import IndexedSlices
from minigrad.core.tensor import Tensor
from minigrad.core.variable import Variable

MAX_ENTRIES = 24


def describe(value: Any) -> str:
    """A result: its numbers, without the difference between a list, an array and a tensor."""
    if isinstance(value, np.ndarray | Tensor):
        text = _entries(value, describe)
        return f"Variable({text})" if isinstance(value, Variable) else text
    if isinstance(value, float | np.floating | np.integer):
        return f"{value:.6g}"
    return _other(value, describe)


def as_typed(value: Any) -> str:
    """An argument, as the student would type it to make the same call."""
    if isinstance(value, np.ndarray | Tensor):
        usual = value.dtype.kind != "f" or value.dtype == np.float64
        array = f"np.array({_entries(value, as_typed)}{'' if usual else f', np.{value.dtype}'})"
        if isinstance(value, Tensor):
            return f"mg.{'Variable' if isinstance(value, Variable) else 'constant'}({array})"
        return array
    if isinstance(value, float | np.floating):
        text = repr(float(f"{value:.6g}"))
        return text.replace("inf", "np.inf").replace("nan", "np.nan")
    if isinstance(value, np.integer):
        return str(value)
    return "mg." * isinstance(value, IndexedSlices) + _other(value, as_typed)


def _entries(array: Any, show: Callable[[Any], str]) -> str:
    large = array.size > MAX_ENTRIES or array.dtype.kind == "O"
    return f"<shape {array.shape}>" if large else show(np.asarray(array).tolist())


def _other(value: Any, show: Callable[[Any], str]) -> str:
    if isinstance(value, IndexedSlices):
        parts = ", ".join(map(show, (value.values, value.indices, value.dense_shape)))
        return f"IndexedSlices({parts})"
    if isinstance(value, list | tuple):
        items = ", ".join([*map(show, value[:MAX_ENTRIES]), *["..."] * (len(value) > MAX_ENTRIES)])
        return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in value.items()) + "}"
    if type(value).__repr__ is object.__repr__ or callable(value):  # these would show an address
        return getattr(value, "__name__", f"<{type(value).__name__}>")
    return f"{value!r:.200}"
