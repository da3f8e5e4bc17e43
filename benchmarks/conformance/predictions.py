"""minigrad's optimizers, each changed by one listed difference so as to take a peer's steps."""

import math
from typing import Any

import numpy as np

import minigrad as mg
from minigrad import train


class TorchMomentum(train.MomentumOptimizer):
    lazy = False


class TorchAdamW(train.AdamWOptimizer):
    """minigrad's own step, with the ε that turns it into PyTorch's."""

    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        given = self.epsilon
        self.epsilon = given * math.sqrt(1 - self.beta2 ** (int(self.iterations) + 1))
        result = super().update(w, g, slots, rate)
        self.epsilon = given
        return result


class TorchCounting(train.AdamOptimizer):
    """Adam with no ε, corrected by the number of steps that this variable has had."""

    def create_slots(self, w: Any) -> Any:
        return super().create_slots(w) | {"t": 0.0}

    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        def correction(t: Any) -> float:
            return math.sqrt(1 - self.beta2**t) / (1 - self.beta1**t)

        t = slots["t"] + 1
        rate *= correction(t) / correction(int(self.iterations) + 1)
        w, slots = super().update(w, g, slots, rate)
        return w, slots | {"t": t}


class TorchAdamax(train.AdamaxOptimizer):
    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        m = self.beta1 * slots["m"] + (1 - self.beta1) * g
        v = np.maximum(self.beta2 * slots["v"], abs(g) + self.epsilon)
        return w - rate / (1 - self.beta1 ** (int(self.iterations) + 1)) * m / v, {"m": m, "v": v}


class TorchAdagrad(train.Optimizer):
    def initial_slots(self) -> dict[str, float]:
        return {"sum": 0.0}

    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        total = slots["sum"] + g * g
        return w - rate * g / (np.sqrt(total) + 1e-10), {"sum": total}


class TorchRMSProp(train.RMSPropOptimizer):
    def initial_slots(self) -> dict[str, float]:
        return {"rms": 0.0, "momentum": 0.0}

    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        rms = self.decay * slots["rms"] + (1 - self.decay) * g * g
        velocity = self.momentum * slots["momentum"] + rate * g / (np.sqrt(rms) + self.epsilon)
        return w - velocity, {"rms": rms, "momentum": velocity}


class _Listings(train.AdamWOptimizer):
    """Keeps the sparse gradients as they were listed, for `update` to take in the same order."""

    def apply_gradients(self, pairs: Any, global_step: Any = None, **options: Any) -> bool:
        pairs = list(pairs)
        self.listed = iter([g for g, _ in pairs])
        return super().apply_gradients(pairs, global_step, **options)

    def sum_of(self, function: Any) -> np.ndarray:
        g = next(self.listed)
        return np.array(g.with_values(function(g.values)))


class KerasAdamW(_Listings):
    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        # Adam's own update will add the square of the sum, so this swaps it for the sum of squares.
        swap = (1 - self.beta2) / self.beta2 * (self.sum_of(mg.square) - g * g)
        return super().update(w, g, slots | {"v": slots["v"] + swap}, rate)


class KerasAdamax(_Listings):
    def update(self, w: Any, g: Any, slots: Any, rate: float) -> Any:
        m = self.beta1 * slots["m"] + (1 - self.beta1) * g
        v = np.maximum(self.beta2 * slots["v"], self.sum_of(mg.abs))
        rate /= 1 - self.beta1 ** (int(self.iterations) + 1)
        return w - rate * m / (v + self.epsilon), {"m": m, "v": v}
