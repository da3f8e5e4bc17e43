"""Which files of `web/` a script needs, and in what order.

A page must work from a file, where browsers refuse modules. So a script offers one name, as
`globalThis.minigradThing = ...`, and another needs it just by mentioning that name.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).with_name("web")


def in_order(*names: str, folder: Path = FOLDER) -> list[str]:
    """These files, each after all that it needs. A script brings the style sheet of its name."""
    owners = {
        offered: path.name
        for path in folder.glob("*.js")
        for offered in re.findall(r"^globalThis\.(minigrad\w+) =", path.read_text("utf-8"), re.M)
    }
    order: list[str] = []

    def add(name: str, needed_by: tuple[str, ...]) -> None:
        if name in needed_by:
            raise ValueError(f"These scripts need each other: {' → '.join([*needed_by, name])}.")
        if name in order:
            return
        for mention in re.findall(r"\bminigrad[A-Z]\w*", (folder / name).read_text("utf-8")):
            if owners.get(mention, name) != name:
                add(owners[mention], (*needed_by, name))
        order.append(name)
        sheet = (folder / name).with_suffix(".css")
        if sheet.is_file() and sheet.name not in order:
            order.append(sheet.name)

    for name in names:
        add(name, ())
    return order
