"""Work is on time only where something says so."""

import pytest

FILE = "B_7_assignsubmission_file/w.ipynb"
ON_TIME = "Submitted for grading,Monday 9:00"
LATE = "Submitted for grading - 2 days late,Friday 9:00"


def worksheet(course, said):
    path = course.root / "worksheet.csv"
    heading = "Identifier,ID number,Status,Last modified (submission),Last modified (grade)"
    path.write_text(f"{heading}\nParticipant 7,b22,{said},-\n", encoding="utf-8")
    return "--worksheet", path


def outcome(course, said=None):
    row = course.grade(*(worksheet(course, said) if said else ()))["b22"]
    return row["score"], row["status"]


@pytest.mark.parametrize("said", [None, "No submission,-"])
@pytest.mark.parametrize(
    "rule",
    [("--late", "hold"), ("--late", "20%"), ("--late", "refuse"), ("--due", "2100-01-01 17:00")],
)
def test_work_that_no_worksheet_covers_is_held(course, capsys, rule, said):
    course.submit(FILE, course.notebook("b22", at=1.7e9))
    course.adjust(*rule)
    assert outcome(course, said) == ("4", "maybe-late")
    assert "fresh --worksheet" in capsys.readouterr().out
    assert outcome(course, ON_TIME) == outcome(course) == ("4", "graded")


@pytest.mark.parametrize("way", ["rule", "accept", "on time"])
def test_the_instructor_can_say_that_it_does_not_matter(course, way):
    course.submit(FILE, course.notebook("b22"))
    course.grade()
    if way == "rule":
        course.adjust("--late", "accept")
    else:
        course.decide("b22", way)
    assert outcome(course) == ("4", "graded")


def test_an_old_worksheet_does_not_cover_a_new_file(course):
    course.adjust("--late", "50%")
    course.submit(FILE, b"{")
    assert outcome(course, ON_TIME) == ("", "corrupt")
    course.submit(FILE, course.notebook("b22"))
    assert outcome(course, ON_TIME) == ("4", "maybe-late")
    assert outcome(course, LATE) == outcome(course, ON_TIME) == ("2", "graded")


def test_worksheets_that_disagree_hold_the_mark_until_an_extension(course):
    course.submit(FILE, course.notebook("b22"))
    assert outcome(course, ON_TIME) == ("4", "graded")
    assert outcome(course, LATE) == outcome(course) == ("4", "maybe-late")
    assert outcome(course, "Submitted for grading,Friday 9:00") == ("4", "graded")


def test_a_late_replacement_leaves_the_first_file_on_time(course):
    course.adjust("--late", "refuse")
    course.submit(FILE, course.notebook("b22", 2))
    assert outcome(course, ON_TIME) == ("2", "graded")
    course.submit(f"second/{FILE}", course.notebook("b22"))
    assert outcome(course, LATE) == ("2", "graded")


def test_a_due_time_holds_work_that_has_no_time(course):
    course.submit("b.ipynb", course.cleared(course.notebook("b22", 2)))
    assert outcome(course) == ("2", "graded")
    course.adjust("--due", "2100-01-01 17:00")
    assert outcome(course) == ("2", "maybe-late")


def test_a_second_download_named_as_late_leaves_unchanged_work_on_time(course):
    course.adjust("--late", "50%")
    course.submit(FILE, course.notebook("b22"))
    second = course.download("second.zip", {FILE: course.notebook("b22")})
    for options in (worksheet(course, ON_TIME), ()):
        row = course.grade(*options, "--late-work", second)["b22"]
        assert (row["score"], row["status"]) == ("4", "graded")


@pytest.mark.parametrize("before", [[LATE], [ON_TIME, LATE]])
def test_an_older_worksheet_is_not_an_extension(course, before):
    course.adjust("--late", "50%")
    course.submit(FILE, course.notebook("b22"))
    for said in before:
        outcome(course, said)
    assert outcome(course, ON_TIME) == outcome(course, ON_TIME) == ("4", "maybe-late")
    assert outcome(course, "Submitted for grading,Friday 9:00") == ("4", "graded")


@pytest.mark.parametrize(
    "extension",
    ["Extension granted until: 5 March", "Verlängert bis: 05.03.27", "Now due 5 March 2027"],
)
def test_an_extension_is_not_lateness_however_its_date_is_written(course, extension):
    course.adjust("--late", "50%")
    course.submit(FILE, course.notebook("b22"))
    assert outcome(course, f"Submitted - 1 day late - {extension},Friday 9:00") == ("2", "graded")
    assert outcome(course, f"Submitted - {extension},Friday 9:00") == ("4", "graded")


def test_a_penalty_is_stated_as_it_is_applied(course, capsys):
    course.submit(FILE, course.notebook("b22"))
    course.adjust("--late", "2.5%")
    assert "Late work: 2.5% off" in capsys.readouterr().out
    assert outcome(course, LATE) == ("3.9", "graded")
    assert "Late: 2.5% off" in course.text("grades.csv")
    assert "after 2.5% off" in course.text("feedback/b22.html")
