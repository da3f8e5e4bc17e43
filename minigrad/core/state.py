"""What clippers and optimizers remember, and how a change to it is checked and made."""

import bisect
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from .arrays import values_of
from .variable import State, Variable, Write


class History(State):
    """A list of numbers that a clipper keeps. Unlike other state, it may change its length.

    - `value`: the numbers to start with, usually `[]`.
    - `name`: its key in a checkpoint.
    - `dtype`: that of the numbers.
    """

    __slots__ = ("_grown", "_sorted")

    def __init__(self, value: Any, name: str, dtype: Any = None) -> None:
        super().__init__(value, name, dtype)
        self._grown: Any = None  # the value that the last append left: the start of a longer array
        self._sorted: list[float] = []  # its first entries, in order of size

    def appending(self, number: float) -> Write:
        """Returns the `Write` that would put `number` at the end."""
        return Append(self, self.dtype.type(number), len(self))

    def percentile(self, percentile: float, including: float) -> float:
        """Returns `np.percentile` at `percentile`, were the number `including` here too."""
        numbers = self._in_order()
        place = bisect.bisect(numbers, including)
        position = len(numbers) * (percentile / 100)
        below, above = (
            including if i == place else numbers[i - (i > place)]
            for i in (int(position), min(int(position) + 1, len(numbers)))
        )
        share, gap = position % 1, above - below
        return below + gap * share if share < 0.5 else above - gap * (1 - share)

    def _in_order(self) -> list[float]:
        if self._value is not self._grown:
            return sorted(self._value.tolist())
        if not self._sorted:
            self._sorted = sorted(self._value.tolist())
        for number in self._value[len(self._sorted) :].tolist():
            bisect.insort(self._sorted, number)
        return self._sorted


class Append(Write):
    """Puts `value` at position `rows`, just past the end, where nobody else can be looking."""

    __slots__ = ()

    def commit(self) -> None:
        history, number, end = self
        assert isinstance(history, History) and end is not None
        old = history._value
        if old is history._grown and len(old) == end < len(old.base):
            room = old.base
        else:
            room, history._sorted = np.zeros(2 * end + 16, old.dtype), []
            room[:end] = old[:end]
        room[end] = number
        history._value = history._grown = room[: end + 1]


def find_state(values: Iterable[Any], sequences: Any = list | tuple | deque) -> list[Variable]:
    """Each `State` among `values`, or inside their sequences, dicts and attributes.

    The search stops at an optimizer, which answers for its own.
    """
    found: list[Variable] = []
    waiting, visited = list(values)[::-1], set()
    while waiting:
        value = waiting.pop()
        if id(value) in visited or isinstance(value, type | ModuleType):
            continue
        visited.add(id(value))
        if isinstance(value, State):
            found.append(value)
        elif isinstance(value, sequences):
            waiting += reversed(value)
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif not hasattr(type(value), "apply_gradients"):
            attributes: Mapping[str, Any] = getattr(value, "__dict__", {})
            waiting += list(attributes.values())[::-1]
    return found


def checked(write: Write) -> Write:
    """The same write in its variable's dtype, or an error if its value does not fit."""
    variable, given, rows = write
    old, value = variable._value, given if type(given) is np.ndarray else values_of(given)
    is_alike = value is given and value.shape == old.shape and value.dtype is old.dtype
    if type(write) is Append or (is_alike and rows is None and old.ndim):
        return write
    shape = old.shape if rows is None else (len(rows), *old.shape[1:])
    if value.shape != shape and not (isinstance(variable, History) and value.ndim == 1):
        raise ValueError(
            f"the new value of '{variable.name}' has shape {value.shape}, but it needs {shape}. "
            "Nothing was updated. Check what the optimizer's update or the clipper returns. A slot "
            "gets its shape from create_slots, and a list that grows is a mg.clipping.History."
        )
    if value.dtype != variable.dtype:
        is_whole = variable.dtype.kind != "f"
        if value.dtype.kind not in "biuf" or (is_whole and not _holds(variable.dtype, value)):
            raise TypeError(
                f"'{variable.name}' holds {variable.dtype}, so it cannot take {given!r:.60}. "
                "Nothing was updated. To keep fractions, make it from floats, such as 0.0."
            )
        value = value.astype(variable.dtype)
    return Write(variable, value if value.ndim else value[()], rows)


def _holds(dtype: np.dtype, value: np.ndarray) -> bool:
    with np.errstate(invalid="ignore"):
        return np.array_equal(value.astype(dtype), value)


def all_or_nothing(changes: Sequence[Callable[[], None]]) -> None:
    """Make every change even if Ctrl-C comes in between, and only then let it through.

    The change that was under way is made again, so each must be safe to repeat.
    """
    made = 0
    try:
        for change in changes:
            change()
            made += 1
    except BaseException:
        for change in changes[made:]:
            change()
        raise
