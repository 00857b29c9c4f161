"""The forest plot: each predictor's effect, with its interval."""

from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from tutorlib.checks import checked
from tutorlib.errors import TutorlibError
from tutorlib.fits.averaging import AveragingFit
from tutorlib.fits.covariate_effects import covariate_effects
from tutorlib.plots.display import figure, given_axes
from tutorlib.plots.marks import intervals, rule
from tutorlib.plots.style import GRID, INK, colour
from tutorlib.plots.text import LARGEST_RATIO, literal, ratio_with_interval
from tutorlib.results import with_interval

MOST_LINES = 60


@checked
def forest(
    fit: AveragingFit,
    contrasts: Any = None,
    ax: Axes | None = None,
    *,
    measure: str | None = None,
    method: str | None = None,
    confidence_level: float = 0.95,
) -> Axes:
    """Each predictor's effect at stated contrasts, with its interval. Ratios are on a log scale.

    By default, a number's 5th and 95th percentiles are compared with its median, and a category's
    levels with its reference: as odds ratios for a binary fit, and differences for a linear one.
    An interval of a ratio ends in an arrow if it is unbounded, or runs past a million.

    fit: any fit.
    contrasts, measure, method, confidence_level: as in `tl.covariate_effects`, which gives the
        same numbers as a table.
    ax: the axes to draw on. By default, a new figure's.

    Returns the axes.

    >>> tl.plots.forest(fit)
    >>> tl.plots.forest(fit, {"age": (50, 30, 70), "conc": None}, measure="difference")
    """
    table = covariate_effects(
        fit, contrasts, measure=measure, method=method, confidence_level=confidence_level
    )
    if len(table) > MOST_LINES:
        raise TutorlibError(
            f"That is {len(table)} contrasts, and a figure holds {MOST_LINES}. List the predictors "
            f"to show, as in forest(fit, [{table['predictor'][0]!r}])."
        )
    names = [f"{row.predictor}: {row.value} vs {row.reference}" for row in table.itertuples()]
    is_ratio = fit.model.family != "normal" and measure != "difference"
    numbers = list(map(ratio_with_interval if is_ratio else with_interval, table.itertuples()))
    if ax is None:
        whole, ax = figure(size=(6.4, 0.9 + 0.27 * len(table)))
        lines = "; ".join(f"{name}, {number}" for name, number in zip(names, numbers, strict=True))
        whole.set_label(f"Forest plot. {table.attrs['note']} {lines}.")
    ax, y = given_axes(ax), np.arange(len(table))
    limits = table[["estimate", "conf_low", "conf_high"]].to_numpy().T
    if is_ratio:
        _ratio_intervals(ax, y, limits)
    else:
        intervals(ax, y, limits[0], limits[1], limits[2], "fit", horizontal=True)
    rule(ax, x=1 if is_ratio else 0)
    for edge in y[1:][table["predictor"].to_numpy()[1:] != table["predictor"].to_numpy()[:-1]]:
        ax.axhline(edge - 0.5, color=GRID, linewidth=0.8)
    ax.set_yticks(y, [literal(fill(name, 36, max_lines=2)) for name in names], fontsize=8.5)
    ax.set_ylim(len(table) - 0.5, -0.5)
    ax.grid(False, axis="y")
    ax.tick_params(axis="y", length=0)
    right = ax.secondary_yaxis("right")
    right.set_ticks(y, numbers, fontsize=8.5, color=INK)
    right.tick_params(length=0)
    right.spines["right"].set_visible(False)
    title = table.attrs["measure"]
    held = table.attrs["note"].removeprefix(title).removesuffix(".").removeprefix(", ")
    label = f"{title} ({100 * confidence_level:g}% CI)\n{fill(held, 60, max_lines=3)}"
    ax.set_xlabel(literal(label.strip()), fontsize=9.5)
    return ax


def _ratio_intervals(ax: Axes, y: np.ndarray, limits: np.ndarray) -> None:
    """On a log scale. An interval that runs off it ends in an arrow, and an estimate has no dot."""
    is_on_scale = (limits >= 1 / LARGEST_RATIO) & (limits <= LARGEST_RATIO)
    shown = np.append(limits[is_on_scale], 1)
    reach = max(2, (shown.max() / shown.min()) ** 0.15)
    left, right = shown.min() / reach, shown.max() * reach
    estimate, low, high = limits.clip(left, right)
    ax.set_xscale("log")
    intervals(ax, y, np.where(is_on_scale[0], estimate, np.nan), low, high, "fit", horizontal=True)
    for ends, edge, arrow in (low, left, "<"), (high, right, ">"):
        if (runs_off := ends == edge).any():
            ax.plot(ends[runs_off], y[runs_off], arrow, color=colour("fit"), markersize=5)
    decades = np.ptp(np.log10([*ax.get_xlim(), 1]))
    steps = (1, 2, 5) if decades < 2.2 else (1, 3) if decades < 3.3 else (1,)
    ax.xaxis.set_major_locator(LogLocator(subs=steps, numticks=7))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
