"""Data parallelism, played out on one machine: a copy of the model for each shard of a batch."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..clipping.combine import combine_gradients
from ..clipping.inputs import Pair
from ..core.settings import Reduction, check_reduction, non_negative
from ..core.tensor import Tensor
from ..core.variable import Variable
from ..ops.shapes import zeros_like
from ..scopes.store import AUTO_REUSE, current_scope, optional_scope
from .optimizer import Optimizer


def towers(
    loss_fn: Callable[..., Tensor],
    shards: Iterable[Any],
    reduction: Reduction = "mean",
    *,
    sizes: Sequence[float] | None = None,
    var_list: Iterable[Variable] | None = None,
    optimizer: Optimizer | None = None,
) -> tuple[list[Tensor], list[Pair]]:
    """Run a model on each shard of a batch, with shared variables, and combine the gradients.

    - `loss_fn`: gives the loss of one shard. A shard that is a tuple is unpacked.
    - `shards`: one for each tower.
    - `reduction`: "mean", which divides each loss by the number of towers, or "sum".
    - `sizes`: the weight of each shard in the mean, if they are unequal. 0 leaves a shard out.
    - `var_list`: the variables; by default, the trainable ones that each loss uses.
    - `optimizer`: pass it if it scales the loss.

    Returns the towers' losses, and `(gradient, variable)` pairs. Those are not clipped:
    `apply_gradients` does that once, on the total.
    """
    shards, scope = list(shards), current_scope()
    weights = [1.0] * len(shards) if sizes is None else [non_negative(n, "a size") for n in sizes]
    if not shards or len(weights) != len(shards):
        raise ValueError(f"got {len(shards)} shard(s) and {len(weights)} size(s): give one each.")
    if not any(weights):
        raise ValueError("every size is 0, so there is no mean. Leave this batch out.")
    if check_reduction(reduction) == "sum" and sizes is not None:
        raise ValueError('sizes weight a mean. Leave them out with reduction="sum".')
    if var_list is not None and not isinstance(var_list, Tensor):
        var_list = list(var_list)  # every tower reads it
    compute_gradients = (optimizer or Optimizer(0.0)).compute_gradients
    losses, pairs = [], []
    for shard, weight in zip(shards, weights, strict=True):
        with optional_scope(scope, scope and (scope.reuse or AUTO_REUSE)):
            loss = loss_fn(*shard) if isinstance(shard, tuple) else loss_fn(shard)
        if not weight:  # its loss is a mean of nothing, 0 / 0
            losses.append(zeros_like(loss))
            continue
        losses.append(loss * (weight / sum(weights)) if reduction == "mean" else loss)
        pairs.append(compute_gradients(losses[-1], var_list))
    return losses, combine_gradients(pairs, "sum")
