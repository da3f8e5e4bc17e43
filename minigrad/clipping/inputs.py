"""Checks and conversions that every clip function, clipper and optimizer applies to its input."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..core.indexed_slices import IndexedSlices
from ..core.tensor import Tensor, TensorLike, as_tensor
from ..core.variable import Variable
from ..ops.arithmetic import add_n, as_float

Gradient = Tensor | IndexedSlices
Pair = tuple[Any, Any]  # (gradient or None, variable)


def as_gradient(t: TensorLike | None) -> Any:
    """Ready to measure: a float tensor, None, or slices with their repeated rows summed."""
    if isinstance(t, IndexedSlices):
        if t.dtype.kind != "f":
            t = t.with_values(as_float(t.values))
        if t.is_coalesced:
            return t
        with np.errstate(all="ignore"):  # if a sum is not finite, the norm will say so
            return t.coalesce()
    return None if t is None else as_float(t)


def as_gradients(tensors: Iterable[Any]) -> list[Any]:
    if hasattr(tensors, "shape") or isinstance(tensors, dict) or not np.iterable(tensors):
        raise TypeError(f"expected a list of tensors, not one {type(tensors).__name__}. Pass [t].")
    listed = list(tensors)
    if any(isinstance(t, tuple) and t and isinstance(t[-1], Variable) for t in listed):
        raise TypeError(
            "expected gradients, but got (gradient, variable) pairs. "
            "Pass [g for g, _ in pairs], or use a clipper such as mg.clipping.GlobalNorm."
        )
    return [as_gradient(t) for t in listed]


def entries(gradient: Gradient) -> Tensor:
    """The entries that may be non-zero."""
    return gradient.values if isinstance(gradient, IndexedSlices) else gradient


def map_entries(function: Callable[[Tensor], Tensor], t: Any) -> Any:
    """Apply `function` to a dense tensor, or to the rows of a sparse one. None passes through."""
    if isinstance(t, IndexedSlices):
        return t.with_values(function(t.values))
    return None if t is None else function(t)


def as_norm(use_norm: TensorLike) -> Tensor:
    size = as_float(as_tensor(use_norm, np.float64))
    if size.ndim or float(size) < 0:
        raise ValueError(f"use_norm must be one number, 0 or more, not {use_norm}.")
    return size


def as_pairs(pairs: Iterable[Pair]) -> list[Pair]:
    """A checked list of pairs. A variable listed twice gets the sum first, and None after that."""
    listed: list[Pair] = []
    places: dict[Variable, list[int]] = {}
    for pair in pairs:
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise TypeError(
                f"expected (gradient, variable) pairs, not {pair!r:.60}. "
                "Pass zip(gradients, variables)."
            )
        g, variable = pair
        if isinstance(g, Variable) and not isinstance(variable, Variable):
            raise TypeError(
                f"the pair for '{g.name}' is the wrong way round: "
                "the order is (gradient, variable). Pass zip(gradients, variables)."
            )
        if g is not None and isinstance(variable, Variable):
            if not hasattr(g, "shape"):
                g = as_tensor(g, as_float(variable).dtype)
            if g.shape != variable.shape:
                raise ValueError(
                    f"the gradient of '{variable.name}' has shape {g.shape}, but the variable "
                    f"has shape {variable.shape}. Check that both lists are in the same order."
                )
            places.setdefault(variable, []).append(len(listed))
        listed.append((g, variable))
    for variable, (first, *others) in places.items():
        if others:
            with np.errstate(all="ignore"):
                listed[first] = add_n([listed[i][0] for i in (first, *others)]), variable
            for i in others:
                listed[i] = None, variable
    return [(as_gradient(g), variable) for g, variable in listed]
