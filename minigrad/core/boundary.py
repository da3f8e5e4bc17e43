"""The way in and out of `gradients`: its arguments checked, and its results made safe to reuse."""

from typing import Any

import numpy as np

from .indexed_slices import IndexedSlices
from .moved import link
from .tensor import Tensor, as_tensors, identity, record


def checked(ys: Any, grad_ys: Any, xs: Any) -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
    """The outputs, the gradient that each of them starts with, and the targets."""
    outputs, targets = _listed(ys, "ys"), _listed(xs, "xs")
    return outputs, _seeds(outputs, grad_ys, single=isinstance(ys, Tensor)), targets


def answers(found: list[Any], sources: list[Tensor], create_graph: bool) -> list[Any]:
    """What the backward pass found, as tensors. Without a graph, each notes its newest source."""
    newest = max((x._order for x in sources), default=0)

    def answer(g: Any) -> Any:
        if g is None:
            return None
        if isinstance(g, IndexedSlices):
            return g.with_values(answer(g.values if create_graph else g.values._value))
        if create_graph:
            return identity(g)
        result = record("gradient", g)
        result._newest = newest
        return result

    return [answer(g) for g in found]


def inspect_leaves(leaves: list[Tensor], targets: list[Tensor], oldest_target: int) -> None:
    # A gradient with no graph looks like a constant, so its derivative would be a silent zero.
    if any(getattr(leaf, "_newest", -1) >= oldest_target for leaf in leaves):
        raise RuntimeError(
            "this differentiates a gradient that was computed without its graph. Pass "
            "create_graph=True to that call, or use mg.stop_gradient to treat it as a constant."
        )
    link(leaves, targets)


def _listed(tensors: Any, argument: str) -> list[Tensor]:
    listed = list(tensors) if not hasattr(tensors, "shape") and np.iterable(tensors) else [tensors]
    for x in listed:
        if not isinstance(x, Tensor) or x.dtype.kind != "f":
            raise TypeError(
                f"{argument} must be float tensors, not {x!r:.60}. Make inputs with mg.constant or "
                "mg.Variable from floats (1.0, not 1), and compute with minigrad's operations."
            )
    return listed


def _seeds(outputs: list[Tensor], grad_ys: Any, single: bool) -> list[Tensor]:
    """The gradient that each output starts with: ones, unless `grad_ys` says otherwise."""
    weights = [None] * len(outputs) if grad_ys is None else grad_ys
    if not isinstance(weights, (list, tuple)):
        weights = [weights]
    elif single and weights and weights[0] is not None and np.ndim(weights[0]) < outputs[0].ndim:
        weights = [weights]  # the list is the one output's weight itself, not a list of weights
    if len(weights) != len(outputs):
        raise ValueError(
            f"grad_ys has {len(weights)} entries for {len(outputs)} ys. Give one each."
        )
    seeds = []
    for y, weight in zip(outputs, weights, strict=True):
        seed = record("constant", np.ones(y.shape, y.dtype) if y.ndim else y.dtype.type(1))
        if weight is not None:
            weight = as_tensors([y, weight])[1]
            if weight.ndim and weight.shape != y.shape:
                raise ValueError(f"grad_ys has shape {weight.shape}, but needs its y's, {y.shape}.")
            seed = seed * weight
        seeds.append(seed)
    return seeds
