"""Statistics of a dense or sparse tensor. The unlisted zeros count, but are never built."""

import math
from collections.abc import Callable

import numpy as np

from ..clipping.inputs import as_gradient, entries
from ..core.tensor import TensorLike
from ..ops.reductions import euclidean
from .records import Histogram


class Entries:
    """A tensor as a flat float64 array of `values`, and a number of further `zeros`."""

    def __init__(self, tensor: TensorLike) -> None:
        if tensor is None:
            raise TypeError("there is no tensor to summarise, only None. Leave it out.")
        is_plain = isinstance(tensor, np.ndarray | float | int)
        tensor = as_gradient(np.asarray(tensor, np.float64) if is_plain else tensor)
        self.values = entries(tensor).numpy().astype(np.float64).ravel()
        self.size = math.prod(tensor.shape)
        self.zeros = self.size - self.values.size

    def norm(self) -> float:
        return float(euclidean(self.values))

    def rms(self) -> float:
        return self.norm() / math.sqrt(self.size) if self.size else math.nan

    def mean(self) -> float:
        with np.errstate(all="ignore"):
            return float((self.values / self.size).sum()) if self.size else math.nan

    def stddev(self) -> float:
        mean = self.mean()
        with np.errstate(all="ignore"):
            spread = math.hypot(euclidean(self.values - mean), math.sqrt(self.zeros) * mean)
        return spread / math.sqrt(self.size) if math.isfinite(mean) else math.nan

    def sparsity(self) -> float:
        return 1 - int(np.count_nonzero(self.values)) / self.size if self.size else math.nan

    def max(self) -> float:
        return self._extreme(np.max)

    def min(self) -> float:
        return self._extreme(np.min)

    def _extreme(self, pick: Callable[[np.ndarray], float]) -> float:
        values = np.append(self.values, [0.0] * bool(self.zeros))
        return float(pick(values)) if self.size else math.nan

    def histogram(self, bins: int) -> Histogram:
        finite = Entries(self.values[np.isfinite(self.values)])
        finite.zeros, finite.size = self.zeros, finite.size + self.zeros
        kinds = (np.isnan, np.isposinf, np.isneginf)
        nan, above, below = (int(kind(self.values).sum()) for kind in kinds)
        if not finite.size:
            return Histogram([], [], nan, above, below, 0.0, 0.0)
        low, high, along = finite.min(), finite.max(), np.linspace(0, 1, bins + 1)
        # Weighting the two ends cannot overflow, as high - low could.
        edges = np.unique(np.clip(low * (1 - along) + high * along, low, high))
        edges = edges if len(edges) > 1 else np.array([low, high])
        counts = np.bincount(edges[1:-1].searchsorted(finite.values, "right"), None, len(edges) - 1)
        counts[edges[1:-1].searchsorted(0, "right")] += self.zeros
        rms = float(euclidean(finite.values / math.sqrt(finite.size)))
        return Histogram(edges.tolist(), counts.tolist(), nan, above, below, finite.mean(), rms)
