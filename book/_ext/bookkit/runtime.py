"""Python in the page: fetch Pyodide, NumPy and the editor, and publish them with the engine.

What cannot be fetched is loaded from its CDN instead, when a reader first needs it.
"""

from __future__ import annotations

import filecmp
import functools
import io
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any

import chardet
from docutils import nodes
from sphinx.application import Sphinx

from bookkit import ROOT

PYODIDE, CODEMIRROR = "314.0.7", "5.65.21"
NUMPY = "2.6.0rc1"  # the first release with a wheel for Pyodide on PyPI
WHEEL = f"numpy-{NUMPY}-cp314-cp314-pyemscripten_2026_0_wasm32.whl"
PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
EDITOR_FILES = ("lib/codemirror.js", "lib/codemirror.css", "mode/python/python.js", "LICENSE")
CDN = {
    "python": f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE}/full/",
    "editor": f"https://cdn.jsdelivr.net/npm/codemirror@{CODEMIRROR}/",
}
DOWNLOADS = ROOT / "_build" / "runtime"
FOLDER = "_runtime"


class FetchError(Exception):
    pass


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
    return ThreadPoolExecutor(1).submit(publish, out / FOLDER, DOWNLOADS)


def publish(target: Path, downloads: Path) -> None:
    """Fill `target`, and write `where.js` there, which tells the pages where each part is."""
    target.mkdir(parents=True, exist_ok=True)
    # By name, Pyodide takes the NumPy that is on its CDN.
    where = {**CDN, "numpy": "numpy", "modules": ".mjs"}
    parts = [("python", f"pyodide-{PYODIDE}-numpy-{NUMPY}", _fetch_python)]
    parts += [("editor", f"codemirror-{CODEMIRROR}", _fetch_editor)]
    for part, name, fetch in parts:
        try:
            _fetch_once(downloads / name, fetch)
        except FetchError as error:
            print(
                f"The exercises' {part} was not fetched: {error}.\n  The book works without it. "
                f"Exercises will load it from {CDN[part]} on first use.",
                flush=True,
            )
            continue
        shutil.copytree(downloads / name, target / name, copy_function=_copy, dirs_exist_ok=True)
        where[part] = f"{name}/"
        if part == "python":
            where |= {"numpy": f"{name}/{WHEEL}", "modules": ".js"}
    (target / "engine.zip").write_bytes(engine_archive())
    (target / "where.js").write_text(f"minigradPython.where = {json.dumps(where)};\n", "utf-8")


def _copy(source: str, target: str) -> None:
    """A stock nginx does not know `.mjs`, and a browser refuses a module of an unknown type."""
    path = Path(target)
    path = path.with_suffix(".js") if path.suffix == ".mjs" else path
    if not path.is_file() or not filecmp.cmp(source, path):  # a reader may be loading it
        shutil.copy2(source, path)


def engine_archive() -> bytes:
    """minigrad, with the text that its models learn from."""
    paths = sorted(p for p in (ROOT / "minigrad").rglob("*") if p.suffix in (".py", ".txt"))
    files = {path.relative_to(ROOT).as_posix(): path for path in paths}
    decoder = Path(chardet.__file__).parent  # for chapter 15's logs
    parts = sorted(path for path in decoder.rglob("*") if path.suffix in (".py", ".bin"))
    files |= {path.relative_to(decoder.parent).as_posix(): path for path in parts}
    licence = next(f for f in metadata.files("chardet") or [] if f.name == "LICENSE")
    files[f"{decoder.name}/LICENSE"] = Path(licence.locate())
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, path in files.items():
            archive.writestr(zipfile.ZipInfo(name), path.read_bytes(), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _fetch_once(folder: Path, fetch: Callable[[Path], None]) -> None:
    """The folder appears whole or not at all, so one that is there can be trusted."""
    if folder.is_dir():
        return
    print(f"Fetching {folder.name}, for the exercises", flush=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch, "partial")
        partial.mkdir()
        fetch(partial)
        if not folder.is_dir():  # another build may have got there first
            partial.rename(folder)


def _fetch_python(folder: Path) -> None:
    _from_npm(f"pyodide@{PYODIDE}", PYODIDE_FILES, folder)
    platform = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"]
    options = ["--no-deps", "--only-binary=:all:", "--retries=1", "--disable-pip-version-check"]
    pip = [sys.executable, "-m", "pip", "download", f"numpy=={NUMPY}", *platform, *options]
    _run("pip", pip, folder)
    if not (folder / WHEEL).is_file():
        raise FetchError(f"pip did not deliver {WHEEL}")


def _fetch_editor(folder: Path) -> None:
    _from_npm(f"codemirror@{CODEMIRROR}", EDITOR_FILES, folder)


def _from_npm(package: str, names: tuple[str, ...], folder: Path) -> None:
    npm = shutil.which("npm")
    if npm is None:
        raise FetchError("npm is not installed (it comes with Node.js)")
    _run("npm", [npm, "pack", package, "--fetch-retries=0", "--loglevel=error"], folder)
    try:
        (download,) = folder.glob("*.tgz")
        with tarfile.open(download) as archive:
            for name in names:
                member = archive.extractfile(f"package/{name}") or io.BytesIO()
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(member.read())
    except (ValueError, KeyError, EOFError, tarfile.TarError) as error:
        raise FetchError(f"npm's {package} cannot be unpacked ({error})") from None
    download.unlink()


def _run(tool: str, command: list[str], folder: Path) -> None:
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, timeout=180)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise FetchError(f"{tool} did not finish ({type(error).__name__})") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise FetchError(f"{tool} failed ({said})")
