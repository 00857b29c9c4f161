"""What may be wrong in a table that was read as written. Nothing here changes a value."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from tutorlib.files import cells
from tutorlib.files.account import on_lines

_MISSING_CODE = re.compile(r"-?(9+(\.9+)?|9{2,}[78]|7{3,}|8{3,})|-(77|88|97|98)")
ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f"}  # the fits ignore their case


def about_numbers(name: str, values: np.ndarray, lines: np.ndarray) -> list[str]:
    """A value such as -99 or 999 that stands apart from the rest of its column."""
    if cells.is_id_name(name):
        return []
    is_finite = np.isfinite(values)
    rest, codes = values if is_finite.all() else values[is_finite], []
    for extreme in (np.min, np.max):
        while len(rest) and _may_be_code(value := extreme(rest), rest):
            codes.append(value)
            rest = rest[rest != value]
    if not codes or not len(rest):
        return []
    low, high = rest.min(), rest.max()
    apart = [
        code
        for code in codes
        # A 9 is often real, as in the doses 0, 1, 3 and 9, so it must lie farther out.
        if code < 0 <= low
        or max(low - code, code - high) > (high - low) * (3 if abs(code) < 10 else 0.5)
    ]
    if not apart:
        return []
    written = ", ".join(f"{code:.10g}" for code in apart)
    return [
        f"Column {name!r} has {written} on {on_lines(lines[np.isin(values, apart)])}, and "
        f"otherwise runs from {low:g} to {high:g}. If that is a code for no value, add "
        f"missing={{{name!r}: [{written}]}}."
    ]


def _may_be_code(value: float, values: np.ndarray) -> bool:
    """Such as 999, or any whole number that is alone below zero among measurements.

    A column with few values is a design, in which day -1 is real.
    """
    if _MISSING_CODE.fullmatch(f"{value:.10g}"):
        return True
    is_alone = value < 0 and value % 1 == 0 and not ((values < 0) & (values != value)).any()
    return is_alone and len(np.unique(values[:10_000])) > 20


def about_labels(kind: cells.Cells, written: pd.Categorical, lines: np.ndarray) -> list[str]:
    """A word among numbers, or labels that differ only in case."""
    name, labels = kind.name, [value for value in kind.values if value not in kind.missing]
    if kind.strays and len(kind.strays) < len(labels) / 5:
        return [
            f"Column {name!r} is read as text, since it has {kind.strays[0]!r} among its numbers, "
            f"on {on_lines(lines[written == kind.strays[0]])}. "
            + cells.stray_advice(kind.strays[:5])
        ]
    if "".join(labels).isupper() or len(set(map(str.casefold, labels))) == len(labels):
        return []
    spellings = defaultdict(list)
    for label in labels:
        spellings[label.casefold()].append(label)
    alike = [same for key, same in spellings.items() if len(same) > 1 and key not in ANSWERS]
    if not alike:
        return []
    return [
        f"Column {name!r} has labels that differ only in case, such as {alike[0][0]!r} and "
        f"{alike[0][1]!r}, which count as different. If they are the same, spell them alike."
    ]


def about_repeats(columns: list[np.ndarray], lines: np.ndarray) -> list[str]:
    """Rows that are copies of others, unless repeated yes-or-no outcomes would make them so."""
    if len(columns) < 2 or not len(copies := _copies(hashes := _hashes(columns))):
        return []
    by_chance = any(
        len(_copies(_hashes(columns[:j] + columns[j + 1 :]))) > len(copies)
        for j, values in enumerate(columns)
        if pd.Series(values[:1000]).nunique() <= 2 and pd.Series(values).nunique() == 2
    )
    half = len(lines) // 2
    if by_chance and not (half > 10 and np.array_equal(hashes[:half], hashes[half:])):
        return []
    alike = np.flatnonzero(pd.Index(hashes, copy=False).isin(copies))
    later = alike[pd.Index(hashes[alike]).duplicated()]
    return [
        f"Rows that repeat an earlier row in every column: {len(later):,}, on "
        f"{on_lines(lines[later])}. They are kept. Delete any that were entered twice."
    ]


def _hashes(columns: list[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes += values.view(f"u{values.itemsize}")
        hashes ^= hashes >> 32  # since floats differ mostly in their highest bits
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def _copies(hashes: np.ndarray) -> np.ndarray:
    ordered = np.sort(hashes)  # quicker than a hash table
    return ordered[1:][ordered[1:] == ordered[:-1]]
