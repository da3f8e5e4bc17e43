r"""the repeats come back

`clipped_total` adds up the sparse gradients of several batches, and should clip their total to a
norm of at most $c$. Its author knew about repeated rows, and took care to coalesce. It is right for
one batch, but with more it breaks the limit. Find out why, and repair it.

## Hint
Print `total.indices` just before the norm is taken. What does `+` do to two sparse gradients?

## Hint
Each batch lists a row once, but every batch may list it. Which is the last line that can make a
repeat?

## Why
Adding sparse gradients joins their lists, so a row that $k$ batches share is listed $k$ times
again. The norm of `values` was then the listed norm, and the result up to $\sqrt{k}$ times too
long. One `coalesce` after the last addition is enough, and makes the earlier ones needless.
`mg.clip_by_norm` does it for you.
"""

# %% starter
import numpy as np

import minigrad as mg


def clipped_total(grads, c):
    total = grads[0].coalesce()
    for g in grads[1:]:
        total = total + g.coalesce()
    norm = float(mg.norm(total.values))
    return total * (c / max(norm, c))


batch = mg.IndexedSlices([[4.0, 3.0]] * 2, [2, 2], dense_shape=(4, 2))
for count in (1, 4, 16):
    dense = np.array(clipped_total([batch] * count, c=1.0))
    print(f"batches: {count:2}  true norm: {np.linalg.norm(dense):.2f}")


# %% solution
import minigrad as mg


def clipped_total(grads, c):
    total = grads[0]
    for g in grads[1:]:
        total = total + g
    total = total.coalesce()
    norm = float(mg.norm(total.values))
    return total * (c / max(norm, c))


# %% check
import numpy as np

import minigrad as mg


def sparse(values, rows):
    return mg.IndexedSlices(np.array(values, float)[:, None], rows, (2, 1))


def check(work):
    total = np.array([[6.0], [8.0]])
    work.expect(
        work.call("clipped_total", [sparse([6, 4], [0, 1]), sparse([4], [1])], 5.0),
        [[3.0], [4.0]],
        "The total is (6, 8), of norm 10. All of it should shrink by one factor, to norm c.",
        mistakes=[
            (total * 5 / 68**0.5, "Row 1 is still listed twice when the norm is taken."),
            (total * 5 / 136**0.5, "That allows for the worst case. Measure the true norm."),
            ([[4.160251], [6.773501]], "Each batch was clipped alone. Clip their total."),
        ],
    )
    got = work.call("clipped_total", [sparse([100], [0]), sparse([-100, 1], [0, 1])], 5.0)
    work.expect(got, [[0.0], [1.0]], "These batches cancel, and their total needs no clipping.")
    far = mg.IndexedSlices(np.array([[6.0], [8.0]]), [200_000, 200_001], (200_002, 1))
    got = np.asarray(work.call("clipped_total", [far], 5.0))[-2:]
    hint = "Neighbouring rows were merged. Compare row numbers exactly, as integers."
    work.expect(got, [[3.0], [4.0]], hint, given="6 in row 200000 and 8 in row 200001, and c = 5")

    work.allow_guards()
    for batches, norm, c in work.limits():
        [total], [clipped] = work.gradient(norm, c, (3, 2))
        # Each row is listed as two parts, and the parts are dealt out among the batches.
        part, order = work.normal((3, 2), norm), work.rng.permutation(6)
        values, rows = np.concatenate([part, total - part]), np.arange(6) % 3
        grads = [
            mg.IndexedSlices(values[i], rows[i], (3, 2)) for i in np.array_split(order, batches)
        ]
        hint = "It should work for any c, for one batch or many, and with repeats inside a batch."
        work.expect(work.call("clipped_total", grads, c), clipped, hint)


# %% hidden
def hidden(work):
    rng = np.random.default_rng(92)
    for count, c in [(1, 0.3), (5, 2.0), (3, 80.0)]:
        grads = [
            mg.IndexedSlices(rng.normal(size=(8, 3)), rng.integers(5, size=8), (6, 3))
            for _ in range(count)
        ]
        expected = mg.clip_by_norm(sum(np.array(g) for g in grads), c).numpy()
        got = work.call("clipped_total", grads, c)
        work.expect(got, expected, "Try one batch and many, with repeats inside each.", atol=1e-6)


# %% wrong: clipped alone
import minigrad as mg


def clipped_total(grads, c):
    first, *rest = [mg.clip_by_norm(g, c) for g in grads]
    return sum(rest, first)


# %% wrong: still listed twice
import minigrad as mg


def clipped_total(grads, c):
    total = sum(grads[1:], grads[0])
    norm = float(mg.norm(total.values))
    return total.coalesce() * (c / max(norm, c))


# %% wrong: the worst case
import minigrad as mg


def clipped_total(grads, c):
    total = sum(grads[1:], grads[0])
    norm = float(mg.norm(total.values)) * len(grads) ** 0.5
    return total * (c / max(norm, c))
