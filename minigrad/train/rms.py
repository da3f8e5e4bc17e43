"""Optimizers that divide each entry's step by the size of its past gradients."""

from typing import Unpack

import numpy as np

from ..core.arrays import Array
from ..core.has_settings import fixed
from ..core.settings import Schedule, fraction, non_negative, positive
from .optimizer import Optimizer, Options, Slots


class AdagradOptimizer(Optimizer, checks={"start": fixed}):
    """Divides by the root of the sum of all past squares, so steps only ever shrink.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `initial_accumulator_value`: what that sum starts from.

    ```python
    w = mg.Variable(0.0)
    mg.train.AdagradOptimizer(1.0, initial_accumulator_value=9).minimize(4 * w)
    assert np.isclose(w, -4 / np.sqrt(9 + 16))
    ```
    """

    lazy = entrywise = True

    def __init__(
        self,
        learning_rate: Schedule,
        initial_accumulator_value: float = 0.1,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, **options)
        self.start = positive(initial_accumulator_value, "initial_accumulator_value")

    def initial_slots(self) -> dict[str, float]:
        return {"accumulator": self.start}

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        accumulator = slots["accumulator"] + g * g
        return w - rate * g / np.sqrt(accumulator), {"accumulator": accumulator}


class RMSPropOptimizer(
    Optimizer, checks={"decay": fraction, "momentum": non_negative, "epsilon": non_negative}
):
    """Divides by the root of a moving average of squares, which starts from 1.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `decay`: the share of that average that is kept at a step.
    - `momentum`: the share of the last step that is taken again.
    - `epsilon`: added under the root, so that it is never zero.

    ```python
    w = mg.Variable(0.0)
    mg.train.RMSPropOptimizer(1.0, decay=0.5).minimize(7 * w)
    assert np.isclose(w, -7 / np.sqrt((1 + 49) / 2))
    ```
    """

    lazy = entrywise = True

    def __init__(
        self,
        learning_rate: Schedule,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, **options)
        self.decay, self.momentum, self.epsilon = decay, momentum, epsilon

    def initial_slots(self) -> dict[str, float]:
        return {"rms": 1.0, "momentum": 0.0}

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        rms = self.decay * slots["rms"] + (1 - self.decay) * g * g
        velocity = self.momentum * slots["momentum"] + rate * g / np.sqrt(rms + self.epsilon)
        return w - velocity, {"rms": rms, "momentum": velocity}
