"""One tensor, clipped by its norm, through every door that the engine has for it."""

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import as_slices, assert_close, assert_same, dense, f16, f32, f64


def paired(g):
    return [(g, mg.Variable(np.zeros_like(dense(g)), name="w"))]


def through_an_optimizer(g, c):
    pairs = paired(g)
    clip = mg.clipping.GlobalNorm(c)
    mg.train.GradientDescentOptimizer(1.0, clip=clip, on_nonfinite="apply").apply_gradients(pairs)
    return -pairs[0][1]


def as_a_variable(g, c):
    v = mg.Variable(dense(g))
    inner = mg.train.GradientDescentOptimizer(1.0)
    zeros = np.zeros_like(dense(g))
    gradient = as_slices(zeros) if isinstance(g, mg.IndexedSlices) else zeros
    mg.train.VariableClippingOptimizer(inner, {v: [1]}, c).apply_gradients([(gradient, v)])
    return v


KEEP_SPARSE = {
    "clip_by_norm": mg.clip_by_norm,
    "clip_by_norm, rows": lambda g, c: mg.clip_by_norm(g, c, axes=[1]),
    "clip_by_global_norm": lambda g, c: mg.clip_by_global_norm([g], c)[0][0],
    "clip_gradient_norms": lambda g, c: mg.clip_gradient_norms(paired(g), c)[0][0],
    "GlobalNorm": lambda g, c: mg.clipping.GlobalNorm(c)(paired(g))[0][0],
    "PerTensorNorm": lambda g, c: mg.clipping.PerTensorNorm(c)(paired(g))[0][0],
    "chain": lambda g, c: mg.clipping.chain(mg.clipping.GlobalNorm(c))(paired(g))[0][0],
}
DOORS = KEEP_SPARSE | {
    "clip=": through_an_optimizer,
    "VariableClippingOptimizer": as_a_variable,
    "MaxNorm": lambda g, c: mg.train.MaxNorm(c, axis=1)(mg.constant(dense(g))),
    "embedding_lookup": lambda g, c: mg.nn.embedding_lookup(dense(g), [0], max_norm=c),
}


@pytest.fixture(params=DOORS)
def door(request):
    return DOORS[request.param]


@pytest.fixture(params=[mg.constant, as_slices], ids=["dense", "sparse"])
def form(request):
    return request.param


@pytest.mark.parametrize(
    ("row", "c", "expected"),
    [
        pytest.param(f32([3, -4]), 1, [0.6, -0.8], id="plain"),
        pytest.param(f32([3e20, 4e20]), 1, [0.6, 0.8], id="squares overflow"),
        pytest.param(f64([3e200, 4e200]), 1, [0.6, 0.8], id="float64 squares overflow"),
        pytest.param(f32([2.4e38, 3.2e38]), 1, [0.6, 0.8], id="the norm overflows"),
        pytest.param(f32([3e-30, 4e-30]), 1e-30, [6e-31, 8e-31], id="squares underflow"),
        pytest.param(f32([3e-22, 4e-22]), 1e-22, [6e-23, 8e-23], id="squares are subnormal"),
        pytest.param(f64([3e-200, 4e-200]), 1e-200, [6e-201, 8e-201], id="float64 underflow"),
        pytest.param(f32([3e30, 4e30]), 1e-30, [6e-31, 8e-31], id="the factor underflows"),
        pytest.param(f64([3e200, 4e200]), 1e-200, [6e-201, 8e-201], id="float64 factor"),
        pytest.param(f32([3e30, 4e30]), 1e30, [6e29, 8e29], id="entry times threshold overflows"),
        pytest.param(f16([300, 400]), 1, [0.6, 0.8], id="float16"),
        pytest.param(f16([48000, 64000]), 1e-3, [6e-4, 8e-4], id="float16 norm overflows"),
        pytest.param(f64([1.2e308, 1.6e308]), 1, [0.6, 0.8], id="the float64 norm overflows"),
    ],
)
def test_over_the_threshold(door, form, row, c, expected):
    result = door(form(row[None]), c)
    assert dense(result).dtype == row.dtype
    assert_close(result, [expected], rtol=2 * np.finfo(row.dtype).eps)


@pytest.mark.parametrize(
    ("row", "c"),
    [
        pytest.param(f32([3e-7, 4e-7]), 1e-6, id="no epsilon"),
        pytest.param(f32([3, 4]), 5, id="exactly at it"),
        pytest.param(f32([0.1, 0.7]), 49, id="c times 1/c is not 1"),
        pytest.param(f32([3e20, 4e20]), np.inf, id="infinite threshold"),
        pytest.param(f32([3, 4]), 1e60, id="threshold beyond float32"),
        pytest.param(f16([300, 400]), 1e6, id="threshold beyond float16"),
        *[pytest.param(f32([0, 0]), c, id=f"zeros at {c}") for c in (1, np.inf)],
        pytest.param(f64([1.2e308, 1.6e308]), np.inf, id="no limit on a norm that overflows"),
        pytest.param(f32([]), 1, id="empty"),
    ],
)
def test_at_or_under_the_threshold_nothing_changes(door, form, row, c):
    assert_same(door(form(row[None]), c), row[None])


@pytest.mark.parametrize("bad", [np.inf, -np.inf, np.nan])
@pytest.mark.parametrize("c", [1, np.inf])
def test_a_norm_that_is_not_finite_makes_everything_nan(door, form, bad, c):
    assert np.isnan(dense(door(form(f32([[bad, 1, 0]])), c))).all()


@pytest.mark.parametrize("name", DOORS)
def test_a_threshold_of_zero_gives_zeros_unless_a_clipper_would_train_with_it(name, form):
    for row, expected in [([3, 4], [0, 0]), ([0, 0], [0, 0]), ([np.inf, 1], [np.nan] * 2)]:
        if name in ("GlobalNorm", "PerTensorNorm", "chain", "clip="):
            with pytest.raises(ValueError, match="clip=None"):
                DOORS[name](form(f32([row])), 0)
        else:
            assert_same(DOORS[name](form(f32([row])), 0), f32([expected]))


@pytest.mark.parametrize("c", [-1, np.nan, -np.inf])
def test_bad_thresholds(door, c):
    with pytest.raises(ValueError, match=str(c)):
        door(f32([[3, 4]]), c)


@pytest.mark.parametrize("c", ["1", [1.0, 2.0, 3.0]])
def test_a_threshold_is_one_number(door, c):
    with pytest.raises((TypeError, ValueError), match="number"):
        door(f32([[3, 4]]), c)


@pytest.mark.parametrize("c", [np.float64(1), np.int64(1), f16(1), mg.constant(1.0)], ids=repr)
def test_the_thresholds_type_does_not_leak_into_the_result(door, c):
    assert_same(door(f32([[0, 4]]), c), f32([[0, 1]]))


def test_the_input_is_left_alone(door, form):
    g = form(f32([[3, 4]]))
    door(g, 1)
    assert_same(g, f32([[3, 4]]))


@pytest.mark.parametrize("clip", KEEP_SPARSE.values(), ids=KEEP_SPARSE)
class TestRowsAreSummedFirst:
    def test_repeated(self, clip):
        result = clip(mg.IndexedSlices([[3.0, 4.0]] * 4, [1] * 4, (3, 2)), 10)
        assert isinstance(result, mg.IndexedSlices)
        assert_close(result, [[0, 0], [6, 8], [0, 0]])

    def test_cancelling(self, clip):
        slices = mg.IndexedSlices([[100.0], [1.0], [-100.0]], [0, 1, 0], (2, 1))
        assert_close(clip(slices, 1), [[0], [1]])

    def test_no_rows(self, clip):
        assert_close(clip(mg.IndexedSlices(np.zeros((0, 1)), [], (2, 1)), 1), [[0], [0]])
