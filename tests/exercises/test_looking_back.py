"""The placement quiz, the final review and the questions that come back."""

import pytest

import tutorlib as tl
from tutorlib.exercises import bank, history
from tutorlib.exercises.publishing import shown_variants
from tutorlib.exercises.variant import wording

NAME = "06-combined-sd"
SDS_ADDED = "1.8"


def answers(question):
    return [part["answer"] for part in question.variant["parts"]]


def wrong_option(part):
    return part["outcomes"][1]["match"]


def waiting():
    return {each.name: miss.mistakes for each, miss in tl.try_again().waiting.items()}


def test_a_miss_stays_until_a_right_first_answer_on_other_numbers():
    question = tl.question(NAME)
    question.check(SDS_ADDED)
    assert question.check(answers(question))
    assert tl.question(NAME).check(answers(question))
    assert waiting() == {NAME: ("SDs added",)}

    question.another().check(99)
    assert question.check(answers(question))
    assert waiting() == {NAME: ("SDs added",)}

    assert question.another().check(answers(question))
    assert waiting() == {}


def test_curiosity_and_typing_slips_are_no_misses():
    question = tl.question(NAME)
    question.check("one point three")
    question.check(answers(question))
    question.check(SDS_ADDED)
    question.solution()
    assert waiting() == {}


def test_an_answer_copied_from_the_solution_comes_back():
    question = tl.question(NAME)
    question.solution()
    question.check(answers(question))
    assert waiting() == {NAME: ()}


def test_a_question_with_one_variant_can_be_cleared():
    name = next(each.name for each in bank.definitions([4]) if each.review == 4)
    question = tl.question(name)
    question.check(wrong_option(question.variant["parts"][0]))
    assert list(waiting()) == [name]
    assert tl.question(name).check(*answers(question))
    assert waiting() == {}


def test_progress_from_the_first_release_carries_over():
    history.log_file().parent.mkdir(parents=True)
    lines = [f"tried {NAME}", "tried 02-wald-interval", "done 02-wald-interval", "missed damaged"]
    history.log_file().write_text("\n".join(lines) + "\n")
    assert waiting() == {NAME: ()}
    assert tl.progress().states["02-wald-interval"] == "done"


def test_the_placement_quiz_leaves_the_lessons_progress_alone():
    for question in tl.placement().questions.values():
        question.check([wrong_option(part) for part in question.variant["parts"]])
    assert waiting() == {}
    assert set(tl.progress().states.values()) == {"new"}


def test_a_review_asks_every_lesson_a_question_that_the_book_shows():
    first, second = (list(tl.review(paper).questions.values()) for paper in (1, 2))
    assert [question.definition.lesson for question in first] == bank.lessons()
    for one, other in zip(first, second, strict=True):
        assert one.definition is not other.definition
        assert one.variant in shown_variants(one.definition)
    as_taught = [one for one in first if wording(one.variant) == wording(one.definition.variant())]
    assert len(as_taught) <= len(first) / 5
    with pytest.raises(tl.TutorlibError, match="from 1 up"):
        tl.review(0)


@pytest.fixture
def lesson_6_alone(monkeypatch):
    monkeypatch.setattr(bank, "lessons", lambda: [6])


def enter(page, text):
    page.get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def test_the_book_brings_a_miss_back_with_fresh_numbers(show, lesson_6_alone):
    shown = [each["parts"][0]["answer"] for each in shown_variants(bank.find(NAME))]
    page = show(tl.try_again())
    assert "Nothing is waiting" in page.inner_text("body")
    show(tl.question(NAME))
    enter(page, SDS_ADDED)
    enter(page, shown[0])

    show(tl.try_again())
    assert "SDs added" in page.locator("summary:visible").inner_text()
    page.locator("summary:visible").click()
    enter(page, "99")
    enter(page, shown[1])
    assert page.locator(".tq-correct:visible").count() == 1

    page.reload()
    page.locator("summary:visible").click()
    enter(page, shown[2])
    assert "Put right" in page.locator("summary:visible").inner_text()
    page.reload()
    assert "Nothing is waiting" in page.inner_text("body")


def test_the_book_brings_back_what_the_first_release_left_unsolved(show, lesson_6_alone):
    page = show(tl.try_again())
    page.evaluate(f"localStorage.setItem('tutorlib-progress:{NAME}', 'seen')")
    page.reload()
    assert "left unsolved" in page.locator("summary:visible").inner_text()


def test_the_books_placement_quiz_names_the_first_stage_not_known(show):
    quiz = tl.placement()
    page = show(quiz)
    for place, question in enumerate(list(quiz.questions.values())[:4]):
        card = page.locator(".tq-question").nth(place)
        missed = [[wrong_option(part) for part in question.variant["parts"]]] if place == 2 else []
        for letters in [*missed, answers(question)]:
            for part, letter in zip(card.locator(".tq-part").all(), letters, strict=True):
                part.locator(f"[value={letter}]").check()
            card.get_by_role("button", name="Check").click()
    result = page.locator(".tq-result").inner_text()
    assert "3 of 7 right first time" in result
    assert "Start with Part I, logistic" in result


def test_the_live_placement_quiz_does_the_same():
    quiz = tl.placement()
    outcome = quiz.widget().children[-1]
    for place, question in enumerate(list(quiz.questions.values())[:4]):
        if place == 2:
            question.check(wrong_option(question.variant["parts"][0]))
        question.check(answers(question))
    assert "<output>3</output> of 7" in outcome.value
    assert "Start with <b>Part I, logistic" in outcome.value


def test_a_live_retry_has_fresh_numbers():
    tl.question(NAME).check(SDS_ADDED)
    (row,) = tl.try_again().widget().children[1:]
    button, label = row.children[0].children
    assert "SDs added" in label.value
    button.click()
    fresh = tl.question(NAME).another()
    assert f"variant={fresh.seed}" in row.children[1].children[-1].value
    fresh.check(answers(fresh))
    assert "Put right" in label.value


def test_a_reset_puts_nothing_right():
    tl.question(NAME).check(SDS_ADDED)
    card = tl.try_again().widget()
    tl.progress(6).reset()
    (heading,) = card.children
    assert "Nothing is waiting" in heading.value


def test_nor_does_a_reset_in_the_book(show, lesson_6_alone, click, retype, press):
    page = show(tl.question("06-responders"), tl.try_again(), tl.progress(6))
    retype(page.get_by_role("textbox"), "1\n")
    row = page.locator(".tq-retry summary:visible")
    assert "respond? Missed" in row.inner_text()
    click(row)
    page.once("dialog", lambda dialog: dialog.accept())
    press(page, "Reset")
    page.get_by_text("Nothing is waiting").wait_for()
    assert row.count() == 0
