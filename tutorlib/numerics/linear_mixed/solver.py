"""The linear mixed model at the peak of its likelihood in θ, with β and σ profiled out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics import stacks
from tutorlib.numerics.linear_mixed.degrees_of_freedom import (
    SmallSample,
    kenward_roger,
    satterthwaite,
)
from tutorlib.numerics.linear_mixed.likelihood import Weighted
from tutorlib.numerics.linear_mixed.rows import MeasuredRows
from tutorlib.numerics.linear_mixed.search import by_moments, highest_peak
from tutorlib.numerics.newton import ONLY
from tutorlib.numerics.posterior import Posterior, around_modes, without_inner
from tutorlib.numerics.profile import Surface
from tutorlib.numerics.solution import REFIT_TOLERANCE, Estimates, MixedSolution, WithErrors

CELLS_PER_CHUNK = 2_000_000


@dataclass(frozen=True, eq=False)
class LinearMixedSolution(MixedSolution):
    rows: MeasuredRows
    reml: bool
    at_peak: Weighted

    @classmethod
    def at(
        cls, rows: MeasuredRows, estimate: Estimates, loglik: float, reml: bool
    ) -> LinearMixedSolution:
        """For estimates that were found elsewhere, as a curve's are."""
        at, hessian = rows.weighted(estimate.theta), rows.profiled(estimate.theta, ONLY, reml)[2]
        covariance = estimate.sigma[0] ** 2 * at.phi[0]
        return cls(estimate, loglik, covariance, hessian[0], estimate.theta, rows, reml, at)

    @property
    def cells(self) -> int:
        return max(self.rows.summaries.size // 6, self.at_peak.n // 4, 1)

    @property
    def work(self) -> int:
        return 20_000 + self.at_peak.n * (len(self.rows.X) + len(self.rows.structure.basis)) // 3

    def surface(self) -> Surface:
        thetas = np.vstack([self.estimate.theta, self.reached])
        thetas = thetas[self.rows.structure.distinct(thetas, 0.01)]
        beta, sigma = _beta_and_sigma(self.rows, self.rows.weighted(thetas), self.reml)
        peaks = np.hstack([beta, thetas, 2 * np.log(sigma)])
        units = np.append(np.full(len(self.beta), sigma[0]), np.ones(thetas.shape[1] + 1))
        return Surface(
            self._slope,
            peaks[0],
            other_peaks=peaks[1:],
            widths=(2 + np.linalg.norm(thetas[0])) * units,
        )

    def _slope(self, x: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.rows.full_loglik(x, self.reml)

    def refit(self, y: np.ndarray) -> Estimates:
        return self._refitted(replace(self.rows, y=y), REFIT_TOLERANCE)[0]

    def refit_with_errors(self, y: np.ndarray, contrasts: np.ndarray) -> WithErrors:
        found, at = self._refitted(replace(self.rows, y=y), REFIT_TOLERANCE / 100)
        hessian = at.structure.chain(found.theta, *at.profiled(self.reml)[1:])[1]
        df = satterthwaite(at, found.theta, hessian, self.reml).df(contrasts)
        return WithErrors.of(found, found.sigma[:, :, None] ** 2 * at.phi, contrasts, df)

    def without(self, subject: int) -> Estimates:
        rows = self.rows.take(self.rows.nesting.subjects.codes != subject)
        if np.linalg.eigvalsh(rows.X @ rows.X.T)[0] < 1e-10 * self.at_peak.n:
            return self.estimate.failed()  # some term rested on that subject alone
        start = rows.structure.off_boundary(self.estimate.theta)
        return self._refitted(rows, REFIT_TOLERANCE**2, start)[0]

    def _refitted(
        self, rows: MeasuredRows, tolerance: float, start: np.ndarray | None = None
    ) -> tuple[Estimates, Weighted]:
        start = by_moments(rows, self.estimate.theta) if start is None else start
        optimum = highest_peak(rows, self.reml, start, tolerance)[0]
        found, at = estimates_at(rows, optimum.x, self.reml)
        return found._replace(succeeded=optimum.converged), at

    def posterior(self) -> Posterior:
        """The modes are ΛΛ′ Z′V⁻¹(y − Xβ), and the same with an occasion's column for Z."""
        rows, at, root = self.rows, self.at_peak, self._root
        own = (root @ root)[-len(rows.Z) :, -len(rows.Z) :]
        e = np.append(rows.shift[0] - self.beta, 1)  # the residuals are [X y] e
        mode = own @ np.einsum("qcm,c->qm", at.F[:, :, 0], e)
        inner_mode = root[0, 0] ** 2 * (e @ at.by_occasion)
        weight, variance = np.ones(at.n), self.estimate.sigma.item() ** 2
        return around_modes(mode, inner_mode, rows.X, rows.Z, weight, rows.nesting, root, variance)

    def pull_of_each_subject(self) -> np.ndarray:
        """Exact while Ω and σ are held fixed. NaN where a term rests on that one subject."""
        rows, posterior, p = self.rows, self.posterior(), len(self.beta)
        nesting, subjects, weight = rows.nesting, rows.nesting.subjects, np.ones(self.at_peak.n)
        residuals = rows.y[0] - self.beta @ rows.X - posterior.on_rows(rows.Z, nesting)
        pull = subjects.sum(rows.X * residuals).T  # X′V⁻¹(y − Xβ)
        X, Z = (without_inner(each, weight, nesting, self._root) for each in (rows.X, rows.Z))
        own = subjects.cross(X, X) - stacks.product(subjects.cross(X, Z), posterior.sensitivity)
        shifts = np.empty((subjects.count, p))
        step = max(CELLS_PER_CHUNK // p**2, 1)
        whiten = np.linalg.cholesky(self.at_peak.phi[0])
        for start in range(0, subjects.count, step):
            part = slice(start, start + step)
            others = np.eye(p) - whiten.T @ own[:, :, part].transpose(2, 0, 1) @ whiten
            lost = np.linalg.slogdet(others)[1] < np.log(1e-10)
            others[lost] = np.eye(p)
            solved = np.linalg.solve(others, (pull[part] @ whiten)[:, :, None])[:, :, 0]
            shifts[part] = np.where(lost[:, None], np.nan, solved @ whiten.T)
        return shifts

    @cached_property
    def satterthwaite(self) -> SmallSample:
        return satterthwaite(self.at_peak, self.estimate.theta, self.hessian[None], self.reml)

    @cached_property
    def kenward_roger(self) -> SmallSample:
        return kenward_roger(self.at_peak)

    @cached_property
    def between_df(self) -> int:
        """Subjects, less the fixed effects that only subjects can inform."""
        size = np.linalg.eigvalsh(self.rows.unweighted.within[0, :-1, :-1])
        between = int(np.sum(size < 1e-10 * self.at_peak.n)) - (len(self.rows.Z) - 1)
        return max(self.rows.nesting.subjects.count - max(between, 1), 1)

    @property
    def _root(self) -> np.ndarray:
        return self.rows.structure.matrix(self.estimate.theta[0])


def solve_linear_mixed(rows: MeasuredRows, reml: bool) -> LinearMixedSolution:
    optimum, reached = highest_peak(rows, reml, by_moments(rows))
    if not optimum.converged[0]:
        raise ConvergenceError(
            "The search did not reach the peak of the likelihood. Try a simpler random term."
        )
    estimate, at = estimates_at(rows, optimum.x, reml)
    covariance = estimate.sigma[0] ** 2 * at.phi[0]
    peaks = reached.x[reached.converged]
    return LinearMixedSolution(
        estimate, float(optimum.value[0]), covariance, optimum.hessian[0], peaks, rows, reml, at
    )


def estimates_at(rows: MeasuredRows, theta: np.ndarray, reml: bool) -> tuple[Estimates, Weighted]:
    theta, singular = rows.structure.settle(theta)
    at = rows.weighted(theta)
    beta, sigma = _beta_and_sigma(rows, at, reml)
    return Estimates(beta, theta, sigma, np.ones(len(beta), dtype=bool), singular), at


def _beta_and_sigma(rows: MeasuredRows, at: Weighted, reml: bool) -> tuple[np.ndarray, np.ndarray]:
    return rows.shift + at.beta, np.sqrt(at.rss / (at.n - reml * len(rows.X)))[:, None]
