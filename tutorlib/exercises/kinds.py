"""The kinds of question that an author writes, and how each becomes plain data."""

import inspect
import math
import random
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, lru_cache
from itertools import combinations
from string import ascii_uppercase
from textwrap import dedent
from types import CodeType
from typing import Any, Self

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.exercises import rounding
from tutorlib.exercises.scoring import TOO_ROUND, call_on_inputs, same_results
from tutorlib.exercises.variant import Kind, Outcome, Part

PERCENTAGE = "Percentage given for a probability"
ABOVE_ONE = "Probability above 1"


class Indistinct(TutorlibError):
    """With these numbers, two methods cannot be told apart, or a decision is borderline."""


@dataclass(frozen=True)
class Wrong:
    """A named mistake, what it leads to (a number, an option or a function) and the feedback."""

    mistake: str
    gives: Any
    feedback: str


@dataclass(frozen=True)
class Ask:
    """What all kinds share. Hints run from a gentle nudge to nearly the answer.

    `code` is Python that follows the solution. In an analysis, a number's ends in that number.
    """

    prompt: str
    _: KW_ONLY
    wrong: Sequence[Wrong] = ()
    hints: Sequence[str] = ()
    solution: str = ""
    code: str = ""
    points: float = 1

    def freeze(self, nudged: Sequence[Self], lesson: int | None, rng: random.Random) -> Part:
        """This part as plain data. `nudged` holds it again, once for each rounded step."""
        raise NotImplementedError

    def _part(self, kind: Kind, answer: str, matches: Sequence[Any], lesson: int | None) -> Part:
        """The shared fields. `matches` has the right answer's match, then each wrong one's."""
        outcomes = [_outcome(match, "", "", None) for match in matches[:1]]
        for match, wrong in zip(matches[1:], self.wrong, strict=True):
            outcomes.append(_outcome(match, wrong.mistake, wrong.feedback, lesson))
        code = f"```python\n{clean(self.code)}\n```" if self.code else ""
        return Part(
            kind=kind,
            prompt=clean(self.prompt),
            points=self.points,
            hints=[clean(hint) for hint in self.hints],
            solution=f"{clean(self.solution)}\n\n{code}".rstrip(),
            answer=answer,
            outcomes=outcomes,
        )


@dataclass(frozen=True)
class Number(Ask):
    """A number, asked for to `decimals` places. `tolerance` widens what is accepted.

    `also` holds what other valid methods give. They pass, and so does anything between them.
    """

    answer: float
    _: KW_ONLY
    also: Sequence[float] = ()
    decimals: int = 3
    unit: str = ""
    probability: bool = False
    tolerance: float = 0.0

    def values(self) -> list[float]:
        return [float(self.answer), *(float(wrong.gives) for wrong in self.wrong)]

    def fitted(self) -> Self:
        """With room for another program's fit, which may stop at a slightly different place."""
        if isinstance(self.answer, int | np.integer):  # a count
            return self
        return replace(self, tolerance=max(self.tolerance, rounding.half_unit(self.decimals)))

    def freeze(self, nudged: Sequence[Self], lesson: int | None, rng: random.Random) -> Part:
        values = self.values()
        valid = [values[0], *map(float, self.also)]
        if not all(map(math.isfinite, values + valid)):
            raise Indistinct(f"A method gives no finite number: {values + valid[1:]}.")
        moved = [each.values() for each in nudged]
        slacks = [
            self.tolerance + rounding.slack(value, [row[i] for row in moved])
            for i, value in enumerate(values)
        ]
        half_unit = rounding.half_unit(self.decimals)
        ranges = [rounding.around(v, s + half_unit) for v, s in zip(values, slacks, strict=True)]
        ranges[0] = rounding.spanning(valid, slacks[0] + half_unit)
        as_percentage = [[100 * end for end in ranges[0]]] if self.probability else []
        for first, second in combinations(ranges + as_percentage, 2):
            if rounding.overlap(first, second):
                raise Indistinct(f"Two methods both give about {max(first[0], second[0]):.4g}.")

        coarse = [
            rounding.coarser(v, s, self.decimals, 2) for v, s in zip(values, slacks, strict=True)
        ]
        if any(rounding.holds(ranges[0], x) for wrong in coarse[1:] for x in wrong):
            raise Indistinct(f"A wrong method rounds to the answer, {values[0]:.4g}.")
        # Too few decimals never pass. They name a mistake if no other method can lead to them.
        coarse[0] = {x for v in valid for x in rounding.coarser(v, slacks[0], self.decimals, 1)}
        matches = [self._accepted(valid, slacks[0])]
        for i, own in enumerate(coarse[1:], start=1):
            unique = own.difference(*coarse[:i], *coarse[i + 1 :])
            matches.append([ranges[i], *rounding.points(unique, outside=ranges)])

        shown = f"{values[0] * (1 + 1e-12):z.{self.decimals}f}"  # a half rounds up, as by hand
        part = self._part("number", shown, matches, lesson)
        part["prompt"] += f" *Give {self._precision()}.*"
        part["unit"], part["probability"] = self.unit, self.probability
        part["outcomes"] += self._slips(rounding.points(coarse[0], outside=matches[0]), matches)
        return part

    def _accepted(self, valid: list[float], slack: float) -> list[rounding.Range]:
        """The answer to the decimals asked for, or to more, of which the next must be right too."""
        if self.tolerance:  # the answer itself is not known any better
            return [rounding.spanning(valid, slack + rounding.half_unit(self.decimals))]
        # Just under one unit, since some people cut a long number short instead of rounding it.
        finer = rounding.spanning(valid, slack + 0.99 * 10.0 ** -(self.decimals + 1))
        as_asked = {round(end, self.decimals) for end in rounding.spanning(valid, slack)}
        single_precision = rounding.half_unit(self.decimals + 3)
        return [finer, *rounding.points(as_asked, [finer], single_precision)]

    def _precision(self) -> str:
        if self.decimals == 0:
            return "a whole number"
        return f"{self.decimals} decimal place{'s' if self.decimals > 1 else ''}"

    def _slips(
        self, rough: list[rounding.Range], matches: list[list[rounding.Range]]
    ) -> list[Outcome]:
        """The slips that any number question recognises."""
        advice = f"That is rounded too far to tell. Give {self._precision()}."
        slips = [_outcome(rough, TOO_ROUND, advice, None)]
        if self.probability:
            advice = "That looks like a percentage. Divide by 100: a probability is at most 1."
            # Only 100 times the answer, or what a known mistake gives, is plainly a percentage.
            right, *others = (span for match in [*matches, rough] for span in match)
            spans = [right, *(span for span in others if 0.01 < span[0] <= 1)]
            percentages = [[float(f"{100 * end:.12g}") for end in span] for span in spans]
            slips.append(_outcome(percentages, PERCENTAGE, advice, None))
            advice = "A probability is at most 1. Is yours an odds, a ratio or a percentage?"
            slips.append(_outcome([[1 + 1e-6, 100.0]], ABOVE_ONE, advice, None))
        return slips


@dataclass(frozen=True)
class Choice(Ask):
    """One right option among wrong ones, each with its own feedback. The order is shuffled."""

    answer: str

    def freeze(self, nudged: Sequence[Self], lesson: int | None, rng: random.Random) -> Part:
        texts = [clean(self.answer), *(clean(wrong.gives) for wrong in self.wrong)]
        if len(texts) < 2:
            raise TutorlibError("A Choice needs at least one Wrong option.")
        if len(set(texts)) < len(texts):
            raise Indistinct("Two options are the same.")
        letters = rng.sample(ascii_uppercase[: len(texts)], len(texts))
        part = self._part("choice", letters[0], letters, lesson)
        part["options"] = dict(sorted(zip(letters, texts, strict=True)))
        return part


@dataclass(frozen=True)
class Function(Ask):
    """A function to write, checked on `inputs`: one tuple of arguments per call.

    Arguments are numbers or lists of numbers, and lists arrive as NumPy arrays: of floats, unless
    the function needs integers. The source of `answer` is the worked solution, so it may use only
    `math`, `np` and `tl`. In the book, `tl` has only `expit`, `logit` and `gauss_hermite`.
    """

    answer: Callable[..., Any]
    _: KW_ONLY
    inputs: Sequence[Sequence[Any]]
    tolerance: float = 1e-3  # relative

    def freeze(self, nudged: Sequence[Self], lesson: int | None, rng: random.Random) -> Part:
        inputs = [[np.asarray(argument).tolist() for argument in call] for call in self.inputs]
        functions = [self.answer, *(wrong.gives for wrong in self.wrong)]
        answers = [call_on_inputs(function, inputs) for function in functions]
        for answer in answers:
            if answer.problem or not answer.value:
                raise Indistinct(answer.problem or "A function returns nothing.")
        results = [answer.value for answer in answers]
        if any(same_results(a, b, 2 * self.tolerance) for a, b in combinations(results, 2)):
            raise Indistinct("Two functions give the same results on these inputs.")
        part = self._part("function", _source(self.answer.__code__), results, lesson)
        part["function"] = self.answer.__name__
        part["arguments"] = list(inspect.signature(self.answer).parameters)
        part["inputs"], part["tolerance"] = inputs, self.tolerance
        return part


@dataclass(frozen=True)
class Open(Ask):
    """A question to answer in words. Its `solution` is a model answer.

    In an assignment, the instructor awards its `points`.
    """

    _: KW_ONLY
    points: float = 0

    def freeze(self, nudged: Sequence[Self], lesson: int | None, rng: random.Random) -> Part:
        return self._part("open", "", [], lesson)


class Parts:
    """Shared wording, then several things to answer, each with its own points."""

    def __init__(self, intro: str, *parts: Ask) -> None:
        self.intro, self.parts = intro, parts

    def without_mistakes(self) -> Self:
        """A choice keeps its own, since they are its options."""
        bare = copy(self)
        bare.parts = tuple(
            part if isinstance(part, Choice) else replace(part, wrong=()) for part in self.parts
        )
        return bare


@lru_cache(maxsize=50_000)
def clean(text: str) -> str:
    """Text without the indentation of the triple-quoted string that held it."""
    return inspect.cleandoc(text).strip()


def _outcome(match: Any, mistake: str, feedback: str, lesson: int | None) -> Outcome:
    return Outcome(match=match, mistake=mistake, lesson=lesson, feedback=clean(feedback))


@cache
def _source(code: CodeType) -> str:
    return dedent(inspect.getsource(code)).strip()
