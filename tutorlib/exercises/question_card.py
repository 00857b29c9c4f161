"""A question as it is shown: stored in a notebook, in the book, or with live controls."""

from typing import Any

from markupsafe import Markup

from tutorlib.exercises import bank
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.display import Card
from tutorlib.exercises.learner import Question
from tutorlib.exercises.markup import TEMPLATES, self_contained
from tutorlib.exercises.publishing import shown_seeds
from tutorlib.exercises.variant import wording


class QuestionCard(Question, Card):
    def markdown(self) -> str:
        footer = "*Run this cell to answer, and for hints and the solution.*"
        return f"**Question: {self.variant['title']}**\n\n{wording(self.variant)}\n\n{footer}"

    def html(self) -> str:
        return self_contained(self.inset(slice(None)))

    def inset(self, places: slice) -> Markup:
        """Some of the book's variants, for a page that has the style and script already."""
        seeds = list(enumerate(shown_seeds(self.definition, self.seed)))
        chosen = seeds[places] or seeds[:1]
        drawn = [(place, seed, self.definition.variant(seed)) for place, seed in chosen]
        return Markup(TEMPLATES.get_template("form.html").render(question=self, drawn=drawn))

    def widget(self) -> Any:
        from tutorlib.exercises.widget import QuestionWidget

        return QuestionWidget(self).box


def question(name: str | Definition, variant: int | None = None) -> QuestionCard:
    """Ask a question, and check its answer.

    name: that of a question in the course, or one of your own definitions.
    variant: 0 is the one in the lesson, and any other whole number gives fresh values. By
        default, the one that you last chose with "Another variant".

    Returns a card, which shows when it ends a notebook's cell.

    >>> tl.question("06-combined-sd")
    """
    definition = name if isinstance(name, Definition) else bank.find(name)
    card = QuestionCard(definition, 0 if variant is None else variant, keeps=True)
    if variant is None and definition.has_variants:
        card.resumes = True
        card.resume()
    return card
