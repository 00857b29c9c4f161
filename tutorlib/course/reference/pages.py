"""Writes entries where a page asks for them, as in `<!-- entries: tl.compare fit.* -->`.

Each becomes a Python object of Sphinx's, which the book's search ranks above any mention.
"""

import re
from fnmatch import fnmatchcase
from functools import cache

from tutorlib.course.reference import results
from tutorlib.course.reference.entries import ReferenceEntry, everything
from tutorlib.course.reference.shared import EXAMPLE_OBJECTS
from tutorlib.syllabus.finding import ROOT

REQUEST = re.compile(r"<!-- entries: (.*?) -->", re.DOTALL)
CODE = re.compile(r'(`[^`]+`|\{[^{}]*\}|(?:\w+=)?"[^"]*"|\w+=(?:True|False)|\([^()|]+\|[^()]+\))')
OBJECTS = f"""\
````{{dropdown}} The simulated data and fits that the examples use
```python
{EXAMPLE_OBJECTS}```
````"""

all_entries = cache(everything)


def with_entries(page: str) -> str:
    page = page.replace("<!-- example objects -->", OBJECTS)
    return REQUEST.sub(lambda request: written(chosen(request[1])), page)


def chosen(patterns: str) -> list[ReferenceEntry]:
    return [
        entry
        for pattern in patterns.split()
        for entry in all_entries()
        if fnmatchcase(entry.name, pattern)
    ]


def written(entries: list[ReferenceEntry]) -> str:
    names = [entry.name for entry in entries]
    return "\n\n".join(
        directive(entry, repeated=entry.name in names[:place])
        for place, entry in enumerate(entries)
    )


def directive(entry: ReferenceEntry, *, repeated: bool) -> str:
    doc, unlinked = entry.doc, dict(glossary())
    kind = "class" if entry.is_class else "function" if entry.signature else "attribute"
    parts = [prose(paragraph, unlinked) for paragraph in doc.description]
    if entry.owners:
        owners = ", ".join(f"`{owner.__name__}`" for owner in entry.owners)
        parts.insert(0, prose(f"For {owners}.", {}))
    for names, text in doc.named.items():
        parts.append(f"`{names.replace(', ', '`, `')}`\n: {prose(text, unlinked)}")
    if doc.result:
        parts.append(f"**Returns** {prose(doc.result, unlinked)}")
    if doc.example:
        parts.append(f"```python\n{doc.example}\n```")
    if result := results.stored().get(doc.example):
        parts.append(f"```{{code-block}} text\n:class: example-result\n\n{result}\n```")
    options = ":no-index:\n:no-contents-entry:\n" if repeated else ""
    head = f"````{{py:{kind}}} {entry.name}{entry.signature or ''}\n{options}"
    return "\n".join([head, "\n\n".join(parts), "````"])


def prose(text: str, unlinked: dict[str, str]) -> str:
    """Plain text as Markdown, with links to entries and the first use of each glossary term."""

    def term(found: re.Match[str]) -> str:
        anchor = unlinked.pop(found[1].lower(), None)
        return f"[{found[0]}](../glossary.md#{anchor})" if anchor else found[0]

    terms = rf"(?i)\b({'|'.join(sorted(glossary(), key=len, reverse=True))})s?\b"
    return "".join(
        code(piece.strip("`"))
        if place % 2
        else re.sub(terms, term, re.sub(r"[*_<>\[\]$\\]", r"\\\g<0>", piece))
        for place, piece in enumerate(CODE.split(text))
    )


def code(text: str) -> str:
    for entry in all_entries():
        if entry.name in (text, f"tl.{text}") and (entry.is_class or not text.isalpha()):
            return f"{{py:obj}}`{text} <{entry.name}>`"
    return f"`{text}`"


@cache
def glossary() -> dict[str, str]:
    """Each term, in lower case, and its anchor."""
    terms = (ROOT / "book" / "glossary.md").read_text("utf-8").partition("\n## Notation")[0]
    return {term: term.replace(" ", "-") for term in re.findall("(?m)^### (.+)", terms.lower())}
