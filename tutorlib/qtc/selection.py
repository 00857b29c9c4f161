"""The treatments that an analysis covers: every dose of one drug, and placebo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tutorlib.errors import TutorlibError, suggest
from tutorlib.qtc import exposure, given_changes, units
from tutorlib.qtc.assumptions import without_heart_rate
from tutorlib.qtc.changes import QtcRows
from tutorlib.qtc.peaks import on_schedule, placebo_alongside
from tutorlib.qtc.people import design_of, less_placebo, paired_treatments
from tutorlib.qtc.record import Doubt, StudyRecord, listed, occasions_named
from tutorlib.qtc.samples import with_ecgs
from tutorlib.qtc.timeline import day_of
from tutorlib.qtc.treatments import UNNAMED, as_list, folded, looks_like_placebo, stated_doses
from tutorlib.results import count, number
from tutorlib.tables.columns import column

Treatments = str | Sequence[str] | None
NEEDED = ("id", "treatment", "period", "occasion", "active", "time", "conc", "baseline", "dhr")


@dataclass(frozen=True, eq=False)
class Selection:
    """`rows` are the time points on the drug and on placebo; `others`, the treatments left out."""

    drug: str
    rows: pd.DataFrame
    design: str
    paired: list[str]  # the treatments that are compared with their subjects' own placebo
    others: list[str]
    record: StudyRecord
    checked: set[str]  # the treatments whose exposure the user vouches for

    @property
    def unit(self) -> str:
        """That of the concentrations, if the table gave one."""
        measured = self.rows["treatment"][(self.rows["active"] == 1) & (self.rows["conc"] > 0)]
        first, *others = (self.record.units_of(measured) if len(measured) else []) or [""]
        for other in others:
            units.factor(other, first)  # refuses moles beside grams
        return first

    def basis(self, used: pd.DataFrame, cmax: pd.Series, unit: str, needs: str) -> tuple[str, ...]:
        """What a verdict from the rows `used` rests on. Others lack an ECG, or what it `needs`."""
        peaks = exposure.counted_peaks(self.rows).groupby("treatment").size()

        def arms(rows: pd.DataFrame) -> str:
            subjects = rows.groupby(["active", "treatment"])["id"].nunique()
            named = (
                f"{name} ({count(n, 'subject')}"
                + (f", Cmax {number(cmax[name])} {unit}".rstrip() if name in cmax else "")
                + (f", from the samples of {peaks[name]}" if peaks.get(name, n) != n else "")
                + ")"
                for (_, name), n in sorted(subjects.items(), key=lambda arm: cmax.get(arm[0][1], 0))
            )
            return listed(named, most=99)

        unfitted = self.rows[
            self.rows["treatment"].isin(cmax.index.difference(used["treatment"].unique()))
        ]
        also = f" It also takes the Cmax of {arms(unfitted)}." if len(unfitted) else ""
        correction = self.record.correction or "How QTc was corrected is not recorded."
        left_out = [f"Treatments left out: {listed(self.others, most=30)}."] * bool(self.others)
        left_out += unused_lines(self.rows, used, needs)
        if self.record.left_out:
            left_out.append(f"From the whole table: {' '.join(self.record.left_out)}")
        trusted = f"The exposure on {listed(sorted(self.checked), most=99)} is taken on trust."
        return (
            f"It rests on {arms(used)}.{also} {correction}",
            *(left_out or ["Nothing was left out."]),
            *[trusted] * bool(self.checked),
        )

    def beside(self, control: "Selection", by_time: bool) -> "Selection":
        """With a record that also counts the positive control's unused time points."""
        name, needs = ("ddqtc", "placebo to match") if by_time else ("conc", "concentration")
        own = control.rows[control.rows["active"] == 1]
        unused = unused_lines(own, own.dropna(subset=["dqtc", name]), needs)
        return replace(self, record=replace(self.record, left_out=self.record.left_out + unused))

    def doubts(self) -> list[Doubt]:
        """Those that `qtc_changes` had about these treatments."""
        names = set(self.rows["treatment"].unique())
        own = [each for each in self.record.doubts if each.treatment in names]
        return [each for each in own if not (each.treatment in self.checked and each.hidden_ms)]

    def assumptions(self) -> tuple[str, ...]:
        """What the table does not say, and no test of its values could rule out."""
        doses = stated_doses(self.rows["treatment"][self.rows["active"] == 1].unique())
        found = []
        if len(unstated := doses.index[doses.isna()]):
            verb = "is" if len(unstated) == 1 else "are each"
            found.append(f"{listed(unstated, most=99)} {verb} one dose, not several")
        placebos = self.rows["treatment"][self.rows["active"] == 0].unique()
        coded = [name for name in placebos if not looks_like_placebo(name)]
        if coded and not (self.rows["conc"] > 0).any():
            found.append(f"placebo is {listed(coded)}")
        if most := self.record.unproven_replicates:
            found.append(f"ECGs that share a time (up to {most}) are from one day")
        if name := self.record.unproven_change:
            found.append(f"column {name!r} is QTc less its baseline, in ms")
        if name := self.record.unproven_baseline:
            found.append(f"column {name!r} is from before the first dose, not a later day's")
        if self.record.unassayed_baseline:
            found.append("the baseline is from before the first dose, not a later day's")
        if self.rows["ddhr"].isna().all():
            found.append("the drug leaves heart rate alone, or QTc does not depend on it")
        elif where := without_heart_rate(self.rows):
            found.append(f"the drug leaves heart rate alone where it is not known, {where}")
        return tuple(found)

    def objections_to_change(self, low: ArrayLike, high: ArrayLike, threshold: float) -> list[str]:
        """To a pass with these confidence limits, if the changes came ready made."""
        if not (name := self.record.unproven_change):
            return []
        limits = np.atleast_1d(low), np.atleast_1d(high)
        return given_changes.objections(name, self.rows, *limits, threshold)

    def ecgs_due(self, treatment: str) -> np.ndarray:
        """The times on this dose's days at which most of its subjects, or placebo's, have a row."""
        rows = on_schedule(with_ecgs(self.rows))
        own, due = rows["time"][rows["treatment"] == treatment], np.array([])
        for times in (own, placebo_alongside(rows, treatment)["time"]):
            counts = times.value_counts()
            most = counts.groupby(day_of(counts.index)).transform("max")
            due = np.union1d(due, counts.index[counts > most / 2])
        return due[np.isin(day_of(due), day_of(own))]

    def advice_on_lost(self, treatment: str, times: np.ndarray) -> str:
        """What to do about times at which a dose cannot be compared with placebo."""
        rows = self.rows[(self.rows["treatment"] == treatment) & self.rows["time"].isin(times)]
        if with_ecgs(rows).empty:
            return "Add those ECGs. If none were due, analyse its cohort apart, with its placebo."
        if rows["dqtc"].notna().any():
            return (
                "An interval needs two subjects on it, and two on placebo. If those times come "
                "after the last day of dosing, take them out of every arm."
            )
        if "qtc" in rows and (rows["qtc"].notna() & rows["baseline"].isna()).mean() > 0.5:
            return "Their baselines are missing. Add them, or take those times out."
        return "If only blood was taken then, move those rows to a table of samples=."


def unused_lines(rows: pd.DataFrame, used: pd.DataFrame, needs: str) -> list[str]:
    """The `rows` that are not `used`, for lack of an ECG or of what the analysis `needs`."""
    lines, unused = [], with_ecgs(rows).drop(used.index, errors="ignore")
    for what, lacks in (("usable ECG or baseline", True), (needs, False)):
        if len(own := unused[unused["dqtc"].isna() == lacks]):
            which, times = occasions_named(own), np.unique(own["time"])
            which += f"; at {listed(times)} h" * (len(times) < 4)
            lines.append(f"Time points left out with no {what}: {len(own)} ({which}).")
    return lines


def select(
    changes: pd.DataFrame, drug: Treatments, control: Treatments, checked: bool | Treatments
) -> Selection:
    """The doses of `drug`, among the treatments other than the positive `control`."""
    if not isinstance(changes, pd.DataFrame) or not {"dqtc", "ddhr", "drug"} <= set(changes):
        raise TutorlibError("The analysis needs the table that qtc_changes returns.")
    for name in NEEDED:
        column(changes, name)
    if changes.duplicated(["id", "occasion", "time"]).any():
        raise TutorlibError(
            "The changes have more than one row for a subject, a treatment and a time. Did a merge "
            "repeat them, or do two studies share their ids?"
        )
    active = changes[changes["active"] == 1]
    if control is not None:
        active = active[~active["treatment"].isin(_named(active, control))]
    chosen = _only_drug(active) if drug is None else _named(active, drug)
    if drug is not None and not pd.api.types.is_list_like(drug):
        _check_none_missed(active, str(drug), chosen)
    rows = QtcRows(changes[changes["treatment"].isin(chosen) | (changes["active"] == 0)])
    rows = rows.reset_index(drop=True)
    design, paired = design_of(rows), paired_treatments(rows)
    rows[["ddqtc", "ddhr"]] = less_placebo(rows, paired)
    drugs = active["drug"][active["treatment"].isin(chosen)].unique()
    others = [name for name in active["treatment"].unique() if name not in chosen]
    whole = len(drugs) == 1 and drugs[0] not in set(
        active["drug"][active["treatment"].isin(others)]
    )
    name = drugs[0] if whole else UNNAMED if drug is None else ", ".join(map(str, chosen))
    if checked is None or isinstance(checked, bool | np.bool_):
        vouched = set(chosen if checked else ())
    else:
        vouched = set(chosen).intersection(_named(changes[changes["active"] == 1], checked))
    return Selection(str(name), rows, design, paired, others, StudyRecord.of(changes), vouched)


def _named(active: pd.DataFrame, names: Treatments) -> list[str]:
    """The treatments that have one of these labels, or are doses of a drug with one."""
    known = active[["drug", "treatment"]].drop_duplicates()
    found: list[str] = []
    for name in as_list(names) or [None]:
        matches = (known.map(folded) == folded(name)).any(axis=1)
        if not matches.any():
            choices = dict.fromkeys(known.to_numpy().ravel())
            raise TutorlibError(f"The study has no drug {name!r}. {suggest(name, choices)}")
        found += list(known["treatment"][matches])
    return list(dict.fromkeys(found))


def _only_drug(active: pd.DataFrame) -> list[str]:
    treatments = list(active["treatment"].unique())
    if not treatments:
        raise TutorlibError("There is no treatment besides placebo and the positive control.")
    if active["drug"].nunique() > 1 and not _numbers_are_doses(active):
        raise TutorlibError(
            f"The study may have several drugs. Its treatments are {treatments!r}. With drug=, "
            "list all those that are doses of the drug to analyse, however they are spelt. Name a "
            "positive control with positive_control=."
        )
    return treatments


def _numbers_are_doses(active: pd.DataFrame) -> bool:
    """Bare numbers may be codes. They are doses only if the concentrations rise in step."""
    labels = pd.Series(active["treatment"].unique())
    if pd.to_numeric(labels, errors="coerce").isna().any():
        return False
    doses = stated_doses(labels)
    per_dose = exposure.cmax(active) / doses
    if not (per_dose > 0).all():
        return False
    return per_dose.max() / per_dose.min() < min(3, np.sqrt(doses.max() / doses.min()))


def _check_none_missed(active: pd.DataFrame, name: str, chosen: list[str]) -> None:
    """A name, unlike a list, leaves the labels' spelling to say which are the drug's doses."""
    cmax, key = exposure.cmax(active), folded(name)
    is_label = [folded(each) for each in chosen] == [key]
    for drug, other in active[["drug", "treatment"]].drop_duplicates().to_numpy():
        if other in chosen:
            continue
        if is_label:  # "X" may have a dose called "X high", but "X + Y" is something else
            suspect = folded(other).startswith(key) and "+" not in other and not key[-1].isdigit()
        else:
            alike = key in folded(other) or SequenceMatcher(None, key, folded(drug)).ratio() > 0.6
            higher = not cmax.get(other, 0) <= cmax.reindex(chosen).max()
            suspect = alike or drug == UNNAMED or (higher and not folded(other).startswith("moxi"))
        if suspect:
            raise TutorlibError(
                f"Choosing {name!r} would leave out {other!r}. If that is a dose of the same drug, "
                f"give drug={[*chosen, other]!r}, with any others. If not, give drug={chosen!r}."
            )
