"""Every shape that an Emax curve can take over a study's exposures, as free parameters w.

Let t be the curve's mean height, over the range of log exposures. As ED50 grows without end, t
falls to 0 and the curve becomes a straight line. As ED50 shrinks, t rises to 1 and the curve
becomes a step. The likelihood is smooth in t at both ends, and t has no units.

The searches take w with t = sin² w, and the same for log h within its range. An end is then an
ordinary point, as an SD of zero is, and Newton's method can settle there with no constraint.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tutorlib.numerics.emax.curve import LOG_OF_ZERO

# t stops this far from 0 and from 1, where the curve is within about that of its limit.
MARGIN = 1e-6
HILLS = (0.1, 20.0)
HILL_GRID = (0.25, 0.5, 1, 2, 4, 8)
# Where ED50 varies, a steeper curve cannot be integrated over, and looks little different.
HILLS_UNDER_INTEGRAL = (0.25, 5.0)
AT_AN_END = 5e-4  # in w
NEAR_AN_END = 0.01
QUARTER_TURN = np.pi / 2


@dataclass(frozen=True, eq=False)
class Span:
    low: float  # the log of the least exposure above zero
    high: float
    r: int  # 1, or 2 with a Hill power
    hills: tuple[float, float] = HILLS

    @classmethod
    def of(cls, log_x: np.ndarray, r: int, ed50_varies: bool = False) -> "Span":
        hills = HILLS_UNDER_INTEGRAL if ed50_varies else HILLS
        return cls(float(log_x[log_x > LOG_OF_ZERO].min()), float(log_x.max()), r, hills)

    def shape(self, w: np.ndarray) -> np.ndarray:
        """(B, r) to log ED50 and any log h, (B, r)."""
        least, most = np.log(self.hills)
        log_hill = least + (most - least) * np.sin(w[:, 1:]) ** 2
        hill, width = np.exp(log_hill.sum(axis=1)), self.high - self.low
        t, rest = (MARGIN + (1 - 2 * MARGIN) * f(w[:, 0]) ** 2 for f in (np.sin, np.cos))
        # The mean of expit over an interval is a difference of logarithms, which inverts to this.
        ends = np.log(np.expm1(-rest * hill * width) / np.expm1(-t * hill * width))
        return np.column_stack([self.low + rest * width + ends / hill, log_hill])

    @cached_property
    def grid(self) -> np.ndarray:
        """(Hill powers, heights, r), close enough to show every peak."""
        least, most = self.hills
        hills = [least, *(each for each in HILL_GRID if least < each < most / 2), most]
        count = min(13 + int(self.high - self.low), 45) * (self.r if most == HILLS[1] else 1)
        axes = [np.linspace(0, QUARTER_TURN, count), self._hill_angle(hills)][: self.r]
        return np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, count, self.r)

    @property
    def middle(self) -> np.ndarray:
        """(1, r): the plain curve whose ED50 is in the middle of the exposures."""
        return np.array([[QUARTER_TURN / 2, self._hill_angle(1)][: self.r]])

    @property
    def step(self) -> np.ndarray:
        """(1, r): the plain curve whose ED50 is zero."""
        return np.hstack([[[QUARTER_TURN]], self.middle[:, 1:]])

    def inward(self, w: np.ndarray, t: float, hill: float = np.inf) -> np.ndarray:
        """w, kept t from either end, and no steeper than `hill`."""
        edge = np.arcsin(np.sqrt(t))
        least, most = [edge, 0], [QUARTER_TURN - edge, self._hill_angle(min(hill, self.hills[1]))]
        return folded(w).clip(least[: self.r], most[: self.r])

    def _hill_angle(self, hill: float | list[float]) -> np.ndarray:
        least, most = np.log(self.hills)
        return np.arcsin(np.sqrt((np.log(hill) - least) / (most - least)))


def folded(w: np.ndarray) -> np.ndarray:
    """The same shape, with w between 0 and a quarter turn."""
    return np.arctan2(np.abs(np.sin(w)), np.abs(np.cos(w)))


def ends(w: np.ndarray, within: float = AT_AN_END) -> np.ndarray:
    """For log ED50 and any log h: 1 at the top of its range, −1 at the bottom, and else 0."""
    w = folded(w)
    return ((w > QUARTER_TURN - within) * 1 - (w < within)) * np.array([-1, 1])[: w.shape[-1]]


def onto_ends(w: np.ndarray) -> np.ndarray:
    w = folded(w)
    return np.where(ends(w), QUARTER_TURN * np.round(w / QUARTER_TURN), w)
