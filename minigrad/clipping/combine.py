"""Adding up the gradients of several examples, batches or towers."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ..core.arrays import HALF
from ..core.settings import Reduction, check_reduction
from ..core.tensor import Tensor
from ..core.variable import Variable
from ..ops.arithmetic import add_n, cast
from ..ops.control import stop_gradient
from .inputs import Pair, as_gradient, as_pairs


def combine_gradients(lists: Iterable[Iterable[Pair]], reduction: Reduction = "mean") -> list[Pair]:
    """Combine the gradients of several batches or workers, variable by variable.

    - `lists`: a list of `(gradient, variable)` pairs for each. A gradient that is None or absent
      counts as zero.
    - `reduction`: "mean" or "sum".

    Returns one list of pairs. Sparse gradients stay sparse, and float16 ones come back in float32,
    since their sum may not fit.
    """
    check_reduction(reduction)
    checked = [as_pairs(pairs) for pairs in lists]
    if not checked:
        raise ValueError("there are no gradients to combine. Give at least one list of pairs.")
    terms: dict[Variable, list[Any]] = {}
    share = 1 / len(checked) if reduction == "mean" else 1
    for pairs in checked:
        for g, variable in pairs:
            terms.setdefault(variable, [])
            if g is not None:
                terms[variable].append(widen_gradient(g) * share)
    with np.errstate(all="ignore"):
        return [(add_n(parts) if parts else None, variable) for variable, parts in terms.items()]


class RunningSum:
    """Adds up lists of gradients in float64 as they come, so that none has to be kept."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables, self.count = variables, 0
        self.totals: list[Any] = [None] * len(variables)

    @np.errstate(all="ignore")
    def add(self, gradients: Sequence[Any]) -> None:
        self.count += 1
        for i, (total, g) in enumerate(zip(self.totals, gradients, strict=True)):
            if g is not None:
                # The total's graph would hold every term. The newest term's is enough for an
                # attempt to differentiate the result to be refused.
                term = cast(g, np.float64)
                self.totals[i] = term if total is None else as_gradient(stop_gradient(total) + term)

    def divided_by(self, divisor: int) -> list[Pair]:
        """Pairs in float32 or wider. If nothing was added, they are zeros."""
        pairs: list[Pair] = []
        for total, variable in zip(self.totals, self.variables, strict=True):
            dtype = np.promote_types(variable.dtype, np.float32)
            if not self.count:
                total = Tensor(np.zeros(variable.shape))
            with np.errstate(all="ignore"):
                pairs.append((None if total is None else cast(total / divisor, dtype), variable))
        return pairs


def widen_gradient(g: Any) -> Any:
    return cast(g, np.float32) if g.dtype == HALF else g
