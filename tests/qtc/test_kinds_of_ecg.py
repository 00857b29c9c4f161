"""Readers and postures are not replicates, and each period may name its own treatment."""

import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl


def read_twice(design):
    """Simulated, with a true effect of 12 ms, of which the machine sees 5."""
    central, machine = (simulate(design, 0, effect).table for effect in (12, 5))
    noise = simulate(design, 1, 5).table["qt"] % 7 - 3
    return central.assign(by="Central"), machine.assign(by="Machine", qt=machine["qt"] + noise)


def test_two_readers_in_a_table_are_refused_and_the_advice_works():
    central, machine = read_twice("crossover")
    both = pd.concat([central, machine])
    with pytest.raises(tl.TutorlibError, match=r"'by' tells them apart\. For readers.*ignore='by'"):
        tl.qtc_changes(both)
    assert analyse(both, ignore="by").effect().estimate < analyse(central).effect().estimate - 3


def test_standing_ecgs_at_a_few_times_are_refused():
    table = simulate("parallel", 0, 12).table.assign(posture="Supine")
    standing = table.query("treatment == '400 mg' and 2 <= time <= 4").assign(posture="Standing")
    standing["qt"] += standing.index % 7 - 13
    with pytest.raises(tl.TutorlibError, match="'posture' tells them apart"):
        tl.qtc_changes(pd.concat([table, standing]))


@pytest.mark.parametrize("name", ["EGEVAL", "EGPOS", "EGMETHOD", "EGCAT"])
def test_two_kinds_in_adeg_are_refused(name):
    one, other = (as_adam(table)[0] for table in read_twice("multiple doses"))
    both = pd.concat([one.assign(**{name: "First"}), other.assign(**{name: "Second"})])
    with pytest.raises(tl.TutorlibError, match=f"more than one {name}: FIRST, SECOND"):
        tl.ecgs_from_adam(both)
    kept = tl.ecgs_from_adam(both[both[name] == "First"])
    pd.testing.assert_frame_equal(kept, tl.ecgs_from_adam(one))


def test_records_used_without_the_analysis_flag_are_counted():
    adeg = as_adam(simulate("multiple doses", 0).table)[0]
    adeg["ANL01FL"] = (adeg.index >= 5).astype(int).choose(["", "Y"])
    verdict = tl.qtc_by_time(tl.qtc_changes(tl.ecgs_from_adam(adeg))).verdict()
    assert "used without ANL01FL: 5." in repr(verdict)


def test_flags_on_averages_and_on_samples_are_counted_too():
    adeg, adpc = as_adam(simulate("multiple doses", 0).table)
    assert "ANL01FL" not in str(tl.ecgs_from_adam(adeg, adpc).attrs)
    adeg["ANL01FL"] = ((adeg["DTYPE"] == "AVERAGE") & (adeg["USUBJID"] != 25)).map({True: "Y"})
    adpc["ANL01FL"] = (adpc["USUBJID"] != 25).map({True: "Y"})
    assert tl.ecgs_from_adam(adeg, adpc).attrs["left_out"] == [
        f"Records of ADEG that were used without ANL01FL: {20 * 3 * 2}.",
        "Records of ADPC that were used without ANL01FL: 20.",
    ]


def test_each_period_takes_its_own_treatment_variable():
    adeg = as_adam(simulate("multiple-dose crossover", 0).table)[0]
    drug_first = adeg["USUBJID"] % 2 == 0
    adeg["APERIOD"] = 1 + (drug_first == (adeg["TRTA"] == "Placebo"))
    by_period = adeg.drop(columns="TRTA").assign(
        TRT01A=drug_first.map({True: "400 mg", False: "Placebo"}),
        TRT02A=drug_first.map({True: "Placebo", False: "400 mg"}),
    )
    found, expected = (tl.ecgs_from_adam(each) for each in (by_period, adeg))
    pd.testing.assert_frame_equal(found[list(expected)], expected)
    with pytest.raises(tl.TutorlibError, match="Name its treatments"):
        tl.ecgs_from_adam(by_period.drop(columns="APERIOD"))
