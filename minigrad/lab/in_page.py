"""What the book's pages ask of Python, when it runs in the reader's browser."""

import contextlib
import importlib
import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

SOURCE = "your code"
MAX_PRINTED = 20_000  # characters. An endless loop of prints would freeze the page.
NO_INPUT = "The page cannot ask for input. Put the value in your code."
NO_MODULE = (
    "The page has NumPy, minigrad and Python's standard library, but no Matplotlib or other "
    "package. Print your numbers, or download your work and open it in Jupyter."
)
# These cannot be imported anew, so their names are put back. `np.random.seed = 0` is a common slip.
SHARED = ("builtins", "math", "numpy", "numpy.linalg", "numpy.random")


class _Printer(io.TextIOBase):
    def __init__(self, send: Callable[[str], None]) -> None:
        self._send, self._room = send, MAX_PRINTED

    def write(self, text: str) -> int:
        if text and self._room >= 0:
            too_long = len(text) > self._room
            self._send(text[: self._room] + "\n[The rest is not shown.]" if too_long else text)
            self._room -= len(text)
        return len(text)


class _NoKeyboard(io.StringIO):
    def readline(self, size: int | None = -1) -> Any:
        raise OSError(NO_INPUT)


def attempt(
    send: Callable[[str], None],
    code: str,
    check: str = "",
    earlier: Sequence[Sequence[str]] = (),
    main: bool = True,
) -> dict[str, Any]:
    """Run a student's code, and then the check, if given.

    - `send`: takes what `code` prints.
    - `code`: the answer.
    - `check`: an exercise's check cell.
    - `earlier`: pairs of a name, such as "step 20.1", and code. They run first, in silence,
      and as if imported.
    - `main`: whether `code` runs as `__main__`, or as if imported too.

    Returns the `outcome`: "ran", "passed", "failed" with `rows` to show and whether the test was
    `hidden`, or "error" with a traceback as `text`. The last two give the `line` of `code` that
    raised, or None.
    """
    names: dict[str, Any] = {}
    sources = {step[0]: step[1] for step in earlier} | {SOURCE: code}
    with _leaving_no_trace():
        failed = importlib.import_module("minigrad.lab.checking").CheckFailed
        try:
            for name, text in sources.items():
                linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
                sys.stdout = sys.stderr = _Printer(send if name == SOURCE else lambda text: None)
                names["__name__"] = "__main__" if main and name == SOURCE else "engine"
                exec(compile(text, name, "exec"), names)
            if not check:
                return {"outcome": "ran"}
            sys.stdout = io.StringIO()
            exec(check, names)
        except failed as failure:
            rows = failure.rows()
            if isinstance(failure.error, ModuleNotFoundError):
                rows["Hint"] = NO_MODULE
            line = _line(failure.error)
            return {"outcome": "failed", "rows": rows, "hidden": failure.hidden, "line": line}
        except BaseException as error:
            if isinstance(error, ModuleNotFoundError):
                error.__notes__ = [NO_MODULE]  # in place of Pyodide's advice to install it
            report = traceback.TracebackException.from_exception(error)
            report.stack[:] = [frame for frame in report.stack if frame.filename in sources]
            text = "".join(report.format(chain=False))[-MAX_PRINTED:]
            return {"outcome": "error", "text": text, "line": _line(error)}
    return {"outcome": "passed"}


def _line(error: BaseException | None) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == SOURCE:
        return error.lineno
    frames = traceback.extract_tb(error.__traceback__) if error else []
    return next((frame.lineno for frame in frames[::-1] if frame.filename == SOURCE), None)


@contextlib.contextmanager
def _leaving_no_trace() -> Iterator[None]:
    """Inside, minigrad is imported anew, so no change to it or to its variables lasts."""
    shared = {module: dict(vars(module)) for module in map(importlib.import_module, SHARED)}
    streams, engine = (sys.stdin, sys.stdout, sys.stderr), _unload_engine()
    sys.stdin = _NoKeyboard()
    try:
        with warnings.catch_warnings(), np.errstate(), np.printoptions():
            yield
    finally:
        for module, before in shared.items():
            module.__dict__.update(before)
        sys.stdin, sys.stdout, sys.stderr = streams
        _unload_engine()
        sys.modules.update(engine)


def _unload_engine() -> dict[str, Any]:
    loaded = [name for name in sys.modules if name.partition(".")[0] == "minigrad"]
    return {name: sys.modules.pop(name) for name in loaded}
