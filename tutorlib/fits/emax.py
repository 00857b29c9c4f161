"""Fitting a formula that has an Emax curve in it, for each of the four models.

The search is in `numerics/emax`. Standard errors and degrees of freedom then come from the tangent
model: the linear one whose columns are ∂η/∂β at the estimate, with one for each shape parameter.
Its offset is the fitted curve, so its own coefficients are zero.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.fits.identifiability import (
    check_bend,
    check_binary,
    check_exposures,
    checked_measurements,
)
from tutorlib.fits.scaling import CurvedScaling, RandomPart, Scaling, Solved
from tutorlib.fits.separation import ordinary_solution
from tutorlib.formulas.design import Design
from tutorlib.models.binary_mixed import show_integration
from tutorlib.models.linear import check_ed50_is_fixed
from tutorlib.numerics.binary_mixed.blocks import CountedRows
from tutorlib.numerics.binary_mixed.likelihood import Likelihood
from tutorlib.numerics.binary_mixed.search import Climber
from tutorlib.numerics.binary_mixed.solver import BinaryMixedSolution
from tutorlib.numerics.emax.binary import (
    BinaryMixedProblem,
    LogisticProblem,
    certain_placebo_rate,
    without_certain_placebo,
)
from tutorlib.numerics.emax.curve import Bendable, Orthonormal
from tutorlib.numerics.emax.measured import LeastSquaresProblem, LinearMixedProblem
from tutorlib.numerics.emax.problem import Problem
from tutorlib.numerics.emax.search import CurvedSolution, solve_curve
from tutorlib.numerics.emax.span import Span, ends
from tutorlib.numerics.least_squares import LeastSquaresSolution, PlainRows, check_inexact
from tutorlib.numerics.linear_mixed.solver import LinearMixedSolution
from tutorlib.numerics.links import Link
from tutorlib.numerics.logistic.likelihood import BinaryRows
from tutorlib.numerics.logistic.solver import LogisticSolution
from tutorlib.numerics.newton import ONLY, covariance_from, with_differences
from tutorlib.numerics.standardise import Standardised
from tutorlib.progress_bar import with_progress

CERTAIN = 12.0  # on the link scale: a fitted probability this near 0 or 1 suggests separation


def linear_curve(design: Design) -> Solved:
    span, _, _ = _checked(design)
    y = design.y - design.offset
    df, merged = len(y) - len(design.codings.terms), _merged(design, design.Z)
    check_inexact(df, np.inf, y)
    log_x, X, _ = _bendable(design, merged)
    curve = _solve(design, LeastSquaresProblem.of(span, log_x, X, y, df, merged.merging))
    beta, scaling = _estimated(design, curve, None)
    residuals = design.y - design.fixed_part(beta)
    check_inexact(df, 1e-8 * residuals @ residuals, y)  # a search leaves more than rounding
    tangent = PlainRows(scaling.fixed.columns, residuals[None], df)
    return Solved(beta, scaling, LeastSquaresSolution.at(tangent, _on_tangent(curve)))


def linear_mixed_curve(design: Design, reml: bool) -> Solved:
    check_ed50_is_fixed(design.codings.formula)
    span, _, scaling = _checked(design)
    fixed, random = scaling.fixed, scaling.random
    assert random is not None
    rows = checked_measurements(design, fixed.columns, random.columns, random.structure)
    curve = _solve(design, LinearMixedProblem(span, *_bendable(design, None), rows, reml))
    return linear_mixed_at(design, curve, random)


def linear_mixed_at(design: Design, curve: CurvedSolution, random: RandomPart) -> Solved:
    problem: Any = curve.problem
    beta, scaling = _estimated(design, curve, random)
    assert scaling.random is not None
    residuals = (design.y - design.fixed_part(beta))[None]
    rows = replace(problem.rows, X=scaling.fixed.columns, Z=scaling.random.columns, y=residuals)
    solution = LinearMixedSolution.at(rows, _on_tangent(curve), curve.height, problem.reml)
    return Solved(beta, scaling, solution)


def logistic_curve(design: Design, link: Link) -> Solved:
    span, _, _ = _checked(design)
    rows = _merged(design, design.Z)
    curve = _solve(
        design, without_certain_placebo(LogisticProblem(span, *_bendable(design, rows), rows, link))
    )
    beta, scaling = _binary_estimates(design, curve, None, link)
    eta, n = design.fixed_part(beta), len(design.y)
    tangent = BinaryRows(scaling.fixed.columns, design.y[None], design.trials[None], link, eta)
    loglik, unit = curve.height + rows.merging.constant, np.eye(len(beta))
    solution = LogisticSolution(
        _on_tangent(curve), loglik, unit / n, -n * unit, tangent, False, design.X
    )
    return Solved(beta, scaling, solution)


def binary_mixed_curve(design: Design, link: Link, nodes: int | None) -> Solved:
    span, held, scaling = _checked(design)
    random = scaling.random
    assert random is not None
    check_binary(design, _merged(held, random.columns.T), random.structure)
    _check_not_separated(design, span, span.middle, link)
    varies = design.codings.formula.ed50_varies
    if varies:  # the effect is on log ED50, which has no units
        random = RandomPart(design.Z.T, np.eye(len(random.A)), random.structure)
    rows = _merged(design, design.Z if design.codings.bent_random.any() else random.columns.T)
    problem = BinaryMixedProblem(
        span, *_bendable(design, rows), rows, link, random.structure, varies, nodes
    )
    try:
        curve = _solve(design, without_certain_placebo(problem))
    except (ConvergenceError, np.linalg.LinAlgError) as error:  # SDs that run off can overflow
        raise ConvergenceError(_why_no_peak(design) or str(error)) from None
    beta, scaling = _binary_estimates(design, curve, random, link)
    return Solved(beta, scaling, _binary_mixed_tangent(design, curve, scaling, beta))


def _why_no_peak(design: Design) -> str:
    """The cause of a failed binary mixed fit, where the curve's own random effects explain it."""
    if design.codings.formula.ed50_varies:
        return (
            "The SD of log ED50 has no estimate that the search could reach. That happens when "
            "subjects differ in their plateau, or the doses miss the rise. Let Emax vary instead, "
            "as in (1 + emax(dose) | id), or use (1 | id)."
        )
    assert design.log_exposure is not None
    rate = certain_placebo_rate(design.log_exposure, design.y, design.trials)
    if design.codings.bent_random.any() and rate is not None:
        return (
            "Every outcome on placebo is the same, so the data cannot show how subjects differ "
            "there, apart from how their Emax does. Use (1 | id), or two bars for no correlation."
        )
    return ""


def _checked(design: Design) -> tuple[Span, Design, Scaling]:
    """The shapes to search, and the linear model at the middle one, if the data can support it."""
    check_exposures(design)
    assert design.log_exposure is not None
    r = len(design.codings.terms) - design.X.shape[1]
    span = Span.of(design.log_exposure, r, design.codings.formula.ed50_varies)
    middle = span.shape(span.middle)[0]
    held = design.with_shape_held(middle)
    scaling = Scaling.of(held)
    check_bend(design, middle)
    return span, held, scaling


def _merged(design: Design, Z: np.ndarray) -> CountedRows:
    """Rows are equal only if their exposures are."""
    exposure = [] if design.log_exposure is None else [np.exp(design.log_exposure)]
    X = np.column_stack([design.X, *exposure])
    X /= np.abs(X).max(axis=0)
    rows = CountedRows.collapse(X, Z, design.offset, design.y, design.trials, design.nesting)
    return replace(rows, X=rows.X[: design.X.shape[1]])


def _bendable(design: Design, merged: CountedRows | None) -> tuple[np.ndarray, Bendable, Any]:
    """The exposures, X and any bent Z, for the rows that the kernel has."""
    assert design.log_exposure is not None
    codings, kept = design.codings, slice(None) if merged is None else merged.merging.kept
    X, Z = Bendable(design.X[kept].T, codings.bent), None
    if codings.random and codings.bent_random.any():
        Z = Bendable(design.Z[kept].T, codings.bent_random, codings.random.blocks)
    return design.log_exposure[kept], X, Z


def _solve(design: Design, problem: Problem) -> CurvedSolution:
    return solve_curve(
        problem, len(design.y), partial(with_progress, description="Searching for ED50")
    )


def _on_tangent(curve: CurvedSolution) -> Any:
    return curve.estimate._replace(beta=0 * curve.estimate.beta)


def _estimated(
    design: Design, curve: CurvedSolution, random: RandomPart | None, link: Link | None = None
) -> tuple[np.ndarray, CurvedScaling]:
    """β in the data's units, and the tangent model's columns, standardised by their weights."""
    (beta,), A_random = CurvedScaling.in_data_units(curve.problem, curve.estimate.beta)
    if random and A_random is not None:
        columns = (design.random_columns(beta) @ A_random[0]).T
        random = RandomPart(columns, A_random[0], random.structure)
    weight = design.trials * link.information(design.fixed_part(beta)) if link else np.ones(1)
    root = np.sqrt(np.maximum(weight, 1e-30))
    Q, R, _ = Orthonormal.of((design.gradient(beta).T * root)[:, None])
    fixed = Standardised(Q[:, 0] / root, np.linalg.inv(R[0]))
    return beta, CurvedScaling(fixed, random, curve, weight)


def _binary_estimates(
    design: Design, curve: CurvedSolution, random: RandomPart | None, link: Link
) -> tuple[np.ndarray, CurvedScaling]:
    beta, scaling = _estimated(design, curve, random, link)
    if np.abs(design.fixed_part(beta)).max() > CERTAIN / (1 if link.name == "logit" else 3):
        _check_not_separated(design, curve.problem.span, curve.w, link)
    return beta, scaling


def _check_not_separated(design: Design, span: Span, w: np.ndarray, link: Link) -> None:
    """Near w. At an end of its range, the curve is a step, which only seems to separate them."""
    held = design.with_shape_held(span.shape(span.inward(w, t=0.02, hill=3))[0])
    columns = Orthonormal.of(held.X.T[:, None]).Q[:, 0]
    rows = BinaryRows(columns, design.y[None], design.trials[None], link, design.offset)
    remedy = "Report that. For a finite estimate, use a line or log(x + 1), with firth=True."
    ordinary_solution(rows, held.X, design, remedy)


def _binary_mixed_tangent(
    design: Design, curve: CurvedSolution, scaling: CurvedScaling, beta: np.ndarray
) -> BinaryMixedSolution:
    problem: Any = curve.problem
    assert scaling.random is not None
    X, Z, eta = scaling.fixed.columns.T, scaling.random.columns.T, design.fixed_part(beta)
    estimate, structure = _on_tangent(curve), problem.structure
    if problem.ed50_varies:  # each subject's tangent is at its own most likely effects
        effects = problem.likeliest_effects(curve.x)[:, design.subjects.codes]
        X, Z = (
            design.gradient(beta, effects) @ scaling.fixed.A,
            design.random_columns(beta, effects),
        )
        eta = design.with_effects(beta, effects) - np.vecdot(Z, effects.T)
    # Where an outcome is all but certain, a row's columns are huge and it tells nothing.
    X = X.clip(-1e3, 1e3)
    rows = CountedRows.collapse(X, Z, eta, design.y, design.trials, design.nesting)
    if problem.ed50_varies and not ends(curve.w).any():
        hessian = scaling.on_tangent(with_differences(problem.slope, 1e-4)(curve.x, ONLY)[2][0])
    else:
        climber = Climber(Likelihood(rows, problem.link, problem.nodes), structure)
        x = np.hstack([estimate.beta, estimate.theta])
        hessian = with_differences(climber.slope, 1e-4)(x, ONLY)[2][0]
    hessian[range(len(beta)), range(len(beta))] -= 1e-6  # so that no direction counts as known
    return BinaryMixedSolution(
        estimate,
        curve.height + problem.rows.merging.constant,
        covariance_from(hessian)[: len(beta), : len(beta)],
        hessian,
        np.zeros((0, len(hessian))),
        rows,
        problem.link,
        structure,
        problem.nodes,
        show_integration,
    )
