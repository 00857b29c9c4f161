"""Cohorts that share an amount, and differ in how often it is given."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, milligrams, simulate

import tutorlib as tl
from tutorlib.qtc.treatments import drug_name, is_single_dose


def study(daily="QD", twice="BID"):
    """Simulated. The twice-daily cohort has the same amount, and 30% more exposure."""
    table = simulate("multiple doses", 1, doses=(100, 200, 260)).table
    dose = milligrams(table)
    return table.assign(
        treatment=np.where(dose > 0, "X", "Placebo"),
        mg=dose.clip(upper=200),
        schedule=np.where(dose > 200, twice, daily),
    )


def cmax(table, **options):
    return analyse(table, day="day", dose="mg", **options).cmax


@pytest.mark.parametrize(
    ("daily", "twice", "last"),
    [
        ("QD", "BID", "BID"),
        ("once daily", "twice daily", "twice daily"),
        ("q24h", "q12h", "q12h"),
        ("MAD cohort, QD", "MAD cohort 4: 200 mg BID x 7 days", "BID"),
    ],
)
def test_a_column_of_regimens_splits_an_amount(daily, twice, last):
    found = cmax(study(daily, twice))
    assert len(found) == 3 and found.index[-1] == f"X 200 {last}"
    truth = simulate("multiple doses", 1, doses=(100, 200, 260)).cmax
    assert found.iloc[-1] == pytest.approx(truth)


@pytest.mark.parametrize(("day", "once"), [(1, "Single dose"), (7, "ONCE"), (7, "QD"), (7, "MAD")])
def test_a_period_goes_by_its_fullest_regimen(day, once):
    table = study()
    whole = table[(table["subject"] != 40) | (table["day"] == 1)]  # one withdraws
    lighter = (whole["day"] == day) & (whole["schedule"] == "BID") & (whole["subject"] != 40)
    written = whole.assign(EXDOSFRQ=whole["schedule"].mask(lighter, once))
    assert cmax(written.drop(columns="schedule")).equals(cmax(whole))


def test_a_column_of_regimens_can_be_ignored():
    assert list(cmax(study(), ignore="schedule").index) == ["X 100", "X 200"]


def test_regimens_that_tell_nothing_new_leave_the_labels():
    table = study().query("schedule == 'BID' or mg < 200")
    assert list(cmax(table).index) == ["X 100", "X 200"]


@pytest.mark.parametrize("name", ["REGIMEN", "Frequency", "TAU"])
def test_coded_regimens_are_asked_about(name):
    table = study(24, 12).rename(columns={"schedule": name})
    with pytest.raises(tl.TutorlibError, match=f"'{name}' splits X 200"):
        cmax(table)


def test_a_column_can_say_that_a_dose_was_single():
    table = study()
    single = table.query("mg == 200 and day == 1 and schedule == 'QD'")
    single = single.assign(subject=single["subject"] + 100, mg=210, schedule="Single")
    analysis = analyse(pd.concat([table.query("schedule == 'QD'"), single]), day="day", dose="mg")
    assert "X 210 single dose" in analysis.cmax and "no rows" not in " ".join(analysis.notes)


def test_adam_keeps_the_regimens():
    table = study()
    adeg, adpc = as_adam(
        table.assign(treatment=table["mg"].map("{} mg".format)).replace("0 mg", "Placebo")
    )
    adeg["DOSFRQ"] = adeg["USUBJID"].map(table.groupby("subject")["schedule"].first())
    found = tl.concentration_qtc(tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc))).cmax
    assert list(found.index) == ["100 mg QD", "200 mg QD", "200 mg BID"]


def test_labels_take_the_column_that_says_how_often():
    table = study("SD", "BID")
    table = table[(table["schedule"] == "BID") | (table["day"] == 1) | (table["mg"] == 0)]
    table.insert(0, "part", table["schedule"].map({"SD": "SAD", "BID": "MAD"}))
    assert list(cmax(table).index) == ["X 100 SD", "X 200 SD", "X 200 BID"]


@pytest.mark.parametrize("first", ["X 100 mg QD", "X 100 mg SD"])
def test_a_length_of_dosing_makes_no_other_drug(first):
    table = simulate("multiple doses", 1).table
    table = table.replace({"100 mg": first, "400 mg": "X 400 mg q12h for 10 days"})
    assert analyse(table, day="day").drug == "X"


def test_dots_in_a_regimen_make_no_other_cohort():
    table = study()
    table.loc[(table["schedule"] == "BID") & (table["subject"] % 2 == 0), "schedule"] = "b.i.d."
    assert list(cmax(table)) == list(cmax(study()))


@pytest.mark.parametrize("at_baseline", [0, 100])
def test_a_column_of_rising_doses_is_refused_with_advice_that_works(at_baseline):
    table = simulate("baseline day", 1, doses=(400,)).table
    is_dosed = table["treatment"] != "Placebo"
    table["treatment"] = np.where(is_dosed, "X", "Placebo")
    rising = table["day"].map({-1: at_baseline, 1: 100, 7: 400}) * is_dosed
    with pytest.raises(tl.TutorlibError, match="give all the days its highest"):
        cmax(table.assign(mg=rising), baseline_day=-1)
    assert list(cmax(table.assign(mg=400 * is_dosed), baseline_day=-1).index) == ["X 400"]


def test_a_shorter_course_is_doubted_only_by_the_accumulation_that_it_has_not_shown():
    longer = simulate("multiple doses", 1, 3, doses=(100,), days=(1, 14)).table
    shorter = simulate("multiple doses", 1, 3, doses=(400,), days=(1, 7)).table
    table = pd.concat([longer, shorter.assign(subject=shorter["subject"] + 100)])
    table["conc"] *= table["day"].map({1: 1, 7: 3, 14: 3.3})
    doubts = analyse(table, day="day").objections.doubts
    [factor] = [each.factor for each in doubts if "400 mg has no rows" in each.reason]
    assert factor == pytest.approx(1.1, abs=0.02)


def test_a_later_days_higher_dose_gets_no_baseline_of_its_own_without_concentrations():
    table = simulate("multiple doses", 1, doses=(400,)).table.drop(columns="conc")
    table.loc[(table["treatment"] == "400 mg") & (table["day"] == 1), "treatment"] = "100 mg"
    with pytest.raises(tl.TutorlibError, match="while placebo goes on"):
        tl.qtc_changes(table, day="day")


def test_an_arm_that_ends_with_the_control_is_told_to_take_its_label():
    table = simulate("baseline day", 1).table.replace("400 mg", "Moxifloxacin")
    table.loc[(table["treatment"] == "Moxifloxacin") & (table["day"] < 7), "treatment"] = "Placebo"
    with pytest.raises(tl.TutorlibError, match="give them the control's"):
        tl.qtc_changes(table, day="day", baseline_day=-1)


def test_a_cohort_that_returns_beside_a_week_of_placebo_needs_only_its_periods():
    single = simulate("parallel", 1, doses=(50,), per_arm=6).table.assign(day=1, period=1)
    fed = single.assign(
        treatment=single["treatment"].replace("50 mg", "50 mg fed"), day=6, period=2
    )
    week = simulate("multiple doses", 2).table.assign(period=1)
    week = week.assign(subject=week["subject"] + 100).replace({"100 mg": "100 mg QD"})
    table = pd.concat([single, fed.query("treatment != 'Placebo'"), week])
    with pytest.raises(tl.TutorlibError, match="period="):
        tl.qtc_changes(table.drop(columns="period"), day="day")
    changes = tl.qtc_changes(table, day="day", period="period", design="crossover")
    assert changes.query("treatment == '50 mg fed'")["time"].max() == 24


def test_parts_with_different_baselines_are_told_how_to_give_them():
    single = simulate("parallel", 1, doses=(50,)).table.assign(day=1)
    week = simulate("baseline day", 2).table.query("day != 1 or time > 0")
    table = pd.concat([single, week.assign(subject=week["subject"] + 100)])
    for options in ({}, {"baseline_day": -1}):
        with pytest.raises(tl.TutorlibError, match="analyse them apart, or give each row's"):
            tl.qtc_changes(table, day="day", **options)


@pytest.mark.parametrize(
    ("label", "wanted"),
    [("X 10 mg SD", True), ("SD-809 24 mg", False), ("X 10 mg single dose, then QD", False)],
)
def test_what_says_that_a_dose_was_single(label, wanted):
    assert is_single_dose(label, [label]) == wanted


@pytest.mark.parametrize(
    ("label", "wanted"),
    [
        ("Part A: AB-1 10 mg", "AB-1"),
        ("Cohort S1 - AB-1 10 mg BID", "AB-1"),
        ("AB-1 400 mg (supratherapeutic)", "AB-1"),
        ("Part A 10 mg", "Part A"),
    ],
)
def test_a_cohort_beside_a_name_makes_no_other_drug(label, wanted):
    assert drug_name(label) == wanted


def test_a_twice_daily_cohort_that_stops_would_have_accumulated_more_than_a_daily_one():
    def factor(regimen):
        table = simulate("multiple doses", 1, 3, days=(1, 4, 7)).table
        table = table.query("(treatment != '400 mg' or day < 7) and (day != 4 or time == 0)")
        table = table.replace({"100 mg": "100 mg QD", "400 mg": f"400 mg {regimen}"})
        doubts = analyse(table, day="day").objections.doubts
        return next(each.factor for each in doubts if "has no rows" in each.reason)

    left_after_a_day = 1 - 1 / factor("QD")
    assert factor("BID") == factor("q12h") == pytest.approx(1 / (1 - left_after_a_day**0.5))


@pytest.mark.parametrize(
    ("label", "other", "is_covered"),
    [
        ("100 mg BID", "400 mg", False),
        ("100 mg", "400 mg", False),
        ("100 mg BID", "400 mg QD", False),
        ("100 mg BID", "400 mg BID", True),
    ],
)
def test_only_a_dose_given_as_long_and_as_often_covers_one_with_no_samples(
    label, other, is_covered
):
    table = simulate("multiple doses", 1, 0, per_arm=6).table
    is_low = table["treatment"] == "100 mg"
    table["conc"] = table["conc"].mask(is_low)
    table["qt"] += 12 * is_low * (table["day"] > 1)
    if other == "400 mg":
        table = table.query("treatment != '400 mg' or day == 1")
    table = table.replace({"100 mg": label, "400 mg": other})
    objections = analyse(table, day="day", exposure_checked=other).verdict().objections
    assert any("does not cover" in each for each in objections) != is_covered


@pytest.mark.parametrize("label", ["15 mg/kg", "1.000 mg"])
def test_a_dose_that_cannot_be_ranked_is_not_minor(label):
    table = simulate("parallel", 1, 13).table
    table["conc"] = table["conc"].mask(table["treatment"] == "400 mg")
    verdict = analyse(table.replace("400 mg", label)).verdict()
    assert f"does not cover {label}" in verdict.objections[0]


def test_a_doubt_that_reaches_far_beyond_the_data_says_why_it_stands():
    table = simulate("multiple doses", 1, 6, per_arm=6).table
    table["conc"] *= np.where(table["day"] > 1, 3, 1)
    verdict = analyse(table.query("treatment != '400 mg' or day == 1"), day="day").verdict()
    assert "too far beyond the data" in verdict.objections[1]


@pytest.mark.parametrize(
    ("label", "rise", "objection"),
    [
        ("X 100 mg", 0, None),
        ("X 100 mg", 15, "has no Cmax, and its effect is at least"),
        ("X 100 mg IV", 8, "does not cover"),
        ("X 100 mg + inhibitor", 8, "does not cover"),
    ],
)
def test_a_small_amount_with_no_samples_may_have_the_greatest_effect(label, rise, objection):
    table = simulate("crossover", 1, effect=0).table
    is_low = table["treatment"] == "100 mg"
    table = table.assign(
        conc=table["conc"].mask(is_low), qt=table["qt"] + rise * is_low * (table["time"] == 2)
    )
    names = {"100 mg": label, "400 mg": "X 400 mg"}
    objections = analyse(table.replace(names), drug=list(names.values())).verdict().objections
    assert objection in objections[0] if objection else not objections


def test_a_dose_from_a_column_may_be_minor():
    table = simulate("ascending doses", 1, effect=0).table
    dose = milligrams(table)
    table = table.assign(
        treatment=np.where(dose > 0, "X", "Placebo"), mg=dose, conc=table["conc"].mask(dose == 25)
    )
    assert [each.factor for each in analyse(table, dose="mg").objections.doubts] == [1]
