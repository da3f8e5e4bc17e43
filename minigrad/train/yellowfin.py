"""YellowFin: momentum that tunes its own learning rate, momentum and clipping threshold."""

import math
from typing import Any, Unpack

import numpy as np

from ..clipping.fixed import limit_global_norm
from ..clipping.inputs import Pair
from ..clipping.measured import norm_of
from ..core.arrays import Array
from ..core.settings import Schedule, count, fraction, optional_limit, positive, value_at
from ..core.variable import State
from ..ops.reductions import euclidean
from .optimizer import Optimizer, Options, Slots, Step

EPSILON = 1e-6
AVERAGES = ("log_h_min", "log_h_max", "square", "norm", "distance")


class YFOptimizer(Optimizer, checks={"clip_thresh": optional_limit, "beta": fraction}):
    """Fits a noisy quadratic to recent gradients, and takes the best Momentum step for it.

    Gradients are always clipped to the largest recent norm. (Zhang and Mitliagkas, 2017)

    - `learning_rate`, `momentum`: those of the first step; afterwards the attributes show the tuned
      values. A learning rate that is a function scales the tuned one by `f(step) / f(0)` or,
      if it starts at 0, by its share of the rate that it warms up to.
    - `clip_thresh`: a further limit on the global norm, or None.
    - `beta`: the share of each of the tuner's averages that is kept at a step.
    - `curv_win_width`: the number of recent norms that give the range of curvatures.
    - `options`: `clip` and `on_nonfinite`, as for any `Optimizer`.

    ```python
    w, optimizer = mg.Variable(0.0), mg.train.YFOptimizer()
    for g in (5.0, 500.0):
        optimizer.minimize(g * w)
    assert np.isclose(optimizer.clipped_grad_norm_monitor, 5)
    ```
    """

    lazy = entrywise = True
    _refused: tuple[int, float] = (-1, 0.0)  # the count at the last refused step, and its norm

    def __init__(
        self,
        learning_rate: Schedule = 1e-4,
        momentum: float = 0.0,
        clip_thresh: float | None = None,
        beta: float = 0.999,
        curv_win_width: int = 20,
        **options: Unpack[Options],
    ) -> None:
        self._full_rate = positive(_after_warmup(learning_rate), "learning_rate")
        first = value_at(learning_rate, 0, "learning_rate")
        start: Slots = dict.fromkeys([*AVERAGES, "threshold", "raw_norm", "clipped_norm"], 0)
        start |= {"rate": first, "momentum": fraction(momentum, "momentum")}
        start["window"] = np.zeros(count(curv_win_width, "curv_win_width"))
        self._tuner = {k: State(v, f"YellowFin/{k}", np.float64) for k, v in start.items()}
        self._schedule, self.clip_thresh, self.beta = learning_rate, clip_thresh, beta
        super().__init__(learning_rate, **options)

    @property
    def learning_rate(self) -> Any:
        """The learning rate of the last step."""
        return float(self._tuner["rate"])

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        if value is not self._schedule:
            raise AttributeError("YellowFin tunes its learning rate. To steer it, give a schedule.")

    @property
    def momentum(self) -> float:
        """The momentum of the last step."""
        return float(self._tuner["momentum"])

    @property
    def threshold(self) -> float:
        """The tuned threshold that the next step will be clipped to. Infinite before the first."""
        return float(self._tuner["threshold"]) if int(self.iterations) else math.inf

    @property
    def grad_norm_monitor(self) -> float:
        """The last gradient's global norm, before YellowFin clipped it."""
        at, norm = self._refused
        return norm if at == int(self.iterations) else float(self._tuner["raw_norm"])

    @property
    def clipped_grad_norm_monitor(self) -> float:
        """The global norm of the gradient that the last step used."""
        refused = self._refused[0] == int(self.iterations)
        return 0.0 if refused else float(self._tuner["clipped_norm"])

    def _note_refusal(self, pairs: list[Pair]) -> None:
        super()._note_refusal(pairs)
        self._refused = int(self.iterations), norm_of(pairs)

    def initial_slots(self) -> dict[str, float]:
        return {"momentum": 0.0, "grad_average": 0.0}

    def update(self, w: Array, g: Array, slots: Slots, rate: Any) -> tuple[Array, Slots]:
        learning_rate, momentum = rate
        velocity = momentum * slots["momentum"] + g
        return w - learning_rate * velocity, {"momentum": velocity}

    def plan_step(self, step: Step, pairs: list[Pair]) -> None:
        n = int(self.iterations)
        state: Slots = {name: variable.numpy()[()] for name, variable in self._tuner.items()}
        threshold = self.threshold

        # The tuner sees a loosely clipped gradient, so that the threshold is able to grow.
        limit = min(self.clip_thresh or math.inf, 10 * threshold)
        pairs, loose, *_ = limit_global_norm(pairs, limit)
        mean_gradient = self._average_gradients(step, pairs)
        h_min, h_max, variance, distance = self._measure(state, loose.clipped_norm, mean_gradient)
        if n:
            rate, state["momentum"] = tune(h_min, h_max, variance, distance)
            rate *= min(1, (n + 1) / (10 * len(state["window"])))  # a slow start
            state["rate"] = rate * value_at(self._schedule, n, "learning_rate") / self._full_rate

        pairs, tight, *_ = limit_global_norm(pairs, threshold)
        tuned: Any = float(state["rate"]), float(state["momentum"])
        for g, variable in pairs:
            self.plan_variable(step, g, variable, tuned)
        state |= {"raw_norm": loose.raw_norm, "clipped_norm": tight.clipped_norm}
        if math.isfinite(loose.raw_norm):  # under on_nonfinite="apply" it may not be
            state["threshold"] = np.sqrt(h_max)
        else:
            state = {name: state[name] for name in ("raw_norm", "clipped_norm")}
        for name, value in state.items():
            step.set(self._tuner[name], value)

    def _average_gradients(self, step: Step, pairs: list[Pair]) -> float:
        """Update each variable's average gradient, every row of it, and give their global norm."""
        found, norms = {variable: g for g, variable in pairs}, []
        for variable in {**found, **self._slots}:
            slot = step.slots(self, variable)["grad_average"]
            g = np.asarray(found.get(variable, 0), slot.dtype)
            average = self.beta * slot.numpy() + (1 - self.beta) * g
            step.set(slot, average)
            norms.append(euclidean(average))
        return math.hypot(*sorted(norms))

    def _measure(self, state: Slots, norm: float, mean_gradient: float) -> tuple[Any, ...]:
        """Estimate the range of curvatures, the gradient's variance and the distance to go."""
        n, square = int(self.iterations), np.float64(norm) ** 2
        correction = 1 - self.beta ** (n + 1)

        def average(name: str, value: Any) -> Any:
            state[name] = self.beta * state[name] + (1 - self.beta) * value
            return state[name] / correction

        state["window"] = np.append(state["window"][1:], square + EPSILON)
        recent = state["window"][-(n + 1) :]
        h_min = np.exp(average("log_h_min", np.log(recent.min() + EPSILON)))
        h_max = np.exp(average("log_h_max", np.log(recent.max() + EPSILON)))
        mean_square = average("square", square)
        variance = max(EPSILON, mean_square - np.float64(mean_gradient / correction) ** 2)
        distance = average("distance", average("norm", norm) / (mean_square + EPSILON))
        return h_min, h_max, variance, distance


def _after_warmup(schedule: Schedule) -> float:
    """The first rate or, if that is 0, the one at which the schedule stops climbing."""
    rate = value_at(schedule, 0, "learning_rate")
    for step in range(1, 10**6) if callable(schedule) and not rate else ():
        before, rate = rate, value_at(schedule, step, "learning_rate")
        if rate <= before > 0:
            return before
    return rate


def tune(h_min: Any, h_max: Any, variance: Any, distance: Any) -> tuple[float, float]:
    """The learning rate and momentum that leave the least expected distance after one step."""
    h_min, h_max = h_min + EPSILON, h_max + EPSILON
    p = ((distance + EPSILON) * h_min) ** 2 / (2 * (variance + EPSILON))
    root = 1 - 2 * np.sqrt(p / 3) * np.sinh(np.arcsinh(1.5 * np.sqrt(3 / p)) / 3)  # px = (1 - x)³
    spread = np.sqrt(max(h_max / h_min, 1 + EPSILON))
    momentum = max(root**2, ((spread - 1) / (spread + 1)) ** 2)
    return (1 - np.sqrt(momentum)) ** 2 / h_min, momentum
