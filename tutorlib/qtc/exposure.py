"""Each dose's Cmax, and the reasons to think that it is too low.

`rows` are always time points from `qtc_changes`, and `analyte` is one of their columns.
"""

from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from tutorlib.errors import TutorlibError
from tutorlib.qtc.partial_dosing import barely_exposed, stopped_early
from tutorlib.qtc.peaks import (
    LOST_BELOW,
    before_absorption,
    expected_profiles,
    filled_profiles,
    last_profiles,
    missed_by_all,
    missed_by_some,
    missed_on_later_days,
    on_schedule,
    placebo_alongside,
    zero_on_later_days,
)
from tutorlib.qtc.record import Doubt, listed, vouch_for
from tutorlib.qtc.timeline import day_of
from tutorlib.qtc.treatments import doses_a_day, is_minor, is_single_dose, stated_doses
from tutorlib.results import number

UNIT_GAP = 20  # no smaller ratio between neighbouring subjects' peaks is taken for another unit
DOSE_GAP = 50  # nor between doses, once their amounts are allowed for
OUT_OF_ORDER = 2  # a lower dose with this many times the Cmax casts doubt on a higher one's
FEWEST_PEAKS = 3  # subjects, for a day that most of the others lack to give a dose's Cmax
NEAR_LIMIT = 5  # times the lowest concentration that was measured
CLEAR_P, SUSPECT_P = 0.002, 0.02  # two clusters of peaks must be this unlikely by chance,
CLEAR_RATIO, SUSPECT_RATIO = 2.5, 1.7  # and their geometric means this far apart
USUAL_SD, WIDE_SD = 0.65, 0.8  # of log Cmax: coefficients of variation of 73% and 95%
UNLABELLED_SD = 0.6  # wide enough if the label states no dose; the FDA's verapamil has 0.53

_CONVERT = "Convert the concentrations, or name their units' column with conc_unit=."
_IF_RIGHT = "If they are right as they stand,"


def cmax(rows: pd.DataFrame, analyte: str = "conc") -> pd.Series:
    """Each dose's geometric mean of its subjects' highest concentrations, lowest first."""
    peaks = counted_peaks(rows, analyte)
    highest = peaks.groupby("treatment").max()  # which rounding could make their mean exceed
    return np.minimum(np.exp(np.log(peaks).groupby("treatment").mean()), highest).sort_values()


def counted_peaks(rows: pd.DataFrame, analyte: str = "conc") -> pd.Series:
    """By dose and subject, leaving out those who have nothing on the day of that dose's peak."""
    subjects, days = ["treatment", "id"], day_of(rows["time"]).rename("day")
    peaks = rows.groupby(subjects)[analyte].max()
    if not (peaks > 0).any() or days.max() == days.min():
        return peaks[peaks > 0]
    daily = rows.groupby([*subjects, days])[analyte].max()
    daily = np.log(daily[daily > 0]).unstack()
    doses = daily.groupby("treatment")
    enough = (doses.transform("size") / 2).clip(upper=FEWEST_PEAKS)
    height = doses.transform("mean").where(doses.transform("count").ge(enough, axis=0))
    lacking = (height.eq(height.max(axis=1), axis=0) & daily.isna()).any(axis=1)
    return peaks[lacking.index[~lacking]]


def doubts(rows: pd.DataFrame, analyte: str, checked: set[str]) -> list[Doubt]:
    """Refuse concentrations that are clearly of several sizes, except on `checked` treatments."""
    rows = on_schedule(rows)
    active = rows[rows["active"] == 1]
    highest, doses = cmax(active, analyte), stated_doses(active["treatment"].unique())
    _check_between_doses(highest, doses, checked)
    times = rows[["id", "occasion", "treatment", "active", "time", "dqtc", "conc"]]
    found, counted = [], counted_peaks(active, analyte)
    lowest = active[analyte][active[analyte] > 0].min()
    for key, own in active.groupby("treatment"):
        name = str(key)
        if name not in highest:
            days = last_profiles(active)
            is_low = is_minor(name, doses, highest.index[days[highest.index] >= days[name]])
            reason = f"With no measured concentration above zero, the model does not cover {name}."
            if analyte != "conc":
                reason = (
                    f"{name} has no measured concentration above zero, so its share is unknown."
                )
            found.append(Doubt(name, 1 if is_low else np.inf, reason))
            continue
        wide = own.set_index(["id", "occasion", "time"])[analyte].unstack()
        expected = expected_profiles(wide)
        scheduled = placebo_alongside(times, name).dropna(subset="dqtc")["time"].unique()
        is_faint = doses[name] <= doses.max() / 4 and highest[name] < NEAR_LIMIT * lowest
        if is_faint:  # its zeros are below the assay's limit, and its Cmax decides nothing
            continue
        found += missed_by_some(name, wide, expected, counted[name].index, name in checked)
        found += missed_by_all(name, wide, expected, scheduled) + _capped(name, own[analyte])
        if name not in checked:
            found += missed_on_later_days(name, wide, expected)
            found += zero_on_later_days(name, wide) * (not is_single_dose(name, doses.index))
        if filled_profiles(wide, expected).max(axis=None) > highest.max() / 10:
            if name not in checked:
                _check_holes(name, wide, expected)
                _check_between_days(name, expected.median())
            found += _unlike_subjects(name, wide, expected, doses[name], checked)
    compared = _cut_short(rows, analyte) + _out_of_order(active, analyte, doses)
    found += [doubt for doubt in compared if doubt.treatment not in checked]
    return [doubt.of(analyte) for doubt in found]


def doubts_by_time(rows: pd.DataFrame, checked: set[str]) -> list[Doubt]:
    """What a comparison at each time assumes too: a treatment is one dose, followed to its end."""
    rows = on_schedule(rows)
    found = [doubt for doubt in _cut_short(rows, "conc") if doubt.treatment not in checked]
    doses = stated_doses(rows["treatment"][rows["active"] == 1].unique())
    for key, own in rows[rows["treatment"].isin(cmax(rows).index)].groupby("treatment"):
        wide = own.set_index(["id", "occasion", "time"])["conc"].unstack()
        expected = expected_profiles(wide)
        if (name := str(key)) not in checked:
            found += missed_on_later_days(name, wide, expected)
        if own["conc"].max() > rows["conc"].max() / 10:
            found += _unlike_subjects(name, wide, expected, doses[name], checked)
    return found


def _unlike_subjects(
    name: str, wide: pd.DataFrame, expected: pd.DataFrame, dose: float, checked: set[str]
) -> list[Doubt]:
    """The strongest sign that some had less drug than others. Several may have one cause."""
    peaks = filled_profiles(wide, expected).max(axis=1)
    found = [] if name in checked else _clusters(name, peaks, dose)
    found += stopped_early(name, wide, expected) + barely_exposed(name, peaks)
    return sorted(found, key=lambda doubt: -doubt.factor)[:1]


def _capped(name: str, values: pd.Series) -> list[Doubt]:
    """A pile of samples at the very top is the assay's upper limit, written in their place."""
    counts = values[values > 0].value_counts().sort_index()
    if not counts.iloc[-1] > 4 * counts.iloc[-6:-1].mean():
        return []
    reason = (
        f"On {name}, {counts.iloc[-1]} samples share the highest value, {counts.index[-1]:g}, as "
        "if it were the assay's upper limit, so Cmax is unknown."
    )
    return [Doubt(name, np.inf, reason)]


def _cut_short(rows: pd.DataFrame, analyte: str) -> list[Doubt]:
    """Doses with no rows on later days that the study has, on which they may accumulate."""
    days, active = day_of(rows["time"]), rows["active"] == 1
    if days.nunique() == 1:
        return []
    found, highest = [], cmax(rows, analyte)
    doses = stated_doses(rows["treatment"][active].unique())
    for key, own in rows[active].groupby("treatment"):
        if is_single_dose(name := str(key), doses.index):
            continue
        peak = own.groupby("time")[analyte].mean().idxmax() if name in highest else 0
        lacking = ~days.isin(days[own.index]) & (rows["time"] > peak)
        later = rows[lacking]
        if (later[analyte] > 0).any():
            growth = _growth_to_come(rows[active], highest, name, analyte, lacking[active])
            if not (factor := growth.max()) >= 1.02:
                continue
            why = (
                f"later days may raise its Cmax by about {factor - 1:.0%}, if it accumulates as "
                f"{growth.idxmax()} does"
            )
        else:
            # A single dose's tail is followed at 36, 48 or 72 h. Other hours suggest a new dose.
            later = later[(later["time"] % 12 != 0) & (later["time"] > 24)]
            if later["id"].nunique() < 3 or is_minor(name, doses, doses.index):
                continue
            factor, why = np.inf, f"the study goes on with {listed(later['treatment'].unique())}"
        before = own["time"][own["time"] < later["time"].max()].max()
        resumes = own["time"][own["time"] > later["time"].max()]
        when = f"until {resumes.min():g} h" if len(resumes) else ""
        when = f"after {before:g} h {when}".strip() if before > 0 else when
        reason = (
            f"{name} has no rows {when}, and {why}. If dosing did stop earlier, or the verdict is "
            f"for its days so far, {vouch_for(name)}"
        )
        found.append(Doubt(name, factor, reason, has_ecgs=False))
    return found


def _growth_to_come(
    active: pd.DataFrame, highest: pd.Series, name: str, analyte: str, lacking: pd.Series
) -> pd.Series:
    """How far each dose's Cmax rises on the rows that `name` is lacking, beyond its own rise."""
    days = day_of(active["time"])
    first, so_far = cmax(active[days == 1], analyte), cmax(active[~lacking], analyte)
    growth = (highest / so_far).dropna()
    is_own = active["treatment"] == name
    for other in growth.index[growth > 1]:
        shared = is_own & days.isin(days[active["treatment"] == other])
        from_first = so_far[other] < 1.05 * first.get(other, np.nan)
        if from_first and (closer := doses_a_day(name) / doses_a_day(other)) > 1:
            # Accumulation is 1 / (1 - the share left at the next dose), and more is left sooner.
            growth[other] = 1 / (1 - (1 - 1 / growth[other]) ** (1 / closer))
        if name in (before := cmax(active[shared], analyte)):
            growth[other] *= before[name] / highest[name]
    return growth


def _out_of_order(active: pd.DataFrame, analyte: str, doses: pd.Series) -> list[Doubt]:
    """High doses whose Cmax is far below a lower dose's, as when a dilution is not allowed for."""
    found, measured = [], active[["id", "treatment", "time", analyte]][active[analyte] > 0]
    ends = measured.groupby("treatment")["time"].max()
    for name in (each for each in ends.index if not is_minor(each, doses, ends.index)):
        # Over the same days, since a lower dose may go on and accumulate.
        highest = cmax(measured[measured["time"] <= max(ends[name], 24)], analyte)
        lower = highest[doses[highest.index].between(0, doses[name], inclusive="neither")]
        if lower.max() > OUT_OF_ORDER * highest[name]:
            other = lower.idxmax()
            reason = (
                f"Cmax is only {number(highest[name])} on {name}, but {number(lower[other])} on "
                f"{other}. Check the labels, the units and any dilution of the samples. "
                f"{_IF_RIGHT} {vouch_for(name)}"
            )
            factor = lower[other] / highest[name] * doses[name] / doses[other]
            found.append(Doubt(name, factor, reason))
    return found


def _check_between_doses(highest: pd.Series, doses: pd.Series, checked: set[str]) -> None:
    scaled = (highest / doses[highest.index]) if doses.notna().all() else highest
    scaled = scaled.sort_values()
    for pair in pairwise(scaled.index):
        if scaled[pair[1]] > DOSE_GAP * scaled[pair[0]] and not checked.issuperset(pair):
            one, other = (f"{number(highest[name])} on {name}" for name in pair)
            raise TutorlibError(
                f"Cmax is {one} and {other}, as if in different units. {_CONVERT} {_IF_RIGHT} "
                + vouch_for(*pair)
            )


def _check_between_days(name: str, profile: pd.Series) -> None:
    """Days on which the concentration rises are days of dosing, and their peaks are comparable."""
    days = profile.groupby(profile.index // 24)
    peaks = days.max()[(days.max() > 1.2 * days.first()) | (days.size().index == 0)]
    if peaks.max() > DOSE_GAP * peaks.min():
        raise TutorlibError(
            f"On {name}, the peak is {number(peaks.min())} on one day and {number(peaks.max())} "
            f"on another, as if in different units. {_CONVERT} {_IF_RIGHT} {vouch_for(name)}"
        )


def _check_holes(name: str, wide: pd.DataFrame, expected: pd.DataFrame) -> None:
    """Next to no drug in the middle of a profile is a lost sample, and would flatten the line."""
    values, due = wide.reindex_like(expected).to_numpy(), expected.to_numpy()
    begun = np.logical_or.accumulate(values > 0, axis=1)
    begun &= ~before_absorption(wide.reindex_like(expected))
    holes = begun & (due >= due.max(axis=1, keepdims=True) / 2) & (values < due / LOST_BELOW)
    if holes.sum() > max(2, 0.02 * holes.size):
        who = expected.index[holes.any(axis=1)].get_level_values("id").unique()
        raise TutorlibError(
            f"On {name}, {holes.sum()} concentrations near the peak are zero, or far below the "
            f"rest of their profile (subject {listed(who)}). Leave a "
            f"missing sample empty, and give the others one unit. {_IF_RIGHT} " + vouch_for(name)
        )


def _clusters(name: str, peaks: pd.Series, dose: float) -> list[Doubt]:
    """One dose in one unit gives peaks that spread around one size."""
    peaks = peaks.sort_values()
    logs, n = np.log(peaks.to_numpy()), len(peaks)
    if n < 2 or np.ptp(logs) < np.log(SUSPECT_RATIO):
        return []
    gapped, shares = np.diff(logs).max() > np.log(UNIT_GAP), _split_shares(logs[None])[0]
    k = 1 + int(np.diff(logs).argmax() if gapped else shares.argmax())
    p_value, ratio = (
        np.mean(_chance_shares(min(n, 200)) >= shares.max()),
        np.exp(logs[k:].mean() - logs[:k].mean()),
    )
    fewer = peaks.index[:k] if k < n - k else peaks.index[k:]
    found = (
        f"On {name}, {k} of the subjects' peaks are near {number(np.exp(logs[:k].mean()))} and "
        f"{n - k} near {number(np.exp(logs[k:].mean()))} (subject "
        f"{listed(fewer.get_level_values('id'))}). Are they in different units, or from different "
        "doses? Name the column that says so with conc_unit= or dose=. Take out a period whose "
        f"dose was missed or vomited. {_IF_RIGHT} {vouch_for(name)}"
    )
    clustered, sd = p_value < SUSPECT_P, logs.std(ddof=1)
    too_wide = chdtrc(n - 1, (n - 1) * (sd / USUAL_SD) ** 2) < CLEAR_P
    if gapped or too_wide or (p_value < CLEAR_P and ratio > CLEAR_RATIO and len(fewer) > 2):
        raise TutorlibError(found)
    wide = sd > (UNLABELLED_SD if np.isnan(dose) else WIDE_SD)
    if not ((clustered and ratio > SUSPECT_RATIO) or wide):
        return []
    # One or two high peaks are people who clear the drug slowly, not a dose group.
    highest = logs[k:] if clustered else logs[-max(3, n // 4) :]
    is_group = len(highest) > 2 or n - k >= k
    factor = np.exp(highest.mean() - logs.mean()) if is_group else 1
    return [Doubt(name, factor, found, is_subgroup=True)]


def _split_shares(ordered: np.ndarray) -> np.ndarray:
    """For each row, and each place to cut it, the share of variance between the two parts."""
    centred, n = ordered - ordered.mean(axis=1, keepdims=True), ordered.shape[1]
    k = np.arange(1, n)
    between = centred.cumsum(axis=1)[:, :-1] ** 2 * n / (k * (n - k))
    return between / (centred**2).sum(axis=1, keepdims=True)


@cache
def _chance_shares(n: int) -> np.ndarray:
    """The best cut's share in samples from one normal distribution."""
    return _split_shares(np.sort(np.random.default_rng(0).normal(size=(5000, n)))).max(axis=1)
