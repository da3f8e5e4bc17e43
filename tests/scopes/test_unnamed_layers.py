"""Under AUTO_REUSE, layers share weights only by a name that somebody chose."""

import pytest

import minigrad as mg

nn, X = mg.nn, mg.ones((2, 3, 3))
LAYERS = {
    "dense": lambda **name: nn.dense(X, 3, **name),
    "batch_norm": lambda **name: nn.batch_norm(X, **name),
    "layer_norm": lambda **name: nn.layer_norm(X, **name),
    "rms_norm": lambda **name: nn.rms_norm(X, **name),
    "rev_block": lambda **name: nn.rev_block(X, X, *[lambda x: nn.dense(x, 3)] * 2, **name),
    "cell": lambda **name: nn.BasicRNNCell(3, **name)(X[0], mg.zeros((3, 3))),
    "dynamic_rnn": lambda **name: nn.dynamic_rnn(nn.BasicLSTMCell(3, **name), X),
}
every_layer = pytest.mark.parametrize("layer", LAYERS.values(), ids=LAYERS)


@every_layer
def test_a_second_unnamed_layer_is_refused(layer):
    with mg.VariableStore(), mg.variable_scope("model", reuse=mg.AUTO_REUSE):
        layer()
        count = len(mg.global_variables())
        with pytest.raises(ValueError, match="no name.*name="):
            layer()
        layer(name="other"), layer(name="other")
        assert len(mg.global_variables()) == 2 * count


@every_layer
def test_a_scope_that_is_opened_again_finds_its_unnamed_layer(layer):
    with mg.VariableStore():
        counts = set()
        for _ in range(2):
            with mg.variable_scope("model", reuse=mg.AUTO_REUSE):
                layer()
            counts.add(len(mg.global_variables()))
        assert len(counts) == 1


def test_towers_and_a_layers_own_reuse_are_no_way_round():
    with mg.VariableStore(), pytest.raises(ValueError, match="no name"):
        mg.train.towers(lambda x: nn.dense(nn.dense(x, 3), 3).sum(), [X, X])
    with mg.VariableStore(), pytest.raises(ValueError, match="no name"):
        nn.dense(nn.dense(X, 3, reuse=mg.AUTO_REUSE), 3, reuse=mg.AUTO_REUSE)


def test_one_cell_may_run_twice():
    with mg.VariableStore(), mg.variable_scope("model", reuse=mg.AUTO_REUSE):
        cell = nn.BasicRNNCell(3)
        assert (nn.dynamic_rnn(cell, X)[0] == nn.dynamic_rnn(cell, X)[0]).all()
