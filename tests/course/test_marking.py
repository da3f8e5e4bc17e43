"""An instructor's own exercises, points and marks, and steps that build on each other."""

import re

import pytest

from course import sources
from course.__main__ import main
from tests.course.classroom import NAME, ONE, TWO, columns, grade, put, table, workbook

SOURCE = '''"""{name}

Write it.

## Hint
Think.

## Why
Because.
"""
# %% starter
def {name}(x):
    raise NotImplementedError
# %% solution
def {name}(x):
    return {body}
# %% check
def check(work):
    work.expect(work.call("{name}", 0), 0, "Zero stays <zero>.")
    work.expect(work.call("{name}", 1), {factor}, "Try one.")
    for x in work.normal(5):
        work.expect(work.call("{name}", x), {factor} * x, "Try any number.")
# %% hidden
def hidden(work):
    work.expect(work.call("{name}", 1234), {factor} * 1234, "Try a large number.")
'''
STEPS = {
    "30-1-build-a.py": SOURCE.format(name="two", body="2 * x", factor=2),
    "30-2-build-b.py": SOURCE.format(name="four", body="two(two(x))", factor=4),
}
DOUBLE, TWICE = "def two(x): return x + x", "def four(x): return two(two(x))"


def grade_steps(tmp_path, answers, *options):
    exam = put(tmp_path / "exam", STEPS)
    steps = sources.by_chapter(exam)[30]
    files = {f"{who}.ipynb": workbook(*code, exercises=steps) for who, code in answers.items()}
    rows = grade(put(tmp_path / "in", files), "--exercises", exam, *options)
    return {row["student"]: (row["exercise 30.1"], row["exercise 30.2"]) for row in rows}


def test_a_broken_step_costs_only_its_own_points(tmp_path):
    borrowed = f"# The reference was taken for this step. My own attempt:\n{DOUBLE}"
    cases = {
        "own helper": ([f"k = 4\n{DOUBLE}", "def four(x): return k * x"], "11"),
        "wrong": (["def two(x): return x", TWICE], "01"),
        "skipped": ([None, TWICE], "01"),
        "crashed": (["import os; os._exit(1)", TWICE], "01"),
        "helper in a wrong step": (["k = 4", "def four(x): return k * x"], "01"),
        "flaw in a passing step": (["def two(x): return 2 * x * (x < 2000)", TWICE], "11"),
        "borrowed": ([borrowed, TWICE], "01"),
        "second wrong": ([DOUBLE, "four = two"], "10"),
        "demo": ([f"{DOUBLE}\nif __name__ == '__main__':\n    two = None", TWICE], "11"),
    }
    marks = grade_steps(tmp_path, {who: code for who, (code, _) in cases.items()})
    assert marks == {who: tuple(points) for who, (_, points) in cases.items()}


def test_partial_credit_is_the_share_of_the_tests(tmp_path):
    answers = {
        "all": [DOUBLE],
        "not large": ["def two(x): return 2 * x * (x < 100)"],  # 2 of 3, as the zero is free
        "not zero": ["def two(x): return 2 * x or 1"],  # 3 of 4, as it fails the free one
        "raises at one": ["def two(x): return 2 * x + 0 // (x - 1)"],  # 2 of 4, with the raising
        "raises in the loop": [  # at its second case
            "calls = iter([1, 1, 1, 0, 1])\ndef two(x): return 2 * x * (1 // next(calls))"
        ],
        "does nothing": ["def two(x): return x"],
        "nothing": ["two = None"],
    }
    marks = grade_steps(tmp_path, answers, "--partial", "--points", "30.1=12")
    assert [marks[who][0] for who in answers] == ["12", "8", "9", "6", "6", "0", "0"]


def test_handing_the_gradient_back_earns_nothing(tmp_path):
    idle = "def clip_by_global_norm(grads, c): return grads, 0.0"
    assert grade(put(tmp_path / "in", {"a.ipynb": workbook(idle)}), "--partial")[0]["score"] == "0"


def test_nor_does_handing_back_any_argument(tmp_path):
    steps = sources.by_chapter()[20]
    code = "def unbroadcast(g, shape): return g\ndef add(a, b): return a\nmultiply = add"
    download = put(tmp_path / "in", {"a.ipynb": workbook(None, code, exercises=steps)})
    assert grade(download, "--partial")[0]["score"] == "0"


def test_feedback_keeps_hidden_tests_hidden_and_the_class_page_counts_hints(tmp_path):
    small = ["def two(x): return 2 * x * (x < 100)"]
    answers = {"a": small, "b": small, "c": ["def two(x): return 1"], "d": [DOUBLE], "e": []}
    grade_steps(tmp_path, answers | {"f": ["def two(x): return 1 // x"]})
    feedback = (tmp_path / "out/feedback/a.html").read_text("utf-8")
    assert "Try a large number." in feedback and not re.search("1234|2468", feedback)
    page = (tmp_path / "out/class.html").read_text("utf-8")
    assert "17% passed:</strong> 1 of 6, while 4 failed and 1 did not try." in page
    mistakes = [("2", "Try a large number."), ("1", "Zero stays &lt;zero&gt;.")]
    mistakes.append(("1", "Raised ZeroDivisionError."))
    assert re.findall("<td>(.*?)</td><td>(.*?)</td>", page) == mistakes


def test_the_same_file_gets_the_same_cases(tmp_path):
    pages = []
    for _ in range(2):
        grade_steps(tmp_path, {"a": ["def two(x): return 2 * int(x)"]})
        pages.append((tmp_path / "out/feedback/a.html").read_text("utf-8"))
    assert "Try any number." in pages[0] and pages[0] == pages[1]


@pytest.fixture
def download(tmp_path):
    files = {f"ada_7_1_{NAME}": workbook(ONE), f"bo_8_2_{NAME}": workbook(ONE, TWO)}
    return put(tmp_path / "in", files)


def test_the_instructors_marks_survive_grading_again(download, tmp_path):
    text = (
        "Student;Exercise;Points;Comment\r\n007;5,2;0,5;<b>Nearly</b>\r\nAda;extra;-0,25;Late\r\n"
        "bo;total;3;\r\nbo;;;=Très bien\r\nCy;total;2;On paper\r\n"
    ).encode("cp1252")
    put(tmp_path, {"out/marks.csv": text, "roster.csv": "Student,ID\nAda,7\nBo,8\nCy,9\nDi,10\n"})
    for _ in range(2):
        rows = grade(download, "--roster", tmp_path / "roster.csv")
        assert columns(rows, "score", "exercise 5.2", "comments")[:2] == [
            ("1.25", "0.5", "<b>Nearly</b> Late"),
            ("3", "1", "'=Très bien"),
        ]
    assert [row["Score"] for row in table(tmp_path / "out/gradebook.csv")] == ["1.25", "3", "2", ""]
    assert "&lt;b&gt;Nearly" in (tmp_path / "out" / rows[0]["feedback"]).read_text("utf-8")
    assert (tmp_path / "out/marks.csv").read_bytes() == text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("eve,5.1,1,", "'eve' is no student"),
        ("ada,05-Jan,1,", "Write one of 5.1, 5.2, 5.3, total, extra"),
        ("ada,,1,", "Write one of"),
        ("ada,5.1,half,", "Write a number"),
        ("ada,5.1,7,", "5.1 is out of 1, so it cannot get 7"),
        ("ada,total,85,", "total is out of 3"),
        ("ada,5.1,-1,", "can be negative"),
        ("ada,5.1,1,\n7,5.1,0,", "row 3: '7' already has points"),
    ],
)
def test_a_wrong_mark_is_explained(row, message, download, capsys):
    put(download, {"_grades/marks.csv": f"student,exercise,points,comment\n{row}\n"})
    assert main(["grade", str(download)]) == 1
    assert message in capsys.readouterr().err
    assert not (download / "_grades/grades.csv").exists()


def test_what_was_edited_by_hand_is_set_aside(download, tmp_path, capsys):
    out = tmp_path / "out"
    grade(download)
    grade(download, "--points", "5.1=2")
    assert "moved" not in capsys.readouterr().out
    edited = (out / "grades.csv").read_bytes().replace(b"ada,2,", b"ada,4,")
    (out / "grades.csv").write_bytes(edited)
    (download / f"bo_8_2_{NAME}").unlink()
    assert columns(grade(download, "--fresh"), "student", "score") == [("ada", "1")]
    assert "grades.csv is not as grading left it" in capsys.readouterr().out
    assert [path.read_bytes() for path in (out / "edited-1").iterdir()] == [edited]
    assert [path.name for path in (out / "feedback").iterdir()] == ["ada-7.html"]


def test_private_exercises_are_proved_before_they_are_released(tmp_path, capsys):
    good = put(tmp_path / "good", STEPS)
    unsound = SOURCE.format(name="f", body="2 * x * (x < 100)", factor=2)
    bad = put(tmp_path / "bad", {"31-1-implement-f.py": unsound})
    assert main(["check", str(good)]) == 0
    assert main(["check", str(bad)]) == 1
    assert "1234" in capsys.readouterr().out
    assert main(["release", str(tmp_path / "handout"), "--exercises", str(bad)]) == 1
    assert "Exercise 31.1: The solution does not pass" in capsys.readouterr().err
    assert not (tmp_path / "handout").exists()
    assert main(["grade", str(tmp_path), "--exercises", str(bad)]) == 1
    assert "Exercise 31.1: The solution does not pass" in capsys.readouterr().err


def test_a_syntax_error_is_given_its_line_in_the_source(tmp_path, capsys):
    source = SOURCE.format(name="f", body="2 * x", factor=2).replace("check(work):", "check(work)")
    assert main(["check", str(put(tmp_path, {"31-1-implement-f.py": source}))]) == 1
    assert "31-1-implement-f.py: correct line 18 " in capsys.readouterr().err


def test_mutants_find_a_visible_check_that_is_too_weak(tmp_path, capsys):
    source = SOURCE.format(name="f", body="2 * x", factor=2)
    weak = re.sub(r"    work.expect.*Try one.*\n.*\n.*\n", "", source)
    for text, status in ((source, 0), (weak, 1)):
        put(tmp_path, {"31-1-implement-f.py": text})
        assert (main(["check", str(tmp_path)]), main(["check", str(tmp_path), "--mutate"])) == (
            0,
            status,
        )
    assert "2 * x => x" in capsys.readouterr().out


def test_folders_of_exercises_add_up(tmp_path, capsys):
    extra = SOURCE.format(name="f", body="2 * x", factor=2)
    put(tmp_path / "steps", STEPS)
    put(tmp_path / "more", {"05-8-bug-f.py": extra.replace("\n", "\r\n").encode("utf-8-sig")})
    command = ["--from", str(tmp_path), "release", "--exercises", "steps", "--exercises", "more"]
    assert main([*command, "own"]) == main([*command, "all", "--with-book"]) == 0
    assert len(list((tmp_path / "own").iterdir())) == 2
    for folder, count in (("own", 1), ("all", 4)):
        assert (tmp_path / folder / NAME).read_text("utf-8").count("## Exercise 5.") == count
    grade(put(tmp_path / "in", {"a.ipynb": (tmp_path / "all" / NAME).read_bytes()}))
    assert "Handed in, but not graded: 5.8." in capsys.readouterr().out
    put(tmp_path / "more", {"05-1-bug-f.py": extra})
    assert main([*command, "clash", "--with-book"]) == 1
    assert "already an exercise 5.1" in capsys.readouterr().err
