"""What a fit says about its Emax curve: profile limits, and an estimate at the end of its range."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tutorlib.fits.inference import Inference, WithGradient
from tutorlib.fits.scaling import CurvedScaling
from tutorlib.formulas.coding import Codings
from tutorlib.numerics.emax.span import ends
from tutorlib.numerics.emax.surface import ByShape, at_each
from tutorlib.numerics.profile import Quantity, linear
from tutorlib.progress_bar import with_progress
from tutorlib.results import Estimate

CURVE_TABLE_NOTE = (
    "The curve's own terms have profile-likelihood intervals, which may be open, and no test: "
    "with no effect, ED50 has no meaning. Compare shapes by AIC."
)


@dataclass(frozen=True, eq=False)
class FittedCurve:
    codings: Codings
    scaling: CurvedScaling
    root: Callable[[float, float], float]  # from a level and df, √(2 × the fall in ℓ) at a limit
    # A fit shows its table each time that it is displayed, and the limits take a search.
    _remembered: dict[tuple[bytes, float], np.ndarray] = field(default_factory=dict)

    @property
    def ends(self) -> tuple[int, int]:
        """For ED50 and the Hill power: 1 at the top of its range, −1 at the bottom, and else 0."""
        ed50, *hill = ends(self.scaling.curve.w)[0]
        return ed50, sum(hill)

    def limits(
        self, quantity: Quantity, level: float, df: float, bounded: bool = False
    ) -> np.ndarray:
        """Of any function of `model.beta`."""
        problem, p = self.scaling.curve.problem, len(self.codings.bent)

        def held(w: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            R, gradients = problem.triangles(w)[0], np.zeros(u.shape)
            own = np.linalg.solve(R, u[:, :p, None])[..., 0]
            values, in_beta = at_each(quantity, np.hstack([own, problem.span.shape(w)]))
            gradients[:, :p] = np.linalg.solve(R.mT, in_beta[:, :p, None])[..., 0]
            return values, gradients

        surface, z = self.scaling.curve.surface(), self.root(level, df)
        by_shape = ByShape(held, problem.span.r)
        return np.array([surface.limit(by_shape, sign, z, bounded).value for sign in (-1, 1)])

    def profiled(
        self, wald: Inference, exact: Callable[[np.ndarray], WithGradient], level: float
    ) -> Inference:
        """With profile limits for the estimates, which are exact(β)."""

        def one(index: int, beta: np.ndarray) -> tuple[float, np.ndarray]:
            values, gradients = exact(beta)
            return values[index], gradients[index]

        low, high = np.array([wald.estimate, wald.estimate])
        for index in with_progress(np.flatnonzero(wald.std_error > 0).tolist(), "Profiling"):
            low[index], high[index] = self.limits(partial(one, index), level, wald.df[index])
        untested = np.full(len(low), np.nan)
        return wald._replace(conf_low=low, conf_high=high, statistic=untested, p_value=untested)

    def own_terms(self, contrasts: np.ndarray) -> np.ndarray:
        """Which of these contrasts of β involve an Emax, ED50 or Hill power."""
        own = np.ones(len(self.codings.terms), dtype=bool)
        own[: len(self.codings.bent)] = self.codings.bent
        return (np.count_nonzero(contrasts[:, own], axis=1) > 0) | self.unbounded(contrasts)

    def unbounded(self, contrasts: np.ndarray) -> np.ndarray:
        """Which involve a coefficient that only stands for an infinite one."""
        return (
            np.count_nonzero(contrasts * self.scaling.unbounded(self.scaling.curve.estimate), 1) > 0
        )

    def contrast_limits(self, weights: np.ndarray, level: float, df: float) -> np.ndarray:
        key = weights.tobytes(), level
        if key not in self._remembered:
            limits = self.limits(linear(weights), level, df)
            if np.array_equal(weights, np.array(self.codings.terms) == "log_hill"):
                at_an_end = np.abs(limits - np.log(self.scaling.curve.problem.span.hills)) < 1e-3
                limits = np.where(at_an_end, [-np.inf, np.inf], limits)
            self._remembered[key] = limits
        return self._remembered[key]

    def ed50(self, log: Inference, level: float) -> Estimate:
        estimate, low, high = np.exp([log.estimate, log.conf_low, log.conf_high])[:, 0].tolist()
        estimate, label = {
            0: (estimate, "ED50"),
            1: (np.inf, "ED50 (the curve does not level off)"),
            -1: (0.0, "ED50 (far below the lowest exposure)"),
        }[self.ends[0]]
        return Estimate(estimate, np.nan, low, high, level, label=label)

    @property
    def note(self) -> str:
        """Why the curve is at an end of its range, in plain words; empty when it is not."""
        x, span = self.codings.exposure.text, self.scaling.curve.problem.span
        ed50 = {
            1: f"ED50 is estimated as infinite: the response does not level off over these values "
            f"of {x}, and the fitted curve is {'a straight line' if span.r == 1 else 'a power'}. "
            "Its predictions hold, but Emax and ED50 mean nothing on their own.",
            -1: f"ED50 is estimated as zero: the best curve is half-way up far below the lowest "
            f"{x} above zero, so the data show only its upper end. Predictions hold from that "
            f"lowest {x} up, but log_ed50 means only 'very small'.",
        }
        hill = {
            1: f"The Hill power is at the top of its range, {span.hills[1]:g}: the fitted curve is "
            "nearly a step, and these data cannot show how steep it is. Consider emax().",
            -1: f"The Hill power is at the bottom of its range, {span.hills[0]:g}: the fitted "
            f"curve is nearly a line in log({x}), so Emax and ED50 mean little. Consider emax().",
        }
        return " ".join(filter(None, [ed50.get(self.ends[0]), hill.get(self.ends[1])]))
