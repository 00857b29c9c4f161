"""Observed responses in groups of exposure, for comparison with a fitted curve."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import checked, one_of, whole_number
from tutorlib.errors import TutorlibError
from tutorlib.fits.base import Fit
from tutorlib.fits.binary import BinaryFit
from tutorlib.fits.inference import critical_value
from tutorlib.formulas.design import Design
from tutorlib.numerics.groups import Groups, equal_shares
from tutorlib.numerics.prediction_quality import wilson_interval
from tutorlib.results import Table
from tutorlib.tables.columns import is_numeric, numeric_column

MOST_DOSE_LEVELS = 10


def curve_variables(fit: Any) -> tuple[str, ...]:
    """The columns under a fit's Emax curve, if it has one."""
    codings = fit.model.codings
    return codings.exposure.variables if codings.formula.curve else ()


def exposure_name(fit: Fit, exposure: str | None, any_outcome: bool = False) -> str:
    """The exposure that the caller names, or a curve's, or the first numeric predictor."""
    if not isinstance(fit, Fit if any_outcome else BinaryFit):
        raise TutorlibError(
            f"This needs a fit from fit_logistic or fit_binary_mixed, not a {type(fit).__name__}."
        )
    if exposure is not None:
        return one_of("exposure", exposure, fit.model.predictors)
    names = [*curve_variables(fit), *fit.model.predictors]
    numeric = [name for name in names if fit.data[name].dtype.kind in "iuf"]
    if not numeric:
        raise TutorlibError(f"{fit.model.formula!r} has no numeric predictor to be the exposure.")
    return graded_predictor(fit.design) or numeric[0]


def graded_predictor(design: Design) -> str | None:
    """The first with more than two numeric values, where one under a curve comes before all."""
    formula, data = design.codings.formula, design.data
    names = (*(formula.curve.variables if formula.curve else ()), *formula.predictors)
    return next((n for n in names if is_numeric(data[n]) and data[n].nunique() > 2), None)


def is_categorical(fit: Fit, name: str) -> bool:
    """Whether the model gives each value of this predictor an effect of its own."""
    return name in fit.model.codings.fixed.levels


def held_values(fit: Fit, exposure: str, held: Mapping[str, Any] | None) -> dict[str, Any]:
    """Where the other predictors are held: as in `held`, or at the median or commonest value."""
    if not isinstance(held, Mapping | None) or not all(map(np.isscalar, (held or {}).values())):
        raise TutorlibError("held gives other predictors one value each, as in {'age': 60}.")
    others = [name for name in fit.model.predictors if name != exposure]
    values = {one_of("held", name, others): value for name, value in (held or {}).items()}
    for name in (name for name in others if name not in values):
        sizes = pd.Series(fit.design.trials).groupby(fit.data[name].to_numpy()).sum()
        middle = (sizes.cumsum() >= sizes.sum() / 2).idxmax()
        values[name] = sizes.idxmax() if is_categorical(fit, name) else middle
    return values


@checked
def exposure_groups(
    fit: BinaryFit, exposure: str | None = None, groups: int | None = None
) -> Table:
    """Events and totals on placebo (an exposure of zero) and in each quartile of the rest.

    With ten or fewer different exposures, and no `groups`, each is a group of its own. Equal
    exposures are never split. The 95% limits are Wilson's; in a mixed fit they are widened by the
    design effect, since a subject's outcomes resemble each other.

    fit: a logistic or binary mixed fit.
    exposure: the predictor to group by. It can be left out if it is the only one.
    groups: how many groups besides placebo, in place of quartiles.

    Returns a table with a row for each `group`: its `lowest`, `median` and `highest` exposure, its
    `events` out of `n`, and the `observed` proportion with `conf_low` and `conf_high`.

    >>> tl.exposure_groups(fit, "conc")
    """
    name = exposure_name(fit, exposure)
    x = numeric_column(fit.data, name)
    y, n = fit.design.y, fit.design.trials
    values, row_value = np.unique(x, return_inverse=True)
    sizes = np.bincount(row_value, n)
    has_placebo = bool(values[0] == 0)
    if groups is None and len(values) <= MOST_DOSE_LEVELS:
        group, names = np.arange(len(values)), [f"{value:g}" for value in values]
    else:
        most = whole_number("groups", 4 if groups is None else groups, 100)
        quantile = 1 + equal_shares(sizes[int(has_placebo) :], most)
        found, group = np.unique(np.r_[[0] * has_placebo, quantile], return_inverse=True)
        names = [f"Q{each:g}" for each in found]
    if has_placebo:
        names[0] = "Placebo"

    by_group = pd.DataFrame({"value": values, "size": sizes}).groupby(group)
    past_middle = by_group["size"].cumsum() >= by_group["size"].transform("sum") / 2
    events, totals = (np.bincount(group[row_value], each) for each in (y, n))
    p = events / totals
    effective = effective_sizes(fit.design, group[row_value]) if fit.model.is_mixed else totals
    low, high = wilson_interval(p * effective, effective, critical_value(0.95))
    return Table(
        {
            "group": names,
            "lowest": by_group["value"].min(),
            "median": pd.Series(values)[past_middle].groupby(group[past_middle]).first(),
            "highest": by_group["value"].max(),
            "events": events.astype(int),
            "n": totals.astype(int),
            "observed": p,
            "conf_low": low,
            "conf_high": high,
        }
    )


def effective_sizes(design: Design, group: np.ndarray) -> np.ndarray:
    """How many independent outcomes each group of rows is worth, at its more clustered level."""
    total = np.bincount(group, design.trials)
    observed = np.bincount(group, design.y) / total

    def at_level(clusters: Groups) -> np.ndarray:
        cells, cell = np.unique(group * clusters.count + clusters.codes, return_inverse=True)
        cell_group = cells // clusters.count
        excess = np.bincount(cell, design.y - design.trials * observed[group])
        with np.errstate(divide="ignore", invalid="ignore"):
            size = total**2 * observed * (1 - observed) / np.bincount(cell_group, excess**2)
        # Outcomes that are all alike, or all one cluster's, cannot show how clusters differ.
        present = np.bincount(cell_group)
        return np.where(np.isnan(size) | (present == 1), present, np.minimum(size, total))

    return np.minimum(at_level(design.subjects), at_level(design.nesting.finest))
