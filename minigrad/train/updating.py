"""Running an update rule on one variable: on all of it, on its listed rows, or block by block."""

from collections.abc import Callable, Mapping

import numpy as np

from ..clipping.inputs import Gradient
from ..core.arrays import BLOCK, Array
from ..core.indexed_slices import IndexedSlices
from ..core.state import checked
from ..core.tensor import Tensor
from ..core.variable import Variable, Write
from .memory import MASTER, Slots

Rule = Callable[[Array, Array, Slots], tuple[Array, Slots]]
Kept = Mapping[str, Variable]


def forget_promises(kind: type) -> None:
    """What a class said about its `update` need not hold for the one that a subclass writes."""
    for promise in ("lazy", "entrywise"):
        latest = next(vars(base) for base in kind.__mro__ if {promise, "update"} & {*vars(base)})
        setattr(kind, promise, latest.get(promise, False))


def run_rule(
    rule: Rule, gradient: Gradient, variable: Variable, slots: Kept, lazy: bool, entrywise: bool
) -> list[Write]:
    """The change to `variable`, and then those to its slots."""
    rows, alike = None, all(slot.shape == variable.shape for slot in slots.values())
    if isinstance(gradient, IndexedSlices):
        gradient = gradient.coalesce()
        rows = gradient.indices.numpy() if lazy and alike else None
        gradient = gradient.to_dense() if rows is None else gradient.values
    w, old = read_rows(variable, rows), {name: read_rows(s, rows) for name, s in slots.items()}
    if MASTER in old:  # which has the lost digits, except where the variable was changed since
        master = old.pop(MASTER)
        w = np.where(master.astype(w.dtype) == w, master, w)
    g = read_rows(gradient, None).astype(w.dtype, copy=False)

    if not entrywise:  # it gets copies, so that even `w -= ...` cannot spoil a refused step
        w, new = rule(w.copy(), g.copy(), {name: slot.copy() for name, slot in old.items()})
    elif w.size > 4 * BLOCK and alike:
        w, new = _in_blocks(rule, w, g, old)
    else:
        w, new = rule(w, g, old)
    for name in new.keys() - old.keys():
        raise KeyError(f"update returned the slot {name!r}. Name it in initial_slots too.")
    new = new | {MASTER: w} if MASTER in slots else new
    changes = [(variable, w), *[(slots[name], value) for name, value in new.items()]]
    return [checked(Write(target, value, rows)) for target, value in changes]


def _in_blocks(rule: Rule, w: Array, g: Array, slots: Slots) -> tuple[Array, Slots]:
    """The same result, with every middle step of the rule small enough to stay in the cache."""
    new_w, new = np.empty(w.shape, w.dtype), {}
    height = max(1, BLOCK * len(w) // w.size)
    for start in range(0, len(w), height):
        at = slice(start, start + height)
        new_w[at], parts = rule(w[at], g[at], {name: slot[at] for name, slot in slots.items()})
        for name, part in parts.items():
            if name not in new:
                new[name] = np.empty(w.shape, part.dtype)
            new[name][at] = part
    return new_w, new


def read_rows(t: Tensor, rows: Array | None) -> Array:
    """Some rows, or with None all. Rows are a copy, so the table can be written in place."""
    return t.numpy()[()] if rows is None else t.numpy().take(rows, axis=0)
