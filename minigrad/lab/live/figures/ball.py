"""Chapter 10: the spiral network's first layer, trained free and inside a ball of any radius."""

from collections.abc import Iterator

import numpy as np

import minigrad as mg
from minigrad.lab.experiments import spirals
from minigrad.lab.live import Range, figure, marks
from minigrad.lab.live.figure import BUSY
from minigrad.lab.live.figures.rules import CIRCLE
from minigrad.lab.style import GREEN, INK, UNCLIPPED, number

SEED, STEPS = 4, 600
# Most of the movement comes early, and the page has to carry every moment.
SHOWN = (*range(40), *range(40, 100, 5), *range(100, STEPS + 1, 25))


def units(radius: float | None) -> Iterator[tuple[np.ndarray, str]]:
    """At each step, a row of weights for each unit, and how the run is doing."""
    rng = np.random.default_rng(SEED)
    points, labels = spirals.spirals(rng)
    layers = spirals.network(rng, None if radius is None else mg.train.MaxNorm(radius))
    optimizer = mg.train.MomentumOptimizer(lambda t: 1 - t / STEPS, 0.9, on_nonfinite="apply")
    losses: list[float] = []
    for t in range(STEPS + 1):
        if t:
            batch = rng.integers(len(points), size=spirals.BATCH)
            losses.append(spirals.step(layers, optimizer, points[batch], labels[batch])[0])
        rows = layers[0][0].numpy().T
        longest = np.linalg.norm(rows.astype(float), axis=1).max()
        recent = f", recent loss {number(sum(losses[-10:]) / min(t, 10))}" if losses else ""
        yield rows, f"longest vector {number(longest)}{recent}"


def free_run() -> Iterator[marks.Data]:
    for t, (rows, state) in enumerate(units(None)):
        if t in SHOWN:
            yield marks.moment(t, f"Free: {state}.", 3, free=rows)


@figure(
    "Drag the ring to move the wall, and the network trains again.",
    alongside=free_run,
    radius=Range("radius r", 0.5, 4, 2),
)
def inside_the_ball(radius: float) -> Iterator[marks.Data]:
    floor = marks.area(*marks.xy(radius * CIRCLE), GREEN, opacity=0.08)
    wall = marks.line(*marks.xy(radius * CIRCLE), INK, width=1, dashed=True)

    def panel(title: str, key: str, reach: float, color: str, **options: object) -> marks.Data:
        return marks.panel(
            title,
            marks.axis("weight on input 1", -reach, reach),
            marks.axis("weight on input 2", -reach, reach),
            floor,
            wall,
            marks.trail(key, color, width=0.8, opacity=0.3, size=5, name="a unit"),
            equal=True,
            **options,
        )

    handle = {"x": "radius", "y": 0, "label": "radius"}
    yield marks.scene(
        panel("Free", "free", 13, UNCLIPPED),
        panel(f"Max norm {radius:g}, zoomed in", "held", 4.2, GREEN, handle=handle),
        length=len(SHOWN),
    )
    for t, (rows, state) in enumerate(units(radius)):
        yield marks.moment(t, f"Max norm: {state}.", 3, held=rows) if t in SHOWN else BUSY
