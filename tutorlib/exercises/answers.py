"""What the learner typed or chose: a small file for each question, beside the progress log.

The book keeps the same records in the browser (templates/store.js), so an export suits both.
"""

import json
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict
from urllib.parse import quote, unquote

from tutorlib.errors import TutorlibError
from tutorlib.exercises import history

FORMAT = 1
SUFFIX = ".answer.json"


class KeptAnswer(TypedDict):
    """The answer to one part of one variant."""

    given: str
    checked: bool
    verdict: NotRequired[dict[str, str]]  # a function's, which only running it could give again
    earlier: NotRequired[list[str]]  # what another window or an import had in its place


class KeptQuestion(TypedDict):
    format: int
    variant: int  # the one last shown
    answers: dict[str, KeptAnswer]  # by variant and letter, such as "0a"


Change = Callable[[KeptQuestion], None]
# Changes wait here until they can be written, and are then made to what the file holds by then.
unsaved: dict[str, list[Change]] = {}
views: dict[str, Callable[[], None]] = {}  # to redraw after a reset or an import


def _file(name: str) -> Path:
    return history.folder() / f"{quote(name, safe='')}{SUFFIX}"


def _is_record(found: Any) -> bool:
    try:
        texts = [t for e in found["answers"].values() for t in [e["given"]] + e.get("earlier", [])]
        is_known = found["format"] == FORMAT and isinstance(found["variant"], int)
    except (LookupError, TypeError, AttributeError):
        return False
    return is_known and all(isinstance(text, str) for text in texts)


def _blank() -> KeptQuestion:
    return KeptQuestion(format=FORMAT, variant=0, answers={})


def _stored(path: Path) -> KeptQuestion:
    """A file that makes no sense is moved aside, so that it is never written over."""
    with suppress(FileNotFoundError):
        with suppress(ValueError):
            if _is_record(found := json.loads(path.read_bytes())):
                return found
        path.rename(path.with_suffix(f".unreadable-{time.time_ns()}"))
    return _blank()


def set_aside(name: str) -> list[Path]:
    return sorted(history.folder().glob(f"{_file(name).stem}.unreadable-*"))


def read(name: str) -> KeptQuestion:
    record = _blank()
    with suppress(OSError):
        record = _stored(_file(name))
    for change in unsaved.get(name, []):
        change(record)
    return record


def _update(name: str, change: Change) -> None:
    unsaved.setdefault(name, []).append(change)
    with suppress(OSError):
        for waiting, changes in reversed(list(unsaved.items())):
            record = _stored(path := _file(waiting))
            for each in changes:
                each(record)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".partial-{os.getpid()}")  # another kernel has its own
            partial.write_text(_as_json(record), "utf-8", errors="backslashreplace")
            partial.replace(path)
            del unsaved[waiting]


def _as_json(content: object) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False)


def _merged(kept: KeptAnswer, other: KeptAnswer, dropped: str = "") -> KeptAnswer:
    ousted = [] if other["given"] == dropped else [other["given"]]
    texts = dict.fromkeys(other.get("earlier", []) + kept.get("earlier", []) + ousted)
    earlier = [text for text in texts if text.strip() and text != kept["given"]]
    return {**kept, "earlier": earlier}


def keep(name: str, slot: str, entry: KeptAnswer, replacing: str | None) -> None:
    """Store an answer. If it finds another text there than it is `replacing`, that stays too."""

    def change(record: KeptQuestion) -> None:
        found = record["answers"].get(slot, entry)
        dropped = found["given"] if replacing is None else replacing
        record["answers"][slot] = _merged(entry, found, dropped)

    _update(name, change)


def keep_variant(name: str, seed: int) -> None:
    _update(name, lambda record: record.update({"variant": seed}))


def export() -> str:
    """Every question's state and answers, as JSON."""
    states = history.states()
    files = history.folder().glob(f"*{SUFFIX}")
    names = {*states, *unsaved, *(unquote(path.name.removesuffix(SUFFIX)) for path in files)}
    questions = {name: {"state": states.get(name, "new"), **read(name)} for name in sorted(names)}
    return _as_json({"questions": questions})


def load(path: Path) -> int:
    """Add an export to what is here, and return its number of questions.

    Where both have an answer, this one stays in the box.
    """
    try:
        questions = json.loads(path.read_bytes())["questions"]
        usable = all(_is_record(q) and q["state"] in history.STATES for q in questions.values())
    except OSError as error:
        raise TutorlibError(f"{path} cannot be read: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        usable = False
    if not usable:
        raise TutorlibError(f"{path} is not an export of answers that this version can read.")
    for name, theirs in questions.items():

        def change(record: KeptQuestion, theirs: KeptQuestion = theirs) -> None:
            if not record["answers"]:
                record["variant"] = theirs["variant"]
            for slot, entry in theirs["answers"].items():
                own = record["answers"].get(slot, entry)
                pair = (own, entry) if own["given"] else (entry, own)
                record["answers"][slot] = _merged(*pair)

        _update(name, change)
        history.advance(name, theirs["state"])
        views.get(name, lambda: None)()
    return len(questions)


def forget(name: str) -> None:
    _stored(_file(name))  # what cannot be read is in no export, so it must not be deleted
    _file(name).unlink(missing_ok=True)
    unsaved.pop(name, None)
    history.reset(name)
    views.get(name, lambda: None)()
