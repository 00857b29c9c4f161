"""Where notebooks really run: --run, a student in JupyterLab, and nbgrader."""

import csv
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec

import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow  # these start kernels or other processes


def with_code(notebook, source, at):
    cell = {"cell_type": "code", "id": "own", "metadata": {}, "outputs": [], "source": source}
    notebook["cells"].insert(at, cell)
    return notebook


def test_code_runs_only_when_asked_and_only_without_answers(course, capsys):
    def leaving_a_trace(student):
        trace = str(course.root / f"ran-{student}")
        source = f"import os\nopen({trace!r}, 'w').write(os.getcwd())\n1 / 0"
        return with_code(course.notebook(student), source, 0)

    course.submit("a.ipynb", course.cleared(leaving_a_trace("007")))
    course.submit("b.ipynb", leaving_a_trace("b22"))
    assert course.grade()["007"]["status"] == "not-run"
    assert not list(course.root.glob("ran-*"))

    row = course.grade("--run")["007"]
    assert (row["score"], row["status"]) == ("4", "graded")
    assert "executes the students' code" in capsys.readouterr().out
    (trace,) = course.root.glob("ran-*")
    assert trace.name == "ran-007"
    assert "tutorlib-" in trace.read_text()

    trace.unlink()
    assert course.grade()["007"] == row
    assert not trace.exists()


@pytest.mark.parametrize(
    ("source", "seconds", "note"),
    [
        ("import time\nwhile True: print('x'); time.sleep(0.001)", "2", "stopped after 2 s"),
        ("import os; os._exit(1)", "60", "kernel died"),
    ],
    ids=["endless", "crash"],
)
def test_a_run_that_fails_costs_nobody_else(course, source, seconds, note):
    course.submit("a.ipynb", with_code(course.cleared(course.notebook("007")), source, 0))
    course.submit("b.ipynb", course.notebook("b22"))
    rows = course.grade("--run", "--timeout", seconds)
    assert (rows["007"]["score"], rows["007"]["status"]) == ("3", "run-failed")
    assert note in rows["007"]["notes"]
    assert rows["b22"]["score"] == "4"


def test_a_student_answers_in_jupyterlab(course, lab, page):
    first, second = course.key.variants_of(course.key.students["007"])[0]["parts"]
    notebook = with_code(course.stored("007", "handouts"), "scratch = 1 / 0", 2)
    (lab.root / "mine.ipynb").write_text(json.dumps(notebook))
    page.set_viewport_size({"width": 1280, "height": 3200})
    lab.open(page, "mine.ipynb")

    def write(label, value):
        editor = page.locator(".jp-CodeCell .cm-content", has_text=f'"{label}",')
        editor.click()
        page.keyboard.press("Control+Home")
        page.keyboard.press("Shift+End")
        page.keyboard.insert_text(f"answer_{label} = {value}")

    def hand_in():
        lab.save(page)
        course.submit("mine.ipynb", (lab.root / "mine.ipynb").read_bytes())
        shutil.rmtree(course.folder / "history", ignore_errors=True)  # a first hand-in each time
        row = course.grade()["007"]
        return row["score"], row["status"]

    lab.run_all(page)
    page.get_by_text("Missing: 1a, 1b, 2, 3.").wait_for()
    assert page.get_by_text("division by zero").count()
    assert hand_in() == ("0", "not-run")  # the scratch cell might answer a blank
    write("1a", f"np.float32({first['answer']})")
    write("1b", f"...\n{second['answer']}")
    lab.run_all(page)
    page.get_by_text("Recorded: 1a, 1b.").wait_for()
    assert hand_in() == ("2", "not-run")

    write("1a", "np.log(2)")
    assert hand_in() == ("2", "edited")
    page.locator(".jp-CodeCell .cm-content", has_text="handout.check").click()
    lab.command(page, "notebook:run-cell")
    page.get_by_text("Run it again: 1a.").wait_for()


def test_real_nbgrader_generates_and_autogrades_the_export(empty_course):
    if not find_spec("nbgrader"):  # not imported: its setuptools clashes with an imported pip
        pytest.skip("The export is tested where nbgrader is installed.")
    root = empty_course.root / "nbgrader"
    names = ["02-wald-interval", "06-direction", "11-variance-function", "06-which-curve"]
    names.append("01-analyse")
    assert empty_course.assign("student_id\n1\n", "--questions", *names, "--nbgrader", root) == 0

    def nbgrader(*arguments):
        command = [sys.executable, "-m", "nbgrader", *arguments]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    nbgrader("generate_assignment", "homework")
    released = (root / "release/homework/homework.ipynb").read_text("utf-8")
    parts = [p for question in empty_course.key.questions for p in question["variants"][0]["parts"]]
    assert parts[0]["answer"] not in released
    assert "health service needs" not in released

    notebook = json.loads(released)
    answers = {
        "1a": f"answer_1a = {parts[0]['answer']}",
        "1b": f"answer_1b = {sum(parts[1]['outcomes'][1]['match'][0]) / 2}",
        "2": f"answer_2 = {parts[2]['answer']!r}",
        "3": parts[3]["answer"],
        "5a": 'answer_5a = 2 * tl.fit_logistic("y ~ conc", data).model.beta[1]',
        **{f"5{letter}": f"answer_5{letter} = ..." for letter in "bcd"},
    }
    for label, source in answers.items():
        empty_course.cell(notebook, label)["source"] = source
    (root / "submitted/one/homework").mkdir(parents=True)
    (root / "submitted/one/homework/homework.ipynb").write_text(json.dumps(notebook))
    nbgrader("autograde", "homework")
    nbgrader("export")
    (row,) = csv.DictReader((root / "grades.csv").read_text().splitlines())
    assert (row["score"], row["max_score"]) == ("4.0", "8.0")
    marked = json.loads((root / "autograded/one/homework/homework.ipynb").read_bytes())
    errors = [out["evalue"] for cell in marked["cells"] for out in cell.get("outputs", [])]
    assert errors == [
        "Not yet. That is the limit for the slope, in log odds. Exponentiate it.",
        *3 * ["Not attempted yet."],
    ]


def test_an_answer_is_stale_once_what_it_used_is_rewritten(course):
    right = course.parts("007")[0]["answer"]
    working = f"p = {right}\nunused = 1\ndef same(): return p"
    notebook = with_code(course.notebook("007"), working, 2)
    notebook["cells"][2]["execution_count"] = None
    course.cell(notebook, "1a")["source"] = 'answer_1a = same()\nhandout.number("1a", answer_1a)'
    notebook = NotebookClient(nbformat.from_dict(notebook)).execute()
    for source, status in [
        (working, "graded"),
        (working.replace("p = ", "p=").replace("unused = 1", "unused = 2  # mine"), "graded"),
        ("", "graded"),
        (working.replace("p = ", "p = 2 * "), "edited"),
        (working.replace("return p", "return -p"), "edited"),
    ]:
        notebook["cells"][2]["source"] = source
        course.submit("x.ipynb", notebook)
        shutil.rmtree(course.folder / "history", ignore_errors=True)  # each is a first file
        row = course.grade()["007"]
        assert (row["score"], row["status"]) == ("4", status)
