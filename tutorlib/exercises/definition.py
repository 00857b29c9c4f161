"""A question's definition: a function from parameters to wording, answer and named mistakes."""

import inspect
import math
import random
import warnings
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from typing import Any, Self

import numpy as np

from tutorlib.errors import ConvergenceError, SeparationError, TutorlibError, TutorlibWarning
from tutorlib.exercises.analysis import Analysis
from tutorlib.exercises.kinds import Ask, Function, Indistinct, Parts, clean
from tutorlib.exercises.rounding import Step, Steps
from tutorlib.exercises.study_file import study_file
from tutorlib.exercises.variant import Variant
from tutorlib.syllabus.finding import find_syllabus

Writer = Callable[..., Ask | Parts | None]

MOST_DRAWS = 200


class Definition:
    """Makes a question's variants. Variant 0, the lesson's own, takes each first value.

    A variant is fixed by its picks: a position in each list of values and then, for an analysis,
    the seed of its study.
    """

    def __init__(
        self,
        writer: Writer,
        title: str,
        values: Mapping[str, Iterable[Any]],
        lesson: int | None,
        review: int | None,
    ) -> None:
        self.writer, self.title, self.lesson, self.review = writer, title, lesson, review
        self.values = {name: _listed(name, choices) for name, choices in values.items()}
        self.combinations = math.prod(map(len, self.values.values()))
        self.name = writer.__name__.replace("_", "-")
        self.in_book = False
        self._traced_mistakes = find_syllabus().traced_mistakes
        self._takes_step = "step" in inspect.signature(writer).parameters
        self.is_analysis = "rng" in inspect.signature(writer).parameters
        self._written: dict[tuple[int, ...], tuple[Parts, list[Parts]]] = {}

    def in_lesson(self, number: int) -> Self:
        """This question as one of a lesson's own, whose number opens its name."""
        placed = copy(self)
        placed.lesson, placed.name = number, f"{number:02d}-{self.name}"
        placed.in_book = True
        return placed

    def on_page(self, page: str) -> Self:
        """This question as one of a page that is no lesson, whose word opens its name."""
        placed = copy(self)
        placed.name, placed.in_book = f"{page}-{self.name}", True
        return placed

    @property
    def varies(self) -> bool:
        return self.is_analysis or self.combinations > 1

    @property
    def has_variants(self) -> bool:
        """Whether other variants look different. A function's differ only in their inputs."""
        if self.is_analysis:
            return True
        return self.varies and self.variant()["parts"][0]["kind"] != "function"

    def write(self, picks: tuple[int, ...], step: Step) -> Parts:
        """Call the author's function, with the values at these positions."""
        values = {name: self.values[name][i] for name, i in zip(self.values, picks, strict=False)}
        tools: dict[str, Any] = {"step": step} if self._takes_step else {}
        if self.is_analysis:
            tools["rng"] = np.random.default_rng(picks[-1])
        try:
            # A wrong analysis may well warn, and that would tell the learner what to look for.
            with warnings.catch_warnings(action="ignore", category=TutorlibWarning):
                written = self.writer(**values, **tools)
        except (Indistinct, ConvergenceError, SeparationError) as error:
            raise Indistinct(str(error)) from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise TutorlibError(f"Question {self.name!r} fails with {values}. {cause}") from error
        if written is None:
            raise Indistinct("Its function returned nothing.")
        if isinstance(written, Analysis) != self.is_analysis:
            raise TutorlibError(
                f"Question {self.name!r} must both take `rng` and return an Analysis, or neither."
            )
        if isinstance(written, Ask):
            return Parts("", written)
        if not isinstance(written, Parts):
            raise TutorlibError(
                f"Question {self.name!r} must return a Number, Choice, Function, Open or Parts."
            )
        if any(isinstance(part, Function) for part in written.parts):
            raise TutorlibError(f"In {self.name!r}, a Function must be a question of its own.")
        return written

    def draw(self, seed: int | str) -> tuple[tuple[int, ...], Variant]:
        """A variant and its picks. A draw in which two methods agree is drawn again."""
        rng = random.Random(f"{self.name}/{seed}")
        for _ in range(MOST_DRAWS if self.is_analysis or (seed and self.varies) else 1):
            picks = tuple(rng.randrange(len(v)) if seed else 0 for v in self.values.values())
            picks += (rng.getrandbits(128),) if self.is_analysis else ()
            try:
                return picks, self.freeze(picks, rng)
            except Indistinct as error:
                reason = error
        where = "any of its values" if seed else "its first values"
        raise TutorlibError(f"Question {self.name!r} cannot be set with {where}. {reason}")

    def variant(self, seed: int | str = 0) -> Variant:
        return self.draw(seed)[1]

    def next_seed(self, seed: int) -> int:
        """The first later seed with numbers not yet met or, once all are met, with other ones."""
        if self.is_analysis:
            return seed + 1
        met = [self.draw(each)[0] for each in range(max(0, seed - MOST_DRAWS), seed + 1)]
        for avoided in met, met[-1:]:
            for later in range(seed + 1, seed + MOST_DRAWS):
                if self.draw(later)[0] not in avoided:
                    return later
        return seed + 1

    def freeze(
        self, picks: tuple[int, ...], rng: random.Random, *, with_mistakes: bool = True
    ) -> Variant:
        """The variant with these picks. Without its named mistakes, none can clash with the key."""
        if picks not in self._written:
            steps = Steps()
            exact = self.write(picks, steps)
            self._written[picks] = exact, [self.write(picks, Steps(i)) for i in range(steps.count)]
        # No study is drawn twice for a class, so keeping them would only fill the memory.
        exact, nudged = self._written.pop(picks) if self.is_analysis else self._written[picks]
        if not with_mistakes:
            exact, *nudged = (each.without_mistakes() for each in (exact, *nudged))
        parts = [
            part.freeze([each.parts[i] for each in nudged], self.lesson, rng)
            for i, part in enumerate(exact.parts)
        ]
        for outcome in (outcome for part in parts for outcome in part["outcomes"]):
            outcome["lesson"] = self._traced_mistakes.get(outcome["mistake"], outcome["lesson"])
        intro = clean(exact.intro)
        variant = Variant(
            name=self.name, title=self.title, lesson=self.lesson, intro=intro, parts=parts
        )
        if isinstance(exact, Analysis):
            variant["file"], variant["picks"] = study_file(self.name, exact.csv), list(picks)
        return variant


def _listed(name: str, choices: Iterable[Any]) -> list[Any]:
    if isinstance(choices, Iterable) and not isinstance(choices, str) and (listed := list(choices)):
        return listed
    raise TutorlibError(f"Give {name} a list of values, such as {name}=[1, 2], not {choices!r}.")


def define(
    title: str, /, *, lesson: int | None = None, review: int | None = None, **values: Iterable[Any]
) -> Callable[[Writer], Definition]:
    """Turn a function into a question. Each keyword lists the values of one of its arguments.

    The function returns a Number, Choice, Function, Open or Parts, or None to reject a
    combination of values. If it has an argument called `step`, it wraps in `step(...)` each
    intermediate value that a person would round, and the accepted range allows for that. If
    it has one called `rng`, it simulates a study with that generator and returns an Analysis.

    `lesson` says where the topic is taught (for a lesson's own file, the manifest does), and
    `review` numbers the review questions that end a part of the course.
    """
    return lambda writer: Definition(writer, title, values, lesson, review)


def definitions_in(namespace: Mapping[str, Any]) -> list[Definition]:
    """The questions that a module defines, in its order."""
    return [value for value in namespace.values() if isinstance(value, Definition)]
