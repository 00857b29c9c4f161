"""A learner's first minutes, and a lecturer's, in the JupyterLab that `tutorlib start` opens."""

import re

from tutorlib.course import markdown
from tutorlib.syllabus.finding import ROOT
from tutorlib.widget_view import WIDGET_VIEW

LESSON = "lessons/2-binary/06-population-averages.ipynb"
SHOW_CELL = """async text => {
    const notebook = window.jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex =
        notebook.widgets.findIndex((cell) => cell.model.sharedModel.source.includes(text));
    await notebook.scrollToItem(notebook.activeCellIndex, "start");
}"""


def test_it_opens_on_the_first_lesson_with_its_outputs_trusted(learners_lab, page):
    page.goto(f"{learners_lab.url}/?token={learners_lab.token}")
    page.locator(".jp-RenderedMarkdown h1", has_text="01 · ").wait_for()
    assert page.evaluate(
        "[...window.jupyterapp.shell.currentWidget.model.cells]"
        ".every((cell) => cell.type !== 'code' || cell.trusted)"
    )


def test_a_link_leads_to_its_entry_in_the_glossary(learners_lab, page):
    anchor = re.search(r"glossary\.md#([\w-]+)", (ROOT / LESSON).read_text("utf-8"))[1]
    term = markdown.anchors(ROOT / "book/glossary.md")[anchor]
    learners_lab.open(page, LESSON)
    page.evaluate(SHOW_CELL, "glossary.md#")
    page.locator(".jp-Cell.jp-mod-active a[href*='glossary.md']").first.click()
    heading = page.locator(".jp-MarkdownViewer :is(h2, h3, h4)", has_text=re.compile(f"^{term}¶?$"))
    page.wait_for_function(
        "heading => { const { top } = heading.getBoundingClientRect();"
        " return top > 0 && top < innerHeight }",
        arg=heading.element_handle(),
    )


def test_each_progress_link_lands_on_its_question(learners_lab, page):
    learners_lab.open(page, "lessons/3-qtc/10-within-and-between.ipynb")
    learners_lab.run_all(page)
    links = page.locator(".tq-live .tq-progress div > a")
    links.first.wait_for(state="attached")
    for link in links.all():
        page.evaluate(SHOW_CELL, "tl.progress(")
        page.mouse.click(*centre(link))
        page.wait_for_function(
            "id => { const { top } = document.querySelector(id).getBoundingClientRect();"
            " return top > 80 && top < innerHeight / 2 }",
            arg=link.get_attribute("href"),
            timeout=5000,
        )


def centre(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_lesson_works_in_presentation_mode_and_saves_still_pictures(learners_lab, page):
    learners_lab.open(page, LESSON)
    learners_lab.run_all(page)
    learners_lab.command(page, "application:toggle-left-area")
    page.get_by_role("menuitem", name="View", exact=True).click()
    page.locator(".lm-Menu-item", has_text="Appearance").click()
    page.locator(".lm-Menu-item", has_text="Presentation Mode").click()
    cell = page.locator(".jp-Cell.jp-mod-active")
    size = "text => parseFloat(getComputedStyle(text).fontSize)"

    page.evaluate(SHOW_CELL, "explore(")
    explorer = cell.locator(".tl-explorer")
    before = explorer.locator(".tl-readout").inner_text()
    x, y = centre(explorer.get_by_role("slider").nth(1))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 80, y, steps=4)
    page.mouse.up()
    page.wait_for_function(
        "([explorer, before]) => explorer.querySelector('.tl-readout').innerText !== before",
        arg=[explorer.element_handle(), before],
    )
    assert explorer.locator(".widget-label").first.evaluate(size) >= 18
    assert explorer.bounding_box()["height"] < 720 - 120, "The toolbars need the rest."

    page.evaluate(SHOW_CELL, "06-direction")
    page.mouse.click(*centre(cell.locator(".tq-option button").first))
    cell.locator(".tq-reply").wait_for()
    assert cell.locator(".tq-title").is_visible()
    assert cell.locator(".tq-reply").evaluate(size) >= 20

    saved = learners_lab.root / LESSON
    copied_at = saved.stat().st_mtime_ns
    learners_lab.save(page)
    assert saved.stat().st_mtime_ns > copied_at
    assert WIDGET_VIEW not in saved.read_text("utf-8")
