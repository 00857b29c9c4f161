"""Products with a design's columns: (p, n) if replicates share them, and else (p, B, n).

Replicates have columns of their own when each has its own ED50.
"""

import numpy as np

FEW_COLUMNS = 6  # up to here, a dot product for each pair is quicker than a matrix product


def combined(beta: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Xβ: (B, p) to (B, n)."""
    return beta @ X if X.ndim == 2 else np.einsum("bp,pbn->bn", beta, X)


def projected(values: np.ndarray, X: np.ndarray) -> np.ndarray:
    """X′ values: (B, n) to (B, p)."""
    return values @ X.T if X.ndim == 2 else np.einsum("bn,pbn->bp", values, X)


def crossed(X: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """X′WX, for weights (B, n). Gives (B, p, p), or (p, p) if nothing differs by replicate."""
    if weight is not None and X.ndim == 2 and len(weight) > len(X) ** 2:  # one product serves all
        return (weight @ (X[:, None] * X).reshape(-1, X.shape[1]).T).reshape(-1, len(X), len(X))
    X = X.swapaxes(0, -2)
    weighted = X if weight is None else X * weight[:, None]
    if X.shape[-2] <= FEW_COLUMNS:
        return np.vecdot(weighted[..., None, :], X[..., None, :, :])
    return weighted @ X.mT


def by_replicate(X: np.ndarray) -> np.ndarray:
    """As (p, B, n), or as (p, 1, n)."""
    return X[:, None] if X.ndim == 2 else X


def of_replicates(X: np.ndarray, which: np.ndarray) -> np.ndarray:
    return X if X.ndim == 2 else X.take(which, axis=1)
