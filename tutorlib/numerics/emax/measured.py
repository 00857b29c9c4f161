"""Emax curves for a measurement: by least squares, and in the linear mixed model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from tutorlib.numerics.binary_mixed.blocks import Merging
from tutorlib.numerics.columns import combined, projected
from tutorlib.numerics.emax.curve import Bendable, Orthonormal, height_slopes
from tutorlib.numerics.emax.problem import Problem
from tutorlib.numerics.emax.span import Span, ends
from tutorlib.numerics.least_squares import PlainRows
from tutorlib.numerics.linear_mixed.rows import MeasuredRows
from tutorlib.numerics.linear_mixed.search import by_moments, highest_peak
from tutorlib.numerics.linear_mixed.solver import estimates_at
from tutorlib.numerics.newton import Objective
from tutorlib.numerics.solution import Estimates


@dataclass(frozen=True, eq=False)
class LeastSquaresProblem(Problem):
    """β and σ have closed forms, so v is empty.

    A run of m equal rows is one row, √m times its mean. A last row, whose columns are zero, holds
    the root of the sum of squares within the runs.
    """

    rows: PlainRows
    merging: Merging

    climbs_in_all = False

    @classmethod
    def of(
        cls, span: Span, log_x: np.ndarray, X: Bendable, y: np.ndarray, df: int, merging: Merging
    ) -> Self:
        """`log_x` and X have a row for each run, and y (n,) is whole."""
        X = X._replace(bare=np.pad(X.bare * np.sqrt(merging.runs.lengths), [(0, 0), (0, 1)]))
        empty = cls(span, np.append(log_x, 0), X, None, PlainRows(X.bare, y, df), merging)
        return empty.with_outcomes(y[None])

    def with_outcomes(self, y: np.ndarray) -> Self:
        runs, y = self.merging.runs, y.take(self.merging.order, axis=1)
        means = runs.sum(y) / runs.lengths
        within = np.linalg.norm(y - runs.spread(means), axis=1)
        return super().with_outcomes(np.column_stack([means * np.sqrt(runs.lengths), within]))

    def start(self) -> np.ndarray:
        return np.zeros((1, 0))

    @cached_property
    def _variance(self) -> float:
        """About the middle curve, to put the sum of squares on the scale of ℓ."""
        return float(self.held(self.span.middle)[0].solved[1][0] / self.rows.df) or 1.0

    def held_objective(self, rows: PlainRows, w: np.ndarray) -> Objective:
        # Unlike its logarithm, the sum of squares is smooth even where the fit is nearly exact.
        residuals = rows.y - combined(projected(rows.y, rows.X) / len(self.log_x), rows.X)
        value = -np.vecdot(residuals, residuals) / (2 * self._variance)
        return lambda v, which: (value[which], v, v[:, None, :][:, :0])

    def held_slope(
        self, rows: PlainRows, w: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return rows.slope(x)

    def held_estimates(self, rows: PlainRows, v: np.ndarray) -> Estimates:
        return rows.estimates()


@dataclass(frozen=True, eq=False)
class LinearMixedProblem(Problem):
    """v is θ. The shape is always by maximum likelihood, as REML cannot compare two shapes."""

    rows: MeasuredRows
    reml: bool

    rows_are_grouped = True
    climbs_in_all = False

    def start(self) -> np.ndarray:
        return by_moments(self.held(self.span.middle)[0])

    def held_objective(self, rows: MeasuredRows, w: np.ndarray) -> Objective:
        return partial(rows.profiled, reml=False)

    def held_slope(
        self, rows: MeasuredRows, w: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return rows.full_loglik(x, reml=False)

    def held_estimates(self, rows: MeasuredRows, v: np.ndarray) -> Estimates:
        return estimates_at(rows, v, reml=False)[0]

    def settled(self, x: np.ndarray) -> tuple[Self, np.ndarray]:
        w, theta = np.split(x, [self.span.r], axis=1)
        return self, highest_peak(self.held(w)[0], False, theta)[0].x

    def reported(self, estimates: Estimates) -> Estimates:
        if not self.reml:
            return estimates
        x, r = np.hstack([estimates.beta, estimates.theta]), self.span.r
        found = Estimates(*self.each(x, np.arange(len(x)), self._restricted))
        beta = np.hstack([x[:, :r], found.beta])
        return found._replace(beta=beta, succeeded=found.succeeded & estimates.succeeded)

    def _restricted(self, rows: MeasuredRows, w: np.ndarray, x: np.ndarray) -> Estimates:
        """θ and σ by REML, with a fixed effect for each shape parameter; and β given those."""
        beta, theta = np.split(x, [len(rows.X)], axis=1)
        start, at_an_end = rows.structure.off_boundary(theta), ends(w).any(axis=1)
        both = []
        # At an end of its range, the shape is not free to follow the residuals.
        for each in (replace(rows, X=self._tangent(w, beta)), rows)[: 1 + at_an_end.any()]:
            optimum = highest_peak(each, True, start)[0]
            both.append(
                estimates_at(each, optimum.x, True)[0]._replace(succeeded=optimum.converged)
            )
        for free, held in zip(both[0][1:], both[-1][1:], strict=True):
            free[at_an_end] = held[at_an_end]
        return both[0]._replace(beta=estimates_at(rows, both[0].theta, True)[0].beta)

    def _tangent(self, w: np.ndarray, beta: np.ndarray) -> np.ndarray:
        """Orthonormal columns that span ∂η/∂(β, shape)."""
        X = self.orthonormal(w)[0]
        emax = combined(np.linalg.solve(X.R, beta[..., None])[..., 0] * self.X.bent, self.X.bare)
        slopes = emax * height_slopes(self.log_x, self.span.shape(w))
        return Orthonormal.of(np.concatenate([X.Q, slopes])).Q
