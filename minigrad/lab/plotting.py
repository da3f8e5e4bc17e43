"""`plot`, for a reader's own numbers. It draws with the live figures' marks, so a page can too."""

import itertools
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

import minigrad as mg
from minigrad.lab import style
from minigrad.lab.live import figure, live, marks

# Blue and vermilion come last, since in the book they say whether a run is clipped.
COLORS = (*style.METHODS[1:], style.INK, style.REFERENCE, style.CLIPPED, style.UNCLIPPED)
ROW = 0.075  # of the legend, as a share of the height
MAX_POINTS = 100_000
DIGITS = 9  # enough for a float32, and for any step's number
LARGEST = 1e300  # an axis must have a length that is finite
Curves = dict[str, tuple[np.ndarray, np.ndarray]]


def plot(
    first: Any,
    second: Any = None,
    /,
    *,
    logx: bool = False,
    logy: bool = False,
    dots: bool = False,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
) -> None:
    """Draw `plot(y)` or `plot(x, y)`, in a cell of the book, in an exercise or in Jupyter.

    - `first`, `second`: y alone, or x and y. y is a list, array or tensor; a table with a curve in
      each column; or a dict from a name to a curve.
    - `logx`, `logy`: whether that axis is logarithmic.
    - `dots`: whether to draw points in place of lines.
    - `title`, `xlabel`, `ylabel`: the words around it.

    A value that is not finite, or not positive on a log axis, leaves a gap. Where there is nothing
    to draw on, as in a script, it prints a sentence about each curve.
    """
    curves = _curves(*((None, first) if second is None else (first, second)))
    across = marks.axis(
        str(xlabel) or "x", *_range([x for x, _ in curves.values()], logx, 0.02), logx
    )
    up = marks.axis(str(ylabel) or "y", *_range([y for _, y in curves.values()], logy, 0.06), logy)
    drawn = []
    for row, (name, (x, y)) in enumerate(curves.items()):
        color, shown = COLORS[row], _fits(x, logx) & _fits(y, logy)
        alone = shown & ~np.r_[False, shown[:-1]] & ~np.r_[shown[1:], False]  # no line reaches it
        for mark, points in ((marks.line, shown & (not dots)), (marks.dots, alone | shown & dots)):
            if points.any():
                places = {"x": x, "y": y}
                places = {
                    k: marks.plain(np.where(points, v, np.nan), DIGITS) for k, v in places.items()
                }
                drawn.append(mark([], [], color, name=name) | places)
        if len(dead := x[~np.isfinite(y) & _fits(x, logx)]):
            drawn.append(marks.rule("", color, x=float(dead[0])))
    names = _legend(curves, across, up) if len(curves) > 1 else []
    panel = marks.panel(str(title), across, up, *drawn, *names)
    words = " ".join(_in_words(name, *curve, logx, logy) for name, curve in curves.items())

    if draw := getattr(sys.stdout, "draw", None):  # a page's output takes pictures too
        draw({"panel": panel, "words": words})
    elif "ipykernel" in sys.modules:
        live(figure("")(lambda: marks.scene(panel)), alt=str(title) or "A plot.", caption=words)
    else:
        print(words)


def _curves(x: Any, y: Any) -> Curves:
    if isinstance(y, Mapping):
        named = {str(name): _numbers(values, f"{name!r}") for name, values in y.items()}
    elif (table := _numbers(y, "y")).ndim == 2:
        named = {f"column {i}": column for i, column in enumerate(table.T[: len(COLORS) + 1])}
    else:
        named = {"y": table}
    if not 1 <= len(named) <= len(COLORS):
        raise ValueError(
            f"plot draws 1 to {len(COLORS)} curves. A table has one in each column: if yours are "
            "its rows, pass np.transpose(y)."
        )
    across, curves = None if x is None else _numbers(x, "x"), {}
    for name, values in named.items():
        if values.ndim != 1 or not values.size:
            raise ValueError(f"plot needs a list of numbers, but {name} has shape {values.shape}.")
        if across is not None and across.shape != values.shape:
            raise ValueError(
                f"plot needs an x for each y, but x has shape {across.shape} and {name} has "
                f"{values.shape}. For two curves, write plot({{'first': a, 'second': b}})."
            )
        curves[name] = np.arange(float(len(values))) if across is None else across, values
    if sum(len(values) for values in named.values()) > MAX_POINTS:
        raise ValueError(f"plot draws at most {MAX_POINTS:,} points. Take some, as in y[::10].")
    return curves


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        with mg.no_grad():  # under which a list of losses converts
            return np.asarray(values if hasattr(values, "shape") else list(values), float)
    except (TypeError, ValueError) as error:
        raise TypeError(
            f"plot needs a list of numbers for {name} ({error}). Curves of different lengths go "
            "in a dict, as in plot({'first': a, 'second': b})."
        ) from None


def _fits(values: np.ndarray, log: bool) -> np.ndarray:
    return np.isfinite(values) & (values > 0 if log else True)


def _range(series: list[np.ndarray], log: bool, margin: float) -> tuple[float, float]:
    values = np.concatenate(series)
    values = values[_fits(values, log)].clip(-LARGEST, LARGEST)
    values = np.log10(values) if log else values
    low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
    is_flat = high - low <= 1e-7 * max(abs(low), abs(high))
    room = (0.5 if log else abs(high) / 10 or 1) if is_flat else margin * (high - low)
    ends = np.array([low - room, high + room])
    low, high = 10 ** ends.clip([-305, -304], [304, 305]) if log else ends
    return float(low), float(high)


def _legend(curves: Curves, across: marks.Data, up: marks.Data) -> list[marks.Data]:
    """The curves' names, in the corner that has the fewest points."""
    x, y = np.concatenate([np.stack(curve) for curve in curves.values()], axis=1)
    height = ROW * len(curves)

    def crowding(corner: tuple[bool, ...]) -> int:
        right, top = corner
        beside = x > _along(across, 0.7) if right else x < _along(across, 0.3)
        level = y > _along(up, 0.95 - height) if top else y < _along(up, 0.05 + height)
        return int(np.sum(beside & level))

    right, top = min(itertools.product((True, False), repeat=2), key=crowding)
    edge, align = (_along(across, 0.98), "right") if right else (_along(across, 0.02), "left")
    start = 0.95 if top else height - 0.02
    return [
        marks.text(name, edge, _along(up, start - ROW * row), COLORS[row], align=align)
        for row, name in enumerate(curves)
    ]


def _along(axis: marks.Data, share: float) -> float:
    low, high = axis["range"]
    return float(low ** (1 - share) * high**share if axis["log"] else low + share * (high - low))


def _in_words(name: str, x: np.ndarray, y: np.ndarray, logx: bool, logy: bool) -> str:
    finite = np.isfinite(y)
    if not finite.any():
        return f"{name} has no finite value."
    start, end = (style.number(value, 3) for value in y[finite][[0, -1]])
    words = f"{name} goes from {start} to {end}"
    if (peak := style.number(y[finite].max(), 3)) not in (start, end):
        words += f", with a peak of {peak}"
    if not finite.all():
        words += f", and is first NaN or infinite at {x[~finite][0]:g}"
    if hidden := np.sum(finite & np.isfinite(x) & ~(_fits(x, logx) & _fits(y, logy))):
        words += f"; the log axis leaves out {hidden} of its points, which are not positive"
    return f"{words}."
