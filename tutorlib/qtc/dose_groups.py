"""Does another column split a treatment into doses, or into units?

Pooled doses share one Cmax, which is too low for the highest of them.
"""

import re

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from tutorlib.errors import TutorlibError
from tutorlib.qtc import units
from tutorlib.qtc.exposure import counted_peaks
from tutorlib.qtc.record import Doubt, StudyRecord, listed
from tutorlib.qtc.treatments import amount, labels, regimen

# A p-value, and a ratio of the highest group's Cmax to the lowest's.
CLEAR, SUSPECT = (0.001, 1.8), (0.01, 1.4)
MOST_DOSES = 30
SCHEDULE = re.compile(r"regimen|freq|frq|^(?:tau|ii)$", re.IGNORECASE)
TRAITS = ("sex", "gender", "race", "ethnic")  # they often change exposure, and never the dose


def is_trait(name: object) -> bool:
    return str(name).casefold().startswith(TRAITS)


def check_dose_groups(ecgs: pd.DataFrame, others: pd.DataFrame, record: StudyRecord) -> None:
    """Refuse clear signs, and put weaker ones in the record."""
    if others.columns.empty:
        return
    active, dosed = ecgs["active"] == 1, (ecgs["stage"] == "dosed").to_numpy()
    groups = ecgs.groupby("occasion")
    peaks = groups["conc"].max()
    periods = groups[["treatment", "active"]].first().assign(peak=np.log(peaks.where(peaks > 0)))
    arms = [own for _, own in periods[periods["active"] == 1].groupby("treatment")]
    # Where several columns split a treatment alike, the advice should name the doses' own.
    for name in sorted(others, key=lambda name: "dose" not in str(name).casefold()):
        values = others.loc[ecgs.index, name]
        # A dose may be written only on the rows before it.
        values = values.where(dosed if values[dosed].nunique() > 1 else ~dosed)
        if not 1 < values.nunique() <= MOST_DOSES or is_trait(name):
            continue
        level = labels(values)
        codes, names = level.factorize()
        if all(map(units.size, names)):
            _check_units(ecgs[active], level[active], name)
            continue
        within = pd.Series(codes, level.index).where(codes >= 0).groupby(ecgs["occasion"])
        if (within.min() < within.max()).mean() > 0.5:  # such a column describes ECGs, not periods
            continue
        level = within.max().map(dict(enumerate(names))).dropna()
        placebo = level[periods["active"] == 0].unique()
        none_on_placebo = len(placebo) < 2 and not any(amount(each) > 0 for each in placebo)
        for own in arms:
            known = level[level.index.isin(own.index)]
            if 1 < known.nunique() <= max(2, len(known) / 2):
                own = own.loc[known.index].assign(level=known)
                record.doubts += _judge(own, name, ecgs, none_on_placebo)


def _judge(
    own: pd.DataFrame, name: object, ecgs: pd.DataFrame, none_on_placebo: bool
) -> list[Doubt]:
    treatment = own["treatment"].iloc[0]
    dose = own["level"].map({level: amount(level) for level in own["level"].unique()})
    measured = own.dropna(subset="peak")
    groups = measured.groupby("level")["peak"]
    means = groups.mean()
    p_value, ratio = 1.0, np.exp(means.max() - means.min())
    if 1 < groups.ngroups < len(measured):
        df = groups.ngroups - 1, len(measured) - groups.ngroups
        between = groups.transform("mean").var(ddof=0)
        within = max(measured["peak"].var(ddof=0) - between, 1e-12)
        p_value = fdtrc(*df, between / df[0] / (within / df[1]))
    # Doses close together may leave no clear mark on the concentrations, or there may be none.
    like_doses = (dose > 0).all() and (
        "dose" in str(name).casefold()
        or (
            none_on_placebo
            and dose.max() > 1.2 * dose.min()
            and not (own["peak"] - np.log(dose)).var() > own["peak"].var()
        )
    )
    # Regimens in words are in the labels already.
    is_coded = SCHEDULE.search(str(name)) and not all(map(regimen, own["level"].unique()))
    levels = listed(sorted(own["level"].unique()))
    advice = f"add dose={name!r} so that each has its own Cmax, joining it to any "
    advice += f"column of doses. If not, add ignore={name!r}."
    if like_doses or is_coded or (p_value < CLEAR[0] and ratio > CLEAR[1]):
        sizes = f", whose Cmax differs {ratio:.1f}-fold" if ratio > 1.05 else ""
        raise TutorlibError(
            f"Column {name!r} splits {treatment} into groups ({levels}){sizes}. If they are "
            f"different doses or regimens, {advice}"
        )
    if p_value < SUSPECT[0] and ratio > SUSPECT[1]:
        reason = (
            f"On {treatment}, Cmax differs {ratio:.1f}-fold between the groups of column "
            f"{name!r} ({levels}). If they are different doses, {advice}"
        )
        # Cmax may rest on the highest group already, if only that was dosed on the later days.
        counted = np.log(counted_peaks(ecgs[ecgs["treatment"] == treatment]))
        factor = max(1, np.exp(means.max() - counted.mean()))
        return [Doubt(str(treatment), float(factor), reason, is_subgroup=True)]
    return []


def _check_units(ecgs: pd.DataFrame, unit: pd.Series, name: object) -> None:
    for drug, own in ecgs[ecgs["conc"] > 0].groupby("drug"):
        written = unit[own.index]
        sizes = {each: units.size(each) for each in written.dropna().unique()}
        kinds = {(size[0], f"{size[1]:.3g}") for size in sizes.values() if size}
        medians = own["conc"].groupby(written).median()
        if len(kinds) > 1 and medians.max() > SUSPECT[1] * medians.min():
            raise TutorlibError(
                f"Column {name!r} gives {drug} more than one unit: {listed(sizes)}. Add "
                f"conc_unit={name!r} to convert them. If they have been converted, or these are "
                f"not the concentrations' units, add ignore={name!r}."
            )
