"""A learner's answers in the JupyterLab that `tutorlib start` opens, by real clicks and keys."""

import json

import nbformat
import pytest

import tutorlib as tl

NUMBER, WRITTEN = "02-odds-ratio", "02-explain-odds-ratio"
RESTART = "window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()"
EVALUATE = """async code => {
    const { kernel } = window.jupyterapp.shell.currentWidget.sessionContext.session;
    const reply = await kernel.requestExecute({ code: "", user_expressions: { code } }).done;
    return reply.content.user_expressions.code.data["text/plain"];
}"""
# This sleep holds the interpreter, so that no thread can take the widgets' messages meanwhile.
HOLD = """seconds => {
    const { kernel } = window.jupyterapp.shell.currentWidget.sessionContext.session;
    kernel.requestExecute({ code: `import ctypes; ctypes.PyDLL(None).sleep(${seconds})` });
}"""


@pytest.fixture
def run(learners_lab, page, request):
    """Runs cells in a new notebook. None of them imports `tl`, as if the first had been skipped."""

    def in_a_notebook(*sources):
        name = f"lessons/{request.node.name}.ipynb"
        notebook = nbformat.v4.new_notebook(
            cells=list(map(nbformat.v4.new_code_cell, sources)),
            metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        )
        nbformat.write(notebook, learners_lab.root / name)
        page.set_viewport_size({"width": 1280, "height": 1000})
        learners_lab.open(page, name)
        learners_lab.run_all(page)

    return in_a_notebook


def test_answers_outlast_a_restart_until_a_reset(learners_lab, run, page, click, retype, press):
    names = [NUMBER, WRITTEN, "01-analyse"]
    run(*(f'tl.question("{name}")' for name in names), "tl.progress(2)")
    number, written, analysis, progress = (page.locator(".tq-live").nth(i) for i in range(4))
    retype(number.get_by_role("textbox"), "15.625\n")  # as fast as the keys can go
    reply = number.locator(".tq-reply:visible").inner_text()
    assert " ".join(reply.split()) == "Correct. The solution gives 15.63."
    retype(written.get_by_role("textbox"), "They share a patient.")
    press(written, "Model answer")
    progress.get_by_text("2 of").wait_for()
    press(analysis, "Another variant")
    analysis.get_by_text("variant=1).data").wait_for()
    answer = tl.question("01-analyse", 1).variant["parts"][0]["answer"]
    retype(analysis.get_by_role("textbox").first, answer + "\n")
    analysis.get_by_text("Correct.").wait_for()

    page.evaluate(RESTART)
    written.locator("textarea").wait_for(state="hidden")  # so nothing can be typed and lost
    learners_lab.command(page, "notebook:clear-all-cell-outputs")
    learners_lab.run_all(page)
    for each in (number, analysis):
        each.get_by_text("Correct.").wait_for()
    assert written.get_by_role("textbox").input_value() == "They share a patient."
    assert analysis.get_by_role("textbox").first.input_value() == answer
    loaded = page.evaluate(EVALUATE, "tl.question('01-analyse').data.to_csv()")
    assert loaded == repr(tl.question("01-analyse", 1).data.to_csv())

    progress.get_by_role("button", name="Reset").hover()
    assert number.bounding_box()["y"] < 0
    click(progress.get_by_role("link", name=tl.question(NUMBER).definition.title))
    page.wait_for_function(
        "card => card.getBoundingClientRect().top > 0", arg=number.element_handle()
    )
    retype(number.get_by_role("textbox"), "7")
    number.get_by_text("Correct.").wait_for(state="detached")

    press(progress, "Reset")
    press(progress, "Yes, erase them")
    progress.get_by_text("0 of").wait_for()
    progress.get_by_text("What you had is in").wait_for()
    page.wait_for_function("document.querySelector('.tq-live textarea')?.value === ''")
    (backup,) = (learners_lab.root / "my-answers" / "exports").iterdir()
    assert json.loads(backup.read_bytes())["questions"][WRITTEN]["state"] == "done"


def test_a_busy_kernel_marks_all_that_was_typed(learners_lab, run, page, click, retype, press):
    run('tl.question("01-log-odds")')
    card = page.locator(".tq-live")
    card.wait_for()
    page.evaluate(HOLD, 4)
    page.evaluate("""() => {
        window.seen = "";
        new MutationObserver(() => (seen += document.querySelector(".tq-live").innerText))
            .observe(document.querySelector(".tq-live"), { childList: true, subtree: true });
    }""")
    retype(card.get_by_role("textbox"), "0.94")
    press(card, "Check")
    card.get_by_text("Correct.").wait_for()
    assert "Not " not in page.evaluate("seen")

    retype(card.get_by_role("textbox"), "1")
    for key in ["Tab", "Tab", *["Enter"] * 4]:
        page.keyboard.press(key)
    card.get_by_role("button", name="No more hints").wait_for()
    assert page.locator(":focus").inner_text() == "No more hints"


def test_the_notebook_can_be_saved_from_an_answer_box(run, page, retype):
    run('tl.question("01-log-odds")')
    retype(page.locator(".tq-live").get_by_role("textbox"), "0.94")
    with page.expect_request(
        lambda sent: sent.method == "PUT" and "/api/contents/" in sent.url, timeout=20_000
    ):
        page.keyboard.press("Control+s")
    assert page.locator(":focus").input_value() == "0.94"


def test_an_answer_typed_while_a_new_variant_waits_is_marked(run, page, retype, press):
    run('tl.question("07-crossing")')
    card = page.locator(".tq-live")
    card.wait_for()
    page.evaluate(HOLD, 4)
    press(card, "Another variant")
    retype(card.get_by_role("textbox"), "150\n")
    card.get_by_text("Correct.").wait_for()
    assert card.get_by_role("textbox").input_value() == "150"


def test_typing_that_a_busy_kernel_never_took_outlasts_a_restart(
    learners_lab, run, page, click, retype
):
    name = "10-within-and-cause"
    run(*(f'tl.question("{each}")' for each in (name, "06-combined-sd", "15-smaller-error")))
    choice = page.locator(".tq-live").nth(2)
    written, number = (page.locator(".tq-live").nth(i).get_by_role("textbox").first for i in (0, 1))
    stored = learners_lab.root / "my-answers" / f"{name}.answer.json"
    nothing_held = "!Object.keys(localStorage).some((key) => key.startsWith('tutorlib-draft'))"
    retype(written, 'Not "quite" <b>.')
    page.wait_for_function(nothing_held)
    page.evaluate(HOLD, 60)
    page.keyboard.type("\nTime confounds it.")
    retype(number, "1.28")
    click(choice.locator(".tq-option").nth(1))
    page.evaluate(RESTART)
    written.wait_for(state="hidden")
    assert "confounds" not in stored.read_text()

    learners_lab.command(page, "notebook:clear-all-cell-outputs")
    learners_lab.run_all(page)
    page.wait_for_function(nothing_held)
    assert written.input_value() == 'Not "quite" <b>.\nTime confounds it.'
    assert number.input_value() == "1.28"
    assert choice.locator(".tq-option .mod-primary").inner_text() == "B"
    assert "confounds" in stored.read_text()


def test_a_function_from_the_book_is_shown_after_an_import(learners_lab, run, page, click):
    source = "def population_average(eta, sd):\n    return eta < sd"
    kept = {"state": "tried", "format": 1, "variant": 0}
    kept["answers"] = {"0": {"given": source, "checked": False}}
    export = learners_lab.root / "lessons" / "book.json"
    export.write_text(json.dumps({"questions": {"06-average-function": kept}}))
    run('tl.progress().load("book.json")', 'tl.question("06-average-function")')
    click(page.get_by_text("Your last function"))
    assert page.locator(".tq-live details pre").inner_text() == source


def test_nothing_can_be_typed_once_the_server_has_stopped(passing_lab, page):
    cell = nbformat.v4.new_code_cell(f'import tutorlib as tl\ntl.question("{WRITTEN}")')
    with passing_lab as lab:
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        nbformat.write(
            nbformat.v4.new_notebook(cells=[cell], metadata=kernel), lab.root / "a.ipynb"
        )
        lab.open(page, "a.ipynb")
        lab.run_all(page)
        box = page.locator(".tq-live textarea")
        box.wait_for()
    box.wait_for(state="hidden")
