"""Runs whose checkpoints are kept in tests/data. It runs under the releases that wrote them.

`python stored_runs.py FILE` trains each with the minigrad that it imports. The file it writes holds
every run's checkpoint from half way, and the weights with which that minigrad ended.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

import minigrad as mg

C, T = mg.clipping, mg.train
BEFORE, AFTER = range(4), range(4, 9)


class ByColumn(T.Optimizer):
    """Before there was `create_slots`, its first update gave its slot this shape."""

    lazy = False

    def create_slots(self, w):
        return {"square": np.ones(3)}

    def update(self, w, g, slots, rate):
        old = slots["square"].reshape(-1, 3)[0]
        square = 0.9 * old + 0.1 * (g * g).reshape(-1, 3).mean(0)
        return w - rate * g / np.sqrt(square), {"square": square}


class TwiceTheLast(C.Clipper):
    def __init__(self):
        self.last = C.State(1.0, "last", np.float64)

    @property
    def variables(self):
        return [self.last]

    def propose(self, pairs):
        proposal = C.GlobalNorm(2 * float(self.last)).propose(pairs)
        writes = [C.Write(self.last, np.float64(proposal.report.clipped_norm))]
        return C.Proposal(proposal.pairs, proposal.report, writes)


class Unlisted(TwiceTheLast):
    """It does not say what its state is, so version 1 left that out."""

    variables = C.Clipper.variables


CLIPPERS = {
    "none": lambda step: None,
    "fixed": lambda step: C.chain(C.Value(1), C.PerTensorNorm(1), C.GlobalNorm(0.9), C.AGC(0.5)),
    "adaptive": lambda step: C.AdaptiveMaxNorm(0.5, global_step=step),
    "autoclip": lambda step: C.AutoClip(30),
    "zclip": lambda step: C.ZClip(0.5, 0.1, None, warmup_steps=2),
    "zclip warming up": lambda step: C.ZClip(0.5, 0.1, None, warmup_steps=6),
    "noise": lambda step: C.Noise(lambda n: 0.1 / (n + 1), 0),
    "groups": lambda step: C.per_group({"table": C.AutoClip(), "w": C.AutoClip(50)}),
    "own": lambda step: TwiceTheLast(),
    "unlisted": lambda step: Unlisted(),
}
WRAPPERS = {
    "limit": lambda opt, table: T.VariableClippingOptimizer(opt, {table: [1]}, 1),
    "mean": lambda opt, table: T.AccumulatingOptimizer(opt, 3),
    "sum": lambda opt, table: T.AccumulatingOptimizer(opt, 3, "sum"),
    "scale": lambda opt, table: T.LossScaleOptimizer(opt, growth_interval=2),
    "skip": lambda opt, table: T.SkipStepOptimizer(opt, 4, sigma=0.5),
    "groups": lambda opt, table: T.GroupedOptimizer([(table, opt)], T.AdamOptimizer()),
}
STORED = [
    "SGD, noise", "Momentum, fixed", "Nesterov, adaptive", "Adagrad, autoclip", "RMSProp, zclip",
    "Adam, zclip warming up", "LazyAdam, groups", "Adamax, own", "AdamW, none", "YF, autoclip",
    "ByColumn, none", "Adam, adaptive, limit", "Momentum, noise, mean", "SGD, autoclip, sum",
    "Adam, own, scale", "LazyAdam, groups, limit, mean, scale", "SGD, unlisted",
]  # fmt: skip
SINCE_VERSION_2 = [
    "StableAdamW, zclip", "Adafactor, autoclip", "Muon, adaptive, groups", "Adam, fixed, skip",
    "Momentum, own, skip, mean, scale",
]  # fmt: skip


class Run:
    """`recipe` names an optimizer, a clipper, and any wrappers from the inside out."""

    def __init__(self, recipe, seed=0):
        name, clipper, *wrappers = recipe.split(", ")
        rng = np.random.default_rng(seed)
        self.table = mg.Variable(rng.normal(size=(6, 3)), "table", dtype=np.float32)
        self.w = mg.Variable(rng.normal(size=3), "w", dtype=np.float32)
        self.step = mg.Variable(0, "step")
        kind = ByColumn if name == "ByColumn" else getattr(T, f"{name}Optimizer")
        self.optimizer = kind(0.05, clip=CLIPPERS[clipper](self.step))
        for wrapper in wrappers:
            self.optimizer = WRAPPERS[wrapper](self.optimizer, self.table)
        self.saver = T.Saver([self.table, self.w, self.step], self.optimizer)

    def train(self, batches):
        for batch in batches:
            ids = np.random.default_rng(batch).integers(0, 6, 4)
            loss = mg.reduce_mean((mg.gather(self.table, ids) @ self.w - ids) ** 2)
            self.optimizer.minimize(loss, self.step)
        return self

    def weights(self):
        return np.concatenate([np.ravel(v.numpy()) for v in (self.table, self.w, self.step)])


def store(path, recipes=STORED + SINCE_VERSION_2):
    arrays = {}
    with tempfile.TemporaryDirectory() as folder:
        for recipe in recipes:
            run, file = Run(recipe).train(BEFORE), Path(folder, "run.npz")
            run.saver.save(file)
            arrays[f"{recipe}/file"] = np.frombuffer(file.read_bytes(), np.uint8)
            arrays[f"{recipe}/end"] = run.train(AFTER).weights()
    np.savez_compressed(path, **arrays)


if __name__ == "__main__":
    store(sys.argv[1])
