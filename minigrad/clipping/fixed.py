"""Clippers with a threshold that you choose."""

import math

import numpy as np

from ..core.settings import check_threshold, gradient_limit, optional_limit
from .clipper import Clipper, Proposal, Report
from .functions import clip_by_global_norm, clip_by_value, clip_gradient_norms
from .inputs import Pair, entries
from .measured import clip_quickly, norm_of


class GlobalNorm(Clipper, checks={"max_norm": optional_limit}):
    """Shrinks all gradients together, which keeps the direction. A call returns the new pairs.

    - `max_norm`: the most that their global norm may be. With None, it only measures.

    ```python
    w, clip = mg.Variable([0.0, 0.0]), mg.clipping.GlobalNorm(5.0)
    mg.train.SGDOptimizer(1.0, clip=clip).minimize(mg.reduce_sum(w * [6, 8]))
    assert w.numpy().tolist() == [-3, -4] and clip.report.raw_norm == 10
    ```
    """

    def __init__(self, max_norm: float | None) -> None:
        self.max_norm = max_norm

    def propose(self, pairs: list[Pair]) -> Proposal:
        if self.max_norm is None:
            size = norm_of(pairs)
            return Proposal(pairs, Report(size, size, None, False))
        return limit_global_norm(pairs, self.max_norm)


class PerTensorNorm(Clipper, checks={"max_norm": gradient_limit}):
    """Shrinks each of n gradients on its own. A call returns the new pairs.

    - `max_norm`: the most that each norm may be. The global norm can reach this × √n.

    ```python
    pairs = mg.clipping.PerTensorNorm(1.0)([(8.0, mg.Variable(0.0)), (0.5, mg.Variable(0.0))])
    assert [float(g) for g, _ in pairs] == [1, 0.5]
    ```
    """

    def __init__(self, max_norm: float) -> None:
        self.max_norm = max_norm

    def propose(self, pairs: list[Pair]) -> Proposal:
        return compare(pairs, clip_gradient_norms(pairs, self.max_norm), self.max_norm)


class Value(Clipper, checks={"limit": gradient_limit}):
    """Moves each entry into ±limit, which can turn the gradient. A call returns the new pairs.

    - `limit`: the most that any entry's size may be.

    ```python
    [(g, _)] = mg.clipping.Value(1.0)([([-6.0, 0.5], mg.Variable([0.0, 0.0]))])
    assert g.numpy().tolist() == [-1, 0.5]
    ```
    """

    def __init__(self, limit: float) -> None:
        self.limit = limit

    def propose(self, pairs: list[Pair]) -> Proposal:
        clipped = [(clip_by_value(g, -self.limit, self.limit), v) for g, v in pairs]
        return compare(pairs, clipped, self.limit)


def limit_global_norm(pairs: list[Pair], limit: float) -> Proposal:
    """`clip_by_global_norm`, for pairs and with a report."""
    limit = check_threshold(limit, "the threshold")
    result: list[Pair] | None = clip_quickly(pairs, limit)
    if result is not None:
        before, clipped = norm_of(pairs), result is not pairs
    else:
        gradients, size = clip_by_global_norm([g for g, _ in pairs], limit)
        result = [(g, variable) for g, (_, variable) in zip(gradients, pairs, strict=True)]
        with np.errstate(over="ignore"):
            before, clipped = float(size), bool(size.numpy() > limit)
    after = norm_of(result) if not math.isfinite(before) else limit if clipped else before
    return Proposal(result, Report(before, after, limit, clipped))


def compare(before: list[Pair], after: list[Pair], threshold: float | None) -> Proposal:
    """Propose `after`, with a report of how it differs from `before`."""
    changed = any(
        old is not None and not np.array_equal(entries(old), entries(new), equal_nan=True)
        for (old, _), (new, _) in zip(before, after, strict=True)
    )
    return Proposal(after, Report(norm_of(before), norm_of(after), threshold, changed))
