"""The binary mixed model at the peak of its likelihood in x = (β, θ)."""

from dataclasses import dataclass

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics.binary_mixed.batches import refit_batch, settled_batch
from tutorlib.numerics.binary_mixed.blocks import CountedRows
from tutorlib.numerics.binary_mixed.likelihood import Likelihood, Track
from tutorlib.numerics.binary_mixed.search import (
    PILOT_NODES,
    Climber,
    highest_peak,
    pilot_fit,
)
from tutorlib.numerics.links import Link
from tutorlib.numerics.newton import ONLY, Optimum, covariance_from
from tutorlib.numerics.posterior import Posterior, around_modes
from tutorlib.numerics.profile import Surface
from tutorlib.numerics.quadrature import average_probability
from tutorlib.numerics.random_structure import RandomStructure
from tutorlib.numerics.solution import REFIT_TOLERANCE, Estimates, MixedSolution, WithErrors


@dataclass(frozen=True, eq=False)
class BinaryMixedSolution(MixedSolution):
    rows: CountedRows
    link: Link
    structure: RandomStructure
    nodes: int
    track: Track

    @property
    def cells(self) -> int:
        return len(self.rows.merging.order)

    @property
    def work(self) -> int:
        return 100_000 + len(self.rows.trials) * (self.nodes ** len(self.rows.Z) + 40)

    @property
    def full_covariance(self) -> np.ndarray:
        """Of (β, θ)."""
        return covariance_from(self.hessian)

    def surface(self) -> Surface:
        peaks = np.vstack([self._x, self.reached])
        peaks = peaks[self.structure.distinct(peaks[:, len(self.beta) :], 0.1)]
        return Surface(self._climber(self.nodes).slope, peaks[0], self.hessian, peaks[1:])

    def refit(self, y: np.ndarray) -> Estimates:
        likelihood = Likelihood(self.rows.recounted(y), self.link, self.nodes)
        climber = Climber(likelihood, self.structure)
        return self._checked(refit_batch(climber, self._x, self.hessian, REFIT_TOLERANCE))

    def refit_with_errors(self, y: np.ndarray, contrasts: np.ndarray) -> WithErrors:
        climber = Climber(
            Likelihood(self.rows.recounted(y), self.link, PILOT_NODES), self.structure
        )
        refits, p = settled_batch(climber, self._x, self.hessian), len(self.beta)
        covariance = covariance_from(refits.hessian)[:, :p, :p]
        return WithErrors.of(self._checked(refits), covariance, contrasts)

    def without(self, subject: int) -> Estimates:
        rows = self.rows.take(self.rows.nesting.subjects.codes != subject)
        climber = Climber(Likelihood(rows, self.link, self.nodes), self.structure)
        start = np.hstack([self.estimate.beta, self.structure.off_boundary(self.estimate.theta)])
        rough = climber.approach(start, REFIT_TOLERANCE, self.hessian[None])
        try:
            return self._checked(highest_peak(climber, rough, self.beta, raise_nodes=False)[0])
        except ConvergenceError:
            return self.estimate.failed()

    def _checked(self, refits: Optimum) -> Estimates:
        # Under separation the search stops far out, where the likelihood has gone flat.
        p = len(self.beta)
        has_peak = np.linalg.eigvalsh(-refits.hessian[:, :p, :p])[:, 0] > 1e-3
        return estimates_of(refits.x, refits.converged & has_peak, self.structure)

    def posterior(self) -> Posterior:
        rows, root, nesting, q = self.rows, self._root, self.rows.nesting, self.structure.q
        modes = root @ Likelihood(rows, self.link, 1).modes_at(self.beta, root)
        random = np.sum(rows.Z * modes[:, nesting.finest.codes], axis=0)
        eta = self.beta @ rows.X + rows.offset + random
        weight = self.link.terms(eta, rows.y[0], rows.trials).weight
        own, inner = modes[-q:, nesting.runs.starts], modes[:-q].ravel()
        return around_modes(own, inner, rows.X, rows.Z[-q:], weight, nesting, root)

    def pull_of_each_subject(self) -> np.ndarray:
        """One Newton step: H⁻¹ times the subject's score."""
        climber = self._climber(self.nodes)
        scores = climber.evaluate(self._x, ONLY, 1).scores[0].T @ climber.to_x
        return (scores @ self.full_covariance)[:, : len(self.beta)]

    def integrates_exactly(self) -> bool:
        """Whether a finer rule leaves `loglik` within 0.001."""
        return self._climber(self.nodes).is_exact(self._x, self.loglik)

    def population_eta(
        self, eta: np.ndarray, X: np.ndarray, Z: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """F⁻¹ of the population probability where the typical subject has η, and its gradient."""
        Z = self.rows.nesting.with_inner_column(Z.T).T
        spread = Z @ self._root
        sd = np.linalg.norm(spread, axis=1)

        farthest = 30 * np.hypot(1, sd)  # beyond this, the average runs parallel to η

        def averaged(eta: np.ndarray, sd: np.ndarray) -> np.ndarray:
            near = eta.clip(-farthest, farthest)
            smaller_tail = average_probability(self.link, -np.abs(near), np.abs(sd))
            return eta - near - np.sign(eta) * self.link.quantile(np.maximum(smaller_tail, 1e-300))

        width = 1e-3
        by_eta = (averaged(eta + width, sd) - averaged(eta - width, sd)) / (2 * width)
        by_sd = (averaged(eta, sd + width) - averaged(eta, sd - width)) / (2 * width)
        sd_slopes = np.einsum("ni,kij,nj->nk", Z, self.structure.basis, spread)
        in_theta = sd_slopes * (by_sd / np.where(sd > 0, sd, 1))[:, None]
        return averaged(eta, sd), np.hstack([X * by_eta[:, None], in_theta])

    @property
    def _x(self) -> np.ndarray:
        return np.hstack([self.estimate.beta, self.estimate.theta])

    @property
    def _root(self) -> np.ndarray:
        return self.structure.matrix(self.estimate.theta[0])

    def _climber(self, nodes: int) -> Climber:
        return Climber(Likelihood(self.rows, self.link, nodes, self.track), self.structure)


def solve_binary_mixed(
    rows: CountedRows,
    link: Link,
    structure: RandomStructure,
    beta: np.ndarray,
    nodes: int | None,
    track: Track,
) -> BinaryMixedSolution:
    """From the fixed-effects estimate β (p,). Without `nodes`, their number is chosen here."""
    wanted = Climber(Likelihood(rows, link, nodes or PILOT_NODES, track), structure)
    pilot = pilot_fit(wanted, beta)
    optimum, reached, nodes = highest_peak(wanted, pilot, beta, raise_nodes=nodes is None)
    hessian, p = optimum.hessian[0], len(beta)
    return BinaryMixedSolution(
        estimates_of(optimum.x, optimum.converged, structure),
        float(optimum.value[0]) + rows.merging.constant,
        covariance_from(hessian)[:p, :p],
        hessian,
        reached.x[reached.converged],
        rows,
        link,
        structure,
        nodes,
        track,
    )


def estimates_of(x: np.ndarray, succeeded: np.ndarray, structure: RandomStructure) -> Estimates:
    beta, theta = np.split(x.copy(), [-len(structure.basis)], axis=1)
    theta, singular = structure.settle(theta)
    return Estimates(beta, theta, beta[:, :0], succeeded, singular)
