"""The base of optimizers that work through others, and the order that they keep."""

from collections.abc import Sequence
from typing import Any, ClassVar

from ..clipping.clipper import check_listed_once
from ..clipping.inputs import Pair
from ..core.has_settings import fixed
from ..core.settings import Schedule
from ..core.variable import Variable
from .memory import layers
from .optimizer import Clip, Optimizer
from .step import NO_MORE, OnNonfinite, Step


class Outer(Optimizer):
    """An optimizer with no rule of its own, which hands each stage of a step on to others.

    However they are nested, a step goes through the same stages: every `collect`, every `accepts`,
    and then every clip and `plan_step`, from the outside in. So a clipper sees the whole gradient,
    wherever it was given.
    """

    _on_nonfinite: OnNonfinite | None = None

    def __init__(self, inner: Sequence[Any], clip: Any, on_nonfinite: OnNonfinite | None) -> None:
        self._inner, self._slots, self.clip = inner, {}, clip
        check_listed_once(layer.clip for layer in layers(self) if layer.clip is not None)
        if on_nonfinite is not None:
            self.on_nonfinite = on_nonfinite

    def _shares(self, pairs: list[Pair]) -> list[list[Pair]]:
        """The pairs that each inner optimizer gets."""
        return [pairs]

    def plan_step(self, step: Step, pairs: list[Pair]) -> None:
        for optimizer, share in zip(self._inner, self._shares(pairs), strict=True):
            if share:
                optimizer.plan_step(step, step.clip(optimizer.clip, share))

    def _note_refusal(self, pairs: list[Pair]) -> None:
        for optimizer, share in zip(self._inner, self._shares(pairs), strict=True):
            optimizer._note_refusal(share)
        super()._note_refusal(pairs)

    @property
    def on_nonfinite(self) -> OnNonfinite:
        """Its own choice if it was given one, or else that of the optimizers inside."""
        choices = {self._on_nonfinite or optimizer.on_nonfinite for optimizer in self._inner}
        if len(choices) > 1:
            raise ValueError(
                f"the optimizers differ in on_nonfinite, {sorted(choices)}, but they share one "
                f"step. Give {type(self).__name__} an on_nonfinite of its own."
            )
        return choices.pop()

    @on_nonfinite.setter
    def on_nonfinite(self, choice: OnNonfinite) -> None:
        self._on_nonfinite = choice
        for layer in layers(self)[1:]:
            layer._overruled = ("on_nonfinite",)

    def get_slot_names(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._inner for name in each.get_slot_names()))

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        slots = (optimizer.get_slot(var, name) for optimizer in self._inner)
        return next((slot for slot in slots if slot is not None), None)


class Wrapper(Outer, checks={"opt": fixed}):
    """Shares the learning rate, step count, slots and by default `on_nonfinite` of `opt`."""

    outermost: ClassVar[bool] = False

    def __init__(
        self, opt: Optimizer, *, clip: Clip = None, on_nonfinite: OnNonfinite | None = None
    ) -> None:
        check_optimizer(opt, "opt")
        if isinstance(opt, Wrapper) and opt.outermost:
            raise ValueError(f"{type(opt).__name__} must wrap the others. Swap the two around.")
        self.opt, self.iterations = opt, opt.iterations
        super().__init__([opt], clip, on_nonfinite)

    def collect(self, step: Step, pairs: list[Pair]) -> list[Pair]:
        return self.opt.collect(step, pairs)

    def accepts(self, step: Step, pairs: list[Pair]) -> bool:
        return self.opt.accepts(step, pairs)

    def flush(self, global_step: Variable | None = None) -> bool:
        """Step on the gradients accumulated so far, as at the end of an epoch.

        - `global_step`: a counter of yours, which gains 1 if the step is taken.

        Returns whether the weights were updated: False if no gradient was waiting.
        """
        return self.apply_gradients(NO_MORE, global_step)

    @property
    def learning_rate(self) -> Schedule:
        """That of `opt`."""
        return self.opt.learning_rate

    @learning_rate.setter
    def learning_rate(self, value: Schedule) -> None:
        self.opt.learning_rate = value

    def _settings(self) -> list[str]:
        own = super()._settings()
        return own + [f"opt.{name}" for name in self.opt._settings() if name not in own]


def check_optimizer(opt: Optimizer, name: str) -> Optimizer:
    if not isinstance(opt, Optimizer):
        raise TypeError(f"{name} must be an optimizer, such as AdamOptimizer(), not {opt!r:.60}.")
    return opt


def decides_the_step(optimizer: Optimizer) -> bool:
    """Does it scale, hold back or decline whole steps, so that it cannot serve part of a model?"""
    kind, plain = type(optimizer), (Wrapper.collect, Wrapper.accepts)
    return isinstance(optimizer, Wrapper) and (kind.collect, kind.accepts) != plain
