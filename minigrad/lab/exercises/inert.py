"""Stands in for plots and for Jupyter, where there are none: they cost no marks, and do nothing."""

import dis
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

PACKAGES = {"IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "plotly", "seaborn"}


class Inert:
    """Whatever is asked of it, it gives itself."""

    def _itself(self, *args: Any, **options: Any) -> "Inert":
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _itself

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __iter__(self) -> Iterator["Inert"]:
        """As many as the caller unpacks, for `figure, (left, right) = plt.subplots(1, 2)`."""
        frame = sys._getframe(1)
        step = next(i for i in dis.get_instructions(frame.f_code) if i.offset >= frame.f_lasti)
        return iter([self] * (step.argval if step.opname == "UNPACK_SEQUENCE" else 2))

    def __repr__(self) -> str:
        return "<not drawn here>"


class StandIns:
    """The last of `sys.meta_path`. `tell` hears the name of each package that it stands in for."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self.made: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if name in PACKAGES:
            self._tell(name)
        elif package not in self.made:
            return None
        self.made.append(name)
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = Inert().__getattr__
