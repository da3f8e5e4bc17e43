"""What people bring from NumPy and PyTorch either works, or gets an error with our spelling."""

import array
import collections

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_close, assert_same, f16, f32, f64, grad, normal


@pytest.mark.parametrize("name", ["sum", "mean", "max", "min"])
@pytest.mark.parametrize("options", [{}, {"axis": -1}, {"axis": (0,), "keepdims": True}])
def test_reductions_are_methods_too(name, options):
    x = normal(2, 3)
    assert_close(getattr(mg.constant(x), name)(**options), getattr(x, name)(**options))


def test_item_gives_a_python_number():
    items = [mg.constant(x).item() for x in (2.5, [3], True)]
    assert items == [2.5, 3, True] and list(map(type, items)) == [float, int, bool]


def test_logic_on_masks():
    a, b = np.array([True, True, False, False]), np.array([True, False, True, False])
    for x, y in [(mg.constant(a), mg.constant(b)), (a, mg.constant(b)), (mg.constant(a), list(b))]:
        assert_same(x & y, a & b)
        assert_same(x | y, a | b)
        assert_same(x ^ y, a ^ b)
    assert_same(~mg.constant(a), ~a)
    assert_same(True & mg.constant(a), a)
    with pytest.raises(TypeError, match="brackets"):
        _ = mg.ones(2) > 0 & mg.ones(2) < 1


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("backward", "gradients"),
        ("grad", "gradients"),
        ("requires_grad", "gradients"),
        ("detach", "stop_gradient"),
        ("masked_fill", "where"),
        ("unsqueeze", "expand_dims"),
        ("softmax", r"nn\.softmax"),
    ],
)
def test_a_pytorch_attribute_names_ours(name, ours):
    with pytest.raises(AttributeError, match=rf"no \.{name}\..*mg\.{ours}"):
        getattr(mg.Variable(1.0), name)


@pytest.mark.parametrize(
    "function",
    [
        *[mg.Tensor.sum, mg.Tensor.mean, mg.Tensor.max, mg.Tensor.min, mg.norm, mg.argmax],
        *[mg.reduce_sum, mg.reduce_mean, mg.reduce_max, mg.reduce_min, mg.logsumexp],
        *[mg.concat, mg.stack, mg.split, mg.gather, mg.expand_dims],
        *[mg.nn.softmax, mg.nn.log_softmax],
    ],
)
def test_dim_is_answered_with_axis(function):
    with pytest.raises(TypeError, match=f"{function.__name__} takes axis=, not dim="):
        function(mg.ones(2), dim=0)


def test_more_of_pytorchs_habits():
    x = mg.constant(normal(2, 3, 4))
    assert_same(x.transpose(2, 0, 1), x.numpy().transpose(2, 0, 1))
    with pytest.raises(TypeError, match=r"swapaxes\(1, 2\)"):
        x.transpose(1, 2)
    with pytest.raises(AttributeError, match="reshape"):
        x.view(-1)
    with pytest.raises(AttributeError, match="minimize"):
        mg.train.AdamOptimizer().zero_grad()


def test_keepdim_is_answered_with_keepdims():
    with pytest.raises(TypeError, match="keepdims=, not keepdim="):
        mg.ones(2).sum(axis=0, keepdim=True)


@pytest.mark.parametrize("make", [mg.zeros, mg.ones])
def test_sizes_must_come_as_one_tuple(make):
    with pytest.raises(TypeError, match=rf"mg\.{make.__name__}\(\(2, 3\)\)"):
        make(2, 3)
    assert make(2, int).dtype == int


class Column:
    """An array from another library, such as a pandas Series."""

    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return np.array(self.values, dtype)


@pytest.mark.parametrize("make", [lambda ids: array.array("q", ids), collections.deque, Column])
def test_any_array_like_index_counts_its_repeats(make):
    assert_close(grad(lambda x: x[make([1, 1, 1])], [1.0, 1.0]), [0, 3])
    assert_close(grad(lambda x: x[:, make([1, 1, 1])], [[1.0, 1.0]]), [[0, 3]])


def test_anything_with_an_index_method_is_one_number():
    class One:
        def __index__(self):
            return 1

    assert_close(mg.constant([5.0, 7.0])[One()], 7)
    with pytest.raises(IndexError):
        mg.ones(2)[{}]


class TestNumbersThatDoNotFit:
    @pytest.mark.parametrize("wrap", [int, float, f32, lambda n: [n], mg.constant])
    def test_the_answer_fits_although_the_number_does_not(self, wrap):
        x = mg.constant(f16([6e4]))
        assert_same(x / wrap(100000), f16([0.6]))
        assert_same(wrap(100000) - x, f16([4e4]))
        assert_same(grad(lambda x: x / wrap(100000) * 1000, x), f16([0.01]))

    def test_a_number_that_is_too_small(self):
        assert_same(mg.constant(f16([6e4])) * 1e-8, f16([6e-4]))
        assert_same(mg.constant(f16([6e4])) * -1e-7, f16([-6e-3]))  # it has only one digit

    def test_float32(self):
        assert_close(mg.constant(1e30) * 1e-50, 1e-20)
        assert_close(mg.constant([1e30, 1.0]) / f64([1e50, np.inf]), [1e-20, 0])
        assert (mg.constant(1e30) / 1e50).dtype == np.float32

    @pytest.mark.parametrize("value", [2**31, -(2**31) - 1, np.int64(2**31), mg.constant(2**31)])
    def test_an_integer_never_wraps_round(self, value):
        v = mg.Variable(7, dtype=np.int32)
        for store in (v.assign, lambda n: mg.constant(n, np.int32), lambda n: mg.cast(n, np.int32)):
            with pytest.raises(OverflowError, match="does not fit int32"):
                store(value)
        assert int(v) == 7

    def test_the_last_integer_that_fits(self):
        v = mg.Variable([0, 0], dtype=np.int8).assign([-128, 127])
        with pytest.raises(OverflowError):
            v.assign_add(1)
        with pytest.raises(OverflowError):
            mg.cast([1.0, 256.0], np.uint8)
        assert_same(v, np.int8([-128, 127]))
