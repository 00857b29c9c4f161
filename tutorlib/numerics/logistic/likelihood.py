"""Logistic regression by Newton's method, with or without Firth's penalty (lessons 01 and 04).

    ℓ(β) = Σ y log F(η) + (n − y) log F(−η),   η = x′β + offset
    Firth: ℓ(β) + ½ log |I(β)|,   I = Σ w x x′

This computes what `textbook.newton_logistic` and `textbook.newton_firth` climb; read those first.
Here the rows go in cache-sized runs, B sets of outcomes at once, under either link, and a long
table starts from a rough fit to a sample.

Shapes: X (p, rows), standardised; y and trials (B, rows); β (B, p).
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tutorlib.numerics.columns import combined, crossed, of_replicates, projected
from tutorlib.numerics.links import Link
from tutorlib.numerics.newton import maximise
from tutorlib.numerics.standardise import cancelling

CELLS_PER_CHUNK = 24_000
ROWS_WORTH_A_PILOT = 20_000
PILOT_STEP = 13


@dataclass(frozen=True, eq=False)
class BinaryRows:
    X: np.ndarray
    y: np.ndarray
    trials: np.ndarray
    link: Link
    offset: np.ndarray | None = None  # (rows,) a known part of η

    @classmethod
    def of(
        cls, X: np.ndarray, y: np.ndarray, trials: np.ndarray, link: Link, offset: np.ndarray
    ) -> BinaryRows:
        """Where y and trials may be (rows,), and the offset all zeros."""
        y, trials = np.atleast_2d(y, trials)
        return cls(X, y, trials, link, offset if offset.any() else None)

    def take(self, which: np.ndarray) -> BinaryRows:
        y, trials = (each[which] if len(each) > 1 else each for each in (self.y, self.trials))
        return BinaryRows(of_replicates(self.X, which), y, trials, self.link, self.offset)

    def eta(self, beta: np.ndarray, part: slice = slice(None)) -> np.ndarray:
        eta = combined(beta.astype(self.X.dtype), self.X[..., part])
        if self.offset is not None:
            eta += self.offset[part]
        return eta

    @property
    def flattest(self) -> np.ndarray:
        """The β (p,) that brings η nearest to zero."""
        return np.zeros(len(self.X)) if self.offset is None else cancelling(self.X, self.offset)

    def _chunks(
        self, beta: np.ndarray, which: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """X, η, y and trials, a cache-sized run of rows at a time."""
        chosen, length = self.take(which), max(CELLS_PER_CHUNK // len(which), 2000)
        for start in range(0, self.X.shape[-1], length):
            part = slice(start, start + length)
            X, y, trials = (each[..., part] for each in (chosen.X, chosen.y, chosen.trials))
            yield X, chosen.eta(beta, part), y, trials

    def loglik(
        self, beta: np.ndarray, which: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        value, gradient = np.zeros(len(beta)), np.zeros(beta.shape)
        hessian = np.zeros((*beta.shape, beta.shape[1]))
        for X, eta, y, trials in self._chunks(beta, which):
            rows = self.link.terms(eta, y, trials, loglik=True)
            value += rows.loglik.sum(axis=1)
            gradient += projected(rows.score, X)
            hessian -= crossed(X, rows.weight)
        return value, gradient, hessian

    def slope(self, beta: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.loglik(beta, which)[:2]

    def information(self, beta: np.ndarray, which: np.ndarray) -> np.ndarray:
        chunks = self._chunks(beta, which)
        return np.add.reduce(
            [crossed(X, n * self.link.information(eta)) for X, eta, _, n in chunks]
        )

    def penalised(self, beta: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Firth's log-likelihood, and its gradient: the score plus ½ Σ w′ (x′ I⁻¹ x) x."""
        value, gradient = np.zeros(len(beta)), np.zeros(beta.shape)
        information = np.zeros((*beta.shape, beta.shape[1]))
        slopes = []
        for X, eta, y, trials in self._chunks(beta, which):
            rows = self.link.terms(eta, y, trials, loglik=True, slope=True)
            weight, weight_slope = self.link.expected_weight(eta, trials, rows)
            value += rows.loglik.sum(axis=1)
            gradient += rows.score @ X.T
            information += crossed(X, weight)
            slopes.append((X, weight_slope))
        size, axes = np.linalg.eigh(np.nan_to_num(information))
        size = np.maximum(size, 1e-300)
        root = axes.swapaxes(1, 2) / np.sqrt(size)[:, :, None]
        for X, weight_slope in slopes:
            whitened = root @ X
            gradient += 0.5 * (np.einsum("bpn,bpn->bn", whitened, whitened) * weight_slope) @ X.T
        return value + 0.5 * np.log(size).sum(axis=1), gradient

    def is_certain(self, beta: np.ndarray) -> np.ndarray:
        """Whether at most one row is left in doubt, as when a curve separates the outcomes."""
        doubt = self.trials * self.link.information(self.eta(beta))
        return np.count_nonzero(doubt > 1e-6, axis=1) < 2

    def start(self) -> np.ndarray:
        """A flat curve, or for a long table a rough fit, which leaves a step or two to take.

        It uses a sample and then every row, in single precision, where exp and log are far quicker.
        """
        beta = np.tile(self.flattest, (len(self.y), 1))
        if self.X.shape[1] < ROWS_WORTH_A_PILOT or self.offset is not None:
            return beta
        for step in (PILOT_STEP, 1):
            X, y, n = (each[:, ::step].astype(np.float32) for each in (self.X, self.y, self.trials))
            pilot = maximise(BinaryRows(X, y, n, self.link).loglik, beta, 1, most_steps=8)
            informative = np.linalg.eigvalsh(-pilot.hessian)[:, 0] > 10
            beta = np.where((pilot.converged & informative)[:, None], pilot.x, beta)
        return beta
