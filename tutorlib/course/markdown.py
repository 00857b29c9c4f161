"""The Markdown of lessons: its comments, headings and links, and its HTML for slides."""

import re
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt
from mdit_py_plugins.anchors.index import slugify
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode

from tutorlib.course import material, notebooks
from tutorlib.course.prose import COMMENT

CODE_BLOCK = r"^```.*?^```|`[^`\n]+`"
FOLDED = "<details><summary>Show the answer</summary>\n\n{}\n\n</details>"
LOCAL_LINK = re.compile(
    r'(?<=\]\()(?!<?[a-z]+:)(?P<file><[^>#]*>|[^)#\s]*)(?:#(?P<anchor>[^)\s]*))?(?=\)| +")'
)
LOCAL_PICTURE = re.compile(
    r"""(?P<opening><img\b[^>]*?\ssrc=(?P<quote>["']))"""
    r"(?![a-z]+:|//)(?P<address>.+?)(?=(?P=quote))"
)


def tex(source: str, options: dict[str, bool]) -> str:
    return rf"\[{escape(source)}\]" if options["display_mode"] else rf"\({escape(source)}\)"


PARSER = (
    MarkdownIt("commonmark", {"typographer": True})
    .enable(["table", "smartquotes"])
    .use(dollarmath_plugin, double_inline=True, renderer=tex)
)


def outside_code(
    pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str
) -> str:
    """Substitutes everywhere but in code, where an example must stay as it is."""
    either = re.compile(f"(?P<code>{CODE_BLOCK})|{pattern.pattern}", re.DOTALL | re.MULTILINE)
    return either.sub(lambda match: match["code"] or replace(match), text)


def without_comments(text: str) -> str:
    """Drops tags and speaker notes."""
    return outside_code(re.compile(rf"[ \t]*{COMMENT.pattern}"), lambda _: "", text).strip()


def prepare_for_readers(notebook: NotebookNode) -> None:
    """Drops comments and notes, and folds each prediction's answer out of the eye's way."""
    notebook.cells = [cell for cell in notebook.cells if notebooks.slide_type(cell) != "notes"]
    asked = False
    for cell in notebook.cells:
        if cell.cell_type != "code":
            cell.source = without_comments(cell.source)
        if cell.cell_type == "markdown":
            is_answer = asked and notebooks.slide_type(cell) == "fragment"
            if is_answer and not headings(cell.source):
                cell.source = FOLDED.format(cell.source)
        asked = cell.cell_type == "markdown" and "**Predict" in cell.source
    notebooks.drop_empty_text(notebook)


def with_spaces_escaped(text: str) -> str:
    """In the address of an <img>, from which MyST would drop them."""
    return outside_code(
        LOCAL_PICTURE, lambda match: match["opening"] + match["address"].replace(" ", "%20"), text
    )


def without_code(text: str) -> str:
    return re.sub(CODE_BLOCK, "", text, flags=re.DOTALL | re.MULTILINE)


def notes(text: str) -> list[str]:
    return [match["body"].strip() for match in COMMENT.finditer(text) if match["kind"] == "notes:"]


@cache  # every link to the glossary asks for its headings
def headings(text: str) -> list[str]:
    tokens = PARSER.parse(without_comments(text))
    return [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]


def anchors(page: Path) -> dict[str, str]:
    """A page's headings, by the name that a link gives them in the book."""
    found = [
        heading
        for cell in notebooks.cells(notebooks.read(page), "markdown")
        for heading in headings(cell.source)
    ]
    return {slugify(heading): heading for heading in found}


def target(link: re.Match[str], page: Path) -> Path:
    """The file that a link on `page` leads to."""
    return material.linked_from(page, unquote(link["file"].strip("<>"))) if link["file"] else page
