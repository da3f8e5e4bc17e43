"""`course grade`: from a platform's download to the files that go back into it."""

import argparse
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

from course import (
    changes,
    downloads,
    outbox,
    overrides,
    overview,
    platforms,
    proving,
    reports,
    settings,
    submissions,
    tables,
)
from course.grading import TIMEOUT, Grader, Mark
from course.platforms import Student
from course.reports import Record
from course.roster import ANONYMOUS, Roster
from course.sources import CourseError, Exercise
from course.submissions import Submission
from tools import machine


def usual_place(download: Path) -> Path:
    """For the results."""
    beside = download.with_name(f"{download.stem}_grades") if download.is_file() else None
    return beside or download / "_grades"


def grade(options: argparse.Namespace, exercises: list[Exercise], kept: settings.Recalled) -> None:
    """Everything that the instructor gave is checked before any answer runs."""
    download: Path = options.folder
    out: Path = options.out
    own_marks = out / "marks.csv"

    files = downloads.files_in(download, [out, *filter(None, [options.roster])])
    zipped = download.is_file()
    if not zipped and len(files) == 1 and files[0].parts[0].endswith(".zip"):  # left in a folder
        files, zipped = downloads.files_in(download / files[0].parts[0], []), True
    if not files:
        raise CourseError(
            f"{download} is empty. Put a notebook or a folder there for each student."
        )
    students = [
        submissions.counting_attempt(student, exercises)
        for student in platforms.students_in(files, zipped)
    ]
    remarks = _mark_late(students, options.due) if options.due else []
    roster = Roster(options.roster, options.column) if options.roster else None
    if roster:
        students = roster.match(students)
    elif any(student.id.startswith("anon_") for student in students):
        remarks.append(ANONYMOUS)
    everyone = students + (roster.missing if roster else [])
    handed_in = [submissions.read(student, exercises) for student in everyone]
    kept.check_assignment(_assignment(handed_in, options.chapters), out)
    if not options.chapters:
        exercises = [e for e in exercises if any(e.chapter in s.chapters for s in handed_in)]
        if not exercises:
            raise CourseError(
                f"No file in {download} holds an answer to an exercise. Check the folder, "
                "or name the assignment with --chapters to grade it anyway."
            )
        if doubt := _stray_chapters(handed_in):
            if roster:  # where it would scale everybody's mark down
                raise CourseError(doubt)
            remarks.append(doubt)
    remarks += _not_graded(handed_in, exercises)
    if own_marks.exists():
        by_hand = overrides.read(own_marks, everyone, exercises)
    else:
        by_hand = [[] for _ in everyone]
        out.mkdir(parents=True, exist_ok=True)
        own_marks.write_bytes(tables.written([overrides.TITLES], "utf-8-sig"))

    marks = _marks(options, handed_in, exercises)
    records = list(map(Record, handed_in, marks, by_hand))

    results, present = reports.files(records, exercises), records[: len(students)]
    flagged = [r.submission.student for r in records if any(m.flagged for m in r.marks.values())]
    remarks += _listed(
        "Flagged for changing NumPy, minigrad or a check, so see grades.csv", flagged
    )
    remarks += _listed("Late", [student for student in students if student.late])
    empty = [record.submission.student for record in present if not record.submission.answers]
    remarks += _listed("No answer in what they handed in, so see their notes in grades.csv", empty)
    remarks += _listed("A draft, graded though never submitted", [s for s in students if s.draft])
    unanswerable = [s for s in students if s.platform in ("Canvas", "Moodle") and not s.reply_to]
    remarks += _listed("Not in feedback.zip, so send their page yourself", unanswerable)
    if roster:
        # A missing student's cell stays as it is, unless the instructor gave them points.
        absent = records[len(students) :]
        marked = present + [r for r in absent if any(o.points is not None for o in r.overrides)]
        scores = [(record.submission.student, record.score(exercises)) for record in marked]
        remarks += roster.fill(scores, sum(exercise.points for exercise in exercises))
        remarks += _listed("On the roster, with no submission", roster.missing)
        remarks += _listed("Not matched to the roster, so not in gradebook.csv", roster.unmatched)
        results["gradebook.csv"] = roster.written()
    remarks += changes.since(out / "grades.csv", results["grades.csv"])
    results[settings.NAME] = settings.written(options, {e.chapter for e in exercises})
    results["class.html"] = overview.page(present, exercises, remarks)
    for remark in [*remarks, *outbox.write(out, results)]:
        print("".join(letter if letter.isprintable() else " " for letter in remark))
    names = ", ".join(name for name in results if "/" not in name)
    print(f"Wrote {names}, and a page for each student in feedback, to {out}")


def _marks(
    options: argparse.Namespace, handed_in: list[Submission], exercises: list[Exercise]
) -> list[dict[str, Mark]]:
    numbers = ", ".join(exercise.number for exercise in exercises)
    where = "with all of your rights" if options.unsafe else "in a sandbox"
    print(f"Grading {numbers} for {len(handed_in)} student(s), {where}.", flush=True)
    timeout = options.timeout or TIMEOUT
    if not options.unsafe:
        proving.in_the_sandbox(exercises, max(timeout, TIMEOUT))
    grader = Grader(timeout, bool(options.partial), options.unsafe)
    pool, marks = ThreadPoolExecutor(machine.kernels_at_once(options.jobs)), []
    try:
        start = time.monotonic()
        graded = pool.map(lambda each: grader.marks(each.answers, exercises).final, handed_in)
        for done, (submission, own) in enumerate(zip(handed_in, graded), 1):
            marks.append(own)
            name, score = submission.student.label, sum(mark.points for mark in own.values())
            minutes = round((time.monotonic() - start) / done * (len(handed_in) - done) / 60)
            left = f" (about {minutes} min left)" if minutes and done >= 5 else ""
            print(f"  [{done}/{len(handed_in)}] {name!r}: {tables.shown(score)}{left}", flush=True)
    finally:
        grader.close()
        pool.shutdown(cancel_futures=True)
    return marks


def _mark_late(students: list[Student], due: datetime) -> list[str]:
    for student in students:
        if when := student.submitted:  # Blackboard's has no zone, and is compared by the clock
            student.late = when > (due.astimezone() if when.tzinfo else due.replace(tzinfo=None))
    undated = not any(student.submitted for student in students)
    return ["--due was not used: this download does not say when work was handed in."] * undated


def _assignment(handed_in: list[Submission], named: list[int] | None) -> set[int]:
    """The chapters that this download is of, as far as its files can tell."""
    held = {int(number.partition(".")[0]) for each in handed_in for number in each.numbers}
    begun = {chapter for each in handed_in for chapter in each.chapters}
    return held.intersection(named or begun) or held


def _stray_chapters(handed_in: list[Submission]) -> str:
    """One student's wrong file would otherwise join the assignment unnoticed."""
    counts = Counter(chapter for each in handed_in for chapter in each.chapters)
    stray = [chapter for chapter in sorted(counts) if 2 * counts[chapter] <= max(counts.values())]
    if not stray:
        return ""
    few = "; ".join(f"chapter {chapter}, by {counts[chapter]}" for chapter in stray)
    usual = " ".join(str(chapter) for chapter in sorted(counts) if chapter not in stray)
    return (
        f"Handed in by few, yet counted in everybody's maximum: {few}. "
        f"Name the assignment, such as with --chapters {usual}."
    )


def _not_graded(handed_in: list[Submission], exercises: list[Exercise]) -> list[str]:
    """Exercises that the students had in these chapters, and that grading was not given."""
    chapters = {str(exercise.chapter) for exercise in exercises}
    others = {number for each in handed_in for number in each.numbers}
    others -= {exercise.number for exercise in exercises}
    numbers = ", ".join(sorted(n for n in others if n.partition(".")[0] in chapters))
    advice = "Give --exercises and --with-book as you did to release."
    return [f"Handed in, but not graded: {numbers}. {advice}"] if numbers else []


def _listed(what: str, students: list[Student]) -> list[str]:
    labels = "; ".join(student.label for student in students)
    return [f"{what} ({len(students)}): {labels}"] if students else []
