"""Do predicted probabilities agree with how often the event happens?"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from tutorlib.checks import as_array, checked, whole_number
from tutorlib.errors import TutorlibError
from tutorlib.fits.binary import check_both_outcomes
from tutorlib.fits.inference import Inference, critical_value, quadratic_forms
from tutorlib.formulas.design import build_design
from tutorlib.formulas.formula import parse_formula
from tutorlib.numerics import prediction_quality
from tutorlib.numerics.groups import equal_groups
from tutorlib.numerics.links import LOGIT
from tutorlib.numerics.logistic.firth import highest_penalised_peak
from tutorlib.numerics.logistic.likelihood import BinaryRows
from tutorlib.numerics.newton import ONLY
from tutorlib.numerics.standardise import standardise
from tutorlib.results import Estimate, ShownAsSummary, Summary, Table, count, number
from tutorlib.tables.columns import paired

MOST_GROUPS = 1000


@checked
def calibration(
    outcome: Any, predicted: Any, *, trials: Any = None, groups: int = 10
) -> Calibration:
    """Compare outcomes (or counts out of `trials`) with predicted probabilities, row by row.

    Series are paired by their index, and anything else by position.

    outcome: each row's 0 or 1, or its count of events.
    predicted: each row's predicted probability, from any model.
    trials: each row's total, for counts.
    groups: how many groups of about equal size to compare.

    Returns a `Calibration`.

    >>> tl.calibration(data["y"], model.predict(data)).slope
    """
    columns = {"outcome": outcome, "predicted": predicted}
    if as_array("trials", trials).ndim:
        columns["trials"], trials = trials, "trials"
    columns, _ = paired(columns)
    shapes = {name: as_array(name, each).shape for name, each in columns.items()}
    if len(set(shapes.values())) > 1 or len(shapes["outcome"]) != 1:
        sizes = ", ".join(
            f"{name} has {shape[0] if len(shape) == 1 else shape}" for name, shape in shapes.items()
        )
        raise TutorlibError(f"Give one prediction for each outcome: {sizes}.")
    formula = parse_formula("outcome ~ 0 + predicted")
    rows = build_design(formula, columns, binary=True, trials=trials)
    check_both_outcomes(rows)
    p = rows.X[:, 0]
    if rows.X.shape[1] > 1 or p.min() < 0 or p.max() > 1:
        raise TutorlibError("Predictions must be probabilities, from 0 to 1.")
    events, totals, distinct = prediction_quality.pooled_ties(rows.y, rows.trials, p)
    n_groups = whole_number("groups", groups, MOST_GROUPS)
    return Calibration(events, totals, distinct, n_groups, n_dropped=rows.n_dropped)


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(ShownAsSummary):
    """Events and trials at each distinct prediction, and the measures made from them.

    predicted: each distinct predicted probability.
    events, trials: the count at each of `predicted`.
    n_groups: how many `groups` were asked for.
    in_sample: whether these are the rows that were fitted, which flatter the model.
    n_dropped: how many rows were left out for a missing value.
    """

    events: np.ndarray
    trials: np.ndarray
    predicted: np.ndarray
    n_groups: int
    in_sample: bool = False
    n_dropped: int = 0

    @cached_property
    def _line(self) -> tuple[np.ndarray, np.ndarray]:
        return prediction_quality.calibration_line(self.events, self.trials, self.predicted)

    @property
    def intercept(self) -> Estimate:
        """a in logit Pr(event) = a + b logit(predicted). It should be 0."""
        return _wald(*self._line, 0, "Calibration intercept")

    @property
    def slope(self) -> Estimate:
        """b in the same line. It should be 1; below 1, the predictions are too extreme."""
        return _wald(*self._line, 1, "Calibration slope")

    @property
    def in_the_large(self) -> Estimate:
        """The intercept with the slope held at 1. Below 0, the predictions are too high overall."""
        line = prediction_quality.calibration_line(
            self.events, self.trials, self.predicted, slope=False
        )
        return _wald(*line, 0, "Calibration in the large")

    @property
    def brier(self) -> float:
        """The mean squared difference between outcome and prediction."""
        return prediction_quality.brier_score(self.events, self.trials, self.predicted)

    @property
    def auc(self) -> float:
        """The chance that a responder has a higher prediction than a non-responder."""
        return prediction_quality.area_under_curve(self.events, self.trials, self.predicted)

    @property
    def groups(self) -> Table:
        """Observed proportions with 95% Wilson limits, in groups of about equal size.

        Equal predictions always share a group.
        """
        group = equal_groups(self.predicted, self.trials, self.n_groups)
        events, n = np.bincount(group, self.events), np.bincount(group, self.trials)
        low, high = prediction_quality.wilson_interval(events, n, critical_value(0.95))
        return Table(
            {
                "predicted": np.bincount(group, self.trials * self.predicted) / n,
                "events": events.astype(int),
                "n": n.astype(int),
                "observed": events / n,
                "conf_low": low,
                "conf_high": high,
            }
        )

    @cached_property
    def smooth(self) -> Table:
        """The observed proportion as a smooth function of the prediction, with a 95% band.

        It is a logistic fit with Firth's penalty to a natural spline in logit(predicted), with four
        knots, or to a straight line where there are under ten distinct predictions.
        """
        x = prediction_quality.log_odds(self.predicted)
        knots = np.quantile(np.unique(x), [0.05, 0.35, 0.65, 0.95])
        size = 4 if len(np.unique(x)) >= 10 else min(len(np.unique(x)), 2)
        fixed = standardise(_spline(x, knots, size), ["Intercept", *["logit(predicted)"] * 3])
        rows = BinaryRows(fixed.columns, self.events[None], self.trials[None], LOGIT)
        beta = highest_penalised_peak(rows).x
        grid = np.linspace(self.predicted[0], self.predicted[-1], 101)
        X = _spline(prediction_quality.log_odds(grid), knots, size) @ fixed.A
        variance = quadratic_forms(X, np.linalg.inv(rows.information(beta, ONLY)[0]))
        eta = Inference.wald(X @ beta[0], variance, np.inf, 0.95)
        observed, low, high = special.expit([eta.estimate, eta.conf_low, eta.conf_high])
        return Table({"predicted": grid, "observed": observed, "conf_low": low, "conf_high": high})

    @property
    def roc(self) -> Table:
        """The share of non-events and of events at or above each threshold."""
        false, true = (
            np.cumsum([0, *each[::-1]]) for each in (self.trials - self.events, self.events)
        )
        return Table(
            {
                "threshold": np.append(np.inf, self.predicted[::-1]),
                "false_positive_rate": false / false[-1],
                "true_positive_rate": true / true[-1],
            }
        )

    def summary(self) -> Summary:
        total, events = int(self.trials.sum()), int(self.events.sum())
        lines = [f"{count(events, 'event')} in {count(total, 'outcome')}."]
        if self.n_dropped:
            lines.append(f"{count(self.n_dropped, 'row')} left out for missing values.")
        if np.isnan(self.slope.estimate):
            lines.append(
                "No calibration line: the predictions are equal, or separate the outcomes."
            )
        else:
            lines += [repr(self.intercept), repr(self.slope)]
        lines.append(f"Brier score {number(self.brier)}, AUC {number(self.auc)}.")
        if self.in_sample:
            lines.append("These rows also made the fit, so they flatter it. See validate().")
        return Summary("Calibration", tuple(lines))


def _wald(estimates: np.ndarray, covariance: np.ndarray, index: int, label: str) -> Estimate:
    found = Inference.wald(estimates[[index]], covariance.diagonal()[[index]], np.inf, 0.95)
    return found._replace(p_value=np.array([np.nan])).first(label, 0.95)


def _spline(x: np.ndarray, knots: np.ndarray, size: int) -> np.ndarray:
    """The first `size` columns of a natural cubic spline: 1, x, then one for each inner knot."""
    columns = [np.ones_like(x), x][:size]
    if size > 2:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        bends = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1])[:, None]
        columns += list(bends[:-1] - bends[-1])
    return np.column_stack(columns)
