"""Every format becomes delimited text, so that one set of rules reads them all."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.files.cells import DOUBTFUL, STORED_POINT

MAX_MEGABYTES = 250
# Stands for a line break within a spreadsheet's cell, so that line numbers are row numbers.
CELL_BREAK = "\v"
# Otherwise the decoder prints that it replaced characters, in a file that is then refused.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class FileText:
    """A file's text, and what its format tells about it."""

    text: str
    separator: str | None = None
    is_bare_table: bool = False  # names and then data: no titles, comments or totals
    hidden_lines: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()


def decode(content: bytes, encoding: str | None) -> FileText:
    from bs4 import UnicodeDammit

    expected = [encoding] if encoding else ["utf-8", "windows-1252"]
    found = UnicodeDammit(content, user_encodings=expected)
    used, text = found.original_encoding or "", found.unicode_markup or ""
    # A byte-order mark names the encoding. Any other that the library settles on is a guess.
    is_guess = used not in (found.detector.sniffed_encoding, *map(str.lower, expected))
    if is_guess or found.contains_replacement_characters or "\0" in text[:20]:
        raise TutorlibError(
            f"Its text is not in the encoding {encoding!r}."
            if encoding
            else "It is not a CSV, TSV, Excel or SAS file, or its text has an unusual encoding. "
            "Save it as CSV UTF-8, or name the encoding, as in encoding='shift_jis'."
        )
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise TutorlibError(f"Line {line} has a null byte: the file is damaged, or is not text.")
    # No byte says which of Windows' code pages it is in.
    note = "Its text was read as Western European. If letters look wrong, add encoding='cp1250'"
    is_assumed = used == "windows-1252" and not encoding
    return FileText(text, notes=(f"{note} or another code page.",) * is_assumed)


def cell_text(cell: object) -> str:
    if isinstance(cell, float):  # workbooks and SAS store 7 as 7.0
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e15 else str(cell)
    return str(cell).replace("\r\n", "\n").replace("\r", "\n").replace("\n", CELL_BREAK)


def as_written(text: str) -> str:
    """Without the stand-ins for line breaks and stored points."""
    return text.replace(CELL_BREAK, "\n").replace(STORED_POINT, ".")


def quoted(cell: object) -> str:
    text = cell_text(cell)
    if isinstance(cell, float):
        return (
            text.replace(".", STORED_POINT)
            if text[-4:-3] == "." and DOUBTFUL.fullmatch(text)
            else text
        )
    return '"' + text.replace('"', '""') + '"' if '"' in text or "," in text else text


def rows_text(rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(map(",".join, rows)) + "\n"


def table_source(table: pd.DataFrame) -> FileText:
    rows = zip(*(_written(column) for _, column in table.items()), strict=True)
    return FileText(rows_text(chain([map(quoted, table.columns)], rows)), ",", is_bare_table=True)


def _written(column: pd.Series) -> list[str]:
    """Each distinct value is written once, unless types are mixed, since 1 would pass for True."""
    if column.dtype == object:
        return list(map(quoted, column.where(column.notna(), "").tolist()))
    codes, values = pd.factorize(column)
    return np.array([*map(quoted, values.tolist()), ""], dtype=object)[codes].tolist()
