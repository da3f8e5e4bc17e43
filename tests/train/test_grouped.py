import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_close

C, T = mg.clipping, mg.train


def sgd(**options):
    return T.SGDOptimizer(1.0, **options)


def model():
    return mg.Variable(0.0, "layer/kernel"), mg.Variable(0.0, "layer/bias")


@pytest.mark.parametrize(
    "members",
    [lambda b: b, lambda b: [b], lambda b: "layer/bias", lambda b: lambda v: "bias" in v.name],
)
def test_one_clip_for_all_groups(members):
    kernel, bias = model()
    optimizer = T.GroupedOptimizer([(members(bias), sgd())], sgd(), clip=C.GlobalNorm(1.0))
    assert optimizer.minimize(30 * kernel + 40 * bias)
    assert_close([kernel, bias], [-0.6, -0.8])


def test_each_group_has_its_own_rule_clip_limit_and_slots():
    kernel, bias = model()
    limited = T.VariableClippingOptimizer(sgd(), {kernel: None, bias: None}, 2.0)
    momentum = T.MomentumOptimizer(1.0, clip=C.GlobalNorm(5.0))
    optimizer = T.GroupedOptimizer({bias: momentum, kernel: limited})
    optimizer.minimize(30 * kernel + 40 * bias)
    assert (float(kernel), float(bias), momentum.clip.report.raw_norm) == (-2, -5, 40)
    assert optimizer.get_slot_names() == ["momentum"]
    assert float(optimizer.get_slot(bias, "momentum")) == 5
    assert optimizer.get_slot(kernel, "momentum") is None


def test_every_optimizer_counts_each_step_once():
    (kernel, bias), shared, idle = model(), sgd(), sgd()
    optimizer = T.GroupedOptimizer([(kernel, shared), (bias, shared)], idle)
    optimizer.minimize(kernel + bias)
    assert [int(each.iterations) for each in (optimizer, shared, idle)] == [1, 1, 1]


def test_an_overflow_in_the_last_group_spares_the_first():
    kernel, bias = model()
    first, last = T.MomentumOptimizer(1.0), T.AdamOptimizer()
    optimizer = T.GroupedOptimizer([(kernel, first)], last, on_nonfinite="skip")
    assert not optimizer.minimize(kernel + 1e30 * bias)
    assert float(kernel) == 0 and first.get_slot(kernel, "momentum") is None
    assert not np.any(list(optimizer.get_state().values()))


def test_a_variable_needs_exactly_one_group():
    kernel, bias = model()
    with pytest.raises(ValueError, match="'layer/bias' is in no group.*default="):
        T.GroupedOptimizer([(kernel, sgd())]).minimize(kernel + bias)
    with pytest.raises(ValueError, match="'layer/bias' is in two groups"):
        T.GroupedOptimizer([("layer", sgd()), (bias, sgd())]).minimize(kernel + bias)
    assert float(kernel) == 0
    with pytest.raises(ValueError, match="no variable is under 'bais'"):
        T.GroupedOptimizer([("bais", sgd())], sgd()).minimize(kernel + bias)


SHARED = C.AutoClip()


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ([], "at least one group"),
        ([sgd()], r"\(members, \.\.\.\) pairs"),
        ([(sgd(), "a")], "a group is"),
        ([("a", T.AdamOptimizer)], "must be an optimizer"),
        ([("a", T.AccumulatingOptimizer(sgd(), 2))], "around the GroupedOptimizer"),
        ([("a", T.LossScaleOptimizer(sgd()))], "around the GroupedOptimizer"),
        ([("a", sgd()), ("b", sgd(on_nonfinite="skip"))], "differ in on_nonfinite"),
        ([("a", sgd(clip=SHARED)), ("b", sgd(clip=SHARED))], "listed twice"),
    ],
)
def test_bad_groups(groups, message):
    with pytest.raises((TypeError, ValueError), match=message):
        T.GroupedOptimizer(groups)


def test_the_rates_are_the_groups_own_and_on_nonfinite_is_shared():
    optimizer = T.GroupedOptimizer([], sgd(on_nonfinite="skip"))
    assert optimizer.on_nonfinite == "skip"
    with pytest.raises(AttributeError, match="each group has its own"):
        T.AccumulatingOptimizer(optimizer, 2).learning_rate = 0.1
