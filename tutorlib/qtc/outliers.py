"""Subjects with an extreme QTc, whom a mean can hide."""

import pandas as pd

from tutorlib.qtc.assumptions import Finding
from tutorlib.qtc.exposure import cmax
from tutorlib.qtc.record import StudyRecord, listed, occasions_named
from tutorlib.results import Table

OUTLIERS = {"qtc": (450, 480, 500), "dqtc": (30, 60)}
UNSTATED = "a treatment that is not stated"


def outliers(rows: pd.DataFrame) -> Table:
    """How many subjects ever pass each limit, by treatment. A subject counts once."""
    exposure = rows["treatment"].map(cmax(rows))
    rows = rows.assign(exposure=exposure).sort_values(["active", "exposure"], kind="stable")
    highest = rows.groupby(["treatment", "id"], sort=False)[list(OUTLIERS)].max().dropna(how="all")
    passed = {
        f"{name} > {limit}": highest[name] > limit
        for name, limits in OUTLIERS.items()
        for limit in limits
    }
    counts = pd.DataFrame({"subjects": 1, **passed}).groupby("treatment", sort=False).sum()
    known = [
        name for name in counts if name == "subjects" or highest[name.split()[0]].notna().any()
    ]
    return Table(counts[known].reset_index())


def outlier_finding(rows: pd.DataFrame, record: StudyRecord) -> Finding:
    on_drug = outliers(rows[rows["active"] == 1].assign(treatment="drug")).iloc[0]
    if "qtc > 500" in on_drug:
        text = (
            f"Of {on_drug['subjects']} subjects on drug, {on_drug['qtc > 500']} had a QTc above "
            f"500 ms and {on_drug['dqtc > 60']} a rise of more than 60 ms."
        )
    else:
        text = (
            "QTc itself is unknown. Subjects on drug with a rise of more than 60 ms: "
            f"{on_drug['dqtc > 60']}."
        )
    is_extreme = (rows["qtc"] > OUTLIERS["qtc"][-1]) | (rows["dqtc"] > OUTLIERS["dqtc"][-1])
    if len(extreme := rows[is_extreme & (rows["active"] == 1)]):
        text = f"{text[:-1]} ({occasions_named(extreme)})."
    given = {*rows["treatment"], UNSTATED}
    others = {f"{who} on {name}" for name, who in record.uncounted_outliers if name in given}
    if others:
        who = listed(sorted(others), "; ", most=99)
        text += f" ECGs that were left out are beyond one of those limits, in subject {who}."
    return Finding.of(on_drug.get("qtc > 500", 0) + on_drug["dqtc > 60"] + len(others) > 0, text)


def rises(ecgs: pd.DataFrame) -> pd.Series:
    """Each ECG's change from baseline, before the replicates are averaged."""
    before = ecgs["qtc"].where(ecgs["stage"] == "baseline")
    own = before.groupby([ecgs["id"], ecgs["treatment"]]).transform("mean")
    own = own.mask(ecgs["treatment"].isna(), before.groupby(ecgs["id"]).transform("mean"))
    return ecgs.get("dqtc", ecgs["qtc"] - ecgs["baseline"].fillna(own))


def note_outliers(on_drug: pd.DataFrame, left_out: pd.Series, record: StudyRecord) -> None:
    """An unscheduled ECG often follows an alarming one, and 500 ms needs no baseline to matter."""
    is_high = (on_drug["qtc"] > OUTLIERS["qtc"][-1]) | (rises(on_drug) > OUTLIERS["dqtc"][-1])
    found = on_drug[is_high & left_out[on_drug.index]][["treatment", "id"]].drop_duplicates()
    record.uncounted_outliers += (
        found.fillna({"treatment": UNSTATED}).astype(str).to_numpy().tolist()
    )
