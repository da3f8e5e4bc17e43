r"""rolled back, and still frozen

This run saves a checkpoint, meets a bad batch, and goes back to the checkpoint. The loss is then
exactly what it was before the spike. Yet the run never catches up with one that met no bad batch.

Repair `save` and `restore`, so that training continues **exactly** as if the steps since the
checkpoint had never happened. `weights` is a list of variables, and Adam has already taken a step
on each when `save` is called.

## Hint
Look at the engine's `AdamOptimizer.update` in the chapter. Apart from the weight and the gradient,
which three things does it read that change from step to step?

## Hint
`optimizer.get_slot(w, "m")`, `optimizer.get_slot(w, "v")` and `optimizer.iterations` are all
variables, so you can copy and `assign` them just as you do the weights.

## Why
The state of a run is more than its weights. The spike was still in $m$, which drove the restored
weights off again, and in $v$, which then held them still. The step count matters too, since it
sets $\kappa_t$. Zeroing the slots does remove the spike, but it starts a different run, whose first
steps take no account of the gradients before them.
"""

# %% starter
import minigrad as mg


def save(optimizer, weights):
    return [w.numpy().copy() for w in weights]


def restore(optimizer, weights, saved):
    for w, value in zip(weights, saved):
        w.assign(value)


def final_loss(bad_batch):
    w, optimizer = mg.Variable([3.0, -2.0]), mg.train.AdamOptimizer(0.05)

    def train(steps, target=0.0):
        for _ in range(steps):
            optimizer.minimize(mg.reduce_sum((w - target) ** 2))

    train(20)
    if bad_batch:
        saved = save(optimizer, [w])
        train(1, target=10_000.0)
        train(4)
        restore(optimizer, [w], saved)
    train(100)
    return float(mg.reduce_sum(w**2))


print(f"no bad batch: {final_loss(False):.5f}")
print(f"rolled back:  {final_loss(True):.5f}")


# %% solution
def save(optimizer, weights):
    slots = [optimizer.get_slot(w, n) for w in weights for n in "mv"]
    state = [*weights, *slots, optimizer.iterations]
    return [(x, x.numpy().copy()) for x in state]


def restore(optimizer, weights, saved):
    for x, value in saved:
        x.assign(value)


# %% check
import numpy as np

import minigrad as mg


def roll_back(work, starts, steps, times):
    weights, optimizer = [mg.Variable(x) for x in starts], mg.train.AdamOptimizer(0.05)

    def train(steps, target=0.0):
        for _ in range(steps):
            optimizer.apply_gradients([(2 * (w.numpy() - target), w) for w in weights])

    def slots(name):
        return [np.array(optimizer.get_slot(w, name)) for w in weights]

    train(steps)
    before, m, v = [np.array(w) for w in weights], slots("m"), slots("v")
    saved = work.call("save", optimizer, weights)
    for time in range(1, times + 1):
        train(1, target=10_000.0)
        train(2)
        spiked = {name: slots(name) for name in "mv"}
        work.call("restore", optimizer, weights, saved)
        given = f"save after {steps} steps, take a bad step and two good ones, and restore"
        given += f" (time {time} from the same checkpoint)" * (time > 1)
        hint = "The weights did not come back. Save copies of their values."
        work.expect(weights, before, hint, given=given)
        for name, kept, harm in [("v", v, "freezes the run"), ("m", m, "drives the weights on")]:
            mistakes = [
                (spiked[name], f"The spike is still in {name}, where it {harm}."),
                ([0 * x for x in kept], "Empty slots start a different run. Restore the old ones."),
            ]
            hint = f"The slot {name} of each weight should be as it was at the checkpoint."
            work.expect(slots(name), kept, hint, mistakes=mistakes, given=f"{given}: slot {name}")
        hint = "The slots are right, but the factor κ depends on the step count too."
        work.expect(int(optimizer.iterations), steps, hint, given=f"{given}: the step count")


def two_checkpoints(work):
    w, optimizer, kept = mg.Variable([3.0, -2.0]), mg.train.AdamOptimizer(0.05), []

    def state():
        slots = [optimizer.get_slot(w, name) for name in "mv"]
        return [np.array(each) for each in [w, *slots, optimizer.iterations]]

    for _ in range(2):
        optimizer.apply_gradients([(2 * w.numpy(), w)])
        kept.append((state(), work.call("save", optimizer, [w])))
    for which, (expected, saved) in zip(["first", "second"], kept):
        work.call("restore", optimizer, [w], saved)
        given = f"save, take a step, save again, and restore the {which}: w, m, v and the count"
        hint = (
            "A run keeps several checkpoints. Return all of one from save, and restore from that."
        )
        work.expect(state(), expected, hint, given=given)


def check(work):
    roll_back(work, [[3.0, -2.0], [1.0]], steps=5, times=1)
    starts = [work.normal(shape) for shape in [(2,), (2, 2), (2,), (1,)]]
    roll_back(work, starts, steps=work.integer(6, 12), times=2)
    two_checkpoints(work)


# %% hidden
def hidden(work):
    rng = np.random.default_rng(112)
    roll_back(work, [rng.normal(size=shape) for shape in [(2, 3), (3,), (3,)]], steps=9, times=2)


# %% wrong: step count
def save(optimizer, weights):
    slots = [optimizer.get_slot(w, n) for w in weights for n in "mv"]
    return [(x, x.numpy().copy()) for x in [*weights, *slots]]


def restore(optimizer, weights, saved):
    for x, value in saved:
        x.assign(value)


# %% wrong: still in m
def save(optimizer, weights):
    slots = [optimizer.get_slot(w, "v") for w in weights]
    return [(x, x.numpy().copy()) for x in [*weights, *slots]]


def restore(optimizer, weights, saved):
    for x, value in saved:
        x.assign(value)


# %% wrong: Empty slots
def save(optimizer, weights):
    return [(x, x.numpy().copy()) for x in weights]


def restore(optimizer, weights, saved):
    for x, value in saved:
        x.assign(value)
    for w in weights:
        for name in "mv":
            optimizer.get_slot(w, name).assign(0 * w.numpy())


# %% wrong: several checkpoints
def save(optimizer, weights):
    global last
    slots = [optimizer.get_slot(w, n) for w in weights for n in "mv"]
    last = [(x, x.numpy().copy()) for x in [*weights, *slots, optimizer.iterations]]


def restore(optimizer, weights, saved):
    for x, value in last:
        x.assign(value)
