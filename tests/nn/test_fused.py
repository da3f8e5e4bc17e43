"""The fused recurrence against the cells that define it."""

import numpy as np
import pytest

import minigrad as mg
from minigrad.core.backprop import ancestors
from minigrad.nn.cells import map_state
from tests.helpers import dense

CELLS = {
    "tanh": lambda: mg.nn.BasicRNNCell(3),
    "relu": lambda: mg.nn.BasicRNNCell(3, mg.relu),
    "lstm": lambda: mg.nn.BasicLSTMCell(3, forget_bias=0.7),
    "stack": lambda: mg.nn.MultiRNNCell([mg.nn.BasicLSTMCell(2), mg.nn.BasicRNNCell(3)]),
}


def is_fused(outputs):
    return any(node.operation in ("rnn", "lstm") for node in ancestors([outputs]))


def everything(make, fused, length, dtype, scale=1):
    """Outputs, last states, and first and second derivatives by the inputs, states and weights."""
    rng, targets, last = np.random.default_rng(0), [], []

    def draw(*shape):
        targets.append(mg.Variable(rng.normal(size=shape), dtype=dtype))
        return targets[-1]

    with mg.VariableStore():
        cell = make()
        start = map_state(lambda size: draw(2, size), cell.state_size)
        outputs, state = mg.nn.dynamic_rnn(
            cell, scale * draw(2, length, 4), None, start, fused=fused
        )
    assert is_fused(outputs) == fused
    map_state(last.append, state)
    loss = mg.add_n([mg.reduce_sum(mg.sin(y + 1)) for y in [outputs, *last]])
    targets += cell.variables
    for variable in targets:
        variable.assign(variable + 1)  # the gradient is still that at the old values
    first = mg.gradients(loss, targets)
    again = mg.gradients(loss, targets, create_graph=True)
    second = mg.gradients(mg.global_norm(again), targets)
    return [outputs, *last, *first, *mg.gradients(loss, targets), *again, *second]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 2e-5)])
@pytest.mark.parametrize("length", [1, 6])
@pytest.mark.parametrize("name", CELLS)
def test_it_agrees_with_the_composed_cell(name, length, dtype, tolerance):
    both = [everything(CELLS[name], fused, length, dtype) for fused in (True, False)]
    for fast, plain in zip(*both, strict=True):
        assert fast.dtype == plain.dtype
        np.testing.assert_allclose(dense(fast), dense(plain), tolerance, tolerance)


def test_saturated_gates_stay_finite_and_quiet():
    both = [everything(CELLS["lstm"], fused, 4, np.float32, scale=1e4) for fused in (True, False)]
    for fast, plain in zip(*both, strict=True):
        assert np.isfinite(fast).all()
        np.testing.assert_allclose(dense(fast), dense(plain), 1e-4, 1e-4)


class Doubling(mg.nn.BasicRNNCell):
    def build(self, input_size, dtype):
        step = super().build(input_size, dtype)
        return lambda x, h: step(2 * x, h)


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (lambda: Doubling(3), {}),
        (lambda: mg.nn.MultiRNNCell([CELLS["lstm"](), mg.nn.BasicRNNCell(3, mg.sigmoid)]), {}),
        (CELLS["lstm"], {"dtype": np.float16}),
        (CELLS["lstm"], {"sequence_length": [5, 2]}),
    ],
)
def test_what_it_does_not_know_is_left_to_the_cell(make, options):
    with mg.VariableStore():
        assert not is_fused(mg.nn.dynamic_rnn(make(), mg.ones((2, 5, 4)), **options)[0])
