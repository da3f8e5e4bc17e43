"""Relatives of Adam that shorten a step when the gradient has outgrown their memory of it."""

import math
from typing import Unpack

import numpy as np

from ..core.arrays import Array
from ..core.has_settings import Check, fixed
from ..core.settings import Schedule, fraction, non_negative, positive
from .adam import AdamWOptimizer
from .optimizer import Optimizer, Options, Slots


def rms(x: Array) -> float:
    """The root of the mean square: the size of a typical entry."""
    return math.sqrt(np.square(x, dtype=np.float64).sum() / max(x.size, 1))


class StableAdamWOptimizer(AdamWOptimizer):
    """AdamW that slows down for a tensor whose `v` is out of date. (Wortsman et al., 2023)

    Where the RMS of g / √v is above 1, that tensor's rate is divided by it, for the decay too.

    - `learning_rate`: The rate while `v` is up to date.
    - `weight_decay`, `beta1`, `beta2`: As for `AdamWOptimizer`.
    - `epsilon`: Keeps both divisors above zero.
    - `options`: `clip` and `on_nonfinite`, as for any `Optimizer`.

    ```python
    def last_step(optimizer):
        w = mg.Variable(0.0)
        for g in [0.001] * 200 + [1.0] * 5:
            before = float(w)
            optimizer.apply_gradients([(g, w)])
        return before - float(w)

    assert last_step(mg.train.AdamWOptimizer(1.0, 0.0, beta2=0.99)) > 1.5
    assert last_step(mg.train.StableAdamWOptimizer(1.0, 0.0)) < 0.5
    ```
    """

    def __init__(
        self,
        learning_rate: Schedule = 0.001,
        weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.99,
        epsilon: float = 1e-6,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, weight_decay, beta1, beta2, epsilon, **options)

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        t = int(self.iterations) + 1
        v = (self.beta2 * slots["v"] + (1 - self.beta2) * g * g) / (1 - self.beta2**t)
        surprise = rms(g / np.maximum(np.sqrt(v), self.epsilon))  # about 1 if v is up to date
        return super().update(w, g, slots, rate / max(1, surprise))


ADAFACTOR_CHECKS: dict[str, Check] = {
    "max_rms": lambda value, name: value if value == math.inf else positive(value, name),
    "momentum": fixed,  # since it decides which slots there are
    "decay_rate": non_negative,
    "min_scale": non_negative,
    "epsilon": positive,
}


class AdafactorOptimizer(Optimizer, checks=ADAFACTOR_CHECKS):
    """Divides by √v as Adam does, and clips the result. (Shazeer and Stern, 2018)

    For a matrix it stores only the means of v's rows and columns, in the slots `rows` and
    `columns`; further leading axes count as a stack of matrices. A vector has the slot `v`. A
    sparse gradient gives exactly the dense step.

    - `learning_rate`: The size of a step, as a share of the RMS of that tensor's weights.
    - `max_rms`: The limit on the RMS of g / √v, which the paper calls d.
    - `momentum`: The decay of a running average of the steps, taken after the clip. With 0 there is
      no such average, and no `momentum` slot.
    - `decay_rate`: At step t, v decays by 1 − t^−decay_rate, so its memory grows with the run.
    - `min_scale`: Stands in for the weights' RMS when that is smaller, so that zeros can move.
    - `epsilon`: Added to each squared gradient.
    - `options`: `clip` and `on_nonfinite`, as for any `Optimizer`.

    ```python
    W, optimizer = mg.Variable(np.full((30, 20), 2.0)), mg.train.AdafactorOptimizer(0.01)
    optimizer.minimize(mg.reduce_sum(W * W))
    assert np.allclose(W, 1.98)  # a step of one per cent
    assert optimizer.get_slot(W, "rows").size + optimizer.get_slot(W, "columns").size == 50
    ```
    """

    def __init__(
        self,
        learning_rate: Schedule = 0.01,
        max_rms: float = 1.0,
        momentum: float = 0.0,
        decay_rate: float = 0.8,
        min_scale: float = 1e-3,
        epsilon: float = 1e-30,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, **options)
        self.max_rms, self.momentum = max_rms, fraction(momentum, "momentum")
        self.decay_rate, self.min_scale, self.epsilon = decay_rate, min_scale, epsilon

    def create_slots(self, w: Array) -> Slots:
        zeros = np.zeros_like(w)
        slots = {"v": zeros}
        if w.ndim >= 2 and w.size:
            slots = {"rows": zeros[..., :1].copy(), "columns": zeros[..., :1, :].copy()}
        return slots | ({"momentum": zeros.copy()} if self.momentum else {})

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        root_v, new = self._typical_size(g, slots)
        u = g / root_v
        u = u / max(1, rms(u) / self.max_rms)  # the clip
        move = rate * max(rms(w), self.min_scale) * u
        if self.momentum:  # only now, so that the average holds nothing but clipped steps
            move = new["momentum"] = self.momentum * slots["momentum"] + (1 - self.momentum) * move
        return w - move, new

    def _typical_size(self, g: Array, slots: Slots) -> tuple[Array, Slots]:
        """√v with this gradient taken in, and the slots that remember it."""
        share = (int(self.iterations) + 1) ** -self.decay_rate
        squares = g * g + self.epsilon
        if "v" in slots:
            v = (1 - share) * slots["v"] + share * squares
            return np.sqrt(v), {"v": v}
        rows = (1 - share) * slots["rows"] + share * squares.mean(-1, keepdims=True)
        columns = (1 - share) * slots["columns"] + share * squares.mean(-2, keepdims=True)
        # v is rows * columns / mean, but that product underflows where both are only epsilon.
        root_v = np.sqrt(rows) * np.sqrt(columns) / np.sqrt(rows.mean(-2, keepdims=True))
        return np.maximum(root_v, np.finfo(g.dtype).tiny), {"rows": rows, "columns": columns}
