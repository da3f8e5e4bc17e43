"""Derivatives at the points where there is none, and each library must choose."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.conformance.differences import Difference
from benchmarks.conformance.libraries import MINIGRAD, PEERS, array
from benchmarks.conformance.table import Table

Function = Callable[[Any, Any], Any]
KINKS: dict[str, tuple[Function, list[float]]] = {
    "`relu` at 0": (lambda lib, x: lib.relu(x), [0, 1]),
    "`abs` at 0": (lambda lib, x: lib.abs(x), [0, -1]),
    "`maximum` of equals": (lambda lib, x: lib.maximum(x[0], x[1]), [2, 2]),
    "`minimum` of equals": (lambda lib, x: lib.minimum(x[0], x[1]), [2, 2]),
    "`reduce_max` of equals": (lambda lib, x: lib.reduce_max(x), [2, 2, 1, 2]),
    "`reduce_min` of equals": (lambda lib, x: lib.reduce_min(x), [2, 2, 3, 2]),
    "`norm` at 0": (lambda lib, x: lib.norm(x), [0, 0]),
    "`clip_by_value` at its bounds": (lambda lib, x: lib.clip_by_value(x, -1, 1), [-1, 1, 2]),
    "`if x == y`, of equals": (lambda lib, x: x[0] if x[0] == x[1] else x[1], [2, 2]),
}
PREDICTED = {
    ("`maximum` of equals", "TensorFlow"): (Difference.TIE, [np.array([1.0, 0.0])]),
    ("`minimum` of equals", "TensorFlow"): (Difference.TIE, [np.array([1.0, 0.0])]),
}


def _derivative(lib: Any, function: Function, point: list[float]) -> list[np.ndarray]:
    x = lib.variable(np.array(point, float))
    return [array(g) for g in lib.gradients(lambda: (lib.reduce_sum(function(lib, x)), [x]))]


def run(seed: int) -> Table:
    table = Table("Derivative at a kink", [peer.name for peer in PEERS])
    for row, kink in KINKS.items():
        for peer in PEERS:
            ours, theirs = _derivative(MINIGRAD, *kink), _derivative(peer, *kink)
            case = f"minigrad gives {ours[0]}, and {peer.name} {theirs[0]}."
            table.compare(row, peer.name, ours, theirs, case, PREDICTED.get((row, peer.name)))
    return table
