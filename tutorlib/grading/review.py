"""review.csv, the form on which the instructor decides.

It is written with every cell for a decision empty, so whatever is in one was typed.
"""

import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from tutorlib.errors import TutorlibError
from tutorlib.exercises.scoring import answer_text, read_number
from tutorlib.files.cells import squeezed
from tutorlib.grading.decisions import CLEAR, COMMENT, DECISION, HOLD, ON_TIME, QUERY, Entry
from tutorlib.grading.files import Cells, as_text, bare_id, digest, read_sheet
from tutorlib.grading.rules import Scheme, shown
from tutorlib.grading.settling import ACCEPT, Row

REVIEW_FILE = "review.csv"
STAMP = "stamp"
_STAMP_FORM = r"h(\d{5})-(\d+)-(\w{8})-(\w{6})-(\w{4})(?:-(\d+))?(?:-(\d+))?"
_SIGN_OF_A_FORM = rf"{_STAMP_FORM}|\bnow\W+{DECISION}\b".encode()
_TEXTS, _WORKBOOKS = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_SHOWN = ("student_id", "name", "now", "why", STAMP)
# Under such a heading, a mark would pass for a private note.
_RESERVED = ("score", "maxscore", "status", "notes", "file", "mark", "grade", "points", "ontime")
_STARTS = ("decision", "written", "column")


def review_form(scheme: Scheme, rows: Sequence[Row], n_logged: int) -> list[list[str]]:
    """Students in doubt come first."""
    heading = ["student_id", "name", "now", DECISION, COMMENT, "why"]
    for label in scheme.written:
        heading += [f"answer to {label}", f"written {label} (of {shown(scheme.worth[label])})"]
    questions = [name for name in scheme.points if not scheme.is_forgiven(name)]
    heading += [f"{name} (of {shown(scheme.points[name])})" for name in questions]
    lines = [[*heading, STAMP]]
    for row in sorted(rows, key=lambda row: not row.doubts):
        score = f"{shown(row.score)} of {shown(scheme.total)}, " if row.score is not None else ""
        now = score + (f"held: {', '.join(row.doubts)}" if row.doubts else f"final: {row.status}")
        cells = [row.student["id"], row.student["name"], now, "", ""]
        cells.append(f"{row.why} {row.notes}".strip())
        answers = {part.label: part.answer for part in row.result.parts}
        for label in scheme.written:
            cells += [answer_text(answers[label]) if label in answers else "", ""]
        stamp = f"h{row.student['handout']}-{n_logged}-{row.work_print}-{row.marking_print}"
        stamp += f"-{_print_of(now)}-{row.attempt_number}-{row.rests_on}"
        lines.append([*map(as_text, cells), *[""] * len(questions), stamp])
    return lines


def _print_of(now: str) -> str:
    return digest(now.strip())[:4]


def typed_on_forms(scheme: Scheme, folder: Path, log: Sequence[Entry]) -> list[Entry]:
    """What was typed on review.csv, and on any copy of it in the folder."""
    entries: list[Entry] = []
    for path in sorted(folder.glob("[!.~]*")):
        suffix, is_named = path.suffix.casefold(), path.name.casefold().startswith("review")
        if suffix in _WORKBOOKS and (is_named or _is_form(path)):
            raise TutorlibError(
                f"{path} is a workbook, which stores 50% as 0.5. Save it as CSV, and move it away."
            )
        if (suffix == ".csv" and is_named) or (suffix in _TEXTS and _is_form(path)):
            entries += _entries(scheme, path, log)
    return entries


def _is_form(path: Path) -> bool:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as workbook:
            content = b"".join(map(workbook.read, workbook.namelist()))
    else:
        content = path.read_bytes() if path.is_file() else b""
    return bool(re.search(_SIGN_OF_A_FORM, content.replace(b"\0", b"")))


def _entries(scheme: Scheme, path: Path, log: Sequence[Entry]) -> Iterator[Entry]:
    students = scheme.assignment.students.values()
    by_number = {student["handout"]: student for student in students}
    ids = {bare_id(student["id"]) for student in students}
    for line in read_sheet(path, DECISION):
        typed = {
            heading: text.strip()
            for heading, text in line.items()
            if text.strip()
            and heading not in _SHOWN
            and not heading.casefold().startswith("answer to ")
        }
        stamp = re.fullmatch(_STAMP_FORM, line.get(STAMP, "").strip())
        now = line.get("now", "")
        is_typed_over = stamp and now.strip() and _print_of(now) != stamp[5]
        if not (typed or is_typed_over):
            continue
        student = by_number.get(stamp[1]) if stamp else None
        said = bare_id(line.get("student_id", ""))
        if not (stamp and student) or (said in ids and said != bare_id(student["id"])):
            raise TutorlibError(
                f"In {path}, the row for {line.get('student_id')!r} lacks that student's {STAMP}: "
                "it was added, sorted apart from it, or belongs to another assignment. Move the "
                f"file away, grade, and type in the student's own row of the new {REVIEW_FILE}."
            )
        if is_typed_over:
            query = f"{now!r} was typed under 'now', and not used. Type it under {DECISION!r}."
            yield Entry(student["id"], QUERY, query, 0, stamp[0])
        seen, attempt = (int(stamp[2]), stamp[3], stamp[4]), int(stamp[6] or 0)
        in_force = _decision_numbered(int(stamp[7] or 0), student["id"], log)
        for about, text, out_of in _subjects(scheme, typed, path):
            upholds = in_force if about == DECISION and text.casefold() in (*ACCEPT, HOLD) else ""
            yield Entry(student["id"], about, text, *seen, out_of, attempt, upholds)


def _decision_numbered(number: int, student: str, log: Sequence[Entry]) -> str:
    """A log that was restored from a copy may be shorter than the form's, or differ from it."""
    entry = log[number - 1] if 0 < number <= len(log) else None
    if entry and (entry.student, entry.about) == (student, DECISION):
        return entry.upholds or entry.text
    return ""


def _subjects(scheme: Scheme, typed: Cells, path: Path) -> Iterator[tuple[str, str, float | None]]:
    names = {squeezed(name): name for name in scheme.points | scheme.worth}
    questions = tuple(map(squeezed, scheme.points))
    for heading, text in typed.items():
        points = re.fullmatch(r"(?i)(?:written )?(.+)\(of ([\d.,]+)\)", heading)
        plain = squeezed(heading)
        if heading == DECISION:
            words = " ".join(text.casefold().replace("-", " ").split())
            if words.endswith(ON_TIME) or words == CLEAR:
                yield ON_TIME, CLEAR if words == CLEAR else ON_TIME, None
            if rest := re.sub(r"(?i),? ?on[ -]time$", "", " ".join(text.split())):
                yield DECISION, rest, None
        elif points and squeezed(points[1]) in names:
            yield names[squeezed(points[1])], text, read_number(points[2]).value
        elif points or plain in (*names, *_RESERVED) or plain.startswith((*questions, *_STARTS)):
            raise TutorlibError(
                f"In {path}, {text!r} stands under {heading!r}, which is not a column of the form. "
                f"Type a score under {DECISION!r}, or give a column of your own another heading."
            )
        else:
            yield heading, text, None
