"""What the two fits of a binary outcome share."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tutorlib.checks import checked, one_of, proportion
from tutorlib.errors import TutorlibError
from tutorlib.fits.base import Fit
from tutorlib.fits.inference import Inference, quadratic_forms
from tutorlib.fits.target_exposure import target_exposure
from tutorlib.formulas.design import Design
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.binary import BinaryModel
from tutorlib.numerics.links import Link
from tutorlib.results import Estimate, Table, count

VOID_ERROR = 5.0  # of a log ratio


@checked
class BinaryFit(Fit):
    model: BinaryModel

    @property
    def n_events(self) -> int:
        """How many of the outcomes are events."""
        return int(self.design.y.sum())

    @property
    def n_trials(self) -> int:
        """The number of single outcomes, which is more than `n_rows` for counts."""
        return int(self.design.trials.sum())

    @property
    def fitted(self) -> pd.Series:
        """Each row's fitted probability; in a mixed fit, for that row's own subject."""
        return self._by_row(self._link.probability(self._fitted_eta), "fitted")

    def residuals(self, kind: str = "deviance") -> pd.Series:
        """How far each row's outcome is from `fitted`.

        kind: "deviance", "pearson" or "response", which is the proportion less `fitted`.

        Returns a Series with the index of the fitted rows.
        """
        one_of("kind", kind, ("deviance", "pearson", "response"))
        y, n, eta = self.design.y, self.design.trials, self._fitted_eta
        p, q = self._link.probability(eta), self._link.probability(-eta)
        gap = (y * q - (n - y) * p) / n
        gap[np.abs(gap) < 1e-9 * p * q] = 0  # an exact fit, but for rounding
        if kind == "pearson":
            gap = gap * np.sqrt(n) / np.sqrt(np.maximum(p * q, np.finfo(float).tiny))
        if kind == "deviance":
            best = special.xlogy(y, y / n) + special.xlogy(n - y, 1 - y / n)
            log_p = self._link.log_probability
            shortfall = best - y * log_p(eta) - (n - y) * log_p(-eta)
            gap = np.sign(gap) * np.sqrt(2 * np.maximum(shortfall, 0))
        return self._by_row(gap, f"{kind}_residual")

    @takes_predictors
    def odds_ratio(
        self,
        values: Any = None,
        /,
        *,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Estimate:
        """The odds at the second of two values over the odds at the first: `conc=(0, 2)`.

        In a mixed fit, this is the typical subject's. The interval is made on the log scale.

        >>> fit.odds_ratio(conc=(0, 2))
        """
        logit = self._link.name == "logit"
        pair = Points.pair(self.model.codings, values, predictors, others_cancel=logit)
        X = pair.gradient(self.model.beta)
        if logit:
            signs = np.array([[-1.0, 1]])
            log = self._predicted(pair, method, confidence_level, signs)
            if method is None and self._wald_is_void(log):
                log = self._predicted(pair, "profile", confidence_level, signs)
        else:
            one_of("method", "wald" if method is None else method, ["wald"])
            eta = pair.fixed_part(self.model.beta)
            slopes = self._link.log_odds_slope(eta)
            log = self._difference(X, self._link.log_odds(eta), slopes, confidence_level)
        return exponentiated(log, f"Odds ratio, {pair.description}", confidence_level)

    @takes_predictors
    def exposure_for(
        self,
        probability: float,
        exposure: str | None = None,
        *,
        confidence_level: float = 0.95,
        **others: Any,
    ) -> Estimate:
        """The value of the predictor `exposure` at which the curve reaches `probability`.

        probability: the target, between 0 and 1.
        exposure: the predictor to solve for. It can be left out if it is the only one.
        confidence_level: of the limits, which are where the confidence band reaches the target
            (Fieller's method). A limit is infinite where the band never does.
        others: a value for each other predictor.

        Returns an `Estimate`. In a mixed fit, the curve is the population's.

        >>> fit.exposure_for(0.5, "conc", age=60)
        """
        p = proportion("probability", probability)
        target, wanted = float(self._link.quantile(p)), f"a probability of {p:g}"
        return target_exposure(self, target, wanted, exposure, confidence_level, others)

    @property
    def _link(self) -> Link:
        return self.model.link_functions

    @property
    def _fitted_eta(self) -> np.ndarray:
        raise NotImplementedError

    def _wald_is_void(self, contrast: Inference) -> bool:
        """As it is with ED50 at an end of its range, or a probability at 0 or 1."""
        return bool(self._curve and (self._curve.ends[0] or contrast.std_error[0] > VOID_ERROR))

    def _difference(
        self, X: np.ndarray, values: np.ndarray, slopes: np.ndarray, level: float
    ) -> Inference:
        """The delta method for values[1] − values[0], given each one's slope in x′β."""
        gradient = np.diff(X * slopes[:, None], axis=0) @ self.scaling.fixed.A
        variance = quadratic_forms(gradient, self.solution.covariance)
        return Inference.wald(np.diff(values), variance, np.inf, level)

    def _probabilities(self, points: Points, eta: Inference) -> Table:
        """Limits are made on the link scale and carried over, so they stay between 0 and 1."""
        return points.table(
            estimate=self._link.probability(eta.estimate),
            std_error=self._link.density(eta.estimate) * eta.std_error,
            conf_low=self._link.probability(eta.conf_low),
            conf_high=self._link.probability(eta.conf_high),
        )

    def _event_sentence(self) -> str:
        name, event = self.model.outcome, self.design.event
        what = f"The event is {name} = {event}" if event else f"{name} counts the events"
        return f"{what}: {count(self.n_events, 'event')} in {count(self.n_trials, 'outcome')}."


def exponentiated(log: Inference, label: str, level: float) -> Estimate:
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp([log.estimate, log.conf_low, log.conf_high])
    scaled = log._replace(
        estimate=ratio, std_error=ratio * log.std_error, conf_low=low, conf_high=high
    )
    return scaled.first(label, level)


def check_both_outcomes(design: Design) -> None:
    events, total = design.y.sum(), design.trials.sum()
    if events in (0, total):
        raise TutorlibError(
            f"The outcome {design.codings.formula.outcome_name!r} has only one class: "
            f"{events:,.0f} events in {total:,.0f}. A fit needs both events and non-events."
        )


def bounded_difference(found: Inference, pair: Points, level: float) -> Estimate:
    """A difference of probabilities, with Wald limits cut off at ±1."""
    low, high = np.clip([found.conf_low, found.conf_high], -1, 1)
    label = f"Risk difference, {pair.description}"
    return found._replace(conf_low=low, conf_high=high).first(label, level)
