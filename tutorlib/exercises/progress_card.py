"""The learner's progress through one lesson, or through the whole course."""

import re
import sys
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

from markupsafe import escape

from tutorlib.errors import TutorlibError, suggest
from tutorlib.exercises import answers, bank, history
from tutorlib.exercises.definition import Definition
from tutorlib.exercises.display import Card
from tutorlib.exercises.markup import fragment, self_contained, with_stop
from tutorlib.syllabus.finding import ROOT, find_syllabus, with_faults
from tutorlib.syllabus.outline import lesson_label


class Progress(Card):
    """A lesson's analysis stands apart from its count, since it outweighs any other question."""

    def __init__(self, lesson: int | None) -> None:
        self.lesson = lesson
        chosen = bank.lessons() if lesson is None else [lesson]
        self.lessons = {}
        for number in chosen:
            try:
                self.lessons[number] = _in_page_order(number)
            except TutorlibError as error:
                if lesson is not None:
                    raise
                print(f"Lesson {number:02d} is left out. {error}", file=sys.stderr)
        self.titles = find_syllabus().titles

    @property
    def states(self) -> dict[str, str]:
        """Each question's state: "new", "tried", "seen" (its solution) or "done"."""
        reached = history.states()
        return {d.name: reached.get(d.name, "new") for ds in self.lessons.values() for d in ds}

    def __repr__(self) -> str:
        states, lines = self.states, []
        for lesson, definitions in self.lessons.items():
            short = [states[d.name] for d in definitions if not d.is_analysis]
            lines.append(
                f"{with_stop(lesson_label(lesson, self.titles))} "
                f"{short.count('done')} of {len(short)} done"
                + "".join(
                    f". Analysis: {history.STATES[states[d.name]]}"
                    for d in definitions
                    if d.is_analysis
                )
            )
        return "\n".join(lines)

    def markdown(self) -> str:
        scope = "the course" if self.lesson is None else f"lesson {self.lesson:02d}"
        return f"**Your progress in {scope}**\n\n*Run this cell to see it.*"

    def export(self, path: str | Path | None = None) -> Path:
        """Write all your answers to a new file, which `load` and the book can import."""
        name = f"my-answers-{datetime.now():%Y-%m-%d-%H%M%S}.json"
        path = Path(path).expanduser() if path else history.folder() / "exports" / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("x", encoding="utf-8", errors="backslashreplace") as file:
                file.write(answers.export())
        except OSError as error:
            raise TutorlibError(f"{path} cannot be written: {error.strerror}.") from None
        return path

    def load(self, path: str | Path) -> None:
        """Add the answers in an exported file to yours, and say what came."""
        count = answers.load(Path(path).expanduser())
        print(f"{path} is imported, with your work on {count} question{'s' * (count != 1)}.")
        if answers.unsaved:
            print(f"It cannot be stored in {history.folder()}, so keep the file.", file=sys.stderr)

    def reset(self) -> Path:
        """Start this card's questions afresh. Returns the export that is made first."""
        stamp = f"{datetime.now():%Y-%m-%d-%H%M%S-%f}"
        backup = self.export(history.folder() / "exports" / f"before-reset-{stamp}.json")
        for name in self.states:
            answers.forget(name)
        return backup

    def table(self, states: dict[str, str], linked: Iterable[int]) -> str:
        pages = {number: _page(number) for number in linked}
        return fragment("progress", self.lessons, self.titles, states, pages)

    def html(self) -> str:
        return self_contained(fragment("static_progress", self.table({}, self.lessons)))

    def widget(self) -> Any:
        return ProgressWidget(self).box


class ProgressWidget:
    """The card's controls in a running notebook."""

    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        import ipywidgets as widgets

        from tutorlib.exercises.widget import button, card

        self._table, self._remark = widgets.HTML(), widgets.HTML().add_class("tq-aside")
        self._erase = button("Yes, erase them", self._reset, button_style="danger")
        self._buttons = [button("Export my answers", self._export), button("Reset", self._ask)]
        self._row = widgets.HBox().add_class("tq-buttons")
        self.box = card(self._table, self._row, self._remark)
        self._say(f"Your answers are kept in {history.folder()}.")
        self._redraw()
        history.listeners[progress.lesson] = self._redraw

    def _redraw(self) -> None:
        lesson = self.progress.lesson  # the others' questions are in other notebooks
        table = self.progress.table(self.progress.states, [lesson] if lesson else [])
        self._table.value = fragment("note", table)

    def _say(self, remark: str, *buttons: object) -> None:
        self._remark.value = escape(remark)
        self._row.children = [*self._buttons, *buttons]

    def _write(self, action: Callable[[], Path], success: str) -> None:
        try:
            self._say(f"{success} {action()}.")
        except (TutorlibError, OSError) as error:
            self._say(str(error))

    def _export(self) -> None:
        self._write(self.progress.export, "Exported to")

    def _ask(self) -> None:
        count = len(self.progress.states)
        self._say(f"Erase your answers and progress in these {count} questions?", self._erase)

    def _reset(self) -> None:
        self._write(self.progress.reset, "Reset. What you had is in")


def _in_page_order(lesson: int) -> list[Definition]:
    """A question that the notebook does not show comes last."""
    text = find_syllabus().lessons[lesson].notebook.read_text("utf-8")
    shown = re.findall(r"question\(\\?[\"']([\w-]+)", text)
    return sorted(bank.definitions([lesson]), key=lambda each: [*shown, each.name].index(each.name))


def _page(lesson: int) -> str:
    """The lesson's address within the book."""
    syllabus = find_syllabus()
    notebook = syllabus.lessons[lesson].notebook
    home = next((up for up in notebook.parents if up in syllabus.own_folders), ROOT / "lessons")
    return quote(f"lessons/{notebook.relative_to(home).with_suffix('.html').as_posix()}")


def progress(lesson: int | None = None) -> Progress:
    """Show which questions you have done.

    lesson: its number. By default, the whole course.

    Returns a card, which shows when it ends a notebook's cell.

    >>> tl.progress(6)
    """
    if lesson is not None and lesson not in bank.lessons():
        known = suggest(lesson, bank.lessons())
        raise TutorlibError(with_faults(f"Give a lesson's number, not {lesson!r}. {known}"))
    return Progress(lesson)
