"""No package that run.py installs can change under a reader."""

import re
from importlib import metadata

from packaging.requirements import Requirement

from tools.cli import ROOT
from tools.constraints import EVERYDAY, Target, merged, names_in
from tools.environment import CONSTRAINTS, Environment

PINS = (ROOT / CONSTRAINTS).read_text("utf-8")


def test_whatever_the_requirements_bring_is_pinned():
    groups = Environment(ROOT).groups()
    lines = re.findall(r"^\w[^#\n]*", "".join(groups[name] for name in EVERYDAY), re.M)
    waiting, needed = [(line, "") for line in lines], set()
    while waiting:
        line, extra = waiting.pop()
        wanted = Requirement(line)
        if not wanted.marker or wanted.marker.evaluate({"extra": extra}):
            for each in {(wanted.name, own) for own in ("", *wanted.extras)} - needed:
                needed.add(each)
                waiting += [(line, each[1]) for line in metadata.requires(wanted.name) or []]
    names = names_in("\n".join(name for name, _ in needed))
    assert "docutils" in names
    loose = names - names_in(PINS) - names_in("".join(groups.values()))
    assert not loose, "Run `python run.py constrain`."


def test_the_file_holds_pins_alone_and_no_address():
    assert all(re.fullmatch(r"[\w-]+==[\w.]+( ; [^/]+)?", line) for line in PINS.splitlines()[1:])


def test_each_target_gets_the_release_that_was_found_for_it():
    mac, windows = "x86_64-apple-darwin", "x86_64-pc-windows-msvc"
    found = {
        Target(mac, "3.11"): {"a": "1", "b": "1", "c": "1", "direct": "1"},
        Target(windows, "3.11"): {"a": "1", "b": "1", "c": "2"},
        Target(windows, "3.15"): {"b": "2"},
    }
    assert [line.replace('"', "") for line in merged(found, {"direct"})] == [
        "a==1",
        "b==1 ; python_version == 3.11",
        "b==2 ; python_version == 3.15",
        "c==1 ; sys_platform == darwin and platform_machine == x86_64 and (python_version == 3.11)",
        "c==2 ; sys_platform == win32 and platform_machine == AMD64 and (python_version == 3.11)",
    ]
