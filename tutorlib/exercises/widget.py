"""A question's controls in a running notebook."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets

from tutorlib.exercises import answers, history
from tutorlib.exercises.learner import Question
from tutorlib.exercises.markup import fragment, to_html
from tutorlib.exercises.variant import Part, lettered, prefixed


def button(label: str, action: Callable[[], object], **options: Any) -> widgets.Button:
    made = widgets.Button(description=label, layout={"width": "auto"}, **options)
    made.on_click(lambda _: action())
    return made


def card(*children: widgets.Widget) -> widgets.VBox:
    return widgets.VBox(children).add_class("tq").add_class("tq-card").add_class("tq-live")


class AfterTyping:
    """Holds an action until all that was typed before it has reached the kernel.

    The browser sends a click at once, but holds a box's text back until the kernel has taken its
    last change. By the time that the browser has echoed a number, it has sent that text too.
    """

    def __init__(self) -> None:
        self._sent, self._echo = widgets.IntText(), widgets.IntText()
        self._waiting: dict[int, Callable[[], object]] = {}
        self._link = widgets.jsdlink((self._sent, "value"), (self._echo, "value"))
        self._echo.observe(self._release, "value")

    def __call__(self, action: Callable[[], object]) -> None:
        self._waiting[self._sent.value + 1] = action
        self._sent.value += 1

    def _release(self, _: object) -> None:
        for number in [each for each in self._waiting if each <= self._echo.value]:
            self._waiting.pop(number)()


class PartWidget:
    """One part's prompt, its box or options, and the verdict under them."""

    def __init__(
        self,
        letter: str,
        part: Part,
        given: str,
        on_edit: Callable[[str], None],
        check: Callable[[], None],
    ) -> None:
        self.verdict, self.earlier = widgets.HTML(), widgets.HTML()
        self._receipt, self.is_typed = widgets.HTML(), part["kind"] in ("open", "number")
        self._check = check
        self._entry: widgets.Text | widgets.Textarea | None = None
        self._options: dict[str, widgets.Button] = {}
        self.rows = [widgets.HTML(to_html(prefixed(letter, part["prompt"])))]
        if part["kind"] == "number":
            self._entry = widgets.Text(given, placeholder="Your answer", layout={"width": "11em"})
            self._entry.on_msg(lambda *_: check())  # its only message is the Enter key
            self.rows.append(widgets.HBox([self._entry, widgets.Label(part["unit"])]))
        elif part["kind"] == "open":
            layout = {"width": "auto"}
            self._entry = widgets.Textarea(given, rows=4, placeholder="Your answer", layout=layout)
            self.rows.append(self._entry)
        if self._entry:
            self._entry.observe(lambda change: on_edit(change.new), "value")
        elif part["kind"] == "function" and given:  # it may have been written in the book
            self.rows.append(widgets.HTML(fragment("kept_function", given)))
        if "options" in part:
            self.rows.append(
                widgets.VBox([self._option(*each) for each in part["options"].items()])
            )
        self._select(given if self._options else "")
        self.rows += [self._receipt, self.verdict, self.earlier]

    def _option(self, key: str, text: str) -> widgets.HBox:
        self._options[key] = button(key, partial(self._choose, key))
        return widgets.HBox([self._options[key], widgets.HTML(to_html(text))]).add_class(
            "tq-option"
        )

    def confirm_kept(self, slot: str) -> None:
        """Tell the browser what has arrived, so that it holds an answer no longer than it must."""
        self._receipt.value = fragment("draft", slot, self.given)

    def _select(self, chosen: str) -> None:
        self._chosen = chosen
        for key, option in self._options.items():
            option.button_style = "primary" if key == chosen else ""

    def _choose(self, chosen: str) -> None:
        self._select(chosen)
        self._check()

    @property
    def given(self) -> str:
        return self._entry.value if self._entry else self._chosen


class QuestionWidget:
    def __init__(self, question: Question) -> None:
        self.question, self._name = question, question.definition.name
        self._first = 0 if question.resumes else question.seed
        self._later = AfterTyping()
        self._body, self._help, self._footer = widgets.VBox(), widgets.HTML(), widgets.HTML()
        self._kinds = {part["kind"] for part in question.variant["parts"]}
        # The buttons outlast a change of variant and are never disabled, so they keep the focus.
        self._hint = self._button("Hint", self._show_hint)
        label = "Model answer" if question.is_open else "Solution"
        buttons = [self._hint, self._button(label, self._show_solution)]
        if "number" in self._kinds:
            buttons.insert(0, self._button("Check", self._check, button_style="primary"))
        self._back = self._button("First variant", self._go_back)
        if question.has_variants:
            buttons += [self._button("Another variant", self._another), self._back]
        self._next = buttons[-2]
        row = widgets.HBox(buttons).add_class("tq-buttons")
        self.box = card(self._body, row, self._help, self._footer)
        if question.keeps:
            answers.views[self._name] = self._resume
            self._resume()
        else:
            self._draw()

    def _button(self, label: str, action: Callable[[], None], **options: Any) -> widgets.Button:
        return button(label, partial(self._later, action), **options)

    def _resume(self) -> None:
        self.question.resume()
        self._draw()

    def _draw(self) -> None:
        question = self.question
        check = partial(self._later, partial(self._check_variant, question.seed))
        self._seed, recalled = question.seed, question.recall()
        self._parts = {}
        for letter, part in lettered(question.variant):
            given, mark = recalled[letter]
            on_edit = partial(self._edit, question.seed, letter)
            self._parts[letter] = PartWidget(letter, part, given, on_edit, check)
            self._parts[letter].verdict.value = fragment("verdict", mark) if mark else ""
        heading = widgets.HTML(fragment("live_heading", question))
        self._body.children = [heading, *(r for part in self._parts.values() for r in part.rows)]
        self._help.value = ""
        self._refresh()

    def _refresh(self) -> None:
        self._hint.description = "Hint" if self.question.hints_left() else "No more hints"
        self._back.layout.display = "none" if self._seed == self._first else None
        for letter, part in self._parts.items():
            earlier = self.question.entry(letter).get("earlier") if part.is_typed else None
            part.earlier.value = fragment("earlier", earlier) if earlier else ""
            if self.question.keeps:
                part.confirm_kept(f"{history.folder()} {self._name} {self._seed}{letter}")
        troubles = self._name in answers.unsaved, answers.set_aside(self._name), history.folder()
        footer = fragment("live_footer", self.question, self._kinds)
        self._footer.value = fragment("troubles", *troubles) + footer

    def _edit(self, seed: int, letter: str, text: str) -> None:
        if seed != self.question.seed:  # the question has moved on since this box was drawn
            left = Question(self.question.definition, seed, keeps=self.question.keeps)
            left.recall()
            left.draft(letter, text)
            return
        self.question.draft(letter, text)
        self._parts[letter].verdict.value = ""
        self._refresh()

    def _check_variant(self, seed: int) -> None:
        """A busy kernel may move on only after the old variant was answered, so go back to it."""
        if seed == self._seed:
            self._check()
        elif "number" in self._kinds:
            self._move_to(seed)
            self._check()

    def _check(self) -> None:
        if self._seed != self.question.seed:
            self._draw()
            return
        feedback = self.question.check(*(part.given for part in self._parts.values()))
        for part, mark in zip(self._parts.values(), feedback.marks, strict=True):
            waiting = mark.status == "unattempted" and feedback.attempted
            part.verdict.value = "" if waiting else fragment("verdict", mark)
        self._refresh()

    def _show_hint(self) -> None:
        self._help.value = self.question.hint().html
        self._refresh()

    def _show_solution(self) -> None:
        self._help.value = self.question.solution().html

    def _another(self) -> None:
        self._move_to(self.question.definition.next_seed(self.question.seed))

    def _go_back(self) -> None:
        self._move_to(self._first)
        self._next.send({"do": "focus"})  # focus() itself is missing from ipywidgets 7

    def _move_to(self, seed: int) -> None:
        self.question.start(seed)
        if self.question.resumes:
            answers.keep_variant(self._name, seed)
        self._draw()
