"""One look for every figure in the book: its colours, its panels and a few marks.

A panel is four inches wide, which is the width of a phone. Put two side by side by returning both
from a drawing, not by making one wider. Matplotlib loads when the first panel is made.
"""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.text import Annotation
    from numpy.typing import ArrayLike

# Okabe and Ito's palette for colour-blind readers.
UNCLIPPED = "#D55E00"  # vermilion: nothing holds the gradient or the weights back
CLIPPED = "#0072B2"  # blue: the gradient is clipped
GREEN = "#009E73"
PURPLE = "#CC79A7"
GOLD = "#CCB000"  # yellower than theirs, which the dark theme turns into vermilion
SKY = "#56B4E9"
GLOBAL_NORM, PER_TENSOR, BY_VALUE = CLIPPED, GREEN, PURPLE
METHODS = (CLIPPED, GREEN, PURPLE, GOLD, SKY)  # for comparing several ways to clip

INK = "#24292F"  # text, and the threshold
REFERENCE = "#6E7781"  # baselines and other lines to compare against
BEHIND = "#A3ACB6"  # a curve behind the one that matters
FAINT = "#D0D7DE"  # bands and fills. The dark theme loses a thin line of it.
COLORMAP = "cividis"

DPI = 200  # two pixels for each of the page's, so lines stay crisp on a dense screen
MAX_WIDTH = 5.0  # inches; any wider, and a phone shrinks the type past reading

Pair = tuple[float, float]
Margins = tuple[float, float, float, float]
MARGINS: Margins = (0.62, 0.48, 0.16, 0.32)  # inches: left, bottom, right, top


def figure(
    size: Pair = (4, 3), *, margins: Margins = MARGINS, **settings: Any
) -> tuple[Figure, Axes]:
    """A panel and its axes. `settings` go to `Axes.set`: title, xlabel, ylim, yscale, aspect...

    The margins (left, bottom, right, top, in inches) are fixed. That keeps the axes still while a
    slider moves, and is much faster than fitting them to the labels at every frame.
    """
    fig, (ax,) = stack(settings, size=size, margins=margins)
    return fig, ax


def stack(
    *rows: dict[str, Any], size: Pair = (4, 4.2), margins: Margins = MARGINS, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """A panel of axes one above another. Each dict sets one row, and `shared` sets them all.

    Only the bottom row labels the x axis, so give them one `xlim`.
    """
    from minigrad.lab.explore.panel import Panel

    fig = _panel(size)
    (width, height), (left, bottom, right, top) = size, margins
    gap = top if any("title" in row for row in rows[1:]) else 0.16
    row_height = (height - bottom - top - gap * (len(rows) - 1)) / max(len(rows), 1)
    row_width = width - left - right
    if not rows or row_width <= 0 or row_height <= 0:
        raise ValueError(f"{len(rows)} rows with margins {margins} do not fit a panel of {size}.")

    axes: list[Axes] = []
    for rows_below, row in zip(reversed(range(len(rows))), rows, strict=True):
        y = bottom + rows_below * (row_height + gap)
        ax = Panel(fig, (left / width, y / height, row_width / width, row_height / height))
        fig.add_axes(ax)
        settings = {**shared, **row}
        if rows_below:
            settings.pop("xlabel", None)
            ax.tick_params(labelbottom=False)
        # Scales go first: changing one resets the ticks.
        ax.set(**{key: settings.pop(key) for key in ("xscale", "yscale") if key in settings})
        ax.set(**settings)
        if ax.get_aspect() == "auto":  # otherwise the box shrinks to fit, and its labels follow
            ax.xaxis.set_label_coords(0.5, -(bottom - 0.21) / row_height)
            ax.yaxis.set_label_coords(-(left - 0.18) / row_width, 0.5)
        axes.append(ax)
    return fig, axes


def canvas(size: Pair = (4, 3), *, projection: str | None = None, **settings: Any) -> Any:
    """A panel and axes that fill it: bare for a diagram, or a box for `projection="3d"`."""
    fig = _panel(size)
    top = MARGINS[3] / size[1] if "title" in settings else 0
    ax = fig.add_axes((0, 0, 1, 1 - top), projection=projection)
    if projection is None:
        ax.set_axis_off()
    ax.set(**settings)
    return fig, ax


def label(
    ax: Axes, x: float, y: float, text: str, color: str = INK, offset: Pair = (0, 0), **options: Any
) -> Annotation:
    """Write beside the point (x, y), `offset` points away. Better than a legend, where it fits."""
    backing = {"boxstyle": "square,pad=0.12", "facecolor": "white", "linewidth": 0, "alpha": 0.8}
    options = {"va": "center", "fontsize": 9.5, "bbox": backing, "zorder": 6, **options}
    return ax.annotate(text, (x, y), offset, textcoords="offset points", color=color, **options)


def reference(
    ax: Axes, y: float, text: str = "", color: str = REFERENCE, *, side: str = "right"
) -> None:
    """A dashed level to compare against, such as a baseline or a threshold, named at one end."""
    if side not in ("left", "right"):
        raise ValueError(f'side must be "left" or "right", got {side!r}.')
    ax.axhline(y, color=color, linewidth=1, linestyle=(0, (4, 3)), zorder=3)
    if text:
        x, nudge = (1, -2) if side == "right" else (0, 4)
        along = ax.get_yaxis_transform()
        label(ax, x, y, text, color, (nudge, 3), xycoords=along, ha=side, va="bottom")


def underlay(ax: Axes, *curve: ArrayLike, color: str = UNCLIPPED) -> None:
    """A curve that another may cover: a thin line inside a translucent band, which still shows.

    A thin line on a thick solid one would look like a single line of a third colour.
    """
    ax.plot(*curve, color=color, linewidth=6, alpha=0.55)  # any fainter is brown in dark mode
    ax.plot(*curve, color=color, linewidth=1.1)


def arrow(ax: Axes, start: Pair, end: Pair, color: str = INK, **options: Any) -> None:
    """An arrow whose tip is exactly at `end`, with a head of one size at any scale."""
    from matplotlib.patches import FancyArrowPatch

    look = {"arrowstyle": "-|>", "mutation_scale": 12, "linewidth": 1.8, "zorder": 4, **options}
    ax.add_artist(FancyArrowPatch(start, end, color=color, shrinkA=0, shrinkB=0, **look))


def mark_death(
    ax: Axes,
    values: ArrayLike,
    steps: ArrayLike | None = None,
    color: str = UNCLIPPED,
    text: str = "NaN at step {step}",
) -> float | None:
    """Put a cross where a run first stopped being finite, and return that step (None if never).

    The cross sits at the last finite value, pulled inside the axes, so set the limits first.
    """
    curve = np.asarray(values, dtype=float)
    xs = np.arange(curve.size) if steps is None else np.asarray(steps)
    if curve.ndim != 1 or xs.shape != curve.shape:
        raise ValueError(f"Expected one value a step, got shapes {curve.shape} and {xs.shape}.")
    dead = np.flatnonzero(~np.isfinite(curve))
    if not dead.size:
        return None
    step: float = xs[dead[0]].item()
    x_limits, y_limits = sorted(ax.get_xlim()), sorted(ax.get_ylim())
    if not x_limits[0] <= step <= x_limits[1]:
        return step
    y = float(np.clip(curve[dead[0] - 1], y_limits[0], y_limits[1])) if dead[0] else y_limits[1]
    ax.plot(step, y, "X", color=color, ms=9, mec="white", mew=0.8, clip_on=False, zorder=7)
    if text:
        across, up = ax.transAxes.inverted().transform(ax.transData.transform((step, y)))
        offset = (-8 if across > 0.6 else 8, -7 if up > 0.9 else 7 if up < 0.1 else 0)
        ha = "right" if across > 0.6 else "left"
        label(ax, step, y, text.format(step=step), color, offset, ha=ha, annotation_clip=False)
    return step


def number(value: float, digits: int = 2) -> str:
    """A number for a readout, to `digits` significant digits: 260, 0.0031, 4.2 × 10⁵ or NaN."""
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else "∞" if value > 0 else "−∞"
    rounded = f"{float(value) + 0:.{digits - 1}e}"  # adding 0 turns −0 into 0
    mantissa, power = rounded.split("e")
    if -4 <= int(power) < 5:
        text = f"{float(rounded):,g}"
    else:
        raised = str(int(power)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))
        text = f"{float(mantissa):g} × 10{raised}"
    return text.replace("-", "−")


def _panel(size: Pair) -> Figure:
    from matplotlib.figure import Figure

    if not (0 < size[0] <= MAX_WIDTH and size[1] > 0):
        raise ValueError(
            f"A panel is (width, height) in inches and at most {MAX_WIDTH:g} wide, so that a phone "
            f"can show it, got {size}. For a wider figure, return two panels."
        )
    _use_book_defaults()
    return Figure(figsize=size, dpi=DPI, facecolor="white")


@functools.cache
def _use_book_defaults() -> None:
    import matplotlib
    from matplotlib.rcsetup import cycler

    defaults: dict[Any, Any] = {
        "font.size": 10,
        "text.color": INK,
        "axes.prop_cycle": cycler(color=METHODS),
        "axes.edgecolor": "#8C959F",
        "axes.linewidth": 0.7,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.labelcolor": "#424A53",
        "axes.labelsize": 9.5,
        "axes.titlesize": 10.5,
        "axes.titlelocation": "left",
        "axes.titlepad": 8,
        "axes.titley": 1.0,  # a fixed place spares matplotlib from measuring every tick label
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": "#EAEEF2",
        "grid.linewidth": 0.6,
        "lines.linewidth": 1.6,
        "lines.markersize": 5,
        "lines.solid_capstyle": "round",
        "legend.loc": "upper right",  # "best" is slow, and hops about as a slider moves
        "legend.fontsize": 9,
        "legend.edgecolor": "none",
        "legend.framealpha": 0.85,
        "legend.handlelength": 1.3,
        "legend.labelspacing": 0.3,
        "image.cmap": COLORMAP,
    }
    for tick in ("xtick", "ytick"):
        defaults[f"{tick}.color"] = "#8C959F"
        defaults[f"{tick}.labelcolor"] = "#57606A"
        defaults[f"{tick}.labelsize"] = 9
        defaults[f"{tick}.major.size"] = 0
        defaults[f"{tick}.major.pad"] = 4
    for axis in "xyz":
        defaults[f"axes3d.{axis}axis.panecolor"] = (1, 1, 1, 0)
    matplotlib.rcParams.update(defaults)
