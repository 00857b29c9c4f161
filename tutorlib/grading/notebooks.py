"""The notebooks of an assignment: a student's handout, and the same with answers filled in."""

import json
import re
from collections.abc import Callable
from itertools import count
from typing import Any

from tutorlib.exercises.scoring import Answer
from tutorlib.exercises.variant import (
    Part,
    StudyFile,
    Variant,
    part_solution,
    part_wording,
    starter,
)
from tutorlib.grading.assignment import Assignment, Enrolled, labelled_parts, owner_name
from tutorlib.grading.cell_text import HINTS
from tutorlib.grading.recording import Handout
from tutorlib.grading.records import FORMAT, Cell
from tutorlib.grading.roster import name_and_id

# Given a part, the code that a student typed for it and the answer that this code records.
Answerer = Callable[[Part], tuple[str, Answer]]

IMPORTS = "import math\n\nimport numpy as np\n\nimport tutorlib as tl"
INSTRUCTIONS = """\
These questions have your own numbers, so a classmate's answers may differ from yours.

1. In each answer cell, replace the three dots with your answer. A plain number, a letter or words
   in quotes count as you type them, so for those you need not run anything.
2. A calculation or a function counts once it has run. Run the first code cell, then the answer
   cell, which should say **Recorded**. If you change it, run it again.
3. Save the notebook, and hand in this file. Its name does not matter.

Keep at least three significant figures in intermediate steps. Add cells of your own if you wish.
Where `tutorlib` is missing, as in Colab, first run `%pip install git+ADDRESS` in a new cell, with
the address of the course's repository, which your instructor has."""
CHECK = """\
## Before you hand in

Save the notebook. If you can run code, run this cell to see what is recorded, missing or stale."""


def markdown_cell(cell_id: str, text: str) -> Cell:
    return {"cell_type": "markdown", "id": cell_id, "metadata": {}, "source": text}


def code_cell(cell_id: str, source: str) -> Cell:
    unrun: Cell = {"cell_type": "code", "execution_count": None, "outputs": []}
    return markdown_cell(cell_id, source) | unrun


def notebook_bytes(cells: list[Cell], **metadata: Any) -> bytes:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata |= {"kernelspec": kernel, "language_info": {"name": "python"}}
    notebook = {"metadata": metadata, "nbformat": 4, "nbformat_minor": 5, "cells": cells}
    return json.dumps(notebook, ensure_ascii=False).encode(errors="replace")


def literal(text: str) -> str:
    """Text that Markdown will show as it is."""
    marked = re.sub(r"[\\`*_{}\[\]<>&#|~$:@!]", lambda mark: f"&#{ord(mark[0])};", text)
    return " ".join(marked.split())


def question_cell(number: int, variant: Variant) -> Cell:
    points = sum(part["points"] for part in variant["parts"])
    worth = f"{points:g} point{'' if points == 1 else 's'}" if points else "not marked"
    heading = f"## {number}. {variant['title']} ({worth})"
    return markdown_cell(f"question-{number}", f"{heading}\n\n{variant['intro']}".strip())


def _study_cell(number: int, file: StudyFile) -> Cell:
    """The table travels inside the handout, so that the two cannot be parted or mismatched."""
    call = f"handout.study({file['name']!r}, {file['csv']!r})"
    cell = code_cell(f"study-{number}", f"# Run this cell to save your study as a file.\n{call}")
    cell["metadata"] = {"deletable": False, "editable": False, "jupyter": {"source_hidden": True}}
    return cell


def work_cell(number: int, file: StudyFile) -> Cell:
    load = f'import pandas as pd\n\ndata = pd.read_csv("{file["name"]}")'
    return code_cell(f"work-{number}", f"{load}\n# Analyse it here, or open the file elsewhere.\n")


def prompt_cell(label: str, part: Part) -> Cell:
    return markdown_cell(f"prompt-{label}", part_wording(label.lstrip("0123456789"), part))


def model_answer(part: Part) -> tuple[str, Answer]:
    """The code of a right answer, and what it records."""
    if part["kind"] == "function":
        return part["answer"], Answer(part["outcomes"][0]["match"])
    text = part["answer"] or "See the model answer below."
    if part["kind"] == "number":
        return f"answer = {text}", Answer(float(text))
    return f'answer = "{text}"', Answer(text)


def _blank(part: Part) -> str:
    kind = part["kind"]
    return starter(part) if kind == "function" else f"answer = ...  # {HINTS[kind]}"


def _recording_line(label: str, part: Part) -> str:
    answer = f"answer_{label}"
    match part["kind"]:
        case "function":
            inputs = "".join(f"    {tuple(arguments)},\n" for arguments in part["inputs"])
            return (
                f'\ninputs = [\n{inputs}]\nhandout.function("{label}", {part["function"]}, inputs)'
            )
        case "choice":
            return f'handout.choice("{label}", {answer}, "{"".join(part["options"])}")'
        case "open":
            return f'handout.text("{label}", {answer})'
    if part["probability"]:
        return f'handout.probability("{label}", {answer})'
    unit = f", unit={json.dumps(part['unit'], ensure_ascii=False)}" if part["unit"] else ""
    return f'handout.number("{label}", {answer}{unit})'


def student_notebook(
    assignment: Assignment,
    student: Enrolled,
    answerer: Answerer | None = None,
    *,
    worked: bool = False,
) -> bytes:
    """A handout. With `answerer` its cells are filled in and run; `worked` adds the solutions."""
    stamp = _identity(assignment, student) | ({"solution": True} if worked else {})
    return notebook_bytes(handout_cells(assignment, student, answerer, worked), tutorlib=stamp)


def _identity(assignment: Assignment, student: Enrolled) -> dict[str, object]:
    return {"assignment": assignment.id, "student": owner_name(student), "format": FORMAT}


def handout_cells(
    assignment: Assignment,
    student: Enrolled,
    answerer: Answerer | None = None,
    worked: bool = False,
) -> list[Cell]:
    identity = _identity(assignment, student)
    recorder, labels = Handout(assignment.id, owner_name(student)), []
    who = literal(name_and_id(student))
    instructions = f"Handout **{student['handout']}**.\n\n{INSTRUCTIONS}"
    opening = f"Worked solution for **{who}**." if worked else instructions
    arguments = ", ".join(f"{name}={json.dumps(value)}" for name, value in identity.items())
    cells = [
        markdown_cell("title", f"# {literal(assignment.title)}\n\n{opening}"),
        code_cell("set-up", f"{IMPORTS}\n\nhandout = tl.handout({arguments})"),
    ]
    cells[1]["metadata"] = {"deletable": False, "editable": False}
    runs = count(1)
    for number, variant in enumerate(assignment.variants_of(student), start=1):
        cells.append(question_cell(number, variant))
        if file := variant.get("file"):
            cells += [_study_cell(number, file), work_cell(number, file)]
        for label, part in labelled_parts(number, variant).items():
            code, answer = answerer(part) if answerer else ("", Answer())
            gap = "\n\n" if part["kind"] == "function" else "\n"
            code = re.sub(r"^answer =", f"answer_{label} =", code or _blank(part))
            source = code + gap + _recording_line(label, part)
            labels.append(label)
            cell = code_cell(f"answer-{label}", source)
            if answerer:
                data = recorder.output(label, answer, source, part.get("inputs"))
                cell["outputs"] = [{"output_type": "display_data", "data": data, "metadata": {}}]
                cell["execution_count"] = next(runs)
            cells += [prompt_cell(label, part), cell]
            if worked:
                cells.append(markdown_cell(f"solution-{label}", part_solution(part)))
    check = f'handout.check("{" ".join(labels)}")'
    cells += [markdown_cell("before-handing-in", CHECK), code_cell("check", check)]
    return cells
