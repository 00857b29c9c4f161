"""Fitting the logistic model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tutorlib.checks import Seed, checked, switch
from tutorlib.errors import ConvergenceError, SeparationError, TutorlibError
from tutorlib.fits.base import Criterion
from tutorlib.fits.binary import (
    bounded_difference,
    check_both_outcomes,
    exponentiated,
)
from tutorlib.fits.binary_averaging import BinaryAveragingFit
from tutorlib.fits.bootstrap import Bootstrap
from tutorlib.fits.calibration import Calibration, calibration
from tutorlib.fits.emax import logistic_curve
from tutorlib.fits.inference import Inference
from tutorlib.fits.influence import row_influence
from tutorlib.fits.optimism import optimism_table
from tutorlib.fits.scaling import Scaling, Solved
from tutorlib.fits.separation import ordinary_solution
from tutorlib.formulas.design import Design, build_design
from tutorlib.formulas.formula import parse_formula
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.base import check_random_term
from tutorlib.models.logistic import LogisticModel
from tutorlib.numerics.links import Link, link_named
from tutorlib.numerics.logistic.likelihood import BinaryRows
from tutorlib.numerics.logistic.separation import is_separated
from tutorlib.numerics.logistic.solver import LogisticSolution, solve_firth
from tutorlib.results import Estimate, Table, number

OfEta = Callable[[np.ndarray], np.ndarray]


@checked
def fit_logistic(
    formula: str,
    data: Any,
    *,
    trials: str | int | None = None,
    link: str = "logit",
    firth: bool = False,
    event: Any = None,
) -> LogisticFit:
    """Fit a logistic or probit regression to independent outcomes.

    formula: as in R. The outcome is 0/1, boolean or yes/no, or a count: cbind(events, failures), or
        the events alone, with `trials`.
    firth: True maximises Firth's penalised likelihood, which has a peak even under separation.

    Returns a `LogisticFit`.

    >>> tl.fit_logistic("y ~ conc + age", data).summary()
    >>> tl.fit_logistic("y ~ conc", tl.datasets.grouped_responses(), trials="n")
    """
    parsed = parse_formula(formula, data, trials)
    check_random_term(parsed, mixed=False)
    design = build_design(parsed, data, binary=True, trials=trials, event=event)
    return fit_logistic_design(design, link, firth)


def fit_logistic_design(design: Design, link: str, firth: bool = False) -> LogisticFit:
    check_both_outcomes(design)
    beta, scaling, solution = _solve(design, link_named(link), switch("firth", firth))
    model = LogisticModel(design.codings.formula.text, beta, link, codings=design.codings)
    return LogisticFit(model, design, scaling, solution)


def _solve(design: Design, link: Link, firth: bool) -> Solved:
    if curve := design.codings.formula.curve:
        if firth:
            raise TutorlibError(
                f"Firth's penalty is for linear terms, and {curve.text} is not one. Leave out "
                "firth=True, or bend the line with a term such as log(x + 1)."
            )
        return logistic_curve(design, link)
    scaling = Scaling.of(design)
    rows = BinaryRows.of(scaling.fixed.columns, design.y, design.trials, link, design.offset)
    if firth:
        return scaling.solved(solve_firth(rows, design.X))
    remedy = "Report that, and consider firth=True."
    return scaling.solved(ordinary_solution(rows, design.X, design, remedy))


@checked
@dataclass(frozen=True, eq=False, repr=False)
class LogisticFit(BinaryAveragingFit):
    """The result of `fit_logistic`.

    Standard errors come from the inverse Fisher information, for Firth's estimates too, and
    `loglik` never includes the penalty.
    """

    model: LogisticModel
    solution: LogisticSolution

    @property
    def firth(self) -> bool:
        """Whether the fit has the Firth correction."""
        return self.solution.firth

    @property
    def criterion(self) -> Criterion:
        return "penalised" if self.firth else "ordinary"

    @property
    def methods(self) -> tuple[str, ...]:
        return ("profile", "wald") if self.firth else ("wald", "profile")

    @property
    def deviance(self) -> float:
        """Twice the log-likelihood that is lost against fitting every row exactly."""
        return float(np.sum(self.residuals("deviance") ** 2))

    @property
    def residual_df(self) -> int:
        """The number of rows less the number of parameters."""
        return self.n_rows - self.n_parameters

    @takes_predictors
    def predict(
        self,
        data: Any = None,
        *,
        method: str = "wald",
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Table:
        """Probabilities with intervals, at the given predictors or else at the fitted rows.

        method: "wald", even with Firth's penalty, or "profile".

        >>> fit.predict(conc=[0, 2, 4], age=60)
        """
        points = self._points(data, predictors)
        return self._probabilities(points, self._predicted(points, method, confidence_level))

    @takes_predictors
    def risk_difference(
        self,
        values: Any = None,
        /,
        *,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Estimate:
        """p at the second of two values less p at the first: `conc=(0, 4)`.

        The standard error is the delta method's. In a small study the Wald interval built on it is
        too narrow, and method="profile" is the better choice. Firth's fits use it by default.

        >>> fit.risk_difference(conc=(0, 4), age=60, method="profile")
        """
        pair = Points.pair(self.model.codings, values, predictors)
        found = self._change(
            pair, self._link.probability, self._link.density, method, confidence_level
        )
        return bounded_difference(found, pair, confidence_level)

    @takes_predictors
    def risk_ratio(
        self,
        values: Any = None,
        /,
        *,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Estimate:
        """p at the second of two values over p at the first. The interval is made on its log.

        >>> fit.risk_ratio(conc=(0, 4), age=60)
        """
        pair, link = Points.pair(self.model.codings, values, predictors), self._link

        def slope(eta: np.ndarray) -> np.ndarray:
            return link.log_odds_slope(eta) * link.probability(-eta)

        log = self._change(pair, link.log_probability, slope, method, confidence_level)
        return exponentiated(log, f"Risk ratio, {pair.description}", confidence_level)

    def _change(
        self, pair: Points, curve: OfEta, slope: OfEta, method: str | None, level: float
    ) -> Inference:
        """A function of η at the second point less that at the first."""
        eta = pair.fixed_part(self.model.beta)
        found = self._difference(pair.gradient(self.model.beta), curve(eta), slope(eta), level)
        method = "profile" if method is None and self._wald_is_void(found) else self._method(method)
        if method == "wald" or not found.std_error[0] > 0:
            return found
        signs = np.array([-1, 1])

        def change(beta: np.ndarray) -> tuple[float, np.ndarray]:
            at = pair.fixed_part(beta)
            return float(signs @ curve(at)), signs * slope(at) @ pair.gradient(beta)

        low, high = self._profile_limits(change, level, curve is self._link.probability)[:, None]
        return found._replace(conf_low=low, conf_high=high, p_value=np.array([np.nan]))

    def influence(self) -> Table:
        """How much each row matters to the fit.

        Returns a table of each row's `leverage`, `cooks_distance` and `shift(term)`, which is about
        how many standard errors the row adds to that term's estimate.
        """
        weight = self.design.trials * self._link.information(self._fitted_eta)
        pearson = self.residuals("pearson").to_numpy()
        return row_influence(self.design, self.scaling, self.solution.covariance, weight, pearson)

    def calibration(self, new_data: Any = None, *, groups: int = 10) -> Calibration:
        """Predictions against outcomes, for calibration and discrimination.

        new_data: independent rows. By default the fitted rows are used, which flatter the fit.
        groups: how many groups of about equal size to compare.

        Returns a `Calibration`.

        >>> fit.calibration(model.simulate(design, rng=2))
        """
        rows = self.design
        if new_data is not None:
            rows = build_design(
                rows.codings.formula,
                new_data,
                binary=True,
                trials=rows.codings.trials,
                codings=rows.codings,
            )
        predicted = self._link.probability(rows.fixed_part(self.model.beta))
        found = calibration(rows.y, predicted, trials=rows.trials, groups=groups)
        return replace(found, in_sample=new_data is None, n_dropped=rows.n_dropped)

    def bootstrap(self, n_resamples: int = 1000, rng: Seed = None) -> Bootstrap:
        if self.firth and is_separated(self.design.X, self.design.y, self.design.trials):
            raise SeparationError(
                "These outcomes are separated. No simulated study can be more extreme than that, "
                "so a bootstrap interval would stop at the estimate. Use the profile intervals: "
                'tidy(), odds_ratio(), risk_difference() or predict(method="profile").'
            )
        return super().bootstrap(n_resamples, rng)

    def validate(self, n_resamples: int = 200, rng: Seed = None) -> Table:
        """AUC, Brier score and calibration, corrected for optimism by resampling participants.

        Returns a table of each measure's `apparent` value, its `optimism`, the `corrected` value
        and the `monte_carlo_error`.

        >>> fit.validate(rng=1)
        """
        if self._curve and np.abs(self._fitted_eta).max() > 30:
            raise ConvergenceError(
                "The curve gives some rows a probability of 0 or 1, as when placebo has no events. "
                "A calibration slope then has no meaning."
            )
        return optimism_table(
            self.design, self.model, self.scaling, self._refittable, n_resamples, rng
        )

    @property
    def _fitted_eta(self) -> np.ndarray:
        return self.solution.rows.eta(self.solution.beta)

    def _title(self) -> str:
        name = "Logistic regression" if self.model.link == "logit" else "Probit regression"
        return f"{name} with Firth's penalty" if self.firth else name

    def _description(self) -> list[str]:
        return [self._rows_sentence(), self._event_sentence()]

    def _remarks(self) -> list[str | Table]:
        remarks = super()._remarks()
        if self.design.event is None:
            remarks.append(f"Deviance {number(self.deviance)} on {self.residual_df:,} df.")
        if self.firth:
            remarks.append(
                "Tests are penalised likelihood-ratio tests. Standard errors come from the "
                "inverse Fisher information."
            )
        return remarks
