"""For Jupyter: the page's own view, with the kernel in place of the browser's Python."""

from typing import Any

import anywidget
import traitlets

from minigrad.lab.live.figure import Figure, answer
from minigrad.lab.live.marks import Data
from minigrad.lab.scripts import FOLDER, in_order


def _joined(suffix: str) -> str:
    names = [name for name in in_order("live.js", "widget.js") if name.endswith(suffix)]
    # The kernel stands in for the page's Python.
    wanted = [name for name in names if not name.startswith("python")]
    return "\n".join((FOLDER / name).read_text("utf-8") for name in wanted)


class View(anywidget.AnyWidget):
    _esm = _joined(".js")
    _css = _joined(".css")
    description = traitlets.Dict().tag(sync=True)

    def __init__(self, figure: Figure, description: Data) -> None:
        super().__init__(description=description)

        def reply(_widget: object, request: Data, _buffers: Any) -> None:
            self.send({"view": request["view"], **answer(figure, request)})

        self.on_msg(reply)
