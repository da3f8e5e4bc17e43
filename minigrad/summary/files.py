"""Summary logs as CSV and JSON Lines. Both hold the same fields, and both can be read back."""

import csv
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ..files import replacing, spreadsheet_text
from .records import Histogram, Record

FORMAT_VERSION = 1
COLUMNS = ("step", "tag", "value", "wall_time", "histogram", "text", "version")
KEEP_ANY_TEXT = "surrogatepass"  # a Python string, such as a file's name, need not be valid Unicode


def _fields(record: Record) -> dict[str, Any]:
    step, tag, value, wall_time = record
    if isinstance(value, Histogram):
        content: dict[str, Any] = {"histogram": value._asdict()}
    elif isinstance(value, str):
        content = {"text": value}
    else:  # strict JSON has no NaN or Infinity, so those go as strings
        content = {"value": value if math.isfinite(value) else json.dumps(value)}
    return {"step": step, "tag": tag, **content, "wall_time": wall_time, "version": FORMAT_VERSION}


def write_jsonl(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    with replacing(path, "w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(_fields(record), allow_nan=False) + "\n" for record in records)


def write_csv(path: str | os.PathLike[str], records: Iterable[Record]) -> None:
    with replacing(path, "w", encoding="utf-8", errors=KEEP_ANY_TEXT, newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for row in map(_fields, records):
            if "histogram" in row:
                row["histogram"] = json.dumps(row["histogram"])
            for column in {"tag", "text"} & set(row):
                row[column] = spreadsheet_text(row[column])
            writer.writerow(row)


def read(path: str | os.PathLike[str]) -> list[Record]:
    records: list[Record] = []
    with open(path, encoding="utf-8-sig", errors=KEEP_ANY_TEXT, newline="") as file, _long_fields():
        try:
            is_csv = file.readline().replace('"', "").strip() == ",".join(COLUMNS)
            file.seek(0)
            if is_csv:
                rows: Iterable[Any] = map(_from_csv, csv.DictReader(file))
            else:
                rows = (json.loads(line) for line in file if line.strip())
            for row in rows:
                records.append(_record(row))
        except (ValueError, KeyError, TypeError, AttributeError, csv.Error) as error:
            raise ValueError(
                f"cannot read record {len(records) + 1} of '{path}' ({error}). "
                "Recorder.load takes a file just as to_csv or to_jsonl wrote it."
            ) from error
    return records


@contextmanager
def _long_fields() -> Iterator[None]:
    """`csv` writes a field of any length, but by default reads only 131,072 characters."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _from_csv(row: dict[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {key: text.removeprefix("'") for key, text in row.items()}
    if row["histogram"]:
        fields["histogram"] = json.loads(row["histogram"])
    return fields


def _record(row: dict[str, Any]) -> Record:
    if int(row["version"]) > FORMAT_VERSION:
        raise ValueError(f"format version {row['version']} needs a newer minigrad")
    value: float | Histogram | str
    if row.get("histogram"):
        value = Histogram(**row["histogram"])
    else:
        value = row["text"] if row.get("value", "") == "" else float(row["value"])
    return Record(int(row["step"]), row["tag"], value, float(row["wall_time"]))
