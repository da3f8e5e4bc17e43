r"""a max-norm wrapper

Finish `MaxNormWrapper`, which adds a max-norm constraint to any optimizer. Its `apply_gradients`
gets a list of `(gradient, variable)` pairs. It lets the wrapped optimizer take its step, and then
shortens to length $r$ every unit that is longer than that. A kernel has shape (inputs, units). A
bias has one axis, and is left unconstrained. Do the projection in NumPy: read a variable with
`variable.numpy()`, and set it with `variable.assign(array)`.

## Hint
Call `self.optimizer.apply_gradients(pairs)` first. Then loop over the variables whose `ndim` is 2.

## Hint
A unit is a column, so `np.linalg.norm(w, axis=0)` gives one length for each unit.

## Hint
Multiply each column by $r / \max(\text{length}, r)$. `np.maximum` works entry by entry.

## Why
The projection comes last, so the weights that the next forward pass reads always obey the limit. It
never looks at the gradient or at the update rule, which is why one wrapper serves every optimizer.
The `maximum` leaves a short unit alone, and never divides by zero.
"""

# %% starter
import numpy as np


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        raise NotImplementedError


# %% solution
import numpy as np


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        self.optimizer.apply_gradients(pairs)
        for _, variable in pairs:
            if variable.ndim == 2:
                w = variable.numpy()
                lengths = np.linalg.norm(w, axis=0)
                variable.assign(w * self.r / np.maximum(lengths, self.r))


# %% check
import numpy as np

import minigrad as mg


def stepped(work, start, gradient):
    """A variable after one step of gradient descent at rate 1, with r = 2."""
    wrapper = work.call("MaxNormWrapper", mg.train.GradientDescentOptimizer(1.0), 2.0)
    variable = mg.Variable(np.array(start))
    work.call(wrapper.apply_gradients, [(np.array(gradient), variable)])
    return variable.numpy()


def compare_with_engine(work, draw, shapes, r, hint):
    """Three steps with momentum, on several variables at once."""
    starts = [draw(shape) for shape in shapes]
    yours, ours = ([mg.Variable(w) for w in starts] for _ in range(2))
    wrapper = work.call("MaxNormWrapper", mg.train.MomentumOptimizer(0.3, 0.9), r)
    kernels = {w: [0] for w in ours if w.ndim == 2}
    library = mg.train.VariableClippingOptimizer(mg.train.MomentumOptimizer(0.3, 0.9), kernels, r)
    for step in range(1, 4):
        grads = [draw(shape) for shape in shapes]
        library.apply_gradients(zip(grads, ours))
        work.call(wrapper.apply_gradients, list(zip(grads, yours)))
        given = f"variables of shapes {shapes} and r = {r}, after step {step} with momentum"
        work.expect(yours, [w.numpy() for w in ours], hint, atol=1e-3 * r, given=given)


def check(work):
    work.forbid(mg.train.MaxNorm, mg.train.VariableClippingOptimizer, mg.clip_by_norm)
    start, landed = [[1.0, 0.3], [0.0, 0.4]], np.array([[3.0, 0.3], [4.0, 0.4]])
    work.expect(
        stepped(work, start, [[-2.0, 0.0], [-4.0, 0.0]]),
        [[1.2, 0.3], [1.6, 0.4]],
        "At rate 1 the step takes the first column to (3, 4). With r = 2, shorten that one alone.",
        mistakes=[
            (start, "Nothing moved. Let the wrapped optimizer take its step."),
            (landed, "The step left the ball. Project after it, and `assign` the result."),
            (2 * landed / [[9.09**0.5], [16.16**0.5]], "You limited the rows. A unit is a column."),
            (2 * landed / 25.25**0.5, "That is one ball for the whole kernel. Give each unit one."),
            ([[1.2, 1.2], [1.6, 1.6]], "A short unit was stretched. Inside the ball, leave it be."),
        ],
    )
    work.expect(stepped(work, [3.0, 4.0], [1.0, 0.0]), [2.0, 4.0], "A bias steps with no limit.")
    zeros = [[0.0], [0.0]]
    work.expect(stepped(work, zeros, zeros), zeros, "Do not divide by a length of zero.")
    mine = work.call("MaxNormWrapper", mg.train.GradientDescentOptimizer(1.0), 2.0)
    work.call("MaxNormWrapper", mg.train.GradientDescentOptimizer(0.1), 9.0)
    variable = mg.Variable(np.zeros((1, 1)))
    work.call(mine.apply_gradients, [(np.array([[-5.0]]), variable)])
    given = "a step from 0 to 5 with r = 2, after another wrapper was made with r = 9"
    work.expect(variable, [[2.0]], "Keep the optimizer and r on self.", given=given)

    work.allow_guards()
    hint = "Take one step of the wrapped optimizer, and then project every kernel, to any radius."
    for scale, shapes in [(0.2, [(3, 6), (6,), (6, 2)]), (10, [(2,), (2, 5), (3, 3), (3,)])]:
        r = work.uniform(scale, 2 * scale)
        compare_with_engine(work, lambda shape, s=scale: work.normal(shape, s), shapes, r, hint)


# %% hidden
def hidden(work):
    draw, shapes = np.random.default_rng(101).standard_normal, [(3, 5), (5,), (5, 2)]
    compare_with_engine(work, draw, shapes, 1.5, "Try several kernels, and several steps.")


# %% wrong: Project after it
import numpy as np


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        for _, w in pairs:
            w.assign(w * self.r / np.maximum(np.linalg.norm(w.numpy(), axis=0), self.r))
        self.optimizer.apply_gradients(pairs)


# %% wrong: A unit is a column
import numpy as np


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        self.optimizer.apply_gradients(pairs)
        for _, w in pairs:
            lengths = np.linalg.norm(w.numpy(), axis=1, keepdims=True)
            w.assign(w * self.r / np.maximum(lengths, self.r))


# %% wrong: A bias steps with no limit
import numpy as np


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        self.optimizer.apply_gradients(pairs)
        for _, w in pairs:
            w.assign(w * self.r / np.maximum(np.linalg.norm(w.numpy(), axis=0), self.r))


# %% wrong: write this yourself
import minigrad as mg


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        kernels = {w: [0] for _, w in pairs if w.ndim == 2}
        mg.train.VariableClippingOptimizer(self.optimizer, kernels, self.r).apply_gradients(pairs)


# %% wrong: every kernel
import numpy as np


class MaxNormWrapper:
    def __init__(self, optimizer, r):
        self.optimizer, self.r = optimizer, r

    def apply_gradients(self, pairs):
        self.optimizer.apply_gradients(pairs)
        for _, w in pairs:
            if w.ndim == 1:
                return
            w.assign(w * self.r / np.maximum(np.linalg.norm(w.numpy(), axis=0), self.r))
