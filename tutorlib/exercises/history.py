"""How far the learner has got with each question, kept in their copy of the course."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jupyter_core.paths import jupyter_data_dir

from tutorlib.exercises.variant import Variant, lettered
from tutorlib.syllabus.finding import RECORD

# From least to most advanced. A question's state moves back only by a reset.
STATES = {"new": "not tried", "tried": "tried", "seen": "solution read", "done": "done"}
_RANK = list(STATES).index
FOLDER = "my-answers"
LOG = "progress.txt"

_this_session: list[str] = []
listeners: dict[object, Callable[[], None]] = {}


def conditions(variant: Variant) -> dict[str, list[list[str]]]:
    """For each state, the sets of facts that earn it. The book's script gets these too.

    The facts are the question's state so far and each part's status, such as "a:correct". A
    written part is "open" while it holds text. With nothing else to mark, it must also be compared
    with the model answer.
    """
    written = {letter: part["kind"] == "open" for letter, part in lettered(variant)}
    finished = [f"{letter}:{'open' if written[letter] else 'correct'}" for letter in written]
    return {
        "tried": [
            [f"{key}:{status}"] for key in written for status in ("correct", "wrong", "open")
        ],
        "done": [[*finished, "seen"] if all(written.values()) else finished],
    }


def _shared_folder() -> Path:
    return Path(jupyter_data_dir()) / "tutorlib"


@cache  # a learner's own code may change the working folder later
def folder() -> Path:
    """In the copy of the course that the notebook is in. Outside any copy, among Jupyter's data."""
    with suppress(FileNotFoundError):
        for each in (Path.cwd(), *Path.cwd().parents):
            if any(map(os.path.isfile, (each / RECORD, each / FOLDER / LOG))):
                carry_over(each)
                return each / FOLDER
    return _shared_folder()


def carry_over(copy: Path) -> None:
    """Start a copy's log from the shared one, where release 0.1.0 kept all progress."""
    log, lines = copy / FOLDER / LOG, []
    with suppress(OSError):
        lines = [] if log.exists() else _lines(_shared_folder() / LOG)
    _append(log, lines)


def log_file() -> Path:
    """One line per event, only ever appended, so that several notebooks can share it."""
    return folder() / LOG


def _lines(log: Path) -> list[str]:
    return log.read_text(encoding="utf-8", errors="replace").splitlines()


def _append(log: Path, lines: list[str]) -> None:
    """A full or read-only disk must not stop anyone from practising. The lines wait instead."""
    _this_session.extend(lines)
    with suppress(OSError):
        if _this_session:
            log.parent.mkdir(parents=True, exist_ok=True)
            with log.open("a", encoding="utf-8") as file:
                file.write("".join(f"{line}\n" for line in _this_session))
            _this_session.clear()


def _events() -> list[tuple[str, str]]:
    """Each line's first word and the rest, since its question's last reset."""
    lines = []
    with suppress(OSError):
        lines = _lines(log_file())
    by_question: dict[str, list[tuple[str, str]]] = {}
    for line in lines + _this_session:
        event, _, rest = line.partition(" ")
        events = by_question.setdefault(rest.partition(" ")[0], [])
        events[:] = [] if event == "reset" else [*events, (event, rest)]
    return [event for events in by_question.values() for event in events]


def _record(line: str) -> None:
    _append(log_file(), [line])
    for listener in listeners.values():
        listener()


def states() -> dict[str, str]:
    """The furthest state reached, by question."""
    reached: dict[str, str] = {}
    for state, name in _events():
        if state in STATES:
            reached[name] = max(state, reached.get(name, "new"), key=_RANK)
    return reached


def advance(name: str, state: str) -> None:
    if _RANK(state) > _RANK(states().get(name, "new")):
        _record(f"{state} {name}")


def earn(variant: Variant, statuses: dict[str, str]) -> None:
    """Advance a question as far as its parts' statuses allow."""
    name = variant["name"]
    facts = {states().get(name), *(f"{letter}:{each}" for letter, each in statuses.items())}
    for state, ways in reversed(conditions(variant).items()):
        if any(map(facts.issuperset, ways)):
            advance(name, state)


def reset(name: str) -> None:
    if name in states():
        _record(f"reset {name}")


class Miss(NamedTuple):
    """The variant on which a question last went wrong, and the named mistakes made in it so far."""

    seed: int = 0
    mistakes: tuple[str, ...] = ()


def misses() -> dict[str, Miss]:
    """The questions to try again: those missed and not since cleared, and those left unsolved."""
    found: dict[str, Miss] = {}
    for event, rest in _events():
        if event == "cleared":
            found.pop(rest, None)
        elif event == "missed" and (line := re.fullmatch(r"(\S+) (-?[0-9]+) ?(.*)", rest)):
            name, seed, mistake = line.groups()
            named = filter(None, (*found.get(name, Miss()).mistakes, mistake))
            found[name] = Miss(int(seed), tuple(dict.fromkeys(named)))
    return {name: Miss() for name, state in states().items() if state in ("tried", "seen")} | found


def miss(name: str, seed: int, mistake: str) -> None:
    _record(f"missed {name} {seed} {mistake}")


def clear(name: str, seed: int | None) -> None:
    """After a right first answer. On the very numbers that were missed, that shows nothing."""
    if (missed := misses().get(name)) and missed.seed != seed:
        _record(f"cleared {name}")
