"""`==` and `!=`: values, as in NumPy, and identity where a list of variables asks."""

import copy
import operator
import tracemalloc

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import as_slices, assert_same, f16, f32, grad

both_operators = pytest.mark.parametrize("op", [operator.eq, operator.ne])


@both_operators
@pytest.mark.parametrize("make", [mg.constant, mg.Variable, as_slices])
@pytest.mark.parametrize("wrap", [list, tuple, f32, mg.constant, mg.Variable, as_slices])
def test_entry_by_entry_on_either_side(op, make, wrap):
    x, y = f32([5, 0, 2]), f32([5, 1, 2])
    assert_same(op(make(x), wrap(y)), op(x, y))
    assert_same(op(wrap(y), make(x)), op(x, y))


@both_operators
@pytest.mark.parametrize("number", [0, 0.0, False, np.float64(0), np.int8(0), mg.constant(0)])
def test_with_a_number(op, number):
    x = f32([5, 0, np.nan])
    assert_same(op(mg.constant(x), number), op(x, 0))
    assert_same(op(number, mg.constant(x)), op(x, 0))


def test_masks_as_students_write_them():
    ids, x = mg.constant([5, 0, 0]), mg.constant([1.0, 0.0])
    assert float(mg.reduce_sum(mg.cast(ids != 0, np.float32))) == 1
    assert_same(mg.where(x == 0, 9.0, x), f32([1, 9]))
    assert float(mg.reduce_mean(np.array([1, 1]) == x)) == 0.5
    assert float((mg.argmax([[1, 2], [4, 3]], 1) == mg.constant([1, 1])).mean()) == 0.5
    assert_same(grad(lambda w: w * (w != x), [1.0, 1.0]), f32([0, 1]))
    assert_same(~(x == x * x), np.array([False, False]))
    assert_same(copy.deepcopy(x == x), np.array([True, True]))


def test_a_counter_is_compared_with_a_number_by_value():
    step = mg.Variable(3)
    assert step == 3 and step != 4 and not step == 4 and step in [1, 3]  # noqa: SIM201
    with pytest.raises(ValueError, match="ambiguous"):
        bool(mg.ones(2) == 1)


def test_the_truth_of_two_tensors_is_about_their_values():
    predicted, labels = mg.argmax([[1, 2], [4, 3], [0, 1]], 1), mg.constant([1, 1, 1])
    assert sum(1 for p, y in zip(predicted, labels) if p == y) == 2
    assert sum(1 for p, y in zip(predicted, labels) if p != y) == 1
    assert mg.Variable(2.0) == mg.constant(2.0) == mg.Variable(2.0)
    nan = mg.constant(np.nan)
    assert nan != nan
    with pytest.raises(ValueError, match=r"\.all\(\).*`is`"):
        bool(labels == labels)


def test_lists_and_dicts_find_a_variable_by_identity():
    others = [None, "text", mg.Variable([0.0, 0.0]), mg.Variable(np.zeros(3)), mg.Variable(1)]
    for x in (mg.Variable(2.0), mg.Variable([0.0, 0.0]), mg.Variable(np.ones((5, 7)))):
        assert x not in others and [*others, x].index(x) == len(others)
        assert x == x and x != others[3] and not x != x  # noqa: SIM202
    a, b = mg.Variable(1.0), mg.Variable(1.0)
    assert {a: 1, b: 2}[b] == 2 and len({a, b, a}) == 2


def test_whether_weights_have_moved_is_not_answered_by_identity():
    w = mg.Variable([1.0, 2.0])
    with pytest.raises(ValueError, match="`is`"):
        bool(w != copy.deepcopy(w))


@both_operators
def test_where_values_and_identity_disagree_it_is_refused(op):
    step, optimizer, nan = mg.Variable(0), mg.train.SGDOptimizer(1.0), mg.Variable(np.nan)
    for a, b in [(step, optimizer.iterations), (mg.Variable([1.0]), mg.Variable(1.0)), (nan, nan)]:
        with pytest.raises(ValueError, match=r"`is`.*mg\.equal"):
            bool(op(a, b))
        assert_same(op(a, b), op(a.numpy(), b.numpy()))


def test_a_search_of_a_list_compares_no_entries():
    column, row = mg.Variable(mg.ones((3000, 1))), mg.Variable(mg.ones(3000))
    tracemalloc.start()
    try:
        assert column not in [row]
        assert tracemalloc.get_traced_memory()[1] < 100_000  # the mask would be 9,000,000 bytes
    finally:
        tracemalloc.stop()


def test_a_mask_keeps_the_values_of_its_time():
    v = mg.Variable([1.0, 2.0])
    mask = v == mg.Variable([1.0, 0.0])
    v.scatter_update([0], [7.0])
    assert_same(mask, np.array([True, False]))


def test_shapes_that_do_not_broadcast_fail_as_a_value():
    mask = mg.Variable(mg.ones(2)) == mg.Variable(mg.ones(3))
    for _ in range(2):
        with pytest.raises(ValueError, match="broadcast"):
            mg.reduce_sum(mask)


def test_the_functions_always_compare_values():
    a, b = mg.Variable(1.0), mg.Variable(1.0)
    assert mg.equal(a, b) and not mg.not_equal(a, b)
    assert_same(mg.not_equal([1, 2], 2), np.array([True, False]))
    assert_same(np.equal(a, 1), np.True_)


def test_all_and_any_ask_about_the_values():
    a, b = mg.constant([[1, 2], [1, 3]]), mg.constant([1, 2])
    assert (a == b).any() and not (a == b).all() and (b == b + 0).all() and not (b != b + 0).any()
    assert_same((a == b).all(1), np.array([True, False]))
    assert_same((a != b).any(0), np.array([False, True]))


def test_rounding_does_not_make_different_numbers_equal():
    assert mg.constant(0.1) == 0.1
    assert mg.constant(f16(0)) != 1e-9 and mg.constant(f16(np.inf)) > 1e5
    assert mg.constant(2**24 + 1) != float(2**24)
    assert mg.not_equal(mg.constant(2049), mg.constant(f16(2048)))
