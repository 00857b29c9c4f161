"""The built decks, shown from file:// with every outside request refused."""

import pytest

from tutorlib.course import material
from tutorlib.syllabus.finding import built_in

# Measured apart from the deck's own fitting: does anything reach the footer or leave the screen?
OVERFLOWING = """() => slides.flatMap((slide, index) => {
    show(index, steps(index));
    const footer = document.querySelector("#stage > footer").getBoundingClientRect().top;
    const outside = [...slide.querySelectorAll(".block, .block :is(table, img, mjx-container)")]
        .map((block) => block.getBoundingClientRect())
        .some((box) => box.bottom > footer + 1 || box.right > innerWidth);
    return outside || overflows(slide) ? [`${index + 1}: ${slide.innerText.slice(0, 80)}`] : [];
})"""
# The smallest text of each explorer, in the screen's pixels.
EXPLORER_TEXT = """() => slides.flatMap((slide, index) => {
    if (!slide.querySelector(".tl-explorer")) return [];
    show(index, steps(index));
    const zoom = stage.getBoundingClientRect().width / stage.offsetWidth;
    const texts = [...slide.querySelectorAll(".tl-explorer :is(span, b, label, text, .tl-note)")];
    const size = (text) => parseFloat(getComputedStyle(text).fontSize);
    const scale = (text) => text.ownerSVGElement?.getScreenCTM().a ?? zoom;
    return Math.min(...texts.map((text) => size(text) * scale(text)));
})"""
WITH_QUESTIONS = """() => [...slides.keys()]
    .filter((index) => slides[index].querySelector("[data-action=solution]"))"""
# Whether a question keeps its title, prompt and buttons, now that its solution is shown.
IS_WHOLE = """async () => {
    await new Promise((done) => setTimeout(done));
    const room = slides[current].querySelector(".body").getBoundingClientRect();
    return [...slides[current].querySelectorAll(".tq-title, .tq-part, .tq-buttons, .tq-solution")]
        .map((piece) => piece.getBoundingClientRect())
        .every((box) => box.height && box.top >= room.top - 1 && box.bottom <= room.bottom + 1);
}"""
SOLUTION_BUTTON = """(index) => {
    show(index, steps(index));
    const box = slides[index].querySelector("[data-action=solution]").getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
}"""


def pushed_off(page):
    """The slides where a click on the screen does not open, and then close, a whole solution."""
    for index in page.evaluate(WITH_QUESTIONS):
        for is_open in (True, False):
            page.mouse.click(*page.evaluate(SOLUTION_BUTTON, index))
            if page.evaluate(IS_WHOLE) != is_open:
                yield index + 1


@pytest.mark.parametrize("lesson", material.lessons(built_in()), ids=lambda path: path.stem)
def test_every_slide_fits(decks, page, lesson):
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto((decks / "index.html").as_uri())
    page.click(f"a[href='{lesson.stem}.html']")
    page.wait_for_selector("#stage[data-ready]")
    for width, height in [(1280, 720), (1024, 768)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(f"Math.round(stage.getBoundingClientRect().width) === {width}")
        assert page.evaluate(OVERFLOWING) == [], width
        assert [size for size in page.evaluate(EXPLORER_TEXT) if size < 18] == [], width
        assert list(pushed_off(page)) == [], width
    assert page.locator("[data-mjx-error], [data-mml-node=mtext][fill=red]").count() == 0
    assert page.locator(".body:not(:has(.block))").count() <= 1, "Only the title may be bare."
    assert page.locator(".block.question").count() > 0
    assert page.locator(".slide:has(.tq-question) > .notes:empty").count() == 0
    assert errors == []


@pytest.mark.firefox_too
def test_a_question_on_a_slide_checks_an_answer_and_has_its_solution_for_notes(decks, page):
    page.goto((decks / "06-population-averages.html").as_uri())
    page.wait_for_selector("#stage[data-ready]")
    page.evaluate("""() => {
        const index = slides.findIndex((slide) => slide.querySelector("[data-kind=number]"));
        show(index, steps(index));
    }""")
    position = page.inner_text("#position")
    page.locator(".current input[type=text]").first.press_sequentially("-987 \n")
    page.locator(".current [data-status=wrong]:visible").wait_for()
    assert page.inner_text("#position") == position

    with page.context.expect_page() as opened:
        page.get_by_role("button", name="Notes").click()
    for _ in range(2):
        answer = page.locator(".current .tq-solution strong").first
        opened.value.get_by_text(answer.text_content()).wait_for()
        assert not answer.is_visible()
        page.get_by_role("button", name="Another variant").click()


def test_a_slide_makes_room_for_a_verdict_that_comes_late(decks, page):
    page.goto((decks / "06-population-averages.html").as_uri())
    page.wait_for_selector("#stage[data-ready]")
    page.evaluate("""() => {
        const index = slides.findIndex((slide) => slide.querySelector("[data-kind=function]"));
        show(index, steps(index));
    }""")
    assert page.evaluate("""() => {  // as when Python answers, long after the click
        const part = slides[current].querySelector(".tq-part");
        part.append("An error. ".repeat(45));
        part.dispatchEvent(new Event("tq-change", { bubbles: true }));
        return overflows(slides[current]);
    }""")
    page.wait_for_function("!overflows(slides[current])", timeout=5000)


def test_a_clicker_opens_a_folded_answer_before_it_moves_on(decks, page):
    page.goto((decks / "16-choose-a-dose.html").as_uri())
    page.wait_for_selector("#stage[data-ready]")
    page.evaluate("show(slides.findIndex((slide) => slide.textContent.includes('We recommend')))")
    position, answer = page.inner_text("#position"), page.get_by_text("We recommend 150 mg.")
    assert not answer.is_visible()
    page.keyboard.press("PageDown")
    assert answer.is_visible() and page.inner_text("#position") == position
    assert not page.evaluate("overflows(slides[current])")
    page.keyboard.press("PageDown")
    assert page.inner_text("#position") != position
