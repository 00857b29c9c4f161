"""ADaM's ADEG and ADPC, as one table of ECGs."""

from collections.abc import Mapping, Sequence

import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.adam_places import places_of, words
from tutorlib.qtc.adeg import complete_qtcf, side_by_side
from tutorlib.qtc.adpc import samples_of
from tutorlib.qtc.record import StudyRecord
from tutorlib.qtc.samples import join_samples
from tutorlib.qtc.timeline import PREDOSE_HOURS
from tutorlib.tables.columns import as_table, column


def ecgs_from_adam(
    adeg: pd.DataFrame,
    adpc: pd.DataFrame | None = None,
    *,
    analyte: str | Sequence[str] | None = None,
    metabolite: str | None = None,
    parameters: Mapping[str, str] | None = None,
    treatment: str | None = None,
    time: str | None = None,
    day: str | None = None,
    period: str | None = None,
) -> pd.DataFrame:
    """A row for each ECG, with its concentration, which `qtc_changes` takes with no options.

    QTcF is the file's own, if it has one and `qtc_changes` is not asked for another correction.
    Derived records (those with a DTYPE) are passed over, unless a time has only averages.

    analyte, metabolite: PARAMCD in ADPC. The first is needed if there are several. It may be a
        list, such as the drug and the positive control, if no sample has both.
    parameters: PARAMCD in ADEG, if not the usual: {"qt": ..., "rr": ...}, or "hr" or "qtc".
    treatment: its variable, if not TRTA or TRTP.
    time, day: variables with the nominal hours and the day of dosing, if not the usual.
    period: the variable for periods with a washout between them, if not APERIOD.
    adeg, adpc: the ADaM tables of ECGs and of concentrations. The second may be left out.

    Returns a DataFrame, with such columns as `subject`, `treatment`, `time`, `qt`, `rr` and `conc`.

    >>> tl.ecgs_from_adam(*tl.datasets.simulate_adam(6, rng=1))
    """
    record = StudyRecord()
    adeg = _prepared(adeg, record)
    if period:
        adeg["APERIOD"] = column(adeg, period.upper())
    places = places_of(adeg, "ADEG", treatment, time, day)
    if "treatment" not in places:
        raise TutorlibError("ADEG has no TRTA or TRTP. Name its treatments with treatment=.")
    ecgs, measures = side_by_side(adeg, places, parameters or {}, record)
    if (
        {"qt", "qtc"} <= set(ecgs)
        and "qtc" not in (parameters or {})
        and complete_qtcf(ecgs, record)
    ):
        measures["qtc"] += ", or is worked out from QT where that is missing"
    metabolite_unit = ""
    if adpc is not None:
        adpc = _prepared(adpc, record)
        if period and period.upper() in adpc:
            adpc["APERIOD"] = adpc[period.upper()]
        treatment, time, day = (name if name in adpc else None for name in (treatment, time, day))
        sampled = places_of(adpc, "ADPC", treatment, time, day, placed=(adeg, places))
        samples = samples_of(adpc, sampled, analyte, metabolite, record)
        metabolite_unit = samples.attrs.get("metabolite_unit", "")
        if not set(samples.get("treatment", [])) <= set(ecgs["treatment"]):
            samples = samples.drop(columns="treatment")  # named otherwise, so no use for matching
        values = [name for name in samples if name not in {*ecgs, "period"}]
        values.sort(key=lambda name: name != "conc")
        groups = [name for name in ("treatment", "period") if name in ecgs]
        ecgs = join_samples(
            ecgs,
            samples,
            subject="subject",
            time="time",
            day=None,
            groups=groups,
            arms=["treatment"],
            values=values,
            record=record,
        )
        if "day" in ecgs:
            days = (ecgs["time"] + PREDOSE_HOURS) // 24
            ecgs["day"] = ecgs["day"].fillna(days + (days >= 0))
    offered = {*measures, "day", "period", "metabolite", "conc_unit"} - {"qt"}
    ecgs.attrs = {
        "notes": record.notes,
        "left_out": record.left_out,
        "parameters": measures,
        "metabolite_unit": metabolite_unit,
        "columns": {name: name for name in ecgs if name in offered},
    }
    return ecgs


def _prepared(table: pd.DataFrame, record: StudyRecord) -> pd.DataFrame:
    table = as_table(table).reset_index(drop=True).rename(columns=lambda name: str(name).upper())
    record.take_over(table)
    return table.assign(PARAMCD=words(table, "PARAMCD", required=True), DTYPE=words(table, "DTYPE"))
