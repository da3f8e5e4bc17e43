"""Stands in for plots and for Jupyter, where there are none: they cost no marks, and do nothing."""

import dis
import sys
from collections.abc import Callable, Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

PACKAGES = {"IPython", "ipywidgets", "matplotlib", "mpl_toolkits", "plotly", "seaborn"}
# Often imported from habit. Importing one costs nothing, and using it says that it is missing.
HABITS = {"jax", "keras", "pandas", "scipy", "sklearn", "sympy", "tensorflow", "torch", "tqdm"}


class Inert:
    """Whatever is asked of it, it gives itself."""

    def _itself(self, *args: Any, **options: Any) -> "Inert":
        return self

    __call__ = __getitem__ = __setitem__ = __enter__ = _itself
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _itself
    __rtruediv__ = __floordiv__ = __mod__ = __pow__ = __neg__ = __abs__ = __round__ = _itself
    __lt__ = __le__ = __gt__ = __ge__ = _itself

    # fmt: off
    def __len__(self) -> int: return 0
    def __bool__(self) -> bool: return True
    def __int__(self) -> int: return 0
    def __float__(self) -> float: return np.nan
    def __format__(self, spec: str) -> str: return repr(self)
    # fmt: on

    def subplots(self, nrows: int = 1, ncols: int = 1, squeeze: bool = True, **options: Any) -> Any:
        """A figure's axes. A loop over them often computes too, so it must run as often."""
        axes = np.empty((nrows, ncols), object)
        axes.fill(self)
        return axes.squeeze()[()] if squeeze else axes

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def __iter__(self) -> Iterator["Inert"]:
        """As many as the caller unpacks, for `counts, edges, bars = plt.hist(x)`."""
        frame = sys._getframe(1)
        step = next(i for i in dis.get_instructions(frame.f_code) if i.offset >= frame.f_lasti)
        wanted = sum(divmod(step.argval, 256)) if step.opname.startswith("UNPACK_") else 0
        return iter([self] * wanted)  # `a, *rest, z` counts its two sides in two bytes

    def __repr__(self) -> str:
        return "<not drawn here>"


class Missing:
    """Any name in a package that is not here."""

    def __init__(self, package: str) -> None:
        self._package = package

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if self._package == "tqdm" and name in ("tqdm", "trange"):  # a progress bar only draws
            return lambda *given, **options: range(*given) if name == "trange" else given[0]
        return self

    def __call__(self, *args: Any, **options: Any) -> NoReturn:
        raise ModuleNotFoundError(f"No module named '{self._package}'", name=self._package)


class StandIns:
    """The last of `sys.meta_path`. `tell` hears the name of each package that it stands in for."""

    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell = tell
        self.made: list[str] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if name in PACKAGES:
            self._tell(name)
        elif name not in HABITS and package not in self.made:
            return None
        self.made.append(name)
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        pass

    def exec_module(self, module: ModuleType) -> None:
        package, inert = module.__name__.partition(".")[0], Inert()
        vars(module)["__getattr__"] = (Missing(package) if package in HABITS else inert).__getattr__
        vars(module)["pyplot"] = module  # however it is imported, it has the next line's function
        vars(module)["subplots"] = lambda *size, **more: (inert, inert.subplots(*size, **more))
