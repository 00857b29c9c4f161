"""Stores a notebook's outputs in a form that changes only when its results do."""

from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from tutorlib.course import notebooks
from tutorlib.course.notebooks import PNG
from tutorlib.course.pictures import look_the_same
from tutorlib.errors import TutorlibError
from tutorlib.widget_view import WIDGET_VIEW
from tutorlib.writing import write_whole

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# What JupyterLab and nbclient leave behind on a cell.
TRANSIENT = ("collapsed", "editable", "execution", "jupyter", "scrolled", "trusted")


def refresh(path: Path) -> bool:
    """Run the notebook and store it. Returns whether the file changed."""
    if path.suffix != ".ipynb":
        raise TutorlibError(f"{path} is not a notebook: its name does not end in .ipynb.")
    before = path.read_bytes()
    notebook = notebooks.read(path)
    stored = [pngs(cell.get("outputs", [])) for cell in notebook.cells]
    notebooks.execute(notebook, path, notebooks.kernel_environment())
    tidy(notebook)
    for cell, pictures in zip(notebook.cells, stored, strict=True):
        keep_unchanged_pictures(cell, pictures)
    if path.read_bytes() != before:
        raise TutorlibError(f"{path.name} was edited while it ran, so nothing was stored.")
    after = notebooks.to_bytes(notebook)
    if after != before:
        write_whole(path, after)
    return after != before


def pngs(outputs: list[NotebookNode]) -> list[str]:
    return [picture.data[PNG] for picture in notebooks.pictures(outputs)]


def keep_unchanged_pictures(cell: NotebookNode, stored: list[str]) -> None:
    """A change in a last digit redraws a figure in new bytes, which would swell every diff."""
    for picture in notebooks.pictures(cell.get("outputs", [])):
        drawn = picture.data[PNG]
        picture.data[PNG] = next((old for old in stored if look_the_same(old, drawn)), drawn)


def tidy(notebook: NotebookNode) -> None:
    notebook.metadata.pop("widgets", None)
    notebook.metadata.update(nbformat.from_dict(METADATA))
    for cell in notebook.cells:
        for key in TRANSIENT:
            cell.metadata.pop(key, None)
        if notebooks.slide_type(cell) in ("", "-"):  # JupyterLab's two ways of saying none
            cell.metadata.pop("slideshow", None)
        # One tag folds the code both in the book and in JupyterLab.
        if "hide-input" in cell.metadata.get("tags", []):
            cell.metadata["jupyter"] = {"source_hidden": True}
        for output in cell.get("outputs", []):
            keep_still_picture(output)


def keep_still_picture(output: dict[str, Any]) -> None:
    """Without its kernel, a stored widget would show "model not found" in the picture's place."""
    output.get("data", {}).pop(WIDGET_VIEW, None)
