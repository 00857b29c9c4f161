"""Columns made uncorrelated and of unit size, so that units never affect a fit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.numerics.columns import crossed

# A column is aliased when the columns before it leave less than this share of it unexplained.
ALIASED = 1e-11


class Standardised(NamedTuple):
    columns: np.ndarray  # (p, n), equal to (X A)′
    A: np.ndarray  # (p, p), upper triangular: β = A β*, for coefficients β* of the columns


def standardise(X: np.ndarray, names: Sequence[str], rotate: bool = True) -> Standardised:
    """Standardise X (n, p). Without `rotate`, each column is only rescaled."""
    p = X.shape[1]
    A, columns = np.eye(p), X.T
    gram = _mean_products(columns)
    mostly_mean = np.abs(gram[0, 1:]) > 0.9 * np.sqrt(gram.diagonal()[1:])
    if rotate and names[0] == "Intercept" and mostly_mean.any():
        # Centring first keeps the digits of a column such as 1,000,000 + x.
        A[0, 1:] = -gram[0, 1:]
        columns = columns + np.where(np.arange(p), A[0], 0)[:, None]
        gram = _mean_products(columns)
    size = np.sqrt(gram.diagonal())
    if not np.isfinite(size).all():
        raise TutorlibError(f"The term {names[size.argmax()]!r} is too large. Change its units.")
    constant = size <= 1e-11 * np.abs(A[0])
    if constant.any():
        raise TutorlibError(
            f"The term {names[constant.argmax()]!r} is the same in every row, so its effect cannot "
            "be estimated. Take it out of the formula."
        )
    correlation = gram / size / size[:, None]
    try:
        lower = np.linalg.cholesky(correlation)
    except np.linalg.LinAlgError:
        lower = np.zeros((p, p))
    if lower.diagonal().min() ** 2 < ALIASED:
        raise _aliased(correlation, names)
    unmix = (np.triu(np.linalg.inv(lower).T) if rotate else np.eye(p)) / size[:, None]
    return Standardised(unmix.T @ columns, A @ unmix)


def cancelling(columns: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """The coefficients of the columns (p, n) that come nearest to undoing an offset."""
    return -np.linalg.lstsq(columns.T, offset)[0] if offset.any() else np.zeros(len(columns))


@np.errstate(over="ignore", invalid="ignore")
def _mean_products(columns: np.ndarray) -> np.ndarray:
    return crossed(columns) / columns.shape[1]


def _aliased(correlation: np.ndarray, names: Sequence[str]) -> TutorlibError:
    for index in range(1, len(names)):
        weights = np.linalg.solve(correlation[:index, :index], correlation[:index, index])
        if 1 - weights @ correlation[:index, index] < 2 * ALIASED:
            break
    others = ", ".join(repr(names[each]) for each in range(index) if abs(weights[each]) > 1e-6)
    return TutorlibError(
        f"The term {names[index]!r} is aliased: in these rows it is a linear function of {others}, "
        "so their effects cannot be told apart. Take one of them out of the formula."
    )
