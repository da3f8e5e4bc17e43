import hashlib

import numpy as np
import pytest

import minigrad as mg
from minigrad.lab.experiments.char_rnn import CharRNN, FastCharRNN, sample, train
from minigrad.lab.experiments.text import ALPHABET, batch, bigram_loss, corpus, encode
from tests.helpers import dense


def test_the_corpus_and_its_baseline():
    assert len(corpus()) == 100_000 and set(corpus()) == set(ALPHABET)
    assert bigram_loss() == pytest.approx(2.24278, abs=1e-5)


def test_the_corpus_is_frozen():
    """Figures, claims and students' answers were all found on exactly this text."""
    digest = hashlib.sha256(corpus().encode()).hexdigest()
    assert digest == "ec063c5252b6586c742d68430acd7dc794c5e010657e4f40a695d4aa354569de"


def test_targets_are_real_text_one_character_on():
    inputs, targets = batch(np.random.default_rng(0), 20, 3)
    assert inputs.shape == targets.shape == (20, 3)
    assert np.array_equal(inputs[1:], targets[:-1])
    assert "".join(ALPHABET[i] for i in targets[:, 1]) in corpus()


def test_an_unclipped_run_dies_and_the_callback_sees_the_fatal_step():
    seen = []
    run = train(steps=30, on_step=lambda step, pairs: seen.append(step))
    assert seen == list(range(run.died_at + 1))
    assert np.isfinite(run.losses[: run.died_at]).all()
    assert np.isnan(run.losses[run.died_at :]).all() and np.isnan(run.final_loss)


def test_a_clipped_run_records_the_norm_on_both_sides():
    norms = []

    def record(step, pairs):
        norms.append(float(mg.global_norm([g for g, _ in pairs])))

    run = train(mg.clipping.GlobalNorm(1.0), steps=20, on_step=record)
    assert run.died_at is None and 0 < run.share_clipped < 1
    assert np.allclose(run.raw_norms, norms)
    assert np.allclose(run.clipped_norms, np.minimum(norms, 1))
    assert np.array_equal(run.clipped, run.raw_norms > 1)


def test_sampling_continues_the_prompt_and_follows_its_seed():
    model = CharRNN(np.random.default_rng(0))
    text = sample(model, "def ", 30)
    assert text.startswith("def ") and len(text) == 34
    assert text == sample(model, "def ", 30) != sample(model, "def ", 30, seed=1)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="only a to z"):
        encode("Hello")
    with pytest.raises(ValueError, match="steps"):
        train(steps=0)
    with pytest.raises(ValueError, match="prompt"):
        sample(CharRNN(np.random.default_rng(0)), "")


@pytest.mark.parametrize("length", [1, 64])
def test_the_fast_model_matches_the_plain_one_to_the_last_bit(length):
    results = []
    for kind in (CharRNN, FastCharRNN):
        rng = np.random.default_rng(0)
        model = kind(rng, gain=1.5)
        loss = model.loss(*batch(rng, length))
        results.append([loss, *mg.gradients(loss, model.variables)])
    for plain, fast in zip(*results, strict=True):
        np.testing.assert_array_equal(dense(plain), dense(fast))
