"""Windows that are unequal, short or spoiled."""

import numpy as np
import pytest

import minigrad as mg
from minigrad.train.wrapper import Wrapper

C, T = mg.clipping, mg.train


def accumulating(steps, reduction="mean"):
    return mg.Variable(0.0, "w"), T.AccumulatingOptimizer(T.SGDOptimizer(1.0), steps, reduction)


def test_a_clip_outside_the_accumulator_sees_the_mean():
    w, inner = accumulating(2)
    optimizer = T.LossScaleOptimizer(inner, clip=C.GlobalNorm(1.0))
    for g in (10.0, -2.0):
        optimizer.apply_gradients([(g, w)])
    assert (float(w), optimizer.clip.report.raw_norm) == (-1, 4)


@pytest.mark.parametrize(
    ("reduction", "weights", "expected"),
    [("mean", [1, 3], -2), ("mean", [2, 0], -8), ("sum", [0.5, 3], -4), ("mean", [0, 0], 0)],
)
def test_unequal_pieces(reduction, weights, expected):
    w, optimizer = accumulating(2, reduction)
    taken = [optimizer.minimize(g * w, weight=n) for g, n in zip([8, 0], weights)]
    assert (float(w), taken) == (expected, [False, any(weights)])
    assert not optimizer.flush()


@pytest.mark.parametrize("weight", [-1, np.nan, np.inf, [1, 2]])
def test_a_bad_weight_changes_nothing(weight):
    w, optimizer = accumulating(2)
    with pytest.raises((TypeError, ValueError), match="^weight must"):
        optimizer.minimize(1 * w, weight=weight)
    assert int(optimizer.held) == 0


@pytest.mark.parametrize(("reduction", "expected"), [("mean", -1 - 6), ("sum", -4 - 6)])
def test_flush_steps_on_the_last_short_window(reduction, expected):
    (w, optimizer), step = accumulating(4, reduction), mg.Variable(0)
    for g in (1.0, 1.0, 1.0, 1.0, 6.0):
        optimizer.apply_gradients([(g, w)], step)
    assert [optimizer.flush(step), optimizer.flush(step)] == [True, False]
    assert (float(w), int(step)) == (expected, 2)


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("mode", ["skip", "raise"])
def test_a_spike_costs_its_window_and_no_more(mode, place):
    w, messages = mg.Variable(0.0, "w"), []
    optimizer = T.AccumulatingOptimizer(T.AdamOptimizer(0.1, on_nonfinite=mode), 2)
    for g in [1.0] * place + [1e22] + [1.0] * 20:
        try:
            optimizer.apply_gradients([(g, w)])
        except mg.NonFiniteGradientError as error:
            messages.append(str(error))
    assert ["were dropped" in message for message in messages] == [True] * (mode == "raise")
    assert int(optimizer.iterations) == 9 + place
    assert float(w) == pytest.approx(-0.1 * (9 + place), rel=1e-5)


def test_a_last_sum_that_overflows_is_not_hidden_by_a_clip():
    w, optimizer = mg.Variable(0.0, "w"), T.SGDOptimizer(1.0, clip=C.Value(4.0))
    optimizer = T.AccumulatingOptimizer(optimizer, 2, "sum", on_nonfinite="skip")
    taken = [optimizer.apply_gradients([(g, w)]) for g in (3e38, 3e38, 1.0, 1.0)]
    assert (taken, float(w)) == ([False, False, False, True], -2)


class Judge(Wrapper):
    """Declines a step whose loss is over 10, and remembers what it saw."""

    def __init__(self, opt):
        super().__init__(opt)
        self.seen = C.History([], "seen", np.float64)

    def accepts(self, step, pairs):
        step.set(self.seen, [*self.seen.numpy(), step.loss, float(pairs[0][0])])
        return step.loss <= 10


@pytest.mark.parametrize("judge_outside", [False, True])
def test_a_wrapper_judges_the_whole_raw_gradient_and_the_mean_loss(judge_outside):
    w, inner = mg.Variable(0.0), T.SGDOptimizer(1.0)
    judge = Judge(T.AccumulatingOptimizer(inner, 2) if judge_outside else inner)
    optimizer = judge if judge_outside else T.AccumulatingOptimizer(judge, 2)
    optimizer = T.LossScaleOptimizer(optimizer, clip=C.GlobalNorm(1.0))
    for g, loss, weight in [(8, 80, 1), (0, 0, 3), (4, 2, 1), (4, 4, 1)]:
        optimizer.minimize(g * w + loss, weight=weight)
    assert judge.seen.numpy().tolist() == [20, 2, 3, 4]
    assert (float(w), int(inner.iterations)) == (-1, 1)
