"""Put a chapter's exercises on its page, each with an editor, from their sources in course/.

In a notebook, `<!-- exercise: 20.3 -->` gives way to that exercise, and `<!-- exercises: 5 -->` to
the rest of chapter 5's, with the buttons that download and load them. Each takes the rest of its
cell with it. That rest is what Jupyter shows, so it points to the workbook.
"""

from __future__ import annotations

import hashlib
import json
import re
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError, ExtensionError
from sphinx.util.osutil import relative_uri

from bookkit import ROOT

if TYPE_CHECKING:
    from course.sources import Exercise

CHAPTER = re.compile(r"<!-- exercises: (\d+) -->.*", re.S)
ONE = re.compile(r"<!-- exercise: (\S+) -->")
PROGRESS = "book/progress"
INTRODUCTION = (
    "Write your answers here: **Run** shows what your code prints, and **Check** tests it. The "
    "real minigrad runs inside your browser, and your work is saved as you type."
)
GRADING_TESTS_MORE = " Grading also tries cases that Check does not."
BUTTONS = (
    '<button type="button" data-do="run">Run</button>'
    '<button type="button" data-do="check">Check</button>'
    '<button type="button" data-do="stop" disabled>Stop</button>'
    '<button type="button" data-do="reset">Reset</button>'
)
REFERENCE = (
    '<button type="button" data-do="reference">Use the reference</button>'
    '<button type="button" data-do="try" hidden>Try the reference</button>'
)
QUESTION = (
    '<dialog aria-labelledby="mg-question"><p id="mg-question"></p>'
    '<form method="dialog" class="mg-buttons">'
    '<button value="keep">Keep mine, load the rest</button>'
    '<button value="replace">Replace mine</button><button value="" autofocus>Cancel</button>'
    "</form></dialog>"
)


def setup(app: Sphinx) -> None:
    app.add_config_value("show_solutions", True, "env", [bool])
    # Sphinx reads the pages again when a setting changes, so this one reveals a new exercise.
    app.add_config_value("exercise_files", [], "env", [list])
    app.connect("config-inited", list_files)
    app.connect("source-read", insert, priority=600)  # after the outputs have gone in


def list_files(app: Sphinx, config: Config) -> None:
    config.exercise_files = sorted(path.name for path in ROOT.glob("course/exercises/*.py"))


def insert(app: Sphinx, docname: str, source: list[str]) -> None:
    if Path(app.env.doc2path(docname)).suffix != ".ipynb" or "<!-- exercise" not in source[0]:
        return
    solutions = app.config.show_solutions
    if not isinstance(solutions, bool):  # the text "false" would count as true
        raise ConfigError("show_solutions in _config.yml must be true or false, without quotes.")
    from course import sources

    for path in (ROOT / "course").rglob("*.py"):
        app.env.note_dependency(str(path))

    notebook = json.loads(source[0])
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"]
    texts = ["".join(cell["source"]) for cell in cells]
    chapters = [int(found[1]) for found in map(CHAPTER.search, texts) if found]
    if len(chapters) != 1:
        raise ExtensionError(f"{docname} needs exactly one `<!-- exercises: N -->`.")
    exercises = sources.choose(chapters)[chapters[0]]
    placed = [number for text in texts for number in ONE.findall(text)]
    rest = [exercise for exercise in exercises if exercise.number not in placed]
    if len(placed) + len(rest) != len(exercises) or any(len(ONE.findall(t)) > 1 for t in texts):
        raise ExtensionError(
            f"{docname} places the exercises {placed}. Each must be one of "
            f"{[e.number for e in exercises]}, placed once, in a cell of its own."
        )

    opening = [INTRODUCTION + ("" if solutions else GRADING_TESTS_MORE)]
    for cell, text in zip(cells, texts):
        if found := ONE.search(text):
            parts = [_box(e, solutions) for e in exercises if e.number == found[1]]
        elif found := CHAPTER.search(text):
            parts = [*(_box(e, solutions) for e in rest), _closing(app, docname, exercises)]
        else:
            continue
        cell["source"] = "\n\n".join([text[: found.start()], *opening, *parts])
        opening = []
    source[0] = json.dumps(notebook)


def address(docname: str, seen_from: str) -> str:
    return relative_uri(f"{seen_from}.html", f"{docname}.html")


def describe(exercises: list[Exercise], docname: str, solutions: bool) -> dict[str, Any]:
    """What web/work.js needs to know of a chapter. Without `solutions`, nothing secret."""
    from course import workbooks

    return {
        "number": exercises[0].chapter,
        "page": f"{docname}.html",
        "workbook": workbooks.student_copy(exercises),
        "exercises": [
            {
                "id": e.id,
                "number": e.number,
                "title": e.title,
                "kind": e.kind,
                "starter": f"{e.starter}\n",
                "earlier": [step.id for step in e.earlier],
                "reference": e.solution if solutions and e.kind == "build" else None,
                "tests": hashlib.sha256(e.test_code(hidden=solutions).encode()).hexdigest()[:16],
            }
            for e in exercises
        ],
    }


def file_bar(chapters: list[dict[str, Any]], file: str, label: str, more: str = "") -> str:
    """The page's data, and the buttons that download and load the work on it."""
    data = json.dumps(chapters, separators=(",", ":")).replace("<", r"\u003c")
    return (
        f'<div class="mg-workbook"><script type="application/json" class="mg-chapters">{data}'
        f'</script><div class="mg-buttons"><button type="button" data-file="{file}">{label}'
        '</button><button type="button" data-do="load">Load from a file</button>'
        f'<input type="file" multiple hidden>{more}</div><p class="mg-report" role="status"></p>'
        '<p class="mg-aside">The download is a notebook of your answers, to keep or to hand in. '
        f'<span class="mg-kept"></span></p>{QUESTION}</div>'
    )


def _closing(app: Sphinx, docname: str, exercises: list[Exercise]) -> str:
    from course import workbooks

    solutions = app.config.show_solutions
    chapter = describe(exercises, docname, solutions)
    for entry, exercise in zip(chapter["exercises"], exercises):
        entry |= {"check": exercise.test_code(hidden=solutions), "gradingTestsMore": not solutions}
    link = f'<a href="{address(PROGRESS, docname)}">Your progress in the whole book</a>'
    file = workbooks.file_name(chapter["number"])
    return _raw(
        file_bar([chapter], file, "Download my work", link * (PROGRESS in app.env.found_docs))
    )


def _box(exercise: Exercise, solutions: bool) -> str:
    buttons = BUTTONS + (REFERENCE if solutions and exercise.kind == "build" else "")
    editor = (
        f'<div class="mg-exercise" id="{exercise.id}">'
        f'<textarea aria-label="Your code for exercise {exercise.number}" spellcheck="false" '
        f'autocomplete="off" autocapitalize="off" wrap="off" '
        f'rows="{exercise.starter.count(chr(10)) + 2}">{escape(exercise.starter)}\n</textarea>'
        f'<div class="mg-buttons">{buttons}<span class="mg-status" role="status"></span></div>'
        '<pre class="mg-printed" tabindex="0" hidden></pre>'
        '<div class="mg-verdict" aria-live="polite"></div>'
        '<p class="mg-risk" role="status"></p></div>'
    )
    hints = ""
    for number, hint in reversed(list(enumerate(exercise.hints, 1))):  # each holds the next
        hints = _fenced(f"{{dropdown}} Hint {number}", f"{hint}\n\n{hints}")
    parts = [f":class: exercise\n:name: {exercise.id}-task", exercise.prompt, _raw(editor), hints]
    if solutions:
        answer = f"```python\n{exercise.solution}\n```\n\n{exercise.explanation}"
        parts.append(_fenced("{dropdown} Solution", answer))
    return _fenced(f"{{admonition}} {exercise.heading}", "\n\n".join(parts))


def _raw(html: str) -> str:
    return _fenced("{raw} html", html)


def _fenced(opening: str, body: str) -> str:
    fence = "~" * (max(map(len, re.findall("~+", body)), default=2) + 3)
    return f"{fence}{opening}\n{body}\n{fence}"
