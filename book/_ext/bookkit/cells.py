"""Put Run and Edit under each visible cell of a chapter, which web/cells.js brings to life."""

from __future__ import annotations

import json
import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from bookkit.live import inert

CHAPTER = re.compile(r"book/\d\d-[^/]+")
OUT_OF_SIGHT = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
TOOLS = (
    '<div class="mg-cell" data-cell="{}"><div class="mg-buttons">'
    '<button type="button" data-do="run">Run</button>'
    '<button type="button" data-do="edit">Edit</button></div></div>'
)


def setup(app: Sphinx) -> None:
    app.connect("source-read", read_cells, priority=900)  # once the outputs are current
    app.connect("doctree-read", add_tools, priority=300)  # before the page's scripts are chosen


def described(notebook: dict[str, Any]) -> dict[int, dict[str, Any]]:
    """Each code cell as the page holds it, by its place in the notebook."""
    cells = {}
    for place, cell in enumerate(notebook["cells"]):
        if cell["cell_type"] == "code":
            visible = not OUT_OF_SIGHT & {*cell["metadata"].get("tags", [])}
            cells[place] = {"id": cell["id"], "code": "".join(cell["source"]), "visible": visible}
            if visible:
                cells[place]["printed"] = "".join(map(_text, cell["outputs"]))
    return cells


def _text(output: dict[str, Any]) -> str:
    if output["output_type"] == "execute_result":
        return "".join(output["data"]["text/plain"]) + "\n"
    return "".join(output.get("text", ""))


def read_cells(app: Sphinx, docname: str, source: list[str]) -> None:
    if CHAPTER.fullmatch(docname) and app.env.doc2path(docname).endswith(".ipynb"):
        app.env.temp_data["cells"] = described(json.loads(source[0]))


def add_tools(app: Sphinx, doctree: nodes.document) -> None:
    cells = app.env.temp_data.get("cells", {})
    boxes = [
        box
        for box in doctree.findall(nodes.container)
        if box.get("nb_element") == "cell_code" and cells.get(box["cell_index"], {}).get("visible")
    ]
    for box in boxes:
        tools = TOOLS.format(list(cells).index(box["cell_index"]))
        if box is boxes[0]:
            data = {"page": f"{app.env.docname}.html", "cells": list(cells.values())}
            tools += f'<div class="mg-cells" hidden>{inert(data)}</div>'
        box.insert(1, nodes.raw("", tools, format="html"))  # between the code and its output
