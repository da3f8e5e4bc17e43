"""Quicker ways to the same sums and joins of arrays. The tests compare each with the plain way."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import HALF, Array, wide_sum


def as_rows(x: Any) -> Any:
    """A stack of matrices as one tall matrix, for one large product in place of many small ones."""
    return x.reshape(math.prod(x.shape[:-1]), x.shape[-1])


def quick_sum(x: Array, axes: tuple[int, ...]) -> Array:
    """`wide_sum`, laid flat. Over the first or the last axes, it is a product with ones.

    NumPy's own sum pays for each row, which costs several times as much when rows are short.
    """
    ones = _ones_for(x.shape, axes, x.dtype)
    if ones is None:
        return wide_sum(x, axes)
    if axes[0] == 0:
        return ones.dot(x.reshape(len(ones), -1))
    return x.reshape(-1, len(ones)).dot(ones)


@functools.lru_cache(256)
def _ones_for(shape: tuple[int, ...], axes: tuple[int, ...], dtype: np.dtype) -> Array | None:
    every, terms = tuple(range(len(shape))), math.prod(shape[i] for i in axes)
    at_an_end = axes and axes in (every[: len(axes)], every[-len(axes) :])
    pays = math.prod(shape) >= 512 and terms <= 1024 and dtype != HALF
    return np.ones(terms, dtype) if at_an_end and pays else None


@functools.lru_cache(256)
def tiles(axis: int, sizes: tuple[int, ...]) -> tuple[tuple[slice, ...], ...]:
    """The indices that cut `axis` into parts of these sizes."""
    ends = list(itertools.accumulate(sizes))
    return tuple((slice(None),) * axis + (slice(end - n, end),) for n, end in zip(sizes, ends))


def join_tiles(patches: Sequence[Any], shape: tuple[int, ...]) -> Array | None:
    """The patches side by side, if they are the parts of one `split` or one loop; or else None."""
    places, values, _ = zip(*reversed(patches))  # the backward pass met the last part first
    last = places[0][-1] if places[0] else None
    if type(last) is int and len(places) == shape[0]:
        rows = [at[0] for at in places if len(at) == 1 and type(at[0]) is int]
        return np.array(values) if rows == list(range(shape[0])) else None
    if type(last) is slice and len(places[0]) <= min([x.ndim for x in values]):
        axis = len(places[0]) - 1
        sizes = tuple([x.shape[axis] for x in values])
        # Only `split` indexes with the very objects that `tiles` keeps.
        if all(map(operator.is_, places, tiles(axis, sizes))) and sum(sizes) == shape[axis]:
            return np.concatenate(values, axis)
    return None
