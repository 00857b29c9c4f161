"""What was typed into grades.csv, which is a report and not a form.

The first release took such typing as decisions, so its last grades.csv is carried over once.
After that a typed mark is never used: it holds the student until the form says what was meant.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tutorlib.exercises.scoring import read_number
from tutorlib.grading.decisions import COMMENT, DECISION, QUERY, Decisions, Entry
from tutorlib.grading.files import Cells, as_text, bare_id, read_sheet
from tutorlib.grading.gradebook import FIXED_COLUMNS, GRADES_FILE, Gradebook
from tutorlib.grading.marking import DOUBTS
from tutorlib.grading.review import REVIEW_FILE
from tutorlib.grading.settling import EXCUSED, Row, read_points
from tutorlib.writing import write_whole

FORMAT_1_FILE = "history/computed.json"  # its cells as computed, less those that were typed over
VERSIONS_FILE = "history/rows.json"
# Typing settled these doubts. It cannot have settled those that nobody was told of.
_SHOWN_IN_FORMAT_1 = {"edited", "not-run", "mixed", "unanswered", "run-failed", "other-file"}

Versions = dict[str, list[Cells]]  # by student, each form in which their row has been written


def take_typing(book: Gradebook, decisions: Decisions, folder: Path) -> None:
    """Log what grades.csv holds that no run wrote there."""
    path, rows = folder / GRADES_FILE, {row.student["id"]: row for row in book.rows}
    versions = _stored(folder / VERSIONS_FILE)
    if not path.exists() or (decisions.graded and not versions):
        return
    if not decisions.graded:
        old = _stored(folder / FORMAT_1_FILE)
        for key, row in rows.items():
            versions[key] = [old.get(f"student {as_text(key)}", {} if old else book.cells(row))]
    mark_columns = ("score", "status", *book.scheme.points)
    finder, as_found = _RowFinder(versions), defaultdict(list)
    for line in read_sheet(path, "student_id"):
        key = finder.take(line)
        if key not in rows:
            _keep_own_row(line, decisions)
            continue
        typed, was = min(
            ((_typed(line, was), was) for was in versions[key]), key=lambda t: len(t[0])
        )
        marks = {name: text for name, text in typed.items() if name in mark_columns}
        for name in (name for name in typed if name not in ("student_id", *marks)):
            about = f"typed {name}" if name in FIXED_COLUMNS and name != COMMENT else name
            decisions.add([Entry(key, about, typed[name], 0)])
        if not decisions.graded:
            decisions.log += _carried_over(rows[key], marks, was, len(decisions.log))
        elif marks:
            cells = ", ".join(f"{name} {text!r}" for name, text in marks.items())
            query = f"Typed in {GRADES_FILE}, and not used: {cells}. Decide in {REVIEW_FILE}."
            decisions.log.append(Entry(key, QUERY, query, 0))
        as_found[key] = [was] if marks else [was, line]
    if not decisions.graded:
        _remember(folder, as_found)


def remember_rows(book: Gradebook, folder: Path) -> None:
    _remember(folder, {row.student["id"]: [book.cells(row)] for row in book.rows})


def _remember(folder: Path, new: Versions) -> None:
    versions = _stored(folder / VERSIONS_FILE)
    for key, some in new.items():
        known = versions.setdefault(key, [])
        known += [cells for cells in some if cells not in known]
    write_whole(folder / VERSIONS_FILE, json.dumps(versions).encode())


def _stored(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _keep_own_row(line: Cells, decisions: Decisions) -> None:
    """A row that is no student's, unless it is just what a run wrote about a stray file."""
    filled = {name: cell for name, cell in line.items() if cell.strip()}
    is_stray = filled.keys() <= {"max_score", "status", "notes", "file"} and "file" in filled
    known = [{name: cell for name, cell in own.items() if cell} for own in decisions.own_rows]
    if not is_stray and filled not in known:
        decisions.own_rows.append(filled)


def _carried_over(row: Row, marks: Cells, was: Cells, n_logged: int) -> list[Entry]:
    """The entries that mean what this typing meant in format 1, if the work is still the same."""
    key, worth, points = row.student["id"], row.scheme.points, row.points
    computed = [name for name in worth if name in was]
    is_same = bool(was.get("file")) == bool(row.counted) and all(
        read_number(was[name]).value == points.get(name) for name in computed
    )
    prints = (row.work_print, row.marking_print) if is_same else ("format 1", "")
    given = {name: marks[name] for name in worth if name in marks}
    status = marks.get("status", "")
    entries = [
        Entry(key, name, text, n_logged, *prints, worth[name]) for name, text in given.items()
    ]
    if status and status not in DOUBTS:
        entries.append(Entry(key, "typed status", status, n_logged))
    values = [read_points(text, worth[name]) for name, text in given.items()]
    verdict = marks.get("score", "")
    if not verdict and None not in values:
        if row.result.marked and (given or (status and status not in DOUBTS)):
            verdict = "accept" if row.doubts.keys() <= _SHOWN_IN_FORMAT_1 else ""
        elif given and all(name in given for name in worth if worth[name]):
            verdict = f"{sum(filter(None, values)):g}"
        elif status.casefold() in EXCUSED:
            verdict = status
    if status in DOUBTS and status != "duplicate" and not (given or verdict):
        verdict = "hold"
    if verdict:
        entries.append(Entry(key, DECISION, verdict, n_logged + len(entries), *prints))
    if not is_same and row.counted and any(was.get(name) for name in computed):
        query = "The work has changed since its feedback, with solutions, was written."
        entries.append(Entry(key, QUERY, query, 0))
    return entries


def _typed(line: Cells, written: Cells) -> Cells:
    """A spreadsheet may respell a number, as 7,5 for 7.5, without anyone typing."""

    def differs(cell: str, was: str) -> bool:
        if not cell or cell.split() == was.split():
            return False
        number = None if set(cell) & set("/%") else read_number(cell).value
        return number is None or number != read_number(was).value

    cells = {name: cell.strip() for name, cell in line.items()}
    return {name: cell for name, cell in cells.items() if differs(cell, written.get(name, ""))}


class _RowFinder:
    """Finds the student that a line was written for, even if a spreadsheet has mangled the id."""

    def __init__(self, versions: Mapping[str, Sequence[Cells]]) -> None:
        self._left = set(versions)
        self._by_clue: dict[tuple[str, str], set[str]] = defaultdict(set)
        for key, some in versions.items():
            for cells in some:
                for clue in self._clues(cells | {"student_id": as_text(key)}):
                    self._by_clue[clue].add(key)

    @staticmethod
    def _clues(cells: Cells) -> Iterator[tuple[str, str]]:
        if said := cells.get("student_id", "").strip():
            yield from [("id", said), ("bare id", bare_id(said))]
            yield from ((name, cells[name]) for name in ("file", "name") if cells.get(name))

    def take(self, line: Cells) -> str:
        """The student's id, or "" for a line that is nobody's."""
        guesses = (self._by_clue[clue] for clue in self._clues(line))
        key = next((min(keys) for keys in guesses if len(keys) == 1 and keys <= self._left), "")
        self._left.discard(key)
        return key
