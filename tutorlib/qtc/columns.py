"""The measured columns of a table of ECGs: intervals in ms, and concentrations as numbers."""

import re
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import one_of
from tutorlib.errors import TutorlibError
from tutorlib.files import cells
from tutorlib.tables import quantification
from tutorlib.tables.columns import column, numeric_column

MILLISECONDS = {"ms": 1, "s": 1000}
PLAUSIBLE = {
    "QT": (200, 900, "ms"),
    "RR": (250, 3000, "ms"),
    "heart rate": (20, 240, "bpm"),
    "change": (-300, 300, "ms"),
}
# The values must agree with the name, since RR may be the rate of breathing, and HR the hour.
_RATES = [("rr", "rr", 400, 2000), ("rr", "rr", 0.4, 2), ("hr", "hr|heartrate", 35, 150)]
_RATE_NAME = "(?:ec?g|mean)?(?:{})(?:mean|mn|ag|interval)?(?:ms|msec|s|bpm)?"


def heart_rate_among(unnamed: pd.DataFrame) -> dict[str, Any]:
    """The option for a column of RR or heart rate, which a ready-made QTc needs for its checks."""
    for option, words, low, high in _RATES:
        for name, values in unnamed.items():
            if re.fullmatch(_RATE_NAME.format(words), re.sub("[^a-z]", "", str(name).casefold())):
                numbers = pd.to_numeric(values, errors="coerce").dropna()
                if numbers.between(low, high).mean() > 0.95:
                    return {option: name}
    return {}


def interval(data: pd.DataFrame, name: str, kind: str, unit: str = "ms") -> np.ndarray:
    """QT, its change or RR in ms, or heart rate in bpm. Values that no heart gives are refused."""
    option = "rr_unit" if kind == "RR" else "qt_unit"
    one_of(option, unit, MILLISECONDS)
    written = numeric_column(data, name)
    if np.isnan(written).all():
        raise TutorlibError(f"Column {name!r} has no values.")
    values = written * MILLISECONDS[unit]
    low, high, expected = PLAUSIBLE[kind]
    outside = np.flatnonzero((values < low) | (values > high))
    if not outside.size:
        return values
    typical = np.nanmedian(written)
    if low <= typical * MILLISECONDS[unit] <= high:
        advice = "Correct it or leave it empty; every row needs the same unit."
    elif kind == "heart rate":
        advice = f"If it is the RR interval, pass rr={name!r} instead."
    elif kind == "RR" and 20 <= typical <= 240:
        advice = f"If it is the heart rate, pass hr={name!r} instead."
    elif kind == "change":
        advice = f"If it is QTc itself, pass qtc={name!r} instead."
    elif kind == "QT" and np.nanmin(written) < 0:
        advice = f"If it is a change from baseline, pass change={name!r} instead."
    else:
        likely, word = ("s", "seconds") if typical < 5 else ("ms", "ms")
        advice = f"If it is in {word}, add {option}={likely!r}."
    raise TutorlibError(
        f"Column {name!r} has {written[outside[0]]:g} in data row {outside[0] + 1}, but {kind} "
        f"must lie between {low} and {high} {expected} (rows outside: {outside.size}). {advice}"
    )


def concentrations(
    data: pd.DataFrame, name: str, dosed: np.ndarray, blq: str | None, lloq: float | None
) -> tuple[np.ndarray, np.ndarray]:
    """Concentrations, and which the rule replaced. Without drug, "BLQ" is zero under any rule."""
    quantification.check_rule(blq, lloq)
    written, is_marker = column(data, name), np.zeros(len(data), bool)
    if not pd.api.types.is_numeric_dtype(written):
        codes, values = pd.factorize(written)
        text = [str(value).strip() for value in values]
        is_marker = np.array([*map(quantification.is_below_limit, text), False])[codes]
        rule = blq if (is_marker & dosed).any() else "zero"  # no rule is needed without drug
        kind = _as_numbers(name, text)
        try:
            mark = cells.decimal_mark(kind, None, set(), True)
        except TutorlibError as error:
            raise TutorlibError(f"{error} That option is tl.read_table's.") from None
        numbers = cells.to_numbers(kind, mark, rule, lloq)
        conc = np.where(is_marker & ~dosed, 0, np.append(numbers, np.nan)[codes])
    else:
        conc = numeric_column(data, name)
    if (conc < 0).any():
        raise TutorlibError(
            f"Column {name!r} has a negative concentration, {np.nanmin(conc):g}. If that is a code "
            "for a missing value, name it in read_table's missing=."
        )
    return conc, is_marker & dosed


def _as_numbers(name: str, text: list[str]) -> cells.Cells:
    """The cells of a column of concentrations. The reader's advice names options of its own."""
    for value in text:
        try:
            if not value.replace(".", "", 1).isdecimal():
                cells.classify(name, [value], cells.MISSING, numeric=True)
        except TutorlibError:
            raise TutorlibError(
                f"Column {name!r} has {value!r}, which is not a concentration. Write the measured "
                "value, or 'BLQ' if it is below quantification, or else leave the cell empty. Do "
                "not write the assay's upper limit for a value above it: that would lower Cmax."
            ) from None
    return cells.classify(name, text, cells.MISSING, numeric=True)
