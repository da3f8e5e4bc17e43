"""Optimizers whose step grows with the gradient."""

from typing import Unpack

from ..core.arrays import Array
from ..core.settings import Schedule, non_negative
from .optimizer import Optimizer, Options, Slots


class GradientDescentOptimizer(Optimizer):
    """Steps against the gradient.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.

    ```python
    w = mg.Variable(1.0)
    mg.train.GradientDescentOptimizer(0.25).minimize(w * w)
    assert float(w) == 0.5
    ```
    """

    lazy = entrywise = True

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        return w - rate * g, {}


class MomentumOptimizer(Optimizer, checks={"momentum": non_negative}):
    """Steps against a fading sum of past gradients.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `momentum`: the share of the sum that is kept at a step.
    - `use_nesterov`: whether to look one step ahead.

    ```python
    w, optimizer = mg.Variable(0.0), mg.train.MomentumOptimizer(1.0, momentum=0.5)
    for _ in range(2):
        optimizer.minimize(1 * w)
    assert float(w) == -(1 + 1.5)
    ```
    """

    lazy = entrywise = True

    def __init__(
        self,
        learning_rate: Schedule,
        momentum: float = 0.9,
        use_nesterov: bool = False,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, **options)
        self.momentum, self.use_nesterov = momentum, use_nesterov

    def initial_slots(self) -> dict[str, float]:
        return {"momentum": 0.0}

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        velocity = self.momentum * slots["momentum"] + g
        direction = g + self.momentum * velocity if self.use_nesterov else velocity
        return w - rate * direction, {"momentum": velocity}


class NesterovOptimizer(MomentumOptimizer):
    """`MomentumOptimizer` with `use_nesterov=True`.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `momentum`: the share of the sum that is kept at a step.

    ```python
    w = mg.Variable(0.0)
    mg.train.NesterovOptimizer(1.0, momentum=0.5).minimize(1 * w)
    assert float(w) == -1.5
    ```
    """

    def __init__(
        self, learning_rate: Schedule, momentum: float = 0.9, **options: Unpack[Options]
    ) -> None:
        super().__init__(learning_rate, momentum, use_nesterov=True, **options)
