"""A small recurrent network that learns to predict the next character, or explodes trying."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import minigrad as mg
from minigrad.clipping.inputs import Pair
from minigrad.core.arrays import Array
from minigrad.lab.experiments.text import ALPHABET, batch, bigram_loss, corpus, encode

__all__ = ["ALPHABET", "CharRNN", "Run", "batch", "bigram_loss", "corpus", "sample", "train"]
from minigrad.nn import fused


class CharRNN:
    """Reads characters one at a time, and scores each one that could come next."""

    def __init__(
        self,
        rng: np.random.Generator,
        gain: float = 1.0,
        units: int = 64,
        symbols: int = len(ALPHABET),
    ) -> None:
        def weights(name: str, scale: float, *shape: int) -> mg.Variable:
            return mg.Variable(scale * rng.standard_normal(shape), name, dtype=np.float32)

        self.W_in = weights("W_in", 0.1, symbols, units)
        self.W = weights("W", gain / np.sqrt(units), units, units)
        self.b = mg.Variable(np.zeros(units, np.float32), "b")
        self.W_out = weights("W_out", 0.01, units, symbols)
        self.b_out = mg.Variable(np.zeros(symbols, np.float32), "b_out")
        self.variables = [self.W_in, self.W, self.b, self.W_out, self.b_out]

    def states(self, inputs: Array, h: mg.Tensor | None = None) -> mg.Tensor:
        """The hidden state after each character: (length, batch, units)."""
        h = mg.zeros((inputs.shape[1], self.W.shape[0])) if h is None else h
        states = []
        for x in mg.gather(self.W_in, inputs) + self.b:
            h = mg.relu(h @ self.W + x)  # the same W at every position
            states.append(h)
        return mg.stack(states)

    def logits(self, states: mg.Tensor) -> mg.Tensor:
        """One row of scores for each state."""
        return states.reshape((-1, self.W.shape[0])) @ self.W_out + self.b_out

    def loss(self, inputs: Array, targets: Array) -> mg.Tensor:
        """The mean of -log(probability given to the character that did come next)."""
        surprise = mg.nn.sparse_softmax_cross_entropy_with_logits(
            labels=targets.ravel(), logits=self.logits(self.states(inputs))
        )
        return mg.reduce_mean(surprise)


class FastCharRNN(CharRNN):
    """The same numbers to the last bit, with the loop as one node of the graph."""

    def states(self, inputs: Array, h: mg.Tensor | None = None) -> mg.Tensor:
        h = mg.zeros((inputs.shape[1], self.W.shape[0])) if h is None else h
        return fused.rnn(mg.gather(self.W_in, inputs) + self.b, self.W, h, mg.relu)


@dataclass(frozen=True)
class Run:
    """One entry for each step, counted from 0. From `died_at` on, the numbers are NaN."""

    losses: Array
    raw_norms: Array  # the gradient's global norm, before clipping
    clipped_norms: Array  # and after
    clipped: Array  # whether the clipper changed the gradient
    died_at: int | None  # the first step whose gradient or update was not finite
    model: CharRNN  # as the last finite step left it

    @property
    def final_loss(self) -> float:
        """The mean loss of the last 50 steps: NaN if the run died."""
        return float(self.losses[-50:].mean())

    @property
    def share_clipped(self) -> float:
        """The fraction of the steps taken that were clipped."""
        return float(self.clipped.sum() / max(len(self.clipped[: self.died_at]), 1))


def train(
    clip: Any = None,
    learning_rate: float = 1.0,
    seed: int = 0,
    steps: int = 600,
    gain: float = 1.0,
    *,
    units: int = 64,
    length: int = 64,
    batch_size: int = 16,
    on_step: Callable[[int, list[Pair]], object] | None = None,
) -> Run:
    """Train by gradient descent, with any clipper, until `steps` are done or the run dies.

    The seed alone fixes the first weights and the batches. `on_step(step, pairs)` sees the raw
    `(gradient, variable)` pairs before each update, the fatal one too. The gradient of `W_in` is
    an `mg.IndexedSlices`.
    """
    if steps < 1:
        raise ValueError(f"steps must be at least 1, not {steps}.")
    rng = np.random.default_rng(seed)
    model = FastCharRNN(rng, gain, units)
    clip = mg.clipping.GlobalNorm(None) if clip is None else clip  # measures, and never clips
    optimizer = mg.train.GradientDescentOptimizer(learning_rate, clip=clip, on_nonfinite="skip")
    losses, raw_norms, clipped_norms = np.full((3, steps), np.nan)
    clipped, died_at = np.zeros(steps, bool), None

    for step in range(steps):
        with np.errstate(all="ignore"):  # overflow is what we came to see
            loss = model.loss(*batch(rng, length, batch_size))
            pairs = optimizer.compute_gradients(loss, model.variables)
            if on_step:
                on_step(step, pairs)
        if not optimizer.apply_gradients(pairs):
            died_at = step
            break
        assert optimizer.clip and optimizer.clip.report
        losses[step] = float(loss)
        raw_norms[step], clipped_norms[step], _, clipped[step] = optimizer.clip.report
    return Run(losses, raw_norms, clipped_norms, clipped, died_at, model)


def sample(
    model: CharRNN, prompt: str = "the ", length: int = 200, temperature: float = 0.7, seed: int = 0
) -> str:
    """`prompt`, and `length` more characters drawn from the model. Cooler is more cautious."""
    if not prompt or not temperature > 0:
        raise ValueError("sampling needs a prompt of at least one character and a temperature > 0.")
    rng = np.random.default_rng(seed)
    text, unread, h = prompt, prompt, None
    with mg.no_grad(), np.errstate(all="ignore"):
        for _ in range(length):
            h = model.states(encode(unread)[:, None], h)[-1]
            scores = model.logits(h)[0].astype(np.float64) / temperature
            chances = mg.nn.softmax(mg.check_numerics(scores, "this model has exploded")).numpy()
            unread = ALPHABET[rng.choice(len(ALPHABET), p=chances)]
            text += unread
    return text
