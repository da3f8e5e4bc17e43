"""Gradient noise, as a clipper, so that it can be chained after one."""

import numpy as np

from ..core.settings import Schedule, check_schedule, value_at
from ..core.variable import State, Write
from ..ops.random import truncated_normal
from .clipper import Clipper, Proposal, Report
from .inputs import Pair
from .measured import norm_of


class Noise(Clipper, checks={"stddev": check_schedule}):
    """Adds truncated normal noise to every entry. A call returns the new pairs, all dense.

    - `stddev`: a number, or a function of the steps taken so far. Draws stop at twice this.
    - `rng`: a seed or a generator.

    ```python
    [(g, _)] = mg.clipping.Noise(0.1, rng=0)([(5.0, mg.Variable(0.0))])
    assert 0 < abs(float(g) - 5) <= 0.2
    ```
    """

    def __init__(self, stddev: Schedule, rng: "int | np.random.Generator | None" = None) -> None:
        self.stddev = stddev
        # Each step's noise follows from the key and the count, so those two are the generator's
        # whole state: a dropped step uses up nothing, and a checkpoint resumes exactly.
        self.key = State(np.random.default_rng(rng).integers(2**32, size=4), "Noise/key")
        self.step = State(0, "Noise/step", np.int64)

    def propose(self, pairs: list[Pair]) -> Proposal:
        stddev = value_at(self.stddev, int(self.step), "stddev")
        rng = np.random.default_rng([*self.key.numpy(), int(self.step)])
        noisy = [
            (g + truncated_normal(g.shape, 0.0, stddev, g.dtype, rng), variable)
            if g is not None and stddev
            else (g, variable)
            for g, variable in pairs
        ]
        report = Report(norm_of(pairs), norm_of(noisy), None, False)
        return Proposal(noisy, report, [Write(self.step, int(self.step) + 1)])
