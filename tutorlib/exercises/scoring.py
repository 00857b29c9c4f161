"""Reading an answer and marking it. Lessons, the grader and the nbgrader export all use this."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from tutorlib.exercises import typed
from tutorlib.exercises.variant import Outcome, Part

Status = Literal["correct", "wrong", "rough", "unattempted", "unreadable", "open"]

# The static book shows these too, so that its feedback is the same.
HEADINGS: dict[Status, str] = {
    "correct": "Correct.",
    "wrong": "Not yet.",
    "rough": "More figures are needed.",
    "unattempted": "Not attempted yet.",
    "unreadable": "That could not be checked.",
    "open": "Compare your answer with the model answer.",
}
UNRECOGNISED = "That is not the answer, nor one of the usual mistakes. Check each step."
TOO_ROUND = "Rounded too far"  # neither right nor wrong: no points, and no miss
NOT_A_NUMBER = "Give one number, such as 0.25."
CARET = ". In Python a power is x**2, not x^2."

LONGEST_TEXT = 10_000
MOST_RESULTS = 10_000


@dataclass(frozen=True)
class Answer:
    """An answer as JSON can hold it. With neither field set, nothing was attempted."""

    value: Any = None
    problem: str = ""  # why it could not be read, in plain text

    @property
    def attempted(self) -> bool:
        return self.value is not None or bool(self.problem)


@dataclass(frozen=True)
class Mark:
    """The verdict on one part. `feedback` is Markdown; `detail` is plain text."""

    status: Status
    points: float = 0
    mistake: str = ""
    lesson: int | None = None
    feedback: str = ""
    detail: str = ""

    @property
    def text(self) -> str:
        return " ".join(filter(None, [HEADINGS[self.status], self.feedback, self.detail]))

    @property
    def verdict(self) -> dict[str, str]:
        """Enough for the book's page to pick this reply from those that it holds."""
        return {"status": self.status, "mistake": self.mistake, "detail": self.detail}


def is_blank(given: object) -> bool:
    return given is None or given is ... or (isinstance(given, str) and not given.strip())


def read_number(given: Any, rules: Sequence[typed.Rewrite] = typed.PLAIN) -> Answer:
    """A number of any type, an array or table that holds just one, an Estimate, or typed text."""
    if is_blank(given):
        return Answer()
    try:
        item = np.asarray(getattr(given, "estimate", given), dtype=object).item()
        value = typed.number(item, rules) if isinstance(item, str) else float(item)
    except (TypeError, ValueError, ArithmeticError):
        return Answer(problem=NOT_A_NUMBER)
    if isinstance(item, bool | np.bool_) or not math.isfinite(value):
        return Answer(problem=NOT_A_NUMBER)
    return Answer(value)


def read_quantity(given: Any, unit: str = "") -> Answer:
    """A number as learners write one: `0.563`, but also `p = 0.563`, `56 percent` or `6 mg/l`."""
    answer = read_number(given, typed.rewrites(unit))
    return Answer(problem=f"Give one number, in {unit}.") if answer.problem and unit else answer


def read_choice(given: object, letters: Sequence[str]) -> Answer:
    if is_blank(given):
        return Answer()
    letter = given.strip(" .()").upper() if isinstance(given, str) else None
    if letter in list(letters):
        return Answer(letter)
    return Answer(problem=f'Give one letter from "{letters[0]}" to "{letters[-1]}", in quotes.')


def read_text(given: object) -> Answer:
    if is_blank(given):
        return Answer()
    if len(text := str(given).strip()) > LONGEST_TEXT:
        return Answer(problem=f"Keep the answer under {LONGEST_TEXT:,} characters.")
    return Answer(text)


def call_on_inputs(function: Callable[..., Any] | Any, inputs: Sequence[Sequence[Any]]) -> Answer:
    """A function's results: one flat list of numbers for each tuple of arguments."""
    if is_blank(function):
        return Answer()
    if not callable(function):
        return Answer(problem="Give the function itself: its name, with no brackets after it.")
    results = []
    for arguments in inputs:
        call = call_text(getattr(function, "__name__", "function"), arguments)
        try:
            with np.errstate(all="ignore"):
                result = _call(function, arguments)
        except Exception as error:  # the learner's code may raise anything
            advice = CARET if "xor" in str(error) or "for ^" in str(error) else ""
            return Answer(problem=f"{call} raised {type(error).__name__}: {error}{advice}")
        if result is ...:
            return Answer()
        if result is None:
            return Answer(problem=f"{call} returned nothing. Does it end with return?")
        try:
            numbers = _flat(result)
        except (TypeError, ValueError, OverflowError):
            return Answer(problem=f"{call} returned a {type(result).__name__}, not numbers.")
        if numbers.size > MOST_RESULTS or not np.isfinite(numbers).all():
            return Answer(problem=f"{call} returned {numbers_text(numbers.tolist())}.")
        results.append(numbers.tolist())
    return Answer(results)


def _call(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """With arrays of floats, since one of integers silently cuts whatever is stored in it."""
    try:
        return function(*(np.array(a, float) if isinstance(a, list) else a for a in arguments))
    except (TypeError, IndexError):  # a count may serve as an index, or in `range`
        return function(*(np.array(a) if isinstance(a, list) else a for a in arguments))


def _flat(result: Any) -> np.ndarray:
    if isinstance(result, tuple) and result:  # its items may differ in length
        return np.concatenate([_flat(item) for item in result])
    return np.asarray(getattr(result, "estimate", result), dtype=float).ravel()


def read_answer(part: Part, given: object) -> Answer:
    """What a learner gave, in the form that this part compares."""
    match part["kind"]:
        case "number":
            return read_quantity(given, part["unit"])
        case "choice":
            return read_choice(given, list(part["options"]))
        case "function":
            return call_on_inputs(given, part["inputs"])
    return read_text(given)


def mark(part: Part, answer: Answer) -> Mark:
    """Compare an answer with the outcomes that its part recognises."""
    if not answer.attempted:
        return Mark("unattempted")
    if answer.problem:
        return Mark("unreadable", detail=answer.problem)
    if part["kind"] == "open":
        return Mark("open")
    outcome = next((o for o in part["outcomes"] if _matches(part, o, answer.value)), None)
    detail = _first_difference(part, answer.value) if part["kind"] == "function" else ""
    return mark_of(part, outcome, detail)


def mark_typed(part: Part, given: object, answer: Answer) -> Mark:
    """Unlike its value, the text `2.00` shows that it was not rounded too far."""
    found = mark(part, answer)
    if found.status == "rough" and isinstance(given, str):
        return (
            mark_of(part, None) if re.search(typed.as_precise_as(part["answer"]), given) else found
        )
    return found


def mark_of(part: Part, outcome: Outcome | None, detail: str = "") -> Mark:
    """The mark for an answer that matched this outcome, or none."""
    if outcome is None:
        return Mark("wrong", feedback=UNRECOGNISED, detail=detail)
    if not outcome["mistake"]:
        return Mark("correct", part["points"], feedback=_solutions_number(part))
    status: Status = "rough" if outcome["mistake"] == TOO_ROUND else "wrong"
    return Mark(status, 0, outcome["mistake"], outcome["lesson"], outcome["feedback"], detail)


def _solutions_number(part: Part) -> str:
    """Rounded steps, or another valid method, give a number that passes and yet differs."""
    if part["kind"] != "number":
        return ""
    return f"The solution gives {part['answer']} {part['unit']}".rstrip() + "."


def require_correct(part: Part, given: object) -> None:
    """Fail with the feedback unless the answer is right. Exported nbgrader notebooks call this."""
    result = mark(part, read_answer(part, given))
    if result.status != "correct":
        raise AssertionError(result.text)


def _matches(part: Part, outcome: Outcome, value: Any) -> bool:
    if part["kind"] == "number":
        return any(low <= value <= high for low, high in outcome["match"])
    if part["kind"] == "function":
        return same_results(value, outcome["match"], part["tolerance"])
    return bool(value == outcome["match"])


def same_results(first: list[list[float]], second: list[list[float]], tolerance: float) -> bool:
    return list(map(len, first)) == list(map(len, second)) and all(
        math.isclose(a, b, rel_tol=tolerance, abs_tol=1e-9)
        for row, other in zip(first, second, strict=True)
        for a, b in zip(row, other, strict=True)
    )


def _first_difference(part: Part, results: list[list[float]]) -> str:
    right = part["outcomes"][0]["match"]
    for arguments, given, expected in zip(part["inputs"], results, right, strict=False):
        if not same_results([given], [expected], part["tolerance"]):
            call = call_text(part["function"], arguments)
            return f"{call} gave {numbers_text(given)}; it should give {numbers_text(expected)}."
    return ""


def call_text(name: str, arguments: Sequence[Any]) -> str:
    return f"{name}({', '.join(map(str, arguments))})"


def numbers_text(numbers: Sequence[float]) -> str:
    shown = ", ".join(f"{x:.5g}" for x in numbers[:8]) + (", ..." if len(numbers) > 8 else "")
    return shown if len(numbers) == 1 else f"({shown})"


def answer_text(answer: Answer) -> str:
    """An answer in plain words, to show back to the person who gave it."""
    if isinstance(answer.value, list):
        return "results " + ", ".join(map(numbers_text, answer.value))
    return f"{answer.value:.10g}" if isinstance(answer.value, float) else str(answer.value or "")
