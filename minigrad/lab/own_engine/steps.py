"""A student's steps, as pairs of a number and its code: run them, or join them into one file."""

import ast
import contextlib
import inspect
import io
import traceback
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from minigrad.lab.exercises.cells import compiled, plain
from minigrad.lab.experiments.text import corpus
from minigrad.lab.own_engine import driver

Steps = Sequence[Sequence[str]]
FILE_NAME = "my_engine.py"
MARKER = "# Exercise {}: your answer\n"  # as in a workbook, so that the file can be graded
HEADER = f'''"""My autograd engine, built in chapter 20 of the minigrad book. It needs NumPy alone.

    python {FILE_NAME}            trains a recurrent network on the book's text
    python {FILE_NAME} any.txt    trains it on yours

Or `from {FILE_NAME.removesuffix(".py")} import *`, and build another model.
"""'''


class StepError(Exception):
    """A step is missing, or fails. The message says which, and where."""


@contextlib.contextmanager
def running(steps: Steps) -> Iterator[None]:
    """Inside, what the steps print is dropped, and what they raise is traced to its step."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            yield
    except (Exception, SystemExit) as error:
        raise StepError(_explain(error, steps)) from None


def _explain(error: BaseException, steps: Steps) -> str:
    unwritten = [number for number, code in steps if _is_unwritten(code)]
    if isinstance(error, NotImplementedError) and unwritten:
        return f"Your engine is not finished. Still to write: {', '.join(unwritten)}."
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    what = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        places, what = [(error.filename or "", error.lineno)], error.msg
    for number, line in reversed(places):
        if any(number == step[0] for step in steps):
            return f"Step {number} fails at line {line} ({what}). Run its check to see more."
    return f"Your engine does not give what training needs ({what}). Run each step's check."


def load(steps: Steps) -> dict[str, Any]:
    """The names that the steps define. They run as if imported, so their trials are skipped."""
    if not steps:
        raise StepError("Your steps are not here. Write them in the built book, or the workbook.")
    engine: dict[str, Any] = {"__name__": "engine"}
    with running(steps):
        for number, code in steps:
            exec(compiled(code, number), engine)
    for name, number in (("Tensor", "20.1"), ("Adam", "20.8"), ("train_step", "20.9")):
        if name not in engine:
            raise StepError(f"Step {number} should define {name}, but does not.")
    return engine


def one_file(steps: Steps) -> tuple[str, str]:
    """The engine as a program that trains it, and a sentence or two about that file."""
    with running(steps):
        parts = {number: _without_trial(plain(code), number) for number, code in steps}
        futures = {name for _, code in steps for name in _futures(plain(code))}
    header = HEADER + "".join(f"\n\nfrom __future__ import {name}" for name in sorted(futures))
    sections = [MARKER.format(number) + code for number, code in parts.items()]
    loop = inspect.getsource(driver).partition("\n")[2].strip()
    text = "\n\n\n".join(
        [
            header,
            *sections,
            f"# ---- From the book: a training loop, and a text to learn\n\n{loop}",
            f"BOOK_TEXT = {corpus()!r}",
            'if __name__ == "__main__":\n    command_line(globals(), BOOK_TEXT)\n',
        ]
    )
    lines = sum(code.count("\n") + 1 for code in parts.values())
    note = f"{FILE_NAME} holds {lines} lines from your steps, then a training loop and its text."
    for number, code in parts.items():
        if "minigrad" in _packages(code):
            note += f" Step {number} imports minigrad: take that out, to run on NumPy alone."
    if unwritten := [n for n, code in parts.items() if _is_unwritten(code)]:
        note += f" Still to write: {', '.join(unwritten)}."
    return text, note


def file_for_page(send: Callable[[str], None], steps: Steps) -> dict[str, str]:
    try:
        text, note = one_file(steps)
    except StepError as error:
        return {"note": str(error)}
    return {"name": FILE_NAME, "text": text, "note": note}


def _without_trial(code: str, number: str) -> str:
    """A step without its `__main__` block, a workbook's first line, or what must open a file."""
    lines = code.split("\n")
    for node in reversed(ast.parse(code, number).body):
        is_trial = isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'"
        if is_trial or (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
            del lines[node.lineno - 1 : node.end_lineno]
    return "\n".join(lines).removeprefix(MARKER.format(number)).strip()


def _futures(code: str) -> Iterator[str]:
    for node in ast.parse(code).body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            yield from (alias.name for alias in node.names)


def _is_unwritten(code: str) -> bool:
    """Whether a function, as it was last defined, can only reach the starter's `raise`."""
    try:
        nodes = ast.walk(ast.parse(plain(code)))
        scopes = [n for n in nodes if isinstance(n, ast.Module | ast.ClassDef)]
    except SyntaxError:
        return False
    functions = {
        (getattr(scope, "name", ""), node.name): node
        for scope in scopes
        for node in scope.body
        if isinstance(node, ast.FunctionDef)
    }
    return any(
        any(ast.unparse(line).startswith("raise NotImplementedError") for line in function.body)
        and not any(isinstance(node, ast.Return) for node in ast.walk(function))
        for function in functions.values()
    )


def _packages(code: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or "").partition(".")[0]
