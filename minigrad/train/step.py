"""One step's changes: each checked as it is planned, then all made, or none."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from ..clipping.clipper import Clipper, propose_in_step
from ..clipping.combine import widen_gradient
from ..clipping.inputs import Pair, as_pairs, entries
from ..clipping.measured import Measured, is_measured, norm_of
from ..core.arrays import Array, values_of
from ..core.graph import CUTS_THE_GRAPH
from ..core.moved import settle
from ..core.settings import check_counter, non_negative
from ..core.state import all_or_nothing, checked
from ..core.tensor import Tensor
from ..core.variable import Variable, Write
from ..ops.checks import NonFiniteError, describe_nonfinite
from .constraints import check_axis, constrain
from .memory import Owner, Slot, SlotsWrite, layers, new_slots
from .updating import read_rows

OnNonfinite = Literal["raise", "skip", "apply"]
NO_MORE: list[Pair] = []  # what `flush` gives in place of gradients


class NonFiniteGradientError(NonFiniteError):
    """A step met NaN or infinity, and was not taken."""


def check_on_nonfinite(choice: OnNonfinite, name: str) -> OnNonfinite:
    if choice not in get_args(OnNonfinite):
        raise ValueError(f'{name} is "raise", "skip" or "apply", not {choice!r}.')
    return choice


class Step:
    """The plan of one call of `apply_gradients`."""

    def __init__(
        self, optimizer: Owner, pairs: Iterable[Pair], global_step: Any, weight: Any, loss: Any
    ) -> None:
        check_counter(global_step)
        self._optimizer, self._global_step = optimizer, global_step
        self._on_nonfinite = optimizer.on_nonfinite
        self.weight = non_negative(weight, "weight")  # among the gradients that are accumulated
        self.loss = None if loss is None else float(values_of(loss).sum(dtype=np.float64))
        self.flushing = pairs is NO_MORE
        self.waiting = False  # whether an accumulator has kept the gradients for a later step
        self.nonfinite = ""  # what is wrong with them
        self.on_refusal: list[Callable[[Step], None]] = []  # these plan what changes even then
        self._forget()
        given = [] if self.flushing else _checked_pairs(pairs)
        self.pairs = self.measure(given if self.weight else [])  # a mean of nothing is 0 / 0
        self._given, self._piece = given, self._raw

    def _forget(self) -> None:
        self._taken = False
        self._weights: dict[Variable, Write] = {}
        self._state: list[Write] = []
        self._other_changes: list[Callable[[], None]] = []  # not searched for overflow
        self._new_slots: dict[int, SlotsWrite] = {}
        self._written: set[Variable] = set()

    def measure(self, pairs: list[Pair]) -> list[Pair]:
        """Take `pairs` as the gradient, and look for NaN and infinity. Gives [] if that is all."""
        self._raw = Measured(pairs)
        # A clipper will want the norm anyway, and if that is finite then so is every entry.
        if self._optimizer.clip is None or not math.isfinite(norm_of(self._raw)):
            self.nonfinite = _nonfinite_gradient(pairs)
        return [] if self.refused else self._raw

    @property
    def refused(self) -> bool:
        return bool(self.nonfinite) and self._on_nonfinite != "apply"

    def excuse(self) -> None:
        """Refuse this step for its NaN or infinity, whatever `on_nonfinite` says, and quietly."""
        self._on_nonfinite, self.pairs = "skip", []

    def clip(self, clipper: Clipper | None, pairs: list[Pair]) -> list[Pair]:
        """The pairs that `clipper` proposes. Its report and state change only with the step."""
        self._taken = True  # only a step that was accepted comes this far
        if clipper is None:
            return pairs
        proposal = propose_in_step(clipper, pairs, self._written)
        self._other_changes.insert(0, partial(clipper.commit, proposal))  # the first report stays
        if is_measured(proposal.pairs):
            return proposal.pairs
        return Measured(pair for pair in as_pairs(proposal.pairs) if pair[0] is not None)

    def slots(self, optimizer: Owner, variable: Variable) -> Mapping[str, Variable]:
        """The slots of `variable`. At its first step they are new, and kept if that is taken."""
        if variable in optimizer._slots:
            return optimizer._slots[variable]
        if id(optimizer) not in self._new_slots:
            self._new_slots[id(optimizer)] = SlotsWrite(optimizer, dict(optimizer._slots))
        planned = self._new_slots[id(optimizer)].slots
        if variable not in planned:
            planned[variable] = new_slots(optimizer, variable)
        return planned[variable]

    def write(self, weights: Write, *slots: Write) -> None:
        """Plan a variable's update, under its constraint."""
        self._weights[weights.variable] = weights
        self._state += slots
        if weights.variable.constraint:
            self.constrain(weights.variable, weights.variable.constraint)

    def constrain(self, variable: Variable, constraint: Callable[[Tensor], Any]) -> None:
        """Pass the planned value of `variable`, if it has one, through `constraint`."""
        if variable in self._weights:
            self._weights[variable] = constrain(self._weights[variable], constraint)

    def set(self, state: Variable, value: Any, rows: Array | None = None) -> None:
        """Plan a new value for `state`, or for some of its rows. It must stay finite."""
        self._state.append(checked(Write(state, value, rows)))
        if not isinstance(state, Slot):
            self._optimizer._written |= {state}

    def note(self, state: Variable, value: Any) -> None:
        """`set`, for a value that may be NaN or infinite without spoiling the step."""
        self._other_changes.append(checked(Write(state, value)).commit)

    def commit(self) -> bool:
        """Make every planned change and return whether the weights moved, or else refuse."""
        if self.refused:
            advice = "Clipping cannot repair a NaN or an infinity: find its source with "
            return self._refuse(self.nonfinite, f"{advice}mg.check_numerics")
        if self._on_nonfinite != "apply" and (problem := self._overflow()):
            return self._refuse(problem, "Clip the gradient, lower the learning rate")
        if self._taken:
            counters = [layer.iterations for layer in layers(self._optimizer)]
            counters += [] if self._global_step is None else [self._global_step]
            self._state += [Write(count, count.dtype.type(count.item() + 1)) for count in counters]
        self._make_changes(dropped=not (self._taken or self.waiting))
        return self._taken

    def _make_changes(self, dropped: bool) -> None:
        if dropped and self._raw:
            self._optimizer._note_refusal(self._raw)
        whole = self.pairs or self._raw is not self._piece  # else only this piece is at stake
        window = "taken" if self._taken else "dropped" if dropped and whole else "open"
        variables = [variable for _, variable in [*self._given, *self._raw]]
        self._other_changes += settle(variables, bool(self.pairs) or self.flushing, window)
        writes: list[Any] = [*self._new_slots.values(), *self._weights.values(), *self._state]
        all_or_nothing([write.commit for write in writes] + self._other_changes)

    def _overflow(self) -> str:
        """A finite gradient can still overflow a weight, or a slot that holds its square."""
        for variable, value, rows in [*self._weights.values(), *self._state]:
            problem = describe_nonfinite(value)
            if problem and not describe_nonfinite(read_rows(variable, rows)):
                return f"the update overflows: '{variable.name}' would have {problem}"
        return ""

    def _refuse(self, problem: str, advice: str) -> bool:
        self._forget()
        for plan in self.on_refusal:
            plan(self)
        self._make_changes(dropped=True)
        if self._on_nonfinite == "skip":
            return False
        dropped = " The gradients accumulated so far were dropped." if self.on_refusal else ""
        raise NonFiniteGradientError(
            f"{problem} at step {int(self._optimizer.iterations) + 1}. Nothing was updated."
            f'{dropped}\n{advice}, or pass on_nonfinite="skip".'
        )


def _checked_pairs(pairs: Iterable[Pair]) -> list[Pair]:
    """The pairs that have a gradient, one for each variable."""
    listed = as_pairs(pairs)
    for g, variable in listed:
        if not isinstance(variable, Variable):
            raise TypeError(
                f"pairs are (gradient, variable), but {variable!r:.60} is no mg.Variable."
            )
        if g is not None and variable.dtype.kind != "f":
            raise TypeError(f"'{variable.name}' holds {variable.dtype}. Make it from floats: 1.0.")
        if variable.constraint:
            check_axis(variable.constraint, g, variable)
    if not listed:
        raise ValueError(
            "there are no gradients to apply. If you passed a zip, was it used up before?"
        )
    if all(g is None for g, _ in listed):
        raise ValueError(
            f"every gradient is None: the loss does not depend on {[v.name for _, v in listed]}. "
            + CUTS_THE_GRAPH
        )
    return [(widen_gradient(g), variable) for g, variable in listed if g is not None]


def _nonfinite_gradient(pairs: list[Pair]) -> str:
    for g, variable in pairs:
        if problem := describe_nonfinite(entries(g).numpy()):
            return f"the gradient of '{variable.name}' has {problem}"
    return ""
