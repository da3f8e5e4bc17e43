"""What the build runs again, and when it fails. These tests need no browser."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from bookkit import browser, kernel, launch, listings, source
from sphinx.errors import ConfigError

from minigrad.lab.claims import FRAMES_FOLDER
from tests.browser import sample

CODE = """
from pathlib import Path
from minigrad.probe import SLOPE
print("slope", SLOPE * int(Path("scale.txt").read_text()))
"""


@pytest.fixture
def project(tmp_path):
    return sample.make_project(tmp_path)


def test_a_notebook_runs_again_exactly_when_something_that_it_used_changes(project):
    toc = {"format": "jb-book", "root": "book/index", "chapters": [{"file": "book/other"}]}
    (project / "_toc.yml").write_text(json.dumps(toc))
    (project / "book/scale.txt").write_text("10")
    sample.write_notebook(project / "book/index.ipynb", "# Uses the probe", CODE)
    sample.write_notebook(project / "book/other.ipynb", "# Does not", "import minigrad")

    def build():
        status, log = sample.run(project, "build.py")
        assert status == 0, log
        return log, (project / "_build/html/book/index.html").read_text(encoding="utf-8")

    log, page = build()
    assert "2 to run" in log and "slope 10" in page
    assert "launch-buttons" not in page and "executablebooks/jupyter-book" not in page

    (project / "minigrad/probe.py").write_text("SLOPE = 77\n")
    log, page = build()
    assert "1 to run" in log and "index.ipynb (minigrad/probe.py changed)" in log
    assert "slope 770" in page

    sample.write_notebook(project / "book/index.ipynb", "# New prose", CODE)
    log, page = build()
    assert "0 to run" in log and "New prose" in page and "slope 770" in page

    (project / "book/scale.txt").write_text("2")
    sample.write_notebook(project / "book/other.ipynb", "# Does not", "1 / 0")
    status, log = sample.run(project, "build.py")
    assert "(book/scale.txt changed)" in log and "(its code changed)" in log
    assert status == 1 and "other.ipynb: FAILED" in log and "ZeroDivisionError" in log


def test_a_warning_fails_the_build_every_time(project):
    (project / "_toc.yml").write_text("format: jb-book\nroot: book/references\n")
    (project / "book/references.md").write_text("# Page\n\n```{engine-source} minigrad.nope\n```")
    for _ in range(2):
        status, log = sample.run(project, "build.py")
        assert status == 1 and "minigrad.nope was not found" in log


def test_refresh_stores_clean_outputs_that_pass_nbval(project):
    path = project / "book/01-sample.ipynb"
    assert sample.run(project, "refresh.py", path)[0] == 0
    stored = path.read_text(encoding="utf-8")
    assert stored.count('"image/png": "') == 1
    assert "widget" not in stored and "iopub" not in stored and project.name not in stored

    assert sample.run(project, "refresh.py", path)[0] == 0
    assert path.read_text(encoding="utf-8") == stored

    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", path]
    env = os.environ | {"PYTHONPATH": str(project)}
    done = subprocess.run(command, cwd=project, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_refresh_refuses_a_warning_and_leaves_the_notebook_alone(project):
    path = project / "book/warns.ipynb"
    sample.write_notebook(path, "# Warns", "import numpy as np\nnp.exp(1e9)")
    before = path.read_bytes()
    status, log = sample.run(project, "refresh.py", path)
    assert status == 1 and "overflow encountered" in log
    assert path.read_bytes() == before


@pytest.mark.parametrize("url", ["owner/name", "https://gitlab.com/a/b", "https://github.com/a", 1])
def test_a_repository_that_colab_cannot_open_is_refused(url):
    with pytest.raises(ConfigError, match="https://github.com/OWNER/NAME"):
        launch.choose_buttons(SimpleNamespace(html_theme_options={"repository_url": url}))


def test_the_extension_and_the_lab_agree_on_their_names():
    assert kernel.FRAMES_FOLDER == FRAMES_FOLDER


@pytest.mark.parametrize(
    ("name", "docstrings", "text"),
    [
        ("double", True, "# Why.\ndouble = make(\n    2,\n)"),
        ("Renamed.size", True, '@property\ndef size(self):\n    """Doc."""\n\n    return 1'),
        ("parts.Box.size", False, "@property\ndef size(self):\n    return 1"),
    ],
)
def test_source_is_found_through_imports(tmp_path, name, docstrings, text):
    (tmp_path / "__init__.py").write_text("from .parts import double, Box as Renamed")
    (tmp_path / "parts.py").write_text(
        "# Why.\ndouble = make(\n    2,\n)\nclass Box:\n    @property\n"
        '    def size(self):\n        """Doc."""\n\n        return 1\n'
    )
    assert source.excerpt(*source.find(tmp_path, name.split("."), []), docstrings) == text


def test_a_listing_goes_into_a_notebook_and_comes_back():
    written = "A\n\n```{engine-source} minigrad.lab.style.arrow\n:no-docstring:\n```\n\n```\nB\n```"
    copied = listings.as_copies(written)
    assert "def arrow(" in copied and '"""' not in copied
    assert listings.as_copies(copied.replace("def arrow", "def stale")) == copied
    assert listings.as_directives(copied) == written


@pytest.mark.parametrize(
    "place",
    [
        "Google/Chrome/Application/chrome.exe",
        "Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ],
)
def test_chrome_is_found_where_windows_and_macos_keep_it(place, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    monkeypatch.setattr(
        shutil, "which", lambda name: name if Path(name) == tmp_path / place else None
    )
    assert browser.find_chromium() == str(tmp_path / place)
