"""Read a table from a file as people save it, or say what stands in the way."""

import csv
import os
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError, TutorlibWarning, suggest
from tutorlib.files import cutting, furniture, options
from tutorlib.files import nonmem as nonmem_rules
from tutorlib.files.account import Account, on_lines
from tutorlib.files.conversion import ColumnRules, convert
from tutorlib.files.formats import open_source
from tutorlib.files.layout import Layout, find_layout
from tutorlib.files.options import RowChoice
from tutorlib.files.rows import Rows
from tutorlib.files.source import FileText, as_written, table_source
from tutorlib.tables import quantification
from tutorlib.tables.columns import as_table, is_table

Names = str | Iterable[str]
Codes = str | float | Iterable[str | float]
Lines = int | str | Iterable[int | str]
OPTIONS = (
    *("blq", "lloq", "below", "text", "numbers", "missing", "decimal"),
    *("sheet", "header", "skip", "keep", "where", "nonmem", "encoding", "row_names"),
)


def read_table(
    path: Any,
    *,
    blq: str | None = None,
    lloq: float | None = None,
    below: Names = (),
    text: Names | bool = (),
    numbers: Names = (),
    missing: Codes | Mapping[str, Codes] = (),
    decimal: str | None = None,
    sheet: str | None = None,
    header: int | Names | None = None,
    skip: Lines = (),
    keep: Lines = (),
    where: Mapping[str, Codes] | None = None,
    nonmem: bool | None = None,
    encoding: str | None = None,
    row_names: bool | None = None,
    **unknown: Any,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, SAS or NONMEM file of up to 250 MB, or a pandas or polars table.

    The separator, decimal mark and header are found for you. Titles, comments, empty rows, totals
    and NONMEM's doses are left out. `table.attrs["notes"]` records what was done, and
    `table.attrs["lines"]` what became of every line. Anything suspicious gives a warning.

    path: the file, or the table.
    blq: what "BLQ" or "<0.05" becomes: "zero", "half" (of the limit) or "missing". A file that
        has such values is refused until you choose.
    lloq: the limit of quantification, for blq="half" where the cell does not give it.
    below: further spellings of "below quantification", such as "ND".
    text: columns to keep exactly as written, with "" for an empty cell. True means all of them.
    numbers: columns that must be numbers, although they look like ids.
    missing: further spellings of "no value", such as "NS" or -99, or a dict of them by column.
    decimal: "." or ",", for a file that leaves "1,234" ambiguous.
    sheet: the name of the sheet or SAS data set, in a file that has several.
    header: the header's line number, counted from 1, or a name that it holds.
    skip, keep: rows to leave out, or to take as data: line numbers, or a label that they hold.
    where: read only the rows with these values, such as {"CMT": 2} or {"arm": ["A", "B"]}.
    nonmem: False keeps the rows that EVID, MDV or AMT marks as no observation.
    encoding: for text that is neither Unicode nor Western European Windows.
    row_names: True if each row starts with a cell that the header does not name, as R writes it.

    Returns a DataFrame.

    >>> data.to_csv("study.csv", sep=";", decimal=",", index=False)
    >>> tl.read_table("study.csv", where={"conc": [0, 4]})
    """
    for name in unknown:
        raise TutorlibError(f"read_table has no option {name!r}. {suggest(name, OPTIONS)}")
    quantification.check_rule(blq, lloq)
    options.check_choices(decimal, sheet, encoding, nonmem=nonmem, row_names=row_names)
    rules = ColumnRules(
        text if text is True else options.listed("text", None if text is False else text),
        options.listed("numbers", numbers),
        options.missing_codes(missing),
        frozenset(each.strip().casefold() for each in options.listed("below", below)),
        decimal,
        blq,
        lloq,
    )
    hint = options.header_hint(header)
    skipped, kept = RowChoice.of("skip", skip), RowChoice.of("keep", keep)
    wanted = options.conditions(where)
    file = Path(path) if isinstance(path, str | os.PathLike) else None
    account = Account()
    try:
        source = open_source(file, sheet, encoding) if file else _table_in_memory(path)
        content = unicodedata.normalize("NFC", source.text)
        layout = find_layout(content, source, hint, skipped.lines, kept.lines, row_names)
        names = _column_names(layout.header)
        rules.check(names, wanted)
        grid = cutting.parse(layout, list(map(rules.is_text, names)), decimal)
        rows = Rows(grid, account, kept)
        is_nonmem = nonmem or (nonmem is None and text is not True)
        _leave_out_by_line(rows, layout, skipped)
        if is_nonmem:
            rows.set_aside("marked C for comment", nonmem_rules.commented(rows))
        if not source.is_bare_table:
            furniture.leave_out(rows, text is True)
        if not len(rows.left):
            raise TutorlibError(f"It has a header on line {layout.header_line}, but no rows below.")
        if not source.separator:
            cutting.check_short_rows(rows, layout, text is True)
        if is_nonmem:
            nonmem_rules.leave_out_unobserved(rows, nonmem)
        for name, values in wanted.items():
            rows.select(name, names.index(name), values)
        if is_nonmem:
            nonmem_rules.check_observations(rows, nonmem, content.startswith(nonmem_rules.BANNER))
        _record_data(rows, source)
        is_csv = layout.separator == "," and not source.separator
        table = convert(rows, names, rules, is_csv or source.is_bare_table)
        if is_nonmem:
            nonmem_rules.blank_placeholders(rows, table)
    except (TutorlibError, csv.Error) as error:
        raise TutorlibError(f"Cannot read {file.name if file else 'the table'}. {error}") from None
    if text is not True:
        for caution in account.cautions:
            warnings.warn(caution, TutorlibWarning, stacklevel=2)
    table.attrs = {"notes": account.sentences(), "lines": account.by_reason()}
    table.attrs |= {"file": file.name} if file else {}
    if left_out := account.left_out(account.set_aside):
        table.attrs["left_out"] = left_out
    return table


def _table_in_memory(data: Any) -> FileText:
    if not is_table(data):
        raise TutorlibError(f"Give a file's name or a table, not a {type(data).__name__}.")
    table = as_table(data)
    named = [name for name in table.index.names if name is not None and name not in table]
    return table_source(table.reset_index(named) if named else table)


def _column_names(header: list[str]) -> list[str]:
    """Every namesake is numbered, so that none can be used in mistake for another."""
    names = [
        " ".join(as_written(cell).split()) or f"column {j + 1}" for j, cell in enumerate(header)
    ]
    while len(totals := Counter(names)) < len(names):
        counts: Counter[str] = Counter()
        for j, name in enumerate(names):
            counts[name] += 1
            names[j] = f"{name} ({counts[name]})" if totals[name] > 1 else name
    return names


def _leave_out_by_line(rows: Rows, layout: Layout, skip: RowChoice) -> None:
    """The lines whose part is known already, the empty ones, and those that the user skips."""
    grid = rows.grid
    cutting.check_quotes(rows, layout)
    known = [line for lines in layout.lines.values() for line in lines]
    for reason, lines in layout.lines.items():
        rows.account.record(reason, lines)
    rows.account.set_aside.add("skipped")
    empty = np.flatnonzero(rows.is_empty)  # comments and skipped lines have been emptied
    rows.leave_out(None, empty[np.isin(grid.lines[empty], known)])
    rows.leave_out("empty", empty)
    for label in skip.labels:
        if not (found := grid.chosen(RowChoice(labels=frozenset([label])))).any():
            raise TutorlibError(f"No cell below the header is {label!r}, so no row to skip has it.")
        rows.leave_out("skipped", found)


def _record_data(rows: Rows, source: FileText) -> None:
    account, lines = rows.account, rows.grid.lines_of(rows.left)
    account.record("data", lines)
    account.notes += source.notes
    if source.hidden_lines and len(hidden := np.intersect1d(lines, source.hidden_lines)):
        account.cautions.append(
            f"Rows that are hidden or filtered out in the sheet: {len(hidden):,}, on "
            f"{on_lines(hidden)}. They are read as data. To leave them out, delete them."
        )
