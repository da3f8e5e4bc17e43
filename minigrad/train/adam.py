"""Adam and its relatives."""

import math
from typing import Unpack

import numpy as np

from ..core.arrays import Array
from ..core.settings import Schedule, fraction, non_negative
from .optimizer import Optimizer, Options, Slots


class AdamOptimizer(
    Optimizer, checks={"beta1": fraction, "beta2": fraction, "epsilon": non_negative}
):
    """Divides the average gradient by its typical size, entry by entry. (Kingma and Ba, 2015)

    A sparse gradient gives exactly the dense step: every row decays and moves.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `beta1`, `beta2`: the share of the average gradient, and square, that is kept at a step.
    - `epsilon`: added to the divisor, so that it is never zero.

    ```python
    w = mg.Variable(1.0)
    mg.train.AdamOptimizer(0.1).minimize(1000 * w)
    assert np.isclose(w, 0.9)  # the first step is the rate, whatever the gradient
    ```
    """

    entrywise = True

    def __init__(
        self,
        learning_rate: Schedule = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, **options)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon

    def initial_slots(self) -> dict[str, float]:
        return {"m": 0.0, "v": 0.0}

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        t = int(self.iterations) + 1
        m = self.beta1 * slots["m"] + (1 - self.beta1) * g
        v = self.beta2 * slots["v"] + (1 - self.beta2) * g * g
        # Both averages start from zero, so early on they are too small by these factors.
        rate *= math.sqrt(1 - self.beta2**t) / (1 - self.beta1**t)
        return w - rate * m / (np.sqrt(v) + self.epsilon), {"m": m, "v": v}


class LazyAdamOptimizer(AdamOptimizer):
    """Adam that leaves alone the rows a sparse gradient does not list, so big tables are cheap.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `beta1`, `beta2`, `epsilon`: as for `AdamOptimizer`.

    ```python
    table = mg.Variable([[1.0], [1.0]])
    mg.train.LazyAdamOptimizer(0.1).minimize(mg.reduce_sum(mg.gather(table, [1])))
    assert np.allclose(table, [[1], [0.9]])
    ```
    """

    lazy = True


class AdamaxOptimizer(AdamOptimizer):
    """Adam with a fading maximum in place of the root mean square. (Kingma and Ba, 2015)

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `beta1`, `beta2`: the share of the average gradient, and the maximum, that is kept at a step.
    - `epsilon`: added to the divisor, so that it is never zero.

    ```python
    w = mg.Variable(1.0)
    mg.train.AdamaxOptimizer(0.1).minimize(w * w)
    assert np.isclose(w, 0.9)
    ```
    """

    lazy = entrywise = True

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        t = int(self.iterations) + 1
        m = self.beta1 * slots["m"] + (1 - self.beta1) * g
        v = np.maximum(self.beta2 * slots["v"], np.abs(g))
        return w - rate / (1 - self.beta1**t) * m / (v + self.epsilon), {"m": m, "v": v}


class AdamWOptimizer(AdamOptimizer, checks={"weight_decay": non_negative}):
    """Shrinks the weights, then takes Adam's step. Clipping never touches the decay.

    - `learning_rate`, and `clip` and `on_nonfinite` in `options`: as for any `Optimizer`.
    - `weight_decay`: each step takes `learning_rate` times this share off the weights.
    - `beta1`, `beta2`, `epsilon`: as for `AdamOptimizer`.

    ```python
    w = mg.Variable(1.0)
    mg.train.AdamWOptimizer(0.1, weight_decay=0.5).minimize(0 * w)
    assert np.isclose(w, 0.95)
    ```
    """

    entrywise = True

    def __init__(
        self,
        learning_rate: Schedule = 0.001,
        weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, **options)
        self.weight_decay = weight_decay

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        return super().update(w - rate * self.weight_decay * w, g, slots, rate)
