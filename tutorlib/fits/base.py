"""What every fit offers: coefficients, contrasts, a summary and a bootstrap."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from tutorlib.checks import Seed, checked, finite_numbers, one_of
from tutorlib.errors import TutorlibError
from tutorlib.fits.bootstrap import Bootstrap, run_bootstrap
from tutorlib.fits.fitted_curve import CURVE_TABLE_NOTE, FittedCurve
from tutorlib.fits.inference import (
    METHOD_NAMES,
    Inference,
    WithGradient,
    critical_value,
    quadratic_forms,
    weighted_sums,
)
from tutorlib.fits.scaling import CurvedScaling, Refittable, Scaling
from tutorlib.formulas.design import Design
from tutorlib.formulas.points import Points
from tutorlib.models.base import Model, in_order
from tutorlib.numerics.profile import Quantity
from tutorlib.numerics.solution import Solution
from tutorlib.results import Estimate, ShownAsSummary, Summary, Table, count

Criterion = Literal["ordinary", "restricted", "penalised"]


@checked
@dataclass(frozen=True, eq=False, repr=False)
class Fit(ShownAsSummary):
    """What every fit has.

    model: the model with the estimated parameters, which predicts and simulates without intervals.
    """

    model: Model
    design: Design
    scaling: Scaling  # the columns that were actually fitted, and the way back to the data's units
    solution: Solution

    @property
    def loglik(self) -> float:
        """The log-likelihood at the estimates. Under REML, it is the restricted one."""
        return self.solution.loglik

    @property
    def criterion(self) -> Criterion:
        """Which likelihood was maximised: "ordinary", "restricted" or "penalised"."""
        return "ordinary"

    @property
    def singular(self) -> bool:
        """Whether an SD is zero, a correlation is ±1, or ED50 is zero or infinite."""
        return bool(self.solution.estimate.singular[0])

    @property
    def boundary_note(self) -> str:
        """Why the fit is singular, in plain words; empty when it is not."""
        return self._curve.note if self._curve else ""

    @property
    def methods(self) -> tuple[str, ...]:
        """The values that `method=` takes. The first is the default."""
        return ("wald", "profile")

    @property
    def data(self) -> pd.DataFrame:
        """The rows that were used."""
        return self.design.data

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        return self.model.predictors

    @property
    def n_rows(self) -> int:
        """How many rows were used."""
        return len(self.design.y)

    @property
    def n_dropped(self) -> int:
        """How many rows were left out for a missing value."""
        return self.design.n_dropped

    @property
    def n_parameters(self) -> int:
        """How many parameters were estimated, with any SDs and correlations."""
        return len(self.model.parameters())

    @property
    def aic(self) -> float:
        """The AIC: twice `n_parameters`, less twice `loglik`."""
        return 2 * self.n_parameters - 2 * self.loglik

    @cached_property
    def covariance(self) -> np.ndarray:
        """The covariance matrix of `model.beta`."""
        return self.scaling.fixed.A @ self.solution.covariance @ self.scaling.fixed.A.T

    def tidy(self, method: str | None = None, confidence_level: float = 0.95) -> Table:
        """One row for each coefficient, with its interval and a test against zero.

        With method="profile", the statistic is the signed root of the likelihood-ratio statistic.
        The terms of an Emax curve have no test, and by default have profile intervals.

        Returns a table of `term`, `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and
        `conf_high`, with `df` where the t distribution is used.

        >>> fit.tidy(method="profile")
        """
        terms = self.model.terms
        found = self._coefficients(np.eye(len(terms)), method, confidence_level)._asdict()
        if np.isinf(found["df"]).all():
            del found["df"]
        table = Table({"term": list(terms), **found}, copy=False)
        return table.with_note(self._curve.note) if self._curve else table

    def ed50(self, confidence_level: float = 0.95) -> Estimate:
        """The exposure at which an Emax curve is at half its height, on the link scale.

        The interval is the profile likelihood's. It is open where the data do not bound ED50.
        In a mixed fit, this is the typical subject's.

        >>> tl.fit_logistic("y ~ emax(dose)", tl.datasets.migraine(), trials="n").ed50()
        """
        self.model.ed50()  # which refuses a model without a curve
        assert self._curve is not None
        row = 1.0 * (np.array([self.model.terms]) == "log_ed50")
        return self._curve.ed50(self._coefficients(row, None, confidence_level), confidence_level)

    def contrast(
        self, weights: Any, method: str | None = None, confidence_level: float = 0.95
    ) -> Estimate:
        """A linear combination of the coefficients: Σ weight × coefficient.

        weights: a dict of them by term, or a list with one for every term.

        >>> fit.contrast({"conc": 2, "age": 10})
        """
        terms = self.model.terms
        row = finite_numbers("weights", in_order("weights", weights, terms, default=0))
        if row.shape != (len(terms),):
            raise TutorlibError(f"Give one weight for each of {', '.join(terms)}.")
        found = self._coefficients(row[None], method, confidence_level)
        return found.first("Contrast", confidence_level)

    def bootstrap(self, n_resamples: int = 1000, rng: Seed = None) -> Bootstrap:
        """Simulate outcomes from the fitted model on the same design, and refit each set.

        Returns a `Bootstrap`.

        >>> fit.bootstrap(200, rng=1).tidy()
        """
        return run_bootstrap(
            self.model, self.design, self.scaling, self._refittable, n_resamples, rng
        )

    def summary(self) -> Summary:
        """What was fitted to which rows, and the estimates."""
        intervals = f"95% {METHOD_NAMES[self.methods[0]]} intervals."
        intervals += f" {CURVE_TABLE_NOTE}" * bool(self._curve)
        parts = (*self._description(), self.tidy().with_note(intervals), *self._remarks())
        return Summary(f"{self._title()}: {self.model.formula}", parts)

    @cached_property
    def _curve(self) -> FittedCurve | None:
        if not isinstance(self.scaling, CurvedScaling):
            return None
        return FittedCurve(self.design.codings, self.scaling, self._profile_root)

    @property
    def _refittable(self) -> Refittable:
        return self._curve.scaling.curve if self._curve else self.solution

    def _method(self, method: str | None) -> str:
        return self.methods[0] if method is None else one_of("method", method, self.methods)

    def _coefficients(self, contrasts: np.ndarray, method: str | None, level: float) -> Inference:
        """About contrasts · β. Emax and ED50 are far from normal, so by default are profiled."""
        found = self._infer(contrasts, method, level)
        if curve := self._curve:
            own = curve.own_terms(contrasts)
            found.statistic[own] = found.p_value[own] = np.nan
            unbounded = curve.unbounded(contrasts)
            found.std_error[unbounded], profiled = (
                np.nan,
                own if method in (None, "profile") else unbounded,
            )
            for index in np.flatnonzero(profiled):
                limits = curve.contrast_limits(contrasts[index], level, found.df[index])
                found.conf_low[index], found.conf_high[index] = limits
        return found

    def _predicted(
        self, points: Points, method: str | None, level: float, weights: np.ndarray | None = None
    ) -> Inference:
        """About η at the points, or about weighted sums of it, for weights (sums, points)."""

        def summed(values: np.ndarray) -> np.ndarray:
            return values if weights is None else weighted_sums(weights, values)

        beta, X = self.model.beta, points.gradient(self.model.beta)
        # The delta method takes a curve's tangent for the curve.
        offset = points.fixed_part(beta) - X @ beta if self._curve else points.offset

        def exact(beta: np.ndarray) -> WithGradient:
            return summed(points.fixed_part(beta)), summed(points.gradient(beta))

        return self._infer(summed(X), method, level, summed(offset), exact)

    def _mean_eta(self, points: Points, level: float) -> Inference:
        """The mean outcome at the points, on the link scale."""
        return self._predicted(points, next(m for m in self.methods if m != "profile"), level)

    def _infer(
        self,
        contrasts: np.ndarray,
        method: str | None,
        level: float,
        offset: Any = 0,
        exact: Callable[[np.ndarray], WithGradient] | None = None,
    ) -> Inference:
        """About contrasts · β + offset. For a curve's tangent, a profile needs `exact`."""
        method = self._method(method)
        if method == "profile" and self._curve:
            wald = self._infer(contrasts, None, level, offset)
            exact = exact or (lambda beta: (contrasts @ beta + offset, contrasts))
            return self._curve.profiled(wald, exact, level)
        standard = contrasts @ self.scaling.fixed.A
        covariance, df = self._covariance_and_df(standard, method)
        variance = quadratic_forms(standard, covariance)
        wald = Inference.wald(contrasts @ self.model.beta + offset, variance, df, level)
        if method != "profile":
            return wald
        fit = self._by_maximum_likelihood
        estimates, slopes = contrasts @ fit.model.beta + offset, contrasts @ fit.scaling.fixed.A
        return wald.profiled(fit.solution.surface(), estimates, slopes, offset, level)

    def _profile_limits(self, quantity: Quantity, level: float, bounded: bool) -> np.ndarray:
        """For a function of `model.beta`."""
        if self._curve:
            return self._curve.limits(quantity, level, np.inf, bounded)
        A = self.scaling.fixed.A

        def standardised(x: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = quantity(A @ x)
            return value, gradient @ A

        return self.solution.surface().limits(standardised, critical_value(level))

    def _profile_root(self, level: float, df: float) -> float:
        """For a curve: the root of twice the fall in log-likelihood that a limit allows."""
        return critical_value(level, df)

    def _covariance_and_df(self, standard: np.ndarray, method: str) -> tuple[np.ndarray, Any]:
        return self.solution.covariance, np.inf

    def _points(self, data: Any, predictors: dict[str, Any], random: bool = False) -> Points:
        """Where to predict: at the fitted rows, unless the caller says where."""
        codings = self.model.codings
        needed = self.predictors if random else codings.formula.fixed.variables
        if data is None and not predictors and needed:
            data = self.data
        return Points.gather(codings, data, predictors, needed)

    def _rows_sentence(self, *more: str) -> str:
        sentence = " ".join([count(self.n_rows, "row"), *more]) + "."
        if self.n_dropped:
            sentence += f" {count(self.n_dropped, 'more row')} left out for missing values."
        return sentence

    def _by_row(self, values: np.ndarray, name: str) -> pd.Series:
        return pd.Series(values, index=self.data.index, name=name)

    @property
    def _by_maximum_likelihood(self) -> Fit:
        return self

    def _title(self) -> str:
        raise NotImplementedError

    def _description(self) -> list[str]:
        return [self._rows_sentence()]

    def _remarks(self) -> list[str | Table]:
        boundary = [self.boundary_note] if self.singular else []
        return [*boundary, f"Log-likelihood {self.loglik:.2f}, AIC {self.aic:.2f}."]
