"""The records of ADaM's ADEG that are used, with each ECG's side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from tutorlib.checks import one_of
from tutorlib.errors import TutorlibError, suggest
from tutorlib.qtc.adam_places import count_unflagged, first_of, words
from tutorlib.qtc.correction import correct_qt
from tutorlib.qtc.record import StudyRecord, listed
from tutorlib.qtc.unplaced import MOST_UNLABELLED
from tutorlib.tables.columns import numeric_column

PARAMETERS = {
    "qt": ("QT", "QTAG", "QTMEAN", "QTSB"),
    "rr": ("RR", "RRAG", "RRMEAN", "RRSM"),
    "hr": ("HR", "EGHRMN", "HRMEAN"),
    "qtc": ("QTCF", "QTCFAG", "QTCFR", "QTCFSB"),
}
AVERAGES = ("AVERAGE", "AVG", "MEAN")
KINDS = ("EGEVAL", "EGPOS", "EGMETHOD", "EGCAT")  # reader, posture, method and purpose
SECONDS = ("S", "SEC", "SECS", "SECOND", "SECONDS")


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


def _check_one_kind(used: pd.DataFrame) -> None:
    """A machine's reading is no replicate of a cardiologist's, nor a standing ECG of a supine."""
    for name in KINDS:
        shares = words(used, name).value_counts(normalize=True).drop("", errors="ignore")
        if shares.iloc[1:].sum() > MOST_UNLABELLED:
            raise TutorlibError(
                f"ADEG has ECGs of more than one {name}: {listed(shares.index)}. Keep only the "
                f"records that your plan analyses. If it pools them, drop the variable {name}."
            )


def side_by_side(
    adeg: pd.DataFrame, places: pd.DataFrame, stated: Mapping[str, str], record: StudyRecord
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each ECG's parameters in one row, and the PARAMCD behind each column."""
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
    timed = wanted & long["time"].notna()
    _check_one_kind(adeg[timed & (long["name"] == next(iter(codes)))])
    count_unflagged(adeg, places, timed, "ADEG", record)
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
    return ecgs.assign(**{name: wide[name].to_numpy() for name in wide}), codes


def complete_qtcf(ecgs: pd.DataFrame, record: StudyRecord) -> bool:
    """Work out QTcF at the times that have only QT and the heart's rate. True if there are any."""
    times = [name for name in ("subject", "period", "treatment", "time") if name in ecgs]
    rr = ecgs["rr"] if "rr" in ecgs else 60_000 / ecgs.get("hr", np.nan)
    lacking = ecgs.groupby(times, dropna=False)["qtc"].transform("count") == 0
    if len(worked_out := pd.Series(correct_qt(ecgs["qt"].to_numpy(), rr))[lacking].dropna()):
        ecgs["qtc"] = ecgs["qtc"].fillna(worked_out)
        record.notes.append(f"ECGs whose QTcF was worked out from QT: {len(worked_out)}.")
    return not worked_out.empty
