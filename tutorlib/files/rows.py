"""The rows below the header: which are still taken for data, and why the others are not."""

import numpy as np

from tutorlib.errors import TutorlibError, suggest
from tutorlib.files.account import Account, on_lines
from tutorlib.files.grid import CellGrid
from tutorlib.files.options import RowChoice


class Rows:
    """A row leaves `left` only by way of the account. Those that the user keeps never do."""

    def __init__(self, grid: CellGrid, account: Account, keep: RowChoice) -> None:
        self.grid, self.account = grid, account
        self.is_data = np.ones(len(grid.lines), dtype=bool)
        self.left = np.arange(len(grid.lines))
        self.is_empty = grid.holds_row([""] * len(grid.header))
        self.is_kept = grid.chosen(keep) & ~self.is_empty

    @property
    def is_open(self) -> np.ndarray:
        """Taken for data so far, and not vouched for by the user."""
        return self.is_data & ~self.is_kept

    def leave_out(self, reason: str | None, rows: np.ndarray, even_kept: bool = False) -> None:
        """`rows` is a mask, or positions. Those in the account already need no reason."""
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        if len(rows := rows[self.is_data[rows] & (even_kept | ~self.is_kept[rows])]):
            if reason:
                self.account.record(reason, self.grid.lines_of(rows))
            self.is_data[rows] = False
            self.left = np.flatnonzero(self.is_data)

    def set_aside(self, reason: str, rows: np.ndarray, even_kept: bool = False) -> None:
        """Leave out rows that may hold data, so that a QT verdict counts them."""
        self.account.set_aside.add(reason)
        self.leave_out(reason, rows, even_kept)

    def select(self, name: str, j: int, values: list[str]) -> None:
        """Only the rows with one of these values in column j stay."""
        for value in values:
            if not ((found := self.grid.equals(j, [value])) & self.is_data).any():
                hint = suggest(value, list(filter(None, self.grid.labels(j))))
                if found.any():
                    hint = f"Only rows that are left out do, on {on_lines(self.grid.lines[found])}."
                raise TutorlibError(f"No row of data has {value!r} in column {name!r}. {hint}")
        others = ~self.grid.equals(j, values)
        self.set_aside(f"{name} is not {' or '.join(values)}", others, even_kept=True)
