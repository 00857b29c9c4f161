"""Effects that the concentration at each moment does not explain, so that the model misses them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc import assumptions, exposure
from tutorlib.qtc.by_time import QtcByTime
from tutorlib.qtc.model import EffectModel, analytes
from tutorlib.qtc.peaks import last_profiles
from tutorlib.qtc.record import listed, moment
from tutorlib.qtc.timeline import PREDOSE_HOURS, day_of
from tutorlib.results import number

CLEAR_LOOP = 0.98  # the confidence level at which a loop overrules the line
CLEAR_GROWTH_P = 0.05  # two-sided


class Missed(NamedTuple):
    lowest: float  # the Cmax from which it stands against a pass
    reason: str
    spares_doses: bool = False  # whether each dose's own ECGs answer it at that dose's Cmax


def missed_effects(model: EffectModel, by_time: QtcByTime) -> list[Missed]:
    drifting = _drifting(model, by_time.threshold)
    unseen = [*_unwatched(model, by_time), *_uncontrolled(model)]
    return [*_contradicted(model, by_time), *drifting, *unseen]


def _contradicted(model: EffectModel, by_time: QtcByTime) -> Iterator[Missed]:
    """Doses whose time course is at odds with the model."""
    course, threshold, cmax = by_time.course, by_time.threshold, model.cmax
    judged = course[course["treatment"].isin(cmax.index)].dropna(subset="ddqtc_high")
    lagging, at_least = _lagging(model, by_time), _least_peaks(model, by_time)
    highest = model.effect(cmax.max(), model.top_dose).conf_high
    for name in at_least.index[at_least > highest].difference(cmax.index):
        yield Missed(
            cmax.max(),
            f"{name} has no Cmax, and its effect is at least {number(at_least[name])} ms, which is "
            f"more than the {model.noun} allows on {model.top_dose}.",
        )
    for key, own in judged.groupby("treatment", sort=False):
        name, peak = str(key), own.loc[own["ddqtc_high"].idxmax()]
        reach, is_high = peak["ddqtc_high"], cmax[name] >= cmax.max() / 2
        if reach <= 0 or not (is_high or reach >= threshold):
            continue
        # A drug that shortens QTc has its greatest effect at the lowest concentration.
        fitted = max(model.effect(conc, name).conf_high for conc in (model.lowest, cmax[name]))
        above = own["time"][own["ddqtc_low"] > threshold]
        if is_high and name in lagging:
            why = (
                "It seems to lag behind the concentration, or to stay up as that falls, so the "
                f"{model.noun} may understate it."
            )
        elif at_least[name] > fitted:
            why = f"That dose's effect is too far above the {model.noun} for chance."
        elif len(above) > 1 and fitted < threshold:
            why = f"Even its lower limit is above {threshold:g} ms, at {listed(above)} h."
        elif reach >= threshold and model.turns_down:
            why = f"The effect turns down at high concentrations, so the {model.noun} may miss it."
        else:
            continue
        seen = (
            f"On {name}, the mean effect at {moment(peak['time'])} is "
            f"{number(peak['ddqtc'])} ms, with an upper limit of {number(reach)}."
        )
        days = _days_gone(own)[own["conc"].fillna(0).idxmax()]
        yield _in_proportion(model, name, days, reach, threshold, seen, why)


def _drifting(model: EffectModel, threshold: float) -> Iterator[Missed]:
    """A slope that grows or wanes over the days of dosing, so that some days dilute the others."""
    data, rows = model.data, model.rows[model.rows["active"] == 1]
    exposed_days = data["active"] * data["conc"] * _days_gone(data)
    if not exposed_days.any():
        return
    try:
        fit = model.fit_with("growth", exposed_days)
    except TutorlibError:  # as when every ECG is from the same later day
        return
    growth = fit.contrast({"growth": 1}, method=model.method)
    if not growth.p_value < CLEAR_GROWTH_P:
        return
    grows = growth.estimate > 0
    highest = {analyte: exposure.cmax(rows, analyte) for analyte in analytes(rows)}
    peaks = {
        (name, days): amounts
        for days, own in rows.groupby(_days_gone(rows))
        for name, amounts in _at_peaks(model, own, highest).items()
    }
    last = max(days for _, days in peaks)
    effects = {
        (name, days): model.effect_by(fit, {**amounts, "growth": amounts["conc"] * days})
        for (name, days), amounts in peaks.items()
        if (days > 0 if grows else days < last)
    }
    if not effects:
        return
    (name, days), effect = max(effects.items(), key=lambda each: each[1].conf_high)
    if effect.conf_high > 0:
        own = rows[(rows["treatment"] == name) & (_days_gone(rows) == days)]
        when = moment(own.groupby("time")["conc"].mean().idxmax())
        seen = (
            f"On {name}, the effect around {when} is "
            f"{number(effect.estimate)} ms, with an upper limit of {number(effect.conf_high)}, if "
            "the slope may change from day to day."
        )
        how = "grow by more than the concentration does" if grows else "wane over the days"
        which = "later" if grows else "early"
        why = f"The effect seems to {how}, so the {model.noun} may understate the {which} days."
        yield _in_proportion(model, name, days, effect.conf_high, threshold, seen, why)


def _at_peaks(
    model: EffectModel, day: pd.DataFrame, highest: dict[str, pd.Series]
) -> dict[str, dict[str, float]]:
    """Each dose's amounts, scaled to that day's peak of each analyte where it was measured."""
    reached = {
        analyte: (exposure.cmax(day, analyte) / cmax).dropna() for analyte, cmax in highest.items()
    }
    return {
        name: {
            analyte: amount * reached[analyte].get(name, 1)
            for analyte, amount in model.mixture(model.cmax[name], name).items()
        }
        for name in reached["conc"].index
    }


def _unwatched(model: EffectModel, by_time: QtcByTime) -> Iterator[Missed]:
    """Runs of lost ECGs in the day after a high dose's peak, where a lag would have shown."""
    rows, cmax = model.rows, model.cmax
    if rows["dqtc"].notna().all():
        return
    for name in cmax.index[cmax >= cmax.max() / 2]:
        own, due = rows[rows["treatment"] == name], by_time.selection.ecgs_due(name)
        peak = own.groupby("time")["conc"].mean().idxmax()
        due = due[(due > peak) & (due < peak + 24) & np.isin(due, own["time"])]
        lost = ~np.isin(due, own["time"][own["dqtc"].notna()])
        if (lost[1:] & lost[:-1]).any():
            yield Missed(
                cmax[name] / 2,
                f"On {name}, there are no usable ECGs at {listed(due[lost])} h, where a delayed "
                "effect or a metabolite's would show. "
                + by_time.selection.advice_on_lost(name, due[lost]),
            )


def _uncontrolled(model: EffectModel) -> Iterator[Missed]:
    """Later days of dosing with no placebo, on which an effect could grow unseen."""
    if model.has_placebo.all():
        return
    data, cmax = model.data, model.cmax
    days = last_profiles(data).reindex(cmax.index)
    matched = last_profiles(data[model.has_placebo]).reindex(cmax.index, fill_value=1)
    for name, day in days[days > matched].items():
        conc = data[data["treatment"] == name].groupby("time")["conc"].mean()
        is_dosed = (conc.diff()[day_of(conc.index) == day] > 0).any()
        if is_dosed and not (matched[cmax >= cmax[name]] >= day).any():
            yield Missed(
                cmax[name] / 2,
                f"On {name}, day {day:g} has no placebo to compare with, so an effect that grows "
                "over the days would not show. For a verdict on the earlier days alone, take out "
                "those that placebo lacks.",
            )


def _in_proportion(
    model: EffectModel, dose: str, days: float, limit: float, threshold: float, seen: str, why: str
) -> Missed:
    """An upper limit after so many days on one dose, scaled to where it reaches the threshold."""
    lowest = model.cmax[dose] * threshold / limit
    if limit >= threshold:  # an effect that levels off need not shrink with the dose
        return Missed(0 if model.curved else lowest, f"{seen} {why}")
    seen += f" In proportion, that reaches {threshold:g} ms at {number(lowest)}."
    as_long = exposure.cmax(model.rows[_days_gone(model.rows) >= days])
    if as_long.max() > lowest:
        lowest = np.nextafter(as_long.max(), np.inf)
        seen += f" The ECGs on {as_long.idxmax()} answer for up to {number(lowest)}."
    return Missed(lowest, f"{seen} {why}", spares_doses=True)


def _days_gone(rows: pd.DataFrame) -> pd.Series:
    """Whole days since the first dose. 24 h belongs to the first, and a trough to its profile."""
    days, is_trough = day_of(rows["time"]), -rows["time"] % 24 <= PREDOSE_HOURS
    profiled = days[~is_trough].unique()
    opens_next = ~days.isin(profiled) & (days + 1).isin(profiled)
    return (days + opens_next - 1).clip(lower=0)


def _lagging(model: EffectModel, by_time: QtcByTime) -> set[str]:
    """The doses with a clear loop, which no metabolite in the model explains."""
    rows, paired = model.rows_less_metabolite, by_time.selection.paired
    course = assumptions.time_course(rows, paired, CLEAR_LOOP)
    loops = assumptions.hysteresis(rows, course, paired, CLEAR_LOOP)
    if loops.empty:
        return set()
    usual = assumptions.hysteresis(rows, course, paired, by_time.confidence_level)
    is_wide = assumptions.is_late(usual) & (usual["loop"] > assumptions.HYSTERESIS_MS)
    return set(loops["treatment"][(loops["loop_low"] > 0) | (is_wide & (usual["loop_low"] > 0))])


def _least_peaks(model: EffectModel, by_time: QtcByTime) -> pd.Series:
    """What each dose's greatest effect is at least. The times share the error rate."""
    level = 1 - (1 - by_time.confidence_level) / len(by_time.course)
    course = assumptions.time_course(model.rows, by_time.selection.paired, level)
    return course.groupby("treatment")["ddqtc_low"].max()
