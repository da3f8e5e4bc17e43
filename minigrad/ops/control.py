"""Ways to cut or replace a gradient."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any

from ..core.graph import variables_beside
from ..core.indexed_slices import IndexedSlices
from ..core.tensor import Rule, Tensor, TensorLike, as_tensor, identity, record, values_only
from .shapes import concat, split


def stop_gradient(x: TensorLike) -> Any:
    """Cut the graph: no gradient flows back through the result.

    - `x`: any values. Sparse stays sparse.

    Returns the same values, as a constant.
    """
    if isinstance(x, IndexedSlices):
        return x.with_values(stop_gradient(x.values))
    return record("stop_gradient", as_tensor(x).numpy()[()])


def custom_gradient(function: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator that replaces a function's derivative.

    - `function`: takes tensors, and returns `(outputs, backward)`. `backward` gets one gradient for
      each output, and returns one for each positional input. If the function also reads trainable
      variables, `backward` must take `variables=` and return `(input gradients, their gradients)`.

    Returns a function that gives the outputs alone.
    """

    @functools.wraps(function)
    def operation(*args: TensorLike, **options: Any) -> Any:
        inputs = [identity(x) for x in args]  # frozen, in case one is a variable
        with values_only():  # its own derivative is not wanted, so it may use NumPy
            pair = function(*inputs, **options)
        if not isinstance(pair, list | tuple) or len(pair) != 2 or not callable(pair[1]):
            raise TypeError(f"{function.__name__} must return (outputs, backward function).")
        result, backward = pair
        several = isinstance(result, list | tuple)
        outputs = [as_tensor(y) for y in (result if several else [result])]
        variables = variables_beside(inputs, outputs)
        if variables and "variables" not in inspect.signature(backward).parameters:
            raise TypeError(
                f"{function.__name__} reads the variable '{variables[0].name}', which would get no "
                "gradient. Pass it as an input, or let the backward function take variables=."
            )

        def all_gradients(*gs: Tensor) -> list[Any]:
            own, theirs = backward(*gs, variables=variables) if variables else (backward(*gs), [])
            return [*(own if isinstance(own, list | tuple) else [own]), *theirs]

        joined = joint_node(function.__name__, outputs, [*inputs, *variables], all_gradients)
        return tuple(joined) if several else joined[0]

    return operation


def joint_node(
    name: str, outputs: Sequence[Tensor], inputs: Sequence[Tensor], backward: Callable[..., Any]
) -> list[Tensor]:
    """Connect `outputs` to `inputs` through one function that gives all their gradients at once."""
    shapes, sizes = [y.shape for y in outputs], [y.size for y in outputs]

    def unpack(flat: Tensor) -> list[Tensor]:
        return [part.reshape(shape) for part, shape in zip(split(flat, sizes), shapes, strict=True)]

    def all_gradients(g: Any) -> Sequence[Any]:
        results = backward(*unpack(as_tensor(g)))
        if len(results) != len(inputs):
            raise ValueError(
                f"the backward function of {name} gave {len(results)} gradient(s) for "
                f"{len(inputs)} input(s). Give one for each, with None for no gradient."
            )
        return results

    # A node has one value, so several outputs travel through it laid end to end.
    packed = concat([y.reshape(-1) for y in outputs])
    return unpack(record(name, packed.numpy(), inputs, joint_rules(all_gradients, len(inputs))))


def joint_rules(all_gradients: Callable[..., Sequence[Any]], count: int) -> list[Rule]:
    """A rule for each of `count` inputs, from `all_gradients(g, *seen)`, which gives them all."""
    last: list[Any] = [None, None]

    def rule(position: int, g: Any, y: Any, *seen: Any) -> Any:
        if last[0] is not g:  # the node's rules all get the same g, so one call serves them all
            last[:] = g, all_gradients(g, *seen)
        return last[1][position]

    return [functools.partial(rule, position) for position in range(count)]
