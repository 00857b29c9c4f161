"""Where a curve reaches a target, for a model with given parameters or for a fit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tutorlib.checks import as_array, one_of
from tutorlib.errors import TutorlibError, suggest
from tutorlib.formulas.points import unquoted
from tutorlib.results import number

Curve = Callable[[np.ndarray], np.ndarray]

SIZES = np.geomspace(1e-12, 1e12, 961)  # a model has no data to show its exposure's units


def solved_for(
    predictors: Sequence[str], name: str | None, others: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The exposure's name, and the value of each other predictor."""
    others = unquoted(others, predictors)
    for each in others:
        if each not in predictors:
            raise TutorlibError(f"The model has no predictor {each!r}. {suggest(each, predictors)}")
    free = [each for each in predictors if each not in others]
    if name is None and len(free) != 1:
        raise TutorlibError(
            "Name the exposure, and give each other predictor a value, as in "
            "exposure_for(0.5, 'conc', age=60)."
        )
    name = free[0] if name is None else one_of("exposure", name, free)
    if any(as_array(*each).ndim for each in others.items()):
        raise TutorlibError("Give each other predictor a single value.")
    return name, others


def only_crossing(
    grid: np.ndarray, gaps: np.ndarray, span: tuple[float, float], name: str, wanted: str
) -> int:
    """The point after which the gap changes sign. Those outside `span` count if it has none."""
    crossings = np.flatnonzero(np.diff(gaps > 0))
    inside = crossings[(grid[crossings + 1] >= span[0]) & (grid[crossings] <= span[1])]
    crossings = inside if len(inside) else crossings
    if len(crossings) != 1:
        where = ", ".join(number(each, 3) for each in grid[crossings[:6]])
        problem = f"more than once, near {name} = {where}" if where else "nowhere"
        raise TutorlibError(f"The curve reaches {wanted} {problem}. Look at its predictions.")
    return int(crossings[0])


def root(curve: Curve, one: float, other: float) -> float:
    from scipy.optimize import brentq

    tolerance = 1e-13 * abs(other - one)
    return float(brentq(lambda value: curve(np.array([value]))[0], one, other, xtol=tolerance))


def exposure_of_model(
    mean: Callable[[Any], Any], target: float, wanted: str, name: str, others: dict[str, Any]
) -> float:
    """`mean` predicts from a dict of predictors."""

    def gap(values: np.ndarray) -> np.ndarray:
        return np.asarray(mean({**others, name: values})) - target

    pieces = [
        piece for values in (-SIZES[::-1], np.zeros(1), SIZES) for piece in _defined(gap, values)
    ]
    if not pieces:
        gap(np.ones(1))  # which says what is wrong
    grid, gaps = np.hstack(pieces)
    if (gaps[grid == 0] == 0).any() and gaps.any():
        return 0.0
    at = only_crossing(grid, gaps, (0, np.inf), name, wanted)
    return root(gap, grid[at], grid[at + 1])


def _defined(curve: Curve, values: np.ndarray) -> list[np.ndarray]:
    """The values and the curve, in pieces, where it has no logarithm below zero or the like."""
    with suppress(TutorlibError):
        return [np.array([values, curve(values)])]
    halves = np.array_split(values, 2) if len(values) > 1 else []
    return [piece for half in halves for piece in _defined(curve, half)]
