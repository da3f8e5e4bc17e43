"""Every setting of a clipper or an optimizer: its default, its errors, and that it is heeded."""

import inspect

import numpy as np
import pytest

import minigrad as mg
from minigrad.train.registry import OPTIMIZERS
from tests.helpers import assert_close, assert_same, f64

C, T = mg.clipping, mg.train
W = mg.Variable([1.0])


def sgd(**options):
    return T.GradientDescentOptimizer(1.0, **options)


# What to call, the arguments that it cannot do without, and the defaults of its other numbers.
ADAM = {"learning_rate": 0.001, "beta1": 0.9, "beta2": 0.999, "epsilon": 1e-8}
RATE = {"learning_rate": 0.1}
SETTINGS = [
    (mg.clip_by_norm, {"t": W, "clip_norm": 1}, {}),
    (mg.clip_by_global_norm, {"tensors": [W], "clip_norm": 1}, {}),
    (mg.clip_gradient_norms, {"pairs": [], "max_norm": 1}, {}),
    (C.per_example, {"losses": W, "max_norm": 1}, {}),
    (C.GlobalNorm, {"max_norm": 1}, {}),
    (C.PerTensorNorm, {"max_norm": 1}, {}),
    (C.Value, {"limit": 1}, {}),
    (C.Noise, {"stddev": 1}, {}),
    (C.AdaptiveMaxNorm, {}, {"std_factor": 2, "decay": 0.95, "static_max_norm": None}),
    (C.AutoClip, {}, {"percentile": 10}),
    (C.ZClip, {}, {"alpha": 0.97, "z_thresh": 2.5, "max_norm": 1, "warmup_steps": 25}),
    (C.AGC, {}, {"clipping": 0.01}),
    (T.MaxNorm, {}, {"max_value": 2}),
    (T.MomentumOptimizer, RATE, {"momentum": 0.9}),
    (T.NesterovOptimizer, RATE, {"momentum": 0.9}),
    (T.AdagradOptimizer, RATE, {"initial_accumulator_value": 0.1}),
    (T.RMSPropOptimizer, RATE, {"decay": 0.9, "momentum": 0, "epsilon": 1e-10}),
    (T.AdamOptimizer, {}, ADAM),
    (T.AdamWOptimizer, {}, ADAM | {"weight_decay": 0.01}),
    (T.YFOptimizer, {}, {"learning_rate": 1e-4, "momentum": 0, "clip_thresh": None}),
    (T.YFOptimizer, {}, {"beta": 0.999, "curv_win_width": 20}),
    (T.AccumulatingOptimizer, {"opt": sgd(), "steps": 2}, {}),
    (T.LossScaleOptimizer, {"opt": sgd()}, {"initial_scale": 2**15, "growth_interval": 2000}),
    (T.VariableClippingOptimizer, {"opt": sgd(), "vars_to_clip_dims": {}, "max_norm": 1}, {}),
]


@pytest.mark.parametrize(
    ("make", "needed", "defaults"), SETTINGS, ids=[row[0].__name__ for row in SETTINGS]
)
def test_defaults_and_that_an_error_starts_with_the_settings_name(make, needed, defaults):
    parameters = inspect.signature(make).parameters
    assert {name: parameters[name].default for name in defaults} == defaults
    for name in [*defaults, *(name for name in needed if isinstance(needed[name], int | float))]:
        for bad, error in [(-1, ValueError), (np.nan, ValueError), ("1", TypeError)]:
            with pytest.raises(error, match=f"^{name} must"):
                make(**needed | {name: bad})


@pytest.mark.parametrize("steps", [0, 2.5, np.inf])
def test_a_count_is_whole_and_positive(steps):
    with pytest.raises(ValueError, match="whole number"):
        T.AccumulatingOptimizer(sgd(), steps)


def test_a_percentile_may_be_100_and_no_more():
    assert C.AutoClip(100).percentile == 100
    with pytest.raises(ValueError, match="0 to 100"):
        C.AutoClip(100.5)


def test_a_clippers_global_step_is_a_variable():
    with pytest.raises(TypeError, match="global_step"):
        C.AdaptiveMaxNorm(global_step=3)


@pytest.mark.parametrize("name", ["SGD", "YF"])
def test_a_schedule_that_turns_bad_is_named(name):
    w, optimizer = mg.Variable(1.0), T.get_optimizer(name, lambda step: 0.5 - step)
    optimizer.apply_gradients([(1.0, w)])
    with pytest.raises(ValueError, match="^learning_rate must"):
        optimizer.apply_gradients([(1.0, w)])
    assert float(w) == 0.5


MAKERS = {name: lambda name=name, **o: T.get_optimizer(name, 1.0, **o) for name in OPTIMIZERS} | {
    "Muon": lambda **o: T.GroupedOptimizer(
        [(lambda w: w.ndim == 2, T.MuonOptimizer())], sgd(), **o
    ),
    "skipping": lambda **o: T.SkipStepOptimizer(sgd(), **o),
    "accumulating": lambda **o: T.AccumulatingOptimizer(sgd(), 1, **o),
    "loss scale": lambda **o: T.LossScaleOptimizer(sgd(), 1, **o),
    "clipping": lambda **o: T.VariableClippingOptimizer(sgd(), {}, 1, **o),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_optimizer_heeds_clip_and_on_nonfinite(make):
    w, twin = mg.Variable(f64([0, 0])), mg.Variable(f64([0, 0]))
    optimizer, unclipped = make(clip=C.Value(1), on_nonfinite="skip"), make()
    assert optimizer.apply_gradients([([np.nan, 0.0], w)]) is False
    for g in ([5.0, 0.5], [-0.5, -9.0]):
        optimizer.apply_gradients([(g, w)])
        unclipped.apply_gradients([(np.clip(g, -1, 1), twin)])
    assert_same(w, twin)


def test_a_wrapper_shares_its_learning_rate():
    w, inner = mg.Variable(0.0), sgd()
    wrapper = T.AccumulatingOptimizer(inner, 1)
    wrapper.learning_rate = 0.25
    wrapper.apply_gradients([(1.0, w)])
    assert wrapper.learning_rate == inner.learning_rate == 0.25
    assert_close(w, -0.25)


@pytest.mark.parametrize("name", ["lazy_adam", "LazyAdamOptimizer", "LAZY_ADAM_OPTIMIZER"])
def test_a_name_may_have_underscores_and_the_word_optimizer(name):
    assert type(T.get_optimizer(name, 0.1)) is T.LazyAdamOptimizer


@pytest.mark.parametrize(
    ("owner", "name", "value", "words"),
    [
        (sgd(), "lr", 0, "no setting 'lr'.*learning_rate"),
        (sgd(), "clipnorm", 1.0, "no setting 'clipnorm'.*'clip'"),
        (sgd(), "on_nonfinte", "skip", "no setting.*on_nonfinite"),
        (T.AdamOptimizer(), "betas", (0.9, 0.95), "no setting.*beta2"),
        (T.AdamOptimizer(), "weight_decay", 0.1, "no setting 'weight_decay'"),
        (T.LossScaleOptimizer(T.SkipStepOptimizer(T.AdamOptimizer())), "beta2", 0, "opt.opt.beta2"),
        (T.LossScaleOptimizer(sgd()), "scale", 8, r"scale\.assign"),
        (T.LossScaleOptimizer(sgd()), "opt", sgd(), "Make a new"),
        (T.AdafactorOptimizer(), "momentum", 0.9, "Make a new"),
        (T.SkipStepOptimizer(sgd(), on_nonfinite="skip").opt, "on_nonfinite", "raise", "wrapper"),
        (C.GlobalNorm(1), "threshold", 2, "no setting.*max_norm"),
        (T.MaxNorm(), "max_norm", 2, "no setting.*max_value"),
    ],
)  # fmt: skip
def test_a_setting_that_would_go_unheeded_is_refused(owner, name, value, words):
    before = dict(vars(owner))
    with pytest.raises(AttributeError, match=words):
        setattr(owner, name, value)
    assert vars(owner).keys() == before.keys() and vars(owner).get(name) is before.get(name)


@pytest.mark.parametrize(
    ("make", "needed", "defaults"), SETTINGS[4:], ids=[row[0].__name__ for row in SETTINGS[4:]]
)
def test_a_later_setting_is_checked_and_gives_the_constructors_run_or_is_refused(
    make, needed, defaults
):
    def run(made):
        w = mg.Variable([3.0, -4.0], constraint=made if isinstance(made, T.MaxNorm) else None)
        optimizer = sgd(clip=made if isinstance(made, C.Clipper) else None)
        optimizer = made if isinstance(made, T.Optimizer) else optimizer
        for size in [1, 2, 1, 30] * 8:
            optimizer.apply_gradients([([size, -0.5], w)])
        return w

    needed = needed | {"rng": 0} if make is C.Noise else needed
    for name, old in (needed | defaults).items():
        if name == "rng" or not isinstance(old, int | float | None):
            continue
        new, made = 3 if name.endswith(("steps", "interval")) else 0.25, make(**needed)
        try:
            setattr(made, name, new)
        except AttributeError:
            assert name.startswith("initial_") or make is T.YFOptimizer
            continue
        with pytest.raises(ValueError, match=f"^{name} must"):
            setattr(made, name, -1)
        assert_same(run(made), run(make(**needed | {name: new})))


def test_on_nonfinite_reaches_a_wrapper_from_inside():
    w, first, second = mg.Variable(0.0), sgd(), sgd()
    optimizer = T.SkipStepOptimizer(T.GroupedOptimizer([(w, first)], second))
    first.on_nonfinite = "skip"
    with pytest.raises(ValueError, match="differ in on_nonfinite"):
        optimizer.minimize(w * np.nan)
    second.on_nonfinite = "skip"
    assert optimizer.minimize(w * np.nan) is False


def test_a_setting_that_comes_too_late_is_refused():
    optimizer = T.AccumulatingOptimizer(T.AdagradOptimizer(1.0), 2)
    optimizer.minimize(2 * (w := mg.Variable(0.0)))
    with pytest.raises(AttributeError, match="flush"):
        optimizer.steps = 4
    optimizer.flush()
    optimizer.steps = 4
    with pytest.raises(AttributeError, match="Make a new"):
        optimizer.opt.start = 1
    assert_close(w, -2 / 4.1**0.5)


def test_attributes_of_ones_own_are_allowed():
    class Own(T.Optimizer):
        def __init__(self, lr):
            super().__init__(lr)
            self.lr = lr

    optimizer = Own(0.1)
    optimizer.lr, optimizer.label = 0.2, "mine"
    assert (optimizer.lr, optimizer.label) == (0.2, "mine")


@pytest.mark.parametrize(
    "make",
    [
        C.GlobalNorm, C.PerTensorNorm, C.Value, C.AGC, lambda c: C.ZClip(max_norm=c),
        lambda c: C.AdaptiveMaxNorm(static_max_norm=c), lambda c: T.YFOptimizer(clip_thresh=c),
    ],
)  # fmt: skip
def test_a_threshold_of_zero_is_refused_with_the_way_to_turn_clipping_off(make):
    with pytest.raises(ValueError, match="nothing would train.*None"):
        make(0)


def test_a_method_may_call_its_object_anything():
    class Own(T.Optimizer):
        def __init__(this):
            super().__init__(0.1)
            this.t = 3

    assert Own().t == 3
