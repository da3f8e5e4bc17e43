"""Clipping parts on their own: groups of variables, and single examples."""

from collections.abc import Iterable

from ..core.backprop import gradients
from ..core.graph import variables_to_train
from ..core.settings import Reduction, check_reduction, gradient_limit
from ..core.tensor import Tensor
from ..core.variable import Variable
from .clipper import Clipper, ClipperLike, Composite, Proposal, Report
from .combine import RunningSum
from .functions import clip_by_global_norm
from .inputs import Pair
from .measured import norm_of
from .members import Groups, as_groups, places_of


class _PerGroup(Composite):
    def __init__(self, groups: Groups[ClipperLike]) -> None:
        self.groups, clippers = as_groups(groups)
        super().__init__(clippers)

    def propose(self, pairs: list[Pair]) -> Proposal:
        result, parts = list(pairs), []
        for clipper, places in zip(self.clippers, places_of(self.groups, pairs), strict=True):
            if not places:
                continue
            parts.append((clipper, clipper.propose([pairs[i] for i in places])))
            for i, pair in zip(places, parts[-1][1].pairs, strict=True):
                result[i] = pair
        clipped = any(proposal.report.clipped for _, proposal in parts)
        return Proposal(result, Report(norm_of(pairs), norm_of(result), None, clipped), parts=parts)

    def _shares(self, pairs: list[Pair]) -> list[tuple[Clipper, list[Pair]]]:
        places = places_of(self.groups, pairs)
        return [(clipper, [pairs[i] for i in own]) for clipper, own in zip(self.clippers, places)]


def per_group(groups: Groups[ClipperLike]) -> Clipper:
    """Give each group of variables its own clipper, which keeps its own report.

    - `groups`: a dict from members to a clipper, or a list of such pairs. The members are a scope's
      name, a variable or several, or a function that says whether a variable belongs.

    Returns one clipper. It leaves alone the variables that are in no group.

    ```python
    a, b = mg.Variable(0.0, "lstm/kernel"), mg.Variable(0.0, "softmax/kernel")
    pairs = mg.clipping.per_group({"lstm": mg.clipping.GlobalNorm(1.0)})([(8.0, a), (8.0, b)])
    assert [float(g) for g, _ in pairs] == [1, 8]
    ```
    """
    return _PerGroup(groups)


def per_example(
    losses: Tensor | Iterable[Tensor],
    max_norm: float,
    var_list: Iterable[Variable] | None = None,
    reduction: Reduction = "mean",
) -> list[Pair]:
    """Clip each example's gradient, and only then combine them. This bounds what any one can do.

    - `losses`: one for each example. Each costs a backward pass, so separate losses are cheaper
      than one vector computed as a batch.
    - `max_norm`: the most that one example's global norm may be.
    - `var_list`: the variables; by default, the trainable ones that the losses use.
    - `reduction`: "mean" or "sum". The sum of no examples is zero.

    Returns `(gradient, variable)` pairs, ready for `apply_gradients`.

    ```python
    w = mg.Variable(0.0)
    [(g, _)] = mg.clipping.per_example([8 * w, -0.5 * w], max_norm=1.0)
    assert float(g) == (1 - 0.5) / 2
    ```
    """
    max_norm, reduction = gradient_limit(max_norm, "max_norm"), check_reduction(reduction)
    examples, variables = _examples(losses, var_list, reduction)
    total = RunningSum(variables)
    for loss in examples:
        clipped, _ = clip_by_global_norm(gradients(loss, variables), max_norm)
        total.add(clipped)
    return total.divided_by(len(examples) if reduction == "mean" else 1)


def _examples(
    losses: Tensor | Iterable[Tensor], var_list: Iterable[Variable] | None, reduction: Reduction
) -> tuple[list[Tensor], list[Variable]]:
    if isinstance(losses, Tensor) and not losses.ndim:
        raise ValueError("per_example needs one loss for each example. Pass them before the mean.")
    examples = list(losses)
    sources = [losses] if isinstance(losses, Tensor) else examples
    if not examples and (reduction == "mean" or (var_list is None and not sources)):
        raise ValueError(
            'there are no examples. For zeros, pass reduction="sum" and the variables as var_list.'
        )
    return examples, variables_to_train(sources, var_list)
