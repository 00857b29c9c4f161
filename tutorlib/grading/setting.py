"""Set an assignment: choose its questions, enrol a roster, and write what is not yet there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tutorlib.errors import TutorlibError
from tutorlib.exercises import bank
from tutorlib.exercises.definition import Definition
from tutorlib.grading.assignment import KEY_FILE, Assignment, SetQuestion
from tutorlib.grading.delivery import pack_handouts
from tutorlib.grading.files import Outputs
from tutorlib.grading.gradebook import FIXED_COLUMNS
from tutorlib.grading.notebooks import model_answer, student_notebook
from tutorlib.grading.rekeying import changed_answers, corrected
from tutorlib.grading.roster import Student
from tutorlib.grading.rules import Scheme
from tutorlib.grading.workers import own_questions
from tutorlib.progress_bar import with_progress
from tutorlib.syllabus.finding import find_syllabus
from tutorlib.writing import write_whole

STUDIES_REFITTED = 12  # of each analysis, to see whether its key has changed


@dataclass(frozen=True)
class Setting:
    assignment: Assignment
    n_new: int
    lent: set[str]  # questions for which late students took a classmate's variant
    uploads: list[Path]


def choose(chosen: Sequence[str]) -> list[Definition]:
    """The questions meant by parts, lesson numbers, question names and Python files."""
    definitions = [definition for each in chosen for definition in _meant_by(each)]
    for name, count in Counter([*FIXED_COLUMNS, *(d.name for d in definitions)]).items():
        if count > 1:
            raise TutorlibError(f"The name {name!r} is used twice. Each question needs its own.")
    return definitions


def _meant_by(choice: str) -> list[Definition]:
    parts = find_syllabus().parts
    if choice.endswith(".py"):
        found = own_questions([choice])
    elif choice in parts or choice.isdecimal():
        numbers = (
            [each.number for each in parts[choice].lessons] if choice in parts else [int(choice)]
        )
        found = list(filter(_is_marked, bank.definitions(numbers)))
    else:
        found = [bank.find(choice)]
    if not found:
        raise TutorlibError(f"There are no questions in {choice!r}. See `tutorlib assign --list`.")
    return found


def _is_marked(definition: Definition) -> bool:
    return definition.is_analysis or any(part["points"] for part in definition.variant()["parts"])


def set_assignment(
    folder: Path,
    roster: Sequence[Student],
    chosen: Sequence[str],
    title: str | None = None,
    secret: str | None = None,
    same_class: bool = False,
) -> Setting:
    """Make an assignment in `folder`, or add students to the one that is there."""
    if (folder / KEY_FILE).exists():
        assignment, definitions = _resume(folder, chosen)
        if not same_class and assignment.is_another_class(roster):
            raise TutorlibError(
                f"{folder} was set for other students: at least half of them are not on this "
                "roster. For a new class, give --out a new folder. To add to this one, give --add."
            )
        _require_same_key(assignment, definitions, folder, chosen)
        assignment.title = title or assignment.title
    else:
        assignment, definitions = _begin(folder, chosen, title)
        assignment.secret = secret or assignment.secret
    n_before = len(assignment.students)
    lent = assignment.enrol(roster, {each.name: each for each in definitions}, chosen)
    if not assignment.students:
        raise TutorlibError("The roster has no students.")
    assignment.keep_titles(find_syllabus().titles)
    assignment.save(folder)  # before any handout, so that none can exist without its key
    for student in with_progress(assignment.students.values(), "Writing notebooks"):
        name = f"{student['file']}.ipynb"
        if not (folder / "handouts" / name).exists():
            write_whole(folder / "handouts" / name, student_notebook(assignment, student))
        for file in assignment.files_of(student):
            if not (path := folder / "handouts" / f"{student['file']}-{file['name']}").exists():
                write_whole(path, file["csv"].encode())
        if not (folder / "solutions" / name).exists():
            solution = student_notebook(assignment, student, model_answer, worked=True)
            write_whole(folder / "solutions" / name, solution)
    uploads = pack_handouts(assignment, folder)
    return Setting(assignment, len(assignment.students) - n_before, lent, uploads)


def _require_same_key(
    assignment: Assignment, definitions: Sequence[Definition], folder: Path, chosen: Sequence[str]
) -> None:
    """Otherwise late students would be marked by one key, and the rest by another."""
    by_name = {definition.name: definition for definition in definitions}
    for question in assignment.questions:
        stock, definition = question["variants"], by_name.get(question["name"])
        if definition and definition.is_analysis:
            stock = stock[:STUDIES_REFITTED]
        if definition and changed_answers(stock, corrected(stock, definition)):
            files = " ".join(each for each in chosen if each.endswith(".py"))
            raise TutorlibError(
                f"The answer to {definition.name} has changed since it was set. To correct it for "
                f"everyone, first run: tutorlib adjust {folder} --rekey "
                f"{definition.name if definition.in_book else files}"
            )


def rekey(scheme: Scheme, chosen: Sequence[str], folder: Path) -> dict[str, int]:
    """Take these questions' present answers. Returns how many variants of each had another."""
    assignment, counts = scheme.assignment, {}
    stocks = {question["name"]: question["variants"] for question in assignment.questions}
    for definition in (d for each in chosen for d in _to_rekey(scheme, each)):
        stock = stocks[definition.name]
        found = corrected(stock, definition, chosen)
        if len(found) < len(stock):
            raise TutorlibError(
                f"{definition.name} no longer asks what {len(stock) - len(found)} of its "
                f"{len(stock)} variants asked. Keep its wording, options and values as they were "
                "handed out. If the question itself was at fault, use --forgive."
            )
        counts[definition.name] = changed_answers(stock, found)
        stock[:] = [found[position] for position in range(len(stock))]
    outputs = Outputs(folder)
    outputs.write(KEY_FILE, assignment.as_json(), always_keep=True)
    for student in with_progress(assignment.students.values(), "Writing solutions"):
        solution = student_notebook(assignment, student, model_answer, worked=True)
        outputs.write(f"solutions/{student['file']}.ipynb", solution.decode())
    outputs.close()
    return counts


def _to_rekey(scheme: Scheme, choice: str) -> list[Definition]:
    if choice.endswith(".py"):
        found = [each for each in own_questions([choice]) if each.name in scheme.labels]
        if not found:
            raise TutorlibError(f"None of the questions in {choice} is in this assignment.")
        return found
    label = scheme.labels_of(choice)[0]
    name = next(name for name, labels in scheme.labels.items() if label in labels)
    try:
        return [bank.find(name)]
    except TutorlibError:
        raise TutorlibError(f"No lesson here has {name}. Give --rekey its .py file.") from None


def _begin(
    folder: Path, chosen: Sequence[str], title: str | None
) -> tuple[Assignment, list[Definition]]:
    if not chosen:
        raise TutorlibError("Choose the questions, with --part or --questions.")
    if any(folder.glob("handouts/*")):
        raise TutorlibError(
            f"{folder} has handouts but not their key, {KEY_FILE}. "
            "Restore that file, or give --out a new folder."
        )
    definitions = choose(chosen)
    questions = [SetQuestion(name=definition.name, variants=[]) for definition in definitions]
    assignment = Assignment(title or folder.resolve().name, _brief(chosen), questions)
    order, asked = list(find_syllabus().lessons), {definition.lesson for definition in definitions}
    assignment.taught = order[: max((i + 1 for i, n in enumerate(order) if n in asked), default=0)]
    return assignment, definitions


def _resume(folder: Path, chosen: Sequence[str]) -> tuple[Assignment, list[Definition]]:
    assignment = Assignment.load(folder)
    if chosen and _brief(chosen) != assignment.chosen:
        raise TutorlibError(
            f"{folder} already holds an assignment on {' '.join(assignment.chosen)}, and its "
            "questions cannot change. For other questions, give --out a new folder."
        )
    return assignment, bank.definitions() + own_questions(chosen)


def _brief(chosen: Sequence[str]) -> list[str]:
    """A choice without its folders, which differ from one machine to the next."""
    return [Path(each).name for each in chosen]
