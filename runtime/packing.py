"""Makes what a page loads. Compiling is most of a start, so what every start needs is bytecode."""

import base64
import contextlib
import hashlib
import json
import shutil
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

from runtime import ROOT, Unavailable, fetching, sandbox
from runtime.fetching import LICENCES, NUMPY, PYODIDE
from runtime.interpreter import Ended

Files = dict[str, bytes]
START = Path(__file__).with_name("start.py")
DECODER = "chardet"  # for chapter 15's logs
# These are compiled, with all that they import. The rest stays as source, which is smaller.
USUAL = """numpy.random numpy.linalg numpy.typing ast contextvars copy csv dataclasses difflib
encodings.ascii encodings.cp437 fractions importlib.readers importlib.resources linecache pathlib
random secrets statistics symtable tempfile textwrap tokenize traceback tracemalloc""".split()  # noqa: SIM905
NOTICE = f"""This folder holds other people's work, with its licences in licences/.

Pyodide {PYODIDE.version}: the Mozilla Public License 2.0. Its source is at
https://github.com/pyodide/pyodide, with that of the libraries that are linked into it.
Python, inside Pyodide: the Python License 2.0.1. Copyright (c) Python Software Foundation.
Emscripten's runtime, inside Pyodide: the MIT License. Copyright (c) Emscripten authors.
NumPy {NUMPY.version}: see licences/numpy/.

Parts of Python's standard library and of NumPy were compiled to bytecode, NumPy's tests and its
tools for building extensions were left out, and two files were renamed from .mjs to .js.
"""


def python() -> Path:
    """The folder of Pyodide and NumPy. Its name changes with what it holds."""
    recipe = repr([PYODIDE, NUMPY, LICENCES]).encode() + Path(__file__).read_bytes()
    return fetching.made_once(f"python-{_digest(recipe + START.read_bytes())}", _fill_python)


def engine() -> Path:
    """A zip of minigrad as it is now, with the text that its models learn from."""
    base, files = python(), _engine_files()

    def fill(folder: Path) -> None:
        path = _write(folder / "engine.zip", files)
        ours = [name for name in files if name.endswith(".py") and not name.startswith(DECODER)]
        compiled = _ask(base, path, "bytecode", [f"/lib/engine.zip/{name}" for name in ours])
        _write(path, files | {f"{name}c": code for name, code in zip(ours, compiled.values())})

    name = f"engine-{_digest(repr([base.name, files]).encode())}"
    for old in fetching.FOLDER.glob("engine-*"):
        if old.name != name and old.stat().st_mtime < time.time() - 86_400:  # or it may be in use
            shutil.rmtree(old, ignore_errors=True)
    return fetching.made_once(name, fill) / "engine.zip"


def _fill_python(folder: Path) -> None:
    with ThreadPoolExecutor() as pool:
        pyodide, wheel, licences = pool.map(fetching.fetched, [PYODIDE, NUMPY, LICENCES])
    for name in PYODIDE.files:
        # A stock nginx does not know `.mjs`, and a browser refuses a module of an unknown type.
        shutil.copyfile(pyodide / name, folder / name.replace(".mjs", ".js"))
    everything = _read(wheel / NUMPY.files[0])
    numpy = {name: data for name, data in everything.items() if _is_needed(name)}
    _write(folder / "numpy.zip", numpy, zipfile.ZIP_STORED)  # for now
    library = _read(folder / "python_stdlib.zip")
    archives = {"/lib/numpy.zip": numpy, "/lib/python314.zip": library}

    starter = _write(folder / "start.zip", {START.name: START.read_bytes()})
    for path, code in _ask(folder, starter, "bytecode_in_use", USUAL).items():
        archive, _, name = path.partition(".zip/")
        if files := archives.get(f"{archive}.zip"):
            del files[name]
            files[f"{name}c"] = code
    starter.unlink()
    _write(folder / "numpy.zip", numpy)
    _write(folder / "python_stdlib.zip", library)
    _write_licences(folder, licences, everything)


def _write_licences(folder: Path, licences: Path, wheel: Files) -> None:
    texts = {"NOTICE.txt": NOTICE.encode()}
    for name in LICENCES.files:
        text = json.loads((licences / name).read_bytes())["licenseText"]
        texts[f"licences/{Path(name).stem}.txt"] = text.encode()
    for name, data in wheel.items():
        if inside := name.partition(".dist-info/licenses/")[2]:
            texts[f"licences/numpy/{inside.removeprefix('numpy/').replace('/', '-')}"] = data
    for name, data in texts.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def _is_needed(name: str) -> bool:
    """Of NumPy's wheel."""
    unused = {"tests", "f2py", "_pyinstaller", "_examples"} & set(name.split("/"))
    return name.endswith((".py", ".so")) and not unused


def _engine_files() -> Files:
    paths = sorted(p for p in (ROOT / "minigrad").rglob("*") if p.suffix in (".py", ".txt"))
    files = {path.relative_to(ROOT).as_posix(): path.read_bytes() for path in paths}
    files |= {START.name: START.read_bytes(), "minigrad/LICENSE": (ROOT / "LICENSE").read_bytes()}
    for file in sorted(metadata.files(DECODER) or []):
        if file.name.startswith("LICENSE"):
            files[f"{DECODER}/{file.name}"] = file.read_binary()
        elif file.parts[0] == DECODER and file.suffix in (".py", ".bin"):
            files[file.as_posix()] = file.read_binary()
    return files


def _ask(base: Path, archive: Path, function: str, names: list[str]) -> Files:
    with contextlib.closing(sandbox.start(base, archive, longest=2**26)) as interpreter:
        try:
            compiled = interpreter.call(f"start:{function}", names)
        except Ended as error:
            raise Unavailable(f"compiling failed ({error!r})") from None
    return {path: base64.b64decode(code) for path, code in compiled.items()}


def _read(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def _write(path: Path, files: Files, method: int = zipfile.ZIP_DEFLATED) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)  # undated
    return path


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
