"""Units of concentration."""

import re

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.tables.columns import is_missing

PREFIXES = {"": 1, "d": 1e-1, "m": 1e-3, "u": 1e-6, "μ": 1e-6, "mc": 1e-6, "n": 1e-9, "p": 1e-12}
_UNIT = re.compile(r"(mc|[munpμ]?)(?:(g|mol)/([dmuμ]?)l|(?<=[munpμ])m)")


def size(unit: object) -> tuple[str, float] | None:
    """A unit as so many "g" or "mol" in a litre; None if it is not one of concentration."""
    match = _UNIT.fullmatch(str(unit).casefold().replace(" ", ""))
    return match and (match[2] or "mol", PREFIXES[match[1]] / PREFIXES[match[3] or ""])


def factor(source: str, target: str) -> float:
    """What a concentration in `source` is multiplied by to be in `target`."""
    if source == target:
        return 1.0
    old, new = size(source), size(target)
    if not (old and new and old[0] == new[0]):
        raise TutorlibError(
            f"Concentrations in {source!r} cannot be converted to {target!r}. Convert them "
            "yourself, and give them all one unit."
        )
    return old[1] / new[1]


def kind(unit: str) -> str:
    """What units that can be converted to each other share."""
    return found[0] if (found := size(unit)) else unit


def to_commonest(
    conc: pd.Series, units: pd.Series, treatments: pd.Series
) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's factor to the commonest unit, and each treatment's unit after that.

    A drug in moles may have a control in grams, so each kind of unit has a commonest of its own.
    """
    measured, blank = (conc > 0).to_numpy(), is_missing(units)
    units = units.astype(str).str.strip().where(measured & ~blank)
    by_count = units.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    targets = {
        str(name): next(unit for unit in by_count if kind(unit) == kind(own))
        for name, own in units.groupby(treatments).first().dropna().items()
    }
    pairs = pd.DataFrame({"unit": units, "target": treatments.map(targets)}).dropna()
    factors = np.ones(len(conc))
    for (unit, target), rows in pairs.groupby(["unit", "target"]):
        factors[rows.index] = factor(str(unit), str(target))
    is_mixed = (factors != 1).any() or len(set(targets.values())) > 1
    if is_mixed and (lacking := np.flatnonzero(measured & blank)).size:
        raise TutorlibError(
            f"Column {units.name!r} has several units, but none in data row {lacking[0] + 1} "
            f"(rows without one: {lacking.size}). Fill it in."
        )
    return factors, targets
