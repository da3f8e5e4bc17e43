r"""the true norm of a sparse gradient

Write `sparse_norm(values, indices)` in plain NumPy. `values` is an array of shape (parts, width),
and the array `indices` gives the row that each part belongs to. Return the norm of the gradient
that the list stands for. Rows can repeat, in any order. Do not build the dense table: a row number
may be as large as $10^9$. Leave the inputs as they are.

## Hint
Add up the parts of each row first, and square afterwards. You need room only for the rows that
occur.

## Hint
A dictionary from row number to running sum will do. Without a loop,
`np.unique(indices, return_inverse=True)` renumbers the rows from 0, and `np.add.at` adds into them.

## Why
Summing before squaring keeps the cross terms that the listed norm drops. The cost depends on the
number of parts, and not on the size of the table. Beware of `sums[places] += values`: it reads all
the old rows, adds, and then writes, so a repeated row keeps just one of its parts. `np.add.at` adds
them all.
"""

# %% starter
import numpy as np


def sparse_norm(values, indices):
    raise NotImplementedError


# %% solution
import numpy as np


def sparse_norm(values, indices):
    rows, places = np.unique(indices, return_inverse=True)
    sums = np.zeros((len(rows), values.shape[1]))
    np.add.at(sums, places, values)
    return np.sqrt(np.sum(sums**2))


# %% check
import tracemalloc

import numpy as np

import minigrad as mg


def check(work):
    work.forbid(mg.global_norm, mg.IndexedSlices)
    work.expect(
        work.call("sparse_norm", np.array([[3.0, 0.0], [4.0, 0.0]]), np.array([0, 2])),
        5.0,
        "With no repeats, this is the norm of all the entries together.",
        mistakes=[
            (7.0, "Different rows must not be added together, and nor must their norms."),
            (25.0, "The square root is missing."),
        ],
    )
    parts = [[1.0, 1.0], [0.0, 12.0], [2.0, 3.0]]
    values = np.array(parts)
    lost = "Row 2 kept only one of its parts. With an array of indices, `+=` does not add repeats."
    work.expect(
        work.call("sparse_norm", values, np.array([2, 0, 2])),
        13.0,
        "Row 2 is (1, 1) + (2, 3). Sum each row's parts, and then take the norm.",
        mistakes=[
            (159**0.5, "That is the listed norm. Sum the repeats first, wherever they stand."),
            (157**0.5, lost),
            (146**0.5, "Only the first part of row 2 counted. Add the repeats, and drop none."),
        ],
    )
    work.expect(values, parts, "The input was changed: `+=` on one of its rows writes in place.")
    got = work.call("sparse_norm", np.array([[100.0], [-100.0], [1.0]]), np.array([0, 0, 1]))
    work.expect(got, 1.0, "Parts can cancel. Add the vectors, not their lengths.")

    tracemalloc.start()
    try:
        got = work.call("sparse_norm", np.array([[3.0, 0.0], [0.0, 4.0]]), np.array([10**6, 10**6]))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    hint = "No dense table should be built. Keep a sum only for each row that occurs."
    work.require(peak < 6e6, "memory for one row", f"{peak / 1e6:.0f} MB", hint)
    work.expect(got, 5.0, "Both parts belong to the same row, however large its number is.")

    for parts, width, scale in [(1, 3, 1.0), (9, 1, 1e-3), (12, 2, 50.0), (70, 5, 1.0)]:
        values, indices = work.normal((parts, width), scale), 3 * work.rng.integers(4, size=parts)
        expected = mg.global_norm([mg.IndexedSlices(values, indices, (12, width))])
        hint = "It should work for any width, and for several rows that repeat many times."
        work.expect(work.call_pure("sparse_norm", values, indices), expected, hint)

    got = work.call("sparse_norm", np.array([[3.0], [4.0]]), np.array([2**24, 2**24 + 1]))
    work.expect(
        got, 5.0, "Neighbouring rows were merged. Compare row numbers exactly, as integers."
    )


# %% hidden
def hidden(work):
    rng = np.random.default_rng(91)
    for parts, width in [(1, 3), (12, 1), (60, 5)]:
        values, indices = rng.normal(size=(parts, width)), 7 * rng.integers(9, size=parts)
        expected = float(mg.global_norm([mg.IndexedSlices(values, indices, (63, width))]))
        got = work.call("sparse_norm", values, indices)
        work.expect(got, expected, "Try other widths, and several rows that repeat many times.")


# %% wrong: the listed norm
import numpy as np


def sparse_norm(values, indices):
    return np.linalg.norm(values)


# %% wrong: does not add repeats
import numpy as np


def sparse_norm(values, indices):
    rows, places = np.unique(indices, return_inverse=True)
    sums = np.zeros((len(rows), values.shape[1]))
    sums[places] += values
    return np.linalg.norm(sums)


# %% wrong: No dense table
import numpy as np


def sparse_norm(values, indices):
    dense = np.zeros((indices.max() + 1, values.shape[1]))
    np.add.at(dense, indices, values)
    return np.linalg.norm(dense)


# %% wrong: Neighbouring rows
import numpy as np


def sparse_norm(values, indices):
    firsts = np.isclose(indices[:, None], indices).argmax(axis=1)
    sums = np.zeros(values.shape)
    np.add.at(sums, firsts, values)
    return np.linalg.norm(sums)


# %% wrong: write this yourself
import minigrad as mg


def sparse_norm(values, indices):
    shape = (indices.max() + 1, values.shape[1])
    return mg.global_norm([mg.IndexedSlices(values, indices, shape)])
