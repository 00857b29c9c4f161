"""What the diagnostic plots share: reading a fit's columns, and coping with many rows."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from scipy.special import ndtri

from tutorlib.errors import TutorlibError
from tutorlib.fits.exposure_groups import curve_variables
from tutorlib.numerics.groups import equal_groups
from tutorlib.plots.marks import points
from tutorlib.plots.style import AXIS, colour
from tutorlib.plots.text import literal
from tutorlib.tables.columns import column, is_missing, is_numeric

MOST_POINTS = 3000
MOST_TICKS = 12


def require(fit: Any, kinds: type | tuple[type, ...], plot: str, makers: str) -> None:
    if not isinstance(fit, kinds):
        raise TutorlibError(
            f"{plot}() needs the result of {makers}, not a {type(fit).__name__}. "
            "tl.plots.diagnostics(fit) draws the plots that suit a fit."
        )


class Across(NamedTuple):
    """A column as positions on a horizontal axis. Categories stand at 0, 1, 2 and so on."""

    name: str
    values: np.ndarray
    categories: list[str]

    def label(self, ax: Axes) -> None:
        ax.set_xlabel(literal(self.name))
        if self.categories:
            shown = range(0, len(self.categories), -(-len(self.categories) // MOST_TICKS))
            names = [literal(self.categories[i]) for i in shown]
            slant: dict[str, Any] = (
                {"rotation": 30, "ha": "right"} if len("".join(names)) > 24 else {}
            )
            ax.set_xticks(shown, names, **slant)
            ax.set_xlim(-0.5, len(self.categories) - 0.5)


def main_predictor(fit: Any) -> str | None:
    """A curve's exposure, or one with a random slope, or the first numeric one, or the first."""
    formula = fit.model.codings.formula
    names = [*curve_variables(fit), *formula.random_variables, *formula.predictors]
    numeric = [name for name in names if is_numeric(fit.design.data[name].to_numpy())]
    return next(iter(numeric + names), None)


def across(fit: Any, name: str | None) -> Across:
    """A column of the fitted rows; by default, the main predictor."""
    name = main_predictor(fit) if name is None else name
    if name is None:
        raise TutorlibError("The model has no predictor. Name a column to plot against: x=...")
    values = column(fit.data, name)
    if is_missing(values).any():
        raise TutorlibError(f"Column {name!r} has missing values, so some rows have no place.")
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.notna().all() and values.dtype.kind not in "bM":
        return Across(name, numbers.to_numpy(float), [])
    codes, categories = pd.factorize(values, sort=True)
    return Across(name, codes.astype(float), [str(each) for each in categories])


def can_draw_curve(fit: Any, x: Across) -> bool:
    """Whether the model predicts at any value of x, and not only at those observed."""
    formula = fit.model.codings.formula
    return x.name in formula.predictors and x.name not in formula.labels and not x.categories


def grouped(x: Across, weights: np.ndarray, most: int) -> np.ndarray:
    """Each row's group: its category, or else one of `most` of about equal weight."""
    return equal_groups(x.values, weights, len(x.categories) or most)


def group_means(group: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.bincount(group, values * weights) / np.bincount(group, weights)


def evenly(count: int, most: int) -> np.ndarray:
    """At most `most` evenly spaced positions among `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def steep_grid(low: float, high: float, count: int) -> np.ndarray:
    """Points that crowd towards `low`, where an Emax curve may do all its rising."""
    return low + (high - low) * np.linspace(0, 1, count) ** 3


def grid_for(fit: Any, name: str, low: float, high: float, count: int) -> np.ndarray:
    """Values of a predictor at which to draw a fit's curve."""
    if name in curve_variables(fit):
        return steep_grid(low, high, 2 * count)
    return np.linspace(low, high, count)


def space_by_ratio(ax: Axes, smallest: float, ticks: Any = None) -> None:
    """A log scale for x from `smallest` up, with a place for zero."""
    ax.set_xscale("symlog", linthresh=smallest, linscale=0.4)
    if ticks is not None:
        ax.set_xticks(ticks, [f"{tick:.3g}" if tick < 1e3 else f"{tick:.0f}" for tick in ticks])
        ax.minorticks_off()


def cloud(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
    """Points, or their density where they would hide each other. A lone point still shows."""
    if len(x) <= MOST_POINTS:
        points(ax, x, y, facecolors=AXIS)
    else:
        greys = LinearSegmentedColormap.from_list("density", [colour("others"), colour("observed")])
        ax.hexbin(x, y, gridsize=60, mincnt=1, norm=LogNorm(), cmap=greys, linewidths=0.2)


def normal_plot(ax: Axes, values: np.ndarray) -> np.ndarray:
    """Sorted values against normal quantiles. Returns the least and the greatest quantile."""
    quantiles = ndtri((np.arange(len(values)) + 0.5) / len(values))
    shown = np.arange(len(values))
    if len(values) > 400:
        # Even steps along the axis keep every point of the tails, and thin out the middle.
        shown = np.unique(quantiles.searchsorted(np.linspace(quantiles[0], quantiles[-1], 400)))
    points(ax, quantiles[shown], np.sort(values)[shown])
    ax.set_xlabel("Normal quantile")
    return quantiles[[0, -1]]


def key(ax: Axes) -> None:
    """A compact legend, for curves whose ends cannot be foreseen."""
    ax.legend(fontsize=8, framealpha=0.8, edgecolor="none", handlelength=1.5, borderaxespad=0.2)
