"""What is fetched for the exercises is what was pinned, or nothing."""

import http.server
import threading

import pytest

from runtime import Unavailable, fetching


@pytest.fixture(autouse=True)
def nothing_fetched_yet(tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "FOLDER", tmp_path)


def test_a_package_that_differs_from_its_pin_is_refused(tmp_path, monkeypatch):
    def deliver(package, scratch):
        (scratch / package.files[0]).write_text("something else")
        return scratch

    monkeypatch.setattr(fetching, "_from_pypi", deliver)
    with pytest.raises(Unavailable, match="is not what is pinned"):
        fetching.fetched(fetching.NUMPY)
    assert list(tmp_path.iterdir()) == []


def test_a_registry_that_fails_leaves_nothing_behind(tmp_path, monkeypatch):
    class Empty(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Empty) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        monkeypatch.setenv("NPM_CONFIG_REGISTRY", f"http://127.0.0.1:{registry.server_port}")
        with pytest.raises(Unavailable, match="codemirror could not be downloaded"):
            fetching.fetched(fetching.EDITOR)
        registry.shutdown()
    assert list(tmp_path.iterdir()) == []
