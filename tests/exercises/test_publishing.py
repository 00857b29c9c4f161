"""No number that is set for marks can be copied from the book."""

import html
import re

import pytest

import tutorlib as tl
from tutorlib.exercises import Number, bank, define
from tutorlib.exercises.publishing import unpublished_variant
from tutorlib.exercises.scoring import mark, read_answer
from tutorlib.exercises.variant import wording

NUMERICAL = [
    definition
    for definition in bank.definitions()
    if not definition.is_analysis
    and any(part["kind"] == "number" for part in definition.variant()["parts"])
]


@pytest.mark.parametrize("definition", NUMERICAL, ids=lambda definition: definition.name)
def test_no_answer_on_the_books_page_earns_a_point(definition):
    printed = re.findall(
        r"Answer: ([^ <]+?)(?: |\.<)", html.unescape(tl.question(definition).html())
    )
    n_parts = len(definition.variant()["parts"])
    assert len(printed) >= 5
    drawn = [unpublished_variant(definition, seed) for seed in range(20)]
    for variant in drawn:
        for index, part in enumerate(variant["parts"]):
            if part["kind"] == "number":
                copied = printed[index :: len(printed) // 5] if n_parts > 1 else printed
                assert {mark(part, read_answer(part, each)).points for each in copied} == {0}
    assert len(set(map(wording, drawn))) >= 3


def test_a_question_that_the_book_exhausts_is_refused_unless_it_is_private():
    private = define("Doubling", x=[1, 2])(lambda x: Number(f"Double {x}.", 2 * x))
    assert unpublished_variant(private, 1) == unpublished_variant(private, 1)
    with pytest.raises(tl.TutorlibError, match="book shows every answer"):
        unpublished_variant(private.in_lesson(3), 1)
