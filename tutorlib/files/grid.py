"""The cells below the header, and each row's line in the file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse

import numpy as np
import pandas as pd

from tutorlib.files import cells
from tutorlib.files.layout import Row
from tutorlib.files.options import RowChoice
from tutorlib.files.source import cell_text

SAMPLE_ROWS = 200
FOOT_ROWS = 12  # the most that summaries below a table take up


@dataclass
class CellGrid:
    """Each column is a categorical of stripped text, or numbers. Row i starts on `lines[i]`."""

    header: Row
    columns: list[pd.Categorical | np.ndarray]
    lines: np.ndarray
    n_lines: np.ndarray
    mark: str  # the decimal mark of the columns of floats, if there are any
    absent: frozenset[str]  # the words for no value that their first rows have
    _numbers: dict[tuple[int, str], np.ndarray] = field(default_factory=dict)
    _uncoded: dict[int, list[str]] = field(default_factory=dict)

    @property
    def end(self) -> int:
        """The line after the last."""
        return int(self.lines[-1] + self.n_lines[-1])

    def lines_of(self, rows: np.ndarray) -> np.ndarray:
        """Every line of those rows, some of which may run over several."""
        if not len(rows) or self.end - self.lines[0] == len(self.lines):
            return self.lines if len(rows) == len(self.lines) else self.lines[rows]
        n = self.n_lines[rows]
        return np.repeat(self.lines[rows] - (np.cumsum(n) - n), n) + np.arange(n.sum())

    def row(self, at: int) -> Row:
        values = (column[at] for column in self.columns)
        return ["" if value != value else cell_text(value) for value in values]

    def labels(self, j: int) -> list[str]:
        column = self.columns[j]
        return column.categories.tolist() if isinstance(column, pd.Categorical) else []

    def uncoded_labels(self, j: int) -> list[str]:
        """All but those such as S-101, of which there may be a million."""
        if j not in self._uncoded:
            self._uncoded[j] = list(filterfalse(cells.CODED_ID.fullmatch, self.labels(j)))
        return self._uncoded[j]

    def n_labels(self, j: int) -> int:
        column = self.columns[j]
        return len(column.categories) if isinstance(column, pd.Categorical) else 0

    def holds(self, j: int, labels: Collection[str]) -> np.ndarray:
        """Where column j has one of these texts."""
        column = self.columns[j]
        if not isinstance(column, pd.Categorical):
            found = np.isnan(column) if "" in labels else np.zeros(len(column), dtype=bool)
            for value in cells.numeric_codes(frozenset(labels)):
                found |= column == value
            return found
        places = column.categories.get_indexer(pd.Index(list(labels), dtype=object))
        if len(places := places[places >= 0].tolist()) > 1:
            return np.isin(column.codes, places, kind="table")
        return column.codes == (places[0] if places else -1)

    def holds_row(self, row: Sequence[str | None]) -> np.ndarray:
        """Where a row has these cells. None stands for any."""
        found = np.ones(len(self.lines), dtype=bool)
        for j, cell in enumerate(row):
            if cell is not None and found.any():
                found &= self.holds(j, [cell])
        return found

    def numbers(self, j: int, mark: str = ".") -> np.ndarray:
        """Column j as numbers, with NaN for anything else."""
        column = self.columns[j]
        if not isinstance(column, pd.Categorical):
            return column
        if (j, mark) not in self._numbers:
            values = [cells.number_or_nan(label, mark) for label in self.labels(j)]
            self._numbers[j, mark] = np.array(values)[column.codes]
        return self._numbers[j, mark]

    def numeric_columns(self, rows: np.ndarray) -> set[int]:
        """The columns that hold nearly only numbers, judged by an even sample of `rows`."""
        sample, found = rows[:: len(rows) // SAMPLE_ROWS + 1], set()
        for j, column in enumerate(self.columns):
            if isinstance(column, pd.Categorical):
                values = column.categories[column.codes[sample]].tolist()
                is_word = {value: cells.is_word(value) for value in set(values)}
                has_number = any(map(cells.looks_numeric, is_word))
                if not has_number or sum(map(is_word.__getitem__, values)) > len(values) / 10:
                    continue
            found.add(j)
        return found

    def chosen(self, choice: RowChoice) -> np.ndarray:
        found = np.zeros(len(self.lines), dtype=bool)
        if choice.lines:
            found |= np.isin(self.lines, list(choice.lines))
        for j in range(len(self.columns)) if choice.labels else ():
            found |= self.holds(j, choice.labels)
        return found

    def equals(self, j: int, values: list[str]) -> np.ndarray:
        """As `holds`, but 6 also stands for 6.0."""
        found = self.holds(j, values)
        unseen = frozenset(values).difference(self.labels(j))  # so the id 7 is not also 007
        numbers = list(cells.numeric_codes(unseen))
        for mark in ".," if numbers else "":
            found |= np.isin(self.numbers(j, mark), numbers)
        return found
