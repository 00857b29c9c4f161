"""Which variants the book shows, and variants for marked work that cannot be looked up there."""

from functools import cache

from tutorlib.errors import TutorlibError
from tutorlib.exercises.definition import MOST_DRAWS, Definition
from tutorlib.exercises.scoring import mark, read_answer
from tutorlib.exercises.variant import Variant

STATIC_VARIANTS = 5
STATIC_STUDIES = 3  # each is fitted when the book is built, and its table weighs on the page


def shown_seeds(definition: Definition, seed: int = 0) -> list[int]:
    seeds, most = [seed], STATIC_STUDIES if definition.is_analysis else STATIC_VARIANTS
    if not definition.is_analysis:
        most = min(most, definition.combinations)
    while definition.has_variants and len(seeds) < most:
        seeds.append(definition.next_seed(seeds[-1]))
    return seeds


def shown_variants(definition: Definition) -> list[Variant]:
    """The variants that a page with no kernel holds, answers and all."""
    return [definition.variant(each) for each in shown_seeds(definition)]


def unpublished_variant(definition: Definition, seed: int | str) -> Variant:
    """A variant in which no number that the book gives for this question would be marked right.

    Other wording is not enough, since other values can lead to the same answer. Choices and
    functions have the same answer in every variant, so they are drawn as usual. So is an analysis,
    whose study is new.
    """
    for attempt in range(MOST_DRAWS):
        variant = definition.variant(f"{seed}/{attempt}")
        if not any(_gives_away(shown, variant) for shown in _published(definition)):
            return variant
    raise TutorlibError(
        f"The book shows every answer to {definition.name!r}, so it cannot be set for marks. "
        f"Give it values that lead to more than {STATIC_VARIANTS} different answers, in each part."
    )


@cache
def _published(definition: Definition) -> list[Variant]:
    return shown_variants(definition) if definition.in_book and not definition.is_analysis else []


def _gives_away(shown: Variant, variant: Variant) -> bool:
    return any(
        part["kind"] == "number" and mark(part, read_answer(part, its["answer"])).points > 0
        for its, part in zip(shown["parts"], variant["parts"], strict=False)
    )
