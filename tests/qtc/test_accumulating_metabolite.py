"""A metabolite that builds up over days, so that single doses understate its share."""

import re

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, simulate

import tutorlib as tl


def study(seed=0, daily=(100, 400), effect=14):
    """Simulated. Only the metabolite acts: by `effect` ms at steady state with a Cmax of 600."""
    single = simulate("ascending doses", seed, 0, doses=(50, 200, 800, 1600)).table.assign(day=1)
    days = simulate("multiple doses", seed + 1, 0, doses=daily, days=(1, 10)).table
    days["treatment"] = days["treatment"].str.replace("mg", "mg QD")
    table = pd.concat([single, days.assign(subject=days["subject"] + 100)], ignore_index=True)
    peak = table.groupby(["subject", "day"])["conc"].transform("max")
    is_dosed = (table["time"] > 0) | (table["day"] > 1)
    table["m"] = (0.8 * peak + 0.2 * table["conc"]) * is_dosed * np.where(table["day"] > 1, 5, 1)
    table["qt"] += effect * table["m"] / 3000 * np.cbrt(table["rr"] / 1000)
    return table


def analysed(table):
    return analyse(table, day="day", metabolite="m")


LOSSES = {
    "metabolite on the last day": lambda t: t.assign(m=t["m"].where(t["day"] == 1)),
    "metabolite on daily doses": lambda t: t.assign(m=t["m"].where(t["subject"] < 100)),
    "samples on the last day": lambda t: t.assign(**t[["conc", "m"]].where(t["day"] == 1)),
    "samples on daily doses": lambda t: t.assign(**t[["conc", "m"]].where(t["subject"] < 100)),
    "last day on drug": lambda t: t[(t["day"] == 1) | (t["treatment"] == "Placebo")],
}


@pytest.mark.parametrize("loss", LOSSES)
def test_no_concentration_passes_on_single_doses_shares_when_steady_states_are_lost(loss):
    analysis = analysed(LOSSES[loss](study(daily=(100, 500))))
    verdict = analysis.verdict(600)
    assert verdict.conf_high < 10 and not verdict.excluded
    assert "may come with more metabolite" in verdict.objections[0]
    assert not analysis.effects([600])["excluded"].item()
    with pytest.warns(UserWarning, match="marks no safe exposure"):
        analysis.threshold_concentration()


def test_a_daily_dose_with_no_metabolite_does_not_pass_on_a_single_doses_share():
    analysis = analysed(LOSSES["metabolite on daily doses"](study()))
    effects = analysis.effects().set_index("treatment")
    assert effects["conf_high"]["400 mg QD"] < 10 and not effects["excluded"]["400 mg QD"]
    assert not analysis.verdict().excluded


def test_a_dose_whose_last_day_has_no_metabolite_takes_anothers_at_steady_state():
    table = study()
    lost = table.assign(m=table["m"].mask((table["treatment"] == "100 mg QD") & (table["day"] > 1)))
    whole, found = (analysed(each).effects().set_index("treatment") for each in (table, lost))
    assert found["estimate"]["100 mg QD"] == pytest.approx(whole["estimate"]["100 mg QD"], abs=0.4)


@pytest.mark.parametrize("unassayed", ["50 mg", "800 mg", "100 mg QD"])
def test_a_dose_given_for_as_long_stands_for_one_with_no_metabolite(unassayed):
    table = study(effect=3)
    table["m"] = table["m"].mask(table["treatment"] == unassayed)
    assert analysed(table).verdict(600).excluded


def test_steady_state_counts_however_low_its_doses():
    analysis = analysed(study(daily=(5, 10)))
    with pytest.warns(UserWarning, match="extrapolates: it takes the metabolite to"):
        effect = analysis.effect(600)
    assert effect.conf_low < 14 < effect.conf_high
    assert (
        effect.label.endswith("mg QD, extrapolated") and "mg QD" in analysis.threshold_statement()
    )
    assert analysis.effect().label.endswith("with the metabolite as on 1600 mg")
    assert list(analysis.effects([60, 600])["extrapolated"]) == [False, True]


def test_a_waning_effect_is_quoted_with_the_first_days_metabolite():
    table = study(daily=(200, 800), effect=0).query("subject > 100")
    first = table.query("day == 1 and treatment == '800 mg QD'").groupby("subject")["conc"].max()
    effect = np.where(table["day"] == 1, 12, 0) * table["conc"] / np.exp(np.log(first).mean())
    effect += table["m"] / 300  # 2 ms on day 1, and 11 at steady state
    analysis = analysed(table.assign(qt=table["qt"] + effect * np.cbrt(table["rr"] / 1000)))
    said = " ".join(analysis.verdict().objections)
    quoted = float(re.search(r"effect around \d h is (\S+) ms", said)[1])
    assert quoted == pytest.approx(14, abs=3)


def test_the_table_gives_the_amounts_at_which_each_effect_is_read():
    analysis = analysed(study())
    slopes, table = analysis.fit.model.parameters(), analysis.effects()
    by_hand = table["parent"] * slopes["conc"] + table["metabolite"] * slopes["metabolite"]
    assert list(table["estimate"]) == pytest.approx(list(slopes["active"] + by_hand))


def test_a_dip_in_the_metabolite_is_called_the_metabolites():
    table = study()
    table["m"] /= np.where(table["time"].between(2, 4), 10, 1)
    dips = [note for note in analysed(table).notes if "fall suddenly" in note]
    assert dips and all(note.startswith("For the metabolite") for note in dips)


def test_a_report_gives_a_failing_concentration_its_own_amounts(tmp_path):
    analysis = analysed(study(effect=1))
    assert analysis.verdict().excluded
    tl.report(analysis, tmp_path / "qt.html", at=9000)
    page = (tmp_path / "qt.html").read_text(encoding="utf-8")
    assert "This extrapolates: 9000" in page and "For a Cmax of 9000, the effect is read" in page


def test_a_first_day_that_was_not_assayed_comes_with_advice_that_works():
    table = study(effect=0).query("subject > 100")
    unassayed = analysed(table.assign(m=table["m"].where(table["day"] > 1)))
    assert "take those times' rows out" in " ".join(unassayed.notes)
    assert analysed(table.query("day > 1 or time == 0")).verdict().excluded


def test_a_dose_that_lacks_only_the_metabolite_is_not_said_to_lack_ecgs():
    table = study(daily=(25, 50))
    analysis = analysed(table.assign(m=table["m"].where(table["treatment"] != "1600 mg")))
    assert "near Cmax with the metabolite measured" in " ".join(analysis.verdict().objections)


def test_a_verdict_names_a_dose_that_gives_only_its_cmax():
    table = simulate("ascending doses", 1, effect=0).table
    share = (1 + table["time"] / 6).where(table["treatment"] != "400 mg")
    verdict = analyse(table.assign(M1=table["conc"] * share), metabolite="M1").verdict()
    assert "It also takes the Cmax of 400 mg (6 subjects, Cmax " in repr(verdict)


def test_a_verdict_at_a_lower_dose_gives_the_highest_doses_effect_too():
    analysis = analyse(simulate("parallel", 1, effect=-10).table)
    expected = f"that of 400 mg, the effect is {analysis.effect().estimate:.4g} ms"
    assert expected in repr(analysis.verdict())
