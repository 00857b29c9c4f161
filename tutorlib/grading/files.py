"""Reading and writing the instructor's folder without losing what is there."""

import csv
import hashlib
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TypeVar

from tutorlib.errors import TutorlibError
from tutorlib.files.formats import file_text
from tutorlib.grading.records import FORMAT
from tutorlib.writing import write_whole

Cells = dict[str, str]
Stored = TypeVar("Stored")

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def file_stem(text: str, taken: set[str]) -> str:
    """A file name that is safe on every system. `taken` holds those in use, in lower case."""
    stem = re.sub(r"[^\w@.+ -]|^[. -]|[. ]$", lambda bad: _escaped(bad[0]), text)
    if _WINDOWS_DEVICE.match(stem) or stem.casefold() in taken or len(stem.encode()) > 120:
        stem = f"id-{stem[:30]}-{digest(text)[:8]}"
    taken.add(stem.casefold())
    return stem


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode())


def as_text(cell: str) -> str:
    """A cell that a spreadsheet will not take for a formula."""
    cell = cell.encode(errors="replace").decode()
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def sheet_text(rows: Iterable[Sequence[str]]) -> str:
    """Excel shows accents rightly only after a byte-order mark."""
    text = csv_text(rows)
    return text if text.isascii() else f"\ufeff{text}"


def read_sheet(path: Path, *known: str) -> list[Cells]:
    """A file cell for cell, however a spreadsheet saved it. Its header has one of `known`."""
    try:
        text = file_text(path)
    except TutorlibError as error:
        raise TutorlibError(f"Cannot read {path}. {error}") from None
    wanted = {name.casefold() for name in known}
    for separator in ",;\t":
        lines = list(csv.reader(io.StringIO(text), delimiter=separator))
        for start, line in enumerate(lines):
            if wanted & {cell.strip().casefold() for cell in line}:
                heading = _headings(line, max(map(len, lines)))
                return [
                    dict(zip(heading, row, strict=False)) for row in lines[start + 1 :] if any(row)
                ]
    raise TutorlibError(f"{path} has no {known[0]} column. Put it back, or move the file away.")


def _headings(line: list[str], width: int) -> list[str]:
    """Each its own, so that no cell is lost. Ours are in lower case, however they were retyped."""
    ours = ("student_id", "name", "now", "decision", "comment", "why", "stamp", "score", "status")
    names = [cell.strip() for cell in line] + [""] * (width - len(line))
    names = [name.casefold() if name.casefold() in ours else name for name in names]
    return [
        name if name and name not in names[:j] else f"{name} (column {j + 1})".strip()
        for j, name in enumerate(names)
    ]


def bare_id(cell: str) -> str:
    """An id as a spreadsheet may leave it."""
    return cell.strip().lstrip("'0")


def digest(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()


def read_stored(path: Path, build: Callable[..., Stored]) -> Stored:
    """Build something from the fields of a JSON file that carries a format version."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] <= FORMAT:
            return build(**stored)
    except (ValueError, KeyError, TypeError) as error:
        raise TutorlibError(f"{path} is damaged ({error}). Restore it from a copy.") from None
    raise TutorlibError(f"A newer tutorlib wrote {path}. Upgrade tutorlib to use it.")


class Outputs:
    """Writes what grading makes. A file that someone has changed is first copied to history/."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._index = folder / "history" / "written.json"
        self._digests = json.loads(self._index.read_bytes()) if self._index.exists() else {}
        self._backups = folder / "history" / datetime.now().strftime("%Y-%m-%d_%H.%M.%S.%f")

    def write(self, name: str, text: str | None, *, always_keep: bool = False) -> None:
        """With no text, the file is withdrawn."""
        path, content = self.folder / name, (text or "").encode(errors="replace")
        old = path.read_bytes() if path.exists() else b""
        if old != content:
            if old and (always_keep or digest(old) != self._digests.get(name)):
                write_whole(self._backups / name, old)
            if content:
                write_whole(path, content)
            else:
                path.unlink()
        self._digests[name] = digest(content)

    def close(self) -> None:
        write_whole(self._index, json.dumps(self._digests).encode())
