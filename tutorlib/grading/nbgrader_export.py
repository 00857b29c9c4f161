"""The assignment as an nbgrader source notebook, whose hidden tests use our own scoring."""

from pathlib import Path
from pprint import pformat
from typing import Any

from tutorlib.exercises.variant import Part, signature
from tutorlib.grading import notebooks
from tutorlib.grading.assignment import Assignment, labelled_parts
from tutorlib.grading.cell_text import HINTS
from tutorlib.grading.files import file_stem
from tutorlib.grading.notebooks import code_cell, markdown_cell
from tutorlib.grading.records import Cell
from tutorlib.writing import write_whole


def export(assignment: Assignment, course: Path, name: str) -> Path:
    """Write course/source/NAME/NAME.ipynb, unless it is there.

    nbgrader releases one notebook to a whole class, so everyone gets the same variant.
    """
    stem = file_stem(name, set()).replace("+", "-")  # nbgrader forbids a plus sign
    path = course / "source" / stem / f"{stem}.ipynb"
    if path.exists():
        return path
    cells = [
        _tagged(markdown_cell("title", f"# {notebooks.literal(assignment.title)}"), locked=True),
        _tagged(code_cell("set-up", notebooks.IMPORTS), locked=True),
    ]
    for number, question in enumerate(assignment.questions, start=1):
        variant = question["variants"][0]
        cells.append(_tagged(notebooks.question_cell(number, variant), locked=True))
        if file := variant.get("file"):  # nbgrader releases whatever lies beside the notebook
            write_whole(path.with_name(file["name"]), file["csv"].encode())
            cells.append(notebooks.work_cell(number, file))
        for label, part in labelled_parts(number, variant).items():
            cells.append(_tagged(notebooks.prompt_cell(label, part), locked=True))
            cells += _answer_cells(label, part)
    write_whole(path, notebooks.notebook_bytes(cells))
    return path


def _answer_cells(label: str, part: Part) -> list[Cell]:
    if part["kind"] == "open":
        words = markdown_cell(f"answer-{label}", part["solution"])
        return [_tagged(words, solution=True, grade=True, points=part["points"])]
    code = notebooks.model_answer(part)[0]
    if part["kind"] == "function":
        name, task = part["function"], f"Write the function that starts  {signature(part)}"
    else:
        name, task = f"answer_{label}", f"Set answer_{label} to {HINTS[part['kind']]}."
        code = code.replace("answer", name, 1)
    answer = f"# {task}\n### BEGIN SOLUTION\n{code}\n### END SOLUTION"
    test = (
        f"# This cell marks {name}.\n### BEGIN HIDDEN TESTS\n"
        "from tutorlib.exercises.scoring import require_correct\n\n"
        f"require_correct({pformat(part)}, {name})\n### END HIDDEN TESTS"
    )
    return [
        _tagged(code_cell(f"answer-{label}", answer), solution=True),
        _tagged(code_cell(f"test-{label}", test), grade=True, locked=True, points=part["points"]),
    ]


def _tagged(cell: Cell, **roles: Any) -> Cell:
    plain = dict.fromkeys(["grade", "solution", "locked", "task"], False)
    cell["metadata"]["nbgrader"] = plain | roles | {"grade_id": cell["id"], "schema_version": 3}
    return cell
