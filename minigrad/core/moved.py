"""Statistics that a forward pass moves, as batch norm's, and a dropped step must put back."""

from collections.abc import Callable, Iterable
from functools import partial

from .tensor import Tensor, record
from .variable import Variable, Write


class Moved(Tensor):
    """A mark in the graph: these statistics have moved on from their values `before`."""

    __slots__ = ("before",)

    def __init__(self, statistics: list[Variable]) -> None:
        super().__init__(0.0)
        self.before = {statistic: statistic._value for statistic in statistics}

    def behind(self, y: Tensor) -> Tensor:
        """`y`, with this mark among its inputs."""
        return record("identity", y._value, [y, self], [lambda g, y: g, lambda g, y: None])


def link(leaves: list[Tensor], targets: list[Tensor]) -> None:
    """Tell the variables being differentiated which statistics their forward pass has moved."""
    moved = [pair for leaf in leaves if type(leaf) is Moved for pair in leaf.before.items()]
    for statistic, value in moved:
        statistic._undo = {"piece": value} | statistic._undo  # the earliest stays
    for target in targets if moved else ():
        if isinstance(target, Variable):
            target._statistics |= {statistic for statistic, _ in moved}


def settle(variables: Iterable[Variable], counts: bool, window: str) -> list[Callable[[], None]]:
    """The changes, for a piece that `counts` or not, in a "taken", "open" or "dropped" window."""
    changes: list[Callable[[], None]] = []
    for statistic in {each for variable in variables for each in variable._statistics}:
        piece = statistic._undo.get("piece", statistic._value)
        start = statistic._undo.get("window", piece)
        value = start if window == "dropped" else statistic._value if counts else piece
        held = {"window": start} if window == "open" and start is not value else {}
        changes += [Write(statistic, value).commit, partial(setattr, statistic, "_undo", held)]
    return changes
