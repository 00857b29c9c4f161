"""Sums over the rows of each group, such as each subject."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Groups:
    codes: np.ndarray  # (n,) the group of each row, from 0 to count − 1
    count: int

    def sum(self, values: np.ndarray) -> np.ndarray:
        """(..., n) to (..., groups)."""
        lines = values.reshape(-1, values.shape[-1])
        if len(lines) > self.count:  # many replicates of a small study
            sums = lines @ self._membership
        else:
            sums = np.array([np.bincount(self.codes, line, self.count) for line in lines])
        return sums.reshape(*values.shape[:-1], self.count)

    def cross(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Each group's left′ right: (a, n) and (b, n) to (a, b, groups)."""
        return np.array([self.sum(line * right) for line in left])

    @cached_property
    def _membership(self) -> np.ndarray:
        return 1.0 * (self.codes[:, None] == np.arange(self.count))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=self.count)

    @cached_property
    def example_rows(self) -> np.ndarray:
        """One row of each group."""
        rows = np.empty(self.count, dtype=np.intp)
        rows[self.codes] = np.arange(len(self.codes))
        return rows

    def mean(self, values: np.ndarray) -> np.ndarray:
        return self.sum(values) / self.sizes

    def deviations(self, values: np.ndarray) -> np.ndarray:
        """Each value less its group's mean, exactly zero where the group's values are equal."""
        shifted = values - values[self.example_rows][self.codes]
        return shifted - self.mean(shifted)[self.codes]

    def take(self, rows: np.ndarray) -> Groups:
        """For some of the rows, with the groups that are left numbered afresh."""
        codes, present = self.codes[rows], np.zeros(self.count, dtype=bool)
        present[codes] = True
        return Groups((np.cumsum(present) - 1)[codes], int(present.sum()))


@dataclass(frozen=True, eq=False)
class Runs:
    """Groups whose members lie side by side along the last axis."""

    lengths: np.ndarray

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    def sum(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each group's value, for each of its members."""
        return values.repeat(self.lengths, axis=-1)


@dataclass(frozen=True, eq=False)
class Nesting:
    """Each row's subject and, with an inner level, its occasion: a period, a visit or the like."""

    subjects: Groups
    occasions: Groups | None = None  # numbered subject by subject

    @property
    def finest(self) -> Groups:
        return self.occasions or self.subjects

    @cached_property
    def runs(self) -> Runs:
        """Each subject's run of the finest groups."""
        if not self.occasions:
            return Runs(np.ones(self.subjects.count, dtype=np.intp))
        return Runs(np.bincount(self.subjects.codes[self.occasions.example_rows]))

    def take(self, rows: np.ndarray) -> Nesting:
        return Nesting(self.subjects.take(rows), self.occasions and self.occasions.take(rows))

    def with_inner_column(self, Z: np.ndarray) -> np.ndarray:
        """Z (q, ..., n), after a column of ones for the inner level if there is one."""
        return np.concatenate([np.ones((1, *Z.shape[1:])), Z]) if self.occasions else Z


def equal_shares(sizes: np.ndarray, most: int) -> np.ndarray:
    """Cut things in a row into `most` equal shares: which share holds the middle of each?"""
    middle = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    return (middle * most).astype(int)


def equal_groups(x: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """Each row's group, in order of x and of about equal weight. Equal values share a group."""
    distinct, which = np.unique(x, return_inverse=True)
    if len(distinct) <= most:
        return which
    return np.unique(equal_shares(np.bincount(which, weights), most), return_inverse=True)[1][which]
