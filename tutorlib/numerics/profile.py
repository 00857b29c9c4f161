"""Profile-likelihood limits and tests, for any model that has a log-likelihood and its gradient.

A 95% limit of a quantity is its most extreme value among the parameters whose log-likelihood is
within 1.92 of the peak. That is one constrained search, and it respects the quantity's own bounds.
A likelihood with several peaks has a piece of that region around each, and the interval spans all.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics.newton import ONLY, Slope, maximise, with_differences, with_secants

Quantity = Callable[[np.ndarray], tuple[float, np.ndarray]]  # x (k,) to its value and gradient

FARTHEST = 300.0  # standard errors from the peak; a limit beyond this is taken to be infinite


def linear(weights: np.ndarray) -> Quantity:
    return lambda x: (float(weights @ x), weights)


def _remembering(function: Quantity) -> Quantity:
    once = cache(lambda key: function(np.frombuffer(key)))
    return lambda x: once(x.tobytes())


class Limit(NamedTuple):
    value: float
    x: np.ndarray  # where it is reached


@dataclass(frozen=True, eq=False)
class Surface:
    slope: Slope
    peak: np.ndarray  # (k,)
    hessian: np.ndarray | None = None  # at the peak; found by differences if not given
    other_peaks: Iterable[np.ndarray] = ()
    ridges: np.ndarray | None = None  # high points, in parts that a search from a peak may miss
    closed: bool = False  # every limit is known to be finite, however far away
    widths: np.ndarray | None = None  # of x: what stands in for the SE of a flat direction
    most_steps: int = 200  # of one search

    @cached_property
    def height(self) -> float:
        return float(self.slope(self.peak[None], ONLY)[0][0])

    @cached_property
    def scale(self) -> np.ndarray:
        """x = peak + scale · w makes the surface nearly height − w′w / 2."""
        plain = np.full(len(self.peak), 1 + np.linalg.norm(self.peak))
        units = plain if self.widths is None else self.widths

        def slope(v: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            value, gradient = self.slope(self.peak + units * v, which)
            return value, units * gradient

        if self.hessian is None:
            hessian = with_differences(slope)(0 * units[None], ONLY)[2][0]
        else:
            hessian = units[:, None] * self.hessian * units
        curvature, axes = np.linalg.eigh(-hessian)
        return units[:, None] * axes / np.sqrt(np.maximum(curvature, 1))

    @cached_property
    def _other_hills(self) -> list["Surface"]:
        return [self._around(peak) for peak in self.other_peaks]

    @cached_property
    def _ridge_heights(self) -> np.ndarray:
        assert self.ridges is not None
        return self.slope(self.ridges, np.arange(len(self.ridges)))[0]

    def also_from(self, limits: Iterable[Limit]) -> "Surface":
        """The same surface, searched from just inside other quantities' limits as well."""
        points = [self.peak + 0.95 * (limit.x - self.peak) for limit in limits]
        return replace(self, other_peaks=[*self.other_peaks, *points])

    def _around(self, x: np.ndarray) -> "Surface":
        return Surface(
            self.slope, x, closed=self.closed, widths=self.widths, most_steps=self.most_steps
        )

    def _lookouts(self, drop: float, merit: Callable[[np.ndarray], float]) -> list["Surface"]:
        """Within `drop` of the top: other peaks, the best ridge points, and the most remote."""
        hills = [hill for hill in self._other_hills if self.height - hill.height < drop]
        if self.ridges is None:
            return hills
        points = sorted(self.ridges[self.height - self._ridge_heights < drop], key=merit)
        whiten = np.linalg.inv(self.scale)
        remote = sorted(points[:-3], key=lambda x: np.abs(whiten @ (x - self.peak)).max())
        return hills + [self._around(x) for x in points[-3:] + remote[-1:]]

    def _at(self, w: np.ndarray) -> tuple[float, np.ndarray]:
        with np.errstate(all="ignore"):
            value, gradient = self.slope((self.peak + self.scale @ w)[None], ONLY)
        if not np.isfinite(value[0] + gradient.sum()):
            return -float(w @ w), -2 * w
        return float(value[0] - self.height), gradient[0] @ self.scale

    def limits(self, quantity: Quantity, z: float) -> np.ndarray:
        return np.array([self.limit(quantity, sign, z).value for sign in (-1, 1)])

    def limit(self, quantity: Quantity, sign: int, z: float) -> Limit:
        """The greatest (sign 1) or least (sign −1) value within z²/2 of the peak."""
        floor = self.height - z * z / 2
        best = self._limit_on_this_hill(quantity, sign, z, floor)
        for other in self._lookouts(z * z / 2, lambda x: sign * quantity(x)[0]):
            try:
                found = other._limit_on_this_hill(quantity, sign, z, floor)
                best = max(best, found, key=lambda limit: sign * limit.value)
            except ConvergenceError:
                if sign * (quantity(other.peak)[0] - best.value) > 0:  # the limit lies further
                    raise
        return best

    def _limit_on_this_hill(self, quantity: Quantity, sign: int, z: float, floor: float) -> Limit:
        # On a boundary the quantity has no slope, so take its direction from just beside the peak.
        beside = self.peak + self.scale @ (0.1 * np.cos(np.arange(len(self.peak))))
        direction = sign * quantity(beside)[1] @ self.scale
        if not direction.any():
            raise ConvergenceError(
                "This number is flat near the estimates, as a rounded one is, so its profile "
                "interval cannot be found. Give the smooth number behind it."
            )
        direction /= np.linalg.norm(direction)
        unit = np.linalg.norm(quantity(self.peak + self.scale @ direction)[1] @ self.scale)
        unit = max(unit, np.linalg.norm(quantity(beside)[1] @ self.scale))
        drop = self.height - floor
        shares = [1, 0.5, 0.1, 0] if drop > 0.01 else [0]  # from the edge, all starts are one
        for reach in np.sqrt(max(2 * drop, 0)) * np.array(shares):
            if (w := self._search(quantity, sign / unit, z, drop, reach * direction)) is None:
                continue
            x = self.peak + self.scale @ w
            if sign * (quantity(x)[0] - quantity(self.peak)[0]) < -1e-3 * unit:
                continue  # it strayed to a lower hill
            if np.abs(w).max() < 0.99 * FARTHEST:
                return Limit(quantity(x)[0], x)
            if not self.closed:
                return Limit(sign * np.inf, x)
            return self._around(x)._limit_on_this_hill(quantity, sign, z, floor)
        raise ConvergenceError(
            "A profile limit was not found: the likelihood is too irregular. Try a simpler model."
        )

    @np.errstate(over="ignore")
    def _search(
        self, quantity: Quantity, weight: float, z: float, drop: float, start: np.ndarray
    ) -> np.ndarray | None:
        from scipy.optimize import minimize

        origin = quantity(self.peak)[0]
        at, quantity = _remembering(self._at), _remembering(quantity)

        def cost(w: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = quantity(self.peak + self.scale @ w)
            # Far out a log-likelihood may fall only logarithmically, so let the gain do the same.
            gain = weight * (value - origin) / (2 * z)
            return -2 * z * z * np.arcsinh(gain), -z * weight / np.hypot(
                1, gain
            ) * gradient @ self.scale

        def stop_if_tangent(w: np.ndarray) -> None:
            # SLSQP's own test can spend dozens of evaluations on rounding noise.
            if is_tangent(w):
                raise StopIteration

        def is_tangent(w: np.ndarray) -> bool:
            (fall, slope), pull = at(w), cost(w)[1]
            aligned = slope @ pull > (1 - 1e-8) * np.linalg.norm(slope) * np.linalg.norm(pull)
            return bool(aligned and abs(fall + drop) < 1e-6)

        found = minimize(
            cost,
            start,
            jac=True,
            callback=stop_if_tangent,
            method="SLSQP",
            bounds=[(-FARTHEST, FARTHEST)] * len(start),
            constraints={
                "type": "ineq",
                "fun": lambda w: at(w)[0] + drop,
                "jac": lambda w: at(w)[1],
            },
            options={"ftol": 1e-7, "maxiter": self.most_steps},
        )
        solved = is_tangent(found.x) or (found.success and at(found.x)[0] > -drop - 1e-5)
        return found.x if solved else None

    def drop_to(self, constraints: np.ndarray, change: np.ndarray) -> float:
        """How far the best log-likelihood falls once constraints · (x − peak) = change."""
        drop = self._drop_on_this_hill(constraints, change)

        def left(x: np.ndarray) -> np.ndarray:
            return change - constraints @ (x - self.peak)

        for other in self._lookouts(drop, lambda x: -np.abs(left(x)).sum()):
            further = other._drop_on_this_hill(constraints, left(other.peak))
            drop = min(drop, self.height - other.height + further)
        if np.isinf(drop):
            raise ConvergenceError("The likelihood-ratio test's smaller model did not converge.")
        return max(drop, 0.0)

    def _drop_on_this_hill(self, constraints: np.ndarray, change: np.ndarray) -> float:
        scaled = constraints @ self.scale
        nearest = np.linalg.lstsq(scaled, change)[0]
        free = np.linalg.svd(scaled)[2][len(change) :]
        if not len(free):
            return -self._at(nearest)[0]

        def slope(v: np.ndarray, _: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            value, gradient = self._at(nearest + v[0] @ free)
            return np.array([value + self.height]), (free @ gradient)[None]

        objective = with_secants(slope, -np.eye(len(free))[None])
        best = maximise(objective, np.zeros((1, len(free))), most_steps=500, reach=5)
        return self.height - float(best.value[0]) if best.converged[0] else np.inf
