"""The first module that a Python for students' code runs. It needs the standard library alone."""

import base64
import importlib
import json
import marshal
import pkgutil
import sys
import zipimport
from collections.abc import Callable, Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from importlib.util import MAGIC_NUMBER, spec_from_file_location
from typing import Any

Send = Callable[[str], None]
UNCHECKED = (1).to_bytes(4, "little") + bytes(8)  # bytecode that is not compared with its source


def call(name: str, send: Send, parameters: Sequence[Any]) -> str:
    """The result, as JSON, of the function of that dotted name. It gets `send` first."""
    result = pkgutil.resolve_name(name)(send, *parameters)
    return json.dumps(result, separators=(",", ":"))  # by a new encoder, which no answer has met


class Extensions:
    """Imports a zip's compiled modules, which `zipimport` cannot. Unpacking it all is slower."""

    def __init__(self, archive: str) -> None:
        self._archive = zipimport.zipimporter(archive)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        try:
            data = self._archive.get_data(name.replace(".", "/") + EXTENSION_SUFFIXES[0])
        except OSError:
            return None
        with open(f"/lib/{name}.so", "wb") as file:
            file.write(data)
        return spec_from_file_location(name, file.name)


def bytecode(send: Send, paths: Sequence[str]) -> dict[str, str]:
    """Each of those files within a zip, as a .pyc in base 64. Only this Python writes its kind."""
    compiled = {}
    for path in paths:
        source = zipimport.zipimporter(path[: path.index(".zip") + 4]).get_data(path)
        code = marshal.dumps(compile(source, path, "exec", dont_inherit=True))
        compiled[path] = base64.b64encode(MAGIC_NUMBER + UNCHECKED + code).decode()
    return compiled


def bytecode_in_use(send: Send, modules: Sequence[str]) -> dict[str, str]:
    """The same, of all that is loaded once those modules are."""
    for name in modules:
        importlib.import_module(name)
    specs = [getattr(module, "__spec__", None) for module in list(sys.modules.values())]
    zipped = {s.origin for s in specs if s and isinstance(s.loader, zipimport.zipimporter)}
    return bytecode(send, sorted(zipped))
