"""Splitting a predictor into each subject's mean and the deviations from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import checked, finite_number
from tutorlib.errors import TutorlibError
from tutorlib.numerics.groups import Groups
from tutorlib.results import ShownAsSummary, Summary, Table, count, number
from tutorlib.tables.columns import as_table, column, is_missing, numeric_column, subject_codes


@dataclass(frozen=True, eq=False)
class CompleteRows:
    """The rows that have a subject and every named value."""

    present: np.ndarray
    subjects: Groups
    labels: pd.Index
    values: list[np.ndarray]


def complete_rows(data: Any, names: list[str], by: str | None) -> CompleteRows:
    table = as_table(data)
    values = [numeric_column(table, name) for name in names]
    ids = pd.Series(np.zeros(len(table))) if by is None else column(table, by)
    present = ~(np.isnan(values).any(axis=0) | is_missing(ids))
    if not present.any():
        raise TutorlibError(f"No row has all of {', '.join(names + ([by] if by else []))}.")
    codes, labels = subject_codes(ids[present])
    return CompleteRows(present, Groups(codes, len(labels)), labels, [v[present] for v in values])


@checked
def within_between(data: Any, x: str, by: str = "id", reference: float = 0) -> pd.DataFrame:
    """A copy of `data` with two more columns, which add up to x − reference.

    `within` is x less the subject's own mean, and `between` is that mean less `reference`.
    Rows that lack x or a subject get neither, and do not count towards a mean.

    reference: the value of x at which `between` is zero.

    Returns a DataFrame.

    >>> tl.within_between(tl.datasets.six_ecgs(), "conc", reference=10)
    """
    rows = complete_rows(data, [x], by)
    if {x, by} & {"within", "between"}:
        raise TutorlibError("The split would overwrite its own input. Rename that column first.")
    (values,) = rows.values
    split = np.full((2, len(rows.present)), np.nan)
    split[0, rows.present] = rows.subjects.deviations(values)
    means = rows.subjects.mean(values) - finite_number("reference", reference)
    split[1, rows.present] = means[rows.subjects.codes]
    return as_table(data).assign(within=split[0], between=split[1])


@checked
def subject_slopes(data: Any, x: str, y: str, by: str = "id") -> pd.Series:
    """Each subject's own least-squares slope, missing for a subject whose x never changes.

    Returns a Series, indexed by subject.

    >>> tl.subject_slopes(measurements, "conc", "y")
    """
    rows = complete_rows(data, [x, y], by)
    slopes = _slopes(rows.subjects, *rows.values)
    if np.isnan(slopes).all():
        raise TutorlibError(f"{x!r} never changes within a subject, so no subject has a slope.")
    return pd.Series(slopes, index=rows.labels, name="slope")


@checked
def between_slope(data: Any, x: str, y: str, by: str = "id") -> float:
    """The least-squares slope through the subjects' means, each subject counting once.

    >>> tl.between_slope(tl.datasets.six_ecgs(), "conc", "y")
    """
    rows = complete_rows(data, [x, y], by)
    x_means, y_means = (rows.subjects.mean(values) for values in rows.values)
    if np.ptp(x_means) <= 1e-12 * np.abs(rows.values[0]).max():
        raise TutorlibError(f"Every subject has the same mean {x!r}: there is no between slope.")
    everyone = Groups(np.zeros(len(x_means), dtype=np.intp), 1)
    return float(_slopes(everyone, x_means, y_means)[0])


@checked
def pooled_slope(data: Any, x: str, y: str) -> float:
    """The least-squares slope through all rows, whoever they came from.

    >>> tl.pooled_slope(tl.datasets.six_ecgs(), "conc", "y")
    """
    rows = complete_rows(data, [x, y], None)
    slope = float(_slopes(rows.subjects, *rows.values)[0])
    if np.isnan(slope):
        raise TutorlibError(f"{x!r} is the same in every row, so there is no slope.")
    return slope


def _slopes(subjects: Groups, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    deviations = subjects.deviations(x)
    spread = subjects.sum(deviations**2)
    return subjects.sum(deviations * subjects.deviations(y)) / np.where(spread > 0, spread, np.nan)


@checked
@dataclass(frozen=True, eq=False, repr=False)
class WithinInformation(ShownAsSummary):
    """Where a design's variation in x lies.

    x: the predictor's column.
    by_subject: a table of each subject's `rows`, and the `mean`, `sd` and `range` of its x.
    within_sum_of_squares: the variation of x around each subject's own mean.
    between_sum_of_squares: the rest of the variation of x around its overall mean.
    overall_range: the lowest and highest x.
    """

    x: str
    by_subject: Table
    within_sum_of_squares: float
    between_sum_of_squares: float
    overall_range: tuple[float, float]

    @property
    def within_share(self) -> float:
        """The share of all variation in x that lies within subjects."""
        total = self.within_sum_of_squares + self.between_sum_of_squares
        return self.within_sum_of_squares / total if total else np.nan

    @property
    def within_sd(self) -> float:
        """The pooled SD of x around each subject's own mean."""
        df = int(self.by_subject["rows"].sum()) - len(self.by_subject)
        return float(np.sqrt(self.within_sum_of_squares / df)) if df else np.nan

    @property
    def between_sd(self) -> float:
        """The SD of the subjects' means."""
        return float(self.by_subject["mean"].std())

    def slope_std_error(self, sigma: float) -> float:
        """The best SE that the within slope can have: σ / √Σ(x − subject's mean)².

        >>> tl.within_information(visits, "conc").slope_std_error(sigma=3)
        """
        spread = np.sqrt(self.within_sum_of_squares)
        return float(finite_number("sigma", sigma) / spread) if spread else np.inf

    def summary(self) -> Summary:
        each = self.by_subject
        low, high = self.overall_range
        lines = (
            f"{count(int(each['rows'].sum()), 'row')} from {count(len(each), 'subject')}; "
            f"{self.x} changes within {int((each['range'] > 0).sum()):,} of them.",
            f"Overall range: {number(low)} to {number(high)}",
            f"Subjects' means: {number(each['mean'].min())} to {number(each['mean'].max())} "
            f"(SD {number(self.between_sd)})",
            f"Within a subject: median range {number(each['range'].median())} "
            f"(SD {number(self.within_sd)})",
            f"Share of variation within subjects: {number(100 * self.within_share, 3)}%",
        )
        return Summary(f"Information about {self.x}", lines)


@checked
def within_information(data: Any, x: str, by: str = "id") -> WithinInformation:
    """How much a design can tell about the within-subject slope of x. It needs no outcome.

    Returns a `WithinInformation`.

    >>> tl.within_information(tl.datasets.six_ecgs(), "conc").within_share
    """
    rows = complete_rows(data, [x], by)
    (values,) = rows.values
    each = pd.Series(values).groupby(rows.subjects.codes)
    table = Table(
        {
            "rows": each.size(),
            "mean": each.mean(),
            "sd": each.std(),
            "range": each.max() - each.min(),
        }
    ).set_axis(rows.labels)
    within = float(np.sum(rows.subjects.deviations(values) ** 2))
    between = float(np.sum(table["rows"] * (table["mean"] - values.mean()) ** 2))
    return WithinInformation(x, table, within, between, (float(values.min()), float(values.max())))
