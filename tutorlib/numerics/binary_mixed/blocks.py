"""Binary rows arranged so that many subjects can be worked on as one array."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.numerics.binary_mixed.levels import OneLevel, TwoLevels
from tutorlib.numerics.binary_mixed.nodes import MOST_CELLS, MOST_CELLS_PER_SUBJECT
from tutorlib.numerics.columns import by_replicate
from tutorlib.numerics.groups import Nesting, Runs
from tutorlib.numerics.links import Link, log_binomial_coefficient
from tutorlib.numerics.logistic.likelihood import BinaryRows

# Rows × nodes in one block: enough to repay NumPy's cost per call, few enough to stay in cache.
CELLS_PER_BLOCK = 300_000
ROWS_PER_BLOCK = 20_000
FREE_PADDING = 4_000


@dataclass(frozen=True, eq=False)
class Block:
    """S subjects, or their occasions, side by side, padded to J rows with rows of zero trials."""

    subjects: np.ndarray
    columns: np.ndarray  # (S,) the subjects again, or their occasions
    levels: OneLevel
    rows: np.ndarray  # (J, S) where each row came from
    X: np.ndarray  # (p, J, replicates or 1, S)
    Z: np.ndarray  # (d, J, replicates or 1, S)
    offset: np.ndarray  # (J, 1, S)
    y: np.ndarray  # (J, replicates, S)
    trials: np.ndarray  # (J, 1, S)

    def replicates(self, which: np.ndarray) -> Block:
        """This block for the replicates `which`. One set of outcomes serves any number."""
        own = {"X": self.X, "Z": self.Z, "y": self.y}
        taken = {name: each.take(which, -2) for name, each in own.items() if each.shape[-2] > 1}
        return replace(self, **taken) if taken else self  # type: ignore[arg-type]


class Merging(NamedTuple):
    """How the given rows were merged."""

    order: np.ndarray  # sorts them
    first: np.ndarray  # where each run of equal rows begins
    constant: float  # their Σ log C(n, y)

    @property
    def kept(self) -> np.ndarray:
        """One given row for each merged one."""
        return self.order[self.first]

    @property
    def runs(self) -> Runs:
        return Runs(np.diff(self.first, append=len(self.order)))


@dataclass(frozen=True, eq=False)
class CountedRows:
    """Rows sorted by subject and occasion, with equal rows merged into one count."""

    X: np.ndarray  # (p, n)
    Z: np.ndarray  # (d, n); an inner level's column of ones comes first
    offset: np.ndarray  # (n,) a known part of η
    y: np.ndarray  # (replicates, n)
    trials: np.ndarray  # (n,)
    nesting: Nesting
    merging: Merging

    @classmethod
    def collapse(
        cls,
        X: np.ndarray,
        Z: np.ndarray,
        offset: np.ndarray,
        y: np.ndarray,
        trials: np.ndarray,
        nesting: Nesting,
    ) -> CountedRows:
        """From X (n, p), the subject's Z (n, q), and the offset, y and trials (n,)."""
        columns = np.vstack([X.T, nesting.with_inner_column(Z.T), offset])
        # Any order that puts equal rows side by side will do, so sort on one blend of the columns.
        blend = np.sqrt(np.arange(2, len(columns) + 2)) @ columns
        blend = (blend - blend.min()) / (2 * np.ptp(blend) or 1)
        order = np.argsort(nesting.finest.codes + blend)
        columns, codes = columns.take(order, axis=1), nesting.finest.codes[order]
        changes = (columns[:, 1:] != columns[:, :-1]).any(axis=0) | (codes[1:] != codes[:-1])
        first = np.flatnonzero(np.concatenate([[True], changes]))
        columns = columns.take(first, axis=1)
        return cls(
            columns[: X.shape[1]],
            columns[X.shape[1] : -1],
            columns[-1],
            np.add.reduceat(y[order], first)[None],
            np.add.reduceat(trials[order], first),
            nesting.take(order[first]),
            Merging(order, first, log_binomial_coefficient(y, trials)),
        )

    def recounted(self, y: np.ndarray) -> CountedRows:
        """With other outcomes (B, n) for the given rows, merged in the same way."""
        order, first, _ = self.merging
        return self.with_outcomes(np.add.reduceat(y[:, order], first, axis=1))

    def with_outcomes(self, y: np.ndarray) -> CountedRows:
        return replace(self, y=y)

    def independent(self, link: Link) -> BinaryRows:
        """The same rows, with no random effects."""
        return BinaryRows.of(self.X, self.y, self.trials, link, self.offset)

    def take(self, keep: np.ndarray) -> CountedRows:
        whole = self.X, self.Z, self.offset, self.y, self.trials
        X, Z, offset, y, trials = (each[..., keep] for each in whole)
        return CountedRows(X, Z, offset, y, trials, self.nesting.take(keep), self.merging)

    def affords(self, nodes: int) -> bool:
        points, (depths, widths) = nodes ** len(self.Z), self._shapes
        largest = int(np.max(np.maximum(depths, len(self.X)) * widths))
        return (
            points * largest <= MOST_CELLS_PER_SUBJECT and points * len(self.trials) <= MOST_CELLS
        )

    def check_affordable(self, nodes: int) -> None:
        if not self.affords(nodes):
            raise TutorlibError(
                f"{nodes} nodes for each random effect are too many for these data. The limits are "
                f"{MOST_CELLS_PER_SUBJECT:,} rows × nodes for one subject and {MOST_CELLS:,} in "
                "all. Give fewer with nodes=, or leave it out to have the count chosen for you."
            )

    @cached_property
    def _shapes(self) -> tuple[np.ndarray, np.ndarray]:
        """How many rows and how many columns each subject needs in a block."""
        runs = self.nesting.runs
        return np.maximum.reduceat(self.nesting.finest.sizes, runs.starts), runs.lengths

    def blocks(self, cells_per_row: int) -> list[Block]:
        """Subjects with similar numbers of rows, grouped so that padding wastes little."""
        depths, widths = self._shapes
        order = np.argsort(-depths, kind="stable")
        room = min(CELLS_PER_BLOCK // cells_per_row, ROWS_PER_BLOCK)
        blocks = []
        while len(order):
            depth = depths[order[0]]
            candidates = order[: max(room // depth, 1)]
            taken = depth * np.cumsum(widths[candidates])
            needed = np.cumsum(depths[candidates] * widths[candidates])
            suits = (taken <= room) & (taken <= 1.15 * needed + FREE_PADDING / cells_per_row)
            members, order = np.split(order, [max(suits.sum(), 1)])
            blocks.append(self._block(members, depth))
        return blocks

    def _block(self, subjects: np.ndarray, depth: int) -> Block:
        nesting = self.nesting
        runs = Runs(nesting.runs.lengths[subjects])
        columns = runs.spread(nesting.runs.starts[subjects] - runs.starts)
        columns += np.arange(len(columns))
        position = np.arange(depth)[:, None]
        is_real = position < self._rows_of_columns.lengths[columns]
        rows = self._rows_of_columns.starts[columns] + position * is_real
        return Block(
            subjects,
            columns,
            TwoLevels(runs) if nesting.occasions else OneLevel(),
            rows,
            side_by_side(self.X, rows),
            side_by_side(self.Z, rows),
            self.offset[rows][:, None],
            np.ascontiguousarray((self.y.take(rows, axis=1) * is_real).swapaxes(0, 1)),
            (self.trials[rows] * is_real)[:, None],
        )

    @cached_property
    def _rows_of_columns(self) -> Runs:
        return Runs(self.nesting.finest.sizes)


def side_by_side(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Columns as a block holds them, given its `rows` (J, S)."""
    return np.ascontiguousarray(by_replicate(columns).take(rows, axis=2).swapaxes(1, 2))
