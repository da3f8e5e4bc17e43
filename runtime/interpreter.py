"""A Python in a process of its own. It may run anybody's code, so only JSON comes back from it."""

import contextlib
import functools
import json
import os
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from runtime import Unavailable

STARTING = 300  # seconds, on a machine that is very busy
OUT_OF_MEMORY = 77  # the exit status of sandbox.js


class Ended(Exception):
    """The call gave no result, and the process is gone."""


class TimedOut(Ended):
    pass


class OutOfMemory(Ended):
    pass


class Interpreter:
    """Talks as the page does with python-worker.js, in lines of JSON of at most `longest` bytes.

    `setting` goes with each request. The process starts in `folder`, or else in an empty one.
    """

    def __init__(
        self,
        command: Sequence[str],
        variables: Mapping[str, str],
        setting: Mapping[str, str] | None = None,
        longest: int = 2**20,
        folder: Path | None = None,
    ) -> None:
        self._setting, self._longest = dict(setting or {}), longest
        self._litter = contextlib.ExitStack()
        empty = functools.partial(tempfile.TemporaryDirectory, ignore_cleanup_errors=True)
        self._lines: queue.Queue[bytes] = queue.Queue(maxsize=8)
        self._closing, self._is_closed = threading.Lock(), False
        self._has_started = False
        try:
            self._process = subprocess.Popen(
                command,
                cwd=folder or self._litter.enter_context(empty()),
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # so that all that it starts can be ended with it
            )
        except OSError as error:
            self._litter.close()
            raise Unavailable(f"{command[0]} would not start ({error})") from None
        threading.Thread(target=self._read, daemon=True).start()

    def call(
        self,
        name: str,
        *parameters: Any,
        lap: float = STARTING,
        seconds: float = STARTING,
        hear: Callable[[str], None] = lambda sent: None,
    ) -> Any:
        """The function's result, within `seconds`. It must call `send` at least once a `lap`.

        `hear` gets what it sends.
        """
        assert self._process.stdin
        request = json.dumps({**self._setting, "name": name, "parameters": parameters})
        with contextlib.suppress(OSError, ValueError):  # if it has ended, reading says so
            self._process.stdin.write(f"{request}\n".encode())
            self._process.stdin.flush()
        try:
            self._wait_until_running()
            return self._result(lap, time.monotonic() + seconds, hear)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Any thread may call this, at any time."""
        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
            if sys.platform == "win32":
                tree = ["taskkill", "/F", "/T", "/PID", str(self._process.pid)]
                subprocess.run(tree, capture_output=True)
            else:
                with contextlib.suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            with contextlib.suppress(OSError):
                self._process.stdin.close()  # type: ignore[union-attr]
            self._litter.close()

    def _wait_until_running(self) -> None:
        deadline, said = time.monotonic() + STARTING, "it said nothing"
        try:
            while "status" not in (message := self._next(deadline)):
                said = str(message.get("unloaded") or message.get("other") or said)
                if "unloaded" in message:
                    raise Ended
        except Ended:
            if self._has_started:
                raise
            raise Unavailable(f"Python would not start ({said[:300]})") from None
        self._has_started = True

    def _result(self, lap: float, end: float, hear: Callable[[str], None]) -> Any:
        deadline = time.monotonic() + lap
        while "result" not in (message := self._next(min(deadline, end))):
            if "crashed" in message:
                raise Ended(message["crashed"])
            if "printed" in message:
                hear(message["printed"])
                deadline = time.monotonic() + lap
        try:
            return json.loads(message["result"])
        except (TypeError, ValueError, RecursionError):
            raise Ended from None

    def _next(self, deadline: float) -> dict[str, Any]:
        while not self._is_closed:
            if time.monotonic() > deadline:
                raise TimedOut
            try:
                line = self._lines.get(timeout=0.1)
            except queue.Empty:
                continue
            if not line:
                self.close()
                raise OutOfMemory if self._process.returncode == OUT_OF_MEMORY else Ended
            with contextlib.suppress(ValueError, RecursionError):
                if isinstance(message := json.loads(line), dict):
                    return message
            return {"other": line.decode(errors="replace").strip()}
        raise Ended

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            line = None
            while line != b"" and not self._is_closed:
                line = stream.readline(self._longest)
                while not self._is_closed:
                    with contextlib.suppress(queue.Full):
                        self._lines.put(line, timeout=0.1)
                        break
