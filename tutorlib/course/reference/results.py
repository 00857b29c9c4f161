"""What each example gives. It is stored, so that the book can show it and a test can check it.

`python -m tutorlib.course.reference.results` stores them again.
"""

import ast
import json
import os
import re
from contextlib import chdir
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tutorlib.course.reference.entries import ReferenceEntry, everything
from tutorlib.course.reference.shared import EXAMPLE_OBJECTS
from tutorlib.exercises.display import Card

FILE = Path(__file__).with_name("results.json")
# Pictures, and what depends on the studies that have been downloaded.
NOT_SHOWN = re.compile(r"tl\.plots\.|tl\.datasets\.(fda_qt_study|propofol|is_available)")
MOST_LINES, MOST_COLUMNS, MOST_FIGURES = 16, 330, 5
TERMINAL_WIDTH = "80"  # pandas leaves out the columns that do not fit


@cache
def stored() -> dict[str, str]:
    """By the example's code."""
    return json.loads(FILE.read_text("utf-8"))


def example_objects() -> dict[str, Any]:
    names: dict[str, Any] = {}
    exec(EXAMPLE_OBJECTS, names)
    return names


def run(entry: ReferenceEntry, objects: dict[str, Any]) -> str:
    """Run an example. Returns its last line's value, as a notebook shows it but shortened."""
    names, code = dict(objects), ast.parse(entry.doc.example)
    last = code.body.pop() if isinstance(code.body[-1], ast.Expr) else ast.Constant(None)
    exec(ast.unparse(code), names)
    value = eval(ast.unparse(last), names)
    if value is None or isinstance(value, Card | Path) or NOT_SHOWN.match(entry.name):
        return ""
    text = re.sub(r"\d+\.\d{9,}", lambda long: f"{float(long[0]):.{MOST_FIGURES}g}", repr(value))
    lines = [line.rstrip() for line in text.splitlines()]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = ["..."]
    if max(map(len, lines)) > MOST_COLUMNS:  # a long list or a wide table
        lines = ["".join(re.findall(" *[^ ]+", line)[:8]) + " ..." for line in lines]
    return "\n".join(lines)


def store() -> None:
    os.environ["COLUMNS"] = TERMINAL_WIDTH
    objects = example_objects()
    calls = [each for each in everything() if each.signature and not NOT_SHOWN.match(each.name)]
    with TemporaryDirectory() as folder, chdir(folder):
        found = {each.doc.example: text for each in calls if (text := run(each, objects))}
    FILE.write_text(json.dumps(found, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    store()
