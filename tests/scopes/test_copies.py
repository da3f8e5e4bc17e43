"""A copy behaves as its original does, and leaves the open store alone."""

import copy
import pickle

import numpy as np
import pytest

import minigrad as mg
from minigrad.names import unused_name
from tests.helpers import assert_same

both_copies = pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))], ids=["deepcopy", "pickle"]
)


def layer(x):
    return mg.nn.dense(x, 2)


@both_copies
def test_copied_variables_do_not_join_the_store(clone):
    with mg.VariableStore() as store, mg.variable_scope("model"):
        w = mg.get_variable("w", 2)
        (twin,) = clone(mg.trainable_variables())
        mg.Variable(1.0, "later")
    assert list(store.variables) == ["model/w", "model/later"] and twin.name == "model/w"
    assert_same(twin, w)


@both_copies
@pytest.mark.parametrize(
    "make",
    [
        lambda: mg.nn.BasicRNNCell(2),
        lambda: mg.nn.MultiRNNCell([mg.nn.BasicLSTMCell(2), mg.nn.BasicRNNCell(2, mg.relu)]),
        lambda: mg.make_template("layer", layer),
    ],
    ids=["cell", "stack", "template"],
)
def test_a_copied_model_runs_on_its_own_weights(clone, make):
    def run(model):
        x = mg.constant(np.linspace(-1, 1, 24).reshape(2, 3, 4))
        return mg.nn.dynamic_rnn(model, x)[0] if isinstance(model, mg.nn.RNNCell) else model(x)

    with mg.VariableStore() as store:
        before = run(model := make())
        originals, twin = dict(store.variables), clone(model)
        for v in originals.values():
            v.assign(0 * v)
        assert before.numpy().any() and not run(model).numpy().any()
        assert_same(run(twin), before)
    assert store.variables == originals and len(twin.variables) == len(originals)


def test_numbering_does_not_start_again_for_each_name():
    class Counted(set):
        looks = 0

        def __contains__(self, name):
            self.looks += 1
            return super().__contains__(name)

    taken, last = Counted({"w_2"}), {}
    for _ in range(300):
        taken.add(unused_name("w", taken, last))
    assert taken == {"w", *(f"w_{n}" for n in range(1, 301))} and taken.looks < 1500
    taken -= {"w_299", "w_300"}
    assert unused_name("w", taken, last) == "w_299"


def test_an_input_of_another_dtype_is_told_to_cast():
    with mg.VariableStore(), mg.variable_scope("model", reuse=mg.AUTO_REUSE) as scope:
        layer(mg.ones((1, 2)))
        scope.reuse_variables()
        with pytest.raises(ValueError, match=r"cast the input: mg\.cast\(x, np\.float32\)"):
            layer(np.ones((1, 2)))
