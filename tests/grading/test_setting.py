import json
import re
from pathlib import Path

import nbformat
import pytest

from tutorlib.cli import main
from tutorlib.exercises import Number, bank, define
from tutorlib.grading.files import file_stem
from tutorlib.syllabus.finding import built_in

GUIDE = Path(__file__).parents[2] / "book" / "instructors" / "grading.md"


def contents(course):
    return {path: path.read_bytes() for path in course.folder.glob("*/*.ipynb")}


@pytest.mark.parametrize("part", ["logistic", "binary", "qtc"])
def test_solutions_of_a_whole_part_get_full_marks(empty_course, part):
    assert empty_course.assign("student_id\n1\n2\n", "--part", part) == 0
    empty_course.submit_all()
    rows = empty_course.grade()
    assert [(row["score"], row["status"]) for row in rows.values()] == 2 * [
        (rows["1"]["max_score"], "graded")
    ]
    assert list(rows["1"])[:4] == ["student_id", "score", "max_score", "status"]
    lessons = {int(each["name"][:2]) for each in empty_course.key.questions}
    assert lessons == {lesson.number for lesson in built_in().parts[part].lessons}
    for path in contents(empty_course):
        nbformat.validate(json.loads(path.read_bytes()))


def test_handouts_differ_and_hold_no_answers(empty_course):
    empty_course.assign("student_id\n" + "\n".join(map(str, range(30))))
    key = empty_course.key
    assert len({tuple(student["variants"]) for student in key.students.values()}) >= 25
    for student in key.students.values():
        handout = empty_course.text(f"handouts/{student['id']}.ipynb")
        assert key.secret not in handout
        for part in (part for variant in key.variants_of(student) for part in variant["parts"]):
            assert part["kind"] == "choice" or part["answer"].splitlines()[-1] not in handout


def test_a_late_student_changes_nothing_that_exists(course):
    edited = course.folder / "handouts" / "b22.ipynb"
    edited.write_bytes(edited.read_bytes().replace(b"your own numbers", b"YOUR numbers"))
    before = contents(course)
    (course.folder / "handouts" / "007.ipynb").unlink()
    # This roster has also lost its leading zeros, its order and a student.
    assert course.assign("student_id,name\nlate,L\nb22,B\n7,Zoë\n") == 0
    after = contents(course)
    assert {path.stem for path in set(after) - set(before)} == {"late"}
    assert before.items() <= after.items()


@pytest.mark.parametrize(
    "roster",
    ["student_id\nx\ny\nz\n", "student_id,name\n007,Zoë\nx,X\n", "student_id,name\n007,X\nb22,Y\n"],
    ids=["new ids", "one repeats the course", "the same ids again"],
)
def test_a_new_class_needs_another_folder(course, capsys, roster):
    before = course.text("assignment.json")
    assert course.assign(roster) == 1
    assert "new folder" in capsys.readouterr().err
    assert course.text("assignment.json") == before


def test_other_questions_need_another_folder(course, capsys):
    before = course.text("assignment.json")
    assert course.assign("student_id\nlate\n", "--part", "qtc") == 1
    assert "new folder" in capsys.readouterr().err
    assert course.text("assignment.json") == before


def test_handouts_are_never_parted_from_their_key(course, capsys):
    (course.folder / "assignment.json").unlink()
    assert course.assign() == 1
    assert "Restore that file" in capsys.readouterr().err


def test_a_changed_bank_moves_no_grade(course, monkeypatch, capsys):
    rewritten = define("Rewritten")(lambda: Number("?", 1))
    rewritten.name = "02-wald-interval"
    monkeypatch.setattr(bank, "definitions", lambda chosen=None: [rewritten])
    assert course.assign("student_id\nlate\n", "--add") == 0
    assert "classmate's variant" in capsys.readouterr().out
    rows = course.grade(source=course.folder / "solutions")
    assert [row["score"] for row in rows.values()] == ["4"] * 4


def test_the_guides_own_question_can_be_set(empty_course):
    path = empty_course.root / "mine.py"
    path.write_text(re.search(r"```python\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)[1])
    options = ["--questions", "06-which-curve", path]
    assert empty_course.assign("student_id\n1\n", *options) == 0
    row = empty_course.grade(source=empty_course.folder / "solutions")["1"]
    assert (row["score"], row["odds-from-probability"], row["06-which-curve"]) == ("1", "1", "0")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--title", "No questions"], "--part or --questions"),
        (["--questions", "02-odds-ration"], "Did you mean '02-odds-ratio'"),
        (["--questions", "2", "02-odds-ratio"], "used twice"),
        (["--questions", "absent.py"], "no file absent.py"),
    ],
)
def test_a_bad_choice_is_explained_and_writes_nothing(empty_course, capsys, options, message):
    assert empty_course.assign("student_id\n1\n", *options) == 1
    assert message in capsys.readouterr().err
    assert not empty_course.folder.exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def (", "SyntaxError"),
        ('@define("A", x=3)\ndef a(x): pass', "at line 2. TutorlibError: Give x a list of values"),
        ('@define("A", x=[3])\ndef a(x): return y', "'a' fails with {'x': 3}. NameError"),
        ("", "no questions in"),
    ],
)
def test_a_fault_in_ones_own_file_is_located(empty_course, capsys, source, message):
    path = empty_course.root / "mine.py"
    path.write_text(f"from tutorlib.exercises import define\n{source}\n")
    assert empty_course.assign("student_id\n1\n", "--questions", path) == 1
    assert message in capsys.readouterr().err


def test_the_list_names_every_question(capsys):
    assert main(["assign", "--list"]) == 0
    listed = capsys.readouterr().out.split()
    assert all(definition.name in listed for definition in bank.definitions())


def test_names_stay_text_in_paths_pages_and_spreadsheets(empty_course):
    name = "=1+1 <b>$x$</b>"
    roster = f'student_id,name\n../up,{name}\nab,A\nAB,B\nCON,C\n"q""\\",D\n+44,E\n'
    assert empty_course.assign(roster) == 0
    empty_course.submit_all()
    rows = empty_course.grade()
    assert [row["score"] for row in rows.values()] == ["4"] * 6
    assert {path.name for path in empty_course.root.iterdir()} == {
        "homework",
        "inbox",
        "roster.csv",
    }
    assert len({path.name.casefold() for path in empty_course.folder.glob("handouts/*")}) == 6
    assert rows["../up"]["name"] == f"'{name}"
    assert f"'{name}" in empty_course.text("grades-canvas.csv")
    stem = file_stem("../up", set())
    assert "=1+1 &lt;b&gt;$x$&lt;/b&gt;" in empty_course.text(f"feedback/{stem}.html")
    assert "<b>" not in empty_course.stored("../up", "solutions")["cells"][0]["source"]
    assert empty_course.grade() == rows
    assert f"'{name}" in empty_course.text("review.csv")
