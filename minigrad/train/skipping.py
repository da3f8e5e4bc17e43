"""An optimizer that refuses a step which looks nothing like the recent ones."""

import math
from typing import Unpack

import numpy as np

from ..clipping.inputs import Pair
from ..clipping.measured import norm_of
from ..core.settings import count, positive
from ..core.state import History
from ..core.variable import State
from .optimizer import Optimizer, Options
from .step import Step
from .wrapper import Wrapper


def _window(value: int, name: str) -> int:
    if count(value, name) < 2:
        raise ValueError(f"{name} must be 2 or more: one value has no standard deviation.")
    return int(value)


class SkipStepOptimizer(Wrapper, checks={"window": _window, "sigma": positive}):
    """Skips a step whose gradient norm or loss is far above the recent ones, as OLMo-core does.

    A skipped step changes no weight, slot, clipper's state or step count: `minimize` returns False,
    and `skipped` goes up by 1. Its norm and loss do join the recent ones, so that a lasting change
    is soon accepted. The norm is that of the whole gradient, after accumulation and before
    clipping. `minimize` knows the loss; `apply_gradients` judges by it if given `loss=`.

    - `opt`: The optimizer that takes the steps.
    - `window`: How many recent values to keep. Nothing is judged until half as many were seen.
    - `sigma`: How many standard deviations above their mean a value may be.
    - `options`: `clip`, and `on_nonfinite`, which is by default that of `opt`.

    ```python
    w = mg.Variable(0.0)
    optimizer = mg.train.SkipStepOptimizer(mg.train.AdamOptimizer(), window=8)
    taken = [optimizer.apply_gradients([(g, w)]) for g in (1.0, 1.2, 0.9, 1.1, 50.0, 1.0)]
    assert taken == [True, True, True, True, False, True]
    ```
    """

    def __init__(
        self, opt: Optimizer, window: int = 128, sigma: float = 6, **options: Unpack[Options]
    ) -> None:
        super().__init__(opt, **options)
        self.window, self.sigma = window, sigma
        self.norms = History([], "recent_norms", np.float64)
        self.losses = History([], "recent_losses", np.float64)
        self.skipped = State(0, "skipped", np.int64)

    def accepts(self, step: Step, pairs: list[Pair]) -> bool:
        usual = self.is_usual(step, self.norms, norm_of(pairs))
        if step.loss is not None:
            usual &= self.is_usual(step, self.losses, step.loss)
        if not usual:
            step.set(self.skipped, int(self.skipped) + 1)
        return super().accepts(step, pairs) and usual

    def is_usual(self, step: Step, history: History, value: float) -> bool:
        """Returns whether `value` fits its `history`, which it then joins as part of `step`."""
        recent = history.numpy()
        step.note(history, np.append(recent, value)[-self.window :])
        if not math.isfinite(value):  # an outlier, unless the last three were like it
            return not np.isfinite(recent[-3:]).any()
        recent = recent[np.isfinite(recent)]
        if len(recent) + 1 < max(3, self.window // 2):
            return True
        return bool(value - recent.mean() <= self.sigma * recent.std(ddof=1))
