"""The rows of a linear mixed model, and their likelihood at any θ."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tutorlib.numerics.columns import combined, projected
from tutorlib.numerics.groups import Nesting
from tutorlib.numerics.linear_mixed.likelihood import Weighted
from tutorlib.numerics.linear_mixed.nested import NestedWeighted
from tutorlib.numerics.linear_mixed.summaries import NestedSummaries, Summaries
from tutorlib.numerics.random_structure import RandomStructure, random_structure


@dataclass(frozen=True, eq=False)
class MeasuredRows:
    X: np.ndarray  # (p, n), standardised
    Z: np.ndarray  # (q, n)
    y: np.ndarray  # (B, n)
    nesting: Nesting
    structure: RandomStructure

    @cached_property
    def shift(self) -> np.ndarray:
        """The least-squares β, (B, p). The summaries take it out of y, to keep y's digits."""
        return projected(self.y, self.X) / self.y.shape[1]

    @cached_property
    def summaries(self) -> Summaries | NestedSummaries:
        y = self.y - combined(self.shift, self.X)
        if self.nesting.occasions:
            return NestedSummaries.of(self.X, self.Z, y, self.nesting)
        return Summaries.of(self.X, self.Z, y, self.nesting.subjects)

    def weighted(self, theta: np.ndarray, which: np.ndarray | None = None) -> Weighted:
        """At θ (B, k), for all replicates or for those numbered `which`."""
        summaries = self.summaries if which is None else self.summaries.take(which)
        root = self.structure.matrix(theta)
        if isinstance(summaries, NestedSummaries):
            return NestedWeighted(summaries, self.structure, root)
        return Weighted(summaries, self.structure, root)

    def profiled(
        self, theta: np.ndarray, which: np.ndarray, reml: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ℓ with its gradient and Hessian in θ, with β and σ at their best."""
        value, gradient, hessian = self.weighted(theta, which).profiled(reml)
        return value, *self.structure.chain(theta, gradient, hessian)

    @cached_property
    def unweighted(self) -> Weighted:
        """Ordinary least squares, which is the fit at Λ = 0."""
        return self.weighted(np.zeros((len(self.y), len(self.structure.basis))))

    def take(self, keep: np.ndarray) -> MeasuredRows:
        X, Z, y = (each.compress(keep, axis=-1) for each in (self.X, self.Z, self.y))
        return replace(self, X=X, Z=Z, y=y, nesting=self.nesting.take(keep))

    def full_loglik(self, x: np.ndarray, reml: bool) -> tuple[np.ndarray, np.ndarray]:
        """ℓ and its gradient with nothing profiled out, at x = (β, θ, log σ²)."""
        p = len(self.X)
        theta, log_variance = x[:, p:-1], x[:, -1]
        at, scale = self.weighted(theta), np.exp(-log_variance / 2)[:, None]
        e = np.column_stack([self.shift - x[:, :p], np.ones(len(x))]) * scale
        T_e = (at.T @ e[:, :, None])[:, :, 0]
        squares, nu = np.sum(e * T_e, axis=1), at.n - reml * p
        deviance = at.log_det_V + nu * (np.log(2 * np.pi) + log_variance) + squares
        deviance -= reml * np.linalg.slogdet(at.phi)[1]
        D = reml * at.padded_phi + e[:, :, None] * e[:, None]
        in_theta = (at.first_order(D)[:, None] @ self.structure.jacobian(theta))[:, 0]
        in_beta = -2 * T_e[:, :p] * scale
        return -deviance / 2, -np.column_stack([in_beta, in_theta, nu - squares]) / 2


def residual_loglik(r: np.ndarray, a: np.ndarray, inner_sd: float, nesting: Nesting) -> float:
    """The log density of r (n,) under V_i = I + inner_sd² U_i U_i′ + a_i′a_i, for a (q, n)."""
    nested = nesting.occasions is not None
    rows = MeasuredRows(a[:0], a, r[None], nesting, random_structure(len(a), (), nested))
    at = rows.weighted(np.array([[inner_sd] * nested + [1.0] * len(a)]))
    return -float(at.log_det_V[0] + at.rss[0] + len(r) * np.log(2 * np.pi)) / 2
