"""Serves the built book to this computer alone."""

import errno
import json
import os
import secrets
import socketserver
import sys
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tools.console import Failure, step
from tools.mirror import Mirror, are_answers

HOST = "127.0.0.1"
DEFAULT_PORT = 8000
WORK = "/_work"
MAX_WORK = 20_000_000  # bytes. More than a browser stores for one site.
# Storage is by port. A cookie would also go to another account's server on this computer.
ADMIT = """<!doctype html><script>
try {{ localStorage["minigrad-key"] = "{}" }} finally {{ location.replace("/") }}
</script>"""

# Python asks the system for these, and the Windows registry often has them wrong or not at all.
# A browser refuses a module or WebAssembly that comes with the wrong type.
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".ipynb": "application/x-ipynb+json",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".wasm": "application/wasm",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
}


class Handler(SimpleHTTPRequestHandler):
    extensions_map = SimpleHTTPRequestHandler.extensions_map | MEDIA_TYPES
    server: "Server"

    def do_GET(self) -> None:
        if self.path == WORK:
            if mirror := self._admitted():
                self._serve_work(mirror, None)
        elif self._is_from_our_page() and (key := self.server.key_for(self.path)):
            self._send(".html", ADMIT.format(key))
        else:
            super().do_GET()

    def do_PUT(self) -> None:
        if not (mirror := self._admitted()):
            return
        try:
            length = int(self.headers.get("Content-Length", ""))
            answers = json.loads(self.rfile.read(length)) if 0 < length <= MAX_WORK else None
        except (ValueError, RecursionError):
            answers = None
        if are_answers(answers):
            self._serve_work(mirror, answers)
        else:
            self.send_error(HTTPStatus.BAD_REQUEST, "This is not saved work")

    def _is_from_our_page(self) -> bool:
        """Another site can point its own name at this computer, but cannot use ours."""
        host = self.headers.get("Host", "")
        by_our_name = host.partition(":")[0] in (HOST, "localhost")
        return by_our_name and self.headers.get("Origin") in (None, f"http://{host}")

    def _admitted(self) -> Mirror | None:
        """The saved work, or else None once the request has been refused."""
        mirror, given = self.server.mirror, self.headers.get("Authorization", "")
        if not mirror or self.path != WORK:
            self.send_error(HTTPStatus.NOT_FOUND)
        elif self._is_from_our_page() and _same(given, f"Bearer {mirror.key}"):
            return mirror
        else:
            self.send_error(HTTPStatus.FORBIDDEN, "Open the link that run.py printed")
        return None

    def _serve_work(self, mirror: Mirror, changes: dict[str, Any] | None) -> None:
        try:
            if changes:
                mirror.update(changes)
            body = json.dumps(mirror.read())
        except (OSError, ValueError) as error:
            if not self.server.has_warned:
                step(
                    f"Answers are saved in the browser only, since {mirror.path} cannot be used "
                    f"({error}). Make it writable, or move it away."
                )
            self.server.has_warned = True
            return self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR)
        self._send(".json", body)

    def _send(self, kind: str, text: str) -> None:
        body = text.encode()
        self.send_response(HTTPStatus.OK)
        self.send_header("Cache-Control", "no-store")
        self.send_header("Content-Type", MEDIA_TYPES[kind])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # A reload shows the latest build.
        if self.server.mirror:  # Only then does a page ask for WORK.
            self.send_header("Server-Timing", "minigrad")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: one slider makes hundreds of requests."""


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = os.name != "nt"  # On Windows this would share a port that is in use.
    daemon_threads = True
    request_queue_size = 128
    mirror: Mirror | None = None  # where the pages may keep a copy of a student's work
    has_warned = False
    _ticket = ""

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_address[1]}/"

    @property
    def link(self) -> str:
        """The address at which a browser also gets the key to the saved work."""
        return f"{self.url}?key={self.mirror.key}" if self.mirror else self.url

    def link_for_once(self) -> str:
        """For a browser's command line, which other accounts can read."""
        self._ticket = secrets.token_urlsafe(16)
        return f"{self.url}?key={self._ticket}"

    def key_for(self, path: str) -> str | None:
        """The key, if this is the path of one of those links."""
        given = urlsplit(path).query.removeprefix("key=")
        if not (self.mirror and given):
            return None
        if _same(given, self._ticket):
            self._ticket = ""
        elif not _same(given, self.mirror.key):
            return None
        return self.mirror.key

    def handle_error(self, request: Any, client_address: Any) -> None:
        # A browser drops its connections whenever the reader leaves a page.
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def listen(folder: Path, port: int | None = None) -> Server:
    """A server for `folder` on `port`. With no port: the default, or the next that is free."""
    handler = partial(Handler, directory=str(folder))
    if port is not None:
        try:
            return Server((HOST, port), handler)
        except OSError as error:
            busy = error.errno == errno.EADDRINUSE
            cause = "is in use by another program" if busy else f"is refused ({error.strerror})"
            raise Failure(
                f"Port {port} {cause}.\nChoose another with --port, or leave --port out."
            ) from None
    for candidate in range(DEFAULT_PORT, min(DEFAULT_PORT + 20, 65536)):
        try:
            server = Server((HOST, candidate), handler)
        except OSError:
            continue
        if candidate != DEFAULT_PORT:
            step(f"Port {DEFAULT_PORT} is in use: taking {candidate}")
        return server
    raise Failure(f"No port is free from {DEFAULT_PORT} to {candidate}. Choose one with --port.")
