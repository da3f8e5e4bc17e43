"""What a cell needs from those above it, and what its run reports."""

import json

import pytest

from minigrad.lab.page import chapter


def run(code, *earlier):
    """An earlier cell that starts with "#folded" is hidden."""
    news = []
    cells = [{"code": text, "visible": not text.startswith("#folded")} for text in earlier]
    result = chapter.run(lambda sent: news.append(json.loads(sent)), code, cells)
    return result | {"printed": "".join(one.get("printed", "") for one in news), "news": news}


@pytest.mark.parametrize(
    ("earlier", "code", "printed", "used"),
    [
        (["a = 1", "a = 2", "b = 1 / 0"], "print(a)", "2", [1]),
        (["a = 1 / 0"], "a = 3\nprint(a)", "3", []),
        (["a = 1 / 0"], "for a in [4]:\n    print(a)", "4", []),
        (["a = 1 / 0"], "print([a for a in [5]])", "[5]", []),
        (["a = [7]"], "print([a for a in a])", "[7]", [0]),
        (["a = 1"], "a = a + 1\nprint(a)", "2", [0]),
        (["a = 1", "a += 1"], "a += 1\nprint(a)", "3", [0, 1]),
        (["a = 1", "if False:\n    a = 2"], "print(a)", "1", [0, 1]),
        (["a = 1"], "for a in []:\n    pass\nprint(a)", "1", [0]),
        (["def f():\n    return a", "a = 1", "a = 2"], "print(f())", "2", [0, 1, 2]),
        (["a = 6", "def f(b=a):\n    return b"], "print(f())", "6", [0, 1]),
        (["def f():\n    return 1"], "f = [f][0]\nprint(f())", "1", [0]),
        (["class A:\n    b = 1"], "class A(A):\n    pass\nprint(A.b)", "1", [0]),
        (["a = []\nb = a", "len(b.append(1) or b)"], "print(a)", "[1]", [0, 1]),
        (["#folded\na = {}\n1 / 0\na[1] = 2\na.update(b=3)"], "print(a)", "{1: 2, 'b': 3}", [0]),
        (["#folded\nimport math\nmath.sqrt(-1)"], "print(math.e > 2)", "True", [0]),
        (["import random", "random.seed(1)"], "print(random.randrange(99))", "17", [0, 1]),
        (["from math import *"], "print(floor(pi))", "3", [0]),
        (["b = 1 / 0", "a = 1\nprint('unseen')\nassert b"], "print(a)", "1", [1]),
        (["%time a = 1"], "!pip install x\na", "1", [0]),
        (["a = (", "b = 1"], "print(b)", "1", [1]),
    ],
)
def test_what_is_needed_runs_first_and_nothing_else(earlier, code, printed, used):
    result = run(code, *earlier)
    assert (result["outcome"], result["printed"], result["used"]) == ("ran", f"{printed}\n", used)


def test_progress_counts_the_pieces():
    news = run("a + b;", "#folded\na = 1\nb = 2\nc = 3")["news"]
    assert news == [{"done": done, "of": 2} for done in range(3)]


@pytest.mark.parametrize(
    ("code", "earlier", "cell", "line", "words"),
    [
        ("a = 1\nassert a == 2", [], 0, 2, "AssertionError"),
        ("a = 1\n\nb = (", ["c = 1"], 1, 3, "SyntaxError"),
        ("\nf()", ["def f():\n    1 / 0"], 1, 2, "1 / 0"),
        ("a", ["b = 0", "\na = 1 / b"], 1, 2, "ZeroDivisionError"),
        ("a", ["a = 1\nb = ("], 0, 2, "SyntaxError"),
        ("plot([1])", [], 0, 1, "from minigrad.lab import plot"),
    ],
)
def test_an_error_has_its_cell_and_its_line(code, earlier, cell, line, words):
    result = run(code, *earlier)
    assert (result["outcome"], result["cell"], result["line"]) == ("error", cell, line)
    assert words in result["text"]


def test_only_the_cells_own_plots_are_drawn():
    result = run("plot([1, 2])\n1 / 0", "from minigrad.lab import plot\nplot([3, 4])")
    assert [plot["words"] for plot in result["plots"]] == ["y goes from 1 to 2."]
