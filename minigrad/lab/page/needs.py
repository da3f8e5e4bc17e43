"""What a chapter's cell needs from the cells above it, worked out from their names.

A folded cell is taken statement by statement, which leaves its figures and claims behind. A
visible one may hold anything that a reader wrote, so it is taken whole or not at all.
"""

import ast
import re
import symtable
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from minigrad.lab.exercises.cells import plain, tables

ANY = "*"  # what a star import gives


@dataclass
class Piece:
    """A visible cell, or one statement of a folded one."""

    cell: int
    whole: bool
    statements: list[ast.stmt]
    gives: set[str] = field(default_factory=set)
    surely_gives: set[str] = field(default_factory=set)  # not under an `if` or in a loop
    variables: set[str] = field(default_factory=set)  # what it gives, but for imports and defs
    changes: set[str] = field(default_factory=set)  # as in `a[0] = 1` or `np.random.seed(0)`
    calls: set[str] = field(default_factory=set)  # as in `a.append(1)`: a change, but of no module
    reads: set[str] = field(default_factory=set)  # before it has given them itself
    reads_later: set[str] = field(default_factory=set)  # when its functions are called


def needed(earlier: Sequence[tuple[str, bool]], code: str) -> list[Piece]:
    """What must run before `code`, in order. Each of `earlier` is code, and whether it is visible.

    The earlier cells' assertions count for nothing, so compile the pieces without them.
    """
    pieces = [piece for i, cell in enumerate(earlier) for piece in _pieces(i, *cell)]
    last = len(pieces)
    pieces += _pieces(len(earlier), code, True, asserts=True)
    variables = {name for piece in pieces for name in piece.variables}
    for piece in pieces:
        piece.changes |= piece.calls & variables

    def sources(name: str, before: int) -> Iterator[int]:
        """The pieces that made `name` what it is there."""
        for i in reversed(range(before)):
            if {name, ANY} & pieces[i].gives or name in pieces[i].changes:
                yield i
            if name in pieces[i].surely_gives:
                return

    def under(i: int) -> Iterator[int]:
        piece = pieces[i]
        for name in piece.reads:
            yield from sources(name, i)
        for name in piece.reads_later:  # it may be called at any time from here on
            yield from sources(name, i + 1)
            yield from (j for j in range(i, last) if name in pieces[j].gives | pieces[j].changes)
        # Whoever holds a variable can change it, as `optimizer.minimize(loss)` changes a model.
        for j in range(i + 1, last) if piece.whole else ():
            held = piece.variables & (pieces[j].reads | pieces[j].reads_later)
            if pieces[j].whole and any(i in sources(name, j) for name in held):
                yield j

    found, waiting = {last}, [last]
    while waiting:
        new = set(under(waiting.pop())) - found
        found |= new
        waiting += new
    return [pieces[i] for i in sorted(found - {last})]


def _pieces(cell: int, code: str, whole: bool, asserts: bool = False) -> list[Piece]:
    try:
        body = ast.parse(plain(code)).body
        return [
            _read(Piece(cell, whole, part), asserts)
            for part in ([body] if whole else [[s] for s in body])
        ]
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # It may give any name that it assigns to. Running it will say what is wrong.
        assigned = re.findall(r"(?m)^(?:(?:def|class|import|from) .*|.*?=)", code)
        return [Piece(cell, True, [], gives=set(re.findall(r"\w+", " ".join(assigned))))]


def _read(piece: Piece, asserts: bool) -> Piece:
    def give(name: str, known: set[str]) -> None:
        piece.gives.add(name)
        known.add(name)

    def visit(node: ast.AST, known: set[str]) -> None:
        """In the order in which Python runs it. `known` has the names that are surely given."""
        children = list(ast.iter_child_nodes(node))
        match node:
            case ast.Assert() if not asserts:
                return
            case ast.Name(name, ast.Store()):
                give(name, known)
                piece.variables.add(name)
            case ast.Name(name) | ast.AugAssign(ast.Name(name)) if name not in known:
                piece.reads.add(name)
            case ast.alias(name, alias):
                give(alias or name.partition(".")[0], known)
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                children.reverse()
            case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
                piece.changes.update(_owner(node))
            case ast.Expr(ast.Call(ast.Attribute() as method)):
                is_setter = method.attr.startswith(("seed", "set"))
                (piece.changes if is_setter else piece.calls).update(_owner(method))
            case ast.For(target, iterable):
                children, known = [iterable, target, *children[2:]], {*known}
            case ast.If() | ast.While() | ast.Try() | ast.Match():
                for child in children:
                    visit(child, {*known})
                return
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                children, known = sorted(children, key=lambda c: isinstance(c, ast.expr)), {*known}
            case ast.comprehension(target, iterable, conditions):
                visit(iterable, known)
                known |= {part.id for part in ast.walk(target) if isinstance(part, ast.Name)}
                children = [*conditions]
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef() | ast.Lambda():
                outer, *inner = tables(symtable.symtable(ast.unparse(node), "<cell>", "exec"))
                piece.reads |= {
                    s.get_name() for s in outer.get_symbols() if s.is_referenced()
                } - known
                shared = [s for table in inner for s in table.get_symbols() if s.is_global()]
                piece.reads_later |= {s.get_name() for s in shared}
                piece.gives |= {s.get_name() for s in shared if s.is_assigned()}
                if not isinstance(node, ast.Lambda):
                    give(node.name, known)
                return
        for child in children:
            visit(child, known)

    for statement in piece.statements:
        visit(statement, piece.surely_gives)
    return piece


def _owner(node: ast.expr) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []
