"""What can be told about a page without running it: is it complete, and will it display?"""

import re
from collections.abc import Iterator
from pathlib import Path

from nbformat import NotebookNode

from tutorlib.course import markdown, material, notebooks
from tutorlib.course.prose import COMMENT
from tutorlib.errors import suggest
from tutorlib.syllabus.finding import find_syllabus
from tutorlib.widget_view import WIDGET_VIEW

FEWEST_FIGURES = FEWEST_QUESTIONS = 5
SHORTEST_DESCRIPTION = 30
SLIDE_TYPES = ("slide", "fragment", "skip", "")
EXPLORER = re.compile(r"\bexplore\(")
QUESTION = re.compile(r"""\bquestion\(\s*["']([^"']+)""")
CARDS = "explore|question|progress|placement|review|try_again"
INTERACTION = re.compile(rf"(?:(\w+) = )?tl\.(?:{CARDS})\([^()]*\)(?:\s+\1)?")
# What shows properly in only one of JupyterLab and the book.
NOT_PORTABLE = {
    r"^(:::|```\{)|\{[a-z]+\}`": "MyST syntax does not show in JupyterLab.",
    r"> \[![A-Z]+\]": "GitHub's alerts do not show; use a blockquote with a bold label.",
    r"(?<!\\)\\[(\[]": "Write maths between dollar signs.",
    r"!\[\]\(": "An image needs a description between its square brackets.",
    r"\]\(attachment:": "The book cannot show a pasted picture. Save it, and list it in `files`.",
}


def problems(page: Path) -> list[str]:
    notebook = notebooks.read(page)
    found = []
    for index, cell in enumerate(notebook.cells):
        faults = list(code_faults(cell) if cell.cell_type == "code" else link_faults(cell, page))
        if cell.cell_type == "markdown" and page.suffix == ".ipynb":
            faults += markdown_faults(cell.source)
        if notebooks.slide_type(cell) not in SLIDE_TYPES:
            faults.append("The slide type must be slide, fragment or skip, or else absent.")
        found += [f"{page.name}, {notebooks.where(notebook, index)}:\n  {each}" for each in faults]
    if material.is_lesson(page):
        faults = [*lesson_faults(notebook, page.name[:2]), *listing_faults(notebook, page)]
        found += [f"{page.name}: {fault}" for fault in faults]
    return found


def only_interacts(cell: NotebookNode) -> bool:
    """Whether the code just calls up an explorer or question, and so tells a reader nothing."""
    return bool(INTERACTION.fullmatch(cell.source.strip()))


def code_faults(cell: NotebookNode) -> Iterator[str]:
    if cell.execution_count is None:
        yield "This cell was never run, so nbval would pass over it. Run `tutorlib refresh`."
    marks = cell.source + " ".join(cell.metadata.get("tags", []))
    if re.search(
        r"NBVAL_|PYTEST_VALIDATE|nbval-|pytest-validate|raises-exception|skip-exec", marks
    ):
        yield "No cell may opt out of nbval. To show an error, catch it and print its message."
    for output in cell.outputs:
        if output.get("name") == "stderr":
            yield f"A warning is stored; remove its cause, or catch it:\n  {output.text[:300]}"
        if WIDGET_VIEW in output.get("data", {}):
            yield 'A stored widget reopens as "model not found". Run `tutorlib refresh`.'
    descriptions = map(notebooks.description, notebooks.pictures(cell.outputs))
    if any(len(text) < SHORTEST_DESCRIPTION for text in descriptions):
        yield (
            f"Describe the figure in a full sentence of {SHORTEST_DESCRIPTION} characters or more: "
            'tl.plots.show(fig, "What it shows."), or Explorer(draw, "What it shows.", ...).'
        )


def markdown_faults(text: str) -> Iterator[str]:
    visible = markdown.without_comments(text)
    for pattern, advice in NOT_PORTABLE.items():
        if re.search(pattern, visible, re.MULTILINE):
            yield advice
    for comment in COMMENT.finditer(text):
        before, after = text[: comment.start()], text[comment.end() :].partition("\n")[0]
        opens_line = not before.rpartition("\n")[2].strip(" >")
        dollars = re.findall(r"(?<!\\)\$+", markdown.without_code(COMMENT.sub("", before)))
        if not comment["kind"]:
            yield f"A comment must start with `=`, `given:` or `notes:`, unlike {comment[0][:40]}"
        elif "<!--" in comment["body"]:
            yield f"{comment[0][:40]} holds another comment. Put the tag after the note's end."
        elif len(dollars) % 2:
            yield f"{comment[0][:40]} stands inside maths. Put it after the closing dollar sign."
        elif opens_line and COMMENT.sub("", after).strip():
            yield f"{comment[0][:40]} opens a line, so the text after it must go on the next."
        elif not opens_line and "\n\n" in comment[0]:
            yield f"{comment[0][:40]} holds an empty line, so it must open a line of its own."


def link_faults(cell: NotebookNode, page: Path) -> Iterator[str]:
    text = markdown.without_code(cell.source)
    for link in markdown.LOCAL_LINK.finditer(re.sub(r"\$\$[^$]+\$\$|\$[^$\n]+\$", "", text)):
        target = markdown.target(link, page)
        if not target.is_file():
            yield f"The link to {link['file']} leads to no file that readers get."
        elif link["anchor"] and link["anchor"] not in (anchors := markdown.anchors(target)):
            yield f"{target.name} has no #{link['anchor']}. {suggest(link['anchor'], anchors)}"


def listing_faults(notebook: NotebookNode, page: Path) -> Iterator[str]:
    syllabus = find_syllabus(page.parent)
    lesson = syllabus.lessons.get(int(page.name[:2]))
    if lesson is None or lesson.notebook.name != page.name:
        if page.is_relative_to((manifest := syllabus.manifests[-1]).parent):
            yield f"List this lesson in {manifest}, or readers will not get it."
        return
    heading = f"# {lesson.number:02d} · {lesson.title}"
    if [cell.source.partition("\n")[0].strip() for cell in notebook.cells[:1]] != [heading]:
        yield f'By its manifest, the lesson opens with "{heading}". Make the two agree.'


def lesson_faults(notebook: NotebookNode, number: str) -> Iterator[str]:
    code_cells = notebooks.cells(notebook, "code")
    code = "\n".join(cell.source for cell in code_cells)
    stills = (
        each for cell in code_cells if not EXPLORER.search(cell.source) for each in cell.outputs
    )
    if (figures := len(notebooks.pictures(stills))) < FEWEST_FIGURES:
        yield f"A lesson needs {FEWEST_FIGURES} figures besides explorers; this has {figures}."
    if (questions := len(set(QUESTION.findall(code)))) < FEWEST_QUESTIONS:
        yield f"A lesson needs {FEWEST_QUESTIONS} checked questions; this has {questions}."
    # The lessons on real studies explore their data instead.
    if not EXPLORER.search(code) and "datasets." not in code:
        yield 'A lesson needs an explorer: tl.explore("name").'
    if "glossary.md" not in "".join(cell.source for cell in notebook.cells):
        yield "A lesson links to the glossary: [odds](../../book/glossary.md#odds)."
    types = [notebooks.slide_type(cell) for cell in notebook.cells]
    if types[:1] != ["slide"] or not notebook.cells[0].source.startswith(f"# {number} · "):
        yield f'The first cell must open with "# {number} · Title" and have the slide type "slide".'
    if "fragment" not in types:
        yield 'No slide asks and then reveals: give an answer the slide type "fragment".'
    noted = sum(bool(markdown.notes(cell.source)) for cell in notebook.cells)
    if 2 * noted < (slides := types.count("slide")):
        yield f"Half of the {slides} slides need a <!-- notes: ... --> comment; {noted} have one."
