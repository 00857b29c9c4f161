"""Profile-likelihood limits when the model has an Emax curve.

The region that the data allow often reaches an end of ED50's range. A quantity such as Emax may
then grow without bound along it, and its interval is open. Another, such as a prediction, settles.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics.emax.span import MARGIN, NEAR_AN_END, Span, ends
from tutorlib.numerics.newton import ONLY
from tutorlib.numerics.profile import Limit, Quantity, Surface

Function = Callable[[np.ndarray], np.ndarray]  # points (B, k) to values (B,)

BEYOND_REACH = 1e4  # times the quantity's usual size
FAR = 10  # the same, where a search has gone as far as it may
CLEAR_OF_AN_END = 0.15
SHORT_OF_A_STEP = 1e-3  # in t
RESTARTS = 4


@dataclass(frozen=True, eq=False)
class CurvedSurface(Surface):
    """In x = (w, the other parameters). `ridges` holds the best x at each shape of a grid."""

    span: Span = field(kw_only=True)
    patience: int | None = 40  # rows that are all but certain put walls in the way

    def differenced(self, function: Function, moved: int | None = None) -> Quantity:
        """With its gradient, for a function of the first `moved` entries of x."""
        assert self.widths is not None
        moves = np.diag(1e-6 * self.widths)[:moved]

        def quantity(x: np.ndarray) -> tuple[float, np.ndarray]:
            values = function(np.vstack([x, x + moves, x - moves]))
            gradient, (above, below) = np.zeros(len(x)), np.split(values[1:], 2)
            gradient[:moved] = (above - below) / (2 * moves.sum(axis=1))
            return float(values[0]), gradient

        return quantity

    def limit(self, quantity: Quantity, sign: int, z: float, bounded: bool = False) -> Limit:
        """A `bounded` quantity, such as a difference of probabilities, never has an open limit."""
        assert self.ridges is not None and self.widths is not None
        floor, r = self.height - z * z / 2, self.span.r
        inside = np.flatnonzero(self._ridge_heights > floor)
        points = np.vstack(
            [self.peak, self.ridges[inside[np.argsort(-self._ridge_heights[inside])]]]
        )
        usual = self.ridges[np.abs(self.ridges[:, :r] - self.span.middle).sum(axis=1).argmin()]
        usual = usual + 0.01 * self.widths * np.cos(np.arange(len(usual)))  # off any boundary
        centre, slopes = quantity(usual)
        size = float(np.linalg.norm(slopes * self.widths)) or 1.0

        def compressed(x: np.ndarray) -> tuple[float, np.ndarray]:
            """On this scale, a search can come back from values in the millions."""
            value, gradient = quantity(x)
            gap = (value - centre) / size
            return float(np.arcsinh(gap)), gradient / size / np.hypot(1, gap)

        def limit_at(x: np.ndarray, went_far: bool = False) -> Limit:
            value = quantity(x)[0]
            is_open = sign * (value - centre) > (FAR if went_far else BEYOND_REACH) * size
            is_beyond = sign * (value - centre) > 2 * size
            is_open = is_open or is_beyond and sign * self._runs_off(quantity, x, size) > 0
            return Limit(sign * np.inf if is_open and not bounded else value, x)

        found = []
        sides = ends(points[:, :r])[:, 0]
        for x in (points[sides == side][0] for side in (-1, 1) if side in sides):
            found.append(limit_at(x))
            if np.isfinite(found[-1].value):
                with suppress(ConvergenceError):  # as for ED50, which nothing else moves
                    held = self._with_shape_held(x, compressed, sign, z, floor)
                    found.append(limit_at(held.x, np.isinf(held.value)))
            if np.isinf(found[-1].value):
                return found[-1]
        by_merit = sorted(points[1:], key=lambda x: -sign * quantity(x)[0])
        # A search from an end may be hemmed in, so some begin well away from it.
        clear = [x for x in points if not ends(x[:r], CLEAR_OF_AN_END)[0]]
        starts = [*by_merit[:1], self.peak, *self.other_peaks]
        if len(clear) < len(points):
            starts += [*clear[:1], *clear[-1:]]
        for x in {x.tobytes(): x for x in starts}.values():
            with suppress(ConvergenceError):
                hill = self._around(x)._limit_on_this_hill(compressed, sign, z, floor)
                found.append(limit_at(hill.x, np.isinf(hill.value)))
        if -1 in sides:
            with suppress(ConvergenceError):
                found += map(limit_at, self._along_the_step(points, compressed, sign, z, floor))
        # Where a steep curve leaves the quantity flat, no search can start, and none need.
        found += map(limit_at, [self.peak, *by_merit[:1]])
        return max(found, key=lambda limit: sign * limit.value)

    def _along_the_step(
        self, points: np.ndarray, quantity: Quantity, sign: int, z: float, floor: float
    ) -> Iterator[np.ndarray]:
        """Limits among curves that are all but a step, where placebo's η is nearly free.

        At the end itself, a placebo with no events makes a sheer wall. Just short of it, a search
        can follow the wall if it starts again with the scale of the place that it has reached.
        """
        x = points[ends(points[:, : self.span.r])[:, 0] < 0][0].copy()
        x[0] = self.span.inward(x[: self.span.r], SHORT_OF_A_STEP)[0]
        for _ in range(RESTARTS):
            if self.slope(x[None], ONLY)[0][0] < floor - 1e-3:
                return
            before, x = x, self._with_shape_held(x, quantity, sign, z, floor).x
            yield x
            if abs(quantity(x)[0] - quantity(before)[0]) < 1e-4:
                return

    def _runs_off(self, quantity: Quantity, x: np.ndarray, size: float) -> int:
        """At an end of ED50's range: 1 or −1 if the quantity is still rising or falling there."""
        r = self.span.r
        if not ends(x[:r], NEAR_AN_END)[0]:
            return 0
        here = quantity(x)[0]
        t = min(np.sin(x[0]) ** 2, np.cos(x[0]) ** 2) + MARGIN
        near, far = (
            quantity(np.append(self.span.inward(x[:r], factor * t), x[r:]))[0]
            for factor in (10, 100)
        )
        # As log t, the last two steps are equal, and as 1 / t the last is ten times the other.
        last, before = abs(here - near), abs(near - far)
        still_moving = max(0.5 * before, 1e-3 * size) < last < 15 * before
        return int(np.sign(here - near)) * still_moving

    def _with_shape_held(
        self, x: np.ndarray, quantity: Quantity, sign: int, z: float, floor: float
    ) -> Limit:
        """The limit among the points with the same ED50 end as x."""
        assert self.widths is not None

        def slope(rest: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            value, gradient = self.slope(np.append(x[0], rest)[None], which)
            return value, gradient[:, 1:]

        def held(rest: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = quantity(np.append(x[0], rest))
            return value, gradient[1:]

        surface = Surface(slope, x[1:], widths=self.widths[1:], patience=self.patience)
        found = surface._limit_on_this_hill(held, sign, z, floor)
        return found._replace(x=np.append(x[0], found.x))
