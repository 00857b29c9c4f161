"""One amount given once, daily or twice a day is three treatments, each with its own Cmax."""

import pandas as pd

from tutorlib.qtc.record import OCCASION, StudyRecord
from tutorlib.qtc.treatments import is_single_dose, labels, regimen
from tutorlib.tables.columns import is_numeric

MOST_LABELS = 100


def with_regimens(ecgs: pd.DataFrame, data: pd.DataFrame, record: StudyRecord) -> pd.Series:
    """The treatments, with their regimens added where a column says more than their labels do."""
    treatment = ecgs["treatment"]
    for name, values in data.items():
        if is_numeric(values) or not 1 < values.nunique() <= MOST_LABELS:
            continue
        written = labels(values)
        stated = written.map({each: regimen(each) for each in written.dropna().unique()})
        if stated[ecgs["active"] == 1].nunique() < 2:
            continue
        # A period that opens with a single dose goes by what follows it.
        rows = ecgs.assign(stated=labels(stated)).query("active == 1").sort_values("time")
        stated = rows.groupby(OCCASION)["stated"].transform("last").reindex(ecgs.index)
        if (lacks := treatment.isin(_understated(treatment, stated)) & stated.notna()).any():
            treatment = treatment.mask(lacks, treatment[lacks] + " " + stated[lacks])
            record.notes.append(f"The regimens in column {name!r} are added to the labels.")
    return treatment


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
