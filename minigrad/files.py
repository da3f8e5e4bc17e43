"""Writing files safely: a crash leaves the old one whole, and text in a table stays text."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

FORMULA_STARTS = ("=", "+", "-", "@", "'")  # the quote too, so that adding one can be undone


def spreadsheet_text(text: str) -> str:
    """`text`, with a leading quote if a spreadsheet could take it for a formula."""
    return "'" + text if text[:1].isspace() or text.startswith(FORMULA_STARTS) else text


@contextmanager
def replacing(path: str | os.PathLike[str], mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Write beside `path`, and take its place in one move once everything is on the disk."""
    target = Path(path).resolve()
    if target.is_dir():
        raise IsADirectoryError(f"'{path}' is a folder. Give the name of a file inside it.")
    permissions = stat.S_IMODE(target.stat().st_mode) if target.exists() else None
    if permissions is not None and not (permissions & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(f"'{path}' is read-only. Give another name, or make it writable.")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.partial")
    try:
        with draft.open(mode, **options) as file:
            if permissions is not None:
                draft.chmod(permissions)  # before anything private is written
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
