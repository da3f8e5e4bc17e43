"""The best step of a given size, under three ways to measure a matrix. It needs NumPy alone."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import minigrad as mg
from minigrad.core.settings import Schedule
from minigrad.train.optimizer import Slots

__all__ = ["NORMS", "SteepestOptimizer", "best_step", "in_the_plane", "size"]

NORMS = ("Euclidean", "largest entry", "spectral")


def size(matrix: ArrayLike, norm: str) -> float:
    """The size of `matrix`, by one of `NORMS`."""
    entries = _checked(matrix, norm)
    if norm == "largest entry":
        return float(np.abs(entries).max())
    return float(np.linalg.norm(entries, 2 if norm == "spectral" else "fro"))


def best_step(gradient: ArrayLike, norm: str) -> np.ndarray:
    """Of all steps of size at most 1, the one for which `gradient` promises the greatest fall."""
    G = _checked(gradient, norm)
    if norm == "Euclidean":
        return -G / (np.linalg.norm(G) or 1)
    if norm == "largest entry":
        return -np.sign(G)
    U, stretches, Vt = np.linalg.svd(G, full_matrices=False)
    return -(U * (stretches > 1e-12 * stretches[0])) @ Vt  # a direction with no slope gets no step


def in_the_plane(a: float, b: float, norm: str) -> dict[str, Any]:
    """What to draw when downhill, which is minus the gradient, is the matrix [[a, b], [b, a]].

    Matrices of that form make a plane, and the best step under each norm stays in it. The result
    holds plain numbers and lists:

    - `ball`: points (a, b) around the steps of size 1;
    - `step`: the best of them, as (a, b);
    - `fall`: what the gradient promises for it;
    - `outputs`: where that step, as a matrix, sends the inputs of length 1;
    - `stretches`: its singular values.
    """
    angles = np.linspace(0, 2 * np.pi, 97)  # these include every corner
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    downhill = _matrix(a, b)
    step = best_step(-downhill, norm)
    return {
        "ball": [(point / size(_matrix(*point), norm)).tolist() for point in circle],
        "step": step[0].tolist(),
        "fall": float(np.vdot(downhill, step)),
        "outputs": (circle @ step).tolist(),
        "stretches": np.linalg.svd(step, compute_uv=False).tolist(),
    }


class SteepestOptimizer(mg.train.Optimizer):
    """Momentum, then `best_step`. Under every norm, a step's entries have an RMS of 0.2 η."""

    def __init__(self, learning_rate: Schedule, norm: str) -> None:
        super().__init__(learning_rate)
        self.norm = norm

    def initial_slots(self) -> dict[str, float]:
        return {"m": 0.0}

    def update(
        self, w: np.ndarray, g: np.ndarray, slots: Slots, rate: float
    ) -> tuple[np.ndarray, Slots]:
        m = 0.95 * slots["m"] + 0.05 * g
        step = best_step(0.95 * m + 0.05 * g, self.norm)  # Nesterov's rule: g counts twice
        rms = np.sqrt(np.mean(step**2)) or 1
        return w + 0.2 * rate * step / rms, {"m": m}  # about as long as a step of Adam's


def _matrix(a: float, b: float) -> np.ndarray:
    return np.array([[a, b], [b, a]], np.float64)


def _checked(matrix: ArrayLike, norm: str) -> np.ndarray:
    if norm not in NORMS:
        raise ValueError(f"norm is one of {NORMS}, not {norm!r}.")
    entries = np.asarray(matrix, np.float64)
    if entries.ndim != 2 or not entries.size or not np.isfinite(entries).all():
        raise ValueError(f"expected a matrix of finite numbers, not {entries!r:.60}.")
    return entries
