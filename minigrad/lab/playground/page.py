"""What the playground's page asks for, as plain data."""

import time
from collections.abc import Sequence

from minigrad.lab import style
from minigrad.lab.controls import described
from minigrad.lab.live.marks import Data, plain
from minigrad.lab.playground import models
from minigrad.lab.playground.presets import PRESETS
from minigrad.lab.playground.run import FIXED_RULES, SETTINGS, Run

SLICE = 0.1  # seconds of training between two looks at what the reader wants
# A setting that applies only when another has one of these values.
NEEDS = {
    "threshold": ["clip", list(FIXED_RULES)],
    "radius": ["constraint", ["max norm", "spectral"]],
    **{
        name: ["model", ["transformer"]]
        for name in ("task", "depth", "norm", "qk_norm", "soft_cap", "qk_clip", "z_loss")
    },
}
SCRIPT = '''\
"""A run from minigrad's playground. It needs the book's package, minigrad-book.

Another machine rounds differently, so a run that explodes may do so at another step.
"""

from pathlib import Path

from minigrad.lab.playground import Run

run = Run(
{arguments})
while not run.over and len(run.log) < {steps}:
    row = run.step()
    print(row["step"], row["loss"], row["grad_norm"])
Path("playground-log.csv").write_text(run.as_csv(), encoding="utf-8")
'''

_run: Run | None = None  # a page trains one at a time


def description() -> Data:
    """What the page needs before Python loads: the form, the presets, and a run to show."""
    example = Run(steps=150).finish()
    return {
        "settings": described(SETTINGS),
        "needs": NEEDS,
        "limits": [models.MIN_TEXT, models.MAX_TEXT],
        "presets": [preset._asdict() for preset in PRESETS],
        "colors": [
            style.UNCLIPPED,
            style.CLIPPED,
            style.GREEN,
            style.PURPLE,
            style.GOLD,
            style.SKY,
        ],
        "example": _news(example, example.log),
    }


def _news(run: Run, rows: Sequence[dict[str, float]]) -> Data:
    return {
        "columns": {name: plain([row[name] for row in rows]) for name in rows[0]},
        "layers": list(run.model.layers),
        "watched": run.model.watched,
        "dead": run.dead,
        "over": run.over,
    }


def advance(send: object, setup: Data, taken: int, most: int) -> Data:
    """Train for a moment, and for `most` steps at most. With none `taken`, start afresh."""
    global _run
    try:
        if not taken:
            _run = Run(setup["text"], **setup["setting"])
        if _run is None or len(_run.log) != taken:
            return {"error": "Python restarted, and this run was lost. Press Reset."}
        _run.plan(setup["changes"])
        deadline, rows = time.monotonic() + SLICE, [_run.step()]
        while len(rows) < most and not _run.over and time.monotonic() < deadline:
            rows.append(_run.step())
    except ValueError as error:
        return {"error": f"This run cannot go on: {error}"}
    return _news(_run, rows)


def files(send: object) -> Data:
    """The log of the run so far, and a script that repeats it."""
    if _run is None:
        return {"error": "Python restarted, and this run was lost. Press Reset."}
    chosen = {name: v for name, v in _run.setting.items() if v != SETTINGS[name].default}
    extras = {name: v for name, v in (("changes", _run.changes), ("text", _run.text)) if v}
    arguments = "".join(f"    {name}={value!r},\n" for name, value in (chosen | extras).items())
    script = SCRIPT.format(arguments=arguments, steps=len(_run.log))
    return {"log": _run.as_csv(), "script": script}
