"""Dynamic loss scaling, which keeps small float16 gradients from rounding to zero."""

from collections.abc import Iterable
from typing import Unpack

import numpy as np

from ..clipping.combine import widen_gradient
from ..clipping.inputs import Pair
from ..core.backprop import gradients
from ..core.graph import variables_to_train
from ..core.settings import count, positive
from ..core.tensor import Tensor
from ..core.variable import State, Variable
from .optimizer import Optimizer, Options
from .step import Step
from .wrapper import Wrapper


class LossScaleOptimizer(Wrapper, checks={"growth_interval": count}):
    """Runs the backward pass on `scale` times the loss, and divides the gradients by it again.

    `compute_gradients` gives true gradients, in float32 or wider, so whatever follows clips the
    right thing. On overflow the step is skipped and the scale halved.

    - `opt`: the optimizer that takes the step, with any other wrappers already around it.
    - `initial_scale`: what `scale` starts from.
    - `growth_interval`: the number of good steps after which it is doubled.
    - `options`: `clip` and `on_nonfinite`. The second, by default that of `opt`,
      applies to a gradient only at a scale of 1, where the scale is not to blame.

    ```python
    w = mg.Variable(1.0)  # float32 weights, for float16 arithmetic
    optimizer = mg.train.LossScaleOptimizer(mg.train.SGDOptimizer(0.25), initial_scale=2**15)
    assert not optimizer.minimize(2 * mg.cast(w, np.float16))  # 2 × 32,768 overflows
    assert optimizer.minimize(2 * mg.cast(w, np.float16))
    assert (float(w), float(optimizer.scale)) == (0.5, 2**14)
    ```
    """

    outermost = True

    def __init__(
        self,
        opt: Optimizer,
        initial_scale: float = 2.0**15,
        growth_interval: int = 2000,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(opt, **options)
        self.growth_interval = growth_interval
        self.scale = State(positive(initial_scale, "initial_scale"), "loss_scale", np.float64)
        self._good_steps = State(0, "good_steps", np.int64)

    def compute_gradients(
        self, loss: Tensor, var_list: Iterable[Variable] | None = None
    ) -> list[Pair]:
        variables, scale = variables_to_train([loss], var_list), float(self.scale)
        with np.errstate(all="ignore"):  # overflow is how we find the scale's limit
            scaled = gradients(loss, variables, grad_ys=scale)
            unscaled = [None if g is None else widen_gradient(g) / scale for g in scaled]
        return list(zip(unscaled, variables, strict=True))

    def collect(self, step: Step, pairs: list[Pair]) -> list[Pair]:
        if step.nonfinite and float(self.scale) > 1:
            step.excuse()
            step.on_refusal.append(self._halve)
        return super().collect(step, step.pairs)

    def _halve(self, step: Step) -> None:
        step.set(self.scale, max(1, float(self.scale) / 2))
        step.set(self._good_steps, 0)

    def plan_step(self, step: Step, pairs: list[Pair]) -> None:
        super().plan_step(step, pairs)
        if step.nonfinite:  # and yet applied, as on_nonfinite asked
            return
        good_steps = int(self._good_steps) + 1
        if good_steps >= self.growth_interval:
            step.set(self.scale, min(2 * float(self.scale), 2.0**127))  # it must fit in float32
            good_steps = 0
        step.set(self._good_steps, good_steps)
