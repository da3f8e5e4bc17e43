"""A copy on the disk of the work that a student saves in the pages.

A browser stores by port, and may clear its storage. web/work-mirror.js is the other end.
"""

import json
import os
import secrets
import threading
from pathlib import Path
from typing import Any

FILE = Path("workbooks", ".saved-in-the-page.json")
VERSION = 1
FIELDS: dict[str, Any] = {"code": str | None, "passed": str | None, "reference": bool}


def are_answers(answers: Any) -> bool:
    return isinstance(answers, dict) and all(
        isinstance(record, dict)
        and record.keys() == FIELDS.keys()
        and all(isinstance(record[name], kind) for name, kind in FIELDS.items())
        for record in answers.values()
    )


class Mirror:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.key = secrets.token_urlsafe(16)  # Every account on this computer can reach the port.
        self._lock = threading.RLock()  # Windows cannot replace a file that is being read

    def read(self) -> dict[str, Any]:
        """The file's content. Raises `ValueError` for one that must not be written over."""
        with self._lock:
            if not self.path.exists():
                return {"version": VERSION, "answers": {}}
            saved = json.loads(self.path.read_bytes())
        known = isinstance(saved, dict) and saved.get("version") == VERSION
        if not (known and are_answers(saved.get("answers"))):
            raise ValueError(f"it is not saved work of version {VERSION}")
        return dict(saved)

    def update(self, answers: dict[str, Any]) -> None:
        with self._lock:
            saved = self.read()
            saved["answers"] |= answers
            self.path.parent.mkdir(parents=True, exist_ok=True)
            draft = self.path.with_suffix(f".{os.getpid()}.partial")
            draft.touch(0o600)
            with draft.open("w", encoding="utf-8") as file:
                json.dump(saved, file, indent=1)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
