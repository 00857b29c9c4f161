"""The analysis with an Emax curve, and the choice between it and the line."""

import numpy as np
import pytest
from qt_studies import analyse, levelling, simulate

import tutorlib as tl


def both(effect, bend, seed=1, design="crossover"):
    study = simulate(design, seed, effect, bend)
    changes = tl.qtc_changes(study.table, **study.options)
    return study, *(tl.concentration_qtc(changes, shape=each) for each in ("linear", "emax"))


@pytest.fixture(scope="module")
def level():
    return both(30, levelling(0.3))


def test_following_the_advice_mends_the_check_and_the_effect(level):
    study, line, curve = level
    assert "shape='emax'" in line.findings["linearity"].finding
    assert curve.findings["shape"].status == "ok"
    shares = np.array([0.05, 0.25, 1, 1.4])
    truth = 30 * levelling(0.3)(shares)
    straight, bent = (each.effects(shares * study.cmax)["estimate"] - truth for each in level[1:])
    assert bent.abs().max() < 2.5 < straight.abs().max()
    assert curve.ed50().conf_low < 0.3 * study.cmax < curve.ed50().conf_high
    assert "Emax" in curve.verdict().headline
    with pytest.raises(tl.TutorlibError, match="no one slope"):
        curve.slope()


def test_the_crossing_and_the_deciles_follow_the_curve(level):
    curve = level[2]
    assert curve.effect(curve.threshold_concentration()).conf_high == pytest.approx(10)
    bins = curve.deciles().iloc[1:]
    fitted = curve.effects(bins["conc"])["estimate"].to_numpy()
    assert ((bins["conf_low"] < fitted) & (fitted < bins["conf_high"])).sum() >= 8  # 90% intervals


def judged_at(analysis, threshold):
    changes = tl.qtc_changes(simulate("crossover", 1, 30, levelling(0.3)).table)
    return tl.concentration_qtc(changes, shape=analysis.shape, threshold=threshold)


def test_a_line_cannot_pass_where_a_clear_curve_does_not(level):
    _, line, curve = level
    limits = line.effect(130).conf_high, curve.effect(130).conf_high
    verdict = judged_at(line, np.mean(limits)).verdict(130)
    assert verdict.conf_high < verdict.threshold
    assert any("levels off" in each for each in verdict.objections)


def test_a_plateau_passes_nothing_beyond_the_data(level):
    curve = judged_at(level[2], 50)
    assert curve.verdict(400).excluded
    beyond = curve.verdict(5000)
    assert beyond.conf_high < 50
    assert "stays level" in beyond.objections[0]
    with pytest.warns(UserWarning, match="cannot show"):
        assert curve.threshold_concentration() == np.inf


def test_a_curve_that_the_data_do_not_ask_for_needs_the_line_too():
    study, line, curve = both(6, levelling(0.1))
    conc = curve.conc_range[1]
    limits = [each.effect(conc).conf_high for each in (line, curve)]
    changes = tl.qtc_changes(study.table)
    verdict = tl.concentration_qtc(changes, shape="emax", threshold=np.mean(limits)).verdict(conc)
    assert verdict.conf_high < verdict.threshold
    assert any("the line must pass too" in each for each in verdict.objections)


def test_a_curve_is_not_advised_for_an_effect_that_steepens():
    _, line, curve = both(20, np.square)
    assert "steepens" in line.findings["linearity"].finding
    assert "shape=" not in line.findings["linearity"].finding
    assert curve.findings["shape"].status == "look"
    assert curve.ed50().estimate == np.inf
    assert curve.effect().estimate == pytest.approx(line.effect().estimate, abs=0.01)


@pytest.mark.parametrize("shape", ["linear", "emax"])
def test_an_effect_that_steepens_passes_only_if_it_is_small(shape):
    def verdict(effect):
        study = simulate("ascending doses", 16, effect, lambda x: np.maximum(2 * x - 1, 0))
        changes = tl.qtc_changes(study.table, **study.options)
        return tl.concentration_qtc(changes, shape=shape).verdict()

    large, small = verdict(10), verdict(5)
    assert large.conf_high < 10
    assert any("bends upwards" in each for each in large.objections)
    assert "linearity" in str(small) or "shape" in str(small)
    assert small.excluded


def test_a_shortening_that_levels_off_is_advised_a_curve():
    line = analyse(simulate("parallel", 1, -30, levelling(0.3)).table)
    assert "shape='emax'" in line.findings["linearity"].finding


def test_an_ed50_of_zero_passes_nothing_below_the_data():
    table = simulate("parallel", 1, 30, lambda x: (x > 0) * (1 - 0.004 / (x + 1e-9) ** 1.2)).table
    curve = analyse(table, shape="emax", exposure_checked=True)
    assert curve.ed50().estimate == 0
    assert curve.effect().estimate == pytest.approx(30, abs=4)
    low = curve.effects([0, curve.conc_range[0] / 100])
    assert low["extrapolated"].all()
    assert not low["excluded"].any()


def test_a_metabolite_keeps_its_line():
    table = simulate("parallel", 1, 30, levelling(0.3)).table
    table["m1"] = table["conc"] * table["time"] / 24
    curve = analyse(table, metabolite="m1", shape="emax")
    assert {"emax(conc)", "metabolite"} <= set(curve.fit.model.terms)
    assert curve.effect().conf_low < 30 < curve.effect().conf_high


@pytest.mark.slow
def test_the_report_names_the_curve(level, tmp_path):
    html = tl.report(level[2], tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Does the Emax curve fit?" in html
    assert "profile-likelihood interval from" in html
    assert "white paper" not in html


def test_the_threshold_allows_for_an_upward_bend():
    study = simulate("ascending doses", 16, 10, lambda x: np.maximum(2 * x - 1, 0))
    line = analyse(study.table)
    conc = line.threshold_concentration()
    assert line.effect(conc).conf_high < 10
    assert line.verdict(0.999 * conc).excluded and not line.verdict(1.001 * conc).excluded
    assert "upward bend" in line.threshold_statement()


def test_a_threshold_that_a_lag_undermines_says_so():
    late = analyse(tl.datasets.simulate_qtc_study(60, slope=8, delay=2, rng=1))
    with pytest.warns(UserWarning, match="marks no safe exposure"):
        late.threshold_concentration()
    assert "The hysteresis check needs your judgement. On 400 mg" in repr(late.verdict())


def test_an_effect_that_rises_and_then_falls_is_read_at_its_height():
    study = simulate("crossover", 4, 10.5, lambda x: 3 * x * np.exp(1 - 3 * x), per_arm=30)
    analysis = analyse(study.table)
    assert analysis.verdict().conf_high < 10
    assert "turns down" in " ".join(analysis.verdict().objections)
