"""The loss, the norm and the rate over one axis of steps. SVG needs no library."""

import io
import math
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.arrays import Array
from ..files import replacing
from .diagnosis import Diagnosis
from .log import Log, LogError, Series, in_order
from .report import headline

VERMILION, BLUE, GREEN, PURPLE, INK = "#D55E00", "#0072B2", "#009E73", "#CC79A7", "#24292F"
SHADES = {"failed": "#F9DDD0", "watch": "#FBEFCB"}
MOST_POINTS, WIDTH = 1500, 720


class Panel(NamedTuple):
    """What to draw. On a logarithmic axis, a value of zero lies on the floor."""

    label: str
    colour: str
    steps: Array
    values: Array
    lost: Array  # steps whose value is not finite
    is_log: bool
    limits: tuple[float, float]
    spikes: tuple[Array, Array] = (np.empty(0), np.empty(0))
    levels: tuple[tuple[float, str, str], ...] = ()  # value, label, colour

    def heights(self, values: Array | float) -> Array:
        """From 0 at the floor to 1 at the top."""
        scale = np.log10 if self.is_log else np.asarray
        low, high = scale(np.array(self.limits))
        return (scale(np.clip(values, *self.limits)) - low) / (high - low)

    def ticks(self) -> dict[float, str]:
        low, high = self.limits
        if not self.is_log:
            return {tick: f"{tick:.4g}" for tick in _round_numbers(low, high, 4)}
        first, last = round(math.log10(low)), round(math.log10(high))
        ticks = {10.0**p: f"{10.0**p:g}" for p in range(first, last + 1, (last - first) // 5 + 1)}
        return ticks | {low: "0"} if (self.values <= low).any() else ticks


def _round_numbers(low: float, high: float, most: int) -> list[float]:
    rough = (high - low) / most
    unit = 10.0 ** math.floor(math.log10(rough))
    gap = next(n * unit for n in (1, 2, 5, 10, 20) if n * unit >= rough)
    return [n * gap for n in range(math.ceil(low / gap), math.floor(high / gap) + 1)]


def panels(found: Diagnosis, most: int = MOST_POINTS) -> list[Panel]:
    log = found.log or Log(in_order(found.column, found.steps, found.norms)[0])
    limits = [(found.suggested_threshold, "suggested", GREEN), (found.threshold, "threshold", INK)]
    levels = tuple((c, f"{name} {c:g}", colour) for c, name, colour in limits if c)
    colour = BLUE if found.threshold else VERMILION  # as the book draws a clipped run, or any other
    norm = _panel("gradient norm", colour, log.norm, most, [level[0] for level in levels])
    spikes = log.norm.where(np.isin(log.norm.steps, found.spike_steps) & (log.norm.values > 0))
    spikes = spikes.where(_thinned(spikes.values, most))
    norm = norm._replace(levels=levels, spikes=(spikes.steps, spikes.values))
    below = [("learning rate", GREEN, log.rate), ("largest logit", PURPLE, log.logit)]
    return [
        *([_panel("loss", INK, log.loss, most)] if log.loss else []),
        norm,
        *(_panel(label, colour, series, most) for label, colour, series in below if series),
    ]


def _panel(
    label: str, colour: str, series: Series, most: int, levels: list[float] | None = None
) -> Panel:
    is_finite = np.isfinite(series.values)
    steps, values = series.steps[is_finite], series.values[is_finite].clip(-1e300, 1e300)
    above = np.append(values[values > 0], levels or []).clip(1e-300, 1e300)
    is_wide = (
        len(above) > len(values) / 2 and (values >= 0).all() and above.max() / 30 > above.min()
    )
    if is_log := levels is not None or bool(is_wide and label != "learning rate"):
        powers = np.log10([above.min(), above.max()]) if len(above) else (0, 0)
        limits = 10.0 ** math.floor(powers[0] - 0.05), 10.0 ** math.ceil(powers[1] + 0.05)
    else:
        low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
        room = max(0.08 * (high - low), 0.01 * abs(high), 1e-12 if high else 1)
        limits = low - room, high + room
    kept, lost = _thinned(values, most), series.steps[~is_finite]
    shown = values[kept].clip(*limits)
    return Panel(label, colour, steps[kept], shown, lost[:: len(lost) // 40 + 1], is_log, limits)


def _thinned(values: Array, most: int) -> Array:
    """The places of each stretch's lowest and highest point, so that no spike is dropped."""
    if len(values) <= most:
        return np.arange(len(values))
    size = math.ceil(2 * len(values) / most)
    stretches = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
    starts = size * np.arange(len(stretches))
    return np.unique([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])


def span(found: Diagnosis, drawn: list[Panel]) -> tuple[float, float]:
    steps = np.concatenate([found.steps, *(p.steps for p in drawn), *(p.lost for p in drawn)])
    return float(steps.min()), float(max(steps.max(), steps.min() + 1))


def shaded(found: Diagnosis) -> list[tuple[int, int, str]]:
    """The stretches in which something went wrong."""
    kinds = ("blow-up", "death", "divergence", "collapse", "episode", "loss rise", "jump")
    marked = [f for f in found.findings if f.kind in kinds and f.status in SHADES]
    return [(f.first_step, f.last_step, SHADES[f.status]) for f in marked[::-1]]


class _Line(NamedTuple):
    x: Any  # in pixels from the top left corner
    y: Any
    colour: str
    style: str = "solid"  # or "dashed", or "filled"


class _Words(NamedTuple):
    x: float
    y: float
    text: str
    anchor: str = "middle"
    colour: str = INK
    angle: int = 0


def _drawing(found: Diagnosis) -> tuple[list[_Line], list[_Words], int]:
    """What every kind of picture shows, and its height."""
    drawn = panels(found)
    left, right, bottom, steps = 78, WIDTH - 24, 22, span(found, drawn)
    name = "".join(c if c.isprintable() else " " for c in found.column[:40])
    lines, turn = [], np.linspace(0, 2 * np.pi, 13)
    words = [_Words(8, 20, headline(found), "start"), _Words(right, 20, name, "end")]

    def x(step: Any) -> Any:
        return np.interp(step, steps, (left, right))

    for panel in drawn:
        top, tall = bottom + 18, {"gradient norm": 200, "loss": 160}.get(panel.label, 90)
        bottom = top + tall
        for a, b, shade in shaded(found):
            lines.append(_Line(x([a, b, b, a]), [top, top, bottom, bottom], shade, "filled"))
        for tick, label in panel.ticks().items():
            y = bottom - tall * float(panel.heights(tick))
            lines.append(_Line([left, right], [y, y], "#DDDDDD"))
            words.append(_Words(left - 6, y + 4, label, "end"))
        words.append(_Words(16, (top + bottom) / 2, panel.label, angle=90))
        lines.append(_Line([left, left, right], [top, bottom, bottom], "#888888"))
        lines.append(
            _Line(x(panel.steps), bottom - tall * panel.heights(panel.values), panel.colour)
        )
        for step, y in zip(panel.spikes[0], bottom - tall * panel.heights(panel.spikes[1])):
            lines.append(_Line(x(step) + 4 * np.cos(turn), y + 4 * np.sin(turn), INK))
        words += [_Words(x(step), top + 4, "×") for step in panel.lost]
        for value, _, colour in panel.levels:
            y = bottom - tall * float(panel.heights(value))
            lines.append(_Line([left, right], [y, y], colour, "dashed"))
    ticks = sorted({round(tick) for tick in _round_numbers(*steps, 6)})
    words += [_Words(x(tick), bottom + 18, f"{tick:,}") for tick in ticks]
    words.append(_Words((left + right) / 2, bottom + 38, "step"))
    key = [(f"– – {label}", colour) for panel in drawn for _, label, colour in panel.levels]
    key += [("○ spike", INK)] * bool(found.spike_steps)
    key += [("× NaN or inf", INK)] * any(len(panel.lost) for panel in drawn)
    words += [_Words(left + 165 * n, bottom + 62, t, "start", c) for n, (t, c) in enumerate(key)]
    return lines, words, bottom + (74 if key else 50)


def as_svg(found: Diagnosis) -> str:
    lines, words, height = _drawing(found)
    parts = []
    for x, y, colour, style in lines:
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in zip(x, y))
        paint = f'fill="{colour}"' if style == "filled" else f'fill="none" stroke="{colour}"'
        dashes = ' stroke-dasharray="6 4"' * (style == "dashed")
        parts.append(f'<polyline points="{points}" {paint}{dashes}/>')
    for x, y, text, anchor, colour, angle in words:
        place = f'transform="translate({x:.1f} {y:.1f}) rotate({-angle})" text-anchor="{anchor}"'
        parts.append(f'<text {place} fill="{colour}">{escape(text)}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
        f'viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="13">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>\n'
    )


def save(found: Diagnosis, path: Path) -> None:
    """Write an SVG, or with Matplotlib a PNG or a PDF."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("svg", "png", "pdf"):
        raise LogError(
            f"Cannot tell what kind of picture {path.name!r} is: use .svg, .png or .pdf."
        )
    try:
        picture = as_svg(found).encode() if kind == "svg" else _with_matplotlib(found, kind)
        with replacing(path, "wb") as file:
            file.write(picture)
    except ImportError:
        raise LogError(f"A .{kind} needs `pip install matplotlib`. A .svg needs nothing.") from None
    except OSError as error:
        raise LogError(f"Cannot write {str(path)!r}: {error.strerror}. Check the path.") from None


def _with_matplotlib(found: Diagnosis, kind: str) -> bytes:
    from matplotlib.figure import Figure

    lines, words, height = _drawing(found)
    figure = Figure((WIDTH / 72, height / 72), dpi=144)  # so that a pixel is a point
    ax = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(height, 0))
    ax.set_axis_off()
    for x, y, colour, style in lines:
        if style == "filled":
            ax.fill(x, y, facecolor=colour)
        else:
            ax.plot(x, y, color=colour, linewidth=1, linestyle=style)
    for x, y, text, anchor, colour, angle in words:
        side = {"start": "left", "middle": "center", "end": "right"}[anchor]
        written = ax.text(x, y, text, color=colour, size=12, ha=side, parse_math=False)
        written.set(rotation=angle, rotation_mode="anchor")
    figure.savefig(buffer := io.BytesIO(), format=kind)
    return buffer.getvalue()
