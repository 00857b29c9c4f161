"""Predictions averaged over a study's covariates, also called standardised or marginal.

Give every row of the study the exposure x, keep its other predictors c_i, and average:

    m(x) = Σ w_i μ(x, c_i),    ∂m/∂β = Σ w_i ∂μ(x, c_i)/∂β

The standard error is the delta method's. It takes the rows and their weights as given.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import checked
from tutorlib.errors import TutorlibError
from tutorlib.fits.base import Fit
from tutorlib.fits.inference import Inference, WithGradient
from tutorlib.formulas.grouping import nesting_of
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.binary import BinaryModel
from tutorlib.progress_bar import with_progress
from tutorlib.results import Estimate, Table
from tutorlib.tables.columns import as_table, has_column, is_table

ROWS_PER_BLOCK = 50_000
MOST_PREDICTIONS = 200_000_000  # points × different rows


def row_weights(fit: Fit, table: pd.DataFrame | None = None) -> np.ndarray:
    """Each participant counts once: a count stands for its total, and a subject's rows share one.

    Rows of a `table` that lacks the totals, or the subjects' ids, count once each.
    """
    model, formula = fit.model, fit.model.codings.formula
    totals, subjects = fit.design.trials, fit.design.subjects if formula.group else None
    if table is not None:

        def has(names: tuple[str, ...]) -> bool:
            return bool(names) and all(has_column(table, name) for name in names)

        totals = np.ones(len(table))
        if isinstance(model, BinaryModel) and (
            not formula.failures or has(formula.outcome_variables)
        ):
            totals = model._totals(table, model._trials_for(table, None))
        subjects = nesting_of(table, formula.group, ())[0].subjects if has(formula.group) else None
    if subjects:
        totals = totals / np.maximum(np.bincount(subjects.codes, totals), 1)[subjects.codes]
    if not totals.any():
        raise TutorlibError("over= has nobody to average over.")
    return totals / totals.sum()


@dataclass(frozen=True, eq=False)
class Averager:
    """The points that the caller sets, and the different rows of the other predictors."""

    at: Points
    covariates: dict[str, np.ndarray]
    weights: np.ndarray

    @classmethod
    def of(cls, fit: Fit, at: Points, over: Any) -> Averager:
        if over is not None and not is_table(over):
            raise TutorlibError(f"over= takes a table, not a {type(over).__name__}.")
        table = None if over is None else as_table(over)
        weights = row_weights(fit, table)
        others = [name for name in fit.predictors if name not in at.columns]
        columns = Points.gather(
            at.codings, fit.data if table is None else table, {}, others
        ).columns
        kind = np.zeros(len(weights), dtype=np.int64)  # equal rows are predicted once
        for values in columns.values():
            kind = pd.factorize(kind * len(weights) + pd.factorize(values)[0])[0]
        first, weights = np.unique(kind, return_index=True)[1], np.bincount(kind, weights)
        if at.size * len(first) > MOST_PREDICTIONS:
            raise TutorlibError(
                f"That is {at.size:,} points for each of {len(first):,} rows, and the limit is "
                f"{MOST_PREDICTIONS:,} in all. Ask for fewer points."
            )
        first = first[weights > 0]
        return cls(at, {name: each[first] for name, each in columns.items()}, weights[weights > 0])

    def apply(self, average: Callable[[Points], WithGradient]) -> WithGradient:
        """`average` gets all the rows at one point, then all at the next, and so on."""
        step = max(ROWS_PER_BLOCK // len(self.weights), 1)
        if self.at.size <= step:  # a profile asks about the same few rows hundreds of times
            return average(self._all_rows)
        starts = with_progress(range(0, self.at.size, step), "Averaging")
        parts = [average(self._rows(start, min(step, self.at.size - start))) for start in starts]
        values, gradients = zip(*parts, strict=True)
        return np.concatenate(values), np.concatenate(gradients)

    @cached_property
    def _all_rows(self) -> Points:
        return self._rows(0, self.at.size)

    def _rows(self, start: int, k: int) -> Points:
        n = len(self.weights)
        columns = {name: np.tile(each, k) for name, each in self.covariates.items()}
        for name, each in self.at.columns.items():
            columns[name] = each[start : start + k].repeat(n)
        return Points(self.at.codings, columns, (k * n,))

    def by_point(self, values: np.ndarray) -> np.ndarray:
        """(points × rows, ...) to (points, rows, ...)."""
        return values.reshape(-1, len(self.weights), *values.shape[1:])

    def only(self, point: int) -> Averager:
        columns = {name: each[[point]] for name, each in self.at.columns.items()}
        return replace(self, at=Points(self.at.codings, columns, (1,)))

    @property
    def phrase(self) -> str:
        return f", averaged over {', '.join(self.covariates)}" if self.covariates else ""


@checked
class AveragingFit(Fit):
    """The averages of a fit whose mean is its linear predictor. Binary fits bend them."""

    @takes_predictors
    def average(
        self,
        data: Any = None,
        *,
        over: Any = None,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Table:
        """The probability or mean if everyone in the study had the given predictors.

        Each participant keeps their own values of the other predictors, and the predictions are
        averaged. For a probability, that differs from the prediction for the median patient. A
        mixed fit averages over the random effects too. A count stands for its total, and in a
        mixed fit each subject counts once, however many rows it has.

        data: a table of the predictors to set, with a row for each average, in place of keywords.
        over: a table of people to average over, such as a subgroup. By default, the fitted rows.
        method: one of `methods`, by default the first. A binary mixed fit has only "wald".
        confidence_level: of the intervals. They allow for error in the parameters, and take the
            people's covariates as given. A probability's limits are made on the link scale.
        predictors: the values to set, such as conc=[0, 2, 4].

        Returns a table with a row for each point: the predictors that were set, `estimate`,
        `std_error`, `conf_low` and `conf_high`, and for a linear fit `df`.

        >>> fit.average(conc=[0, 2, 4])
        >>> fit.average(conc=4, over=data[data.age > 65])
        """
        averager = self._at(data, predictors, over)
        table = self._averages(averager, method, confidence_level)
        if not averager.covariates:
            return table
        whose = "the study's" if over is None else "the table's"
        return table.with_note(f"Averaged over {whose} {', '.join(averager.covariates)}.")

    @takes_predictors
    def average_difference(
        self,
        values: Any = None,
        /,
        *,
        over: Any = None,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Estimate:
        """The `average` at the second of two values less that at the first.

        values: the predictors as a dict, in place of keywords.
        over, confidence_level: as in `average`.
        method: as in `average`. In a small logistic study, "profile" is the better choice.
        predictors: a pair for each predictor that changes, and one value for any that is held.

        Returns an `Estimate`: a difference of probabilities, or of means.

        >>> fit.average_difference(conc=(0, 4))
        >>> fit.average_difference(conc=(0, 4), age=60)
        """
        averager = self._pair(values, predictors, over)
        return self._average_difference(averager, method, confidence_level)

    def _at(self, data: Any, predictors: Any = None, over: Any = None) -> Averager:
        given = []
        if is_table(data):
            given = [name for name in self.predictors if has_column(as_table(data), name)]
            if not given:
                raise TutorlibError(f"The table has no predictor of {self.model.formula!r}.")
        at = Points.gather(self.model.codings, data, predictors or {}, given)
        if not at.size:
            raise TutorlibError("Give each predictor at least one value.")
        return Averager.of(self, at, over)

    def _pair(self, values: Any, predictors: Any = None, over: Any = None) -> Averager:
        return Averager.of(
            self, Points.pair(self.model.codings, values, predictors or {}, needed=()), over
        )

    def _averages(self, averager: Averager, method: str | None, level: float) -> Table:
        found = self._about(partial(self._mean, averager), method, level)._asdict()
        del found["statistic"], found["p_value"]
        return averager.at.table(**found)

    def _average_difference(self, averager: Averager, method: str | None, level: float) -> Estimate:
        found = self._about(lambda beta: change(self._mean(averager, beta)), method, level)
        return found.first(f"Difference, {averager.at.description}{averager.phrase}", level)

    def _mean(self, averager: Averager, beta: np.ndarray) -> WithGradient:
        w, by_point = averager.weights, averager.by_point
        return averager.apply(
            lambda rows: (by_point(rows.fixed_part(beta)) @ w, w @ by_point(rows.gradient(beta)))
        )

    def _about(
        self, means: Callable[[np.ndarray], WithGradient], method: str | None, level: float
    ) -> Inference:
        values, gradient = means(self.model.beta)
        offset = values - gradient @ self.model.beta
        return self._infer(gradient, method, level, offset, means)


def change(pair: WithGradient) -> WithGradient:
    """The second less the first. Rounding is made zero, since a test would find it real."""
    values, gradient = (
        np.where(np.abs(gap := each[1:] - each[:1]) < 1e-13 * np.abs(each[:1]), 0, gap)
        for each in pair
    )
    return values, gradient
