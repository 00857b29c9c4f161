"""Write a personal handout and a worked solution for each student on a roster.

Run it again with a longer roster to add late students. Existing variants never change.
"""

import argparse
from contextlib import suppress
from pathlib import Path

from tutorlib.cli.choosing import add_question_options, chosen
from tutorlib.errors import TutorlibError
from tutorlib.exercises import bank
from tutorlib.grading import nbgrader_export
from tutorlib.grading.assignment import KEY_FILE
from tutorlib.grading.roster import read_roster
from tutorlib.grading.rules import Rules, Scheme
from tutorlib.grading.setting import set_assignment
from tutorlib.grading.worksheet import WORKSHEET_FILE, read_worksheet
from tutorlib.syllabus.finding import find_syllabus
from tutorlib.syllabus.outline import lesson_label
from tutorlib.writing import write_whole


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("roster", type=Path, nargs="?", help="CSV or Excel: your own, Canvas's or Moodle's")
    add("--out", type=Path, metavar="DIR", help="the assignment's folder")
    add_question_options(parser, find_syllabus().complete().parts)
    add("--list", action="store_true", help="list the course's questions and stop")
    add("--title", help="shown to students, and the gradebook column (default: the folder's name)")
    add("--add", action="store_true", help="this roster adds to the class, and is not a new one")
    add("--nbgrader", type=Path, metavar="COURSE", help="also export into this nbgrader course")
    add("--id-column", help="the roster's column of ids (default: student_id)")
    add("--sheet", help="the roster's sheet, if the workbook has several")
    add("--encoding", help="the roster's encoding, if it is not Unicode or Western European")


def run(args: argparse.Namespace) -> int:
    if args.list:
        _list_questions(args.part)
        return 0
    if not (args.roster and args.out):
        raise TutorlibError("Give a roster and a folder: ROSTER --part logistic --out DIR")
    roster = read_roster(args.roster, args.id_column, args.sheet, args.encoding)
    setting = set_assignment(args.out, roster, chosen(args), args.title, same_class=args.add)
    assignment = setting.assignment
    print(
        f"Students: {len(assignment.students)} ({setting.n_new} new). "
        f"Questions: {len(assignment.questions)}. Points: {Scheme(assignment, Rules()).total:g}.\n"
        f"Upload: {' and '.join(map(str, setting.uploads))}\n"
        f"Keep the rest of {args.out} private, and keep a copy of {KEY_FILE}."
    )
    if len(setting.uploads) > 1:
        print("In Canvas, the handout numbers' column must not count towards the final grade.")
    with suppress(TutorlibError):  # only a Moodle worksheet will be read as one
        read_worksheet(args.roster, assignment)
        write_whole(args.out / WORKSHEET_FILE, args.roster.read_bytes())
    if setting.lent:
        print(
            f"New students share a classmate's variant of {', '.join(sorted(setting.lent))}: "
            "its definition has changed, or its file was not given or not found from here."
        )
    if args.nbgrader:
        path = nbgrader_export.export(assignment, args.nbgrader, args.out.resolve().name)
        print(f"For nbgrader: {path}")
    return 0


def _list_questions(part: str | None) -> None:
    syllabus = find_syllabus()
    for lesson in syllabus.parts[part].lessons if part else syllabus.lessons.values():
        if lesson.questions:
            print(lesson_label(lesson.number, syllabus.titles))
            for definition in bank.definitions([lesson.number]):
                parts = [] if definition.is_analysis else definition.variant()["parts"]
                kinds = ", ".join(each["kind"] for each in parts) or "analysis"
                print(f"  {definition.name:<34} {definition.title} ({kinds})")
