"""Open a file. Its content decides the format, whatever its name."""

import re
from dataclasses import replace
from pathlib import Path

from tutorlib.errors import TutorlibError, suggest
from tutorlib.files import sas, workbooks
from tutorlib.files.source import MAX_MEGABYTES, FileText, as_written, decode

_MARKUP = re.compile(r"\s*<(html|table|!doctype|\?xml)\b", re.IGNORECASE)
_OTHER_FORMATS = {
    (b"\x1f\x8b", b"\xfd7zXZ", b"BZh9", b"X\n\0", b"RDX3\n"): "compressed, or one of R's own files",
    (b"$FL2", b"$FL3"): "an SPSS file",
    (b"<stata_dta>",): "a Stata file",
}


def open_source(path: Path, sheet: str | None, encoding: str | None) -> FileText:
    content = _file_bytes(path)
    if not content:
        raise TutorlibError("The file holds no table: it is empty.")
    if content.startswith(workbooks.STARTS):
        return workbooks.read_workbook(content, sheet)
    if content.startswith(sas.TRANSPORT_START):
        return sas.read_transport(content, sheet, encoding)
    for starts, kind in _OTHER_FORMATS.items():
        if content.startswith(starts):
            raise TutorlibError(f"It is {kind}. Save its table as a plain CSV file.")
    if sheet is not None:
        raise TutorlibError(f"It is not a workbook, so it has no sheet {sheet!r}.")
    if content.startswith(sas.SAS7BDAT_START):
        return sas.read_sas7bdat(content, encoding)
    source = decode(content, encoding)
    text = source.text.removesuffix("\x1a").replace("\ufeff", "")  # joined files have several marks
    if _MARKUP.match(text):
        raise TutorlibError("It is a web page or XML. Open it in Excel, and save it as .xlsx.")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return replace(source, text=text)


def file_text(path: Path) -> str:
    """A file as delimited text, whatever its format."""
    return as_written(open_source(path, None, None).text)


def _file_bytes(path: Path) -> bytes:
    try:
        path = path.expanduser()
        megabytes = path.stat().st_size / 1e6
        if megabytes > MAX_MEGABYTES:
            raise TutorlibError(
                f"It holds {megabytes:,.0f} MB, and the limit is {MAX_MEGABYTES} MB. "
                "Save only the rows and columns that you need."
            )
        return path.read_bytes()
    except FileNotFoundError:
        folder = path.resolve().parent
        beside = sorted(each.name for each in folder.glob("[!.]*"))
        hint = suggest(path.name, beside) if beside else ""
        raise TutorlibError(f"There is no such file in {folder}. {hint}".strip()) from None
    except OSError as error:
        raise TutorlibError(f"It cannot be opened: {error.strerror}.") from None
    except TutorlibError:
        raise
    except (ValueError, RuntimeError):
        raise TutorlibError("That is not a possible name for a file.") from None
