"""Creating and finding variables by name."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core.tensor import Tensor, TensorLike
from ..core.variable import Variable
from ..ops.shapes import Shape
from . import initializers
from .initializers import Initializer
from .store import VariableScope, get_variable_scope, variable_scope


def get_variable(
    name: str,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    initializer: Initializer = None,
    trainable: bool = True,
    constraint: Callable[[Tensor], TensorLike] | None = None,
) -> Any:
    """Create a variable in the current scope or, under `reuse`, find it.

    - `name`: its name within the scope.
    - `shape`: its sizes. Leave it out if `initializer` is an array, or to find a variable.
    - `dtype`: by default float32, or that of an array that is given as `initializer`.
    - `initializer`: a value, or a function of the shape such as those in `mg.initializers`. By
      default the scope's, or else `glorot_uniform`.
    - `trainable`, `constraint`: as in `Variable`.

    Returns the variable, or whatever the scope's `custom_getter` makes of it.
    """
    return _get(None, name, shape, dtype, initializer, trainable, constraint)


def model_variable(
    name: str,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
    initializer: Initializer = None,
    trainable: bool = True,
    constraint: Callable[[Tensor], TensorLike] | None = None,
) -> Any:
    """`get_variable` for what a model needs to predict, trained or not. Layers use it.

    - `name`, `shape`, `dtype`, `initializer`, `trainable`, `constraint`: as in `get_variable`.

    Returns the variable, which `model_variables` now lists.
    """
    store = get_variable_scope().store
    return _get(store._model, name, shape, dtype, initializer, trainable, constraint)


def local_variable(
    initial_value: TensorLike, name: str | None = None, dtype: DTypeLike | None = None
) -> Variable:
    """Make a variable for this run alone, such as a counter. It is neither trainable nor global.

    - `initial_value`: a number, a list, an array or a tensor.
    - `name`, `dtype`: as in `Variable`.

    Returns the variable, which `local_variables` now lists.
    """
    store = get_variable_scope().store
    variable = Variable(initial_value, name, trainable=False, dtype=dtype)
    store._local.add(variable)
    return variable


def _get(collection: set[Variable] | None, name: str, *settings: Any) -> Any:
    scope = get_variable_scope()
    getter: Callable[..., Any] = functools.partial(_find_or_create, scope, collection)
    if scope.custom_getter is not None:
        getter = functools.partial(scope.custom_getter, getter)
    named = dict(zip(["shape", "dtype", "initializer", "trainable", "constraint"], settings))
    if named["initializer"] is None:
        named["initializer"] = scope.initializer
    return getter(scope.full_name(name), **named)


def _find_or_create(
    scope: VariableScope,
    collection: set[Variable] | None,
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    **options: Any,
) -> Variable:
    if shape is not None:
        shape = tuple(shape) if np.iterable(shape) else (shape,)
    variable = scope.store.variables.get(name)
    if variable is not None:
        _check_reuse(scope, variable, shape, dtype)
    elif scope.reuse is True:
        raise ValueError(
            f"variable '{name}' does not exist, so it cannot be reused. "
            "Check its name, create it first, or pass reuse=mg.AUTO_REUSE."
        )
    else:
        value = _start(scope, name, shape, dtype, initializer)
        with variable_scope(VariableScope(scope.store)):  # the name has its prefix already
            variable = Variable(value, name, **options)
    if collection is not None:
        collection.add(variable)
    return variable


def _check_reuse(scope: VariableScope, variable: Variable, shape: Any, dtype: Any) -> None:
    if not scope.reuse:
        raise ValueError(
            f"variable '{variable.name}' already exists. To share it, pass reuse=True or "
            "reuse=mg.AUTO_REUSE to its scope or layer. For a separate one, use another name."
        )
    if shape is not None and shape != variable.shape:
        raise ValueError(
            f"variable '{variable.name}' has shape {variable.shape}, so it cannot be reused with "
            f"shape {shape}. Check the input's size or, for a separate one, use another name."
        )
    if dtype is not None and np.dtype(dtype) != variable.dtype:
        raise ValueError(
            f"variable '{variable.name}' has dtype {variable.dtype}, so it cannot be reused with "
            f"dtype {np.dtype(dtype)}. If a layer asked for it, cast the input: "
            f"mg.cast(x, np.{variable.dtype})."
        )


def _start(scope: VariableScope, name: str, shape: Any, dtype: Any, initializer: Any) -> Any:
    if dtype is None and (initializer is None or callable(initializer) or shape is not None):
        dtype = getattr(initializer, "dtype", np.float32)
    if initializer is None:
        floating = np.dtype(dtype).kind == "f"
        initializer = initializers.glorot_uniform if floating else initializers.zeros
    try:
        value = initializers.initial_value(initializer, shape, dtype, scope.store.rng)
    except ValueError as error:
        raise ValueError(f"cannot create variable '{name}': {error}") from error
    if shape is not None and value.shape != shape:
        raise ValueError(f"variable '{name}' has shape {shape}, but its initializer {value.shape}.")
    return value


def in_scope(variable: Variable, scope: str) -> bool:
    """Whole parts of the name must match: 'rnn' holds 'rnn/kernel', but not 'rnn2/kernel'."""
    return not scope or f"{variable.name}/".startswith(f"{scope.rstrip('/')}/")


def _listed(scope: str | VariableScope | None) -> tuple[Any, list[Variable]]:
    if isinstance(scope, VariableScope):
        store, prefix = scope.store, scope.name
    else:
        store, prefix = get_variable_scope().store, scope or ""
    return store, [v for v in store.variables.values() if in_scope(v, prefix)]


def global_variables(scope: str | VariableScope | None = None) -> list[Variable]:
    """List all but the store's local variables: the model's share of a checkpoint.

    - `scope`: a scope or its name, to list only the variables under it.

    Returns them in the order they were made.
    """
    store, variables = _listed(scope)
    return [v for v in variables if v not in store._local]


def trainable_variables(scope: str | VariableScope | None = None) -> list[Variable]:
    """List the store's trainable variables.

    - `scope`: a scope or its name, to list only the variables under it.

    Returns them in the order they were made.
    """
    return [v for v in global_variables(scope) if v.trainable]


def local_variables(scope: str | VariableScope | None = None) -> list[Variable]:
    """List the variables that `local_variable` made.

    - `scope`: a scope or its name, to list only the variables under it.

    Returns them in the order they were made.
    """
    store, variables = _listed(scope)
    return [v for v in variables if v in store._local]


def model_variables(scope: str | VariableScope | None = None) -> list[Variable]:
    """List the variables that `model_variable` or a layer made.

    - `scope`: a scope or its name, to list only the variables under it.

    Returns them in the order they were made.
    """
    store, variables = _listed(scope)
    return [v for v in variables if v in store._model]
