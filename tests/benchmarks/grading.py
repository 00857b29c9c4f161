"""Time `tutorlib assign`, `grade` and `quiz`, and `nbgrader autograde` on the same questions.

    python tests/benchmarks/grading.py [--sizes 300 3000] [--nbgrader 3] [--questions ...]

Every submission is simulated. nbgrader marks the export of the same assignment. Its time per
submission leaves out its start-up, which is measured on a course with nothing submitted; ours
includes start-up, the feedback pages and the class report. Needs Linux or macOS.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tutorlib.grading import nbgrader_export
from tutorlib.grading.assignment import Assignment, labelled_parts
from tutorlib.grading.example import simulated_answer, write_roster

SIMULATE = """
from pathlib import Path
from tutorlib.grading.example import Assignment, write_submissions
write_submissions(Path("submissions.zip"), Assignment.load(Path("homework")))
"""


def measure(folder, *arguments, check=True):
    """A Python command's seconds on the clock, seconds of CPU and peak megabytes."""
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, *map(str, arguments)], cwd=folder, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if check and status:
        sys.exit(f"This failed: {arguments}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def time_command(folder, *arguments):
    clock, cpu, peak = measure(folder, "-m", "tutorlib", *arguments)
    print(
        f"{arguments[0]:>6} {folder.name:>5}: {clock:6.1f} s, {cpu:6.1f} s of CPU, {peak:4.0f} MB"
    )


def time_nbgrader(assignment, course, n_submissions):
    """Seconds on the clock and of CPU for each submission."""
    nbgrader_export.export(assignment, course, "homework")
    measure(course, "-m", "nbgrader", "generate_assignment", "homework")
    start_up = measure(course, "-m", "nbgrader", "autograde", "homework", check=False)
    for student in range(n_submissions):
        notebook = json.loads((course / "release/homework/homework.ipynb").read_bytes())
        cells, rng = {cell["id"]: cell for cell in notebook["cells"]}, random.Random(student)
        for number, question in enumerate(assignment.questions, start=1):
            for label, part in labelled_parts(number, question["variants"][0]).items():
                code = simulated_answer(part, 0.7, rng)[0]
                cells[f"answer-{label}"]["source"] = code.replace("answer =", f"answer_{label} =")
        folder = course / "submitted" / f"s{student}" / "homework"
        folder.mkdir(parents=True)
        (folder / "homework.ipynb").write_text(json.dumps(notebook))
    whole = measure(course, "-m", "nbgrader", "autograde", "homework")
    assert len(list(course.glob("autograded/*/homework/*.ipynb"))) == n_submissions
    return [(whole[i] - start_up[i]) / n_submissions for i in (0, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[300])
    parser.add_argument("--nbgrader", type=int, default=0, help="how many submissions it marks")
    parser.add_argument("--questions", nargs="+", default=["logistic"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        choice = ["--questions", *args.questions]
        for size in args.sizes:
            folder = Path(temporary) / str(size)
            write_roster(folder / "roster.csv", size)
            time_command(folder, "assign", "roster.csv", *choice, "--out", "homework")
            measure(folder, "-c", SIMULATE)  # apart, or its memory would count as the grader's
            time_command(folder, "grade", "homework", "submissions.zip")
        time_command(folder, "quiz", *choice, "--format", "moodle")
        assignment, key = Assignment.load(folder / "homework"), folder / "homework/assignment.json"
        print(
            f"{len(assignment.questions)} questions; the key is {key.stat().st_size / 1e6:.0f} MB"
        )
        if args.nbgrader:
            clock, cpu = time_nbgrader(assignment, Path(temporary) / "nbgrader", args.nbgrader)
            print(f"nbgrader: {clock:.2f} s, {cpu:.2f} s of CPU for each submission")


if __name__ == "__main__":
    main()
