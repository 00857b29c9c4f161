"""Every notebook passes strict nbval, and every number in the prose matches a computed one."""

import csv
from dataclasses import asdict
from decimal import Decimal
from pathlib import Path

import pytest

from tutorlib.course import form, material, notebooks
from tutorlib.course.repository import HOW_TO_INSTALL
from tutorlib.course.verify import Verification, verify
from tutorlib.syllabus.finding import ROOT, built_in

BOOK = ROOT / "book"
WITH_NUMBERS = [*material.notebooks(), *BOOK.glob("glossary.md"), *sorted(BOOK.glob("summaries/*"))]
PAGES = [path for path in material.files() if path.suffix in (".ipynb", ".md")]
WORKED_NUMBERS = Path(__file__).parent.parent / "reference" / "worked-numbers.csv"


@pytest.fixture
def verification(once):
    return lambda page: Verification(
        **once(f"verification {page.name}", lambda: asdict(verify(page)))
    )


def test_the_course_is_whole():
    assert [path.name[:2] for path in material.lessons(built_in())] == [
        f"{n:02}" for n in range(1, 21)
    ]


def test_the_manifest_lists_everything_in_the_parts_folders():
    course = built_in()
    listed = {*material.listed(course), *course.explorers.values()}
    listed |= {file for lesson in course.lessons.values() for file in lesson.questions}
    assert set(ROOT.glob("lessons/[0-9]*/[!._]*")) - listed == set()


def test_every_lesson_says_how_to_get_tutorlib():
    for path in material.lessons(built_in()):
        assert HOW_TO_INSTALL in [cell.source for cell in notebooks.read(path).cells], path


def test_the_welcome_page_links_to_every_lesson():
    text, course = (BOOK / "welcome.md").read_text("utf-8"), built_in()
    places = [material.place(path, course) for path in material.lessons(course)]
    assert [place for place in places if f"(../{place})" not in text] == []


@pytest.mark.parametrize("page", WITH_NUMBERS, ids=lambda path: path.name)
def test_outputs_and_prose_numbers(page, verification):
    found = verification(page)
    if found.problems:
        pytest.fail("\n\n".join(found.problems), pytrace=False)
    if found.skipped:
        pytest.skip(found.skipped)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_form(page):
    assert form.problems(page) == []


@pytest.mark.parametrize("part", ["logistic", "binary", "qtc"])
def test_every_worked_number_is_printed_and_checked_in_its_part(part, verification):
    lessons = [lesson.notebook for lesson in built_in().parts[part].lessons]
    checked = [number for lesson in lessons for number in verification(lesson).numbers]
    with WORKED_NUMBERS.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["part"] == part and row["printed"]]

    def appears(row):
        printed = Decimal(row["printed"])
        # One unit in the last place, since some are worked from rounded numbers.
        slack = min(10.0 ** printed.as_tuple().exponent, 0.01)
        return any(
            abs(Decimal(text)) == abs(printed) and abs(computed - float(row["exact"])) <= slack
            for text, computed in checked
        )

    assert rows
    assert [f"{row['printed']} ({row['quantity']})" for row in rows if not appears(row)] == []
