"""The students in a roster: an instructor's own list, or an export from Canvas or Moodle."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import TypedDict

from tutorlib.errors import TutorlibError, suggest
from tutorlib.files.cells import squeezed
from tutorlib.files.reading import read_table

MOST_STUDENTS = 20_000

OWN_ID_COLUMNS = ["student_id", "student number"]
# A platform may leave its better identifiers blank, so each student takes the first that they have.
PLATFORM_ID_COLUMNS = [
    *("SIS User ID", "SIS Login ID", "ID"),
    *("ID number", "Username", "Email address", "Email", "Identifier"),
]
GERMAN_HEADINGS = {
    "ID-Nummer": "ID number",
    "Anmeldename": "Username",
    "E-Mail-Adresse": "Email address",
    "Vollständiger Name": "Full name",
    "Vorname": "First name",
    "Nachname": "Last name",
}
_PARTICIPANT = re.compile(r"(?:Participant|Teilnehmer\D{0,4}) ?(\d+)")


class Student(TypedDict):
    id: str
    name: str
    platform: dict[str, str]  # what Canvas or Moodle knows the student by, under its own headings


def name_and_id(student: Student) -> str:
    return f"{student['name']} ({student['id']})" if student["name"] else student["id"]


def participant(student: Student) -> str:
    """What Moodle's grading worksheet calls the student, if that is known."""
    is_own_id = _PARTICIPANT.fullmatch(student["id"])
    return student["platform"].get("Identifier", student["id"] if is_own_id else "")


def participant_number(student: Student) -> str:
    return "".join(re.findall(r"\d+$", participant(student)))


def read_roster(
    path: Path, id_column: str | None = None, sheet: str | None = None, encoding: str | None = None
) -> list[Student]:
    known = [id_column] if id_column else OWN_ID_COLUMNS + PLATFORM_ID_COLUMNS
    header = known if id_column else [*known, *GERMAN_HEADINGS]
    table = read_table(path, text=True, header=header, sheet=sheet, encoding=encoding)
    if len(table) > MOST_STUDENTS:
        raise TutorlibError(f"{path.name} has {len(table):,} rows; the limit is {MOST_STUDENTS:,}.")
    headings = [_plain(name) for name in table.columns]
    if "id" in headings and table.iloc[:, headings.index("id")].str.match(_PARTICIPANT).all():
        headings[headings.index("id")] = "identifier"  # as a German worksheet heads it
        known = ["Identifier"] if id_column and _plain(id_column) == "id" else known
        id_column = known[0] if id_column else None
    own = [
        name for name in ([id_column] if id_column else OWN_ID_COLUMNS) if _plain(name) in headings
    ]
    id_columns = own[:1] or [name for name in known if _plain(name) in headings]
    if not id_columns:
        raise TutorlibError(
            f"{path.name} has no column {known[0]!r}. Name the column of ids with --id-column. "
            + suggest(known[0], table.columns)
        )

    students: dict[str, Student] = {}
    for cells in table.itertuples(index=False):
        row = dict(zip(headings, map(_tidy, cells), strict=True))
        if row.get("student") == "Student, Test":  # Canvas lists its preview account
            continue
        student = Student(id=_first(row, *id_columns), name=_name(row), platform=_platform(row))
        _check(student, students.setdefault(student["id"], student), path, cells)
    return list(students.values())


def _check(student: Student, namesake: Student, path: Path, cells: tuple[str, ...]) -> None:
    if not student["id"]:
        raise TutorlibError(f"In {path.name}, this row has no id: {', '.join(filter(None, cells))}")
    if re.fullmatch(r"\d[.,]\d+E\+\d+|\dE\+\d+", student["id"], re.IGNORECASE):
        raise TutorlibError(
            f"In {path.name}, a spreadsheet has shortened an id to {student['id']}. "
            "Format that column as text, enter the ids again and save."
        )
    if student["name"] != namesake["name"]:
        raise TutorlibError(
            f"In {path.name}, {namesake['name']!r} and {student['name']!r} "
            f"share the id {student['id']!r}."
        )


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).split())


@cache
def _plain(heading: str) -> str:
    """A heading in English, whatever its case and punctuation."""
    english = {squeezed(german): name for german, name in GERMAN_HEADINGS.items()}
    return squeezed(english.get(squeezed(heading), heading))


def _first(row: dict[str, str], *headings: str) -> str:
    return next(filter(None, (row.get(_plain(heading)) for heading in headings)), "")


def _name(row: dict[str, str]) -> str:
    given, family = _first(row, "First name", "Given name"), _first(row, "Last name", "Surname")
    return (
        _first(row, "Name", "Full name", "Student name", "Student") or f"{given} {family}".strip()
    )


def _platform(row: dict[str, str]) -> dict[str, str]:
    headings = ["ID number", "Username", "Email address", "Identifier"]
    if {"id", "section"} <= set(row) and {"student", "lastname"} & set(row):
        headings = ["ID", "SIS User ID", "SIS Login ID", "Section"]
    found = {heading: _first(row, heading) for heading in headings}
    found["Email address"] = _first(row, "Email address", "Email")
    return {heading: value for heading, value in found.items() if value}
