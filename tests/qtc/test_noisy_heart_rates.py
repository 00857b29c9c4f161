"""What distorts QT's slope on RR: the scatter between replicates, and meals."""

import numpy as np
import pytest
from qt_studies import simulate

import tutorlib as tl


def study(seed, exponent):
    """Simulated: 11 ms at Cmax, with RR shorter by 120 ms, and QT in proportion to RR**exponent."""
    found, rng = simulate("crossover", seed, 11, per_arm=30), np.random.default_rng([seed, 1])
    table, times = found.table, len(found.table) // 3
    qtc = table["qt"] / np.cbrt(table["rr"] / 1000)
    rr = table.groupby("subject")["rr"].transform("mean") + rng.normal(0, 40, times).repeat(3)
    rr -= 120 * table["conc"] / found.cmax
    return table.assign(qt=qtc * (rr / 1000) ** exponent, rr=rr + rng.normal(0, 35, len(rr)))


@pytest.mark.slow
@pytest.mark.parametrize("exponent", [1 / 3, 0.42])
def test_the_studys_own_exponent_is_not_flattened(exponent):
    fitted = [tl.qtc_changes(study(seed, exponent), correction="study") for seed in range(20)]
    found = np.mean([each.attrs["exponent"] for each in fitted])
    assert found == pytest.approx(exponent, abs=0.015)


@pytest.mark.parametrize("seed", range(2))
def test_a_slope_that_the_scatter_hides_withholds_the_pass(seed):
    analysis = tl.concentration_qtc(tl.qtc_changes(study(seed, 0.44)))
    verdict = analysis.verdict()
    assert verdict.conf_high < 10 and "still depends on RR" in verdict.objections[0]
    assert analysis.findings["correction"].status == "look"


def test_the_scatter_is_not_taken_for_a_poor_correction():
    analysis = tl.concentration_qtc(tl.qtc_changes(study(0, 1 / 3)))
    assert analysis.correction_slopes()["conf_high"].iloc[-1] < 0
    assert analysis.findings["correction"].status == "ok"


def test_a_meal_is_not_taken_for_a_steeper_slope():
    table = study(0, 1 / 3)
    is_fed = table["time"].isin([6, 8])
    fed = table.assign(rr=table["rr"] * (1 - 0.1 * is_fed), qt=table["qt"] * (1 - 0.05 * is_fed))
    exponents = [tl.qtc_changes(t, correction="study").attrs["exponent"] for t in (table, fed)]
    assert exponents[1] == pytest.approx(exponents[0])
    analysis = tl.concentration_qtc(tl.qtc_changes(fed))
    assert analysis.correction_slopes()["conf_low"].iloc[-1] > 0
    assert analysis.findings["correction"].status == "ok"


def test_a_fitted_exponents_own_uncertainty_counts_against_a_narrow_pass():
    changes = tl.qtc_changes(study(2, 0.42).query("subject <= 14"), correction="study")
    limit = tl.concentration_qtc(changes).effect().conf_high
    narrow, wide = (
        tl.concentration_qtc(changes, threshold=limit + gap).verdict() for gap in (0.1, 6)
    )
    assert "cannot be shown to be free of RR" in narrow.objections[0] and wide.excluded


@pytest.mark.parametrize("name", ["RR", "RR (ms)", "EGHRMN", "Heart rate"])
def test_a_column_of_heart_rates_beside_a_ready_made_qtc_is_checked(name):
    table = study(0, 0.44).eval("QTCF = qt / (rr / 1000) ** (1 / 3)")
    table[name] = table.pop("rr") if "RR" in name else 60_000 / table.pop("rr")

    def verdict(rows, **options):
        return tl.concentration_qtc(tl.qtc_changes(rows, qtc="QTCF", **options)).verdict()

    assert "still depends on RR" in verdict(table).objections[0]
    for unread in (verdict(table, ignore=name), verdict(table.assign(**{name: 16}))):
        assert "leaves heart rate alone" in repr(unread)


def test_two_people_under_one_id_are_not_taken_for_a_corrected_qt():
    table = (
        simulate("crossover", 0).table.eval("panel = subject % 2").eval("subject = subject // 2")
    )
    with pytest.raises(tl.TutorlibError, match="cohort='panel'"):
        tl.qtc_changes(table)


def test_bazetts_formula_is_not_trusted_where_placebo_cannot_test_it():
    found, rng = simulate("crossover", 1, 11), np.random.default_rng(3)
    table = found.table
    rr = table.groupby("subject")["rr"].transform("mean") + rng.normal(0, 25, len(table))
    rr += 130 * table["conc"] / found.cmax
    table = table.assign(qt=table["qt"] * np.cbrt(rr / table["rr"]), rr=rr)
    verdict = tl.concentration_qtc(tl.qtc_changes(table, correction="bazett")).verdict()
    assert verdict.conf_high < 10 and "or Fridericia's formula" in verdict.objections[0]
