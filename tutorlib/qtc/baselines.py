"""Baselines: that they have no drug in them, and the changes from them."""

import re

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.carry_over import ONE_BASELINE, TRACE
from tutorlib.qtc.given_changes import ROUNDING
from tutorlib.qtc.record import (
    Doubt,
    StudyRecord,
    listed,
    occasions_named,
    vouch_for,
)
from tutorlib.qtc.replicates import clear_difference
from tutorlib.qtc.timeline import INFUSION, MINUS, PREDOSE_HOURS
from tutorlib.qtc.treatments import NESTED_CONTROL, labels

_DAYS = re.compile(r"(study|visit|aper)?[_ ]?day|(a|eg|visit)dy", re.IGNORECASE)


def stages_by_samples(ecgs: pd.DataFrame) -> pd.Series:
    """After an early baseline, the times up to 0 are on drug unless their samples have none."""
    stage, active = ecgs["stage"], ecgs["active"] == 1
    unsure = (stage == "dosed") & (ecgs["time"] <= 0)
    if not unsure.any():
        return stage
    conc = ecgs["conc"].where(active)
    share = conc / conc.groupby(ecgs["treatment"]).transform("max")
    usual = share[unsure].groupby(ecgs["time"]).median()
    return stage.mask(unsure & (ecgs["time"] <= usual.index[usual < TRACE].max()), "early")


def check_washout(ecgs: pd.DataFrame) -> None:
    """A treatment's second period may be a later day of dosing, unless its baseline was assayed."""
    if ecgs["period"].nunique() == 1:
        return
    active = ecgs[ecgs["active"] == 1]
    assayed = active["conc"].notna() & (active["stage"] != "dosed")
    periods = assayed.groupby([active["id"], active["treatment"], active["period"]]).any()
    repeated = periods.groupby(["id", "treatment"]).agg(["size", "all"]).query("size > 1")
    if (~repeated["all"]).mean() > 0.5:
        raise TutorlibError(
            "Subjects take one treatment in several periods, and no concentration shows that each "
            f"period starts free of drug. {ONE_BASELINE} If there is a washout, add "
            "design='crossover'."
        )


def check_given(points: pd.DataFrame) -> None:
    """Baselines in a column must not start again on each day of dosing."""
    known = points.dropna(subset="baseline").sort_values("time")
    moves = known["baseline"].groupby(known["occasion"]).diff().abs() > 1e-6
    # A time-matched baseline moves at nearly every time, and one for the whole period never.
    share = moves.groupby(known["occasion"]).mean()
    if ((share > 0) & (share < 0.4)).sum() > (share >= 0.4).sum():
        raise TutorlibError(
            "Each day of dosing has a baseline of its own, so the later ones have drug in them. "
            "Give each period's QTc from before its first dose in baseline=, and QTc in qtc=."
        )


def check_not_a_later_time(points: pd.DataFrame) -> None:
    """Changes that are all zero at some time on drug have that time's ECGs for their baseline."""
    known = points[points["active"] == 1].dropna(subset="dqtc")
    zeros = (known["dqtc"].abs() <= 0.5).groupby(known["time"]).agg(["mean", "size"])
    if len(times := zeros.query("mean > 0.9 and size > 3").index) and len(times) < len(zeros):
        raise TutorlibError(
            f"On drug, the changes are zero at {listed(times)} h, so their baseline is from after "
            "the dose. Give QTc from before the first dose in baseline=, and QTc itself in qtc=."
        )


def check_changes(points: pd.DataFrame, stated: bool) -> None:
    """Changes with no baselines beside them must not start again on each day of dosing either.

    stated: whether the user has said that they are from before the first dose.
    """
    known = points.dropna(subset="dqtc")
    days = (known["time"] + PREDOSE_HOURS) // 24
    for _, day in known[days > 0].groupby(days):
        clock = day["time"] - 24 * days[day.index]
        troughs = day[clock <= 0].groupby("occasion")["dqtc"]
        is_zero = (troughs.mean().abs() <= 0.5) | (troughs.last() == 0)  # allowing for rounding
        after = sorted(day["time"][clock > 0].unique())
        if after and len(is_zero) > 3 and is_zero.mean() > 0.9:
            raise TutorlibError(
                f"The changes are zero just before {after[0]:g} h, so that day has a baseline of "
                "its own, with drug in it. Give changes from before the first dose, or QTc itself "
                "with qtc=."
            )
        if is_zero.empty and clock.between(0, 6).any() and not stated:
            raise TutorlibError(
                f"The changes at {listed(after)} h may be from that day's own baseline, which has "
                "drug in it. Name the baselines' column with baseline=. If every change is from "
                "before the first dose, add baseline_time=0."
            )


def check_before_dose(ecgs: pd.DataFrame) -> None:
    """A baseline after time 0 needs concentrations to show that the dose came later still."""
    active = ecgs["active"] == 1
    late = ecgs[active & (ecgs["stage"] == "baseline") & (ecgs["time"] > 0)]
    could_be_cleared = ecgs["clock"][active].min() <= 0 or ecgs["conc"][active].notna().any()
    is_time_of_day = late["time"].max() < 24 and not could_be_cleared
    if len(late) and late["conc"].isna().all() and not is_time_of_day:
        raise TutorlibError(
            f"A baseline at {listed(sorted(late['time'].unique()))} h is after the dose, and would "
            "hide part of the effect. Take out baseline_time=, and give ECGs from before the first "
            "dose. If that dose was not at 0 h, count the times from it."
        )


def doubt_last_baseline(ecgs: pd.DataFrame, record: StudyRecord) -> None:
    """A QTc that rises just before time 0, on drug alone, has met the drug already."""
    before = ecgs[(ecgs["stage"] == "baseline") & (ecgs["time"] > -PREDOSE_HOURS)]
    is_last = before["time"] == before["time"].max()
    if is_last.all() or before["time"].max() < 0:
        return
    periods = ["active", "treatment", "occasion"]
    last = before[is_last].groupby(periods)[["qtc", "conc"]].mean()
    last["step"] = last["qtc"] - before[~is_last].groupby(periods)["qtc"].mean()
    last = last.dropna(subset="step")
    placebo, uncleared = last.query("active == 0"), last.query("active == 1 and conc != 0")
    for name, own in uncleared.groupby("treatment"):
        if (step := clear_difference(own["step"], placebo["step"])) > 0:
            reason = (
                f"On {name}, QTc rises by {step:.1f} ms more than on placebo within the baseline, "
                f"as if the drug had been given by then. {INFUSION} If it had not, "
                + vouch_for(name)
            )
            record.doubts.append(Doubt(str(name), 1, reason, hidden_ms=float(step)))


def check_first_day(ecgs: pd.DataFrame, others: pd.DataFrame, record: StudyRecord) -> None:
    """With no day= and no sample, only another column can show a baseline to be a later trough."""
    before = ecgs[(ecgs["active"] == 1) & (ecgs["stage"] != "dosed")]
    if before["conc"].notna().any():
        return
    record.unassayed_baseline = True
    for name, values in others.loc[before.index].items():
        written = (
            labels(values).dropna().drop_duplicates().astype(str).replace(MINUS, "-", regex=True)
        )
        word = "" if _DAYS.fullmatch(str(name)) else r"\bday[ _]?"
        days = written.str.extract(rf"(?i){word}(-?\d+)", expand=False)
        if days.notna().all() and (first := days.astype(float).min()) > 1:
            raise TutorlibError(
                f"Column {name!r} puts the earliest baseline on day {first:g}, when earlier doses "
                "would hide part of the effect. Add the ECGs from before the first dose, and name "
                f"the days with day=. If no dose came before these, add ignore={name!r}."
            )


def from_ecgs(points: pd.DataFrame, matched: bool) -> pd.DataFrame:
    """For each of the time points after the dose, the QTc and heart rate of its baseline."""
    of_day = (points["clock"] % 24).round(6)
    points = points.assign(of_day=of_day, rounded=of_day.mask(of_day >= 23, 0))
    after, before, early = (points[points["stage"] == s] for s in ("dosed", "baseline", "early"))

    def at(rows: pd.DataFrame, *keys: str) -> pd.DataFrame:
        means = rows.groupby(list(keys))[["qtc", "hr"]].mean()
        return after[list(keys)].join(means, on=list(keys))[["qtc", "hr"]]

    if not matched or before["clock"].nunique() == 1:
        return at(before, "occasion")
    # The baseline day's last hours are also those before the next day's dose, and may be filed so.
    start = (before["time"] - before["clock"]).min()
    edges = early[early["time"].between(start - PREDOSE_HOURS, start + 24)]
    found = at(before, "occasion", "clock").fillna(at(before, "occasion", "of_day"))
    found = found.fillna(at(edges, "occasion", "of_day"))
    # ECGs cannot be taken at the moment of dosing, so those in the hour before it stand for 24 h.
    return found.fillna(at(before, "occasion", "rounded")).fillna(at(edges, "occasion", "rounded"))


def heart_rates(points: pd.DataFrame) -> pd.Series:
    """Each period's heart rate before the dose, if that is its baseline; else on a day before."""
    before = points[points["stage"] == "early"]
    early = before[before["time"] >= -PREDOSE_HOURS]
    rises = early.get("dqtc", early["qtc"] - early["baseline"]).groupby(early["occasion"]).mean()
    are_baselines = (rises.abs() > ROUNDING).mean() < 0.1  # a baseline's change is often blank
    on_earlier_days = before[before["time"] < before["clock"]]
    return (early if are_baselines else on_earlier_days).groupby("occasion")["hr"].mean()


def with_baselines(points: pd.DataFrame, rule: str, record: StudyRecord) -> pd.DataFrame:
    """The periods that have a baseline. The others are refused, or dropped on request."""
    # With no baseline day, the time just before the dose would still find a match at 24 h.
    unmatched = (points["baseline"].isna() & points["qtc"].notna()).astype(float)
    periods = points.assign(unmatched=unmatched.mask(points["time"] % 24 == 0)).groupby("occasion")
    lacking = (periods["baseline"].transform("count") == 0) | (
        periods["unmatched"].transform("mean") > 0.7
    )
    if not lacking.any():
        return points
    _check_not_relabelled(points[lacking], points[~lacking])
    count, named = points["occasion"][lacking].nunique(), occasions_named(points[lacking])
    lost = np.setdiff1d(points["treatment"].unique(), points["treatment"][~lacking].unique())
    if rule == "refuse" or len(lost):
        advice = (
            f". No period on {lost[0]} has one. If the study's parts have their baselines at "
            "different times, analyse them apart, or give each row's with baseline= and qtc="
            if len(lost)
            else (", or add missing_baseline='drop' to leave these out")
        )
        raise TutorlibError(
            f"Periods with no baseline QTc: {count} ({named}). Check baseline_time= or "
            f"baseline_day=, and that baseline rows have a treatment and a time{advice}."
            + (f" {ONE_BASELINE}" if points["period"].nunique() > 1 else "")
        )
    record.leave_out("Periods left out for lack of a baseline", count, named)
    return points[~lacking]


def _check_not_relabelled(lacking: pd.DataFrame, others: pd.DataFrame) -> None:
    """Rows with no baseline that start where a subject's other rows end are that period's."""
    starts = lacking.groupby(["id", "treatment", "period"], as_index=False)["time"].min()
    ends = others.groupby(["id", "treatment", "period"], as_index=False)["time"].max()
    pairs = starts.merge(ends, on="id", suffixes=("", "_before")).query("time > time_before")
    if len(pairs):
        first = pairs.sort_values("time_before", kind="stable").iloc[-1]
        raise TutorlibError(
            f"Rows from {first['time']:g} h on have another treatment or period than the earlier "
            f"ones, and so no baseline ({occasions_named(pairs)}; before that, subject "
            f"{first['id']} is on {first['treatment_before']}). Give all the days of a period one "
            f"label: for a dose that rises, the highest. If the times run on through a washout, "
            f"count them from each period's first dose. {NESTED_CONTROL}"
        )
