"""Chapter 20: its steps fit together in any mixture, and make the figure and the file."""

import itertools
import json
import subprocess
import sys

import nbformat
import numpy as np
import pytest

from course import workbooks
from minigrad.lab.experiments import char_rnn
from minigrad.lab.experiments.text import corpus
from minigrad.lab.live.figure import answer
from minigrad.lab.live.figures import own_engine
from minigrad.lab.own_engine import reference, steps, workbook
from minigrad.lab.own_engine.driver import training_run
from tests.course.classroom import grade, put
from tests.course.own_steps import OWN, REFERENCES, STEPS
from tools.cli import ROOT

STARTERS = [[step.number, step.starter] for step in STEPS]


def swapped(these, k, code):
    return [[number, code if i == k else own] for i, (number, own) in enumerate(these)]


def first(count, engine, *settings, **options):
    run = training_run(engine, corpus(), *settings, **options)
    return np.array(list(itertools.islice(run, count)))


def check_from(k, these, hidden=False):
    names = {"__name__": "engine", "__seed__": k}
    for i, (step, (_, code)) in enumerate(zip(STEPS, these, strict=True)):
        exec(code, names)
        if i >= k:
            exec(step.test_code(hidden), names)


def test_another_design_passes_every_check(capsys):
    check_from(0, OWN, hidden=True)
    assert capsys.readouterr().out.count("Passed.") == len(STEPS) == len(workbook.NUMBERS)


@pytest.mark.parametrize("k", range(len(STEPS)))
def test_a_step_of_either_design_fits_among_those_of_the_other(k, capsys):
    check_from(k, swapped(OWN, k, REFERENCES[k][1]))
    check_from(k, swapped(REFERENCES, k, OWN[k][1]))
    assert capsys.readouterr().out.count("Passed.") == 2 * (len(STEPS) - k)


def test_the_run_is_chapter_ones():
    run = char_rnn.train(steps=2)
    expected = np.transpose([run.losses, run.raw_norms])
    for engine in (reference.ENGINE, steps.load(REFERENCES), steps.load(OWN)):
        np.testing.assert_allclose(first(2, engine, None), expected, rtol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_students_engine_blows_up_and_clipping_saves_it(seed):
    engine = steps.load(REFERENCES)
    assert len(first(20, engine, None, seed=seed)) < 20
    losses, norms = first(20, engine, 1.0, seed=seed).T
    assert len(losses) == 20 and norms.max() > 100 and losses[-3:].min() < losses[0] - 0.3


def test_each_starters_trial_runs_on_its_solution(capsys):
    names, printed = {"__name__": "__main__"}, {}
    for step in STEPS:
        guard = 'if __name__ == "__main__":'
        trial = step.starter[step.starter.index(guard) :]
        with np.errstate():
            exec(f"{step.solution.partition(guard)[0]}\n{trial}", names)
        printed[step.number] = capsys.readouterr().out
    assert "0.41997" in printed["20.1"] and "[ 7.,  9., 11.]" in printed["20.2"]
    assert "nan" in printed["20.4"].splitlines()[-1]
    assert "nan" not in printed["20.5"] and "step 20" in printed["20.5"]
    assert "3.162" in printed["20.6"]


def ask(these, **setting):
    request = {"view": "test", "setting": {"engine": "yours", **setting}}
    return answer(own_engine.two_runs, {**request, "given": json.dumps({"steps": these})})


@pytest.mark.parametrize("setting", [{}, {"update": "Adam, η = 0.01", "radius": "r = 0.5"}])
def test_the_figure_is_the_same_from_either_engine(setting):
    def start(engine):
        chosen = {"engine": engine, "seed": 3, "threshold": 0.1, **setting}
        scene, moments = own_engine.two_runs.start(chosen, {"steps": OWN})
        trails = [list(moment["trails"].values()) for moment in itertools.islice(moments, 3)]
        return scene["panels"][0]["title"], trails

    (mine, got), (theirs, expected) = start("yours"), start("minigrad")
    assert (mine, theirs) == ("Loss, from your engine", "Loss, from minigrad")
    np.testing.assert_allclose(got, expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("these", "message"),
    [
        ([], "Your steps are not here"),
        (OWN[:7] + STARTERS[7:], "not finished. Still to write: 20.8, 20.9."),
        (swapped(OWN, 8, ""), "Step 20.9 should define train_step"),
        (swapped(OWN, 1, "x = 1\ndef add(:"), "Step 20.2 fails at line 2 (invalid syntax)"),
        (swapped(OWN, 4, "def global_norm(g):\n  return 1 / 0"), "20.5 fails at line 2 (Zero"),
        (swapped(OWN, 6, "raise SystemExit"), "Step 20.7 fails at line 1"),
        (swapped(OWN, 8, "train_step = lambda *_: None"), "does not give what training needs"),
    ],
)
def test_the_figure_says_which_step_is_missing_or_fails(these, message):
    reply = ask(these)
    assert message in reply["error"] and "scene" not in reply


def run_alone(folder, *arguments):
    """Runs the downloaded file where minigrad cannot be imported."""
    script = "import runpy, sys; sys.modules['minigrad'] = None; sys.argv.pop(0)\n"
    script += "runpy.run_path(sys.argv[0], run_name='__main__')"
    command = [sys.executable, "-c", script, steps.FILE_NAME, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_file_trains_on_numpy_alone_and_on_any_text(tmp_path):
    text, note = steps.one_file(REFERENCES)
    assert "minigrad" not in note and "Still" not in note
    (tmp_path / steps.FILE_NAME).write_text(text, "utf-8")
    line = "αβγ δε, ζη!\n"
    (tmp_path / "greek.txt").write_text(line * 30, "utf-8-sig")
    (tmp_path / "short.txt").write_text("too short")
    done = run_alone(tmp_path, "greek.txt", "--steps", "2")
    assert done.stdout.count(f"step    1   loss {np.log(len(set(line))):.2g}") == 2, done.stderr
    assert "more than 64 characters" in run_alone(tmp_path, "short.txt").stderr


def test_the_file_comes_with_a_warning_or_not_at_all():
    note = steps.one_file(swapped(OWN[:8] + STARTERS[8:], 2, "import minigrad as mg"))[1]
    assert "Step 20.3 imports minigrad" in note and "Still to write: 20.9." in note
    reply = steps.file_for_page(print, swapped(OWN, 2, "def relu(:"))
    assert list(reply) == ["note"] and "Step 20.3 fails at line 1" in reply["note"]


def test_comments_magics_and_future_imports_do_the_file_no_harm(tmp_path):
    future = "from __future__ import annotations\n!pip install numpy\n"
    hinted = f"{future}def same(x: Later): return x  # raise NotImplementedError\n{OWN[1][1]}"
    text, note = steps.one_file(swapped(OWN, 1, hinted))
    assert "Still to write" not in note and "Tensor" in steps.load(swapped(OWN, 1, hinted))
    exec(compile(text, "file", "exec", dont_inherit=True), {"__name__": "engine"})
    [row] = grade(put(tmp_path / "in", {"a.py": text}), "--chapters", 20)
    assert row["score"] == "9"


def test_the_workbook_draws_and_saves_the_latest_answers(tmp_path, monkeypatch, capsys):
    shown = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(own_engine, "STEPS", 2)
    monkeypatch.setattr(
        workbook, "live", lambda figure, alt, caption, **given: shown.append(figure.describe(given))
    )
    cells = workbooks.student_copy(STEPS).cells
    history = [cell.source for cell in cells if cell.id.endswith("-answer")]

    def last_cell():
        exec(cells[-1].source, {"In": history})
        return shown[-1]["scene"]["panels"][0]["title"], capsys.readouterr().out

    title, printed = last_cell()
    assert title == "Loss, from minigrad" and "Your engine is not finished" in printed
    (tmp_path / steps.FILE_NAME).write_text("my own edits")
    history += [f"{workbooks.answer_marker(s)}\n{code}" for s, (_, code) in zip(STEPS, OWN)]
    title, printed = last_cell()
    assert title == "Loss, from your engine" and "Nothing was saved" in printed
    assert (tmp_path / steps.FILE_NAME).read_text() == "my own edits"
    (tmp_path / steps.FILE_NAME).unlink()
    last_cell()
    assert (tmp_path / steps.FILE_NAME).read_text("utf-8") == steps.one_file(OWN)[0]


def test_no_solution_is_in_what_is_always_published():
    chapter = nbformat.read(next(ROOT.glob("book/20-*.ipynb")), as_version=4)
    public = [cell.source for cell in [*chapter.cells, *workbooks.student_copy(STEPS).cells]]
    public += [path.read_text("utf-8") for path in ROOT.glob("minigrad/lab/own_engine/*.py")]
    for step in STEPS:
        secret = [line.strip() for line in step.solution.splitlines() if line not in step.starter]
        leaked = [line for line in secret if len(line) > 45 and line in "\n".join(public)]
        assert (step.number, leaked) == (step.number, [])
