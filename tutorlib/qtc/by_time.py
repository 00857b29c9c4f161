"""The by-time-point analysis: drug against placebo at each time, with no model of concentration."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tutorlib.checks import finite_number, finite_numbers, proportion
from tutorlib.errors import TutorlibError
from tutorlib.qtc import assumptions, exposure, pooling
from tutorlib.qtc.masking import Masking
from tutorlib.qtc.meals import is_fed, unlike_in_meals
from tutorlib.qtc.model import analytes
from tutorlib.qtc.outliers import outlier_finding, outliers
from tutorlib.qtc.peaks import on_schedule
from tutorlib.qtc.record import Doubt, joint_factor, listed, moment
from tutorlib.qtc.selection import Selection, Treatments, select
from tutorlib.qtc.treatments import as_list, is_single_dose, stated_doses
from tutorlib.qtc.verdict import (
    SENSITIVITY,
    THRESHOLD,
    AssaySensitivity,
    Verdict,
    in_words,
    of_control,
)
from tutorlib.results import ShownAsSummary, Summary, Table, number

SAME_EXPOSURE = 1.05  # a Cmax within this factor of one at the ECGs is covered by them


def qtc_by_time(
    changes: pd.DataFrame,
    drug: Treatments = None,
    *,
    positive_control: Treatments = None,
    control_times: float | Sequence[float] | None = None,
    exposure_checked: bool | Treatments = False,
    confidence_level: float = 0.9,
    threshold: float = THRESHOLD,
) -> "QtcByTime":
    """Compare each dose with placebo at each time, in a table from `qtc_changes`.

    The threshold is excluded if every upper limit is below it. No concentrations are needed.

    drug: the drug, or a list of the treatments that are its doses. Needed if there are several.
    positive_control: its label. A pass then needs assay sensitivity too.
    control_times: the hours since the first dose at which to test the control; by default all.
    exposure_checked: the treatments, or True for all, that are known to be one dose, with all its
        days of dosing and no two of them under the same times.

    Returns a `QtcByTime`.

    >>> tl.qtc_by_time(changes).verdict()
    """
    level = proportion("confidence_level", confidence_level)
    selection, control = select(changes, drug, positive_control, exposure_checked), None
    if positive_control is not None:
        chosen = select_control(changes, positive_control, exposure_checked)
        control = sensitivity_by_time(chosen, level, control_times)
        selection = selection.beside(chosen, by_time=True)
    doubts = selection.doubts() + exposure.doubts_by_time(selection.rows, selection.checked)
    threshold = finite_number("threshold", threshold)
    analysis = QtcByTime(selection, level, threshold, control, tuple(doubts))
    if analysis.course["ddqtc_high"].isna().all():
        raise TutorlibError("No time has two or more subjects on both drug and placebo.")
    return analysis


@dataclass(frozen=True, repr=False, eq=False)
class QtcByTime(ShownAsSummary):
    """The result of `qtc_by_time`. Intervals are paired t in a crossover, and otherwise Welch's.

    confidence_level: the level of each interval, which is two-sided.
    threshold: the effect to exclude, in ms.
    assay_sensitivity: the verdict on the positive control, if one was named.
    """

    selection: Selection
    confidence_level: float
    threshold: float
    assay_sensitivity: AssaySensitivity | None = None
    doubts: tuple[Doubt, ...] = ()

    @cached_property
    def course(self) -> Table:
        rows = self.selection.rows
        course = assumptions.time_course(rows, self.selection.paired, self.confidence_level)
        course = course[course["time"].isin(rows["time"][rows["dqtc"].notna()])]
        sizes = stated_doses(course["treatment"].unique()), exposure.cmax(rows)
        order = np.lexsort([course["treatment"].map(size).fillna(0) for size in sizes])
        return course.iloc[order].reset_index(drop=True)

    def time_course(self) -> Table:
        """By dose and time: mean concentration, and placebo-corrected QTc and heart rate.

        Returns a table of `treatment`, `time`, `n`, `conc`, and `ddqtc` and `ddhr` with limits.
        """
        return self.course.copy()

    def effects(self) -> Table:
        """Each dose's effect at the time of its highest upper limit.

        Returns a table of `treatment`, `time`, `n`, `estimate`, its limits, and `excluded`.
        """
        judged = self.course.dropna(subset="ddqtc_high")
        worst = judged.loc[judged.groupby("treatment", sort=False)["ddqtc_high"].idxmax()]
        names = {"ddqtc": "estimate", "ddqtc_low": "conf_low", "ddqtc_high": "conf_high"}
        table = worst[["treatment", "time", "n", *names]].rename(columns=names)
        return table.assign(excluded=table["treatment"].map(self.clears)).reset_index(drop=True)

    def outliers(self) -> Table:
        """Subjects with a QTc above 450, 480 or 500 ms, or a rise above 30 or 60 ms.

        Returns a table of counts, with a row for each treatment.
        """
        return outliers(self.selection.rows)

    def clears(self, treatment: str) -> bool:
        """Whether the threshold is excluded at every time on this dose.

        treatment: the dose's label.

        >>> tl.qtc_by_time(changes).clears("100 mg")
        """
        limits = self.course["ddqtc_high"][self.course["treatment"] == treatment]
        objections = self._objections(treatment) + of_control(self.assay_sensitivity, shown=False)
        return bool(limits.max() < self.threshold) and not objections

    @cached_property
    def masking(self) -> Masking:
        return Masking(
            self.selection.rows, self.selection.record, self.course, self.confidence_level
        )

    def verdict(self) -> Verdict:
        """The decision, at the dose and time whose upper limit is highest."""
        rows, worst = self.selection.rows, self.effects().sort_values("conf_high").iloc[-1]
        used, doses = rows.dropna(subset="dqtc"), rows["treatment"][rows["active"] == 1].unique()
        findings = (
            assumptions.heart_rate_finding(self.course),
            outlier_finding(rows, self.selection.record),
        )
        cautions = [each.finding for each in findings if each.status == "look"]
        objections = list(dict.fromkeys(each for dose in doses for each in self._objections(dose)))
        cautions += [each.reason for each in self.doubts if each.reason not in " ".join(objections)]
        ends = on_schedule(used).query("active == 1").groupby("treatment")["time"].max()
        cautions += [
            f"{dose} has no ECGs after {end:g} h, so this does not cover later days on it."
            for dose, end in ends[ends + 24 <= ends.max()].items()
            if not is_single_dose(str(dose), doses)
        ]
        used = used[used["ddqtc"].notna() | (used["active"] == 0)]
        basis = self.selection.basis(
            used, exposure.cmax(rows), self.selection.unit, "placebo to match"
        )
        times = np.unique(self.course["time"][self.course["ddqtc_high"].notna()])
        place = f"{moment(worst['time'])} on {worst['treatment']}"
        return Verdict(
            np.nan,
            estimate=worst["estimate"],
            conf_low=worst["conf_low"],
            conf_high=worst["conf_high"],
            confidence_level=self.confidence_level,
            threshold=self.threshold,
            where=f"{place}, where the upper limit is highest",
            cautions=tuple(cautions),
            objections=(*objections, *of_control(self.assay_sensitivity, shown=False)),
            basis=(*of_control(self.assay_sensitivity, shown=True), *basis),
            assumptions=(
                f"the effect peaks near a time with ECGs ({listed(times, most=30)} h)",
                *self.selection.assumptions(),
            ),
        )

    def summary(self) -> Summary:
        verdict, title = self.verdict(), f"By-time-point analysis of {self.selection.drug}"
        return Summary(title, (self.effects(), verdict.headline, *verdict.lines))

    def _objections(self, treatment: str) -> tuple[str, ...]:
        beyond = (self._beyond_ecgs(treatment, analyte) for analyte in self._exposures)
        unseen = self._unjudged(treatment) or next(filter(None, beyond), ())
        meal = unlike_in_meals(self.selection.rows)[1] if is_fed(treatment) else ""
        return (*unseen, *self._misread(treatment), *filter(None, [meal, self._pooled(treatment)]))

    def _pooled(self, treatment: str) -> str:
        """A pass that the placebo of this dose's own part would not give."""
        part = self._sole_parts.get(treatment)
        if part is None or treatment in self.selection.paired:
            return ""
        high = self.course["ddqtc_high"][self.course["treatment"] == treatment].max()
        limit = high - pooling.placebo_shift(self.selection.rows, part)
        is_lost = bool(high < self.threshold <= limit)
        return pooling.objection(treatment, part, f"is {number(limit)}") * is_lost

    @cached_property
    def _sole_parts(self) -> pd.Series:
        return pooling.sole_parts(self.selection.rows)

    @cached_property
    def _exposures(self) -> dict[str, tuple[pd.Series, pd.Series]]:
        """By analyte: each dose's Cmax, and its Cmax over the times that have an interval."""
        rows, keys = self.selection.rows, ["treatment", "time"]
        judged = rows.merge(self.course.dropna(subset="ddqtc_high")[keys], on=keys)
        return {
            analyte: (exposure.cmax(rows, analyte), exposure.cmax(judged, analyte))
            for analyte in analytes(rows)
        }

    def _beyond_ecgs(self, treatment: str, analyte: str) -> tuple[str, ...]:
        """More exposure than the ECGs saw, at which a limit in proportion would not pass."""
        own = [each for each in self.doubts if each.treatment == treatment and each.factor > 1]
        cmax, seen = self._exposures[analyte]
        ratio = cmax[treatment] / seen[treatment] if treatment in seen else 1
        if ratio > SAME_EXPOSURE:
            whose = "" if analyte == "conc" else "the metabolite's "
            reason = (
                f"On {treatment}, {whose}Cmax is {number(cmax[treatment])}, but only "
                f"{number(seen[treatment])} at the times with ECGs."
            )
            own.append(Doubt(treatment, ratio, reason))
        factor = joint_factor(own)
        if not own or seen.get(treatment, np.nan) * factor <= seen.max():
            return ()
        reasons = " ".join(each.reason for each in own)
        if np.isinf(factor):
            return (reasons,)
        limit = factor * self.course["ddqtc_high"][self.course["treatment"] == treatment].max()
        then = f"In proportion, the upper limit would be {number(limit)} ms."
        return (f"{reasons} {then}",) if limit >= self.threshold else ()

    def _unjudged(self, treatment: str) -> tuple[str, ...]:
        """Times with no interval, at which ECGs were due. The effect may peak at any of them."""
        own = self.course[self.course["treatment"] == treatment]
        unmatched = np.intersect1d(
            own["time"][own["n"] == 0], on_schedule(self.selection.rows)["time"]
        )
        due = np.union1d(self.selection.ecgs_due(treatment), unmatched)
        lacking = np.setdiff1d(due, own["time"][own["ddqtc_high"].notna()])
        if len(unscheduled := np.setdiff1d(lacking, own["time"])):
            lacking = np.setdiff1d(lacking, self._cleared_above(treatment, unscheduled))
        if not len(lacking):
            return ()
        return (
            f"On {treatment}, too few ECGs can be compared with placebo at {listed(lacking)} h. "
            + self.selection.advice_on_lost(treatment, lacking),
        )

    def _cleared_above(self, treatment: str, times: np.ndarray) -> np.ndarray:
        """Those at which a higher dose passes, as when a protocol adds a time for later cohorts."""
        doses, cmax = stated_doses(self.course["treatment"].unique()), self._exposures["conc"][0]
        higher = doses.index[doses > doses.get(treatment, np.nan)]
        higher = higher.difference(cmax.index[cmax < cmax.get(treatment, 0)])
        limits = self.course[self.course["treatment"].isin(higher)].groupby("time")["ddqtc_high"]
        return times[limits.max().reindex(times) < self.threshold]

    def _misread(self, treatment: str) -> tuple[str, ...]:
        """Days taken for replicates, changes in another sense, or a correction that hides it."""
        own = self.course[self.course["treatment"] == treatment].dropna(subset="ddqtc_high")
        if own.empty:
            return ()
        low, high = own["ddqtc_low"], own["ddqtc_high"]
        hiding = [each for each in self.doubts if each.treatment == treatment and each.hidden_ms]
        return (
            *(each.reason for each in hiding if high.max() + each.hidden_ms >= self.threshold),
            *self.selection.objections_to_change(low, high, self.threshold),
            *self.masking.to_times(own, self.threshold),
        )


def select_control(
    changes: pd.DataFrame, control: Treatments, checked: bool | Treatments
) -> Selection:
    selection = select(changes, as_list(control), None, checked)
    if selection.rows["treatment"][selection.rows["active"] == 1].nunique() > 1:
        raise TutorlibError(f"positive_control={control!r} must be one treatment.")
    return selection


def sensitivity_by_time(
    control: Selection, level: float, times: float | Sequence[float] | None
) -> AssaySensitivity:
    """One time with a lower limit above 5 ms is enough, so the times share the error rate."""
    rows = control.rows
    known = np.unique(on_schedule(rows.dropna(subset="ddqtc"))["time"])
    tested = known if times is None else np.unique(finite_numbers("control_times", times))
    if not (len(tested) and np.isin(tested, known).all()):
        raise TutorlibError(
            f"control_times= must be among the times at which {control.drug} can be compared with "
            f"placebo: {listed(known, most=30) or 'there are none'}."
        )
    dosed = np.unique(rows["time"][rows["conc"] > 0])
    if times is not None and len(dosed) and tested.max() // 24 < dosed.min() // 24:
        raise TutorlibError(
            f"{control.drug} first appears in the samples at {dosed.min():g} h, a later day than "
            "control_times=. Those are hours since the study's first dose, whatever the day."
        )
    adjusted = 1 - (1 - level) / len(tested)
    course = assumptions.time_course(rows[rows["time"].isin(tested)], control.paired, adjusted)
    best = course.sort_values("ddqtc_low", na_position="first").iloc[-1]
    estimate, low, high = best[["ddqtc", "ddqtc_low", "ddqtc_high"]]
    reason = (
        f"At {best['time']:g} h, the effect of {control.drug} is "
        f"{in_words(estimate, low, high, adjusted)}, with Bonferroni's allowance for the times "
        f"tested ({len(tested)}). The lower limit must be above {SENSITIVITY:g} ms."
    )
    return AssaySensitivity(bool(low > SENSITIVITY), estimate, low, high, reason)
