"""For Jupyter: ipywidgets that call `draw` at each move."""

from __future__ import annotations

import base64
import traceback
from collections.abc import Callable, Mapping
from html import escape
from typing import Any

import ipywidgets as widgets

from minigrad.lab.controls import Listed, checked, described
from minigrad.lab.display import Output
from minigrad.lab.explore.frames import Drawing, Frame, render

# The notice fades in late, so that a quick redraw does not make it flicker.
_BUSY = '<span class="mg-busy" role="status">Drawing…</span>'
_STYLE = """<style>
.mg-explore img { max-width: 100%; vertical-align: top }
.mg-explore p, .mg-explore pre { line-height: 1.4; white-space: pre-wrap }
.mg-explore pre { color: var(--jp-error-color1, #b00020) }
[data-jp-theme-light="false"] .mg-explore img { filter: invert(0.93) hue-rotate(180deg) }
.mg-busy { animation: mg-appear 0.2s 0.25s both }
@keyframes mg-appear { from { opacity: 0 } }
</style>"""


def output(draw: Callable[..., Drawing], controls: Mapping[str, Listed], alt: str) -> Output:
    first = render(draw, checked(controls, {}))
    return Output(*first.still(), View(draw, controls, alt, first).box if controls else None)


class View:
    """The controls, a line that says when a redraw is under way, and the picture."""

    def __init__(
        self, draw: Callable[..., Drawing], controls: Mapping[str, Listed], alt: str, first: Frame
    ) -> None:
        self.draw, self.controls, self.alt = draw, controls, alt
        self.selectors: list[Any] = []
        rows = [self._row(control) for control in described(controls).values()]
        self.frames = {self.setting: first}
        self.status = widgets.HTML(layout={"height": "1.8em"})
        self.picture = widgets.HTML(self._html(first))
        self.box = widgets.VBox([*rows, self.status, self.picture])
        self.box.add_class("mg-explore")

    @property
    def setting(self) -> tuple[str, ...]:
        return tuple(selector.value for selector in self.selectors)

    def _row(self, control: dict[str, Any]) -> Any:
        kind = widgets.ToggleButtons if control["kind"] == "choice" else widgets.SelectionSlider
        selector = kind(
            options=control["values"],
            value=control["default"],
            description=control["label"],
            style={"description_width": "initial"},
            layout={"width": "36em", "max_width": "95%"},
        )
        selector.observe(self._redraw, "value")
        self.selectors.append(selector)
        if control["kind"] != "play":
            return selector
        last = len(control["values"]) - 1
        play = widgets.Play(selector.index, max=last, interval=control["interval"])
        widgets.link((play, "value"), (selector, "index"))
        return widgets.HBox([selector, play])

    def _redraw(self, _change: object) -> None:
        setting = self.setting
        try:
            if setting not in self.frames:
                self.status.value = _BUSY
                arguments = checked(self.controls, dict(zip(self.controls, setting)))
                self.frames[setting] = render(self.draw, arguments)
            self.picture.value = self._html(self.frames[setting])
        except Exception:  # Jupyter would hide it in a log, and the slider would just seem dead
            self.picture.value = f'{_STYLE}<pre role="alert">{escape(traceback.format_exc())}</pre>'
        finally:
            self.status.value = ""

    def _html(self, frame: Frame) -> str:
        images = "".join(
            f'<img alt="" width="{panel.width // 2}" '
            f'src="data:image/png;base64,{base64.b64encode(panel.data).decode()}">'
            for panel in frame.panels
        )
        return (
            f'{_STYLE}<div role="img" aria-label="{escape(self.alt)}">{images}</div>'
            f'<p class="tex2jax_ignore mathjax_ignore">{escape(frame.readout)}</p>'
        )
