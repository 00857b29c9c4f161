"""What runs inside a student's handout. It stores each answer in its cell's output.

Handouts in students' hands call these methods, and graders read these records: neither may change.
"""

import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from tutorlib.errors import TutorlibError
from tutorlib.exercises import scoring, study_file
from tutorlib.exercises.scoring import Answer
from tutorlib.grading import cell_text, definitions
from tutorlib.grading.records import (
    FORMAT,
    RECORD_TYPE,
    Cell,
    by_label,
    labels_in,
    read_contents,
)


@dataclass(frozen=True)
class Handout:
    """Records one student's answers. It does not know which are right."""

    assignment: str
    student: str
    format: int = FORMAT
    ran: dict[str, tuple[float, Cell]] = field(default_factory=dict, repr=False)  # by label

    def number(self, label: str, answer: object, unit: str = "") -> None:
        self._show(label, self._read(label, answer, partial(scoring.read_quantity, unit=unit)))

    def probability(self, label: str, answer: object) -> None:
        read = self._read(label, answer, scoring.read_quantity)
        advice = "\nA probability is at most 1, so check this." if (read.value or 0) > 1 else ""
        self._show(label, read, advice=advice)

    def choice(self, label: str, answer: object, letters: str) -> None:
        self._show(label, self._read(label, answer, partial(scoring.read_choice, letters=letters)))

    def text(self, label: str, answer: object) -> None:
        self._show(label, self._read(label, answer, scoring.read_text))

    def function(
        self, label: str, answer: Callable[..., Any], inputs: Sequence[Sequence[Any]]
    ) -> None:
        self._show(label, scoring.call_on_inputs(answer, inputs), inputs)

    def study(self, name: str, csv: str) -> None:
        """Save an analysis's table beside the notebook."""
        print(f"Your study is in {study_file.save({'name': name, 'csv': csv}, Path())}.")

    def check(self, labels: str) -> None:
        """Say what the grader will find, from the saved file and the cells that have run since."""
        saved_at, saved = self._saved_cells()
        newer = {label: cell for label, (at, cell) in self.ran.items() if at > saved_at}
        cells = [cell for cell in saved if not labels_in(cell) & newer.keys()]
        cells += newer.values()
        found = read_contents({"metadata": {"tutorlib": self._stamp}, "cells": cells})
        attempts = by_label(found.records)
        states: dict[str, list[str]] = {}
        for label in labels.split():
            if any(record.edited for record in attempts[label]):
                state = "Stale, since the cell has changed. Run it again"
            elif label in found.unrecorded:
                state = "Not recorded. Run the cell, and mend any error"
            elif not attempts[label]:
                state = "Missing"
            else:
                state = "Cannot be marked" if attempts[label][-1].problem else "Recorded"
            states.setdefault(state, []).append(label)
        for state, some in states.items():
            print(f"{state}: {', '.join(some)}.")
        if saved:
            print("Save before you check, and again before you hand in.")
        else:
            print("This covers only the cells that you have run. Save before you hand in.")

    def output(self, label: str, answer: Answer, source: str | None, inputs: Any) -> dict[str, Any]:
        """A cell's output. It keeps the code that ran, so that later edits can be noticed."""
        if answer.problem:
            text = f"This cannot be marked. {answer.problem}"
        elif answer.attempted:
            text = f"Recorded: {scoring.answer_text(answer)}"
        else:
            text = "Not answered yet."
        record = {**self._stamp, "label": label, **vars(answer), "inputs": inputs, "source": source}
        return {"text/plain": text, RECORD_TYPE: record}

    def carry_on(self, result: Any) -> None:
        """Let "Run All" pass a cell that failed. Its error has been shown already."""
        if result is None or result.success or isinstance(result.error_in_exec, KeyboardInterrupt):
            return
        result.error_before_exec = result.error_in_exec = None
        source = result.info.raw_cell
        for label in cell_text.recorded_labels(source):
            self.ran[label] = time.time(), {"source": source}

    @property
    def _stamp(self) -> dict[str, Any]:
        return {"format": self.format, "assignment": self.assignment, "student": self.student}

    def _read(self, label: str, given: object, read: Callable[[object], Answer]) -> Answer:
        """The variable's value or, failing that, a plain answer typed elsewhere in the cell."""
        answer = read(given)
        if answer.value is None and self.format > 1:
            text = cell_text.plain_answer(_running_source() or "", label)
            return answer if text is None else read(text)
        return answer

    def _show(self, label: str, answer: Answer, inputs: Any = None, advice: str = "") -> None:
        from IPython.display import display

        source = _running_source()
        bundle = self.output(label, answer, source, inputs)
        bundle["text/plain"] += advice
        bundle[RECORD_TYPE]["time"] = time.time()
        self.ran[label] = time.time(), {"source": source or "", "outputs": [{"data": bundle}]}
        # Kept out of `ran`, since the check may find older cells in the saved file.
        uses = definitions.used_by(source, _ran_before()) if source and self.format > 1 else {}
        display(bundle | {RECORD_TYPE: bundle[RECORD_TYPE] | {"uses": uses}}, raw=True)

    def _saved_cells(self) -> tuple[float, list[Cell]]:
        """When this handout was last saved, and its cells then. JupyterLab names the file."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            path = Path(os.environ["JPY_SESSION_NAME"])
            notebook = json.loads(path.read_bytes())
            if read_contents(notebook).owner == (self.assignment, self.student):
                cells = [cell | {"source": "".join(cell["source"])} for cell in notebook["cells"]]
                return path.stat().st_mtime, cells
        return 0, []


def _running_source() -> str | None:
    from IPython import get_ipython

    request = getattr(get_ipython(), "parent_header", None) or {}
    return request.get("content", {}).get("code")


def _ran_before() -> list[str]:
    from IPython import get_ipython

    return getattr(getattr(get_ipython(), "history_manager", None), "input_hist_raw", [])


def handout(assignment: str, student: str, format: int = 1) -> Handout:
    """The recorder that the first cell of a handout sets up. `assign` writes this call for you.

    assignment: the assignment's id.
    student: whose handout it is.
    format: the version of the handout's layout.

    Returns the recorder, which the handout's other cells give their answers to.

    >>> tl.handout("week-1", "s001")
    """
    from IPython import get_ipython

    if format > FORMAT:
        raise TutorlibError("This handout needs a newer tutorlib. Upgrade, then run it again.")
    recorder = Handout(assignment, student, format)
    if shell := get_ipython():
        for callback in list(shell.events.callbacks["post_run_cell"]):
            if isinstance(getattr(callback, "__self__", None), Handout):  # the cell ran before
                shell.events.unregister("post_run_cell", callback)
        shell.events.register("post_run_cell", recorder.carry_on)
    return recorder
