"""One variant of a question, as plain data.

Scoring, the static book and the grader see only this, never the code that made it. An assignment
stores it as JSON, so it grades the same whatever later happens to the question bank. These
fields are therefore part of the assignment format: add to them, but never change their meaning.
"""

from string import ascii_lowercase
from typing import Any, Literal, NotRequired, TypedDict

Kind = Literal["number", "choice", "function", "open"]


class Outcome(TypedDict):
    """An answer that a part recognises, and what to say to it.

    `match` holds closed ranges [[low, high], ...] for a number, a letter for a choice, and a list
    of results per input for a function. `mistake` is empty for the right answer.
    """

    match: Any
    mistake: str
    lesson: int | None
    feedback: str


class Part(TypedDict):
    """One thing to answer. All text is Markdown with dollar maths."""

    kind: Kind
    prompt: str
    points: float
    hints: list[str]
    solution: str
    answer: str  # as a learner would type it; for a function, its source
    outcomes: list[Outcome]  # the first that matches counts, and the right one comes first
    unit: NotRequired[str]
    probability: NotRequired[bool]
    options: NotRequired[dict[str, str]]  # by letter
    function: NotRequired[str]
    arguments: NotRequired[list[str]]
    inputs: NotRequired[list[list[Any]]]
    tolerance: NotRequired[float]


class StudyFile(TypedDict):
    """The raw table of an analysis."""

    name: str
    csv: str


class Variant(TypedDict):
    name: str
    title: str
    lesson: int | None
    intro: str
    parts: list[Part]
    file: NotRequired[StudyFile]
    picks: NotRequired[list[int]]  # what simulates that file again, so never for students' eyes


def lettered(variant: Variant) -> list[tuple[str, Part]]:
    """Each part with its letter. A question's only part has none."""
    parts = variant["parts"]
    return [("", parts[0])] if len(parts) == 1 else list(zip(ascii_lowercase, parts, strict=False))


def prefixed(letter: str, text: str) -> str:
    return f"**({letter})** {text}" if letter else text


def part_wording(letter: str, part: Part) -> str:
    """A part's prompt, with its unit or options, as Markdown."""
    unit = f" *Unit: {part['unit']}.*" if part.get("unit") else ""
    options = [f"- **{key}.** {text}" for key, text in part.get("options", {}).items()]
    return "\n".join([prefixed(letter, part["prompt"] + unit), "", *options]).strip()


def wording(variant: Variant) -> str:
    """The whole question, as Markdown."""
    parts = [part_wording(letter, part) for letter, part in lettered(variant)]
    return "\n\n".join([variant["intro"], *parts]).strip()


def part_solution(part: Part) -> str:
    """A part's answer, then its working, as Markdown."""
    answer, working = part["answer"], part["solution"]
    if part["kind"] == "open":
        return f"**A model answer.** {working}"
    if part["kind"] == "function":
        return f"{working}\n\n```python\n{answer}\n```".strip()
    return f"**Answer: {answer} {part.get('unit', '')}".rstrip() + f".** {working}"


def worked_solution(variant: Variant) -> str:
    return "\n\n".join(prefixed(letter, part_solution(part)) for letter, part in lettered(variant))


def decimals_asked(part: Part) -> int:
    return len(part["answer"].partition(".")[2])


def signature(part: Part) -> str:
    """The first line of the function that a learner is to write."""
    return f"def {part['function']}({', '.join(part['arguments'])}):"


STARTER_HINT = "replace the dots with your code"


def starter(part: Part) -> str:
    return f"{signature(part)}\n    return ...  # {STARTER_HINT}"
