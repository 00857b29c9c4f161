"""The highest exposure must not drop out of a verdict, nor a baseline widen it needlessly."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, milligrams, simulate

import tutorlib as tl

PARALLEL, CROSSOVER = (simulate(name, 2, effect=14).table for name in ("parallel", "crossover"))
DAYS = simulate("multiple doses", 2, effect=11).table


def top(table):
    return table["treatment"] == "400 mg"


def apart(table, kept, *groups):
    samples = table[["subject", *groups, "time", "conc"]].drop_duplicates()
    return tl.qtc_changes(table[kept].drop(columns="conc"), samples=samples)


@pytest.mark.parametrize(
    ("table", "groups"), [(PARALLEL, []), (PARALLEL, ["treatment"]), (CROSSOVER, ["treatment"])]
)
def test_a_higher_dose_with_samples_but_no_ecgs(table, groups):
    with pytest.raises(tl.TutorlibError, match="may be a higher dose's"):
        apart(table, ~top(table), *groups)


def test_a_higher_dose_in_adpc_alone():
    adeg, adpc = as_adam(DAYS)
    with pytest.raises(tl.TutorlibError, match="may be a higher dose's"):
        tl.qtc_changes(tl.ecgs_from_adam(adeg[adeg["TRTA"] != "400 mg"], adpc))


@pytest.mark.parametrize("groups", [[], ["treatment"]])
def test_subjects_with_only_samples_on_a_covered_dose_change_nothing(groups):
    kept = ~PARALLEL["subject"].isin([15, 16, 30, 31])
    pd.testing.assert_frame_equal(
        apart(PARALLEL, kept, *groups).drop(columns="record"),
        tl.qtc_changes(PARALLEL[kept]).drop(columns="record"),
    )


@pytest.mark.parametrize("conc", ["conc", None])
def test_a_dose_with_no_times_or_rows_after_its_baseline(conc):
    later = top(PARALLEL) & (PARALLEL["time"] > 0)
    for table in (PARALLEL[~later], PARALLEL.assign(time=PARALLEL["time"].mask(later))):
        with pytest.raises(tl.TutorlibError, match="No ECG on 400 mg has a time after the dose"):
            tl.qtc_changes(table, conc=conc)


@pytest.mark.parametrize(("blank", "match"), [("day", "day is missing"), ("time", "later day's")])
def test_the_last_day_of_the_highest_dose_cannot_be_placed(blank, match):
    table = DAYS.assign(**{blank: DAYS[blank].mask(top(DAYS) & (DAYS["day"] == 7))})
    if blank == "time":
        table["conc"] *= np.where(table["day"] == 7, 2, 1)
    with pytest.raises(tl.TutorlibError, match=match):
        tl.qtc_changes(table, day="day")


def test_a_dose_that_ends_before_the_others_accumulate():
    table = simulate("multiple doses", 2, effect=0).table
    table["conc"] *= np.where(table["day"] == 7, 2, 1)
    table["qt"] += 0.015 * table["conc"] * np.cbrt(table["rr"] / 1000)  # one slope on every day
    table = table[~(top(table) & (table["day"] == 7))]
    verdict = analyse(table, day="day").verdict()
    assert verdict.conf_high < 10
    assert "400 mg has no rows after 24 h" in verdict.objections[0]
    assert analyse(table, day="day", exposure_checked=True).verdict().excluded
    by_time = tl.qtc_by_time(tl.qtc_changes(table, day="day")).verdict()
    assert "400 mg has no rows after 24 h" in " ".join(by_time.objections)


def test_a_change_in_percent():
    changes = tl.qtc_changes(PARALLEL)
    table = pd.DataFrame(changes[["id", "treatment", "time", "conc", "dqtc", "baseline"]])
    table["dqtc"] *= 100 / table["baseline"]
    with pytest.raises(tl.TutorlibError, match="percentage"):
        tl.qtc_changes(table, subject="id", change="dqtc", baseline="baseline")


def test_a_time_matched_baseline_costs_no_precision():
    table = simulate("baseline day", 2).table
    matched, single = (
        analyse(table, day="day", **options).effect() for options in ({"baseline_day": -1}, {})
    )
    assert matched.conf_high - matched.conf_low < single.conf_high - single.conf_low


def with_metabolite(lost):
    formed = PARALLEL["conc"] * np.sqrt(PARALLEL["time"]) / 10
    return analyse(PARALLEL.assign(m=formed.mask(lost)), metabolite="m")


def test_a_dose_whose_metabolite_was_not_assayed():
    verdict = with_metabolite(top(PARALLEL)).verdict()
    assert not verdict.excluded
    assert "For the metabolite: 400 mg has no measured concentration" in " ".join(
        verdict.objections
    )


def test_the_parents_peak_counts_where_the_metabolite_is_missing():
    analysis = with_metabolite(top(PARALLEL) & PARALLEL["time"].between(1, 8))
    assert analysis.model.shares("400 mg")["conc"] > 0.95


def test_a_metabolite_in_fixed_proportion():
    with pytest.raises(tl.TutorlibError, match="Take out metabolite="):
        analyse(PARALLEL.assign(m=PARALLEL["conc"] / 3), metabolite="m")


def single_and_multiple_doses(regimen):
    """Simulated. Only 100 mg has a full last day: 200 mg is given once, and 400 mg has troughs."""
    table = simulate("multiple doses", 2, 12, doses=(100, 200, 400)).table
    dose, in_profile = table["treatment"], table["time"].between(0.5, 12)
    lacking = (dose == "200 mg") | ((dose == "400 mg") & in_profile)
    table = table[~((table["day"] == 7) & lacking)]
    return table.replace({dose: dose + regimen for dose in ("100 mg", "400 mg")})


def test_vouching_for_one_dose_leaves_the_doubts_about_others():
    table = single_and_multiple_doses("")
    analysis = analyse(table, day="day", exposure_checked=["200 mg"])
    doubted = {each.treatment for each in analysis.objections.doubts}
    assert "400 mg" in doubted and "200 mg" not in doubted
    assert "The exposure on 200 mg is taken on trust" in repr(analysis.verdict())
    assert "exposure_checked=['200 mg']" in " ".join(analyse(table, day="day").notes)
    with pytest.raises(tl.TutorlibError, match="no drug '20 mg'"):
        analyse(table, day="day", exposure_checked="20 mg")


def test_a_dose_with_no_regimen_beside_ones_with_one_was_given_once():
    doubts = analyse(single_and_multiple_doses(" QD"), day="day").objections.doubts
    assert {each.treatment for each in doubts} == {"400 mg QD"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("design", ["parallel", "multiple doses"])
def test_a_late_start_to_absorption_is_no_lost_sample(design):
    table, options, *_ = simulate(design, 1, effect=0)
    dose, since = milligrams(table), (table["time"] - table["subject"] % 4 * 0.9).clip(lower=0)
    table["conc"] = (dose * since * np.exp(-since / 2)).round(1)
    table["conc"] *= 1 + table["subject"] % 7 / 10
    assert not analyse(table, **options).objections.doubts


def test_zeros_with_no_rise_after_them_are_asked_about():
    table = simulate("parallel", 1, effect=0).table
    table["conc"] *= (table["subject"] % 3 > 0) | (table["time"] > 6)
    assert "next to no drug" in repr(analyse(table).verdict())
    assert "around the peak" not in repr(analyse(table, exposure_checked=True).verdict())


@pytest.mark.parametrize("doses", [["400 mg"], ["100 mg", "400 mg"]])
def test_a_day_of_zeros_is_a_day_with_no_results(doses):
    is_pending = (DAYS["day"] == 7) & DAYS["treatment"].isin(doses)
    table = DAYS.assign(conc=DAYS["conc"].mask(is_pending, 0))
    objections = analyse(table, day="day").verdict().objections
    assert any("On 400 mg, every concentration on day 7 is zero" in each for each in objections)
    assert "is zero" not in repr(analyse(table, day="day", exposure_checked=doses).verdict())


def test_a_pass_says_where_heart_rate_is_not_known():
    table = simulate("multiple doses", 2, effect=0).table
    table["qtcf"] = table.pop("qt") / np.cbrt(table["rr"] / 1000)
    analysis = analyse(table.assign(rr=table["rr"].where(table["day"] == 1)), qtc="qtcf", day="day")
    assert "leaves heart rate alone where it is not known, at 144, " in repr(analysis.verdict())
    assert "not known at 144, " in analysis.findings["heart rate"].finding


@pytest.mark.parametrize("qt", [530, 495])
def test_an_extreme_ecg_with_no_treatment_is_not_lost(qt):
    extra = pd.DataFrame({"subject": [40], "qt": qt, "rr": 1000})
    status, finding = analyse(pd.concat([PARALLEL, extra])).findings["outliers"]
    assert status == "look" and "subject 40 on a treatment that is not stated" in finding


def test_a_nonmem_row_with_no_sample_keeps_its_ecg(tmp_path):
    lacks = PARALLEL["treatment"] != "100 mg"
    written = PARALLEL.assign(DV=PARALLEL["conc"].mask(lacks, 0), MDV=1 * lacks, N=PARALLEL.index)
    written.drop(columns="conc").to_csv(tmp_path / "nm.csv", index=False)
    found = analyse(tl.read_table(tmp_path / "nm.csv"), conc="DV").verdict()
    assert repr(found) == repr(
        analyse(PARALLEL.assign(conc=PARALLEL["conc"].mask(lacks))).verdict()
    )


def test_a_verdict_counts_the_rows_that_the_reader_was_told_to_leave():
    table = tl.read_table(
        PARALLEL.reset_index(), where={"treatment": ["Placebo", "100 mg"]}, skip=[7]
    )
    analysis = analyse(table)
    assert "Rows left out (skipped): 1, on line 7." in repr(analysis.verdict())
    assert "(treatment is not Placebo or 100 mg): 420" in repr(analysis.verdict())
    assert sum("treatment is not" in note for note in analysis.notes) == 1
