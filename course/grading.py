"""Gives each answer its mark, by the original tests."""

import functools
import math
import zlib
from dataclasses import dataclass
from typing import NamedTuple

from course import idle, running
from course.running import Job, Outcome
from course.sources import Exercise
from course.submissions import Answer
from course.tally import Test


class Mark(NamedTuple):
    points: float
    reason: str  # one line, and empty for a pass
    detail: str = ""
    hint: str = ""  # the check's own words for the mistake


MISSING, UNTOUCHED = Mark(0, "No answer cell was found."), Mark(0, "Not attempted.")
BORROWED = Mark(0, "Took the reference.")


@dataclass(frozen=True)
class Grader:
    timeout: int
    partial: bool = False

    def marks(self, answers: dict[str, Answer], exercises: list[Exercise]) -> dict[str, Mark]:
        """One student's, by exercise id."""
        marks: dict[str, Mark] = {}
        ends: dict[str, str] = {}
        for exercise in exercises:
            answer = answers.get(exercise.id)
            if not answer or answer.untouched or answer.borrowed:
                marks[exercise.id] = (
                    MISSING if not answer else BORROWED if answer.borrowed else UNTOUCHED
                )
                continue
            outcomes = []
            bases = _bases(exercise, answers, ends)
            for base in bases:
                outcomes.append(self._run(exercise, base, answer.cells))
                if outcomes[-1].end == "passed":
                    break
            outcome = outcomes[-1] if outcomes[-1].end == "passed" else outcomes[0]
            ends[exercise.id], mark = outcome.end, self._mark(exercise, outcome)
            # An exploration's answer is one finding, which has no parts.
            if self.partial and outcome.end == "failed" and exercise.kind != "explore":
                share = self._share(exercise, bases[0], answer.cells)
                hundredths = math.floor(round(100 * share * exercise.points, 6))
                mark = mark._replace(points=hundredths / 100)
            marks[exercise.id] = mark
        return marks

    def _run(
        self, exercise: Exercise, base: tuple[str, ...], cells: list[str], tally: bool = False
    ) -> Outcome:
        seed = zlib.crc32(exercise.hidden.encode()) % 10**6  # the same cases for everyone, always
        job = Job([*base], cells, exercise.test_code(hidden=True), exercise.module, seed, tally)
        return running.run(job, self.timeout)

    def _mark(self, exercise: Exercise, outcome: Outcome) -> Mark:
        if outcome.end == "passed":
            return Mark(exercise.points, "")
        if outcome.end == "crashed":
            return Mark(0, "Crashed Python.")
        if outcome.end == "timed out":
            reason = f"Ran for over {self.timeout} seconds and was stopped."
            return Mark(0, f"{reason} Is there an endless loop?")
        first, detail = outcome.errors[0], "\n\n".join(error.text for error in outcome.errors)
        reason = "Failed the check." if first.name == "CheckFailed" else f"Raised {first.name}."
        return Mark(0, reason, detail, first.hint)

    def _share(self, exercise: Exercise, base: tuple[str, ...], cells: list[str]) -> float:
        """The part of the tests that it passes. A free test counts only if the answer fails it."""
        held = self._run(exercise, base, cells, tally=True).held
        every, free = _landmarks(self, exercise)
        at_stake = every - (free & held)
        return len(at_stake & held) / len(at_stake) if every - held else 0


@functools.cache
def _landmarks(grader: Grader, exercise: Exercise) -> tuple[frozenset[Test], frozenset[Test]]:
    """All the tests, and the free ones: those that the starter passes, or doing nothing would."""
    solved, *unsolved = (
        grader._run(exercise, (exercise.groundwork,), [code], True)
        for code in (exercise.solution, exercise.starter, *idle.answers(exercise.starter))
    )
    return solved.held, (solved.held - solved.demanding).union(*(each.held for each in unsolved))


def _bases(
    exercise: Exercise, answers: dict[str, Answer], ends: dict[str, str]
) -> list[tuple[str, ...]]:
    """The earlier steps to try a step on. It passes if it works on any of these.

    First come the student's steps that passed, with solutions for the rest. But the step may need
    a helper from one that failed, or trip on a flaw in one that passed.
    """

    def own_steps(*kept: str) -> tuple[str, ...]:
        return tuple(
            cell
            for step in exercise.earlier
            for cell in (answers[step.id].cells if ends.get(step.id) in kept else [step.solution])
        )

    return list(dict.fromkeys([own_steps("passed"), own_steps("passed", "failed"), own_steps()]))
