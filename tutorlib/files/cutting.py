"""Cut the text below the header into cells, and refuse rows that were merged or cut short."""

import io
import re
import warnings
from itertools import zip_longest

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.files import cells
from tutorlib.files.account import on_lines
from tutorlib.files.grid import CellGrid
from tutorlib.files.layout import SPACES, Layout, Row
from tutorlib.files.rows import Rows
from tutorlib.files.source import CELL_BREAK

MOST_COLUMNS, MOST_CELLS, MOST_SHORT_ROWS = 20_000, 100_000_000, 10
VARIED = 20  # different cells among the first rows
PIECE = 1 << 17

_WHOLE = re.compile(r"0|-?[1-9]\d*")


def parse(layout: Layout, is_label: list[bool], decimal: str | None) -> CellGrid:
    """Numbers for the columns that pandas converts with no loss; stripped text for the rest."""
    width = len(layout.header)
    # For trailing separators, and for the three words of NONMEM's TABLE NO. 1.
    spare = max([1, 3 - width, *(len(row) - width for row in layout.sample)])
    tops = [set(top) for top in zip_longest(*layout.sample, fillvalue="")][:width]
    tops = [set() if is_label[j] else top for j, top in enumerate(tops)]
    mark, decimals = _plain_decimals(tops, layout.header, decimal)
    whole = [j for j, top in enumerate(tops) if len(top) > 10 and all(map(_WHOLE.fullmatch, top))]
    table, height = _cut(layout, width + spare, whole, decimals, mark)
    if any(map(_has_lost_digits, (table[j] for j in whole))):
        table, height = _cut(layout, width + spare, [], decimals, mark)
    columns: list[pd.Categorical | np.ndarray] = []
    n_lines, has_breaks = np.broadcast_to(1, len(table)), CELL_BREAK in layout.text
    for _, values in table.items():
        if values.dtype.kind in "if":
            columns.append(values.to_numpy())
            continue
        codes, written = _distinct(values)
        if len(table) < height:
            n_lines = n_lines + np.array([cell.count("\n") for cell in written])[codes]
        columns.append(_stripped(codes, written, has_breaks))
    lines = np.arange(layout.header_line + 1, layout.header_line + 1 + len(table))
    if len(table) < height:
        lines = layout.header_line + 1 + np.cumsum(n_lines) - n_lines
    absent = cells.missing_among(set().union(*(tops[j] for j in decimals)))
    grid = CellGrid(layout.header, columns, lines, n_lines, mark if decimals else "", absent)
    for j in range(width, width + spare):
        if (beyond := ~grid.holds(j, [""]) & ~grid.holds(0, ["TABLE"])).any():
            raise _too_many_cells(layout, lines[beyond][0])
    del grid.columns[width:]
    return grid


def _distinct(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the column's texts. A short row's, -1, picks the "" at their end."""
    if values.dtype == "category":
        return values.array.codes, [*map(str, values.array.categories.tolist()), ""]
    codes, distinct = pd.factorize(np.asarray(values))
    return codes, [*map(str, distinct.tolist()), ""]


def _stripped(codes: np.ndarray, written: list[str], has_breaks: bool) -> pd.Categorical:
    restored = [cell.replace(CELL_BREAK, "\n") for cell in written] if has_breaks else written
    labels = pd.Index(list(map(str.strip, restored)), object)
    merged = np.arange(len(labels))
    if not labels.is_unique:
        merged, labels = labels.factorize()
    codes = merged.astype(np.min_scalar_type(-len(written) - 1))[codes]
    return pd.Categorical.from_codes(codes, labels, validate=False)


def _plain_decimals(tops: list[set[str]], names: Row, decimal: str | None) -> tuple[str, list[int]]:
    """The columns that start with many different decimals, and their mark."""
    for mark in decimal or ".,":
        number = re.compile(rf"-?\d+[{mark}]\d+")
        proof = re.compile(rf"^-?0[{mark}]|[{mark}]0(\d|\d{{3,}})?$")  # neither thousands nor an id
        found = []
        for j, top in enumerate(tops):
            decimals = [] if cells.is_id_name(names[j]) else list(filter(number.fullmatch, top))
            if len(decimals) > 50 and any(map(proof.search, decimals)):
                found.append(j)
        if found:
            return mark, found
    return ".", []


def _has_lost_digits(values: pd.Series) -> bool:
    """A column that began with whole numbers may go on to 1.000, or to ids too long for a float."""
    kind = values.dtype.kind
    return kind in "fu" or (kind == "i" and max(values.max(), -int(values.min())) >= 1e15)


def _survey(content: bytes, separator: str) -> tuple[int, bool]:
    """The line breaks, and whether any cell starts like 007. Piece by piece is the quickest."""
    data, breaks, has_zeros = np.frombuffer(content, np.uint8), 0, False
    for start in range(0, len(data), PIECE):
        piece = data[start : start + PIECE + 2]
        breaks += int(np.count_nonzero(piece[:PIECE] == ord("\n")))
        is_start = (piece[:-2] <= ord('"')) | (piece[:-2] == ord(separator))
        has_zeros |= (is_start & (piece[1:-1] == ord("0")) & (piece[2:] - ord("0") < 10)).any()
    return breaks, has_zeros


def _cut(
    layout: Layout, width: int, whole: list[int], decimals: list[int], mark: str
) -> tuple[pd.DataFrame, int]:
    """The cells, and the number of lines that they are on."""
    # A full first row, or pandas would take the width of the table from the file's own. Its text
    # is blank to Python but not to pandas, which would turn categories such as 007 into numbers.
    first = dict.fromkeys(range(width), "\x1f") | dict.fromkeys(whole, "0")
    first |= dict.fromkeys(decimals, f"0{mark}5")
    content = layout.below(layout.separator.join(first.values()) + "\n").encode()
    breaks, has_zeros = _survey(content, layout.separator)
    height, typed = breaks - content.endswith(b"\n"), {*decimals, *([] if has_zeros else whole)}
    if width > MOST_COLUMNS or width * height > MOST_CELLS:
        raise TutorlibError(
            f"It has {height:,} lines and {width - 1:,} columns. The limits are "
            f"{MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells. Save only what you need."
        )
    # Categories are the quickest, unless there are so many that sorting them takes longer.
    tops = zip_longest(*layout.sample)
    varied = {*whole, *(j for j, top in enumerate(tops) if len(set(top)) > VARIED)}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning):
            table = pd.read_csv(
                io.BytesIO(content),
                sep=r"\s+" if layout.separator == SPACES else layout.separator,
                header=None,
                dtype={j: object if j in varied else "category" for j in first.keys() - typed},
                decimal=mark,
                keep_default_na=False,
                na_values={j: ["", ".", "NA"] for j in decimals},
                skipinitialspace=" " in layout.text,
                skip_blank_lines=False,
                low_memory=False,
            )
    except pd.errors.ParserError as error:
        if line := re.search(r"in line (\d+)", str(error)):
            raise _too_many_cells(layout, layout.header_line + int(line[1]) - 1) from None
        if row := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise TutorlibError(
                f'A quotation mark (") on or after line {layout.header_line + int(row[1])} opens a '
                "cell and never closes it. Delete the mark."
            ) from None
        raise TutorlibError(f"Its rows do not match its header: {error}") from None
    return table.iloc[1:], height


def _too_many_cells(layout: Layout, line: int) -> TutorlibError:
    return TutorlibError(
        f"Line {line} has more cells than the {len(layout.header)} in the header on line "
        f"{layout.header_line}. Perhaps a value holds {layout.separator!r} without quotation marks "
        f"around it, or a column has no name. If the line is not data, add skip=[{line}]."
    )


def check_quotes(rows: Rows, layout: Layout) -> None:
    """A cell in quotation marks may run over several lines, but those must not look like rows."""
    grid, is_long = rows.grid, rows.grid.n_lines > 1
    spanned = [*layout.lines["header"], *grid.lines_of(np.flatnonzero(is_long))]
    for line in np.intersect1d(spanned, layout.lines["comment"] + layout.lines["skipped"]):
        raise TutorlibError(
            f"Line {line:.0f} is a comment or is skipped, but lies within a cell in quotation "
            "marks. Delete the marks, or the line break in that cell."
        )
    lines = layout.text.split("\n") if is_long.any() else []
    separator = None if layout.separator == SPACES else layout.separator
    for at in np.flatnonzero(is_long & ~rows.is_kept):
        line, n = grid.lines[at], grid.n_lines[at]
        pieces = (each.split(separator) for each in lines[line - 1 : line - 1 + n])
        numeric = [
            {j for j, cell in enumerate(row) if cells.looks_numeric(cell.strip(' "'))}
            for row in pieces
            if len(row) >= len(grid.header)
        ]
        if len(numeric) > 1 and (numeric[0] & numeric[1] or not any(numeric) or len(numeric) > 2):
            raise TutorlibError(
                f'A quotation mark (") on line {line} is not closed until line {line + n - 1}, '
                "so the rows between would become one cell. Delete those marks, or add "
                f"keep=[{line}] if it is one cell."
            )


def check_short_rows(rows: Rows, layout: Layout, is_text: bool) -> None:
    """A few are damage. Many are the way of a program that leaves off empty cells at the end."""
    grid, separator, width = rows.grid, layout.separator, len(rows.grid.header)
    if not (ends_empty := grid.holds(-1, [""]) & rows.is_data).any():
        return
    if separator == SPACES:
        raise TutorlibError(
            "Its columns are separated by spaces and a row is short "
            f"({on_lines(grid.lines[ends_empty])}), so there is no telling which value is absent. "
            "Write . or NA for each missing value."
        )
    body = layout.below("")
    if '"' in body:
        body = re.sub(rf'"(?<![^{separator}\n]")[^"\n]*+"', "", body)
    elif body.count(separator) == (width - 1) * len(grid.lines):
        return  # all are there, without a look at each line
    ends_empty &= grid.n_lines == 1
    texts, widths = body.split("\n"), np.full(len(ends_empty), width)
    places = (grid.lines[ends_empty] - layout.header_line - 1).tolist()
    widths[ends_empty] = [texts[at].count(separator) + 1 for at in places]
    is_short = widths < min(width, np.median(widths[rows.left]))
    if not len(lines := grid.lines[is_short & ~rows.is_kept]):
        return
    found = f"A row has fewer cells than the header ({on_lines(lines)})"
    if is_short.sum() <= MOST_SHORT_ROWS and not is_text:
        raise TutorlibError(
            f"{found}, so a value may be cut off or in the wrong column. Correct it, or add "
            f"keep={lines.tolist()} if only empty cells at its end are absent."
        )
    rows.account.cautions.append(f"{found}. Its last columns are taken to be empty.")
