"""A predictive check, in numbers: do studies simulated from a model look like this one?"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tutorlib.checks import (
    Seed,
    as_array,
    checked,
    finite_numbers,
    generator,
    proportion,
    whole_number,
)
from tutorlib.errors import TutorlibError
from tutorlib.fits.base import Fit
from tutorlib.fits.bootstrap import batch_sizes
from tutorlib.fits.exposure_groups import graded_predictor
from tutorlib.formulas.design import Design
from tutorlib.models.base import Model
from tutorlib.models.binary import BinaryModel
from tutorlib.models.linear import NormalModel
from tutorlib.numerics.groups import equal_groups
from tutorlib.results import Table, count, told_apart
from tutorlib.tables.columns import as_numbers, column, is_missing

MOST_BINS, MOST_STRATA, MOST_PERCENTILES, MOST_SIMULATIONS = 100, 12, 5, 20_000
MOST_NOMINAL_VALUES = 20  # such as doses or sampling times, which each get a bin
COLUMNS = ("lowest", "highest", "n", "statistic", "observed", "simulated", "low", "high", "outside")


@checked
def predictive_check(
    fit: Any,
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
) -> Table:
    """Set the data beside studies simulated from the model, in bins. `tl.plots.vpc` draws this.

    Each simulated study has the same rows, with new random effects and outcomes. The parameters
    are taken as known. Under a right model, about one statistic in 20 is outside its 95% range,
    and fewer if the model was fitted to these rows.

    fit: any fit, a concentration-QTc analysis, or a model with given parameters.
    x: the column to bin. By default, the first predictor that has more than two numeric values.
    by: a column with up to 12 values, each of which is checked apart.
    bins: how many bins of about equal size, or a list of edges, each of which starts a bin. Equal
        values are never split, and an x of zero has an extra bin unless you give edges. By default
        each dose, time or category is a bin, and other values go in up to eight.
    data: the rows to check. A model needs them, and a fit has its own.
    trials: the totals of counts in `data`. A fit's model remembers its own.
    percentiles: those of a measurement to compare. A binary outcome has its proportion.
    n_simulations: how many studies to simulate.
    confidence_level: the share of simulated studies between `low` and `high`.
    rng: a seed or a NumPy Generator. The default gives the same numbers each time.

    Returns a table with a row for each bin and statistic: `by`; `x`, the bin's median, with its
    `lowest` and `highest`; `n` outcomes; the `observed` statistic; its `simulated` median, `low`
    and `high`; and whether it is `outside` those.

    >>> tl.predictive_check(fit, x="age")
    """
    if x is None and _is_qt_analysis(fit):
        x = "conc"
    model, design = _model_and_rows(fit, data, trials)
    x = _exposure(design) if x is None else x
    found = list(_bins(design, x, by, bins))
    if isinstance(by, str) and by == x:
        raise TutorlibError(f"x and by are both {x!r}. Stratify by another column.")
    wanted = None if isinstance(model, BinaryModel) else _percentiles(percentiles)
    tail = (1 - proportion("confidence_level", confidence_level)) / 2
    total = whole_number("n_simulations", n_simulations, MOST_SIMULATIONS, least=20)

    def statistics(y: np.ndarray) -> np.ndarray:
        """(studies, rows) to (studies, bins × statistics)."""
        if wanted is None:
            return np.column_stack([y[:, each.rows].sum(axis=1) / each.n for each in found])
        # NumPy sorts faster than it selects, and finds the percentiles of sorted rows at once.
        ordered = (np.sort(y.take(each.rows, axis=1)) for each in found)
        return np.vstack([np.percentile(each, wanted, axis=1) for each in ordered]).T

    draw = model.sampler(design, generator(rng))
    offset = design.offset if isinstance(model, NormalModel) else 0  # which its sampler leaves out
    sizes = batch_sizes(total, len(design.y), "Simulating")
    simulated = np.vstack([statistics(draw(size) + offset) for size in sizes])
    # Values that were simulated, and none between, since a proportion moves in steps.
    low, middle, high = np.quantile(simulated, [tail, 0.5, 1 - tail], axis=0, method="inverted_cdf")
    observed = statistics(design.y[None])[0]

    names = ["proportion"] if wanted is None else [f"{each:g}%" for each in wanted]
    table = Table(
        [(*each[1:], name) for each in found for name in names],
        columns=["by", "x", *COLUMNS[:4]],
    ).assign(observed=observed, simulated=middle, low=low, high=high)
    if (values := _coded(design.data, x)[1]).dtype.kind not in "iuf":
        table["x"] = pd.Categorical(table["x"], list(values))
    table["outside"] = (observed < low) | (observed > high)
    table.columns = [*told_apart([str(by), str(x)], COLUMNS), *COLUMNS]
    table.attrs["outcome"] = model.outcome
    return table.iloc[:, int(by is None) :].with_note(
        f"{table['outside'].sum()} of {len(table)} outside the middle "
        f"{100 * (1 - 2 * tail):g}% of {count(total, 'simulation')}."
    )


def _is_qt_analysis(result: Any) -> bool:
    """Its class is in a later layer, so it is known by the fit that it holds."""
    return isinstance(getattr(result, "fit", None), Fit)


def _model_and_rows(fit: Any, data: Any, trials: Any) -> tuple[Model, Design]:
    fit = fit.fit if _is_qt_analysis(fit) else fit
    model = fit.model if isinstance(fit, Fit) else fit
    if not isinstance(model, BinaryModel | NormalModel):
        raise TutorlibError(
            "A predictive check needs a fit, a model or the result of concentration_qtc, not a "
            f"{type(fit).__name__}."
        )
    if trials is not None and (data is None or isinstance(model, NormalModel)):
        raise TutorlibError("trials= gives the totals of counts in data=, for a binary model.")
    if data is not None:
        if isinstance(model, BinaryModel):
            return model, model._observed(data, trials)
        return model, model._observed(data)
    if not isinstance(fit, Fit):
        raise TutorlibError("A model has no rows of its own. Give those to check with data=.")
    return model, fit.design


def _exposure(design: Design) -> str:
    formula = design.codings.formula
    if not formula.predictors:
        raise TutorlibError("The model has no predictor. Name a column to plot against: x=...")
    return graded_predictor(design) or formula.predictors[0]


def _percentiles(given: Any) -> np.ndarray:
    values = np.unique(finite_numbers("percentiles", given))
    if not 0 < len(values) <= MOST_PERCENTILES or not (values[0] > 0 and 1 <= values[-1] < 100):
        raise TutorlibError(
            f"Give up to {MOST_PERCENTILES} percentiles between 0 and 100, as in (10, 50, 90)."
        )
    return values


class Bin(NamedTuple):
    rows: np.ndarray
    stratum: Any
    median: Any
    lowest: Any
    highest: Any
    n: int


def _bins(design: Design, x: str, by: str | None, bins: Any) -> Iterator[Bin]:
    codes, values = _coded(design.data, x)
    graded = values.dtype.kind in "iuf"
    if not graded and (bins is not None or len(values) > MOST_BINS):
        raise TutorlibError(
            f"{x!r} is not numeric, so each of its {len(values):,} values is a bin. That takes no "
            f"bins=, and the limit is {MOST_BINS}."
        )
    strata, labels = (0 * codes, [None]) if by is None else _coded(design.data, by)
    if len(labels) > MOST_STRATA:
        raise TutorlibError(
            f"{by!r} has {len(labels):,} values, and the limit for by= is {MOST_STRATA}. Add a "
            "column that groups them, as with pd.qcut, before you fit."
        )
    for stratum, label in enumerate(labels):
        rows = np.flatnonzero(strata == stratum)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        own = codes[rows]
        group = _grouped(values[own].to_numpy(), design.trials[rows], bins) if graded else own
        for members in np.split(rows, np.flatnonzero(np.diff(group)) + 1):
            sizes = design.trials[members].cumsum()
            median, lowest, highest = values[
                codes[members[[sizes.searchsorted(sizes[-1] / 2), 0, -1]]]
            ]
            yield Bin(members, label, median, lowest, highest, int(sizes[-1]))


def _coded(data: pd.DataFrame, name: str) -> tuple[np.ndarray, pd.Index]:
    values = column(data, name)
    if is_missing(values).any():
        raise TutorlibError(f"Column {name!r} has missing values, so some rows have no place.")
    if values.dtype.kind == "f":
        values = pd.Series(as_numbers(values))
    return pd.factorize(values, sort=True)


def _grouped(x: np.ndarray, sizes: np.ndarray, bins: Any) -> np.ndarray:
    """The bin of each x, which are in order."""
    if bins is not None and as_array("bins", bins).ndim:
        edges = np.unique(finite_numbers("bins", bins))
        if not 0 < len(edges) <= MOST_BINS:
            raise TutorlibError(f"bins needs from 1 to {MOST_BINS} edges.")
        return edges.searchsorted(x, side="right")
    distinct, which = np.unique(x, return_inverse=True)
    if bins is None:
        if len(distinct) <= min(MOST_NOMINAL_VALUES, sizes.sum() / 4):
            return which
        bins = np.clip(round(np.sqrt(sizes.sum()) / 3), 2, 8)
    most, group = whole_number("bins", bins, MOST_BINS), np.full(len(x), -1)
    dosed = x > 0 if x[0] == 0 else np.ones(len(x), dtype=bool)
    if dosed.any():
        group[dosed] = equal_groups(x[dosed], sizes[dosed], most)
    return group
