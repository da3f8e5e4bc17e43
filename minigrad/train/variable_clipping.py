"""An optimizer that clips the variables, not their gradients."""

from collections.abc import Mapping
from typing import Unpack

from ..clipping.inputs import Pair
from ..core.arrays import Axes, to_axes
from ..core.indexed_slices import IndexedSlices
from ..core.settings import check_threshold, warn
from ..core.variable import Variable
from .constraints import MaxNorm, works_row_by_row
from .optimizer import Optimizer, Options
from .step import Step
from .wrapper import Wrapper


class VariableClippingOptimizer(Wrapper, checks={"max_norm": check_threshold}):
    """Runs `opt`, then clips each listed variable that it updated to `max_norm`, over its dims.

    After a sparse update only the rows that moved are clipped, unless the dims include 0.

    - `opt`: the optimizer that takes the step. The slots and the step count are its own.
    - `vars_to_clip_dims`: for each variable, the axes of its norm. `{table: [1]}` limits each row.
    - `max_norm`: the most that each of those norms may be.
    - `options`: `clip`, and `on_nonfinite`, which is by default that of `opt`.

    ```python
    table = mg.Variable([[0.0, 0.0]])
    optimizer = mg.train.VariableClippingOptimizer(mg.train.SGDOptimizer(1.0), {table: [1]}, 5.0)
    optimizer.minimize(-mg.reduce_sum(table * [6, 8]))
    assert table.numpy().tolist() == [[3, 4]]
    ```
    """

    def __init__(
        self,
        opt: Optimizer,
        vars_to_clip_dims: Mapping[Variable, Axes],
        max_norm: float,
        **options: Unpack[Options],
    ) -> None:
        super().__init__(opt, **options)
        self.max_norm = max_norm
        if not isinstance(vars_to_clip_dims, Mapping) or not all(
            isinstance(variable, Variable) for variable in vars_to_clip_dims
        ):
            raise TypeError("vars_to_clip_dims must map variables to dims, as in {table: [1]}.")
        self._dims = {}
        for variable, dims in vars_to_clip_dims.items():
            try:
                self._dims[variable] = to_axes(dims, variable.ndim)
            except ValueError as error:
                raise ValueError(
                    f"dims {dims} do not fit '{variable.name}' of shape {variable.shape}: {error}."
                ) from None

    def plan_step(self, step: Step, pairs: list[Pair]) -> None:
        super().plan_step(step, pairs)
        for g, variable in pairs:
            if variable in self._dims:
                limit = MaxNorm(self.max_norm, self._dims[variable])
                if isinstance(g, IndexedSlices) and not works_row_by_row(limit, variable.ndim):
                    warn(
                        f"clipping '{variable.name}' over dim 0 reads every row after a sparse "
                        "update, which is slow. To limit each row, leave 0 out of its dims."
                    )
                step.constrain(variable, limit)
