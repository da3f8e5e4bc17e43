"""The page's loader and the grader find the same answer in a workbook."""

import dataclasses
import json
import re
import subprocess

import pytest
from deno import find_deno_bin

from course import sources, submissions
from course.downloads import File
from course.platforms import Student
from tools.cli import ROOT

FIXTURES = json.loads((ROOT / "tests/data/found-answers.json").read_bytes())
CASES, MARKER = FIXTURES["cases"], "# Exercise 1.1: your answer\n"
EXERCISE = dataclasses.replace(sources.by_chapter()[1][0], starter=FIXTURES["starter"])
IN_THE_PAGE = """
const [exercise, texts] = await new Response(Deno.stdin.readable).json();
const { answer, cells } = minigradWorkbook;
const found = texts.map((text) => answer(cells(text), exercise).map((cell) => cell.source));
console.log(JSON.stringify(found));
"""


def spelled(source):
    return source.replace("@", MARKER).replace("STARTER", EXERCISE.starter)


def notebook(case):
    cells = [
        {
            "cell_type": kind,
            "metadata": {"nbgrader": {"grade_id": f"exercise-1-1-{role}"}} if role else {},
            "source": spelled(source).splitlines(keepends=True),
        }
        for kind, role, source in case["cells"]
    ]
    return json.dumps({"cells": cells})


@pytest.fixture(scope="module")
def in_the_page(tmp_path_factory):
    script = tmp_path_factory.mktemp("loader") / "loader.js"
    script.write_bytes((ROOT / "minigrad/lab/web/workbook.js").read_bytes() + IN_THE_PAGE.encode())
    given = [{"id": EXERCISE.id, "starter": EXERCISE.starter}, [*map(notebook, CASES.values())]]
    found = subprocess.check_output([find_deno_bin(), script], input=json.dumps(given).encode())
    return dict(zip(CASES, json.loads(found)))


@pytest.mark.parametrize("name", CASES)
def test_both_find_these_cells(name, in_the_page):
    case = CASES[name]
    expected = [re.sub(r"```\w*\n?", "", spelled(case["cells"][i][2])) for i in case["run"]]
    file = File(("a.ipynb",), (), notebook(case).encode)
    answers = submissions.read(Student("a", files=[file]), [EXERCISE]).answers.values()
    assert [cell for answer in answers for cell in answer.cells] == expected == in_the_page[name]
    assert not any(answer.untouched for answer in answers)
