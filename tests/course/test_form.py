import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from tutorlib.course import form
from tutorlib.widget_view import WIDGET_VIEW


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("x = 1", "never run"),
        ("# NBVAL_IGNORE_OUTPUT\nx = 1", "opt out of nbval"),
        ("md: :::{note}\nText\n:::", "MyST"),
        (r"md: \(x\)", "dollar signs"),
        ("md: $0.5 <!-- = p --> + x$", "inside maths"),
        ("md: 0.5\n<!-- = p --> and *more*", "must go on the next"),
        ("md: <!-- note: a slip -->", "must start with"),
        ("md: ![A logo](attachment:logo.png)", "pasted picture"),
        ('md: ![A logo](<a logo.png> "Ours")', "leads to no file"),
        ("md: [odds](glosary.md)", "leads to no file"),
        ("md: [odds](glossary.md#odds-rato)", "Did you mean 'odds-ratio'?"),
        (("md: Text", "notes"), "slide type"),
        (("md: Text", "-"), "slide type"),
    ],
)
def test_faults_of_a_cell(write_notebook, tmp_path, cell, message):
    (tmp_path / "glossary.md").write_text("## Odds ratio")
    assert message in "\n".join(form.problems(write_notebook(cell)))


def test_sound_markdown_passes(write_notebook, tmp_path):
    (tmp_path / "glossary.md").write_text("## Odds ratio")
    text = r"md: `d$x` $E[y](x)$ <!-- = p -->, [odds](glossary.md#odds-ratio), $$a \\[2pt] b$$"
    assert form.problems(write_notebook(text)) == []


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (new_output("display_data", {"image/png": ""}), "Describe the figure"),
        (new_output("display_data", {WIDGET_VIEW: {}}), "model not found"),
        (new_output("stream", name="stderr", text="Careful"), "A warning is stored"),
    ],
)
def test_faults_of_an_output(output, message):
    [fault] = form.code_faults(new_code_cell("x", execution_count=1, outputs=[output]))
    assert message in fault


def test_a_lesson_must_agree_with_its_manifest(own_folder):
    lesson = own_folder / "6-safety/51-adverse-events.ipynb"
    lesson.write_text(lesson.read_text("utf-8").replace("Adverse events", "Harms"), "utf-8")
    assert '"# 51 · Adverse events"' in "\n".join(form.problems(lesson))
    unlisted = lesson.with_name("52-next.ipynb")
    unlisted.write_bytes(lesson.read_bytes())
    assert f"List this lesson in {own_folder / 'tutorlib.toml'}" in "".join(form.problems(unlisted))


def test_an_own_lessons_links_lead_where_they_will_for_readers(own_folder):
    lesson = own_folder / "6-safety/51-adverse-events.ipynb"
    links = "[a](events.csv) [b](../1-logistic/03-calibration.ipynb) [c](51-questions.py)"
    [fault] = form.link_faults(new_markdown_cell(links), lesson)
    assert "51-questions.py leads to no file" in fault


def test_a_lesson_must_have_all_its_parts(write_notebook):
    problems = "\n".join(form.problems(write_notebook(("md: # Title", "slide"), name="01-a.ipynb")))
    for part in ("5 figures", "5 checked", "explorer", "glossary", "# 01 ·", "fragment", "notes"):
        assert part in problems
