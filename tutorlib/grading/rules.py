"""What the instructor has decided for the whole class, and so what each part is worth."""

from dataclasses import dataclass, field

from tutorlib.errors import TutorlibError, suggest
from tutorlib.grading.assignment import Assignment, labelled_parts


@dataclass
class Rules:
    attempt: str = ""  # "first", "last" or "best"; or nothing, for the assignment's default
    late: str = "hold"  # or "accept", "refuse"
    penalty: float = 0  # the share of its score that accepted late work loses
    due: float = 0  # a time, or 0
    worth: dict[str, float] = field(default_factory=dict)  # by label, where it was changed
    forgiven: list[str] = field(default_factory=list)


class Scheme:
    """An assignment under the instructor's rules."""

    def __init__(self, assignment: Assignment, rules: Rules) -> None:
        self.assignment, self.rules = assignment, rules
        self.attempt = rules.attempt or assignment.default_attempt
        parts = {
            question["name"]: labelled_parts(number, question["variants"][0])
            for number, question in enumerate(assignment.questions, start=1)
        }
        every = {label: part for some in parts.values() for label, part in some.items()}
        self.labels = {name: list(some) for name, some in parts.items()}
        self.worth = {label: part["points"] for label, part in every.items()} | rules.worth
        self.points = {name: sum(self.worth[each] for each in parts[name]) for name in parts}
        self.total = sum(self.points.values())
        self.written = [
            label
            for label, part in every.items()
            if part["kind"] == "open" and self.worth[label] and label not in rules.forgiven
        ]

    def is_forgiven(self, question: str) -> bool:
        return set(self.labels_of(question)) <= set(self.rules.forgiven)

    def labels_of(self, question: str) -> list[str]:
        """The parts meant by a question's name, its number in the handout, or a label like 4b."""
        numbered = {str(number): each for number, each in enumerate(self.labels.values(), start=1)}
        known = self.labels | numbered | {label: [label] for label in self.worth}
        if question not in known:
            raise TutorlibError(f"There is no question {question!r}. {suggest(question, known)}")
        return known[question]

    def reweighted(self, question: str, points: float) -> dict[str, float]:
        """Its parts' worth, in their present proportions, once the question is worth `points`."""
        labels = self.labels_of(question)
        now = sum(self.worth[label] for label in labels)
        return {
            each: points * (self.worth[each] / now if now else 1 / len(labels)) for each in labels
        }


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def shown(points: float | None) -> str:
    """Points as gradebooks keep them, to two decimals."""
    return "" if points is None else f"{round(points, 2):g}"
