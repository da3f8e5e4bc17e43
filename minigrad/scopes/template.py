"""Functions that make their variables on the first call, and reuse them ever after."""

import functools
from collections.abc import Callable
from typing import Any

from ..core.variable import Variable
from ..names import unused_name
from . import store as scopes
from .store import AUTO_REUSE, VariableScope, VariableStore, current_scope, variable_scope
from .variables import global_variables


class Template:
    """A function with a scope of its own, fixed by where it is first called in each store.

    Called with no store open, it uses the last one that it saw, or makes an unseeded one.
    """

    def __init__(self, name: str, function: Callable[..., Any], unique: bool = True) -> None:
        if not callable(function):
            raise TypeError(f"a template needs a name and then a function, not {function!r}.")
        self.name, self.function, self._unique = name, function, unique
        self._scope: VariableScope | None = None
        # By the store's key, so that a copy of the template finds its own copies of the variables,
        # even while the original store is the open one.
        self._scopes: dict[bytes, VariableScope] = {}
        self._built: set[bytes] = set()

    @property
    def variables(self) -> list[Variable]:
        """The variables in its scope. There are none before the first call."""
        return [] if self._scope is None else global_variables(self._scope)

    @property
    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.trainable]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        outer = current_scope() or self._scope or VariableScope(VariableStore(rng=None))
        key = outer.store._key
        if key not in self._scopes:
            self._scopes[key] = self._claim_scope(outer)
        self._scope, built = self._scopes[key], key in self._built
        store = self._scope.store
        count = len(store.variables)
        try:
            with variable_scope(self._scope, reuse=built):
                result = self.function(*args, **kwargs)
        except BaseException:
            if len(store.variables) > count:  # a second try will meet what this one made
                self._scope.reuse = self._scope.reuse or AUTO_REUSE
            elif not built:
                del self._scopes[key]
                store._template_names.discard(self._scope.name)
            raise
        if built and len(store.variables) > count:
            self._refuse_new_variables(store, count)
        self._built.add(key)
        return result

    def _claim_scope(self, outer: VariableScope) -> VariableScope:
        opened = scopes.optional_scope(None if current_scope() else outer)
        with opened, scopes.layer_scope(self.name, None) as scope:
            if self._unique and not scope.reuse:  # two templates of one name stay apart
                scope.name = unused_name(scope.name, scope.store._template_names)
                scope.store._template_names.add(scope.name)
            return scope

    def _refuse_new_variables(self, store: VariableStore, count: int) -> None:
        for variable in list(store.variables.values())[count:]:
            if variable.trainable:
                del store.variables[variable.name]
                raise ValueError(
                    f"template '{self.name}' made a new variable, '{variable.name}', on a later "
                    "call, so it is not shared. Use mg.get_variable there, not mg.Variable."
                )


def make_template(name: str, function: Callable[..., Any], **settings: Any) -> Template:
    """Wrap a function so that all calls share its variables.

    - `name`: the scope of those variables. A second template of this name gets a number.
    - `function`: gets its variables from `get_variable`, or through layers.
    - `settings`: keyword arguments for every call.

    Returns a function with the same arguments, whose `.variables` lists what it has made.
    """
    return Template(name, functools.partial(function, **settings) if settings else function)
