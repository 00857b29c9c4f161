"""Later days with only troughs hide the steady state's peak; a single dose's tail hides nothing."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, simulate

import tutorlib as tl

PROFILE = [0, 0.5, 1, 2, 3, 4, 6, 8, 12, 24]


def study(times, doses=7, every=24, rate=0.03, effect=13):
    """Simulated, with `effect` ms at the highest peak of all, whether or not that has a row."""

    def level(t):
        since = np.maximum(np.asarray(t)[:, None] - every * np.arange(doses), 0)
        return 100 * (np.exp(-rate * since) - np.exp(-1.2 * since)).sum(axis=1)

    rng, peak = np.random.default_rng(1), level(np.arange(0, every * doses, 0.5)).max()
    table = pd.DataFrame([(i, t) for i in range(60) for t in times], columns=["subject", "time"])
    active = table["subject"] % 2
    conc = active * level(table["time"]) * rng.lognormal(0, 0.2, 60)[table["subject"]]
    return table.assign(
        treatment=np.where(active, "X 10 mg", "Placebo"),
        conc=conc * rng.lognormal(0, 0.05, len(table)),
        QTCF=400 + effect * conc / peak + rng.normal(0, 3, len(table)),
    )


def changes(table, **options):
    return tl.qtc_changes(table, qtc="QTCF", time_unit="h", **options)


@pytest.mark.parametrize("analyse", [tl.concentration_qtc, tl.qtc_by_time])
@pytest.mark.parametrize(
    ("times", "regimen"),
    [
        ([*PROFILE, 144], {}),
        ([*PROFILE, 48, 96, 144, 168], {}),
        ([*PROFILE[:-1], 144], {"rate": 0.045, "effect": 11}),
        ([*PROFILE[:-1], 144], {"rate": 0.07, "doses": 14, "every": 12}),
    ],
)
def test_troughs_do_not_stand_for_the_peak(analyse, times, regimen):
    table = changes(study(times, **regimen))
    assert not analyse(table, exposure_checked=True).verdict().objections
    assert "goes on accumulating after 24 h" in " ".join(analyse(table).verdict().objections)


@pytest.mark.parametrize(
    ("times", "doses"),
    [([*PROFILE, 36, 48, 72], 1), ([*PROFILE, 72, *np.add(PROFILE, 144), 192, 216], 7)],
)
@pytest.mark.parametrize("rate", [0.005, 0.03, 0.2])
def test_a_tail_or_a_sampled_last_day_raises_no_doubt(times, doses, rate):
    verdict = tl.concentration_qtc(changes(study(times, doses, rate=rate, effect=5))).verdict()
    assert verdict.excluded and "accumulating" not in repr(verdict)


@pytest.mark.parametrize("evening", [[13, 14, 16], [16]])
@pytest.mark.parametrize("rate", [0.03, 0.08, 0.2])
def test_a_last_mornings_peak_counts_though_the_first_days_was_in_the_evening(evening, rate):
    first = sorted([*PROFILE, *evening])
    regimen = {"doses": 13, "every": 12, "rate": rate, "effect": 5}
    whole = changes(study([*first, *np.add(PROFILE, 144), 192], **regimen))
    assert "accumulating" not in repr(tl.concentration_qtc(whole).verdict())


def test_troughs_do_not_stand_for_either_of_two_daily_peaks():
    table = study(sorted([*PROFILE, 13, 14, 16, 144, 156]), doses=14, every=12)
    assert "goes on accumulating" in tl.concentration_qtc(changes(table)).verdict().objections[0]


@pytest.mark.parametrize("full", [PROFILE, [*PROFILE, *np.add(PROFILE[1:], 24)]])
def test_the_peak_allowed_for_is_a_little_above_the_true_one(full):
    analysis = tl.concentration_qtc(changes(study([*full, 144])))
    allowed = analysis.cmax.iloc[0] * np.prod([each.factor for each in analysis.objections.doubts])
    true = tl.concentration_qtc(changes(study([*full, *np.add(PROFILE, 144)]))).cmax.iloc[0]
    assert 0.97 < allowed / true < 1.1


def test_a_small_effect_passes_on_troughs_and_without_heart_rates_says_so():
    verdict = tl.concentration_qtc(changes(study([*PROFILE, 144], effect=2))).verdict()
    assert verdict.excluded and "accumulating" in repr(verdict)
    assert "assumes that the drug leaves heart rate alone" in repr(verdict)


def test_refusals_name_the_cause():
    table = study(PROFILE)
    with pytest.raises(tl.TutorlibError, match="read_table"):
        changes(table.assign(conc=(table["conc"] * 20).map("{:,.0f}".format)))
    with pytest.raises(tl.TutorlibError, match="no sample of its own"):
        changes(pd.concat([table, table.assign(conc=0)], ignore_index=True))
    late = table[["subject", "time", "conc"]].assign(time=table["time"] * 1.05)
    with pytest.raises(tl.TutorlibError, match=r"samples with 0, 0\.525"):
        changes(table.drop(columns="conc"), samples=late)


@pytest.mark.parametrize("tail", [[24], [23.5], [24, 36, 48, 72]])
def test_a_tail_may_be_filed_under_calendar_days(tail):
    table = study([*PROFILE[:-1], tail[0], *np.add([*PROFILE[:-1], *tail], 144)], effect=5)
    calendar = (table["time"] + 1) // 24 + 1
    filed = table.assign(day=calendar, time=table["time"] - 144 * (calendar >= 7))
    assert changes(filed, day="day")["time"].equals(changes(table)["time"])
    assert tl.concentration_qtc(changes(filed, day="day")).verdict().excluded


def test_troughs_may_be_filed_under_the_day_of_their_dose():
    table = study([*PROFILE, 48, 72, 168])
    day = np.ceil(table["time"] / 24).clip(lower=1)
    filed = table.assign(day=day, time=table["time"] - 24 * (day - 1))
    assert changes(filed, day="day")["time"].equals(changes(table)["time"])


@pytest.mark.parametrize(("name", "value"), [("DAY", 7), ("ADY", 7.0), ("VISIT", "Day 7 (steady)")])
def test_a_baseline_that_another_column_puts_on_a_later_day_is_refused(name, value):
    table = study(PROFILE, doses=1, effect=5).drop(columns="conc")
    with pytest.raises(tl.TutorlibError, match="earliest baseline on day 7") as refusal:
        changes(table.assign(**{name: value}))
    assert f"ignore={name!r}" in str(refusal.value)
    verdict = tl.qtc_by_time(changes(table.assign(**{name: value}), ignore=name)).verdict()
    assert verdict.excluded and "baseline is from before the first dose" in repr(verdict)


def test_a_sample_or_a_first_day_clears_the_baseline():
    table = study(PROFILE, doses=1, effect=5)
    assert "baseline is from" not in repr(tl.qtc_by_time(changes(table.assign(DAY=7))).verdict())
    unassayed = table.drop(columns="conc").assign(DAY=1, visit=3, body=70)
    assert len(changes(unassayed)) == len(changes(table))
    assert "baseline is from" not in repr(tl.qtc_by_time(changes(unassayed, day="DAY")).verdict())


def test_a_trough_is_no_earlier_day_than_its_profile():
    table = simulate("multiple doses", 1, effect=0).table.query("day == 7 or time == 0")
    is_trough = (table["day"] == 7) & (table["time"] == 0) & (table["conc"] > 0)
    analysis = analyse(table.assign(qt=table["qt"] + 0.15 * table["conc"] * is_trough), day="day")
    assert "over the days" not in repr(analysis.verdict())
