"""The grades as a CSV, and feedback for each student. What students wrote stays text."""

import io
import unicodedata
import zipfile
from dataclasses import dataclass, replace
from html import escape

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from course import tables
from course.grading import Mark
from course.overrides import EXTRA, TOTAL, Override
from course.sources import Exercise
from course.submissions import Submission
from course.tables import shown
from minigrad.files import spreadsheet_text
from minigrad.names import unused_name

Block = tuple[str, str]  # an HTML tag, and its text
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark }}
body {{ font: 1rem/1.5 system-ui, sans-serif; max-width: 50rem; margin: auto; padding: 1rem }}
h2 {{ font-size: 1.15rem; margin-top: 2rem; padding-top: 1rem; border-top: 1px solid #8886 }}
h1, p, li, pre, td {{ white-space: pre-wrap; overflow-wrap: anywhere }}
pre {{ background: #8882; padding: .75rem }}
blockquote {{ margin: 1rem 0; padding-left: .75rem; border-left: 3px solid #0072b2 }}
th, td {{ padding: .2rem .75rem .2rem 0; text-align: left; vertical-align: top }}
th {{ white-space: nowrap }}
progress {{ width: 100%; accent-color: #0072b2 }}
</style>
{body}
</html>
"""


@dataclass
class Record:
    """All that is known of one student's work."""

    submission: Submission
    marks: dict[str, Mark]  # the tests' own, by exercise id
    overrides: list[Override]

    def given(self, subject: str) -> list[float]:
        return [o.points for o in self.overrides if o.subject == subject and o.points is not None]

    def points(self, exercise: Exercise) -> float:
        return [*self.given(exercise.number), self.marks[exercise.id].points][0]

    def score(self, exercises: list[Exercise]) -> float:
        total = [*self.given(TOTAL), sum(map(self.points, exercises))][0]
        return max(0, total + sum(self.given(EXTRA)))

    def notes(self) -> list[str]:
        notes = list(self.submission.student.notes)
        notes += [f"The instructor set the score to {shown(p)}." for p in self.given(TOTAL)]
        return notes + [f"The instructor changed the score by {p:+g}." for p in self.given(EXTRA)]

    def remarks(self, exercise: Exercise) -> str:
        answer, mark = self.submission.answers.get(exercise.id), self.marks[exercise.id]
        remarks = [mark.reason, *(answer.notes if answer else [])]
        if self.given(exercise.number):
            remarks.append(f"Marked by the instructor; the tests gave {shown(mark.points)}.")
        return " ".join(remarks).strip()

    def comments(self, *subjects: str) -> list[str]:
        return [o.comment for o in self.overrides if o.comment and o.subject in subjects]


def files(records: list[Record], exercises: list[Exercise]) -> dict[str, bytes]:
    """By their names within the folder of grades."""
    files, uploads, pages = {}, {}, set[str]()
    columns = [f"exercise {exercise.number}" for exercise in exercises]
    rows = [["student", "score", "out of", *columns, "notes", "feedback"]]
    rows[0] += ["id", "late", "submitted", "comments"]
    for record in records:
        student, blocks = record.submission.student, _feedback(record, exercises)
        pages.add(stem := unused_name(_file_stem(student.label), pages))
        files[f"feedback/{stem}.html"] = page(f"Feedback for {student.name}", _html(blocks))
        if student.reply_to:
            if student.group:  # all of it gets this file, so what is one member's own stays out
                team = replace(record.submission, student=replace(student, name=student.group))
                blocks = _feedback(Record(team, record.marks, []), exercises)
            uploads[student.reply_to] = _reply(student.reply_to, blocks)

        notes = record.notes()
        if record.submission.answers or record.overrides:  # or the file's note has said it all
            notes += [f"{e.number}: {text}" for e in exercises if (text := record.remarks(e))]
        possible = sum(exercise.points for exercise in exercises)
        numbers = [record.score(exercises), possible, *map(record.points, exercises)]
        texts = [" ".join(notes), f"feedback/{stem}.html", student.id]
        texts.append({True: "yes", False: "no", None: ""}[student.late])
        texts.append(student.submitted.isoformat(" ", "seconds") if student.submitted else "")
        texts.append(" ".join(o.comment for o in record.overrides if o.comment))
        name, *texts = map(spreadsheet_text, [student.name, *texts])
        rows.append([name, *map(shown, numbers), *texts])
    files["grades.csv"] = tables.written(rows, "utf-8-sig")  # or Excel misreads accents
    return files | ({"feedback.zip": _zipped(uploads)} if uploads else {})


def page(title: str, body: str) -> bytes:
    return PAGE.format(title=escape(title), body=body).encode(errors="replace")


def _feedback(record: Record, exercises: list[Exercise]) -> list[Block]:
    score, possible = record.score(exercises), sum(exercise.points for exercise in exercises)
    blocks = [("h1", f"{record.submission.student.name}: {shown(score)} of {shown(possible)}")]
    blocks += [("p", note) for note in record.notes()]
    blocks += [("blockquote", comment) for comment in record.comments("", TOTAL, EXTRA)]
    for exercise in exercises:
        points = f"{shown(record.points(exercise))} of {shown(exercise.points)}."
        blocks += [("h2", exercise.heading)]
        blocks += [("p", f"{points} {record.remarks(exercise) or 'Passed.'}")]
        blocks += [("blockquote", comment) for comment in record.comments(exercise.number)]
        if detail := record.marks[exercise.id].detail:
            blocks.append(("pre", detail[:5000]))
        if answer := record.submission.answers.get(exercise.id):
            blocks.append(("details", "\n\n".join(answer.cells)[:20000]))
    return blocks


def _html(blocks: list[Block]) -> str:
    parts = []
    for tag, text in blocks:
        # On one line, since in a notebook's Markdown a blank line would end the HTML.
        inner = escape(text).replace("\r", "").replace("\n", "&#10;")
        if tag == "details":
            inner = f"<summary>Your code</summary><pre>{inner}</pre>"
        parts.append(f"<{tag}>{inner}</{tag}>")
    return "\n".join(parts)


def _reply(name: str, blocks: list[Block]) -> bytes:
    """Canvas hands feedback back under the name of the student's file, so it has that type."""
    name = name.lower()
    if name.endswith(".zip"):
        return _zipped({"feedback.html": _reply(".html", blocks)})
    if name.endswith(".html"):
        return page(blocks[0][1], _html(blocks))
    if name.endswith(".ipynb"):
        cell = new_markdown_cell(_html(blocks), id="feedback")
        text: str = nbformat.writes(new_notebook(cells=[cell]))
    else:
        text = "\n".join("".join(f"# {line}\n" for line in text.splitlines()) for _, text in blocks)
    return text.encode(errors="replace")


def _zipped(files: dict[str, bytes]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)  # undated
    return data.getvalue()


def _file_stem(student: str) -> str:
    """A name that every file system takes, and that none confuses with another by letter case."""
    name = unicodedata.normalize("NFC", student).casefold()
    kept = (c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in name)
    plain = "-".join("".join(kept).split())
    return plain[:60] or "student"
