"""The linear predictor η of some rows: the one path of every prediction.

Without a curve, η = x′β + z′b + offset. With one, the columns that involve it are multiplied by its
height, and `beta` ends with its shape: log ED50, and any log Hill power.

A subject's effects b come as (q, ..., n), with a value for each row, or as (q, ..., 1).
"""

import numpy as np

from tutorlib.formulas.coding import Codings
from tutorlib.numerics.emax.curve import height, height_slopes


class Predictor:
    codings: Codings
    X: np.ndarray  # (n, p), with any curve's height taken as 1
    Z: np.ndarray  # (n, q), likewise
    offset: np.ndarray  # (n,)
    log_exposure: np.ndarray | None  # (n,) under the curve, if there is one

    def fixed_part(self, beta: np.ndarray) -> np.ndarray:
        """η where every random effect is zero."""
        if self.log_exposure is None:
            return self.X @ beta + self.offset
        return self._on_curve(beta, self.log_exposure)

    def with_effects(self, beta: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """η for subjects with these effects. Gives (..., n)."""
        if self.codings.formula.ed50_varies:
            return self._on_curve(beta, self._seen_by(effects)) + effects[:-1].sum(axis=0)
        return self.fixed_part(beta) + np.einsum(
            "q...n,nq->...n", effects, self.random_columns(beta)
        )

    def gradient(self, beta: np.ndarray, effects: np.ndarray | None = None) -> np.ndarray:
        """∂η/∂β, as (..., n, terms). Only a random ED50 makes it depend on the effects."""
        if self.log_exposure is None:
            return self.X
        shape, log_x = beta[self.X.shape[1] :], self._seen_by(effects)
        columns = self.X * np.where(self.codings.bent, height(log_x, shape)[..., None], 1)
        in_shape = np.moveaxis(self.emax(beta) * height_slopes(log_x, shape), 0, -1)
        return np.concatenate([columns, in_shape], axis=-1)

    def random_columns(self, beta: np.ndarray, effects: np.ndarray | None = None) -> np.ndarray:
        """∂η/∂b, as (n, q), for one set of effects."""
        if self.log_exposure is None:
            return self.Z
        shape, log_x = beta[len(self.codings.bent) :], self._seen_by(effects)
        if self.codings.formula.ed50_varies:
            return np.column_stack(
                [self.Z[:, :-1], self.emax(beta) * height_slopes(log_x, shape)[0]]
            )
        return self.Z * np.where(self.codings.bent_random, height(log_x, shape)[:, None], 1)

    def emax(self, beta: np.ndarray) -> np.ndarray:
        """What the curve adds to each row's η at full height."""
        return self.X @ (beta[: self.X.shape[1]] * self.codings.bent)

    def _on_curve(self, beta: np.ndarray, log_x: np.ndarray) -> np.ndarray:
        own, shape = beta[: self.X.shape[1]], beta[self.X.shape[1] :]
        flat = self.X @ (own * ~self.codings.bent) + self.offset
        return flat + self.emax(beta) * height(log_x, shape)

    def _seen_by(self, effects: np.ndarray | None) -> np.ndarray:
        """With twice the typical ED50, a subject responds as the typical one to half the dose."""
        assert self.log_exposure is not None
        shifted = effects is not None and self.codings.formula.ed50_varies
        return self.log_exposure - effects[-1] if shifted else self.log_exposure  # type: ignore[index]
