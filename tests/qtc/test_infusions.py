"""An infusion's peak is at its end, which must become neither a baseline nor a lost time."""

import numpy as np
import pandas as pd
import pytest

import tutorlib as tl

HOURS = [0, 1, 1.5, 2, 3, 5, 9]  # from the start of a one-hour infusion


def infusion(effect=15):
    """Simulated, with `effect` ms at the end of the infusion."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame([(i, t) for i in range(40) for t in HOURS], columns=["subject", "time"])
    active, level = table["subject"] % 2, (table["time"] > 0) * np.exp(2 - 2 * table["time"])
    return table.assign(
        treatment=np.where(active, "X 10 mg", "Placebo"),
        conc=100 * active * level * rng.lognormal(0, 0.1, len(table)),
        QTCF=400 + effect * active * level + rng.normal(0, 3, len(table)),
    )


def changes(table, **options):
    return tl.qtc_changes(table, qtc="QTCF", **options)


@pytest.mark.parametrize("end", ["0 h", "0", "0 min (EOI)"])
def test_a_time_of_zero_beside_predose_is_asked_about(end):
    table = infusion()
    labels = {t: f"{t - 1:g} h" for t in HOURS} | {0: "Pre-dose", 1: end}
    with pytest.raises(tl.TutorlibError, match="infusion's times from its start"):
        changes(table.assign(time=table["time"].map(labels)))
    labels = {t: f"{t:g} h" for t in HOURS} | {0: "Pre-dose", 1: "1 h (EOI)"}
    assert changes(table.assign(time=table["time"].map(labels)))["dqtc"].equals(
        changes(table)["dqtc"]
    )


@pytest.mark.parametrize("analyse", [tl.concentration_qtc, tl.qtc_by_time])
def test_a_baseline_that_rises_on_drug_withholds_a_pass(analyse):
    def from_the_end(table):
        return changes(
            table.assign(time=table["time"] - 1, conc=table["conc"].mask(table["time"] == 1))
        )

    verdict = analyse(from_the_end(infusion())).verdict()
    assert verdict.conf_high < 10 and "within the baseline" in " ".join(verdict.objections)
    assert analyse(from_the_end(infusion(0))).verdict().excluded


def test_untimed_ecgs_are_refused_if_their_qtc_is_high():
    def without_the_peak(table):
        return changes(table.assign(**table[["time", "conc"]].mask(table["time"] == 1)))

    with pytest.raises(tl.TutorlibError, match="fill in their times"):
        without_the_peak(infusion())
    assert 1 not in set(without_the_peak(infusion(0))["time"])


@pytest.mark.parametrize(
    "end", ["(post EOI)", "(after end of infusion)", "post-infusion", "(from the infusion's end)"]
)
def test_times_from_the_end_are_refused(end):
    table = infusion()
    labels = {t: f"{t - 1.25:g} h {end}" for t in HOURS} | {0: "Pre-dose", 1: "1 h (EOI)"}
    with pytest.raises(tl.TutorlibError, match="infusion's times from its start"):
        changes(table.assign(time=table["time"].map(labels)))


@pytest.mark.parametrize("start", ["after start of infusion", "(from infusion start)"])
def test_times_from_the_start_are_read(start):
    table = infusion()
    labels = {t: f"{t:g} h {start}" for t in HOURS} | {0: "Pre-infusion", 1: "1 h into infusion"}
    assert changes(table.assign(time=table["time"].map(labels)))["dqtc"].equals(
        changes(table)["dqtc"]
    )


def test_times_between_an_early_baseline_and_zero_follow_their_samples():
    table = infusion()
    before = table[table["time"] == 0]
    spare = changes(
        pd.concat([before.assign(time=-1), before.assign(time=-0.5), table]), baseline_time=-1
    )
    assert spare["time"].min() == 1 and "no part of the baseline: 80" in repr(spare)
    from_the_end = changes(table.assign(time=table["time"] - 1), baseline_time=-1)
    assert from_the_end["dqtc"].equals(changes(table)["dqtc"])


@pytest.mark.parametrize("option", ["cohort", "period"])
def test_two_rates_under_one_label_are_not_pooled(option):
    fast = infusion(14).assign(group="B")
    slow = infusion(6).assign(group="A").eval("conc = conc * 6 / 14")
    table, options = pd.concat([slow, fast]), {option: "group", "design": "parallel"}
    with pytest.raises(tl.TutorlibError, match="'group' splits X 10 mg .* dose='group'"):
        changes(table, **options)
    analysis = tl.concentration_qtc(changes(table, dose="group", **options))
    assert analysis.effect().estimate == pytest.approx(14, abs=2)
    assert changes(table, ignore="group", **options)["treatment"].nunique() == 2
