r"""sparse rows

The addition of `Rows` is given. Write the three methods, and two functions.

- `rows.dense()` returns the whole table as an array. Nothing else may build anything that large.
- `rows.joined(other)` returns a new `Rows` that stands for the sum of the two.
- `rows.summed()` returns a new `Rows` for the same table, in which no index is repeated.
- `lookup(table, ids)` gives the same value as `one_hot_lookup`, but its rule sends a `Rows`. If the
  table was itself computed, which is to say that it has inputs, send the dense array instead.
- `descend_rows(table, rows, rate)` takes a step of descent on the tensor `table`. It writes into
  the existing array `table.value`, and must be right when indices repeat.

## Hint
`a[indices] += values` counts a repeated index only once. `np.add.at(a, indices, values)` counts
them all.

## Hint
`joined` needs no arithmetic: put one list of indices after the other with `np.concatenate`, and the
same for the values.

## Hint
`unique, places = np.unique(indices, return_inverse=True)` gives each index once, and for each of
the original ones, its place among those. So `summed` is like `dense`, but for a small table with
one row for each entry of `unique`.

## Why
Joining puts the additions off, and `summed` does them all at once. After that, `values` holds each
entry of the gradient that can be nonzero exactly once, so it has the norm of the dense gradient,
and step 5 can clip it like any other array. Your `gradients` did not have to change, because all
that it asks of a message is `+`.
"""

# %% starter
import numpy as np


class Rows:
    """A table of this shape that is zero, except that values[i] is added to row indices[i]."""

    __array_ufunc__ = None  # tells NumPy to leave array + Rows to us

    def __init__(self, indices, values, shape):
        self.indices, self.values, self.shape = indices, values, shape

    def __add__(self, other):
        if isinstance(other, Rows):
            return self.joined(other)
        return self if np.isscalar(other) and other == 0 else self.dense() + other

    __radd__ = __add__

    def dense(self):
        raise NotImplementedError

    def joined(self, other):
        raise NotImplementedError

    def summed(self):
        raise NotImplementedError


def lookup(table, ids):
    raise NotImplementedError


def descend_rows(table, rows, rate):
    raise NotImplementedError


if __name__ == "__main__":
    table = Tensor(np.zeros((1000, 1)))
    (rows,) = gradients(reduce_sum(lookup(table, np.array([7, 2, 7, 7]))), [table])
    print("as listed:", global_norm([rows.values]))  # 2
    print("summed:   ", global_norm([rows.summed().values]))  # 3.16


# %% solution
import numpy as np


class Rows:
    """A table of this shape that is zero, except that values[i] is added to row indices[i]."""

    __array_ufunc__ = None  # tells NumPy to leave array + Rows to us

    def __init__(self, indices, values, shape):
        self.indices, self.values, self.shape = indices, values, shape

    def __add__(self, other):
        if isinstance(other, Rows):
            return self.joined(other)
        return self if np.isscalar(other) and other == 0 else self.dense() + other

    __radd__ = __add__

    def dense(self):
        table = np.zeros(self.shape)
        np.add.at(table, self.indices, self.values)
        return table

    def joined(self, other):
        indices = np.concatenate([self.indices, other.indices])
        return Rows(indices, np.concatenate([self.values, other.values]), self.shape)

    def summed(self):
        unique, places = np.unique(self.indices, return_inverse=True)
        values = Rows(places, self.values, (len(unique), self.shape[1])).dense()
        return Rows(unique, values, self.shape)


def lookup(table, ids):
    def rule(g):
        rows = Rows(ids, g, table.value.shape)
        return rows.dense() if table.inputs else rows  # other rules know only arrays

    return Tensor(table.value[ids], [table], [rule])


def descend_rows(table, rows, rate):
    np.subtract.at(table.value, rows.indices, rate * rows.values)


# %% check
import tracemalloc

import numpy as np

import minigrad as mg
from minigrad.lab.own_engine.bench import Bench

REPEAT = "A repeated index counted only once. Use np.add.at, or sum the repeats first."


def table_of(indices, values, shape):
    """What these rows stand for, according to minigrad."""
    return mg.constant(mg.IndexedSlices(np.asarray(values, float), indices, shape)).numpy()


def cases(work, height, width):
    bench, Rows, shape = Bench(work), work["Rows"], (height, width)

    def draw():
        ids = work.rng.permutation(height - 1)[[0, 1, 0, 2, 0]]
        values = work.normal((5, width))
        return Rows(ids.copy(), values.copy(), shape), table_of(ids, values, shape)

    def stands_for(got, expected, hint):
        bench.require(isinstance(got, Rows), "a Rows", got, hint)
        arrays = all(isinstance(part, np.ndarray) for part in (got.indices, got.values))
        bench.require(arrays, "two arrays", "a list", "Keep indices and values as NumPy arrays.")
        fits = got.values.shape == (*got.indices.shape, width) and got.indices.max() < height
        found = bench.show(got)
        hint_to_fit = "Keep the rows whole, and the indices as they are. np.concatenate does both."
        bench.require(fits, "one row of values for each index", found, hint_to_fit)
        bench.expect(got.shape, shape, "Keep the shape of the whole table.")
        bench.expect(table_of(got.indices, got.values, shape), expected, hint)

    (a, dense_a), (b, dense_b) = draw(), draw()
    last = np.zeros(shape)
    last[a.indices] = a.values
    got = bench.call(a.dense, given=f"{bench.show(a)}.dense()")
    bench.expect(got, dense_a, "Start from zeros, and add each row in.", [(last, REPEAT)])
    got = bench.call(a.joined, b, given=f"{bench.show(a)}.joined({bench.show(b)})")
    stands_for(
        got, dense_a + dense_b, "Keep the rows of both, one after the other: np.concatenate."
    )
    got = bench.call(a.summed, given=f"{bench.show(a)}.summed()")
    stands_for(got, dense_a, "Add up all the rows that share an index. np.add.at counts repeats.")
    bench.require(len(got.indices) == 3, "each index once", got.indices, "Merge the repeats.")
    stands_for(a, dense_a, "The original changed. Return a new Rows.")
    hint = "Keep the starter's __add__, __radd__ and __array_ufunc__."
    given = "0 + a + b + 0, for two Rows"
    stands_for(bench.call(lambda: 0 + a + b + 0, given=given, hint=hint), dense_a + dense_b, hint)
    got = bench.call(lambda: dense_b + a, given="an array + a Rows", hint=hint)
    bench.expect(got, dense_a + dense_b, hint)

    hint = "The table may be huge. Work with the listed rows alone, and never call dense on it."
    huge = Rows(a.indices, a.values, (10**18, width))
    bench.call(lambda: huge.joined(huge).summed(), given="a table of 10**18 rows", hint=hint)
    close = Rows(np.array([2**24, 2**24 + 1]), a.values[:2], huge.shape)
    got = bench.call(close.summed, given=f"{bench.show(close)}.summed()", hint=hint)
    hint = "Neighbouring rows were merged. Compare indices exactly, as integers."
    bench.require(len(set(got.indices)) == 2, "both indices", got.indices, hint)

    start, g = work.normal(shape), work.normal((2, 5, width))
    (table,) = bench.tensors(start)
    y = bench.call("lookup", table, a.indices)
    bench.expect(bench.value(y), start[a.indices], "The value is those rows of table.value.")
    loss = bench.loss(y, g[0]) + bench.loss(bench.call("lookup", table, b.indices), g[1])
    given = f"the gradient of a table that is looked up at {a.indices} and again at {b.indices}"
    (got,) = bench.call("gradients", loss, [table], given=given)
    first, second = table_of(a.indices, g[0], shape), table_of(b.indices, g[1], shape)
    hint = "This table is a weight, so send it a Rows. Its inputs are empty, and not None."
    bench.require(isinstance(got, Rows), "a Rows", got, hint)
    stands_for(got, first + second, "The rule sends Rows(ids, g, the table's shape).")

    hint = "This table was computed, and its own rules know only arrays. Send it rows.dense()."
    loss = bench.loss(bench.call("lookup", table * table, a.indices), g[0])
    given = "the gradient of table, through lookup(table * table, ids)"
    got = bench.call("gradients", loss, [table], given=given, hint=hint)
    bench.expect(got, [2 * start * first], hint)

    rate, array = work.uniform(0.1, 0.8), table.value
    bench.call("descend_rows", table, a, rate)
    hint = "Subtract the rate times each listed row from that row of table.value."
    bench.expect(table.value, start - rate * dense_a, hint, [(start - rate * last, REPEAT)])
    hint = "You built a whole new table. Write into the rows of the one that is there."
    bench.require(table.value is array, "the same array, changed", "a new array", hint)
    stands_for(a, dense_a, "The gradient changed. Leave it as it is.")


def cost(work):
    """The memory that a lookup and a step take, in a table of 1.6 MB."""
    bench, ids, g = Bench(work), work.rng.integers(400, size=5), np.ones((5, 500))
    (table,) = bench.tensors(np.zeros((400, 500)))
    rows = work["Rows"](ids, g, (400, 500))
    hint = "You built something as large as the table. Work with the listed rows alone."
    for name, arguments in (("lookup", [ids]), ("descend_rows", [rows, 0.1])):
        tracemalloc.start()
        try:
            bench.call(name, table, *arguments)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        bench.require(peak < 1e6, "memory for five rows", f"{peak / 1e6:.1f} MB", hint)


def check(work):
    work.forbid(mg.IndexedSlices)
    cases(work, work.integer(5, 6), work.integer(2, 3))
    cases(work, 4, 1)
    cost(work)


# %% hidden
def hidden(work):
    cases(work, work.integer(20, 40), work.integer(4, 6))


# %% wrong: counted only once
def dense(self):
    table = np.zeros(self.shape)
    table[self.indices] += self.values
    return table


Rows.dense = dense


# %% wrong: may be huge
def summed(self):
    unique = np.unique(self.indices)
    return Rows(unique, self.dense()[unique], self.shape)


Rows.summed = summed


# %% wrong: This table was computed
def lookup(table, ids):
    return Tensor(table.value[ids], [table], [lambda g: Rows(ids, g, table.value.shape)])


# %% wrong: sum the repeats first
def descend_rows(table, rows, rate):
    table.value[rows.indices] -= rate * rows.values


# %% wrong: as large as the table
def descend_rows(table, rows, rate):
    table.value -= rate * rows.dense()


# %% wrong: np.concatenate
def joined(self, other):
    indices = np.append(self.indices, other.indices)
    return Rows(indices, np.append(self.values, other.values), self.shape)


Rows.joined = joined


# %% wrong: whole new table
def descend_rows(table, rows, rate):
    table.value = table.value - rate * rows.dense()


# %% wrong: write this yourself
import minigrad as mg

Rows.dense = lambda self: mg.constant(mg.IndexedSlices(self.values, self.indices, self.shape))
