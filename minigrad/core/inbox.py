"""What each node has received in a backward pass: broadcasting undone, and the terms added up."""

import functools
from typing import Any

import numpy as np

from .indexed_slices import IndexedSlices, assemble, join, sparse_rows
from .patches import Patch, add_patches
from .shortcuts import quick_sum
from .tensor import Tensor, as_tensor, record
from .variable import Variable


class Inbox:
    """Holds arrays, or tensors under `create_graph`."""

    def __init__(self, create_graph: bool) -> None:
        self._create_graph = create_graph
        self._sums: dict[Tensor, Any] = {}
        self._patches: dict[Tensor, list[Patch]] = {}

    def add(self, node: Tensor, g: Any, sender: Tensor) -> None:
        """Take in `g`, which a rule of `sender` returned for its input `node`."""
        value = node._value
        if type(g) is Patch and value.dtype.kind == "f":  # these wait, to be joined in one go
            return self._patches.setdefault(node, []).append(g)
        if type(g) is not type(value) or g.shape != value.shape or g.dtype is not value.dtype:
            g = self._fit(g, node, sender)
            if g is None:
                return
        if node not in self._sums:
            self._sums[node] = g
        elif value.itemsize == 2:  # float16 terms wait, and are added with more digits
            self._patches.setdefault(node, []).append(Patch((...,), g))
        else:
            self._sums[node] = self._sums[node] + g

    def total(self, node: Tensor) -> Any:
        """The sum of all that `node` received, or None. The inbox then forgets it."""
        if node in self._patches:
            return self._join(node, self._sums.pop(node, None), self._patches.pop(node))
        return self._sums.pop(node, None)

    def _fit(self, g: Any, node: Tensor, sender: Tensor) -> Any:
        """What a rule returned, in the node's shape and dtype; or None if it is to wait."""
        if g is None or (dtype := node._value.dtype).kind != "f":
            return None
        shape = node._value.shape
        if isinstance(g, IndexedSlices) and (g.shape, g.dtype) == (shape, dtype):
            rows = g.values if self._create_graph else g.values._value
            return self.add(node, Patch((g._ids,), rows, rows=True), sender)
        if self._create_graph:
            g = as_tensor(g, dtype)
        elif not isinstance(g, (np.ndarray, np.generic)):
            g = as_tensor(g, dtype)._value
        if g.shape != shape:  # what was copied on the way forward is summed on the way back
            axes = _broadcast_axes(shape, g.shape)
            if axes is None:
                raise ValueError(
                    f"a rule of '{sender.operation}' gave a gradient of shape {g.shape} for an "
                    f"input of shape {shape}. It must have the input's shape, or one that it "
                    "broadcasts to."
                )
            g = (g.sum(axes) if self._create_graph else quick_sum(g, axes)).reshape(shape)
        return g if g.dtype == dtype else g.astype(dtype)

    def _join(self, node: Tensor, dense: Any, patches: list[Patch]) -> Any:
        """Add up patches in one go. Rows of a variable stay sparse unless `dense` is there."""
        if dense is not None:
            patches.append(Patch((...,), dense))
        if isinstance(node, Variable) and any(patch.rows for patch in patches):
            node._by_rows = True
        if isinstance(node, Variable) and all(patch.rows for patch in patches):
            rows = [(g if self._create_graph else record("patch", g), i) for (i,), g, _ in patches]
            return join([sparse_rows(g, ids, node.shape) for g, ids in rows])
        return (assemble if self._create_graph else add_patches)(patches, node.shape)


@functools.lru_cache(1024)
def _broadcast_axes(small: tuple[int, ...], large: tuple[int, ...]) -> tuple[int, ...] | None:
    """The axes along which `small` is repeated to make `large`, or None if it cannot be."""
    padded = (1,) * (len(large) - len(small)) + small
    axes = tuple(i for i in range(len(large)) if large[i] != padded[i])
    return None if len(large) < len(small) or any(padded[i] != 1 for i in axes) else axes
