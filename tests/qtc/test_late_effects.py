"""An effect that outlasts the drug, with or without a metabolite to explain it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, simulate

import tutorlib as tl
from tutorlib.qtc.record import Doubt, joint_factor


def crossover(seed, effect):
    """Simulated. The drug peaks at once and M1 at 3 h; `effect` gives the ms for each row."""
    table = simulate("crossover", seed, 0, doses=(400,), per_arm=36).table
    own = table.groupby(["subject", "treatment"])["conc"].transform("max") * (table["time"] > 0)
    table["conc"] = own * np.exp(-0.3 * table["time"])
    table["M1"] = own * table["time"] / 3 * np.exp(1 - table["time"] / 3)
    return table.assign(qt=table["qt"] + (own > 0) * effect(table) * np.cbrt(table["rr"] / 1000))


@pytest.mark.parametrize("metabolite", [None, "M1"])
@pytest.mark.parametrize("seed", range(4))
def test_an_effect_that_peaks_a_day_later_does_not_pass(seed, metabolite):
    table = crossover(seed, lambda rows: 13 * np.sin(rows["time"] / 24 * np.pi / 2))
    analysis = analyse(table, metabolite=metabolite)
    assert not analysis.verdict().excluded
    assert analysis.findings["hysteresis"].status == "look"


def test_a_metabolite_that_explains_the_lag_leaves_no_loop():
    table = crossover(1, lambda rows: 6 * rows["M1"] / 300)
    assert analyse(table).hysteresis()["loop_low"].item() > 0
    both = analyse(table, metabolite="M1")
    assert both.hysteresis()["loop_low"].item() < 0 and both.verdict().excluded


def test_a_bend_in_the_metabolites_effect_is_seen():
    table = crossover(1, lambda rows: 15 * (rows["M1"] / 300) ** 3)
    assert "steepens" in analyse(table, metabolite="M1").findings["linearity"].finding


def test_a_metabolite_left_from_an_earlier_period_is_carry_over():
    table = crossover(1, lambda rows: 0)
    table["M1"] += 200 * (table["subject"] < 4) * (table["treatment"] == "Placebo")
    with pytest.raises(tl.TutorlibError, match="For the metabolite: Periods with drug before"):
        analyse(table, metabolite="M1")
    dropped = analyse(table, metabolite="M1", carry_over="drop").verdict()
    assert "carry-over: 3 (subject 1, 2, 3 on Placebo)" in repr(dropped)


def test_a_small_late_effect_does_not_pass_at_a_higher_exposure(tmp_path):
    table = crossover(2, lambda rows: 5 * np.sin(rows["time"] / 24 * np.pi / 2))
    analysis = analyse(table)
    higher = analysis.verdict(3 * analysis.cmax.item())
    assert analysis.verdict().excluded
    assert higher.conf_high < 10 and "In proportion, that reaches 10 ms" in higher.objections[0]
    with pytest.warns(UserWarning, match="marks no safe exposure"):
        analysis.threshold_concentration()
    report = tl.report(analysis, tmp_path / "a.html").read_text("utf-8")
    assert "In proportion, that reaches 10 ms" in report and "verdict(" not in report


def growing(seed, by_day_7):
    """Simulated: single doses to 400 mg, pooled with a week of 100 mg. Day 1 has 2 ms at most."""
    single = simulate("ascending doses", seed, 2).table.assign(day=1)
    week = simulate("multiple doses", seed + 100, 0.7, doses=(100,), per_arm=6).table
    exposure = week["conc"] / np.exp(
        np.log(week.query("conc > 0").groupby("subject").conc.max()).mean()
    )
    week["qt"] += by_day_7 * (week["day"] == 7) * exposure * np.cbrt(week["rr"] / 1000)
    week = week.assign(subject=week["subject"] + 100, treatment=week["treatment"] + " QD")
    table = pd.concat([single, week.replace("Placebo QD", "Placebo")], ignore_index=True)
    return analyse(table, day="day")


def test_an_effect_that_grows_over_a_week_is_not_diluted_by_single_doses():
    verdicts = [growing(seed, 13).verdict() for seed in range(6)]
    assert any(each.conf_high < 10 for each in verdicts)  # which the line alone would pass
    for each in verdicts:
        assert re.search(r"On 100 mg QD, the effect around 14\d h", " ".join(each.objections))


@pytest.mark.parametrize("seed", range(3))
def test_the_same_study_passes_if_the_effect_does_not_grow(seed):
    assert growing(seed, 0).verdict().excluded


def test_an_effect_that_wanes_over_a_week_is_read_on_the_first_day():
    verdicts = []
    for seed in range(6):
        table = simulate("multiple doses", seed, 0).table
        first = table.query("day == 1 and treatment == '400 mg'").groupby("subject")["conc"].max()
        effect = np.where(table["day"] == 1, 12, 4) * table["conc"] / np.exp(np.log(first).mean())
        table["qt"] += effect * np.cbrt(table["rr"] / 1000)
        verdicts.append(analyse(table, day="day").verdict())
    assert any(each.conf_high < 10 for each in verdicts)  # which the line alone would pass
    for each in verdicts:
        assert "On 400 mg, the effect around 3 h is" in " ".join(each.objections)


def test_the_hysteresis_check_quotes_the_highest_dose():
    analysis = analyse(simulate("ascending doses", 1, 0).table)
    assert analysis.findings["hysteresis"].finding.startswith("On 400 mg")


@pytest.mark.parametrize("seed", [48, 54, 59])
def test_a_wide_loop_withholds_a_pass_from_a_noisy_study(seed):
    """In these studies, the loop's 90% interval is above zero, and its 98% interval is not."""
    table = tl.datasets.simulate_qtc_study(18, design="parallel", slope=6, delay=4, rng=seed)
    verdict = analyse(table).verdict()
    assert verdict.conf_high < 10 and not verdict.excluded
    assert "It seems to lag behind the concentration" in repr(verdict)


def test_a_high_single_dose_does_not_answer_for_an_effect_that_grows_over_days():
    days = simulate("multiple doses", 1, 0, doses=(100,), per_arm=30).table
    days["qt"] += 5 * (days["day"] > 1) * days["conc"] / 80
    single = simulate("parallel", 2, 0, doses=(800,), per_arm=30).table.assign(day=1)
    table = pd.concat([days.replace("100 mg", "100 mg QD"), single.eval("subject = subject + 99")])
    analysis = analyse(table, day="day")
    own, stated = analysis.verdict(), analysis.verdict(4 * analysis.cmax["100 mg QD"])
    assert stated.conc < analysis.cmax.max() and stated.conf_high < 10
    assert "seems to grow" in stated.objections[0]
    assert own.excluded and stated.objections[0] in own.cautions


def test_a_small_late_effect_stands_against_a_cmax_that_may_be_higher():
    table = crossover(2, lambda rows: 5 * np.sin(rows["time"] / 24 * np.pi / 2))
    analysis = analyse(table)
    doubt = Doubt("400 mg", 1.6, "Cmax may be higher.")
    assert analysis.effect(1.6 * analysis.cmax.item()).conf_high < 10
    _, objection = replace(analysis.objections, doubts=[doubt]).to_any_cmax()
    assert "In proportion, that reaches 10 ms" in objection


@pytest.mark.parametrize(("hour", "status"), [(2, "ok"), (12, "look")])
def test_peaks_are_compared_within_one_day(hour, status):
    table = simulate("multiple doses", 1, 0, doses=(400,), per_arm=30).table
    bump = np.exp(-(np.log(table["time"].clip(lower=0.01) / hour) ** 2))
    table["qt"] += (table["treatment"] != "Placebo") * bump * np.where(table["day"] == 1, 40, 20)
    analysis = analyse(table, day="day")
    assert analysis.hysteresis()["effect_peak"].item() == pytest.approx(144 + hour, abs=1)
    assert analysis.findings["hysteresis"].status == status


def test_samples_that_both_analytes_lack_count_once():
    parent = Doubt("400 mg", 1.09, "")
    assert joint_factor([parent, parent._replace(factor=1.07).of("metabolite")]) == 1.09


def test_an_inactive_metabolite_does_not_hide_the_parents_lag():
    def delayed(rows):
        return 82 * (np.exp(-0.3 * rows["time"]) - np.exp(-0.46 * rows["time"]))  # 13 ms at most

    table = crossover(1, delayed)
    own = table.groupby(["subject", "treatment"])["M1"].transform("max")
    table["M1"] = own * table["time"] / 8 * np.exp(1 - table["time"] / 8)
    analysis = analyse(table, metabolite="M1")
    assert analysis.findings["hysteresis"].status == "look"
    assert "seems to lag" in " ".join(analysis.verdict().objections)


def test_a_metabolites_last_sample_is_not_read_beside_a_later_parent():
    table = crossover(1, lambda rows: (6 * rows["M1"] - 6 * rows["conc"]) / 300)
    analysis = analyse(table.assign(M1=table["M1"].where(table["time"] <= 3)), metabolite="M1")
    at_3_h = analysis.cmax.item() * np.exp(-0.3 * 2.5)
    assert analysis.effects()["parent"].item() == pytest.approx(at_3_h)
    assert "less the metabolite's" in analysis.findings["hysteresis"].finding
