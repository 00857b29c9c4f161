"""Single and multiple ascending doses share a placebo, but each has its own schedule."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, simulate

import tutorlib as tl
from tutorlib.qtc.assumptions import hysteresis, hysteresis_finding, time_course
from tutorlib.qtc.record import joint_factor


def pooled(tail, troughs, before=-0.5, effect=0):
    """Simulated: single doses followed to the hours `tail`, and ten days with these troughs."""
    single = simulate("ascending doses", 0, effect, doses=(100, 200)).table.assign(day=1)
    last = single[single["time"] == 24]
    tails = [last.assign(time=h, conc=last["conc"] * 0.93 ** (h - 24)) for h in tail]
    daily = simulate("multiple doses", 1, effect, days=(1, *troughs, 10)).table
    daily = daily[daily["day"].isin([1, 10]) | (daily["time"] == 0)]
    daily = daily.assign(
        subject=daily["subject"] + 100, treatment=daily["treatment"].str.replace("mg", "mg QD")
    )
    table = pd.concat([single, *tails, daily], ignore_index=True)
    return table.assign(time=table["time"].replace(0, before))


@pytest.mark.parametrize("before", [0, -0.5])
@pytest.mark.parametrize("troughs", [(4, 7), (3, 5)])
@pytest.mark.parametrize("tail", [(48,), (36, 48), (48, 72), (72, 96)])
def test_no_dose_is_held_to_another_cohorts_times(tail, troughs, before):
    changes = tl.qtc_changes(pooled(tail, troughs, before), day="day")
    verdict = tl.concentration_qtc(changes).verdict()
    assert verdict.excluded and "missing at" not in repr(verdict)
    by_time = repr(tl.qtc_by_time(changes).verdict())
    assert "too few ECGs" not in by_time and "later days" not in by_time


@pytest.mark.parametrize("regimen", ["mg QD", "mg"])
@pytest.mark.parametrize("tail", [(48, 216), (72, 216, 240)])
def test_a_washout_may_end_on_another_cohorts_last_day(tail, regimen):
    table = pooled(tail, (4, 7))
    table = table[table.eval("treatment not in ('100 mg QD', '200 mg QD')")]
    table["treatment"] = table["treatment"].str.replace("mg QD", regimen)
    changes = tl.qtc_changes(table, day="day")
    verdict = tl.concentration_qtc(changes).verdict()
    assert verdict.excluded and "missing at" not in repr(verdict)
    assert "too few ECGs" not in repr(tl.qtc_by_time(changes).verdict())


def test_a_single_doses_follow_up_needs_no_sample():
    table = pooled((216,), (4, 7))
    table["conc"] = table["conc"].mask(table["time"] == 216)
    verdict = tl.concentration_qtc(tl.qtc_changes(table, day="day")).verdict()
    assert verdict.excluded and "missing at" not in repr(verdict)


def test_a_subgroup_counts_once_however_many_columns_name_it():
    table = simulate("parallel", 0, 0, doses=(400,), per_arm=40).table
    is_high = table["subject"] % 2 == 0
    table["conc"] *= 1 + 0.6 * is_high

    def factor(*names):
        columns = dict.fromkeys(names, is_high.map({True: "north", False: "south"}))
        analysis = tl.concentration_qtc(tl.qtc_changes(table.assign(**columns)))
        return joint_factor(analysis.objections.doubts)

    assert 1.1 < factor("site") == factor("site", "region", "laboratory") < 1.4


def test_a_peak_that_its_own_placebo_has_is_still_missed():
    table = pooled((48,), (4, 7), effect=14)
    peak = table.eval("treatment == '400 mg QD' and day == 10 and 0.5 < time <= 8")
    verdict = tl.concentration_qtc(tl.qtc_changes(table[~peak], day="day")).verdict()
    assert not verdict.excluded and "missing at 217, 218" in repr(verdict)


def test_a_baseline_day_that_only_some_cohorts_have_is_refused():
    table = pooled((48,), (4, 7))
    day_before = table.query("subject > 100 and day == 1").assign(day=-1, conc=0)
    with pytest.raises(tl.TutorlibError, match=r"no baseline QTc: 22 .*baseline_day="):
        tl.qtc_changes(pd.concat([table, day_before]), day="day", baseline_day=-1)


def with_accumulating_metabolite(table):
    """Only the metabolite acts: by about 13 ms at steady state, and a third of that at first."""
    first_day = table["conc"].where(table["day"] == 1).groupby(table["subject"]).transform("max")
    level = (0.8 * first_day + 0.2 * table["conc"]) * (table["conc"] > 0)
    level *= np.where(table["day"] > 1, 3, 1)
    effect = 13 * level / level[table["day"] == 10].groupby(table["treatment"]).median().max()
    return table.assign(m=level, qt=table["qt"] + effect * np.cbrt(table["rr"] / 1000))


def test_a_stated_concentration_has_the_steady_states_metabolite():
    table = pooled((48,), (4, 7)).replace({"200 mg": "800 mg"})
    table["conc"] *= 1 + 3 * (table["treatment"] == "800 mg")
    changes = tl.qtc_changes(with_accumulating_metabolite(table), day="day", metabolite="m")
    analysis = tl.concentration_qtc(changes)
    effects = analysis.effects().set_index("treatment")
    steady = effects.loc["400 mg QD"]
    assert analysis.cmax.idxmax() == "800 mg"
    assert analysis.effect().estimate == effects["estimate"]["800 mg"] < steady["estimate"]
    assert analysis.effect(steady["conc"]).estimate == pytest.approx(steady["estimate"], rel=0.1)
    assert not analysis.verdict(steady["conc"]).excluded
    assert analysis.threshold_concentration() < steady["conc"]


def test_single_doses_under_the_same_label_do_not_dilute_the_metabolite():
    table = pooled((48,), (4, 7)).replace({"200 mg": "400 mg"})
    table["conc"] *= 1 + (table["treatment"] == "400 mg")
    table = with_accumulating_metabolite(table)
    apart, shared = (
        tl.concentration_qtc(tl.qtc_changes(each, day="day", metabolite="m")).verdict()
        for each in (table, table.replace({"400 mg QD": "400 mg"}))
    )
    assert shared.estimate == pytest.approx(apart.estimate, rel=0.05)


@pytest.mark.parametrize("stayed", [3, 5, 10])
def test_cmax_is_the_steady_states_though_most_under_its_label_lack_that_day(stayed):
    table = pooled((48,), (4, 7)).replace({"200 mg": "400 mg"})
    table["conc"] *= (1 + (table["treatment"] == "400 mg")) * np.where(table["day"] > 1, 2, 1)
    left = (table["subject"] > 120 + stayed) & (table["day"] > 4)
    table = table[~left].replace({"400 mg QD": "400 mg"})
    peaks = table.query("treatment == '400 mg' and day == 10").groupby("subject")["conc"].max()
    found = tl.concentration_qtc(tl.qtc_changes(table, day="day"), exposure_checked=True).cmax
    assert found["400 mg"] == pytest.approx(np.exp(np.log(peaks).mean()))


def test_washout_times_do_not_stand_for_a_baseline_day():
    table = pooled((48, 72, 96, 120), (4, 7), before=0)
    day_before = table.query("subject > 100 and day == 1").assign(day=-1, conc=0)
    with pytest.raises(tl.TutorlibError, match=r"no baseline QTc: 22 .*baseline_day="):
        tl.qtc_changes(pd.concat([table, day_before]), day="day", baseline_day=-1)


def test_a_time_that_the_baseline_day_lacks_is_named_as_such():
    table = simulate("multiple doses", 1, 0, per_arm=40).table
    day_before = table.query("day == 1 and time != 3").assign(day=-1, conc=0)
    day_before["qt"] += np.random.default_rng(0).normal(0, 4, len(day_before))
    changes = tl.qtc_changes(pd.concat([table, day_before]), day="day", baseline_day=-1)
    said = repr(tl.qtc_by_time(changes).verdict())
    assert "baselines are missing" in said and "used only for a time it lacks" in said


def test_a_single_dose_is_not_compared_with_a_lower_one_that_accumulates():
    table = pooled((48,), (4, 7)).replace({"200 mg": "800 mg"})
    table["conc"] *= 1 + 3 * (table["treatment"] == "800 mg") + 5 * (table["day"] > 1)
    analysis = tl.concentration_qtc(tl.qtc_changes(table, day="day"))
    assert analysis.cmax["400 mg QD"] > 2 * analysis.cmax["800 mg"]
    assert "Cmax is only" not in " ".join(analysis.notes)


@pytest.mark.parametrize("seed", range(5))
def test_a_low_dose_around_the_assays_limit_raises_no_doubt(seed):
    table = simulate("ascending doses", seed, 0, doses=(50, 400), per_arm=12).table
    limit = table.query("treatment == '50 mg' and time == 3")["conc"].quantile(0.25)
    analysis = tl.concentration_qtc(
        tl.qtc_changes(table.assign(conc=table["conc"] * (table["conc"] > limit)))
    )
    assert analysis.verdict().excluded and "On 50 mg" not in " ".join(analysis.notes)


def test_a_loop_allows_for_times_that_few_on_placebo_have():
    covered = []
    for seed in range(40):
        table = simulate("parallel", seed, 0, doses=(400,), per_arm=12).table
        table = table[~table.eval("2 < subject <= 12 and time in (0.5, 8, 12)")]
        rows = tl.qtc_changes(table)
        loop = hysteresis(rows, time_course(rows, [], 0.9), [], 0.9).iloc[0]
        covered.append(loop["loop_low"] < 0 < loop["loop_high"])
    assert sum(covered) >= 32


@pytest.mark.parametrize("seed", range(4))
def test_a_cohort_of_one_sentinel_neither_extrapolates_nor_has_an_interval_for_its_loop(seed):
    table = simulate("ascending doses", seed, doses=(50, 100, 400)).table
    analysis = tl.concentration_qtc(tl.qtc_changes(table.query("subject < 24")))
    assert not analysis.effects()["extrapolated"].any()
    assert "nan" not in analysis.findings["hysteresis"].finding


def test_an_interval_with_next_to_no_degrees_of_freedom_says_so_and_leaves_the_figures_readable():
    table = simulate("ascending doses", 1, 3, doses=(25, 50, 400)).table
    whole, one = (analyse(each) for each in (table, table.query("subject < 24")))
    assert "degrees of freedom" not in repr(whole.verdict())
    assert one.effect().conf_high > 1e6 and "degrees of freedom are only 0.16" in repr(
        one.verdict()
    )
    for draw in (tl.plots.qtc_effect, tl.plots.qtc_deciles):
        assert np.ptp(draw(one).get_ylim()) < 300


def test_a_low_doses_late_peak_needs_a_clear_loop():
    peaks = pd.DataFrame({"treatment": ["low", "high"], "delay": [4, 0], "loop": [2, 0]})
    peaks = peaks.assign(times_above_5_ms=3, conc_peak=2, effect_peak=6, loop_high=5)

    def status(low_cmax, loop_low):
        cmax = pd.Series({"low": low_cmax, "high": 100})
        return hysteresis_finding(peaks.assign(loop_low=loop_low), cmax).status

    assert [status(10, -1), status(10, 1), status(60, -1)] == ["ok", "look", "look"]


def test_six_peaks_that_fall_in_two_threes_are_a_doubt_and_no_refusal():
    def verdict(effect, conc=None):
        table = simulate("ascending doses", 1, effect).table
        peaks = table.groupby("subject")["conc"].transform("max")
        sizes = table["subject"].map(dict(enumerate([145, 160, 177, 410, 450, 495], 35)))
        return analyse(table.assign(conc=table["conc"] * (sizes / peaks).fillna(1))).verdict(conc)

    harmless, harmful = verdict(0), verdict(8)
    assert harmless.excluded and "3 of the subjects' peaks" in " ".join(harmless.cautions)
    assert "3 of the subjects' peaks" in " ".join(harmful.objections)
    assert "3 of the subjects' peaks" in " ".join(verdict(0, 200).cautions)


def test_a_parallel_cohort_beside_a_crossover_is_compared_with_everyones_placebo():
    table = simulate("crossover", 1, 0, doses=(50, 100, 400), per_arm=30).table
    is_top = table["treatment"] == "400 mg"
    table["subject"] += 100 * is_top
    table["qt"] += 14 * is_top * np.sin(table["time"] / 24 * np.pi / 2)
    table = table.query("subject < 120")
    mixed, parallel, panel = (
        analyse(table),
        analyse(table, design="parallel"),
        analyse(table.query("subject < 100")),
    )
    expected = [panel.time_course(), parallel.time_course().query("treatment == '400 mg'")]
    pd.testing.assert_frame_equal(mixed.time_course(), pd.concat(expected, ignore_index=True))
    assert mixed.design == "crossover" and "On 400 mg, the mean" in mixed.verdict().objections[0]


def with_an_open_cohort(days):
    """Simulated, with no effect. Only the single doses have placebo, and go on to 48 h."""
    single = simulate("ascending doses", 1, 0).table.assign(day=1)
    tail = single.query("time == 24").eval("conc = conc / 7").assign(time=48)
    week = simulate("multiple doses", 2, 0, doses=(100,), days=days).table
    week = week.query("treatment != 'Placebo'").eval("subject = subject + 100")
    return pd.concat([single, tail, week.assign(treatment="100 mg QD")], ignore_index=True)


def test_a_steady_state_with_no_placebo_does_not_pass_under_a_higher_single_dose():
    table = with_an_open_cohort((1, 7))
    assert "day 7 has no placebo" in analyse(table, day="day").verdict().objections[0]
    assert analyse(table.query("day == 1"), day="day").verdict().excluded


def test_a_trough_just_before_a_dose_lacks_no_peak():
    table = with_an_open_cohort((1, 4, 7)).query("day != 4 or time == 0")
    table = table.assign(time=table["time"].mask(table["day"] == 4, -0.5))
    assert "concentrations are missing" not in " ".join(analyse(table, day="day").notes)


def test_the_verdict_counts_what_a_filter_took_out():
    changes = tl.qtc_changes(simulate("parallel", 1).table)
    verdict = tl.concentration_qtc(changes.query("id != 40")).verdict()
    assert "taken out after qtc_changes: 9." in repr(verdict) and "Nothing" not in repr(verdict)


def test_a_parallel_studys_slopes_do_not_take_the_placebo_means_error_for_a_difference():
    table = simulate("parallel", 1, doses=(100, 400), per_arm=30, on_placebo=3).table
    changes = tl.qtc_changes(table)
    is_placebo = changes["active"] == 0
    # An error of 4 ms around the peak, as three on placebo may have by chance.
    astray = changes.assign(dqtc=changes["dqtc"] + 4 * is_placebo * changes["time"].between(2, 6))
    before, after = (tl.concentration_qtc(t).within_between().iloc[-1] for t in (changes, astray))
    assert abs(after["estimate"] - before["estimate"]) < before["std_error"] / 2


def two_studies(shift):
    """Simulated, with 11 ms on 400 mg. In the study that gives it, all QTc drifts by `shift`."""
    table = simulate("ascending doses", 2, 11, per_arm=10, on_placebo=24).table
    is_second = (table["treatment"] == "400 mg") | (table["subject"] <= 6)
    drift = shift * is_second * (table["time"] > 0)
    return table.assign(STUDY=1 + is_second, qt=table["qt"] + drift)


@pytest.mark.parametrize("method", [tl.concentration_qtc, tl.qtc_by_time])
def test_a_dose_is_held_to_its_own_studys_placebo(method):
    table = two_studies(-10)
    unnamed = tl.qtc_changes(table, ignore="STUDY")
    threshold = method(unnamed).verdict().conf_high + 0.1
    assert "only in" not in repr(method(unnamed, threshold=threshold).verdict())
    joined = pd.concat([tl.qtc_changes(own) for _, own in table.groupby("STUDY")])
    for changes, part in ((tl.qtc_changes(table), "STUDY 2"), (joined, "table 2")):
        objections = method(changes, threshold=threshold).verdict().objections
        assert f"400 mg was given only in {part}," in " ".join(objections)


def test_pooled_studies_that_agree_pass():
    assert tl.concentration_qtc(tl.qtc_changes(two_studies(0)), threshold=20).verdict().excluded
