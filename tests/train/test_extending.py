"""Optimizers and clippers of one's own, from public names alone, and what they get for free."""

import copy

import numpy as np
import pytest

import minigrad as mg
from minigrad.clipping import Adaptive, Clipper, Decision, History, Proposal, Report, State, Write
from tests.helpers import assert_close, assert_same, f32

C, T = mg.clipping, mg.train


class Factored(T.Optimizer):
    """Keeps one number for each row and each column."""

    def create_slots(self, w):
        return {"rows": np.ones(len(w)), "columns": np.ones(w.shape[1])}

    def update(self, w, g, slots, rate):
        rows = 0.9 * slots["rows"] + 0.1 * (g * g).mean(1)
        columns = 0.9 * slots["columns"] + 0.1 * (g * g).mean(0)
        return w - rate * g / np.sqrt(np.outer(rows, columns)), {"rows": rows, "columns": columns}


class AdagradNorm(T.Optimizer):
    """Divides by the root of the sum of the whole model's squared norms so far."""

    def __init__(self, learning_rate, **options):
        super().__init__(learning_rate, **options)
        self.total = State(0.0, "total")

    def plan_step(self, step, pairs):
        total = float(self.total) + float(mg.global_norm(g for g, _ in pairs)) ** 2
        step.set(self.total, total)
        for gradient, variable in pairs:
            self.plan_variable(step, gradient, variable, self.learning_rate / total**0.5)

    def update(self, w, g, slots, rate):
        return w - rate * g, {}


class InPlace(T.Optimizer):
    """Writes to what it is given, as a habit from PyTorch would."""

    def initial_slots(self):
        return {"m": 0}

    def update(self, w, g, slots, rate):
        g *= rate
        slots["m"] += g
        w -= slots["m"]
        return w, slots


class RecentMedian(Adaptive):
    def __init__(self):
        self.recent = History([], "recent")
        self.nested = {"counts": [State(0, "count")]}

    def decide(self, size):
        recent, count = [*self.recent.numpy()[-2:], size], self.nested["counts"][0]
        limit = np.median(recent) + 0.01 * int(count)
        return Decision(limit, limit, [Write(self.recent, recent), Write(count, int(count) + 1)])


class Run:
    def __init__(self, kind):
        self.table = mg.Variable(np.ones((4, 2), np.float32), "table")
        self.optimizer = kind(0.1, clip=RecentMedian())
        self.saver = T.Saver([self.table], self.optimizer)

    def train(self, seeds, form=lambda g: g):
        for seed in seeds:
            values = np.random.default_rng(seed).integers(-9, 9, (3, 2)).astype(np.float32)
            g = mg.IndexedSlices(values, [2, 0, 2], (4, 2))
            self.optimizer.apply_gradients([(form(g), self.table)])
        state = [self.table.numpy(), *self.optimizer.get_state().values()]
        return [array.tolist() for array in state]


@pytest.mark.parametrize("kind", [Factored, AdagradNorm, InPlace])
class TestForFree:
    def test_sparse_input(self, kind):
        assert Run(kind).train(range(4)) == Run(kind).train(range(4), lambda g: g.to_dense())

    def test_an_all_or_nothing_step(self, kind):
        run = Run(kind)
        before = run.train(range(2))
        run.optimizer.learning_rate = 1e300
        with pytest.raises(mg.NonFiniteGradientError, match="overflows"):
            run.train([2], lambda g: g.to_dense())
        assert run.train([]) == before

    def test_copies_and_checkpoints(self, kind, tmp_path):
        run, resumed = Run(kind), Run(kind)
        run.train(range(4))
        run.saver.save(tmp_path / "run.npz")
        resumed.saver.restore(tmp_path / "run.npz")
        twin, later = copy.deepcopy(run), range(4, 7)
        assert run.train(later) == resumed.train(later) == twin.train(later)


def test_a_rule_that_sees_the_whole_model():
    a, b, optimizer = mg.Variable(0.0), mg.Variable(0.0), AdagradNorm(1.0)
    optimizer.minimize(3 * a + 4 * b)
    optimizer.minimize(12 * a)
    assert_close([a, b], [-3 / 5 - 12 / 13, -4 / 5])


def test_the_state_is_named_and_read_only():
    run = Run(Factored)
    run.train([0])
    state = run.optimizer.get_state()
    assert list(state) == ["iterations", "recent", "count", "table/rows", "table/columns"]
    assert run.optimizer.get_slot_names() == ["rows", "columns"]
    assert (state["table/rows"].shape, state["table/rows"].dtype) == ((4,), np.float32)
    with pytest.raises(ValueError, match="read-only"):
        state["table/rows"][0] = 0


class Returns(T.MomentumOptimizer):
    def __init__(self, result):
        super().__init__(1.0)
        self.result = result

    def update(self, w, g, slots, rate):
        return self.result(w)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda w: (w.T, {}), r"'w' has shape \(3, 2\), but it needs \(2, 3\)"),
        (lambda w: (w.sum(), {}), r"'w' has shape \(\)"),
        (lambda w: (w + 1, {"momentum": w[0]}), r"'w/momentum' has shape \(3,\)"),
        (lambda w: (w + 1, {"velocity": w}), "'velocity'.*initial_slots"),
        (lambda w: (w + 1j, {}), "'w' holds float32"),
    ],
)
def test_an_update_that_does_not_fit_is_refused(result, message):
    w, optimizer = mg.Variable(mg.zeros((2, 3)), "w"), Returns(lambda w: (w, {}))
    optimizer.minimize(w.sum())
    optimizer.result = result
    with pytest.raises((TypeError, ValueError, KeyError), match=message):
        optimizer.minimize(w.sum())
    assert_same(w, mg.zeros((2, 3)))


class Writes(Clipper):
    def __init__(self, start, value):
        self.state, self.value = State(start, "state"), value

    def propose(self, pairs):
        return Proposal(pairs, Report(0, 0, None, False), [Write(self.state, self.value)])


def call(clipper, w):
    clipper([(1.0, w)])


def step(clipper, w):
    T.SGDOptimizer(1.0, clip=C.chain(clipper)).minimize(1 * w)


@pytest.mark.parametrize("use", [call, step])
class TestAClippersWrites:
    @pytest.mark.parametrize(
        ("start", "value", "expected"),
        [(0.0, 1, f32(1)), (0, 2.0, np.int64(2)), ([0.0, 0.0], [1, 2], f32([1, 2]))],
    )
    def test_take_the_states_dtype(self, use, start, value, expected):
        use(clipper := Writes(start, value), mg.Variable(0.0))
        assert_same(clipper.state, expected)

    @pytest.mark.parametrize(
        ("start", "value"), [([0.0] * 2, 1.0), ([0.0] * 2, [1.0]), ([0.0], [1, 2]), (0, 0.5)]
    )
    def test_are_refused_if_they_do_not_fit(self, use, start, value):
        clipper, w = Writes(start, value), mg.Variable(0.0)
        with pytest.raises((TypeError, ValueError), match="'state'.*Nothing was updated"):
            use(clipper, w)
        assert float(w) == 0 and clipper.report is None


def test_state_is_found_inside_helpers_and_other_clippers_but_not_in_an_optimizer():
    class Average:
        def __init__(self):
            self.value = State(0.0, "average")

    outer = Writes(0.0, 0.0)
    outer.parts = (Average(), C.AutoClip(), outer, T.AdamOptimizer(), mg.Variable(0.0), np)
    assert [v.name for v in outer.variables] == ["state", "average", "AutoClip/history"]
