"""What every optimizer promises: a step is all or nothing."""

import tracemalloc

import numpy as np
import pytest

import minigrad as mg
from minigrad import train
from minigrad.clipping import GlobalNorm, Value, chain
from tests.helpers import as_slices, assert_close, assert_same, dense, f16, f32, f64


class Run:
    """Two variables under one optimizer, one step in, so that there is state to spoil."""

    def __init__(self, kind, **options):
        self.a = mg.Variable([[1.0, 2.0], [3.0, 4.0]], name="first")
        self.b = mg.Variable([[1.0, 2.0], [3.0, 4.0]], name="last")
        self.step = mg.Variable(0, trainable=False)
        self.link = GlobalNorm(1.0)
        options.setdefault("clip", chain(Value(100.0), self.link))
        if "momentum" in kind:
            self.optimizer = train.MomentumOptimizer(self.rate, 0.9, **options)
        elif "adam" in kind:
            self.optimizer = train.AdamOptimizer(self.rate, **options)
        else:
            self.optimizer = train.GradientDescentOptimizer(self.rate, **options)
        if "wrapped" in kind:
            dims = {self.a: [1], self.b: [1]}
            self.optimizer = train.VariableClippingOptimizer(self.optimizer, dims, 4.0)
        self.good_step()

    def rate(self, step):
        return 0.1 / (1 + step)

    def apply(self, pairs):
        return self.optimizer.apply_gradients(pairs, global_step=self.step)

    def good_step(self):
        self.apply([(as_slices(ONES), self.a), (ONES, self.b)])

    def state(self):
        variables = [self.a, self.b]
        names = self.optimizer.get_slot_names()
        slots = [self.optimizer.get_slot(v, name) for v in variables for name in names]
        return [dense(v).tolist() for v in [*variables, *slots, self.step]]


ONES = np.ones((2, 2), np.float32)


@pytest.fixture(params=["descent", "momentum", "adam", "wrapped momentum", "wrapped adam"])
def kind(request):
    return request.param


def assert_untouched(run, kind, refused=False):
    """Now, and after one more step, which would show a count that had moved."""
    twin = Run(kind)
    assert run.state() == twin.state()
    assert run.link.report.clipped_norm == 0 if refused else run.link.report == twin.link.report
    run.good_step()
    twin.good_step()
    assert run.state() == twin.state()


MISTAKES = {
    "wrong shape": (lambda r: (f32([1, 2, 3]), r.b), "last"),
    "shape that broadcasts": (lambda r: (f32([1, 2]), r.b), "last"),
    "wrong sparse shape": (lambda r: (as_slices(np.ones((3, 2), np.float32)), r.b), "last"),
    "wrong way round": (lambda r: (r.b, mg.constant(ONES)), r"\(gradient, variable\)"),
    "not a pair": (lambda r: mg.constant(ONES), r"\(gradient, variable\)"),
    "integer variable": (lambda r: (1.0, mg.Variable(1, "count", trainable=False)), "count"),
}


@pytest.mark.parametrize(("last_pair", "message"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_in_the_last_pair_changes_nothing(kind, last_pair, message):
    run = Run(kind)
    with pytest.raises((TypeError, ValueError), match=message):
        run.apply([(as_slices(3 * ONES), run.a), last_pair(run)])
    assert_untouched(run, kind)


def test_no_gradients_at_all(kind):
    run = Run(kind)
    with pytest.raises(ValueError, match="None"):
        run.apply([(None, run.a), (None, run.b)])
    with pytest.raises(ValueError, match="(?i)no |empty"):
        run.apply([])
    assert_untouched(run, kind)


@pytest.mark.parametrize("step", [3, mg.constant(3)], ids=repr)
def test_a_bad_global_step_changes_nothing(kind, step):
    run = Run(kind)
    with pytest.raises(TypeError, match="global_step"):
        run.optimizer.apply_gradients([(3 * ONES, run.a)], global_step=step)
    assert_untouched(run, kind)


@pytest.mark.parametrize("constraint", [lambda w: w[5], lambda w: mg.ones(3)])
def test_a_constraint_that_fails_changes_nothing(kind, constraint):
    run = Run(kind)
    fragile = mg.Variable([1.0], constraint=constraint)
    with pytest.raises((IndexError, ValueError)):
        run.apply([(as_slices(3 * ONES), run.a), (ONES, run.b), ([1.0], fragile)])
    assert_close(fragile, [1])
    assert_untouched(run, kind)


@pytest.mark.parametrize("form", [mg.constant, as_slices])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
class TestNonFinite:
    """Value(100) would turn inf into 100, so these also show that the check comes first."""

    def pairs(self, run, form, bad):
        return [(form(ONES), run.a), (form(f32([[bad, bad], [bad, 1]])), run.b)]

    def test_raise(self, kind, form, bad):
        run = Run(kind)
        message = rf"(?s)'last' has 3 (?i:{bad}).*Nothing was updated.*on_nonfinite"
        with pytest.raises(ArithmeticError, match=message) as caught:
            run.apply(self.pairs(run, form, bad))
        assert caught.typename == "NonFiniteGradientError"
        assert_untouched(run, kind, refused=True)

    def test_skip(self, kind, form, bad):
        run = Run(kind, on_nonfinite="skip")
        run.apply(self.pairs(run, form, bad))
        assert_untouched(run, kind, refused=True)

    def test_apply(self, kind, form, bad):
        run = Run(kind, on_nonfinite="apply", clip=None)
        run.apply(self.pairs(run, form, bad))
        assert not np.isfinite(dense(run.b)).all()
        assert int(run.step) == 2


def test_finite_parts_whose_sum_overflows_are_not_finite():
    w, optimizer = mg.Variable(f16([0]), name="w"), train.GradientDescentOptimizer(1.0)
    twice = [(f16([60000]), w)] * 2
    repeated = [(mg.IndexedSlices(f16([60000] * 2), [0, 0], (1,)), w)]
    for pairs in (twice, repeated):
        with pytest.raises(ArithmeticError, match="'w'"), np.errstate(over="ignore"):
            optimizer.apply_gradients(pairs)
    assert_close(w, [0])


@pytest.mark.parametrize("forms", [(f32, f32), (f32, as_slices), (as_slices, as_slices)])
def test_a_variable_listed_twice_takes_one_step_on_the_sum(kind, forms):
    twice, once = Run(kind), Run(kind)
    twice.apply([(forms[0](ONES), twice.a), (None, twice.a), (forms[1](2 * ONES), twice.a)])
    once.apply([(3 * ONES, once.a)])
    assert twice.state() == once.state()


@pytest.mark.parametrize("form", [np.asarray, mg.constant, as_slices])
def test_a_wider_gradient_does_not_widen_the_variable_or_its_slots(kind, form):
    run = Run(kind)
    run.apply([(form(f64(ONES)), run.a)])
    slots = [run.optimizer.get_slot(run.a, name) for name in run.optimizer.get_slot_names()]
    assert all(v.dtype == np.float32 for v in [run.a, *slots])


def test_an_update_that_overflows_is_not_taken():
    for w, g, optimizer in [
        (mg.Variable(f16([1]), "w"), f16([60000]), train.GradientDescentOptimizer(10.0)),
        (mg.Variable(f32([1]), "w"), f32([1e30]), train.AdamOptimizer()),
    ]:
        with pytest.raises(ArithmeticError, match="overflows: 'w"):
            optimizer.apply_gradients([(g, w)])
        assert_close(w, [1])
        assert optimizer.get_slot(w, "v") is None


def test_pairs_may_be_a_zip_with_gaps(kind):
    zipped, listed = Run(kind), Run(kind)
    zipped.apply(zip([ONES, None], [zipped.a, zipped.b]))
    listed.apply([(ONES, listed.a)])
    assert zipped.state() == listed.state()
    assert int(zipped.step) == 2


def test_a_sparse_step_does_not_change_values_that_were_seen(kind):
    run = Run(kind)
    slots = [run.optimizer.get_slot(run.a, name) for name in run.optimizer.get_slot_names()]
    seen = [v.numpy() for v in [run.a, *slots]]
    before = [array.copy() for array in seen]
    run.good_step()
    for array, expected in zip(seen, before):
        assert_same(array, expected)


def test_variables_with_one_name_have_slots_of_their_own():
    a, b = mg.Variable(0.0, name="w"), mg.Variable(0.0, name="w")
    optimizer = train.MomentumOptimizer(1.0, 0.9)
    optimizer.apply_gradients([(1.0, a), (2.0, b)])
    assert [float(optimizer.get_slot(v, "momentum")) for v in (a, b)] == [1, 2]


def test_variables_used_as_gradients_are_read_before_any_is_written():
    a, b = mg.Variable([1.0]), mg.Variable([10.0])
    optimizer = train.MomentumOptimizer(1.0, 0.9)
    optimizer.apply_gradients([(b, a), (a, b)])
    assert (float(a[0]), float(b[0])) == (-9, 9)


class TestMinimize:
    def test_by_default_it_finds_the_trainable_variables_of_the_loss(self):
        w, table = mg.Variable(1.0), mg.Variable([1.0, 2.0])
        frozen, stopped = mg.Variable(3.0, trainable=False), mg.Variable(1.0)
        loss = w * w * frozen * mg.stop_gradient(stopped) + mg.gather(table, 1)
        pairs = train.GradientDescentOptimizer(1.0).compute_gradients(loss)
        assert len(pairs) == 2
        assert {v: dense(g).tolist() for g, v in pairs} == {w: 6, table: [0, 1]}

    def test_var_list(self):
        a, b, unused = mg.Variable(1.0), mg.Variable(1.0), mg.Variable(1.0)
        train.GradientDescentOptimizer(0.5).minimize(a * b, var_list=iter([a, unused]))
        assert [float(v) for v in (a, b, unused)] == [0.5, 1, 1]

    def test_a_variable_named_twice_in_var_list_does_not_double_its_gradient(self):
        shared = mg.Variable(1.0)
        train.GradientDescentOptimizer(0.5).minimize(shared * 1, var_list=[shared, shared])
        assert float(shared) == 0.5

    def test_a_loss_with_no_variables(self):
        with pytest.raises(ValueError, match="(?i)variable"):
            train.GradientDescentOptimizer(0.5).minimize(mg.constant(1.0) * 2)

    def test_the_clip_is_applied_once_and_reported(self):
        w, clip = mg.Variable([0.0, 0.0]), GlobalNorm(1.0)
        train.GradientDescentOptimizer(2.0, clip=clip).minimize(mg.reduce_sum(w * [3, 4]))
        assert_close(w, [-1.2, -1.6])
        assert (clip.report.raw_norm, clip.report.clipped) == (5, True)

    def test_it_fits_a_line(self):
        x = np.linspace(-1, 1, 9)
        w, b = mg.Variable(0.0), mg.Variable(0.0)
        optimizer = train.MomentumOptimizer(0.3, 0.5, clip=GlobalNorm(1.0))
        for _ in range(60):
            optimizer.minimize(mg.reduce_mean((w * x + b - (3 * x - 2)) ** 2))
        assert (float(w), float(b)) == pytest.approx((3, -2), abs=1e-4)


@pytest.mark.parametrize("limit", ["none", "wrapper", "constraint"])
@pytest.mark.parametrize("momentum", [False, True])
def test_a_sparse_step_never_copies_the_table(momentum, limit):
    constraint = train.MaxNorm(1.0, axis=1) if limit == "constraint" else None
    table = mg.Variable(np.zeros((100_000, 8), np.float32), constraint=constraint)
    optimizer = train.GradientDescentOptimizer(1.0, clip=GlobalNorm(1.0))
    if momentum:
        optimizer = train.MomentumOptimizer(1.0, 0.9)
    if limit == "wrapper":
        optimizer = train.VariableClippingOptimizer(optimizer, {table: [1]}, 1.0)

    def step():
        optimizer.minimize(mg.reduce_sum(mg.nn.embedding_lookup(table, [3, 3, 9], max_norm=5.0)))

    step()  # Makes the slots.
    tracemalloc.start()
    try:
        step()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100_000  # The table has 3,200,000 bytes.
    assert float(table[3, 0]) < 0


def test_var_list_may_be_one_variable():
    a, b = mg.Variable([1.0, 1.0]), mg.Variable(1.0)
    train.GradientDescentOptimizer(0.5).minimize(a * b, var_list=a)
    assert_close(a, [0.5, 0.5])
    assert_close(b, 1)


def test_an_overflow_is_judged_by_the_rows_that_move():
    w, optimizer = mg.Variable([np.inf, 1.0], "w"), train.GradientDescentOptimizer(10.0)
    with pytest.raises(ArithmeticError, match="(?s)overflows: 'w'.*lower the learning rate"):
        optimizer.apply_gradients([(mg.IndexedSlices([1e38], [1], (2,)), w)])
    assert optimizer.apply_gradients([(mg.IndexedSlices([1.0], [0], (2,)), w)])
    assert_close(w, [np.inf, 1])


def test_a_nan_gradient_points_to_check_numerics():
    with pytest.raises(ArithmeticError, match=r"cannot repair.*mg\.check_numerics, or pass"):
        train.AdamOptimizer().apply_gradients([(np.nan, mg.Variable(1.0))])


@pytest.mark.parametrize(("make", "working"), [(f16, "f4"), (f32, "f4"), (f64, "f8")])
def test_update_works_in_float32_or_the_variables_wider_dtype(make, working):
    class Spy(train.MomentumOptimizer):
        def update(self, w, g, slots, rate):
            self.seen = [w.dtype, g.dtype, slots["momentum"].dtype]
            return super().update(w, g, slots, rate)

    spy = Spy(1.0)
    spy.apply_gradients([(f64([1]), mg.Variable(make([1])))])
    assert spy.seen == [working] * 3


def test_a_clipper_may_drop_a_gradient():
    a, b = mg.Variable(1.0), mg.Variable(1.0)
    optimizer = train.GradientDescentOptimizer(1.0, clip=lambda pairs: [(None, a), pairs[1]])
    optimizer.apply_gradients([(1.0, a), (1.0, b)])
    assert (float(a), float(b)) == (1, 0)


def test_an_integer_variable_may_be_listed_if_it_has_no_gradient():
    w = mg.Variable(1.0)
    train.GradientDescentOptimizer(1.0).apply_gradients([(None, mg.Variable(0)), (1.0, w)])
    assert float(w) == 0


@pytest.mark.parametrize("listed", [False, True])
def test_a_cut_graph_is_named(listed):
    w = mg.Variable(1.0)
    with pytest.raises(ValueError, match=r"\.numpy\(\), mg\.stop_gradient"):
        train.SGDOptimizer(1.0).minimize(mg.constant(w * w), var_list=[w] if listed else None)
