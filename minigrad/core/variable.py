"""Variables: the only values that change."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array
from .dtypes import to_array
from .indexed_slices import IndexedSlices
from .tensor import Tensor, TensorLike, as_tensors, clock, compare, record, setting, values_only

# Set while a VariableStore is open, so that it hears of every new variable.
on_create: ContextVar[Callable[[Variable], None] | None] = ContextVar("on_create", default=None)


class Variable(Tensor):
    """A named tensor that can be given a new value. Whoever saw the old value keeps it.

    - `value`: the first value: a number, a list, an array or a tensor. It is copied.
    - `name`: what errors, logs and checkpoints call it. An open store adds its scope's prefix.
    - `trainable`: whether optimizers update it unasked. Only floats can be trained.
    - `dtype`: by default an array keeps its own, and Python floats become float32.
    - `constraint`: a function from tensor to tensor, which optimizers apply after each update.
    """

    __slots__ = ("name", "trainable", "constraint", "_born", "_by_rows", "_statistics", "_undo")
    _statistics: frozenset[Variable]  # those that moved while its gradient was made: see moved.py
    _undo: dict[str, Array]  # a statistic's values before this "piece", and before this "window"

    def __init__(
        self,
        value: TensorLike,
        name: str | None = None,
        trainable: bool = True,
        dtype: DTypeLike | None = None,
        constraint: Callable[[Tensor], TensorLike] | None = None,
    ) -> None:
        if not isinstance(name, str | None):
            raise TypeError(f"name must be text, not {name!r}. Pass a dtype as dtype=.")
        if constraint is not None and not callable(constraint):
            raise TypeError(f"constraint must be a function like MaxNorm(2), not {constraint!r}.")
        with values_only():
            super().__init__(value, dtype)
        self._born = self._order  # which a copy keeps, and with it its place in a checkpoint
        self._by_rows, self._statistics, self._undo = False, frozenset(), {}
        self._operation, self.name, self.constraint = "variable", name or "Variable", constraint
        self.trainable = bool(trainable) and self.dtype.kind == "f"
        if not isinstance(self, State) and (register := on_create.get()):
            register(self)

    def assign(self, value: TensorLike) -> Variable:
        """Take a new `value` of the same shape. Returns the variable, as all five updates do."""
        Write(self, self._accept(value, self.shape)).commit()
        return self

    def assign_add(self, delta: TensorLike) -> Variable:
        """Add `delta` to the value."""
        return self.assign(self + delta)

    def assign_sub(self, delta: TensorLike) -> Variable:
        """Subtract `delta` from the value."""
        return self.assign(self - delta)

    def scatter_update(self, indices: TensorLike, updates: TensorLike | None = None) -> Variable:
        """Put `updates` in the rows `indices`, or take `IndexedSlices`. The last repeat wins."""
        slices = self._accept_rows(indices, updates)
        Write(self, slices.values._value, slices._ids).commit()
        return self

    def scatter_sub(self, indices: TensorLike, updates: TensorLike | None = None) -> Variable:
        """Subtract `updates` from the rows `indices`, or take `IndexedSlices`. Repeats add up."""
        slices = self._accept_rows(indices, updates).coalesce()
        Write(self, self._value[slices._ids] - slices.values._value, slices._ids).commit()
        return self

    def _accept(self, value: Any, shape: tuple[int, ...]) -> Array:
        new = as_tensors([self, value])[1]
        if new.shape != shape:
            raise ValueError(f"'{self.name}' needs a value of shape {shape}, not {new.shape}.")
        if self.dtype.kind != "f" and new.dtype.kind == "f":
            raise TypeError(f"'{self.name}' holds {self.dtype}. Make it from floats, such as 1.0.")
        return new._value if new.dtype == self.dtype else to_array(new._value, self.dtype)

    def _accept_rows(self, ids: Any, rows: Any) -> IndexedSlices:
        if isinstance(ids, IndexedSlices):
            if ids.shape != self.shape:
                raise ValueError(f"'{self.name}' has shape {self.shape}, the slices {ids.shape}.")
            ids, rows = ids.indices, ids.values
        ids, row = np.asarray(ids), self.shape[1:]
        rows = self._accept(rows, ids.shape + row)
        return IndexedSlices(rows.reshape(ids.size, *row), ids.ravel(), self.shape)

    def _holders(self) -> int:
        return sys.getrefcount(self._value)

    def __iadd__(self, other: TensorLike) -> NoReturn:
        raise TypeError(
            f"+=, *= and the like would not change '{self.name}'. "
            "Use assign, assign_add or assign_sub."
        )

    __isub__ = __imul__ = __itruediv__ = __ipow__ = __imatmul__ = __iadd__

    def __eq__(self, other: Any) -> Tensor:  # type: ignore[override]
        is_variable = isinstance(other, Variable)
        return Match(np.equal, self, other) if is_variable else super().__eq__(other)

    def __ne__(self, other: Any) -> Tensor:  # type: ignore[override]
        is_variable = isinstance(other, Variable)
        return Match(np.not_equal, self, other) if is_variable else super().__ne__(other)

    __hash__ = object.__hash__

    def __reduce__(self) -> Any:
        settings = self._value, self.name, self.trainable, None, self.constraint
        return _copy, (self._born, self._undo, *settings)

    def __repr__(self) -> str:
        return f"Variable({self._value!s}, name={self.name!r}, dtype={self.dtype})"


def _copy(born: int, undo: dict[str, Array], *settings: Any) -> Variable:
    """A copy keeps its name, and stays out of any store that is open."""
    with setting(on_create, None):
        variable = Variable(*settings)
    variable._born, variable._undo = born, undo
    return variable


class Match(Tensor):
    """`==` or `!=` between two variables: a mask, whose truth must serve `v in variables` too.

    That asks it of variables which may be large or may not broadcast, so the mask is worked out
    only when it is used.
    """

    __slots__ = ("_question", "_same")

    def __init__(self, comparison: np.ufunc, a: Variable, b: Variable) -> None:
        self._operation, self._inputs, self._order = comparison.__name__, (), next(clock)
        self._question = comparison, record("constant", a._value), record("constant", b._value)
        self._same = a is b

    def __bool__(self) -> bool:
        comparison, a, b = self._question
        # A list never asks !=, so there the values have a say even if they are many.
        has_values = a.size == b.size == 1 or (comparison is np.not_equal and a.shape == b.shape)
        if has_values and np.array_equal(a._value.ravel(), b._value.ravel()) != self._same:
            raise ValueError(
                "comparing these two variables has two answers. Use `is` to ask whether they are "
                "the same variable, or mg.equal(a, b) to compare their values."
            )
        return self._same == (comparison is np.equal)

    def __getattr__(self, name: str) -> Any:
        if name == "_value":  # only reached while that slot is empty
            self._value = compare(*self._question)._value
        return object.__getattribute__(self, name)


class State(Variable):
    """A variable that an optimizer or a clipper keeps for itself. No store lists it.

    - `value`: the first value. It settles the shape.
    - `name`: its key in a checkpoint.
    - `dtype`: by default an array keeps its own, and Python floats become float32.
    """

    __slots__ = ()

    def __init__(self, value: TensorLike, name: str, dtype: Any = None) -> None:
        super().__init__(value, name, trainable=False, dtype=dtype)

    def __reduce__(self) -> Any:
        return type(self), (self._value, self.name)


_ONE_HOLDER = State([0.0], "probe")._holders()  # measured, since Python versions count differently


class Write(NamedTuple):
    """A change to a variable, or to some of its rows, that is worked out but not yet made.

    - `variable`: the one to change, usually a `State`.
    - `value`: its new value. Do not write to this array afterwards.
    - `rows`: the ids of the rows that `value` holds, or None for all.
    """

    variable: Variable
    value: Array
    rows: Array | None = None

    def commit(self) -> None:
        """Make the change. Doing so twice is the same as once."""
        variable = self.variable
        for statistic in variable._statistics:  # whoever moves the weights accepts the batch
            statistic._undo = {}
        if self.rows is None:
            variable._value = self.value
            return
        # Writing in place costs only the rows, but is safe only if nobody else sees the array.
        if variable._holders() > _ONE_HOLDER or variable._value.base is not None:
            variable._value = variable._value.copy()
        variable._value[self.rows] = self.value
