"""NumPy gets a tensor's values only where that loses no gradient of a trainable variable."""

import numpy as np
import pytest

import minigrad as mg
from minigrad.core.tensor import values_only
from tests.helpers import assert_close

CUTS = {
    "mean of a list": lambda a, b: np.mean([a, b]),
    "nested": lambda a, b: np.sum([[a], [b]]),
    "array": lambda a, b: np.array((a, b)),
    "asarray": lambda a, b: np.asarray(a),
    "a ufunc of a list": lambda a, b: np.exp([a, b]),
    "an array times a list": lambda a, b: np.ones(2) * [a, b],
    "constant": lambda a, b: mg.constant([a, b]),
    "sparse": lambda a, b: np.asarray(mg.IndexedSlices(a.reshape(-1), [0], (2,))),
}


@pytest.mark.parametrize("shape", [(), (1,)])
@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
def test_a_cut_is_refused_only_where_a_gradient_is_at_stake(cut, shape):
    w = mg.Variable(np.full(shape, 2.0), "w")
    a, b = w * w, 3 * w
    with pytest.raises(TypeError, match=r"'w'.*\.numpy\(\).*mg\.reduce_mean"):
        cut(a, b)
    frozen = mg.Variable(w, trainable=False)
    expected = cut(frozen * frozen, 3 * frozen)
    for context in (mg.no_grad, values_only):
        with context():
            assert_close(cut(a, b), expected)


def test_the_remedy_keeps_the_gradient():
    w = mg.Variable(2.0)
    assert float(mg.gradients(mg.reduce_mean([w * w, 3 * w]) + w, w)[0]) == 4.5
    with values_only():
        assert float(mg.gradients(w * w, w)[0]) == 4


def test_variables_gradients_and_questions_convert():
    w = mg.Variable([3.0, 4.0])
    (g,) = mg.gradients(w * w, w)
    clipped = [mg.clip_by_norm(g, 5), mg.clipping.AGC(1.0)([(g, w)])[0][0]]
    assert np.array([w, g / 2, *clipped]).tolist() == [[3, 4]] * 4
    assert np.allclose(2 * w, [6, 8]) and np.isfinite(2 * w).all()
    assert np.asarray(mg.constant(2 * w)).tolist() == [6, 8]


def test_the_engine_takes_a_computed_tensor_wherever_it_wants_only_a_number():
    w = mg.Variable([3.0, 4.0])
    size, log = mg.norm(w), mg.summary.Recorder()
    log.scalar("size", size), log.statistics("w", 2 * w), log.histogram("h", [size, size])
    assert log["size"] == [5] and log["w/max"] == [8]
    assert_close(mg.clip_by_norm([6.0, 8.0], size), [3, 4])
    assert_close(mg.clip_by_value([6.0, -8.0], -size, size), [5, -5])
    assert_close(mg.IndexedSlices([1.0], [0], (2,)) * size / size, [1, 0])
    assert_close(mg.Variable([size, size]).assign([size, 2 * size]), [5, 10])
    assert_close(mg.random.normal((), size, 0 * size), 5)
    assert mg.train.SGDOptimizer(size).apply_gradients([([size, size], w)], weight=size, loss=size)
    assert_close(w, [-22, -21])
