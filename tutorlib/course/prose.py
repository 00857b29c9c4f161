"""Checks the numbers in a lesson's prose against the values that its code computes.

A tag, `<!-- = a, b -->`, lists in order the quantities behind the numbers between it and the tag
before. book/authoring.md has the rules.
"""

import ast
import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

import tutorlib
from tutorlib.course import numerals
from tutorlib.course.numerals import Numeral

# It takes in a comment inside it, so that a tag in a speaker note never lets the rest show.
COMMENT = re.compile(
    r"<!--\s*(?P<kind>=|given:|notes:|setup:)?(?P<body>(?:<!--.*?-->|.)*?)-->", re.DOTALL
)
LARGEST_FREE = 10
NOMINAL_PERCENTAGES = (0, 90, 95, 100)
CONVENTIONAL = (1.96, 1.645, 0.975, 97.5)


@dataclass(frozen=True)
class Value:
    """One number that a tag supplies. `number` is None where the tag says why none is computed."""

    source: str
    number: float | None


@dataclass
class Passage:
    """A stretch of prose and the tag that ends it, or a `given:` list."""

    cell: int
    tag: str
    numbers: list[Numeral]
    is_given: bool = False
    values: list[Value] | None = None
    error: str = ""


@dataclass
class Findings:
    """Problems by cell, and each number that was confirmed, with the value behind it."""

    problems: list[tuple[int, str]] = field(default_factory=list)
    numbers: list[tuple[str, float]] = field(default_factory=list)


def passages(markdown: str, cell: int) -> Iterator[Passage]:
    text, position = "", 0
    for comment in COMMENT.finditer(markdown):
        text += markdown[position : comment.start()]
        position = comment.end()
        if comment["kind"] == "notes:":
            text += comment["body"]
        elif comment["kind"] == "given:":
            yield Passage(cell, comment["body"].strip(), [], is_given=True)
        elif comment["kind"] == "=":
            yield Passage(cell, comment["body"].strip(), numerals.find(text))
            text = ""
    yield Passage(cell, "", numerals.find(text + markdown[position:]), values=[])


def evaluate(tag: str, namespace: dict[str, Any], is_given: bool = False) -> str:
    """Runs in the lesson's kernel. Returns JSON: the tag's values, or what went wrong."""
    scope = {"math": math, "np": np, "tl": tutorlib, **namespace}
    source = tag
    try:
        listed = ast.parse(f"[{tag}\n]", mode="eval").body
        values = []
        for entry in listed.elts if isinstance(listed, ast.List) else [listed]:
            source = ast.unparse(entry).removeprefix("*")
            if not is_given:
                refuse_copied_number(source)
            values += flattened(source, eval(source, scope))
    except Exception as error:
        message = f"`{source}` gives {type(error).__name__}: {error}"
        return json.dumps({"error": message, "undefined": isinstance(error, NameError)})
    return json.dumps({"values": values})


def refuse_copied_number(source: str) -> None:
    """A bare 0.05 is a convention; a bare 0.3953 is a result checked against itself."""
    if re.fullmatch(r"[-\d.e, \[\]()]+", source) and not re.search(r"[\d)] - ", source):
        for literal in map(float, re.findall(r"[\d.]+(?:e-?\d+)?", source)):
            if float(f"{literal:.2g}") != literal and literal not in CONVENTIONAL:
                raise ValueError(
                    "this is a copy of the number. Name the variable or expression that computes "
                    'it, or, for a fact from elsewhere, say in quotes where it is from: "published"'
                )


def flattened(source: str, result: Any) -> list[tuple[str, float | None]]:
    if isinstance(result, str):
        if source[0] not in "'\"":
            raise TypeError("this is text, not a number")
        return [(source, None)]
    if isinstance(result, bool | np.bool_):
        if not result:
            raise AssertionError("this claim is false")
        return []
    if isinstance(result, list | tuple):
        parts = [flattened(f"{source}[{i}]", part) for i, part in enumerate(result)]
        return [value for part in parts for value in part]
    array = np.asarray(result)
    if array.dtype == bool or result is None:
        raise TypeError("this is neither numbers nor a single claim")
    numbers = array.astype(float).ravel().tolist()
    return [(f"{source}[{i}]" if array.ndim else source, x) for i, x in enumerate(numbers)]


class Prose:
    """The prose of one notebook, whose tags are evaluated as its code cells run."""

    def __init__(self, markdown_by_cell: dict[int, str]) -> None:
        self.passages = [
            passage for cell, text in markdown_by_cell.items() for passage in passages(text, cell)
        ]

    def evaluate_before(self, cell: float, evaluator: Callable[[str, bool], str]) -> None:
        """Evaluate the tags above `cell`. One with a name not yet defined waits for more code."""
        for passage in self.passages:
            if passage.cell < cell and passage.values is None:
                answer = json.loads(evaluator(passage.tag, passage.is_given))
                passage.error = answer.get("error", "")
                if not answer.get("undefined"):
                    passage.values = [Value(*value) for value in answer.get("values", [])]

    def findings(self) -> Findings:
        given = {
            value.number
            for passage in self.passages
            if passage.is_given
            for value in passage.values or []
        }
        found = Findings()
        for passage in self.passages:
            if passage.error:
                found.problems.append((passage.cell, f"In a tag, {passage.error}"))
            elif passage.values is not None and not passage.is_given:
                judge(passage, given, found)
        return found


def needs_tag(number: Numeral, given: set[float | None]) -> bool:
    if not number.whole:
        return True
    if float(number.value) in given:
        return False
    if number.percent:
        return number.value not in NOMINAL_PERCENTAGES
    return abs(number.value) > LARGEST_FREE


Pair = tuple[Numeral | None, Value | None]


def agrees(number: Numeral, value: Value) -> bool:
    return value.number is None or number.shows(value.number)


def aligned(numbers: list[Numeral], values: list[Value], given: set[float | None]) -> list[Pair]:
    """Pairs numbers with values in order, with the fewest faults, as an edit distance does."""

    @cache
    def best(i: int, j: int) -> tuple[int, tuple[Pair, ...]]:
        steps: list[tuple[int, int, int, tuple[Pair, ...]]] = []
        if i < len(numbers) and j < len(values):
            steps.append((not agrees(numbers[i], values[j]), 1, 1, ((numbers[i], values[j]),)))
        if i < len(numbers):
            needed = needs_tag(numbers[i], given)
            step = (needed, 1, 0, ((numbers[i], None),) if needed else ())
            # On a tie, blame a number that needs its tag rather than one that does not.
            steps.insert(len(steps) if needed else 0, step)
        if j < len(values):
            steps.append((1, 0, 1, ((None, values[j]),)))
        options = [
            (cost + best(i + di, j + dj)[0], pairs + best(i + di, j + dj)[1])
            for cost, di, dj, pairs in steps
        ]
        return min(options, key=lambda option: option[0], default=(0, ()))

    # Filled from the end, so that a long table does not recurse deeply.
    for i in reversed(range(len(numbers) + 1)):
        for j in reversed(range(len(values) + 1)):
            best(i, j)
    return list(best(0, 0)[1])


def judge(passage: Passage, given: set[float | None], found: Findings) -> None:
    faults = []
    for number, value in aligned(passage.numbers, passage.values or [], given):
        if number and value and agrees(number, value):
            if value.number is not None:
                found.numbers.append((str(number.value), value.number))
        else:
            faults.append(fault(number, value))
    if faults:
        found.problems.append((passage.cell, "\n  ".join(faults)))


def fault(number: Numeral | None, value: Value | None) -> str:
    computed = ""
    if value:
        computed = f"`{value.source}`" + ("" if value.number is None else f" = {value.number:.8g}")
    if number is None:
        return f"The tag has {computed}, but the prose has no such number at that place."
    printed = f'{number.text} in "…{number.context}…"'
    if value:
        return f"{printed} differs from {computed}."
    advice = "Name its quantity, in order, in a tag after it: <!-- = name -->"
    if number.whole:
        advice += ", or list it once for the whole lesson: <!-- given: name -->"
    return f"{printed} is unchecked. {advice}"
