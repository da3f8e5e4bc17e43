"""The last cell of chapter 20's workbook: the figure, and the engine as one file."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path

from minigrad.lab.live import Options, live
from minigrad.lab.live.figures.own_engine import ALT, ENGINES, two_runs
from minigrad.lab.own_engine.steps import FILE_NAME, StepError, Steps, one_file

NUMBERS = [f"20.{k}" for k in range(1, 10)]
ANSWER = re.compile(r"# Exercise (20\.\d): your answer")


def answers(history: Sequence[str]) -> Steps:
    """Each step as it was last run. `history` is the text of the cells that have run: `In`."""
    latest = {found[1]: cell for cell in history if (found := ANSWER.match(cell))}
    if missing := [number for number in NUMBERS if number not in latest]:
        raise StepError(
            f"Run the answer cell of {', '.join(missing)} first. Keep the comment on its first "
            "line, by which it is found."
        )
    return [[number, latest[number]] for number in NUMBERS]


def draw(history: Sequence[str]) -> None:
    """Draw chapter 1's figure with the student's engine, or say why not and use minigrad."""
    yours = Options("engine", ENGINES.values, "yours")
    figure = dataclasses.replace(two_runs, controls={**two_runs.controls, "engine": yours})
    try:
        caption = "**Chapter 1's figure, from your own engine.**"
        live(figure, alt=ALT, caption=caption, steps=answers(history))
    except StepError as error:
        print(error)
        live(two_runs, alt=ALT, caption="**Until yours runs, here is minigrad's figure.**")


def save(history: Sequence[str], path: str | Path = FILE_NAME) -> None:
    """Write the engine as one file. A file that holds something else is never replaced."""
    try:
        text, note = one_file(answers(history))
    except StepError as error:
        print(f"Nothing was saved. {error}")
        return
    path = Path(path)
    if path.exists() and path.read_bytes() != text.encode():
        print(f"Nothing was saved: {path} exists and differs. Delete or rename it, and try again.")
        return
    path.write_bytes(text.encode())
    print(note.replace(FILE_NAME, str(path)))
