r"""a guard that falls asleep

`Guard` clips a gradient to twice a moving average of the earlier norms, and that average learns
from the clipped norm. When a gradient has overflowed, `clip` returns `None`, and the training loop
skips the step. All of that is as intended.

Run it. The first spike is stopped, but an equal one goes through whole, and no error is raised.
Find out why, and repair it. After a skipped step, the guard should carry on as though that step
had never happened.

## Hint
Print `guard.average` at each step. When does it go wrong, and does it ever recover?

## Hint
Any arithmetic with NaN gives NaN, and `norm > nan` is false. Which lines run before the step is
skipped? An overflow can leave an infinity as well as a NaN.

## Why
The step was skipped, but the guard had already learned from it. A moving average never forgets a
NaN, and no norm compares as greater than NaN, so clipping was off for the rest of the run. An
infinity does quieter harm: it is learned as a spike, and raises the threshold. Test first, and
change the memory only for a step that is taken. That is why the engine's clippers `propose` before
they `commit`.
"""

# %% starter
import numpy as np


class Guard:
    def __init__(self):
        self.average = None

    def clip(self, g):
        norm = np.linalg.norm(g)
        if self.average is None:
            self.average = norm
        c = 2 * self.average
        self.average = 0.9 * self.average + 0.1 * min(norm, c)
        if not np.isfinite(norm):
            return None
        return g * (c / norm) if norm > c else g


guard = Guard()
for entry in [1.0, 1.0, 500.0, 1.0, np.nan, 1.0, 1.0, 500.0]:
    print(entry, "->", guard.clip(np.array([entry])))


# %% solution
import numpy as np


class Guard:
    def __init__(self):
        self.average = None

    def clip(self, g):
        norm = np.linalg.norm(g)
        if not np.isfinite(norm):
            return None  # before the memory is touched
        if self.average is None:
            self.average = norm
        c = 2 * self.average
        self.average = 0.9 * self.average + 0.1 * min(norm, c)
        return g * (c / norm) if norm > c else g


# %% check
import numpy as np


def expect_last(work, entries, expected, hint, mistakes=()):
    guard, given = work.call("Guard"), f"a new Guard, given [x] for each x in {entries}"
    for entry in entries:
        result = work.call(guard.clip, np.array([entry], float))
        if not np.isfinite(entry):
            skip = "A gradient that has overflowed must still be skipped."
            work.require(result is None, f"None for {entry}", result, skip, given=given)
    known = [([wrong], text) for wrong, text in mistakes]
    work.expect(result, [expected], hint, mistakes=known, given=given)


def check(work):
    expect_last(work, [5, 500, 500], 11, "Without an overflow, the rule should be as it was.")
    hint = "A skipped step must leave the average exactly as it was."
    asleep = (500, "The spike went through whole. After the NaN, what does the guard remember?")
    as_zero = (9, "The NaN was learned as a norm of zero. Learn nothing from it.")
    as_spike = (11, "The overflow was learned as a spike, and raised the threshold.")
    expect_last(work, [5, np.nan, 500], 10, hint, [asleep, as_zero, as_spike])
    expect_last(work, [5, np.inf, 500], 10, hint, [as_spike])
    first = (500, "An overflow can come at the very first step, too.")
    expect_last(work, [np.nan, 5, 500], 10, hint, [first])
    mine, other = work.call("Guard"), work.call("Guard")
    for guard, entry in [(mine, 5.0), (other, 1000.0), (mine, 500.0)]:
        result = work.call(guard.clip, np.array([entry]))
    given = "a Guard, given [5] and then [500], while another is given [1000]"
    work.expect(result, [10], "Each Guard needs an average of its own, on self.", given=given)

    work.allow_guards()
    guard, seen = work.call("Guard"), []
    average = work.uniform(0.05, 0.2)
    for bad in [np.nan, np.inf, -np.inf, np.nan]:
        for share in (work.uniform(0.2, 1.9), work.uniform(2.1, 9)):
            [g], [clipped] = work.gradient(share * average if seen else average, 2 * average, 3)
            average = average if seen else np.linalg.norm(g)
            average += (np.linalg.norm(clipped) - average) / 10
            seen.append(g.tolist())
            given = f"a new Guard, given each of {seen}"
            hint = "Between overflows the rule should be as it was, for vectors of any scale."
            work.expect(work.call(guard.clip, g), clipped, hint, given=given)
        g = np.roll([bad, 0.01, -0.02], len(seen) // 3)
        seen.append(g.tolist())
        hint = "One entry that is not finite, wherever it stands, must skip the step."
        work.expect(work.call(guard.clip, g), None, hint)


# %% hidden
def hidden(work):
    rng = np.random.default_rng(122)
    troubled, spared = work.call("Guard"), work.call("Guard")
    for step in range(30):
        if step % 4 == 0:
            work.call(troubled.clip, np.array([1.0, [np.inf, np.nan, -np.inf][step % 3]]))
        g = rng.normal(size=2) * rng.lognormal(-4, 2)
        expected = work.call(spared.clip, g.copy())
        work.expect(work.call(troubled.clip, g), expected, "Skipped steps must leave no trace.")
    expect_last(work, [-0.02, np.inf, np.nan, 0.03, -7], -0.042, "Try another scale.")


# %% wrong: learned as a spike
import numpy as np


class Guard:
    average = None

    def clip(self, g):
        norm = np.linalg.norm(g)
        if np.isnan(norm):
            return None
        if self.average is None:
            self.average = norm
        c = 2 * self.average
        self.average = 0.9 * self.average + 0.1 * min(norm, c)
        return None if np.isinf(norm) else g * min(1, c / norm)


# %% wrong: norm of zero
import numpy as np


class Guard:
    average = None

    def clip(self, g):
        norm = np.linalg.norm(np.nan_to_num(g))
        if self.average is None:
            self.average = norm
        c = 2 * self.average
        self.average = 0.9 * self.average + 0.1 * min(norm, c)
        return g * min(1, c / norm) if np.isfinite(g).all() else None


# %% wrong: very first step
import numpy as np


class Guard:
    average = None

    def clip(self, g):
        norm = np.linalg.norm(g)
        if self.average is None:
            self.average = norm
        if not np.isfinite(norm):
            return None
        c = 2 * self.average
        self.average = 0.9 * self.average + 0.1 * min(norm, c)
        return g * min(1, c / norm)
