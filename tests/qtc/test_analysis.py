"""The analysis on simulated studies, whose truth is known."""

import numpy as np
import pytest

import tutorlib as tl


def analyse(n_subjects=24, **options):
    return tl.concentration_qtc(
        tl.qtc_changes(tl.datasets.simulate_qtc_study(n_subjects, **options))
    )


def flagged(analysis):
    checks = analysis.checks()
    return set(checks["check"][checks["status"] != "ok"])


@pytest.fixture(scope="module")
def changes():
    return tl.qtc_changes(tl.datasets.simulate_qtc_study(rng=1))


@pytest.fixture(scope="module")
def analysis(changes):
    return tl.concentration_qtc(changes, unit="mg/L")


@pytest.mark.parametrize("design", ["crossover", "parallel"])
def test_a_large_study_recovers_the_true_effect(design):
    analysis = analyse(600, design=design, slope=4, rng=3)
    effect = analysis.effect(conc=2)
    assert abs(effect.estimate - 8) < 3 * effect.std_error < 1.5
    assert analysis.design == design
    np.testing.assert_allclose(analysis.cmax, [0.5, 2], rtol=0.06)


def test_the_effect_is_the_treatment_term_plus_slope_times_cmax(analysis, changes):
    peaks = changes[changes["treatment"] == "400 mg"].groupby("id")["conc"].max()
    cmax, beta = peaks.prod() ** (1 / len(peaks)), analysis.fit.model.parameters()
    assert analysis.effect().estimate == pytest.approx(beta["active"] + beta["conc"] * cmax)
    assert analysis.effect().confidence_level == 0.9
    assert analysis.effects()["conf_high"].iloc[-1] == pytest.approx(analysis.effect().conf_high)


def test_the_verdict_turns_where_the_upper_limit_reaches_ten(analysis):
    conc = analysis.threshold_concentration()
    assert analysis.effects(conc)["conf_high"][0] == pytest.approx(10)
    assert analysis.verdict(0.999 * conc).excluded
    assert not analysis.verdict(1.001 * conc).excluded
    assert analysis.verdict().excluded


@pytest.mark.filterwarnings("error")
def test_a_drug_that_shortens_qtc_never_reaches_the_threshold():
    assert analyse(slope=-5, rng=1).threshold_concentration() == np.inf


def test_extrapolation_is_announced(analysis):
    with pytest.warns(UserWarning, match="extrapolates"):
        assert "extrapolated" in repr(analysis.effect(conc=20))
    assert "extrapolates" in repr(analysis.verdict(20))
    assert analysis.effects([1, 20])["extrapolated"].tolist() == [False, True]


def test_the_concentration_unit_changes_nothing(analysis, changes):
    rescaled = tl.concentration_qtc(changes.assign(conc=changes["conc"] * 1e6))
    assert rescaled.effect().conf_high == pytest.approx(analysis.effect().conf_high, rel=1e-6)
    assert rescaled.checks()["status"].tolist() == analysis.checks()["status"].tolist()


def test_different_drugs_are_never_pooled_unasked():
    raw = tl.datasets.simulate_qtc_study(8, rng=1)
    changes = tl.qtc_changes(raw.replace({"100 mg": "Drug 1", "400 mg": "Drug 2"}))
    with pytest.raises(tl.TutorlibError, match="several drugs"):
        tl.concentration_qtc(changes)
    with pytest.raises(tl.TutorlibError, match="Did you mean 'Drug 2'"):
        tl.concentration_qtc(changes, drug="Drg 2")
    assert list(tl.concentration_qtc(changes, drug="drug 2").cmax.index) == ["Drug 2"]
    assert len(tl.concentration_qtc(changes, drug=["Drug 1", "Drug 2"]).cmax) == 2
    with pytest.raises(tl.TutorlibError, match="qtc_changes"):
        tl.concentration_qtc(raw)


def test_a_well_behaved_study_passes_its_checks(analysis):
    assert flagged(analysis) == set()


def test_a_dose_without_concentrations_is_named_in_the_verdict(changes):
    lost = changes.assign(conc=changes["conc"].where(changes["treatment"] != "400 mg"))
    assert "does not cover 400 mg" in repr(tl.concentration_qtc(lost).verdict())


def test_a_threshold_beyond_the_data_is_announced():
    with pytest.warns(UserWarning, match="extrapolates"):
        analyse(slope=1, rng=1).threshold_concentration()


def test_a_crossover_has_a_period_effect_and_shows_both_models(analysis, changes, tmp_path):
    white_paper = tl.concentration_qtc(changes, unit="mg/L", period_effect=False)
    assert analysis.fit.model.formula == white_paper.fit.model.formula + " + (1 | id:occasion)"
    for one, other in ((analysis, white_paper), (white_paper, analysis)):
        limit = f"{other.effect().conf_high:.4g}"
        assert limit in repr(one)
        assert one.both_models()["conf_high"].iloc[-1] == other.effect().conf_high
    assert limit in tl.report(white_paper, tmp_path / "report.html").read_text(encoding="utf-8")
    assert "occasion" not in analyse(design="parallel", rng=1).fit.model.formula


def test_a_combination_is_not_taken_for_another_dose():
    raw = tl.datasets.simulate_qtc_study(4, doses=[1, 2, 3], rng=1)
    names = {"1 mg": "X 1 mg", "2 mg": "X (2 mg)", "3 mg": "X 2 mg + inhibitor"}
    assert set(tl.qtc_changes(raw.replace(names))["drug"]) == {"Placebo", "X", "X + inhibitor"}


def test_the_analysis_keeps_the_record_of_its_data(analysis, changes):
    assert analysis.notes[:-1] == changes.notes
    assert list(analysis.correction_slopes()["correction"]) == [
        "Uncorrected",
        "Bazett",
        "Fridericia",
    ]


def test_a_delayed_effect_is_flagged():
    analysis = analyse(slope=10, delay=2, rng=1)
    assert "hysteresis" in flagged(analysis)
    assert analysis.hysteresis()["loop"].iloc[-1] > 3
    assert "hysteresis" in repr(analysis.verdict())


def test_a_faster_heart_is_flagged_and_biases_bazett_only():
    raw = tl.datasets.simulate_qtc_study(heart_rate_slope=7, slope=0, rng=1)
    fridericia, bazett = (
        tl.concentration_qtc(tl.qtc_changes(raw, correction=name))
        for name in ("fridericia", "bazett")
    )
    assert flagged(fridericia) == {"heart rate"}
    assert {"heart rate", "correction"} <= flagged(bazett)
    assert fridericia.verdict().excluded and not bazett.verdict().excluded


def spoiled(changes, shift):
    return tl.concentration_qtc(
        changes.assign(**{name: changes[name] + shift for name in ("qtc", "dqtc", "ddqtc")})
    )


def test_a_curve_is_flagged(changes):
    analysis = spoiled(changes, 30 * changes["conc"] / (0.5 + changes["conc"]))
    assert "flattens" in analysis.checks().set_index("check")["finding"]["linearity"]


def test_a_between_subject_slope_of_its_own_is_flagged(changes):
    means = changes["conc"].where(changes["active"] == 1).groupby(changes["id"]).transform("mean")
    assert "within and between" in flagged(spoiled(changes, 40 * means * changes["active"]))


def test_outliers_count_subjects_and_not_ecgs(changes):
    wild = (changes["id"] == 1) & (changes["treatment"] == "400 mg") & (changes["time"] < 3)
    analysis = spoiled(changes, 150 * wild)
    counts = analysis.outliers().set_index("treatment")
    assert counts["qtc > 500"].to_dict() == {"Placebo": 0, "100 mg": 0, "400 mg": 1}
    assert {"outliers", "residuals"} <= flagged(analysis)


def test_parallel_time_course_intervals_are_welchs():
    from scipy.stats import ttest_ind

    analysis = analyse(design="parallel", rng=1)
    at_two = analysis.rows.query("time == 2").set_index("treatment")["dqtc"]
    welch = ttest_ind(at_two["400 mg"], at_two["Placebo"], equal_var=False).confidence_interval(0.9)
    row = analysis.time_course().query("time == 2").iloc[-1]
    assert (row["ddqtc_low"], row["ddqtc_high"]) == pytest.approx(tuple(welch))


def test_deciles_share_out_the_rows_and_follow_the_line(analysis):
    bins = analysis.deciles()
    assert bins["n"].sum() == len(analysis.data)
    assert np.ptp(bins["n"][1:]) <= 1
    line = analysis.effects(bins["conc"][1:])["estimate"]
    errors = (bins["estimate"][1:] - line.to_numpy()) / (bins["conf_high"] - bins["estimate"])[1:]
    assert 0.3 < errors.std() < 1  # a 90% half-width is about 1.7 standard errors
