"""Limits on the weights themselves, applied after each update."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ..clipping.functions import clip_by_norm
from ..core.arrays import Array, Axes, to_axes
from ..core.has_settings import HasSettings
from ..core.indexed_slices import IndexedSlices
from ..core.settings import check_threshold
from ..core.tensor import Tensor, TensorLike, as_tensors, primitive, record
from ..core.variable import Variable, Write


class _Unchosen(int):
    """An axis that was left at its default."""


COLUMNS = _Unchosen(0)


class MaxNorm(HasSettings, checks={"max_value": check_threshold}):
    """Keeps the norm over `axis` at most `max_value`. Use it as a variable's `constraint`.

    - `max_value`: the most that each norm may be.
    - `axis`: for a kernel of shape (inputs, units), 0 limits each unit's incoming weights. For an
      embedding table, 1 limits each row, and there the axis must be given.

    (Srivastava et al., 2014)

    ```python
    w = mg.Variable([0.0, 0.0], constraint=mg.train.MaxNorm(5.0))
    mg.train.SGDOptimizer(1.0).minimize(-mg.reduce_sum(w * [6, 8]))
    assert w.numpy().tolist() == [3, 4]
    ```
    """

    def __init__(self, max_value: float = 2, axis: Axes = COLUMNS) -> None:
        self.max_value, self.axis = max_value, axis

    def __call__(self, weights: TensorLike) -> Tensor:
        return clip_by_norm(weights, self.max_value, self.axis)


def cap_singular_values(matrix: Array, limit: float) -> Array:
    """The nearest matrix that stretches no vector by more than `limit`."""
    u, stretches, vt = np.linalg.svd(matrix, full_matrices=False)
    if (stretches <= limit).all():
        return matrix
    return (u * np.minimum(stretches, limit)) @ vt


class SpectralNorm(HasSettings, checks={"max_value": check_threshold}):
    """Caps each singular value of a matrix. Use it as a variable's `constraint`.

    Spectral normalisation (Miyato et al., 2018) keeps the same bound in another way: it divides
    the whole matrix by its largest singular value. This leaves the smaller ones as they are.

    - `max_value`: The most that the matrix may stretch any vector.

    Calling it on a matrix gives the nearest one within the limit, of the same dtype. Each call
    costs a singular value decomposition.

    ```python
    W = mg.Variable(np.diag([3.0, 0.5]), constraint=mg.train.SpectralNorm(1.0))
    mg.train.GradientDescentOptimizer(0.1).minimize(mg.reduce_sum(W * W))
    assert np.allclose(W, np.diag([1.0, 0.4]))
    ```
    """

    def __init__(self, max_value: float = 1.0) -> None:
        self.max_value = max_value

    def __call__(self, weights: TensorLike) -> Tensor:
        return primitive(self._project, _no_derivative)(weights)

    def _project(self, matrix: Array) -> Array:
        if matrix.ndim != 2 or matrix.dtype.kind != "f":
            raise ValueError(
                f"SpectralNorm limits a matrix of floats, not {matrix.dtype} of shape "
                f"{matrix.shape}. For a vector, use MaxNorm."
            )
        if not np.isfinite(matrix).all():
            return matrix  # it has no singular values, and the optimizer must get to see that
        return cap_singular_values(matrix.astype(np.float64), self.max_value).astype(matrix.dtype)


def _no_derivative(g: object, result: object, weights: object) -> NoReturn:
    raise TypeError(
        "SpectralNorm acts after a step, and has no derivative. Keep it out of the loss, and give "
        "it to the variable: mg.Variable(..., constraint=mg.train.SpectralNorm())."
    )


def check_axis(constraint: Any, gradient: Any, variable: Variable) -> None:
    is_table = (isinstance(gradient, IndexedSlices) or variable._by_rows) and variable.ndim > 1
    if is_table and isinstance(constraint, MaxNorm) and isinstance(constraint.axis, _Unchosen):
        raise ValueError(
            f"'{variable.name}' is read by rows, but MaxNorm's default would limit its columns. "
            "Give it axis=1 to limit each row, or axis=0 if you do mean the columns."
        )


def constrain(write: Write, constraint: Callable[[Tensor], Any]) -> Write:
    """The same write, with its result passed through `constraint`."""
    variable, value, rows = write
    try:
        if rows is not None and not works_row_by_row(constraint, variable.ndim):
            value, rows = variable.numpy().copy(), None
            value[write.rows] = write.value
        result = constraint(record("constant", value))
    except ValueError as error:
        error.add_note(f"This came from the constraint on '{variable.name}' {variable.shape}.")
        raise
    new = as_tensors([variable, result])[1].numpy().astype(variable.dtype)
    if new.shape != value.shape:
        raise ValueError(
            f"the constraint on '{variable.name}' gave shape {new.shape}, not {value.shape}."
        )
    return Write(variable, new if new.ndim else new[()], rows)


def works_row_by_row(constraint: Any, ndim: int) -> bool:
    return isinstance(constraint, MaxNorm) and 0 not in to_axes(constraint.axis, ndim)
