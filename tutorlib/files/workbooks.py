"""Spreadsheets: choose the sheet, check its size before it is loaded, and find its hidden rows."""

import io
import re
import zipfile
import zlib
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from tutorlib.errors import TutorlibError, suggest
from tutorlib.files.source import MAX_MEGABYTES, FileText, cell_text, quoted, rows_text

STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MOST_SHEET_CELLS = 5_000_000
MOST_EMPTY_CELLS = 500_000  # in a sheet that is nearly all empty

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]* )?r="([A-Z]{1,3}\d{1,7})"[^>]*(?<!/)>(?!</)')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row (?=[^>]*hidden="[1t])(?:[^>]* )?r="(\d{1,7})"')
_PLACE, _PAST_Z = re.compile(rb' r="[A-Z]*(\d{1,7})"'), re.compile(rb'r="[A-Z][A-Z]')
_FORMULA = re.compile(rb'<c r="(\w+)"([^>]*)><f[^>]*>[^<]*</f>(?:<v>([^<]*))?')
_SHOWS_LIMIT = re.compile(r"(?<!\[)(?<!\[<)[<>≤≥]|[AB](LQ|QL)|LOQ")  # [<1] is only a condition
_INDEX = "xl/workbook.xml"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ElementTree.ParseError)
_SAVE_LESS = "Save only the rows and columns that you need, or save the sheet as CSV."


def read_workbook(content: bytes, name: str | None) -> FileText:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        archive = _archive(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if name is not None and name not in book.sheet_names:
            raise TutorlibError(f"It has no sheet {name!r}. {suggest(name, book.sheet_names)}")
        visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        is_stale = b'fullCalcOnLoad="1"' in _part(archive, _INDEX)
        limit_styles = _limit_styles(_part(archive, "xl/styles.xml"))
        sheets, xmls, merges = [], {}, {}
        for each in [name] if name else visible:
            xmls[each] = _sheet_xml(archive, each)
            _check_cells(each, xmls[each])
            merges[each] = _may_have_merges(content, xmls[each])
            sheets.append(book.get_sheet_by_name(each, load_merged_cells=merges[each]))
    except (CalamineError, *_DAMAGE) as error:
        raise TutorlibError(
            f"It cannot be read as a workbook ({error}). If it is a zip archive, unpack it; if it "
            "has a password, save a copy without one."
        ) from None
    sheet = _only_table(sheets)
    rows, xml = _rows(sheet, merges[sheet.name]), xmls[sheet.name]
    _check_formulas(xml, is_stale)
    _check_shown_limits(xml, limit_styles)
    hidden = tuple(map(int, _HIDDEN_ROW.findall(xml))) if b"hidden=" in xml else ()
    others = ", ".join(repr(each) for each in book.sheet_names if each != sheet.name)
    notes = (f"The sheet {sheet.name!r} was read, and not {others}.",) * bool(others and not name)
    if len(rows[0]) == 1 and all(isinstance(row[0], str) for row in rows):
        text = "\n".join(cell_text(row[0]) for row in rows)  # perhaps a CSV file, all in column A
        return FileText(text, hidden_lines=hidden, notes=notes)
    written = lru_cache(maxsize=None, typed=True)(quoted)  # most values come many times
    text = rows_text(map(written, row) for row in rows)
    return FileText(text, ",", hidden_lines=hidden, notes=notes)


def _archive(content: bytes) -> zipfile.ZipFile | None:
    if not content.startswith(b"PK"):
        return None
    archive = zipfile.ZipFile(io.BytesIO(content))
    megabytes = sum(part.file_size for part in archive.infolist()) / 1e6
    if megabytes > MAX_MEGABYTES:
        raise TutorlibError(
            f"It unpacks to {megabytes:,.0f} MB, and the limit is {MAX_MEGABYTES} MB. {_SAVE_LESS}"
        )
    return archive


def _sheet_xml(archive: zipfile.ZipFile | None, name: str) -> bytes:
    """The sheet as an .xlsx file stores it. Empty for the other kinds of workbook."""
    index, links = _part(archive, _INDEX), _part(archive, "xl/_rels/workbook.xml.rels")
    if not (index and links):
        return b""
    targets = {e.get("Id"): e.get("Target", "") for e in ElementTree.XML(links)}
    for sheet in ElementTree.XML(index).iterfind(".//{*}sheet"):
        if sheet.get("name") == name:
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            target = targets.get(link, "").removeprefix("/").removeprefix("xl/")
            return _part(archive, f"xl/{target}")
    return b""


def _part(archive: zipfile.ZipFile | None, name: str) -> bytes:
    return archive.read(name) if archive and name in archive.namelist() else b""


def _may_have_merges(content: bytes, xml: bytes) -> bool:
    """Loading them reads the sheet a second time, and calamine has none for OpenDocument."""
    if xml:
        return b"mergeCell" in xml[xml.rfind(b"sheetData") :]
    return b"opendocument" not in content[:100]


def _limit_styles(styles: bytes) -> list[int]:
    """The styles that show a number as a limit, such as 0.5 as <0.5."""
    if b"formatCode" not in styles:
        return []
    root = ElementTree.XML(styles)
    formats = root.iterfind("{*}numFmts/*")
    ids = {e.get("numFmtId") for e in formats if _SHOWS_LIMIT.search(e.get("formatCode", ""))}
    return [k for k, e in enumerate(root.iterfind("{*}cellXfs/*")) if e.get("numFmtId") in ids]


def _check_shown_limits(xml: bytes, styles: list[int]) -> None:
    cell = rf'<c r="(\w+)" s="(?:{"|".join(map(str, styles))})"(?: t="n")?><[vf]'
    if found := styles and re.search(cell.encode(), xml):
        raise TutorlibError(
            f"Cell {found[1].decode()} has a format that can show its number as a limit, such as "
            "<0.5 or BLQ. To read what is shown, save the sheet as CSV. To read the stored "
            "numbers, give their columns the format General."
        )


def _check_formulas(xml: bytes, is_stale: bool) -> None:
    """Programs that write formulas store no result, or store 0 and ask for a calculation."""
    for formula in _FORMULA.finditer(xml) if b"</f>" in xml else ():
        place, kind, result = formula.groups()
        if (is_stale and result == b"0") or not (result or b'"str"' in kind):
            raise TutorlibError(
                f"The formula in cell {place.decode()} has not been calculated. Open the workbook "
                "in Excel, and save it again."
            )


def _check_cells(name: str, xml: bytes) -> None:
    """Loading a sheet takes memory for every cell up to the farthest, filled or not."""
    n_filled = xml.count(b"c>")  # each ends in </c>, or in </x:c>
    _check_size(name, n_filled)
    most = max(MOST_EMPTY_CELLS, 20 * n_filled)
    last = _PLACE.match(xml, xml.rfind(b' r="'))
    if last and 26 * int(last[1]) <= min(most, MOST_SHEET_CELLS) and not _PAST_Z.search(xml):
        return  # small enough, without a look at every cell
    if not (cells := _FILLED_CELL.findall(xml)):
        return
    columns = {cell.rstrip(b"0123456789"): cell for cell in cells}
    letters = max(columns, key=lambda each: (len(each), each))
    width = sum((letter - ord("A") + 1) * 26**k for k, letter in enumerate(reversed(letters)))
    height = int(cells[-1].lstrip(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    if width * height > most:
        far = b" and ".join(sorted({cells[-1], columns[letters]})).decode()
        raise TutorlibError(
            f"The sheet {name!r} is nearly empty, but has something as far away as {far}. Delete "
            "what is not part of the table."
        )
    _check_size(name, width * height)


def _check_size(name: str, n_cells: int) -> None:
    if n_cells > MOST_SHEET_CELLS:
        raise TutorlibError(
            f"The sheet {name!r} spans {n_cells:,} cells, and the limit is {MOST_SHEET_CELLS:,}. "
            + _SAVE_LESS
        )


def _only_table(sheets: list[Any]) -> Any:
    sheets = [sheet for sheet in sheets if sheet.height]
    sheets = [sheet for sheet in sheets if sheet.height > 1] or sheets
    sheets = [sheet for sheet in sheets if sheet.width > 1] or sheets  # not a page of notes
    if not sheets:
        raise TutorlibError("The file holds no table: it is empty.")
    if len(sheets) > 1:
        names = ", ".join(repr(sheet.name) for sheet in sheets)
        raise TutorlibError(
            f"It has the sheets {names}. Choose one, as in sheet={sheets[0].name!r}."
        )
    return sheets[0]


def _rows(sheet: Any, merges: bool) -> list[list[Any]]:
    _check_size(sheet.name, (sheet.end[0] + 1) * (sheet.end[1] + 1))
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        for row in rows[top + 1 : bottom + 1]:  # an id merged down its subject's rows
            if row.count("") < len(row):  # or else it is only the lower part of a tall row
                row[left : left + 1] = rows[top][left : left + 1]
    return rows
