"""One student's mark: their work, under the class's rules and the decisions about them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from tutorlib.exercises.scoring import read_number
from tutorlib.grading.attempts import Attempt, Work
from tutorlib.grading.decisions import CLEAR, COMMENT, DECISION, HOLD, ON_TIME, QUERY, Entry
from tutorlib.grading.files import digest
from tutorlib.grading.marking import DOUBTS, Result
from tutorlib.grading.rivals import may_beat
from tutorlib.grading.rules import Scheme, percent, shown

Standing = Mapping[str, Mapping[int, Entry]]

EXCUSED = ("excused", "excuse", "ex")
ACCEPT = ("accept", "accepted", "checked")


def read_points(text: str, out_of: float) -> float | None:
    """7, 7/8 or 87.5%. Only a fraction of the right total can exceed it, as a bonus."""
    top, *bottom = re.split(r"/|out of| of ", text.casefold(), maxsplit=1)
    value = read_number(top).value
    if value is None or value < 0 or top.strip().startswith("+"):  # +1 may mean one more
        return None
    if bottom:
        fits = "%" not in top and shown(read_number(bottom[0]).value) == shown(out_of)
        return value if fits and value <= 2 * out_of else None
    value *= out_of if "%" in top else 1
    return value if round(value, 2) <= round(out_of, 2) else None


@dataclass(frozen=True)
class _Verdict:
    """The decision in force. What it saw in the log is settled by it."""

    text: str = ""
    saw: int = 0
    number: int = 0  # in the log, from 1


class Row:
    """A line of the gradebook. Its mark is final only if `doubts` is empty."""

    def __init__(self, scheme: Scheme, work: Work, standing: Standing) -> None:
        self.scheme, self.work, self.student, self.standing = scheme, work, work.student, standing
        self.counted, self.doubts = work.choose(
            scheme.attempt, scheme.rules.late == "refuse", scheme.rules.penalty
        )
        self.work_print = work.fingerprint(self.counted)
        self.marking_print = digest(repr((self.result.score, scheme.total)))[:6]
        self.given: dict[str, float] = {}  # points from the instructor, by question or label
        self.decided: float | None = None
        self.excused = False
        self.penalty = 0.0
        self._open: list[str] = []  # what the instructor has to look at again

        verdict = self._verdict()
        on_time = self._is_on_time(verdict)
        self._choose_again(verdict, on_time)
        self._query_acceptance()
        self._give_points(verdict)
        self._compare_with_parts()
        self._apply(verdict)
        self._compare_with_rivals(verdict, on_time)
        # The logged decision that the form's score rests on, for accept and hold to uphold.
        self.rests_on = verdict.number if self._is_chosen_by(verdict) else 0
        if any(entry.text.casefold() == HOLD for entry in standing.get(DECISION, {}).values()):
            self._open.append("You put it on hold.")
        queries = standing.get(QUERY, {})
        self._open += [entry.text for at, entry in queries.items() if at >= verdict.saw]
        if self._open:
            self.doubts["undecided"] = " ".join(self._open)

    @property
    def result(self) -> Result:
        return self.counted.result if self.counted else Result()

    @property
    def attempt_number(self) -> int:
        return self.counted.number if self.counted else 0

    @property
    def points(self) -> dict[str, float]:
        computed = {
            name: sum(self.given.get(part.label, part.points) for part in parts)
            for name, parts in self.result.marked.items()
        }
        return computed | {
            name: self.given[name] for name in self.scheme.points.keys() & self.given
        }

    @property
    def score(self) -> float | None:
        """Provisional, while there are doubts."""
        if self.decided is not None or self.excused or not self.result.marked:
            return self.decided
        return sum(self.points.values()) * (1 - self.penalty)

    @property
    def status(self) -> str:
        settled = "excused" if self.excused else "graded" if self.decided is None else "decided"
        return next(iter(self.doubts), settled)

    @property
    def why(self) -> str:
        doubts = self.doubts.items()
        return " ".join(
            note if key == "undecided" else f"{DOUBTS[key]} {note}".strip() for key, note in doubts
        )

    @property
    def notes(self) -> str:
        notes = list(self.result.notes)
        if len(self.work.attempts) > 1 or (self.work.attempts and not self.counted):
            notes += [attempt.description for attempt in self.work.attempts]
        if self.penalty and self.decided is None:
            notes.append(f"Late: {percent(self.penalty)} off.")
        notes += [f"You gave {shown(points)} for {name}." for name, points in self.given.items()]
        if self.decided is not None and self.result.marked:
            notes.append(f"Marked as {shown(self.result.score)} before your decision.")
        return " ".join(notes)

    @property
    def comment(self) -> str:
        return self.text_about(COMMENT)

    def text_about(self, subject: str) -> str:
        """Where two people wrote at once, both texts are kept."""
        texts = (entry.text for entry in self.standing.get(subject, {}).values())
        return "\n".join(dict.fromkeys(text for text in texts if text.casefold() != CLEAR))

    def _verdict(self) -> _Verdict:
        current, number = [], 0
        for at, typed in self.standing.get(DECISION, {}).items():
            entry = replace(typed, text=typed.upholds or typed.text)
            text = entry.text.casefold()
            if text in (CLEAR, HOLD) or self._still_holds(entry):
                current.append(entry)
                number = at + 1
            elif text not in ACCEPT:  # new work needs no acceptance unless it is in doubt itself
                self._open.append(
                    f"The work or its marking changed after {entry.text!r} was typed."
                )
        if len({_meaning(entry.text, self.scheme.total) for entry in current}) > 1:
            self._open.append(_disagreement(DECISION, current))
        if self._open or not current:
            return _Verdict()
        return _Verdict(current[0].text.casefold(), max(entry.saw for entry in current), number)

    def _is_chosen_by(self, verdict: _Verdict) -> bool:
        return bool(self.excused or self.decided is not None or self._attempt_named(verdict.text))

    def _still_holds(self, entry: Entry) -> bool:
        points = read_points(entry.text, self.scheme.total)
        is_score = bool(re.match(r"[\d.,]", entry.text)) and (points != 0 or self.result.marked)
        return entry.work == self.work_print and not (
            is_score and entry.marking != self.marking_print
        )

    def _choose_again(self, verdict: _Verdict, on_time: bool) -> None:
        """Apply an extension, the choice of an attempt, and the rule for late work."""
        rules = self.scheme.rules
        if on_time or (verdict.text in ACCEPT and not self.counted):
            self.counted, self.doubts = self.work.choose(
                self.scheme.attempt, refuse_late=False, penalty=0
            )
        if chosen := self._attempt_named(verdict.text):
            self.counted = chosen
        if self.counted and self.counted.late and not on_time:
            self.penalty = rules.penalty
            if rules.late == "hold":
                self.doubts["late"] = ""
        if self.counted and self.counted.maybe_late and self.result.marked and not on_time:
            self.doubts["maybe-late"] = self.counted.maybe_late

    def _is_on_time(self, verdict: _Verdict) -> bool:
        """An extension outlasts any change of the rules. Late files that came after it are held."""
        waivers = {at: e for at, e in self.standing.get(ON_TIME, {}).items() if e.text != CLEAR}
        if any(self.work.is_unchanged_since(each.work) for each in waivers.values()):
            return True
        rules = self.scheme.rules
        matters = rules.late != "accept" or rules.penalty
        is_late = any(attempt.late for attempt in self.work.attempts)
        if matters and is_late and any(at >= verdict.saw for at in waivers):
            self._open.append(f"The work changed after {ON_TIME!r} was typed.")
        return False

    def _query_acceptance(self) -> None:
        """A new rule must not quietly put another attempt in the place of an accepted one."""
        for entry in self.standing.get(DECISION, {}).values():
            if (
                (entry.upholds or entry.text).casefold() in ACCEPT
                and entry.work != self.work_print
                and self.work.is_unchanged_since(entry.work)
                and self._saw_another_attempt(entry)
            ):
                self._open.append(f"You accepted attempt {entry.attempt}, which no longer counts.")

    def _saw_another_attempt(self, entry: Entry) -> bool:
        return bool(self.counted) and entry.attempt not in (0, self.attempt_number)

    def _attempt_named(self, text: str) -> Attempt | None:
        marked = (attempt for attempt in self.work.attempts if attempt.result.marked)
        return next((each for each in marked if text == f"attempt {each.number}"), None)

    def _give_points(self, verdict: _Verdict) -> None:
        scheme = self.scheme
        for subject, worth in (scheme.points | scheme.worth).items():
            standing = self._points_typed_for(subject)
            if not standing or scheme.is_forgiven(subject):
                continue
            entries = list(standing.values())
            meanings = {_meaning(entry.text, worth) for entry in entries}
            meaning, text = meanings.pop(), entries[0].text
            if meanings:
                trouble = _disagreement(subject, entries)
            elif meaning == CLEAR:
                continue
            elif not all(
                self._saw_this_work(e) and shown(e.out_of) == shown(worth) for e in entries
            ):
                trouble = f"The work or its worth changed after {text!r} was typed for {subject}."
            elif any(map(self._saw_another_attempt, entries)):
                trouble = f"{text!r} was typed for {subject} of another attempt."
            elif isinstance(meaning, str):
                trouble = f"{text!r}, typed for {subject}, is not a mark out of {shown(worth)}."
            else:
                self.given[subject] = meaning
                continue
            if max(standing) >= verdict.saw:
                self._open.append(trouble)

    def _points_typed_for(self, subject: str) -> dict[int, Entry]:
        """Those for the attempt that counts, or else those for the attempt last given any."""
        standing = self.standing.get(subject, {})
        attempts = [entry.attempt for entry in standing.values()]
        wanted = [self.attempt_number] if self.attempt_number in attempts else attempts[-1:]
        return {at: entry for at, entry in standing.items() if entry.attempt in (0, *wanted)}

    def _saw_this_work(self, entry: Entry) -> bool:
        is_same_file = self.counted is not None and entry.attempt == self.counted.number
        return entry.work == self.work_print or (
            is_same_file and self.work.has_only_grown_since(entry.work)
        )

    def _compare_with_parts(self) -> None:
        for name, parts in self.result.marked.items():
            if name in self.given and any(part.label in self.given for part in parts):
                added = sum(self.given.get(part.label, part.points) for part in parts)
                if shown(added) != shown(self.given[name]):
                    self._open.append(f"The points for {name} disagree with those for its parts.")

    def _compare_with_rivals(self, verdict: _Verdict, on_time: bool) -> None:
        """The best attempt was chosen before any points were given by hand."""
        if self.scheme.attempt != "best" or self._is_chosen_by(verdict) or not self.counted:
            return
        rules = self.scheme.rules
        refuse_late = rules.late == "refuse" and not (on_time or self.counted.late)
        attempts = [each for each in self.work.attempts if not (refuse_late and each.late)]
        penalty = 0 if on_time else rules.penalty
        if note := may_beat(self.counted, attempts, self.scheme, self.given, penalty):
            self.doubts["maybe-best"] = note

    def _apply(self, verdict: _Verdict) -> None:
        text, total = verdict.text, self.scheme.total
        if text in EXCUSED:
            self.excused, self.doubts = True, {}
            return
        if (score := read_points(text, total)) is not None:
            since = [q for q in self.given if max(self._points_typed_for(q)) >= verdict.saw]
            if since and shown(self.score) != shown(score):
                self._open.append(f"The score {text} disagrees with the points for {since[0]}.")
            self.decided, self.doubts = score, {}
            return
        if text in ACCEPT or self._attempt_named(text):
            self.doubts = {} if self.result.marked else self.doubts
        elif text not in ("", CLEAR, HOLD):
            self._open.append(f"{text!r} is not a decision, nor a mark out of {shown(total)}.")
        unmarked = [
            part.label
            for name, parts in self.result.marked.items()
            for part in parts
            if part.label in self.scheme.written
            and (part.answer.attempted or part.doubt)
            and not {name, part.label} & self.given.keys()
        ]
        if unmarked:
            self.doubts["to-mark"] = f"Give points for {', '.join(unmarked)}."


def _meaning(text: str, out_of: float) -> float | str:
    points, word = read_points(text, out_of), text.casefold()
    synonyms = dict.fromkeys(EXCUSED, EXCUSED[0]) | dict.fromkeys(ACCEPT, ACCEPT[0])
    return synonyms.get(word, word) if points is None else points


def _disagreement(subject: str, entries: list[Entry]) -> str:
    texts = " and ".join(dict.fromkeys(repr(entry.text) for entry in entries))
    return f"Two copies of the form disagree on {subject}: {texts}."
