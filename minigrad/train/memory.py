"""What an optimizer remembers, as steps and checkpoints see it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..clipping.clipper import Clipper
from ..clipping.inputs import Pair
from ..core.arrays import HALF, SINGLE, Array
from ..core.state import find_state
from ..core.variable import State, Variable
from ..names import unused_name

Slots = dict[str, Array]
MASTER = "master_weights"  # the slot that keeps a float16 variable's values in float32


class Owner(Protocol):
    """What this file and step.py need of an `Optimizer`, which is built on them."""

    clip: Clipper | None
    on_nonfinite: Any
    iterations: State
    _slots: dict[Variable, dict[str, Variable]]
    _inner: Sequence[Any]
    _written: frozenset[Variable]

    def create_slots(self, w: Array) -> Slots: ...
    def _note_refusal(self, pairs: list[Pair]) -> None: ...


class Slot(State):
    __slots__ = ()


def layers(optimizer: Owner) -> list[Any]:
    """`optimizer` and all those that it works through, each before the ones inside it."""
    return [optimizer, *[layer for each in optimizer._inner for layer in layers(each)]]


def own_state(optimizer: Owner) -> list[Variable]:
    """What one layer remembers besides its slots."""
    listed = [] if optimizer.clip is None else optimizer.clip.variables
    found = dict.fromkeys([optimizer.iterations, *listed, *find_state(vars(optimizer).values())])
    return [state for state in found if not isinstance(state, Slot)]


def snapshot(optimizer: Owner) -> dict[str, np.ndarray]:
    found: list[Variable] = []
    for layer in layers(optimizer):
        found += own_state(layer)
        found += [slot for slots in layer._slots.values() for slot in slots.values()]
    return {name: variable.numpy() for name, variable in by_name(found).items()}


def by_name(variables: Iterable[Variable]) -> dict[str, Variable]:
    """Each variable once. The second of one name is NAME_1."""
    named: dict[str, Variable] = {}
    last: dict[str, int] = {}
    for variable in dict.fromkeys(variables):
        named[unused_name(variable.name, named, last)] = variable
    return named


def new_slots(optimizer: Owner, variable: Variable) -> dict[str, Variable]:
    """The slots that `variable` starts with. The optimizer does not have them yet."""
    w = variable.numpy().astype(SINGLE if variable.dtype == HALF else variable.dtype, copy=False)
    has_master = w.dtype != variable.dtype and not optimizer._inner
    starts = optimizer.create_slots(w) | ({MASTER: w} if has_master else {})
    return {
        name: Slot(start, f"{variable.name}/{name}", w.dtype if _is_real(start) else None)
        for name, start in starts.items()
    }


def _is_real(start: Any) -> bool:
    """Only an array of integers or booleans keeps its dtype: a plain 0 means 0.0."""
    return not hasattr(start, "dtype") or start.dtype.kind == "f"


class SlotsWrite(NamedTuple):
    """A change to which slots an optimizer has, worked out but not yet made."""

    optimizer: Owner
    slots: dict[Variable, Any]

    def commit(self) -> None:
        self.optimizer._slots = self.slots
