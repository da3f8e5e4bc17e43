"""For the built book, which has no kernel: draw every setting ahead of time."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from minigrad.lab.controls import Listed, checked, described
from minigrad.lab.explore.frames import Drawing, render
from minigrad.lab.style import DPI


def write_frames(
    draw: Callable[..., Drawing], controls: Mapping[str, Listed], folder: Path
) -> dict[str, Any]:
    """Save each distinct picture in `folder`, and describe the figure for the page.

    `frames` lists the settings with the last control moving fastest. Each entry holds the position
    in `files` of every panel's picture, and `readouts` runs beside it.
    """
    combinations = itertools.product(*(control.texts for control in controls.values()))
    settings = [dict(zip(controls, texts)) for texts in combinations]
    frames = [render(draw, checked(controls, setting)) for setting in settings]

    sizes = [[(panel.width, panel.height) for panel in frame.panels] for frame in frames]
    for setting, size in zip(settings, sizes, strict=True):
        if size != sizes[0]:
            raise ValueError(
                f"At {checked(controls, setting)} the panels measure {size} pixels, and at first "
                f"{sizes[0]}. Keep their number and size fixed, or the page would jump."
            )

    pictures = {panel.filename: panel for frame in frames for panel in frame.panels}
    folder.mkdir(parents=True, exist_ok=True)
    for filename, picture in pictures.items():
        (folder / filename).write_bytes(picture.data)
    position = {filename: i for i, filename in enumerate(pictures)}
    return {
        "controls": described(controls),
        "panels": [{"width": w, "height": h, "inches": w / DPI} for w, h in sizes[0]],
        "files": list(pictures),
        "frames": [[position[panel.filename] for panel in frame.panels] for frame in frames],
        "readouts": [frame.readout for frame in frames],
        "start": settings.index({name: one.default for name, one in controls.items()}),
    }
