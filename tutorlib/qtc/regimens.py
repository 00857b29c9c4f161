"""One amount given once, daily or twice a day is three treatments, each with its own Cmax."""

import numpy as np
import pandas as pd

from tutorlib.qtc.record import OCCASION, StudyRecord
from tutorlib.qtc.treatments import VAGUE, doses_a_day, is_single_dose, labels, regimen, says
from tutorlib.tables.columns import is_numeric

MOST_LABELS = 100


def with_regimens(ecgs: pd.DataFrame, data: pd.DataFrame, record: StudyRecord) -> pd.Series:
    """The treatments, with their regimens added where a column says more than their labels do."""
    treatment = ecgs["treatment"]
    for name, stated in _columns_of_regimens(data, ecgs["active"] == 1):
        # A period's first or last day may have one dose, so it goes by its fullest regimen.
        fullness = {each: _fullness(each) for each in stated.dropna().unique()}
        rows = ecgs.assign(stated=labels(stated), fullness=stated.map(fullness))
        rows = rows.query("active == 1").sort_values(["fullness", "time"])
        stated = rows.groupby(OCCASION)["stated"].transform("last").reindex(ecgs.index)
        if (lacks := treatment.isin(_understated(treatment, stated)) & stated.notna()).any():
            treatment = treatment.mask(lacks, treatment[lacks] + " " + stated[lacks])
            record.notes.append(f"The regimens in column {name!r} are added to the labels.")
    return treatment


def _fullness(stated: str) -> float:
    """One dose ranks lowest, then a repeated one that does not say how often, then the rest."""
    return -1 if is_single_dose(stated, ()) else np.nan_to_num(doses_a_day(stated))


def _columns_of_regimens(data: pd.DataFrame, active: pd.Series) -> list[tuple[object, pd.Series]]:
    """Those that state several. One with QD and BID comes before one that says only MAD."""
    found: list[tuple[object, pd.Series]] = []
    for name, values in data.items():
        if not is_numeric(values) and 1 < values.nunique() <= MOST_LABELS:
            written = labels(values)
            stated = written.map({each: regimen(each) for each in written.dropna().unique()})
            found += [(name, stated)] * (stated[active].nunique() > 1)
    return sorted(found, key=lambda each: says(" ".join(each[1].dropna().unique()), VAGUE))


def _understated(treatment: pd.Series, stated: pd.Series) -> list[str]:
    """The labels to complete. All bare ones are, or none, since a bare one would mean one dose."""
    found = stated.dropna().groupby(treatment).unique()
    split = [name for name, own in found.items() if len(own) > 1]
    misread = any(
        is_single_dose(str(name), found.index) != is_single_dose(own[0], ())
        for name, own in found.items()
    )
    bare = [name for name in found.index if not regimen(name)]
    return [*map(str, split), *bare] if split or misread else []
