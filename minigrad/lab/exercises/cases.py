"""Fresh cases for the exercises' checks."""

import secrets
from collections.abc import Iterator
from typing import Any

import numpy as np

Shape = int | tuple[int, ...]


class Cases:
    """Draws numbers of three digits, so that a failure can show its input exactly."""

    def __init__(self, seed: int | None = None) -> None:
        self.seed = secrets.randbelow(10**6) if seed is None else seed
        self.drawn, self._rng = False, np.random.default_rng(self.seed)

    @property
    def rng(self) -> np.random.Generator:
        """The generator behind every draw."""
        self.drawn = True
        return self._rng

    def uniform(self, low: float, high: float, shape: Shape | None = None) -> Any:
        """A float, or with `shape` an array."""
        return _three_digits(self.rng.uniform(low, high, shape))

    def normal(self, shape: Shape | None = None, scale: float = 1.0) -> Any:
        """Like `uniform`, from a normal distribution around 0."""
        return _three_digits(self.rng.normal(0, scale, shape))

    def signed(self, low: float, high: float, shape: Shape) -> np.ndarray:
        """Entries of either sign, whose sizes are from `low` to `high`: none is nearly zero."""
        return self.uniform(low, high, shape) * self.rng.choice([-1, 1], shape)

    def integer(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return int(self.rng.integers(low, high + 1))

    def limits(self) -> Iterator[tuple[int, float, float]]:
        """Eight cases `(n, norm, limit)`, which leave nothing that matters to luck.

        A norm below 1 and a norm above 1 are each far over the limit, just over it, just under it
        and far under it. `n` is for a count or a size: each of 1 to 4 comes once on either side.
        """
        small, large = (0.2, 0.5), (5, 50)
        far, near = [(0.02, 0.3), (3, 30)], [(0.8, 0.95), (1.05, 1.25)]
        kinds = [(large, far), (small, near), (large, near), (small, far)]
        for n, (size, ratios) in enumerate(kinds, 1):
            for ratio in ratios:
                norm = self.uniform(*size)
                yield n, norm, _three_digits(norm * self.uniform(*ratio))

    def gradient(self, norm: float, limit: float, *shapes: Shape) -> tuple[list[Any], list[Any]]:
        """Arrays whose global norm is about `norm`, and the same arrays clipped at `limit`."""
        arrays = [self.signed(0.2, 1, shape) for shape in shapes]
        arrays = [_three_digits(array * norm / _norm(arrays)) for array in arrays]
        return arrays, [array * min(1, limit / _norm(arrays)) for array in arrays]


def _norm(arrays: list[Any]) -> float:
    return float(np.sqrt(sum(np.sum(np.square(array)) for array in arrays)))


def _three_digits(values: Any) -> Any:
    rounded = [float(f"{value:.3g}") for value in np.ravel(values)]
    return np.reshape(rounded, np.shape(values)) if np.ndim(values) else rounded[0]
