"""The placement quiz and the final review: several questions, judged by the first answers."""

import random
from functools import partial
from typing import Any

from tutorlib.errors import TutorlibError
from tutorlib.exercises import bank
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.display import Card
from tutorlib.exercises.markup import fragment, macros, self_contained
from tutorlib.exercises.publishing import STATIC_VARIANTS, shown_seeds
from tutorlib.exercises.question_card import QuestionCard
from tutorlib.syllabus.finding import find_syllabus
from tutorlib.syllabus.outline import lesson_label

TEMPLATE = "self_test.html"
RESULTS = {"": "not answered", "right": "right first time", "missed": "missed"}


class SelfTest(Card):
    """One question for each topic, and advice that names the first topic that is not known.

    It lasts one sitting. `order` has the topics as they are asked.
    """

    def __init__(
        self, title: str, topics: dict[str, Definition], order: list[str], advice: str, passed: str
    ) -> None:
        self.title, self.order, self.advice, self.passed = title, order, advice, passed
        # The book's last variant: seldom met in a lesson, and never set for marks.
        self.questions = {
            topic: QuestionCard(definition, shown_seeds(definition)[-1])
            for topic, definition in topics.items()
        }
        self.results = dict.fromkeys(topics, "")

    def __repr__(self) -> str:
        return "\n".join(f"{topic}: {RESULTS[result]}" for topic, result in self.results.items())

    def markdown(self) -> str:
        return f"**{self.title}**\n\n*Run this cell to take it.*"

    def html(self) -> str:
        asked = {
            topic: QuestionCard(self.questions[topic].definition).inset(slice(-1, None))
            for topic in self.order
        }
        return self_contained(macros(TEMPLATE).static_test(self, asked, RESULTS))

    def widget(self) -> Any:
        from ipywidgets import HTML, VBox

        outcome = HTML().add_class("tq-live")

        def redraw() -> None:
            outcome.value = fragment("note", macros(TEMPLATE).result(self, RESULTS))

        def record(topic: str, right: bool) -> None:
            self.results[topic] = self.results[topic] or ("right" if right else "missed")
            redraw()

        redraw()
        for topic, question in self.questions.items():
            question.on_first_try = partial(record, topic)
        asked = [self.questions[topic].widget().add_class("tq-asked") for topic in self.order]
        return VBox([*asked, outcome])


def placement() -> SelfTest:
    """A short quiz that says where in the course to start.

    Returns the quiz, which shows when it ends a notebook's cell.
    """
    topics = {definition.title: definition for definition in bank.on_page("placement")}
    passed = "You know the main ideas. The final review will show whether any lesson is new to you."
    return SelfTest("Placement quiz", topics, list(topics), "Start with", passed)


def review(paper: int = 1) -> SelfTest:
    """One question from each lesson, in mixed order.

    paper: papers 2, 3 and so on ask other questions.

    Returns the paper, which shows when it ends a notebook's cell.
    """
    if not isinstance(paper, int) or paper < 1:
        raise TutorlibError(f"Give a paper's number, from 1 up, not {paper!r}.")
    titles, topics = find_syllabus().titles, {}
    for lesson in bank.lessons():
        if candidates := _for_review(lesson):
            topics[lesson_label(lesson, titles)] = candidates[(paper - 1) % len(candidates)]
    order = random.Random(paper).sample(list(topics), len(topics))
    passed = "There is no lesson that you need to go back to."
    return SelfTest("Final review", topics, order, "Go back first to", passed)


def _for_review(lesson: int) -> list[Definition]:
    """Those that a browser can mark. Fresh numbers and the lesson's main mistakes come first."""
    main = set(find_syllabus().lessons[lesson].mistakes)
    ranks = {}
    for definition in bank.definitions([lesson]):
        parts = [] if definition.is_analysis else definition.variant()["parts"]
        if parts and all(part["kind"] in ("number", "choice") for part in parts):
            named = {outcome["mistake"] for part in parts for outcome in part["outcomes"]}
            repeats = definition.combinations < STATIC_VARIANTS
            ranks[definition] = (repeats, -len(main & named))
    return sorted(ranks, key=ranks.__getitem__)
