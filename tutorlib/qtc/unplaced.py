"""ECGs that do not say whose they are, or when: left out if that is safe, and else refused."""

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.outliers import note_outliers, rises
from tutorlib.qtc.record import OCCASION, StudyRecord, listed

MOST_UNLABELLED = 0.02  # of the ECGs after the dose
SUSPECT_RISE = 5  # ms above baseline, in ECGs that have no time
NEEDED = {"id": "subject", "treatment": "treatment or dose", "period": "period", "day": "day"}
LEAST_SD = 0.2  # of log Cmax between subjects


def placed(
    ecgs: pd.DataFrame, subjects: pd.Series, given: bool, record: StudyRecord
) -> pd.DataFrame:
    """The ECGs that say whose they are and when, with a number for each `occasion`.

    given: whether the table has its baselines or changes in a column.
    """
    unlabelled = ecgs[[*OCCASION, "day"]].isna().any(axis=1)
    measured = ecgs["dqtc" if "dqtc" in ecgs else "qtc"].notna()
    lost = unlabelled & measured & (ecgs["time"] > 0)
    has_highest = ecgs["conc"][lost].max() > ecgs["conc"][~unlabelled].max()
    if has_highest or lost.sum() > MOST_UNLABELLED * (ecgs["stage"] == "dosed").sum():
        blank = (word for name, word in NEEDED.items() if ecgs[name][lost].isna().any())
        raise TutorlibError(
            f"ECGs after the dose whose {listed(blank, ' or ')} is missing: "
            f"{lost.sum()} (data rows {listed(ecgs.index[lost] + 1)}). They may be the highest "
            "dose's, so fill those cells in, or take the rows out."
        )
    known = ~unlabelled & ecgs["time"].notna()
    _check_every_dose_is_left(ecgs, known)
    if not known.all():
        _check_no_higher_exposure(ecgs[known], ecgs["conc"][~known].groupby(subjects).max())
        is_screening = (ecgs["day"] < 0) & (ecgs["stage"] != "baseline")
        on_drug = ecgs[measured & (ecgs["active"] == 1) & ~is_screening]
        _check_few_are_untimed(on_drug[~unlabelled[on_drug.index]])
        note_outliers(on_drug, ~known, record)
    early = known & (ecgs["stage"] == "early")
    record.leave_out(
        "ECGs left out for lack of a subject, treatment, dose, period or time",
        (~known & ~ecgs["sample_only"]).sum(),
    )
    if not given:
        unused = ecgs[early & measured]
        times = unused[unused["clock"] > 0].groupby("day")["clock"].nunique()
        profiled = times.index[times > 2]
        have_it = unused["treatment"][unused["day"] == profiled.max()]
        all_have_it = bool(ecgs["treatment"][known].isin(have_it).all())
        how = f"baseline_day={profiled.max():g} would match each time to them" * all_have_it
        what = "ECGs before the dose that are no part of the baseline"
        if (ecgs["clock"][ecgs["stage"] == "baseline"] > 0).any():
            what = "ECGs before the dose but not on the baseline day, used only for a time it lacks"
        record.leave_out(what, len(unused), how)
    record.leave_out(
        f"ECGs left out for lack of {'a change' if 'dqtc' in ecgs else 'QT or RR'}",
        (known & ~early & ~measured & ~ecgs["sample_only"]).sum(),
    )
    ecgs = ecgs[known].infer_objects()
    return ecgs.assign(occasion=ecgs.groupby(OCCASION, sort=False).ngroup())


def _check_few_are_untimed(on_drug: pd.DataFrame) -> None:
    """ECGs with no time may be those at the peak, if their QTc is high or nothing was sampled."""
    untimed, rise = on_drug["time"].isna(), rises(on_drug)
    for treatment, own in on_drug.groupby("treatment", sort=False, observed=True):
        lost = own.index[untimed[own.index]]
        too_many = len(lost) > MOST_UNLABELLED * (own["stage"] == "dosed").sum()
        if too_many and (own["conc"].isna().all() or rise[lost].mean() > SUSPECT_RISE):
            raise TutorlibError(
                f"ECGs on {treatment} with no time in hours: {len(lost)} (data rows "
                f"{listed(lost + 1)}). They may be those at the peak, so fill in their times. "
                "If they are screening or unscheduled ECGs, take the rows out, and review them "
                "for outliers yourself."
            )


def _check_every_dose_is_left(ecgs: pd.DataFrame, known: pd.Series) -> None:
    """A treatment with a baseline, or with drug in its samples, must have rows after the dose."""
    begun = (ecgs["stage"] == "baseline") | ecgs["baseline"].notna() | (ecgs["conc"] > 0)
    given = begun & (ecgs["active"] == 1)
    left = set(ecgs["treatment"][known & (ecgs["stage"] == "dosed")].unique())
    if lost := [name for name in ecgs["treatment"][given].dropna().unique() if name not in left]:
        raise TutorlibError(
            f"No ECG on {listed(lost)} has a time after the dose, so no verdict would cover it. "
            "Add those ECGs or their times, or take that treatment's rows out. If they are a "
            "baseline, label them with the treatment that follows."
        )


def _check_no_higher_exposure(known: pd.DataFrame, peaks: pd.Series) -> None:
    """The subjects' `peaks` in rows that cannot be used must not stand out from the top dose's."""
    if (strays := np.log(peaks[peaks > 0])).empty:
        return
    for _, own in known.query("active == 1 and stage == 'dosed' and conc > 0").groupby("drug"):
        logs = np.log(own.groupby(["treatment", "id"])["conc"].max())
        name = logs.groupby("treatment").mean().idxmax()
        top = logs[name]
        chance = np.fmax(top.std(), LEAST_SD) * np.sqrt(1 / len(top) + 1 / len(strays))
        if (strays > top.max()).sum() > 2 or strays.mean() - top.mean() > 2 * chance:
            raise TutorlibError(
                f"Concentrations that belong to no ECG with a treatment and a time reach "
                f"{peaks.max():g}, and Cmax on {name} is {np.exp(top.mean()):.4g} (subject "
                f"{listed(strays.index[strays > top.mean()])}). They may be a higher dose's or a "
                "later day's. Add their ECGs, or fill in their times in both tables. Check that "
                "both write the ids alike. Take out only rows that belong to no dose of this drug."
            )
