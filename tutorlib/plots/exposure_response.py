"""The usual exposure-response figure: a fitted curve over observed proportions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tutorlib.checks import checked, switch
from tutorlib.errors import TutorlibError
from tutorlib.fits.binary_mixed import BinaryMixedFit
from tutorlib.fits.exposure_groups import (
    exposure_groups,
    exposure_name,
    held_values,
    is_categorical,
)
from tutorlib.fits.linear import NormalFit
from tutorlib.fits.logistic import LogisticFit
from tutorlib.plots.display import axes_or_new
from tutorlib.plots.fit_data import cloud, grid_for, space_by_ratio
from tutorlib.plots.marks import band, curve, intervals, label
from tutorlib.plots.style import AXIS
from tutorlib.plots.text import legend_above, literal
from tutorlib.results import with_unit

WIDE_RANGE = 30


@checked
def exposure_response(
    fit: LogisticFit | BinaryMixedFit | NormalFit,
    exposure: str | None = None,
    ax: Axes | None = None,
    *,
    unit: str = "",
    groups: int | None = None,
    held: Mapping[str, Any] | None = None,
    log: bool | None = None,
) -> Axes:
    """The curve and its 95% band, over the proportions of `exposure_groups` with n/N labels.

    A linear fit's curve is drawn over its measurements.

    The curve is the average over the study's other predictors, and any random effects. A thin one
    shows the median patient, who has each one's median or commonest value, or the typical subject.

    fit, exposure, groups: as in `tl.exposure_groups`.
    unit: the exposure's, for the axis.
    held: a dict that gives other predictors one value, in both curves.
    log: whether to space exposures by ratio, with a place for zero. It is the default if groups
        crowd.

    >>> tl.plots.exposure_response(fit, "conc", unit="mg/L")
    """
    name = exposure_name(fit, exposure, any_outcome=True)
    if not isinstance(unit, str | None):
        raise TutorlibError(f"unit is text, such as 'ng/mL', not a {type(unit).__name__}.")
    if isinstance(fit, NormalFit):
        return _of_measurements(fit, name, axes_or_new(ax), unit, held, log)
    observed, others = exposure_groups(fit, name, groups), held_values(fit, name, held)
    ax, medians = axes_or_new(ax), observed["median"]
    smallest = medians[medians > 0].min()
    if log is None:
        log = medians.min() >= 0 and observed["highest"].max() > WIDE_RANGE * smallest
    if switch("log", log):
        space_by_ratio(ax, smallest, medians)
    scale = ax.xaxis.get_transform()
    ends = scale.transform([observed["lowest"].min(), observed["highest"].max()])
    steps = grid_for(fit, name, ends[0], ends[1], 120 if len(others) == len(held or {}) else 40)
    x = scale.inverted().transform(steps).clip(observed["lowest"].min(), observed["highest"].max())
    if is_categorical(fit, name):
        x = np.unique(fit.data[name])
    grid = pd.DataFrame({name: x, **others})
    averaged = [each for each in others if each not in (held or {})]
    line = fit._averages(fit._at(grid.drop(columns=averaged)), "wald", 0.95)
    if isinstance(fit, BinaryMixedFit):
        role, text = "population", "Population, 95% band"
        curve(ax, x, fit.model.typical(grid), "typical", label="Typical subject", linewidth=1.4)
    elif averaged:
        role, text = "population", "Study average, 95% band"
        curve(ax, x, fit.model.predict(grid), "typical", label="Median patient", linewidth=1.4)
    else:
        role, text = "fit", "Fitted, 95% band"
    band(ax, x, line["conf_low"], line["conf_high"], role)
    curve(ax, x, line["estimate"], role, label=text)

    intervals(
        ax, observed["median"], observed["observed"], observed["conf_low"], observed["conf_high"]
    )
    ax.collections[-1].set_label("Observed, n/N")
    if (observed["lowest"] < observed["highest"]).any():
        ax.hlines(
            observed["observed"], observed["lowest"], observed["highest"], AXIS, linewidth=0.7
        )
    _label_groups(ax, observed, (scale.transform(medians.to_numpy()) - ends[0]) / np.ptp(ends))
    ax.set(
        xlabel=literal(with_unit(name, unit)) + (", log scale" if log else ""),
        ylabel="Probability of response",
        ylim=(-0.03, max(1.03, ax.get_ylim()[1])),
        yticks=np.linspace(0, 1, 6),
    )
    ax.margins(x=0.07)
    legend_above(ax)
    return ax


def _of_measurements(
    fit: NormalFit, name: str, ax: Axes, unit: str, held: Mapping[str, Any] | None, log: bool | None
) -> Axes:
    held_values(fit, name, held)  # which checks them
    observed = fit.data[name].to_numpy(float)
    x = grid_for(fit, name, observed.min(), observed.max(), 40)
    x = np.unique(fit.data[name]) if is_categorical(fit, name) else x
    line = fit.average(pd.DataFrame({name: x, **(held or {})}))
    cloud(ax, observed, fit.design.y)
    band(ax, x, line["conf_low"], line["conf_high"], "fit")
    curve(ax, x, line["estimate"], "fit", label="Mean, 95% band")
    if log is not None and switch("log", log):
        space_by_ratio(ax, np.abs(observed[observed != 0]).min())
    ax.set(xlabel=literal(with_unit(name, unit)), ylabel=literal(fit.model.outcome))
    legend_above(ax)
    return ax


def _label_groups(ax: Axes, observed: pd.DataFrame, across: np.ndarray) -> None:
    """Write n/N above each interval, and higher where a neighbour's label is in the way.

    `across` is each group's place along the axis, from 0 to 1.
    """
    height, character_width = 0.065, 0.017
    placed: list[tuple[float, float, float, float]] = []
    for row, here in zip(observed.itertuples(), across, strict=True):
        text = f"{row.events}/{row.n}"
        half = len(text) * character_width / 2
        bottom = observed["conf_high"][np.abs(across - here) <= half].max()
        for there, other_half, low, high in sorted(placed, key=lambda box: box[2]):
            if abs(there - here) < half + other_half and low < bottom + height and bottom < high:
                bottom = high
        placed.append((here, half, bottom, bottom + height))
        if bottom > row.conf_high:
            ax.vlines(row.median, row.conf_high, bottom, AXIS, ":", linewidth=0.6)
        label(ax, row.median, bottom, text, fontsize=8, xytext=(0, 2))
    ax.set_ylim(top=max(box[3] for box in placed) + 0.02)
