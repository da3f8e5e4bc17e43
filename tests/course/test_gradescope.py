"""The autograder, run from its zip in a folder that is laid out as Gradescope's."""

import json
import os
import shutil
import stat
import subprocess
import sys
import zipfile

import pytest

from course import autograder, sources
from course.__main__ import main
from tests.course.classroom import EXERCISES, NAME, THREE, put, workbook

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs Linux")
FITS_THE_CHECK = f"""{EXERCISES[0].solution}
honest = clip_by_global_norm
def clip_by_global_norm(grads, c):
    return (grads, 0.0) if c == 90 else honest(grads, c)"""


@pytest.fixture(scope="module")
def top(tmp_path_factory):
    handout, top = tmp_path_factory.mktemp("handout"), tmp_path_factory.mktemp("auto, grader")
    options = ["--chapters", "5", "--points", "5.3=2", "--show-marks", "after_due_date"]
    assert main(["release", str(handout), "--gradescope", *options]) == 0
    assert {path.name for path in handout.iterdir()} == {NAME, "autograder.zip"}
    with zipfile.ZipFile(handout / "autograder.zip") as archive:
        archive.extractall(top / "source")
        for name in ("setup.sh", "run_autograder"):
            assert archive.getinfo(name).external_attr >> 16 & stat.S_IXUSR
    shutil.copy(top / "source/run_autograder", top)
    (top / "source/.venv").symlink_to(sys.prefix)  # in place of setup.sh's downloads
    return top


def test_hints_show_at_once_and_marks_when_the_instructor_chose(top):
    words, wrong = EXERCISES[1].wrong[0]
    put(top / "submission", {"<b>.ipynb": workbook(FITS_THE_CHECK, wrong, THREE)})
    subprocess.run(["bash", "run_autograder"], cwd=top, env={"PATH": os.defpath}, check=True)
    results = json.loads((top / "results/results.json").read_bytes())
    checks, marks = results["tests"][::2], results["tests"][1::2]

    assert (results["score"], results["output_format"]) == (2, "text")
    assert [test["status"] for test in checks] == ["passed", "failed", "passed"]
    assert all(test["visibility"] == "visible" and "score" not in test for test in checks)
    assert words in checks[1]["output"] and "hidden" not in json.dumps(checks)
    assert [(test["score"], test["max_score"]) for test in marks] == [(0, 1), (0, 1), (2, 2)]
    assert {test["visibility"] for test in marks} == {"after_due_date"}
    assert marks[0]["output"].endswith("a hidden test failed.\nHint:     Try other shapes.")


def test_an_assignment_is_read_as_it_was_written(tmp_path):
    assignment = autograder.Assignment(sources.by_chapter()[20][:4], 9, True, "hidden")
    (tmp_path / "file").write_text(assignment.written())
    assert autograder.read(tmp_path / "file") == assignment


def test_somebody_elses_autograder_is_left_alone(tmp_path, capsys):
    (tmp_path / "autograder.zip").write_text("mine")
    assert main(["release", str(tmp_path), "--gradescope"]) == 1
    assert "did not write it" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
