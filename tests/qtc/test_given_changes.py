"""Changes and baselines that someone has worked out already, and may have got wrong."""

import numpy as np
import pytest
from qt_studies import advice_in, analyse, simulate

import tutorlib as tl


@pytest.fixture(scope="module")
def sheet():
    """Simulated, with a row for each time point."""
    ecgs = simulate("crossover", 1, 13, doses=(400,)).table
    ecgs["QTcF"] = ecgs["qt"] / np.cbrt(ecgs["rr"] / 1000)
    table = ecgs.groupby(["subject", "treatment", "time"], as_index=False)[["conc", "QTcF"]].mean()
    table["Base"] = table.groupby(["subject", "treatment"])["QTcF"].transform("first")
    return table.assign(dQTcF=table["QTcF"] - table["Base"]).round(
        {"QTcF": 0, "Base": 0, "dQTcF": 0}
    )


def at_one_hour(table):
    return (
        table["QTcF"]
        .where(table["time"] == 1)
        .groupby([table.subject, table.treatment])
        .transform("max")
    )


@pytest.mark.parametrize(
    "slip",
    [
        lambda t: t["QTcF"].diff().where(t["time"] > 0, 0),
        lambda t: t["dQTcF"] * np.where(t["subject"] % 2, -1, 1),
        lambda t: t["dQTcF"] * np.where(t["subject"] == 3, -1, 1),
        lambda t: t["QTcF"] - at_one_hour(t),
    ],
)
def test_a_change_that_the_table_contradicts_is_refused(sheet, slip):
    right = analyse(sheet, change="dQTcF", baseline="Base").verdict()
    assert "Nothing was left out" in repr(right) and "column 'dQTcF' is QTc less" not in repr(right)
    wrong = sheet.assign(dQTcF=slip(sheet))
    with pytest.raises(tl.TutorlibError, match="is not column 'QTcF' less") as refusal:
        analyse(wrong, change="dQTcF", baseline="Base")
    mended = analyse(wrong, qtc=advice_in(refusal.value, "qtc"), baseline="Base").verdict()
    assert mended.estimate == pytest.approx(right.estimate, abs=0.3)


def test_a_baseline_copied_from_after_the_dose_is_refused(sheet):
    with pytest.raises(tl.TutorlibError, match="zero at 1 h"):
        analyse(sheet.assign(Base=at_one_hour(sheet)), qtc="QTcF", baseline="Base")


def test_a_baseline_may_be_on_the_first_row_alone(sheet):
    once = sheet.assign(Base=sheet["Base"].where(sheet["time"] == 0))
    verdicts = (analyse(each, qtc="QTcF", baseline="Base").verdict() for each in (once, sheet))
    assert len(set(map(repr, verdicts))) == 1


@pytest.mark.parametrize("given", [{"qtc": "QTcF"}, {"change": "dQTcF"}])
def test_heart_rate_is_checked_if_the_table_has_the_baselines_ecgs(sheet, given):
    def largest_change(table):
        changes = tl.qtc_changes(table, hr="HR", baseline="Base", **given)
        return changes["ddhr"].max()

    table = sheet.assign(HR=60 + 25 * (sheet["conc"] > 0))
    assert largest_change(table) == 25
    assert np.isnan(largest_change(table.eval("Base = Base - 5").eval("dQTcF = dQTcF + 5")))


def test_heart_rate_is_checked_against_a_baseline_day_beside_given_baselines():
    table = simulate("baseline day", 1).table.eval("qtc = qt / (rr / 1000) ** (1 / 3)")
    matched = table["qtc"].where(table["day"] < 0).groupby([table["subject"], table["time"]])
    table = table.assign(base=matched.transform("mean"), hr=60 + 25 * (table["conc"] > 0))
    changes = tl.qtc_changes(table, qtc="qtc", baseline="base", hr="hr", day="day")
    assert changes["ddhr"].max() == 25
