"""Reversible layers, which rebuild their inputs on the way back instead of storing them."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NoReturn

import numpy as np

from ..clipping.functions import global_norm
from ..clipping.inputs import map_entries
from ..core.backprop import gradients
from ..core.graph import as_they_were, call_apart
from ..core.settings import count
from ..core.tensor import Tensor, TensorLike, as_tensors, identity, no_grad, record
from ..ops.arithmetic import as_float
from ..ops.control import joint_node, stop_gradient
from ..scopes.store import Reuse, Unchosen, current_scope, layer_scope, optional_scope
from ..scopes.template import Template

Function = Callable[[Tensor], Tensor]


def rev_block(
    x1: TensorLike,
    x2: TensorLike,
    f: Function | Sequence[Function],
    g: Function | Sequence[Function],
    num_layers: int = 1,
    name: str = Unchosen("rev_block"),
    reuse: bool | Reuse | None = None,
) -> tuple[Tensor, Tensor]:
    """Layers of y1 = x1 + f(x2), y2 = x2 + g(y1), in memory that does not grow with their number.

    There is no second derivative. (Gomez et al., 2017)

    - `x1`, `x2`: the two halves of the input.
    - `f`, `g`: functions, or lists with one for each layer. Each layer runs them in a scope of its
      own. They run again in the backward pass, so they must not draw random numbers.
    - `num_layers`: how many layers.
    - `name`, `reuse`: as in `dense`.

    Returns the last layer's y1 and y2.
    """
    layers = count(num_layers, "num_layers")
    fs, gs = ([h] * layers if callable(h) else list(h) for h in (f, g))
    if len(fs) != layers or len(gs) != layers:
        raise ValueError(f"got {len(fs)} f and {len(gs)} g for {layers} layers. Give one a layer.")
    inputs = [identity(as_float(x)) for x in as_tensors([x1, x2])]
    outer = current_scope()

    # Each half-layer maps (a, b) to (b, a + h(b)), which is undone by one subtraction.
    halves: list[Function] = []
    read: dict[Tensor, Tensor] = {}  # whatever else the functions used, and its value at the time
    a, b = map(stop_gradient, inputs)
    with layer_scope(name, reuse) if outer else nullcontext():
        for i in range(layers):
            for label, function in (("f", fs[i]), ("g", gs[i])):
                scope = f"layer_{i}/{label}"
                halves.append(Template(scope, function, unique=False) if outer else function)
                change, used = call_apart(halves[-1], b)
                if change.shape != a.shape:
                    raise ValueError(f"{label} must give shape {a.shape}, not {change.shape}.")
                read |= {x: stop_gradient(x) for x in used}
                a, b = b, stop_gradient(a + change)

    def backward(grad_a: Tensor, grad_b: Tensor) -> list[Any]:
        others = outer.store.variables.values() if outer else ()
        with optional_scope(outer), as_they_were(read, others):
            rebuilt, grads, found = _unwind(halves, (a, b), (grad_a, grad_b))
        _check_rebuilt(rebuilt, inputs, (a, b))
        sources = [*inputs, *read, grad_a, grad_b]
        results = [*grads, *map(found.get, read)]
        rules = [_no_second_derivative] * len(sources)
        return [map_entries(lambda t: record(name, t.numpy(), sources, rules), t) for t in results]

    y1, y2 = joint_node(name, [a, b], [*inputs, *read], backward)
    return y1, y2


def _unwind(
    halves: list[Function], outputs: tuple[Tensor, Tensor], grads: tuple[Tensor, Tensor]
) -> tuple[list[Tensor], list[Tensor], dict[Tensor, Any]]:
    (a, b), (grad_a, grad_b) = outputs, grads
    found: dict[Tensor, Any] = {}
    for half in reversed(halves):
        change, used = call_apart(half, a)
        through, *others = gradients(change, [a, *used.values()], grad_ys=grad_b)
        with no_grad():  # nothing of this layer may outlive it
            a, b = b - change, a
            grad_a, grad_b = grad_b, grad_a if through is None else grad_a + through
            for source, gradient in zip(used, others, strict=True):
                if gradient is not None:
                    found[source] = found[source] + gradient if source in found else gradient
    return [a, b], [grad_a, grad_b], found


def _check_rebuilt(rebuilt: list[Tensor], inputs: list[Tensor], outputs: Sequence[Tensor]) -> None:
    error = float(global_norm([x - y for x, y in zip(rebuilt, inputs, strict=True)]))
    size = float(global_norm(inputs)) or float(global_norm(outputs))
    if error > 30 * float(np.finfo(inputs[0].dtype).eps) ** 0.5 * size:
        raise RuntimeError(
            f"rev_block rebuilt its inputs with a relative error of {error / size:.2g}, so its "
            "gradients would be wrong. Keep randomness out of f and g, or use a wider dtype."
        )


def _no_second_derivative(g: Any, y: Any) -> NoReturn:
    raise RuntimeError("rev_block has no second derivative. Write the layers as a plain loop.")
