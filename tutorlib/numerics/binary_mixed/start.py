"""Where to begin the search, from the fit that has no random effects."""

import numpy as np

from tutorlib.numerics.binary_mixed.blocks import CountedRows
from tutorlib.numerics.links import Link
from tutorlib.numerics.random_structure import RandomStructure
from tutorlib.numerics.standardise import cancelling


def first_guess(
    rows: CountedRows, link: Link, structure: RandomStructure, beta: np.ndarray
) -> np.ndarray:
    """x (1, p + k), from the ordinary β (p,).

    A subject's score Z′ℓ′ has a variance of about K + KΩK, for K = Z′WZ. That gives Ω by moments.
    """
    groups = rows.nesting.finest
    at = link.terms(beta @ rows.X + rows.offset, rows.y[0], rows.trials)
    score, K = groups.sum(rows.Z * at.score), groups.cross(rows.Z * at.weight, rows.Z)
    excess = structure.coordinates(score @ score.T - K.sum(axis=2))
    K = K.reshape(-1, groups.count)
    pairs = ((K @ K.T).ravel() @ structure.trace_weights).reshape(len(excess), -1)
    omega = np.linalg.lstsq(pairs, excess, rcond=1e-6)[0]  # two levels' intercepts share alike
    noise = 1.7 if link.name == "logit" else 1  # the SD of the normal curve that is nearest to F
    theta = structure.map_eigenvalues(
        omega, lambda size: np.sqrt(size.clip(0.03 * noise**2, noise**2))
    )
    # Averaging over subjects flattens a curve, so undo that.
    steeper, flat = np.sqrt(1 + theta @ theta / noise**2), cancelling(rows.X, rows.offset)
    return np.append(flat + steeper * (beta - flat), steeper * theta)[None]
