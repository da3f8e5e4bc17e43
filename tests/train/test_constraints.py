import numpy as np
import pytest

import minigrad as mg
from minigrad.train import (
    AdamOptimizer,
    GradientDescentOptimizer,
    MaxNorm,
    MomentumOptimizer,
    VariableClippingOptimizer,
)
from tests.helpers import as_slices, assert_close, assert_same, dense, f32, normal


def wrapped(variable, dims, max_norm=1.0, inner=None):
    inner = inner or GradientDescentOptimizer(1.0)
    return VariableClippingOptimizer(inner, {variable: dims}, max_norm)


def zero_rows(*indices):
    return mg.IndexedSlices(np.zeros((len(indices), 2), np.float32), indices, (2, 2))


class TestVariableClipping:
    def test_it_steps_first_and_then_clips_the_listed_variables(self):
        listed, free = mg.Variable([[1.0, 1.0], [0.0, 0.0]]), mg.Variable([5.0])
        gradients = [[[-2.0, -3.0], [0.5, 0.0]], [-5.0]]
        wrapped(listed, [1]).apply_gradients(zip(gradients, [listed, free]))
        assert_close(listed, [[0.6, 0.8], [-0.5, 0]])
        assert_close(free, [10])

    @pytest.mark.parametrize("dims", [[1], [-1]])
    def test_a_row_touched_twice_is_clipped_once_and_the_others_not_at_all(self, dims):
        table = mg.Variable([[3.0, 4.0], [6.0, 8.0]])
        wrapped(table, dims).apply_gradients([(zero_rows(0, 0), table)])
        assert_close(table, [[0.6, 0.8], [6, 8]])

    def test_adam_moves_other_rows_so_all_are_clipped(self):
        table = mg.Variable([[3.0, 4.0], [6.0, 8.0]])
        wrapped(table, [1], inner=AdamOptimizer(0.1)).apply_gradients([(zero_rows(0), table)])
        assert_close(table, [[0.6, 0.8], [0.6, 0.8]])

    @pytest.mark.parametrize("dims", [[0], [-2]])
    def test_dim_0_clips_the_whole_variable_and_warns_if_sparse(self, dims):
        table = mg.Variable([[3.0, 6.0], [4.0, 8.0]])
        with pytest.warns(Warning, match="slow") as caught:
            wrapped(table, dims).apply_gradients([(zero_rows(0), table)])
            wrapped(table, dims).minimize(0 * mg.gather(table, 0))
        assert [warning.filename for warning in caught] == [__file__] * 2
        assert_close(table, [[0.6, 0.6], [0.8, 0.8]])
        wrapped(table, dims, 0.5).apply_gradients([(np.zeros((2, 2)), table)])
        assert_close(table, [[0.3, 0.3], [0.4, 0.4]])

    def test_sparse_equals_dense(self):
        results = []
        for form in (np.asarray, as_slices):
            v = mg.Variable(normal(3, 2, 2))
            optimizer = wrapped(v, [1, 2], inner=MomentumOptimizer(0.5, 0.9))
            for seed in range(3):
                optimizer.apply_gradients([(form(normal(3, 2, 2, seed=seed + 1)), v)])
            results.append(v)
        assert_same(*results)
        assert np.linalg.norm(dense(v), axis=(1, 2)).max() == pytest.approx(1)

    def test_slots_are_the_inner_optimizers_and_are_not_clipped(self):
        v, inner = mg.Variable([0.0, 0.0]), MomentumOptimizer(1.0, 0.9)
        optimizer = wrapped(v, [0], inner=inner)
        optimizer.minimize(mg.reduce_sum(v * [3, 4]))
        assert optimizer.get_slot(v, "momentum") is inner.get_slot(v, "momentum")
        assert_close(inner.get_slot(v, "momentum"), [3, 4])
        assert_close(v, [-0.6, -0.8])

    def test_the_inner_optimizer_alone_still_does_not_clip(self):
        v, inner = mg.Variable([0.0]), GradientDescentOptimizer(1.0)
        wrapped(v, [0], inner=inner).apply_gradients([([-5.0], v)])
        inner.apply_gradients([([-5.0], v)])
        assert_close(v, [6])

    def test_wrappers_nest(self):
        a, b = mg.Variable([5.0]), mg.Variable([5.0])
        wrapped(a, [0], 1.0, wrapped(b, [0], 2.0)).apply_gradients([([0.0], a), ([0.0], b)])
        assert (float(a[0]), float(b[0])) == (1, 2)

    def test_a_skipped_step_does_not_clip(self):
        v = mg.Variable([5.0])
        inner = GradientDescentOptimizer(1.0, on_nonfinite="skip")
        wrapped(v, [0], inner=inner).apply_gradients([([np.nan], v)])
        assert_close(v, [5])

    def test_bad_arguments_are_refused_at_once(self):
        with pytest.raises(ValueError, match="table"):
            wrapped(mg.Variable(np.ones((2, 2)), name="table"), [2])
        with pytest.raises(TypeError, match="(?i)variable"):
            wrapped("table", [1])


class TestConstraint:
    def test_max_norm_limits_each_column_to_2_by_default(self):
        assert_close(MaxNorm()(f32([[3, 0.3], [4, 0.4]])), [[1.2, 0.3], [1.6, 0.4]])

    @pytest.mark.parametrize("inner", [GradientDescentOptimizer, AdamOptimizer])
    @pytest.mark.parametrize("form", [np.asarray, as_slices])
    def test_it_runs_after_each_step_and_not_before(self, inner, form):
        v = mg.Variable([[3.0, 4.0]], constraint=MaxNorm(1.0, axis=1))
        assert_close(v, [[3, 4]])
        inner(0.1).apply_gradients([(form(f32([[0, 0]])), v)])
        assert_close(v, [[0.6, 0.8]])

    def test_any_function_will_do(self):
        v = mg.Variable([1.0, 1.0], constraint=mg.relu)
        GradientDescentOptimizer(1.0).apply_gradients([([5.0, -5.0], v)])
        assert_same(v, f32([0, 6]))

    @pytest.mark.filterwarnings("ignore:.*slow")
    @pytest.mark.parametrize("constraint", [MaxNorm(1.0, 0), lambda w: w / mg.norm(w, axis=0)])
    def test_a_constraint_across_rows_sees_all_of_them(self, constraint):
        v = mg.Variable([[3.0, 6.0], [4.0, 8.0]], constraint=constraint)
        GradientDescentOptimizer(1.0).apply_gradients([(zero_rows(0), v)])
        assert_close(v, [[0.6, 0.6], [0.8, 0.8]])

    def test_it_works_together_with_the_wrapper(self):
        v = mg.Variable([[-9.0, 9.0], [0.0, 0.0]], constraint=mg.relu)
        wrapped(v, [1]).apply_gradients([(zero_rows(0), v)])
        assert dense(v).min() == 0 and 0 < np.linalg.norm(dense(v)) <= 1

    def test_it_must_be_callable(self):
        with pytest.raises(TypeError, match="constraint"):
            mg.Variable([1.0], constraint=2.0)
