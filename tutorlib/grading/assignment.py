"""An assignment's key: its questions, its students, and every variant that was handed out.

Grading needs nothing else, so a later change to the bank cannot move a grade.
"""

import hmac
import json
import re
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NotRequired, Self, TypedDict

from tutorlib.errors import TutorlibError
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.publishing import unpublished_variant
from tutorlib.exercises.variant import Part, StudyFile, Variant, lettered
from tutorlib.grading.files import file_stem, read_stored
from tutorlib.grading.records import FORMAT
from tutorlib.grading.roster import Student, participant
from tutorlib.grading.workers import for_each
from tutorlib.progress_bar import with_progress
from tutorlib.syllabus.finding import built_in
from tutorlib.writing import write_whole

KEY_FILE = "assignment.json"


class Enrolled(Student):
    file: str  # the stem of their handout, solution and feedback page
    handout: str  # the number that stands for them in their handout, which names nobody
    variants: list[int]  # for each question, a position in its list of variants


class SetQuestion(TypedDict):
    name: str
    variants: list[Variant]
    own_lessons: NotRequired[dict[str, str]]  # titles by number, where feedback names such lessons


@dataclass
class Assignment:
    title: str
    chosen: list[str]  # the part, names and files that the instructor asked for
    questions: list[SetQuestion]
    students: dict[str, Enrolled] = field(default_factory=dict)
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    secret: str = field(default_factory=lambda: secrets.token_hex(32))
    taught: list[int] = field(default_factory=list)  # the lessons up to its last, in book order
    default_attempt: str = "last"
    format: int = FORMAT

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / KEY_FILE
        if not path.is_file():
            raise TutorlibError(
                f"{folder} has no {KEY_FILE}. Give the folder that `tutorlib assign` wrote."
            )
        return read_stored(path, cls._of_any_format)

    @classmethod
    def _of_any_format(cls, **stored: Any) -> Self:
        assignment = cls(**stored)
        if assignment.format == 1:
            lessons = [question["variants"][0]["lesson"] or 0 for question in assignment.questions]
            assignment.taught = list(range(1, max(lessons) + 1))
            assignment.default_attempt, assignment.format = "best", FORMAT
            taken: set[str] = set()
            for student in assignment.students.values():
                student["handout"] = assignment._handout_number(student["id"], taken)
        return assignment

    def save(self, folder: Path) -> None:
        write_whole(folder / KEY_FILE, self.as_json().encode())

    def as_json(self) -> str:
        stored = {each.name: getattr(self, each.name) for each in fields(self)}
        return json.dumps(stored, ensure_ascii=False)

    def variants_of(self, student: Enrolled) -> list[Variant]:
        pairs = zip(self.questions, student["variants"], strict=True)
        return [question["variants"][index] for question, index in pairs]

    def files_of(self, student: Enrolled) -> list[StudyFile]:
        """The tables of their analyses."""
        return [variant["file"] for variant in self.variants_of(student) if "file" in variant]

    @property
    def owners(self) -> dict[str, Enrolled]:
        """The students, by what their handouts call them. In format 1 that is their id."""
        return self.students | {owner_name(each): each for each in self.students.values()}

    @cached_property
    def lesson_titles(self) -> dict[int, str]:
        kept = (item for each in self.questions for item in each.get("own_lessons", {}).items())
        return built_in().titles | {int(number): title for number, title in kept}

    def keep_titles(self, titles: Mapping[int, str]) -> None:
        """Note the titles of an instructor's own lessons, so that grading can do without them."""
        own = titles.keys() - built_in().titles.keys()
        for question in self.questions:
            parts = (part for variant in question["variants"] for part in variant["parts"])
            named = {outcome["lesson"] for part in parts for outcome in part["outcomes"]}
            if kept := {str(number): titles[number] for number in sorted(own) if number in named}:
                question["own_lessons"] = kept | question.get("own_lessons", {})

    def enrol(
        self,
        roster: Sequence[Student],
        definitions: Mapping[str, Definition],
        chosen: Sequence[str],
    ) -> set[str]:
        """Give variants to the students who have none. Returns the questions that had to be lent.

        Where a question's definition has gone, or now has other parts or points, a late student
        takes a variant that a classmate already has.
        """
        newcomers = self._refresh_known(roster)
        stems = {student["file"].casefold() for student in self.students.values()}
        numbers = {student["handout"] for student in self.students.values()}
        positions = [
            {json.dumps(variant): index for index, variant in enumerate(question["variants"])}
            for question in self.questions
        ]
        seeds, lent = [self._seed(student["id"]) for student in newcomers], set()
        names = [question["name"] for question in self.questions if question["name"] in definitions]
        draws = for_each(seeds, unpublished_variant, [definitions[name] for name in names], chosen)
        draws = with_progress(draws, "Drawing variants", len(seeds))
        for student, seed, variants in zip(newcomers, seeds, draws, strict=True):
            drawn, picks = dict(zip(names, variants, strict=True)), []
            for question, position in zip(self.questions, positions, strict=True):
                stock, variant = question["variants"], drawn.get(question["name"])
                if variant is None or (stock and _shape(variant) != _shape(stock[0])):
                    lent.add(question["name"])
                    variant = stock[int(seed, 16) % len(stock)]
                picks.append(position.setdefault(json.dumps(variant), len(stock)))
                if picks[-1] == len(stock):
                    stock.append(variant)
            stem = file_stem(student["id"], stems)
            number = self._handout_number(student["id"], numbers)
            self.students[student["id"]] = Enrolled(
                **student, file=stem, handout=number, variants=picks
            )
        return lent

    def _seed(self, text: str) -> str:
        return hmac.new(self.secret.encode(), text.encode(), "sha256").hexdigest()

    def _handout_number(self, student_id: str, taken: set[str]) -> str:
        """Five random digits, so that a slip seldom lands on another handout."""
        draws = (int(self._seed(f"handout {i} {student_id}"), 16) for i in count())
        number = next(each for draw in draws if (each := str(10_000 + draw % 90_000)) not in taken)
        taken.add(number)
        return number

    def is_another_class(self, roster: Sequence[Student]) -> bool:
        """Whether a roster brings new people, and lacks at least half of those enrolled."""
        matches = self._matches(roster)
        returning = [known for student, known in matches if known and _share_a_name(known, student)]
        return len(returning) < len(roster) and 2 * len(returning) <= len(self.students) > 0

    def _matches(self, roster: Sequence[Student]) -> list[tuple[Student, Enrolled | None]]:
        listed = {student["id"] for student in roster}
        absent = [known for known in self.students.values() if known["id"] not in listed]
        by_alias = {alias: known for known in absent for alias in _aliases(known)}
        matches = []
        for student in roster:
            aliased = (by_alias[alias] for alias in _aliases(student) if alias in by_alias)
            alias = next((each for each in aliased if _names_agree(each, student)), None)
            matches.append((student, self.students.get(student["id"]) or alias))
        return matches

    def _refresh_known(self, roster: Sequence[Student]) -> list[Student]:
        """Update the students who are already enrolled, and return the others."""
        matches = self._matches(roster)
        for student, known in matches:
            if known and known["id"] == student["id"]:
                known["name"] = student["name"] or known["name"]
            if known:
                known["platform"] |= student["platform"]
        return [student for student, known in matches if known is None]


def owner_name(student: Enrolled) -> str:
    return f"handout-{student['handout']}"


def labelled_parts(number: int, variant: Variant) -> dict[str, Part]:
    """A question's parts under the labels that handouts use, such as "3" or "4a"."""
    return {f"{number}{letter}": part for letter, part in lettered(variant)}


def _shape(variant: Variant) -> list[tuple[str, float]]:
    return [(part["kind"], part["points"]) for part in variant["parts"]]


def _aliases(student: Student) -> list[tuple[str, str]]:
    """What still identifies a student once a spreadsheet or a platform has changed their id."""
    lasting = [item for item in student["platform"].items() if item[0] in ("ID", "Email address")]
    lasting += [("Identifier", participant(student))] if participant(student) else []
    return [*lasting, ("without zeros", student["id"].lstrip("0"))]


def _names_agree(known: Student, student: Student) -> bool:
    return known["name"] == student["name"] or not (known["name"] and student["name"])


def _share_a_name(known: Student, student: Student) -> bool:
    """Whether one id is still one person, although their name may be reordered or shortened."""
    first, second = (set(re.findall(r"\w+", each["name"].casefold())) for each in (known, student))
    return first <= second or second <= first or len(first & second) > 1
