"""From a table of ECGs to changes in QTc: correct, average, subtract baseline, subtract placebo."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tutorlib.checks import one_of, whole_number
from tutorlib.errors import TutorlibError
from tutorlib.qtc import (
    baselines,
    ecg_table,
    evening_doses,
    given_changes,
    people,
    pooling,
    timeline,
)
from tutorlib.qtc.carry_over import without_carry_over
from tutorlib.qtc.dose_groups import check_dose_groups
from tutorlib.qtc.ecg_table import ColumnNames
from tutorlib.qtc.meals import with_meals
from tutorlib.qtc.outliers import note_outliers
from tutorlib.qtc.record import COLUMN, OCCASION, StudyRecord, listed, occasions_named
from tutorlib.qtc.regimens import with_regimens
from tutorlib.qtc.replicates import check_replicates
from tutorlib.qtc.samples import SAMPLE_ONLY, join_samples, with_ecgs
from tutorlib.qtc.treatments import as_list, text
from tutorlib.qtc.unplaced import placed
from tutorlib.results import ShownAsSummary, Summary, Table
from tutorlib.tables.columns import as_table, column


class QtcRows(Table):
    """A table that carries its record, without showing it."""

    @property
    def _constructor(self) -> type[Table]:
        return QtcRows

    def as_text(self) -> pd.DataFrame:
        return super().as_text().drop(columns=COLUMN, errors="ignore")


class QtcChanges(ShownAsSummary, QtcRows):
    """A table with a row for each subject, treatment and time after the dose.

    It shows as an account of how it was made; `.head()` shows rows.

    id, drug, treatment, period, active, conc: who was given what. `active` is 0 on placebo.
    occasion: the treatment, and its period if there is a column of those.
    time: hours since the first dose.
    qt, rr, hr, qtc: means of the replicates.
    baseline: QTc before the first dose.
    dqtc, dhr: changes from baseline.
    ddqtc, ddhr: less placebo's.
    sample_only: marks a sample with no row among the ECGs, if there are any.
    pooled_from: the study or part, if a column gives some doses a placebo group of their own.
    record: the account, which the verdict and the report repeat.
    """

    @property
    def notes(self) -> list[str]:
        """What was done to the data, and what was left out and why."""
        return list(self.attrs["notes"])

    def summary(self) -> Summary:
        title = (
            f"QTc changes: {len(self):,} time points after dosing, from {self['id'].nunique():,} "
            f"subjects in a {self.attrs['design']} study"
        )
        return Summary(title, tuple(self.notes))


def qtc_changes(
    data: pd.DataFrame,
    *,
    subject: str = "subject",
    treatment: str = "treatment",
    time: str = "time",
    qt: str = "qt",
    rr: str | None = None,
    hr: str | None = None,
    qtc: str | None = None,
    change: str | None = None,
    baseline: str | None = None,
    conc: str | None = "conc",
    metabolite: str | None = None,
    conc_unit: str | None = None,
    samples: pd.DataFrame | None = None,
    dose: str | None = None,
    day: str | None = None,
    period: str | None = None,
    cohort: str | None = None,
    placebo: object = "Placebo",
    baseline_time: float | Sequence[float] | None = None,
    baseline_day: int | None = None,
    dose_day: int | None = None,
    correction: str | float = "fridericia",
    blq: str | None = None,
    lloq: float | None = None,
    qt_unit: str = "ms",
    rr_unit: str = "ms",
    time_unit: str | None = None,
    change_checked: bool = False,
    missing_baseline: str = "refuse",
    carry_over: str = "refuse",
    design: str | None = None,
    ignore: str | Sequence[str] = (),
) -> QtcChanges:
    """Turn a table with one row per ECG into changes in QTc from baseline and from placebo.

    Each ECG is corrected for heart rate, and then the replicates that exist are averaged. In a
    crossover study the placebo is the subject's own; in a parallel study it is the group's mean.

    subject, treatment, time: their columns. The time is nominal, in hours from the dose or in
        words such as "30 min".
    qt, rr, hr: the columns of the QT interval, and of either RR or the heart rate.
    qtc, change: in their place, a column that is already corrected, or already less its baseline.
    baseline: each row's baseline QTc, to go with qtc or change. No pre-dose rows are then needed.
    conc, metabolite: the columns of concentrations, if there are any.
    conc_unit: the column of each row's unit, to convert.
    dose: its column, if the treatment's label does not tell the doses apart.
    day: the column of study days, if there are several. The one baseline precedes the first dose.
    period: its column, if a subject takes the same treatment again, after a washout.
    cohort: its column, if each cohort numbers its subjects afresh.
    ignore: columns that look like doses, regimens, units, days, meals or heart rates, but are not.

    samples: a separate table of concentrations, with the same names for the columns it shares.
    placebo: its label in the treatment column, or a list of labels to pool.
    baseline_time: the time of the baseline, or several to average. By default, all times up to 0.
        With change=, 0 says that every change is from before the first dose.
    baseline_day: a day before the first dose, to which each time is matched instead.
    dose_day: the day of the first dose, if not 1.
    correction: "fridericia", "bazett", "study" (fitted to the drug-free ECGs) or an exponent.
    blq, lloq: what "BLQ" or "<0.05" becomes, as in `read_table`.
    qt_unit, rr_unit: "ms" or "s".
    time_unit: "h" or "min". Options and results are in hours.
    change_checked: True if the change is known to be QTc less its baseline, in ms.
    missing_baseline: "refuse" or "drop" a subject's period that has no baseline.
    carry_over: "refuse", "drop" or "keep" a period with drug at baseline or on placebo.
    design: where the ids do not tell. With "parallel", the same id in two arms is two people, and
        with "crossover" it is one.

    Returns a `QtcChanges`.

    >>> tl.qtc_changes(ecgs, rr="rr", placebo="Placebo", correction="study")
    """
    one_of("missing_baseline", missing_baseline, ("refuse", "drop"))
    one_of("carry_over", carry_over, ("refuse", "drop", "keep"))
    if design is not None:
        one_of("design", design, ("crossover", "parallel"))
    for option, value in {"dose_day": dose_day, "baseline_day": baseline_day}.items():
        if value is not None:
            whole_number(option, value, most=999, least=-999)
    in_table = bool(baseline or (change and not np.array_equal(np.asarray(baseline_time), 0)))
    if sum([baseline_time is not None, baseline_day is not None, in_table]) > 1:
        raise TutorlibError("Give only one of baseline_time=, baseline_day= and baseline=.")
    data = as_table(data).reset_index(drop=True)
    first_day = 1 if dose_day is None else dose_day
    record = StudyRecord()
    record.take_over(data)
    recorrect = str(correction).casefold() != "fridericia"
    samples = None if samples is None else as_table(samples).reset_index(drop=True)
    ignored = [
        column(samples if samples is not None and name in samples else data, name).name
        for name in as_list(ignore)
    ]
    heeded = data.drop(columns=ignored, errors="ignore")
    names = ColumnNames(
        subject, treatment, time, qt, rr, hr, qtc, change, baseline,
        conc, metabolite, conc_unit, dose, day, period, cohort,
    ).completed(heeded, samples is not None, recorrect)  # fmt: skip
    data = timeline.in_hours(data, time, time_unit)
    if samples is not None:
        if time in samples:  # join_samples names any column that they lack
            samples = timeline.in_hours(samples, time, time_unit)
        record.take_over(samples)
        data = join_samples(
            data, samples, **names.for_samples(data, samples), dose_day=first_day, record=record
        )

    ecgs = ecg_table.who_and_when(data, names, placebo, design, first_day)
    for complete in (with_regimens, with_meals):
        ecgs["treatment"] = complete(ecgs, data.drop(columns=ignored), record)
    given = bool(names.baseline or names.change)
    if dose_day is None and baseline_day != 0:
        timeline.check_no_day_zero(ecgs)
    ecgs["stage"], rule = timeline.stages(ecgs, first_day, baseline_day, baseline_time, given)
    ecgs = ecg_table.with_concentrations(ecgs, data, names, blq, lloq, record)
    ecgs["stage"] = baselines.stages_by_samples(ecgs)
    ecgs = ecg_table.with_qtc(ecgs, data, names, correction, qt_unit, rr_unit, record)
    record.notes.append(rule)
    ecgs = placed(ecgs, column(data, subject), given, record)

    others = data.loc[ecgs.index, ~data.columns.isin([*names, *ignored, SAMPLE_ONLY])]
    evening_doses.check_columns(ecgs, others)
    check_replicates(ecgs, others, record)
    ecg_table.check_corrected_once(ecgs, names, record)
    if names.change and not (change_checked or given_changes.is_proven(ecgs, others, names.change)):
        record.unproven_change = names.change
    record.unproven_baseline = names.baseline or ""
    if design is None and carry_over != "keep":
        baselines.check_washout(ecgs)
    baselines.check_before_dose(ecgs)
    baselines.doubt_last_baseline(ecgs, record)
    if not (names.day or names.baseline):
        baselines.check_first_day(ecgs, others, record)
    on_drug = ecgs[ecgs["active"] == 1]
    ecgs = without_carry_over(ecgs, carry_over, record)
    # Cohorts or periods that share a label may differ in formulation or in the rate of infusion.
    groups = [
        name for name in (cohort, names.period) if name not in (None, treatment, dose, *ignored)
    ]
    others = others.join(data[list(dict.fromkeys(groups))])
    check_dose_groups(ecgs, others, record)

    changes = _subtract_baseline(ecgs, names, baseline_day is not None, missing_baseline, record)
    is_dropped = (on_drug["stage"] == "dosed") & ~on_drug["occasion"].isin(changes["occasion"])
    if is_dropped.any():
        note_outliers(on_drug, is_dropped, record)
    if names.change and not names.baseline:
        baselines.check_changes(changes, stated=baseline_time is not None)
    if given:
        baselines.check_not_a_later_time(changes)
    if names.conc is None:
        changes["conc"] = np.nan
    if (parts := pooling.parts(ecgs, others)) is not None:
        changes[pooling.PART] = changes["occasion"].map(parts)
    people.check_same_people(changes, design)
    design = _subtract_placebo(changes, record)
    return _finished(changes, design, record)


def _subtract_baseline(
    ecgs: pd.DataFrame, names: ColumnNames, matched: bool, missing: str, record: StudyRecord
) -> pd.DataFrame:
    measured = ["conc", "metabolite", "qt", "rr", "hr", "qtc", "baseline", "dqtc", "clock"]
    measured += [SAMPLE_ONLY] * int(ecgs[SAMPLE_ONLY].any())
    replicates = ecgs.groupby(["occasion", "stage", "time"], sort=False, observed=True)
    means = replicates[[name for name in measured if name in ecgs]].mean().reset_index()
    points = replicates.head(1)[OCCASION].reset_index(drop=True).join(means)
    if SAMPLE_ONLY in points:
        points[SAMPLE_ONLY] = points[SAMPLE_ONLY] == 1
    after = points[points["stage"] == "dosed"]
    if len(gone := points[~points["occasion"].isin(after["occasion"])]):
        what = "Periods with no ECG after the dose"
        record.leave_out(what, gone["occasion"].nunique(), occasions_named(gone))
    if names.baseline or names.change:
        baselines.check_given(after)
        after = after.assign(dhr=after["hr"] - after["occasion"].map(baselines.heart_rates(points)))
    else:
        base = baselines.from_ecgs(points, matched)
        after = after.assign(baseline=base["qtc"], dhr=after["hr"] - base["hr"])
    if not names.change:
        after = baselines.with_baselines(after, missing, record)
        after = after.assign(dqtc=after["qtc"] - after["baseline"])
    elif not (after["dqtc"][after["active"] == 0].abs() > 1e-9).any():
        raise TutorlibError(
            f"Column {names.change!r} shows no change on placebo. It must be the change from "
            "baseline, before placebo's is subtracted."
        )
    return after.drop(columns=["stage", "clock"]).reset_index(drop=True)


def _subtract_placebo(changes: pd.DataFrame, record: StudyRecord) -> str:
    """Add the columns ddqtc and ddhr, and return the study's design."""
    active = changes["active"] == 1
    if active.all() or not active.any():
        lacking = "placebo" if active.all() else "the drug"
        raise TutorlibError(f"There are no ECGs on {lacking} after a baseline.")
    paired = people.paired_treatments(changes)
    changes[["ddqtc", "ddhr"]] = people.less_placebo(changes, paired)
    whose = "the subject's own" if paired else "the placebo group's mean"
    record.notes.append(f"Placebo correction subtracts {whose} change at the same time.")
    others = changes["treatment"][active & ~changes["treatment"].isin(paired)].unique()
    if paired and len(others):
        record.notes.append(
            f"On {listed(others, most=99)}, where most have no placebo period, it subtracts "
            "the group's mean."
        )
    if count := (active & changes["dqtc"].notna() & changes["ddqtc"].isna()).sum():
        record.notes.append(f"Time points on drug with no placebo to match: {count}.")
    return people.design_of(changes)


def _finished(changes: pd.DataFrame, design: str, record: StudyRecord) -> QtcChanges:
    changes["occasion"] = changes["treatment"]
    if changes["period"].nunique() > 1:
        changes["occasion"] += ", period " + changes["period"].astype(object).map(text)
    notes = [*record.notes, *record.left_out]
    for lacking, what in (("dqtc", "usable ECG or baseline"), ("conc", "concentration")):
        if 0 < (count := with_ecgs(changes)[lacking].isna().sum()) < len(changes):
            notes.append(f"Time points with no {what}, which no model uses: {count}.")
    if changes["conc"].isna().all():
        notes.append("There are no concentrations. If the table has them, name them with conc=.")
    result = QtcChanges(changes.assign(**{COLUMN: record.as_column(len(changes))}))
    result.attrs = {
        "notes": notes,
        "design": design,
        "correction": record.correction,
        "exponent": record.exponent,
    }
    return result
