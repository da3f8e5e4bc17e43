"""This computer's own Python in the sandbox's place. What it runs has all of the user's rights."""

import json
import os
import queue
import signal
import sys
import threading
from typing import Any, TextIO

from runtime import ROOT
from runtime.interpreter import Interpreter
from runtime.start import call


def start() -> Interpreter:
    path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    variables = {**os.environ, "PYTHONPATH": path, "PYTHONHASHSEED": "0"}
    variables["MPLBACKEND"] = "agg"  # `plt.show()` must not wait for a window to close
    return Interpreter([sys.executable, "-m", "runtime.native"], variables)


def _listen(stream: TextIO, requests: queue.Queue[Any]) -> None:
    for line in stream:
        requests.put(json.loads(line))
    if sys.platform != "win32":  # whoever started us is gone
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _serve() -> None:
    incoming, outgoing = (os.fdopen(os.dup(n), mode) for n, mode in enumerate("rw"))
    for stream in (0, 1, 2):  # these are the answers' now
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    requests: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    def post(**message: str) -> None:
        outgoing.write(f"{json.dumps(message)}\n")
        outgoing.flush()

    while request := requests.get():
        post(status="Running")
        post(result=call(request["name"], lambda text: post(printed=text), request["parameters"]))


if __name__ == "__main__":
    _serve()
