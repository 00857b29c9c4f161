"""Ordinary least squares, and what it shares with the linear mixed fit."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import checked, finite_number
from tutorlib.errors import TutorlibError
from tutorlib.fits.averaging import AveragingFit
from tutorlib.fits.emax import linear_curve
from tutorlib.fits.inference import Inference, critical_value
from tutorlib.fits.scaling import Scaling, Solved
from tutorlib.fits.target_exposure import target_exposure
from tutorlib.formulas.design import Design, build_design
from tutorlib.formulas.formula import parse_formula
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.base import check_random_term
from tutorlib.models.linear import LinearModel
from tutorlib.numerics.least_squares import solve_least_squares
from tutorlib.results import Estimate, Table, number
from tutorlib.tables.columns import is_table


@checked
class NormalFit(AveragingFit):
    def difference(
        self, a: Any, b: Any, method: str | None = None, confidence_level: float = 0.95
    ) -> Estimate:
        """The population mean at the predictors `a` less that at `b`.

        a, b: each is a dict of predictors, or a table, whose rows are averaged.

        >>> mixed_fit.difference({"conc": 4}, {"conc": 0}, method="kenward-roger")
        """
        if not is_table(a) or not is_table(b):
            raise TutorlibError(
                "Give two dicts or tables, as in difference({'conc': 4}, {'conc': 0})."
            )
        given = [(None, each) if isinstance(each, dict) else (each, {}) for each in (a, b)]
        codings, needed = self.model.codings, self.model.codings.formula.fixed.variables
        first, second = (Points.gather(codings, *each, needed) for each in given)
        if not first.size or not second.size:
            raise TutorlibError("Each of a and b needs at least one row.")
        sizes = [first.size, second.size]
        weights = np.repeat([1, -1] / np.array(sizes), sizes)[None]
        found = self._predicted(first.joined(second), method, confidence_level, weights)
        return found.first("Difference", confidence_level)

    @takes_predictors
    def exposure_for(
        self,
        mean: float,
        exposure: str | None = None,
        *,
        confidence_level: float = 0.95,
        **others: Any,
    ) -> Estimate:
        """The value of the predictor `exposure` at which the mean outcome reaches `mean`.

        mean: the target, in the outcome's units.
        exposure: the predictor to solve for. It can be left out if it is the only one.
        confidence_level: of the limits, which are where the confidence band reaches the target
            (Fieller's method). A limit is infinite where the band never does.
        others: a value for each other predictor.

        Returns an `Estimate`. In a mixed fit, the curve is the population's.

        >>> mixed_fit.exposure_for(5, "conc")
        """
        target = finite_number("mean", mean)
        return target_exposure(
            self, target, f"a mean of {target:g}", exposure, confidence_level, others
        )

    def _means(
        self, data: Any, predictors: dict[str, Any], method: str | None, level: float
    ) -> Table:
        points = self._points(data, predictors)
        return mean_table(points, self._predicted(points, method, level))


def mean_table(points: Points, found: Inference) -> Table:
    columns = ("estimate", "std_error", "df", "conf_low", "conf_high")
    return points.table(**{name: getattr(found, name) for name in columns})


@checked
def fit_linear(formula: str, data: Any) -> LinearFit:
    """Fit by least squares, treating every row as independent.

    Returns a `LinearFit`.

    >>> tl.fit_linear("y ~ conc", tl.datasets.six_ecgs()).tidy()
    """
    parsed = parse_formula(formula, data)
    check_random_term(parsed, mixed=False)
    return fit_linear_design(build_design(parsed, data, binary=False))


def fit_linear_design(design: Design) -> LinearFit:
    beta, scaling, solution = (linear_curve if design.codings.formula.curve else _solve)(design)
    formula, sigma = design.codings.formula.text, solution.estimate.sigma.item()
    model = LinearModel(formula, beta, sigma=sigma, codings=design.codings)
    return LinearFit(model, design, scaling, solution)


def _solve(design: Design) -> Solved:
    scaling = Scaling.of(design)
    return scaling.solved(solve_least_squares(scaling.fixed.columns, design.y - design.offset))


@checked
@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(NormalFit):
    """The result of `fit_linear`. Its intervals use the t distribution."""

    model: LinearModel

    @property
    def methods(self) -> tuple[str, ...]:
        return ("wald", "profile") if self.model.codings.formula.curve else ("wald",)

    @property
    def fitted(self) -> pd.Series:
        """Each row's fitted mean."""
        return self._by_row(self.design.fixed_part(self.model.beta), "fitted")

    def residuals(self) -> pd.Series:
        """Each row's outcome less `fitted`.

        Returns a Series with the index of the fitted rows.
        """
        return self._by_row(self.design.y - self.design.fixed_part(self.model.beta), "residual")

    @takes_predictors
    def predict(
        self,
        data: Any = None,
        *,
        method: str | None = None,
        confidence_level: float = 0.95,
        **predictors: Any,
    ) -> Table:
        """The mean and its interval, at the given predictors or else at the fitted rows.

        >>> linear_fit.predict(conc=[0, 2, 4])
        """
        return self._means(data, predictors, method, confidence_level)

    def _covariance_and_df(self, standard: np.ndarray, method: str) -> tuple[np.ndarray, Any]:
        return self.solution.covariance, self.n_rows - len(self.model.terms)

    def _profile_root(self, level: float, df: float) -> float:
        """With this, the profile interval of a linear term is exactly its t interval."""
        return float(np.sqrt(df * np.log1p(critical_value(level, df) ** 2 / df)))

    def _title(self) -> str:
        return "Least squares" if self.model.codings.formula.curve else "Linear regression"

    def _remarks(self) -> list[str | Table]:
        return [f"Residual SD {number(self.model.sigma)}.", *super()._remarks()]
