"""A meal shortens QTc, which must not be credited to a dose that was taken with one."""

import numpy as np
import pytest
from qt_studies import analyse, as_adam, simulate

import tutorlib as tl


def with_a_meal(effect, placebos=("Placebo", "Placebo")):
    """Simulated. The top dose, and any placebo labelled so, lose up to 9 ms to a meal."""
    table = simulate("parallel", 3, effect, doses=(100, 300, 400)).table
    label = table["treatment"].replace("400 mg", "400 mg fed")
    label = label.mask(label == "Placebo", np.array(placebos)[table["subject"] % 2])
    meal = 9 * np.exp(-(((table["time"] - 3) / 3) ** 2)) * (table["time"] > 0)
    return table.assign(treatment=label, qt=table["qt"] - meal * label.str.contains("fed"))


@pytest.mark.parametrize("placebos", [("Placebo", "Placebo"), ("Placebo fasted", "Placebo fed")])
@pytest.mark.parametrize("method", [tl.concentration_qtc, tl.qtc_by_time])
def test_a_meal_does_not_pass_a_dose(placebos, method):
    changes = tl.qtc_changes(with_a_meal(12, placebos))
    limit = method(changes).verdict().conf_high
    verdict = method(changes, threshold=limit + 0.1).verdict()
    assert sum("A meal shortens QTc" in line for line in verdict.objections) == 1
    assert repr(verdict).count("A meal shortens QTc") == 1


def test_a_small_effect_passes_with_a_caution():
    verdict = tl.concentration_qtc(tl.qtc_changes(with_a_meal(2)), threshold=15).verdict()
    assert verdict.excluded and "A meal shortens QTc" in " ".join(verdict.cautions)


def test_fed_periods_apart_give_the_true_effect():
    table = with_a_meal(12, ("Placebo fasted", "Placebo fed"))
    verdict = analyse(table[table["treatment"].str.contains("fed")]).verdict()
    assert verdict.conf_low < 12 < verdict.conf_high and "meal" not in repr(verdict)


def test_a_fasted_placebo_cannot_pass_a_drug_that_was_always_fed():
    table = with_a_meal(2, ("Placebo fasted", "Placebo fasted"))
    table = table[table["treatment"].str.contains("fed|fasted")]
    unlike, alike = (
        tl.concentration_qtc(tl.qtc_changes(each), threshold=15).verdict()
        for each in (table, table.replace("Placebo fasted", "Placebo"))
    )
    assert "A meal shortens QTc" in unlike.objections[0] and alike.excluded


@pytest.mark.parametrize("tables", [(0, 1), (0,), (1,)])
def test_adam_keeps_a_variable_that_splits_a_treatment(tables):
    table = simulate("multiple doses", 1, per_arm=16).table
    table["conc"] *= np.where(table["subject"] % 2, 2.5, 1)
    adam = list(as_adam(table))
    for k in tables:
        adam[k] = adam[k].assign(CRUSHED=np.where(adam[k]["USUBJID"] % 2, "Y", "N"))
    with pytest.raises(tl.TutorlibError, match="dose='CRUSHED'"):
        tl.qtc_changes(tl.ecgs_from_adam(*adam))
    cmax = tl.concentration_qtc(tl.qtc_changes(tl.ecgs_from_adam(*adam), dose="CRUSHED")).cmax
    peaks = table.query("treatment == '400 mg' and subject % 2 == 1").groupby("subject")["conc"]
    assert cmax["400 mg Y"] == pytest.approx(np.exp(np.log(peaks.max()).mean()))


@pytest.mark.parametrize(
    "states", [("Fed", "Fasted"), ("High-fat meal", "fasting"), ("B, fed", "A")]
)
def test_a_column_of_meals_gives_the_verdict_of_their_labels(states):
    table = with_a_meal(12)
    fed = table["treatment"] == "400 mg fed"
    apart = table.replace("400 mg fed", "400 mg").assign(state=np.where(fed, *states))
    assert repr(analyse(apart).verdict()) == repr(analyse(table).verdict())
    assert "fed" not in repr(analyse(apart, ignore="state").verdict())


def test_meals_within_every_period_and_sequences_of_meals_change_no_label():
    table = simulate("parallel", 1).table
    lunch = np.where(table["time"] > 4, "fed", "fasted")
    order = np.where(table["subject"] % 2, "Fed-Fasted", "Fasted-Fed")
    assert "fed" not in repr(analyse(table.assign(state=lunch, order=order)).verdict())


@pytest.mark.parametrize("meal", ["(high-fat)", "(with food)", "(non-fasted)", "after breakfast"])
def test_other_words_for_a_meal_feed_nobody_else(meal):
    table = with_a_meal(12, ("Placebo", "Placebo"))
    names = {"400 mg fed": f"400 mg {meal}", "100 mg": "100 mg (fasted)"}
    doses = list(names.values())
    verdict = analyse(table.replace(names), drug=doses).verdict()
    assert not verdict.excluded and f"give one to 400 mg {meal} but not to Placebo" in repr(verdict)
    assert "Placebo fed" not in repr(verdict)


@pytest.mark.parametrize(
    "name, states",
    [
        ("state", ("High-fat meal", "Fasted", "Not applicable")),
        ("state", ("With food", "Without food", "N/A")),
        ("Food", ("Y", "N", "N")),
        ("FED", (1, 0, 0)),
        ("FEDFL", ("Y", None, None)),
        ("FED_FL", ("Y", "N", "N/A")),
        ("Fasted?", ("No", "Yes", "Yes")),
        ("EGFAST", ("N", "Y", "Y")),
    ],
)
def test_only_the_periods_with_a_meal_are_fed(name, states):
    table = with_a_meal(12, ("Placebo", "Placebo"))
    state = table["treatment"].map(
        dict(zip(["400 mg fed", "100 mg", "Placebo"], states, strict=True))
    )
    apart = table.replace("400 mg fed", "400 mg").assign(**{name: state})
    assert repr(analyse(apart).verdict()) == repr(analyse(table).verdict())


def test_an_unknown_word_beside_fasted_is_asked_about():
    table = with_a_meal(12, ("Placebo", "Placebo")).replace("400 mg fed", "400 mg")
    table["state"] = np.where(table["treatment"] == "400 mg", "HF", "Fasted")
    with pytest.raises(tl.TutorlibError, match="has 'Fasted' and 'HF'.*ignore='state'"):
        analyse(table)


def test_a_breakfast_is_told_from_the_lunch_that_everyone_has():
    table = with_a_meal(12)
    has_eaten = table["time"] > np.where(table["treatment"] == "400 mg fed", 0, 4)
    apart = table.replace("400 mg fed", "400 mg").assign(FASTFL=np.where(has_eaten, "N", "Y"))
    assert repr(analyse(apart).verdict()) == repr(analyse(table).verdict())


def test_columns_among_the_samples_alone_count_too():
    table = with_a_meal(12)
    ecgs = table.drop(columns="conc").replace(r".* mg.*", "ABC", regex=True)
    samples = table.query("treatment != 'Placebo'").drop_duplicates(["subject", "time"])
    samples = samples[["subject", "time", "conc"]].assign(
        FOOD=np.where(samples["treatment"] == "400 mg fed", "Fed", "Fasted"),
        DOSE=samples["treatment"].str[:6],
    )
    with pytest.raises(tl.TutorlibError, match="dose='DOSE'"):
        analyse(ecgs, samples=samples)
    verdict = analyse(ecgs, samples=samples, dose="DOSE").verdict()
    assert verdict.conf_high == pytest.approx(analyse(table).verdict().conf_high)
    assert "give one to ABC 400 mg fed" in repr(verdict)
    assert "fed" not in repr(analyse(ecgs, samples=samples, dose="DOSE", ignore="FOOD").verdict())
