"""Brings back, with fresh numbers, the lessons' questions that this learner missed."""

from typing import Any

from tutorlib.exercises import history
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.display import Card
from tutorlib.exercises.markup import macros, self_contained
from tutorlib.exercises.progress_card import Progress
from tutorlib.exercises.question_card import QuestionCard

TEMPLATE = "retries.html"
# Of the book's variants, so that no page shows an answer that could be set for marks.
FRESH_PLACES = slice(1, 3)
WORDS = {
    "none": "Nothing is waiting. A question that you miss in a lesson will come back here.",
    "unnamed": "Missed, or left unsolved",
    "cleared": "✓ Put right",
}


class Retries(Card):
    def __init__(self) -> None:
        self.definitions = [each for some in Progress(None).lessons.values() for each in some]

    @property
    def waiting(self) -> dict[Definition, history.Miss]:
        misses = history.misses()
        return {each: misses[each.name] for each in self.definitions if each.name in misses}

    def __repr__(self) -> str:
        lines = [f"{each.name}: {_reason(miss)}" for each, miss in self.waiting.items()]
        return "\n".join(lines) or WORDS["none"]

    def markdown(self) -> str:
        return "**Questions to try again**\n\n*Run this cell to see them.*"

    def html(self) -> str:
        """The page cannot know who will read it, so it holds all that a browser can mark."""
        held = {
            question.definition: question.inset(FRESH_PLACES)
            for question in map(QuestionCard, self.definitions)
            if any(part["kind"] in ("number", "choice") for part in question.variant["parts"])
        }
        return self_contained(macros(TEMPLATE).static_retries(held, WORDS))

    def widget(self) -> Any:
        from ipywidgets import HTML

        from tutorlib.exercises.widget import card

        box, heading = card(), HTML()
        rows: dict[Definition, RetryRow] = {}

        def redraw() -> None:
            """A row stays once it is cleared, so that its feedback can still be read."""
            waiting, begun = self.waiting, history.states()
            for was_reset in [each for each in rows if each.name not in begun]:
                del rows[was_reset]
            rows.update({each: RetryRow(each) for each in waiting if each not in rows})
            for definition, row in rows.items():
                row.label.value = macros(TEMPLATE).label(
                    definition, _reason(waiting.get(definition))
                )
            heading.value = macros(TEMPLATE).live_heading("" if rows else WORDS["none"])
            box.children = [heading, *(row.box for row in rows.values())]

        redraw()
        history.listeners["retries"] = redraw
        return box


class RetryRow:
    """Its question is drawn only when asked for, since there may be a hundred rows."""

    def __init__(self, definition: Definition) -> None:
        from ipywidgets import HTML, HBox, VBox

        from tutorlib.exercises.widget import button

        self.definition, self.label = definition, HTML()
        row = HBox([button("Try again", self.open), self.label])
        self.box = VBox([row.add_class("tq-option")])

    def open(self) -> None:
        from ipywidgets import HTML

        missed = history.misses().get(self.definition.name, history.Miss())
        question = QuestionCard(self.definition, self.definition.next_seed(missed.seed))
        shown = [question.widget(), HTML(macros(TEMPLATE).how_to_check(question))]
        self.box.children = [self.box.children[0], *shown]


def _reason(miss: history.Miss | None) -> str:
    return ("; ".join(miss.mistakes) or WORDS["unnamed"]) if miss else WORDS["cleared"]


def try_again() -> Retries:
    """The questions that you missed, with fresh numbers. A right first answer clears each.

    Returns a card, which shows when it ends a notebook's cell.
    """
    return Retries()
