"""The notebook that a page of the book offers, which holds nothing that the page withholds."""

from base64 import b64encode
from html import escape
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tutorlib.course import notebooks, workspace
from tutorlib.course.repository import Repository
from tutorlib.exercises.variant import STARTER_HINT


def link(path: Path, repository: Repository | None) -> str:
    """The link holds the file, since a browser opens a file on disk instead of saving it."""
    content = b64encode(notebooks.to_bytes(for_the_public(path, repository))).decode()
    address = f"data:application/x-ipynb+json;base64,{content}"
    return f'<a download="{escape(path.name)}" href="{address}">Download the notebook</a>'


def for_the_public(path: Path, repository: Repository | None = None) -> NotebookNode:
    """A learner's copy, not yet run. Of its removed cells, only the blanks to fill in are left."""
    notebook = nbformat.reads(workspace.for_jupyterlab(path).decode(), as_version=4)
    for cell in notebook.cells:
        is_starter = cell.cell_type == "code" and f"return ...  # {STARTER_HINT}" in cell.source
        if "remove-cell" in cell.metadata.get("tags", []) and not is_starter:
            cell.source = ""
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
        elif repository:
            cell.source = repository.name_in(cell.source)
    notebooks.drop_empty_text(notebook)
    return notebook
