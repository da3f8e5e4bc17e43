"""Runs an answer and its check, for the page and for the grader, and leaves no trace."""

import ast
import builtins
import contextlib
import importlib
import io
import linecache
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, ModuleType
from typing import Any, TextIO

import numpy as np

from minigrad.lab.exercises import cells
from minigrad.lab.exercises.failures import shortened
from minigrad.lab.exercises.inert import Inert, StandIns
from minigrad.lab.exercises.seal import Seal, guarded, replacing

MAX_FRAMES = 8
NO_INPUT = "There is nobody to ask for input here. Put the value in your code."
NO_MODULE = (
    "The page and the grader have NumPy, minigrad and Python's standard library, but no other "
    "package. Do without this one."
)
NO_PLOTS = "[{} does nothing here. To draw, write: from minigrad.lab import plot]"
NO_PLOT = "Import it first: from minigrad.lab import plot"


class _NoKeyboard(io.StringIO):
    def readline(self, size: int | None = -1) -> Any:
        raise EOFError(NO_INPUT)


class Attempt:
    """One answer's names, with a minigrad of its own. Use it inside `apart`."""

    def __init__(self) -> None:
        self.names: dict[str, Any] = {"display": print, "get_ipython": Inert()}
        self.sources: set[str] = set()  # the names of the cells that have run
        self.work: Any = None
        self._engine: dict[str, ModuleType] = {}
        self._replaced: list[str] = []

    @contextlib.contextmanager
    def apart(self, test_code: str) -> Iterator[None]:
        """Inside, minigrad is imported anew, or is as this attempt left it, and all is sealed."""
        theirs = _unload_engine()
        sys.modules.update(self._engine)
        try:
            with _leaving_no_trace():
                for name in ["numpy.random", "minigrad.lab.checking", *_imported(test_code)]:
                    with contextlib.suppress(ImportError):  # a name inside a module
                        importlib.import_module(name)
                self._seal = Seal(guarded())
                yield
        finally:
            self._engine = _unload_engine()
            sys.modules.update(theirs)

    def run(
        self,
        name: str,
        code: str,
        module: str,
        output: TextIO,
        own: bool,
        compiled: Callable[[str, str], CodeType] = cells.compiled,
    ) -> BaseException | None:
        """Run a cell, and give what it raised. Only an `own` one is blamed for what it replaces."""
        linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
        self.sources.add(name)
        self.names["__name__"] = module
        sys.stdout = sys.stderr = output
        replaced, error = self._guarded(lambda: exec(compiled(code, name), self.names))
        self._replaced += replaced * own
        return error

    def check(
        self, test_code: str | ast.Module, work: Callable[[Any], Any] | None = None
    ) -> BaseException | None:
        """Why the answer fails, or None. A second call goes on with the hidden tests alone."""
        room = sys.modules["minigrad.lab.exercises.work"]
        cell = compile(test_code, "<check>", "exec", dont_inherit=True)
        (define,) = (part for part in cell.co_consts if isinstance(part, CodeType))
        sys.stdout = sys.stderr = io.StringIO()

        def run() -> None:
            done, self.work = bool(self.work), self.work or (work or room.Work)(self.names)
            for number, check in list(enumerate(room.checks_in(define, self.names)))[done:]:
                self.work.run(check, hidden=number > 0)

        replaced, error = ([], None) if self._replaced else self._guarded(run)
        if replaced := self._replaced + replaced:
            return room.tampering(replacing(replaced))
        if isinstance(getattr(error, "error", None), ModuleNotFoundError):
            error.hint = NO_MODULE  # type: ignore[union-attr]
        return error

    def is_verdict(self, error: BaseException) -> bool:
        """Whether it is a check's `CheckFailed`, which this attempt has a class of its own for."""
        return type(error) is sys.modules["minigrad.lab.exercises.failures"].CheckFailed

    def traceback(self, error: BaseException) -> str:
        """Through the student's cells alone, and short enough to read."""
        if isinstance(error, ModuleNotFoundError):
            error.__notes__ = [NO_MODULE]  # in place of Pyodide's advice to install it
        if isinstance(error, NameError) and error.name == "plot":
            error.__notes__, error.name = [NO_PLOT], ""  # so that Python suggests no other name
        report = traceback.TracebackException.from_exception(error, compact=True)
        frames = [frame for frame in report.stack if frame.filename in self.sources]
        lines = list(dict.fromkeys(traceback.format_list([frame])[0] for frame in frames))
        left_out = len(frames) - len(lines[-MAX_FRAMES:])
        lines = [shortened(line) for line in lines[-MAX_FRAMES:]]
        lines += [f"  [{left_out} more calls are not shown]\n"] * bool(left_out)
        heading = ["Traceback (most recent call last):\n"] * bool(frames)
        return "".join([*heading, *lines, shortened("".join(report.format_exception_only()))])

    def _guarded(self, action: Callable[[], None]) -> tuple[list[str], BaseException | None]:
        hooks, caught = (sys.gettrace(), sys.getprofile()), None
        mend, settrace, setprofile = self._seal.mend, sys.settrace, sys.setprofile
        try:
            action()
        except BaseException as error:
            caught = error
        settrace(hooks[0])
        setprofile(hooks[1])
        return mend(), caught


def _imported(test_code: str) -> Iterator[str]:
    """What a check imports must be loaded, and sealed, before the answer can reach it."""
    for node in ast.walk(ast.parse(test_code)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@contextlib.contextmanager
def _leaving_no_trace() -> Iterator[None]:
    system, known, depth = dict(vars(sys)), set(vars(builtins)), sys.getrecursionlimit()
    stand_ins = StandIns(lambda name: print(NO_PLOTS.format(name)))
    sys.stdin, sys.meta_path, sys.path = _NoKeyboard(), [*sys.meta_path, stand_ins], [*sys.path]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        contextlib.chdir(folder),
        warnings.catch_warnings(),
        np.errstate(),
        np.printoptions(),
    ):
        try:
            yield
        finally:
            vars(sys).update(system)
            sys.setrecursionlimit(depth)
            for name in vars(builtins).keys() - known:
                delattr(builtins, name)
            for name in stand_ins.made:
                sys.modules.pop(name, None)


def _unload_engine() -> dict[str, ModuleType]:
    loaded = [name for name in sys.modules if name.partition(".")[0] == "minigrad"]
    return {name: sys.modules.pop(name) for name in loaded}
