"""Grade submitted notebooks from their text and their recorded answers. No student code is run.

A mark that is in any doubt is held. Decide it in review.csv, and grade again.
"""

import argparse
from collections import Counter
from pathlib import Path

from tutorlib.errors import TutorlibError
from tutorlib.grading.class_run import Graded, grade_class
from tutorlib.grading.gradebook import GRADES_FILE
from tutorlib.grading.reporting import REPORT_FILE
from tutorlib.grading.review import REVIEW_FILE
from tutorlib.grading.rules import shown
from tutorlib.grading.runs import Reruns
from tutorlib.grading.submissions import MAX_MEGABYTES

RUN_WARNING = (
    "--run executes the students' code on this computer, with your rights: it can read and "
    "change your files, the answers among them."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the folder that `tutorlib assign` wrote")
    add("submissions", type=Path, nargs="+", help="folders or zip files, with any file names")
    add(
        "--late-work",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="further folders or files, all of which are late",
    )
    add("--worksheet", type=Path, help="Moodle's grading worksheet, which says who was late")
    add("--release", action="store_true", help="pack the feedback on final marks for upload")
    add(
        "--run",
        dest="execute",
        action="store_true",
        help=f"for notebooks with work that recorded no answer. {RUN_WARNING}",
    )
    add("--timeout", type=float, default=60, metavar="SECONDS", help="for each notebook run (60)")
    add(
        "--max-megabytes",
        type=float,
        default=MAX_MEGABYTES,
        metavar="MB",
        help=f"the largest file to read ({MAX_MEGABYTES})",
    )


def run(args: argparse.Namespace) -> int:
    if not (0 < args.timeout < 1e6 and args.max_megabytes > 0):
        raise TutorlibError("--timeout and --max-megabytes must be positive numbers.")
    for source in args.submissions + args.late_work:
        if args.folder.resolve().is_relative_to(source.resolve()):
            raise TutorlibError(
                f"{source} holds the assignment itself, worked solutions and all. "
                "Give a folder that holds only what students handed in."
            )
    if args.execute:
        print(RUN_WARNING, flush=True)
    graded = grade_class(
        args.folder,
        args.submissions,
        args.late_work,
        args.worksheet,
        Reruns(args.folder, args.timeout if args.execute else None),
        args.max_megabytes * 1e6,
        args.release,
    )
    _summarise(graded)
    _advise_on_moodle(graded)
    print(
        f"Decide in: {args.folder / REVIEW_FILE}\n"
        f"Read:      {args.folder / REPORT_FILE} and {GRADES_FILE}\n"
        f"Import:    {', '.join(graded.imports)}"
    )
    for path, n_students in graded.released.items():
        print(f"Feedback:  {path}, for {n_students}")
    if args.release and not graded.released:
        print("No feedback is new since the last release.")
    return 0


def _summarise(graded: Graded) -> None:
    book = graded.book
    if graded.n_decisions:
        print(f"Decisions taken from the form: {graded.n_decisions}.")
    print(f"Final marks: {len(book.final)} of {len(book.rows)} students.")
    held = Counter(row.status for row in book.rows if row.doubts)
    if held:
        print(f"Held: {', '.join(f'{n} {status}' for status, n in held.most_common())}.")
    if book.strays:
        print(f"Files that are nobody's: {len(book.strays)}. The report lists them.")
    if held.keys() & {"no-outputs", "not-run"}:
        print(
            "For work that was not run, ask the student to run it, or see --run in --help. If an "
            "answer is not valid Python, read it in the notebook, and type the score."
        )
    if n_gone := sum(bool(row.work.received) and not row.work.attempts for row in book.rows):
        print(
            f"Now missing, although they had a file last time: {n_gone}. "
            "Give every folder and zip in one command."
        )


def _advise_on_moodle(graded: Graded) -> None:
    book, worksheet = graded.book, graded.worksheet
    if any(
        "maybe-late" in row.doubts and row.counted and row.counted.upload.platform == "moodle"
        for row in book.rows
    ):
        print(
            "Moodle's zip does not say who was late. Give a fresh --worksheet with it or, "
            "if lateness does not matter, set `tutorlib adjust --late accept`."
        )
    if worksheet.n_strangers:
        print(f"Participants in the worksheet who are not on the roster: {worksheet.n_strangers}.")
    if worksheet.uses_scale:
        print("The Moodle assignment uses a scale. Give it points, to have its worksheet filled.")
    elif worksheet.maximum and shown(worksheet.maximum) != shown(book.scheme.total):
        print(f"The worksheet's marks are scaled to Moodle's maximum, {shown(worksheet.maximum)}.")
    if worksheet.lines and (excused := [row.student["id"] for row in book.final if row.excused]):
        print(f"Moodle cannot import an excuse. Exclude these by hand: {', '.join(excused)}.")
