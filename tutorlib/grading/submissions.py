"""Find the files that were handed in, and read each one. Runs no code."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from tutorlib.errors import TutorlibError
from tutorlib.grading.files import digest
from tutorlib.grading.records import FORMAT, Contents, read_contents

MAX_MEGABYTES = 25
MOST_FILES_IN_OWN_ZIP = 200

_CLUTTER = {"__MACOSX", ".ipynb_checkpoints", ".git", ".DS_Store", "Thumbs.db", "desktop.ini"}
_IDENTITY = re.compile(rb'"assignment": *"(\w+)",\s*(?:"\w+": *[^\n,]*,\s*)*?"student": *("[^"]*")')


@dataclass(frozen=True)
class HandedIn:
    """A file, not yet read."""

    path: str  # within its source
    size: int
    read: Callable[[], bytes]
    source: str = ""
    name: str = ""  # as it is shown


@dataclass
class Submission:
    """What a file holds. `fault` is the doubt about one that cannot be graded as it is."""

    digest: str
    fault: str = ""
    note: str = ""
    contents: Contents = field(default_factory=Contents)
    notebook: Any = None


def handed_in(sources: Sequence[Path], max_bytes: float) -> Iterator[HandedIn]:
    """Every file in these folders and zip archives. Nothing is unpacked onto the disk."""
    for source in sources:
        if not source.exists():
            raise TutorlibError(f"There is no folder or file {source}.")
    for source in sources:
        inner = [each.resolve() for each in sources if source.resolve() in each.resolve().parents]
        for file in _files_in(source, inner, max_bytes):
            is_inside = len(sources) > 1 and file.path != source.name
            name = f"{source.name}/{file.path}" if is_inside else file.path
            yield replace(file, source=str(source), name=name)


def _files_in(source: Path, inner: Sequence[Path], max_bytes: float) -> Iterator[HandedIn]:
    """Leaves out the sources that lie inside it, or their files would seem to have come twice."""
    if source.is_dir():
        for path in sorted(filter(Path.is_file, source.rglob("*"))):
            if any(path.resolve().is_relative_to(each) for each in inner):
                continue
            name = path.relative_to(source).as_posix()
            if path.suffix.lower() == ".zip":
                yield from _archive(name, path, max_bytes)
            elif not _is_clutter(name):
                yield HandedIn(name, path.stat().st_size, path.read_bytes)
    elif zipfile.is_zipfile(source):
        yield from _archive("", source, max_bytes)
    elif source.suffix.lower() == ".zip":
        raise TutorlibError(f"{source} is damaged or incomplete. Download it again.")
    else:
        yield HandedIn(source.name, source.stat().st_size, source.read_bytes)


def _archive(name: str, path: Path, max_bytes: float) -> Iterator[HandedIn]:
    """An archive's files, and those of any archive that a student put inside it."""
    try:
        members = _members(name, zipfile.ZipFile(path))
    except zipfile.BadZipFile:
        members = [HandedIn(name or path.name, path.stat().st_size, path.read_bytes)]
    for member in members:
        inner = []
        if member.path.lower().endswith(".zip") and member.size <= max_bytes:
            with suppress(Exception):  # what is wrong with it is reported when it is read as a file
                inner = _members(member.path, zipfile.ZipFile(io.BytesIO(member.read())))
        yield from inner if 0 < len(inner) <= MOST_FILES_IN_OWN_ZIP else [member]


def _members(name: str, archive: zipfile.ZipFile) -> list[HandedIn]:
    prefix = f"{name}/" if name else ""
    return [
        HandedIn(prefix + info.filename, info.file_size, partial(_unpack, archive, info))
        for info in archive.infolist()
        if not info.filename.endswith("/") and not _is_clutter(info.filename)
    ]


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    with archive.open(info) as member:
        return member.read(info.file_size + 1)


def _is_clutter(name: str) -> bool:
    parts = PurePosixPath(name.replace("\\", "/")).parts
    return any(part in _CLUTTER or part.startswith("._") for part in parts)


def read_submission(file: HandedIn, max_bytes: float) -> Submission:
    if file.size > max_bytes:
        sizes = f"It holds {file.size / 1e6:,.1f} MB, and the limit is {max_bytes / 1e6:g} MB."
        return Submission(f"{file.size} bytes", "oversized", sizes)
    content = b""
    try:
        content = file.read()
        notebook = json.loads(content)
        contents = read_contents(notebook)
    except Exception:  # a broken file can fail in any way, and must not stop the others
        owner = _owner_in(content)
        if owner or not content or file.path.lower().endswith((".ipynb", ".zip")):
            return Submission(digest(content), "corrupt", "", Contents(owner))
        return Submission(digest(content), "foreign", "It is not a notebook.")
    submission = Submission(digest(content), contents=contents, notebook=notebook)
    if contents.format > FORMAT:
        submission.fault, submission.note = "newer-format", "Upgrade tutorlib and grade again."
    elif contents.owner is None:
        submission.fault, submission.note = "foreign", "It is a notebook, but not a handout."
    return submission


def _owner_in(content: bytes) -> tuple[str, str] | None:
    """Whose a damaged notebook was, if that part of it survives."""
    found = _IDENTITY.search(content[:1_000_000])
    return (found[1].decode(), found[2][1:-1].decode(errors="replace")) if found else None
