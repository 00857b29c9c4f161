"""The by-time-point analysis, a positive control, and a metabolite."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, milligrams, simulate
from scipy.stats import ttest_rel

import tutorlib as tl


def by_time(table):
    return tl.qtc_by_time(tl.qtc_changes(table.drop(columns="conc")))


@pytest.mark.parametrize(("effect", "excluded"), [(0, True), (10, False)])
def test_by_time_needs_every_paired_limit_below_ten(effect, excluded):
    analysis = by_time(simulate("crossover", 1, effect=effect).table)
    wide = analysis.selection.rows.pivot(index="id", columns=["treatment", "time"], values="dqtc")
    limits = [
        ttest_rel(wide[dose], wide["Placebo"]).confidence_interval(0.9).high
        for dose in ("100 mg", "400 mg")
    ]
    assert analysis.verdict().conf_high == pytest.approx(np.max(limits))
    assert analysis.verdict().excluded == excluded


def test_by_time_gives_no_pass_without_the_peak():
    table = simulate("crossover", 1, effect=0).table
    verdict = by_time(table.query("treatment != '400 mg' or time != 3")).verdict()
    assert verdict.conf_high < 10 and not verdict.excluded and "at 3 h" in repr(verdict)


def test_the_concentration_model_points_to_by_time():
    with pytest.raises(tl.TutorlibError, match="qtc_by_time"):
        tl.concentration_qtc(tl.qtc_changes(simulate("parallel", 1).table.drop(columns="conc")))


@pytest.mark.parametrize("assayed", [True, False])
@pytest.mark.parametrize(("effect", "shown"), [(13, True), (3, False)])
def test_a_pass_needs_the_positive_control_to_be_found(effect, shown, assayed):
    table = simulate("crossover", 1, effect=effect, per_arm=30).table.replace("400 mg", "Moxi")
    if not assayed:
        table["conc"] = table["conc"].mask(table["treatment"] == "Moxi")
    for method in (tl.concentration_qtc, tl.qtc_by_time):
        analysis = method(tl.qtc_changes(table), positive_control="Moxi")
        verdict = analysis.verdict()
        assert verdict.conf_high < 10
        assert analysis.assay_sensitivity.shown == verdict.excluded == shown
        assert analysis.assay_sensitivity.headline in repr(verdict)


def test_the_controls_times_share_the_error_rate():
    changes = tl.qtc_changes(simulate("crossover", 1).table)
    found = tl.concentration_qtc(changes, positive_control="400 mg", control_times=[2, 3])
    wide = changes.pivot(index="id", columns=["treatment", "time"], values="dqtc")
    test = ttest_rel(wide["400 mg"][[2, 3]], wide["Placebo"][[2, 3]])
    assert found.assay_sensitivity.conf_low == pytest.approx(
        test.confidence_interval(0.95).low.max()
    )


def test_a_control_given_on_the_last_day_is_not_tested_on_the_first():
    table = simulate("multiple doses", 1, effect=14).table
    table["conc"] *= (table["treatment"] != "400 mg") | (table["day"] == 7)
    changes = tl.qtc_changes(table.replace("400 mg", "Control"), day="day")
    with pytest.raises(tl.TutorlibError, match="first appears in the samples at 144 h"):
        tl.qtc_by_time(changes, positive_control="Control", control_times=[2, 3])
    later = tl.qtc_by_time(changes, positive_control="Control", control_times=[146, 147])
    assert later.assay_sensitivity.shown


def test_a_metabolites_effect_is_read_at_its_own_peak(tmp_path):
    table = simulate("crossover", 1, effect=0, per_arm=40).table
    peak = table.groupby(["subject", "treatment"])["conc"].transform("max")
    table["m1"] = peak * (table["time"] / 8) ** 2 * np.exp(2 - table["time"] / 4)  # peaks at 8 h
    top = table.query("treatment == '400 mg'").groupby("subject")["m1"].max()
    table["qt"] += 12 * table["m1"] / np.exp(np.log(top).mean()) * np.cbrt(table["rr"] / 1000)
    analysis = tl.concentration_qtc(tl.qtc_changes(table, metabolite="m1"))
    verdict = analysis.verdict()
    assert verdict.conf_low < 12 < verdict.conf_high < verdict.conf_low + 5
    assert analysis.effect().estimate == pytest.approx(verdict.estimate)
    assert "metabolite at" in tl.report(analysis, tmp_path / "a.html").read_text(encoding="utf-8")
    assert not tl.concentration_qtc(tl.qtc_changes(table)).verdict().excluded


def test_single_and_multiple_doses_share_a_pooled_placebo():
    single = simulate("ascending doses", 1, effect=3).table.assign(day=1)
    multiple = simulate("multiple doses", 2, effect=4).table
    multiple = multiple.assign(
        subject=multiple["subject"] + 100, treatment=multiple["treatment"] + " QD"
    )
    analysis = tl.concentration_qtc(tl.qtc_changes(pd.concat([single, multiple]), day="day"))
    assert len(analysis.cmax) == 7 and analysis.cmax.idxmax() == "400 mg QD"
    assert analysis.data.query("active == 0")["id"].nunique() == 20
    assert analysis.verdict().excluded


@pytest.mark.parametrize("label", ["PBO", "0 mg"])
def test_a_second_placebo_is_not_taken_for_a_dose(label):
    table = simulate("parallel", 1).table
    table.loc[table["subject"] < 5, "treatment"] = label
    with pytest.raises(tl.TutorlibError, match=f"is '{label}' a placebo"):
        analyse(table)


def test_a_pass_says_that_a_column_of_baselines_is_taken_on_trust():
    table = simulate("multiple doses", 1, effect=0).table.query("day == 7")
    table = table.assign(qtc=table["qt"] / (table["rr"] / 1000) ** (1 / 3))
    trough = table.query("time == 0").groupby("subject")["qtc"].mean().rename("BL")
    table = table.query("time > 0").join(trough, on="subject").drop(columns="qt")
    verdict = analyse(table, qtc="qtc", baseline="BL", day="day").verdict()
    assert "column 'BL' is from before the first dose" in repr(verdict)


def test_doses_without_concentrations_are_listed_by_size():
    table = simulate("ascending doses", 1).table.drop(columns="conc")
    listed = tl.qtc_by_time(tl.qtc_changes(table)).effects()["treatment"]
    assert list(listed) == ["25 mg", "50 mg", "100 mg", "200 mg", "400 mg"]


def test_a_rising_dose_is_told_to_take_its_highest_label():
    table = simulate("multiple doses", 1).table
    mg = milligrams(table)
    rising = table.assign(treatment=np.where(mg, "X", "Placebo"), dose=mg / (1 + (table.day == 1)))
    with pytest.raises(tl.TutorlibError, match="give all the days its highest"):
        analyse(rising, day="day", dose="dose")
    relabelled = analyse(rising.assign(dose=mg), day="day", dose="dose")
    assert relabelled.effect().conf_high == pytest.approx(
        analyse(table, day="day").effect().conf_high
    )


def test_times_may_have_a_decimal_comma():
    table = simulate("parallel", 1).table
    written = table.assign(time=[f"{hours:g} h".replace(".", ",") for hours in table["time"]])
    assert tl.qtc_changes(written)["time"].equals(tl.qtc_changes(table)["time"])


def test_subjects_who_left_before_the_dose_are_named():
    table = simulate("parallel", 1).table
    verdict = analyse(table[(table["subject"] < 41) | (table["time"] == 0)]).verdict()
    assert "Periods with no ECG after the dose: 2 (subject 41, 42 on 400 mg)" in repr(verdict)


def test_a_nested_control_is_not_taken_for_placebo():
    table = simulate("multiple doses", 1, 0, on_placebo=40).table
    first = (table["treatment"] == "Placebo") & (table["subject"] % 2 == 0)
    second = (table["treatment"] == "Placebo") & ~first
    dosed = ((first & (table["day"] == 1)) | (second & (table["day"] == 7))) & (table["time"] > 0)
    without_control = analyse(table[~first & (table["day"] == 1)], day="day").effect()
    table["qt"] += 14 * dosed
    arms = ["Moxifloxacin/Placebo", "Placebo/Moxifloxacin"]
    table["treatment"] = table["treatment"].mask(first, arms[0]).mask(second, arms[1])
    with pytest.raises(tl.TutorlibError, match="nested in the placebo group"):
        tl.qtc_changes(table, day="day", placebo=arms)
    advised = table[~(second & (table["day"] == 7))]
    advised = advised.replace(dict(zip(arms, ["Moxifloxacin", "Placebo"], strict=True)))
    changes = tl.qtc_changes(advised[advised["day"] == 1], day="day")
    analysis = tl.concentration_qtc(changes, positive_control="Moxifloxacin", control_times=[2, 3])
    assert analysis.assay_sensitivity.shown
    assert analysis.effect().estimate == pytest.approx(without_control.estimate)


def test_a_run_in_day_may_be_labelled_placebo_and_samples_may_spell_days_otherwise():
    study = simulate("baseline day", 1)
    table = study.table
    samples = table.query("day > 0")[["subject", "day", "time", "conc"]].drop_duplicates()
    written = table.drop(columns="conc").assign(
        treatment=table["treatment"].where(table["day"] > 0, "Placebo"),
        day=table["day"].map({-1: "DAY -1 (Baseline)", 1: "Day 1", 7: "Day 7"}),
    )
    verdict = analyse(written, samples=samples, **study.options).verdict()
    assert repr(verdict) == repr(analyse(table, **study.options).verdict())


def test_a_report_by_time_gives_the_day_of_each_later_time(tmp_path):
    changes = tl.qtc_changes(simulate("multiple doses", 1).table, day="day")
    page = tl.report(tl.qtc_by_time(changes), tmp_path / "a.html").read_text("utf-8")
    assert ">146 h (2 h into day 7)<" in page
