"""A read-only view of what an optimizer remembers, for steps and checkpoints."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..clipping.clipper import as_clipper
from ..clipping.state import find_state
from ..core.arrays import HALF, SINGLE
from ..core.variable import State, Variable
from ..names import unused_name

if TYPE_CHECKING:
    from .optimizer import Optimizer


def layers(optimizer: Optimizer) -> list[Optimizer]:
    """`optimizer` and all those that it works through, each before the ones inside it."""
    inner = getattr(optimizer, "_inner_optimizers", ())
    return [optimizer, *(layer for each in inner for layer in layers(each))]


def own_slots(optimizer: Optimizer) -> Mapping[Variable, Mapping[str, Variable]]:
    """The slots of one layer, in the order in which its variables had their first step."""
    return MappingProxyType(optimizer._slots)


def own_state(optimizer: Optimizer) -> list[Variable]:
    """What one layer remembers besides its slots."""
    listed = [] if optimizer.clip is None else as_clipper(optimizer.clip).variables
    slots = {slot for each in own_slots(optimizer).values() for slot in each.values()}
    found = dict.fromkeys([optimizer.iterations, *listed, *find_state(vars(optimizer).values())])
    return [state for state in found if state not in slots]


def snapshot(optimizer: Optimizer) -> dict[str, np.ndarray]:
    found: list[Variable] = []
    for layer in layers(optimizer):
        found += own_state(layer)
        found += [slot for slots in own_slots(layer).values() for slot in slots.values()]
    return {name: variable.numpy() for name, variable in by_name(found).items()}


def by_name(variables: Iterable[Variable]) -> dict[str, Variable]:
    """Each variable once. The second of one name is NAME_1."""
    named: dict[str, Variable] = {}
    last: dict[str, int] = {}
    for variable in dict.fromkeys(variables):
        named[unused_name(variable.name, named, last)] = variable
    return named


def working_dtype(variable: Variable) -> np.dtype:
    """float16 has too few digits for running averages, so its updates are worked in float32."""
    return SINGLE if variable.dtype == HALF else variable.dtype


def new_slots(optimizer: Optimizer, variable: Variable) -> dict[str, Variable]:
    """The slots that `variable` starts with. The optimizer does not have them yet."""
    dtype = working_dtype(variable)
    starts = optimizer.create_slots(variable.numpy().astype(dtype, copy=False))
    return {
        name: State(start, f"{variable.name}/{name}", dtype if _is_real(start) else None)
        for name, start in starts.items()
    }


def _is_real(start: Any) -> bool:
    """Only an array of integers or booleans keeps its dtype: a plain 0 means 0.0."""
    return not hasattr(start, "dtype") or start.dtype.kind == "f"


def has_own_rule(optimizer: Optimizer) -> bool:
    """Was its `update` written outside minigrad?"""
    return not str(optimizer.update.__module__).startswith(f"{__package__}.")


class SlotsWrite(NamedTuple):
    """A change to which slots an optimizer has, worked out but not yet made."""

    optimizer: Optimizer
    slots: dict[Variable, Any]

    def commit(self) -> None:
        self.optimizer._slots = self.slots
