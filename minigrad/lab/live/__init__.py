"""Figures that the reader can drag, computed by the engine at each move.

    marks     what may be drawn, as plain data
    figure    a function from a setting to marks, and how a view calls it
    figures/  the book's own
    still     the picture that a notebook stores
    widget    the view in Jupyter

docs/live-figures.md says how to write one. All but the last two need NumPy alone.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from minigrad.lab.controls import Options, Range
from minigrad.lab.display import Output, display
from minigrad.lab.live.figure import Figure, figure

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

    def for_the_book(_folder: Path) -> dict[str, Any]:
        if not figure.name.startswith("minigrad."):
            raise ValueError(
                f"A built page can run only what is in the package, and {figure.name} is not. "
                "Move it to minigrad/lab/live/figures."
            )
        return {"live": {**figure.describe(given), "alt": alt}}

    def for_a_notebook() -> Output:
        from minigrad.lab.live import still, widget

        description = {**figure.describe(given), "alt": alt}
        png, width = still.photograph(description)
        return Output(png, width, widget.View(figure, description), is_live=True)

    display(alt, caption, for_the_book, for_a_notebook)
