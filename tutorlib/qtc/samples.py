"""Matching a separate table of concentrations to the ECGs."""

import pandas as pd

from tutorlib.errors import TutorlibError, suggest
from tutorlib.qtc.record import StudyRecord, listed
from tutorlib.qtc.timeline import (
    PREDOSE_HOURS,
    day_numbers,
    day_of,
    dosing_days,
    hours_since_first_dose,
    start_of_day,
)
from tutorlib.qtc.treatments import folded, text
from tutorlib.tables.columns import column, is_missing, numeric_column, with_columns

SAMPLE_ONLY = "sample_only"  # the column that marks a row with no ECG
MINUTES_LATE, MOST_MISTIMED = 10, 0.05
TROUGH_HOURS = 1  # before a whole day from the dose


def with_ecgs(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the samples that have no row among the ECGs. The record counts those."""
    return rows[~rows[SAMPLE_ONLY].eq(True)] if SAMPLE_ONLY in rows else rows


def join_samples(
    ecgs: pd.DataFrame,
    samples: pd.DataFrame,
    *,
    subject: str,
    time: str,
    day: str | None,
    groups: list[str],
    arms: list[str],
    values: list[str],
    record: StudyRecord,
    dose_day: int = 1,
) -> pd.DataFrame:
    """`ecgs` with the columns `values` of each one's sample, and any others that it lacks.

    A sample with no ECG gets a row of its own, since it may be the subject's peak.

    groups: the columns that tell a subject's periods apart. Each is used if `samples` has it.
    arms: those of them that say what was given.
    """
    when = [day, time] if day else [time]
    for name in (subject, *when, *values):
        if name not in samples:
            advice = "Add each one's study day, even if their times run on. " * (name == day)
            raise TutorlibError(
                f"The samples have no column {name!r}. {advice}{suggest(name, samples.columns)}"
            )
    shared = [subject, *(name for name in groups if name in samples), *when]
    at_ecg, at_sample = (_keys(table, shared, time, day) for table in (ecgs, samples))
    if day:
        shift = _shift_to_the_ecgs_clock(at_sample[when], at_ecg[when], dose_day)
        at_sample[time] = (at_sample[time] + shift).round(2)
        samples = samples.assign(**{time: samples[time] + shift})
        at_sample[day] = _as_the_ecgs_write_it(at_sample[when], at_ecg[when])
        at_sample[when] = _at_the_same_moment(at_sample[when], at_ecg[when], dose_day)
    at_ecg[time] = _sharing_troughs(at_ecg, at_sample, shared)

    def described(rows: pd.DataFrame, table: pd.DataFrame = samples) -> str:
        written = table.loc[rows.index[:9], shared].astype(object).to_numpy()
        return listed((", ".join(map(text, row)) for row in written), "; ")

    def named(rows: pd.DataFrame, table: pd.DataFrame = samples) -> str:
        return f"{', '.join(shared)}: {described(rows, table)}"

    sampled = pd.concat([at_sample, samples[values]], axis=1)
    repeats = sampled.duplicated()
    distinct = sampled[~repeats]
    distinct = distinct[
        ~(distinct.duplicated(shared, keep=False) & is_missing(distinct[values[0]]))
    ]
    if len(rivals := distinct[distinct.duplicated(shared)]):
        raise TutorlibError(
            f"Samples that match the same ECGs as another, with a different value: {len(rivals)} "
            f"({named(rivals)}). Keep one sample and one analyte for each time, with any "
            "metabolite in a column of its own for metabolite=. Or give both tables the column "
            "that tells them apart: the treatment, day= or period=."
        )
    periods = pd.concat([at_ecg, ecgs[[name for name in groups if name not in shared]]], axis=1)
    if (torn := periods.drop_duplicates().merge(distinct[shared]).duplicated(shared)).any():
        raise TutorlibError(
            f"Samples that match ECGs in more than one of a subject's periods: {torn.sum()}. Add "
            f"to the samples the column {listed(map(repr, periods.columns.drop(shared)), ' or ')}."
        )
    carried = [name for name in samples if name not in {*ecgs, *values}]  # a meal or a dose, maybe
    values, distinct = values + carried, distinct.join(samples[carried])
    found = at_ecg.merge(distinct, how="left", on=shared, indicator=True).set_axis(ecgs.index)
    matched = found["_merge"] == "both"
    # Samples drawn minutes after their ECGs would still match before the dose.
    since = 0 if (at_ecg[time] > 0).any() and (at_sample[time] > 0).any() else -float("inf")
    if not matched[at_ecg[time] > since].any():
        first_ecg = described(ecgs[at_ecg[time] > since][:1], ecgs)
        first_sample = described(samples[at_sample[time] > since][:1])
        raise TutorlibError(
            f"No sample matches an ECG in {listed(shared)} after the dose. The ECGs start with "
            f"{first_ecg}, and the samples with {first_sample}. Both need the same ids, with "
            "any leading zeros, the same labels, and the same nominal times, in the same unit."
        )
    alone = distinct[~_among(distinct, at_ecg, shared)]
    whose = shared[: -len(when)]
    if stated := [name for name in arms if name in shared]:
        lone, taken = (
            keys[whose].assign(_written=table[stated[0]][keys.index])
            for keys, table in ((alone, samples), (at_ecg, ecgs))
        )
        _check_same_treatment(lone, taken, stated)
    lacking = at_ecg[~matched & _among(at_ecg, distinct, whose)].drop_duplicates()
    _check_nominal(alone[shared], lacking[shared], len(distinct))
    lacking = lacking[lacking[time] >= -PREDOSE_HOURS]  # earlier, there is no drug to sample
    lacking = lacking[lacking[day] >= (0 if (at_sample[day] == 0).any() else 1)] if day else lacking
    record.leave_out("Samples given twice, and used once", repeats.sum(), named(sampled[repeats]))
    record.leave_out("Samples with no ECG at their time", len(alone), named(alone))
    record.leave_out("Times with ECGs but no sample", len(lacking), named(lacking, ecgs))

    # A lone sample takes its treatment from the subject's ECGs, where they have only one.
    owners = ecgs[[subject, *groups]].drop_duplicates()
    owner_keys = at_ecg.loc[owners.index, whose].drop_duplicates(keep=False)
    pairs = alone[whose].reset_index().merge(owner_keys.reset_index(), on=whose)
    extra = samples.loc[pairs["index_x"], [*when, *values]].reset_index(drop=True)
    extra = extra.join(owners.loc[pairs["index_y"]].reset_index(drop=True))
    # Those with no owner stay too, with no treatment, unless they name one that has ECGs.
    strays = alone.drop(pairs["index_x"])
    if set(arms) <= set(shared):
        strays = strays[~_among(strays, at_ecg, arms)]
    if len(strays):
        strays = samples.loc[strays.index, [subject, *when, *values]]
        extra = pd.concat([extra, strays], ignore_index=True) if len(extra) else strays
    extra[SAMPLE_ONLY] = True
    joined = with_columns(ecgs, {name: found[name] for name in values})
    return pd.concat([joined, extra], ignore_index=True) if len(extra) else joined


def _check_same_treatment(alone: pd.DataFrame, ecgs: pd.DataFrame, arms: list[str]) -> None:
    """One table may have the planned treatment, and the other the one that was taken."""
    keys = list(ecgs.columns.drop("_written"))
    who = [name for name in keys if name not in arms]
    alone, periods = (t[~is_missing(t["_written"])].drop_duplicates(keys) for t in (alone, ecgs))
    if periods.duplicated(who).any():  # only the treatment tells the periods apart
        return
    if len(pairs := alone[~_among(alone, periods, keys)].merge(periods, on=who)):
        sampled, recorded = pairs[["_written_x", "_written_y"]].iloc[0]
        raise TutorlibError(
            f"The samples and the ECGs disagree on the {listed(arms, ' or ')} of subject "
            f"{listed(pairs[who[0]].unique())}. The first has samples on {sampled} and ECGs on "
            f"{recorded}. Give both tables the treatment that was taken."
        )


def _check_nominal(alone: pd.DataFrame, lacking: pd.DataFrame, n_samples: int) -> None:
    """Many samples minutes away from ECGs that have none were timed by the clock."""
    *whose, time = alone
    pairs = alone.merge(lacking.rename(columns={time: "_due"}), on=whose)
    near = pairs[(pairs[time] - pairs["_due"]).abs() <= MINUTES_LATE / 60]
    if len(near) > max(2, MOST_MISTIMED * n_samples):
        raise TutorlibError(
            f"Samples a few minutes from ECGs that have none: {len(near)}, such as one at "
            f"{near[time].iloc[0]:g} h for {near['_due'].iloc[0]:g} h. Give the samples the ECGs' "
            "nominal (scheduled) times."
        )


def _keys(table: pd.DataFrame, names: list[str], time: str, day: str | None) -> pd.DataFrame:
    """The columns as they are compared: 7 matches "7" or "Day 7", and 0.083 h matches 0.08."""
    keys = {name: column(table, name).astype(object).map(folded) for name in names if name != time}
    keys |= {day: day_numbers(table[day])} if day else {}
    hours = numeric_column(table, time).round(2)
    return pd.DataFrame(keys).assign(**{time: hours}).rename_axis(None)


def _shift_to_the_ecgs_clock(samples: pd.DataFrame, ecgs: pd.DataFrame, dose_day: int) -> pd.Series:
    """Hours to add to each sample's time. "Day 7, 146 h" in one table may be "Day 7, 2 h"."""
    day, time = samples
    shift = (hours_since_first_dose(samples[time], samples[day], dose_day) - samples[time]).round()
    shift = (shift if shift.any() else -start_of_day(samples[day], dose_day)).fillna(0)

    def matches(hours: pd.Series) -> int:
        moved = samples.assign(**{time: (samples[time] + hours).round(2)})
        moved[day] = _as_the_ecgs_write_it(moved, ecgs)
        return _among(moved, ecgs, [day, time]).sum()

    return max(0 * shift, shift, key=matches)


def _as_the_ecgs_write_it(samples: pd.DataFrame, ecgs: pd.DataFrame) -> pd.Series:
    """Each sample's day. "Day 8, 24 h" in one table may be "Day 7, 24 h" in the other."""
    day, time = samples
    ecgs = ecgs.dropna().drop_duplicates()
    written = ecgs[day].groupby([dosing_days(ecgs[time], ecgs[day]), ecgs[time]]).first()
    own = pd.MultiIndex.from_arrays([dosing_days(samples[time], samples[day]), samples[time]])
    theirs = written.reindex(own).set_axis(samples.index)
    return samples[day].where(_among(samples, ecgs, [day, time]) | theirs.isna(), theirs)


def _at_the_same_moment(samples: pd.DataFrame, ecgs: pd.DataFrame, dose_day: int) -> pd.DataFrame:
    """Each sample's day and time. "Day 2, 0 h" in one table may be "Day 1, 24 h" in the other."""
    day, time = when = list(samples)
    ecgs = ecgs.dropna().drop_duplicates()
    theirs, own = (hours_since_first_dose(t[time], t[day], dose_day) for t in (ecgs, samples))
    unsampled = ecgs[~_among(ecgs, samples, when) & (theirs > 0)].groupby(theirs).first()
    serves_predose = (samples[time] <= 0) & samples[day].isin(ecgs[day][ecgs[time] <= 0])
    moved = own.mask(_among(samples, ecgs, when) | serves_predose)
    return unsampled.reindex(moved).set_axis(samples.index).fillna(samples)


def _sharing_troughs(ecgs: pd.DataFrame, samples: pd.DataFrame, keys: list[str]) -> pd.Series:
    """The time of each ECG's sample. One sample before a dose serves all the ECGs before it."""
    *whose, time = keys

    def with_dose(table: pd.DataFrame) -> pd.DataFrame:
        hours = table[time]
        is_trough = hours.between(-PREDOSE_HOURS, 0) | ((hours > 0) & (-hours % 24 <= TROUGH_HOURS))
        return table[whose].assign(_dose=day_of(hours)).assign(_hours=hours)[is_trough]

    troughs = with_dose(samples).groupby([*whose, "_dose"], as_index=False, dropna=False).min()
    wanting = with_dose(ecgs[~_among(ecgs, samples, keys)]).drop(columns="_hours")
    shared = wanting.merge(troughs, how="left")["_hours"].set_axis(wanting.index)
    return shared.reindex(ecgs.index).fillna(ecgs[time])


def _among(rows: pd.DataFrame, others: pd.DataFrame, names: list[str]) -> pd.Series:
    found = pd.MultiIndex.from_frame(rows[names]).isin(pd.MultiIndex.from_frame(others[names]))
    return pd.Series(found, rows.index)
