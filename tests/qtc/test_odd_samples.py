"""Single samples that are missing or wrong are named rightly, and do not bring about a pass."""

import numpy as np
import pytest
from qt_studies import analyse, simulate

import tutorlib as tl
from tutorlib.qtc.timeline import hours_in

TABLE = simulate("parallel", 2, effect=12).table
TOP = TABLE["treatment"] == "400 mg"
WHO = TABLE["subject"][TOP].iloc[0]


@pytest.mark.parametrize("name", ["conc", "qt"])
def test_the_subject_who_lacks_a_value_is_the_one_named(name):
    lost = (TABLE["subject"] == WHO) & (TABLE["time"] == 8)
    verdict = analyse(TABLE.assign(**{name: TABLE[name].mask(lost)})).verdict()
    assert f": 1 (subject {WHO} on 400 mg; at 8 h)." in repr(verdict)


def test_a_misplaced_decimal_point_does_not_bring_about_a_pass():
    slip = (TABLE["subject"] == WHO) & (TABLE["time"] == 24)
    changes = tl.qtc_changes(TABLE.assign(conc=TABLE["conc"].mask(slip, TABLE["conc"] * 10)))
    threshold = tl.concentration_qtc(changes).effect().conf_high + 0.01
    verdict = tl.concentration_qtc(changes, threshold=threshold).verdict()
    assert f"subject {WHO} on 400 mg, at 24 h" in " ".join(verdict.objections)
    assert repr(verdict).count("out of line") == 1
    checked = tl.concentration_qtc(changes, threshold=threshold, exposure_checked=True)
    assert not checked.verdict().objections


def test_a_period_with_only_zeros_is_named():
    table = TABLE.assign(conc=TABLE["conc"].mask(TABLE["subject"] == WHO, 0))
    assert f"subject {WHO} on 400 mg, always zero" in repr(analyse(table).verdict())


def test_a_sharp_peak_that_all_share_is_not_odd():
    table = TABLE.assign(conc=TABLE["conc"].mask(TABLE["time"] == 2, TABLE["conc"] * 6))
    assert "out of line" not in repr(analyse(table).verdict())


def test_one_sample_before_the_dose_serves_the_ecgs_before_it():
    ecgs = TABLE.drop(columns="conc")
    samples = TABLE[["subject", "time", "conc"]].drop_duplicates()
    ecgs.loc[(ecgs["time"] == 0) & (ecgs.index % 3 == 0), "time"] = -0.5
    assert "Nothing was left out" in repr(analyse(ecgs, samples=samples).verdict())
    with pytest.raises(tl.TutorlibError, match="The samples have no column 'time'"):
        tl.qtc_changes(ecgs, samples=samples.drop(columns="time"))


@pytest.mark.parametrize("before", ["Predose -30 min", "PRE-DOSE 0.5 H"])
def test_times_that_start_with_their_side_of_the_dose(before):
    words = TABLE["time"].map("Post-dose, {:g} h".format).mask(TABLE["time"] == 0, before)
    assert tl.qtc_changes(TABLE.assign(time=words))["dqtc"].equals(tl.qtc_changes(TABLE)["dqtc"])


@pytest.mark.parametrize(
    ("label", "hours"),
    [
        ("PT1H", 1),
        ("PT1H30M", 1.5),
        ("-PT45M", -0.75),
        ("1 h 30 min", 1.5),
        ("Pre-dose 1hr 15mins", -1.25),
        ("Hour 2", 2),
        ("H0,5", 0.5),
        ("Post-dose hour 4", 4),
        ("1h30", 1.5),
        ("Predose (-0.5 h)", -0.5),
        ("0 h (pre-dose)", 0),
        ("Pre-dose (within 1 h)", 0),
        ("T+2h", 2),
        ("−0.5 h", -0.5),
        ("45 min prior to dose", -0.75),
        ("Prior to dosing", 0),
        ("T2", np.nan),  # the second time, or 2 h
        ("1:30", np.nan),  # it may be by the clock
        ("P1M", np.nan),
        ("3 months", np.nan),
        ("Post-dose", np.nan),
    ],
)
def test_hours_and_minutes(label, hours):
    assert hours_in(label) == pytest.approx(hours, nan_ok=True)


@pytest.mark.parametrize("seed", range(3))
def test_a_missing_dilution_factor_does_not_bring_about_a_pass(seed):
    study = simulate("ascending doses", seed, effect=12)
    conc = study.table["conc"]
    table = study.table.assign(conc=conc.mask(conc > 0.8 * study.cmax, conc / 10))
    assert "dilution factor" in " ".join(analyse(table).verdict().objections)
    assert "dilution factor" not in repr(analyse(table, exposure_checked=True).verdict())


def test_a_trough_between_two_doses_is_no_dip():
    shape = {0: 0, 0.5: 0.8, 1: 1, 2: 0.6, 3: 0.35, 4: 0.2, 6: 0.07, 8: 0.02, 12: 0.9, 24: 0.01}
    conc = TABLE.groupby("subject")["conc"].transform("max") * TABLE["time"].map(shape)
    text = repr(analyse(TABLE.assign(conc=conc)).verdict())
    assert "out of line" not in text
    assert "dilution" not in text


def test_a_trace_is_quoted_as_it_was_written():
    conc = TABLE["conc"].clip(lower=5).mask((TABLE["subject"] == WHO) & (TABLE["time"] == 0), 12)
    assert "up to 12, was taken as zero" in repr(analyse(TABLE.assign(conc=conc)).verdict())
