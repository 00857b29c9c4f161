"""Markdown to the HTML that platforms show, and the XML that carries it."""

import re
from functools import lru_cache
from html import escape
from typing import Any

from markupsafe import Markup

from tutorlib.errors import TutorlibError
from tutorlib.exercises.markup import question_markdown
from tutorlib.exercises.study_file import in_base64
from tutorlib.templates import templates_of

# In every file, so that a later export can tell it from a file that it must not replace.
SIGNATURE = "Written by tutorlib quiz"

_TABLE = '<table border="1" cellpadding="6" style="border-collapse: collapse; margin-bottom: 1em">'
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")
_LOCAL_FILE = re.compile(r'<(?:a href|img src)="(?!https?:|mailto:|data:)')


def _for_mathjax(latex: str, options: dict[str, Any]) -> str:
    """LaTeX between the delimiters that both platforms hand to MathJax."""
    latex = escape(" ".join(latex.split()), quote=False)
    return f"$${latex}$$" if options["display_mode"] else rf"\({latex}\)"


_MARKDOWN = question_markdown(_for_mathjax)


@lru_cache(maxsize=20_000)
def to_html(markdown: str) -> str:
    if found := _NOT_IN_XML.search(markdown):
        nearby = markdown[max(0, found.start() - 30) : found.end() + 30]
        raise TutorlibError(
            f"There is a control character in {nearby!r}. "
            r'Write LaTeX in a raw string, as in r"$\beta$".'
        )
    html = re.sub(' class="math [a-z]+"', "", _MARKDOWN.render(markdown))
    return html.replace("<table>", _TABLE).strip()


def to_inline_html(markdown: str) -> str:
    """Without the paragraph around it, if there is just one, to sit beside a radio button."""
    html = to_html(markdown)
    alone = re.fullmatch(r"<p>((?:(?!</p>).)*)</p>", html, re.DOTALL)
    return alone[1] if alone else html


def needs_local_file(markdown: str) -> bool:
    return "](" in markdown and bool(_LOCAL_FILE.search(to_html(markdown)))


def _cdata(text: str) -> Markup:
    """For Moodle, whose parser drops a space between two entities, as in `&gt; &lt;`."""
    return Markup("<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>") + "]]>")


_TEMPLATES = templates_of(__package__)
_TEMPLATES.filters["cdata"] = _cdata
_TEMPLATES.filters["base64"] = in_base64


def to_xml(template: str, **values: Any) -> bytes:
    return _TEMPLATES.get_template(template).render(signature=SIGNATURE, **values).encode()
