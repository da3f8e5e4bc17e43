"""The backward pass: the chain rule, run from the outputs back to the targets.

In the sets and dicts here, tensors are told apart by identity, and not by their values.
"""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from . import boundary  # checks what goes in, and wraps what comes out as tensors
from .inbox import Inbox
from .tensor import Tensor, TensorLike, is_recording, record, setting


def gradients(
    ys: Tensor | Iterable[Tensor],
    xs: Tensor | Iterable[Tensor],
    grad_ys: TensorLike | None = None,
    create_graph: bool = False,
) -> list[Any]:
    """The gradient of the sum of `ys`, for each of `xs`.

    - `ys`: a tensor, usually the loss, or several.
    - `xs`: the tensors to differentiate by. They need not be variables.
    - `grad_ys`: the gradient that each of `ys` starts with: 1, or a number or array of yours.
    - `create_graph`: record the backward pass too, so that its results can be differentiated.

    Returns a list with, for each of `xs`, a `Tensor` of its shape; or `IndexedSlices` if it is a
    variable that was only gathered from; or None if `ys` do not depend on it.
    """
    with setting(is_recording, True):  # even inside no_grad, since a rule may need a graph
        outputs, seeds, targets = boundary.checked(ys, grad_ys, xs)  # a seed is ∂L/∂L = 1
        found = backpropagate(outputs, seeds, targets, create_graph)
        sources = outputs + seeds  # noted on the results, for the guard in path_between
        return boundary.answers([found[x] for x in targets], sources, create_graph)


def backpropagate(
    outputs: list[Tensor], seeds: list[Tensor], targets: list[Tensor], create_graph: bool
) -> dict[Tensor, Any]:
    """Visit each node after all of its users, and pass its gradient on to its inputs."""
    path, found = path_between(targets, outputs), dict.fromkeys(targets)  # each None, for now
    inbox = Inbox(create_graph)  # adds up what each node receives, and undoes broadcasting
    for output, seed in zip(outputs, seeds):
        inbox.add(output, seed, sender=output)  # an error message would name the sender

    for node in reversed(path):
        g = inbox.total(node)
        if node in found:  # it is a target
            found[node] = g
        if g is None or not node._inputs:  # g is None if its users' rules all returned None
            continue
        y, inputs = as_graph(node) if create_graph else (node._value, node._seen)
        for source, rule in zip(node._inputs, node._rules):
            if source in path:
                inbox.add(source, rule(g, y, *inputs), sender=node)
    return found


def path_between(targets: list[Tensor], outputs: list[Tensor]) -> dict[Tensor, None]:
    """The nodes that depend on a target and feed an output, oldest first. No other needs a visit.

    They are the keys of a dict, which keeps their order and can also answer `in` at once.
    """
    oldest = min((x._order for x in targets), default=0)  # nothing older can depend on a target
    nodes = ancestors(outputs, oldest)
    # A guard. For one, it raises at a gradient that was made without create_graph.
    boundary.inspect_leaves([node for node in nodes if not node._inputs], targets, oldest)
    path: dict[Tensor, None] = {}
    reached = set(targets)
    for node in nodes:
        if node in reached or not reached.isdisjoint(node._inputs):  # a target, or made from one
            reached.add(node)
            path[node] = None
    return path


def ancestors(outputs: Iterable[Tensor], oldest: int = 0) -> list[Tensor]:
    """`outputs`, and all that they were computed from since the time `oldest`, oldest first."""
    nodes = list(dict.fromkeys(outputs))
    visited = set(nodes)
    for node in nodes:  # the list grows as we go: recursion would fail on a deep graph
        for source in node._inputs:
            if source not in visited and source._order >= oldest:
                visited.add(source)
                nodes.append(source)
    return sorted(nodes, key=attrgetter("_order"))


def as_graph(node: Tensor) -> tuple[Tensor, list[Tensor]]:
    """A node and its inputs as tensors. A rule that is given these records what it computes.

    That is all there is to a second derivative: the gradient is one more graph to go back through.
    """
    inputs = []
    for source, seen in zip(node._inputs, node._seen):
        if source._value is not seen:  # a variable, which has been assigned since
            # Use the old value, through a node that passes the gradient on to the variable.
            source = record("identity", seen, [source], [lambda g, y: g])
        inputs.append(source)
    return node, inputs
