"""The filled-in roster, in the form that its platform imports."""

import re
from collections.abc import Collection

from course import tables
from course.tables import Table, as_number, plain
from minigrad.files import spreadsheet_text

# Any other column would put back what it held at the export, over what was graded since.
IDENTITY = {
    "Canvas": (
        *("student", "lastname", "firstname", "id", "sisuserid", "sisloginid"),
        *("integrationid", "rootaccount", "section"),
    ),
    "Moodle": ("identifier", "fullname", "maximumgrade", "lastmodifiedgrade"),
    "Blackboard": ("lastname", "firstname", "username", "studentid"),
    "Brightspace": ("orgdefinedid", "username"),
}
ADVICE = {
    "Moodle": "Upload gradebook.csv before feedback.zip: Moodle skips a student whose mark or "
    "feedback is newer than the worksheet. If any is, download the worksheet again and grade "
    "again, or tick “Allow updating records that have been modified more recently”.",
}
DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?%?|-?\d+,\d{4,}")  # 1,234 may be an id


def platform_of(table: Table, title: str) -> str:
    """By the roster alone, whose column of marks has that title. Empty for a plain list."""
    if table.columns("identifier"):
        return "Moodle"
    if "[total pts" in title.lower():
        return "Blackboard"
    if table.columns("orgdefinedid", "endoflineindicator") or "points grade" in title.lower():
        return "Brightspace"
    return "Canvas" if table.columns("id") and re.fullmatch(r".+ \(\d+\)", title) else ""


def written(
    table: Table, column: int, marks: dict[int, str], others: Collection[int], platform: str
) -> bytes:
    """`marks` are by line. `others` are the lines of students who get none."""
    rows = {line: [*row] for line, row in table.rows.items()}
    commas = any(DECIMAL_COMMA.fullmatch(cell.strip()) for row in rows.values() for cell in row)
    for line, mark in marks.items():
        rows[line][column] = mark.replace(".", ",") if commas else mark
    if not platform:
        cells = [[*map(_text, row)] for row in [table.header, *rows.values()]]
        return tables.written(cells, table.encoding, separator=table.separator)

    kept = [i for i, title in enumerate(table.header) if plain(title) in IDENTITY[platform]]
    kept = sorted([*kept, column]) if platform == "Moodle" else [*kept, column]
    # An empty or old cell would undo a mark that was given by hand since the export.
    listed = [table.header, *(row for line, row in rows.items() if line not in others)]
    cells = [[_text(row[i]) for i in kept] for row in listed]
    if platform == "Moodle":  # which in English reads 2,5 as 2
        cells = [[_with_point(cell) for cell in row] for row in cells]
    if platform == "Brightspace":
        cells = [[*cells[0], "End-of-Line Indicator"], *([*row, "#"] for row in cells[1:])]
    return tables.written(cells, "utf-8", quote_all=platform == "Blackboard")


def _with_point(cell: str) -> str:
    return cell.replace(",", ".") if DECIMAL_COMMA.fullmatch(cell) else cell


def _text(cell: str) -> str:
    cell = cell.strip()
    is_harmless = cell == "-" or cell.startswith("'") or as_number(cell) is not None
    return cell if is_harmless else spreadsheet_text(cell)
