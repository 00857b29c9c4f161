"""Concentrations that are probably not what was in the blood, and would flatten the line."""

import numpy as np
import pandas as pd

from tutorlib.qtc import exposure
from tutorlib.qtc.record import Doubt, occasions_named, vouch_for
from tutorlib.qtc.timeline import day_of

SPIKE = 4  # times its neighbours; a misplaced decimal point gives 10
SUDDEN_HOURS = 2  # a trough between two doses takes longer than this to fall so far
MOST_DIPPED = 0.25  # of a dose's periods; with more, the others cannot stand for its peak


def odd_samples(rows: pd.DataFrame, analyte: str) -> pd.Series:
    """Whether each row is a lone spike, in a dip, or from a high dose with no drug at all."""
    cmax = exposure.cmax(rows, analyte)
    found = rows[rows[analyte] > 0].sort_values("time")
    conc, profile = found[analyte], [found["id"], found["occasion"]]

    def times_neighbours(values: pd.Series) -> pd.Series:
        own = values.groupby(profile)
        return values / pd.concat([own.shift(1), own.shift(-1)], axis=1).max(axis=1)

    # A sharp peak that the dose's other subjects share is no spike.
    usual = found.groupby(["treatment", "time"])[analyte].transform("median")
    spike = (times_neighbours(conc / usual) > SPIKE) & (times_neighbours(conc) > 1)
    spike &= conc > cmax.max() / 2
    empty = rows.groupby(["id", "occasion"])[analyte].transform("max") == 0
    empty &= rows["treatment"].isin(cmax.index[cmax >= cmax.max() / 2])
    return empty | rows.index.isin(spike.index[spike]) | _in_dip(rows, analyte)


def dipped_peaks(rows: pd.DataFrame, analyte: str, checked: set[str]) -> list[Doubt]:
    """Doses whose peaks are in dips, as when diluted samples are not multiplied back."""
    dipped, found = rows[_in_dip(rows, analyte) & ~rows["treatment"].isin(checked)], []
    for name, own in dipped.groupby("treatment"):
        if own["id"].nunique() > MOST_DIPPED * rows["id"][rows["treatment"] == name].nunique():
            reason = (
                f"Concentrations fall suddenly and come back ({occasions_named(own)}), so Cmax is "
                "unknown. Is a dilution factor missing? "
                f"If they are right, {vouch_for(name)}"
            )
            found.append(Doubt(str(name), np.inf, reason).of(analyte))
    return found


def _in_dip(rows: pd.DataFrame, analyte: str) -> np.ndarray:
    """From a sudden fall until a high concentration comes back, on the same day."""
    found = rows[rows[analyte] > 0].sort_values("time")
    conc, days = found[analyte], [found["id"], found["occasion"], day_of(found["time"])]
    own, gap = conc.groupby(days), found["time"].groupby(days).diff()
    fallen_from = own.shift().where((own.shift() > SPIKE * conc) & (gap <= SUDDEN_HOURS))
    rim = np.minimum(fallen_from.groupby(days).ffill(), conc[::-1].groupby(days).cummax()[::-1])
    dip = (rim > SPIKE * conc) & (rim > exposure.cmax(rows, analyte).max() / 4)
    return rows.index.isin(found.index[dip])
