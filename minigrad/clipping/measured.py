"""The fast path of a step: its gradients are measured once, and clipped without a graph."""

import math
import operator
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeGuard

from ..core.arrays import HALF
from ..core.tensor import Tensor, record
from .extremes import LARGE, SMALL, sum_of_squares
from .functions import global_norm
from .inputs import Pair, entries, map_entries


class Measured(list[Pair]):
    """Checked pairs, none with None for a gradient, that remember their global norm.

    The search for NaN, the clipper and the report all want it, and one pass serves them all.
    """

    def __init__(self, pairs: Iterable[Pair]) -> None:
        super().__init__(pairs)
        self._as_made = tuple(self)

    @cached_property
    def plain_norm(self) -> Any:
        """The norm in the gradients' one dtype, or None if it takes more care than that."""
        parts = [entries(g) for g, _ in self]
        dtypes = {part.dtype for part in parts}
        if len(dtypes) != 1 or HALF in dtypes:
            return None
        size = math.sqrt(sum(map(sum_of_squares, parts)))
        return dtypes.pop().type(size) if SMALL < size < LARGE / 2 else None


def is_measured(pairs: Any) -> TypeGuard[Measured]:
    """Are these a step's pairs, and has no clipper edited the list?"""
    made = pairs._as_made if type(pairs) is Measured else None
    return made is not None and len(made) == len(pairs) and all(map(operator.is_, pairs, made))


def norm_of(pairs: Iterable[Pair]) -> float:
    if is_measured(pairs) and pairs.plain_norm is not None:
        return float(pairs.plain_norm)
    return float(global_norm([g for g, _ in pairs]))


def clip_quickly(pairs: list[Pair], limit: float) -> Measured | None:
    """What `clip_by_global_norm` gives, or None if the case is not an ordinary one.

    If nothing needs clipping, the result is `pairs` itself.
    """
    if not is_measured(pairs) or pairs.plain_norm is None or not limit > SMALL:
        return None
    if limit >= LARGE or pairs.plain_norm <= limit:
        return pairs
    scale = limit / pairs.plain_norm

    def shrink(x: Tensor) -> Tensor:
        return record("constant", x.numpy() * scale)

    return Measured([(map_entries(shrink, g), variable) for g, variable in pairs])
