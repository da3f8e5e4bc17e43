"""run.py, run as a user runs it, on a small project that installs with no network."""

import ast
import json
import mimetypes
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.client import HTTPConnection

import pytest

from tools import cli, machine, server, suites
from tools.console import Failure
from tools.environment import Environment, install_advice

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals or links")

PYPROJECT = """
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
[project]
name = "toy"
version = "1"
"""

# Writes an editable wheel itself, so that pip has no build tool to download.
BACKEND = """
import os, zipfile
def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    name = "toy-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(wheel_directory, name), "w") as wheel:
        wheel.writestr("toy.pth", os.getcwd())
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: toy\\nVersion: 1")
        wheel.writestr("toy-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("toy-1.dist-info/RECORD", "")
    return name
"""

BUILD = """
import pathlib, toy
html = pathlib.Path("_build/html")
html.mkdir(parents=True, exist_ok=True)
(html / "index.html").write_text(toy.__file__)
"""


def make_project(folder):
    shutil.copytree(cli.ROOT / "tools", folder / "tools")
    shutil.copy(cli.ROOT / "run.py", folder)
    (folder / "book" / "_ext").mkdir(parents=True)
    files = {
        "pyproject.toml": PYPROJECT,
        "requirements.txt": "",
        "backend.py": BACKEND,
        "toy.py": "",
        "book/_ext/build.py": BUILD,
        "book/_ext/refresh.py": "import sys; print('refreshed', sys.argv[1:])",
        "pytest.py": "import sys; print('pytest got', sys.argv[1:]); sys.exit(3)",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


@contextmanager
def start(project, *arguments, **variables):
    """run.py, with all that it started ended afterwards, or after five minutes."""

    def end():
        if os.name == "nt":
            return process.kill()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    # A background job ignores Ctrl-C, and its children would too. A handler is not inherited.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(
        [sys.executable, project / "run.py", *arguments],
        cwd=project.parent,
        env=os.environ | {"PIP_NO_INDEX": "1"} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    signal.signal(signal.SIGINT, before)
    watchdog = threading.Timer(300, end)
    watchdog.start()
    with process:
        try:
            yield process
        finally:
            watchdog.cancel()
            end()


def run(project, *arguments, status=0, **variables):
    with start(project, *arguments, **variables) as process:
        output = process.communicate(timeout=300)[0]
    assert process.returncode == status, output
    assert "Traceback" not in output
    return output


def read_until(process, pattern):
    for line in process.stdout:
        if found := re.search(pattern, line):
            return found
    pytest.fail(f"run.py ended without printing {pattern}")


def get(port, path):
    connection = HTTPConnection(server.HOST, port, timeout=30)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type"), response.read().decode()
    finally:
        connection.close()


@pytest.fixture
def fresh(tmp_path):
    return make_project(tmp_path / "my book")


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("run") / "my book")
    output = run(project, "build")
    assert re.search("Making .venv.*Installing.*Building", output, re.DOTALL)
    return project


@pytest.fixture
def edit(installed):
    """Changes a file of the installed project for one test."""
    originals = {}

    def write(name, text):
        originals.setdefault(name, (installed / name).read_text())
        (installed / name).write_text(text)

    yield write
    for name, text in originals.items():
        (installed / name).write_text(text)


@pytest.fixture
def busy_port():
    with socket.create_server((server.HOST, 0)) as other:
        yield other.getsockname()[1]


class TestEnvironment:
    def test_a_second_run_installs_nothing(self, installed, edit):
        run(installed, "build")
        edit("pyproject.toml", PYPROJECT + "[tool.ruff]\nline-length = 80\n")
        output = run(installed, "build")
        assert "up to date" in output and "Installing" not in output

    def test_constraints_are_obeyed_as_soon_as_they_change(self, installed):
        (installed / "constraints.txt").write_text("toy==2\n")
        try:
            assert "(constraint) toy==2" in run(installed, "build", status=1)
        finally:
            (installed / "constraints.txt").unlink()

    def test_a_failed_install_is_explained_and_tried_again(self, installed, edit):
        edit("requirements.txt", "absent-package==1.0\n")
        for _ in range(2):
            output = run(installed, "build", status=1)
            assert "absent-package" in output and "no release for this Python" in output
            assert "Building the book" not in output
        assert "absent-package" in (installed / ".venv" / "install.log").read_text()
        edit("requirements.txt", "")
        assert "Installing" in run(installed, "build")

    def test_a_command_installs_its_own_group_and_no_other(self, installed, edit):
        edit("requirements.txt", "# [lab] Notebooks\n\n# [test] Checks\nabsent-package==1.0\n")
        run(installed, "build")
        assert "Installing" in run(installed, "refresh")
        assert "absent-package" in run(installed, "test", status=1)
        for command in ("refresh", "build"):
            assert "Installing" not in run(installed, command)

    def test_the_checkout_is_found_without_its_pth_file(self, installed, edit):
        (pth,) = (installed / ".venv").glob("[Ll]ib/**/toy.pth")
        edit(pth, "")
        run(installed, "build")

    @posix_only
    @pytest.mark.parametrize(("limit", "kernels"), [(64, 1), (256, 4), (10_000, 16)])
    def test_kernels_fit_the_limit_on_open_files(self, monkeypatch, limit, kernels):
        monkeypatch.setattr("resource.getrlimit", lambda which: (limit, limit))
        monkeypatch.setattr(machine, "cores", lambda: 16)
        assert machine.kernels_at_once() == machine.kernels_at_once(16) == kernels

    def test_being_offline_is_not_blamed_on_the_python(self):
        output = "Retrying after NewConnectionError\nERROR: No matching distribution found"
        assert "network" in install_advice(output)

    def test_a_copied_checkout_runs_its_own_code(self, installed, tmp_path):
        copy = shutil.copytree(installed, tmp_path / "a copy", symlinks=True)
        assert "made in another folder" in run(copy, "build")
        assert (copy / "_build/html/index.html").read_text() == str(copy.resolve() / "toy.py")

    def test_a_venv_whose_python_is_gone_is_made_again(self, fresh):
        (fresh / ".venv").mkdir()
        (fresh / ".venv" / "pyvenv.cfg").write_text("home = uninstalled\n")
        assert "no working Python" in run(fresh, "build")
        assert (fresh / "_build/html/index.html").exists()

    def test_a_folder_that_is_not_a_venv_is_never_deleted(self, fresh):
        (fresh / ".venv").mkdir()
        (fresh / ".venv" / "thesis.tex").write_text("years of work")
        assert "left alone" in run(fresh, "build", status=1)
        assert (fresh / ".venv" / "thesis.tex").exists()

    def test_a_missing_venv_module_is_explained(self, fresh, tmp_path):
        (tmp_path / "debian").mkdir()
        (tmp_path / "debian" / "venv.py").write_text(
            "import os, sys; os.mkdir(sys.argv[1]); sys.exit('ensurepip is not available')"
        )
        output = run(fresh, "build", status=1, PYTHONPATH=str(tmp_path / "debian"))
        assert f"apt install python3.{sys.version_info.minor}-venv" in output
        assert not (fresh / ".venv").exists()

    def test_an_old_python_is_told_so(self, fresh):
        source = (fresh / "run.py").read_text()
        tree = ast.parse(source, feature_version=(3, 4))
        assert not any(isinstance(node, ast.JoinedStr) for node in ast.walk(tree))
        assert source.isascii()
        script = (
            "import runpy, sys; sys.version_info = (3, 10, 4); sys.version = '3.10.4 (main)'\n"
            "runpy.run_path('run.py', run_name='__main__')"
        )
        result = subprocess.run(
            [sys.executable, "-c", script], cwd=fresh, capture_output=True, text=True
        )
        assert result.returncode == 1
        assert "3.11 or later, and this is Python 3.10.4" in result.stderr
        assert not (fresh / ".venv").exists()

    def test_our_kernel_comes_before_the_users(self, tmp_path, monkeypatch):
        env = Environment(tmp_path)
        for owner, folder in [("ours", env.folder / "share/jupyter"), ("theirs", tmp_path / "own")]:
            (folder / "kernels/python3").mkdir(parents=True)
            spec = {"argv": ["python"], "display_name": owner, "language": "python"}
            (folder / "kernels/python3/kernel.json").write_text(json.dumps(spec))
        monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "own"))
        monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "own"))
        script = (
            "from jupyter_client.kernelspec import get_kernel_spec\n"
            "print(get_kernel_spec('python3').display_name)"
        )
        found = subprocess.check_output([sys.executable, "-c", script], env=env.variables())
        assert found.strip() == b"ours"


class TestCommands:
    @posix_only
    @pytest.mark.parametrize(("status", "ending"), [(0, "is ready"), (1, "can still be read")])
    def test_the_book_is_served_from_its_first_pages_until_ctrl_c(
        self, installed, edit, tmp_path, status, ending
    ):
        browser = tmp_path / "browser"
        browser.write_text('#!/bin/sh\necho "browser opened $1"\n')
        browser.chmod(0o755)
        go_on = tmp_path / "go-on"
        rest = (
            "import sys, time\n"
            "if '--first' not in sys.argv:\n"
            f"    while not pathlib.Path({str(go_on)!r}).exists(): time.sleep(0.05)\n"
            f"    sys.exit({status})"
        )
        edit("book/_ext/build.py", BUILD + rest)
        with start(installed, "--port", "0", BROWSER=str(browser)) as process:
            port = int(read_until(process, r"browser opened http://127.0.0.1:(\d+)/")[1])
            assert get(port, "/")[2].endswith("toy.py")
            go_on.touch()
            read_until(process, ending)
            assert get(port, "/")[0] == 200
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60)[0].strip() == "Stopped."
        assert process.returncode == 0

    @posix_only
    @pytest.mark.parametrize("ctrl_c", [True, False], ids=["ctrl-c", "kill"])
    def test_stopping_a_build_leaves_nothing_running(self, installed, edit, ctrl_c):
        edit(
            "book/_ext/build.py",
            "import os, signal, time; signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
            "time.sleep(0.2); print('child', os.getpid(), flush=True); time.sleep(120)",
        )
        with start(installed, "build") as process:
            child = int(read_until(process, r"child (\d+)")[1])
            if ctrl_c:
                os.killpg(process.pid, signal.SIGINT)
            else:
                process.terminate()
            assert "Traceback" not in process.communicate(timeout=60)[0]
            assert process.returncode == (130 if ctrl_c else 143)
            with pytest.raises(ProcessLookupError):
                os.kill(child, 0)

    @pytest.mark.parametrize("command", ["serve", "build", "test"])
    def test_a_failed_build_stops_the_command(self, installed, edit, command):
        edit("book/_ext/build.py", "raise SystemExit('chapter 5 is broken')")
        output = run(installed, command, *(["--port=0"] if command == "serve" else []), status=1)
        assert "chapter 5 is broken" in output and "did not build" in output

    @pytest.mark.parametrize("command", ["serve", "lab"])
    def test_a_busy_port_is_explained_before_any_waiting(self, fresh, busy_port, command):
        output = run(fresh, command, "--port", str(busy_port), status=1)
        assert f"Port {busy_port} is in use" in output and "--port" in output
        assert not (fresh / ".venv").exists()

    def test_pytest_gets_the_extra_arguments_and_sets_the_status(self, installed):
        output = run(installed, "test", "-x", "-k", "clip and not norm", status=3)
        assert "Building the book" in output
        assert "'--nbval'" in output and "'-x', '-k', 'clip and not norm']" in output

    def test_refresh_takes_all_notebooks_or_the_named_ones(self, installed):
        for name in ("one", "two"):
            (installed / "book" / f"{name}.ipynb").touch()
        assert re.search(r"refreshed .*one\.ipynb.*two\.ipynb", run(installed, "refresh"))
        assert "one.ipynb" not in run(installed, "refresh", "my book/book/two.ipynb")
        assert "not a notebook" in run(installed, "refresh", "three.ipynb", status=1)

    @pytest.mark.parametrize("arguments", ["biuld", "build --fast", "--port 70000", "--port x"])
    def test_bad_arguments_are_refused(self, arguments, capsys):
        with pytest.raises(SystemExit, match="2"):
            cli.parse(arguments.split())
        assert arguments.split()[-1] in capsys.readouterr().err


class TestSuites:
    @pytest.mark.parametrize(
        ("arguments", "builds", "parallel"),
        [
            ("", True, True),
            ("-k engine", True, True),
            ("--ignore tests/core", True, True),
            ("--durations 5", True, True),
            ("tests", True, True),
            ("browser", True, True),
            ("tests/browser/test_pages.py::test_one", True, True),
            ("notebooks", False, True),
            ("book/chapter.ipynb", False, True),
            ("-x engine", False, True),
            ("-x tests/core", False, False),
            ("tests/test_run.py::TestSuites", False, False),
        ],
    )
    def test_only_the_work_that_is_needed_is_done(self, arguments, builds, parallel):
        plan = suites.plan(cli.ROOT, arguments.split())
        assert plan.needs_built_book == builds
        assert ("--dist=loadfile" in plan.pytest_arguments) == parallel

    def test_a_suite_stands_for_those_of_its_folders_that_exist(self, tmp_path):
        (tmp_path / "tests" / "core").mkdir(parents=True)
        plan = suites.plan(tmp_path, ["engine", "-k", "browser"])
        options = [*suites.NBVAL, *suites.PARALLEL]
        assert plan.pytest_arguments == [*options, "tests/core", "-k", "browser"]


class TestServer:
    @pytest.fixture
    def port(self, tmp_path):
        (tmp_path / "html").mkdir()
        with server.listen(tmp_path / "html", 0) as book:
            assert book.server_address[0] == "127.0.0.1"
            threading.Thread(target=book.serve_forever, args=[0.01]).start()
            yield book.server_address[1]
            book.shutdown()

    @pytest.mark.parametrize(
        ("name", "expected"),
        [
            ("a.webp", "image/webp"),
            ("a.js", "text/javascript"),
            ("a.mjs", "text/javascript"),
            ("a.wasm", "application/wasm"),
            ("a.svg", "image/svg+xml"),
        ],
    )
    def test_types_do_not_depend_on_the_system(self, port, tmp_path, monkeypatch, name, expected):
        for guess in ("guess_type", "guess_file_type"):
            monkeypatch.setattr(mimetypes, guess, lambda *_: ("text/plain", None), raising=False)
        (tmp_path / "html" / name).touch()
        assert get(port, f"/{name}")[1].startswith(expected)

    def test_only_the_book_is_served(self, port, tmp_path):
        (tmp_path / "notes.txt").touch()
        assert get(port, "/../notes.txt")[0] == 404

    def test_a_busy_default_port_gives_way_to_the_next(
        self, tmp_path, busy_port, monkeypatch, capsys
    ):
        monkeypatch.setattr(server, "DEFAULT_PORT", busy_port)
        with server.listen(tmp_path) as book:
            assert book.server_address[1] > busy_port
        assert f"Port {busy_port} is in use" in capsys.readouterr().out
        with pytest.raises(Failure, match="in use"):
            server.listen(tmp_path, busy_port)
