import contextlib
import json
import sys

import numpy as np
import pytest

import minigrad as mg
from minigrad.lab import plot
from minigrad.lab.page.answers import MAX_PLOTS, Printer, attempt


def drawn(*data, **options):
    with contextlib.redirect_stdout(Printer()) as output:
        plot(*data, **options)
    (one,) = json.loads(json.dumps(output.plots, allow_nan=False))
    return one["panel"], one["words"]


def curves(panel):
    return {mark["name"]: mark["y"] for mark in panel["marks"] if "name" in mark}


def test_it_takes_what_a_training_loop_holds():
    w = mg.Variable(2.0)
    for y in ([4, 8], np.array([4, 8]), [w * w, w**3], w * [2, 4], range(4, 9, 4), iter([4, 8])):
        assert curves(drawn(y)[0]) == {"y": [4, 8]}
    assert curves(drawn([[1, 2], [3, 4]])[0]) == {"column 0": [1, 3], "column 1": [2, 4]}
    assert curves(drawn({"a": [1, 2], "b": [3, 4, 5]})[0]) == {"a": [1, 2], "b": [3, 4, 5]}
    assert drawn([1_000_001, 1_000_002], [1, 2])[0]["marks"][0]["x"] == [1_000_001, 1_000_002]


def test_what_cannot_be_drawn_leaves_a_gap_and_is_named():
    panel, words = drawn([1, 10, 0, 100, np.inf], logy=True)
    line, dots, rule = panel["marks"]
    assert line["y"] == [1, 10, None, 100, None] and dots["y"] == [None, None, None, 100, None]
    assert rule["x"] == 4 and "infinite at 4" in words and "leaves out 1 of" in words


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("y", [[0], [5, 5], [np.nan], [-1e308, 1e308], [1e-320, 1e308], [1e-9] * 2])
def test_an_axis_always_has_a_length(y, log):
    low, high = drawn({"a": y, "b": y}, logy=log)[0]["y"]["range"]
    assert 0 < high - low < np.inf and (low > 0 or not log)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([[]], "has shape"),
        ([3.0], "list of numbers"),
        ([["a"]], "list of numbers"),
        ([[[1, 2], [3]]], "in a dict"),
        ([[1, 2], [1, 2, 3]], "an x for each y"),
        ([np.ones((2, 50))], "np.transpose"),
        ([np.ones(100_001)], "at most 100,000"),
    ],
)
def test_bad_data_is_refused(data, words):
    with pytest.raises((TypeError, ValueError), match=words):
        plot(*data)


def test_a_script_gets_words(capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    plot({"loss": [3, 2]})
    assert capsys.readouterr().out == "loss goes from 3 to 2.\n"


def test_jupyter_gets_a_live_figure_and_its_still(monkeypatch):
    shown = []
    monkeypatch.setitem(sys.modules, "ipykernel", sys.modules.get("ipykernel", sys))
    monkeypatch.setattr("IPython.display.display", lambda data, **_: shown.append(data))
    plot({"a": [1, 2, np.nan], "b": [5, 0, 1]}, logy=True)
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} < shown[0].keys()
    assert shown[1]["text/markdown"].startswith("a goes from 1 to 2")


def test_an_exercise_draws_only_so_many():
    printed = []
    code = "from minigrad.lab import plot\nfor i in range(99):\n    plot([i])"
    assert len(attempt(printed.append, code)["plots"]) == MAX_PLOTS
    assert printed == ["[Only the first 12 plots are shown.]\n"]
