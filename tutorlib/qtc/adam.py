"""ADaM's ADEG and ADPC, as one table of ECGs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tutorlib.checks import one_of
from tutorlib.errors import TutorlibError, suggest
from tutorlib.qtc.adam_places import first_of, places_of, words
from tutorlib.qtc.correction import correct_qt
from tutorlib.qtc.record import StudyRecord, listed
from tutorlib.qtc.samples import join_samples
from tutorlib.qtc.timeline import PREDOSE_HOURS
from tutorlib.qtc.treatments import as_list
from tutorlib.tables.columns import as_table, column, is_missing, numeric_column
from tutorlib.tables.quantification import is_below_limit

PARAMETERS = {
    "qt": ("QT", "QTAG", "QTMEAN", "QTSB"),
    "rr": ("RR", "RRAG", "RRMEAN", "RRSM"),
    "hr": ("HR", "EGHRMN", "HRMEAN"),
    "qtc": ("QTCF", "QTCFAG", "QTCFR", "QTCFSB"),
}
AVERAGES = ("AVERAGE", "AVG", "MEAN")
IMPUTED_BELOW_LIMIT = ("HALFLLOQ", "LLOQ", "BLQ")
SECONDS = ("S", "SEC", "SECS", "SECOND", "SECONDS")
ABOVE_LIMIT = r"^[>≥]|ULO?Q|\bA(?:LO?Q|QL)\b|\bABOVE\b"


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
    ecgs, measures = _side_by_side(adeg, places, parameters or {}, record)
    if {"qt", "qtc"} <= set(ecgs) and "qtc" not in (parameters or {}):
        _complete_qtcf(ecgs, record)
    if adpc is not None:
        adpc = _prepared(adpc, record)
        if period and period.upper() in adpc:
            adpc["APERIOD"] = adpc[period.upper()]
        treatment, time, day = (name if name in adpc else None for name in (treatment, time, day))
        sampled = places_of(adpc, "ADPC", treatment, time, day, placed=(adeg, places))
        samples = _samples(adpc, sampled, analyte, metabolite, record)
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
        "columns": {name: name for name in ecgs if name in offered},
    }
    return ecgs


def _prepared(table: pd.DataFrame, record: StudyRecord) -> pd.DataFrame:
    table = as_table(table).reset_index(drop=True).rename(columns=lambda name: str(name).upper())
    record.notes += table.attrs.get("notes", ())
    return table.assign(PARAMCD=words(table, "PARAMCD", required=True), DTYPE=words(table, "DTYPE"))


def _codes(present: Sequence[str], stated: Mapping[str, str]) -> dict[str, str]:
    """The file's own QTcF, QT to make another correction from, and RR or heart rate."""
    found = {
        name: code for name, codes in PARAMETERS.items() for code in codes[::-1] if code in present
    }
    for name, code in stated.items():
        if code.upper() not in present:
            raise TutorlibError(f"ADEG has no PARAMCD {code!r}. {suggest(code, present)}")
        found[one_of("A key of parameters", name, PARAMETERS)] = code.upper()
    rate = [name for name in (("hr",) if "hr" in stated else ("rr", "hr")) if name in found][:1]
    intervals = ["qtc"] if "qtc" in found and ("qtc" in stated or "qt" not in stated) else []
    intervals += ["qt"] if "qt" in found and rate else []
    if not intervals:
        raise TutorlibError(
            f"No PARAMCD of ADEG is QT with RR, or QTCF: {listed(present, most=20)}. "
            "Name them, as in parameters={'qt': ..., 'rr': ...} or parameters={'qtc': ...}."
        )
    return {name: found[name] for name in (*intervals, *rate)}


def _check_one_code(written: pd.Series, places: pd.DataFrame, codes: Mapping[str, str]) -> None:
    """No ECGs after the dose may be lost for having a parameter's other code."""
    times = [places[name] for name in ("subject", "treatment", "time")]
    for name, code in codes.items():
        covered = (written == code).groupby(times, dropna=False).transform("any")
        lost = written.isin(PARAMETERS[name]) & ~covered & (places["time"] > 0)
        if lost.any():
            raise TutorlibError(
                f"In ADEG, {lost.sum()} records of {listed(written[lost].unique())} are at times "
                f"with no {code}. If they are the same measure, give them the PARAMCD {code}. "
                f"To leave them out, give parameters={{{name!r}: {code!r}}}."
            )


def _account_for_times(
    adeg: pd.DataFrame, long: pd.DataFrame, used: pd.Series, stated: bool, record: StudyRecord
) -> None:
    """Count the times after the dose that have records but no QT in use; refuse a run of them.

    stated: whether the user chose the code, and so meant to leave out the others.
    """
    keys = [name for name in ("subject", "period", "treatment", "time") if name in long]
    is_qt = long["name"].isin(["qt", "qtc"])
    covered = (used & is_qt).groupby([long[key] for key in keys], dropna=False).transform("any")
    lost = ~covered & (long["time"] > 0) & long["value"].notna()
    if not lost.any():
        return
    kinds = (adeg["PARAMCD"] + (" with DTYPE " + adeg["DTYPE"]).where(adeg["DTYPE"] != "", ""))[
        lost
    ]
    times = long.assign(unmeant=lost & (is_qt | (not stated))).groupby(keys)["unmeant"].any()
    shares = (
        times.groupby(["treatment", "time"]).agg(["mean", "sum"]).query("mean > 0.5 and sum > 2")
    )
    if len(shares):
        treatment = shares.index[0][0]
        raise TutorlibError(
            f"On {treatment}, most subjects' records at {listed(shares.loc[treatment].index)} h "
            f"are not the QT in use: ADEG has {listed(kinds.unique())}. If they are the same "
            f"measure, give them the usual PARAMCD ({listed(adeg['PARAMCD'][is_qt].unique())}), "
            "and the DTYPE AVERAGE or none. If not, take those records out."
        )
    what = "Times in ADEG that have only derived records or other parameters"
    record.leave_out(what, len(long[lost].drop_duplicates(keys)), listed(kinds.unique()))


def _side_by_side(
    adeg: pd.DataFrame, places: pd.DataFrame, stated: Mapping[str, str], record: StudyRecord
) -> tuple[pd.DataFrame, list[str]]:
    """Each ECG's parameters in one row, and their columns' names."""
    codes = _codes(list(adeg["PARAMCD"].unique()), stated)
    record.notes.append(f"From ADEG, the parameters used are {listed(codes.values())}.")
    keys = list(places)
    long = places.assign(name=adeg["PARAMCD"].map({code: name for name, code in codes.items()}))
    long["value"] = numeric_column(adeg, "AVAL")
    in_seconds = words(adeg, "AVALU").isin(SECONDS) & long["name"].isin(["qt", "qtc", "rr"])
    if in_seconds.any():
        long["value"] *= np.where(in_seconds, 1000, 1)
        converted = listed(adeg["PARAMCD"][in_seconds].unique())
        record.notes.append(f"Converted to ms from seconds, as AVALU gives them: {converted}.")
    period = [long[name] for name in ("subject", "period", "treatment", "name") if name in long]
    original = adeg["DTYPE"] == ""
    _check_one_code(adeg["PARAMCD"], places, {k: v for k, v in codes.items() if k not in stated})
    # An average before the dose may span several times, so those count as one.
    when = long["time"].clip(lower=0).fillna(0)
    only_derived = ~original.groupby([*period, when], dropna=False).transform("any")
    only_derived &= long["time"].notna() | ~original.groupby(period, dropna=False).transform("any")
    wanted = long["name"].notna() & (original | (only_derived & adeg["DTYPE"].isin(AVERAGES)))
    _account_for_times(adeg, long, wanted, bool({"qt", "qtc"} & set(stated)), record)
    if "BASETYPE" in adeg:  # each kind of baseline repeats the records
        repeat = long.groupby([*keys, "name", words(adeg, "BASETYPE")], dropna=False).cumcount()
        wanted &= ~long.assign(repeat=repeat).duplicated()
    if tag := first_of(adeg[wanted], "EGREPNUM", "EGREFID", "ADTM", "EGDTC"):
        long["tag"], keys = adeg[tag], [*keys, "tag"]
    long = long[wanted]
    long["order"] = long.groupby([*keys, "name"], dropna=False).cumcount()
    by_ecg = long.groupby([*keys, "order"], dropna=False, sort=False).ngroup()
    wide = long.assign(ecg=by_ecg).pivot(index="ecg", columns="name", values="value")
    ecgs = long.loc[~by_ecg.duplicated(), list(places)].reset_index(drop=True)
    return ecgs.assign(**{name: wide[name].to_numpy() for name in wide}), list(codes)


def _complete_qtcf(ecgs: pd.DataFrame, record: StudyRecord) -> None:
    """Work out QTcF at the times for which the file has only QT and the heart's rate."""
    times = [name for name in ("subject", "period", "treatment", "time") if name in ecgs]
    rr = ecgs["rr"] if "rr" in ecgs else 60_000 / ecgs.get("hr", np.nan)
    lacking = ecgs.groupby(times, dropna=False)["qtc"].transform("count") == 0
    if len(worked_out := pd.Series(correct_qt(ecgs["qt"].to_numpy(), rr))[lacking].dropna()):
        ecgs["qtc"] = ecgs["qtc"].fillna(worked_out)
        record.notes.append(f"ECGs whose QTcF was worked out from QT: {len(worked_out)}.")


def _samples(
    adpc: pd.DataFrame,
    places: pd.DataFrame,
    analyte: str | Sequence[str] | None,
    metabolite: str | None,
    record: StudyRecord,
) -> pd.DataFrame:
    specimen = words(adpc, first_of(adpc, "PCSPEC") or "PARCAT1")
    original, sample = adpc["DTYPE"] == "", [adpc["PARAMCD"], specimen, *map(places.get, places)]
    # A result below the assay's limit may be there only as imputed.
    imputed = adpc["DTYPE"].isin(IMPUTED_BELOW_LIMIT) & (places["time"] > 0)
    imputed &= ~original.groupby(sample, dropna=False).transform("any")
    wanted = (original | imputed) & (adpc["PARAMCD"] != "DOSE") & ~specimen.str.contains("URINE")
    if specimen[wanted].str.contains("PLASMA").any():
        wanted &= specimen.str.contains("PLASMA")
    present = list(adpc["PARAMCD"][wanted].unique())
    candidates = [code for code in present if code != (metabolite or "").upper()]
    if analyte is None and len(candidates) != 1:
        raise TutorlibError(
            f"ADPC has the analytes {present!r}. Name the drug's with analyte=, in a list with any "
            "positive control's."
        )
    chosen = [str(code).upper() for code in as_list(analyte or candidates)]
    unused = [code for code in candidates if code not in chosen]
    record.leave_out("Analytes of ADPC left out", len(unused), listed(unused))
    value = column(adpc, "AVAL").astype(object)
    if reported := first_of(adpc, "AVALC", "PCSTRESC"):  # "BLQ", for qtc_changes' blq= to settle
        below = words(adpc, reported).map(is_below_limit)
        above = words(adpc, reported).str.contains(ABOVE_LIMIT)  # which qtc_changes refuses
        value = value.mask((is_missing(value) & below) | above, adpc[reported])
    places, tables = places.drop(columns="day", errors="ignore"), []
    for name, codes in {"conc": chosen, "metabolite": [metabolite] if metabolite else []}.items():
        if known := [one_of("The analyte", str(code).upper(), present) for code in codes]:
            own = wanted & adpc["PARAMCD"].isin(known)
            tables.append(places[own].assign(**{name: value[own].infer_objects()}))
    if unit := first_of(adpc, "AVALU", "PCSTRESU"):
        tables[0]["conc_unit"] = adpc[unit]
        if len(tables) > 1 and adpc[unit][tables[1].index].nunique() > 1:
            raise TutorlibError(
                f"In ADPC, {metabolite} has more than one {unit}. Convert it to one."
            )
    return (
        tables[0] if len(tables) == 1 else tables[0].merge(tables[1], how="outer", on=list(places))
    )
