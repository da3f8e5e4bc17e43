"""Makes what students hand in, and reads what grading gives back."""

import csv
import io
import json
import zipfile

from course import sources, workbooks
from course.__main__ import main

NAME = "chapter-05-exercises.ipynb"
EXERCISES = sources.by_chapter()[5]
ONE, TWO, THREE = (exercise.solution for exercise in EXERCISES)


def cell(notebook, name):
    return next(cell for cell in notebook["cells"] if cell["id"].endswith(f"-{name}"))


def workbook(*answers, exercises=EXERCISES, blank=None, change=None):
    """With those answers, where None leaves the starter."""
    notebook = json.loads(blank or json.dumps(workbooks.student_copy(exercises)))
    for number, code in enumerate(answers, 1):
        if code:
            answer = cell(notebook, f"{number}-answer")
            answer["source"] = "".join(answer["source"]).partition("\n")[0] + "\n" + code
    if change:
        change(notebook)
    return json.dumps(notebook)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def put(path, files):
    """As a zip or a folder, by the path's suffix."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def grade(download, *options):
    """The rows of grades.csv, which it leaves in `out` beside the download.

    These answers are our own, and a sandbox would take four times as long to start for each.
    """
    out = download.parent / "out"
    assert main(["grade", str(download), "--out", str(out), "--unsafe", *map(str, options)]) == 0
    return table(out / "grades.csv")


def table(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def columns(rows, *titles):
    return [tuple(row[title] for title in titles) for row in rows]
