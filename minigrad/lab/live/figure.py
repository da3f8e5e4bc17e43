"""A live figure is a function from a setting to a scene. One that trains then yields moments."""

import json
import pkgutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minigrad.lab.controls import Controls, Listed, Range, checked, described
from minigrad.lab.live.marks import Data

BUSY: Data = {}  # yielded after a step that has no moment, so that a new wish need not wait for one


@dataclass(frozen=True)
class Figure:
    draw: Callable[..., Data | Iterator[Data]]
    controls: Controls
    hint: str
    backdrop: Callable[[], Sequence[Data]]
    alongside: Callable[[], Iterable[Data]]
    autoplay: bool

    @property
    def name(self) -> str:
        return f"{self.draw.__module__}.{self.draw.__name__}"

    def start(self, setting: Mapping[str, Any], given: Data) -> tuple[Data, Iterator[Data]]:
        """The scene, and its moments, which are computed only as they are asked for."""
        drawing = self.draw(**checked(self.controls, setting), **given)
        return (drawing, iter(())) if isinstance(drawing, dict) else (next(drawing), drawing)

    @np.errstate(all="ignore")  # overflow is what we came to see
    def describe(self, given: Data) -> Data:
        """All that a view needs to show the default setting with no Python."""
        given = {name: np.asarray(value).tolist() for name, value in given.items()}
        scene, moments = self.start({}, given)
        return {
            "name": self.name,
            "controls": described(self.controls),
            "given": json.dumps(given),  # as text, which can hold NaN and which only Python reads
            "hint": self.hint,
            "autoplay": self.autoplay,
            "backdrop": self.backdrop(),
            "alongside": list(self.alongside()),
            "scene": scene,
            "moments": [moment for moment in moments if moment is not BUSY],
        }


def figure(
    hint: str,
    *,
    backdrop: Callable[[], Sequence[Data]] = list,
    alongside: Callable[[], Iterable[Data]] = list,
    autoplay: bool = False,
    **controls: Range | Listed,
) -> Callable[[Callable[..., Any]], Figure]:
    """Mark a function as a live figure.

    - `hint`: a sentence that tells the reader what to drag.
    - `backdrop`: gives the marks that no setting changes, which are sent and painted once.
    - `alongside`: gives the moments of a run that no setting changes. They are stored with the
      page, and each is joined to the figure's own.
    - `autoplay`: whether the stored run plays when it first comes into view.
    - `controls`: one for each of the function's arguments.

    Returns the decorator.
    """
    return lambda draw: Figure(draw, controls, hint, backdrop, alongside, autoplay)


_under_way: dict[str, Iterator[Data]] = {}  # the moments that each view has yet to ask for


@np.errstate(all="ignore")
def answer(figure: Figure, request: Data, seconds: float = 0.04) -> Data:
    """Serve a view: start on its new `setting`, or else go on with its run for `seconds`."""
    view = request["view"]
    try:
        if "setting" in request:
            scene, _under_way[view] = figure.start(request["setting"], json.loads(request["given"]))
            first = next((moment for moment in _under_way[view] if moment is not BUSY), None)
            return {"scene": scene, "moments": [first] if first else []}
        moments, deadline = [], time.monotonic() + seconds
        for moment in _under_way.get(view, ()):
            moments.append(moment)
            if time.monotonic() > deadline:
                break
        if not moments:
            return {"error": "Python restarted. Move something to run again."}
        return {"moments": [moment for moment in moments if moment is not BUSY]}
    except Exception as error:  # a widget would hide it in a log, and the figure would seem dead
        return {"error": f"This figure could not be computed. {type(error).__name__}: {error}"}


def answer_page(send: object, name: str, request: Data) -> Data:
    # A message to a worker costs far less than one to a kernel, so the page can ask more often.
    return answer(pkgutil.resolve_name(name), request, 0.008)
