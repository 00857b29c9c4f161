"""What a verdict assumes: each refusal, the result of taking its advice, and each objection."""

import re

import numpy as np
import pandas as pd
import pytest
from qt_studies import advice_in, analyse, milligrams, simulate

import tutorlib as tl

CROSSOVER, PARALLEL = (simulate(name, 2, effect=14).table for name in ("crossover", "parallel"))
DAYS = simulate("multiple doses", 2, effect=14).table
MILD = simulate("crossover", 2, effect=3).table


def limit(table, **options):
    return pytest.approx(analyse(table, **options).effect().conf_high, abs=1e-3)


def refusal(table, match, **options):
    with pytest.raises(tl.TutorlibError, match=match) as caught:
        analyse(table, **options)
    return caught.value


def fridericia(table):
    return table["qt"] / np.cbrt(table["rr"] / 1000)


def test_the_first_baseline_with_only_the_last_profile():
    kept = DAYS[(DAYS["day"] == 7) | (DAYS["time"] == 0)]
    day = advice_in(refusal(kept, "not replicates"), "day")
    since = kept.assign(time=kept["time"] + 24 * (kept["day"] - 1)).drop(columns="day")
    assert analyse(kept, day=day).effect().conf_high == limit(since)


def test_a_trough_is_never_the_baseline():
    refusal(DAYS.query("day == 7").drop(columns="day"), "drug before the dose.*day=")
    refusal(DAYS, "day=", period="day", carry_over="drop")
    refusal(DAYS.assign(conc=DAYS["conc"].where(DAYS["time"] > 0)), "day=", period="day")
    troughs = fridericia(DAYS).where(DAYS["time"] == 0).groupby([DAYS["subject"], DAYS["day"]])
    daily = DAYS.assign(qtcf=fridericia(DAYS), base=troughs.transform("mean"))
    refusal(daily, "baseline of its own", day="day", qtc="qtcf", baseline="base")


def test_days_are_not_pooled_even_with_no_concentrations():
    with pytest.raises(tl.TutorlibError, match="day='day'"):
        tl.qtc_changes(DAYS.drop(columns="conc").iloc[::3])
    with pytest.raises(tl.TutorlibError, match="day='jour'"):
        tl.qtc_changes(DAYS.drop(columns="conc").rename(columns={"day": "jour"}))


def test_numbered_replicates_given_twice_are_still_replicates():
    table = MILD.assign(replicate=MILD.index % 3)
    assert analyse(pd.concat([table, table])).effect().conf_high == limit(MILD)


def test_days_counted_from_zero():
    table = DAYS.assign(day=DAYS["day"] - 1)
    first = advice_in(refusal(table, "day 0", day="day"), "dose_day")
    assert analyse(table, day="day", dose_day=first).effect().conf_high == limit(DAYS, day="day")
    refusal(table, "drug before the dose", day="day", baseline_day=0)


def test_days_that_run_on_through_a_crossover():
    table = CROSSOVER.assign(
        day=1 + 7 * ((milligrams(CROSSOVER).rank(method="dense") + CROSSOVER["subject"]) % 3)
    )
    assert analyse(table, day="day").effect().conf_high == limit(CROSSOVER)


def test_a_baseline_day_is_matched_by_time():
    table = simulate("baseline day", 1).table.query("day < 0 or time > 0")
    day = advice_in(refusal(table, "no ECG before the dose", day="day"), "baseline_day")
    changes = tl.qtc_changes(table, day="day", baseline_day=day).set_index(["id", "time"])
    means = fridericia(table).groupby([table["subject"], table["day"], table["time"]]).mean()
    assert changes["dqtc"][20, 146] == pytest.approx(means[20, 7, 2] - means[20, -1, 2])


def test_carry_over_is_dropped_or_kept_only_on_request():
    period = (CROSSOVER["subject"] == 3) & (CROSSOVER["treatment"] == "Placebo")
    table = CROSSOVER.assign(conc=CROSSOVER["conc"].mask(period, 80))
    rule = advice_in(refusal(table, "subject 3 on Placebo"), "carry_over")
    dropped = analyse(table, carry_over=rule)
    assert dropped.effect().conf_high == limit(CROSSOVER[~period])
    assert "carry-over: 1 (subject 3 on Placebo)" in repr(dropped.verdict())
    assert "taken as zero" in repr(analyse(table, carry_over="keep").verdict())


def test_half_the_limit_everywhere_is_not_carry_over():
    table = MILD.assign(conc=MILD["conc"].replace(0, 0.5))
    assert repr(analyse(table).verdict()) == repr(analyse(MILD).verdict())


def test_a_repeated_period_needs_a_washout():
    twice = pd.concat(
        [MILD.assign(visit=1), simulate("crossover", 2, effect=4).table.assign(visit=2)]
    )
    assert analyse(twice, period="visit").data["occasion"].nunique() == 6
    unassayed = twice.assign(conc=twice["conc"].where(twice["time"] > 0))
    design = advice_in(refusal(unassayed, "washout", period="visit"), "design")
    assert analyse(unassayed, period="visit", design=design).effect().conf_high == limit(
        twice, period="visit"
    )


@pytest.mark.parametrize("top", ["ABC high", "ACB 400 mg", "400 mg", "abc-XR 400 mg", "Supra"])
def test_a_name_never_drops_a_dose_spelt_otherwise(top):
    table = CROSSOVER.replace({"100 mg": "ABC 100 mg", "400 mg": top})
    doses = advice_in(refusal(table, "would leave out", drug="ABC"), "drug")
    assert analyse(table, drug=doses).effect().conf_high == limit(CROSSOVER)


@pytest.mark.parametrize(
    "top", ["ABC 2x200 mg", "ABC 400 000 ug", "abc 0.4 g", "ABC (400mg q.d.)", "400 mg ABC"]
)
def test_amounts_and_regimens_are_doses_of_one_drug(top):
    table = CROSSOVER.replace({"100 mg": "ABC 100 mg", "400 mg": top})
    assert analyse(table).effect().conf_high == limit(CROSSOVER)


@pytest.mark.parametrize("codes", [(1, 2), (101, 102), (20, 10)])
def test_codes_are_not_taken_for_doses(codes):
    table = CROSSOVER.assign(treatment=milligrams(CROSSOVER).replace([100, 400], list(codes)))
    refusal(table, "several drugs", placebo=0)
    verdict = analyse(table, placebo=0, drug=codes[1]).verdict()
    assert f"Treatments left out: {codes[0]}." in verdict.basis


def test_doses_too_close_to_tell_apart_are_still_asked_about():
    table = PARALLEL.assign(EXDOSE=np.where(PARALLEL["subject"] % 2, 360, 400))
    ignored = advice_in(refusal(table, "dose='EXDOSE'"), "ignore")
    assert analyse(table, ignore=ignored).effect().conf_high == limit(PARALLEL)


def test_a_dose_with_no_label_is_not_left_out():
    table = PARALLEL.assign(treatment=PARALLEL["treatment"].replace("400 mg", None))
    refusal(table, "is missing.*fill")


def test_placebos_who_share_ids_are_found_without_a_column():
    placebo = PARALLEL["treatment"] == "Placebo"
    refusal(
        PARALLEL.assign(subject=PARALLEL["subject"].mask(placebo, PARALLEL["subject"] % 7)),
        "cohort=",
    )


def test_true_crossovers_are_not_taken_for_restarted_ids():
    for seed in range(12):
        table = simulate("crossover", seed, per_arm=10, doses=[400]).table
        assert tl.qtc_changes(table).attrs["design"] == "crossover"


def test_widely_spread_concentrations_can_be_vouched_for():
    table = MILD.assign(conc=MILD["conc"] / np.where(MILD["subject"] == 4, 1000, 1))
    checked = advice_in(refusal(table, r"subject 4\b.*different units"), "exposure_checked")
    checked += advice_in(refusal(table, "400 mg", exposure_checked=checked), "exposure_checked")
    assert "on trust" in repr(analyse(table, exposure_checked=checked).verdict())


def test_a_whole_dose_in_another_unit():
    refusal(
        PARALLEL.assign(conc=PARALLEL["conc"] / np.where(milligrams(PARALLEL) > 100, 1000, 1)),
        "different units",
    )


def test_a_whole_day_in_another_unit():
    table = DAYS.assign(conc=DAYS["conc"] / np.where(DAYS["day"] == 7, 1000, 1))
    refusal(table, "on another, as if in different units", day="day")


def test_a_dose_written_only_before_it_is_given():
    mg = milligrams(PARALLEL)
    table = PARALLEL.assign(
        treatment=np.where(mg, "X", "Placebo"), AMT=mg * (PARALLEL["time"] == 0)
    )
    dose = advice_in(refusal(table, "Column 'AMT'"), "dose")
    assert analyse(table, dose=dose).effect().conf_high == limit(PARALLEL)


def test_one_slow_metaboliser_is_no_reason_to_withhold_a_pass():
    assert (
        analyse(MILD.assign(conc=MILD["conc"] * np.where(MILD["subject"] == 4, 4, 1)))
        .verdict()
        .excluded
    )


def test_a_doubt_counts_only_where_it_could_change_the_verdict():
    for effect, passes in ((0, True), (7, False)):
        table = simulate("crossover", 3, effect=effect).table
        lost = (table["subject"] % 3 > 0) & table["time"].between(1, 8)
        analysis = analyse(table.assign(conc=table["conc"].mask(lost)))
        verdict = analysis.verdict()
        assert verdict.conf_high < 10 and "no sample around the peak" in repr(verdict)
        assert verdict.excluded == analysis.effects()["excluded"].all() == passes


def test_a_lag_that_hides_ten_ms_withholds_the_pass():
    verdict = analyse(tl.datasets.simulate_qtc_study(100, slope=7.5, delay=2, rng=1)).verdict()
    assert (
        verdict.conf_high < 10 and not verdict.excluded and "seems to lag" in verdict.objections[0]
    )


def test_qt_is_corrected_once():
    refusal(CROSSOVER, "qt='qt' in place of qtc=", qtc="qt")
    table = CROSSOVER.assign(q=fridericia(CROSSOVER))
    refusal(table, "take out correction=", qtc="q", correction="bazett")
    assert analyse(table.drop(columns="rr"), qtc="q").effect().conf_high == limit(CROSSOVER)


def test_changes_that_come_subtracted(tmp_path):
    table = pd.DataFrame(
        tl.qtc_changes(CROSSOVER)[["id", "treatment", "time", "conc", "dqtc", "ddqtc", "baseline"]]
    )
    options = {"subject": "id", "change": "dqtc"}
    assert analyse(table, **options, baseline="baseline").effect().conf_high == limit(CROSSOVER)
    bare = analyse(table, **options)
    assert "baseline" not in bare.fit.model.formula
    assert tl.report(bare, tmp_path / "report.html").exists()
    refusal(table.fillna(0), "no change on placebo", subject="id", change="ddqtc")


def test_the_record_survives_a_merge_and_a_file(tmp_path):
    changes = tl.qtc_changes(
        MILD.drop(index=range(3)), correction="bazett", missing_baseline="drop"
    )
    people = pd.DataFrame({"id": range(1, 21), "age": 30})
    changes.to_csv(tmp_path / "changes.csv", index=False)
    for table in (people.merge(changes), pd.read_csv(tmp_path / "changes.csv")):
        text = repr(tl.concentration_qtc(table).verdict())
        assert "Bazett" in text and "subject 1 on Placebo" in text
    assert "not recorded" in repr(tl.concentration_qtc(changes.drop(columns="record")).verdict())
    assert "Bazett" not in repr(changes.head())
    with pytest.raises(tl.TutorlibError, match="repeat"):
        tl.concentration_qtc(changes.merge(pd.concat([people, people])))


def test_zeros_on_replicates_are_not_blamed_on_their_numbers():
    table = simulate("parallel", 1).table
    later = table.index % 3 > 0
    refusal(table.assign(REP=table.index % 3, conc=table["conc"].mask(later, 0)), "leave it empty")
    blank = analyse(table.assign(REP=table.index % 3, conc=table["conc"].mask(later)))
    assert blank.effect().estimate == pytest.approx(analyse(table).effect().estimate)


def test_of_two_columns_that_split_a_treatment_the_doses_own_is_named():
    table = simulate("parallel", 1).table
    dose = milligrams(table)
    table = table.assign(arm=dose.rank(method="dense"), DOSE=dose)
    with pytest.raises(tl.TutorlibError, match="dose='DOSE'"):
        tl.qtc_changes(table.assign(treatment=np.where(dose > 0, "X", "Placebo")))


@pytest.mark.parametrize("on_placebo", [0, np.nan])
def test_the_drug_named_as_placebo_is_refused(on_placebo):
    table = simulate("crossover", 1, 12, doses=(400,)).table
    table["conc"] = table["conc"].mask(table["treatment"] == "Placebo", on_placebo)
    table = table.replace({"400 mg": "A", "Placebo": "B"})
    with pytest.raises(tl.TutorlibError, match="have drug on placebo.*Check placebo="):
        tl.qtc_changes(table, placebo="A")
    unassayed = tl.qtc_changes(table.drop(columns="conc"), placebo="A")
    assert "placebo is A" in tl.qtc_by_time(unassayed).verdict().assumptions


def test_a_control_with_too_few_samples_is_named_and_the_advice_works():
    table = simulate("crossover", 1, 14).table.replace("400 mg", "Moxifloxacin 400 mg")
    table.loc[table.eval("treatment == 'Moxifloxacin 400 mg' and subject > 1"), "conc"] = np.nan
    changes = tl.qtc_changes(table.assign(mg=milligrams(table)), dose="mg")
    with pytest.raises(tl.TutorlibError, match="For the positive control.*control_times="):
        tl.concentration_qtc(changes, positive_control="Moxifloxacin 400 mg")
    timed = tl.concentration_qtc(changes, positive_control="Moxifloxacin 400 mg", control_times=3)
    assert timed.assay_sensitivity.shown


def test_a_time_on_a_later_day_names_that_day():
    changes = tl.qtc_changes(
        simulate("multiple doses", 1, 14).table.query("day == 7 or time == 0"), day="day"
    )
    assert re.match(
        r"1\d\d h \(\d h into day 7\) on 400 mg", tl.qtc_by_time(changes).verdict().where
    )


def test_a_controls_lost_samples_are_counted_and_named_as_a_cause():
    table = simulate("crossover", 2, 11).table.replace("400 mg", "Moxifloxacin")
    lost = table.eval("treatment == 'Moxifloxacin' and 1 <= time <= 12")
    changes = tl.qtc_changes(table.assign(conc=table["conc"].mask(lost)))
    analysis = tl.concentration_qtc(changes, positive_control="Moxifloxacin")
    assert "no concentration: 140 (subject 1, 2" in repr(analysis.verdict())
    control = analysis.assay_sensitivity
    assert not control.shown and "in 20 subjects" in control.reason
    assert "concentrations are missing at 1, 2" in control.reason


def test_a_drug_in_moles_may_have_a_control_in_grams():
    is_control = CROSSOVER["treatment"] == "400 mg"
    table = CROSSOVER.assign(unit=np.where(is_control, "ng/mL", "nmol/L"))
    changes = tl.qtc_changes(table, conc_unit="unit")
    analysis = tl.concentration_qtc(changes, positive_control="400 mg", unit="umol/L")
    assert analysis.cmax.item() == pytest.approx(analyse(CROSSOVER).cmax["100 mg"] / 1000)
    assert " ng/mL)" in analysis.assay_sensitivity.reason
    for renamed in (changes, changes.replace({"100 mg": "1 g", "400 mg": "4 g"})):
        with pytest.raises(tl.TutorlibError, match="cannot be converted"):
            tl.concentration_qtc(renamed)


def test_text_in_a_qt_column_draws_no_advice_about_formulas():
    table = CROSSOVER.assign(qt=CROSSOVER["qt"].astype(object).mask(CROSSOVER.index == 4, "ND"))
    assert "formula" not in str(refusal(table, "such as 'ND'"))


def test_two_people_under_one_id_are_not_taken_for_two_days():
    table = simulate("parallel", 1).table
    table = table.assign(SEX=table["subject"] % 2, subject=(table["subject"] + 1) // 2)
    assert "day=" not in str(refusal(table, "two people share that id"))


def test_hours_and_minutes_may_be_times_of_day():
    written = CROSSOVER["time"].map(lambda hours: f"{int(hours):02}:{hours % 1 * 60:02.0f}")
    refusal(CROSSOVER.assign(time=written), "add time_unit='h'")
    assert limit(CROSSOVER.assign(time=written), time_unit="h") == limit(CROSSOVER)
