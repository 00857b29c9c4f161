"""A learner's answers in the book, by real clicks and keys."""

import json

import pytest

import tutorlib as tl

pytestmark = pytest.mark.firefox_too

NUMBER, CHOICE, WRITTEN = "02-odds-ratio", "02-interval-meaning", "02-explain-odds-ratio"
PARAGRAPH = "They share a patient.\n<b>So</b> they are not independent."


def lesson(*names):
    return [*map(tl.question, names), tl.progress(2)]


def card(page, name):
    return page.locator(f"#question-{name}")


def state(page, name):
    return page.locator(f".tq-progress [data-name='{name}']").get_attribute("data-state")


def replies(within):
    return [
        " ".join(text.split()) for text in within.locator(".tq-reply:visible").all_inner_texts()
    ]


def key(name, seed=0):
    return tl.question(name, seed).variant["parts"][0]["answer"]


def test_answers_and_verdicts_outlast_a_reload(show, click, retype, press):
    page = show(*lesson(NUMBER, CHOICE, WRITTEN))
    number, choice, written = (card(page, name) for name in (NUMBER, CHOICE, WRITTEN))
    wrong = tl.question(CHOICE).variant["parts"][0]["outcomes"][1]["match"]
    retype(number.get_by_role("textbox"), "OR = 15.625\n")
    click(choice.locator(f"[value={wrong}]"))
    press(choice, "Check")
    retype(written.get_by_role("textbox"), PARAGRAPH)
    before = replies(page)
    assert before[0] == "Correct. The solution gives 15.63." and before[1].startswith("Not yet.")
    page.reload()
    assert replies(page) == before
    assert number.get_by_role("textbox").input_value() == "OR = 15.625"
    assert choice.locator(":checked").input_value() == wrong
    assert written.get_by_role("textbox").input_value() == PARAGRAPH

    retype(number.get_by_role("textbox"), "7")
    click(choice.locator(f"[value={key(CHOICE)}]"))
    assert replies(page) == []
    page.reload()
    assert (replies(page), state(page, NUMBER)) == ([], "done")


def test_each_study_of_an_analysis_keeps_its_own_answers(show, retype, press):
    page = show(tl.question("01-analyse"))
    box = page.get_by_role("textbox").first
    retype(box, "11")
    press(page, "Another variant")
    assert box.input_value() == ""
    retype(box, key("01-analyse", 1) + "\n")
    page.reload()
    assert "variant=1" in page.locator(".tq-study").inner_text()
    assert page.locator(".tq-correct:visible").count() == 1
    press(page, "Another variant")
    press(page, "Another variant")
    assert box.input_value() == "11"


def test_an_empty_written_answer_is_not_done(show, retype, press):
    page = show(*lesson(WRITTEN))
    retype(page.get_by_role("textbox"), "  ")
    press(page, "Model answer")
    assert state(page, WRITTEN) == "seen"
    retype(page.get_by_role("textbox"), "No.")
    assert state(page, WRITTEN) == "done"


def test_the_last_hint_keeps_the_focus(show, click):
    page = show(tl.question(NUMBER))
    click(page.get_by_role("textbox"))
    hints = tl.question(NUMBER).hints_left()
    for each in ["Tab", "Tab", *["Enter"] * (len(hints) + 1)]:
        page.keyboard.press(each)
    assert page.locator(".tq-hint:visible").count() == len(hints)
    assert page.locator(":focus").inner_text() == "Hint"


def test_a_progress_row_leads_to_its_question(show, write_page, click):
    place = "lessons/1-logistic/02-odds-and-uncertainty.html"
    gap = "<style>.tq-question { margin: 200vh 0 }</style>"
    cards = lesson(NUMBER, WRITTEN)
    for name, shown in {place: cards, "book/progress.html": cards[-1:]}.items():
        page = show(*shown, name=name, before=gap)
        click(page.get_by_role("link", name=tl.question(WRITTEN).definition.title))
        page.wait_for_url(f"**/{place}#question-{WRITTEN}")
        assert 0 <= card(page, WRITTEN).bounding_box()["y"] < 200


def test_the_first_releases_progress_carries_over(show):
    page = show(*lesson(NUMBER))
    stored = {NUMBER: "done", CHOICE: "tried", WRITTEN: "done", "02-wald-interval": "seen"}
    for name, reached in stored.items():  # as release 0.1.0 wrote them
        page.evaluate(f"localStorage.setItem('tutorlib-progress:{name}', '{reached}')")
    page.reload()
    assert {name: state(page, name) for name in stored} == stored


@pytest.mark.parametrize("asleep", [False, True])
def test_two_tabs_lose_nothing(asleep, page, write_page, serve, retype):
    """A tab that is asleep, as in the browser's back-and-forward cache, misses the other's news."""
    deaf = "<script>addEventListener('storage', e => e.stopImmediatePropagation())</script>"
    path = write_page(tl.question(WRITTEN), before=deaf if asleep else "")
    other, address = page.context.new_page(), serve(path.parent).url + path.name
    page.goto(address)
    other.goto(address)
    page.bring_to_front()
    retype(page.get_by_role("textbox"), "First tab.")
    other.bring_to_front()
    held = "Object.values(localStorage).join()" if asleep else "document.forms[0][0].value"
    other.wait_for_function(f"{held}.includes('First tab.')")
    retype(other.get_by_role("textbox"), "Second.")
    other.reload()
    assert other.get_by_role("textbox").input_value() == "Second."
    assert other.locator(".tq-earlier pre").all_inner_texts() == ["First tab."] * asleep


FILL = """for (let size = 2 ** 22, n = 0; size >= 1; n++)
    try { localStorage.setItem(n, "x".repeat(size)) } catch { size /= 2 }"""
BLOCK = "Object.defineProperty(window, 'localStorage', { get() { throw new DOMException('') } })"


def exported(page, press, path):
    with page.expect_download() as download:
        press(page, "Export my answers")
    download.value.save_as(path)
    return json.loads(path.read_bytes())["questions"]


@pytest.mark.parametrize("trouble", [FILL, BLOCK], ids=["full", "blocked"])
def test_a_store_that_fails_is_announced_and_export_still_works(
    trouble, show, retype, press, tmp_path
):
    page = show(*lesson(NUMBER), before=f"<script>{trouble}</script>")
    retype(page.get_by_role("textbox"), "15.625\n")
    assert "not storing your answers" in replies(page)[-1]
    record = exported(page, press, tmp_path / "out.json")[NUMBER]
    assert (record["state"], record["answers"]["0"]["given"]) == ("done", "15.625")


def test_a_record_that_makes_no_sense_is_not_written_over(show, retype):
    page = show(tl.question(WRITTEN))
    page.evaluate(f"localStorage.setItem('tutorlib-answers:{WRITTEN}', '{{half a paragr')")
    page.reload()
    retype(page.get_by_role("textbox"), "Again")
    assert "{half a paragr" in page.evaluate("Object.values(localStorage)")


def test_answers_travel_between_the_book_and_jupyterlab(show, retype, press, tmp_path):
    page = show(*lesson(NUMBER, WRITTEN))
    box = card(page, WRITTEN).get_by_role("textbox")
    retype(box, PARAGRAPH)
    exported(page, press, tmp_path / "book.json")
    tl.progress(2).load(tmp_path / "book.json")
    assert tl.question(WRITTEN).entry("")["given"] == PARAGRAPH
    tl.question(NUMBER).check(15.625)

    page.once("dialog", lambda dialog: dialog.dismiss())
    press(page, "Reset")
    assert box.input_value() == PARAGRAPH
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Reset")
    page.get_by_text("These questions are reset.").wait_for()
    assert (box.input_value(), state(page, WRITTEN)) == ("", "new")

    for path, said in {tmp_path / "page.html": "not an export", None: "is imported"}.items():
        page.locator("[type=file]").set_input_files(path or tl.progress(2).export())
        page.get_by_role("status").filter(has_text=said).wait_for()
    assert (box.input_value(), replies(page)) == (PARAGRAPH, ["Correct. The solution gives 15.63."])
    assert state(page, NUMBER) == "done"


def test_a_deck_does_not_show_the_books_answers(show, retype):
    retype(show(tl.question(NUMBER)).get_by_role("textbox"), "15.625\n")
    page = show(tl.question(NUMBER), before="<main id=stage>")
    assert (page.get_by_role("textbox").input_value(), replies(page)) == ("", [])
