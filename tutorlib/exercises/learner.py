"""A question as the learner meets it: check an answer, take a hint, try other numbers."""

import inspect
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tutorlib.errors import TutorlibError
from tutorlib.exercises import answers as kept
from tutorlib.exercises import history, study_file
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.display import Note
from tutorlib.exercises.markup import fragment
from tutorlib.exercises.scoring import Answer, Mark, answer_text, mark_typed, read_answer
from tutorlib.exercises.variant import Part, StudyFile, lettered, prefixed, wording, worked_solution

if TYPE_CHECKING:
    import pandas as pd


class Feedback(Note):
    """The verdict on an attempt, with a Mark for each part."""

    def __init__(self, marks: dict[str, Mark]) -> None:
        self.marks = list(marks.values())
        lines = [f"({key}) {each.text}" if key else each.text for key, each in marks.items()]
        html = "".join(fragment("verdict", each, letter) for letter, each in marks.items())
        super().__init__("\n".join(lines), html)

    @property
    def attempted(self) -> bool:
        return any(each.status != "unattempted" for each in self.marks)

    @property
    def correct(self) -> bool:
        return {each.status for each in self.marks} - {"open"} == {"correct"}

    def __bool__(self) -> bool:
        return self.correct


class Question:
    """One question, at one variant. Show it to answer in place, or call `check` from code.

    One that `keeps` its answers stores them. The others, such as a review's, always start blank.
    """

    def __init__(self, definition: Definition, seed: int = 0, *, keeps: bool = False) -> None:
        self.definition, self.keeps = definition, keeps
        self.resumes = False  # whether it follows the variant that the learner last chose
        self.on_first_try: Callable[[bool], None] = lambda right: None
        self.start(seed)

    def start(self, seed: int) -> None:
        self.seed = seed
        self.variant = self.definition.variant(seed)
        self._parts = dict(lettered(self.variant))
        self._statuses: dict[str, str] = {}
        # What this question last saw stored. A check from code may replace all but written words.
        self._stored = {key: "" for key, part in self._parts.items() if part["kind"] == "open"}
        self._first_try: bool | None = None  # until it is solved, missed or given up
        self.hints_taken: list[str] = []

    def resume(self) -> None:
        self.start(kept.read(self.definition.name)["variant"] if self.resumes else self.seed)

    @property
    def has_variants(self) -> bool:
        return self.definition.has_variants

    @property
    def is_open(self) -> bool:
        return all(part["kind"] == "open" for part in self.variant["parts"])

    @property
    def data(self) -> "pd.DataFrame":
        """The table to analyse, as it came: nothing in it has been cleaned."""
        return study_file.read(self._file["csv"])

    def save(self, folder: str | Path = ".") -> Path:
        """Write that table as a CSV file, for `read_table` or another program. Returns its path."""
        return study_file.save(self._file, Path(folder))

    @property
    def _file(self) -> StudyFile:
        if "file" not in self.variant:
            raise TutorlibError(f"{self.definition.name} is not an analysis, so it has no table.")
        return self.variant["file"]

    def check(self, *answers: object) -> Feedback:
        """Check a number, an option's letter or a function: one answer per part, in order.

        Give `...` for a part that you have not tried.
        """
        parts = self._parts
        if len(answers) == 1 and len(parts) > 1 and isinstance(answers[0], list | tuple):
            answers = tuple(answers[0])
        if len(answers) > len(parts):
            raise TutorlibError(
                f"Got {len(answers)} answers, but this question takes {len(parts)}. "
                "Write decimals with a point, as in 0.25."
            )
        marks = {}
        for letter, given in zip_longest(parts, answers):
            answer = read_answer(parts[letter], given)
            marks[letter] = mark_typed(parts[letter], given, answer)
            if answer.attempted:
                self._statuses[letter] = marks[letter].status
                if text := _as_typed(parts[letter], given, answer):
                    self._keep(letter, text, marks[letter])
        history.earn(self.variant, self._statuses)
        if wrong := {each.mistake for each in marks.values() if each.status == "wrong"}:
            self._miss(*sorted(wrong))
        elif self._is_solved and self._first_try is None:
            self._settle(True)
            history.clear(self.definition.name, self.seed if self.has_variants else None)
        return Feedback(marks)

    @property
    def _is_solved(self) -> bool:
        marked = (letter for letter, part in self._parts.items() if part["kind"] != "open")
        return {self._statuses.get(letter) for letter in marked} == {"correct"}

    def draft(self, letter: str, text: str) -> None:
        """Keep what is being typed. It has no verdict until it is checked."""
        self._keep(letter, text, None)
        self._note_draft(letter, text)
        history.earn(self.variant, self._statuses)

    def _note_draft(self, letter: str, text: str) -> None:
        is_written = self._parts[letter]["kind"] == "open" and text.strip()
        self._statuses[letter] = "open" if is_written else "unattempted"

    def _keep(self, letter: str, text: str, checked: Mark | None) -> None:
        entry = kept.KeptAnswer(given=text, checked=checked is not None)
        if checked and self._parts[letter]["kind"] == "function":
            entry["verdict"] = checked.verdict
        if self.keeps:
            kept.keep(self.definition.name, f"{self.seed}{letter}", entry, self._stored.get(letter))
            self._stored[letter] = text

    def entry(self, letter: str) -> kept.KeptAnswer:
        """What is stored for a part of this variant."""
        stored = kept.read(self.definition.name)["answers"] if self.keeps else {}
        return stored.get(f"{self.seed}{letter}", kept.KeptAnswer(given="", checked=False))

    def recall(self) -> dict[str, tuple[str, Mark | None]]:
        """Take up the stored answers again. Returns each part's, with any mark it had."""
        recalled: dict[str, tuple[str, Mark | None]] = {}
        for letter, part in self._parts.items():
            entry, checked = self.entry(letter), None
            self._stored[letter] = text = entry["given"]
            self._note_draft(letter, text)
            if entry.get("checked") and part["kind"] in ("number", "choice"):
                checked = mark_typed(part, text, read_answer(part, text))
                self._statuses[letter] = checked.status
            recalled[letter] = text, checked
        if self._is_solved or "wrong" in self._statuses.values():
            self._settle(self._is_solved)
        return recalled

    def _miss(self, *mistakes: str) -> None:
        """Once it is solved, a wrong answer is only curiosity about the feedback."""
        if not self._first_try:
            self._settle(False)
            for mistake in mistakes:
                history.miss(self.definition.name, self.seed, mistake)

    def _settle(self, right: bool) -> None:
        if self._first_try is None:
            self._first_try = right
            self.on_first_try(right)

    def hints_left(self) -> list[str]:
        """The hints not yet taken, for the parts not yet solved. Once all are, for any part."""
        return [
            prefixed(letter, hint)
            for letter, part in lettered(self.variant)
            for hint in part["hints"]
            if (self._is_solved or self._statuses.get(letter) != "correct")
            and prefixed(letter, hint) not in self.hints_taken
        ]

    def hint(self, number: int | None = None) -> Note:
        """The hints so far, with one more each time, or the first `number` of them."""
        wanted = 1 if number is None else max(0, number - len(self.hints_taken))
        self.hints_taken += self.hints_left()[:wanted]
        hints = self.hints_taken[:number] or ["There is no hint to give. See the solution."]
        text = "\n".join(f"Hint: {hint}" for hint in hints)
        return Note(text, "".join(fragment("hint", hint) for hint in hints))

    def solution(self) -> Note:
        """The worked solution, or an open question's model answer."""
        history.advance(self.definition.name, "seen")
        history.earn(self.variant, self._statuses)
        if not self.is_open and history.states()[self.definition.name] != "done":
            self._miss("")
        self._settle(False)
        return Note(worked_solution(self.variant), fragment("solution", self.variant))

    def another(self) -> Self:
        """Move on to the same question with other numbers."""
        self.start(self.definition.next_seed(self.seed))
        return self

    def __repr__(self) -> str:
        return f"Question: {self.variant['title']}\n\n{wording(self.variant)}"


def _as_typed(part: Part, given: object, answer: Answer) -> str:
    """What to store of an answer, which may have come from code."""
    if part["kind"] == "function":
        try:
            return inspect.getsource(given) if inspect.isfunction(given) else ""
        except OSError:  # typed at a plain prompt
            return ""
    if isinstance(given, str) and part["kind"] != "choice":
        return given
    return answer_text(answer)
