"""ECGs at the peak that are blank, untimed or coded otherwise must not leave a pass behind."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl
from tutorlib.errors import TutorlibError


@pytest.fixture
def study():
    """A simulated parallel study whose effect is 15 ms at 2 h, and nothing at other times."""
    rows = pd.MultiIndex.from_product([range(24), [0, 1, 2, 4, 8]], names=["ID", "HOUR"])
    data = rows.to_frame(index=False).astype({"HOUR": float})
    data["TRT"] = np.where(data["ID"] < 12, "Placebo", "X 10 mg")
    effect = 15 * ((data["ID"] >= 12) & (data["HOUR"] == 2))
    return data.assign(QTCF=400 + effect + np.random.default_rng(1).normal(0, 3, len(data)))


def by_time(data, **options):
    changes = tl.qtc_changes(
        data, subject="ID", treatment="TRT", time="HOUR", qtc="QTCF", **options
    )
    return tl.qtc_by_time(changes)


def as_adeg(data):
    names = {"ID": "USUBJID", "TRT": "TRTA", "HOUR": "NFRLT", "QTCF": "AVAL"}
    return data.rename(columns=names).assign(PARAMCD="QTCF", DTYPE="")


def adam_effect(adeg):
    return tl.qtc_by_time(tl.qtc_changes(tl.ecgs_from_adam(adeg))).verdict().estimate


def test_a_time_that_is_blank_in_every_arm_is_an_objection(study):
    assert by_time(study[study["HOUR"] != 2]).clears("X 10 mg")
    study.loc[study["HOUR"] == 2, "QTCF"] = np.nan
    assert "at 2 h" in by_time(study).verdict().objections[0]


def test_untimed_ecgs_are_refused_without_concentrations(study):
    study.loc[study["HOUR"] == 2, "HOUR"] = np.nan
    with pytest.raises(TutorlibError, match="no time in hours: 12"):
        by_time(study)
    assert by_time(study.fillna({"HOUR": 2})).verdict().estimate > 10


def test_a_time_with_only_averages_is_kept(study):
    adeg = as_adeg(study)
    adeg.loc[adeg["NFRLT"] == 2, "DTYPE"] = "AVERAGE"
    assert adam_effect(adeg) == pytest.approx(by_time(study).verdict().estimate)


def test_a_parameter_under_two_codes_is_refused(study):
    adeg = as_adeg(study)
    adeg.loc[adeg["NFRLT"] == 2, "PARAMCD"] = "QTCFAG"
    with pytest.raises(TutorlibError, match="24 records of QTCFAG"):
        adam_effect(adeg)
    assert adam_effect(adeg.assign(PARAMCD="QTCF")) > 10
    assert 2 not in set(tl.ecgs_from_adam(adeg, parameters={"qtc": "QTCF"})["time"])


def test_the_advice_does_not_pool_a_double_dummy_arm_with_placebo(study):
    study["TRT"] = study["TRT"].replace("X 10 mg", "Placebo + X 10 mg")
    with pytest.raises(TutorlibError, match=r"placebo=\['Placebo'\],"):
        by_time(study)
    assert by_time(study, placebo=["Placebo"]).verdict().estimate > 10


def with_metabolite(study):
    """The parent peaks at 1 h. Its metabolite peaks at 4 h, with an effect of 15 ms."""
    active = study["TRT"] != "Placebo"
    study["CONC"] = active * study["HOUR"].map({0: 0, 1: 100, 2: 70, 4: 30, 8: 10})
    study["M1"] = active * study["HOUR"].map({0: 0, 1: 10, 2: 30, 4: 100, 8: 30})
    noise = np.random.default_rng(2).normal(0, 2, len(study))
    return study.assign(QTCF=400 + 0.15 * study["M1"] + noise)


@pytest.mark.parametrize("metabolite", [None, "M1"])
@pytest.mark.parametrize("rows_on_drug", [True, False])
def test_no_concentration_clears_a_blank_time(study, metabolite, rows_on_drug):
    study, late = with_metabolite(study), study["HOUR"] == 4
    study.loc[late, "QTCF"] = np.nan
    kept = rows_on_drug | ~late | (study["TRT"] == "Placebo")
    verdict = by_time(study[kept], conc="CONC", metabolite=metabolite).verdict()
    assert verdict.conf_high < 10
    assert "with placebo at 4 h" in verdict.objections[0]


def test_a_time_with_only_blood_is_judged_by_its_concentrations(study):
    study = with_metabolite(study)
    ecgs = study.drop(columns=["CONC", "M1"]).query("HOUR != 4")
    options = {"samples": study.drop(columns="QTCF"), "conc": "CONC"}
    named = by_time(ecgs, metabolite="M1", **options).verdict()
    assert "metabolite's Cmax is 100" in named.objections[0]
    unnamed = by_time(ecgs, **options).verdict()
    assert unnamed.excluded
    assert "assumes that the effect peaks near a time with ECGs (1, 2, 8 h)" in repr(unnamed)


def test_the_line_does_not_pass_over_a_run_of_lost_ecgs():
    table = simulate("crossover", 1, effect=2).table

    def verdict(*lost):
        return analyse(table.assign(qt=table["qt"].mask(table["time"].isin(lost)))).verdict()

    assert verdict(6).excluded
    assert "no usable ECGs at 6, 8 h" in verdict(6, 8).objections[0]
    samples = table[["subject", "treatment", "time", "conc"]].drop_duplicates()
    ecgs = table.query("time not in (6, 8)").drop(columns="conc")
    assert analyse(ecgs, samples=samples).verdict().excluded


def test_an_arm_with_qt_and_rr_but_no_qtcf(study):
    adeg, arm = as_adeg(study), study["TRT"] != "Placebo"
    qt = adeg.assign(PARAMCD="QT", AVAL=0.9 * adeg["AVAL"])
    partial = pd.concat([adeg[~arm], qt, adeg.assign(PARAMCD="RR", AVAL=729)])
    assert adam_effect(partial) == pytest.approx(adam_effect(adeg))


@pytest.mark.parametrize("first", ["Day 1", "First dose"])
def test_a_visit_that_names_no_day(first):
    table = simulate("multiple doses", 1).table
    adeg, adpc = as_adam(table)
    adeg["AVISIT"] = np.where(adeg["APERDAY"] == 1, first, "Steady state")
    adeg = adeg.rename(columns={"APERDAY": "DOSEDAY"})
    with pytest.raises(TutorlibError, match=r"Steady state.*Name with day="):
        tl.ecgs_from_adam(adeg, adpc)
    found = analyse(tl.ecgs_from_adam(adeg, adpc, day="DOSEDAY")).effect()
    assert found.estimate == pytest.approx(analyse(table, day="day").effect().estimate)
    with pytest.raises(TutorlibError, match="later days of dosing are labelled as periods"):
        tl.qtc_changes(tl.ecgs_from_adam(adeg.assign(D=1), day="D", period="AVISIT"))


def test_times_in_words_or_minutes():
    table = simulate("parallel", 1, per_arm=4).table
    expected = tl.qtc_changes(table)[["time", "dqtc"]]
    words = table["time"].map(lambda h: {0: "Pre-dose", 0.5: "30 min", 1: "1"}.get(h, f"{h:g} H"))
    minutes = table.assign(time=60 * table["time"])
    with pytest.raises(TutorlibError, match="time_unit='min'"):
        tl.qtc_changes(minutes)
    with pytest.raises(TutorlibError, match="'Tmax', but time= needs"):
        tl.qtc_changes(table.assign(time=words.replace("3 H", "Tmax")))
    for found in (
        tl.qtc_changes(table.assign(time=words)),
        tl.qtc_changes(minutes, time_unit="min"),
    ):
        pd.testing.assert_frame_equal(found[["time", "dqtc"]], expected)


@pytest.mark.parametrize(("lacking", "passes"), [("100 mg", True), ("400 mg", False)])
def test_a_higher_dose_answers_for_a_time_that_a_lower_one_never_had(lacking, passes):
    table = simulate("crossover", 1, 0).table.query("treatment != @lacking or time != 12")
    verdict = tl.qtc_by_time(tl.qtc_changes(table)).verdict()
    assert verdict.excluded == passes
    assert passes or "at 12 h. Add those ECGs" in verdict.objections[0]


def test_a_steady_state_with_no_placebo_beside_it_does_not_pass():
    table = simulate("multiple doses", 1, 0).table
    table["conc"] *= np.where(table["day"] > 1, 2, 1)
    assert analyse(table, day="day").verdict().excluded
    verdict = analyse(table.query("treatment != 'Placebo' or day == 1"), day="day").verdict()
    assert "no placebo ECGs at the times near Cmax" in verdict.objections[0]
    assert "Placebo has no ECGs at 144, 144.5" in verdict.cautions[0]


@pytest.mark.parametrize("option", ["missing_baseline", "carry_over"])
def test_an_extreme_qtc_in_a_dropped_period_is_still_named(option):
    table = simulate("parallel", 1, 0).table
    before = table.eval("subject == 30 and time == 0")
    table.loc[table.eval("subject == 30 and time == 3"), "qt"] = 540
    table = (
        table.assign(conc=table["conc"] + 100 * before)
        if option == "carry_over"
        else table[~before]
    )
    finding = analyse(table, **{option: "drop"}).findings["outliers"]
    assert finding.status == "look" and "subject 30 on 400 mg" in finding.finding


@pytest.mark.parametrize(("due", "taken"), [(3, 3.25), (24, 48)])
@pytest.mark.parametrize("treatment", ["Placebo", "400 mg"])
def test_one_late_ecg_makes_nobody_else_miss_a_time(treatment, due, taken):
    table = simulate("crossover", 1, 0).table
    table.loc[table.eval("subject == 1 and time == @due and treatment == @treatment"), "time"] = (
        taken
    )
    changes = tl.qtc_changes(table)
    for verdict in (tl.concentration_qtc(changes).verdict(), tl.qtc_by_time(changes).verdict()):
        assert verdict.excluded and not verdict.cautions


def test_a_day_after_the_last_dose_that_placebo_lacks_comes_with_advice_that_works():
    table = simulate("multiple doses", 1, 0, days=(1, 7, 8), per_arm=40).table
    table = table.query("day < 8 or treatment != 'Placebo'")
    whole, cut = (tl.qtc_changes(each, day="day") for each in (table, table.query("day < 8")))
    assert "take them out of every arm" in tl.qtc_by_time(whole).verdict().objections[0]
    assert tl.qtc_by_time(cut).verdict().excluded


def test_samples_timed_by_the_clock_are_refused():
    table = simulate("parallel", 1, 0).table
    samples = table[["subject", "time", "conc"]].drop_duplicates()
    late = np.random.default_rng(0).integers(0, 4, len(samples)) / 60 * (samples["time"] > 0)
    with pytest.raises(TutorlibError, match="a few minutes from ECGs.*nominal"):
        analyse(table.drop(columns="conc"), samples=samples.assign(time=samples["time"] + late))
    one_late = samples["time"] + 0.05 * (samples.index == samples.index[-3])
    verdict = analyse(table.drop(columns="conc"), samples=samples.assign(time=one_late)).verdict()
    assert verdict.excluded and "(subject 42 on 400 mg; at 8 h)" in repr(verdict)


def test_a_time_that_one_subject_has_is_not_among_a_controls_tests():
    table = simulate("crossover", 1).table
    table.loc[table.eval("subject == 1 and time == 2"), "time"] = 2.1
    control = tl.qtc_by_time(tl.qtc_changes(table), positive_control="400 mg").assay_sensitivity
    assert "tested (9)" in control.reason
