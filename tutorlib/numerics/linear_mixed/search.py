"""Maximising the linear mixed likelihood in θ."""

from typing import Any

import numpy as np

from tutorlib.numerics.linear_mixed.likelihood import Weighted
from tutorlib.numerics.linear_mixed.rows import MeasuredRows
from tutorlib.numerics.newton import Optimum, keep_best, maximise

SMALL_STUDY = 300  # subjects; up to here, a doubtful optimum is checked from other starts


def highest_peak(
    rows: MeasuredRows, reml: bool, start: np.ndarray, tolerance: float = 1e-9
) -> tuple[Optimum, Optimum]:
    """The θ that maximises ℓ for each replicate, from `start` (B, k); and every peak reached."""
    structure = rows.structure

    def climb(start: np.ndarray, replicates: np.ndarray) -> Optimum:
        def objective(theta: np.ndarray, which: np.ndarray) -> Any:
            return rows.profiled(theta, replicates[which], reml)

        return maximise(objective, start, tolerance, reach=0.5)

    first = climb(start, np.arange(len(start)))
    doubtful = structure.doubtful(first, rows.nesting.subjects.count <= SMALL_STUDY)
    if not len(doubtful):
        return first, first
    starts = structure.other_starts()
    tries = climb(np.tile(starts, (len(doubtful), 1)), doubtful.repeat(len(starts)))
    return keep_best(first, doubtful, tries), first.joined(tries)


def by_moments(rows: MeasuredRows, near: np.ndarray | None = None) -> np.ndarray:
    """A start: the Ω at which each subject's Z′V⁻¹r has its expected square, kept off the boundary.

    The subjects are weighted by a like study's θ (1, k), `near`, or else by a first pass at V = I.
    """
    squares, df = rows.summaries.within_residual
    structure, floor = rows.structure, 0.05 * rows.nesting.subjects.count / rows.summaries.n

    def improved(at: Weighted, omega: np.ndarray | float) -> np.ndarray:
        D = at.padded_phi + at.e[:, :, None] * at.e[:, None] * (df / squares)[:, None, None]
        omega = omega - np.linalg.solve(at.second_order(), at.first_order(D)[:, :, None])[:, :, 0]
        return structure.map_eigenvalues(omega, lambda size: np.sqrt(np.maximum(size, floor)))

    theta = improved(rows.unweighted, 0) if near is None else near.repeat(len(rows.y), axis=0)
    return improved(rows.weighted(theta), structure.squared(theta))
