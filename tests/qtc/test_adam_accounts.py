"""No record of ADEG after the dose is lost, pooled or moved without a word."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl


def tables(design="multiple doses"):
    """Simulated, with a true effect of 14 ms and no derived records."""
    adeg, adpc = as_adam(simulate(design, 0, 14).table)
    return adeg[adeg["DTYPE"].isna()].assign(DTYPE=""), adpc


def changed(adeg, rows, **values):
    return adeg.assign(**{name: adeg[name].mask(rows, value) for name, value in values.items()})


def test_a_first_day_called_baseline_is_asked_about_and_the_advice_works():
    adeg = tables()[0]
    visits = adeg.rename(columns={"APERDAY": "ADY"})
    visits["AVISIT"] = visits["ADY"].map({1: "Baseline", 7: "Day 7"})
    with pytest.raises(tl.TutorlibError, match=r"which day these visits were: Baseline\..*ADY"):
        tl.ecgs_from_adam(visits)
    pd.testing.assert_frame_equal(tl.ecgs_from_adam(visits, day="ADY"), tl.ecgs_from_adam(adeg))


@pytest.mark.parametrize("rows", ["TRTA == '400 mg'", "1 <= NRRLT <= 4"])
@pytest.mark.parametrize("name, value", [("DTYPE", "MEDIAN"), ("PARAMCD", "EGQT")])
def test_a_dose_or_a_peak_in_other_records_is_refused(rows, name, value):
    adeg = tables()[0]
    other = changed(adeg, adeg.eval(rows) & (adeg["PARAMCD"] == "QT"), **{name: value})
    with pytest.raises(tl.TutorlibError, match=f"not the QT in use: ADEG has .*{value}"):
        tl.ecgs_from_adam(other)


@pytest.mark.parametrize("kind", ["AVERAGE", "AVG", "MEAN"])
def test_times_with_only_averages_are_used(kind):
    adeg = tables()[0]
    found = tl.ecgs_from_adam(changed(adeg, adeg["NRRLT"].between(1, 4), DTYPE=kind))
    pd.testing.assert_frame_equal(found, tl.ecgs_from_adam(adeg))


def test_a_few_imputed_times_are_counted_in_the_verdict():
    adeg = tables()[0]
    adeg = changed(adeg, adeg.eval("USUBJID == 25 and APERDAY == 7"), DTYPE="LOCF")
    verdict = tl.qtc_by_time(tl.qtc_changes(tl.ecgs_from_adam(adeg))).verdict()
    assert "only derived records or other parameters: 10 (QT with DTYPE LOCF" in repr(verdict)


def test_times_from_two_doses_in_a_day_are_not_replicates():
    adeg = tables()[0].query("APERDAY == 1")
    evening = adeg["NRRLT"] >= 8
    twice = adeg.assign(
        HOURS=adeg["NRRLT"],
        NRRLT=adeg["NRRLT"] - 6 * evening,
        ATPTREF=evening.map({False: "Morning dose", True: "Evening dose"}),
    )
    with pytest.raises(tl.TutorlibError, match="different moments: Morning dose, Evening dose"):
        tl.ecgs_from_adam(twice)
    assert tl.ecgs_from_adam(twice, time="HOURS")["time"].equals(tl.ecgs_from_adam(adeg)["time"])


def test_labels_that_differ_in_their_remarks_are_not_replicates():
    table = simulate("parallel", 0).table
    labels = (table["time"].astype(str) + " h (AM)").replace("12.0 h (AM)", "2.0 h (PM)")
    with pytest.raises(tl.TutorlibError, match=r"both '2.0 h \(AM\)' and '2.0 h \(PM\)'"):
        tl.qtc_changes(table.assign(time=labels))


@pytest.mark.parametrize("before", ["PRE", "Prior to dose", "Before dosing"])
def test_other_words_for_the_times_are_read(before):
    adeg = tables()[0]
    words = (adeg["NRRLT"].astype(str) + " h after dosing (+/- 5 min)").mask(
        adeg["NRRLT"] == 0, before
    )
    found = tl.ecgs_from_adam(adeg.drop(columns="NRRLT").assign(ATPT=words))
    pd.testing.assert_frame_equal(found, tl.ecgs_from_adam(adeg))


def test_a_baseline_that_cannot_be_read_is_named():
    adeg = tables()[0]
    words = (adeg["NRRLT"].astype(str) + " h").mask(adeg["NRRLT"] == 0, "Trough")
    with pytest.raises(tl.TutorlibError, match="ATPT has 'Trough', which give no time"):
        tl.ecgs_from_adam(adeg.drop(columns="NRRLT").assign(ATPT=words))


def test_a_sample_on_the_day_before_moves_no_time():
    adeg, adpc = tables("baseline day")
    early = adpc[adpc["NFRLT"] == -24].assign(NFRLT=-24.5)
    found = (
        tl.qtc_changes(tl.ecgs_from_adam(adeg, each), baseline_day=-1)["time"]
        for each in (adpc, pd.concat([adpc, early]))
    )
    pd.testing.assert_series_equal(*found)


def test_samples_timed_from_their_own_analytes_dose_are_refused_and_the_advice_works():
    adeg, adpc = tables()
    adeg = adeg.assign(
        AVISIT="Day " + adeg["APERDAY"].astype(str), ATPT=adeg["NRRLT"].astype(str) + " h"
    )
    late = adpc["NFRLT"] > 24
    hours = adpc["NFRLT"] - 144 * late
    adpc = adpc.assign(
        AVISIT=late.map({False: "Day 1", True: "Day 7"}), ATPT=hours.astype(str) + " h"
    )
    own = adpc.assign(NFRLT=hours)[late]
    with pytest.raises(tl.TutorlibError, match=r"DAY 7, 0.5 H is 0.5 h .* 144.5 h in ADEG.*'ATPT'"):
        tl.ecgs_from_adam(adeg, own)
    expected = tl.ecgs_from_adam(adeg, adpc[late])
    pd.testing.assert_frame_equal(tl.ecgs_from_adam(adeg, own, time="ATPT"), expected)


def test_a_baseline_days_last_time_on_its_calendar_day_is_asked_about():
    table = simulate("baseline day", 0).table
    calendar = table["day"].mask(table["time"] == 24, table["day"].map({-1: 1, 1: 2, 7: 8}))
    with pytest.raises(tl.TutorlibError, match="the first lacks 24 h.*calendar days"):
        tl.qtc_changes(table.assign(day=calendar), day="day", baseline_day=-1)


def test_a_list_of_columns_is_refused():
    with pytest.raises(tl.TutorlibError, match="dose= takes one column"):
        tl.qtc_changes(simulate("parallel", 0).table, dose=["dose", "part"])


def test_the_verdict_names_the_files_own_parameter():
    adeg, adpc = tables()
    adeg = adeg.query("PARAMCD == 'QT'").assign(PARAMCD="QTCFAG")
    changes = tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc))
    assert "taken from ADEG's QTCFAG." in repr(tl.concentration_qtc(changes).verdict())


def test_text_that_pandas_left_as_bytes_is_named_as_such():
    adeg = tables()[0]
    with pytest.raises(tl.TutorlibError, match="'TRTA' holds bytes.*read_table"):
        tl.ecgs_from_adam(adeg.assign(TRTA=adeg["TRTA"].str.encode("ascii")))


def test_a_metabolite_is_converted_from_its_own_unit_and_not_its_rows():
    adeg, adpc = tables()
    metabolite = adpc.assign(PARAMCD="M1", AVAL=1000 * adpc["AVAL"] ** 0.5, AVALU="pg/mL")
    adpc = changed(adpc, adpc["USUBJID"] % 5 == 0, AVAL=adpc["AVAL"] / 1000, AVALU="ug/mL")
    changes = tl.qtc_changes(
        tl.ecgs_from_adam(adeg, pd.concat([adpc, metabolite]), metabolite="M1")
    )
    assert list(changes["metabolite"] ** 2) == pytest.approx(list(changes["conc"]))
    assert "The metabolite is converted from pg/mL to ng/mL." in changes.notes


@pytest.mark.parametrize("first", [0, 2])
def test_a_first_dose_on_another_day(first):
    table, options, *_ = simulate("baseline day", 1)
    days = table["day"].replace(-1, 0) + first - 1
    adeg, adpc = as_adam(table.assign(day=days))
    ecgs = tl.ecgs_from_adam(
        adeg, adpc.assign(APERDAY=days, NRRLT=table["time"]).drop(columns="NFRLT")
    )
    found = tl.concentration_qtc(tl.qtc_changes(ecgs, baseline_day=first - 1, dose_day=first))
    assert found.effect().conf_high == pytest.approx(analyse(table, **options).effect().conf_high)
    assert found.rows["time"].max() == 168


@pytest.mark.parametrize("mark", [{"AVISIT": "Baseline"}, {"ABLFL": "Y"}])
def test_a_baseline_record_needs_no_time(mark):
    adeg, adpc = as_adam(simulate("multiple doses", 1).table)
    is_baseline = (adeg["APERDAY"] == 1) & (adeg["NRRLT"] == 0)
    untimed = adeg[is_baseline].assign(NRRLT=np.nan, **mark)
    wrong = untimed.assign(AVAL=untimed["AVAL"] - 20)  # the timed ones come first
    expected, *found = (
        tl.qtc_changes(tl.ecgs_from_adam(pd.concat(parts), adpc))["dqtc"].mean()
        for parts in ([adeg], [untimed, adeg[~is_baseline]], [adeg, wrong])
    )
    assert found == pytest.approx([expected] * 2)


def test_a_later_days_trough_cannot_be_named_as_the_baseline():
    table = simulate("multiple doses", 1).table.query("day == 7").drop(columns=["conc", "day"])
    with pytest.raises(tl.TutorlibError, match="baseline at 144 h is after the dose"):
        tl.qtc_changes(table.assign(time=table["time"] + 144), baseline_time=144, time_unit="h")


def test_the_next_periods_baseline_is_not_taken_for_this_ones():
    adeg, _ = as_adam(simulate("multiple-dose crossover", 1, days=(1, 2)).table.query("day == 1"))
    period = 1 + (adeg["TRTA"] == "Placebo")
    adeg = adeg.assign(APERIOD=period, ADY=7 * period - 6)
    assert len(tl.ecgs_from_adam(adeg)) == 16 * 2 * 10 * 3
    adeg.loc[adeg["NRRLT"] == 0, ["APERIOD", "TRTA"]] = 1, "400 mg"
    with pytest.raises(tl.TutorlibError, match="before the dose have a later ADY"):
        tl.ecgs_from_adam(adeg.query("NRRLT > 0 or ADY == 8"))


def test_a_day_may_have_a_dash_for_its_minus():
    table = simulate("baseline day", 1).table
    adeg = as_adam(table)[0]
    adeg["AVISIT"] = "Day " + adeg.pop("APERDAY").astype(str).str.replace("-", "–")
    assert sorted(tl.ecgs_from_adam(adeg)["day"].unique()) == [-1, 1, 7]
    dashed = table.assign(day=table["day"].astype(str).str.replace("-", "–"))
    assert len(tl.qtc_changes(dashed, day="day", baseline_day=-1)) == 36 * 19


def test_a_subject_with_drug_in_adpc_is_not_placebo_in_adeg():
    adeg, adpc = tables()
    adeg.loc[adeg["USUBJID"] == 25, "TRTA"] = "Placebo"
    with pytest.raises(tl.TutorlibError, match="25. .* on 400 mg and ECGs on Placebo"):
        tl.ecgs_from_adam(adeg, adpc)


def test_a_verdict_says_when_qtcf_was_worked_out():
    adeg, adpc = tables()
    given = adeg.query("PARAMCD == 'QT' and TRTA == 'Placebo'").assign(PARAMCD="QTCF")
    given["AVAL"] /= np.cbrt(
        adeg.query("PARAMCD == 'RR' and TRTA == 'Placebo'")["AVAL"].values / 1e3
    )
    verdict = analyse(tl.ecgs_from_adam(pd.concat([adeg, given]), adpc)).verdict()
    assert "QTCF, or is worked out from QT where that is missing" in repr(verdict)
