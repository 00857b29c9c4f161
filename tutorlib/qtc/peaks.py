"""Was a dose's peak sampled? If not, how much higher could its Cmax be?

`wide` has one dose's concentrations, with a row for each period and a column for each time.
"""

import numpy as np
import pandas as pd

from tutorlib.qtc.record import Doubt, listed, moment, vouch_for
from tutorlib.qtc.timeline import PREDOSE_HOURS, day_of
from tutorlib.qtc.treatments import is_single_dose

LOST_BELOW = 20  # a sample this many times lower than expected stands for a missing one
MOST_INFERRED = 3  # times the Cmax seen: beyond this, the peak is simply unknown
LATE_HOURS = 2  # a profile that starts later than this, and only falls, has missed its peak
NEAR_PEAK = 0.8  # a time of day with this share of the peak stands for it
DOSES_APART = 6  # hours at least: a dip before this is not the trough before a second dose
ACCUMULATED = 1.1  # a later trough this many times an earlier one shows that dosing went on


def on_schedule(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the times that one subject alone has, such as that of a late ECG."""
    return rows[rows.groupby("time")["id"].transform("nunique") > 1]


def last_profiles(rows: pd.DataFrame) -> pd.Series:
    """Each treatment's last day with more than two times, or else day 1."""
    days = day_of(rows["time"])
    is_profile = rows["time"].groupby([rows["treatment"], days]).transform("nunique") > 2
    return days.where(is_profile, 1).groupby(rows["treatment"]).max()


def placebo_alongside(rows: pd.DataFrame, treatment: str) -> pd.DataFrame:
    """The placebo rows on this dose's schedule. Pooled cohorts may end days sooner or later."""
    placebo, own = rows[rows["active"] == 0], rows[rows["treatment"] == treatment]
    times = own["time"].unique()
    placebo = _sharing_later_times(_ending_near(placebo, times.max()), times)
    if not (is_single_dose(treatment, rows["treatment"].unique()) or _washes_out(own)):
        return placebo
    # Its follow-up may fall on a day when another cohort has a profile.
    days, counts = np.unique(day_of(times), return_counts=True)
    is_profiled = day_of(placebo["time"]).isin([1, *days[counts > 2]])
    return placebo[is_profiled | placebo["time"].isin(times)]


def _ending_near(placebo: pd.DataFrame, end: float) -> pd.DataFrame:
    """The periods that end within a day of `end`, or all of them if few do."""
    ends = placebo.groupby(["id", "occasion"])["time"].transform("max")
    near = placebo[(ends - end).abs() <= 24]
    return near if near["id"].nunique() > 1 else placebo


def _sharing_later_times(placebo: pd.DataFrame, times: np.ndarray) -> pd.DataFrame:
    """Cohorts that end together differ in the days between. Two periods at least are kept."""
    shared = placebo["time"].isin(times[times > 24]).groupby([placebo["id"], placebo["occasion"]])
    return placebo[shared.transform("sum") >= shared.sum().nlargest(2).min()]


def _washes_out(own: pd.DataFrame) -> bool:
    """Whether the concentration only falls after the first day, as it cannot with more doses."""
    tail = own[own["time"] >= 24].groupby("time")["conc"].mean().dropna().to_numpy()
    return len(tail) > 1 and tail[0] > 0 and bool((tail[1:] * ACCUMULATED <= tail[:-1]).all())


def expected_profiles(wide: pd.DataFrame) -> pd.DataFrame:
    """Each log concentration as its period's level plus its time's, fitted by medians."""
    found = wide.to_numpy() > 0
    wide = wide.loc[found.any(axis=1), found.any(axis=0)]
    values = np.log(np.where(wide > 0, wide, np.nan))
    profile = np.nanmedian(values, axis=0)
    # A time that few have takes on their level, so it cannot show what that level is.
    counts = np.isfinite(values).sum(axis=0)
    shared = np.where(counts > counts.max() / 2, values, np.nan)
    shared = np.where(np.isnan(shared).all(axis=1, keepdims=True), values, shared)
    for _ in range(3):
        level = np.nanmedian(shared - profile, axis=1)[:, None]
        profile = np.nanmedian(values - level, axis=0)
    return pd.DataFrame(np.exp(level + profile), wide.index, wide.columns)


def filled_profiles(wide: pd.DataFrame, expected: pd.DataFrame) -> pd.DataFrame:
    """The concentrations, with what was expected in place of each lost sample."""
    values = wide.reindex_like(expected)
    return values.where((values > expected / LOST_BELOW) | before_absorption(values), expected)


def before_absorption(wide: pd.DataFrame) -> np.ndarray:
    """The samples before a day's rise, if that was seen. A coated tablet may start hours late."""
    values, days = wide.to_numpy(), day_of(wide.columns.to_numpy())
    waiting = np.zeros(values.shape, bool)
    for day in np.unique(days):
        so_far = np.fmax.accumulate(values[:, days == day], axis=1)
        peak = so_far[:, -1:]
        is_low = so_far < peak / LOST_BELOW
        waiting[:, days == day] = is_low & (~is_low & (so_far < peak)).any(axis=1, keepdims=True)
    return waiting & ~np.isnan(values)


def missed_by_some(
    name: str, wide: pd.DataFrame, expected: pd.DataFrame, counted: pd.Index, is_checked: bool
) -> list[Doubt]:
    """`counted` has the subjects behind Cmax. On a dose that `is_checked`, zeros are true."""
    values = wide.reindex_like(expected)
    filled = values.fillna(expected) if is_checked else filled_profiles(wide, expected)
    seen = np.log(values.max(axis=1))
    shortfall = np.log(filled.max(axis=1)) - seen
    in_cmax = seen[seen.index.isin(counted, level="id")]
    if (factor := np.exp((seen + shortfall).mean() - in_cmax.mean())) < 1.02:
        return []
    who = listed(shortfall.index[(shortfall > 0.01) | ~seen.index.isin(in_cmax.index)].unique("id"))
    peak = wide.median().idxmax()
    has_zeros = bool((filled.where(values.notna()).max(axis=1) > values.max(axis=1)).any())
    reason = (
        f"On {name}, some have no sample{', or next to no drug,' * has_zeros} around the peak at "
        f"{moment(peak)} (subject {who}), so Cmax may be about {factor - 1:.0%} "
        "higher." + f" If their absorption was late, {vouch_for(name)}" * has_zeros
    )
    return [Doubt(name, factor, reason)]


def missed_by_all(
    name: str, wide: pd.DataFrame, expected: pd.DataFrame, scheduled: np.ndarray
) -> list[Doubt]:
    """Times at which the study took ECGs, but has no concentration on this dose."""
    found, own = [], wide.columns.to_numpy(float)
    profile = np.log(expected).mean()
    for day in np.unique(own // 24):
        times = np.union1d(own, scheduled)
        times, seen = times[times // 24 == day], profile[profile.index // 24 == day]
        if seen.empty:
            if len(times) < 3 or wide[own[own // 24 == day]].notna().any(axis=None):
                continue
            lacking, top = times, np.inf
        else:
            if day == 0 and seen.idxmax() == times[0] > LATE_HOURS and len(seen) > 2:
                times = np.r_[times[0] / 2, times]
            lacking, top = _beside_peak(seen, times)
            if day > 0 and (-seen.index % 24 <= PREDOSE_HOURS).all() and len(lacking) < 3:
                continue  # only troughs, or the tail of the day before
        if (factor := np.exp(top - profile.max())) >= 1.02:
            # Zeros after the drug has appeared are in the fit, where they flatten the line.
            zeros = wide.reindex(columns=lacking[lacking > profile.index[0]]).eq(0).any(axis=None)
            factor = np.inf if factor > MOST_INFERRED or zeros else factor
            how = "is unknown" if np.isinf(factor) else f"may be about {factor - 1:.0%} higher"
            reason = f"On {name}, concentrations are missing at {listed(lacking)} h, so Cmax {how}."
            if day > 0 and len(lacking) > 2 and np.sum(own // 24 == day) < 3:
                reason += " If it was given only once, add 'single dose' to its label."
            elif seen.empty and profile.idxmax() // 24 > day:
                reason += " If that day's peak is known to be lower, take those times' rows out."
            found.append(Doubt(name, factor, reason))
    if len(profile) > 1 and profile.idxmax() == max(own[-1], profile.index[-1]):
        found.append(
            Doubt(name, 1, f"On {name}, the concentration is still rising at the last time.")
        )
    return found


def zero_on_later_days(name: str, wide: pd.DataFrame) -> list[Doubt]:
    """Days with the close samples that follow a dose, and no drug. A tail has no such samples."""
    highest = wide.max().dropna()
    for day, own in highest[(highest > 0).cummax()].groupby(day_of):
        if own.max() == 0 and (own.index - 24 * (day - 1) <= DOSES_APART).sum() > 1:
            reason = (
                f"On {name}, every concentration on day {day:g} is zero, so Cmax is unknown. Leave "
                f"a missing result empty. If no dose was given that day, {vouch_for(name)}"
            )
            return [Doubt(name, np.inf, reason)]
    return []


def missed_on_later_days(name: str, wide: pd.DataFrame, expected: pd.DataFrame) -> list[Doubt]:
    """Last days of dosing that have only troughs, which show that the peaks went on rising."""
    profile, times = np.exp(np.log(expected).mean()), wide.columns.to_numpy(float)
    days = day_of(profile.index) - 1
    first = next((own for _, own in profile.groupby(days) if len(own) > 2), None)
    if first is None:
        return []
    start = 24 * (day_of(times) - 1)
    first = first.set_axis(first.index - start[times == first.index[0]][0])
    end = start[_near_a_peak(times - start, first)].max() + 24
    last, later = profile[days == end / 24 - 1], profile[profile.index > end]
    if last.empty or later.empty or last.idxmax() == last.index[-1]:
        return []
    peak, fallen_for = last.max(), last.index[-1] - last.idxmax()
    trough = peak * (last.iloc[-1] / peak) ** ((end - last.idxmax()) / fallen_for)
    # Doses add up, so a peak gains no more than the trough before it does.
    factor = (peak + later.max() - profile.get(end - 24, 0)) / profile.max()
    if later.max() < ACCUMULATED * trough or factor < 1.02:
        return []
    reason = (
        f"On {name}, the drug goes on accumulating after {end:g} h, but no later row is near a "
        f"dose's peak, so Cmax may be about {factor - 1:.0%} higher. If there was no later "
        f"peak, {vouch_for(name)}"
    )
    return [Doubt(name, factor, reason, has_ecgs=False)]


def _near_a_peak(hours: np.ndarray, day: pd.Series) -> np.ndarray:
    """Which times of day are near the peak of a day's profile, or of its morning dose."""
    is_near = np.interp(hours, day.index, day) >= NEAR_PEAK * day.max()
    is_trough = (day < day.shift()) & (day < day.shift(-1)) & (day.index >= DOSES_APART)
    if is_trough.any():
        morning = day.loc[: is_trough.idxmax()]
        is_near |= np.interp(hours, morning.index, morning, right=0) >= NEAR_PEAK * morning.max()
    return is_near


def _beside_peak(seen: pd.Series, times: np.ndarray) -> tuple[np.ndarray, float]:
    """The unsampled times next to the highest sample, and the most that the profile can be there.

    Around its peak a log profile bends downwards, so it lies under any chord that is extended.
    """
    t, y = seen.index.to_numpy(float), seen.to_numpy()
    ends, k = np.r_[-np.inf, t, np.inf], int(y.argmax())
    lacking = times[(times > ends[k]) & (times < ends[k + 2]) & (times != t[k])]
    top = -np.inf
    for time in lacking:
        after = int(np.searchsorted(t, time))
        chords = [
            y[i] + (y[i + 1] - y[i]) * (time - t[i]) / (t[i + 1] - t[i])
            for i in (after - 2, after)
            if 0 <= i < len(t) - 1
        ]
        top = max(top, min(chords, default=np.inf))
    return lacking, top
