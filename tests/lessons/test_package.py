"""The course as installed from a wheel or a git URL, and used away from the checkout."""

import csv
import os
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from html import unescape

import pytest

from tutorlib.course import material, notebooks
from tutorlib.grading.assignment import Assignment
from tutorlib.syllabus.finding import ROOT, built_in

SOURCES = ["tutorlib", "lessons", "book", "_config.yml", "_toc.yml"]
PROJECT_FILES = ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]
FIRST = "lessons/1-logistic/01-binary-response.ipynb"
PIP = [sys.executable, "-m", "pip"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, site):
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement)
    return site


def command_in(site, folder):
    """A function that runs the installed `tutorlib`, by default in `folder`."""
    variables = os.environ | {"PYTHONPATH": str(site), "JUPYTER_DATA_DIR": str(folder / "jupyter")}
    code = "import importlib.util as u; print(u.find_spec('tutorlib').origin)"
    assert str(site) in run(sys.executable, "-c", code, cwd=folder, env=variables)
    script = shutil.which("tutorlib", path=site / "bin")
    return lambda *arguments, cwd=folder: run(script, *arguments, cwd=cwd, env=variables)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The folder in which a wheel was built and installed."""
    pytest.importorskip("hatchling", reason="Needs hatchling; `python course.py test` installs it.")
    folder = tmp_path_factory.mktemp("dist")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    return install(next(folder.glob("*.whl")), folder / "site")


@pytest.fixture
def tutorlib(wheel, tmp_path):
    return command_in(wheel, tmp_path)


def names(copy):
    files = (path for path in copy.rglob("[!.]*") if path.is_file())
    return sorted(path.relative_to(copy).as_posix() for path in files)


def test_a_wheel_hands_out_the_lessons(tutorlib, tmp_path):
    tutorlib("start", "--no-launch")
    assert names(tmp_path / "my-course") == list(material.by_place(built_in()))


@pytest.mark.skipif(not shutil.which("git"), reason="Needs git.")
def test_a_git_url_hands_out_the_lessons_and_then_newer_ones(wheel, tmp_path):
    repository = tmp_path / "repository"
    run("git", "init", repository)
    git = ["git", "--git-dir", repository / ".git", "--work-tree", ROOT]
    run(*git, "add", *SOURCES, *PROJECT_FILES, cwd=ROOT)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    run(*git, *author, "commit", "--no-gpg-sign", "-m", "The course")
    tutorlib = command_in(install(f"git+{repository.as_uri()}", tmp_path / "site"), tmp_path)
    tutorlib("start", "my lessons", "--no-launch")
    assert names(tmp_path / "my lessons") == list(material.by_place(built_in()))

    mine = tmp_path / "my lessons" / FIRST
    mine.write_text("my work")
    shipped = tmp_path / "site/tutorlib/material" / FIRST
    shipped.write_bytes(shipped.read_bytes().replace(b"# 01", b"# 01, revised"))
    assert f"{mine.stem} (newer).ipynb" in tutorlib("start", "my lessons", "--no-launch")
    assert mine.read_text() == "my work"


def test_a_wheel_builds_the_same_book_as_jupyter_book(tutorlib, book, tmp_path):
    # The lessons' runs are reused only if the installed code is the same, byte for byte.
    shutil.copytree(book.parent / ".executed", tmp_path / "_build/.executed")
    assert "Running" not in tutorlib("book", "--no-launch")

    def pages(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.html")}

    ours, theirs = pages(tmp_path / "_build/html"), pages(book)
    assert ours.keys() == theirs.keys()
    assert [name for name in ours if ours[name] != theirs[name]] == []


def test_an_instructors_lesson_gets_its_checks_page_and_deck(tutorlib, book, own_folder, tmp_path):
    assert tutorlib("refresh", cwd=own_folder) == "51-adverse-events.ipynb: updated\n"
    [checked] = tutorlib("check", cwd=own_folder / "6-safety").splitlines()
    assert checked.startswith("51-adverse-events.ipynb: passed")

    built = own_folder / "_build"
    shutil.copytree(book.parent / ".executed", built / ".executed")
    url = "https://github.com/owner/name"
    printed = tutorlib("book", "--no-launch", "--repository", url, cwd=own_folder).splitlines()
    assert [line for line in printed if "Running" in line] == ["Running 51-adverse-events.ipynb"]
    page = (built / "html/lessons/6-safety/51-adverse-events.html").read_text("utf-8")
    for piece in ('type="range"', "What are its odds?", "Lesson 51: Adverse events"):
        assert piece in page
    assert 'href="../../book/glossary.html#odds"' in page
    assert 'href="../../slides/51-adverse-events.html"' in page
    assert page.index("V. Further") < page.index("VI. Safety") < page.index("For instructors")

    assert f'href="{url}/archive/main.zip"' in page and "Open in Colab" not in page
    ours = (built / "html" / FIRST).with_suffix(".html").read_text("utf-8")
    assert f'/github/owner/name/blob/main/{FIRST}">Open in Colab' in ours
    saved = b64decode(re.search(r'ipynb\+json;base64,([^"]+)', ours)[1]).decode()
    assert f"git+{url}@main" in unescape(ours) and f"git+{url}@main" in saved

    assert "Running" not in tutorlib("slides", "--no-launch", cwd=own_folder)
    for decks in (built / "slides", built / "html/slides"):
        index = (decks / "index.html").read_text("utf-8")
        assert index.index("20-trial") < index.index("VI. Safety") < index.index("51-adverse")
        assert "What are its odds?" in (decks / "51-adverse-events.html").read_text("utf-8")


def test_an_instructors_lesson_reaches_learners_and_is_graded(tutorlib, own_folder, tmp_path):
    (own_folder / "roster.csv").write_text("student_id\nann\n")
    tutorlib("assign", "roster.csv", "--part", "safety", "--out", "homework", cwd=own_folder)

    tutorlib("start", "--no-launch", "--lessons", own_folder)
    copy = tmp_path / "my-course"
    added = set(names(copy)) - set(material.by_place(built_in()))
    assert added == {"lessons/6-safety/51-adverse-events.ipynb", "lessons/6-safety/events.csv"}
    lesson = copy / "lessons/6-safety/51-adverse-events.ipynb"
    notebook = notebooks.read(lesson)
    assert "glossary.md#Odds" in notebook.cells[0].source
    notebook.cells[-1].source = 'tl.question("51-odds-a").check(0.176)\nprint(tl.progress())'
    lesson.write_bytes(notebooks.to_bytes(notebook))
    tutorlib("refresh", lesson)
    progress = notebooks.read(lesson).cells[-1].outputs[0].text.splitlines()
    assert (len(progress), progress[-1]) == (21, "Lesson 51: Adverse events. 1 of 5 done")

    # Neither the handout nor the grader needs the instructor's folder.
    homework = (own_folder / "homework").rename(tmp_path / "homework")
    shutil.rmtree(own_folder)
    handout = notebooks.read(homework / "handouts/ann.ipynb")
    odds = [cell for cell in handout.cells if cell.id.startswith("answer-")]
    key = Assignment.load(homework)
    right, wrong, *_ = (variant["parts"][0] for variant in key.variants_of(key.students["ann"]))
    odds[0].source = odds[0].source.replace("...", right["answer"])
    odds[1].source = odds[1].source.replace("...", str(sum(wrong["outcomes"][1]["match"][0]) / 2))
    (copy / "inbox").mkdir()
    (copy / "inbox/ann.ipynb").write_bytes(notebooks.to_bytes(handout))
    tutorlib("refresh", copy / "inbox/ann.ipynb")
    tutorlib("grade", homework, copy / "inbox")
    [row] = csv.DictReader((homework / "grades.csv").read_text("utf-8-sig").splitlines())
    assert (row["score"], row["max_score"], row["status"]) == ("1", "5", "graded")
    for page in ("feedback/ann.html", "report.html"):
        assert "Lesson 51: Adverse events" in (homework / page).read_text("utf-8")
