"""Find the rows that sum up others: totals, means and SDs.

There are three signs: a label such as Mean, no id like those of the other rows, and numbers that
are a statistic of those above. One alone proves little, since SD may be someone's initials and
Total an analyte. So two signs prove a summary, and one makes it doubtful.
"""

import re

import numpy as np

from tutorlib.files import cells, signs
from tutorlib.files.arithmetic import Arithmetic
from tutorlib.files.grid import FOOT_ROWS
from tutorlib.files.rows import Rows

MOST_TESTS, MOST_GROUPS = 20, 40
TELLING = 3  # digits that must agree with a statistic, where little else marks the row

_LETTER = re.compile("[A-Za-z]")


def find(rows: Rows, is_text: bool) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the proven summaries, and of the doubtful rows. As text, both need a label."""
    evidence = Evidence(rows)
    if len(evidence.plain):
        for label in evidence.labels:
            evidence.weigh_label(label)
        if not is_text:
            evidence.weigh_unlabelled()
        evidence.spread_over_blocks()
    return evidence.proven, evidence.doubtful


class Evidence:
    """The signs on a table's rows, and what they add up to so far.

    `plain` are the rows with no sign on them, and `foot` those after the last of these.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows, self.grid = rows, rows.grid
        self.proven, self.doubtful = np.zeros((2, len(rows.is_data)), dtype=bool)
        self.labels = signs.summary_labels(rows)
        self.id_column, self.is_nobody = signs.without_id(rows)
        self.is_stranger = (self.is_nobody | signs.unlike_first_cells(rows)) & rows.is_open
        self.plain = self._plain_rows()
        self.foot = rows.left[rows.left > self.plain.max(initial=-1)]
        self.numbers = Arithmetic(self.grid, self.plain, rows.left)

    def _plain_rows(self) -> np.ndarray:
        is_plain, tail = self.rows.is_data & ~self.is_stranger, self.rows.left[-FOOT_ROWS:]
        for label in self.labels:
            is_plain[label.rows] = False
        for k in np.flatnonzero(~is_plain[tail]):  # SD below Mean, though data have that label too
            below = tail[k:][is_plain[tail[k:]]]
            if all(signs.POSSIBLE_LABEL.fullmatch(self.grid.row(at)[0]) for at in below):
                is_plain[below] = self.rows.is_kept[below]
        return np.flatnonzero(is_plain)

    def weigh_label(self, label: signs.SummaryLabel) -> None:
        """A label is one sign. The second is a strange id, the rows' place or their numbers."""
        numbers, first, is_single = self.numbers, label.rows[0], len(label.rows) == 1
        replaces_id = label.column <= self.id_column and self.is_stranger[label.rows].all()
        if replaces_id and (is_single or label.is_sure):
            self.proven[label.rows] = True
            return
        row = self.grid.row(first)
        leads = not any(row[: label.column])
        is_total = leads and label.is_sure and "total" in label.text.lower()
        is_last = leads and is_single and first > self.plain[-1]
        stands_out = is_last and (label.is_sure or self.rows.is_empty[first - 1])
        if stands_out and (is_total or not any(map(cells.looks_numeric, row))):
            self.proven[first] = self.doubtful[first] = True
            return
        digits = 0 if label.is_sure else TELLING
        agrees = np.mean([numbers.sums_up(at, digits) for at in label.rows[:MOST_TESTS]]) > 0.5
        # A summary leaves the other columns of labels empty.
        others = set(range(len(row))) - {label.column, *numbers.numeric}
        is_bare = not any(_LETTER.search(row[j]) for j in others)
        if agrees and is_bare and (is_total or (is_last and numbers.sums_up(first, 1))):
            self.proven[label.rows] = True
        is_unlike = leads and is_single and numbers.lacks(first)
        if agrees or stands_out or is_unlike or (is_last and numbers.sums_up(first, 0)):
            self.doubtful[label.rows] = True

    def weigh_unlabelled(self) -> None:
        """A summary may be labelled in another language, or not at all."""
        grid, left, numbers = self.grid, self.rows.left, self.numbers
        for at in np.flatnonzero(self.is_stranger)[-MOST_TESTS:]:
            in_foot, is_new = (
                at in self.foot,
                not grid.holds(0, grid.row(at)[:1])[left[left < at]].any(),
            )
            if in_foot and (is_new or self.is_nobody[at]) and numbers.sums_up(at, TELLING):
                self.proven[at] = True
            if is_new and numbers.sums_up(at, 1 if in_foot else TELLING):
                self.doubtful[at] = True
        for at in self.plain[3:][-FOOT_ROWS:]:
            if not self.rows.is_kept[at] and numbers.is_beyond_chance(at):
                self.doubtful[at:] = True
        self.doubtful |= self.is_nobody
        if cells.is_id_name(grid.header[0]):  # a site may be UNK, but the last rows have one
            self.doubtful[self.foot] |= grid.holds(0, [""])[self.foot]

    def spread_over_blocks(self) -> None:
        """Summaries come in blocks, such as N, Mean, SD and Min, so one tells of the next."""
        proven, doubtful, left = self.proven, self.doubtful, self.rows.left
        for found in proven, doubtful:
            found[self.foot] = np.maximum.accumulate(found[self.foot])
        for _, _, labelled in self.labels:
            follows, precedes = _beside(proven, labelled, -1), _beside(proven, labelled, 1)
            if follows or (precedes and self.numbers.sums_up(labelled[0], 0)):
                proven[labelled] = True
            if precedes or _beside(doubtful, labelled, -1):
                doubtful[labelled] = True
        if proven.any():  # the only block should end the table
            below = left[left >= proven.argmax()]
            if len(below) <= FOOT_ROWS and proven[below[: proven.sum()]].all():
                doubtful[below] = True


def _beside(is_found: np.ndarray, rows: np.ndarray, step: int) -> bool:
    """Whether each of these rows has a found one just above it (-1), or just below it (1)."""
    return bool(np.pad(is_found, 1)[rows + 1 + step].all())


def pooled(rows: Rows) -> np.ndarray:
    """In a short table of groups, a row whose counts add up a run of others: the active arms."""
    grid, left = rows.grid, rows.left
    if not 2 < len(left) <= MOST_GROUPS or cells.is_id_name(grid.header[0]):
        return left[:0]
    values = np.transpose([grid.numbers(j)[left] for j in range(len(grid.header))])
    counts = values[:, ((values >= 0) & (values < 1e15) & (values.round() == values)).all(axis=0)]
    found = []
    for k, at in enumerate(left.tolist()):
        others = np.delete(counts, k, axis=0)
        is_largest = counts[k] > others.max(axis=0)
        totals = np.cumsum(np.insert(others[:, is_largest], 0, 0, axis=0), axis=0)
        adds_up = (totals[:, None] - totals == counts[k, is_largest]).all(axis=2).any()
        if adds_up and is_largest.sum() > 1 and cells.is_word(grid.row(at)[0]):
            found.append(at)
    return np.array(found, dtype=int)
