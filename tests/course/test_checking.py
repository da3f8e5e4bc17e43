"""What a failed check says, in a workbook and in the page, and what a run leaves behind."""

import dataclasses
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import minigrad as mg
from course import proving, sources
from minigrad.lab.checking import CheckFailed, Work, run_check
from minigrad.lab.exercises.attempt import NO_INPUT, NO_MODULE
from minigrad.lab.exercises.cases import Cases
from minigrad.lab.exercises.describing import as_typed
from minigrad.lab.exercises.failures import HIDDEN_FAILURE
from minigrad.lab.page import answers

CLIP, LIMIT, ENTRIES = sources.by_chapter()[5]
FORGETS_C = dict(CLIP.wrong)["whatever c"]


def page(code, check="", *rest):
    printed = []
    return answers.attempt(printed.append, code, check, *rest) | {"sent": "".join(printed)}


def failure_of(exercise, code, **options):
    with pytest.raises(CheckFailed) as failure:
        proving.attempt(exercise, code, **options)
    return failure.value


def test_cases_are_fresh_and_a_failure_says_how_to_repeat_them():
    failures = [failure_of(CLIP, FORGETS_C) for _ in range(3)]
    assert len({failure.given for failure in failures}) > 1
    line = re.search(r"__seed__ = \d+", str(failures[0]))[0]
    assert str(failure_of(CLIP, f"{line}\n{FORGETS_C}")) == str(failures[0])
    assert "Repeat" not in failure_of(CLIP, CLIP.starter).rows()  # nothing was drawn yet
    assert "Copy the number" in failure_of(CLIP, "__seed__ = 'abc'").hint


@pytest.mark.parametrize("seed", range(20))
def test_limits_lie_on_both_sides_for_every_size(seed):
    cases, sides = Cases(seed), []
    for n, norm, c in cases.limits():
        grads, clipped = cases.gradient(norm, c, n, (2, 2))
        np.testing.assert_allclose(clipped[1], mg.clip_by_global_norm(grads, c)[0][1].numpy())
        sides.append((n, float(mg.global_norm(grads)) > c))
    assert sides == [(n, over) for n in (1, 2, 3, 4) for over in (True, False)]


@pytest.mark.parametrize(
    "value",
    [
        np.array([[3.0, np.nan], [-np.inf, 1e-9]]),
        np.array([1, 2]),
        np.array([8.0], np.float16),
        [mg.Variable([1.5]), mg.constant(np.array(2.0)), (0.5,)],
    ],
)
def test_a_shown_argument_can_be_pasted(value):
    assert repr(eval(as_typed(value))) == repr(value)


def test_a_number_may_be_a_tensor():
    assert Work({"n": mg.constant(4.0)}).count("n", 1, 9) == 4


def test_a_changed_input_is_noticed():
    work = Work({"f": lambda x: x.fill(0)})
    with pytest.raises(CheckFailed, match="inputs were changed"):
        work.call_pure("f", np.ones(2))


def test_a_hidden_failure_gives_only_its_hint():
    hidden = "def hidden(work):\n    work.expect(work.call('abs', -1234), 5678, 'Think again.')"
    exercise = dataclasses.replace(ENTRIES, hidden=hidden)
    failure = failure_of(exercise, "entries, abs = 4, abs", hidden=True)
    assert failure.hidden and str(failure) == f"{HIDDEN_FAILURE}\nHint:     Think again."
    assert not failure_of(exercise, "entries = 5", hidden=True).hidden
    result = page("entries, abs = 4, abs", exercise.test_code(hidden=True))
    assert result["hidden"] and result["rows"]["Input"] == "abs(-1234)"


def test_a_released_workbooks_check_cell_still_runs(capsys):
    workbook = Path(__file__).parents[1] / "data" / "workbook-v1.json"
    cells = {c["id"]: "".join(c["source"]) for c in json.loads(workbook.read_bytes())["cells"]}
    exec(cells["exercise-5-1-answer"] + "\n" + cells["exercise-5-1-check"], {})
    assert capsys.readouterr().out == "Passed.\n"
    with pytest.raises(CheckFailed, match="the step has turned"):
        exec(cells["exercise-5-2-answer"] + "\n" + cells["exercise-5-2-check"], {})


def test_a_check_may_lean_on_what_the_starter_imports(capsys):
    check = "def check(work):\n    work.expect(work['entries'], np.sqrt(sum([7, 9])), '')"
    proving.attempt(
        dataclasses.replace(ENTRIES, check=check), "import numpy as np\nentries = sum = 4"
    )
    assert capsys.readouterr().out == "Passed.\n"


def test_an_error_outside_a_call_is_still_the_students():
    names = {}
    exec("def f():\n    return 1 / 0", names)
    with pytest.raises(CheckFailed, match="Where:    line 2, in f"):
        run_check(lambda work: work["f"](), names)


def test_an_exception_in_check_shows_the_call_the_lines_and_what_was_printed():
    code = "def limit(grads, c):\n    print('c is', c)\n    return helper(c)"
    earlier = [["step 20.1", "print('not shown')\ndef helper(c):\n    return c / 0"]]
    result = page(code, LIMIT.test_code(), earlier)
    assert (result["outcome"], result["line"], result["sent"]) == ("failed", 3, "")
    assert result["rows"]["Input"] == "limit([np.array([6.0, 8.0]), np.array([24.0])], 13.0)"
    assert result["rows"]["Printed"] == "c is 13.0"
    assert result["rows"]["Where"].splitlines() == [
        "your code, line 3, in limit: return helper(c)",
        "step 20.1, line 3, in helper: return c / 0",
    ]


def test_a_flood_of_prints_in_check_is_cut():
    code = "def limit(grads, c):\n    for i in range(9999):\n        print(i)"
    printed = page(code, LIMIT.test_code())["rows"]["Printed"]
    assert len(printed) < 1100 and printed.endswith("9998")


def test_an_error_names_its_step_and_line():
    result = page("x = 1", "", [["step 20.1", "y = 1"], ["step 20.2", "y\nz"]])
    assert 'File "step 20.2", line 2' in result["text"] and result["line"] is None
    assert page("x = 1\ny = (")["line"] == 2


def test_earlier_steps_run_as_if_imported():
    earlier = [["step 20.1", "before = __name__"]]
    assert page("print(before, __name__)", "", earlier)["sent"] == "engine __main__\n"
    assert page("print(__name__)", "", earlier, False)["sent"] == "engine\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [("input('c?')", NO_INPUT), ("import pandas", NO_MODULE)],
)
def test_what_the_page_lacks_is_explained_in_run_and_in_check(line, message, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert message in page(line)["text"]
    rows = page(f"def limit(grads, c):\n    {line}", LIMIT.test_code())["rows"]
    assert message in rows["Got"] + rows["Hint"]


def test_a_change_does_not_outlive_its_run():
    start = "import minigrad as mg, numpy as np\n"
    changes = "mg.global_norm = mg.Tensor.__add__ = np.random.seed = 0"
    assert page(start + changes)["outcome"] == "ran"
    uses = "print(float(mg.global_norm([mg.constant(1.0) + 1])), callable(np.random.seed))"
    assert page(start + uses)["sent"] == "2.0 True\n"
    assert sys.modules["minigrad"] is mg
