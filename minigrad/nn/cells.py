"""Recurrent cells: `output, state = cell(inputs, state)` for one step of a sequence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ..core.settings import count
from ..core.tensor import Tensor, TensorLike, as_tensor
from ..core.variable import Variable
from ..ops.arithmetic import as_float, sigmoid, tanh
from ..ops.shapes import concat, split, zeros
from ..scopes.store import Unchosen, variable_scope
from ..scopes.template import Template
from ..scopes.variables import model_variable

StepFunction = Callable[[Tensor, Any], tuple[Tensor, Any]]


class LSTMStateTuple(NamedTuple):
    """An LSTM's state.

    - `c`, `h`: its memory and its output, each of shape (batch, units).
    """

    c: Any
    h: Any


@dataclass(frozen=True)
class Built:
    """A step function, and the weights or inner steps that it uses, which fused.py needs."""

    step: StepFunction
    cell: "RNNCell"
    parts: Sequence[Any]

    def __call__(self, x: Tensor, state: Any) -> tuple[Tensor, Any]:
        return self.step(x, state)


def map_state(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Apply `function` to each tensor of a state, which is nested in tuples as `first` is."""
    if not isinstance(first, tuple):
        return function(first, *others)
    if any(not isinstance(x, tuple | list) or len(x) != len(first) for x in others):
        raise ValueError(f"this state needs {len(first)} parts. Start from cell.zero_state(...).")
    parts = [map_state(function, *group) for group in zip(first, *others, strict=True)]
    return LSTMStateTuple(*parts) if isinstance(first, LSTMStateTuple) else tuple(parts)


class RNNCell:
    """A cell makes its variables where it is first called, and shares them with later calls.

    `cell(inputs, state)` takes one step, and returns the output and the next state. A subclass sets
    `state_size` and `output_size`, and writes `build`.

    - `name`: the scope of its variables.
    """

    state_size: Any
    output_size: int

    def __init__(self, name: str) -> None:
        self._build = Template(name, self.build, unique=False)

    def build(self, input_size: int, dtype: np.dtype) -> StepFunction:
        """Get variables for `input_size` features of `dtype`. Returns the step function."""
        raise NotImplementedError(f"{type(self).__name__} must define build(input_size, dtype).")

    @property
    def variables(self) -> list[Variable]:
        """Its variables. There are none before the first call."""
        return self._build.variables

    def zero_state(self, batch_size: int, dtype: DTypeLike = np.float32) -> Any:
        """A state of zeros, for `batch_size` sequences of `dtype`."""
        return map_state(lambda size: zeros((batch_size, size), dtype), self.state_size)

    def __call__(self, inputs: TensorLike, state: Any) -> tuple[Tensor, Any]:
        x = as_float(inputs)
        if x.ndim != 2:
            raise ValueError(f"a cell takes inputs of shape (batch, features), not {x.shape}.")
        state = self._checked_state(state, len(x), x.dtype)
        return self._build(x.shape[1], x.dtype)(x, state)

    def _checked_state(self, state: Any, batch_size: int, dtype: np.dtype) -> Any:
        def checked(size: int, part: TensorLike) -> Tensor:
            tensor = as_tensor(part, dtype)
            if (tensor.shape, tensor.dtype) != ((batch_size, size), dtype):
                raise ValueError(
                    f"the state is {tensor.dtype} of shape {tensor.shape}, but must be {dtype} of "
                    f"shape {(batch_size, size)}. Start from cell.zero_state(batch_size, dtype)."
                )
            return tensor

        return map_state(checked, self.state_size, state)


def _kernel_and_bias(inputs: int, outputs: int, dtype: np.dtype) -> tuple[Tensor, Tensor]:
    kernel = model_variable("kernel", (inputs, outputs), dtype)
    return kernel, model_variable("bias", outputs, dtype, initializer=0.0)


class BasicRNNCell(RNNCell):
    """h = activation(concat(x, h) @ kernel + bias).

    - `num_units`: the size of h.
    - `activation`: by default, `mg.tanh`.
    - `name`: the scope of its variables.
    """

    def __init__(
        self,
        num_units: int,
        activation: Callable[[Tensor], Tensor] | None = None,
        name: str = Unchosen("basic_rnn_cell"),
    ) -> None:
        super().__init__(name)
        self.state_size = self.output_size = count(num_units, "num_units")
        self.activation: Callable[[Tensor], Tensor] = activation or tanh

    def build(self, input_size: int, dtype: np.dtype) -> StepFunction:
        kernel, bias = _kernel_and_bias(input_size + self.output_size, self.output_size, dtype)

        def step(x: Tensor, h: Tensor) -> tuple[Tensor, Tensor]:
            h = self.activation(concat([x, h], axis=1) @ kernel + bias)
            return h, h

        return Built(step, self, [kernel, bias])


class BasicLSTMCell(RNNCell):
    """An LSTM with state (c, h), and one kernel for its gates in the order i, j, f, o.

    - `num_units`: the size of c and of h.
    - `forget_bias`: added to the forget gate, so that it starts mostly open.
    - `name`: the scope of its variables.
    """

    def __init__(
        self, num_units: int, forget_bias: float = 1.0, name: str = Unchosen("basic_lstm_cell")
    ) -> None:
        super().__init__(name)
        self.output_size, self.forget_bias = count(num_units, "num_units"), float(forget_bias)
        self.state_size = LSTMStateTuple(self.output_size, self.output_size)

    def build(self, input_size: int, dtype: np.dtype) -> StepFunction:
        kernel, bias = _kernel_and_bias(input_size + self.output_size, 4 * self.output_size, dtype)

        def step(x: Tensor, state: LSTMStateTuple) -> tuple[Tensor, LSTMStateTuple]:
            i, j, f, o = split(concat([x, state.h], axis=1) @ kernel + bias, 4, axis=1)
            c = state.c * sigmoid(f + self.forget_bias) + sigmoid(i) * tanh(j)
            h = tanh(c) * sigmoid(o)
            return h, LSTMStateTuple(c, h)

        return Built(step, self, [kernel, bias])


class MultiRNNCell(RNNCell):
    """A stack of cells. The state is a tuple of theirs.

    - `cells`: the layers. Each one's output is the next one's input.
    - `name`: the scope of their variables.
    """

    def __init__(self, cells: Iterable[RNNCell], name: str = Unchosen("multi_rnn_cell")) -> None:
        super().__init__(name)
        self.cells = list(cells)
        if not self.cells or not all(isinstance(cell, RNNCell) for cell in self.cells):
            raise TypeError("MultiRNNCell needs a list of cells, such as [BasicLSTMCell(8)].")
        if len(set(self.cells)) < len(self.cells):
            raise ValueError("one cell is listed twice. Make a new cell for each layer.")
        self.state_size = tuple(cell.state_size for cell in self.cells)
        self.output_size = self.cells[-1].output_size

    def build(self, input_size: int, dtype: np.dtype) -> StepFunction:
        steps = []
        for i, cell in enumerate(self.cells):
            with variable_scope(f"cell_{i}"):
                steps.append(cell._build(input_size, dtype))
            input_size = cell.output_size

        def step(x: Tensor, states: tuple[Any, ...]) -> tuple[Tensor, tuple[Any, ...]]:
            new_states = []
            for layer, state in zip(steps, states, strict=True):
                x, state = layer(x, state)
                new_states.append(state)
            return x, tuple(new_states)

        return Built(step, self, steps)
