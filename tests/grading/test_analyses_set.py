"""Analyses in assignments: each student's own study, marked from the key alone."""

import json
import zipfile
from pathlib import Path

import joblib
import nbformat
import pytest
from nbclient import NotebookClient

import tutorlib as tl
from tutorlib.cli import main
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.publishing import shown_variants
from tutorlib.grading import workers
from tutorlib.grading.assignment import Assignment
from tutorlib.grading.roster import Student
from tutorlib.grading.setting import set_assignment

ROSTER = "student_id\n1\n2\n3\n"
OWN = """
import pandas as pd
from tutorlib.exercises import Analysis, Number, Wrong, define

@define("Mean", size=[20, 30])
def mean(size, rng):
    x = rng.normal(50, 5, size).round(1)
    raw = pd.DataFrame({{"x": [*x, "<LLOQ", None], "site": 'Zürich, "Nord" # \\\\n'}})
    wrong = [Wrong("Sum given", x.sum(), "Divide.")]
    return Analysis("Your study.", raw, Number("The mean?", x.mean() + {error}, wrong=wrong))
"""


@pytest.fixture
def course(empty_course):
    assert empty_course.assign(ROSTER, "--questions", "01-analyse", "06-direction") == 0
    return empty_course


def cell(notebook, name):
    return next(each for each in notebook["cells"] if each["id"] == name)


def study_of(course, student):
    return course.key.variants_of(course.key.students[student])[0]


def test_studies_come_from_the_secret_and_handouts_hold_nothing_else(course):
    studies = [study_of(course, student) for student in "123"]
    in_book = shown_variants(tl.question("01-analyse").definition)
    assert len({each["file"]["csv"] for each in studies + in_book}) == 6
    for student, study in zip("123", studies, strict=True):
        handout = course.text(f"handouts/{student}.ipynb")
        numbers = [part["answer"] for part in study["parts"][:2]]
        for secret in (course.key.secret, str(study["picks"][-1]), "outcomes", *numbers):
            assert secret not in handout
    (course.folder).rename(course.root / "last-year")
    course.assign(ROSTER, "--questions", "01-analyse")
    assert study_of(course, "1")["file"] != studies[0]["file"]


@pytest.mark.parametrize(
    ("roster", "upload", "start"),
    [
        (ROSTER, "handouts.zip", "handout-{handout}-"),
        (
            "Identifier,Full name\nParticipant 7,A\nParticipant 8,B\n",
            "handouts-moodle.zip",
            "{name}_{number}_assignsubmission_file/",
        ),
    ],
)
def test_the_file_is_delivered_beside_the_handout(empty_course, roster, upload, start):
    empty_course.assign(roster, "--questions", "01-analyse")
    with zipfile.ZipFile(empty_course.folder / "upload" / upload) as archive:
        for student in empty_course.key.students.values():
            [file] = empty_course.key.files_of(student)
            name = start.format(**student, number=student["id"][-1]) + file["name"]
            assert archive.read(name).decode() == file["csv"]
            assert empty_course.text(f"handouts/{student['file']}-{file['name']}") == file["csv"]


def test_grading_fits_nothing_and_names_the_wrong_analysis(course, monkeypatch):
    monkeypatch.delattr(Definition, "write")
    notebook, slope = course.notebook("1"), float(course.parts("1")[0]["answer"])
    course.record(notebook, "1a")["value"] = slope / 2
    course.submit("a.ipynb", notebook)
    assert [course.grade()["1"][key] for key in ("score", "status")] == ["4", "graded"]
    assert "That is the rise for each 1 mg/L" in course.text("feedback/1.html")


def test_the_study_may_be_handed_in_with_the_notebook(course):
    file = study_of(course, "1")["file"]
    work = {"a.ipynb": course.notebook("1"), file["name"]: file["csv"].encode(), "my.R": b"glm()"}
    course.submit("one_5000_1_work.zip", course.download("work.zip", work).read_bytes())
    assert [course.grade()["1"][key] for key in ("score", "status")] == ["5", "graded"]


@pytest.mark.parametrize(("right", "status"), [(4, "graded"), (3, "not-run")])
def test_working_holds_a_blank_only_until_the_analysis_is_answered(course, right, status):
    notebook = course.notebook("1", right)
    cell(notebook, "work-1")["source"] += 'fit = tl.fit_logistic("y ~ conc", data)\nfit'
    course.submit("a.ipynb", notebook)
    assert [course.grade()["1"][key] for key in ("score", "status")] == [str(right), status]


def test_a_key_is_corrected_on_the_same_studies(empty_course, capsys):
    course, path = empty_course, empty_course.root / "mine.py"

    def assign(error, roster):
        path.write_text(OWN.format(error=error), "utf-8")
        return course.assign(roster, "--questions", path)

    assert assign(1, ROSTER) == 0
    assert assign(1 + 1e-6, ROSTER + "4\n") == 0  # as another machine's fit might differ
    before = [study_of(course, student) for student in "1234"]
    assert assign(0, ROSTER + "4\n5\n") == 1
    assert "--rekey" in capsys.readouterr().err
    assert course.adjust("--rekey", path) == 0
    for student, old in zip("1234", before, strict=True):
        new = study_of(course, student)
        assert new["file"] == old["file"]
        assert float(old["parts"][0]["answer"]) - float(new["parts"][0]["answer"]) == pytest.approx(
            1, abs=0.0011
        )


@pytest.mark.slow
def test_workers_draw_and_correct_the_same_studies_as_one_core(empty_course, monkeypatch):
    course, path = empty_course, Path("mine.py")
    monkeypatch.chdir(course.root)
    monkeypatch.setattr(workers, "FEWEST_FOR_A_WORKER", 1)
    roster = [Student(id=str(number), name="", platform={}) for number in range(7)]
    unpicklable = "import threading\nLOCK = threading.Lock()\n" + OWN

    def keys(cores):
        monkeypatch.setattr(joblib, "cpu_count", lambda: cores)
        folder, chosen = Path(f"on-{cores}"), ["01-analyse", str(path), "06-direction"]
        path.write_text(unpicklable.format(error="1 + LOCK.locked()"), "utf-8")
        first = set_assignment(folder, roster, chosen, secret="s").assignment
        path.write_text(unpicklable.format(error="LOCK.locked()"), "utf-8")
        assert main(["adjust", str(folder), "--rekey", str(path)]) == 0
        return first.students, first.questions, Assignment.load(folder).questions

    students, before, after = keys(2)
    assert (students, before, after) == keys(1)
    assert before != after


@pytest.mark.slow
def test_a_student_analyses_the_raw_table_in_a_kernel(empty_course):
    course, path = empty_course, empty_course.root / "mine.py"
    path.write_text(OWN.format(error=0), "utf-8")
    course.assign(ROSTER, "--questions", path)
    notebook = course.stored("1", "handouts")
    cell(notebook, "work-1")["source"] += 'x = pd.to_numeric(data.x, errors="coerce")'
    answer = cell(notebook, "answer-1")
    answer["source"] = answer["source"].replace("...", "x.mean()")
    notebook = NotebookClient(nbformat.from_dict(notebook)).execute(cwd=course.root)
    file = study_of(course, "1")["file"]
    assert (course.root / file["name"]).read_bytes().decode() == file["csv"]
    assert json.dumps(notebook).count("<LLOQ") == 1
    course.submit("a.ipynb", notebook)
    assert [course.grade()["1"][key] for key in ("score", "status")] == ["1", "graded"]
