"""Concentrations in a table of their own, and ADaM's tables."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl

TABLE = simulate("crossover", 1).table
ECGS, SAMPLES = TABLE.drop(columns="conc"), TABLE.drop(columns=["qt", "rr"]).drop_duplicates()


def result(analysis):
    return pytest.approx((analysis.cmax.max(), analysis.effect().conf_high))


def from_adam(adeg, adpc, **options):
    analysis = analyse(tl.ecgs_from_adam(adeg, adpc, **options))
    return analysis.cmax.max(), analysis.effect().conf_high


def test_unmatched_and_repeated_records_are_counted_and_named():
    stranger = SAMPLES.tail(1).assign(subject=99)
    samples = pd.concat([SAMPLES.iloc[:-1], SAMPLES.iloc[[-2]], stranger])
    text = repr(analyse(ECGS, samples=samples).verdict())
    assert "given twice, and used once: 1 (subject, treatment, time: 20, 400 mg, 12)" in text
    assert "no ECG at their time: 1 (subject, treatment, time: 99, 400 mg, 24)" in text
    assert "ECGs but no sample: 1 (subject, treatment, time: 20, 400 mg, 24)" in text


def test_a_sample_with_no_ecg_still_counts_towards_cmax():
    analysis = analyse(ECGS[~ECGS["time"].isin([2, 3, 4])], samples=SAMPLES)
    assert analysis.cmax.max() == pytest.approx(analyse(TABLE).cmax.max())
    assert analysis.verdict().conf_high > 0


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (pd.concat([SAMPLES, SAMPLES.tail(1).assign(conc=1)]), r"different value: 1 .*20, 400 mg"),
        (SAMPLES.query("treatment == '400 mg'").drop(columns="treatment"), "column 'treatment'"),
        (SAMPLES.assign(subject="S" + SAMPLES["subject"].astype(str)), "No sample matches"),
    ],
)
def test_samples_that_cannot_be_matched_are_refused(samples, message):
    with pytest.raises(tl.TutorlibError, match=message):
        tl.qtc_changes(ECGS, samples=samples)


@pytest.fixture(scope="module")
def adam():
    table = simulate("multiple-dose crossover", 1).table
    return *as_adam(table), result(analyse(table, day="day"))


def test_adam_gives_the_same_analysis(adam):
    adeg, adpc, expected = adam
    assert from_adam(adeg.sample(frac=1, random_state=1), adpc) == expected
    assert from_adam(adeg.rename(columns=str.lower), adpc) == expected
    assert from_adam(pd.concat([adeg.assign(BASETYPE=kind) for kind in "AB"]), adpc) == expected
    hours = adeg["NRRLT"].map("{:g} h post-dose".format).replace("0 h post-dose", "Pre-dose")
    worded = adeg.assign(ATPT=hours, AVISIT="Day " + adeg["APERDAY"].astype(str))
    assert from_adam(worded.drop(columns=["NRRLT", "APERDAY"]), adpc) == expected


def test_periods_whose_hours_run_on(adam):
    adeg, adpc, expected = adam
    adeg = adeg.assign(APERIOD=1 + (adeg["USUBJID"] + (adeg["TRTA"] == "Placebo")) % 2)
    second = adpc["USUBJID"] % 2
    adpc = adpc.assign(
        APERIOD=1 + second, NFRLT=adpc["NFRLT"] + 336 * second, NRRLT=adpc["NFRLT"] % 96
    )
    assert from_adam(adeg, adpc.drop(columns="TRTA")) == expected


def test_only_the_drugs_own_plasma_samples_are_used(adam):
    adeg, adpc, expected = adam
    plasma = adpc.assign(PCSPEC="PLASMA")
    others = ({"PCSPEC": "URINE"}, {"PARAMCD": "DOSE"}, {"DTYPE": "COPY"}, {"PARAMCD": "M1"})
    adpc = pd.concat(
        [plasma, *(plasma.assign(AVAL=np.sqrt(plasma["AVAL"]), **each) for each in others)]
    )
    with pytest.raises(tl.TutorlibError, match="analyte="):
        tl.ecgs_from_adam(adeg, adpc)
    assert from_adam(adeg, adpc, analyte="ABC") == expected
    parent = tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc, analyte="ABC"))
    verdict = repr(tl.concentration_qtc(parent).verdict())
    assert "Analytes of ADPC left out: 1 (M1)" in verdict
    assert f"ADPC records of other specimens: {len(plasma)} (URINE)" in verdict
    both = tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc, metabolite="M1"))
    np.testing.assert_allclose(both["metabolite"] ** 2, both["conc"])


def test_a_result_below_quantification_needs_a_rule(adam):
    adeg, adpc, _ = adam
    last = adpc.index == adpc.index[-1]
    adpc = adpc.assign(AVAL=adpc["AVAL"].mask(last), PCSTRESC=np.where(last, "<2", ""))
    with pytest.raises(tl.TutorlibError, match="blq="):
        tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc))
    assert tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc), blq="half")["conc"].iloc[-1] == 1


def test_the_files_qtcf_is_used_unless_another_correction_is_asked_for(adam):
    adeg, *_ = adam
    own = adeg.query("PARAMCD == 'QT'").assign(PARAMCD="QTCF", AVAL=400.0)
    ecgs = tl.ecgs_from_adam(pd.concat([adeg, own]))
    assert (tl.qtc_changes(ecgs, design="crossover")["qtc"] == 400).all()
    assert tl.qtc_changes(ecgs, correction="bazett").attrs["exponent"] == 0.5


def test_doses_under_one_label_are_asked_about():
    adeg, adpc = as_adam(simulate("multiple doses", 1).table)
    one_label = {"100 mg": "ABC", "400 mg": "ABC"}
    pooled = adpc.assign(DOSEA=adpc["TRTA"].str[:3].astype(int)).replace(one_label)
    ecgs = tl.ecgs_from_adam(adeg.replace(one_label), pooled)
    with pytest.raises(tl.TutorlibError, match="dose='DOSEA'"):
        tl.qtc_changes(ecgs)
    assert from_adam(adeg, adpc) == result(analyse(ecgs, dose="DOSEA"))


def test_intervals_in_seconds_are_converted_as_avalu_says(adam):
    adeg, adpc, expected = adam
    is_rr = adeg["PARAMCD"] == "RR"
    mixed = adeg.assign(
        AVAL=adeg["AVAL"].mask(is_rr, adeg["AVAL"] / 1000), AVALU=np.where(is_rr, "sec", "msec")
    )
    assert from_adam(mixed, adpc) == expected


def test_the_baseline_days_last_hour_is_matched_though_it_is_just_before_the_dose():
    study = simulate("baseline day", 1)
    table = study.table[study.table["time"] > 0].replace({"time": {24: 23}})
    adeg, adpc = as_adam(table)
    adeg["NFRLT"] = adeg.pop("NRRLT") + 24 * (adeg["APERDAY"] - (adeg.pop("APERDAY") > 0))
    found = analyse(tl.ecgs_from_adam(adeg, adpc), baseline_day=-1)
    assert {23, 167} <= set(found.data["time"])
    assert (found.cmax.max(), found.effect().conf_high) == result(analyse(table, **study.options))


def test_a_visit_called_baseline_comes_before_the_first_dose():
    adeg, adpc = as_adam(simulate("multiple doses", 1).table)
    visit = "Day " + adeg["APERDAY"].astype(str)
    visit = visit.mask((adeg["APERDAY"] == 1) & (adeg["NRRLT"] == 0), "Baseline")
    named = adeg.drop(columns="APERDAY").assign(AVISIT=visit)
    assert from_adam(named, adpc) == pytest.approx(from_adam(adeg, adpc))


@pytest.mark.parametrize("written", [">ULOQ", "> 800", "ALQ", "Above the limit"])
@pytest.mark.parametrize("value", [np.nan, 800])
def test_a_result_above_quantification_is_refused(adam, written, value):
    adeg, adpc, _ = adam
    peak = adpc["AVAL"] == adpc["AVAL"].max()
    adpc = adpc.assign(AVAL=adpc["AVAL"].mask(peak, value), AVALC=np.where(peak, written, ""))
    with pytest.raises(tl.TutorlibError, match="upper limit"):
        tl.qtc_changes(tl.ecgs_from_adam(adeg, adpc))


@pytest.mark.parametrize("day", [-1, 1])
def test_the_hour_before_the_dose_is_the_baseline_for_24_h(day):
    table = simulate("baseline day", 1).table.query("day > 0 or time < 24")
    table = table[(table["time"] > 0) | (table["day"] == day)]
    exact, early = (
        tl.qtc_changes(each, day="day", baseline_day=-1)
        for each in (table, table.assign(time=table["time"].mask(table["time"] == 0, -0.25)))
    )
    assert 24 in set(early["time"]) and early["dqtc"].notna().all()
    np.testing.assert_allclose(early["dqtc"], exact["dqtc"])


def test_each_treatment_may_have_its_own_analyte(adam):
    adeg, adpc, expected = adam
    adpc = adpc.assign(PARAMCD=np.where(adpc["USUBJID"] % 2, "ABC", "OTHER"))
    assert from_adam(adeg, adpc, analyte=["ABC", "other"]) == expected


@pytest.mark.parametrize("dose_day", [0, 1])
@pytest.mark.parametrize("counts_on", ["ecgs", "samples"])
def test_only_one_table_may_count_its_hours_from_the_first_dose(counts_on, dose_day):
    table = simulate("multiple doses", 1).table
    table["day"] += dose_day - 1
    samples = table[["subject", "day", "time", "conc"]].drop_duplicates()
    both = {"ecgs": table.drop(columns="conc"), "samples": samples}
    both[counts_on]["time"] += 24 * (both[counts_on]["day"] - dose_day)
    options = {"day": "day", "dose_day": dose_day}
    found = tl.qtc_changes(both["ecgs"], samples=both["samples"], **options)
    kept = ["id", "time", "conc", "dqtc"]
    assert found[kept].equals(tl.qtc_changes(table, **options)[kept])


def test_a_sample_is_counted_once_however_many_ecgs_share_it():
    table = simulate("parallel", 1).table.assign(unit="ng/mL")
    last = (table["subject"] > 38) & (table["time"] == 24)
    other = (table["subject"] == 30) & table["time"].isin([2, 3])
    table.loc[other, "unit"], table.loc[other, "conc"] = "ug/mL", table["conc"][other] / 1000
    table["conc"] = table["conc"].astype(object).mask(last, "BLQ")
    notes = " ".join(tl.qtc_changes(table, blq="zero", conc_unit="unit").notes)
    assert "set to zero: 4." in notes and "converted to ng/mL: 2." in notes


def test_a_time_with_only_a_sample_is_no_lost_time_point():
    table = simulate("parallel", 1).table
    samples = table[["subject", "time", "conc"]].drop_duplicates()
    later = samples.query("time == 24").assign(time=48, conc=lambda own: own["conc"] / 6)
    changes = tl.qtc_changes(table.drop(columns="conc"), samples=pd.concat([samples, later]))
    analysis = tl.concentration_qtc(changes)
    said = " ".join([*changes.notes, *analysis.notes, *analysis.basis])
    assert "378 of the 378 time points" in said and "Samples with no ECG at their time: 42" in said
    assert "Time points left out" not in said and "Time points with no" not in said
