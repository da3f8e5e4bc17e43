"""A step that is skipped or refused shows in the reports, and leaves no mark on the model."""

import copy

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_close, assert_same

C, T = mg.clipping, mg.train


def skipper(inner=None, **options):
    return T.SkipStepOptimizer(inner or T.SGDOptimizer(0.0), window=8, **options)


@pytest.mark.parametrize("spike", [500.0, np.inf, np.nan])
def test_every_report_gives_the_refused_steps_own_norm(spike):
    a, b = mg.Variable(0.0, "a"), mg.Variable(0.0, "b")
    first, linked, part, group = (C.GlobalNorm(1.0) for _ in range(4))
    outer = C.chain(first, C.AutoClip(), C.per_group({"b": part}))
    tuned = T.YFOptimizer(clip=linked)
    inner = T.GroupedOptimizer([(a, tuned)], T.SGDOptimizer(1.0, clip=group))
    optimizer = skipper(inner, clip=outer, on_nonfinite="skip")
    for size in (1.0, 1.2, 0.9, 1.1):
        assert optimizer.apply_gradients([(size, a), (size, b)])
    assert not optimizer.apply_gradients([(0.6 * spike, a), (0.8 * spike, b)])
    reports = [each.report for each in (outer, first, part, linked, group)]
    norms = [report.raw_norm for report in reports] + [tuned.grad_norm_monitor]
    assert_close(norms, spike * np.array([1, 1, 0.8, 0.6, 0.8, 0.6]))
    assert {(report.clipped_norm, report.clipped) for report in reports} == {(0, False)}
    assert len(outer.clippers[1].history) == 4
    assert optimizer.apply_gradients([(0.3, a), (0.4, b)])
    assert_close([first.report.raw_norm, tuned.grad_norm_monitor], [0.5, 0.3])


def test_an_update_that_overflows_and_a_skipped_window_are_reported():
    w, clip = mg.Variable(0.0), C.GlobalNorm(None)
    with pytest.raises(mg.NonFiniteGradientError, match="overflows"):
        T.SGDOptimizer(1e30, clip=clip).apply_gradients([(2.0**60, w)])
    assert clip.report.raw_norm == 2.0**60
    optimizer = T.AccumulatingOptimizer(skipper(clip=clip), 2)
    norms = []
    for g in [1.0, 3.0] * 4 + [900.0, 100.0]:
        optimizer.apply_gradients([(g, w)])
        norms.append(clip.report.raw_norm)
    assert norms[-3:] == [2, 2, 500] and int(optimizer.iterations) == 4


def test_a_clipper_in_two_places():
    w, keeper, fixed = mg.Variable(0.0), C.AutoClip(50), C.GlobalNorm(1.0)
    with pytest.raises(ValueError, match="listed twice"):
        skipper(T.SGDOptimizer(1.0, clip=keeper), clip=keeper)
    optimizer = skipper(T.SGDOptimizer(1.0, clip=keeper))
    optimizer.clip = C.chain(keeper)
    with pytest.raises(ValueError, match="listed twice"):
        optimizer.minimize(2 * w)
    assert (float(w), len(keeper.history)) == (0, 0)
    for optimizer in [
        skipper(T.SGDOptimizer(1.0, clip=fixed), clip=fixed),
        skipper(clip=C.chain(fixed, fixed)),
    ]:
        optimizer.minimize(90 * w)
        assert fixed.report.raw_norm == 90


@pytest.mark.parametrize("mode", ["raise", "skip"])
@pytest.mark.parametrize("finite_steps", [0, 10])
def test_a_loss_that_stays_infinite_does_not_stop_the_training(mode, finite_steps):
    w, optimizer = mg.Variable(0.0), skipper(on_nonfinite=mode)
    losses = [1.0] * finite_steps + [np.inf] * 30
    taken = [optimizer.minimize(w + loss) for loss in losses]
    assert taken.count(False) == min(3, finite_steps) and all(taken[-20:])
    assert not optimizer.minimize(500 * w + np.inf)


class Normalised:
    """A model with batch norm, whose `statistics` start at 0 and 1."""

    def __init__(self, reversible=False, head_only=False):
        self.store, self.reversible = mg.VariableStore(), reversible
        self.loss(1.0, training=False)
        with self.store:
            self.trained = mg.trainable_variables("head" if head_only else None)
            self.statistics = [v for v in mg.global_variables() if not v.trainable]

    def loss(self, size, training=True):
        x = size * np.float32([[1, 2], [3, -4], [0, 1]])

        def norm(x):
            return mg.nn.batch_norm(x, training, name="norm", reuse=mg.AUTO_REUSE)

        with self.store, mg.variable_scope("head", reuse=mg.AUTO_REUSE):
            head = mg.get_variable("w", [2], initializer=1.0)
        with self.store, mg.variable_scope("body", reuse=mg.AUTO_REUSE):
            y = mg.nn.rev_block(x, x, norm, mg.tanh)[0] if self.reversible else norm(x) + x
        return (y @ head).mean()

    def learn(self, optimizer, sizes, factor=1.0):
        return [optimizer.minimize(factor * self.loss(size), None, self.trained) for size in sizes]

    def values(self):
        return np.array(self.statistics)


@pytest.mark.parametrize("options", [{}, {"reversible": True}, {"head_only": True}], ids=str)
@pytest.mark.parametrize("pieces", [1, 2])
def test_batch_norms_statistics_move_with_the_step_or_not_at_all(options, pieces):
    runs = [(Normalised(**options), T.AccumulatingOptimizer(skipper(), pieces)) for _ in range(2)]
    for model, optimizer in runs:
        model.learn(optimizer, [1.0, 1.2, 0.9, 1.1, 1.0, 0.8, 1.2, 1.1])
    (model, optimizer), (twin, twins) = runs
    assert not any(model.learn(optimizer, [1000.0, 1.0][:pieces]))
    assert_same(model.values(), twin.values())
    with pytest.raises(mg.NonFiniteGradientError):
        model.learn(optimizer, [1000.0], factor=np.nan)
    assert_same(model.values(), twin.values())
    before = model.values()
    assert model.learn(optimizer, [1.0] * pieces) == twin.learn(twins, [1.0] * pieces)
    assert_same(model.values(), twin.values())
    assert (model.values() != before).any()


@pytest.mark.parametrize(("factor", "weight"), [(np.nan, 1), (1.0, 0)])
def test_a_piece_that_does_not_count_takes_back_its_own_statistics_alone(factor, weight):
    model, optimizer = Normalised(), T.AccumulatingOptimizer(skipper(on_nonfinite="skip"), 4)
    model.learn(optimizer, [1.0, 2.0])
    before = model.values()
    with np.errstate(all="ignore"):
        assert not optimizer.minimize(factor * model.loss(1000.0), weight=weight)
    assert_same(model.values(), before)
    assert optimizer.flush() and (before != Normalised().values()).all()
    assert_same(model.values(), before)


def test_a_variable_that_was_left_out_of_steps_takes_no_statistics_back_to_the_start():
    model, optimizer = Normalised(), T.SGDOptimizer(0.1, on_nonfinite="skip")
    for _ in range(3):
        optimizer.apply_gradients(optimizer.compute_gradients(model.loss(1.0))[1:])
    before = model.values()
    with np.errstate(all="ignore"):
        model.learn(optimizer, [9.0], factor=np.nan)
    assert_same(model.values(), before)


@pytest.mark.parametrize("how", ["resumed", "copied"])
def test_a_window_that_is_skipped_after_a_handover_still_takes_its_statistics_back(how, tmp_path):
    def make():
        model, optimizer = Normalised(), T.AccumulatingOptimizer(skipper(), 2)
        return model, optimizer, T.Saver(model.store.variables, optimizer)

    (model, optimizer, saver), fresh = make(), make()
    model.learn(optimizer, [1.0, 1.2, 0.9, 1.1, 1.0, 0.8, 1.2, 1.1])
    before = model.values()
    model.learn(optimizer, [1000.0])
    saver.save(tmp_path / "run.npz")
    fresh[2].restore(tmp_path / "run.npz")
    model, optimizer = fresh[:2] if how == "resumed" else copy.deepcopy((model, optimizer))
    assert model.learn(optimizer, [1.0]) == [False]
    assert_same(model.values(), before)


def test_a_clipper_inside_a_function_keeps_to_the_step(tmp_path):
    w, inside = mg.Variable(0.0), C.AutoClip(100)
    optimizer = skipper(T.SGDOptimizer(1e20, clip=lambda pairs: inside(pairs)), on_nonfinite="skip")
    taken = [optimizer.apply_gradients([(g, w)]) for g in (1e30, 1.0, 1.2, 0.9, 1.1, 500.0)]
    assert taken == [False, True, True, True, True, False]
    assert (len(inside.history), inside.report.raw_norm) == (4, 500)
    with pytest.raises(ValueError, match="AutoClip/history"):
        T.Saver(w, optimizer).save(tmp_path / "run.npz")
    T.Saver([w, *inside.variables], optimizer).save(tmp_path / "run.npz")


def test_only_the_refused_models_statistics_go_back():
    good, bad, optimizer = Normalised(), Normalised(), T.SGDOptimizer(0.1, on_nonfinite="skip")
    start, losses = bad.values(), [good.loss(5.0), bad.loss(5.0) * np.inf]
    with np.errstate(all="ignore"):
        assert [optimizer.minimize(loss) for loss in losses] == [True, False]
    assert_same(bad.values(), start)
    assert (good.values() != start).all()


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("place", range(4))
def test_a_piece_with_no_tokens_counts_for_nothing(nested, place):
    w, judge = mg.Variable(0.0), skipper(T.SGDOptimizer(1.0))
    optimizer = T.AccumulatingOptimizer(
        T.AccumulatingOptimizer(judge, 2) if nested else judge, 2 if nested else 4
    )
    optimizer, pieces = T.LossScaleOptimizer(optimizer, 8), [(8.0, 1), (0.0, 3), (np.nan, 0)]
    pieces.insert(place, (np.nan, 0))
    taken = [optimizer.minimize(g * (w + 1), weight=weight) for g, weight in pieces]
    assert (taken, float(w), float(optimizer.scale)) == ([False] * 3 + [True], -2, 8)
    assert judge.losses.numpy().tolist() == [2]


def test_a_plain_optimizer_and_towers_take_weights_too():
    w, optimizer = mg.Variable(0.0), T.SGDOptimizer(1.0)
    assert optimizer.minimize(2 * w, weight=5) and not optimizer.minimize(np.nan * w, weight=0)
    assert (float(w), int(optimizer.iterations)) == (-2, 1)
    losses, [(g, _)] = T.towers(lambda g: g * w, [np.nan, 3.0], sizes=[0, 2])
    assert ([float(loss) for loss in losses], float(g)) == ([0, -6], 3)
