"""A padded batch gives what its sequences give one at a time, whatever the padding holds."""

import numpy as np
import pytest

import minigrad as mg
from tests.helpers import assert_close, assert_derivatives, assert_same, dense, grad, normal

cross_entropy = mg.nn.sparse_softmax_cross_entropy_with_logits
LENGTHS = np.array([4, 2, 0])
REAL = np.arange(4) < LENGTHS[:, None]
SWITCHES = [{}, {"causal": True}, {"causal": True, "qk_norm": True, "soft_cap": 0.7}]


@pytest.mark.parametrize("options", SWITCHES, ids=str)
@pytest.mark.parametrize("padding", [0.0, 1e30, np.nan, np.inf])
@pytest.mark.parametrize("side", [slice(None), slice(None, None, -1)], ids=["right", "left"])
def test_attention_on_a_padded_batch(options, padding, side):
    real = REAL[:, side]
    x = np.where(real[..., None], normal(3, 4, 2), padding)

    def attend(x, mask=None):
        return mg.nn.attention(x, x * 0.5, x + 1, mask=mask, **options)

    mask = real[:, :, None] & real[:, None, :]
    y, g = attend(x, mask).numpy(), grad(lambda x: attend(x, mask) ** 2, x).numpy()
    for i in (0, 1):
        assert_close(y[i, real[i]], attend(x[i, real[i]]).numpy(), 1e-12)
        assert_close(g[i, real[i]], grad(lambda x: attend(x) ** 2, x[i, real[i]]).numpy(), 1e-10)
    assert not y[~real].any() and not g[~real].any()


@pytest.mark.parametrize("options", SWITCHES, ids=str)
def test_a_mask_has_two_derivatives(options):
    mask = np.random.default_rng(0).random((2, 3, 3)) < 0.6
    mask[0, 1] = False
    inputs = [normal(2, 3, 2, seed=seed) for seed in range(3)]
    assert_derivatives(lambda *xs: mg.nn.attention(*xs, mask=mask, **options), *inputs)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize("mask", [False, [True, False], [[True], [False]], mg.constant([[True]])])
def test_a_mask_broadcasts_and_shows_in_the_logits(mask, dtype):
    x = np.ones((3, 2, 4), dtype)
    y, logits = mg.nn.attention(x, x, x, mask=mask, return_logits=True)
    visible = np.broadcast_to(dense(mask), (3, 2, 2))
    assert_close(logits, np.where(visible, 2, -np.inf))
    assert_same(y, x * visible.any(-1, keepdims=True))


@pytest.mark.parametrize(
    ("mask", "words"),
    [
        (np.zeros((2, 2)), "not booleans"),
        (np.ones((3, 2), bool), r"\(3, 2\) does not fit.*\(3, 2, 2\).*axis of size 1"),
        (np.ones((5, 3, 2, 2), bool), "does not fit"),
    ],
)
def test_a_mask_that_does_not_fit(mask, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mg.nn.attention(*[np.ones((3, 2, 4))] * 3, mask=mask)


@pytest.mark.parametrize("ignored", [-100, 0, 7])
def test_an_ignored_label_costs_nothing(ignored):
    labels, x = np.where(REAL, [1, 2, 2, 1], ignored), normal(3, 4, 3)

    def losses(x):
        return cross_entropy(labels=labels, logits=x, ignore_index=ignored)

    def unpadded(x):
        return cross_entropy(labels=labels[REAL], logits=x)

    assert_derivatives(losses, x)
    x[~REAL] = [np.nan, np.inf, 0]
    for padded, plain in [
        (losses(x), unpadded(x[REAL])),
        (grad(losses, x), grad(unpadded, x[REAL])),
    ]:
        assert_same(dense(padded)[REAL], plain)
        assert not dense(padded)[~REAL].any()


def test_a_label_out_of_range_names_ignore_index():
    for options in ({}, {"ignore_index": -1}):
        with pytest.raises(IndexError, match="-100.*ignore_index"):
            cross_entropy(labels=[0, -100], logits=np.ones((2, 3)), **options)
