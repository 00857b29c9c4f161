"""A simulated class, for trying the grader. Its students err in the ways that questions name."""

import json
import random
import zipfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from tutorlib.errors import TutorlibError
from tutorlib.exercises.scoring import Answer
from tutorlib.exercises.variant import Part, signature
from tutorlib.grading.assignment import Assignment
from tutorlib.grading.files import csv_text
from tutorlib.grading.notebooks import model_answer, student_notebook
from tutorlib.grading.roster import MOST_STUDENTS, read_roster
from tutorlib.grading.setting import set_assignment
from tutorlib.progress_bar import with_progress
from tutorlib.writing import write_whole

FEWEST_STUDENTS = 7  # one for each mishap, one whose handout is taken, and one more


def make_example_class(folder: Path, n_students: int, chosen: Sequence[str]) -> Assignment:
    """Write roster.csv, the assignment in homework/, and submissions.zip."""
    if not FEWEST_STUDENTS <= n_students <= MOST_STUDENTS:
        raise TutorlibError(
            f"The class needs from {FEWEST_STUDENTS} to {MOST_STUDENTS:,} students."
        )
    if any(folder.glob("*")):
        raise TutorlibError(f"{folder} is not empty. Name a new folder for the example class.")
    write_roster(folder / "roster.csv", n_students)
    roster = read_roster(folder / "roster.csv")
    title = "Example homework (simulated class)"
    assignment = set_assignment(folder / "homework", roster, chosen, title, "example").assignment
    write_submissions(folder / "submissions.zip", assignment)
    return assignment


def write_roster(path: Path, n_students: int) -> None:
    rows = [["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]]
    for n in range(1, n_students + 1):
        rows.append([f"Student {n}", str(4999 + n), f"{1000 + n:06d}", f"s{n}", "Simulated"])
    write_whole(path, csv_text(rows).encode())


def write_submissions(path: Path, assignment: Assignment) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in _submissions(assignment):
            archive.writestr(name, content)


def _submissions(assignment: Assignment) -> Iterator[tuple[str, bytes]]:
    """Files named as Canvas names them. The second to sixth students each have a mishap."""
    students = with_progress(assignment.students.values(), "Simulating answers")
    for index, student in enumerate(students):
        rng = random.Random(index)
        answerer = partial(simulated_answer, skill=rng.betavariate(5, 2), rng=rng)
        content = student_notebook(assignment, student, answerer)
        account = f"student{index + 1}_{'LATE_' * (index == 5)}{5000 + index}"
        if index == 1:
            continue
        if index == 2:
            content = content[: len(content) // 2]
        elif index == 3:
            classmate = next(iter(assignment.students.values()))
            content = student_notebook(assignment, classmate, answerer)
        elif index == 4:
            notebook = json.loads(content)
            cell = next(
                cell for cell in notebook["cells"] if "Recorded" in str(cell.get("outputs"))
            )
            cell["source"] = "np.log(2)\n" + cell["source"]
            content = json.dumps(notebook).encode()
        yield f"{account}_{90_000 + index}_homework.ipynb", content


def simulated_answer(part: Part, skill: float, rng: random.Random) -> tuple[str, Answer]:
    """Right with probability `skill`; else mostly a named mistake, the first ones more often."""
    wrong = [outcome["match"] for outcome in part["outcomes"][1:] if outcome["match"]]
    if not wrong or rng.random() < skill:
        return model_answer(part)
    if rng.random() < 0.12:
        return "", Answer()
    (value,) = rng.choices(wrong, weights=[0.4**rank for rank in range(len(wrong))])
    if part["kind"] == "function":
        code = f"results = iter({value})\n\n\n{signature(part)}\n    return next(results)"
        return code, Answer(value)
    if part["kind"] == "number":
        slip = rng.uniform(0.5, 1.5) if rng.random() < 0.2 else 1
        value = float(f"{slip * sum(value[0]) / 2:.5g}")
    return f"answer = {json.dumps(value)}", Answer(value)
