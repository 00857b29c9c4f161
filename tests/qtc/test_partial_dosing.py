"""Subjects who had less than the whole dose, and records beside the schedule."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl


def with_less(study, rows, share):
    """The study's table, with only a share of the drug and of its effect in these rows."""
    table = study.table.copy()
    lost = table["conc"] * (1 - share) * rows
    table["qt"] -= study.slope * lost * np.cbrt(table["rr"] / 1000)
    table["conc"] -= lost
    return table


def accumulating(seed):
    """Six subjects on each dose, whose day 7 peaks are about 2.5 times day 1's, at 13 ms."""
    study = simulate("multiple doses", seed, 13, per_arm=6, on_placebo=12)
    return study._replace(table=with_less(study, study.table["day"] == 1, 0.45))


def first_on_top_dose(table, n):
    return table["subject"].isin(table["subject"][table["treatment"] == "400 mg"].unique()[:n])


@pytest.mark.parametrize("seed", range(6))
def test_subjects_who_stop_but_keep_their_visits_give_no_pass(seed):
    study = accumulating(seed)
    stopped = first_on_top_dose(study.table, 3) & (study.table["day"] == 7)
    table = with_less(study, stopped, 0.15)
    verdict = analyse(table, day="day", exposure_checked=True).verdict()
    assert not verdict.excluded
    assert "as if their dosing stopped (subject 19, 20, 21)" in repr(verdict)
    by_time = tl.qtc_by_time(tl.qtc_changes(table, day="day"), exposure_checked=True)
    assert "as if their dosing stopped" in repr(by_time.verdict())


@pytest.mark.parametrize("seed", range(6))
def test_full_dosing_raises_no_such_doubt(seed):
    notes = " ".join(analyse(accumulating(seed).table, day="day").notes)
    assert "dosing stopped" not in notes and "vomited" not in notes


def test_a_dropouts_first_day_is_no_part_of_the_last_days_cmax():
    table = accumulating(0).table
    table = table[~(first_on_top_dose(table, 3) & (table["day"] == 7))]
    peaks = table.query("treatment == '400 mg' and day == 7").groupby("subject")["conc"].max()
    analysis = analyse(table, day="day")
    assert analysis.cmax["400 mg"] == pytest.approx(np.exp(np.log(peaks).mean()))
    assert ", from the samples of 3)" in repr(analysis.verdict())


@pytest.mark.parametrize("seed", range(6))
def test_vouching_for_a_subject_with_next_to_no_drug_gives_no_pass(seed):
    study = simulate("ascending doses", seed, 13)
    table = with_less(study, first_on_top_dose(study.table, 1), 0.05)
    verdict = analyse(table, exposure_checked=True).verdict()
    assert not verdict.excluded
    assert "missed or vomited (subject 35)" in repr(verdict)


@pytest.mark.parametrize("rise, status", [(0, "ok"), (75, "look"), (130, "look")])
def test_an_unscheduled_ecg_is_checked_for_outliers(rise, status):
    table = simulate("parallel", 0).table
    extra = table.query("subject == 40 and time == 2").assign(time=np.nan, conc=np.nan)
    analysis = analyse(pd.concat([table, extra.assign(qt=extra["qt"] + rise)]))
    check = analysis.checks().set_index("check").loc["outliers"]
    assert check["status"] == status
    assert ("subject 40 on 400 mg" in repr(analysis.verdict())) == (status == "look")


def test_a_later_days_trough_serves_the_ecgs_before_that_dose():
    table = simulate("multiple doses", 0).table
    samples = table.drop_duplicates(["subject", "day", "time"]).drop(columns=["qt", "rr"])
    early = table.assign(time=table["time"].replace(0, -0.5))
    found = tl.qtc_changes(early.drop(columns="conc"), samples=samples, day="day")
    pd.testing.assert_series_equal(found["conc"], tl.qtc_changes(early, day="day")["conc"])
    assert not any("no sample" in note or "no ECG" in note for note in found.notes)


def test_a_sample_that_is_there_only_as_imputed_is_used_once():
    adeg, adpc = as_adam(simulate("multiple doses", 0).table)
    low = adpc["NFRLT"] == 24
    copies = adpc[adpc["NFRLT"] == 12].assign(DTYPE="HALFLLOQ", AVAL=0.5)
    marked = pd.concat([adpc.assign(DTYPE=np.where(low, "HALFLLOQ", "")), copies])
    pd.testing.assert_frame_equal(tl.ecgs_from_adam(adeg, marked), tl.ecgs_from_adam(adeg, adpc))


def test_an_unused_baseline_day_names_its_option():
    changes = tl.qtc_changes(simulate("baseline day", 0).table, day="day")
    assert any("baseline_day=-1 would match" in note for note in changes.notes)


def test_the_one_subject_who_stays_shows_the_accumulation_and_not_the_level():
    table = simulate("multiple doses", 1, 3).table
    table["conc"] *= np.where(table["day"] > 1, 3, 1)
    top = table[table["treatment"] == "400 mg"]
    least = top.groupby("subject")["conc"].max().idxmin()
    analysis = analyse(table.drop(top.query(f"day > 1 and subject != {least}").index), day="day")
    [doubt] = [each for each in analysis.objections.doubts if "no sample around" in each.reason]
    whole = analyse(table, day="day").cmax["400 mg"]
    assert analysis.cmax["400 mg"] * doubt.factor == pytest.approx(whole, rel=0.15)
