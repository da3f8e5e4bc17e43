"""Publish Python and the editor beside the pages. If one cannot be had, the book still reads."""

from __future__ import annotations

import filecmp
import functools
import json
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from runtime import Unavailable, fetching, packing

FOLDER = "_runtime"
WITHOUT = {
    "python": "The book can be read, but its exercises and live figures will not run",
    "editor": "Answers are typed in plain boxes",
}


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", begin)
    app.connect("build-finished", finish)


def begin(app: Sphinx, doctree: nodes.document) -> None:
    if _uses_python(app.env.metadata[app.env.docname]):
        _publishing(Path(app.outdir))


def finish(app: Sphinx, error: Exception | None) -> None:
    if not error and any(map(_uses_python, app.env.metadata.values())):
        _publishing(Path(app.outdir)).result()


def _uses_python(page: dict[str, Any]) -> bool:
    return "python.js" in page.get("scripts", [])


@functools.cache
def _publishing(out: Path) -> Future[None]:
    """Begun at the first page that needs it, so that the downloads do not hold up the build."""
    return ThreadPoolExecutor(1).submit(publish, out / FOLDER)


def publish(target: Path) -> None:
    """Fill `target`, and write `where.js` there, which tells the pages where each part is."""
    target.mkdir(parents=True, exist_ok=True)
    where = {}
    for part in WITHOUT:
        try:
            folder = packing.python() if part == "python" else fetching.fetched(fetching.EDITOR)
            if part == "python":
                _copy(packing.engine(), target / "engine.zip")
        except Unavailable as error:
            advice = f"{WITHOUT[part]}, until a later build fetches it."
            print(f"The exercises' {part} is missing: {error}.\n  {advice}", flush=True)
            continue
        shutil.copytree(folder, target / folder.name, copy_function=_copy, dirs_exist_ok=True)
        where[part] = f"{folder.name}/"
    (target / "where.js").write_text(f"minigradPython.where = {json.dumps(where)};\n", "utf-8")
    for old in target.iterdir():
        if old.is_dir() and f"{old.name}/" not in where.values():
            shutil.rmtree(old)


def _copy(source: str | Path, target: str | Path) -> None:
    if not Path(target).is_file() or not filecmp.cmp(source, target):  # a reader may be loading it
        shutil.copy2(source, target)
