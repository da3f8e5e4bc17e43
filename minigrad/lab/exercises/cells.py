"""A notebook's cells as plain Python, and the names that they take from one another."""

import builtins
import re
import symtable
from collections.abc import Iterator, Sequence
from types import CodeType

TIMED = re.compile(r"(\s*)%time\s+")  # its statement still runs
COMMAND = re.compile(
    r"(\s*(?:[\w.]+(?:\s*,\s*[\w.]+)*\s*=\s*)?)(?:[%!?]|(?:pip|conda) |[\w.]+\?+$)"
)
NOT_PYTHON = re.compile(r"%%(?!(?:time|capture|prun)\b)")  # a magic that takes its whole cell


def plain(code: str) -> str:
    """With Jupyter's magics and `!pip` lines doing nothing. Every line keeps its number.

    Only a line that Python refuses is touched, so `% 2` in a long expression or a string stays.
    """
    lines = code.split("\n")
    first = next((line for line in lines if line.strip() and line[0] != "#"), "")
    if NOT_PYTHON.match(first):
        return ""
    for _ in lines:
        try:
            compile("\n".join(lines), "<cell>", "exec", dont_inherit=True)
            break
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
        except (ValueError, RecursionError, MemoryError):
            break
        if timed := TIMED.match(lines[at]):
            lines[at] = timed[1] + lines[at][timed.end() :]
        elif command := COMMAND.match(lines[at]):
            goes_on, lines[at] = lines[at].endswith("\\"), f"{command[1]}None"
            while goes_on and (at := at + 1) < len(lines):
                goes_on, lines[at] = lines[at].endswith("\\"), ""
        else:
            break
    return "\n".join(lines)


def compiled(code: str, name: str) -> CodeType:
    return compile(plain(code), name, "exec", dont_inherit=True)


def leaned_on(own: Sequence[str], before: Sequence[str]) -> list[int]:
    """Which cells `before` must run first: for each name that `own` lacks, the last to give it."""
    found = [_names(code) for code in own]
    wanted = {name for _, used in found for name in used}.difference(*(given for given, _ in found))
    needed = []
    for number in reversed(range(len(before))):
        if not wanted:
            break
        given, used = _names(before[number])
        if wanted & given or "*" in given:
            needed.append(number)
            wanted = (wanted | used) - given
    return needed[::-1]


def _names(code: str) -> tuple[set[str], set[str]]:
    """The global names that a cell gives, and those that it uses and Python does not have."""
    try:
        top = symtable.symtable(plain(code), "<cell>", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return set(), set()
    symbols = [s for table in tables(top) for s in table.get_symbols() if s.is_global()]
    given = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    given |= set(re.findall(r"(?m)^from \S+ import (\*)", code))
    return given, {s.get_name() for s in symbols if s.is_referenced()} - set(vars(builtins))


def tables(table: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    yield table
    for child in table.get_children():
        yield from tables(child)
