"""Tensors and variables: dtypes, NumPy's manners, and values that never change under you."""

import copy
import operator
import pickle
import tracemalloc

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_close, assert_same, dense, f16, f32, f64

both_kinds = pytest.mark.parametrize("make", [mg.constant, mg.Variable])
BINARY = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]
BINARY += [operator.matmul, mg.maximum, mg.minimum]
BINARY += [
    pytest.param(lambda a, b: mg.where([True, False], a, b), id="where"),
    pytest.param(lambda a, b: mg.concat([a, b], 0), id="concat"),
    pytest.param(lambda a, b: mg.stack([a, b]), id="stack"),
    pytest.param(lambda a, b: mg.add_n([a, b]), id="add_n"),
]


class TestDtypes:
    @both_kinds
    def test_python_floats_become_float32_and_arrays_keep_theirs(self, make):
        assert make(1.0).dtype == make([[1.0, 2]]).dtype == np.float32
        for dtype in (np.float16, np.float32, np.float64):
            assert make(np.ones(2, dtype)).dtype == make(dtype(1)).dtype == dtype
        assert_same(make(0.1, dtype=np.float64), f64(0.1))

    @pytest.mark.parametrize("op", BINARY)
    @pytest.mark.parametrize("other", [[1, 2], [1.0, 2.0], f64([1, 2]), np.array([1, 2])], ids=repr)
    def test_lists_and_arrays_take_the_tensors_dtype(self, op, other):
        for dtype in (f16, f32, f64):
            x = mg.constant(dtype([1, 2]))
            for result in (op(x, other), op(other, x)):
                assert isinstance(result, mg.Tensor) and result.dtype == x.dtype

    def test_a_number_meets_float64_at_full_precision(self):
        assert_same(mg.constant(f64([1])) * 0.1, f64([0.1]))
        assert_same([0.1] * mg.constant(f64([1])), f64([0.1]))

    @pytest.mark.parametrize("op", BINARY)
    def test_two_float_dtypes_raise(self, op):
        with pytest.raises(TypeError, match=r"mg\.cast"):
            op(mg.constant(f32([1, 2])), mg.Variable(f64([1, 2])))

    def test_masks_and_integers_do_not_widen_a_float(self):
        x = mg.constant(f32([-1, 2]))
        assert_same(x * (x > 0), f32([0, 2]))
        assert_same(x * mg.constant([1, 2]), f32([-1, 4]))

    def test_a_float_is_not_rounded_to_meet_an_integer(self):
        assert_same(mg.constant([1, 2]) * 0.5, f32([0.5, 1]))
        assert_close(mg.constant([1, 2]) / 2, [0.5, 1])
        assert_close(mg.reduce_mean([1, 2]), 1.5)
        assert_close(mg.norm([3, 4]), 5)

    def test_operations_on_plain_values_give_float32(self):
        assert mg.exp(1.0).dtype == mg.maximum([1.0], 2.0).dtype == np.float32
        assert mg.where([True], 1.0, 0.0).dtype == np.float32

    @both_kinds
    @pytest.mark.parametrize("value", ["text", None, 1j, [1.0, None], {}])
    def test_only_real_numbers_are_taken(self, make, value):
        with pytest.raises(TypeError):
            make(value)

    def test_a_list_of_tensors_keeps_their_gradients(self):
        x = mg.Variable(3.0)
        assert_close(mg.gradients(mg.reduce_sum([x, x * x]), [x])[0], 7)


@both_kinds
class TestBesideNumpy:
    @pytest.mark.parametrize("name", ["tanh", "exp", "sqrt"])
    def test_a_ufunc_names_its_twin(self, make, name):
        with pytest.raises(TypeError, match=rf"mg\.{name}"):
            getattr(np, name)(make([1.0]))

    @pytest.mark.parametrize("function", [np.sum, np.mean, np.linalg.norm, np.stack])
    def test_other_functions_do_not_swallow_a_tensor(self, make, function):
        with pytest.raises(TypeError, match=r"mg\.|np\.asarray|\.numpy\(\)"):
            function(make([[1.0, 2.0]]))

    def test_conversions(self, make):
        assert_same(np.asarray(make([1.0, 2.0])), f32([1, 2]))
        assert_same(np.asarray(make([1.0]), dtype=np.float64), f64([1]))
        assert isinstance(make(1.0).numpy(), np.ndarray | np.generic)
        assert float(make(2.5)) == 2.5
        assert f"{make(2.5):.2f} {make(1e20):.0e}" == "2.50 1e+20"
        assert "2.5" in f"{make([2.5, 1.0])}" and "2.5" in repr(make(2.5))

    @pytest.mark.parametrize("op", [operator.lt, operator.le, operator.gt, operator.ge])
    def test_order_is_elementwise(self, make, op):
        x = f32([1, 2, 3])
        for other in (2.0, f32([3, 2, 1])):
            assert_same(op(make(x), other), op(x, other))
            assert_same(op(other, make(x)), op(other, x))

    def test_truth(self, make):
        assert make(2.0) > 1 and not make(2.0) < 1
        with pytest.raises(ValueError, match="ambiguous"):
            bool(make([1.0, 2.0]) > 0)

    def test_length_and_iteration(self, make):
        x = make([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
        assert (len(x), x.shape, x.ndim) == (3, (3, 2), 2)
        assert [float(row[1]) for row in x] == [2, 4, 6]
        with pytest.raises(TypeError):
            list(make(1.0))

    def test_indexing_by_a_tensor(self, make):
        x = make([-1.0, 2.0, 3.0])
        assert_close(x[x > 0], [2, 3])
        assert_close(x[mg.constant([2, 0])], [3, -1])
        assert_close(mg.gather(x, mg.constant([2, 0])), [3, -1])

    @pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
    def test_a_copy_is_a_tensor_of_its_own(self, make, clone):
        x = make([2.0])
        y = clone(x)
        assert [float(g[0]) for g in mg.gradients(mg.reduce_sum(x + 3 * y), [x, y])] == [1, 3]


class TestValuesDoNotChange:
    @pytest.mark.parametrize(
        "take",
        [
            mg.constant,
            mg.Variable,
            mg.stop_gradient,
            mg.transpose,
            lambda a: mg.reshape(a, (2,)),
            lambda a: mg.cast(a, a.dtype),
            lambda a: mg.add_n([a]),
            lambda a: mg.split(a, 1)[0],
            lambda a: mg.check_numerics(a, "a"),
            lambda a: mg.clip_by_norm(a, 10.0),
            lambda a: mg.clip_by_global_norm([a], 10.0)[0][0],
            lambda a: mg.IndexedSlices(a, [0, 1], (2,)),
        ],
    )
    def test_incoming_arrays_are_copied(self, take):
        array = f32([1, 2])
        result = take(array)
        array[:] = 0
        assert_same(result, f32([1, 2]))

    def test_a_read_only_view_of_a_writable_array_is_copied_too(self):
        array = f32([1])
        x = mg.constant(np.broadcast_to(array, (2,)))
        array[:] = 0
        assert_close(x, [1, 1])

    @pytest.mark.parametrize(
        ("use", "array"),
        [
            (lambda x, a: x * a, [1.0, 0.0]),
            (lambda x, a: a @ x, [1.0, 0.0]),
            (lambda x, a: x[a], [0]),
            (lambda x, a: x[..., a], [0]),
            (lambda x, a: x[a], [True, False]),
            (lambda x, a: mg.gather(x, a), [0]),
            (lambda x, a: mg.where(a, x, 0.0), [True, False]),
        ],
    )
    @pytest.mark.parametrize("container", [np.array, list])
    def test_a_reused_batch_buffer_does_not_reach_the_graph(self, use, array, container):
        x, buffer = mg.Variable(f64([5, 7])), container(array)
        y = mg.reduce_sum(use(x, buffer))
        buffer[-1] = type(array[0])(1)
        assert_close(mg.gradients(y, [x])[0], [1, 0])

    @both_kinds
    @pytest.mark.parametrize("look", [lambda x: x.numpy(), np.asarray])
    def test_what_comes_out_is_read_only(self, make, look):
        x = make([1.0, 2.0])
        for tensor in (x, x * 2, x[:1]):
            with pytest.raises(ValueError, match="read-only"), mg.no_grad():
                look(tensor)[0] = 9

    @both_kinds
    def test_np_array_gives_a_writable_copy(self, make):
        x = make([1.0])
        np.array(x)[0] = 9
        assert_close(x, [1])

    def test_a_slice_bound_may_be_a_variable_that_moves_on(self):
        x, n = mg.Variable([1.0, 1.0]), mg.Variable(1)
        y = x[:n]
        n.assign(2)
        assert_close(mg.gradients(y, [x])[0], [1, 0])

    def test_augmented_assignment_makes_a_new_tensor(self):
        x = alias = mg.constant([1.0])
        x += 1
        assert_close(alias, [1])
        assert_close(x, [2])


UPDATES = {
    "assign": lambda v: v.assign([[0, 0], [3, 4]]),
    "assign_add": lambda v: v.assign_add([[-1, -2], [0, 0]]),
    "assign_sub": lambda v: v.assign_sub([[1, 2], [0, 0]]),
    "scatter_update": lambda v: v.scatter_update(mg.IndexedSlices(f32([[0, 0]]), [0], (2, 2))),
    "scatter_sub": lambda v: v.scatter_sub(mg.IndexedSlices(f32([[1, 2]]), [0], (2, 2))),
}
OBSERVERS = {
    "numpy": lambda v: v.numpy(),
    "asarray": np.asarray,
    "view of numpy": lambda v: v.numpy()[0],
    "memoryview": lambda v: memoryview(v.numpy()),
    "constant": mg.constant,
    "variable": mg.Variable,
    "copy": copy.copy,
    "stop_gradient": mg.stop_gradient,
    "row": lambda v: v[0],
    "reshape": lambda v: mg.reshape(v, (4,)),
    "transpose": mg.transpose,
    "cast": lambda v: mg.cast(v, np.float32),
    "add_n": lambda v: mg.add_n([v]),
    "gather": lambda v: mg.gather(v, 0),
    "check_numerics": lambda v: mg.check_numerics(v, "v"),
    "clip_by_norm": lambda v: mg.clip_by_norm(v, 100.0),
    "clip_by_global_norm": lambda v: mg.clip_by_global_norm([v], 100.0)[0][0],
    "slices": lambda v: mg.IndexedSlices(v, [0, 1], (2, 2)),
    "with_values": lambda v: mg.IndexedSlices(mg.ones((2, 2)), [0, 1], (2, 2)).with_values(v),
}


@pytest.mark.parametrize("update", UPDATES.values(), ids=UPDATES)
class TestUpdates:
    def variable(self):
        return mg.Variable([[1.0, 2.0], [3.0, 4.0]], name="table")

    def test_the_new_value(self, update):
        v = self.variable()
        update(v)
        assert_same(v, f32([[0, 0], [3, 4]]))

    @pytest.mark.parametrize("observe", OBSERVERS.values(), ids=OBSERVERS)
    def test_whoever_looked_keeps_the_old_value(self, update, observe):
        v = self.variable()
        seen = observe(v)
        before = dense(seen).copy()
        update(v)
        assert_same(seen, before)

    @pytest.mark.parametrize("create_graph", [False, True])
    def test_the_gradient_is_taken_at_the_old_value(self, update, create_graph):
        v = self.variable()
        y = mg.reduce_sum(v**3)
        update(v)
        (first,) = mg.gradients(y, [v], create_graph=create_graph)
        assert_close(first, [[3, 12], [27, 48]])
        if create_graph:
            assert_close(mg.gradients(mg.reduce_sum(first), [v])[0], [[6, 12], [18, 24]])

    def test_uses_before_and_after_both_count(self, update):
        v = self.variable()
        before = v * v
        update(v)
        assert_close(mg.gradients(mg.reduce_sum(before + v * v), [v])[0], [[2, 4], [12, 16]])

    @pytest.mark.parametrize("view", [lambda x: x, lambda x: x[:]], ids=["itself", "a view"])
    def test_the_source_of_the_value_is_left_alone(self, update, view):
        source = mg.constant([[1.0, 2.0], [3.0, 4.0]])
        made, assigned = mg.Variable(source), self.variable()
        assigned.assign(view(source))
        update(made)
        update(assigned)
        assert_close(source, [[1, 2], [3, 4]])


class TestVariable:
    @pytest.mark.parametrize("method", ["assign", "assign_add", "assign_sub"])
    def test_a_wrong_shape_names_the_variable_and_changes_nothing(self, method):
        v = mg.Variable([1.0, 2.0], name="bias")
        with pytest.raises(ValueError, match="bias"):
            getattr(v, method)(np.ones((3, 2)))
        assert_same(v, f32([1, 2]))

    @pytest.mark.parametrize("op", ["iadd", "isub", "imul", "itruediv", "ipow", "imatmul"])
    def test_augmented_assignment_is_refused_since_it_would_drop_the_variable(self, op):
        with pytest.raises(TypeError, match="'kernel'.*assign"):
            getattr(operator, op)(mg.Variable([[1.0]], name="kernel"), [[0.5]])

    def test_assign_copies_and_keeps_the_dtype(self):
        v, array = mg.Variable(f64([0])), f64([0.1])
        v.assign(array)
        array[:] = 9
        v.assign_add([0.1])
        assert_same(v, f64([0.2]))

    def test_an_integer_counter_does_not_drop_fractions_silently(self):
        step = mg.Variable(0, trainable=False)
        step.assign_add(1)
        with pytest.raises(TypeError, match="floats"):
            step.assign_add(0.5)
        assert int(step) == 1

    def test_scatter_sub_sums_repeated_rows(self):
        v = mg.Variable([10.0, 10.0])
        v.scatter_sub(mg.IndexedSlices([1.0, 2.0], [1, 1], (2,)))
        assert_same(v, f32([10, 7]))

    @pytest.mark.parametrize("method", ["scatter_update", "scatter_sub"])
    def test_slices_of_another_shape_are_refused(self, method):
        v = mg.Variable(np.ones((2, 2), np.float32), name="table")
        with pytest.raises(ValueError, match="table"):
            getattr(v, method)(mg.IndexedSlices([[5.0]], [0], (2, 1)))
        assert_close(v, np.ones((2, 2)))

    def test_a_sparse_update_does_not_copy_the_table(self):
        table = mg.Variable(np.zeros((100_000, 8), np.float32))
        table.numpy()  # A look that is over must not cost anything.
        tracemalloc.start()
        try:
            loss = mg.reduce_sum(mg.gather(table, [3, 3, 9]))
            table.scatter_sub(mg.gradients(loss, [table])[0])
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        assert peak < 100_000  # The table has 3,200,000 bytes.
        assert_close(table[3], [-2] * 8)

    def test_scatter_takes_ids_and_rows_too(self):
        v = mg.Variable([10.0, 10.0, 10.0])
        assert_same(v.scatter_update([2, 0, 2], [1, 2, 3]), f32([2, 10, 3]))
        assert_same(v.scatter_sub([[1], [1]], [[1], [2]]), f32([2, 7, 3]))

    def test_a_copied_optimizer_goes_on_alone(self):
        w, optimizer = mg.Variable(0.0), mg.train.MomentumOptimizer(1.0, 0.5)
        optimizer.apply_gradients([(1.0, w)])
        twin, copied = copy.deepcopy((w, optimizer))
        copied.apply_gradients([(1.0, twin)])
        assert (float(w), float(twin)) == (-1, -2.5)
        assert (int(optimizer.iterations), int(copied.iterations)) == (1, 2)


class TestMethods:
    def test_transposing_and_summing(self):
        x = mg.constant([[1.0, 2.0]])
        assert_same(x.T, f32([[1], [2]]))
        assert_same(x.sum(1), f32([3]))

    @pytest.mark.parametrize("make", [f16, f32])
    def test_a_sum_keeps_its_dtype_and_if_asked_its_axes(self, make):
        assert_same(mg.constant(make([[1, 2]])).sum(1, keepdims=True), make([[3]]))

    def test_a_cast_to_integers_rounds_towards_zero(self):
        assert_same(mg.constant([1.7, -1.7]).astype(np.int32), np.int32([1, -1]))

    def test_a_dtype_must_be_real(self):
        with pytest.raises(TypeError, match="real numbers"):
            mg.constant(1.0, np.complex64)

    def test_a_list_of_arrays_keeps_their_dtype(self):
        assert_same(mg.constant([f64([0.1]), f64([0.2])]), f64([[0.1], [0.2]]))

    def test_an_integer_becomes_a_float_only_beyond_int64(self):
        assert mg.constant(2**63 - 1).dtype == np.int64
        assert_same(mg.constant(2**63), f32(2.0**63))

    def test_a_list_of_tensors_is_stacked_if_their_shapes_agree(self):
        assert_same(mg.square([mg.constant([2.0])]), f32([[4]]))
        assert_same(mg.reduce_sum([mg.constant([2.0])], 0), f32([2]))
        with pytest.raises(ValueError, match="cannot stack"):
            mg.reduce_sum([mg.ones(2), mg.ones(1)])

    def test_large_integers_keep_every_digit(self):
        n = mg.constant(2**53 + 1)
        assert int(mg.reduce_sum([n, n])) == 2**54 + 2
        assert int(mg.constant([2**53, 1] + [0] * 2000).sum()) == 2**53 + 1

    def test_a_float16_product_is_float16(self):
        assert_same(mg.constant(f16([[2048, 1, 1]])) @ f16([1, 1, 1]), f16([2050]))


class TestNumpyGuard:
    def test_a_question_keeps_its_options(self):
        x = mg.constant([[1.0, 2.0], [4.0, 3.0]])
        assert np.argmax(x, axis=1).tolist() == np.argmax(x, 1).tolist() == [1, 0]
        assert np.zeros_like(x, np.int8).dtype == np.int8

    @pytest.mark.parametrize(
        "use",
        [
            lambda x: np.add(x, 1),
            lambda x: np.add(f32([1]), x, out=f32([0])),
            lambda x: np.multiply.outer(f32([1]), x),
            np.cumsum,
        ],
    )
    def test_only_a_plain_operator_is_handed_on(self, use):
        with pytest.raises(TypeError, match="Use minigrad's operations,"):
            use(mg.constant([1.0]))

    def test_asarray_does_not_copy(self):
        x = mg.constant([1.0])
        assert np.shares_memory(np.asarray(x, copy=False), x.numpy())
