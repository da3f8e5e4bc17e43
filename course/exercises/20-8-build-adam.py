r"""Adam

Write the class `Adam(weights, beta1, beta2, epsilon)`, where `weights` is a list of tensors. Its
method `step(grads, rate)` takes a list of plain arrays, one for each tensor, and changes each
tensor's `value` by $-\eta\, \hat m / (\sqrt{\hat v} + \epsilon)$, with the corrected averages of
the chapter's step 8. It leaves the arrays in `grads` alone.

Keep the tensors themselves, and read their values afresh at each step, because a constraint may
change them in between.

## Hint
In `__init__`, keep the arguments, a count of steps that starts at 0, and two lists of zero arrays,
with one array for each tensor.

## Hint
In `step`, add 1 to the count once, before the loop over the tensors. Store the new averages back in
their lists, as `self.m[i] = ...`.

## Hint
The corrected averages are for this step alone. Give them names of their own, and do not store them.

## Why
The averages and the count are the optimizer's state. They are as much a part of the run as the
weights are, and a checkpoint must hold them. The correction is worked out afresh from the count at
each step, so it fades away by itself.
"""

# %% starter
import numpy as np


class Adam:
    """Moves each weight by its average gradient, in units of that gradient's typical size."""

    def __init__(self, weights, beta1=0.9, beta2=0.999, epsilon=1e-8):
        raise NotImplementedError

    def step(self, grads, rate):
        raise NotImplementedError


if __name__ == "__main__":
    w = Tensor([0.0, 0.0])
    adam = Adam([w])
    for _ in range(3):
        adam.step([np.array([1000.0, -0.001])], 0.1)
        print(w.value)  # both move by 0.1 each time


# %% solution
import numpy as np


class Adam:
    """Moves each weight by its average gradient, in units of that gradient's typical size."""

    def __init__(self, weights, beta1=0.9, beta2=0.999, epsilon=1e-8):
        self.weights, self.beta1, self.beta2, self.epsilon = weights, beta1, beta2, epsilon
        self.m = [np.zeros(w.value.shape) for w in weights]
        self.v = [np.zeros(w.value.shape) for w in weights]
        self.t = 0

    def step(self, grads, rate):
        self.t += 1
        for i, (w, g) in enumerate(zip(self.weights, grads)):
            self.m[i] = self.beta1 * self.m[i] + (1 - self.beta1) * g
            self.v[i] = self.beta2 * self.v[i] + (1 - self.beta2) * g * g
            m_hat = self.m[i] / (1 - self.beta1**self.t)
            v_hat = self.v[i] / (1 - self.beta2**self.t)
            w.value = w.value - rate * m_hat / (np.sqrt(v_hat) + self.epsilon)


# %% check
import numpy as np

import minigrad as mg
from minigrad.lab.own_engine import reference
from minigrad.lab.own_engine.bench import Bench

LATER = (
    "The first step was right, but this one is not. Store m and v for the next step, without "
    "their corrections, and count the steps."
)


def run(work, shapes, epsilon, first_hint, later_hint=LATER, constrain=False, other=False):
    bench, starts = Bench(work), [work.normal(shape) for shape in shapes]
    settings = work.uniform(0.5, 0.8), work.uniform(0.85, 0.99), epsilon
    weights, variables = bench.tensors(*starts), [reference.variable(w) for w in starts]
    mine, theirs = bench.call("Adam", weights, *settings), reference.Adam(variables, *settings)
    made = bench.given
    for step in range(1, 5):
        if other:
            another = bench.call("Adam", bench.tensors([1.0]), 0.1, 0.2, 0.3)
            bench.call(another.step, [np.ones(1)], 1.0)
        slopes, rate = [np.array(work.normal(shape)) for shape in shapes], work.uniform(0.1, 0.5)
        grads = [g.copy() for g in slopes]
        given = f"{made}, whose step {step} is step({bench.show(grads)}, {rate})"
        bench.call(mine.step, grads, rate, given=given)
        theirs.step(slopes, rate)
        hint = first_hint if step == 1 else later_hint
        bench.expect([w.value for w in weights], [v.numpy() for v in variables], hint)
        bench.expect(grads, slopes, "The gradients changed. Leave those arrays as they are.")
        if constrain:
            weights[0].value = weights[0].value / 2
            variables[0].assign(variables[0] / 2)


def check(work):
    work.forbid(mg.train.AdamOptimizer)
    hint = "The first step moves each entry by the rate. Correct both averages, with t = 1, and "
    hint += "see that m and v do not share a list or an array."
    run(work, [(2,)], 1e-12, hint)
    hint = "Each tensor of each Adam has its own m and v, and t rises once in each step."
    run(work, [(2,), (2,), (2, 3), ()], 1e-12, hint, hint)
    hint = "Add epsilon last: after the correction, and outside the square root."
    run(work, [(3,)], work.uniform(0.1, 0.5), hint, hint)
    hint = "The check halved w.value between the steps, as a constraint might. Read it afresh."
    run(work, [(2,)], 1e-12, hint, hint, constrain=True)
    hint = "The check used another Adam between the steps. Keep m, v, t and the settings on self."
    run(work, [(2,)], 1e-12, hint, hint, other=True)


# %% hidden
def hidden(work):
    hint = "Try other shapes, and a large epsilon."
    run(work, [(3, 1, 2), (4,), (4,)], work.uniform(0.01, 1), hint, hint, constrain=True)


# %% wrong: Correct both averages
def step(self, grads, rate):
    for i, (w, g) in enumerate(zip(self.weights, grads)):
        self.m[i] = self.beta1 * self.m[i] + (1 - self.beta1) * g
        self.v[i] = self.beta2 * self.v[i] + (1 - self.beta2) * g * g
        w.value = w.value - rate * self.m[i] / np.sqrt(self.v[i]) * (1 - self.beta1)


Adam.step = step


# %% wrong: without their corrections
def step(self, grads, rate):
    self.t += 1
    for i, (w, g) in enumerate(zip(self.weights, grads)):
        self.m[i] = (self.beta1 * self.m[i] + (1 - self.beta1) * g) / (1 - self.beta1**self.t)
        self.v[i] = (self.beta2 * self.v[i] + (1 - self.beta2) * g * g) / (1 - self.beta2**self.t)
        w.value = w.value - rate * self.m[i] / (np.sqrt(self.v[i]) + self.epsilon)


Adam.step = step


# %% wrong: t rises once
def step(self, grads, rate):
    for i, (w, g) in enumerate(zip(self.weights, grads)):
        self.t += 1
        self.m[i] = self.beta1 * self.m[i] + (1 - self.beta1) * g
        self.v[i] = self.beta2 * self.v[i] + (1 - self.beta2) * g * g
        m, v = self.m[i] / (1 - self.beta1**self.t), self.v[i] / (1 - self.beta2**self.t)
        w.value = w.value - rate * m / (np.sqrt(v) + self.epsilon)


Adam.step = step


# %% wrong: outside the square root
def step(self, grads, rate):
    self.t += 1
    for i, (w, g) in enumerate(zip(self.weights, grads)):
        self.m[i] = self.beta1 * self.m[i] + (1 - self.beta1) * g
        self.v[i] = self.beta2 * self.v[i] + (1 - self.beta2) * g * g
        m, v = self.m[i] / (1 - self.beta1**self.t), self.v[i] / (1 - self.beta2**self.t)
        w.value = w.value - rate * m / np.sqrt(v + self.epsilon**2)


Adam.step = step


# %% wrong: write this yourself
from minigrad.lab.own_engine.reference import Adam
