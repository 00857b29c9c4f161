"""Studies or parts that are pooled. QTc may drift in one of them, on drug and placebo alike.

A dose that only one of them gave must pass against that one's placebo too.
"""

import pandas as pd

from tutorlib.qtc.dose_groups import MOST_DOSES, is_trait
from tutorlib.qtc.record import COLUMN
from tutorlib.qtc.treatments import labels

PART = "pooled_from"  # the column of changes that names each row's part
FEWEST_ON_PLACEBO = 4  # a cohort's usual two or three cannot stand alone


def parts(ecgs: pd.DataFrame, others: pd.DataFrame) -> pd.Series | None:
    """Each occasion's part, if other columns give some doses a placebo group of their own."""
    found, periods = None, ecgs.groupby("occasion")[["id", "treatment", "active"]].first()
    for name, values in others.loc[ecgs.index].items():
        if not 1 < values.nunique() <= MOST_DOSES or is_trait(name):
            continue
        if values.groupby(ecgs["occasion"]).nunique().max() > 1:
            continue
        part = f"{name} " + labels(values).groupby(ecgs["occasion"]).first().fillna("blank")
        finer = part if found is None else found + ", " + part
        is_new = found is None or finer.nunique() > found.nunique()
        if is_new and len(sole_parts(periods.assign(**{PART: finer}))):
            found = finer
    return found


def part_of(rows: pd.DataFrame) -> pd.Series:
    """Tables of changes that were put together are parts too."""
    named = rows.get(PART, pd.Series("", rows.index)).fillna("")
    if COLUMN not in rows or rows[COLUMN].nunique() < 2:
        return named
    table = pd.Series(rows[COLUMN].factorize()[0] + 1, rows.index).astype(str)
    return ("table " + table + " " + named).str.strip()


def sole_parts(rows: pd.DataFrame) -> pd.Series:
    """The part of each dose that is in only one, if that has enough of the placebo, and not all."""
    if (part := part_of(rows)).nunique() < 2:
        return part[:0]
    on_placebo = rows["id"][rows["active"] == 0].groupby(part).nunique()
    doses = part[rows["active"] == 1].groupby(rows["treatment"])
    sole = doses.first()[doses.nunique() == 1]
    return sole[(sole.map(on_placebo) >= FEWEST_ON_PLACEBO) & (len(on_placebo) > 1)]


def placebo_shift(rows: pd.DataFrame, part: str) -> float:
    """How far a part's changes on placebo lie above the pooled ones."""
    placebo = rows[rows["active"] == 0]
    rest = placebo["dqtc"] - placebo.groupby("time")["dqtc"].transform("mean")
    return rest[part_of(rows) == part].mean()


def objection(dose: str, part: str, limit: str) -> str:
    return (
        f"{dose} was given only in {part}, but its placebo is pooled with others'. Allowing for a "
        f"difference between them, the upper limit {limit} ms. To settle it, analyse that part's "
        "rows alone."
    )
