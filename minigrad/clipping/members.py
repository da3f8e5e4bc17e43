"""Which variables belong to which group."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ..core.tensor import Tensor
from ..core.variable import Variable
from ..scopes.store import current_scope
from ..scopes.variables import global_variables, in_scope
from .inputs import Pair

Members = str | Variable | Iterable[Variable] | Callable[[Variable], bool]
Owner = TypeVar("Owner")
Groups = Mapping[Any, Owner] | Sequence[tuple[Members, Owner]] | Iterator[tuple[Members, Owner]]


class Group:
    """A scope's name, a variable or several, or a function that says whether a variable belongs."""

    def __init__(self, members: Members) -> None:
        self.is_known = not isinstance(members, str)  # a scope's name could be misspelt
        self.members: str | set[Variable] | Callable[[Variable], bool]
        if isinstance(members, str) or callable(members):
            self.members = members
            return
        several = isinstance(members, Iterable) and not isinstance(members, Tensor)
        listed = list(members) if several else [members]
        self.members = {member for member in listed if isinstance(member, Variable)}
        if not all(isinstance(member, Variable) for member in listed):
            raise TypeError(
                f"a group is a scope's name, variables or a function, not {members!r:.60}."
            )

    def __contains__(self, variable: Variable) -> bool:
        if isinstance(self.members, str):
            return in_scope(variable, self.members)
        return self.members(variable) if callable(self.members) else variable in self.members


def as_groups(groups: Groups[Owner]) -> tuple[list[Group], list[Owner]]:
    """The groups of a dict or a list of pairs, and what each was given."""
    listed = list(groups.items() if isinstance(groups, Mapping) else groups)
    for pair in listed:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"groups is a list of (members, ...) pairs, but it has {pair!r:.60}.")
    return [Group(members) for members, _ in listed], [owner for _, owner in listed]


def places_of(groups: Sequence[Group], pairs: Sequence[Pair]) -> list[list[int]]:
    """For each group, the positions of its pairs."""
    places: list[list[int]] = [[] for _ in groups]
    for i, (_, variable) in enumerate(pairs):
        homes = [own for group, own in zip(groups, places, strict=True) if variable in group]
        if len(homes) > 1:
            raise ValueError(f"'{variable.name}' is in two groups. Make the groups separate.")
        if homes:
            homes[0].append(i)
    for group, own in zip(groups, places, strict=True):
        if not (group.is_known or own or _in_the_store(group)):
            raise ValueError(
                f"no variable is under '{group.members}'. Correct the name or, if they get a "
                "gradient only in later steps, give the variables themselves or a function."
            )
        group.is_known = True
    return places


def _in_the_store(group: Group) -> bool:
    return bool(current_scope()) and any(variable in group for variable in global_variables())
