"""The binary mixed likelihood when each subject has its own ED50 (lesson 18).

    η = x′β + b₀ + Emax (e(b₁) − e(0)),    e(b₁) = expit(hill (log dose − log ED50 − b₁))

x′β is the typical subject's curve, and (b₀, b₁) = Λu. A model may leave out b₀. The rule is the
adaptive one of `likelihood.py`, but η is not linear in u. So h″ has a second term, h need not be
concave, and the search for its mode must check that each step climbs.

Axes: p fixed effects, d random effects, K nodes, J rows, B replicates, S subjects.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tutorlib.numerics import stacks
from tutorlib.numerics.binary_mixed.blocks import Block, side_by_side
from tutorlib.numerics.binary_mixed.derivatives import outer
from tutorlib.numerics.binary_mixed.likelihood import Evaluation, Likelihood
from tutorlib.numerics.binary_mixed.modes import MODE_TOLERANCE, MOST_MODE_STEPS
from tutorlib.numerics.links import Link, RowTerms, logistic_function

LEAST_CURVATURE = 0.25  # so a rule is at most twice as wide as the prior
NUDGE = 1e-6


class AtEffects(NamedTuple):
    """The integrand at K values of u for each subject. Rows are (K, J, B, S)."""

    h: np.ndarray  # (K, B, S)
    slope: np.ndarray  # (d, K, B, S): h′
    rows: RowTerms
    e: np.ndarray
    e_slope: np.ndarray  # ∂e/∂b₁


class Integrand:
    """h(u) = Σ ℓ_j(η_j) − u′u / 2, at β (1 or K, B, p) and Λ (1 or K, B, d, d)."""

    def __init__(
        self, block: Block, link: Link, curve: np.ndarray, beta: np.ndarray, root: np.ndarray
    ) -> None:
        self.block, self.link = block, link
        self.emax_columns, self.log_odds, self.hill = curve[:-2], curve[-2], curve[-1]
        self.typical_e = logistic_function(self.log_odds)
        self.emax = np.einsum("pjbs,kbp->kjbs", self.emax_columns, beta)
        self.base = np.einsum("pjbs,kbp->kjbs", block.X, beta) + block.offset
        self.base -= self.emax * self.typical_e
        by_effect = root.transpose(2, 3, 0, 1)[..., None]
        self.a, self.c = by_effect[0] * (len(by_effect) > 1), by_effect[-1]  # b₀ = a′u, b₁ = c′u

    def at(self, u: np.ndarray) -> AtEffects:
        """For u (d, K, B, S)."""
        b0, b1 = (np.sum(each * u, axis=0)[:, None] for each in (self.a, self.c))
        e = logistic_function(self.log_odds - self.hill * b1)
        eta = self.base + b0 + self.emax * e
        rows = self.link.terms(eta, self.block.y, self.block.trials, loglik=True)
        e_slope = self.hill * e * (e - 1)
        h = rows.loglik.sum(axis=1) - np.sum(u * u, axis=0) / 2
        by_b0, by_b1 = rows.score.sum(axis=1), (rows.score * self.emax * e_slope).sum(axis=1)
        return AtEffects(h, self.a * by_b0 + self.c * by_b1 - u, rows, e, e_slope)

    def bend(self, at: AtEffects) -> np.ndarray:
        """Σ ℓ′ ∂²η/∂b₁², the term that a linear predictor lacks. Gives (K, B, S)."""
        return (at.rows.score * self.emax * at.e_slope * self.hill * (2 * at.e - 1)).sum(axis=1)

    def width(self, at: AtEffects, least: float = LEAST_CURVATURE) -> np.ndarray:
        """C, with C C′ = H⁻¹ and H = −h″ = I + Σ w η′η′ − Σ ℓ′η″. Gives (d, d, K, B, S)."""
        eta_slope = self.a[:, :, None] + self.c[:, :, None] * self.emax * at.e_slope
        H = np.einsum("qkjbs,rkjbs->qrkbs", eta_slope * at.rows.weight, eta_slope)
        H -= self.c[:, None] * self.c * self.bend(at)
        return stacks.inverse_root(stacks.plus_identity(H), least=least)

    def mode(self, u: np.ndarray) -> np.ndarray:
        """μ, by Newton's method from u (d, 1, B, S). A step that falls is halved."""
        best, step = np.full(u.shape[1:], -np.inf), np.zeros(u.shape)
        for _ in range(MOST_MODE_STEPS):
            at = self.at(u + step)
            climbed = at.h > best - 1e-9
            u, best = u + step * climbed, np.where(climbed, at.h, best)
            newton = self.block.levels.solve(self.width(at), at.slope)
            step = np.where(climbed, newton / np.maximum(np.abs(newton).max(axis=0), 1), step / 2)
            if not np.abs(step).max() > MODE_TOLERANCE:
                break
        return u


@dataclass(eq=False)
class RandomEd50Likelihood(Likelihood):
    # Laid out as X is: p columns that give each row's Emax from β, then logit e(0), then hill.
    curve: np.ndarray = field(kw_only=True)

    settles_steadily = False

    def _of_block(
        self,
        block: Block,
        beta: np.ndarray,
        root: np.ndarray,
        which: np.ndarray,
        derivatives: int,
        adaptive: bool,
    ) -> Evaluation:
        assert self.modes is not None
        curve = side_by_side(self.curve, block.rows)
        curve = curve.take(which, axis=2) if curve.shape[2] > 1 else curve
        integrand = Integrand(block, self.link, curve, beta[None], root[None])
        mu = np.zeros((root.shape[1], 1, len(which), len(block.columns)))
        C = stacks.plus_identity(np.zeros((len(mu), *mu.shape)))
        if adaptive:
            # Always from zero: of two modes, the one that is found must not depend on history.
            mu = integrand.mode(mu)
            C = self._rule_width(integrand, mu)
            self.modes[:, which[:, None], block.columns] = mu[:, 0]
        u = mu + self.grid.scaled_by(C[:, :, 0])
        at = integrand.at(u)
        logliks, posterior = block.levels.weigh(at.h, C[:, :, 0], self.grid)
        if not derivatives:
            return Evaluation(logliks)
        # ∂ log L = E ∂h, over the posterior of u, plus what the nodes' own movement adds.
        in_parameters = _slopes_of_h(integrand, at, u)
        score = np.einsum("pkbs,kbs->pbs", in_parameters, posterior)
        mu_slopes, C_slopes = self._movement(block, curve, beta, root, mu)
        pull = at.slope * posterior
        moving = np.einsum("qpbs,qbs->pbs", mu_slopes, pull.sum(axis=1))
        moving += np.einsum(
            "qrpbs,qrbs->pbs", C_slopes, np.einsum("qkbs,rk->qrbs", pull, self.grid.t)
        )
        moving += np.einsum("qqpbs->pbs", C_slopes / np.where(C == 0, 1, C))
        scores = (score + moving).swapaxes(0, 1)
        if derivatives == 1:
            return Evaluation(logliks, scores)
        hessian = _expected_curvature(integrand, at, u, posterior)
        hessian += block.levels.variance(in_parameters - score[:, None], posterior, self.grid)
        return Evaluation(logliks, scores, hessian)

    def _rule_width(self, integrand: Integrand, mu: np.ndarray) -> np.ndarray:
        """C for this many nodes. Beside its peak, h may have a long tail or a cliff.

        For the tail, a large rule is stretched. For the cliff, it stops 7 SDs of the prior out.
        """
        spare = self.nodes / 12
        stretch = max(spare, 1) ** 0.3
        least = max(LEAST_CURVATURE, spare * stretch**2)
        return stretch * integrand.width(integrand.at(mu), least)

    def _movement(
        self, block: Block, curve: np.ndarray, beta: np.ndarray, root: np.ndarray, mu: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """∂μ and ∂C in each parameter, by nudging it. One Newton step then finds the new mode."""
        p, size = beta.shape[1], beta.shape[1] + root[0].size
        nudges = NUDGE * np.eye(size + 1, size, -1)[:, None]
        roots = root + nudges[..., p:].reshape(-1, 1, *root.shape[1:])
        nudged = Integrand(block, self.link, curve, beta + nudges[..., :p], roots)
        at = nudged.at(mu)
        mu = mu + block.levels.solve(nudged.width(at), at.slope)
        C = self._rule_width(nudged, mu)
        return (mu[:, 1:] - mu[:, :1]) / NUDGE, (C[:, :, 1:] - C[:, :, :1]) / NUDGE


def _slopes_of_h(integrand: Integrand, at: AtEffects, u: np.ndarray) -> np.ndarray:
    """Σ ℓ′ ∂η at each node, in β and then the entries of Λ by rows. Gives (·, K, B, S)."""
    score = at.rows.score
    in_beta = np.einsum("pjbs,kjbs->pkbs", integrand.block.X, score)
    in_beta += np.einsum(
        "pjbs,kjbs->pkbs", integrand.emax_columns, score * (at.e - integrand.typical_e)
    )
    in_b = np.array([score.sum(axis=1), (score * integrand.emax * at.e_slope).sum(axis=1)])
    return np.concatenate([in_beta, outer(in_b[-len(u) :], u)])


def _expected_curvature(
    integrand: Integrand, at: AtEffects, u: np.ndarray, posterior: np.ndarray
) -> np.ndarray:
    """E ∂²h = E Σ (ℓ′ ∂²η − w ∂η ∂η′). Only β and the last row of Λ have a ∂²η."""
    W, d = integrand.emax_columns, len(u)
    in_beta = integrand.block.X[:, None] + W[:, None] * (at.e - integrand.typical_e)
    in_b = np.array([np.ones(at.e.shape), integrand.emax * at.e_slope])
    slopes = np.concatenate([in_beta, outer(in_b[-d:], u[:, :, None])])
    slopes *= np.sqrt(at.rows.weight * posterior[:, None])
    lines = np.moveaxis(slopes, 3, 0).reshape(slopes.shape[3], len(slopes), -1)
    whole = -lines @ lines.mT
    across = np.einsum("pjbs,kjbs->pkbs", W, at.rows.score * at.e_slope)
    across = np.einsum("pkbs,qkbs->bpq", across, u * posterior)
    whole[:, : len(W), -d:] += across
    whole[:, -d:, : len(W)] += across.mT
    whole[:, -d:, -d:] += np.einsum("qkbs,rkbs->bqr", u * integrand.bend(at), u * posterior)
    return whole
