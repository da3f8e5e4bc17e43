"""Run, for a chapter's own cells. Each run starts from nothing, so it repeats."""

import ast
import json
from collections.abc import Callable, Sequence
from types import CodeType
from typing import Any

from minigrad.lab.exercises.attempt import Attempt
from minigrad.lab.exercises.cells import plain
from minigrad.lab.page.answers import SOURCE, Printer, line_of
from minigrad.lab.page.needs import Piece, needed


def run(
    send: Callable[[str], None], code: str, earlier: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """Run a cell, after what it needs from those above it.

    - `send`: takes JSON, with what is `printed`, or how many pieces are `done`, `of` how many.
    - `code`: the cell.
    - `earlier`: the `code` of each cell above, and whether it is `visible`.

    Returns the `outcome`, "ran" or "error"; its `plots`; and the places of the cells that it
    `used`. An error has a traceback as `text`, and the place of the `cell` and its `line`.
    """
    pieces = needed([(cell["code"], cell["visible"]) for cell in earlier], code)
    output = Printer(lambda text: send(json.dumps({"printed": text})))
    result = {"outcome": "ran", "plots": output.plots, "used": sorted({p.cell for p in pieces})}
    this = Attempt()

    def failed(error: BaseException, cell: int, name: str) -> dict[str, Any]:
        where = {"cell": cell, "line": line_of(error, name)}
        return {**result, "outcome": "error", "text": this.traceback(error), **where}

    with this.apart(""):
        for done, piece in enumerate(pieces):
            send(json.dumps({"done": done, "of": len(pieces)}))
            name, text = f"earlier cell {piece.cell}", earlier[piece.cell]["code"]
            error = this.run(name, text, "__main__", Printer(), False, _compiler(piece))
            if error is not None:
                return failed(error, piece.cell, name)
        send(json.dumps({"done": len(pieces), "of": len(pieces)}))
        error = this.run(SOURCE, code, "__main__", output, False, _showing_the_last_value)
        return result if error is None else failed(error, len(earlier), SOURCE)


def _compiler(piece: Piece) -> Callable[[str, str], CodeType]:
    def without_assertions(code: str, name: str) -> CodeType:
        source = plain(code) if piece.whole else ast.Module(piece.statements, [])
        return compile(source, name, "exec", dont_inherit=True, optimize=1)

    return without_assertions


def _showing_the_last_value(code: str, name: str) -> CodeType:
    """As a notebook does."""
    tree = ast.parse(plain(code), name)
    if tree.body and isinstance(last := tree.body[-1], ast.Expr) and code.rstrip()[-1] != ";":
        show = ast.parse("__import__('sys').displayhook", mode="eval").body
        for node in ast.walk(show):
            ast.copy_location(node, last)
        last.value = ast.copy_location(ast.Call(show, [last.value], []), last)
    return compile(tree, name, "exec", dont_inherit=True)
