"""How questions and their replies show themselves in a notebook."""

import os
from typing import Any

from tutorlib.exercises.markup import fragment
from tutorlib.widget_view import widget_view


class Note:
    """A hint, a solution or feedback: text at a prompt, HTML in a notebook."""

    def __init__(self, text: str, html: str) -> None:
        self.text, self.html = text, html

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return fragment("note", self.html)


class Card:
    """Something with controls: widgets in JupyterLab, and plain HTML in the book and slides."""

    def markdown(self) -> str:
        """What a stored notebook shows. It never depends on what the learner has done."""
        raise NotImplementedError

    def html(self) -> str:
        """A self-contained version that needs no kernel."""
        raise NotImplementedError

    def widget(self) -> Any:
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        text = self.markdown()
        bundle = {"text/plain": text.splitlines()[0].replace("**", "")}
        if os.environ.get("TUTORLIB_STATIC") == "1":
            return bundle | {"text/html": self.html()}
        return widget_view(self.widget()) | bundle | {"text/markdown": text}
