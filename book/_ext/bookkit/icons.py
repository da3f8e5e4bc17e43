"""Cut the theme's icon font, a sixth of a page's budget, down to the icons that the pages show.

book.css names the whole font next, so any other icon still appears.
"""

from __future__ import annotations

from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont
from sphinx.application import Sphinx

WHOLE, CUT = "vendor/fontawesome/webfonts/fa-solid-900.ttf", "icons.woff"
ICONS = (
    "angle-left angle-right arrow-up bars bell chevron-down circle-exclamation circle-half-stroke "
    "circle-info download file file-pdf lightbulb list magnifying-glass moon rocket sun "
    "triangle-exclamation xmark"
)


def setup(app: Sphinx) -> None:
    app.connect("build-finished", cut_the_font)


def cut_the_font(app: Sphinx, error: Exception | None) -> None:
    static = Path(app.outdir, "_static")
    if error or (static / CUT).is_file():
        return
    with TTFont(static / WHOLE) as font:
        # Its licence reserves its name for the whole font, so only the copyright notice stays.
        cutter = subset.Subsetter(subset.Options(name_IDs=[0], layout_features=[]))
        cutter.populate(glyphs=ICONS.split())
        cutter.subset(font)
        font.flavor = "woff"
        font.save(static / CUT)
