"""The class's marks, and grades.csv, which reports them."""

from tutorlib.grading.attempts import Attempt
from tutorlib.grading.decisions import COMMENT, DECISION, ON_TIME, QUERY, Decisions
from tutorlib.grading.files import Cells, as_text
from tutorlib.grading.grading import ClassWork
from tutorlib.grading.rules import Scheme, shown
from tutorlib.grading.settling import Row

GRADES_FILE = "grades.csv"
LEADING_COLUMNS = ["student_id", "score", "max_score", "status"]
TRAILING_COLUMNS = ["name", COMMENT, "notes", "file"]
FIXED_COLUMNS = LEADING_COLUMNS + TRAILING_COLUMNS


class Gradebook:
    def __init__(self, scheme: Scheme, work: ClassWork, decisions: Decisions) -> None:
        self.scheme, self.assignment = scheme, scheme.assignment
        standing = decisions.standing()
        self.rows = [Row(scheme, each, standing[each.student["id"]]) for each in work.students]
        self.final = [row for row in self.rows if not row.doubts]
        self.strays, self.own_rows = work.strays, decisions.own_rows
        known = {DECISION, ON_TIME, QUERY, *FIXED_COLUMNS, *scheme.points, *scheme.worth}
        subjects = [entry.about for entry in decisions.log]
        subjects += [name for cells in self.own_rows for name in cells]
        self.own_columns = [name for name in dict.fromkeys(subjects) if name not in known]

    def cells(self, row: Row) -> Cells:
        texts = {
            "student_id": row.student["id"],
            "status": row.status,
            "name": row.student["name"],
            COMMENT: row.comment,
            "notes": f"{row.why} {row.notes}".strip(),
            "file": row.counted.file if row.counted else "",
        } | {name: row.text_about(name) for name in self.own_columns}
        numbers = row.points | {"score": row.score, "max_score": self.scheme.total}
        cells = {name: as_text(text) for name, text in texts.items()}
        return cells | {name: shown(value) for name, value in numbers.items()}

    def table(self) -> list[list[str]]:
        columns = [*LEADING_COLUMNS, *self.scheme.points, *TRAILING_COLUMNS, *self.own_columns]
        lines = [*map(self.cells, self.rows), *map(_stray_cells, self.strays), *self.own_rows]
        return [columns, *([cells.get(name, "") for name in columns] for cells in lines)]


def _stray_cells(stray: Attempt) -> Cells:
    texts = {
        "status": stray.result.doubt,
        "notes": " ".join(stray.result.notes),
        "file": stray.file,
    }
    return {name: as_text(text) for name, text in texts.items()}
