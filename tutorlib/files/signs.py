"""What marks a row out from the data, its numbers aside: a label such as Mean, or a strange id."""

import re
from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from tutorlib.files import cells
from tutorlib.files.grid import FOOT_ROWS, CellGrid
from tutorlib.files.rows import Rows
from tutorlib.tables.quantification import is_below_limit

LABEL_COLUMNS, MOST_LABELS = 3, 200

_STATISTIC = r"(?:sub|grand )?total|sum|mean|average|avg|median|overall|geo(?:metric)?[ ._]?mean"
_SURE_LABEL = re.compile(rf"(?:{_STATISTIC})s?(?: ?\(.*\))?:?", re.IGNORECASE)
POSSIBLE_LABEL = re.compile(
    rf"(?:.{{1,30}}[ _-])?(?:{_STATISTIC})s?\b.{{0,30}}|all\b.{{0,12}}|(?:n|count|min(?:imum)?"
    r"|max(?:imum)?|s\.?[de]\.?m?|st(?:an)?d?(?:ard)?\.? ?(?:dev|err)\w*|std|%? ?cv"
    r"|variance|range)\W*",
    re.IGNORECASE,
)
# What ids that are not codes may have in common, the stricter first: Subject 1, or any text.
_LOOSER_IDS = [re.compile(r"\D*\d.*"), re.compile(r"(?s).+")]


class SummaryLabel(NamedTuple):
    """A word that may mark summaries, and the rows that have it in that column."""

    text: str
    column: int
    rows: np.ndarray

    @property
    def is_sure(self) -> bool:
        """Such as Total, and not SD or Max, which may be someone's initials or name."""
        return bool(_SURE_LABEL.fullmatch(self.text))


def summary_labels(rows: Rows) -> list[SummaryLabel]:
    found = [label for j in label_columns(rows.grid) for label in _labels_in(rows, j)]
    if sum(len(label.rows) for label in found) >= len(rows.left):  # some must be data
        return [label for label in found if label.is_sure]
    return found


def _labels_in(rows: Rows, j: int) -> Iterator[SummaryLabel]:
    possible = list(filter(POSSIBLE_LABEL.fullmatch, rows.grid.uncoded_labels(j)))
    if len(possible) > MOST_LABELS or (j and not re.search(_STATISTIC, str(possible).lower())):
        return  # free text, or codes such as SD for stable disease
    for text in possible:
        labelled = np.flatnonzero(rows.grid.holds(j, [text]) & rows.is_open)
        if len(labelled) and np.mean(np.diff(labelled, prepend=-2) == 1) < 0.3:  # not a group
            yield SummaryLabel(text, j, labelled)


def label_columns(grid: CellGrid) -> range:
    return range(min(LABEL_COLUMNS, len(grid.header)))


def without_id(rows: Rows) -> tuple[int, np.ndarray]:
    """The column of subjects, if there is one, and where its cell is of another kind than most."""
    grid = rows.grid
    for j in (j for j in label_columns(grid) if cells.is_person_name(grid.header[j])):
        words = [c for c in grid.uncoded_labels(j) if cells.is_word(c) or is_below_limit(c)]
        for unlike in words, *(list(filterfalse(ids.fullmatch, words)) for ids in _LOOSER_IDS):
            found = grid.holds(j, ["", *unlike])
            if found[rows.left].sum() < len(rows.left) / 2:
                return j, found
    return 0, np.zeros(len(grid.lines), dtype=bool)


def unlike_first_cells(rows: Rows) -> np.ndarray:
    """Words in a first column of numbers, and gaps that only the last rows have in it."""
    grid, left = rows.grid, rows.left
    if cells.is_person_name(grid.header[0]):
        return np.zeros(len(grid.lines), dtype=bool)
    top = left[: max(2, len(left) // 2, len(left) - FOOT_ROWS)]
    is_numeric = 0 in grid.numeric_columns(top[: max(1, len(left) // 2)])
    words = list(filter(cells.is_word, grid.labels(0))) if is_numeric else []
    return grid.holds(0, words if grid.holds(0, [""])[top].any() else [*words, ""])
