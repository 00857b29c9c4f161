"""Markdown to HTML. Maths becomes MathML, which browsers draw with no script and no network."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.dollarmath import dollarmath_plugin

from tutorlib.exercises import answers, history, page_python, scoring, study_file, typed, variant
from tutorlib.syllabus.outline import lesson_label
from tutorlib.templates import templates_of


@lru_cache(maxsize=50_000)
def _mathml(latex: str, display: bool) -> str:
    mathml = convert(latex, display="block" if display else "inline")
    # The converter leaves no space around "log", and spaces a sign after "=" as a subtraction.
    mathml = re.sub(r"<mi>(log|ln|exp)</mi>", r'<mo lspace=".17em" rspace=".17em">\1</mo>', mathml)
    return mathml.replace(
        "&#x0003D;</mo><mo>&#x02212;", '&#x0003D;</mo><mo form="prefix">&#x02212;'
    )


def _render_maths(latex: str, options: dict[str, Any]) -> str:
    return _mathml(latex, options["display_mode"])


def question_markdown(render_maths: Callable[[str, dict[str, Any]], str]) -> MarkdownIt:
    """The Markdown that questions are written in, wherever they are shown."""
    return (
        MarkdownIt("commonmark", {"html": False})
        .enable("table")
        .use(dollarmath_plugin, renderer=render_maths, double_inline=True, allow_labels=False)
    )


_MARKDOWN = question_markdown(_render_maths)


@lru_cache(maxsize=20_000)
def to_html(markdown: str) -> Markup:
    """An author's Markdown as HTML. What a student typed never comes through here."""
    # Under the plugin's own class names, a page's MathJax would claim the formula as well.
    html = _MARKDOWN.render(markdown).replace('class="math ', 'class="tq-math tq-')
    return Markup(html.replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ""))


def with_stop(title: str) -> str:
    """A title as a sentence. Many are questions already."""
    return title if title.endswith(("?", "!", ".")) else f"{title}."


@cache
def asset(name: str) -> Markup:
    """A style sheet or script, to be placed inside a page."""
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


TEMPLATES = templates_of(__package__)
TEMPLATES.filters["markdown"] = to_html
TEMPLATES.filters["with_stop"] = with_stop
TEMPLATES.filters["base64"] = study_file.in_base64
TEMPLATES.globals.update(asset=asset, scoring=scoring, lesson_label=lesson_label, variants=variant)
TEMPLATES.globals.update(answers=answers, history=history, page_python=page_python, typed=typed)


def macros(template: str) -> Any:
    return TEMPLATES.get_template(template).module


def fragment(macro: str, *arguments: Any) -> str:
    """One of the pieces in templates/pieces.html, which the book and JupyterLab share."""
    return str(getattr(macros("pieces.html"), macro)(*arguments))


def self_contained(body: str) -> str:
    """A card with the style and script that let it work with no kernel."""
    return TEMPLATES.get_template("static.html").render(body=body)
