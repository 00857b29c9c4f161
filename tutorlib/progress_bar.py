"""The progress bar of long computations. TQDM_DISABLE=1 turns it off."""

import multiprocessing
import os
import sys
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any, TypeVar

SECONDS_BEFORE_SHOWING = 1.0
# Marks a bar's output, so that a notebook saved while it runs can leave the bar out.
PROGRESS_MARK = "tutorlib-progress"

Item = TypeVar("Item")


class NotebookLine:
    """A file for tqdm to write to, which shows as one line of a cell's output.

    The output starts empty and ends empty, and the bar is only ever an update to it. So a saved
    notebook keeps no widget or stale bar, and nbval, which ignores updates, has nothing to compare.
    """

    encoding = "utf-8"

    def __init__(self) -> None:
        self.output: Any = None

    def write(self, text: str) -> None:
        from IPython.display import display

        line = text.strip()
        if line and self.output is None:
            self.output = display({}, raw=True, display_id=True)
        if self.output is not None:
            shown = {"text/plain": line} if line else {}
            self.output.update(shown, raw=True, metadata={PROGRESS_MARK: True})


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def progress_bar(total: int, description: str) -> Any:
    """A context manager with `update(n)`, which appears only once the work proves slow."""
    from tqdm import tqdm

    # A worker's bar would be written over its parent's, or into the notebook as stray text.
    off = bool(os.environ.get("TQDM_DISABLE") or multiprocessing.parent_process())
    place = {"file": NotebookLine(), "position": 0, "ncols": 80} if in_notebook() else {}
    return tqdm(
        total=total,
        desc=description,
        delay=SECONDS_BEFORE_SHOWING,
        leave=False,
        disable=off,
        **place,
    )


def with_progress(
    items: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    with progress_bar(total or length_hint(items), description) as bar:
        for item in items:
            yield item
            bar.update()
