"""Sparse gradients: only the rows of a table that were used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, sum_dtype, to_ids, values_of
from .patches import Patch, add_patches
from .tensor import Tensor, TensorLike, as_tensor, as_tensors, equality, identity, record


class IndexedSlices:
    """A tensor of `dense_shape` that is zero but for `values[i]`, added to row `indices[i]`.

    A row may be listed many times, so `values` alone says little about the tensor's size:
    call `coalesce()` before measuring or clipping.

    - `values`: one row for each id.
    - `indices`: a flat list of row numbers, from 0.
    - `dense_shape`: the shape of the whole tensor.
    """

    __slots__ = ("_values", "_ids", "_shape", "_coalesced")
    __array_ufunc__ = None  # makes `array + slices` call our __radd__

    def __init__(self, values: TensorLike, indices: TensorLike, dense_shape: Sequence[int]) -> None:
        values, shape = as_tensor(values), tuple(int(size) for size in dense_shape)
        ids = to_ids(indices, shape[0]) if shape else None
        if ids is None or ids.ndim != 1 or values.shape != (len(ids), *shape[1:]):
            raise ValueError(
                f"values of shape {values.shape} and indices of shape {np.asarray(indices).shape} "
                f"do not fit dense_shape {shape}. Give a flat list of ids, and one row of values "
                "for each."
            )
        self._values = values if type(values) is Tensor else identity(values)  # a variable moves on
        self._ids, self._shape, self._coalesced = ids, shape, False

    @property
    def values(self) -> Tensor:
        """One row for each id."""
        return self._values

    @property
    def indices(self) -> Tensor:
        """The ids."""
        return record("constant", self._ids)

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of the whole tensor."""
        return self._shape

    dense_shape = shape

    @property
    def dtype(self) -> np.dtype:
        """The NumPy dtype of the values."""
        return self._values._value.dtype

    @property
    def is_coalesced(self) -> bool:
        """Whether this came from `coalesce`, so that no id is repeated."""
        return self._coalesced

    def with_values(self, values: Tensor) -> IndexedSlices:
        """The same rows with other `values`, of the same shape."""
        if values.shape != self._values.shape:
            raise ValueError(f"expected values of shape {self._values.shape}, not {values.shape}.")
        values = values if type(values) is Tensor else identity(values)
        return sparse_rows(values, self._ids, self._shape, self._coalesced)

    def coalesce(self) -> IndexedSlices:
        """The same tensor with each row listed once, in order."""
        if self._coalesced or not len(self._ids):
            return self
        order = self._ids.argsort(kind="stable")
        ids, rows = self._ids[order], self._values._value.take(order, axis=0)
        if np.count_nonzero(ids[1:] == ids[:-1]):  # some row is listed twice
            starts = np.flatnonzero(np.concatenate(([True], ids[1:] != ids[:-1])))
            wide = sum_dtype(rows.dtype, len(ids))
            ids, rows = ids[starts], np.add.reduceat(rows, starts, 0, wide).astype(rows.dtype)
        listed = self._ids
        sums = record("coalesce", rows, [self._values], [lambda g, y: g[ids.searchsorted(listed)]])
        return sparse_rows(sums, ids, self._shape, coalesced=True)

    def to_dense(self) -> Tensor:
        """The whole tensor, zeros and all."""
        unique = self.coalesce()
        return assemble([Patch((unique._ids,), unique._values)], self._shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.to_dense(), dtype)

    def __add__(self, other: TensorLike) -> Tensor | IndexedSlices:
        return join([self, other]) if isinstance(other, IndexedSlices) else self.to_dense() + other

    def __mul__(self, factor: TensorLike) -> Tensor | IndexedSlices:
        if values_of(factor).ndim:
            return self.to_dense() * factor
        return self.with_values(self._values * factor)

    def __truediv__(self, divisor: TensorLike) -> Tensor | IndexedSlices:
        if values_of(divisor).ndim:
            return self.to_dense() / divisor
        return self.with_values(self._values / divisor)

    def __neg__(self) -> Tensor | IndexedSlices:
        return self * -1

    __radd__, __rmul__ = __add__, __mul__

    def __eq__(self, other: object) -> Tensor:  # type: ignore[override]
        return equality(np.equal, self, other)

    def __ne__(self, other: object) -> Tensor:  # type: ignore[override]
        return equality(np.not_equal, self, other)

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"IndexedSlices({self._values}, indices={self._ids}, dense_shape={self._shape})"


def sparse_rows(
    values: Tensor, ids: Array, shape: tuple[int, ...], coalesced: bool = False
) -> IndexedSlices:
    """Make slices from parts that were checked already."""
    slices = object.__new__(IndexedSlices)
    slices._values, slices._ids, slices._shape, slices._coalesced = values, ids, shape, coalesced
    return slices


def assemble(patches: Sequence[Patch], shape: tuple[int, ...]) -> Tensor:
    """`add_patches`, for patches of tensors."""
    total = add_patches([Patch(where, g._value) for where, g, _ in patches], shape)
    rules = [lambda g, y, where=patch.where: g[where] for patch in patches]
    return record("assemble", total, [patch.values for patch in patches], rules)


def join(parts: Sequence[IndexedSlices]) -> IndexedSlices:
    """Add sparse tensors, by listing their rows one after the other."""
    if len(parts) == 1:
        return parts[0]
    if len({part.shape for part in parts}) > 1:
        raise ValueError(f"cannot add slices of different shapes {[p.shape for p in parts]}.")
    ids = np.concatenate([part._ids for part in parts])
    patches, start = [], 0
    for values in as_tensors([part.values for part in parts]):
        patches.append(Patch((slice(start, start := start + len(values)),), values))
    return sparse_rows(assemble(patches, (len(ids), *parts[0].shape[1:])), ids, parts[0].shape)
