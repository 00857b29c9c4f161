"""Kernels see standardised columns, so that units never matter. This is the way there and back."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tutorlib.fits.identifiability import check_groups
from tutorlib.fits.inference import quadratic_forms
from tutorlib.formulas.coding import RandomCoding
from tutorlib.formulas.design import Design
from tutorlib.numerics.emax.problem import Problem
from tutorlib.numerics.emax.search import CurvedSolution
from tutorlib.numerics.emax.span import NEAR_AN_END, ends
from tutorlib.numerics.emax.surface import ByShape, at_each
from tutorlib.numerics.profile import Quantity
from tutorlib.numerics.random_structure import RandomStructure, random_structure
from tutorlib.numerics.solution import Estimates, Solution
from tutorlib.numerics.standardise import Standardised, standardise

Refittable = Solution | CurvedSolution  # each has a surface, and refits that `parameters` reads


class RandomPart(NamedTuple):
    """The standardised random columns (q, n), the map back to the data's units, and Ω's form."""

    columns: np.ndarray
    A: np.ndarray
    structure: RandomStructure

    @classmethod
    def of(cls, design: Design, coding: RandomCoding, fixed: Standardised) -> RandomPart:
        """Each term is standardised by itself, which keeps its effects independent of the rest."""
        columns, A = np.empty(design.Z.shape[::-1]), np.zeros((len(coding.names),) * 2)
        for part, term in zip(coding.parts, coding.formula.random, strict=True):
            start = coding.names.index(part.names[0])
            own = slice(start, start + len(part.names))
            q = len(part.names)
            if term.correlated and part.names == design.codings.fixed.names[:q]:
                columns[own], A[own, own] = fixed.columns[:q], fixed.A[:q, :q]  # already done
            else:
                columns[own], A[own, own] = standardise(
                    design.Z[:, own], part.names, term.correlated
                )
        return cls(columns, A, random_structure(len(A), coding.pairs, bool(coding.formula.inner)))

    def roots(self, theta: np.ndarray) -> np.ndarray:
        """(B, d, d): a root of the covariance in the data's units.

        Its rows are the subject's effects, and then any inner level.
        """
        root, q = self.structure.matrix(theta), self.structure.q
        return np.concatenate([self.A @ root[:, -q:], root[:, :-q]], axis=1)

    def spread(self, estimates: Estimates) -> tuple[np.ndarray, np.ndarray]:
        """SDs (B, d), with any inner level's last, and the subject's correlations (B, q, q)."""
        root, q = self.roots(estimates.theta), self.structure.q
        sd = np.sqrt(np.vecdot(root, root))
        unit = root[:, :q] / np.where(sd > 0, sd, 1)[:, :q, None]
        corr = unit @ unit.swapaxes(1, 2)
        # Far from a predictor's zero it can be all but ±1, though Λ is not singular.
        singular = self.structure.settle(estimates.theta)[1][:, None, None]
        corr = np.where(np.abs(corr) > 1 - 1e-12 * singular, np.sign(corr), corr)
        corr = np.where(np.eye(q), 1, corr)
        return sd * estimates.sigma.prod(axis=1, keepdims=True), corr  # σ is 1 where there is none

    def parameters(self, estimates: Estimates) -> np.ndarray:
        """The subject's SDs, its correlations and any inner SD, as (B, k)."""
        (sd, corr), q = self.spread(estimates), self.structure.q
        return np.column_stack(
            [sd[:, :q], *(corr[:, i, j] for i, j in self.structure.pairs), sd[:, q:]]
        )

    def arguments(self, estimate: Estimates) -> dict[str, Any]:
        """The same for one fit, as a model takes them."""
        ((sd,), (corr,)), q = self.spread(estimate), self.structure.q
        return {"sd": sd[:q], "corr": corr, "inner_sd": sd[q] if self.structure.nested else None}


@dataclass(frozen=True, eq=False)
class Scaling:
    fixed: Standardised
    random: RandomPart | None

    @classmethod
    def of(cls, design: Design) -> Scaling:
        fixed = standardise(design.X, design.codings.fixed.names)
        coding = design.codings.random
        if coding is None:
            return cls(fixed, None)
        check_groups(design, coding, fixed.columns)
        return cls(fixed, RandomPart.of(design, coding, fixed))

    def parameters(self, estimates: Estimates) -> np.ndarray:
        """(B, ·) in the data's units, in the order of `model.parameters()`."""
        spread = [self.random.parameters(estimates)] if self.random else []
        return np.hstack([estimates.beta @ self.fixed.A.T, *spread, estimates.sigma])

    def unbounded(self, estimates: Estimates) -> np.ndarray:
        """(B, terms): 1 or −1 where a coefficient only stands for an infinite one, and else 0."""
        return np.zeros(estimates.beta.shape)

    def covariance_entry(self, i: int, j: int) -> Quantity:
        """Of the random effects, in the data's units, as a function of (β, θ, any log σ²)."""
        assert self.random is not None
        p, k = len(self.fixed.A), len(self.random.structure.basis)
        slopes = self.random.roots(np.eye(k))

        def entry(x: np.ndarray) -> tuple[float, np.ndarray]:
            root, scale = np.tensordot(x[p : p + k], slopes, 1), np.exp(x[p + k :].sum())
            value, gradient = scale * root[i] @ root[j], np.zeros(len(x))
            gradient[p : p + k] = scale * (slopes[:, i] @ root[j] + slopes[:, j] @ root[i])
            gradient[p + k :] = value
            return float(value), gradient

        return entry

    def solved(self, solution: Solution) -> Solved:
        """A coefficient that is zero but for rounding is made so, to print as 0."""
        beta = self.fixed.A @ solution.beta
        rounding = 1e-20 * quadratic_forms(self.fixed.A, solution.covariance)
        return Solved(np.where(beta**2 < rounding, 0, beta), self, solution)


@dataclass(frozen=True, eq=False)
class CurvedScaling(Scaling):
    """With an Emax curve, `fixed` and `random` are the tangent model's.

    Estimates are the search's, which standardises the columns afresh for each shape.
    """

    curve: CurvedSolution
    weight: np.ndarray  # of each row, or 1 for all: under these, the fixed columns are orthonormal

    @staticmethod
    def in_data_units(problem: Problem, x: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """From (w, β*): `model.beta` (B, terms), and A (B, q, q) if the curve bends Z."""
        w, standard = np.split(x, [problem.span.r], axis=1)
        R_fixed, R_random = problem.triangles(w)
        beta = np.linalg.solve(R_fixed, standard[..., None])[..., 0]
        return np.hstack([beta, problem.span.shape(w)]), problem.Z and np.linalg.inv(R_random)

    def parameters(self, estimates: Estimates) -> np.ndarray:
        beta, random = self._at(estimates.beta)
        spread = [random.parameters(estimates)] if random else []
        return np.hstack([beta, *spread, estimates.sigma])

    def unbounded(self, estimates: Estimates) -> np.ndarray:
        span, signs = self.curve.problem.span, np.zeros(estimates.beta.shape)
        w, standard = np.split(estimates.beta, [span.r], axis=1)
        # Log odds in the thousands: placebo has no events.
        is_huge = (np.abs(standard).max(axis=1) > 1e3) & (not estimates.sigma.size)
        if (doubtful := is_huge | ends(w, NEAR_AN_END).any(axis=1)).any():
            inward = np.hstack([span.inward(w, NEAR_AN_END**2), standard])
            here, inside = (self._at(x[doubtful])[0] for x in (estimates.beta, inward))
            runs_off = np.abs(here) > 30 * np.abs(inside)
            runs_off |= is_huge[doubtful, None] & (np.abs(here) > 1e3)
            signs[doubtful] = np.sign(here) * runs_off
        signs[:, -span.r :] = ends(w)
        return signs

    def covariance_entry(self, i: int, j: int) -> Quantity:
        problem, random = self.curve.problem, self.random
        if problem.Z is None or random is None:
            return super().covariance_entry(i, j)

        def entry(A: np.ndarray, x: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = Scaling(self.fixed, random._replace(A=A)).covariance_entry(i, j)(x)
            return value, gradient[problem.span.r :]

        def held(w: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return at_each(entry, np.linalg.inv(problem.triangles(w)[1]), np.hstack([w, u]))

        return ByShape(held, problem.span.r)

    def nearest_on_tangent(self, change: np.ndarray) -> np.ndarray:
        """The tangent model's coefficients that come nearest to a change in each row's η."""
        return self.fixed.columns @ (self.weight * change) / len(change)

    def on_tangent(self, hessian: np.ndarray) -> np.ndarray:
        """A Hessian in the search's (w, β*, θ), in the tangent model's coefficients and θ."""
        p, x = len(self.fixed.A), self.curve.estimate.beta
        above, below = (self._at(x + step * np.eye(p))[0] for step in (1e-6, -1e-6))
        back = np.eye(len(hessian))
        back[:p, :p] = np.linalg.solve((above - below).T / 2e-6, self.fixed.A)
        return back.T @ hessian @ back

    def _at(self, x: np.ndarray) -> tuple[np.ndarray, Any]:
        beta, A = self.in_data_units(self.curve.problem, x)
        return beta, self.random._replace(A=A) if self.random and A is not None else self.random


class Solved(NamedTuple):
    beta: np.ndarray  # in the data's units
    scaling: Scaling
    solution: Any
