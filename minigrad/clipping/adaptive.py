"""Clippers that choose their own threshold."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..core import settings
from ..core.settings import count, fraction, gradient_limit, non_negative, optional_limit
from ..core.state import History
from ..core.tensor import Tensor, no_grad
from ..core.variable import State, Variable, Write
from ..ops.arithmetic import maximum
from ..ops.reductions import norm
from .clipper import Clipper, Proposal
from .extremes import clip_with_care
from .fixed import compare, limit_global_norm
from .inputs import Pair, entries
from .measured import norm_of


class Decision(NamedTuple):
    """What an adaptive clipper makes of one norm.

    - `threshold`: the norm at which clipping starts, for the report.
    - `target`: the most that this gradient's norm may be. It is often the threshold itself.
    - `writes`: a `Write` for each `State` that should change.
    """

    threshold: float
    target: float
    writes: Sequence[Write] = ()


class Adaptive(Clipper):
    """The base of clippers that learn a limit on the global norm. A subclass writes `decide`.

    ```python
    class TwiceTheLast(mg.clipping.Adaptive):
        def __init__(self):
            self.last = mg.clipping.State(np.inf, "last")

        def decide(self, size):
            limit = 2 * float(self.last)
            remember = mg.clipping.Write(self.last, min(size, limit))
            return mg.clipping.Decision(limit, limit, [remember])

    clip, w = TwiceTheLast(), mg.Variable(0.0)
    assert [float(clip([(g, w)])[0][0]) for g in (1.0, 64.0, 64.0)] == [1, 2, 4]
    ```
    """

    def decide(self, size: float) -> Decision:
        """Returns the `Decision` for a global norm of `size`, which is finite. Changes nothing."""
        raise NotImplementedError(f"{type(self).__name__} must define decide(size).")

    def propose(self, pairs: list[Pair]) -> Proposal:
        size = norm_of(pairs)
        if not math.isfinite(size) or all(g is None for g, _ in pairs):
            return limit_global_norm(pairs, math.inf)  # there is nothing here to learn from
        threshold, target, writes = self.decide(size)
        pairs, report, *_ = limit_global_norm(pairs, target)
        return Proposal(pairs, report._replace(threshold=float(threshold)), writes)


def _percentile(value: float, name: str) -> float:
    if non_negative(value, name) > 100:
        raise ValueError(f"{name} must be from 0 to 100, not {value}.")
    return value


class AdaptiveMaxNorm(
    Adaptive,
    checks={"std_factor": non_negative, "decay": fraction, "static_max_norm": optional_limit},
):
    """Tracks the mean and spread of the log norm, and pulls an outlier back to the mean.

    It is TensorFlow 1's `adaptive_clipping_fn`. A call returns the new pairs.

    - `std_factor`: how many standard deviations above the mean an outlier is.
    - `decay`: the share of each average that is kept at a step.
    - `static_max_norm`: a cap on top, or None for no cap.
    - `global_step`: your step counter. Without it the averages start as if past norms were 1.

    ```python
    clip, w = mg.clipping.AdaptiveMaxNorm(), mg.Variable(0.0)
    for g in [1.0] * 20 + [1000.0]:
        clip([(g, w)])
    assert clip.report.clipped and clip.report.clipped_norm < 2
    ```
    """

    def __init__(
        self,
        std_factor: float = 2,
        decay: float = 0.95,
        static_max_norm: float | None = None,
        global_step: Variable | None = None,
    ) -> None:
        self.std_factor, self.decay, self.static_max_norm = std_factor, decay, static_max_norm
        settings.check_counter(global_step)
        # A function, so that a copy follows the copied counter, which is no state of this clipper.
        self._steps = partial(float, math.inf if global_step is None else global_step)
        self.mean = State(0, "AdaptiveMaxNorm/mean", np.float64)
        self.sq_mean = State(0, "AdaptiveMaxNorm/sq_mean", np.float64)

    def decide(self, size: float) -> Decision:
        decay = min(self.decay, 1 - 1 / (self._steps() + 1))
        log_size = math.log(size + 1e-8)
        mean = decay * float(self.mean) + (1 - decay) * log_size
        sq_mean = decay * float(self.sq_mean) + (1 - decay) * log_size**2
        spread = math.sqrt(max(1e-8, sq_mean - mean**2))
        threshold = math.exp(min(mean + self.std_factor * spread, 709))  # exp(710) overflows
        target = math.exp(mean) if size >= threshold else size
        writes = [Write(self.mean, mean), Write(self.sq_mean, sq_mean)]
        cap = self.static_max_norm or math.inf
        return Decision(min(threshold, cap), min(target, cap), writes)


class AutoClip(Adaptive, checks={"percentile": _percentile}):
    """Clips to a percentile of all the norms so far, this one too. (Seetharaman et al., 2020)

    - `percentile`: from 0 to 100. At 10, about nine steps in ten are clipped.

    A call returns the new pairs.

    ```python
    clip, w = mg.clipping.AutoClip(50), mg.Variable(0.0)
    for g in (1.0, 2.0, 90.0):
        clip([(g, w)])
    assert clip.report.clipped_norm == 2
    ```
    """

    def __init__(self, percentile: float = 10) -> None:
        self.percentile = percentile
        self.history = History([], "AutoClip/history", np.float64)

    def decide(self, size: float) -> Decision:
        threshold = self.history.percentile(self.percentile, including=size)
        return Decision(threshold, threshold, [self.history.appending(size)])


class ZClip(
    Adaptive,
    checks={
        "alpha": fraction,
        "z_thresh": non_negative,
        "max_norm": optional_limit,
        "warmup_steps": count,
    },
):
    """Calls a norm a spike by its z-score, and clips harder the larger it is. (Kumar et al., 2025)

    - `alpha`: the share of the mean and variance that is kept at a step.
    - `z_thresh`: the z-score above which a norm is a spike.
    - `max_norm`: a cap on top, or None for no cap. It is the only limit during warm-up.
    - `warmup_steps`: the number of norms that give the first mean and variance.

    A call returns the new pairs.

    ```python
    clip, w = mg.clipping.ZClip(max_norm=None, warmup_steps=4), mg.Variable(0.0)
    for g in (4.0, 6.0, 4.0, 6.0, 500.0):
        clip([(g, w)])
    assert 5 < clip.report.clipped_norm < 5.1
    ```
    """

    def __init__(
        self,
        alpha: float = 0.97,
        z_thresh: float = 2.5,
        max_norm: float | None = 1.0,
        warmup_steps: int = 25,
    ) -> None:
        self.alpha, self.z_thresh = alpha, z_thresh
        self.max_norm, self.warmup_steps = max_norm, warmup_steps
        self.warmup = History([], "ZClip/warmup", np.float64)
        self.mean = State(0, "ZClip/mean", np.float64)
        self.variance = State(0, "ZClip/variance", np.float64)

    def decide(self, size: float) -> Decision:
        cap = self.max_norm or math.inf
        if len(self.warmup) < self.warmup_steps:
            norms = np.append(self.warmup.numpy(), size)
            with np.errstate(over="ignore"):
                writes = [Write(self.warmup, norms), *self._learn(norms.mean(), norms.var())]
            return Decision(cap, cap, writes)
        mean, spread = float(self.mean), math.sqrt(self.variance)
        threshold = mean + self.z_thresh * (spread + 1e-6)
        z = (size - mean) / (spread + 1e-6)
        target = mean + self.z_thresh**2 * spread / z if z > self.z_thresh else size
        # The averages learn from the clipped norm, so one spike does not open the door to the next.
        mean = self.alpha * mean + (1 - self.alpha) * target
        gap = target - mean
        variance = self.alpha * float(self.variance) + (1 - self.alpha) * gap * gap
        return Decision(min(threshold, cap), min(target, cap), self._learn(mean, variance))

    def _learn(self, mean: float, variance: float) -> list[Write]:
        largest = np.finfo(np.float64).max  # the square of a finite norm can still overflow
        return [Write(self.mean, min(mean, largest)), Write(self.variance, min(variance, largest))]


class AGC(Clipper, checks={"clipping": gradient_limit}):
    """Limits each unit's gradient to `clipping` times the norm of its weights. (Brock et al., 2021)

    A unit is a column of a matrix, or the whole of a vector. The report's threshold is the ratio.
    A call returns the new pairs.

    - `clipping`: the most that a unit's gradient may be, as a share of its weights.

    ```python
    [(g, _)] = mg.clipping.AGC(0.5)([([0.0, 40.0], mg.Variable([3.0, 4.0]))])
    assert g.numpy().tolist() == [0, 2.5]
    ```
    """

    def __init__(self, clipping: float = 0.01) -> None:
        self.clipping = clipping

    def propose(self, pairs: list[Pair]) -> Proposal:
        with no_grad():  # or the clipped gradient would be a function of the weights
            clipped = [(None if g is None else self._clip(g, w), w) for g, w in pairs]
        return compare(pairs, clipped, self.clipping)

    def _clip(self, g: Tensor, weights: Tensor) -> Tensor:
        if not isinstance(weights, Tensor):
            raise TypeError(f"AGC needs each gradient's variable to measure, not {weights!r:.60}.")
        axes = tuple(range(weights.ndim - 1)) or None
        # The floor lets weights that start at zero move at all.
        limit = maximum(norm(weights, axes, keepdims=True).astype(np.float64), 1e-3) * self.clipping
        size = norm(entries(g), axes, keepdims=True)
        return clip_with_care([g], size, limit)[0]  # g * limit / max(size, limit)
