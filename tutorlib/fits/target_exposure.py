"""The exposure at which a fitted curve reaches a target."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from tutorlib.checks import proportion
from tutorlib.errors import TutorlibError
from tutorlib.fits.base import Fit
from tutorlib.fits.inference import Inference
from tutorlib.formulas.points import Points
from tutorlib.models.crossing import Curve, only_crossing, root, solved_for
from tutorlib.results import Estimate, number
from tutorlib.tables.columns import numeric_column


def target_exposure(
    fit: Fit, target: float, wanted: str, name: str | None, level: float, others: dict[str, Any]
) -> Estimate:
    """`target` is on the link scale, and `wanted` says it in words."""
    model = fit.model
    proportion("confidence_level", level)
    name, others = solved_for(model.predictors, name, others)

    def curve(values: np.ndarray) -> Inference:
        return fit._mean_eta(Points.gather(model.codings, None, {**others, name: values}), level)

    def z_score(values: np.ndarray) -> np.ndarray:
        """How far the curve lies above the target, in half-widths of its band."""
        found = curve(values)
        half = np.maximum(found.conf_high - found.estimate, 1e-150)
        return (found.estimate - target) / half

    observed = numeric_column(fit.data, name)
    low, high = observed.min(), observed.max()
    grid, z = _scan(z_score, observed)
    at = only_crossing(grid, z, (low, high), name, wanted)
    estimate = root(z_score, grid[at], grid[at + 1])
    is_under_curve = model.codings.formula.curve and name == model.codings.exposure.head

    def limit(beyond: np.ndarray, side: int) -> float:
        excluded = np.flatnonzero(np.abs(z[beyond]) > 1)
        if not len(excluded):
            return 0.0 if side < 0 and is_under_curve else side * np.inf
        return root(lambda v: np.abs(z_score(v)) - 1, estimate, grid[beyond[excluded[0]]])

    limits = [limit(np.arange(at, -1, -1), -1), limit(np.arange(at + 1, len(grid)), 1)]
    label = f"{name} for {wanted}"
    if not low - 1e-9 * (high - low) <= estimate <= high + 1e-9 * (high - low):
        label += f" (extrapolated: the data span {number(low)} to {number(high)})"
    if is_under_curve and fit._curve and -1 in fit._curve.ends:
        least = observed[observed > 0].min()
        label += f" (the data do not show the curve below {number(least)})" * bool(estimate < least)
        # The search's smallest ED50 stands for zero, and so does a value of its size.
        estimate, *limits = (each * bool(each > 1e-3 * least) for each in (estimate, *limits))
    return Estimate(estimate, np.nan, limits[0], limits[1], level, label=label)


def _scan(curve: Curve, observed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The curve over the observed range, and as far beyond as its terms are defined."""
    low, high = observed.min(), observed.max()
    inside = np.union1d(np.linspace(low, high, 201), np.quantile(observed, np.linspace(0, 1, 51)))
    outward = (high - low) * np.geomspace(1e-3, 1e4, 100)
    extensions = [high + outward, min(low, 0) - outward]
    if low > 0:
        extensions.append(low * np.geomspace(1e-9, 0.99, 100))
    pieces = [np.array([inside, curve(inside)])]
    for values in extensions:
        with suppress(TutorlibError):  # a logarithm below zero, or a spline past its knots
            pieces.append(np.array([values, curve(values)]))
    both = np.hstack(pieces)
    grid, heights = both[:, np.argsort(both[0])]
    return grid, heights
