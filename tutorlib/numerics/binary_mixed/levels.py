"""How the columns of a block make up subjects: the only place where nesting matters.

With one level, a column is a subject. With two, a column is an occasion. Its effects are then its
own intercept, at index 0, followed by its subject's effects, which its other occasions share.
Given those, the occasions are independent, so

    L = ∫ φ(u) Π_occasions [∫ φ(v) Π_j exp ℓ_j(u, v) dv] du.

Axes: d effects of a column, K nodes, B replicates, S columns.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tutorlib.numerics import stacks
from tutorlib.numerics.binary_mixed.nodes import Grid
from tutorlib.numerics.groups import Runs
from tutorlib.numerics.quadrature import normalise


class OneLevel:
    def by_subject(self, values: np.ndarray) -> np.ndarray:
        """(..., S) to (..., subjects)."""
        return values

    def prior_pull(self, u: np.ndarray) -> np.ndarray:
        """This column's part of the slope of u′u / 2."""
        return u

    def inverse_root(self, information: np.ndarray) -> np.ndarray:
        """C, from the rows' part of H = −h″."""
        return stacks.inverse_root(stacks.plus_identity(information))

    def solve(self, C: np.ndarray, slope: np.ndarray) -> np.ndarray:
        """H⁻¹ slope."""
        return stacks.apply(C, stacks.apply(stacks.transpose(C), slope))

    def largest(self, values: np.ndarray) -> np.ndarray:
        """For each column, the largest value in its subject."""
        return values

    def weigh(self, h: np.ndarray, C: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        """From h at the nodes: each subject's log L, and each node's posterior probability."""
        log_sum, posterior = normalise(h + grid.log_weights[:, None, None])
        return log_sum + stacks.log_determinant(C), posterior

    def variance(self, centred: np.ndarray, posterior: np.ndarray, grid: Grid) -> np.ndarray:
        """The posterior variance of each subject's total, summed: (·, K, B, S) to (B, ·, ·)."""
        return _gram(centred * np.sqrt(posterior))

    def pool_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """A (d, d, B, S) matrix of each column's terms, as the whole subject has it."""
        return pairs


@dataclass(frozen=True, eq=False)
class TwoLevels(OneLevel):
    runs: Runs  # of each subject's occasions

    def by_subject(self, values: np.ndarray) -> np.ndarray:
        return self.runs.sum(values)

    def prior_pull(self, u: np.ndarray) -> np.ndarray:
        # A subject's prior counts once, so its occasions take equal shares of it.
        return np.concatenate([u[:1], u[1:] * self._share])

    def inverse_root(self, information: np.ndarray) -> np.ndarray:
        # Eliminate each occasion's own intercept, and add up what is left for the subject.
        information[0, 0] += 1
        return stacks.inverse_root(information, lambda left: stacks.plus_identity(self._pool(left)))

    def solve(self, C: np.ndarray, slope: np.ndarray) -> np.ndarray:
        whitened = stacks.apply(stacks.transpose(C), slope)
        whitened[1:] = self._pool(whitened[1:])
        return stacks.apply(C, whitened)

    def largest(self, values: np.ndarray) -> np.ndarray:
        return self.runs.spread(np.maximum.reduceat(values, self.runs.starts, axis=-1))

    def weigh(self, h: np.ndarray, C: np.ndarray, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
        own, shared = grid.first_and_rest()
        # The inner integral, for each occasion at each node of the subject's effects.
        inner, given_u = normalise(h.reshape(len(own), -1, *h.shape[1:]) + own[:, None, None, None])
        # The outer integral, of their product.
        outer, of_u = normalise(self.runs.sum(inner + np.log(C[0, 0])) + shared[:, None, None])
        volume = stacks.log_determinant(C[1:, 1:, :, self.runs.starts])
        return outer + volume, (given_u * self.runs.spread(of_u)).reshape(h.shape)

    def variance(self, centred: np.ndarray, posterior: np.ndarray, grid: Grid) -> np.ndarray:
        # Occasions covary only through their means given u.
        split = (grid.nodes, -1, *posterior.shape[1:])
        root_of_u = np.sqrt(np.maximum(posterior.reshape(split).sum(axis=0), 1e-300))
        means = np.einsum(
            "plkbs,lkbs->pkbs", centred.reshape(len(centred), *split), posterior.reshape(split)
        )
        means /= root_of_u
        between = _gram(self.runs.sum(means)) - _gram(means)
        return super().variance(centred, posterior, grid) + between

    def pool_pairs(self, pairs: np.ndarray) -> np.ndarray:
        pairs[1:, 1:] = self._pool(pairs[1:, 1:])
        pairs[0, 1:] = pairs[1:, 0]  # the same for an exact integral, and needs no other occasion
        return pairs

    @cached_property
    def _share(self) -> np.ndarray:
        return self.runs.spread(1 / self.runs.lengths)

    def _pool(self, values: np.ndarray) -> np.ndarray:
        return self.runs.spread(self.runs.sum(values))


def _gram(values: np.ndarray) -> np.ndarray:
    lines = values.transpose(2, 0, 1, 3).reshape(values.shape[2], len(values), -1)
    return lines @ lines.swapaxes(1, 2)
