"""A meal shortens QTc for some hours, so a fed dose needs a placebo that was fed too."""

import pandas as pd

from tutorlib.qtc.dose_groups import MOST_DOSES
from tutorlib.qtc.record import OCCASION, StudyRecord, listed
from tutorlib.qtc.treatments import labels, says

_FASTED = "fast(?:ed|ing)?"


def with_meals(ecgs: pd.DataFrame, data: pd.DataFrame, record: StudyRecord) -> pd.Series:
    """The treatments, with "fed" added where a column says that only some periods were."""
    treatment = ecgs["treatment"]
    for name, values in data.select_dtypes(exclude="number").items():
        if not 1 < values.nunique() <= MOST_DOSES:
            continue
        written = labels(values)
        states = {
            each: (says(each, "fed"), says(each, _FASTED)) for each in written.dropna().unique()
        }
        if (True, True) in states.values() or not any(map(any, states.values())):
            continue  # a sequence of periods, or nothing to do with meals
        named = any(fed for fed, _ in states.values())  # if not, it is "High-fat meal" or the like
        is_fed = written.map(
            {k: fed if named else not fasted for k, (fed, fasted) in states.items()}
        )
        periods = is_fed.astype(float).groupby([ecgs[key] for key in OCCASION])
        unsaid = treatment.isin(
            [each for each in treatment.dropna().unique() if not says(each, "fed")]
        )
        if (
            periods.nunique().max() == 1
            and (rows := periods.transform("first").eq(1) & unsaid).any()
        ):
            treatment = treatment.mask(rows, treatment + " fed")
            record.notes.append(f"Periods that column {name!r} gives a meal are labelled 'fed'.")
    return treatment


def unlike_in_meals(rows: pd.DataFrame) -> tuple[list[str], str]:
    """The treatments without which no meal can hide an effect, and the doubt in words."""
    doses, placebos = (list(rows["treatment"][rows["active"] == k].unique()) for k in (1, 0))
    fed = [name for name in doses if says(name, "fed")]
    unfed = [name for name in placebos if not says(name, "fed")]
    # Where every dose is fed, a placebo that says nothing of meals was given in the same way.
    alike = fed == doses and not any(says(name, f"fed|{_FASTED}") for name in placebos)
    if not fed or not unfed or alike:
        return [], ""
    pooled = ", which is pooled with the fed placebo" * (unfed != placebos)
    reason = (
        f"A meal shortens QTc, and the labels give one to {listed(fed)} but not to "
        f"{listed(unfed)}{pooled}. Analyse the fed periods apart, with a placebo that was fed too."
    )
    return (unfed if fed == doses else [*fed, *(set(placebos) - set(unfed))]), reason
