"""A live figure's default setting as a picture, for a notebook that is read with no kernel."""

from typing import Any

import numpy as np

from minigrad.lab import style
from minigrad.lab.explore.frames import render
from minigrad.lab.live.marks import Data

POINTS = 0.72  # in a pixel


def photograph(description: Data) -> tuple[bytes, int]:
    """A PNG of the panels, with any run at its end, and its width in pixels."""
    panels = description["scene"]["panels"]
    size = (4, 3) if len(panels) < 3 else (2.7, 2.7)
    return render(lambda: [_panel(panel, size, description) for panel in panels], {}).still()


def _panel(panel: Data, size: style.Pair, description: Data) -> Any:
    settings = {"title": panel["title"]}
    for name in "xyz" if "z" in panel else "xy":
        settings |= {f"{name}lim": panel[name]["range"], f"{name}label": panel[name]["label"]}
        settings |= {f"{name}scale": "log"} if panel[name]["log"] else {}
    settings |= {"aspect": "equal"} if panel.get("equal") else {}
    if "z" in panel:
        fig, ax = style.canvas(size, projection="3d", **settings)
        ax.view_init(panel["tilt"], panel["turn"] - 90)
        ax.set_proj_type("ortho")
        ax.set_box_aspect((1.35, 1, 0.55), zoom=1.2)
        ax.set_axis_off()
        ax.computed_zorder = False
    else:
        fig, ax = (style.canvas if panel.get("bare") else style.figure)(size, **settings)
    for mark in [*(description["backdrop"] if panel.get("backdrop") else ()), *panel["marks"]]:
        _draw(ax, mark, "z" in panel, description["moments"] + description["alongside"])
    return fig


def _draw(ax: Any, mark: Data, solid: bool, moments: list[Data]) -> None:
    kind, color = mark["kind"], mark.get("color")
    x, y, z = (np.array(mark.get(name, np.nan), float) for name in "xyz")
    paint = {"color": color, "alpha": mark.get("opacity")}
    stroke = {"lw": POINTS * mark.get("width", 2), "ls": "--" if mark.get("dashed") else "-"}
    dot = {"marker": "o", "ls": "", "mew": 0, "ms": POINTS * mark.get("size", 7), "color": color}
    shade = {"cmap": "Greys", "vmin": -0.2 * z.max(), "vmax": 2.2 * z.max()}
    if kind == "line":
        ax.plot(x, y, **paint, **stroke)
    elif kind == "dots":
        ax.plot(x, np.minimum(y, ax.get_ylim()[1]), **dot)
    elif kind == "area":
        ax.fill(x, y, lw=0, **paint)
    elif kind == "arrow":
        style.arrow(ax, (x[0], y[0]), (x[1], y[1]), mark["color"], linewidth=stroke["lw"])
    elif kind == "rule" and "y" in mark:
        style.reference(ax, mark["y"], mark["text"], mark["color"])
    elif kind == "rule":
        ax.axvline(mark["x"], lw=1, ls="--", **paint)
    elif kind == "text":
        place = (x, y, z) if solid else (x, y)
        ax.text(*map(float, place), mark["text"], ha=mark.get("align", "left"), size=9, color=color)
    elif kind == "mesh" and solid:
        ax.plot_surface(x, y, z, rstride=1, cstride=1, lw=0, antialiased=False, zorder=1, **shade)
    elif kind == "mesh":
        ax.pcolormesh(x, y, z, shading="gouraud", **shade)
    elif kind == "trail":
        places = [moment["trails"].get(mark["key"]) for moment in moments]
        paths = np.array([*filter(None, places)], float)
        paths = paths[..., : 3 if solid else 2].transpose(1, 2, 0)  # run, coordinate, moment
        for path in paths:
            ax.plot(*path, **paint, **stroke)
        ax.plot(*paths[..., -1].T, **dot)
