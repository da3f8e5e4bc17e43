"""For partial credit: runs a check on past its failures, and notes how each comparison went."""

import ast
import contextlib
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from minigrad.lab.exercises.failures import CheckFailed
from minigrad.lab.exercises.work import Work

NOTHING_RAISED = 0  # every other test is a comparison, numbered by the lines that lead to it


def unbroken(test_code: str) -> ast.Module:
    """That check cell, where an exception ends only the statement that it comes from."""
    tree = ast.parse(test_code)
    for node in list(ast.walk(tree)):
        if isinstance(node, ast.FunctionDef) and node.name in ("check", "hidden"):
            guard = ast.parse(f"{node.args.args[0].arg}.statement()", mode="eval").body
            node.body = [
                ast.copy_location(ast.With([ast.withitem(guard)], [line]), line)
                for line in node.body
            ]
    return tree


class Tally(Work):
    def __init__(self, names: Mapping[str, Any]) -> None:
        super().__init__(names)
        self._results = {NOTHING_RAISED: True}
        self._demanding: set[int] = set()  # the tests that an answer cannot pass by doing nothing
        self._hints: set[str] = set()
        self._arguments: list[list[float]] = []  # of the last call
        self._under_way: list[int] = []  # in this statement of the check

    def report(self) -> dict[str, list[Any]]:
        """The tests that `held`, the `demanding` ones, and all the `hints` that they could give."""
        held = [test for test, result in self._results.items() if result]
        return {"held": held, "demanding": [*self._demanding], "hints": [*self._hints]}

    @contextlib.contextmanager
    def statement(self) -> Iterator[None]:
        self._under_way = []
        try:
            yield
        except Exception:  # a loop that was cut short has not passed its tests
            self._results |= dict.fromkeys([NOTHING_RAISED, *self._under_way], False)

    def call(self, function: str | Callable[..., Any], *args: Any, **options: Any) -> Any:
        self._arguments = [_nonzero(argument) for argument in args]
        return super().call(function, *args, **options)

    def expect(self, got: Any, expected: Any, hint: str, **options: Any) -> None:
        options["mistakes"] = list(options.get("mistakes", ()))
        self._hints |= {hint, *(text for _, text in options["mistakes"])}
        with self._noting(idle=_nonzero(expected) in [[], *self._arguments]):
            super().expect(got, expected, hint, **options)

    def require(self, holds: Any, expected: str, got: Any, hint: str, **options: Any) -> None:
        self._hints.add(hint)
        with self._noting(idle=False):
            super().require(holds, expected, got, hint, **options)

    @contextlib.contextmanager
    def _noting(self, idle: bool) -> Iterator[None]:
        caller = sys._getframe(3)  # of `expect` or `require`
        lines = [(frame.f_code.co_name, line) for frame, line in traceback.walk_stack(caller)]
        test = zlib.crc32(repr(lines).encode())
        self._under_way.append(test)
        # `Work`'s own tests ask only for a number in range, or for untouched arguments.
        if not idle and caller.f_globals.get("__name__") != Work.__module__:
            self._demanding.add(test)
        so_far, self._results[test] = self._results.get(test, True), False
        with contextlib.suppress(CheckFailed):
            yield
            self._results[test] = so_far


def _nonzero(value: Any) -> list[float]:
    """Its numbers other than 0, in order. What is not made of numbers equals nothing else."""
    if isinstance(value, list | tuple):
        return [number for part in value for number in _nonzero(part)]
    try:
        return [number for number in np.asarray(value, float).ravel().tolist() if number]
    except Exception:  # it may be of the student's own class
        return [float("nan")]
