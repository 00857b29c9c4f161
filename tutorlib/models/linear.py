"""Models of a measurement: y = x′β + z′b + ε, with ε ~ N(0, σ²)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import Seed, checked, finite_number, generator
from tutorlib.errors import TutorlibError
from tutorlib.formulas.design import Design, build_design
from tutorlib.formulas.formula import Formula
from tutorlib.formulas.grouping import nesting_of, require_groups
from tutorlib.formulas.limits import check_cells
from tutorlib.formulas.points import Points, takes_predictors, unquoted
from tutorlib.formulas.random_terms import group_name
from tutorlib.models.base import Model
from tutorlib.models.crossing import exposure_of_model, solved_for
from tutorlib.models.mixed import MixedModel
from tutorlib.numerics.groups import Nesting
from tutorlib.numerics.linear_mixed.rows import residual_loglik
from tutorlib.numerics.links import LOG_ROOT_TWO_PI
from tutorlib.tables.columns import as_table


def check_ed50_is_fixed(formula: Formula) -> None:
    if formula.curve and formula.ed50_varies:
        raise TutorlibError(
            "A random ED50 is for the binary mixed model. For a measurement, let Emax vary "
            f"instead: (1 + {formula.curve.text} | {group_name(formula.group)})."
        )


@checked
class NormalModel(Model):
    sigma: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ed50_is_fixed(self.codings.formula)
        self._store("sigma", finite_number("sigma", self.sigma))
        if self.sigma <= 0:
            raise TutorlibError(f"The residual SD must be positive, but sigma is {self.sigma:g}.")

    def _spread_parameters(self) -> dict[str, float]:
        return super()._spread_parameters() | {"sigma": self.sigma}

    def _spread_arguments(self, named: Mapping[str, float]) -> dict[str, Any]:
        return super()._spread_arguments(named) | {"sigma": named["sigma"]}

    @property
    def family(self) -> str:
        return "normal"

    def simulate(self, design: Any, rng: Seed = None) -> pd.DataFrame:
        """A copy of `design` with a simulated outcome.

        Returns a DataFrame.

        >>> mixed_model.simulate(visits, rng=1)
        """
        table, draws = as_table(design), generator(rng)
        mean = self._draw_linear_predictor(table, draws)
        return self._with_outcome(table, self.draw_outcomes(mean, None, draws))

    @takes_predictors
    def exposure_for(self, mean: float, exposure: str | None = None, **others: Any) -> float:
        """The value of the predictor `exposure` at which the mean outcome reaches `mean`.

        mean: the target, in the outcome's units.
        exposure: the predictor to solve for. It can be left out if it is the only one.
        others: a value for each other predictor.

        Returns a number, which is negative only if no other will do. In a mixed model, the curve
        is the population's.

        >>> mixed_model.exposure_for(5, "conc")
        """
        target, where = finite_number("mean", mean), solved_for(self.predictors, exposure, others)
        return exposure_of_model(self.linear_predictor, target, f"a mean of {target:g}", *where)

    def sampler(self, design: Design, rng: np.random.Generator) -> Callable[[int], np.ndarray]:
        """The outcomes are less any offset, as the linear kernels take them."""
        return super().sampler(replace(design, offset=0 * design.offset), rng)

    def draw_outcomes(self, eta: np.ndarray, trials: Any, rng: np.random.Generator) -> np.ndarray:
        """Random measurements around these means. `trials` is for binary models."""
        return eta + self.sigma * rng.standard_normal(eta.shape)

    def _observed(self, data: Any, by_subject: bool = True) -> Design:
        return build_design(
            self.codings.formula, data, binary=False, codings=self.codings, by_subject=by_subject
        )

    def _independent_loglik(self, residuals: np.ndarray) -> float:
        constant = len(residuals) * (LOG_ROOT_TWO_PI + np.log(self.sigma))
        return float(-0.5 * np.sum((residuals / self.sigma) ** 2) - constant)


@checked
@dataclass(frozen=True, eq=False, repr=False)
class LinearModel(NormalModel):
    """Ordinary linear regression, which treats every row as independent.

    >>> tl.LinearModel("y ~ conc", beta=[0, 2], sigma=3)
    """

    sigma: float = field(kw_only=True)

    @takes_predictors
    def predict(self, data: Any = None, **predictors: Any) -> Any:
        """The mean, x′β.

        >>> linear_fit.model.predict(conc=[0, 2, 4])
        """
        return self.linear_predictor(data, **predictors)

    def loglik(self, data: Any) -> float:
        """The log-likelihood of independent, normal measurements.

        >>> linear_fit.model.loglik(measurements)
        """
        rows = self._observed(data)
        return self._independent_loglik(rows.y - rows.fixed_part(self.beta))


@checked
@dataclass(frozen=True, eq=False, repr=False)
class LinearMixedModel(NormalModel, MixedModel):
    """y_ij = x_ij′β + z_ij′b_i + ε_ij, with b_i ~ N(0, Ω) and ε_ij ~ N(0, σ²).

    >>> tl.LinearMixedModel("y ~ conc + (1 + conc | id)", beta=[0, 2], sd=[4, 1], sigma=3)
    """

    sigma: float = field(kw_only=True)

    @takes_predictors
    def typical(self, data: Any = None, **predictors: Any) -> Any:
        """The mean for a subject whose random effects are zero.

        >>> mixed_model.typical(conc=[0, 2, 4])
        """
        return self.linear_predictor(data, **predictors)

    @takes_predictors
    def population(self, data: Any = None, **predictors: Any) -> Any:
        """The mean over all subjects. The model is linear, so this equals `typical`.

        >>> mixed_model.population(conc=[0, 2, 4])
        """
        return self.linear_predictor(data, **predictors)

    @takes_predictors
    def subject(self, effects: Any, data: Any = None, **predictors: Any) -> Any:
        """The mean for a subject with these random effects, or one row for each of several.

        >>> mixed_model.subject([3, -0.5], conc=[0, 2, 4])
        """
        return self.subject_linear_predictor(effects, data, **predictors)

    @takes_predictors
    def variance(self, data: Any = None, **predictors: Any) -> Any:
        """Var(y | x) = τ0² + 2 x τ01 + x² τ1² + σ², for one measurement on a new subject.

        An inner level adds its own variance.

        >>> mixed_model.variance(conc=[0, 2, 4])
        """
        return self.random_variance(data, **predictors) + self.sigma**2

    @takes_predictors
    def subject_covariance(self, data: Any = None, **predictors: Any) -> np.ndarray:
        """Z Ω Z′ + σ² I: the covariance matrix of one subject's measurements at these points.

        With an inner level, also give its column: rows of one occasion share its variance.

        Returns a square array, with a row and a column for each point.

        >>> mixed_model.subject_covariance(conc=[0, 2, 4])
        """
        formula = self.codings.formula
        inner = tuple(name for name in formula.inner if name not in formula.group)
        if inner:
            given = unquoted(predictors, self.predictors)
            data = as_table(given if data is None else {**dict(as_table(data).items()), **given})
            predictors = {}
        points = Points.gather(self.codings, data, predictors, formula.random_variables)
        check_cells(points.size, points.size, "The covariance matrix")
        Z = points.random_columns(self.beta)
        covariance = Z @ self.covariance @ Z.T + self.sigma**2 * np.eye(len(Z))
        if inner:
            require_groups(data, inner)
            codes = nesting_of(data, inner, ())[0].subjects.codes
            covariance += (self.inner_sd or 0) ** 2 * np.equal.outer(codes, codes)
        return covariance

    def conditional_likelihood(self, effects: Any, data: Any) -> float:
        """The density of one subject's measurements, given that subject's random effects.

        Its occasions' own intercepts, if it has any, are averaged over.

        >>> mixed_model.conditional_likelihood([3, -0.5], measurements[measurements.id == 3])
        """
        rows = self._observed(data, self._names_subjects(data))
        b = self._one_subjects_effects(effects, rows)
        residuals = rows.y - rows.with_effects(self.beta, b[:, None])
        return float(np.exp(self._loglik_of(residuals, 0 * rows.Z, rows.nesting)))

    def integrated_likelihood(self, data: Any) -> float:
        """The density of the measurements, averaged over the random effects.

        >>> mixed_model.integrated_likelihood(measurements[measurements.id == 3])
        """
        return float(np.exp(self.loglik(data)))

    def loglik(self, data: Any) -> float:
        """The log of `integrated_likelihood`. Data without the subject column are one subject.

        >>> mixed_model.loglik(measurements)
        """
        rows = self._observed(data, self._names_subjects(data))
        residuals = rows.y - rows.fixed_part(self.beta)
        return self._loglik_of(residuals, rows.random_columns(self.beta), rows.nesting)

    def _loglik_of(self, residuals: np.ndarray, Z: np.ndarray, nesting: Nesting) -> float:
        a, inner = Z @ self.covariance_root / self.sigma, (self.inner_sd or 0) / self.sigma
        standard = residual_loglik(residuals / self.sigma, a.T, inner, nesting)
        return standard - len(residuals) * float(np.log(self.sigma))
