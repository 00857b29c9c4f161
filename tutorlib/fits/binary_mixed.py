"""Fitting the binary mixed model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tutorlib.checks import checked, whole_number
from tutorlib.fits.binary import (
    bounded_difference,
    check_both_outcomes,
)
from tutorlib.fits.binary_averaging import BinaryAveragingFit
from tutorlib.fits.emax import binary_mixed_curve
from tutorlib.fits.identifiability import check_binary
from tutorlib.fits.inference import Inference, quadratic_forms
from tutorlib.fits.mixed import MixedFit
from tutorlib.fits.scaling import CurvedScaling, Scaling, Solved
from tutorlib.fits.separation import ordinary_solution
from tutorlib.formulas.design import Design, build_design
from tutorlib.formulas.formula import parse_formula
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.base import check_random_term
from tutorlib.models.binary_mixed import BinaryMixedModel, show_integration
from tutorlib.models.random_ed50 import over_ed50, population_probability
from tutorlib.numerics.binary_mixed.blocks import CountedRows
from tutorlib.numerics.binary_mixed.solver import BinaryMixedSolution, solve_binary_mixed
from tutorlib.numerics.links import Link, link_named
from tutorlib.numerics.quadrature import MOST_NODES
from tutorlib.results import Estimate, Table, count


@checked
def fit_binary_mixed(
    formula: str,
    data: Any,
    *,
    nodes: int | None = None,
    link: str = "logit",
    trials: str | int | None = None,
    event: Any = None,
) -> BinaryMixedFit:
    """Fit a binary mixed model by maximum likelihood, with adaptive Gauss-Hermite quadrature.

    formula: its random terms are as in `fit_linear_mixed`, and its outcome as in `fit_logistic`.
    nodes: how many for each random effect, and 1 is the Laplace approximation. By default the count
        rises until the log-likelihood is within 0.001 of the exact integral.

    Returns a `BinaryMixedFit`.

    >>> tl.fit_binary_mixed("y ~ conc + (1 | id)", responses).summary()
    """
    parsed = parse_formula(formula, data, trials)
    check_random_term(parsed, mixed=True)
    nodes = None if nodes is None else whole_number("nodes", nodes, MOST_NODES)
    design = build_design(parsed, data, binary=True, trials=trials, event=event)
    return fit_binary_mixed_design(design, link, nodes)


def fit_binary_mixed_design(design: Design, link: str, nodes: int | None = None) -> BinaryMixedFit:
    functions = link_named(link)
    check_both_outcomes(design)
    solve = binary_mixed_curve if design.codings.formula.curve else _solve
    beta, scaling, solution = solve(design, functions, nodes)
    assert scaling.random is not None
    spread, codings = scaling.random.arguments(solution.estimate), design.codings
    model = BinaryMixedModel(codings.formula.text, beta, link=link, codings=codings, **spread)
    return BinaryMixedFit(model, design, scaling, solution)


def _solve(design: Design, link: Link, nodes: int | None) -> Solved:
    scaling = Scaling.of(design)
    fixed, random = scaling.fixed, scaling.random
    assert random is not None
    rows = CountedRows.collapse(
        fixed.columns.T, random.columns.T, design.offset, design.y, design.trials, design.nesting
    )
    ordinary = ordinary_solution(
        rows.independent(link),
        design.X[rows.merging.kept],
        design,
        "Random effects do not cure that. Drop or merge the term, or leave out the random term and "
        "use fit_logistic(firth=True).",
    )
    check_binary(design, rows, random.structure)
    return scaling.solved(
        solve_binary_mixed(rows, link, random.structure, ordinary.beta, nodes, show_integration)
    )


@checked
@dataclass(frozen=True, eq=False, repr=False)
class BinaryMixedFit(MixedFit, BinaryAveragingFit):
    """The result of `fit_binary_mixed`. Standard errors come from the Hessian in all parameters."""

    model: BinaryMixedModel
    solution: BinaryMixedSolution

    @property
    def nodes(self) -> int:
        """The number of adaptive nodes for each random effect."""
        return self.solution.nodes

    @cached_property
    def integrates_exactly(self) -> bool:
        """Whether `loglik` is within 0.001 of the exact integral, as it is by default."""
        if isinstance(self.scaling, CurvedScaling):
            curve: Any = self.scaling.curve
            return curve.problem.is_exact(curve.x, self.loglik)
        return self.solution.integrates_exactly()

    @takes_predictors
    def typical(
        self, data: Any = None, *, confidence_level: float = 0.95, **predictors: Any
    ) -> Table:
        """The probability for a subject whose random effects are zero, with its interval.

        >>> binary_fit.typical(conc=[0, 2, 4])
        """
        points = self._points(data, predictors)
        return self._probabilities(points, self._predicted(points, "wald", confidence_level))

    @takes_predictors
    def subject(
        self, subject: Any, data: Any = None, *, confidence_level: float = 0.95, **predictors: Any
    ) -> Table:
        """The probability for one subject of the study, allowing for error in its effects and β.

        >>> binary_fit.subject(3, conc=[0, 2, 4])
        """
        points = Points.gather(self.model.codings, data, predictors)
        eta, contrast, unknown = self._for_subject(subject, points)
        variance = quadratic_forms(contrast, self.solution.covariance) + unknown
        return self._probabilities(points, Inference.wald(eta, variance, np.inf, confidence_level))

    @takes_predictors
    def population(
        self, data: Any = None, *, confidence_level: float = 0.95, **predictors: Any
    ) -> Table:
        """The probability averaged over subjects, allowing for error in β and in Ω.

        >>> binary_fit.population(conc=[0, 2, 4])
        """
        points = self._points(data, predictors, random=True)
        return self._probabilities(points, self._mean_eta(points, confidence_level))

    @takes_predictors
    def population_risk_difference(
        self, values: Any = None, /, *, confidence_level: float = 0.95, **predictors: Any
    ) -> Estimate:
        """The population probability at the second of two values less that at the first.

        >>> binary_fit.population_risk_difference(conc=(0, 4))
        """
        pair = Points.pair(self.model.codings, values, predictors)
        eta, gradient = self._population_eta(pair)
        gradient = np.diff(gradient * self._link.density(eta)[:, None], axis=0)
        variance = quadratic_forms(gradient, self.solution.full_covariance)
        difference = np.diff(self._link.probability(eta))
        found = Inference.wald(difference, variance, np.inf, confidence_level)
        return bounded_difference(found, pair, confidence_level)

    def _population_eta(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """F⁻¹ of the population probability, and its gradient in the standardised (β, θ)."""
        beta, A = self.model.beta, self.scaling.fixed.A
        if self.model.codings.formula.ed50_varies:
            return self._over_ed50(points)
        X, Z = points.gradient(beta) @ A, points.random_columns(beta) @ self.random.A
        return self.solution.population_eta(points.fixed_part(beta), X, Z)

    def _over_ed50(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        beta, link, theta, step = self.model.beta, self._link, self.solution.estimate.theta, 1e-4

        def probability(theta: np.ndarray) -> np.ndarray:
            (root,) = self.random.roots(theta)
            return population_probability(points, link, beta, root @ root.T)

        in_beta: Any = 0
        for run in over_ed50(points, beta, self.model.covariance):
            by_eta = (run.probability(link, step) - run.probability(link, -step)) / (2 * step)
            slopes = points.gradient(beta, run.effects) @ self.scaling.fixed.A
            in_beta = in_beta + np.einsum("k,kn,knp->np", run.weights, by_eta, slopes)
        moves = step * np.eye(theta.shape[1])
        in_theta = [
            (probability(theta + by) - probability(theta - by)) / (2 * step) for by in moves
        ]
        p = probability(theta)
        eta = link.quantile(p.clip(1e-12, 1 - 1e-12))
        gradient = np.column_stack([in_beta, *in_theta]) / link.density(eta)[:, None]
        # Where the outcome is all but certain, the sums have no digits left. The typical η has.
        lost = np.minimum(p, 1 - p) < 1e-12
        eta[lost], gradient[lost] = points.fixed_part(beta)[lost], 0
        gradient[lost, : len(beta)] = points.gradient(beta)[lost] @ self.scaling.fixed.A
        return eta, gradient

    def _mean_eta(self, points: Points, level: float) -> Inference:
        eta, gradient = self._population_eta(points)
        variance = quadratic_forms(gradient, self.solution.full_covariance)
        return Inference.wald(eta, variance, np.inf, level)

    @property
    def _population_covariance(self) -> np.ndarray:
        return self.solution.full_covariance

    def _title(self) -> str:
        return f"Binary mixed model, {self.model.link} link"

    def _description(self) -> list[str]:
        rule = f"Adaptive quadrature with {count(self.nodes, 'node')} for each random effect."
        rule = "Laplace approximation (1 node)." if self.nodes == 1 else rule
        return [*super()._description(), self._event_sentence(), rule]
