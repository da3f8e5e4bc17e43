"""Objects whose settings are checked whenever they are set, in a constructor or later."""

import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from .variable import Variable

Check = Callable[[Any, str], Any]  # takes a value and its name, and returns what to keep


def fixed(value: Any, name: str) -> Any:
    """The check of a setting that only the constructor can give."""
    return value


def _is_method_of(owner: object, frame: Any) -> bool:
    is_named_so = hasattr(type(owner), frame.f_code.co_name) and frame.f_code.co_argcount
    return frame.f_locals.get(frame.f_code.co_varnames[0] if is_named_so else "self") is owner


class HasSettings:
    """A subclass lists its checks: `class Momentum(Optimizer, checks={"momentum": fraction})`."""

    _checks: Mapping[str, Check] = {}
    _overruled: tuple[str, ...] = ()

    def __init_subclass__(cls, checks: Mapping[str, Check] = {}) -> None:
        super().__init_subclass__()
        cls._checks = {**cls._checks, **checks}

    if not TYPE_CHECKING:  # a type checker that saw this would let any attribute be set

        def __setattr__(self, name: str, value: Any) -> None:
            if name[0] != "_" and not _is_method_of(self, sys._getframe(1)):
                self._refuse_if_unheeded(name, value)
            check = self._checks.get(name)
            super().__setattr__(name, check(value, name) if check else value)

    def _refuse_if_unheeded(self, name: str, value: Any) -> None:
        """Python would accept `optimizer.lr = 0`, although nothing reads it."""
        kind = type(self).__name__
        if name not in vars(self) and not hasattr(type(self), name):
            import difflib  # slow to load, and seldom needed

            known = self._settings()
            is_a_label = isinstance(value, str | tuple | list | dict)
            if not is_a_label or difflib.get_close_matches(name, known, cutoff=0.7):
                raise AttributeError(f"{kind} has no setting '{name}'. It has {known}.")
        if self._checks.get(name) is fixed:
            raise AttributeError(f"{name} cannot be changed. Make a new {kind}.")
        if name in self._overruled:
            raise AttributeError(f"{name} is set on a wrapper of this {kind}. Change it there.")
        if isinstance(vars(self).get(name), Variable):
            raise AttributeError(f"{name} is a variable. Change it with {name}.assign(value).")

    def _settings(self) -> list[str]:
        return [name for name, check in self._checks.items() if check is not fixed]
