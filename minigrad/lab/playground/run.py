"""The playground's settings, and a run that takes them one step at a time."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

import minigrad as mg
from minigrad.lab.controls import Controls, Options, Range, checked
from minigrad.lab.playground.models import MODELS

OPTIMIZERS: dict[str, Callable[..., mg.train.Optimizer]] = {
    "SGD": mg.train.SGDOptimizer,
    "momentum": lambda rate, **options: mg.train.MomentumOptimizer(rate, 0.9, **options),
    "Adam": lambda rate, **options: mg.train.AdamOptimizer(rate, beta2=0.95, **options),
    "AdamW": lambda rate, **options: mg.train.AdamWOptimizer(rate, 0.1, beta2=0.95, **options),
    "StableAdamW": mg.train.StableAdamWOptimizer,
    "Adafactor": mg.train.AdafactorOptimizer,
}
FIXED_RULES: dict[str, Callable[[float], mg.clipping.Clipper]] = {
    "global norm": mg.clipping.GlobalNorm,
    "by tensor": mg.clipping.PerTensorNorm,
    "by value": mg.clipping.Value,
    "AGC": mg.clipping.AGC,
}
OTHER_RULES: dict[str, Callable[[], mg.clipping.Clipper]] = {
    "none": lambda: mg.clipping.GlobalNorm(None),  # it only measures
    "AutoClip": mg.clipping.AutoClip,
    "ZClip": mg.clipping.ZClip,
}
CONSTRAINTS: dict[str, Callable[[float], Any]] = {
    "none": lambda radius: None,
    "max norm": mg.train.MaxNorm,
    "spectral": mg.train.SpectralNorm,
}

SETTINGS: Controls = {
    "model": Options("model", list(MODELS), "RNN"),
    "scale": Range("starting scale", 0.1, 10, 1, log=True),
    "optimizer": Options("optimizer", [*OPTIMIZERS, "Muon"], "SGD"),
    "rate": Range("learning rate", 1e-4, 10, 1, log=True),
    "warmup": Range("warm-up steps", 0, 500, 0, whole=True),
    "decay": Options("rate decay", ["none", "linear"], "none"),
    "clip": Options("clipping", ["none", *FIXED_RULES, "AutoClip", "ZClip"], "global norm"),
    "threshold": Range("threshold", 1e-3, 1000, 1, log=True),
    "constraint": Options("constraint", list(CONSTRAINTS), "none"),
    "radius": Range("radius", 0.1, 20, 2, log=True),
    "task": Options("task", ["text", "copy"], "text"),
    "depth": Range("blocks", 1, 8, 1, whole=True),
    "norm": Options("layer norm", ["pre", "post", "none"], "pre"),
    "qk_norm": Options("QK-norm", ["off", "on"], "off"),
    "soft_cap": Range("soft cap (0: off)", 0, 100, 0, whole=True),
    "qk_clip": Range("QK-clip (0: off)", 0, 100, 0, whole=True),
    "z_loss": Range("z-loss", 0, 0.01, 0),
    "steps": Range("steps", 10, 5000, 300, log=True, whole=True),
    "seed": Range("seed", 0, 99, 0, whole=True),
}

Change = Sequence[Any]  # (step, "rate" or "threshold", value), or (step, "bad")


class Run:
    """A run of the playground. The same arguments give the same run.

    - `text`: what a language model learns from. By default, the book's own prose.
    - `changes`: what happens on the way, each before its step: `(120, "rate", 0.3)`,
      `(150, "threshold", 5)`, or `(200, "bad")` for a bad batch.
    - `setting`: any of `SETTINGS`. A number beyond its range is brought within it.
    """

    def __init__(self, text: str = "", changes: Iterable[Change] = (), **setting: Any) -> None:
        self.setting = setting = checked(SETTINGS, setting)
        self.text, self.rate = text, setting["rate"]
        self.plan(changes)
        self.log: list[dict[str, float]] = []
        self.dead = False

        self.model = MODELS[setting["model"]](setting, text)
        for W in self.model.matrices:
            W.assign(setting["scale"] * W)
            W.constraint = CONSTRAINTS[setting["constraint"]](setting["radius"])
        rule = setting["clip"]
        clip = (
            FIXED_RULES[rule](setting["threshold"]) if rule in FIXED_RULES else OTHER_RULES[rule]()
        )
        if setting["optimizer"] == "Muon":  # it takes the matrices, and Adam the rest
            muon = [(self.model.matrices, mg.train.MuonOptimizer(self.rate_at))]
            rest = OPTIMIZERS["Adam"](self.rate_at)
            self.optimizer: Any = mg.train.GroupedOptimizer(muon, rest, clip, on_nonfinite="skip")
        else:
            make = OPTIMIZERS[setting["optimizer"]]
            self.optimizer = make(self.rate_at, clip=clip, on_nonfinite="skip")

    def plan(self, changes: Iterable[Change]) -> None:
        """Replace the changes. Those for steps that have been taken have no effect."""
        self.changes = [_checked_change(change) for change in changes]

    def rate_at(self, step: int) -> float:
        warmup, steps = self.setting["warmup"], self.setting["steps"]
        falling = 1 - step / steps if self.setting["decay"] == "linear" else 1
        return self.rate * min(1, (step + 1) / max(warmup, 1)) * falling

    @property
    def over(self) -> bool:
        return self.dead or len(self.log) >= self.setting["steps"]

    @np.errstate(all="ignore")  # overflow is what we came to see
    def step(self) -> dict[str, float]:
        """Take one step. Returns its row of the log. A step that is not finite ends the run."""
        if self.over:
            raise ValueError("this run is over. Make a new one.")
        t, bad = len(self.log), False
        for _, what, *value in (change for change in self.changes if change[0] == t):
            if what == "bad":
                bad = True
            elif what == "rate":
                (self.rate,) = value
            elif self.setting["clip"] in FIXED_RULES:
                self.optimizer.clip = FIXED_RULES[self.setting["clip"]](*value)

        seen = self.model.step(self.optimizer, bad)
        gradients = {variable: g for g, variable in seen.pairs}
        layers = {
            name: float(mg.global_norm([gradients[variable] for variable in variables]))
            for name, variables in self.model.layers.items()
        }
        self.dead = not seen.taken
        self.log.append(
            {
                "step": t,
                "loss": seen.loss,
                "grad_norm": math.hypot(*layers.values()),
                "after clipping": math.nan
                if self.dead
                else self.optimizer.clip.report.clipped_norm,
                "learning_rate": self.rate_at(t),
                self.model.watched: seen.largest,
                **layers,
            }
        )
        return self.log[-1]

    def finish(self) -> "Run":
        """Take all the steps that are left. Returns the run."""
        while not self.over:
            self.step()
        return self

    def as_csv(self) -> str:
        """The log, as `minigrad diagnose` reads it. The last columns are the layers' norms."""
        file = io.StringIO()
        rows: list[list[Any]]
        rows = [[*self.log[0]], *([*row.values()] for row in self.log)] if self.log else []
        csv.writer(file, lineterminator="\n").writerows(rows)
        return file.getvalue()


def _checked_change(change: Change) -> tuple[Any, ...]:
    match change:
        case [int(step), "bad"] if step >= 0:
            return step, "bad"
        case [int(step), "rate" | "threshold" as name, value] if step >= 0:
            return step, name, SETTINGS[name].check(value)
    raise ValueError(
        f'a change is (step, "rate", value), (step, "threshold", value) or (step, "bad"), '
        f"not {change!r:.60}."
    )
