"""An instructor's manifest extends the course, or is refused with the reason."""

import pytest

import tutorlib as tl
from tutorlib.cli import main
from tutorlib.course import material, mistakes
from tutorlib.syllabus.finding import with_lessons_of


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), "utf-8")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"safety"', "safety", "is not TOML in UTF-8: Invalid value (at line 2"),
        ("[[part]]", "[part]", "must give part as [[part]]"),
        ("questions =", "question =", "unknown key, 'question'. Did you mean 'questions'?"),
        ('["51-questions.py"]', '"51-questions.py"', 'must give questions as questions = ["'),
        ('["Odds inverted"]', "[51]", "must give mistakes as"),
        ('title = "Adverse events"', "", "51-adverse-events.ipynb' needs title ="),
        ('title = "VI. Safety"', "", "is new, so it needs a title"),
        ('"safety"', '"binary"', "exists already"),
        ('"safety"', '"51"', "starts with a letter"),
        ("/51-adverse", "/adverse", "needs a name like 51-topic.ipynb"),
        ("51-adverse", "51-advrse", "Did you mean '51-adverse-events.ipynb'?"),
        ("51-questions", "questions", "There is no file"),
        ("6-safety/51", "7-absent/51", "There is no file"),
        ('"51-explorer.py"', '"events.csv"', "must be a .py file"),
        ("6-safety/51", "../51", "lies outside"),
        ('"events.csv"', '"../tutorlib.toml"', "lies outside"),
        ('"events.csv"', '"51-questions.py"', "holds answers"),
        ("steepness", "ten-ms", "explorer 'ten-ms' belongs to both 13-ten-ms-decision.ipynb and"),
        ("Odds inverted", "SDs added", "mistake 'SDs added' belongs to both 06-"),
    ],
)
def test_a_fault_is_explained(own_folder, monkeypatch, capsys, old, new, message):
    edit(own_folder / "tutorlib.toml", old, new)
    monkeypatch.chdir(own_folder)
    assert main(["assign", "--list"]) == 1
    printed = capsys.readouterr().err
    assert str(own_folder / "tutorlib.toml") in printed and message in printed


def test_a_lessons_number_must_be_free(own_folder):
    part = own_folder / "6-safety"
    (part / "51-adverse-events.ipynb").rename(part / "03-adverse-events.ipynb")
    edit(own_folder / "tutorlib.toml", "51-adverse", "03-adverse")
    with pytest.raises(tl.TutorlibError, match="number 03 belongs to both 03-calibration"):
        with_lessons_of(own_folder).complete()


def test_a_questions_name_must_be_free(own_folder, monkeypatch):
    part = own_folder / "6-safety"
    (part / "more.py").write_bytes((part / "51-questions.py").read_bytes())
    edit(own_folder / "tutorlib.toml", '"51-questions.py"', '"51-questions.py", "more.py"')
    monkeypatch.chdir(own_folder)
    with pytest.raises(tl.TutorlibError, match=r"'51-odds-a' .*51-questions\.py and .*more\.py"):
        tl.question("51-odds-b")


def test_two_questions_in_a_file_cannot_share_a_name(own_folder, monkeypatch):
    edit(own_folder / "6-safety/51-questions.py", "odds_b", "odds_a")
    monkeypatch.chdir(own_folder)
    with pytest.raises(tl.TutorlibError, match=r"odds_a at line \d+ and again at line"):
        tl.question("51-odds-a")


def test_a_misspelt_mistake_is_found(own_folder, monkeypatch):
    monkeypatch.setattr(mistakes, "VARIANTS", 1)  # a name that is not found draws every question
    lesson = own_folder / "6-safety/51-adverse-events.ipynb"
    assert mistakes.problems(lesson) == []
    edit(own_folder / "tutorlib.toml", "Odds inverted", "Odds invertd")
    [problem] = mistakes.problems(lesson)
    assert "Did you mean 'Odds inverted'?" in problem


def test_a_file_cannot_replace_a_built_in_one(own_folder):
    part = (own_folder / "6-safety").rename(own_folder / "worksheets")
    (part / "events.csv").rename(part / "simulated-logistic.csv")
    edit(own_folder / "tutorlib.toml", "6-safety", "worksheets")
    edit(own_folder / "tutorlib.toml", "events.csv", "simulated-logistic.csv")
    with pytest.raises(tl.TutorlibError, match="would take the same place"):
        material.by_place(with_lessons_of(own_folder))


def test_a_lesson_can_join_a_built_in_part(own_folder):
    edit(own_folder / "tutorlib.toml", '"safety"\ntitle = "VI. Safety"', '"logistic"')
    syllabus = with_lessons_of(own_folder)
    assert list(syllabus.lessons)[:6] == [1, 2, 3, 4, 51, 5]
    assert syllabus.parts["logistic"].pages[-1].name == "logistic.md"


def test_a_lessons_further_pages_follow_it_in_the_book(own_folder):
    (own_folder / "6-safety/reading.md").write_text("# Reading")
    edit(own_folder / "tutorlib.toml", '"events.csv"', '"events.csv", "reading.md"')
    pages = with_lessons_of(own_folder).parts["safety"].pages
    assert [page.name for page in pages] == ["51-adverse-events.ipynb", "reading.md"]


def test_a_listed_mistake_is_traced_to_its_lesson(own_folder, monkeypatch):
    questions = own_folder / "6-safety/51-questions.py"
    questions.write_text(questions.read_text().replace("Odds inverted", "SDs added", 1))
    monkeypatch.chdir(own_folder)
    parts = [tl.question(f"51-odds-{letter}").variant["parts"][0] for letter in "ab"]
    assert [part["outcomes"][1]["lesson"] for part in parts] == [6, 51]


def test_only_the_files_asked_for_are_run(own_folder, monkeypatch):
    (own_folder / "6-safety/51-questions.py").write_text("\n1 / 0")
    (own_folder / "6-safety/51-explorer.py").write_text("")
    monkeypatch.chdir(own_folder)
    tl.question("06-combined-sd")
    tl.explore("two-subjects")
    assert len(tl.progress().lessons) == 20
    with pytest.raises(tl.TutorlibError, match=r"51-questions\.py fails at line 2\. ZeroDivision"):
        tl.question("51-odds-a")
    with pytest.raises(tl.TutorlibError, match=r"51-explorer\.py must define EXPLORER"):
        tl.explore("steepness")
