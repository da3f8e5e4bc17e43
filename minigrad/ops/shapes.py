"""Operations that make tensors, or move entries without changing them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core.arrays import Array, Axes, stack_rows, to_axes, to_ids
from ..core.habits import takes_axis, takes_one_shape
from ..core.patches import Patch
from ..core.settings import count
from ..core.shortcuts import tiles
from ..core.tensor import Tensor, TensorLike, arrays_if_alike, as_tensor, as_tensors, part, record

Shape = int | Sequence[int]


@takes_one_shape
def zeros(shape: Shape, dtype: DTypeLike | None = np.float32) -> Tensor:
    """Make a tensor of zeros.

    - `shape`: one size, or a tuple of sizes.
    - `dtype`: a NumPy dtype.

    Returns the tensor.
    """
    return Tensor(np.zeros(shape, dtype or np.float32))


@takes_one_shape
def ones(shape: Shape, dtype: DTypeLike | None = np.float32) -> Tensor:
    """Make a tensor of ones.

    - `shape`, `dtype`: as in `zeros`.

    Returns the tensor.
    """
    return Tensor(np.ones(shape, dtype or np.float32))


def zeros_like(x: TensorLike, dtype: DTypeLike | None = None) -> Tensor:
    """Make zeros to match a tensor.

    - `x`: any values. No gradient goes back to it.
    - `dtype`: by default, that of `x`.

    Returns a tensor of zeros in the shape of `x`.
    """
    x = as_tensor(x)
    return zeros(x.shape, x.dtype if dtype is None else dtype)


def one_hot(indices: TensorLike, depth: int, dtype: DTypeLike = np.float32) -> Tensor:
    """Turn class numbers into rows.

    - `indices`: whole numbers from 0 to `depth` - 1, in any shape. Any other is an error.
    - `depth`: the number of classes.
    - `dtype`: that of the result.

    Returns a tensor with a new last axis of size `depth`: 1 at each index, and 0 elsewhere.
    """
    depth = count(depth, "depth")
    return Tensor(to_ids(indices, depth)[..., None] == np.arange(depth), dtype)


@takes_axis
def expand_dims(x: TensorLike, axis: int) -> Tensor:
    """Insert an axis of size 1.

    - `x`: any values.
    - `axis`: its place in the result. -1 puts it last.

    Returns the same entries, with one more axis.
    """
    x = as_tensor(x)
    return x.reshape(np.expand_dims(x.numpy(), axis).shape)


def reshape(x: TensorLike, shape: Shape) -> Tensor:
    """Lay the same entries out in another shape.

    - `x`: any values.
    - `shape`: the new sizes. One may be -1, for whatever is left.

    Returns a tensor of that shape.
    """
    return as_tensor(x).reshape(shape)


def transpose(x: TensorLike, perm: Axes = None) -> Tensor:
    """Reorder the axes.

    - `x`: any values.
    - `perm`: the old axes in their new order. By default they are reversed.

    Returns the same entries, along the reordered axes.
    """
    return as_tensor(x).transpose(perm)


def _parts(tensors: Iterable[Any], operation: str) -> tuple[list[Tensor], list[Array]]:
    """Tensors of one dtype, and their arrays."""
    parts = list(tensors)
    if not parts:
        raise ValueError(f"{operation} got nothing to join. Give it at least one tensor.")
    arrays = arrays_if_alike(parts)
    return _parts(as_tensors(parts), operation) if arrays is None else (parts, arrays)


@takes_axis
def concat(tensors: Iterable[TensorLike], axis: int = 0) -> Tensor:
    """Join tensors along an axis that they have.

    - `tensors`: one or more, whose other axes agree.
    - `axis`: the axis that grows.

    Returns the joined tensor.
    """
    parts, arrays = _parts(tensors, "concat")
    value = np.concatenate(arrays, axis)
    places = tiles(axis % value.ndim, tuple([x.shape[axis] for x in arrays]))
    return record("concat", value, parts, [lambda g, y, at=at: g[at] for at in places])


@takes_axis
def stack(tensors: Iterable[TensorLike], axis: int = 0) -> Tensor:
    """Join tensors along a new axis.

    - `tensors`: one or more, of one shape.
    - `axis`: the new axis's place in the result.

    Returns the joined tensor.
    """
    parts, arrays = _parts(tensors, "stack")
    value = stack_rows(arrays) if axis == 0 else np.stack(arrays, axis)
    before = (slice(None),) * (axis % value.ndim)
    rules = [lambda g, y, at=(*before, i): g[at] for i in range(len(parts))]
    return record("stack", value, parts, rules)


@takes_axis
def split(x: TensorLike, num_or_size_splits: Shape, axis: int = 0) -> list[Tensor]:
    """Cut a tensor into parts.

    - `x`: any values.
    - `num_or_size_splits`: a number of equal parts, or their sizes, where -1 takes the rest.
    - `axis`: the axis to cut.

    Returns a list of the parts.
    """
    x = as_tensor(x)
    (axis,) = to_axes(axis, x.ndim)
    length = x.shape[axis]
    if isinstance(num_or_size_splits, (int, np.integer)):
        sizes = [length // max(num_or_size_splits, 1)] * num_or_size_splits
    else:
        sizes = [int(size) for size in num_or_size_splits]
        if -1 in sizes:
            sizes[sizes.index(-1)] = length - (sum(sizes) + 1)
    if sum(sizes) != length or not sizes or min(sizes) < 0:
        raise ValueError(
            f"cannot split an axis of size {length} into {num_or_size_splits}. "
            "Give a number of parts that divides it, or sizes that add up to it."
        )
    return [part(x, place) for place in tiles(axis, tuple(sizes))]


@takes_axis
def gather(params: TensorLike, indices: TensorLike, axis: int = 0) -> Tensor:
    """Pick slices by number. On axis 0 of a variable, the gradient is sparse.

    - `params`: the table.
    - `indices`: whole numbers from 0, in any shape. They may repeat.
    - `axis`: the axis that they count along.

    Returns `params` with that axis replaced by the shape of `indices`.
    """
    params = as_tensor(params)
    (axis,) = to_axes(axis, params.ndim)
    ids = to_ids(indices, params.shape[axis])
    if axis:
        return params[(slice(None),) * axis + (ids,)]
    rows = (ids.size, *params.shape[1:])

    def rule(g: Any, y: Any) -> Patch:
        return Patch((ids.ravel(),), g.reshape(rows), rows=True)

    # The node does not keep the table's array, so a sparse update may still write in place.
    return record("gather", params.numpy().take(ids, axis=0), [params], [rule])
