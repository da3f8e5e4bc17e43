"""The variable store, and the scopes that say what a name means inside it."""

from __future__ import annotations

import enum
import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..core.variable import Variable, on_create
from ..names import unused_name
from ..ops.random import Rng
from .initializers import Initializer


class Reuse(enum.Enum):
    AUTO_REUSE = "create the variable if it is absent, and reuse it otherwise"


AUTO_REUSE = Reuse.AUTO_REUSE


class Unchosen(str):
    """The name that a layer has if you give it none."""


class VariableStore:
    """Holds named variables. Open it with `with`, as often as you like: it keeps what it has.

    - `rng`: the seed or generator that initializers draw from, so one seed gives one model.
    """

    def __init__(self, rng: Rng = 0) -> None:
        self.rng = np.random.default_rng(rng)
        self.variables: dict[str, Variable] = {}
        self._local: set[Variable] = set()
        self._model: set[Variable] = set()
        self._template_names: set[str] = set()
        self._numbers: dict[str, int] = {}  # the last one that each name was given
        self._key = os.urandom(16)  # a copy of the store keeps it: see Template

    def __enter__(self) -> VariableStore:
        _push(VariableScope(self))
        return self

    def __exit__(self, *error: object) -> None:
        _pop()


@dataclass
class VariableScope:
    """A prefix for names, and the defaults that `get_variable` uses under it."""

    store: VariableStore
    name: str = ""
    reuse: bool | Reuse = False
    initializer: Initializer = None
    custom_getter: Callable[..., Any] | None = None
    _unnamed: set[str] = field(default_factory=set)  # such layers, since this `with` began

    def reuse_variables(self) -> None:
        """From here to the end of the block, `get_variable` returns existing variables."""
        self.reuse = True

    def full_name(self, name: str) -> str:
        if not isinstance(name, str) or not all(name.split("/")):
            raise ValueError(f"a name must be text such as 'kernel' or 'a/kernel', not {name!r}.")
        return f"{self.name}/{name}" if self.name else name


_open_scopes: ContextVar[tuple[VariableScope, ...]] = ContextVar("open_scopes", default=())


def _push(scope: VariableScope) -> None:
    _open_scopes.set((*_open_scopes.get(), scope))
    on_create.set(_register)


def _pop() -> None:
    _open_scopes.set(_open_scopes.get()[:-1])
    on_create.set(_register if _open_scopes.get() else None)


def _register(variable: Variable) -> None:
    """Give a new variable its scope's prefix, and a number if that name is taken."""
    scope = get_variable_scope()
    store = scope.store
    variable.name = unused_name(scope.full_name(variable.name), store.variables, store._numbers)
    store.variables[variable.name] = variable


def current_scope() -> VariableScope | None:
    scopes = _open_scopes.get()
    return scopes[-1] if scopes else None


def get_variable_scope() -> VariableScope:
    """Returns the innermost open scope, which `variable_scope` can go back to."""
    scope = current_scope()
    if scope is None:
        raise RuntimeError(
            "named variables need a store, and none is open. "
            "Put this code inside `with mg.VariableStore():`."
        )
    return scope


@contextmanager
def variable_scope(
    name: str | VariableScope,
    reuse: bool | Reuse | None = None,
    initializer: Initializer = None,
    custom_getter: Callable[..., Any] | None = None,
) -> Iterator[VariableScope]:
    """Open a scope inside the current one. Its settings hold in nested scopes too.

    - `name`: the prefix for its variables' names; or a scope that you kept, to go back to it.
    - `reuse`: with True, `get_variable` only finds variables. With `AUTO_REUSE` it finds or makes.
    - `initializer`: the default for its variables.
    - `custom_getter`: a function `(getter, name, **settings)` that stands in for `get_variable`,
      and calls `getter` for the variables that it needs.

    Returns a context, for `with`, that gives the scope.
    """
    if reuse not in (None, False, True, AUTO_REUSE):
        raise ValueError(f"reuse is None, True or mg.AUTO_REUSE, not {reuse!r}.")
    if isinstance(name, VariableScope):
        scope = replace(name)
    else:
        outer = get_variable_scope()
        scope = replace(outer, name=outer.full_name(name))
    scope.reuse = reuse or scope.reuse
    if not isinstance(name, Unchosen):
        scope._unnamed = set()
    if initializer is not None:
        scope.initializer = initializer
    if custom_getter is not None:
        scope.custom_getter = _nest(custom_getter, scope.custom_getter)
    _push(scope)
    try:
        yield scope
    finally:
        _pop()


@contextmanager
def layer_scope(name: str, reuse: bool | Reuse | None) -> Iterator[VariableScope]:
    """A scope that no layer shares by accident, and that leaves no half-made layer if it fails."""
    with variable_scope(name, reuse) as scope:
        if scope.reuse is AUTO_REUSE and scope.name in scope._unnamed:
            raise ValueError(
                f"under AUTO_REUSE, two layers with no name would share the weights of "
                f"'{scope.name}'. Give each a name=, and the same one if they are one layer."
            )
        variables, count = scope.store.variables, len(scope.store.variables)
        try:
            yield scope
        except BaseException:
            while len(variables) > count:
                variables.popitem()
            raise
        scope._unnamed.add(scope.name)


def optional_scope(name: str | VariableScope | None, reuse: Any = None) -> Any:
    """`variable_scope`, for code that also works with no store open."""
    if name is None or (isinstance(name, str) and current_scope() is None):
        return nullcontext()
    return variable_scope(name, reuse)


def _nest(inner: Callable[..., Any], outer: Callable[..., Any] | None) -> Callable[..., Any]:
    if outer is None:
        return inner
    return lambda getter, *args, **kwargs: inner(functools.partial(outer, getter), *args, **kwargs)
