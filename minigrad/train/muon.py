"""Muon: a step that stretches every direction of a matrix about equally."""

import math
from typing import Unpack

from ..clipping.inputs import Gradient
from ..core.arrays import Array
from ..core.settings import Schedule, fraction, non_negative
from ..core.variable import Variable
from ..ops.reductions import norm
from .optimizer import Optimizer, Options, Slots
from .step import Step


def newton_schulz(x: Array, steps: int = 5) -> Array:
    """`x` with the same singular vectors, and its singular values pushed towards 1."""
    if x.shape[0] > x.shape[1]:
        return newton_schulz(x.T, steps).T  # so that x @ x.T is the smaller square
    x = x / (norm(x).numpy() or 1)  # now no singular value is above 1
    for _ in range(steps):
        a = x @ x.T
        x = 3.4445 * x + (-4.7750 * a + 2.0315 * a @ a) @ x
    return x


class MuonOptimizer(Optimizer, checks={"momentum": fraction, "weight_decay": non_negative}):
    """Momentum, with the singular values of each update set to about 1. (Jordan et al., 2024)

    It is for a network's hidden matrices, of shape (inputs, outputs). Give the embeddings, the
    output layer and all vectors to another optimizer, through `GroupedOptimizer`. A sparse
    gradient gives exactly the dense step.

    - `learning_rate`: About the largest singular value of a step. A matrix with more outputs than
      inputs moves √(outputs / inputs) times as far.
    - `momentum`: The decay of the gradient's running average.
    - `use_nesterov`: Whether to mix the newest gradient into that average a second time.
    - `weight_decay`: Each step first shrinks the weights by this share, times the rate.
    - `options`: `clip` and `on_nonfinite`, as for any `Optimizer`.

    ```python
    W = mg.Variable(np.zeros((2, 2)))
    mg.train.MuonOptimizer(1.0).apply_gradients([(np.diag([500.0, 5.0]), W)])
    assert np.allclose(W, -np.eye(2), atol=0.35)  # a hundred to one has become about even
    ```
    """

    def __init__(
        self,
        learning_rate: Schedule = 0.02,
        momentum: float = 0.95,
        use_nesterov: bool = True,
        weight_decay: float = 0.0,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(learning_rate, **options)
        self.momentum, self.use_nesterov, self.weight_decay = momentum, use_nesterov, weight_decay

    def initial_slots(self) -> dict[str, float]:
        return {"momentum": 0.0}

    def plan_variable(
        self, step: Step, gradient: Gradient, variable: Variable, rate: float
    ) -> None:
        if variable.ndim != 2 or not variable.size:
            raise ValueError(
                f"Muon updates matrices only, and '{variable.name}' has shape {variable.shape}. "
                "Give the rest to another optimizer: "
                "GroupedOptimizer([(matrices, MuonOptimizer())], default=AdamWOptimizer())."
            )
        super().plan_variable(step, gradient, variable, rate)

    def update(self, w: Array, g: Array, slots: Slots, rate: float) -> tuple[Array, Slots]:
        mu, (inputs, outputs) = self.momentum, w.shape
        m = mu * slots["momentum"] + (1 - mu) * g
        direction = newton_schulz(mu * m + (1 - mu) * g if self.use_nesterov else m)
        w = w - rate * self.weight_decay * w
        return w - rate * math.sqrt(max(1, outputs / inputs)) * direction, {"momentum": m}
