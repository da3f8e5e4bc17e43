r"""Adam, with its slots protected

Write one step of Adam with clipping, in plain NumPy. `w`, `g`, `m` and `v` are vectors of the same
length, and `t` counts the steps from 1. Limit the gradient's norm to `c`, in the place where that
protects both slots. Use $\beta_1 = 0.9$, $\beta_2 = 0.999$ and $\epsilon = 10^{-8}$. Return the
new `w, m, v`, and leave the inputs as they are.

When it passes, give it one huge gradient and then some ordinary ones, with `c=5` and with
`c=np.inf`, and watch `v`.

## Hint
There are three stages: clip, update the two averages, and move the weights with the *new* averages.
After the first stage, nothing should use the raw gradient.

## Hint
The move is $-\eta\, \kappa_t\, m / (\sqrt v + \epsilon)$, with
$\kappa_t = \sqrt{1 - \beta_2^t} / (1 - \beta_1^t)$. That factor belongs to the move alone: return
the averages without it.

## Why
On the first step each weight moves by $\eta$, clipped or not, because the size of the gradient
cancels in $m / \sqrt v$. So the weights alone would not tell you whether the clipping worked. The
difference is in the slots, which decide the steps to come. With a threshold of $c$, one batch can
add at most $(1 - \beta_2)\, c^2$ to an entry of $v$.
"""

# %% starter
import numpy as np


def adam_step(w, g, m, v, t, rate, c):
    raise NotImplementedError  # return w, m, v


# %% solution
import numpy as np


def adam_step(w, g, m, v, t, rate, c):
    norm = np.linalg.norm(g)
    safe = g * (c / norm) if norm > c else g
    m = 0.9 * m + 0.1 * safe
    v = 0.999 * v + 0.001 * safe**2
    kappa = np.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    return w - rate * kappa * m / (np.sqrt(v) + 1e-8), m, v


# %% check
import numpy as np

import minigrad as mg


def check(work):
    work.forbid(mg.train.AdamOptimizer, mg.train.AdamOptimizer.update)
    work.forbid(mg.clip_by_norm, mg.clip_by_global_norm)
    inputs = [np.ones(2), np.array([300.0, -400.0]), np.zeros(2), np.zeros(2)]
    w, m, v = work.call("adam_step", *inputs, 1, 0.1, 5.0)
    work.expect(
        m,
        [0.3, -0.4],
        "The new m is 0.9 of the old one, plus 0.1 of the clipped gradient.",
        mistakes=[
            ([30.0, -40.0], "The whole spike is in m. Clip before the averages see it."),
            ([0.5, -0.5], "That clips each entry. Shrink the vector to a norm of c."),
            ([3.0, -4.0], "Return m as it is, without the correction for starting at zero."),
        ],
    )
    raw = ([90.0, 160.0], "The whole spike is in v, and will freeze the run. Square the clipped g.")
    hint = "The new v is 0.999 of the old one, plus 0.001 of the clipped gradient squared."
    work.expect(v, [0.009, 0.016], hint, mistakes=[raw])
    early = ([0.683772, 1.316228], "Both averages started from zero: the factor κ is missing.")
    hint = "On the first step, each weight moves against its gradient by the learning rate."
    work.expect(w, [0.9, 1.1], hint, mistakes=[early])
    hint = "The inputs were changed: `*=` and `-=` write in place."
    work.expect(inputs, [[1, 1], [300, -400], [0, 0], [0, 0]], hint)

    inputs = [np.zeros(1), np.array([2.0]), np.array([1.0]), np.array([4.0])]
    result = work.call("adam_step", *inputs, 100_000, 0.1, 5.0)
    hint = "A short gradient enters unchanged, the old averages decay, and κ is 1 by now."
    work.expect(result, ([-0.055], [1.1], [4.0]), hint)
    inputs = [np.zeros(1), np.array([2.0]), np.array([1.0]), np.array([4.0])]
    result = work.call("adam_step", *inputs, 100_000, 0.1, np.inf)
    hint = "c=np.inf means no clipping, but inf / inf is NaN. Scale g only when it is too long."
    work.expect(result, ([-0.055], [1.1], [4.0]), hint)
    result = work.call("adam_step", *np.zeros((4, 1)), 1, 0.1, 5.0)
    work.expect(result, ([0.0], [0.0], [0.0]), "Neither the clip nor the move may divide by zero.")

    tiny = [np.zeros(1), np.array([1e-5]), np.array([1e-5]), np.array([1e-10])]
    w, _, _ = work.call("adam_step", *tiny, 100_000, 0.1, 5.0)
    hint = "A small gradient moves as far as a large one. Add ε to the root of v, not to v."
    work.expect(w, [-0.1], hint, rtol=0.05)

    work.allow_guards()
    for n, norm, c in work.limits():
        t, rate = work.integer(2, 5**n), work.uniform(0.01, 0.5)
        w, m, v = work.normal(n), work.normal(n, 0.3), work.uniform(0.05, 1, n)
        [g], _ = work.gradient(norm, c, n)
        optimizer = mg.train.AdamOptimizer(rate, epsilon=1e-8, clip=mg.clipping.GlobalNorm(c))
        weights = mg.Variable(w)
        optimizer.apply_gradients([(g, weights)])  # this creates the slots
        state = [weights, *(optimizer.get_slot(weights, name) for name in "mv")]
        for variable, value in zip([*state, optimizer.iterations], [w, m, v, t - 1]):
            variable.assign(value)
        optimizer.apply_gradients([(g, weights)])
        hint = "Use the step count, the rate and the threshold that you are given."
        got = work.call_pure("adam_step", w, g, m, v, t, rate, c)
        work.expect(got, [x.numpy() for x in state], hint, atol=1e-4)


# %% hidden
def hidden(work):
    rng = np.random.default_rng(111)
    optimizer = mg.train.AdamOptimizer(0.02, epsilon=1e-8, clip=mg.clipping.GlobalNorm(3.0))
    weights = mg.Variable(rng.normal(size=4))
    w, m, v = np.array(weights), np.zeros(4), np.zeros(4)
    for t, size in enumerate([1, 0.5, 1e4, 1, 2, 0.3], start=1):
        g = size * rng.normal(size=4)
        optimizer.apply_gradients([(g, weights)])
        w, m, v = map(np.array, work.call("adam_step", w, g, m, v, t, 0.02, 3.0))
        expected = [weights, *(optimizer.get_slot(weights, name) for name in "mv")]
        work.expect([w, m, v], expected, "Try several steps in a row.", atol=1e-6)


# %% wrong: spike is in v
import numpy as np


def adam_step(w, g, m, v, t, rate, c):
    norm = np.linalg.norm(g)
    safe = g * (c / norm) if norm > c else g
    m = 0.9 * m + 0.1 * safe
    v = 0.999 * v + 0.001 * g**2
    kappa = np.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    return w - rate * kappa * m / (np.sqrt(v) + 1e-8), m, v


# %% wrong: spike is in m
import numpy as np


def adam_step(w, g, m, v, t, rate, c):
    m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
    move = np.sqrt(1 - 0.999**t) / (1 - 0.9**t) * m / (np.sqrt(v) + 1e-8)
    return w - rate * move * c / max(np.linalg.norm(move), c), m, v


# %% wrong: factor κ is missing
import numpy as np


def adam_step(w, g, m, v, t, rate, c):
    norm = np.linalg.norm(g)
    safe = g * (c / norm) if norm > c else g
    m = 0.9 * m + 0.1 * safe
    v = 0.999 * v + 0.001 * safe**2
    return w - rate * m / (np.sqrt(v) + 1e-8), m, v


# %% wrong: inf / inf
import numpy as np


def adam_step(w, g, m, v, t, rate, c):
    safe = g * c / max(np.linalg.norm(g), c)
    m, v = 0.9 * m + 0.1 * safe, 0.999 * v + 0.001 * safe**2
    kappa = np.sqrt(1 - 0.999**t) / (1 - 0.9**t)
    return w - rate * kappa * m / (np.sqrt(v) + 1e-8), m, v


# %% wrong: write this yourself
import minigrad as mg


def adam_step(w, g, m, v, t, rate, c):
    g = mg.clip_by_norm(g, c).numpy()
    w, slots = mg.train.AdamOptimizer(rate).update(w, g, {"m": m, "v": v}, rate)
    return w, slots["m"], slots["v"]
