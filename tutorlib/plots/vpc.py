"""The visual predictive check: the data over the range of studies simulated from the model."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tutorlib.checks import Seed, checked, switch
from tutorlib.errors import TutorlibError
from tutorlib.fits.predictive_check import COLUMNS, predictive_check
from tutorlib.plots.display import figure, given_axes
from tutorlib.plots.fit_data import Across, evenly, space_by_ratio
from tutorlib.plots.marks import band, curve, points
from tutorlib.plots.style import colour
from tutorlib.plots.text import legend_above, literal

CROWDED = 8  # the last bin's x over the middle one's, above which a log scale is clearer
LEGEND = {"ncols": 3, "frameon": False, "fontsize": 8.5, "handlelength": 1.4, "columnspacing": 1.2}


@checked
def vpc(
    fit: Any,
    ax: Any = None,
    *,
    x: str | None = None,
    by: str | None = None,
    bins: Any = None,
    data: Any = None,
    trials: str | int | None = None,
    percentiles: Any = (5, 50, 95),
    n_simulations: int = 1000,
    confidence_level: float = 0.95,
    rng: Seed = 0,
    log: bool | None = None,
) -> Any:
    """A visual predictive check: observed proportions or percentiles over their simulated ranges.

    Look for a run of points outside their band. One stray point in 20 is expected.

    fit: any fit, a concentration-QTc analysis, or a model with given parameters and `data=`.
    ax: the axes to draw on, or with `by` one for each of its values. By default, a new figure's.
    x, by, bins, data, trials, percentiles, n_simulations, confidence_level, rng: as in
        `tl.predictive_check`, which gives the same numbers as a table.
    log: whether to space x by ratio, with a place for zero. It is the default if bins crowd.

    Returns the axes, or with `by` an array of them.

    >>> tl.plots.vpc(fit)
    >>> tl.plots.vpc(analysis, x="time", by="treatment")
    """
    table = predictive_check(
        fit,
        x=x,
        by=by,
        bins=bins,
        data=data,
        trials=trials,
        percentiles=percentiles,
        n_simulations=n_simulations,
        confidence_level=confidence_level,
        rng=rng,
    )
    name, outcome = table.columns[-len(COLUMNS) - 1], table.attrs["outcome"]
    if table[name].dtype.kind in "iuf":
        across = Across(name, table[name].to_numpy(float), [])
    else:
        levels = table[name].cat
        across = Across(name, levels.codes.to_numpy(float), list(map(str, levels.categories)))
    places = np.unique(across.values)
    can_log = not across.categories and places[0] >= 0 < places[-1]
    log = (
        can_log and places[-1] > CROWDED * np.median(places) if log is None else switch("log", log)
    )
    if log and not can_log:
        raise TutorlibError(f"A log scale needs {name} to be numbers that rise from zero or above.")

    strata, labels = pd.factorize(table.iloc[:, 0] if by is not None else np.zeros(len(table)))
    axes, binary = _panels(ax, len(labels)), table["statistic"].iloc[0] == "proportion"
    what = "proportion" if binary else f"percentiles {', '.join(table['statistic'].unique())}"
    for stratum, panel in enumerate(axes):
        own = strata == stratum
        _draw(panel, table[own], across._replace(values=across.values[own]), confidence_level)
        panel.update_datalim([(places[0], 0), (places[-1], 0)], updatey=False)
        if log:
            ticks = places[evenly(len(places), 8 if by is None else 4)]
            space_by_ratio(panel, places[places > 0][0], ticks)
        panel.margins(x=0.07)
        across._replace(name=f"{name}, log scale" if log else name).label(panel)
        if ax is not None or panel.get_subplotspec().is_first_col():
            panel.set_ylabel("Proportion responding" if binary else literal(outcome))
        if by is not None:
            panel.set_title(literal(fill(f"{by} = {labels[stratum]}", 22, max_lines=3)))
    if ax is None:
        whole = axes[0].figure
        title = None if binary else what.capitalize()
        handles = axes[0].get_legend_handles_labels()
        whole.legend(*handles, loc="outside upper right", title=title, title_fontsize=8.5, **LEGEND)
        whole.set_label(
            f"Visual predictive check: the observed {what} of {outcome} in bins of {name}"
            f"{'' if by is None else f', for each {by}'}. {table.attrs['note']}"
        )
    elif by is None:
        legend_above(axes[0])
    return axes[0] if by is None else axes


def _panels(ax: Any, count: int) -> np.ndarray:
    if ax is not None:
        given = np.array([given_axes(each) for each in np.ravel(np.array(ax, dtype=object))])
        if len(given) != count:
            raise TutorlibError(f"This check needs {count} axes, but ax has {len(given)}.")
        return given
    columns = 2 if count == 4 else min(count, 3)
    fig, _ = figure(-(-count // columns), columns, sharey=True)
    for spare in fig.axes[count:]:
        spare.remove()
    return np.array(fig.axes)


def _draw(ax: Axes, table: pd.DataFrame, across: Across, level: float) -> None:
    """Bands and lines run between bins. Categories, and a lone bin, get bars."""
    names, places = list(table["statistic"].unique()), across.values
    for index, name in enumerate(names):
        own = (table["statistic"] == name).to_numpy()
        rows, x = table[own], places[own]
        central = len(names) == 1 or name == "50%"
        role = "fit" if central else "third_subject"
        shade: dict[str, Any] = {"alpha": 0.25}
        if index == len(names) // 2:
            shade["label"] = f"Simulated, {100 * level:g}% range"
        if across.categories or len(rows) == 1:
            ax.vlines(x, rows["low"], rows["high"], colour(role), linewidth=12, **shade)
            ax.plot(x, rows["simulated"], "_", color=colour(role), markersize=12)
        else:
            band(ax, x, rows["low"], rows["high"], role, **shade)
            curve(ax, x, rows["simulated"], role, linewidth=1)
            curve(ax, x, rows["observed"], "observed", linewidth=0.8, ls="-" if central else ":")
    outside, observed = table["outside"].to_numpy(), table["observed"].to_numpy()
    solid: dict[str, Any] = {"alpha": 1, "zorder": 3}
    points(ax, places[~outside], observed[~outside], s=16, label="Observed", **solid)
    strays = {"s": 30, "marker": "D", "label": "Observed, outside it"}
    points(ax, places[outside], observed[outside], "population", **strays, **solid)
