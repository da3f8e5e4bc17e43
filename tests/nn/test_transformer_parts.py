"""Normalisation, attention and their companions, against formulas written out in float64."""

import math
from functools import partial

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import as_slices, assert_close, assert_derivatives, assert_same, f16, f32, grad
from tests.helpers import normal as draw

layer_norm = partial(mg.nn.layer_norm, learned=False)
rms_norm = partial(mg.nn.rms_norm, learned=False)


def rms(x, epsilon=1e-6):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon)


def attention_by_loops(q, k, v, causal=False, qk_norm=False, soft_cap=None):
    q, k = (rms(q), rms(k)) if qk_norm else (q, k)
    rows = []
    for i, query in enumerate(q):
        logits = k[: i + 1 if causal else None] @ query / math.sqrt(len(query))
        odds = np.exp(soft_cap * np.tanh(logits / soft_cap) if soft_cap else logits)
        rows.append(odds @ v[: len(odds)] / odds.sum())
    return np.array(rows)


def self_attention(function, **options):
    return lambda x: function(x, x[::-1] * 0.5, x + 1, **options)


SWITCHES = [
    {},
    {"causal": True},
    {"qk_norm": True},
    {"soft_cap": 0.7},
    {"causal": True, "qk_norm": True, "soft_cap": 0.7},
]
KEPT = np.random.default_rng(5).random((3, 4)) >= 0.25
CASES = {
    "layer_norm": (layer_norm, lambda x: rms(x - x.mean(-1, keepdims=True), 1e-5)),
    "rms_norm": (partial(rms_norm, epsilon=0.5), partial(rms, epsilon=0.5)),
    "gelu": (
        mg.nn.gelu,
        lambda x: x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    ),
    "soft_cap": (partial(mg.nn.soft_cap, cap=1.5), lambda x: 1.5 * np.tanh(x / 1.5)),
    "dropout": (
        lambda x: mg.nn.dropout(x, 0.25, np.random.default_rng(5)),
        lambda x: x * KEPT / 0.75,
    ),
    "z_loss": (mg.nn.z_loss, lambda x: np.mean(np.log(np.exp(x).sum(-1)) ** 2)),
    **{
        f"attention {options}": (
            self_attention(mg.nn.attention, **options),
            self_attention(attention_by_loops, **options),
        )
        for options in SWITCHES
    },
}
every_function = pytest.mark.parametrize(("function", "formula"), CASES.values(), ids=CASES)


@every_function
def test_values_and_two_derivatives(function, formula):
    assert_close(function(draw(3, 4)), formula(draw(3, 4)), rtol=1e-12, atol=1e-14)
    assert_derivatives(function, draw(3, 4))


@every_function
def test_float16_survives_middle_steps_that_it_cannot_hold(function, formula):
    x = f16(300 * draw(3, 4))
    y = function(mg.constant(x))
    assert y.dtype == (np.float32 if function is mg.nn.z_loss else np.float16)
    assert_close(y, function(x.astype(float)), rtol=2e-3, atol=1e-3)
    assert np.isfinite(grad(function, x)).all()


def test_sparse_and_integer_inputs():
    x = draw(3, 4)
    thrice = lambda x: mg.nn.attention(x, x, x)  # noqa: E731
    for function in [f for name, (f, _) in CASES.items() if "attention" not in name] + [thrice]:
        assert_same(function(as_slices(x)), function(x))
        assert_same(function(KEPT.astype(int)), function(f32(KEPT)))


@pytest.mark.parametrize("function", [layer_norm, rms_norm])
@pytest.mark.parametrize(("dtype", "size"), [(np.float32, 1e38), (np.float64, 5e307)])
def test_a_huge_row_is_normalised_and_leaves_the_others_alone(function, dtype, size):
    row = np.array([3.0, -3.0, 1.0])
    y = function(np.array([row * size, row * 1e-3], dtype))
    assert_close(y, [function(row * 1e6), function(row * 1e-3)], rtol=1e-5)
    slope = grad(lambda x: function(x)[2], np.array(row * size / 1e8, dtype))
    assert_close(slope * (size / 1e14), grad(lambda x: function(x)[2], row * 1e6), rtol=1e-4)


def test_layer_norm_ignores_a_large_offset():
    assert_same(layer_norm(np.full(7, 1e6 + 0.1, np.float32)), np.zeros(7, np.float32))
    assert_close(layer_norm(f32([1, 2, 4]) + 1e6), layer_norm(f32([1, 2, 4])))


def test_the_gain_and_shift_are_learned_and_shared_by_name():
    x = f16(draw(2, 3, 4))
    with mg.VariableStore():
        mg.nn.layer_norm(x, name="a"), mg.nn.rms_norm(x, name="b")
        gamma, beta, gain = variables = mg.trainable_variables()
        assert [v.name for v in variables] == ["a/gamma", "a/beta", "b/gamma"]
        assert {(v.shape, v.dtype.name) for v in variables} == {((4,), "float32")}
        gamma.assign([1, 2, 3, 4]), beta.assign([5] * 4), gain.assign([-2] * 4)
        a, b = mg.nn.layer_norm(x, "a", reuse=True), mg.nn.rms_norm(x, "b", reuse=True)
    assert_close(a, layer_norm(f32(x)) * [1, 2, 3, 4] + 5, atol=5e-3)
    assert_same(b, -2 * rms_norm(x))
    assert_same(mg.gradients(a, [beta])[0], f32([6] * 4))


def test_gelu_is_near_the_exact_form_and_is_relu_far_out():
    x = np.linspace(-6, 6, 241)
    exact = [each * (1 + math.erf(each / math.sqrt(2))) / 2 for each in x]
    assert_close(mg.nn.gelu(x), exact, rtol=0, atol=5e-4)
    far = f32([-np.inf, -3e38, -30, 30, 3e38])
    assert_close(mg.nn.gelu(far), np.maximum(far, 0))
    assert_close(grad(mg.nn.gelu, far), [0, 0, 0, 1, 1])
    assert np.isnan(mg.nn.gelu(np.nan))


def test_soft_cap_and_z_loss_at_extremes():
    assert_close(mg.nn.soft_cap(f32([-np.inf, 3e38]), 0.5), [-0.5, 0.5])
    assert_close(mg.nn.z_loss(f16([[6e4, 0, -np.inf]])), 3.6e9)
    assert_close(grad(mg.nn.z_loss, f32([[1000, 0, -np.inf]])), [[2000, 0, 0]])


def test_dropout_keeps_the_mean_and_draws_afresh():
    rng, x = np.random.default_rng(0), np.ones(10_000)
    first, second = (mg.nn.dropout(x, 0.2, rng).numpy() for _ in range(2))
    assert set(first) == {0, 1.25} and abs(first.mean() - 1) < 0.02
    assert (first != second).any()
    assert_same(mg.nn.dropout(x, 0, rng), x)
    assert set(mg.nn.dropout(x * np.inf, 0.5, rng).numpy()) == {0, np.inf}


def test_attention_broadcasts_and_shows_its_logits():
    q, k, v = draw(2, 3, 5, 4), draw(2, 1, 5, 4), draw(5, 6)
    y, logits = mg.nn.attention(q, k, v, causal=True, return_logits=True)
    assert_close(y[1, 2], attention_by_loops(q[1, 2], k[1, 0], v, causal=True))
    assert_close(logits[1, 2], np.where(np.tri(5), q[1, 2] @ k[1, 0].T / 2, -np.inf))
    assert_close(mg.nn.attention(q[..., -1:, :], k, v), y[..., -1:, :])
    assert_derivatives(
        partial(mg.nn.attention, return_logits=True), draw(2, 1, 2), draw(3, 2), draw(1, 3, 1)
    )


def test_an_empty_batch_gives_an_empty_result():
    for shape in [(0, 3, 2), (0, 2)]:
        attention = partial(mg.nn.attention, k=np.ones((3, 2)), v=np.ones((3, 2)))
        for function in (attention, layer_norm, rms_norm, mg.nn.gelu):
            assert function(np.ones(shape)).shape == grad(function, np.ones(shape)).shape == shape


def test_attention_with_logits_beyond_float32():
    x = f32([[1e30, 0], [0, 1e30]])
    attend = partial(mg.nn.attention, v=f32([[1], [2]]))
    assert_same(attend(x, x), f32([[1], [2]]))
    assert_same(grad(attend, x, x)[0], np.zeros_like(x))
    assert_close(attend(x, x, qk_norm=True, return_logits=True)[1], math.sqrt(2) * np.eye(2))


def test_a_masked_key_cannot_reach_an_earlier_query():
    q, k, v = draw(3, 2), draw(3, 2, seed=1), draw(3, 2, seed=2)
    before = mg.nn.attention(q, k, v, causal=True, soft_cap=1.0)
    k[2], v[2] = 1e30, 1e30
    assert_same(mg.nn.attention(q, k, v, causal=True, soft_cap=1.0)[:2], before[:2])


def attend_to(q, k, v, **options):
    return mg.nn.attention(np.ones(q), np.ones(k), np.ones(v), **options)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: layer_norm(1.0), "features"),
        (lambda: rms_norm(np.ones((2, 0))), "at least one feature"),
        (lambda: rms_norm([1.0], epsilon=0), "epsilon must be above 0"),
        (lambda: mg.nn.layer_norm(np.ones((2, 3)), (3,)), "name"),
        (lambda: mg.nn.soft_cap(1.0, -1), "cap must be"),
        (lambda: mg.nn.dropout(1.0, 1, 0), "below 1"),
        (lambda: mg.nn.dropout(1.0, 0.5, False), "rate=0"),
        (lambda: mg.nn.dropout(1.0, 0.5, 0), "one mask for ever.*default_rng"),
        (lambda: mg.nn.dropout(1.0, 0.5, np.random.SeedSequence(0)), "one mask for ever"),
        (lambda: mg.nn.z_loss(np.ones((0, 3))), "classes"),
        (lambda: attend_to(3, 3, 3), "length, width"),
        (lambda: attend_to((2, 3), (0, 3), (0, 3)), "at least one key"),
        (lambda: attend_to((2, 3), (2, 4), (2, 4)), "same width"),
        (lambda: attend_to((2, 3), (2, 3), (4, 3)), "one value for each key"),
        (lambda: attend_to((4, 2, 3), (2, 2, 3), (2, 3)), "equal or 1"),
        (lambda: attend_to((1, 3), (2, 3), (2, 3), causal=True), "as many queries"),
        (lambda: attend_to((2, 3), (2, 3), (2, 3), causal=np.tri(2)), "as mask="),
        (lambda: attend_to((2, 3), (2, 3), (2, 3), soft_cap=0), "soft_cap must be above 0"),
    ],
)
def test_errors_name_the_cause(call, words):
    with mg.VariableStore(), pytest.raises((TypeError, ValueError), match=words):
        call()


def test_a_cap_or_a_limit_can_be_learned():
    x = draw(3, 2)
    assert_derivatives(mg.nn.soft_cap, x, 0.7)
    assert_derivatives(lambda cap: mg.nn.attention(x, x, x, soft_cap=cap), 0.7)
    assert_derivatives(lambda limit: mg.nn.saturation_loss(x, limit), 0.3)
