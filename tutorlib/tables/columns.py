"""Fetching a column from a user's table, with errors that name what is wrong."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError, suggest
from tutorlib.tables.quantification import is_below_limit

MOST_DOSE_LABELS = 12
NUMBER_LIKE = r"\s*[<>]?\s*[-+]?[\d.,]*\d(?:[eE][-+]?\d+)?\s*"
SPAN = r"\s*\d+\s*(?:\+|(?:[-–]|to)\s*<?\d+)\s*"  # such as "3+" or "18-64"


def is_table(data: Any) -> bool:
    return isinstance(data, pd.DataFrame | Mapping) or _is_polars_table(data)


def as_table(data: Any) -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    if _is_polars_table(data):
        # Column by column, since polars' own conversion needs pyarrow.
        return pd.DataFrame({each.name: _from_polars(each) for each in data.get_columns()})
    if not isinstance(data, Mapping):
        is_lazy = hasattr(type(data), "collect")
        advice = "Call its collect()." if is_lazy else "To read a file, use tl.read_table(path)."
        raise TutorlibError(
            "The data must be a pandas or polars DataFrame or a dict of columns, not "
            f"{type(data).__name__}. {advice}"
        )
    columns, index = paired(data)
    try:
        has_rows = any(map(pd.api.types.is_list_like, columns.values()))
        return pd.DataFrame(columns, index if has_rows or not columns else pd.RangeIndex(1))
    except (TypeError, ValueError) as error:
        raise TutorlibError(f"These columns do not make a table: {error}.") from None


def _is_polars_table(data: Any) -> bool:
    return hasattr(type(data), "get_columns")


def _from_polars(values: Any) -> Any:
    if type(values.dtype).__name__ == "Enum":  # its order sets the reference level
        return pd.Categorical(values.to_numpy(), values.dtype.categories.to_list())
    return (values.cast(float) if values.dtype.is_decimal() else values).to_numpy()


def paired(
    columns: Mapping[str, Any], index: pd.Index | None = None
) -> tuple[dict[str, Any], pd.Index | None]:
    """Each Series put in the order of `index`, or else of the first Series; and that index."""
    found, first = dict(columns), "the table"
    for name, values in columns.items():
        if not isinstance(values, pd.Series):
            continue
        if index is None:
            index, first = values.index, name
        elif not values.index.equals(index):
            are_unique = values.index.is_unique and index.is_unique
            if not are_unique or len(values) != len(index) or set(values.index) != set(index):
                raise TutorlibError(
                    f"Rows are paired by their index, but {first} ({len(index):,} rows) and {name} "
                    f"({len(values):,}) have different or repeated labels. Choose the same rows of "
                    "each, as in a.loc[b.index], or to pair them by position give .to_numpy()."
                )
            found[name] = values.reindex(index)
    return found, index


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    """Like `assign`, which cannot add a column called self."""
    copy = table.assign()
    for name, values in columns.items():
        copy[own_name(table, name)] = values
    return copy


def own_name(data: pd.DataFrame, name: str | int) -> Any:
    """The table's spelling of a name, since a formula can only give the column 0 as text."""
    if name in data.columns:
        return name
    return next((each for each in data.columns if str(each) == name), name)


def has_column(data: pd.DataFrame, name: str | int) -> bool:
    return own_name(data, name) in data.columns


def column(data: pd.DataFrame, name: str) -> pd.Series:
    if not isinstance(name, str | int):
        raise TutorlibError(f"Give a column's name, not a {type(name).__name__}.")
    if not has_column(data, name):
        raise TutorlibError(f"The data have no column {name!r}. {suggest(name, data.columns)}")
    values = data[own_name(data, name)]
    if isinstance(values, pd.DataFrame):
        raise TutorlibError(f"The data have more than one column called {name!r}. Rename one.")
    return values.infer_objects() if values.dtype == object else values


def is_numeric(values: pd.Series | np.ndarray) -> bool:
    return values.dtype.kind in "biuf"


def is_missing(values: pd.Series) -> np.ndarray:
    """Where a value is absent. A cell of blank text is absent too."""
    if is_numeric(values):
        return np.asarray(values.array.isna())
    codes, distinct = pd.factorize(values)
    blank = [isinstance(each, str) and not each.strip() for each in distinct.tolist()]
    return np.array([*blank, True])[codes]


def subject_codes(ids: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Subjects numbered in the sorted order of their ids, so that row order never matters."""
    codes, labels = pd.factorize(ids.values, sort=True)
    return codes, pd.Index(labels, name=ids.name, copy=False)


def text_among_numbers(name: str, values: pd.Series, may_be_labels: bool = True) -> TutorlibError:
    """The error for a column that should hold numbers."""
    present = values.dropna().astype(str)
    words = present[pd.to_numeric(present, errors="coerce").isna()]
    as_labels = f" If they are labels, such as bands, write C({name}) in a formula." * may_be_labels
    if words.empty:
        return TutorlibError(
            f"Column {name!r} holds numbers stored as text. Convert it with pd.to_numeric or "
            f"tl.read_table(numbers={name!r}).{as_labels}"
        )
    examples = ", ".join(repr(each) for each in words.unique()[:3])
    return TutorlibError(
        f"Column {name!r} should hold numbers, but {len(words):,} of its values are text, such as "
        f"{examples}. Decide what number each stands for, or make it missing.{as_labels}"
    )


def looks_numeric(values: pd.Series) -> bool:
    """Whether a text column is probably a measurement with a few words such as BLQ in it."""
    distinct = pd.Series(values.dropna().unique()).astype(str)
    if _are_bands(distinct):
        return False
    # A few values with a unit, such as "50 mg", are dose labels. Many are measurements.
    unit = r"(?:[^\W\d]|[%/])*\s*" if len(distinct) > MOST_DOSE_LABELS else ""
    is_number = distinct.str.fullmatch(NUMBER_LIKE + unit)
    below_limit = distinct[~is_number].str.strip().map(is_below_limit)
    return bool(is_number.mean() >= 0.5 or (is_number.any() and below_limit.any()))


def _are_bands(distinct: pd.Series) -> bool:
    """Such as "<= 30" and "> 30", or 0, 1, 2 and "3+". Among numbers, "<5" may be a measurement."""
    is_plain = distinct.str.fullmatch(r"\s*[-+]?[\d.,]+(?:[eE][-+]?\d+)?\s*")
    has_span = distinct.str.fullmatch(SPAN).any()
    has_bound = distinct.str.match(r"\s*[>≥]").any() and not is_plain.any()
    return len(distinct) <= MOST_DOSE_LABELS and bool(has_span or has_bound)


def numeric_column(data: pd.DataFrame, name: str) -> np.ndarray:
    """A column as floats, with NaN where a value is missing."""
    return as_numbers(column(data, name), may_be_labels=False)


def as_numbers(values: pd.Series, may_be_labels: bool = True) -> np.ndarray:
    name = str(values.name)
    if not is_numeric(values):
        if not all(map(_is_number, values.dropna().unique())):
            raise text_among_numbers(name, values, may_be_labels)
        values = pd.to_numeric(values.astype(object))
    is_plain = values.dtype == np.float64  # which has no other kind of missing value to look for
    numbers = values.to_numpy() if is_plain else values.to_numpy(float, na_value=np.nan)
    if values.dtype.type is np.float32:
        numbers = widened(numbers.astype(np.float32))
    if np.isinf(numbers).any():
        row = values.index[np.isinf(numbers)][0]
        raise TutorlibError(
            f"Column {name!r} is infinite in row {row}. Correct the value, or make it missing."
        )
    return numbers


def widened(values: np.ndarray) -> np.ndarray:
    """Single precision as the decimals that it stands for, or else its 0.2 would be above 0.2."""
    if values.dtype != np.float32:
        return values
    found = exact = values.astype(float)
    with np.errstate(all="ignore"):
        whole_digits = np.floor(np.log10(np.abs(exact))) + 1
        for digits in (7, 6):  # it always holds six, and nearly always seven
            scale = 10 ** np.clip(digits - whole_digits, 0, 22)
            decimal = np.round(exact * scale) / scale
            found = np.where(decimal.astype(np.float32) == values, decimal, found)
    return found


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number | np.bool_)
