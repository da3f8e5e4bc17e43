"""Different optimizers for different variables, under one clip and in one step."""

import numpy as np

from ..clipping.inputs import Pair
from ..clipping.members import Groups, as_groups, places_of
from ..core.has_settings import fixed
from ..core.settings import Schedule
from ..core.variable import State
from .memory import layers
from .optimizer import Clip, Optimizer
from .step import OnNonfinite
from .wrapper import Outer, check_optimizer, decides_the_step


class GroupedOptimizer(Outer, checks={"optimizers": fixed, "default": fixed}):
    """Clips the whole model's gradient once, and lets each group's optimizer update its part.

    The step is all or nothing for the whole model, and every optimizer counts it. An optimizer's
    own `clip` sees its part alone, afterwards. Accumulation, loss scaling and skipping go outside.

    - `groups`: `(members, optimizer)` pairs, or a dict. The members are a scope's name, a variable
      or several, or a function that says whether a variable belongs.
    - `default`: the optimizer for variables in no group. Without one, such a variable is an error.
    - `clip`: a clipper for the whole gradient.
    - `on_nonfinite`: as for any optimizer. By default, the one that the optimizers share.

    ```python
    kernel, bias = mg.Variable(1.0, "kernel"), mg.Variable(1.0, "bias")
    optimizer = mg.train.GroupedOptimizer(
        [([bias], mg.train.SGDOptimizer(0.25))],
        default=mg.train.SGDOptimizer(1.0),
        clip=mg.clipping.GlobalNorm(5.0),
    )
    optimizer.minimize(6 * kernel + 8 * bias)  # clipped to (3, 4)
    assert (float(kernel), float(bias)) == (-2, 0)
    ```
    """

    def __init__(
        self,
        groups: Groups[Optimizer],
        default: Optimizer | None = None,
        clip: Clip = None,
        *,
        on_nonfinite: OnNonfinite | None = None,
    ) -> None:
        self._groups, optimizers = as_groups(groups)
        self.optimizers, self.default = tuple(optimizers), default
        self.iterations = State(0, "iterations", np.int64)
        listed = optimizers if default is None else [*optimizers, default]
        inner = {id(check_optimizer(each, "each group's optimizer")): each for each in listed}
        if not inner:
            raise ValueError("GroupedOptimizer needs at least one group, or a default= optimizer.")
        for layer in (layer for each in listed for layer in layers(each)):
            if decides_the_step(layer):
                raise ValueError(
                    f"{type(layer).__name__} acts on the whole step, so it cannot serve one group. "
                    "Put it around the GroupedOptimizer."
                )
        super().__init__(list(inner.values()), clip, on_nonfinite)
        _ = self.on_nonfinite  # which raises if they differ

    def _shares(self, pairs: list[Pair]) -> list[list[Pair]]:
        owners = [self.default] * len(pairs)
        for optimizer, places in zip(self.optimizers, places_of(self._groups, pairs), strict=True):
            for i in places:
                owners[i] = optimizer
        if None in owners:
            raise ValueError(
                f"'{pairs[owners.index(None)][1].name}' is in no group. Nothing was updated. Give "
                "a default= optimizer, or leave the variable out of var_list."
            )
        return [[pair for pair, owner in zip(pairs, owners) if owner is it] for it in self._inner]

    @property
    def learning_rate(self) -> Schedule:
        """There is none: each of `optimizers`, and `default`, has its own."""
        raise AttributeError(_NO_RATE)

    @learning_rate.setter
    def learning_rate(self, value: Schedule) -> None:
        raise AttributeError(_NO_RATE)


_NO_RATE = "each group has its own learning_rate: use .optimizers[i] or .default to reach it."
