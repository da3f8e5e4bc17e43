"""Notices, and undoes, an answer's changes to the modules that a verdict rests on."""

import builtins
import functools
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from operator import is_
from types import FunctionType, ModuleType
from typing import Any

BUILTINS = dict(vars(builtins))
globals()["__builtins__"] = BUILTINS  # so that an answer's `builtins.all = ...` blinds nothing here
PACKAGES = ("numpy", "minigrad", "math")  # whose constants count too
LIBRARY = ("builtins", "contextlib", "copy", "functools", "itertools", "operator", "tracemalloc")
MESSENGERS = ("json", "start", "runtime")  # which carry the verdict out
HARMLESS = ("builtins.print", "builtins.input", "builtins.open")
IMMUTABLE = 1 << 8  # the flag of a class that is written in C
MISSING = object()


def guarded() -> list[str]:
    """The loaded modules to seal. Outside the page's Python, one package may patch another."""
    return [name for name in sys.modules if _is_blamed(name) or sys.platform == "emscripten"]


def _is_blamed(name: str) -> bool:
    """Any other change, such as the slip `random.seed = 0`, is only undone."""
    return name.partition(".")[0] in (*PACKAGES, *LIBRARY, *MESSENGERS) and name not in HARMLESS


class Seal:
    """Those modules as they are now, with their classes and their functions' code."""

    def __init__(self, modules: Iterable[str]) -> None:
        found = {name: sys.modules.get(name) for name in modules}
        self._modules = {name: m for name, m in found.items() if isinstance(m, ModuleType)}
        self._owners = [(label, o, dict(vars(o))) for label, o in _owners(self._modules)]
        self._code = [
            (label, name, function, function.__code__)
            for label, _, names in self._owners
            for name, value in names.items()
            if type(function := _inside(value)) is FunctionType
        ]

    def mend(self) -> list[str]:
        """Put back all that was replaced, and name what the answer is to blame for."""
        replaced = []
        for name, module in self._modules.items():
            if sys.modules.get(name) is not module:
                sys.modules[name] = module
                replaced.append(name)
        for label, owner, before in self._owners:
            now = vars(owner)
            if len(now) == len(before) and all(map(is_, now.values(), before.values())):
                continue
            for name in [*before, *(now.keys() - before.keys())]:
                old, new = before.get(name, MISSING), now.get(name, MISSING)
                if old is not new and _matters(label, owner, name, old, new):
                    delattr(owner, name) if old is MISSING else setattr(owner, name, old)
                    replaced.append(f"{label}.{name}")
        for label, name, function, code in self._code:
            if function.__code__ is not code:
                function.__code__ = code
                replaced.append(f"{label}.{name}")
        return [name for name in replaced if _is_blamed(name)]


def replacing(names: list[str]) -> str:
    return f"replaces {', '.join(names[:3])}{' and more' * (len(names) > 3)}"


def _owners(modules: Mapping[str, ModuleType]) -> Iterator[tuple[str, Any]]:
    """Each module, and each class that one of them defines, after its name."""
    for label, module in modules.items():
        yield label, module
        for name, value in list(vars(module).items()):
            is_own = isinstance(value, type) and value.__module__ == label
            if is_own and not value.__flags__ & IMMUTABLE:
                yield f"{label}.{name}", value


def _inside(value: Any) -> Any:
    """NumPy's functions are dispatchers, with the code inside."""
    return value.__wrapped__ if type(value).__name__ == "_ArrayFunctionDispatcher" else value


def _is_code(value: Any) -> bool:
    return callable(value) or isinstance(value, ModuleType) or hasattr(type(value), "__get__")


def _matters(label: str, owner: Any, name: str, old: Any, new: Any) -> bool:
    """Caches and lazy imports change a module too."""
    if old is not MISSING:
        is_constant = label.partition(".")[0] in PACKAGES and not name.startswith("_")
        return is_constant or _is_code(old)
    if isinstance(owner, type):  # a new name matters if it hides another
        return _is_code(new) and any(name in vars(base) for base in owner.__mro__[1:])
    return callable(new) and name in BUILTINS


def replaced_in_this_kernel() -> list[str]:
    """A workbook's answer runs before any seal is made, so a new Python has to say what was."""
    now, original = _described(), _described_by_a_new_python()
    return [label for label, text in now.items() if original.get(label, text) != text]


def _described() -> dict[str, str]:
    modules = {name: sys.modules[name] for name in guarded() if name.startswith(PACKAGES)}
    described = {}
    for label, owner in _owners(modules):
        for name, value in list(vars(owner).items()):
            if not name.startswith("_") or callable(value):
                function = _inside(value)
                file = function.__code__.co_filename if type(function) is FunctionType else ""
                what = getattr(value, "__name__", "") if callable(value) else ""
                parts = [type(value).__name__, what, file]
                described[f"{label}.{name}"] = str(value if type(value) is float else parts)
    return described


@functools.cache
def _described_by_a_new_python() -> dict[str, str]:
    script = (
        f"import json, sys; sys.path[:] = {[str(path) for path in sys.path]!a}\n"
        "import numpy.random, minigrad.lab.checking, minigrad.lab.exercises.seal as seal\n"
        "print(json.dumps(seal._described()))"
    )
    try:
        return json.loads(
            subprocess.run([sys.executable, "-c", script], capture_output=True).stdout
        )
    except (OSError, ValueError):  # a kernel that can start no program
        return {}
