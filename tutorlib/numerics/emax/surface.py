"""Profile-likelihood limits when the model has an Emax curve.

1. At each shape of the grid, find how far the quantity can go. That shows each piece of the region.
2. From the furthest few, search in all the parameters at once.
3. If that search fails, as it does beside a wall, close in with finer and finer grids of shapes.
   A limit that is still in doubt is an error.

The region often reaches an end of ED50's range. A quantity such as Emax may then grow without
bound along it, and its interval is open. Another, such as a prediction, settles.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics.emax.edge import AT_REST, Held, HeldShapes, Reached
from tutorlib.numerics.emax.problem import STENCILS, Problem
from tutorlib.numerics.emax.span import MARGIN, NEAR_AN_END, ends
from tutorlib.numerics.profile import Limit, Quantity, Surface

NUDGE = 3e-7  # in w
BEYOND_REACH = 1e4  # times the quantity's usual size
FAR = 10  # the same, where a search has gone as far as it may
MOST_STARTS = 3
NEIGHBOURS = 0.2  # in w
HOPELESS = 30  # a fall in ℓ
FINER_GRIDS = 6
MOST_DOUBT = 0.01  # as a share of the way from the estimate to its limit
SHORT_OF_AN_END = 1e-5  # in t: any nearer, and a wall is too sheer for the digits of a float


def at_each(quantity: Callable[..., Any], *points: Any) -> tuple[np.ndarray, np.ndarray]:
    values, gradients = zip(*map(quantity, *points), strict=True)
    return np.array(values), np.array(gradients)


@dataclass(frozen=True, eq=False)
class ByShape:
    """A quantity whose gradient is known while the shape is held. In w, differences give it."""

    held: Held
    r: int

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        w = x[: self.r] + NUDGE * STENCILS[self.r][: 2 * self.r + 1]
        values, gradients = self.held(w, np.tile(x[self.r :], (len(w), 1)))
        in_w = (values[1::2] - values[2::2]) / (2 * NUDGE)
        return float(values[0]), np.append(in_w, gradients[0])


@dataclass(frozen=True, eq=False)
class Gain:
    """A quantity less its usual value, in units of its usual size, and turned to rise."""

    quantity: Quantity
    centre: float
    size: float

    def __call__(self, x: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.quantity(x)
        return (value - self.centre) / self.size, gradient / self.size

    def held(self, w: np.ndarray, u: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At many points, with its gradient in u."""
        if isinstance(self.quantity, ByShape):
            values, gradients = self.quantity.held(w, u)
        else:
            values, whole = at_each(self.quantity, np.hstack([w, u]))
            gradients = whole[:, w.shape[1] :]
        return (values - self.centre) / self.size, gradients / self.size


@dataclass(frozen=True, eq=False)
class CurvedSurface(Surface):
    """In x = (w, the other parameters). `ridges` holds the best x at each shape of a grid."""

    problem: Problem = field(kw_only=True)
    most_steps: int = 40

    @cached_property
    def _shapes(self) -> HeldShapes:
        """The peak's, and those of the grid that any interval might reach."""
        assert self.ridges is not None
        near = self.ridges[self._ridge_heights > self.height - HOPELESS]
        span = self.problem.span
        near[:, : span.r] = span.inward(near[:, : span.r], SHORT_OF_AN_END)
        return HeldShapes.near(self.problem, np.vstack([self.peak, near]))

    @np.errstate(all="ignore")
    def limit(self, quantity: Quantity, sign: int, z: float, bounded: bool = False) -> Limit:
        """A `bounded` quantity, such as a difference of probabilities, never has an open limit."""
        gain, floor = self._gain(quantity, sign), self.height - max(z * z / 2, 1e-8)
        reached = self._shapes.above(floor).furthest(gain.held, floor, BEYOND_REACH)
        x, is_open = reached.x[0], self._runs_off(gain, reached.x[0])
        if not is_open:
            starts = [*self._leaders(reached.x), *self.other_peaks]
            # Variances can have two peaks, and the grid's shapes may all be on the lower one.
            starts += [self.peak] * self.problem.rows_are_grouped
            found = [self._freely(gain, start, z, floor) for start in starts]
            found[0] = found[0] or self._on_finer_grids(gain, reached, floor)
            value, x = max(filter(None, found), key=lambda each: each.value)
            is_open = np.isinf(value) or self._runs_off(gain, x)
        return Limit(sign * np.inf if is_open and not bounded else quantity(x)[0], x)

    def _gain(self, quantity: Quantity, sign: int) -> Gain:
        assert self.ridges is not None and self.widths is not None
        span = self.problem.span
        usual = self.ridges[np.abs(self.ridges[:, : span.r] - span.middle).sum(axis=1).argmin()]
        usual = usual + 0.01 * self.widths * np.cos(np.arange(len(usual)))  # off any boundary
        centre, slopes = quantity(usual)
        return Gain(quantity, centre, sign * (float(np.linalg.norm(slopes * self.widths)) or 1.0))

    def _leaders(self, points: np.ndarray) -> np.ndarray:
        """Of points in order of merit, the first few that have no better neighbour."""
        w = points[:, : self.problem.span.r]
        is_beaten = np.tril(np.abs(w[:, None] - w).max(axis=2) < NEIGHBOURS, -1).any(axis=1)
        return points[~is_beaten][:MOST_STARTS]

    def _freely(self, gain: Gain, x: np.ndarray, z: float, floor: float) -> Limit | None:
        def compressed(x: np.ndarray) -> tuple[float, np.ndarray]:
            """On this scale, a search can come back from values in the millions."""
            value, gradient = gain(x)
            return float(np.arcsinh(value)), gradient / np.hypot(1, value)

        try:
            found = self._around(x)._limit_on_this_hill(compressed, 1, z, floor)
        except ConvergenceError:
            return None
        value = gain(found.x)[0]
        ran_off = np.isinf(found.value) and value > FAR
        return Limit(np.inf if ran_off else value, found.x)

    def _on_finer_grids(self, gain: Gain, best: Reached, floor: float) -> Limit:
        span = self.problem.span
        moves = np.eye(span.r, len(self.peak))
        moves = np.vstack([moves, -moves]) * span.grid[0, 1, 0]
        for _ in range(FINER_GRIDS):
            moves /= 2
            shapes = HeldShapes.near(self.problem, best.x[0] + moves).above(floor)
            if len(shapes.w):
                found = shapes.furthest(gain.held, floor, BEYOND_REACH)
                best = max(best, found, key=lambda each: each.value[0])
        if best.doubt[0] > MOST_DOUBT * (best.value[0] - gain(self.peak)[0]) + AT_REST:
            raise ConvergenceError(
                "A profile limit was not found: the likelihood is too irregular. Try a simpler "
                'curve, or method="wald".'
            )
        return Limit(best.value[0], best.x[0])

    def _runs_off(self, gain: Gain, x: np.ndarray) -> bool:
        """Whether the gain is huge, or is large and still rising at an end of ED50's range."""
        span, here = self.problem.span, gain(x)[0]
        w, rest = np.split(x, [span.r])
        if not 2 < here < BEYOND_REACH or not ends(w, NEAR_AN_END)[0]:
            return here >= BEYOND_REACH
        t = min(np.sin(w[0]) ** 2, np.cos(w[0]) ** 2) + MARGIN
        near, far = (gain(np.append(span.inward(w, times * t), rest))[0] for times in (10, 100))
        # As log t, the last two steps are equal, and as 1 / t the last is ten times the other.
        last, before = here - near, abs(near - far)
        return bool(max(0.5 * before, 1e-3) < last < 15 * before)
