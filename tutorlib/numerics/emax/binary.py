"""Emax curves for a binary outcome: independent, with random effects, or with a random ED50."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from tutorlib.numerics.binary_mixed.blocks import CountedRows
from tutorlib.numerics.binary_mixed.likelihood import Likelihood
from tutorlib.numerics.binary_mixed.random_ed50 import RandomEd50Likelihood
from tutorlib.numerics.binary_mixed.search import (
    PILOT_NODES,
    RUNAWAY,
    Climber,
    highest_peak,
    pilot_fit,
)
from tutorlib.numerics.binary_mixed.solver import estimates_of
from tutorlib.numerics.emax.curve import LOG_OF_ZERO, height, hill_power, log_odds
from tutorlib.numerics.emax.problem import Problem
from tutorlib.numerics.links import Link
from tutorlib.numerics.logistic.likelihood import BinaryRows
from tutorlib.numerics.newton import ONLY, Objective, Optimum, maximise
from tutorlib.numerics.random_structure import RandomStructure
from tutorlib.numerics.solution import Estimates

Binary = TypeVar("Binary", "LogisticProblem", "BinaryMixedProblem")


def certain_placebo_rate(log_x: np.ndarray, y: np.ndarray, trials: np.ndarray) -> int | None:
    """0 if no one on placebo has the event, and 1 if everyone has."""
    rates = set((y / trials)[log_x == LOG_OF_ZERO])
    return int(*rates) if rates in ({0}, {1}) else None


def without_certain_placebo(problem: Binary) -> Binary:
    """The same problem, with columns that stay well scaled when no one on placebo has the event.

    The best curve may then have ED50 at zero and placebo's η at −∞, while the other rows' η stay
    finite. Columns that are orthonormal over those rows alone keep finite coefficients.
    """
    rows, dosed = problem.rows, problem.log_x > LOG_OF_ZERO
    rate = certain_placebo_rate(problem.log_x, rows.y[0], rows.trials)
    if rate is None or dosed.sum() < len(problem.X.bare):
        return problem
    X = problem.X._replace(counted=dosed)
    Q, _, independent = X.at(height(problem.log_x, problem.span.shape(problem.span.step)))
    y, trials = rows.y[:, dosed], rows.trials[None, dosed]
    others = BinaryRows(Q[:, 0, dosed], y, trials, problem.link, rows.offset[dosed])
    eta = maximise(others.loglik, others.start(), most_steps=30).x[0] @ Q[:, 0, ~dosed]
    runs_off = independent[0] and ((2 * rate - 1) * eta > 1e3).all()
    return replace(problem, X=X) if runs_off else problem


@dataclass(frozen=True, eq=False)
class LogisticProblem(Problem):
    """v is β. Equal rows are merged, so a trial with a few doses has a few rows."""

    rows: CountedRows
    link: Link
    totals: np.ndarray | None = None  # (replicates, n), where each resamples the participants

    scan_tolerance = 1e-9  # with no event on placebo, a rough climb stops on a shelf below the peak
    reach = np.inf
    most_steps = 200

    def with_outcomes(self, y: np.ndarray, trials: np.ndarray | None = None) -> Self:
        totals = None if trials is None else self.rows.recounted(trials).y
        return replace(self, rows=self.rows.recounted(y), totals=totals)

    def _replicates(self, which: np.ndarray) -> CountedRows:
        rows = super()._replicates(which)
        return rows if self.totals is None else replace(rows, trials=self.totals[which])

    def start(self) -> np.ndarray:
        rows = self.held(self.span.middle)[0].independent(self.link)
        return maximise(rows.loglik, rows.start(), 1, most_steps=3).x

    def held_objective(self, rows: CountedRows, w: np.ndarray) -> Objective:
        return rows.independent(self.link).loglik

    def held_estimates(self, rows: CountedRows, v: np.ndarray) -> Estimates:
        return Estimates.of_beta(v.copy(), ~rows.independent(self.link).is_certain(v))


@dataclass(frozen=True, eq=False)
class BinaryMixedProblem(Problem):
    """v is (β, θ). The search begins with a cheap rule, and `settled` moves to the wanted one."""

    rows: CountedRows
    link: Link
    structure: RandomStructure
    ed50_varies: bool
    wanted_nodes: int | None  # None to choose their number
    nodes: int = PILOT_NODES

    rows_are_grouped = True

    def rough(self) -> Self:
        return replace(self, nodes=PILOT_NODES)

    @property
    def has_hessian(self) -> bool:
        return self.nodes >= PILOT_NODES

    def with_outcomes(self, y: np.ndarray) -> Self:
        return replace(self, rows=self.rows.recounted(y))

    def climber(self, rows: CountedRows, w: np.ndarray, nodes: int | None = None) -> Climber:
        rule = (rows, self.link, nodes or self.nodes)
        if not self.ed50_varies:
            return Climber(Likelihood(*rule), self.structure)
        shape, A = self.span.shape(w), np.linalg.inv(self.orthonormal(w)[0].R)
        z = log_odds(self.log_x, shape)
        emax = np.einsum("bpq,pn->qbn", A, self.X.bare * self.X.bent[:, None])
        curve = np.concatenate([emax, [z, np.broadcast_to(hill_power(shape), z.shape)]])
        return Climber(RandomEd50Likelihood(*rule, curve=curve), self.structure)

    def is_exact(self, x: np.ndarray, loglik: float) -> bool:
        w, v = np.split(x, [self.span.r], axis=1)
        return self.climber(self.held(w)[0], w).is_exact(v, loglik)

    def likeliest_effects(self, x: np.ndarray) -> np.ndarray:
        """Each subject's mode (q, m), at x (1, r + k)."""
        w, beta, theta = np.split(x, [self.span.r, -len(self.structure.basis)], axis=1)
        root = self.structure.matrix(theta[0])
        return root @ self.climber(self.held(w)[0], w, 1).likelihood.modes_at(beta[0], root)

    def _fixed_effects_alone(self, w: np.ndarray) -> np.ndarray:
        plain = self.held(w)[0].independent(self.link)
        return maximise(plain.loglik, plain.start(), 1e-2, most_steps=8).x[0]

    def start(self) -> np.ndarray:
        rows, beta = self.held(self.span.middle)[0], self._fixed_effects_alone(self.span.middle)
        if self.ed50_varies:
            spread = self.structure.coordinates(0.7 * np.eye(self.structure.q))
            return np.append(1.15 * beta, spread)[None]
        x = pilot_fit(self.climber(rows, self.span.middle, PILOT_NODES), beta).x
        return np.hstack([x[:, : len(beta)], self.structure.off_boundary(x[:, len(beta) :])])

    def held_objective(self, rows: CountedRows, w: np.ndarray) -> Objective:
        climber = self.climber(rows, w)
        return lambda v, which: climber.in_x(climber.evaluate(v, which, 2))

    def held_slope(
        self, rows: CountedRows, w: np.ndarray, x: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.climber(rows, w).slope(x, np.arange(len(x)))

    def held_estimates(self, rows: CountedRows, v: np.ndarray) -> Estimates:
        sizes = Climber(Likelihood(rows, self.link, 1), self.structure).typical_size(v)
        return estimates_of(v, sizes < RUNAWAY, self.structure)

    def settled(self, x: np.ndarray) -> tuple[Self, np.ndarray]:
        w, v = np.split(x, [self.span.r], axis=1)
        rows = self.held(w)[0]
        value, _, hessian = self.climber(rows, w, PILOT_NODES).louis(v, ONLY)
        rough = Optimum(v, value, hessian, np.zeros(1), np.ones(1, dtype=bool))
        wanted = self.climber(rows, w, self.wanted_nodes or PILOT_NODES)
        beta, choose = self._fixed_effects_alone(w), self.wanted_nodes is None
        optimum, _, nodes = highest_peak(wanted, rough, beta, raise_nodes=choose)
        return replace(self, nodes=nodes), optimum.x
