"""The landing page and chapter 4: drop a start on the cliff, and watch both runs go."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import minigrad as mg
from minigrad.lab.experiments import cliff
from minigrad.lab.live import Range, figure, marks
from minigrad.lab.live.marks import Data
from minigrad.lab.style import CLIPPED, UNCLIPPED, number

W_RANGE, B_RANGE = (4.2, 5.4), (-2.9, -2.0)
STEPS, FLOOR = 500, 1e-6  # a lower loss is drawn at FLOOR
CROWD, CROWD_STEPS = 16, 300
VALLEY = 0.01  # a run with a lower loss has arrived

WEIGHTS = marks.axis("weight W", *W_RANGE), marks.axis("bias b", *B_RANGE)
THRESHOLD = Range("threshold c", 0.01, 100, 1, log=True)


def start_at(W: float, b: float) -> dict[str, Any]:
    return {
        "W": Range("start W", *W_RANGE, W, slider=False),
        "b": Range("start b", *B_RANGE, b, slider=False),
    }


def landscape() -> list[Data]:
    """The mesh follows the wall and crowds towards it: a square grid would draw a saw blade."""
    W = np.linspace(*W_RANGE, 31)[:, None]
    wall = 0.5 - W * float(mg.sigmoid(0.5))
    spread = np.concatenate([np.geomspace(3e-4, 0.1, 11), np.linspace(0.2, 1, 8)])
    b = np.hstack([wall + (B_RANGE[0] - wall) * spread[::-1], wall + (B_RANGE[1] - wall) * spread])
    with mg.no_grad():
        losses = cliff.loss(mg.constant(np.stack(np.broadcast_arrays(W, b), axis=-1)))
    return [
        marks.mesh(W, b, losses.numpy(), "loss"),
        marks.text("plateau", 4.55, -2.7, z=0.37, align="center"),
        marks.text("floor", 5.25, -2.12, z=0.06, align="center"),
        marks.text("wall", 5.25, -2.78, z=0.2, align="center"),
        marks.text("valley", 4.33, -2.05, z=0.0, align="center"),
    ]


def descend(starts: np.ndarray, threshold: float, steps: int) -> Iterator[np.ndarray]:
    """For each step: rows of (W, b, loss, gradient norm), plain and then clipped."""
    w = np.array([starts, starts])
    for _ in range(steps + 1):
        losses, g = cliff.loss_and_gradient(w)
        yield np.dstack([w, losses, np.linalg.norm(g, axis=-1)])
        w = w - 0.1 * np.array([g[0], mg.clip_by_norm(g[1], threshold, axes=1).numpy()])


def surface(title: str, height: float, *trails: Data) -> Data:
    options: Data = {"z": marks.axis("loss", 0, 0.42), "turn": 194, "tilt": 45, "backdrop": True}
    handle = {"x": "W", "y": "b", "z": float(height), "label": "start"}
    return marks.panel(title, *WEIGHTS, *trails, handle=handle, **options)


def two_runs(W: float, b: float, threshold: float, solid: bool) -> Iterator[Data]:
    trails = (
        marks.trail("plain", UNCLIPPED, name="unclipped", width=4.5, opacity=0.5, size=12),
        marks.trail("clipped", CLIPPED, name="clipped", width=1.1),
    )
    losses = marks.panel(
        "Loss",
        marks.axis("training step t", 0, STEPS),
        marks.axis("L", FLOOR, 10, log=True),
        marks.trail("plain_loss", UNCLIPPED, name="unclipped", width=4.5, opacity=0.5, size=12),
        marks.trail("clipped_loss", CLIPPED, name="clipped", width=0.7, opacity=0.8),
        marks.text("unclipped", 250, 3, UNCLIPPED),
        marks.text("clipped", 400, 3, CLIPPED),
    )
    handle = {"x": "W", "y": "b", "label": "start"}
    above = marks.panel("The surface from above", *WEIGHTS, *trails, backdrop=True, handle=handle)
    cut = 0
    for t, ((plain,), (clipped,)) in enumerate(descend(np.array([[W, b]]), threshold, STEPS)):
        if t == 0:
            first = surface("The loss over both weights", plain[2], *trails) if solid else above
            yield marks.scene(first, losses, length=STEPS + 1)
        yield marks.moment(
            t,
            f"Loss: unclipped {number(plain[2])}, clipped {number(clipped[2])}. "
            f"Steps clipped: {cut}.",
            plain=[plain[:3]],
            clipped=[clipped[:3]],
            plain_loss=[[t, max(plain[2], FLOOR)]],
            clipped_loss=[[t, max(clipped[2], FLOOR)]],
        )
        cut += int(clipped[3] > threshold)


@figure(
    "Drag the surface to turn it. Drag the ring, or click, to start somewhere else.",
    backdrop=landscape,
    **start_at(5.05, -2.26),
)
def on_the_surface(W: float, b: float) -> Iterator[Data]:
    return two_runs(W, b, 1.0, solid=True)


@figure(
    "Drag the ring, or click, to start somewhere else.",
    backdrop=landscape,
    threshold=THRESHOLD,
    **start_at(5.05, -2.26),
)
def from_above(W: float, b: float, threshold: float) -> Iterator[Data]:
    return two_runs(W, b, threshold, solid=False)


def scattered(W: float, b: float, seed: int = 0) -> np.ndarray:
    return np.add([W, b], np.random.default_rng(seed).uniform(-0.07, 0.07, (CROWD, 2)))


def off_the_map(points: np.ndarray) -> int:
    low, high = np.transpose([W_RANGE, B_RANGE])
    return int(((points[:, :2] < low) | (points[:, :2] > high)).any(axis=1).sum())


def in_the_valley(rows: np.ndarray) -> int:
    return int((rows[:, 2] < VALLEY).sum())


@figure(
    "Drag a surface to turn it. Drag the ring, or click, to drop the runs somewhere else.",
    backdrop=landscape,
    autoplay=True,
    threshold=THRESHOLD,
    **start_at(5.0, -2.23),
)
def crowd(W: float, b: float, threshold: float) -> Iterator[Data]:
    look = {"width": 0.7, "opacity": 0.25, "size": 9}
    for t, (plain, clipped) in enumerate(descend(scattered(W, b), threshold, CROWD_STEPS)):
        if t == 0:
            height = np.median(plain[:, 2])
            left = marks.trail("plain", UNCLIPPED, name="plain", **look)
            right = marks.trail("clipped", CLIPPED, name="clipped", **look)
            yield marks.scene(
                surface("Plain gradient descent", height, left),
                surface(f"Clipped at {number(threshold)}", height, right),
                length=CROWD_STEPS + 1,
            )
        arrived = "{} plain, {} clipped".format(*map(in_the_valley, (plain, clipped)))
        lost = "{} plain, {} clipped".format(*map(off_the_map, (plain, clipped)))
        readout = f"Of {CROWD} runs, in the valley: {arrived}. Off the map: {lost}."
        places = {"plain": plain[:, :3].round(3), "clipped": clipped[:, :3].round(3)}
        yield marks.moment(t, readout, 4, **places)
