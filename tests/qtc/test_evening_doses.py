"""The ECGs before a day's second dose are on drug, and no part of the baseline."""

import numpy as np
import pandas as pd
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl


@pytest.fixture(scope="module")
def table():
    """Simulated, with no sample at 12 h, where the evening's dose would be."""
    table = simulate("multiple doses", 0).table
    return table.assign(conc=table["conc"].mask(table["time"] == 12))


def in_words(table, morning, evening):
    labels = table["time"].astype(str) + " h"
    return table.assign(time=labels.replace({"0.0 h": morning, "12.0 h": evening}))


@pytest.mark.parametrize(
    "morning, evening",
    [
        ("Pre-dose (AM)", "Pre-dose (PM)"),
        ("Pre-dose", "Pre-dose (evening)"),
        ("Pre-dose 30 min", "Predose (p.m.)"),
        ("Pre-dose (breakfast)", "Pre-dose (dinner)"),
        ("Pre-dose", "2 h (PM)"),
        ("Pre-dose", "2.5 h (after second dose)"),
        ("Pre-dose", "12 h pre-dose"),
        ("Pre-dose", "Predose 12H"),
    ],
)
def test_a_label_from_the_evening_dose_is_refused(table, morning, evening):
    with pytest.raises(tl.TutorlibError, match="day's first dose"):
        tl.qtc_changes(in_words(table, morning, evening), day="day")


@pytest.mark.parametrize("evening", ["12 h", "12 h (PM)"])
def test_the_advice_gives_the_plain_tables_effect(table, evening):
    found = analyse(in_words(table, "Pre-dose (AM)", evening), day="day").effect().estimate
    assert found == pytest.approx(analyse(table, day="day").effect().estimate)


def test_a_column_that_marks_the_evening_is_refused(table):
    dosing = np.where(table["time"] == 12, "PM", "AM")
    with pytest.raises(tl.TutorlibError, match="'dosing' has both 'AM' and 'PM'.*first dose"):
        tl.qtc_changes(table.assign(dosing=dosing, time=table["time"].replace(12, 0)), day="day")
    pd.testing.assert_series_equal(
        tl.qtc_changes(table.assign(dosing=dosing), day="day")["dqtc"],
        tl.qtc_changes(table, day="day")["dqtc"],
    )


def test_an_evening_pre_dose_in_adeg_is_refused(table):
    adeg = as_adam(table)[0].query("APERDAY == 1")
    adeg["ATPTREF"] = np.where(adeg["NRRLT"] == 12, "Dose 2", "Dose 1")
    with pytest.raises(tl.TutorlibError, match="different moments: Dose 1, Dose 2"):
        tl.ecgs_from_adam(adeg.assign(NRRLT=adeg["NRRLT"].replace(12, 0)))
