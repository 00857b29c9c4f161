"""Turn the cells of the data rows into a table of numbers and labels."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError, suggest
from tutorlib.files import cautions, cells
from tutorlib.files.account import Account, on_lines
from tutorlib.files.rows import Rows
from tutorlib.files.source import as_written
from tutorlib.tables import quantification

# Words for no value that are also labels, and the look of the labels beside which they would be.
_MAY_BE_LABEL = {"NA": "[A-Z]{2,5}", "null": "[a-z]+", "Null": "[A-Z][a-z]+", "Na": "[A-Z][a-z]?"}


@dataclass(frozen=True)
class ColumnRules:
    """What the user said about the columns. `text` may be True, for all of them."""

    text: list[str] | bool
    numbers: list[str]
    missing: dict[str | None, list[str]]
    below: frozenset[str]
    decimal: str | None
    blq: str | None
    lloq: float | None

    def check(self, names: list[str], others: Iterable[str]) -> None:
        as_text = self.text if isinstance(self.text, list) else []
        for name in (*as_text, *self.numbers, *filter(None, self.missing), *others):
            if name not in names:
                raise TutorlibError(f"It has no column {name!r}. {suggest(name, names)}")

    def is_text(self, name: str) -> bool:
        return name in self.text if isinstance(self.text, list) else self.text

    def codes(self, name: str) -> frozenset[str]:
        codes = [*self.missing.get(name, []), *self.missing.get(None, [])]
        return frozenset(code.strip().casefold() for code in codes)


def convert(rows: Rows, names: list[str], rules: ColumnRules, has_points: bool) -> pd.DataFrame:
    """`has_points` if the format has decimal points as a rule, as CSV does."""
    grid, account, lines = rows.grid, rows.account, rows.grid.lines[rows.left]
    written = {
        name: _select(grid.columns[j], rows.left)
        for j, name in enumerate(names)
        if grid.header[j] or not grid.holds(j, [""])[rows.left].all()
    }
    kinds = {
        name: cells.classify(
            name, column.categories.tolist(), rules.codes(name), name in rules.numbers, rules.below
        )
        for name, column in written.items()
        if isinstance(column, pd.Categorical) and not rules.is_text(name)
    }
    if rules.blq == "half":
        quantification.check_one_limit(cell for kind in kinds.values() for cell in kind.below_limit)
    seen = {kind.marks for kind in kinds.values() if len(kind.marks) == 1} | set(grid.mark)
    usual = grid.absent.union(*(kind.missing for kind in kinds.values() if kind.numbers))
    table: dict[str, np.ndarray | pd.Index] = {}
    compared = []  # numbers for each column, which are equal where its values are
    for name, column in written.items():
        kind, codes = kinds.get(name), rules.codes(name)
        if kind and (given := [cell for cell in kind.missing if not cells.is_missing(cell)]):
            _note_codes(name, given, pd.Series(column).isin(given).to_numpy(), rules, account)
        if isinstance(column, np.ndarray):
            values = column
            if found := [code for code in cells.numeric_codes(codes) if code in column]:
                values = np.where(np.isin(column, found), np.nan, column)
                _note_codes(name, [f"{c:g}" for c in found], np.isin(column, found), rules, account)
        elif kind and kind.marks:
            mark = cells.decimal_mark(kind, rules.decimal, seen, has_points and "," not in seen)
            values = cells.to_numbers(kind, mark, rules.blq, rules.lloq)[column.codes]
            if kind.below_limit and rules.blq:
                count = column.isin(kind.below_limit).sum()
                account.notes.append(quantification.describe(count, name, rules.blq))
        else:
            labels = _labels(column, kind)
            table[name] = labels.take(column.codes)
            compared.append(np.where(labels.isna(), np.nan, np.arange(len(labels)))[column.codes])
            if kind and labels.dtype.kind != "b":
                account.cautions += cautions.about_labels(kind, column, lines)
                for word in filter(_MAY_BE_LABEL.__contains__, kind.values):
                    if word.casefold() not in codes and not kind.strays:
                        _check_word(word, kind, lines[column == word], word in usual, account)
            continue
        table[name] = values
        compared.append(values)
        account.cautions += cautions.about_numbers(name, values, lines)
    if rules.text is not True:
        account.cautions += cautions.about_repeats(compared, lines)
    return pd.DataFrame(table, copy=False)


def _labels(column: pd.Categorical, kind: cells.Cells | None) -> pd.Index:
    """With no `kind`, as written. Otherwise some may be missing, and the rest TRUE or FALSE."""
    values, missing = column.categories.tolist(), kind.missing if kind else ()
    labels = list(map(as_written, values)) if cells.STORED_POINT in "".join(values) else values
    if missing:
        labels = [None if v in missing else label for v, label in zip(values, labels, strict=True)]
    if kind and any(labels) and all(v.casefold() in ("true", "false") for v in labels if v):
        flags = [v.casefold() == "true" if v else None for v in labels]
        return pd.Index(flags, dtype="boolean" if missing else bool)
    return pd.Index(labels)


def _note_codes(
    name: str, codes: list[str], is_code: np.ndarray, rules: ColumnRules, account: Account
) -> None:
    """A code for all columns, such as 99, may well be someone's id."""
    ids = [code for code in codes if cells.number_or_nan(code, ".") > 0]
    if ids and cells.is_person_name(name) and name not in rules.missing:
        raise TutorlibError(
            f"{ids[0]} is a code for no value, but also an id in column {name!r}. Give the codes "
            f"for each column apart, in the form {{'its name': [{ids[0]}]}}."
        )
    account.notes.append(f"Values of {name} that were a code for missing: {is_code.sum():,}.")


def _check_word(
    word: str, kind: cells.Cells, lines: np.ndarray, is_usual: bool, account: Account
) -> None:
    """NA may be North America, and null a genotype. `is_usual` if columns of numbers have it."""
    name = kind.name
    found = f"Column {name!r} has {word!r} among its labels, on {on_lines(lines)}"
    as_missing = f"missing={{{name!r}: [{word!r}]}}"
    if word not in kind.missing:
        account.notes.append(f"{found}, read as an id. If it means no value, add {as_missing}.")
        return
    labels = [v for v in kind.values if v not in kind.missing and v.lower() not in cautions.ANSWERS]
    is_alike = any(re.fullmatch(_MAY_BE_LABEL[word], label) for label in labels)
    if is_alike and not is_usual:
        raise TutorlibError(
            f"{found}. Add text=[{name!r}] if it is a label, or {as_missing} if it means no value."
        )
    (account.cautions if is_alike or (labels and not is_usual) else account.notes).append(
        f"{found}, read as missing. If it is a label, add text=[{name!r}]."
    )


def _select(column: pd.Categorical | np.ndarray, rows: np.ndarray) -> pd.Categorical | np.ndarray:
    """Those rows, without the labels that only other rows have."""
    if not isinstance(column, pd.Categorical):
        return column.copy() if len(rows) == len(column) else column[rows]
    codes = column.codes if len(rows) == len(column) else column.codes[rows]
    is_used = np.zeros(len(column.categories), dtype=bool)
    is_used[codes] = True
    labels = column.categories[: is_used.sum()]  # pandas need not check a slice for repeats
    if not is_used[: len(labels)].all():
        codes, labels = (
            (np.cumsum(is_used) - 1).astype(codes.dtype)[codes],
            column.categories[is_used],
        )
    return pd.Categorical.from_codes(codes, labels, validate=False)
