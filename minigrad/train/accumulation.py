"""Several small batches, one step."""

from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np

from ..clipping.inputs import Pair, as_pairs, entries
from ..core.arrays import Array
from ..core.indexed_slices import IndexedSlices
from ..core.settings import Reduction, check_reduction, count
from ..core.tensor import Tensor
from ..core.variable import State, Variable
from .memory import Slots
from .optimizer import Optimizer, Options
from .step import Step
from .updating import read_rows
from .wrapper import Wrapper


class AccumulatingOptimizer(Wrapper, checks={"steps": count, "reduction": check_reduction}):
    """Adds up the gradients of several pieces of a batch, then clips and steps once.

    Clipping the pieces would give another step than the large batch gives. `minimize` returns
    True, and counts a step, only when the weights move. Give it `weight=` if the pieces are
    unequal, and call `flush()` to step on a last, short window.

    A piece with a NaN is refused, and not counted. If the sum or the update overflows, the whole
    window is dropped, so that the next can succeed.

    - `opt`: the optimizer that takes the step.
    - `steps`: the number of pieces in a window.
    - `reduction`: step on their "mean" or their "sum", weighted if you give weights.
    - `options`: `clip`, and `on_nonfinite`, which is by default that of `opt`.

    ```python
    w = mg.Variable(0.0)
    optimizer = mg.train.AccumulatingOptimizer(mg.train.SGDOptimizer(1.0), steps=2)
    assert not optimizer.minimize(8 * w, weight=1)  # the mean loss of one token
    assert optimizer.minimize(0 * w, weight=3)  # and of three
    assert float(w) == -2
    ```
    """

    def __init__(
        self, opt: Optimizer, steps: int, reduction: Reduction = "mean", **options: Unpack[Options]
    ) -> None:
        super().__init__(opt, **options)
        self.steps, self.reduction = steps, reduction
        self.held = State(0, "accumulated", np.int64)  # pieces since the last step
        self._weight = State(0, "accumulated_weight", np.float64)
        self._loss = State(0, "accumulated_loss", np.float64)  # weighted, as the gradients are
        self._losses = State(0, "accumulated_losses", np.int64)  # pieces that came with a loss

    def create_slots(self, w: Array) -> Slots:
        # "listed" marks the rows that had a gradient, so that sparse sums can stay sparse.
        return {"sum": np.zeros_like(w), "listed": np.zeros(w.shape[:1], bool)}

    def collect(self, step: Step, pairs: list[Pair]) -> list[Pair]:
        # A wrapper around this one may have kept the piece, or it may have been refused.
        is_ours = not (step.waiting or step.refused)
        return super().collect(step, self._add(step, pairs) if is_ours else [])

    def _add(self, step: Step, pairs: list[Pair]) -> list[Pair]:
        """Add a piece to the window. Gives the window's gradient if that ends it."""
        step.on_refusal.append(self._empty)
        held, weight = int(self.held), float(self._weight)
        losses, loss = int(self._losses), float(self._loss)
        if pairs or not step.flushing:
            held, weight = held + 1, weight + step.weight
            if not step.weight:
                losses += 1
            elif step.loss is not None:
                losses, loss = losses + 1, loss + step.weight * step.loss
        if held < self.steps and not step.flushing:
            self._hold(step, pairs)
            self._count(step, held, weight, losses, loss)
            step.waiting = True
            return []

        self._empty(step)
        if not weight:
            step.weight = 0.0
            return []
        totals = self._totals(step, pairs)
        if self.reduction == "mean":
            if weight != self.steps:  # each share was divided by `steps`
                totals = [(g * (self.steps / weight), variable) for g, variable in totals]
            loss /= weight
        step.weight = weight / self.steps if self.reduction == "mean" else 1.0
        step.loss = loss if losses == held else None
        return step.measure(as_pairs(totals))

    def _refuse_if_unheeded(self, name: str, value: object) -> None:
        super()._refuse_if_unheeded(name, value)
        if name in ("steps", "reduction") and int(self.held):
            raise AttributeError(f"{name} cannot change within a window. Call flush() first.")

    def _share(self, step: Step, g: Any, variable: Variable) -> Array:
        # Dividing before adding keeps a mean of finite gradients finite.
        values = entries(g).numpy().astype(np.promote_types(variable.dtype, "f4"), copy=False)
        return (values / self.steps if self.reduction == "mean" else values) * step.weight

    def _hold(self, step: Step, pairs: list[Pair]) -> None:
        for g, variable in pairs:
            total, listed = step.slots(self, variable).values()
            rows = g.indices.numpy() if isinstance(g, IndexedSlices) else None
            so_far = read_rows(total, rows)
            step.set(total, so_far + self._share(step, g, variable), rows)
            step.set(listed, np.ones(so_far.shape[:1], bool), rows)

    def _totals(self, step: Step, pairs: list[Pair]) -> list[Pair]:
        """The held sums plus these last gradients."""
        totals: dict[Variable, Any] = {}
        for g, variable in pairs:
            share = Tensor(self._share(step, g, variable))
            totals[variable] = g.with_values(share) if isinstance(g, IndexedSlices) else share
        for variable, total, _, rows in self._sums():
            values = read_rows(total, rows)
            held = Tensor(values) if rows is None else IndexedSlices(values, rows, total.shape)
            totals[variable] = held + totals[variable] if variable in totals else held
        return [(g, variable) for variable, g in totals.items()]

    def _empty(self, step: Step) -> None:
        for _, total, listed, rows in self._sums():
            shape = total.shape if rows is None else (len(rows), *total.shape[1:])
            step.set(total, np.zeros(shape, total.dtype), rows)
            step.set(listed, np.zeros(shape[:1], bool), rows)
        self._count(step, 0, 0.0, 0, 0.0)

    def _count(self, step: Step, *counts: float) -> None:
        for state, value in zip((self.held, self._weight, self._losses, self._loss), counts):
            step.note(state, value)

    def _sums(self) -> Iterator[tuple[Variable, Variable, Variable, Array | None]]:
        """Each variable that has a sum waiting, its two slots, and its rows, or None for all."""
        for variable, slots in self._slots.items():
            marks = slots["listed"].numpy()
            if marks.any():
                rows = None if marks.all() else np.flatnonzero(marks)
                yield variable, slots["sum"], slots["listed"], rows
