"""Which numbers count as a given value, once a person has rounded along the way.

A person rounds the final answer, and also the intermediate values that they write down. A
question marks those with `step(...)`. Moving each by its largest rounding error, one at a time,
and adding up how far the answer moves gives the slack that correct hand work needs.
"""

import math
from collections.abc import Callable, Sequence

Step = Callable[..., float]
Range = list[float]

STEP_DIGITS = 3
FLOAT_NOISE = 1e-9


def _decimals_for(value: float, figures: int) -> int:
    """The number of decimals at which a value shows so many significant figures."""
    return figures - 1 - math.floor(math.log10(abs(value))) if value else 0


def half_unit(decimals: int) -> float:
    return 0.5 * 10.0**-decimals


def _step_decimals(value: float) -> int:
    """A step is kept to three decimals or three figures, whichever is coarser."""
    return min(STEP_DIGITS, _decimals_for(value, STEP_DIGITS)) if value else STEP_DIGITS


class Steps:
    """The `step` that a question receives. It counts its calls, and nudges one of them."""

    def __init__(self, nudged: int | None = None) -> None:
        self.nudged = nudged
        self.count = 0
        self._exact = True  # until a step has figures to lose

    def __call__(self, value: float, decimals: int | None = None) -> float:
        self.count += 1
        value = float(value)
        decimals = _step_decimals(value) if decimals is None else decimals
        self._exact &= abs(round(value, decimals) - value) < FLOAT_NOISE
        return value + half_unit(decimals) * (self.count - 1 == self.nudged and not self._exact)


def slack(value: float, nudged_values: Sequence[float]) -> float:
    """How far rounded steps can move a value. The 5% covers curvature."""
    return 1.05 * sum(abs(nudged - value) for nudged in nudged_values)


def around(value: float, radius: float) -> Range:
    radius += FLOAT_NOISE * max(1.0, abs(value))
    return [float(f"{value - radius:.12g}"), float(f"{value + radius:.12g}")]


def spanning(values: Sequence[float], radius: float) -> Range:
    return [around(min(values), radius)[0], around(max(values), radius)[1]]


def holds(span: Range, value: float) -> bool:
    return span[0] <= value <= span[1]


def overlap(first: Range, second: Range) -> bool:
    return first[0] <= second[1] and second[0] <= first[1]


def coarser(value: float, radius: float, decimals: int, figures: int) -> set[float]:
    """What a value becomes with fewer decimals than were asked for, down to so many figures."""
    fewest = max(0, _decimals_for(value, figures))
    reached = [value, *around(value, radius)]
    return {round(each, kept) for kept in range(fewest, decimals) for each in reached}


def points(values: set[float], outside: Sequence[Range], radius: float = 0) -> list[Range]:
    """A range for each value that none of those holds."""
    free = (x for x in sorted(values) if not any(holds(span, x) for span in outside))
    return [around(x, radius) for x in free]
