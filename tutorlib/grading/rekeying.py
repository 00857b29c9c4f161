"""Correct the key of a question that students already hold. What they were asked cannot change."""

import json
import operator
import random
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product

from tutorlib.exercises import rounding
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.kinds import Indistinct
from tutorlib.exercises.variant import Part, Variant, decimals_asked
from tutorlib.grading.workers import for_each
from tutorlib.progress_bar import with_progress

MOST_COMBINATIONS = 50_000


def corrected(
    stock: list[Variant], definition: Definition, chosen: Sequence[str] = ()
) -> dict[int, Variant]:
    """By position, the variants that the definition still asks, with its present answers."""
    wanted = defaultdict(list)
    for position, variant in enumerate(stock):
        wanted[_asked(variant)].append(position)
    found = {}
    every = _picks_to_try(stock, definition)
    redone = for_each(every, _with_picks, [definition], chosen)
    for [again] in with_progress(redone, f"Answering {definition.name}", len(every)):
        if again is None:
            continue
        for position in wanted.pop(_asked(again), []):
            pairs = zip(stock[position]["parts"], again["parts"], strict=True)
            found[position] = stock[position].copy()
            found[position]["parts"] = [_as_handed_out(old, new) for old, new in pairs]
        if not wanted and not definition.is_analysis:  # whose picks are all in the stock
            break
    return found


def changed_answers(stock: list[Variant], found: dict[int, Variant]) -> int:
    """How many variants accept other answers."""
    return sum(
        not all(
            _same_answer(*pair, fitted="file" in new)
            for pair in zip(stock[position]["parts"], new["parts"], strict=True)
        )
        for position, new in found.items()
    )


def _same_answer(old: Part, new: Part, fitted: bool) -> bool:
    before, now = ([each["match"] for each in part["outcomes"][:1]] for part in (old, new))
    if old["kind"] != "number":
        return before == now
    # Another machine's fit stops at a slightly different place.
    noise = rounding.half_unit(decimals_asked(old) + 1) if fitted else 0
    # A number's further ranges are roundings. Release 0.1.0 made the first a little wider.
    (low, high), (new_low, new_high) = before[0][0], now[0][0]
    moved, widened = (new_low + new_high - low - high) / 2, (new_high - new_low - high + low) / 2
    half_unit = rounding.half_unit(decimals_asked(old))
    return abs(moved) <= noise + rounding.FLOAT_NOISE * max(1, abs(low)) and (
        -0.9 * half_unit < widened <= half_unit / 10
    )


def _picks_to_try(stock: list[Variant], definition: Definition) -> list[tuple[int, ...]]:
    sizes = [len(values) for values in definition.values.values()]
    if not definition.is_analysis:
        return list(islice(product(*map(range, sizes)), MOST_COMBINATIONS))
    stored = (tuple(variant.get("picks", ())) for variant in stock)
    return [p for p in stored if len(p) == len(sizes) + 1 and all(map(operator.lt, p, sizes))]


def _with_picks(definition: Definition, picks: tuple[int, ...]) -> Variant | None:
    for with_mistakes in (True, False):  # the corrected answer may be what a named mistake gives
        with suppress(Indistinct):
            return definition.freeze(picks, random.Random(0), with_mistakes=with_mistakes)
    return None


def _asked(variant: Variant) -> str:
    parts = [
        [part["kind"], part["prompt"], sorted(part.get("options", {}).values()), part.get("inputs")]
        for part in variant["parts"]
    ]
    return json.dumps([variant["intro"], variant.get("file"), parts])


def _as_handed_out(old: Part, new: Part) -> Part:
    """The new part, with the points and the options' letters that the student saw."""
    part = new.copy()
    part["points"] = old["points"]
    if "options" in old:
        letter_of = {text: letter for letter, text in old["options"].items()}
        part["options"], part["outcomes"] = (
            old["options"],
            [each.copy() for each in new["outcomes"]],
        )
        for outcome in part["outcomes"]:
            outcome["match"] = letter_of[new["options"][outcome["match"]]]
        part["answer"] = part["outcomes"][0]["match"]
    return part
