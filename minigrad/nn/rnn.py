"""Running a cell along a batch of sequences."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core.tensor import Tensor, TensorLike
from ..ops.arithmetic import as_float, cast, where
from ..ops.shapes import stack, zeros
from ..scopes.store import Unchosen, optional_scope
from .cells import RNNCell, StepFunction, map_state
from .fused import can_fuse, unroll


def dynamic_rnn(
    cell: RNNCell,
    inputs: TensorLike,
    sequence_length: TensorLike | None = None,
    initial_state: Any = None,
    dtype: DTypeLike | None = None,
    time_major: bool = False,
    scope: str = Unchosen("rnn"),
    *,
    fused: bool = True,
) -> tuple[Tensor, Any]:
    """Run a cell along a batch of sequences.

    - `cell`: such as `BasicLSTMCell(8)`.
    - `inputs`: values of shape (batch, time, features).
    - `sequence_length`: one for each sequence. Past it, the outputs are zero and the state stands
      still; what the padding holds does not matter.
    - `initial_state`: by default, zeros.
    - `dtype`: cast the inputs to this first.
    - `time_major`: inputs and outputs are (time, batch, features).
    - `scope`: the scope around the cell's own.
    - `fused`: without padding, run the library's own cells as one node of the graph, which is
      faster. If false, every operation of every step is a node. The results agree to rounding.

    Returns the outputs at every time, and the last state.
    """
    if not isinstance(cell, RNNCell):
        raise TypeError(f"cell must be one such as mg.nn.BasicRNNCell(8), not {cell!r:.60}.")
    x = as_float(inputs if dtype is None else cast(inputs, dtype))
    if x.ndim != 3:
        raise ValueError(f"inputs must have shape (batch, time, features), not {x.shape}.")
    x = x if time_major else x.swapaxes(0, 1)
    length, batch_size, features = x.shape
    running = _running(sequence_length, length, batch_size)
    if initial_state is None:
        initial_state = cell.zero_state(batch_size, x.dtype)
    state = cell._checked_state(initial_state, batch_size, x.dtype)
    with optional_scope(scope):
        step = cell._build(features, x.dtype)

    if not running.all():
        x = where(running, x, 0)  # a NaN in the padding would otherwise reach the gradient
    if fused and x.size and running.all() and can_fuse(step, x.dtype):
        outputs, state = unroll(step, x, state)
    elif length:
        outputs, state = _unroll(step, x, state, running)
    else:
        outputs = zeros((0, batch_size, cell.output_size), x.dtype)
    return outputs if time_major else outputs.swapaxes(0, 1), state


def _unroll(step: StepFunction, x: Tensor, state: Any, running: np.ndarray) -> tuple[Tensor, Any]:
    outputs = []
    for x_now, alive in zip(x, running, strict=True):
        output, new_state = step(x_now, state)
        if not alive.all():
            output = where(alive, output, 0)
            new_state = map_state(partial(where, alive), new_state, state)
        outputs.append(output)
        state = new_state
    return stack(outputs), state


def _running(sequence_length: Any, length: int, batch_size: int) -> np.ndarray:
    """Whether each sequence is still going, with shape (time, batch, 1)."""
    lengths = (
        np.full(batch_size, length) if sequence_length is None else np.asarray(sequence_length)
    )
    whole = lengths.shape == (batch_size,) and lengths.dtype.kind in "iu"
    if not whole or np.any((lengths < 0) | (lengths > length)):
        raise ValueError(
            f"sequence_length must be {batch_size} whole number(s) from 0 to {length}, one for "
            f"each sequence, not {sequence_length}."
        )
    return (np.arange(length)[:, None] < lengths)[..., None]
