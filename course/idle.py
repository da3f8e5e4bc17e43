"""Answers that do nothing. A test that one of them passes earns no partial credit."""

import ast


def answers(starter: str) -> list[str]:
    """The starter, with each unwritten function handing back an argument, all of them, or 0."""
    idle = []
    for result in ("{first}", "{last}", "({each})", "0.0", "None"):
        try:
            tree = ast.parse(starter)
        except SyntaxError:  # which may be the bug to hunt
            break
        for node in filter(_is_unwritten, [*ast.walk(tree)]):
            assert isinstance(node, ast.FunctionDef)
            names = [each.arg for each in node.args.args if each.arg != "self"] or ["None"]
            value = result.format(first=names[0], last=names[-1], each=", ".join(names))
            node.body = ast.parse("pass" if node.name == "__init__" else f"return {value}").body
        if ast.dump(tree) != ast.dump(ast.parse(starter)):
            idle.append(ast.unparse(tree))
    return list(dict.fromkeys(idle))


def _is_unwritten(node: ast.AST) -> bool:
    last = ast.unparse(node.body[-1]) if isinstance(node, ast.FunctionDef) else ""
    return last.startswith("raise NotImplementedError")
