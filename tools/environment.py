"""A virtual environment, usually .venv: make it, keep it up to date, and run programs in it."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tools.console import Failure, progress, step, tail

CONSTRAINTS = "constraints.txt"

# Settings that would let another installation's packages or plotting backend leak in.
FOREIGN_VARIABLES = {"PYTHONHOME", "PYTHONPATH", "MPLBACKEND", "PIP_TARGET", "PIP_PREFIX"}
FOREIGN_VARIABLES |= {"PYTHONDONTWRITEBYTECODE"}  # Every start would compile Sphinx again.

# The book's matrices are small: a process on each core beats threads fighting over them.
BLAS_THREADS = (
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

HEALTH_CHECK = """
import sys, pip
sys.exit(sys.version_info < (3, 11) or sys.prefix == sys.base_prefix)
"""

# Signs in pip's output, most specific first: being offline also ends in "No matching".
INSTALL_ADVICE = (
    (("No space left", "not enough space"), "The disk is full. Free a few GB."),
    (
        ("Long Path", "filename or extension is too long"),
        "A path is too long for Windows. Move this folder nearer the top of the drive.",
    ),
    (
        ("NewConnectionError", "ProxyError", "SSLError", "timed out", "Connection refused"),
        "pip could not reach its package index. Check your network and proxy settings.",
    ),
    (
        ("No matching distribution", "ResolutionImpossible"),
        "A package has no release for this Python or platform. The book runs on Python\n"
        "3.11 to 3.15: delete {name} and run this with one of those.",
    ),
)


class Environment:
    """A virtual environment for the checkout at `root`. Relative paths start there."""

    def __init__(
        self, root: Path, folder: str | Path = ".venv", requirements: str = "requirements.txt"
    ) -> None:
        self.root = root
        self.name = str(folder)
        self.folder = root / folder
        self.requirements = requirements
        self._constraints = (root / requirements).with_name(CONSTRAINTS)  # if it has any
        self.python = self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        self._stamp = self.folder / "minigrad-install.json"

    def prepare(self, *groups: str) -> None:
        """Do whatever is still needed for it to hold the project and these groups of requirements.

        A line `# [name]` opens a group. What stands above the first of them is always installed.
        """
        if self.folder.exists() and (fault := self._fault()):
            step(f"{self.name} {fault}: making it again")
            self._remove()
        if not self.folder.exists():
            self._create()
        listed = self.groups()
        stamp = self._read_stamp()
        digests = {
            name: self._fingerprint(listed[name]) for name in ("", *groups) if name in listed
        }
        missing = {name: new for name, new in digests.items() if stamp.get(f"[{name}]") != new}
        if not missing:
            step(f"{self.name} is up to date")
            return
        # An interrupted install must not look finished.
        self._write_stamp(stamp | {f"[{name}]": None for name in missing})
        self._install("".join(listed[name] for name in digests), project="" in missing)
        self._write_stamp(stamp | {f"[{name}]": new for name, new in missing.items()})

    def run(self, *arguments: str | Path) -> int:
        """Run its Python from the top of the checkout, and return its exit status."""
        with self._start(*arguments) as process:
            return process.wait()

    def variables(self) -> dict[str, str]:
        """The process environment of everything that runs in it."""
        variables = {k: v for k, v in os.environ.items() if k not in FOREIGN_VARIABLES}
        variables |= dict.fromkeys(BLAS_THREADS, "1")
        variables |= {"VIRTUAL_ENV": str(self.folder), "PYTHONUTF8": "1", "PIP_USER": "0"}
        # Python ignores a hidden .pth file, and iCloud hides the one that points to the checkout.
        variables["PYTHONPATH"] = str(self.root)
        # The user's IPython start-up files could change what a cell prints.
        variables["IPYTHONDIR"] = str(self.folder / "ipython")
        # Jupyter searches JUPYTER_PATH first, so the "python3" kernel is always this one.
        first = {"PATH": self.python.parent, "JUPYTER_PATH": self.folder / "share" / "jupyter"}
        for name, folder in first.items():
            variables[name] = os.pathsep.join(filter(None, [str(folder), variables.get(name)]))
        return variables

    @contextmanager
    def _start(self, *arguments: str | Path, **options: Any) -> Iterator[subprocess.Popen[str]]:
        command = [self.python, *arguments]
        with subprocess.Popen(command, cwd=self.root, env=self.variables(), **options) as process:
            try:
                yield process
            except KeyboardInterrupt:
                # Ctrl-C reached the child too. Give it time to shut its kernels down.
                with suppress(subprocess.TimeoutExpired):
                    process.wait(timeout=10)
                raise
            finally:
                process.terminate()  # Does nothing once it has ended.

    def _succeeds(self, *arguments: str) -> bool:
        try:
            with self._start(*arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as p:
                return p.wait() == 0
        except OSError:
            return False

    def _fault(self) -> str | None:
        """Why the existing folder cannot be used, if it cannot."""
        # A copied .venv runs, but it imports the engine of the checkout that it came from.
        if self._read_stamp().get("root", str(self.root)) != str(self.root):
            return "was made in another folder"
        if not self._succeeds("-c", HEALTH_CHECK):
            return "has no working Python 3.11 or later with pip"
        return None

    def _remove(self) -> None:
        ours = self.folder.is_dir() and not self.folder.is_symlink()
        if not ours or (any(self.folder.iterdir()) and not (self.folder / "pyvenv.cfg").exists()):
            raise Failure(
                f"{self.folder} is a link, or is not a virtual environment, so it was left alone.\n"
                "Move it out of the way and run this again."
            )
        if Path(sys.prefix).resolve() == self.folder.resolve():
            raise Failure(
                f"{self.name} cannot be made again by its own Python.\n"
                f"Run `deactivate`, or name a Python outside {self.name}, and run this again."
            )
        try:
            shutil.rmtree(self.folder)
        except OSError as error:
            raise Failure(
                f"Could not delete {self.folder}: {error}\n"
                "Close any program that is using it, delete it, and run this again."
            ) from None

    def _create(self) -> None:
        step(f"Making {self.name} with Python {sys.version.split()[0]}")
        made = subprocess.run(
            [sys.executable, "-m", "venv", self.folder],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if made.returncode == 0:
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        if "ensurepip" in made.stdout or "No module named" in made.stdout:
            package = f"python{sys.version_info.major}.{sys.version_info.minor}-venv"
            advice = (
                "This Python lacks its venv or ensurepip module. On Debian or Ubuntu, run\n"
                f"`sudo apt install {package}`; elsewhere, use a Python from python.org."
            )
        else:
            parent = self.folder.parent
            advice = f"Check that you can write to {parent}, and that the disk is not full."
        raise Failure(f"Could not make {self.name}:\n{tail(made.stdout)}\n{advice}")

    def _install(self, requirements: str, project: bool) -> None:
        step(f"Installing packages into {self.name}")
        wanted = self.folder / "wanted.txt"
        wanted.write_text(requirements + ("\n--editable .\n" if project else ""), encoding="utf-8")
        # -E hides PYTHONPATH, where pip would take the project's own metadata for an installation.
        pip = [
            "-E",
            "-X",
            "utf8",
            "-u",
            "-m",
            "pip",
            "install",
            "--disable-pip-version-check",
            "--no-input",
        ]
        # Nobody needs a compiler, and Python compiles the few modules that it comes to import.
        pip += ["--only-binary=:all:", "--no-compile"]
        if self._constraints.exists():
            pip += ["--constraint", str(self._constraints)]
        log = self.folder / "install.log"
        with (
            log.open("w", encoding="utf-8") as file,
            self._start(
                *pip,
                *("--requirement", wanted),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            ) as process,
        ):
            for line in process.stdout or ():
                file.write(line)
                if line.startswith("Collecting "):
                    progress(f"Fetching {line.split()[1]}")
                elif line.startswith("Installing collected packages"):
                    progress(f"Unpacking {line.count(',') + 1} packages")
                elif "Retrying" in line:
                    progress("The package index does not answer: trying again")
            status = process.wait()
        progress("")
        if status != 0:
            output = log.read_text(encoding="utf-8")
            advice = install_advice(output, self.name)
            raise Failure(
                f"Installing the packages failed:\n{tail(output)}\n{advice}\n"
                f"Running this again picks up from here. The whole log is in {log}"
            )

    def groups(self) -> dict[str, str]:
        """The lines of each group of requirements, by its name."""
        text = (self.root / self.requirements).read_text(encoding="utf-8")
        parts = ["", *re.split(r"^# \[(\w+)\]", text, flags=re.M)]
        return {
            name: f"#{lines}" if name else lines for name, lines in zip(parts[::2], parts[1::2])
        }

    def _fingerprint(self, requirements: str) -> str:
        """A hash of everything that decides what gets installed."""
        settings = tomllib.loads((self.root / "pyproject.toml").read_text(encoding="utf-8"))
        python = (self.folder / "pyvenv.cfg").read_text(encoding="utf-8", errors="replace")
        parts = [settings.get("project"), settings.get("tool", {}).get("setuptools")]
        parts += [self._constraints.read_text("utf-8")] if self._constraints.exists() else []
        return hashlib.sha256(json.dumps([*parts, requirements, python]).encode()).hexdigest()

    def _read_stamp(self) -> dict[str, str | None]:
        try:
            return dict(json.loads(self._stamp.read_text(encoding="utf-8")))
        except (OSError, TypeError, ValueError):
            return {}

    def _write_stamp(self, groups: dict[str, str | None]) -> None:
        stamp = groups | {"root": str(self.root)}
        self._stamp.write_text(json.dumps(stamp), encoding="utf-8")


def install_advice(pip_output: str, name: str = ".venv") -> str:
    """The likely cause of a failed install, and its fix."""
    for signs, advice in INSTALL_ADVICE:
        if any(sign in pip_output for sign in signs):
            return advice.format(name=name)
    return f"If the lines above do not explain it, delete {name} to start afresh."
