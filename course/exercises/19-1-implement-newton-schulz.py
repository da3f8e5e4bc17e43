r"""a decomposition without the decomposition

Muon's polynomial is tuned for speed, and never settles. Write the classical one, which does:
`orthogonalize(G, steps)` divides the matrix `G` by its Euclidean (Frobenius) norm, and then
applies

$$
X \leftarrow \tfrac32 X - \tfrac12 X X^\top X
$$

`steps` times. Use matrix products only, with no singular value decomposition. `G` may have any
shape, and must be left as it is. A matrix of zeros should come back as zeros.

When it passes, see how many steps it needs to bring a singular value of 0.01 above 0.7. Muon's
polynomial takes four.

## Hint
`np.linalg.norm(G)` is the Euclidean norm of all the entries. In NumPy, `@` is the matrix product
and `*` works entry by entry.

## Hint
`X @ X.T @ X` has the shape of `X`, whether that is tall or wide. Divide by the norm once, before
the loop.

## Why
With $X = U \Sigma V^\top$, the product $X X^\top X$ is $U \Sigma^3 V^\top$. So each singular value
follows $s \leftarrow \tfrac32 s - \tfrac12 s^3$ on its own. That map has a fixed point at 1 with a
slope of zero, so it ends very precisely. But a small $s$ grows only by half at each step, and 0.01
needs eleven steps to pass 0.7. Muon gives up the precise ending to get a factor of 3.4 at the
start.
"""

# %% starter
import numpy as np


def orthogonalize(G, steps):
    raise NotImplementedError


# %% solution
import numpy as np


def orthogonalize(G, steps):
    X = G / (np.linalg.norm(G) or 1)
    for _ in range(steps):
        X = 1.5 * X - 0.5 * X @ X.T @ X
    return X


# %% check
import numpy as np

from minigrad.lab.experiments import steepest


def check(work):
    decompositions = (np.linalg.svd, np.linalg.eig, np.linalg.eigh)
    work.forbid(steepest.best_step, *(each.__wrapped__ for each in decompositions))
    G = np.diag([3.0, 4.0])
    got = work.call("orthogonalize", G, 0)
    mistakes = [
        (np.diag([3.0, 4.0]), "Divide by the norm first: a singular value of 4 would blow up."),
        (np.diag([0.75, 1.0]), "Divide by the Euclidean norm of all the entries."),
        (np.eye(2), "With no steps, the matrix is only divided by its norm."),
    ]
    work.expect(got, np.diag([0.6, 0.8]), "With no steps, only divide.", mistakes=mistakes)
    work.expect(G, np.diag([3.0, 4.0]), "G was changed: `/=` writes in place.")

    G = np.array([[1.0, 2.0], [0.0, 2.0]])
    X = G / 3
    mistakes = [
        (1.5 * X - 0.5 * X**3, "That cubes each entry. Use matrix products."),
        (1.5 * X - 0.5 * X @ X @ X, "The middle factor must be transposed."),
    ]
    got = work.call("orthogonalize", G, 1)
    expected = np.array([[22, 36], [-4, 38]]) / 54
    work.expect(got, expected, "Check the coefficients, 3/2 and −1/2.", mistakes=mistakes)

    for shape, scale, steps in (
        ((4, 2), 1e6, 2),
        ((2, 5), 0.01, work.integer(3, 6)),
        ((6, 4), 1, 30),
    ):
        G = work.normal(shape, scale)
        U, s, Vt = np.linalg.svd(G / np.linalg.norm(G), full_matrices=False)
        for _ in range(steps):
            s = 1.5 * s - 0.5 * s**3
        hint = "Any shape and any scale should work. Divide once, by the norm."
        work.expect(work.call_pure("orthogonalize", G, steps), U * s @ Vt, hint, atol=1e-4)
    got = work.call("orthogonalize", np.zeros((2, 3)), 3)
    work.expect(got, np.zeros((2, 3)), "Do not divide by a norm of zero.")


# %% hidden
import numpy as np


def hidden(work):
    G = np.random.default_rng(191).normal(size=(9, 6))
    U, _, Vt = np.linalg.svd(G, full_matrices=False)
    hint = "After many steps, every singular value should be 1."
    work.expect(work.call("orthogonalize", G, 25), U @ Vt, hint, atol=1e-6)


# %% wrong: cubes each entry
import numpy as np


def orthogonalize(G, steps):
    X = G / np.linalg.norm(G)
    for _ in range(steps):
        X = 1.5 * X - 0.5 * X**3
    return X


# %% wrong: Divide by the norm first
def orthogonalize(G, steps):
    for _ in range(steps):
        G = 1.5 * G - 0.5 * G @ G.T @ G
    return G


# %% wrong: library's svd
import numpy as np


def orthogonalize(G, steps):
    U, s, Vt = np.linalg.svd(G / (np.linalg.norm(G) or 1), full_matrices=False)
    for _ in range(steps):
        s = 1.5 * s - 0.5 * s**3
    return U * s @ Vt


# %% wrong: write this yourself
from minigrad.lab.experiments.steepest import best_step


def orthogonalize(G, steps):
    return -best_step(G, "spectral")
