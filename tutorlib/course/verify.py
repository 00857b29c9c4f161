"""Runs a lesson once, under strict nbval, and checks its prose in the same kernel."""

import ast
import json
import math
import subprocess
import sys
import textwrap
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tutorlib.course import material, notebooks, prose
from tutorlib.course.pictures import look_the_same
from tutorlib.course.refresh import pngs
from tutorlib.syllabus.finding import find_syllabus


@dataclass
class Verification:
    problems: list[str] = field(default_factory=list)
    numbers: list[tuple[str, float]] = field(default_factory=list)  # as printed, and as computed
    # Apart from the problems, since another version of matplotlib may draw the same data otherwise.
    stale_figures: list[str] = field(default_factory=list)
    seconds: float = 0.0
    skipped: str = ""


def verify(page: Path) -> Verification:
    """Check a notebook's outputs and numbers, or a Markdown page's numbers."""
    notebooks.read(page)  # refuses what is not a notebook, with a plain message
    page = page.resolve()
    syllabus = find_syllabus(page.parent)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if page in material.listed(syllabus):  # it must run on what learners get
            page = material.gather(syllabus, Path(folder)) / material.place(page, syllabus)
        report = Path(folder, "verification.json")
        # nbval is a pytest plugin, and one pytest cannot run inside another.
        done = subprocess.run(
            [sys.executable, "-m", __name__, page, report],
            cwd=folder,
            env=notebooks.kernel_environment(),
            capture_output=True,
            text=True,
        )
        if not report.exists():
            return Verification([f"{page.name} could not be checked:\n{done.stdout}{done.stderr}"])
        return Verification(**json.loads(report.read_text()))


class Run:
    """One page's check. For a notebook it is also the pytest plugin that follows nbval's cells."""

    def __init__(self, page: Path) -> None:
        self.page = page
        self.notebook = notebooks.read(page)
        kinds = [cell.cell_type for cell in self.notebook.cells]
        self.code_cells = [index for index, kind in enumerate(kinds) if kind == "code"]
        self.prose = prose.Prose(
            {i: self.notebook.cells[i].source for i, kind in enumerate(kinds) if kind == "markdown"}
        )
        self.verification = Verification()
        self.crashed = False

    def report(self, cell: int, problem: str) -> None:
        place = notebooks.where(self.notebook, cell)
        self.verification.problems.append(f"{self.page.name}, {place}:\n  {problem}")

    def run_setup(self) -> None:
        """A page with no code cells computes its numbers in `<!-- setup: ... -->` comments."""
        namespace: dict[str, Any] = {}
        for cell in self.notebook.cells:
            for comment in prose.COMMENT.finditer(cell.source):
                if comment["kind"] == "setup:":
                    exec(textwrap.dedent(comment["body"]), namespace)
        self.prose.evaluate_before(
            math.inf, lambda tag, is_given: prose.evaluate(tag, namespace, is_given)
        )

    def run_nbval(self) -> None:
        import pytest

        run = self

        class Plugin:
            @pytest.hookimpl(wrapper=True)
            def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
                if call.when == "call" or call.excinfo:
                    run.after_cell(item, call)
                return (yield)

        options = ["--nbval", "--nbval-current-env", "--noconftest", "-p", "no:cacheprovider"]
        Path("pytest.ini").touch()
        status = pytest.main([*options, "-c", "pytest.ini", str(self.page)], plugins=[Plugin()])
        if status and not (self.verification.problems or self.verification.skipped):
            raise SystemExit(status)

    def after_cell(self, item: Any, call: Any) -> None:
        """`item` is nbval's record of a code cell, and `call` pytest's of how it went."""
        self.verification.seconds += call.duration
        errors = [output for output in item.test_outputs or [] if output.output_type == "error"]
        if errors and errors[0].ename == notebooks.NO_DATA:
            self.verification.skipped = errors[0].evalue
        elif call.excinfo:
            error = call.excinfo.value
            detail = notebooks.without_colour(getattr(error, "inner_traceback", None) or "")
            advice = "" if errors else "\n  If the new output is right, run `tutorlib refresh`."
            if "FileNotFoundError" in detail:
                advice = "\n  Learners get only the files that the manifest lists under `files`."
            self.report(self.code_cells[item.cell_num], f"{error}\n{detail[-3000:]}{advice}")
        else:
            self.compare_figures(self.code_cells[item.cell_num], item.test_outputs or [])
        if errors or call.when != "call" or not item.parent.kernel.is_alive():
            self.crashed = True
            item.session.shouldstop = "Later cells depend on this one."
            return
        next_code_cell = [*self.code_cells, math.inf][item.cell_num + 1]
        self.prose.evaluate_before(
            next_code_cell, lambda tag, is_given: in_kernel(item.parent.kernel.kc, tag, is_given)
        )

    def compare_figures(self, cell: int, outputs: list[Any]) -> None:
        """nbval passes over pictures."""
        stored, drawn = pngs(self.notebook.cells[cell].outputs), pngs(outputs)
        if len(stored) != len(drawn) or not all(map(look_the_same, stored, drawn)):
            self.verification.stale_figures.append(
                f"{self.page.name}, {notebooks.where(self.notebook, cell)}:\n"
                "  The stored figure is not the one that the code draws. Run `tutorlib refresh`."
            )

    def finish(self) -> Verification:
        if not self.crashed:
            findings = self.prose.findings()
            self.verification.numbers = findings.numbers
            for cell, problem in findings.problems:
                self.report(cell, problem)
        return self.verification


def in_kernel(client: Any, tag: str, is_given: bool) -> str:
    module = f"__import__('importlib').import_module({prose.__name__!r})"
    expression = f"{module}.evaluate({tag!r}, globals(), {is_given})"
    reply = client.execute(
        "", silent=True, user_expressions={"tag": expression}, reply=True, timeout=600
    )
    return ast.literal_eval(reply["content"]["user_expressions"]["tag"]["data"]["text/plain"])


if __name__ == "__main__":
    this_run = Run(Path(sys.argv[1]))
    if this_run.code_cells:
        this_run.run_nbval()
    else:
        this_run.run_setup()
    Path(sys.argv[2]).write_text(json.dumps(asdict(this_run.finish())))
