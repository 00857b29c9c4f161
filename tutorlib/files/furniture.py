"""What a page has around its data: headers, units, notes and summaries.

Rows without a number are left out by their place. Any other row that is unlike the rest is left
out only if `summaries` proves it one, and is otherwise asked about.
"""

import re

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.files import cells, nonmem, signs, summaries
from tutorlib.files.account import on_lines
from tutorlib.files.grid import FOOT_ROWS
from tutorlib.files.layout import PROSE
from tutorlib.files.options import RowChoice
from tutorlib.files.rows import Rows
from tutorlib.files.source import as_written
from tutorlib.files.units import is_unit

MOST_NOTES = 40


def leave_out(rows: Rows, is_text: bool) -> None:
    """In a table read as text, such as a roster, rows need not be alike."""
    grid = rows.grid
    rows.leave_out("repeated header", grid.holds_row(grid.header))
    if not grid.header[0]:  # R gives its row names no heading, so the names start a cell early
        rows.leave_out("repeated header", grid.holds_row([*grid.header[1:], ""]))
    rows.leave_out("table banner", nonmem.banners(grid))
    for k, at in enumerate(rows.left[:3]):
        if grid.row(at)[0].casefold() == "points possible":  # Canvas's gradebook
            rows.leave_out("points possible", rows.left[: k + 1])
    _leave_out_units(rows)
    if len(grid.header) < 2 or len(rows.left) < 2:
        return
    rows.leave_out("note below the table", _notes(rows))
    _refuse_a_second_header(rows, is_text)
    proven, doubtful = summaries.find(rows, is_text)
    rows.leave_out("total or other summary", proven)
    rows.leave_out("note below the table", _notes(rows))
    if not is_text:
        doubtful[_headings(rows)] = doubtful[_unlike_block(rows)] = True
        doubtful[summaries.pooled(rows)] = True
    if (doubtful := doubtful & rows.is_open).any():
        raise _question(rows, np.flatnonzero(doubtful))


def _leave_out_units(rows: Rows) -> None:
    """A first row with no number and no id, and a unit above a column of numbers."""
    grid, left = rows.grid, rows.left
    row = grid.row(left[0]) if len(left) > 1 and not rows.is_kept[left[0]] else []
    if not set(row) - {"", "."} or any(map(cells.looks_numeric, row)):
        return
    numeric = grid.numeric_columns(left[1 : len(left) // 2 + 1])
    words = {j: cell for j, cell in enumerate(row) if cell.strip("-–.=:")}
    units = {j for j, cell in words.items() if is_unit(cell)}
    is_record = any(grid.holds(j, [words[j]])[left[1:]].any() for j in words)
    is_record |= 0 not in units | numeric and bool(cells.CODED_ID.fullmatch(row[0]))
    is_sparse = len(words) < len(row) and set(words) <= units | numeric
    has_units = units & numeric and (is_sparse or len(units) > len(words) / 2)
    if (has_units and not is_record) or (numeric and not words):
        rows.leave_out("units", left[:1])
        named = ", ".join(f"{grid.header[j]} in {words[j]}" for j in sorted(units))
        rows.account.notes += [f"Units: {named}."] * bool(named)


def _notes(rows: Rows) -> np.ndarray:
    """The last rows, while they hold a few words and no measurement."""
    grid, left = rows.grid, rows.left
    above = left[: max(1, len(left) // 2)]
    numeric = grid.numeric_columns(above)
    starts_with_words = any(" " in grid.row(at)[0] for at in above[:5])
    found = []
    for at in left[:0:-1][:MOST_NOTES]:
        row = grid.row(at)
        (j, text), *others = ((j, cell) for j, cell in enumerate(row) if cell)
        is_apart = bool(rows.is_empty[max(0, at - 4) : at].any())
        if j in numeric:
            is_note = " " in text or not re.search(r"\d", text)
        else:  # it takes one sign more where the data start with several words too
            signs = sum([bool(PROSE.search(text)), is_apart and " " in text])
            is_note = j == 0 and (":" in text or signs > starts_with_words)
        is_sparse = not others or (len(others) < len(row) / 2 - 0.5 and " " in text)
        is_note = is_note and (is_sparse or text.endswith(":")) and cells.is_word(text)
        if text != "```" and (any(map(cells.looks_numeric, row)) or not is_note):
            break
        found.append(at)
    return np.array(found[::-1], dtype=int)


def _refuse_a_second_header(rows: Rows, is_text: bool) -> None:
    """Different words in place of all the numbers. After a gap, two words are enough."""
    grid, left = rows.grid, rows.left
    numeric = grid.numeric_columns(left[:1]) or grid.numeric_columns(left[-1:])
    found = rows.is_open
    for j in sorted(numeric, key=grid.n_labels):  # the quickest first
        if found.any():
            found &= grid.holds(j, ["", *(c for c in grid.labels(j) if not cells.looks_numeric(c))])
    for at in np.flatnonzero(found).tolist() if len(numeric) > 1 else ():
        words = {
            cell for j, cell in enumerate(grid.row(at)) if j in numeric and cells.is_word(cell)
        }
        is_apart = at > left[0] and not rows.is_data[at - 1]
        if len(words) < 2 or not (is_apart or (len(words) == len(numeric) and not is_text)):
            continue
        line = grid.lines[at]
        if at == left[0]:
            raise TutorlibError(
                f"Line {line} looks like a second header. Add skip=[{line}] to leave it out, or "
                f"header={line} to take the names from it, or keep=[{line}] if it is data."
            )
        raise TutorlibError(
            f"Line {line} looks like the header of a second table. Add skip=range({line}, "
            f"{grid.end}) to read only the first, or keep=[{line}] if it is data. To read both as "
            "one, give them the same header, with the columns in the same order."
        )


def _headings(rows: Rows) -> np.ndarray:
    """Such as "Cohort 2": a first cell alone in its row, and unlike those of the other rows."""
    grid = rows.grid
    is_alone = rows.is_data & grid.holds_row([None, *[""] * (len(grid.header) - 1)])
    if not is_alone.any() or is_alone.sum() == len(rows.left):
        return rows.left[:0]
    others = set(map(str, grid.columns[0][rows.is_data & ~is_alone].tolist()))
    has_words, has_spaces = any(map(cells.is_word, others)), " " in "".join(others)
    words = filter(cells.is_word, grid.labels(0))
    unlike = [word for word in words if not has_words or (" " in word and not has_spaces)]
    return np.flatnonzero(is_alone & grid.holds(0, unlike))


def _unlike_block(rows: Rows) -> np.ndarray:
    """The rows below the last gap, if each lacks something that every row above has."""
    grid, left = rows.grid, rows.left
    gaps = np.flatnonzero(rows.is_empty[: left[-1]])
    above, block = np.split(left, [np.searchsorted(left, gaps.max(initial=0))])
    if len(above) <= max(len(block), 2 * len(gaps)):
        return block[:0]
    lacks = [grid.holds(j, [""]) for j in range(len(grid.header))] + [np.isnan(grid.numbers(0))]
    is_unlike = np.any([each[block] & ~each[above].any() for each in lacks], axis=0)
    return block if is_unlike.all() else block[:0]


def _question(rows: Rows, doubtful: np.ndarray) -> TutorlibError:
    """It names the rows in the shortest way: by the labels that only they have, or by line."""
    grid, lines = rows.grid, rows.grid.lines[doubtful]
    choice = str(lines.tolist())
    if len(lines) > FOOT_ROWS and (np.diff(doubtful) == 1).all():
        choice = f"range({lines[0]}, {grid.lines_of(doubtful)[-1] + 1})"
    for j in signs.label_columns(grid) if len(lines) > 1 else ():
        labels = frozenset(grid.row(at)[j] for at in doubtful[:MOST_NOTES])
        is_short = len(labels) <= len(lines) / 2 and all(map(cells.is_word, labels))
        if is_short and np.array_equal(
            grid.chosen(RowChoice(labels=labels)).nonzero()[0], doubtful
        ):
            choice = str(sorted(labels))
    row = list(map(as_written, grid.row(doubtful[0])))
    blank = (name for name, cell in zip(grid.header, row, strict=True) if not cell)
    lacks = next((f"with no {name!r} and " for name in blank if cells.is_person_name(name)), "")
    return TutorlibError(
        f"What is on {on_lines(lines)}, {lacks}starting with {next(filter(None, row))!r}, is "
        f"unlike the other rows. It may be data, or a heading, a note or a summary. Add "
        f"skip={choice} to leave it out, or keep={choice} if it is data."
    )
