"""An effect that the ECGs missed, or that a baseline absorbed, must not be declared absent."""

import numpy as np
import pytest
from qt_studies import analyse, doses_not_recorded, simulate

import tutorlib as tl


def accumulating(effect=12):
    """Day 7 has three times the exposure of day 1, and the effect is `effect` at its Cmax."""
    table = simulate("multiple doses", 3, effect=0, per_arm=30).table
    table["conc"] *= np.where(table["day"] == 7, 2.5, 1)
    cmax = table[table["treatment"] == "400 mg"].groupby("subject")["conc"].max().median()
    table["qt"] += effect * table["conc"] / cmax * np.cbrt(table["rr"] / 1000)
    return table


DAYS = accumulating()
TOP, LAST = DAYS["treatment"] == "400 mg", DAYS["day"] == 7
LOST = {
    "the last day": DAYS[~(TOP & LAST)],
    "all but its trough": DAYS[~(TOP & LAST & (DAYS["time"] > 0))],
    "that day on every dose": DAYS[~LAST | (DAYS["treatment"] == "Placebo")],
}


def by_time(table, exposure_checked=False, **options):
    changes = tl.qtc_changes(table, **options)
    return tl.qtc_by_time(changes, exposure_checked=exposure_checked).verdict()


@pytest.mark.parametrize("conc", ["conc", None])
@pytest.mark.parametrize("lost", LOST)
def test_by_time_when_the_highest_dose_lacks_later_days(lost, conc):
    table = LOST[lost] if conc else LOST[lost].drop(columns="conc")
    verdict = by_time(table, day="day")
    assert verdict.conf_high < 10
    assert "400 mg has no rows after" in " ".join(verdict.objections)
    assert by_time(table, day="day", exposure_checked=True).excluded


@pytest.mark.parametrize("lost", LOST)
def test_the_line_when_the_highest_dose_lacks_later_days(lost):
    assert not analyse(LOST[lost], day="day").verdict().excluded


def test_by_time_when_no_arm_has_ecgs_at_the_peak():
    verdict = by_time(DAYS.assign(qt=DAYS["qt"].mask(LAST)), day="day")
    assert verdict.conf_high < 10
    assert "compared with placebo at 144, 144.5" in " ".join(verdict.objections)
    samples = DAYS.drop(columns=["qt", "rr"]).drop_duplicates()
    verdict = by_time(DAYS[~LAST].drop(columns="conc"), day="day", samples=samples)
    assert "at the times with ECGs" in " ".join(verdict.objections)


@pytest.mark.parametrize("conc", ["conc", None])
def test_a_low_dose_that_ends_early_is_covered_by_the_high_one(conc):
    table = accumulating(effect=1)[~(LAST & (DAYS["treatment"] == "100 mg"))]
    assert by_time(table if conc else table.drop(columns="conc"), day="day").excluded


def test_by_time_with_doses_under_one_label():
    table = DAYS.replace({"treatment": {"100 mg": "X", "400 mg": "X"}})
    with pytest.raises(tl.TutorlibError, match="from different doses"):
        by_time(table, day="day")


def test_by_time_counts_points_with_no_placebo_as_left_out():
    table = DAYS[~((DAYS["treatment"] == "Placebo") & LAST & (DAYS["time"] == 2))]
    basis = " ".join(by_time(table, day="day").basis)
    assert "left out with no placebo to match: 60" in basis
    assert "Nothing was left out" not in basis


def as_changes(*baseline_of):
    table = DAYS.assign(qtc=DAYS["qt"] / np.cbrt(DAYS["rr"] / 1000))
    keys = ["subject", "treatment", "day", "time"]
    table = table.groupby(keys, as_index=False)[["qtc", "conc"]].mean()
    return table.assign(qtc=table["qtc"] - table.groupby([*baseline_of])["qtc"].transform("first"))


def test_changes_from_each_days_own_baseline():
    daily = as_changes("subject", "day")
    with pytest.raises(tl.TutorlibError, match="baseline of its own"):
        tl.qtc_changes(daily, change="qtc", day="day", baseline_time=0)
    with pytest.raises(tl.TutorlibError, match="may be from that day's own baseline"):
        tl.qtc_changes(daily[daily["time"] > 0], change="qtc", day="day")


def test_changes_from_before_the_first_dose():
    table = as_changes("subject")
    whole = analyse(table, change="qtc", day="day")
    stated = analyse(table[table["time"] > 0], change="qtc", day="day", baseline_time=0)
    for analysis in (whole, stated):
        assert analysis.effect().conf_low < 12 < analysis.effect().conf_high


def test_a_baseline_after_the_dose():
    with pytest.raises(tl.TutorlibError, match=r"0\.5, 1 h is after the dose"):
        tl.qtc_changes(DAYS.drop(columns="conc"), day="day", baseline_time=[0, 0.5, 1])


def test_a_later_trough_with_no_sample_is_not_a_baseline():
    last = DAYS[DAYS["day"] == DAYS["day"].max()].drop(columns="day")
    extract = last.assign(conc=last["conc"].mask(last["time"] == 0), time=last["time"] + 144)
    with pytest.raises(tl.TutorlibError, match="144 h is after the dose"):
        tl.qtc_changes(extract, baseline_time=144)


def test_concentrations_above_the_assays_range():
    above = DAYS["conc"] > 700
    table = DAYS.assign(conc=DAYS["conc"].astype(object).mask(above, ">700"))
    with pytest.raises(tl.TutorlibError, match=r"'>700'.*leave the cell empty"):
        tl.qtc_changes(table, day="day")
    assert not analyse(DAYS.assign(conc=DAYS["conc"].mask(above)), day="day").verdict().excluded


def test_concentrations_written_as_the_assays_upper_limit():
    verdict = analyse(DAYS.assign(conc=DAYS["conc"].clip(upper=400)), day="day").verdict()
    assert verdict.conf_high < 10
    assert "share the highest value, 400" in " ".join(verdict.objections)


@pytest.mark.parametrize("shuffled", [False, True])
def test_two_days_under_the_same_times(shuffled):
    table = DAYS.drop(columns=["day", "conc"])
    table = table.sample(frac=1, random_state=1) if shuffled else table
    verdict = by_time(table)
    assert verdict.conf_high < 10
    assert "as if from two days" in verdict.objections[0]
    assert by_time(table, exposure_checked=True).excluded
    assert by_time(DAYS.drop(columns="conc"), day="day").conf_high > 10


def test_true_replicates_pass_on_a_stated_assumption():
    table = DAYS[~LAST]
    assert "(up to 3) are from one day" in repr(by_time(table.drop(columns=["day", "conc"])))
    assert "from one day" not in repr(by_time(table))


@pytest.mark.parametrize("label", ["100 mg", "400 mg QD"])
@pytest.mark.parametrize("rule", ["refuse", "drop"])
def test_a_later_day_under_another_label(label, rule):
    table = DAYS.assign(treatment=DAYS["treatment"].mask(TOP & LAST, label))
    with pytest.raises(tl.TutorlibError, match=r"had not stopped. An arm needs one label"):
        tl.qtc_changes(table, day="day", carry_over=rule)
    table["time"] += 24 * (table.pop("day") - 1)
    with pytest.raises(tl.TutorlibError, match="from 144 h on have another treatment"):
        tl.qtc_changes(table, missing_baseline=rule)


def test_overlapping_doses_under_one_label():
    table = doses_not_recorded(simulate("multiple doses", 25_009).table)
    verdict = analyse(table, day="day").verdict()
    assert verdict.conf_high < 10
    assert "from different doses" in verdict.objections[0]
    one = simulate("parallel", 1, effect=2, doses=(400,)).table
    assert "assumes that X is one dose" in repr(analyse(doses_not_recorded(one)).verdict())
    assert "assumes" not in repr(analyse(one).verdict())


def ready_made(effect, scale=1, noise=0):
    """A table of changes, times `scale`, with the QTc behind them."""
    changes = tl.qtc_changes(simulate("parallel", 1, effect=effect, per_arm=30).table)
    extra = np.random.default_rng(1).normal(0, noise, len(changes))
    table = changes[["treatment", "time", "conc"]].assign(subject=changes["id"])
    return table.assign(chg=scale * (changes["dqtc"] + extra), aval=changes["qtc"] + extra)


@pytest.mark.parametrize("analysis", [tl.concentration_qtc, tl.qtc_by_time])
@pytest.mark.parametrize(("scale", "why"), [(-1, "sign reversed"), (0.25, "a percentage")])
def test_a_change_in_another_sense(analysis, scale, why):
    table = ready_made(14, scale, noise=12 * (scale > 0))
    with pytest.raises(tl.TutorlibError, match=f"{why}. Give qtc='aval'"):
        tl.qtc_changes(table, change="chg")
    table = table.drop(columns="aval")
    result = analysis(tl.qtc_changes(table, change="chg"))
    assert result.verdict().conf_high < 10 and not result.effects()["excluded"].iloc[-1]
    assert why in " ".join(result.verdict().objections)
    assert analysis(tl.qtc_changes(table, change="chg", change_checked=True)).verdict().excluded


def test_a_true_change_passes_and_is_assumed_only_if_unproven():
    proven, assumed = (
        analyse(table, change="chg").verdict()
        for table in (ready_made(2), ready_made(2).drop(columns="aval"))
    )
    assert proven.excluded and "column 'chg' is QTc less" not in repr(proven)
    assert assumed.excluded and "assumes that column 'chg' is QTc less" in repr(assumed)


def with_heart_rate(effect, rr_change, exponent):
    """At Cmax the drug adds `effect` to QTc and `rr_change` to RR. QT follows RR ** `exponent`."""
    table = simulate("multiple doses", 3, effect=0, per_arm=30).table
    cmax = table[table["treatment"] == "400 mg"].groupby("subject")["conc"].max().median()
    share = table["conc"].fillna(0) / cmax
    qtc = table["qt"] / np.cbrt(table["rr"] / 1000) + effect * share
    rr = table["rr"] + rr_change * share
    return table.assign(rr=rr, qt=qtc * (rr / 1000) ** exponent)


@pytest.mark.parametrize(
    "rr_change, exponent, correction",
    [(-180, 0.47, "fridericia"), (250, 0.2, "fridericia"), (150, 1 / 3, "bazett")],
)
def test_an_effect_that_the_correction_hides(rr_change, exponent, correction):
    table = with_heart_rate(12, rr_change, exponent)
    changes = tl.qtc_changes(table, day="day", correction=correction)
    for verdict in (tl.concentration_qtc(changes).verdict(), tl.qtc_by_time(changes).verdict()):
        assert verdict.conf_high < 10
        assert "heart rate may hide" in " ".join(verdict.objections)


def test_a_change_in_heart_rate_is_no_objection_under_the_right_correction():
    changes = tl.qtc_changes(with_heart_rate(2, -180, 1 / 3), day="day")
    assert tl.concentration_qtc(changes).verdict().excluded
    assert tl.qtc_by_time(changes).verdict().excluded


@pytest.mark.parametrize("effect", [0, 12])
def test_a_highest_dose_whose_samples_were_diluted(effect):
    table = accumulating(effect)
    table.loc[TOP, "conc"] /= 10
    verdict = analyse(table, day="day").verdict()
    assert verdict.excluded == (effect == 0)
    assert ("Cmax is only" in " ".join(verdict.objections)) == (effect == 12)
