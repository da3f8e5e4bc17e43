"""Questions about the graph, such as which variables a loss trains."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .backprop import ancestors
from .inbox import Inbox
from .moved import Moved
from .tensor import Tensor, clock, identity, is_recording, record, setting
from .variable import Variable

CUTS_THE_GRAPH = "Look on the way to the loss for .numpy(), mg.stop_gradient or mg.no_grad()."


def variables_to_train(losses: list[Tensor], var_list: Any) -> list[Variable]:
    """`var_list` without repeats or, if it is None, the trainable variables behind `losses`."""
    for loss in losses:
        if not isinstance(loss, Tensor):
            raise TypeError(
                f"loss must be a tensor that minigrad computed, not {loss!r:.60}. {CUTS_THE_GRAPH}"
            )
    if var_list is None:
        var_list = [x for x in ancestors(losses) if isinstance(x, Variable) and x.trainable]
    variables = list(dict.fromkeys([var_list] if hasattr(var_list, "shape") else var_list))
    if not variables:
        raise ValueError(
            "there is no trainable variable to update. Compute the loss from float "
            f"mg.Variables. {CUTS_THE_GRAPH}"
        )
    return variables


def messages(node: Tensor, g: Any) -> list[Any]:
    """What `node` adds to the gradient of each of its inputs, when its own is the array `g`."""
    inbox, sent = Inbox(create_graph=False), []
    with setting(is_recording, True):  # a custom rule may need a graph of its own
        for i, source in enumerate(node._inputs):
            inbox.add(source, node._rules[i](g, node._value, *node._seen), sender=node)
            sent.append(inbox.total(source))
    return sent


def variables_beside(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> list[Variable]:
    """The trainable variables that reach `outputs` by another way than through `inputs`."""
    given, start = set(inputs), max((x._order for x in inputs), default=-1) + 1
    inside = [node for node in ancestors(outputs, start) if node not in given]
    outside = {x for node in inside for x in node._inputs if x._order < start} - given
    older = [node for node in inside if node._order < start]
    nodes = dict.fromkeys([*ancestors([*outside, *older]), *inside])
    return [node for node in nodes if isinstance(node, Variable) and node.trainable]


def call_apart(
    function: Callable[[Tensor], Tensor], x: Tensor
) -> tuple[Tensor, dict[Tensor, Tensor]]:
    """`function(x)` as a graph of its own, and the other float tensors that it used.

    Each of those comes with the leaf that takes its place in that graph.
    """
    start = next(clock)
    y = identity(function(x))
    used: dict[Tensor, Tensor] = {}
    for node in ancestors([y], start):
        for source in node._inputs:
            if isinstance(source, Variable | Moved):
                used[source] = source
            elif source._order < start and source is not x and source not in used:
                # A stand-in ends the graph here, so that no path is counted twice later.
                used[source] = record("stop_gradient", source._value)
                used[source]._order = source._order  # it must be older than its users
        node._inputs = [used.get(source, source) for source in node._inputs]
    return y, {source: leaf for source, leaf in used.items() if source.dtype.kind == "f"}


@contextmanager
def as_they_were(read: dict[Tensor, Tensor], others: Iterable[Variable]) -> Iterator[None]:
    """Give variables the values that were `read`, and then undo what the block does to any."""
    now = {x: (x._value, x._undo) for x in [*read, *others] if isinstance(x, Variable)}
    try:
        for x in now.keys() & read.keys():
            x._value = read[x]._value
        yield
    finally:
        for x, (value, undo) in now.items():
            x._value, x._undo = value, undo
