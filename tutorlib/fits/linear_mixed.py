"""Fitting the linear mixed model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import checked, one_of, switch
from tutorlib.errors import TutorlibError
from tutorlib.fits.base import Criterion
from tutorlib.fits.emax import linear_mixed_at, linear_mixed_curve
from tutorlib.fits.identifiability import checked_measurements
from tutorlib.fits.inference import Inference, quadratic_forms
from tutorlib.fits.linear import NormalFit, mean_table
from tutorlib.fits.mixed import MixedFit
from tutorlib.fits.scaling import CurvedScaling, Scaling, Solved
from tutorlib.formulas.design import Design, build_design
from tutorlib.formulas.formula import parse_formula
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.base import check_random_term
from tutorlib.models.linear import LinearMixedModel
from tutorlib.numerics.linear_mixed.solver import (
    LinearMixedSolution,
    solve_linear_mixed,
)
from tutorlib.results import Table


@checked
def fit_linear_mixed(formula: str, data: Any, *, reml: bool = True) -> LinearMixedFit:
    """Fit a linear mixed model, by REML or by maximum likelihood.

    formula: a subject has up to four random effects: (1 | id), (1 + x | id), (1 + x || id) for no
        correlation, or several terms such as (1 + x | id) + (0 + w | id). One level nested in the
        subject can have its own intercept: (1 | id/period), or (1 + x | id) + (1 | id:period).
    reml: False fits by maximum likelihood.

    Returns a `LinearMixedFit`.

    >>> tl.fit_linear_mixed("y ~ conc + (1 + conc | id)", measurements).summary()
    """
    parsed = parse_formula(formula, data)
    check_random_term(parsed, mixed=True)
    return fit_linear_mixed_design(build_design(parsed, data, binary=False), reml)


def fit_linear_mixed_design(design: Design, reml: bool = True) -> LinearMixedFit:
    if design.codings.formula.curve:
        return _fit(design, linear_mixed_curve(design, switch("reml", reml)))
    scaling = Scaling.of(design)
    fixed, random = scaling.fixed, scaling.random
    assert random is not None
    rows = checked_measurements(design, fixed.columns, random.columns, random.structure)
    return _fit(design, scaling.solved(solve_linear_mixed(rows, switch("reml", reml))))


def _fit(design: Design, solved: Solved) -> LinearMixedFit:
    beta, scaling, solution = solved
    assert scaling.random is not None
    model = LinearMixedModel(
        design.codings.formula.text,
        beta,
        sigma=solution.estimate.sigma.item(),
        codings=design.codings,
        **scaling.random.arguments(solution.estimate),
    )
    return LinearMixedFit(model, design, scaling, solution)


@checked
@dataclass(frozen=True, eq=False, repr=False)
class LinearMixedFit(MixedFit, NormalFit):
    """The result of `fit_linear_mixed`. Under REML, `loglik` is the restricted log-likelihood.

    An Emax curve's shape, and its `loglik`, are by maximum likelihood even then.
    """

    model: LinearMixedModel
    solution: LinearMixedSolution

    @property
    def reml(self) -> bool:
        """Whether the fit is by REML, and not maximum likelihood."""
        return self.solution.reml

    @property
    def criterion(self) -> Criterion:
        return "restricted" if self.reml else "ordinary"

    @property
    def loglik(self) -> float:
        if not self.reml or self.model.codings.formula.curve:
            return self.solution.loglik
        # The REML criterion depends on the units of X, and is reported in the data's own.
        return self.solution.loglik + float(np.log(self.scaling.fixed.A.diagonal()).sum())

    @property
    def methods(self) -> tuple[str, ...]:
        return ("satterthwaite", "kenward-roger", "wald", "profile")

    @property
    def fitted(self) -> pd.Series:
        """Each row's fitted value for its own subject, and its own occasion."""
        return self._by_row(self._fitted_eta, "fitted")

    def residuals(self, kind: str = "subject") -> pd.Series:
        """Each row's outcome less what the fit expects.

        kind: "subject" subtracts `fitted`, and "population" the population's line.

        Returns a Series with the index of the fitted rows.
        """
        own = one_of("kind", kind, ("subject", "population")) == "subject"
        fitted = self._fitted_eta if own else self.design.fixed_part(self.model.beta)
        return self._by_row(self.design.y - fitted, f"{kind}_residual")

    @takes_predictors
    def population(
        self,
        data: Any = None,
        *,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Table:
        """The mean over subjects, with its confidence interval. It is the typical subject's too.

        >>> mixed_fit.population(conc=[0, 2, 4])
        >>> mixed_fit.typical(conc=[0, 2, 4])
        """
        return self._means(data, predictors, method, confidence_level)

    typical = population  # the model is linear, so the typical subject has the population's mean

    @takes_predictors
    def subject(
        self, subject: Any, data: Any = None, *, confidence_level: float = 0.95, **predictors: Any
    ) -> Table:
        """The mean for one subject of the study, allowing for error in its effects and in β.

        >>> mixed_fit.subject(3, conc=[0, 2, 4])
        """
        points = Points.gather(self.model.codings, data, predictors)
        estimate, contrast, unknown = self._for_subject(subject, points)
        return mean_table(points, self._widened(estimate, contrast, unknown, confidence_level))

    @takes_predictors
    def prediction_interval(
        self,
        data: Any = None,
        *,
        subject: Any = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Table:
        """Where one future measurement should fall. With an inner level, it is on a new occasion.

        subject: the id of a subject of the study. By default, the measurement is on a new subject.
        confidence_level: the share of such measurements that the range should hold.

        Returns a table of the predictors, the `estimate`, the `sd` of a measurement around it, and
        the prediction interval from `low` to `high`.

        >>> mixed_fit.prediction_interval(conc=[0, 4], subject=3)
        """
        points = self._points(data, predictors, random=True)
        if subject is None:
            estimate = points.fixed_part(self.model.beta)
            contrast = points.gradient(self.model.beta) @ self.scaling.fixed.A
            unknown = self.model._random_variance(points)
        else:
            estimate, contrast, unknown = self._for_subject(subject, points)
            unknown = unknown + (self.model.inner_sd or 0) ** 2
        found = self._widened(estimate, contrast, unknown + self.model.sigma**2, confidence_level)
        return points.table(
            estimate=estimate, sd=found.std_error, low=found.conf_low, high=found.conf_high
        )

    def _widened(
        self, estimate: np.ndarray, contrast: np.ndarray, extra: np.ndarray, level: float
    ) -> Inference:
        """A t interval whose variance is `extra` plus that of a contrast in β."""
        variance = quadratic_forms(contrast, self.solution.covariance) + extra
        # The variances rest on the subjects, so their number sets the degrees of freedom.
        return Inference.wald(estimate, variance, self.solution.between_df, level)

    def _covariance_and_df(self, standard: np.ndarray, method: str) -> tuple[np.ndarray, Any]:
        if method in ("wald", "profile"):
            return self.solution.covariance, np.inf
        if method == "satterthwaite":
            small = self.solution.satterthwaite
        elif self.reml:
            small = self.solution.kenward_roger
        else:
            raise TutorlibError("Kenward-Roger is defined for REML fits. Refit with reml=True.")
        return self.model.sigma**2 * small.covariance[0], small.df(standard)[0]

    @cached_property
    def _by_maximum_likelihood(self) -> LinearMixedFit:
        if not self.reml:
            return self
        if isinstance(self.scaling, CurvedScaling):
            curve = self.scaling.curve
            curve = replace(curve, problem=replace(curve.problem, reml=False))  # type: ignore[call-arg]
            return _fit(self.design, linear_mixed_at(self.design, curve, self.random))
        return _fit(self.design, self.scaling.solved(solve_linear_mixed(self.solution.rows, False)))

    def _title(self) -> str:
        return f"Linear mixed model by {'REML' if self.reml else 'maximum likelihood'}"

    def _remarks(self) -> list[str | Table]:
        remarks = super()._remarks()
        if self.reml and self.model.codings.formula.curve:
            remarks.append("These two and the curve's shape are by maximum likelihood.")
        elif self.reml:  # an AIC would invite comparisons that REML does not allow
            remarks[-1] = f"REML log-likelihood {self.loglik:.2f}."
        return remarks
