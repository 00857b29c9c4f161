"""Answers and progress in the learner's folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tutorlib as tl
from tutorlib.course import workspace
from tutorlib.exercises import answers, bank, history
from tutorlib.syllabus.finding import built_in

NUMBER, WRITTEN = "01-probability", "02-explain-odds-ratio"


def work_in(folder, monkeypatch):
    """As a new kernel would."""
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(folder)
    history.folder.cache_clear()


@pytest.fixture
def copy(tmp_path, monkeypatch):
    work_in(tmp_path / "my-course" / "lessons", monkeypatch)
    (tmp_path / "my-course" / workspace.RECORD).write_text("{}")
    return tmp_path / "my-course"


def reopened(name):
    question = tl.question(name)
    question.recall()
    return question


def given(name):
    return tl.question(name).entry("")["given"]


def test_a_copy_of_the_folder_is_complete(copy, tmp_path, monkeypatch):
    question = tl.question(NUMBER)
    question.check(float(question.variant["parts"][0]["answer"]))
    reopened(WRITTEN).draft("", "Odds × 2, <b>not</b> risk")
    shutil.copytree(copy, tmp_path / "stick", ignore=shutil.ignore_patterns(".*"))
    shutil.rmtree(copy)
    work_in(tmp_path / "stick" / "lessons", monkeypatch)
    assert tl.question(NUMBER).recall()[""][1].status == "correct"
    assert given(WRITTEN) == "Odds × 2, <b>not</b> risk"
    assert history.states() == {NUMBER: "done", WRITTEN: "tried"}
    assert not (tmp_path / "jupyter").exists()


@pytest.fixture
def first_release(tmp_path):
    """The file as release 0.1.0 wrote it."""
    log = tmp_path / "jupyter" / "tutorlib" / "progress.txt"
    log.parent.mkdir(parents=True)
    log.write_text(f"tried {NUMBER}\ndone {NUMBER}\ndone {WRITTEN}\nseen 01-scores\n")
    return log


def test_the_first_releases_progress_moves_in_once(copy, first_release, monkeypatch):
    before = first_release.read_text()
    assert history.states() == {NUMBER: "done", WRITTEN: "done", "01-scores": "seen"}
    tl.progress(1).reset()
    work_in(copy, monkeypatch)
    assert history.states() == {WRITTEN: "done"}
    assert first_release.read_text() == before


def test_starting_the_course_moves_it_in_too(first_release, tmp_path, monkeypatch):
    monkeypatch.setattr(workspace.material, "by_place", lambda _: {})
    workspace.deliver(tmp_path / "mine", built_in())
    assert (tmp_path / "mine/my-answers/progress.txt").read_text() == first_release.read_text()


def test_a_written_answer_is_done_once_it_is_written_and_compared():
    question = reopened(WRITTEN)
    question.draft("", "Started")
    assert history.states() == {WRITTEN: "tried"}
    question.draft("", " \n")
    question.solution()
    assert history.states() == {WRITTEN: "seen"}
    question.draft("", "The odds double.")
    assert history.states() == {WRITTEN: "done"}


def test_running_a_blank_cell_erases_nothing():
    tl.question(NUMBER).check("0.5")
    tl.question(NUMBER).check(...)
    assert given(NUMBER) == "0.5"


def test_two_kernels_on_one_question_keep_both_texts():
    first, second = reopened(WRITTEN), reopened(WRITTEN)
    for text in ("A", "A long paragraph"):
        first.draft("", text)
    for text in ("B", "Brief"):
        second.draft("", text)
    assert second.entry("") == {"given": "Brief", "checked": False, "earlier": ["A long paragraph"]}


@pytest.mark.slow
def test_two_kernels_can_write_at_once(copy):
    code = """import sys
from tutorlib.exercises import answers, history
for n in range(100):
    answers.keep(f"{sys.argv[1]}{n}", "0", {"given": str(n), "checked": False}, "")
    history.advance(f"{sys.argv[1]}{n}", "done")"""
    kernels = [subprocess.Popen([sys.executable, "-c", code, name]) for name in "ab"]
    assert [kernel.wait() for kernel in kernels] == [0, 0]
    questions = json.loads(answers.export())["questions"]
    for name in (f"{kernel}{n}" for kernel in "ab" for n in range(100)):
        assert questions[name]["state"] == "done"
        assert questions[name]["answers"]["0"]["given"] == name[1:]


@pytest.mark.parametrize(
    "content",
    [b'{"format": 1, "answ', b"\xff\x00", b"[]", b'{"format": 2, "variant": 0, "answers": {}}'],
)
def test_a_file_that_makes_no_sense_is_kept_and_named(content):
    tl.question(NUMBER).check("0.5")
    next(history.folder().glob("*.json")).write_bytes(content)
    footer = tl.question(NUMBER).widget().children[-1].value
    tl.question(NUMBER).check("0.6")
    (kept,) = answers.set_aside(NUMBER)
    assert (kept.read_bytes(), given(NUMBER)) == (content, "0.6")
    assert kept.name in footer


@pytest.mark.parametrize("failing", ["read_bytes", "write_text"])
def test_a_locked_file_or_a_full_disk_loses_nothing(failing, monkeypatch):
    def refuse(*_, **__):
        raise OSError

    reopened(WRITTEN).draft("", "Yesterday's")
    with monkeypatch.context() as trouble:
        trouble.setattr(Path, failing, refuse)
        answers.keep(WRITTEN, "0", {"given": "Today's", "checked": False}, "")
        assert "cannot be stored" in tl.question(WRITTEN).widget().children[-1].value
        assert "Today's" in answers.export()
    tl.question(NUMBER).check("0.5")
    assert answers.unsaved == {}
    assert (given(WRITTEN), reopened(WRITTEN).entry("")["earlier"]) == ("Today's", ["Yesterday's"])


def test_a_reset_can_be_undone_and_spares_other_lessons():
    tl.question(NUMBER).check("0.5")
    reopened(WRITTEN).draft("", "Mine")
    backup = tl.progress(1).reset()
    assert (given(NUMBER), given(WRITTEN)) == ("", "Mine")
    assert NUMBER not in history.states() | history.misses()
    reopened(WRITTEN).draft("", "Newer")
    tl.progress().load(backup)
    assert (given(NUMBER), history.states()[NUMBER]) == ("0.5", "tried")
    assert (given(WRITTEN), reopened(WRITTEN).entry("")["earlier"]) == ("Newer", ["Mine"])


def test_an_imported_number_is_shown_beside_ones_own():
    tl.question(NUMBER).check("0.515")
    backup = tl.progress(1).reset()
    tl.question(NUMBER).check("0.7")
    tl.progress().load(backup)
    rows = tl.question(NUMBER).widget().children[-4].children
    shown = [getattr(row, "value", "") for row in rows]
    assert any("Also kept" in text and "0.515" in text for text in shown)


def test_an_export_replaces_no_file_and_only_an_export_loads(tmp_path):
    (notes := tmp_path / "notes.json").write_text('{"questions": {"a": 1}}')
    with pytest.raises(tl.TutorlibError, match="cannot be written"):
        tl.progress(1).export(notes)
    with pytest.raises(tl.TutorlibError, match="not an export"):
        tl.progress(1).load(notes)


def test_a_review_neither_shows_nor_replaces_a_lessons_answers():
    question = next(iter(tl.review().questions.values()))
    lessons = tl.question(question.definition.name, question.seed)
    lessons.check(*(part["answer"] for part in lessons.variant["parts"]))
    before = answers.read(question.definition.name)
    assert {text for text, _ in question.recall().values()} == {""}
    question.check("99")
    assert answers.read(question.definition.name) == before


@pytest.mark.parametrize("lesson", bank.lessons())
def test_every_progress_row_is_on_the_books_page_in_that_order(lesson):
    cells = json.loads(built_in().lessons[lesson].notebook.read_bytes())["cells"]
    shown = [
        "".join(cell["source"])
        for cell in cells
        if cell["cell_type"] == "code" and "remove-cell" not in cell["metadata"].get("tags", [])
    ]
    places = ["".join(shown).index(f'"{name}"') for name in tl.progress(lesson).states]
    assert places == sorted(places)
