"""Results that print short, rounded numbers, the same on every platform."""

from __future__ import annotations

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd

ROWS_SHOWN = 40
# Only differences between these matter, so they keep decimals, not significant digits.
LOG_SCALE_COLUMNS = {"loglik", "aic", "delta_aic", "bic"}


def number(value: float, digits: int = 4) -> str:
    """`value` to `digits` significant digits, without an exponent at everyday sizes."""
    if math.isnan(value):
        return "-"
    if value == 0 or math.isinf(value):
        return f"{abs(value) if value == 0 else value:g}"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.split("e")[1])
    if not -5 < exponent < 9:
        return scientific
    return f"{value:.{max(digits - 1 - exponent, 0)}f}"


def with_interval(row: Any) -> str:
    return f"{number(row.estimate, 3)} ({number(row.conf_low, 3)} to {number(row.conf_high, 3)})"


def p_value_text(p: float) -> str:
    return "-" if math.isnan(p) else "<0.0001" if p < 0.0001 else f"{p:.4f}"


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def with_unit(name: str, unit: str) -> str:
    """A column's name may have its unit already."""
    return f"{name} ({unit})" if unit and f"({unit})" not in name else name


def told_apart(names: Iterable[str], reserved: Container[str]) -> list[str]:
    """A user's names, in backticks where a result has an entry of its own by that name."""
    return [f"`{name}`" if name in reserved else name for name in names]


def _column_text(name: object, values: pd.Series) -> list[str]:
    if values.dtype.kind != "f":
        cells = (math.nan if each is pd.NA else each for each in values)
        return [number(each) if isinstance(each, float) else str(each) for each in cells]
    numbers = values.to_numpy(float, na_value=np.nan)
    if name == "p_value":
        return [p_value_text(each) for each in numbers]
    if name in LOG_SCALE_COLUMNS:
        return ["-" if math.isnan(each) else f"{each:.2f}" for each in numbers]
    return [number(each) for each in numbers]


class Table(pd.DataFrame):
    """A DataFrame that shows four significant digits and keeps full precision."""

    @property
    def _constructor(self) -> type[Table]:
        return Table

    def with_note(self, note: str) -> Table:
        """The same table, shown with a line of explanation under it.

        note: the line.

        Returns a `Table`.

        >>> fit.tidy().with_note("Simulated data.")
        """
        self.attrs["note"] = note
        return self

    def as_text(self) -> pd.DataFrame:
        """Every cell as it is shown.

        Returns a DataFrame of text.
        """
        cells = [_column_text(name, values) for name, values in self.items()]
        return pd.DataFrame(dict(enumerate(cells)), self.index).set_axis(self.columns, axis=1)

    def _shown(self) -> tuple[pd.DataFrame, bool, str]:
        notes = [self.attrs.get("note", "")]
        shown = self
        if len(self) > ROWS_SHOWN:
            shown = self.head(10)
            notes.insert(0, f"The first 10 of {len(self):,} rows.")
        labelled = self.index.name is not None or not pd.api.types.is_integer_dtype(self.index)
        return shown.as_text(), labelled, " ".join(notes).strip()

    def __repr__(self) -> str:
        text, labelled, note = self._shown()
        return f"{text.to_string(index=labelled)}\n{note}".rstrip()

    def _repr_html_(self) -> str:
        text, labelled, note = self._shown()
        with pd.option_context("display.max_colwidth", None):
            table = text.to_html(index=labelled, border=0, justify="right")
        return table + (f"\n<p>{escape(note)}</p>" if note else "")


@dataclass(frozen=True, repr=False)
class Estimate:
    """One estimated quantity with its uncertainty.

    estimate: its value.
    std_error: its standard error.
    conf_low, conf_high: a limit of its confidence interval.
    confidence_level: the level of that interval.
    df: the degrees of freedom of a t interval, and otherwise infinity.
    p_value: that of the test of no effect, or NaN where there is no test.
    label: what was estimated, in words.
    """

    estimate: float
    std_error: float
    conf_low: float
    conf_high: float
    confidence_level: float = 0.95
    df: float = math.inf
    p_value: float = math.nan
    label: str = "Estimate"

    def __eq__(self, other: object) -> bool:
        # From Python 3.13, a dataclass's own test finds two absent p-values (NaN) unequal.
        return isinstance(other, Estimate) and vars(self) == vars(other)

    def __repr__(self) -> str:
        details = [
            f"{100 * self.confidence_level:g}% CI {number(self.conf_low)} "
            f"to {number(self.conf_high)}"
        ]
        if not math.isnan(self.std_error):
            details.append(f"SE {number(self.std_error)}")
        if math.isfinite(self.df):
            details.append(f"df {self.df:.1f}")
        return f"{self.label}: {number(self.estimate)} ({', '.join(details)})"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>"


@dataclass(frozen=True, repr=False)
class Summary:
    """A title, then sentences and tables in reading order."""

    title: str
    parts: tuple[str | Table, ...]

    def __repr__(self) -> str:
        blocks = [part if isinstance(part, str) else f"\n{part!r}\n" for part in self.parts]
        return "\n".join([self.title, *blocks]).replace("\n\n\n", "\n\n").rstrip()

    def _repr_html_(self) -> str:
        blocks = [
            f"<div>{escape(part)}</div>" if isinstance(part, str) else part._repr_html_()
            for part in self.parts
        ]
        return "\n".join([f"<p><strong>{escape(self.title)}</strong></p>", *blocks])


class ShownAsSummary:
    """A result that displays as its own `summary()`."""

    def summary(self) -> Summary:
        """The result in words, with its main numbers. A notebook shows this by itself."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return repr(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


def like_input(values: np.ndarray, scalar: bool) -> Any:
    """A plain float for a question about one point, else the array."""
    return float(values.item()) if scalar else values
