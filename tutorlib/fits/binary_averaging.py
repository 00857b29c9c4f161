"""Averages of probabilities over a study's covariates: P(x) = Σ w_i F(η(x, c_i)).

The sums are made in logarithms, so that a probability near 0 or 1 keeps its interval.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from tutorlib.checks import checked, one_of
from tutorlib.fits.averaging import Averager, AveragingFit, change
from tutorlib.fits.binary import BinaryFit, bounded_difference, exponentiated
from tutorlib.fits.inference import Inference, WithGradient, quadratic_forms
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.numerics.links import PROBIT, Link
from tutorlib.numerics.quadrature import normalise
from tutorlib.progress_bar import with_progress
from tutorlib.results import Estimate, Table

Eta = Callable[[Points], WithGradient]  # the linear predictor, at some values of the parameters
Quantity = Callable[[WithGradient], WithGradient]


@checked
class BinaryAveragingFit(BinaryFit, AveragingFit):
    @takes_predictors
    def average_ratio(
        self,
        values: Any = None,
        /,
        *,
        over: Any = None,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Estimate:
        """The `average` probability at the second of two values over that at the first.

        values, over, method, confidence_level, predictors: as in `average_difference`.

        Returns an `Estimate` of the risk ratio. Its interval is made on the log scale.

        >>> fit.average_ratio(conc=(0, 4))
        """
        return self._average_ratio(self._pair(values, predictors, over), method, confidence_level)

    def _average_ratio(self, averager: Averager, method: str | None, level: float) -> Estimate:
        link = self._link
        log = self._contrast(
            averager, link.log_probability, partial(_log_slope, link), method, level
        )
        return exponentiated(log, f"Risk ratio, {averager.at.description}{averager.phrase}", level)

    def _averages(self, averager: Averager, method: str | None, level: float) -> Table:
        found = self._about_averages(averager, lambda averages: averages, method, level)
        return self._probabilities(averager.at, found)

    def _average_difference(self, averager: Averager, method: str | None, level: float) -> Estimate:
        found = self._contrast(averager, self._link.probability, self._link.density, method, level)
        estimate = bounded_difference(found, averager.at, level)
        return replace(estimate, label=estimate.label + averager.phrase)

    def _contrast(
        self, averager: Averager, curve: Any, slope: Any, method: str | None, level: float
    ) -> Inference:
        """A function of the average's η at the second point, less that at the first."""

        def contrast(averages: WithGradient) -> WithGradient:
            eta, gradient = averages
            return change((curve(eta), slope(eta)[:, None] * gradient))

        return self._about_averages(
            averager, contrast, method, level, curve is self._link.probability
        )

    def _about_averages(
        self,
        averager: Averager,
        quantity: Quantity,
        method: str | None,
        level: float,
        bounded: bool = False,
    ) -> Inference:
        """About a `quantity` that is made from the averages on the link scale."""
        methods = ("wald",) if self.model.is_mixed else self.methods
        values, gradient = quantity(_link_averages(self._link, averager, self._population_eta))
        variance = quadratic_forms(gradient, self._population_covariance)
        wald = Inference.wald(values, variance, np.inf, level)
        if method is None:
            is_contrast = len(values) < averager.at.size
            is_void = is_contrast and "profile" in methods and self._wald_is_void(wald)
            method = "profile" if is_void else methods[0]
        if one_of("method", method, methods) == "wald":
            return wald

        def at(own: Averager, beta: np.ndarray) -> tuple[float, np.ndarray]:
            averages = _link_averages(
                self._link, own, lambda rows: (rows.fixed_part(beta), rows.gradient(beta))
            )
            (value,), (slope,) = quantity(averages)
            return value, slope

        low, high = limits = np.array([values, values])
        for i in with_progress(np.flatnonzero(variance > 0).tolist(), "Profiling"):
            own = averager.only(i) if len(values) > 1 else averager
            limits[:, i] = self._profile_limits(partial(at, own), level, bounded)
        return wald._replace(conf_low=low, conf_high=high, p_value=np.nan * values)

    def _population_eta(self, points: Points) -> WithGradient:
        """With no random effects, this is η itself. A mixed fit has its own."""
        beta = self.model.beta
        return points.fixed_part(beta), points.gradient(beta) @ self.scaling.fixed.A

    @property
    def _population_covariance(self) -> np.ndarray:
        """Of the parameters in which `_population_eta` gives its gradient."""
        return self.solution.covariance


def _link_averages(link: Link, averager: Averager, linear_predictor: Eta) -> WithGradient:
    """F⁻¹(P) at each point, and its gradient."""

    def average(rows: Points) -> WithGradient:
        eta, gradient = map(averager.by_point, linear_predictor(rows))
        # Both links are symmetric, so work with the rarer outcome, whose probability is exact.
        side = np.where(link.probability(eta) @ averager.weights > 0.5, -1, 1)
        eta = side[:, None] * eta
        terms = link.log_probability(eta) + np.log(averager.weights)
        log_p, shares = normalise(terms.T)
        pull = shares.T * _log_slope(link, eta)
        mean = special.ndtri_exp(log_p) if link is PROBIT else log_p - np.log1p(-np.exp(log_p))
        return side * mean, (pull[:, None] @ gradient)[:, 0] / _log_slope(link, mean)[:, None]

    return averager.apply(average)


def _log_slope(link: Link, eta: np.ndarray) -> np.ndarray:
    """The slope of log F."""
    return link.log_odds_slope(eta) * link.probability(-eta)
