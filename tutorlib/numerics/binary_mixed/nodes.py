"""The grid of nodes, and how fine a grid a study can afford."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tutorlib.numerics.quadrature import hermite_rule

NODE_LADDER = (5, 7, 11, 15, 21, 31, 45, 65, 95, 140, 200, 300)
SETTLED = 5e-4  # two rules that differ by less leave the finer one well within 0.001
MOST_CELLS_PER_SUBJECT = 10_000_000
MOST_CELLS = 5_000_000_000


class Grid(NamedTuple):
    """The Gauss-Hermite rule in each of d directions: K = nodes ** d points in all."""

    nodes: int
    t: np.ndarray  # (d, K); the first direction changes slowest
    log_weights: np.ndarray  # (K,): log w + t′t / 2

    @staticmethod
    @lru_cache(maxsize=16)
    def of(nodes: int, dimensions: int) -> "Grid":
        rule = hermite_rule(nodes)
        index = np.indices((nodes,) * dimensions).reshape(dimensions, -1)
        log_weights = np.log(rule.weights) + rule.nodes**2 / 2
        return Grid(nodes, rule.nodes[index], log_weights[index].sum(axis=0))

    def scaled_by(self, C: np.ndarray) -> np.ndarray:
        """C t at every point: (·, d, ...) to (·, K, ...)."""
        return (self.t.T @ C.reshape(*C.shape[:2], -1)).reshape(len(C), -1, *C.shape[2:])

    def first_and_rest(self) -> tuple[np.ndarray, np.ndarray]:
        """Log weights for the first direction, and for a grid of the others."""
        rest = len(self.t) - 1
        return Grid.of(self.nodes, 1).log_weights, Grid.of(self.nodes, rest).log_weights
