"""Days that count on through a crossover's periods give what days within each period give."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl


def crossover(days=(1, 5), seed=0):
    """Simulated, with `day` within each period and `ADY` running on. The washouts are equal."""
    table = simulate("multiple-dose crossover", seed, days=days).table
    period = 1 + ((table["treatment"] == "Placebo") == (table["subject"] % 2 == 0))
    elapsed = table["day"] - (table["day"] > 0) + 14 * (period - 1)
    return table.assign(period=period, ADY=elapsed + (elapsed >= 0))


def assert_same(table, **options):
    within, running = (
        tl.qtc_changes(table.drop(columns=other), day=name, missing_baseline="drop", **options)
        for name, other in (("day", "ADY"), ("ADY", "day"))
    )
    pd.testing.assert_frame_equal(within.drop(columns="record"), running.drop(columns="record"))


@pytest.mark.parametrize("days", [(1, 5), (-1, 1, 5), (1, 2, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_periods_that_lack_a_day_keep_their_places(days, seed):
    table, rng = crossover(days, seed), np.random.default_rng(seed)
    for subject in rng.choice(16, 5, replace=False) + 1:
        lost = (table["subject"] == subject) & (table["period"] == rng.integers(1, 3))
        table = table[~(lost & (table["day"] == rng.choice(days)))]
    assert_same(table)


def test_a_subject_who_lacks_the_first_period_keeps_the_second():
    assert_same(crossover().query("subject != 3 or period == 2"))


def test_uneven_washouts_are_no_trouble_for_whole_periods():
    table = crossover()
    assert_same(table.assign(ADY=table["ADY"] + (table["period"] - 1) * (table["subject"] % 5)))


def test_a_day_that_could_be_either_is_refused_and_the_advice_works():
    table = crossover().query("subject != 1 or period == 1 or day == 5")
    table["ADY"] += 4 * (table["period"] - 1) * (table["subject"] == 2)
    with pytest.raises(tl.TutorlibError, match=r"subject 1 from day 19\. .*start again at 1"):
        tl.qtc_changes(table, day="ADY")
    changes = tl.qtc_changes(table.drop(columns="ADY"), day="day", missing_baseline="drop")
    assert changes.query("id == 1")["occasion"].nunique() == 1


def test_samples_from_a_later_day_alone_meet_that_days_ecgs():
    table = crossover()
    adeg, adpc = as_adam(table.drop(columns=["period", "ADY"]))
    periods = table[["subject", "treatment", "period"]].drop_duplicates()
    periods.columns = ["USUBJID", "TRTA", "APERIOD"]
    adpc["APERDAY"] = np.where(adpc["NFRLT"] >= 96, 5, 1)
    adpc = adpc.query("APERDAY == 5 or USUBJID > 6")
    adpc = adpc.assign(NRRLT=adpc["NFRLT"] - 24 * (adpc["APERDAY"] - 1)).drop(columns="NFRLT")
    tables = [each.merge(periods) for each in (adeg, adpc)]
    running = [each.assign(ADY=each["APERDAY"] + 14 * (each["APERIOD"] - 1)) for each in tables]
    found = tl.ecgs_from_adam(*(each.drop(columns="APERDAY") for each in running))
    pd.testing.assert_frame_equal(found, tl.ecgs_from_adam(*tables))


def test_a_baseline_visit_with_a_profile_is_day_minus_one():
    adeg = as_adam(simulate("baseline day", 0).table)[0]
    visits = ("Day " + adeg["APERDAY"].astype(str)).replace("Day -1", "Baseline")
    named = adeg.assign(AVISIT=visits).drop(columns="APERDAY")
    pd.testing.assert_frame_equal(tl.ecgs_from_adam(named), tl.ecgs_from_adam(adeg))


def test_a_study_with_no_ecgs_on_day_one_is_pointed_to_its_baseline_day():
    table = simulate("baseline day", 0).table.query("day != 1")
    with pytest.raises(tl.TutorlibError, match="add baseline_day=-1"):
        tl.qtc_changes(table, day="day")
    assert tl.qtc_changes(table, day="day", baseline_day=-1)["time"].min() == 144


def two_tables(table):
    return {
        "ecgs": table.drop(columns="conc"),
        "samples": table[["subject", "day", "time", "conc"]].drop_duplicates(),
    }


@pytest.mark.parametrize("moved", ["ecgs", "samples"])
def test_24_h_is_the_next_days_0_h(moved):
    table = simulate("multiple doses", 1).table
    tables = two_tables(table)
    own = tables[moved]
    tables[moved] = own.assign(day=own["day"] + (own["time"] == 24), time=own["time"] % 24)
    found = analyse(tables["ecgs"], samples=tables["samples"], day="day").verdict()
    assert repr(found) == repr(analyse(table, day="day").verdict())


@pytest.mark.parametrize("moved", ["ecgs", "samples"])
def test_one_table_may_file_24_hours_under_the_next_day(moved):
    table = simulate("multiple doses", 0).table
    tables = two_tables(table)
    tables[moved] = tables[moved].assign(day=lambda rows: rows["day"] + (rows["time"] == 24))
    found = tl.qtc_changes(tables["ecgs"], samples=tables["samples"], day="day")
    expected = tl.qtc_changes(table, day="day")
    pd.testing.assert_frame_equal(*(each[["time", "conc", "dqtc"]] for each in (found, expected)))
