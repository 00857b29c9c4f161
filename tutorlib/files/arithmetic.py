"""Whether a row's numbers are statistics of the rows above it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import compress

import numpy as np

from tutorlib.files import cells
from tutorlib.files.grid import FOOT_ROWS, CellGrid
from tutorlib.files.source import as_written

LARGEST = 1e140  # so that sums of squares do not overflow


class Arithmetic:
    """Compares a row's numbers with the sum, mean, SD and count of rows above it.

    Those are the `plain` rows, all or since the last gap, or else `every` row.
    """

    def __init__(self, grid: CellGrid, plain: np.ndarray, every: np.ndarray) -> None:
        self.grid, self.plain, self.every = grid, plain, every
        top = plain[: max(len(plain) // 2, len(plain) - FOOT_ROWS, 1)]
        self.numeric = sorted(grid.numeric_columns(top), key=grid.n_labels)  # the quickest first
        self._totals = cache(self._add_up)

    def sums_up(self, at: int, least_digits: int) -> bool:
        """Whether most are one statistic, with so many digits in numbers that no row above has."""
        gaps = np.flatnonzero(np.diff(self.plain[: np.searchsorted(self.plain, at)]) > 1)
        for is_plain, start in {(True, 0), (False, 0), *((True, k + 1) for k in gaps[-1:])}:
            matches = dict(self._matches(at, is_plain, start))
            for statistic in np.transpose(list(matches.values())):
                agreeing = list(compress(matches, statistic))
                is_most = len(agreeing) > len(matches) / 2
                if is_most and self._new_digits(at, agreeing, start) >= least_digits:
                    return True
        return False

    def is_beyond_chance(self, at: int) -> bool:
        """Whether all are statistics: one in many digits, or any in a row that lacks a cell."""
        matches = []
        for _, match in self._matches(at, False, 0):
            if not match.any():
                return False
            matches.append(match)
        is_exact = np.all(matches, axis=0).any() and self._new_digits(at, self.numeric, 0) >= 4
        return len(matches) > 1 and bool(is_exact or (at >= FOOT_ROWS and self.lacks(at)))

    def lacks(self, at: int) -> bool:
        """Whether the row has an empty cell in a column where no other plain row has."""
        blank = (j for j, cell in enumerate(self.grid.row(at)) if not cell)
        return any(not self.grid.holds(j, [""])[self.plain[self.plain != at]].any() for j in blank)

    def _new_digits(self, at: int, columns: list[int], start: int) -> int:
        row, span = self.grid.row(at), slice(self.plain[start], at)
        new = (row[j] for j in columns if not self.grid.holds(j, [row[j]])[span].any())
        return sum(len(re.sub(r"^[-0.,]+|\D", "", c)) for c in filter(cells.looks_numeric, new))

    def _matches(self, at: int, is_plain: bool, start: int) -> Iterator[tuple[int, np.ndarray]]:
        """Each number's column, and which of the four statistics the number is."""
        row, rows = self.grid.row(at), self.plain if is_plain else self.every
        stop = int(np.searchsorted(rows, at))
        split = min(max(start, len(rows) - FOOT_ROWS), stop)  # the long part is added up only once
        spans = [(start, split), (split, stop)]
        for j in self.numeric:
            readings = []
            for mark in ".," if self.grid.n_labels(j) else ".":
                if 0 < abs(cells.number_or_nan(row[j], mark)) < LARGEST:
                    totals = np.sum([self._totals(j, mark, is_plain, *span) for span in spans], 0)
                    if (match := _which_statistics(row[j], mark, *totals)) is not None:
                        readings.append(match)
            if readings:
                yield j, np.any(readings, axis=0)

    def _add_up(self, j: int, mark: str, is_plain: bool, start: int, stop: int) -> list[float]:
        rows = (self.plain if is_plain else self.every)[start:stop]
        values = self.grid.numbers(j, mark)[rows].astype(float, copy=False)
        values = values[abs(values) < LARGEST]
        return [len(values), values.sum(), values @ values]


def _which_statistics(
    cell: str, mark: str, n: float, total: float, squares: float
) -> np.ndarray | None:
    """Whether the cell is the sum, mean, SD or count, as rounded. None where they cannot tell."""
    value = cells.number_or_nan(cell, mark)
    if n < 2 or abs(squares - value * total) + abs(total - value * n) < 1e-12 * squares:
        return None  # a constant is its own mean
    statistics = np.array([total, total / n, np.sqrt(abs(squares - total**2 / n) / (n - 1)), n])
    n_decimals = len(as_written(cell).partition(mark)[2])
    rounding = min(0.5001 * 10.0**-n_decimals + 1e-9 * abs(value), abs(value) / 10)
    return abs(statistics - value) <= rounding
