"""The matrix product and its two rules, for vectors, matrices and stacks of matrices."""

from typing import Any

import numpy as np

from .arrays import BLOCK, HALF, SINGLE, Array
from .shortcuts import as_rows


def matmul(a: Array, b: Array) -> Array:
    if a.dtype == HALF:  # a float16 total would stop growing at 2048
        return matmul(a.astype(SINGLE), b.astype(SINGLE)).astype(HALF)
    if b.ndim != 2 or a.ndim < 2:
        return a @ b
    if a.ndim == 2:
        return a.dot(b)  # the same as @, with less to decide first
    return as_rows(a).dot(b).reshape(*a.shape[:-1], b.shape[1])


def left_rule(g: Any, y: Any, a: Any, b: Any) -> Any:
    """g @ b.T"""
    if b.ndim == 1:
        return g[..., None] * b
    if a.ndim == 1:
        return (b @ g[..., None])[..., 0]
    if type(g) is np.ndarray and g.ndim == b.ndim == 2 and b.size > max(g.size, BLOCK):
        return matmul(b, g.T).T  # the same, but it is quicker to turn the smaller matrix
    b = b.swapaxes(-1, -2)
    return matmul(g, b) if type(g) is np.ndarray else g @ b


def right_rule(g: Any, y: Any, a: Any, b: Any) -> Any:
    """a.T @ g"""
    if b.ndim == 1:
        return g[..., None] * a
    if a.ndim == 1:
        return a[:, None] * g[..., None, :]
    if a.ndim > b.ndim == 2:  # one product then sums over the whole stack
        a, g = as_rows(a), as_rows(g)
    a = a.swapaxes(-1, -2)
    return matmul(a, g) if type(g) is np.ndarray else a @ g
