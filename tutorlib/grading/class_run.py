"""One run of the grader, from the files handed in to everything that it writes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tutorlib.errors import TutorlibError
from tutorlib.grading.assignment import Assignment
from tutorlib.grading.decisions import Decisions
from tutorlib.grading.delivery import release_feedback
from tutorlib.grading.feedback import feedback_page
from tutorlib.grading.files import Outputs, sheet_text
from tutorlib.grading.gradebook import GRADES_FILE, Gradebook
from tutorlib.grading.grading import gather, mark_files
from tutorlib.grading.platforms import canvas_grades, moodle_grades
from tutorlib.grading.receipts import Receipts
from tutorlib.grading.reporting import REPORT_FILE, class_report
from tutorlib.grading.review import REVIEW_FILE, review_form, typed_on_forms
from tutorlib.grading.rules import Scheme
from tutorlib.grading.runs import Reruns
from tutorlib.grading.submissions import handed_in
from tutorlib.grading.typed_grades import remember_rows, take_typing
from tutorlib.grading.worksheet import WORKSHEET_FILE, Worksheet, read_worksheet
from tutorlib.progress_bar import with_progress
from tutorlib.writing import write_whole


@dataclass
class Graded:
    book: Gradebook
    worksheet: Worksheet
    n_decisions: int  # newly taken from the forms
    imports: list[str] = field(default_factory=list)
    released: dict[Path, int] = field(default_factory=dict)


def grade_class(
    folder: Path,
    sources: Sequence[Path],
    late_sources: Sequence[Path],
    new_worksheet: Path | None,
    runs: Reruns,
    max_bytes: float,
    release: bool,
) -> Graded:
    assignment, decisions = Assignment.load(folder), Decisions.load(folder)
    scheme, receipts = Scheme(assignment, decisions.rules), Receipts.load(folder)
    path = new_worksheet or folder / WORKSHEET_FILE
    has_worksheet = new_worksheet or path.exists()
    worksheet = read_worksheet(path, assignment) if has_worksheet else Worksheet({})
    typed = typed_on_forms(scheme, folder, decisions.log)

    every = [*sources, *late_sources]
    attempts = mark_files(scheme, handed_in(every, max_bytes), runs, max_bytes)
    if not attempts:
        raise TutorlibError(f"There are no files in {', '.join(map(str, every))}.")
    # An old worksheet cannot speak of new files.
    late_on_moodle = worksheet.submitted if new_worksheet else {}
    work = gather(scheme, attempts, receipts, set(map(str, late_sources)), late_on_moodle)
    n_decisions = decisions.add(typed)
    take_typing(Gradebook(scheme, work, Decisions()), decisions, folder)
    graded = Graded(Gradebook(scheme, work, decisions), worksheet, n_decisions)

    # What was typed is safe before any file that held it is replaced.
    decisions.graded = True
    decisions.save(folder)
    for row in graded.book.final:
        if row.result.marked:
            receipts.with_solutions[row.student["id"]] = True
    receipts.save(folder)
    if new_worksheet:
        write_whole(folder / WORKSHEET_FILE, new_worksheet.read_bytes())
    remember_rows(graded.book, folder)
    _write_results(graded, len(decisions.log), folder)
    if release:
        graded.released = release_feedback(graded.book, receipts, folder)
        receipts.save(folder)
    return graded


def _write_results(graded: Graded, n_logged: int, folder: Path) -> None:
    book, outputs = graded.book, Outputs(folder)
    imports = {
        "grades-canvas.csv": canvas_grades(book),
        "grades-moodle.csv": moodle_grades(book),
        "grades-moodle-worksheet.csv": graded.worksheet.filled_in(book),
    }
    graded.imports = [name for name, text in imports.items() if text]
    try:
        for name, text in imports.items():
            outputs.write(name, text)
        outputs.write(GRADES_FILE, sheet_text(book.table()), always_keep=True)
        outputs.write(REVIEW_FILE, sheet_text(review_form(book.scheme, book.rows, n_logged)))
        for row in with_progress(book.rows, "Writing feedback"):
            outputs.write(f"feedback/{row.student['file']}.html", feedback_page(row))
        outputs.write(REPORT_FILE, class_report(book))
    finally:
        outputs.close()
