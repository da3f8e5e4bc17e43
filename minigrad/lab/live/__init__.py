"""Figures that the reader can drag, computed by the engine at each move.

    settings  what the reader may change
    marks     what may be drawn, as plain data
    figure    a function from the one to the other, and how a view calls it
    figures/  the book's own
    still     the picture that a notebook stores
    widget    the view in Jupyter

docs/live-figures.md says how to write one. All but the last two need NumPy alone.
"""

from __future__ import annotations

import base64
import os
from typing import Any

from minigrad.lab.claims import AUDIT_FILE, FRAMES_FOLDER
from minigrad.lab.live.figure import Figure, figure
from minigrad.lab.live.settings import Options, Range

__all__ = ["Options", "Range", "figure", "live"]


def live(figure: Figure, /, *, alt: str, caption: str, **given: Any) -> None:
    """Display a live figure.

    - `figure`: a function that `@figure` has marked.
    - `alt`: the picture, described to someone who cannot see it.
    - `caption`: what to notice, in Markdown.
    - `given`: further arguments of the function, as numbers or arrays. The page keeps them.
    """
    if not isinstance(figure, Figure):
        raise TypeError(f"live() takes a function that is marked with @figure, got {figure!r}.")
    for name, text in (("alt", alt), ("caption", caption)):
        if not isinstance(text, str) or not text.strip():
            raise ValueError(f"Every figure needs {name}= text, got {text!r}.")
    if os.environ.get(AUDIT_FILE):  # an audit of the claims has no use for pictures
        return

    from IPython.display import display

    description = {**figure.describe(given), "alt": alt}
    if os.environ.get(FRAMES_FOLDER):
        from minigrad.lab.explore.prerender import MIME

        if not figure.name.startswith("minigrad."):
            raise ValueError(
                f"A built page can run only what is in the package, and {figure.name} is not. "
                "Move it to minigrad/lab/live/figures."
            )
        display({MIME: {"live": description, "caption": caption}}, raw=True)
    else:
        from minigrad.lab.live import still, widget

        png, width = still.photograph(description)
        view = widget.View(figure, description)
        data = {
            "image/png": base64.b64encode(png).decode(),
            "text/plain": f"Figure: {alt}",
            widget.MIME: {"version_major": 2, "version_minor": 0, "model_id": view.model_id},
        }
        look = {"width": width // 2, "alt": alt, "live": True}
        display(data, metadata={"image/png": look}, raw=True)
        display({"text/markdown": caption}, raw=True)
