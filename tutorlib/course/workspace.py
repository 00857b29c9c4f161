"""The learner's own copy of the course."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from nbformat.sign import NotebookNotary

from tutorlib.course import markdown, material, notebooks, refresh
from tutorlib.errors import TutorlibError
from tutorlib.exercises import history
from tutorlib.progress_bar import PROGRESS_MARK
from tutorlib.syllabus.finding import RECORD, ROOT, point_to
from tutorlib.syllabus.outline import Syllabus
from tutorlib.writing import write_whole


@dataclass
class Delivery:
    added: list[Path] = field(default_factory=list)
    updated: list[Path] = field(default_factory=list)
    older: dict[Path, Path] = field(default_factory=dict)  # where updated data were kept
    newer: dict[Path, Path] = field(default_factory=dict)  # beside each file that they changed
    faults: list[str] = field(default_factory=list)


def deliver(folder: Path, syllabus: Syllabus) -> Delivery:
    """Hand the course out. Its questions stay behind, where the copy's kernels can find them."""
    own = [*syllabus.own_folders, *syllabus.faults]  # one that is away today may be back tomorrow
    if folder.resolve() == ROOT or any(each.is_relative_to(folder.resolve()) for each in own):
        raise TutorlibError(f"{folder} holds the course itself. Name another folder for your copy.")
    if folder.is_file():
        raise TutorlibError(f"{folder} is a file. Name a folder for your copy of the course.")
    delivery = copy_files(material.by_place(syllabus), folder)
    point_to(own, folder)
    history.carry_over(folder)
    return delivery


def copy_files(originals: Mapping[str, Path], folder: Path) -> Delivery:
    """Bring `folder` up to date. A file that the learner changed gets its update beside it."""
    given = read_record(folder / RECORD)
    delivery = Delivery()
    for name, original in originals.items():
        copy, last = folder / name, given.get(name, {})
        try:
            version = digest(original.read_bytes())
            if copy.exists() and last.get("original") == version:
                continue
            content = for_jupyterlab(original)
        except (TutorlibError, OSError) as error:
            delivery.faults.append(str(error))
            continue
        held = digest(copy.read_bytes()) if copy.exists() else None
        if held is None:
            delivery.added.append(write(copy, content))
        elif held == last.get("copy") != digest(content):
            if name.startswith("lessons/") and not is_page(copy):  # their results may rest on it
                delivery.older[copy] = write(free_name(copy, "older"), copy.read_bytes())
            delivery.updated.append(write(copy, content))
        elif digest(content) not in (held, last.get("copy")):
            delivery.newer[copy] = write(free_name(copy, "newer"), content)
        given[name] = {"original": version, "copy": digest(content)}
    write_whole(folder / RECORD, json.dumps(given, indent=1).encode())
    return delivery


def read_record(path: Path) -> dict[str, dict[str, str]]:
    """Without a usable record every file counts as the learner's own, which is the safe side."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def is_page(path: Path) -> bool:
    return path.suffix in (".ipynb", ".md")


def free_name(path: Path, word: str) -> Path:
    labels = (word if n == 1 else f"{word} {n}" for n in count(1))
    names = (path.with_stem(f"{path.stem} ({label})") for label in labels)
    return next(name for name in names if not name.exists())


def write(path: Path, content: bytes) -> Path:
    write_whole(path, content)
    if path.suffix == ".ipynb":
        # JupyterLab strips the styling from the outputs of a notebook that it has not seen.
        NotebookNotary().sign(nbformat.reads(content.decode(), as_version=4))
    return path


def for_jupyterlab(original: Path) -> bytes:
    """A file without tags or speaker notes, and with links as JupyterLab spells them."""
    if not is_page(original):
        return original.read_bytes()

    def respell(link: re.Match[str]) -> str:
        target = markdown.target(link, original)
        if not (link["anchor"] and target.is_file()):
            return link[0]
        heading = markdown.anchors(target).get(link["anchor"], link["anchor"])
        return f"{link['file']}#{quote(re.sub('[`*]', '', heading).replace(' ', '-'))}"

    notebook = notebooks.read(original)
    markdown.prepare_for_readers(notebook)
    for cell in notebooks.cells(notebook, "markdown"):
        cell.source = markdown.outside_code(markdown.LOCAL_LINK, respell, cell.source)
    if original.suffix == ".md":
        return (notebook.cells[0].source + "\n").encode()
    return notebooks.to_bytes(notebook)


def before_save(model: dict[str, Any], **_: Any) -> None:
    """JupyterLab's pre-save hook: a reopened notebook shows explorers and questions as stills."""
    if model["type"] == "notebook":
        for cell in model.get("content", {}).get("cells", []):
            for output in cell.get("outputs", []):
                if PROGRESS_MARK in output.get("metadata", {}):
                    output["data"] = {}  # saved in mid-run
                if {"image/png", "text/html", "text/markdown"} & set(output.get("data", {})):
                    refresh.keep_still_picture(output)
