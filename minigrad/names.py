"""Telling apart things that ask for the same name."""

from collections.abc import Container


def unused_name(name: str, taken: Container[str], last: dict[str, int] | None = None) -> str:
    """`name`, or else the first of `name_1`, `name_2` and so on that is not taken.

    Pass the same `last` to every call, and the search goes on from where it stopped.
    """
    if name not in taken:
        return name
    last = {} if last is None else last
    number = last.get(name, 1)
    if f"{name}_{number}" not in taken:  # names were given up, so an earlier one may be free
        number = 1
    while f"{name}_{number}" in taken:
        number += 1
    last[name] = number
    return f"{name}_{number}"
