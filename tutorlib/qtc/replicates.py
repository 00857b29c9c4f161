"""Are the ECGs that share a subject, a treatment and a time really replicates?

If they come from two days, doses or people, their mean hides the higher one. Concentrations give
that away. Where there are none, as on placebo, the number and the spread of the ECGs do.
"""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from tutorlib.errors import TutorlibError
from tutorlib.qtc.dose_groups import is_trait
from tutorlib.qtc.record import Doubt, StudyRecord, vouch_for

MOST_LEVELS = 60
CERTAIN_P, NOTICEABLE_MS = 1e-6, 1.5
DAYS_P = 0.005
# Two days with one ECG each look like replicates, so such a name is reason enough to ask.
_CALENDAR = re.compile(r"day|dy$|visit|period|cohort", re.IGNORECASE)


def check_replicates(ecgs: pd.DataFrame, others: pd.DataFrame, record: StudyRecord) -> None:
    """`others` has the table's remaining columns, one of which may tell the ECGs apart."""
    point = ecgs.groupby(["occasion", "day", "time"]).ngroup()
    if point.is_unique:
        return
    if (differ := _differ(ecgs["conc"], [point])).any():
        row, conc = ecgs[differ].iloc[0], ecgs["conc"][point == point[differ].iloc[0]]
        found = (
            f"Subject {row['id']} has ECGs on {row['treatment']} at {row['time']:g} h with "
            f"different concentrations ({conc.min():g} and {conc.max():g})"
        )
        resolving = (
            name
            for name, level in _groupings(others)
            if not _differ(ecgs["conc"], [point, level]).any()
        )
        name = next(resolving, None)
        zeros_only = row["time"] > 0 and not _differ(ecgs["conc"].replace(0, np.nan), [point]).any()
        if zeros_only and not _CALENDAR.search(str(name)):
            raise TutorlibError(
                f"{found}. If a zero stands for an ECG with no sample of its own, leave it empty "
                "instead. If it is from a day before the first dose, add day= and baseline_day=."
            )
        raise _refusal(found, name)
    has_drug = (ecgs["conc"] > 0).groupby(ecgs["occasion"]).transform("any")
    unproven, assayed = ecgs["qtc"].notna() & ~has_drug, ecgs["qtc"].notna() & has_drug
    for name, level in _groupings(others):
        _check_split(ecgs[unproven], point[unproven], level[unproven], name, assayed=False)
        _check_split(ecgs[assayed], point[assayed], level[assayed], name, assayed=True)
    _check_counts(ecgs[unproven], point[unproven], ecgs["qtc"].groupby(point))
    _doubt_days(ecgs, point, record)


def _check_split(
    ecgs: pd.DataFrame, point: pd.Series, level: pd.Series, name: object, assayed: bool
) -> None:
    """Refuse a column that sorts each time's ECGs into kinds. One concentration rules out days."""
    split = level.groupby(point).transform("nunique") > 1
    for treatment in ecgs["treatment"][split].unique():
        on = ecgs["treatment"] == treatment
        if not _is_scheduled(ecgs["occasion"][on], point[on], level[on]):
            continue
        found = f"ECGs at one time on {treatment} fall into groups"
        if not assayed and _CALENDAR.search(str(name)):
            raise _refusal(found, name, sure=False)
        if _separates(ecgs[on], point[on], level[on]):
            raise _refusal(found, name, sure=False, may_be_days=not assayed)


def _doubt_days(ecgs: pd.DataFrame, point: pd.Series, record: StudyRecord) -> None:
    """A drug's effect differs between days, so its "replicates" differ more than placebo's do.

    That shows between the earlier rows and the later ones, or in their spread if they are shuffled.
    """
    qtc = ecgs["dqtc" if "dqtc" in ecgs else "qtc"].dropna()
    unassayed = (ecgs["active"] == 1) & (ecgs["stage"] == "dosed") & ecgs["conc"].isna()
    if not (unassayed[qtc.index] & point[qtc.index].duplicated(keep=False)).any():
        return
    groups = qtc.groupby(point)
    side = np.sign(groups.cumcount() - (groups.transform("size") - 1) / 2)
    points = ecgs.groupby(point)[["treatment", "active", "occasion"]].first()
    points = points.assign(
        n=groups.size(),
        variance=groups.var(),
        step=qtc[side > 0].groupby(point).mean() - qtc[side < 0].groupby(point).mean(),
        unassayed=unassayed.groupby(point).any(),
    ).query("n > 1")
    placebo = points[points["active"] == 0]
    for name, own in points[points["active"] == 1].groupby("treatment"):
        if own["unassayed"].mean() < 0.25:
            continue
        n = int(own["n"].max())
        if ecgs["day"].nunique() == 1:
            record.unproven_replicates = max(record.unproven_replicates, n)
        # People differ in how steady their ECGs are, so each period's spread counts once.
        spreads = [rows.groupby("occasion")["variance"].mean() for rows in (own, placebo)]
        gap = abs(clear_difference(own["step"], placebo["step"]))
        gap = gap or 2 * np.sqrt(max(clear_difference(*spreads), 0) * (n - 1) / n)
        if gap:
            reason = (
                f"On {name}, ECGs that share a time differ more than on placebo, as if from two "
                f"days whose effects are {gap:.1f} ms apart. Give their days with day=. If they "
                f"are replicates, {vouch_for(name)}"
            )
            record.doubts.append(Doubt(str(name), 1, reason, hidden_ms=float(gap)))


def clear_difference(one: pd.Series, other: pd.Series) -> float:
    """The difference between the means, or 0 if it may be chance."""
    if min(len(one), len(other)) < 2:
        return 0.0
    difference, std_error = one.mean() - other.mean(), np.hypot(one.sem(), other.sem())
    clear = abs(difference) > stdtrit(len(one) + len(other) - 2, 1 - DAYS_P / 2) * std_error
    return difference if clear else 0.0


def _differ(conc: pd.Series, keys: list[pd.Series]) -> pd.Series:
    groups = conc.groupby(keys)
    return groups.transform("max") > 1.001 * groups.transform("min")


def _groupings(others: pd.DataFrame) -> Iterator[tuple[object, pd.Series]]:
    """The columns with a few values, as codes, those with fewest first."""
    coded = [(name, values.factorize()[0]) for name, values in others.items()]
    for name, codes in sorted(coded, key=lambda pair: pair[1].max()):
        if 0 < codes.max() < MOST_LEVELS:
            yield name, pd.Series(codes, others.index)


def _is_scheduled(occasion: pd.Series, point: pd.Series, level: pd.Series) -> bool:
    """Whether the same few levels split the times. A flag on the odd ECG does not."""
    levels, size = level.groupby(point).transform("nunique"), point.groupby(point).transform("size")
    split = levels > 1
    affected = split.groupby(occasion).transform("any")
    regular = split[affected].mean() > 0.9 or size[split].mean() >= 1.5 * size[~split].mean()
    recurs = level[split].groupby(occasion).nunique().mean() <= 1.25 * levels[split].mean()
    return bool(regular and recurs)


def _separates(ecgs: pd.DataFrame, point: pd.Series, level: pd.Series) -> bool:
    """Whether the levels differ in QTc by more than chance: at each time, or through a period."""
    rows = ecgs.assign(point=point, level=level).drop_duplicates(["point", "qtc"])
    rows = rows[rows.groupby("point")["level"].transform("nunique") > 1]
    deviation = rows["qtc"] - rows.groupby("point")["qtc"].transform("mean")
    for within in ("point", "occasion"):
        groups = deviation.groupby([rows[within], rows["level"]])
        df = groups.ngroups - rows[within].nunique()
        if (df_left := len(rows) - rows["point"].nunique() - df) > 0:
            explained = (groups.transform("mean") ** 2).sum()
            noise = max(((deviation**2).sum() - explained) / df_left, 1e-9)
            sizeable = explained - df * noise > NOTICEABLE_MS**2 * len(rows)
            if sizeable and fdtrc(df, df_left, explained / df / noise) < CERTAIN_P:
                return True
    return False


def _check_counts(
    unproven: pd.DataFrame, point: pd.Series, everyone: pd.api.typing.SeriesGroupBy
) -> None:
    """Refuse periods with twice the usual ECGs, which agree as badly as strangers' would."""
    counts, variances = everyone.count(), everyone.var()
    usual = counts[counts > 0].quantile(0.25)
    crowded = point.map(counts).groupby(unproven["occasion"]).transform("median") >= 2 * usual
    if not crowded.any():
        return
    elsewhere = variances.drop(point[crowded].unique()).mean()
    if point[crowded].map(variances).mean() > 2 * np.nan_to_num(elsewhere, nan=36):
        row = unproven[crowded].iloc[0]
        raise _refusal(
            f"Subject {row['id']} has at least twice as many ECGs at each time on "
            f"{row['treatment']} as others have, and they disagree",
            None,
        )


def _refusal(
    found: str, name: object, sure: bool = True, may_be_days: bool = True
) -> TutorlibError:
    which = (
        "Name the column that tells them apart."
        if name is None
        else f"Column {name!r} tells them apart."
    )
    if is_trait(name):
        return TutorlibError(
            f"{found}, and they differ in column {name!r}, so two people share that id. Give each "
            "an id of their own, or name with cohort= the column within which ids are unique."
        )
    value = "" if name is None else repr(name)
    options = (
        f" For days of dosing, add day={value}; for doses, dose={value}; for cohorts that each "
        f"number their subjects afresh, cohort={value}; for periods with a washout between them, "
        f"such as fed and fasted, period={value}. With two doses a day, count every time from the "
        "first."
    )
    doubtful = (
        " For readers, machines or postures, keep only the rows that your plan analyses. If they "
        f"are replicates after all, add ignore={value}."
    )
    return TutorlibError(
        f"{found}, so they {'are not' if sure else 'may not be'} replicates. {which}"
        + options * may_be_days
        + doubtful * (not sure)
    )
