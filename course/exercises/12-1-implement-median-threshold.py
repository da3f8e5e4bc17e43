r"""a threshold that follows the median

Write an adaptive rule of your own. `MedianClip(window).clip(grads)` takes a list of arrays, and
returns the list clipped by global norm. The threshold is **three times the median** of the last
`window` norms, this one included, or of all of them while there are fewer. The rule remembers each
norm as it was *before* clipping. Every norm will be positive and finite, and you may call
`mg.global_norm` and `mg.clip_by_global_norm`.

Before you run it, predict: with a window of 9, how many large gradients in a row will it stop?

## Hint
There are four steps: measure the norm, add it to the memory, forget what is too old, and clip.

## Hint
`self.norms[-self.window:]` is the last `window` entries of a list, or all of a shorter one.
`mg.clip_by_global_norm` returns two things, and you want the first.

## Why
Multiplying every norm by $s$ multiplies their median by $s$, and no other number in the rule has a
scale, so it is scale-invariant from the first step. A spike is only one vote, however large it is,
so it is safe to remember it raw. The window sets the patience: with 9, four large gradients are
stopped. The fifth gives them a majority, and they become the new normal.
"""

# %% starter
import numpy as np

import minigrad as mg


class MedianClip:
    def __init__(self, window):
        self.window = window
        self.norms = []

    def clip(self, grads):
        raise NotImplementedError


def try_it():
    rule = MedianClip(window=9)
    for norm in [1.0] * 9 + [1000.0] * 6:
        [g] = rule.clip([np.array([norm])])
        print(f"{norm:g} -> {float(g[0]):g}")


# try_it()  # when you have written clip


# %% solution
import numpy as np

import minigrad as mg


class MedianClip:
    def __init__(self, window):
        self.window = window
        self.norms = []

    def clip(self, grads):
        self.norms.append(float(mg.global_norm(grads)))
        self.norms = self.norms[-self.window :]
        clipped, _ = mg.clip_by_global_norm(grads, 3 * np.median(self.norms))
        return clipped


# %% check
import numpy as np


def expect_last(work, window, norms, expected, hint, mistakes=(), unit=([0.6], [-0.8])):
    def of_norm(norm):
        return [norm * np.array(part) for part in unit]

    rule = work.call("MedianClip", window)
    for norm in norms:
        result = work.call(rule.clip, of_norm(norm))
    known = [(of_norm(wrong), text) for wrong, text in mistakes]
    known.append(((of_norm(expected), norms[-1]), "The norm came back too. Return only the list."))
    shown = ", ".join(f"{norm:g}" for norm in norms)
    given = f"MedianClip({window}), given N times the arrays {unit} for each N in [{shown}]"
    work.expect(result, of_norm(expected), hint, mistakes=known, given=given)


def check(work):
    expect_last(work, 5, [5], 5, "The first norm is its own median, so it passes unchanged.")
    spike = [
        (765, "The spike dragged the mean up with it. Take the median."),
        (15, "The median should include the present norm: remember first, then clip."),
        (7.5, "That is the median itself. The threshold is three times as much."),
    ]
    hint = "Clip all the arrays by one factor, to three times the median of the global norms."
    expect_last(work, 5, [5, 10, 5, 1000], 22.5, hint, spike)
    rise = [
        (3, "Old norms are still voting. Keep only the last `window` of them."),
        (9, "It learned from the clipped norm. Remember the norm before clipping."),
    ]
    hint = "Two of the last three norms are 100, so that is the median. Count what you keep."
    expect_last(work, 3, [1, 1, 1, 1, 100, 100], 100, hint, rise)
    hint = "Just one of the last three norms is large. Count what you keep."
    expect_last(work, 3, [1, 100, 1, 1, 100], 3, hint)
    hint = "The rule should work at any scale, and each MedianClip needs a memory of its own."
    expect_last(work, 5, [1e-9, 1e-9, 1e-6], 3e-9, hint)
    mine, other = work.call("MedianClip", 5), work.call("MedianClip", 1)
    for rule, norm in [(mine, 1.0), (mine, 1.0), (other, 500.0), (mine, 100.0)]:
        result = work.call(rule.clip, [np.array([norm])])
    given = "the norms 1, 1 and 100, with a window of 5, while another MedianClip is in use"
    work.expect(result, [[3.0]], "Keep the window and the norms on self.", given=given)

    unit = ([[0.1, -0.5], [0.3, 0.1]], [0.0, 0.0], [-0.8])
    hint = "It should work for any window, odd or even, full or not, and for any arrays."
    for window, count, old in [(4, 4, 1e-3), (7, 7, 1e3), (6, 6, 1e3), (9, 4, None), (5, 5, 1e-3)]:
        middle, last = work.uniform(1, 500), 2.9 if window == 5 else work.uniform(3.1, 9)
        # As multiples of the median: as many below as above, and around it if the count is even.
        half = (count - 1) // 2
        recent = [*work.uniform(0.1, 0.7, half), *work.uniform(1.3, 2, half - 1)]
        recent += [1] if count % 2 else [0.8, 1.2]
        shares = [old] * 3 * bool(old) + [*work.rng.permutation(recent), last]
        norms = [middle * share for share in shares]
        expect_last(work, window, norms, middle * min(last, 3), hint, unit=unit)


# %% hidden
def hidden(work):
    rng = np.random.default_rng(121)
    for window, scale in [(4, 1e-3), (7, 1e4)]:
        rule, seen = work.call("MedianClip", window), []
        for size in scale * rng.lognormal(0, 2, 30):
            grads = [size * rng.normal(size=shape) for shape in [(2, 3), (4,)]]
            seen.append(np.linalg.norm(np.concatenate(grads, axis=None)))
            factor = min(1, 3 * np.median(seen[-window:]) / seen[-1])
            expected = [factor * g for g in grads]
            work.expect(work.call(rule.clip, grads), expected, "Try other windows and shapes.")


# %% wrong: Take the median
import numpy as np

import minigrad as mg


class MedianClip:
    def __init__(self, window):
        self.window, self.norms = window, []

    def clip(self, grads):
        self.norms.append(float(mg.global_norm(grads)))
        return mg.clip_by_global_norm(grads, 3 * np.mean(self.norms[-self.window :]))[0]


# %% wrong: Old norms
import numpy as np

import minigrad as mg


class MedianClip:
    def __init__(self, window):
        self.norms = []

    def clip(self, grads):
        self.norms.append(float(mg.global_norm(grads)))
        return mg.clip_by_global_norm(grads, 3 * np.median(self.norms))[0]


# %% wrong: learned from the clipped norm
import numpy as np

import minigrad as mg


class MedianClip:
    def __init__(self, window):
        self.window, self.norms = window, []

    def clip(self, grads):
        self.norms.append(float(mg.global_norm(grads)))
        grads, _ = mg.clip_by_global_norm(grads, 3 * np.median(self.norms[-self.window :]))
        self.norms[-1] = float(mg.global_norm(grads))
        return grads
