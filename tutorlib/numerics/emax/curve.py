"""The Emax curve, and the columns that it bends.

    e(x) = xʰ / (ED50ʰ + xʰ) = expit(h (log x − log ED50))

Its `shape` is (log ED50,), or (log ED50, log h) for a sigmoid curve. A bent column is e times a
bare one, which is all ones for emax(x), or a group's indicator for emax(x):group.

Axes: p columns, r shape parameters, B replicates, n rows.
"""

from typing import NamedTuple

import numpy as np

from tutorlib.numerics.links import logistic_function

LOG_OF_ZERO = -1e30  # finite, so that 0 × log x is still 0
INDEPENDENT = 1e-11  # the least share of a column that those before it must leave unexplained


def log_of(exposure: np.ndarray) -> np.ndarray:
    return np.log(exposure, out=np.full(exposure.shape, LOG_OF_ZERO), where=exposure > 0)


def hill_power(shape: np.ndarray) -> np.ndarray:
    """(..., r) to (..., 1)."""
    return np.exp(shape[..., 1:].sum(axis=-1, keepdims=True))


def log_odds(log_x: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return hill_power(shape) * (log_x - shape[..., :1])


def height(log_x: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """e, from 0 to 1. Gives (..., n)."""
    return logistic_function(log_odds(log_x, shape))


def height_slopes(log_x: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """∂e/∂shape. Gives (r, ..., n)."""
    z = log_odds(log_x, shape)
    steepness = logistic_function(z) * logistic_function(-z)
    return np.array([-hill_power(shape) * steepness, z * steepness][: shape.shape[-1]])


class Orthonormal(NamedTuple):
    """Columns X = R′ Q, where those of Q are uncorrelated and of unit size."""

    Q: np.ndarray  # (p, B, n)
    R: np.ndarray  # (B, p, p), upper triangular: β = R⁻¹ β*, for coefficients β* of Q
    independent: np.ndarray  # (B,)

    @classmethod
    def of(cls, columns: np.ndarray) -> "Orthonormal":
        """From (p, B, n). At the ends of ED50's range they are too alike for a Cholesky factor."""
        root_n = np.sqrt(columns.shape[2])
        Q, R = np.linalg.qr(columns.transpose(1, 2, 0))
        sign = np.copysign(1, R.diagonal(axis1=1, axis2=2))
        R *= sign[:, :, None] / root_n
        least = INDEPENDENT * np.abs(R).max(axis=1) + 1e-100
        own = np.einsum("bpp->bp", R)
        independent = (own > least).all(axis=1)
        np.maximum(own, least, out=own)
        Q = np.multiply(Q.transpose(2, 0, 1), root_n * sign.T[:, :, None], order="C")
        return cls(Q, R, independent)


class Bendable(NamedTuple):
    bare: np.ndarray  # (p, n)
    bent: np.ndarray  # (p,) which of them the curve multiplies
    blocks: tuple[slice, ...] = (slice(None),)  # the runs of columns that may be mixed
    counted: np.ndarray | None = None  # (n,) the rows to be orthonormal over, if not all

    def columns(self, e: np.ndarray) -> np.ndarray:
        """(B, n) to (p, B, n)."""
        return self.bare[:, None] * np.where(self.bent[:, None, None], e, 1)

    def at(self, e: np.ndarray) -> Orthonormal:
        columns = self.columns(e)
        if self.counted is not None:
            found = Orthonormal.of(columns[..., self.counted])
            Q = np.linalg.solve(found.R.mT, columns.swapaxes(0, 1)).swapaxes(0, 1)
            return found._replace(Q=Q)
        if len(self.blocks) == 1:
            return Orthonormal.of(columns)
        R, independent = np.zeros((len(e), len(columns), len(columns))), np.ones(len(e), bool)
        for own in self.blocks:
            columns[own], R[:, own, own], usable = Orthonormal.of(columns[own])
            independent &= usable
        return Orthonormal(columns, R, independent)

    def take(self, keep: np.ndarray) -> "Bendable":
        counted = None if self.counted is None else self.counted[keep]
        return self._replace(bare=self.bare[:, keep], counted=counted)
