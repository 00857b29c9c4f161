"""A user's table of ECGs, under the names and in the units that the analysis uses."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc import columns, correction, timeline, treatments, units
from tutorlib.qtc.people import numbered_within
from tutorlib.qtc.record import OCCASION, StudyRecord, listed
from tutorlib.qtc.running_days import days_within_periods
from tutorlib.qtc.samples import SAMPLE_ONLY
from tutorlib.tables import quantification
from tutorlib.tables.columns import column, is_missing, numeric_column


class ColumnNames(NamedTuple):
    """The arguments of `qtc_changes` that name columns."""

    subject: str
    treatment: str
    time: str
    qt: str
    rr: str | None
    hr: str | None
    qtc: str | None
    change: str | None
    baseline: str | None
    conc: str | None
    metabolite: str | None
    conc_unit: str | None
    dose: str | None
    day: str | None
    period: str | None
    cohort: str | None

    def completed(self, data: pd.DataFrame, has_samples: bool, recorrect: bool) -> "ColumnNames":
        """With the defaults that depend on the table, such as those from `ecgs_from_adam`."""
        for option, name in self._asdict().items():
            if pd.api.types.is_list_like(name):
                how = ", with a row for each ECG" * (option in ("qt", "rr", "hr", "qtc", "change"))
                raise TutorlibError(
                    f"{option}= takes one column. Join {listed(name)} into one{how}."
                )
        offered: dict[str, Any] = dict(data.attrs.get("columns", {}))
        if recorrect and self.qt in data:
            offered.pop("qtc", None)
        names = self._replace(**{k: v for k, v in offered.items() if getattr(self, k) is None})
        if names.rr and names.hr:
            raise TutorlibError("Give either rr= or hr=, not both.")
        if sum([names.qt != "qt", bool(names.qtc), bool(names.change)]) > 1:
            raise TutorlibError(
                "Give only one of qt=, qtc= and change=. The earlier "
                "it comes in that list, the more of it can be checked."
            )
        corrected = names.qtc or names.change
        if names.baseline and not corrected:
            raise TutorlibError("baseline= is a corrected QT, so it goes with qtc= or change=.")
        if not (names.rr or names.hr) and ("rr" in data or not corrected):
            names = names._replace(rr="rr")
        elif not (names.rr or names.hr):
            names = names._replace(
                **columns.heart_rate_among(data.drop(columns=[*names], errors="ignore"))
            )
        if names.conc == "conc" and "conc" not in data and not has_samples:
            names = names._replace(conc=None)
        if names.conc is None and (names.metabolite or names.conc_unit or has_samples):
            raise TutorlibError("Name the drug's concentrations with conc=.")
        return names

    def for_samples(self, data: pd.DataFrame, samples: pd.DataFrame) -> dict[str, Any]:
        dose = self.dose if self.dose in data else None  # it may be among the samples alone
        groups = dict.fromkeys(filter(None, [self.treatment, dose, self.period, self.cohort]))
        values = [
            self.conc,
            *(name for name in (self.metabolite, self.conc_unit) if name in samples),
        ]
        return {
            "subject": self.subject,
            "time": self.time,
            "day": self.day,
            "groups": list(groups),
            "arms": [name for name in groups if name in (self.treatment, self.dose)],
            "values": values,
        }


def who_and_when(
    data: pd.DataFrame,
    names: ColumnNames,
    placebo: object,
    design: str | None,
    dose_day: int,
) -> pd.DataFrame:
    """Each ECG's period, its day, its `time` since the first dose and its `clock` on that day."""
    ids = column(data, names.subject)
    ecgs = treatments.treatments(data, names.treatment, placebo, names.dose)
    ecgs["id"] = ids.astype(object).mask(is_missing(ids)).infer_objects()
    ecgs["period"] = column(data, names.period).to_numpy() if names.period else 1
    if names.cohort:
        ecgs["id"] = numbered_within(treatments.labels(column(data, names.cohort)), ecgs["id"])
    if names.dose not in (None, names.treatment):
        ecgs["treatment"] = treatments.with_doses(ecgs, column(data, str(names.dose)))
    ecgs["time"], ecgs["day"] = numeric_column(data, names.time), float(dose_day)
    if names.day:
        ecgs["day"] = timeline.day_numbers(column(data, names.day))
        ecgs = _without_run_in(ecgs, dose_day)
    if design == "parallel":
        ecgs["id"] = numbered_within(ecgs["treatment"], ecgs["id"])
    if names.day:
        ecgs["day"] = days_within_periods(ecgs)
    hours = timeline.hours_since_first_dose(ecgs["time"], ecgs["day"], dose_day)
    ecgs["time"] = hours.fillna(ecgs["time"])  # with no day, it still shows that a dose came before
    ecgs["sample_only"] = data[SAMPLE_ONLY].eq(True) if SAMPLE_ONLY in data else False
    timeline.check_nominal(ecgs["time"][~ecgs["sample_only"]], names.time)
    ecgs["clock"] = (ecgs["time"] - timeline.start_of_day(ecgs["day"], dose_day)).round(6)
    return ecgs


def _without_run_in(ecgs: pd.DataFrame, first_day: int) -> pd.DataFrame:
    """Days before the first dose may be labelled placebo, but belong to the period after them."""
    given, periods = ["drug", "treatment", "active"], [ecgs["id"], ecgs["period"]]
    later = ecgs[given].where(ecgs["day"] >= first_day).groupby(periods)
    run_in = (ecgs["day"] < first_day) & (ecgs["active"] == 0)
    run_in &= later["treatment"].transform("nunique") == 1
    if run_in.any():
        ecgs.loc[run_in, given] = later.transform("first")[run_in].astype({"active": int})
    return ecgs


def with_concentrations(
    ecgs: pd.DataFrame,
    data: pd.DataFrame,
    names: ColumnNames,
    blq: str | None,
    lloq: float | None,
    record: StudyRecord,
) -> pd.DataFrame:
    ecgs, analytes = ecgs.assign(conc=np.nan), {"conc": names.conc, "metabolite": names.metabolite}

    def samples_in(rows: np.ndarray | pd.Series) -> int:
        """Replicate ECGs share one."""
        return len(ecgs.loc[rows, [*OCCASION, "time"]].drop_duplicates())

    for analyte, name in analytes.items():
        if name is not None:
            ecgs[analyte], is_low = columns.concentrations(data, name, _on_drug(ecgs), blq, lloq)
            if blq and (count := samples_in(is_low)):
                record.notes.append(quantification.describe(count, name, blq))
    if names.conc_unit:
        written = column(data, names.conc_unit)
        factors, record.units = units.to_commonest(ecgs["conc"], written, ecgs["treatment"])
        ecgs["conc"] *= factors
        if names.metabolite:
            unit = data.attrs.get("metabolite_unit")
            ecgs["metabolite"] *= _to_the_drugs_unit(ecgs, unit, record) if unit else factors
        if count := samples_in(converted := (factors != 1) & ecgs["conc"].notna()):
            targets = " or ".join(record.units_of(ecgs["treatment"][converted]))
            record.notes.append(f"Concentrations converted to {targets}: {count}.")
    return ecgs


def _to_the_drugs_unit(ecgs: pd.DataFrame, unit: str, record: StudyRecord) -> float:
    """The factor for a metabolite that has a unit of its own, as in ADPC."""
    target, *_ = record.units_of(ecgs["treatment"][ecgs["metabolite"] > 0]) or [unit]
    if units.kind(unit) != units.kind(target):
        record.notes.append(f"The metabolite is in {unit}, where the drug is in {target}.")
        return 1
    if (factor := units.factor(unit, target)) != 1:
        record.notes.append(f"The metabolite is converted from {unit} to {target}.")
    return factor


def with_qtc(
    ecgs: pd.DataFrame,
    data: pd.DataFrame,
    names: ColumnNames,
    method: str | float,
    qt_unit: str,
    rr_unit: str,
    record: StudyRecord,
) -> pd.DataFrame:
    ecgs, drug_free = ecgs.assign(qt=np.nan, rr=np.nan, baseline=np.nan), ~_on_drug(ecgs)
    if not (source := names.change or names.qtc):
        ecgs["qt"] = columns.interval(data, names.qt, "QT", qt_unit)
    if names.hr:
        ecgs["rr"] = 60_000 / columns.interval(data, names.hr, "heart rate")
    elif names.rr:
        ecgs["rr"] = columns.interval(data, names.rr, "RR", rr_unit)
    ecgs["hr"] = 60_000 / ecgs["rr"]
    if source and (rate := names.hr or names.rr) not in (None, "rr", "hr"):
        record.notes.append(f"Heart rate, for the checks, is from column {rate!r}.")
    if names.baseline:
        ecgs["baseline"] = columns.interval(data, names.baseline, "QT", qt_unit)
        written = ecgs.groupby(OCCASION)["baseline"]
        if written.nunique().max() == 1:  # it may be on only the first row of each period
            ecgs["baseline"] = written.transform("first")
    if not source:
        if ecgs["qt"].median() >= ecgs["rr"].median():
            raise TutorlibError(
                "QT is not shorter than RR. Are the two columns swapped, or the same?"
            )
        record.exponent, name = correction.exponent_for(method, ecgs[drug_free], names.qt)
        record.correction = f"QT was corrected by {name} (exponent {record.exponent:.3f})."
        ecgs["qtc"] = correction.correct_qt(ecgs["qt"], ecgs["rr"], record.exponent)
    elif str(method).casefold() != "fridericia":
        raise TutorlibError(
            f"Column {source!r} is corrected already, so take out correction=. Another correction "
            "needs QT itself, in qt=."
        )
    else:
        what = "its change is" if names.change else "is"
        parameters = data.attrs.get("parameters", {})
        where = f"ADEG's {parameters[source]}" if source in parameters else f"column {source!r}"
        record.correction = f"QTc was corrected beforehand, and {what} taken from {where}."
        if names.change:
            ecgs["dqtc"] = _changes(data, names.change, qt_unit)
            ecgs["qtc"] = ecgs["baseline"] + ecgs["dqtc"]
        else:
            ecgs["qtc"] = columns.interval(data, source, "QT", qt_unit)
    record.rr_noise = correction.replicate_noise(ecgs[ecgs["active"] == 0], "qtc")
    record.notes.append(record.correction)
    return ecgs


def check_corrected_once(ecgs: pd.DataFrame, names: ColumnNames, record: StudyRecord) -> None:
    """This reads the replicates' scatter, so they must be known to be replicates."""
    if names.qtc:
        correction.check_corrected(ecgs[~_on_drug(ecgs)], names.qtc)
    elif record.exponent:
        correction.check_uncorrected(ecgs[~_on_drug(ecgs)], names.qt)


def _changes(data: pd.DataFrame, name: str, unit: str) -> np.ndarray:
    changes = columns.interval(data, name, "change", unit)
    if np.nanmax(np.abs(changes)) < 1:
        raise TutorlibError(
            f"Column {name!r} never reaches 1 ms. If it is in seconds, add qt_unit='s'."
        )
    return changes


def _on_drug(ecgs: pd.DataFrame) -> np.ndarray:
    return ((ecgs["active"] == 1) & (ecgs["stage"] == "dosed")).to_numpy()
