"""Averages over a normal distribution, as weighted sums."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from tutorlib.checks import whole_number
from tutorlib.numerics.links import LOGIT, PROBIT, Link

MOST_NODES = 300
POINTS_PER_CHUNK = 2048


class Rule(NamedTuple):
    """E f(U) ≈ Σ weights · f(nodes), for U standard normal."""

    nodes: np.ndarray
    weights: np.ndarray


def hermite_rule(nodes: int) -> Rule:
    """The Gauss-Hermite rule for a standard normal."""
    return _hermite_rule(whole_number("nodes", nodes, MOST_NODES))


@lru_cache(maxsize=64)
def _hermite_rule(size: int) -> Rule:
    nodes, weights = np.polynomial.hermite_e.hermegauss(size)
    weights /= weights.sum()
    nodes.flags.writeable = weights.flags.writeable = False
    return Rule(nodes, weights)


_LOGISTIC_GRID = 0.75 * np.arange(-40, 41)
_LOGISTIC_WEIGHTS = LOGIT.density(_LOGISTIC_GRID) / LOGIT.density(_LOGISTIC_GRID).sum()


def average_probability(
    link: Link, eta: np.ndarray, sd: np.ndarray, nodes: int | None = None
) -> np.ndarray:
    """P = E F(η + sd·U) for U standard normal; η and sd are (n,).

    With `nodes`, this is the plain Gauss-Hermite sum. Without, it is within 1e-8 at any sd.
    """
    if nodes is not None:
        return _weighted_sum(link, eta, sd, hermite_rule(nodes))
    if link is PROBIT:
        return special.ndtr(eta / np.hypot(1, sd))
    average = np.empty_like(eta)
    narrow = sd <= 1
    average[narrow] = _weighted_sum(link, eta[narrow], sd[narrow], hermite_rule(24))
    # Beside a wide normal the logistic curve is a step, which no polynomial follows. So swap
    # the roles: P = Pr(L < η + sd·U) = E Φ((η − L) / sd), with L logistic on an even grid.
    wide = ~narrow
    grid = Rule(_LOGISTIC_GRID, _LOGISTIC_WEIGHTS)
    average[wide] = _weighted_sum(PROBIT, eta[wide] / sd[wide], 1 / sd[wide], grid)
    return average


def normalise(terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """log Σ exp(terms) along the first axis, and each term's share of that sum."""
    largest = terms.max(axis=0)
    shares = np.exp(terms - largest)
    mass = shares.sum(axis=0)
    shares /= mass
    return largest + np.log(mass), shares


def _weighted_sum(link: Link, centre: np.ndarray, scale: np.ndarray, rule: Rule) -> np.ndarray:
    average = np.empty_like(centre)
    for start in range(0, len(centre), POINTS_PER_CHUNK):
        part = slice(start, start + POINTS_PER_CHUNK)
        at_nodes = link.probability(centre[part, None] + scale[part, None] * rule.nodes)
        average[part] = at_nodes @ rule.weights
    return average
