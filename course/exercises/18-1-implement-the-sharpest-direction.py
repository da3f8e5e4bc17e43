r"""the sharpest direction

Write `top_curvature(loss, w, u, rounds)`. `loss` is a function from a tensor to a scalar tensor,
`w` is a vector of weights, and `u` is a first guess at the sharpest direction, of any length.

Do this `rounds` times: scale `u` to length 1, and replace it by $Hu$, where $H$ is the Hessian of
the loss at `w`. Return $u \cdot Hu$ from the last round, in which `u` has length 1. Never build $H$
itself: a real model's would not fit in memory.

## Hint
Make `w` a variable, and ask for its gradient `g` with `create_graph=True`. That gradient is then a
tensor like any other, which you can differentiate again.

## Hint
$Hu$ is the gradient of the number $g \cdot u$, if `u` is held constant. One `g` serves for every
round, since the weights do not move.

## Why
Write `u` as a sum of the Hessian's own directions. Each round multiplies each part by its
curvature, so the part whose curvature is largest in size soon outweighs the others. That is why we
return $u \cdot Hu$ and not the length of $Hu$: near a hilltop the winner is negative, and a length
would hide that. Each round costs about as much as one more backward pass.
"""

# %% starter
import numpy as np

import minigrad as mg


def top_curvature(loss, w, u, rounds):
    raise NotImplementedError


# %% solution
import numpy as np

import minigrad as mg


def top_curvature(loss, w, u, rounds):
    w = mg.Variable(w)
    (g,) = mg.gradients(loss(w), [w], create_graph=True)
    Hu = np.asarray(u)
    for _ in range(rounds):
        u = Hu / np.linalg.norm(Hu)
        Hu = mg.gradients(mg.reduce_sum(g * u), [w])[0].numpy()
    return u @ Hu


# %% check
import numpy as np

import minigrad as mg
from minigrad.lab.experiments import edge


def on_exponentials(work, A, w, u, rounds):
    def loss(w):
        return mg.reduce_sum(mg.exp(mg.reduce_sum(A * w, axis=1)))

    H = A.T @ (np.exp(A @ w)[:, None] * A)
    got = work.call("top_curvature", loss, w, u.copy(), rounds)
    u = np.linalg.matrix_power(H, rounds - 1) @ u
    hint = "It should work for any number of weights, and a loss that is no polynomial."
    work.expect(got, u @ H @ u / (u @ u), hint)


def passes(work):
    """Building H takes a backward pass for each weight."""
    seen = []
    counted = mg.primitive(np.copy, lambda g, y, x: seen.append(1) or g)
    work.call("top_curvature", lambda w: mg.reduce_sum(counted(w) ** 4), *np.ones((2, 50)), 2)
    hint = "That builds H. Hu is the gradient of g · u, which takes one backward pass."
    given = "a loss of 50 weights, and 2 rounds"
    work.require(len(seen) < 25, "a few backward passes", len(seen), hint, given=given)


def check(work):
    work.forbid(edge.sharpness)

    def bowl(w):
        return (w[0] ** 2 + 5 * w[1] ** 2) / 2

    def hilltop(w):
        return w[0] ** 2 - 3 * w[1] ** 2

    def quartic(w):
        return mg.reduce_sum(w**4) + w[0] * w[2]

    got = work.call("top_curvature", bowl, np.array([1.0, 2.0]), np.array([3.0, 4.0]), 1)
    mistakes = [
        (89, "That is u · Hu for the u that you were given. Scale it to length 1 first."),
        (np.hypot(0.6, 4), "That is the length of Hu. Return its dot product with u."),
        (8.6, "That is g · u, the slope along u. Differentiate it once more."),
    ]
    hint = "The Hessian here is diag(1, 5), and u at length 1 is (0.6, 0.8)."
    work.expect(got, 3.56, hint, mistakes=mistakes)

    got = work.call("top_curvature", bowl, np.array([1.0, 2.0]), np.array([3.0, 4.0]), 2)
    stuck = [(3.56, "The second round repeats the first. Replace u by Hu.")]
    work.expect(got, 2009 / 409, "The second round starts from (0.6, 4).", mistakes=stuck)

    got = work.call("top_curvature", hilltop, np.zeros(2), np.array([1.0, -1.0]), 20)
    work.expect(got, -6, "The curvature that is largest in size can be negative.")

    for w, rounds in (([0.5, -1.0, 0.2], 25), ([0.9, 0.1, -0.8], 3)):
        H, u = np.diag(12 * np.square(w)) + np.fliplr(np.diag([1, 0, 1])), np.ones(3)
        got = work.call("top_curvature", quartic, np.array(w), u.copy(), rounds)
        u = np.linalg.matrix_power(H, rounds - 1) @ u
        hint = "This loss curves differently from place to place. Stay at w in every round."
        work.expect(got, u @ H @ u / (u @ u), hint)

    work.allow_guards()
    for size, rounds in ((1, 1), (4, 2), (6, work.integer(3, 5))):
        A, w = work.signed(0.3, 1, (size + 2, size)), work.normal(size, 0.5)
        on_exponentials(work, A, w, work.signed(0.1, 5, size), rounds)
    passes(work)


# %% hidden
def hidden(work):
    rng = np.random.default_rng(181)
    on_exponentials(work, rng.normal(size=(7, 5)), rng.normal(size=5), rng.normal(size=5), 4)


# %% wrong: length of Hu
import numpy as np

import minigrad as mg


def top_curvature(loss, w, u, rounds):
    w = mg.Variable(w)
    (g,) = mg.gradients(loss(w), [w], create_graph=True)
    for _ in range(rounds):
        u = mg.gradients(mg.reduce_sum(g * u / np.linalg.norm(u)), [w])[0].numpy()
    return np.linalg.norm(u)


# %% wrong: Replace u by Hu
import numpy as np

import minigrad as mg


def top_curvature(loss, w, u, rounds):
    w, u = mg.Variable(w), u / np.linalg.norm(u)
    (g,) = mg.gradients(loss(w), [w], create_graph=True)
    return u @ mg.gradients(mg.reduce_sum(g * u), [w])[0].numpy()


# %% wrong: That builds H
import numpy as np

import minigrad as mg


def top_curvature(loss, w, u, rounds):
    w = mg.Variable(w)
    (g,) = mg.gradients(loss(w), [w], create_graph=True)
    H = np.array([mg.gradients(g[i], [w])[0].numpy() for i in range(len(u))])
    u = np.linalg.matrix_power(H, rounds - 1) @ u
    return u @ H @ u / (u @ u)


# %% wrong: write this yourself
import minigrad as mg
from minigrad.lab.experiments.edge import sharpness


def top_curvature(loss, w, u, rounds):
    w = mg.Variable(w)
    return sharpness(loss(w), [w], [u], rounds=rounds)[0]
