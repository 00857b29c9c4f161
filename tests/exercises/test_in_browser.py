"""Questions as a learner meets them: in a page with no kernel, and in JupyterLab."""

import re

import nbformat
import pytest

import tutorlib as tl
from tutorlib.exercises import bank
from tutorlib.exercises.markup import fragment
from tutorlib.exercises.scoring import mark_typed, read_answer

IN_LESSON_6 = sum(not each.is_analysis for each in bank.definitions([6]))
SHOWN_REPLY = """([part, answers]) => answers.map(answer => {
    const box = part.querySelector("[type=text]");
    if (box) box.value = answer;
    else part.querySelector(`[value=${answer}]`).checked = true;
    part.closest("form").requestSubmit();
    const reply = part.querySelector("[data-status]:not([hidden])");
    return [reply.dataset.status, reply.innerHTML];
})"""


def answers_to_try(part):
    if part["kind"] == "choice":
        return list(part["options"])
    ends = [end for outcome in part["outcomes"] for span in outcome["match"] for end in span]
    answer = part["answer"]
    spellings = [answer.replace(".", ","), f"{answer} {part['unit']}", f"{answer}%", f"{answer}/1"]
    numbers = [repr(end + off) for end in ends for off in (-1e-7, 0, 1e-7)]
    unit = part["unit"].lower().replace(" per ", "/").replace("²", "^2")
    spellings += [f"p = {answer}", f"P(y=1)≈{answer}.", f"{answer}{unit}", f"{answer} Per Cent"]
    spellings += [f"about {answer} msec", f"~{answer}×", f"{answer}-fold", f"{answer} % points"]
    spellings += [f"OR {answer}", f"The mean is {answer} (3 d.p.)", f"{answer} patients"]
    refused = ["x", "1/0", f"p <= {answer}", f"a=1, b={answer}", f"{answer} kg", f"{answer}–9"]
    return [*spellings, *numbers, *refused, "", "−2", "– 2", "\u00a02\u2009"]


def test_the_book_gives_the_same_feedback_as_python(show):
    questions = [tl.question(definition) for definition in bank.definitions([2, 6, 11])]
    page = show(*questions)
    as_parsed = "html => Object.assign(document.createElement('div'), {innerHTML: html}).innerHTML"
    for question, card in zip(questions, page.locator(".tq-question").all(), strict=True):
        for index, part in enumerate(question.variant["parts"]):
            if part["kind"] not in ("number", "choice"):
                continue
            card.locator("form").evaluate("form => form.reset()")
            answers = answers_to_try(part)
            element = card.locator(".tq-part").nth(index).element_handle()
            marks = [mark_typed(part, each, read_answer(part, each)) for each in answers]
            html = {
                each: page.evaluate(as_parsed, fragment("verdict", each)) for each in set(marks)
            }
            expected = [[each.status, html[each]] for each in marks]
            assert page.evaluate(SHOWN_REPLY, [element, answers]) == expected


@pytest.mark.firefox_too
def test_hints_solution_variants_and_progress_work_with_no_kernel(show):
    question = tl.question("06-combined-sd")
    page = show(question, tl.progress(6))
    for count in (1, 2):
        page.get_by_role("button", name="Hint").click()
        assert page.locator(".tq-hint:visible").count() == count
    page.get_by_role("button", name="Solution").click()
    assert "Answer: 1.281" in page.locator(".tq-solution").inner_text()
    assert page.locator(".tq-solution math").first.bounding_box()["width"] > 10

    page.get_by_role("button", name="Another variant").click()
    page.get_by_role("textbox").fill(question.another().variant["parts"][0]["answer"])
    page.keyboard.press("Enter")
    assert page.locator(".tq-reply:visible").inner_text().strip().startswith("Correct.")
    page.reload()
    assert f"1 of {IN_LESSON_6} done" in page.locator(".tq-progress").inner_text()


@pytest.mark.firefox_too
def test_typing_does_not_reach_the_page_around_it(show):
    page = show(tl.question("06-combined-sd"))
    page.evaluate("() => { keys = []; onkeydown = event => { keys.push(event.key) } }")
    page.get_by_role("textbox").press_sequentially("0.5 s")
    for key in ("ArrowLeft", "Enter", "PageDown", "ArrowRight"):
        page.keyboard.press(key)
    assert page.evaluate("keys") == ["PageDown", "ArrowRight"]


def run_in_lab(lab, page, *cells):
    sources = ["import tutorlib as tl", *cells]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(source) for source in sources],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    nbformat.write(notebook, lab.root / "question.ipynb")
    page.set_viewport_size({"width": 1280, "height": 1200})
    lab.open(page, "question.ipynb")
    lab.run_all(page)


def test_a_question_works_in_jupyterlab(lab, page):
    run_in_lab(lab, page, 'tl.question("06-combined-sd")', "tl.progress(6)")
    box = page.get_by_placeholder("Your answer")
    box.fill("1.8")
    box.press("Enter")
    page.get_by_text("You added the SDs").wait_for()
    page.get_by_role("button", name="Hint").click()
    page.get_by_text("For independent terms").wait_for()
    box.fill("1,281")
    page.get_by_role("button", name="Check", exact=True).click()
    page.get_by_text(f"1 of {IN_LESSON_6} done").wait_for()
    page.get_by_role("button", name="Another variant").click()
    page.get_by_text("variant=1").wait_for()
    assert page.locator(".tq-live math").first.bounding_box()["width"] > 10


def test_an_options_text_takes_a_click_in_jupyterlab(lab, page):
    run_in_lab(lab, page, 'tl.question("02-interval-meaning")')
    part = tl.question("02-interval-meaning").variant["parts"][0]
    for place, letter in enumerate(part["options"]):
        row = page.locator(".tq-option").nth(place)
        row.hover()
        text = row.locator("p").bounding_box()
        page.mouse.click(text["x"] + 60, text["y"] + text["height"] / 2)
        row.locator("button.mod-primary").wait_for()
        page.get_by_text("Correct." if letter == part["answer"] else "Not yet.").wait_for()


def downloaded(page):
    with page.expect_download() as download:
        page.locator(".tq-study a:visible").click()
    return {
        "name": download.value.suggested_filename,
        "csv": download.value.path().read_bytes().decode(),
    }


def test_each_study_downloads_from_a_page_on_disk(show):
    page = show(tl.question("01-analyse"))
    for seed in (0, 1, 2, 0):
        line = page.locator(".tq-study code").inner_text()
        question = eval(line.removeprefix("data = ").removesuffix(".data"))
        assert question.seed == seed
        assert downloaded(page) == question.variant["file"]
        page.get_by_role("textbox").first.fill(question.variant["parts"][0]["answer"])
        page.keyboard.press("Enter")
        assert page.locator(".tq-correct:visible").count() == 1
        page.get_by_role("button", name="Another variant").click()


def test_the_analysis_stands_apart_from_a_lessons_count(show):
    question = tl.question("01-analyse")
    page = show(question, tl.progress(1))
    *numbers, decision = question.variant["parts"]
    for box, part in zip(page.get_by_role("textbox").all(), numbers, strict=True):
        box.fill(part["answer"])
    page.locator(f"[value={decision['answer']}]").check()
    page.get_by_role("button", name="Check").click()
    page.reload()
    assert re.search(r"0 of \d+ done\s+Analysis done", page.locator("summary").inner_text())


def test_an_analysis_works_in_jupyterlab(lab, page):
    work = """data = tl.question("01-analyse").data
tl.question("01-analyse").check(tl.fit_logistic("y ~ conc", data).model.beta[1])"""
    run_in_lab(lab, page, 'tl.question("01-analyse")', work)
    page.get_by_text("That is the rise for each 1 mg/L").first.wait_for()
    assert downloaded(page) == tl.question("01-analyse").variant["file"]
    page.get_by_role("button", name="Another variant").click()
    page.get_by_text("variant=1).data").wait_for()
    assert downloaded(page) == tl.question("01-analyse", 1).variant["file"]
