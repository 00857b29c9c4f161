"""NONMEM's conventions: which rows of a data set or an output table are observations.

EVID is 0 on an observation, and MDV is 1 where DV is only a placeholder. A file with neither marks
its doses by an AMT above zero. In all three, an empty cell or a point means 0.
"""

import re

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.files.account import on_lines
from tutorlib.files.grid import CellGrid
from tutorlib.files.rows import Rows

BANNER = "TABLE NO."
ENDPOINT_ITEMS = ("DVID", "CMT", "YTYPE")
ECG_ITEM = re.compile(r"(?:D|EG|ECG)?_?QT(?:C[A-Z]?)?(?:_?(?:MS|MSEC|MN|MEAN|AG))?")


def banners(grid: CellGrid) -> np.ndarray:
    """Each output table starts with TABLE NO. 1, which spaces cut into cells."""
    found = grid.holds(0, [label for label in grid.labels(0) if label.startswith(BANNER)])
    if len(grid.header) > 1:
        found |= grid.holds(0, ["TABLE"]) & grid.holds(1, ["NO."])
    return found


def commented(rows: Rows) -> np.ndarray:
    """The rows that IGNORE=C drops: those that start with a C where the others have no letter."""
    grid = rows.grid
    items, is_flag = _items(grid), grid.header[0] == "C"
    if is_flag or {"EVID", "MDV"} & set(items) or {"AMT", "DV"} <= set(items):
        found = grid.holds(0, [label for label in grid.labels(0) if re.match("[Cc@]", label)])
        others = set(grid.columns[0][rows.is_data & ~found].tolist()) if found.any() else set()
        if others and (others <= {".", "", "0"} if is_flag else all(map(str.isdigit, others))):
            return found
    return np.zeros(len(grid.lines), dtype=bool)


def leave_out_unobserved(rows: Rows, stated: bool | None) -> None:
    if not {"EVID", "MDV", "AMT"} & set(items := _items(rows.grid)):
        return
    evid, mdv, amount = (_item(rows, name) for name in ("EVID", "MDV", "AMT"))
    if not np.isin(mdv[mdv != 0], (1, 100, 101)).all() or (evid[evid != 0] % 1).any():
        return  # other columns that happen to have these names
    is_dose = (evid == 1) | (evid == 4) if "EVID" in items else amount > 0
    if "MDV" in items and "EVID" not in items:
        is_dose &= mdv > 0
    elif "EVID" not in items:
        if not (stated or _amounts_are_doses(rows, is_dose)):
            return
        _refuse_doses_of_placebo(rows, is_dose)
    rows.leave_out("NONMEM dose", is_dose)
    rows.leave_out("NONMEM event that is no observation, by EVID", evid != 0)
    rows.set_aside("NONMEM row with no observation, by MDV", (mdv != 0) & ~_has_ecg(rows))
    if not len(rows.left):
        raise TutorlibError("By EVID and MDV, no row is an observation. Add nonmem=False.")


def blank_placeholders(rows: Rows, table: pd.DataFrame) -> None:
    """A row that stayed for its ECG has no DV."""
    if (j := _items(rows.grid).get("DV")) is None or not (has_ecg := _has_ecg(rows)).any():
        return
    if (lacking := (has_ecg & (_item(rows, "MDV") != 0) & rows.is_open)[rows.left]).any():
        table[table.columns[j]] = table.iloc[:, j].mask(lacking)
        note = f"Rows with an MDV that are kept for their ECGs, with no DV: {lacking.sum():,}."
        rows.account.notes.append(note)


def _has_ecg(rows: Rows) -> np.ndarray:
    """MDV speaks of DV alone, and a lost sample may come with an alarming QT."""
    found = np.zeros(len(rows.is_data), dtype=bool)
    for name in filter(ECG_ITEM.fullmatch, _items(rows.grid)):
        found |= _item(rows, name) != 0
    return found


def _amounts_are_doses(rows: Rows, has_amount: np.ndarray) -> bool:
    """AMT may also be the dose that an observation followed. Then a subject's rows all have it."""
    grid, items, ids = rows.grid, _items(rows.grid), _codes(rows.grid, "ID")
    is_mixed = np.isin(ids[has_amount], ids[rows.is_data & ~has_amount]).any()
    if not (is_mixed and {"ID", "DV"} & set(items)):
        return False
    if "DV" in items and grid.holds(items["DV"], ["", ".", "NA"])[has_amount].all():
        return True  # a DV of 0 would not tell: it may be a non-response
    raise TutorlibError(
        "With no EVID or MDV column, the rows that have an AMT "
        f"({on_lines(grid.lines[has_amount])}) may be doses or observations. Add nonmem=True to "
        "leave them out as doses, or nonmem=False to keep them."
    )


def _refuse_doses_of_placebo(rows: Rows, is_dose: np.ndarray) -> None:
    """One has no AMT, but it has the others' DV of 0, and their time or place in the subject."""
    grid, items = rows.grid, _items(rows.grid)
    if "DV" not in items or not (is_zero := grid.equals(items["DV"], ["0", "0.0"]))[is_dose].any():
        return
    ids, times = _codes(grid, "ID"), _codes(grid, "TIME")
    if "TIME" not in items:
        times = pd.Series(ids).groupby(ids).cumcount().to_numpy()
    is_same = (np.diff(ids) == 0) & (np.diff(times) == 0)  # a sample just before or after a dose
    is_beside = np.append(is_same & is_dose[1:], False) | np.append(False, is_same & is_dose[:-1])
    alike = is_zero & np.isin(times, times[is_dose]) & ~is_dose & ~is_beside
    if lines := grid.lines[alike & rows.is_open].tolist():
        raise TutorlibError(
            f"Some rows have no AMT, but a DV of 0 where others have a dose ({on_lines(lines)}). "
            "They may be doses of placebo or non-responses. Mark every dose with a 1 in a column "
            f"called EVID, or add keep={lines} if they are all observations."
        )


def check_observations(rows: Rows, stated: bool | None, is_output: bool) -> None:
    """They must be of one endpoint, and in an output table be marked, and be there once."""
    grid, items = rows.grid, _items(rows.grid)
    if is_output and "DV" in items and not {"EVID", "MDV", "AMT"} & set(items):
        zeros = grid.lines[rows.is_data & (grid.numbers(items["DV"]) == 0)]
        if len(zeros) and len(np.unique(_codes(grid, "ID")[rows.left])) < len(rows.left):
            raise TutorlibError(
                f"With no EVID or MDV column, the rows whose DV is 0 ({on_lines(zeros)}) may be "
                "doses or observations. Add MDV to $TABLE, or nonmem=False if all are observations."
            )
    if is_output and "ID" in items:
        _check_restart(rows, stated)
    endpoints = [name for name in ENDPOINT_ITEMS if name in items]
    for name in endpoints if {"EVID", "MDV", "DV"} & set(items) else ():
        values, column = grid.numbers(items[name])[rows.left], grid.header[items[name]]
        if len(kinds := np.unique(values[np.isfinite(values)])) > 1:
            rows.account.cautions.append(
                f"The observations have {len(kinds)} values of {column}, so they may be of several "
                f"endpoints. Fit one at a time, as in where={{{column!r}: {kinds[-1]:g}}}."
            )
            return


def _check_restart(rows: Rows, stated: bool | None) -> None:
    """A banner may only head a new page. If the subjects start again, it heads another table."""
    grid, ids = rows.grid, _codes(rows.grid, "ID")[rows.left]
    for start in np.flatnonzero(banners(grid)):
        k = np.searchsorted(rows.left, start)
        if 0 < k < len(ids) and ids[k] == ids[0] != ids[k - 1]:
            found = (
                f"The same subjects start again in another table, on line {grid.lines[start]}, so "
                f"a fit would count them twice. Add skip=range({grid.lines[start]}, {grid.end}) to "
                "read only the first"
            )
            if not stated:
                raise TutorlibError(f"{found}, or nonmem=True to read them all.")
            rows.account.cautions.append(f"{found}.")
            return


def _item(rows: Rows, name: str) -> np.ndarray:
    """The item's numbers. It is 0 where it has none, and in rows that are left out."""
    if (j := _items(rows.grid).get(name)) is None:
        return np.zeros(len(rows.is_data), dtype=np.int8)
    values = np.fmax(*(rows.grid.numbers(j, mark) for mark in ".,"))
    return np.where(rows.is_data & (values == values), values, 0)


def _codes(grid: CellGrid, name: str) -> np.ndarray:
    """Whole numbers that are equal where the item is."""
    j = _items(grid).get(name)
    return np.zeros(len(grid.lines), dtype=int) if j is None else pd.factorize(grid.columns[j])[0]


def _items(grid: CellGrid) -> dict[str, int]:
    return {name.upper().lstrip("#@"): j for j, name in enumerate(grid.header)}
