"""Firefox and WebKit as a system installs them. Playwright drives only builds of its own."""

import itertools
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress

import pytest
import websocket

from tests.browser.served import PATIENCE

SECONDS = PATIENCE // 1000
HELPERS = """const until = async (done) => {
    while (!done()) await new Promise((resolve) => setTimeout(resolve, 100));
};
const $ = (selector) => document.querySelector(selector);"""


def program(*names):
    """The first of these that is on PATH. Without one, the test is skipped, but not in CI."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    required = os.environ.get("MINIGRAD_REQUIRE_BROWSER") == "all"
    (pytest.fail if required else pytest.skip)(f"no {' or '.join(names)} on PATH")


@contextmanager
def running(command, log, **options):
    """Gives a function that waits for something to be true, while the program lives."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)

    def wait_for(ask):
        deadline = time.monotonic() + SECONDS
        while not (answer := ask()):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        return answer

    try:
        yield wait_for
    finally:
        if options.get("start_new_session"):
            os.killpg(process.pid, signal.SIGTERM)
        else:
            process.terminate()
        process.wait()


class Tab:
    """A subclass gives `open(url)`, `evaluate(promise)` and `perform(actions)`."""

    def run(self, body):
        promise = f"(async () => {{ {HELPERS} {body} }})().then((x) => JSON.stringify(x ?? null))"
        return json.loads(self.evaluate(promise))

    def drag(self, selector, across=0):
        x, y = self.run(
            f"const part = $({selector!r});"
            "part.scrollIntoView({ block: 'center', behavior: 'instant' });"
            "await new Promise(requestAnimationFrame);"
            "const { x, y, width, height } = part.getBoundingClientRect();"
            "return [x + width / 2, y + height / 2].map(Math.round);"
        )
        moves = [
            {"type": "pointerMove", "x": x, "y": y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "x": x + across, "y": y},
            {"type": "pointerUp", "button": 0},
        ]
        self.perform([{"type": "pointer", "id": "mouse", "actions": moves}])


class FirefoxTab(Tab):
    """Over WebDriver BiDi, which Firefox speaks with no driver."""

    def __init__(self, connection):
        self.connection, self.ids = connection, itertools.count()
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]
        size = {"width": 1366, "height": 900}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)

    def send(self, method, **params):
        self.connection.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        reply = json.loads(self.connection.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, promise):
        target = {"context": self.context}
        done = self.send("script.evaluate", expression=promise, target=target, awaitPromise=True)
        assert done["type"] == "success", done
        return done["result"]["value"]

    def perform(self, actions):
        self.send("input.performActions", context=self.context, actions=actions)


@contextmanager
def firefox(folder):
    # With no proxy and no names to look up, Firefox cannot call its maker.
    prefs = 'user_pref("network.proxy.type", 0);\nuser_pref("network.dns.disabled", true);\n'
    (folder / "user.js").write_text(prefs)
    options = ["--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
    log = folder / "firefox.log"
    with running([program("firefox", "firefox-esr"), *options], log) as wait_for:
        address = wait_for(lambda: re.search(r"ws://\S+(?=\n)", log.read_text(errors="replace")))
        connection = websocket.create_connection(
            f"{address[0]}/session", SECONDS, suppress_origin=True, http_no_proxy=["*"]
        )
        yield FirefoxTab(connection)
        connection.close()


class WebKitTab(Tab):
    """Over classic WebDriver."""

    def __init__(self, address):
        self.address = address
        wanted = {"alwaysMatch": {"timeouts": {"script": PATIENCE}}}
        self.address += "/session/" + self.send("session", capabilities=wanted)["sessionId"]
        self.send("window/rect", width=1366, height=900)

    def send(self, command, **body):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        data = json.dumps(body).encode()
        try:
            with direct.open(f"{self.address}/{command}", data, SECONDS) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            pytest.fail(f"{command}: {error.read().decode()}")

    def open(self, url):
        self.send("url", url=url)

    def evaluate(self, promise):
        return self.send("execute/sync", script=f"return {promise}", args=[])

    def perform(self, actions):
        self.send("actions", actions=actions)


@contextmanager
def webkit(folder):
    """WebKitGTK, the nearest thing to Safari on Linux. It needs a screen, so it gets Xvfb's."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [program("xvfb-run"), "--auto-servernum", "--server-args=-screen 0 1400x1000x24"]
    command += [program("WebKitWebDriver"), f"--port={port}"]
    homes = {f"XDG_{kind}_HOME": str(folder) for kind in ("CACHE", "CONFIG", "DATA")}
    env = os.environ | homes | {"TMPDIR": str(folder), "no_proxy": "127.0.0.1"}

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with running(command, folder / "webkit.log", env=env, start_new_session=True) as wait_for:
        wait_for(is_listening)
        yield WebKitTab(f"http://127.0.0.1:{port}")
