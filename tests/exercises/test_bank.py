"""What must hold for every question in the bank, over many variants."""

import json
import math
import random
import re
from decimal import ROUND_HALF_UP, Decimal
from functools import cache

import numpy as np
import pytest

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, bank
from tutorlib.exercises.kinds import PERCENTAGE, clean
from tutorlib.exercises.markup import to_html
from tutorlib.exercises.publishing import STATIC_VARIANTS, shown_variants
from tutorlib.exercises.scoring import mark, read_answer
from tutorlib.exercises.variant import wording, worked_solution
from tutorlib.syllabus.finding import built_in

SEEDS = 60

QUESTIONS = [each for each in bank.definitions() if not each.is_analysis]  # see test_analyses.py
QUESTIONS += [each for page in built_in().page_questions for each in bank.on_page(page)]

pytestmark = pytest.mark.parametrize("definition", QUESTIONS, ids=lambda d: d.name)


@cache
def draws(definition):
    return [definition.draw(seed) for seed in range(SEEDS if definition.varies else 6)]


def exact(value, decimals=None):
    return float(value)


def written_and_frozen(definition, step=exact):
    """Each part as its author's function gives it, beside the same part as plain data."""
    for picks, variant in draws(definition):
        yield from zip(definition.write(picks, step).parts, variant["parts"], strict=True)


def by_hand(value, decimals):
    return float(Decimal(f"{value:.12g}").quantize(Decimal(10) ** -decimals, ROUND_HALF_UP))


def verdict(part, given):
    return mark(part, read_answer(part, given))


def as_given(part, value):
    """What a learner would enter for this number, option or function."""
    if part["kind"] != "choice":
        return value
    return next(letter for letter, text in part["options"].items() if text == clean(value))


def test_the_right_answer_passes(definition):
    for written, part in written_and_frozen(definition):
        if part["kind"] == "open":
            assert verdict(part, "My own words").status == "open"
            continue
        assert verdict(part, as_given(part, written.answer)).points == part["points"] > 0
        printed = part["answer"]
        if part["kind"] == "function":
            scope = {"math": math, "np": np, "tl": tl}
            exec(printed, scope)
            printed = scope[part["function"]]
        assert verdict(part, printed).status == "correct"


def test_each_wrong_method_gets_its_own_feedback(definition):
    for written, part in written_and_frozen(definition):
        assert len({wrong.feedback for wrong in written.wrong}) == len(written.wrong)
        for wrong in written.wrong:
            given = [as_given(part, wrong.gives)]
            if isinstance(written, Number):
                given.append(by_hand(wrong.gives, written.decimals))
            for result in (verdict(part, each) for each in given):
                assert (result.status, result.points) == ("wrong", 0)
                assert (result.mistake, result.feedback) == (wrong.mistake, clean(wrong.feedback))


def test_hand_rounding_passes_and_never_rescues_a_wrong_method(definition):
    rng = random.Random(1)
    habits = [
        lambda value: by_hand(value, 3),
        lambda value: by_hand(value, 4),
        lambda value: float(f"{value:.3g}"),
        float,
    ]
    for habit in [*habits, lambda value: rng.choice(habits)(value)]:

        def step(value, decimals=None, habit=habit):
            return habit(value) if decimals is None else by_hand(value, decimals)

        for written, part in written_and_frozen(definition, step):
            if not isinstance(written, Number):
                continue
            for decimals in range(written.decimals, written.decimals + 3):
                assert verdict(part, by_hand(written.answer, decimals)).status == "correct"
            for decimals in range(written.decimals):
                if abs(given := by_hand(written.answer, decimals)) * 10**decimals > 10.5:
                    result = verdict(part, given)  # it may be just what a mistake gives
                    assert result.status == "correct" or result.mistake
            for wrong in written.wrong:
                for decimals in range(written.decimals + 2):
                    given = by_hand(wrong.gives, decimals)
                    two_figures = abs(given) * 10**decimals > 10.5
                    if decimals >= written.decimals:
                        assert verdict(part, given).status == "wrong"
                    elif two_figures:
                        assert verdict(part, given).status in ("wrong", "rough")


def test_numbers_are_checked_closely(definition):
    for written, part in written_and_frozen(definition):
        if isinstance(written, Number):
            miss = 0.05 * abs(written.answer) + 6.1 * 10.0**-written.decimals + written.tolerance
            for off in (-miss, miss):
                assert verdict(part, written.answer + off).points == 0
            if written.probability and written.answer > 0.011:
                assert verdict(part, 100 * written.answer).mistake == PERCENTAGE


def test_it_has_mistakes_hints_and_a_solution(definition):
    for written, part in written_and_frozen(definition):
        assert part["hints"]
        assert part["solution"]
        if isinstance(written, Number | Choice | Function):
            assert len({wrong.mistake for wrong in written.wrong}) >= 2


def test_number_questions_have_enough_variants_for_a_class(definition):
    variants = [variant for _, variant in draws(definition)]
    if any(part["kind"] == "number" for part in variants[0]["parts"]):
        assert len({wording(variant) for variant in variants}) >= 12


def test_variants_are_repeatable_plain_data(definition):
    for seed, (_, variant) in enumerate(draws(definition)[:6]):
        assert json.loads(json.dumps(variant, allow_nan=False)) == definition.variant(seed)


def test_all_its_text_renders(definition):
    for index, (_, variant) in enumerate(draws(definition)):
        texts = [wording(variant), worked_solution(variant)]
        for part in variant["parts"]:
            texts += part["hints"] + [outcome["feedback"] for outcome in part["outcomes"]]
        for text in texts:
            assert not re.search(r"\d\.\d{9}|np\.float|[\a\b\f\t\r\v]", text), "unformatted"
            if index < 3:
                html = re.sub(r"<code.*?</code>", "", to_html(text), flags=re.DOTALL)
                assert not re.search(r"[$\\]|\*\*", html), f"raw markup is left in: {text}"
                assert "<pre>" not in html or "```" in text, f"indented by accident: {text}"


def test_another_variant_does_not_repeat(definition):
    shown = shown_variants(definition)
    assert len({wording(variant) for variant in shown}) == len(shown)
    assert len(shown) == (STATIC_VARIANTS if definition.has_variants else 1)
