"""The linear mixed log-likelihood, by ML or REML, from per-subject summaries (lesson 11).

Subject i has Var(y_i) = σ² V_i, with V_i = I + Z_i ΛΛ′ Z_i′. With T = [X y]′ V⁻¹ [X y], and β and
σ² at their best for this Λ,

    −2ℓ = Σ log|V_i| + ν (1 + log(2π rss / ν)) + log|T_xx| (under REML only),

where rss = T_yy − T_yx β, and ν is n − p under REML and n under ML.

This computes `textbook.reml_loglik`; read that first. Here no V_i is ever formed, because each
subject has shrunk to q rows; σ is profiled out; and exact derivatives allow Newton's method.

Axes: p fixed effects, c = p + 1, q random effects, k covariance parameters, B replicates,
m subjects.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from tutorlib.numerics import stacks
from tutorlib.numerics.linear_mixed.summaries import Summaries, gram
from tutorlib.numerics.random_structure import RandomStructure


class Weighted:
    """Generalised least squares at one Λ (B, q, q) for each replicate."""

    def __init__(self, summaries: Summaries, structure: RandomStructure, root: np.ndarray) -> None:
        q = root.shape[1]
        self.n, self.structure, self.within = summaries.n, structure, summaries.within
        self._root = root.transpose(1, 2, 0)[..., None]
        # 1. Whiten each subject's q rows by C, where C C′ = (I + R ΛΛ′ R′)⁻¹.
        R = summaries.reduced[:, :q]
        self._a = a = stacks.product(R, self._root.repeat(R.shape[-1], axis=-1))
        C = stacks.inverse_root(stacks.plus_identity(stacks.product(a, stacks.transpose(a))))
        whitened = stacks.product(stacks.transpose(C), summaries.reduced)
        self.log_det_V = -2 * stacks.log_determinant(C).sum(axis=1)
        # 2. Solve for β. The residuals are [X y] e, with e = (−β, 1).
        self.T = summaries.within + gram(whitened[:, q:])
        self.phi = np.linalg.inv(self.T[:, :-1, :-1])
        self.e = np.ones(self.T.shape[:2])
        self.e[:, :-1] = -(self.phi @ self.T[:, :-1, -1:])[:, :, 0]
        self.rss = np.vecdot(self.T[:, -1], self.e)
        self._Z, self._Xy = whitened[:, :q], whitened[:, q:]

    # 3. Every derivative is a sum over subjects of products of K and F.
    @cached_property
    def K(self) -> np.ndarray:
        """Z_i′ V_i⁻¹ Z_i. Gives (q, q, B, m)."""
        return stacks.product(stacks.transpose(self._Z), self._Z)

    @cached_property
    def F(self) -> np.ndarray:
        """Z_i′ V_i⁻¹ [X_i y_i]. Gives (q, c, B, m)."""
        return stacks.product(stacks.transpose(self._Z), self._Xy)

    @cached_property
    def trace(self) -> np.ndarray:
        """∂ Σ log|V_i| / ∂ω_k = Σ tr(E_k K_i). Gives (B, k)."""
        return (self.structure.subject.flat @ self.K.sum(axis=3).reshape(-1, len(self.T))).T

    @cached_property
    def P(self) -> np.ndarray:
        """−∂T/∂ω_k = Σ F_i′ E_k F_i. Gives (B, k, c, c)."""
        return self._F_E(self.F)

    def _F_E(self, right: np.ndarray) -> np.ndarray:
        """Σ F_i′ E_k right_i, for `right` shaped as F."""
        q, c, B, m = right.shape
        pairs = self.F.reshape(-1, B, m).swapaxes(0, 1) @ right.reshape(-1, B, m).transpose(1, 2, 0)
        by_effects = pairs.reshape(B, q, c, q, c).swapaxes(2, 3).reshape(B, q * q, c * c)
        return (self.structure.subject.flat @ by_effects).reshape(B, -1, c, c)

    @cached_property
    def by_occasion(self) -> np.ndarray:
        """One level has no occasions."""
        return self.T[0, :, :0]

    @property
    def beta(self) -> np.ndarray:
        return -self.e[:, :-1]

    @cached_property
    def padded_phi(self) -> np.ndarray:
        """T_xx⁻¹, with a zero row and column for y."""
        padded = np.zeros(self.T.shape)
        padded[:, :-1, :-1] = self.phi
        return padded

    def first_order(self, D: np.ndarray) -> np.ndarray:
        """Σ_i tr(E_k (K_i − F_i D F_i′)), for D (B, c, c). Gives (B, k)."""
        return self.trace - np.einsum("bcd,bkcd->bk", D, self.P)

    def second_order(self, D: np.ndarray | None = None) -> np.ndarray:
        """Σ_i tr(E_k K_i E_l (K_i − 2 F_i D F_i′)), for D (B, c, c) or 0. Gives (B, k, k)."""
        F = self.F.swapaxes(1, 2)
        N = self.K if D is None else self.K - 2 * np.einsum("ibcm,jbcm->ijbm", D @ F, F)
        B, m = N.shape[2:]
        pairs = self.K.reshape(-1, B, m).swapaxes(0, 1) @ N.reshape(-1, B, m).transpose(1, 2, 0)
        traces = pairs.reshape(B, -1) @ self.structure.subject.trace_weights
        return traces.reshape(B, len(self.structure.subject.basis), -1)

    def weighted_Q(self, W: np.ndarray) -> np.ndarray:
        """Σ W_kl Q_kl for one fit, with Q_kl = Σ_i F_i′ E_k K_i E_l F_i. Gives (c, c)."""
        E, F = self.structure.subject.basis, self.F[:, :, 0]
        middle = np.tensordot(np.einsum("kl,kab,lcd->adbc", W, E, E), self.K[:, :, 0])
        return (F @ np.einsum("adm,dpm->apm", middle, F).swapaxes(1, 2)).sum(axis=0)

    def profiled(self, reml: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ℓ with its gradient and Hessian in ω."""
        nu = self.n - reml * self.phi.shape[1]
        deviance = self.log_det_V + nu * (1 + np.log(2 * np.pi * self.rss / nu))
        if reml:
            deviance -= np.linalg.slogdet(self.phi)[1]
        # rss = |T| / |T_xx|, so every term is a log determinant, and ∂ log|T| = tr(T⁻¹ ∂T).
        residual = self.e[:, :, None] * self.e[:, None] / self.rss[:, None, None]
        D = reml * self.padded_phi + nu * residual
        gradient = self.first_order(D)
        whole = trace_of_pairs((self.padded_phi + residual)[:, None] @ self.P)
        fixed = trace_of_pairs(self.padded_phi[:, None] @ self.P)
        hessian = self.second_order(D) + nu * whole + (reml - nu) * fixed
        return -deviance / 2, -gradient / 2, hessian / 2

    def expected_information(self) -> tuple[np.ndarray, np.ndarray]:
        """The REML information about ω when σ² is unknown, (B, k, k), and ∂ log σ̂²/∂ω, (B, k)."""
        nu = self.n - self.phi.shape[1]
        phi_P = self.padded_phi[:, None] @ self.P
        with_sigma = self.trace - np.trace(phi_P, axis1=2, axis2=3)
        twice = self.second_order(self.padded_phi) + trace_of_pairs(phi_P)
        return (twice - with_sigma[:, :, None] * with_sigma[:, None] / nu) / 2, -with_sigma / nu


def trace_of_pairs(matrices: np.ndarray) -> np.ndarray:
    return np.einsum("bkcd,bldc->bkl", matrices, matrices)
