"""Watches one call of a student's function."""

import contextlib
import sys
import traceback
from collections.abc import Iterator, Mapping
from sys import getprofile, getrecursionlimit, gettrace, setprofile, setrecursionlimit, settrace
from types import CodeType, FrameType
from typing import Any

DEPTH = 1_000  # Python's own limit on nested calls, which Jupyter's completer triples


class Watch:
    """A context. `forbidden` has the names of functions, by their code."""

    used = ""  # the first of those that was called
    was_turned_off = went_deeper = False

    def __init__(self, forbidden: Mapping[CodeType, str]) -> None:
        self._forbidden = dict(forbidden)

    def __enter__(self) -> None:
        forbidden = self._forbidden

        def see(frame: FrameType, event: str, argument: Any) -> None:
            if event == "call" and frame.f_code in forbidden:
                self.used = self.used or forbidden[frame.f_code]
            elif argument is setprofile and frame.f_globals is not globals():
                self.was_turned_off = True

        self._before = getprofile(), gettrace(), getrecursionlimit()
        self._profile = see if forbidden else getprofile()
        setprofile(self._profile)

    def __exit__(self, kind: type | None, *rest: object) -> None:
        profile, trace, limit = self._before
        # Python itself drops a profiler that finds no room on the stack.
        is_gone = self._forbidden and getprofile() is not self._profile
        self.was_turned_off |= bool(is_gone) and kind is not RecursionError
        self.went_deeper = getrecursionlimit() > limit
        setprofile(profile)
        setrecursionlimit(limit)
        if gettrace() is not trace:  # which could rewrite the check's own variables
            settrace(trace)


@contextlib.contextmanager
def usual_depth() -> Iterator[None]:
    """Inside, recursion goes as deep in the page, a workbook and the grader."""
    before = getrecursionlimit()
    setrecursionlimit(DEPTH + sum(1 for _ in traceback.walk_stack(sys._getframe())))
    try:
        yield
    finally:
        setrecursionlimit(before)
