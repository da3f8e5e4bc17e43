import tracemalloc

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_allclose, assert_array_equal

nn, RNG = mg.nn, np.random.default_rng


def names():
    return [v.name for v in mg.global_variables()]


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-6), (np.float16, 1e-2)])
def test_stacked_lstm_reference(dtype, tolerance):
    cell = nn.MultiRNNCell([nn.BasicLSTMCell(2), nn.BasicLSTMCell(2)])
    with mg.VariableStore(), mg.variable_scope("root", initializer=mg.initializers.constant(0.5)):
        output, state = cell(np.ones((1, 2), dtype), np.full((2, 2, 1, 2), 0.1).tolist())
        assert names() == [
            f"root/multi_rnn_cell/cell_{i}/basic_lstm_cell/{name}"
            for i in (0, 1)
            for name in ("kernel", "bias")
        ]
    found = [float(part[0, 0]) for layer in state for part in (layer.c, layer.h)]
    assert found == pytest.approx([0.689673, 0.448484, 0.398971, 0.240247], abs=tolerance)
    assert output.dtype == dtype and output is state[1].h


CELLS = [
    lambda: nn.BasicRNNCell(2),
    lambda: nn.BasicLSTMCell(2),
    lambda: nn.MultiRNNCell([nn.BasicLSTMCell(3), nn.BasicRNNCell(2)]),
]


@pytest.mark.parametrize("make", CELLS)
def test_sequence_lengths_equal_running_each_alone(make):
    cell, x, lengths = make(), RNG(0).normal(size=(3, 4, 2)), [4, 0, 2]
    x[1], x[2, 2:] = np.nan, np.inf
    outputs, state = nn.dynamic_rnn(cell, x, lengths)
    last = state if isinstance(state, mg.Tensor) else state[-1]
    for i, length in enumerate(lengths):
        h, alone = np.zeros((1, 2)), cell.zero_state(1, np.float64)
        for t in range(length):
            h, alone = cell(x[i : i + 1, t], alone)
            assert_allclose(outputs[i, t], h[0], rtol=1e-12)
        assert_allclose(last[i], h[0], rtol=1e-12)
        assert not outputs[i, length:].numpy().any()
    assert 0 < float(mg.global_norm(mg.gradients(outputs, cell.variables))) < np.inf


@pytest.mark.parametrize("make", CELLS)
def test_rnn_derivatives(make):
    cell = make()
    x = RNG(0).normal(size=(2, 3, 1))
    assert mg.check_gradients(lambda x: nn.dynamic_rnn(cell, x, [3, 2])[0], [x], order=2) < 1e-7


@pytest.mark.parametrize("lengths", [[1], [1, 4], [-1, 1], [1.5, 1]])
def test_bad_lengths(lengths):
    with pytest.raises(ValueError, match="2 whole number.*0 to 3"):
        nn.dynamic_rnn(nn.BasicRNNCell(2), mg.ones((2, 3, 1)), lengths)


def test_dense():
    with mg.VariableStore():
        y = nn.dense([[1.0, -3.0]], 2, mg.relu, kernel_initializer=np.eye(2), bias_initializer=1)
        assert y.numpy().tolist() == [[2, 0]]
        with pytest.raises(ValueError, match="'dense/kernel' already exists"):
            nn.dense(y, 2)


def test_batch_norm():
    x = RNG(0).normal(5, 3, (50, 4, 2))
    with mg.VariableStore() as store:
        y = nn.batch_norm(x, momentum=0.5, epsilon=0).numpy()
        frozen = nn.batch_norm(x, training=False, epsilon=0, reuse=True)
        nn.batch_norm(x * np.nan, reuse=True)
        assert (len(mg.model_variables()), len(mg.trainable_variables())) == (4, 2)
    assert_allclose([y.mean((0, 1)), y.std((0, 1))], [[0, 0], [1, 1]], atol=1e-12)
    mean, variance = x.mean((0, 1)) / 2, (1 + x.var((0, 1))) / 2
    assert_allclose(store.variables["batch_norm/moving_mean"], mean)
    assert_allclose(frozen, (x - mean) / np.sqrt(variance))


def test_batch_norm_in_float16_does_not_overflow():
    with mg.VariableStore():
        y = nn.batch_norm(np.float16([[-3000], [3000]]))
    assert y.dtype == np.float16 and y.numpy().tolist() == [[-1], [1]]


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: lambda shape: np.full(shape, x)])
def test_stochastic_variables(wrap):
    getter = nn.stochastic_variable_getter(0, wrap(2.0), wrap(0.5))
    with mg.VariableStore(), mg.variable_scope("s", custom_getter=getter):
        w = mg.get_variable("w", [3])
        assert names() == ["s/w/loc", "s/w/scale"]
        _, by_scale = mg.gradients(w, mg.trainable_variables())
    noise = RNG(0).standard_normal(3)
    assert_allclose(w, 2 + np.logaddexp(0, 0.5) * noise, rtol=1e-6)
    assert_allclose(by_scale, noise / (1 + np.exp(-0.5)), rtol=1e-6)


def test_saturation_loss():
    x = mg.constant([-1.4, 0.5, 1.0])
    assert float(nn.saturation_loss(x)) == pytest.approx(0.6)
    assert mg.gradients(nn.saturation_loss(x), x)[0].numpy().tolist() == [-1, 0, 1]


def residual(x):
    return 0.2 * nn.dense(x, x.shape[1], mg.tanh)


def plain_stack(a, b, f, g, num_layers):
    for i in range(num_layers):
        with mg.variable_scope(f"rev_block/layer_{i}/f", reuse=True):
            a = a + f(b)
        with mg.variable_scope(f"rev_block/layer_{i}/g", reuse=True):
            b = b + g(a)
    return a, b


@pytest.mark.parametrize("layers", [1, 4, 64])
def test_reversible_gradients_equal_the_plain_stack(layers):
    x1, x2 = (mg.constant(RNG(i).normal(size=(5, 3))) for i in (0, 1))
    with mg.VariableStore():
        table = mg.Variable(RNG(2).normal(size=(4, 3)))
        side = mg.tanh(table[0])  # read by f, and made from a variable that f also reads

        def f(x):
            return residual(x * side + mg.gather(table, [1, 1, 2, 3, 3]))

        def g(x):
            return residual(nn.batch_norm(x))

        y1, y2 = nn.rev_block(x1, x2, f, g, layers)
        made = names()
        nn.rev_block(x1, x2, f, g, layers, reuse=True)
        assert names() == made
        z1, z2 = plain_stack(x1, x2, f, g, layers)
        targets, everything = [x1, x2, *mg.trainable_variables()], mg.global_variables()
    values = [v.assign(v + 1).numpy() for v in everything]  # the old values must be used
    for ours, plain in zip(mg.gradients(y1 * y2, targets), mg.gradients(z1 * z2, targets)):
        assert_allclose(ours, plain, rtol=1e-7, atol=1e-9)
    assert all(np.array_equal(v, value) for v, value in zip(everything, values))


def peak_bytes(stack, layers):
    x = mg.constant(RNG(0).normal(size=(8192, 8)), np.float32)
    with mg.VariableStore(), mg.variable_scope(mg.get_variable_scope(), reuse=mg.AUTO_REUSE):
        nn.rev_block(x[:1], x[:1], residual, residual, layers)
        mg.get_variable_scope().reuse_variables()
        tracemalloc.start()
        try:
            mg.gradients(stack(x, x, residual, residual, layers), mg.trainable_variables())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def test_reversible_memory_is_flat():
    assert peak_bytes(nn.rev_block, 64) < 1.1 * peak_bytes(nn.rev_block, 4)
    assert peak_bytes(plain_stack, 16) > 3 * peak_bytes(plain_stack, 4)


def test_reversible_blocks_refuse_what_they_cannot_do():
    x, rng = mg.ones((2, 2)), RNG(0)
    noisy = nn.rev_block(x, x, lambda h: h * rng.normal(size=2), mg.tanh)
    with pytest.raises(RuntimeError, match="randomness"):
        mg.gradients(noisy, x)
    first = mg.gradients(nn.rev_block(x, x, mg.tanh, mg.tanh), x, create_graph=True)
    with pytest.raises(RuntimeError, match="no second derivative"):
        mg.gradients(first, x)


def test_without_a_store_a_reversible_block_makes_no_throwaway_weights():
    x, shared = mg.ones((1, 2)), mg.make_template("f", residual)
    with pytest.raises(RuntimeError, match="need a store"):
        nn.rev_block(x, x, residual, mg.tanh)
    expected, variables = x + shared(x), shared.variables
    y1, _ = nn.rev_block(x, x, shared, mg.tanh)
    assert_array_equal(y1, expected)
    assert None not in mg.gradients(y1, variables)


def test_cells_without_a_store_start_differently():
    outputs = [nn.dynamic_rnn(nn.BasicRNNCell(4), mg.ones((1, 1, 2)))[0] for _ in range(2)]
    assert not np.array_equal(*outputs)


def test_a_layer_that_fails_leaves_no_variable():
    with mg.VariableStore():
        with pytest.raises(ValueError, match="'dense/bias'"):
            nn.dense(mg.ones((1, 2)), 3, bias_initializer=[1.0, 2.0])
        assert names() == []
