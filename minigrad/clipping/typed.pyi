from typing import Any, overload

from ..core.arrays import Axes
from ..core.indexed_slices import IndexedSlices
from ..core.tensor import Tensor, TensorLike

@overload
def clip_by_norm(  # type: ignore[overload-overlap]
    t: IndexedSlices, clip_norm: TensorLike, axes: Axes = None
) -> IndexedSlices: ...
@overload
def clip_by_norm(t: TensorLike, clip_norm: TensorLike, axes: Axes = None) -> Tensor: ...
@overload
def clip_by_norm(t: None, clip_norm: TensorLike, axes: Axes = None) -> None: ...
@overload
def clip_by_value(
    t: IndexedSlices, low: TensorLike, high: TensorLike
) -> Any: ...  # sparse if the bounds allow zero
@overload
def clip_by_value(t: TensorLike, low: TensorLike, high: TensorLike) -> Tensor: ...
@overload
def clip_by_value(t: None, low: TensorLike, high: TensorLike) -> None: ...
