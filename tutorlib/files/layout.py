"""Find the table in a file's text: its separator, its header, and its comments."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import fmean

from tutorlib.errors import TutorlibError
from tutorlib.files.cells import SHEET_ERROR, is_word, looks_numeric, squeezed
from tutorlib.files.source import FileText
from tutorlib.files.units import is_unit

SPACES = " "
SAMPLE_LINES = 300

# A quoted cell is matched too, so that a line within it is not taken for a comment. Nor are
# Excel's errors, such as #N/A and #DIV/0!.
_COMMENT = re.compile(rf'(\n[ \t]*"?(?!{SHEET_ERROR})#[^\n]*)|(?<=[,;\t|\n])"(?:[^"]|"")*"')
_HASH = re.compile(r'\n[ \t]*"?#')
# ="0101" is how exports keep Excel from dropping a zero. Some put it in quotation marks again.
_AS_TEXT = re.compile(r'(?<![^,;\t|\n])(?:=("[^"\n]+")|"="("[^"\n]+")"")(?![^,;\t|\n])')
_BANNER = re.compile(r"\s*TABLE NO\.")  # NONMEM starts each table with one
PROSE = re.compile(r":| \d|\w \w+ \w|^[*†]+ ")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """Where a table lies. `head` is the `text` down to the header, and `sample` the next rows.

    `lines` has the numbers of the lines whose part is known already, by that part.
    """

    separator: str
    header: Row
    header_line: int
    text: str
    head: str
    sample: list[Row]
    lines: dict[str, list[int]]

    def below(self, start: str) -> str:
        """The text below the header, after `start`."""
        return self.text.replace(self.head, start, 1)


def find_layout(
    text: str,
    source: FileText,
    header: int | Sequence[str],
    skip: Collection[int],
    keep: Collection[int],
    row_names: bool | None,
) -> Layout:
    """`header` is the header's line number, or names of which it may hold one."""
    text, separator = text if text.endswith("\n") else text + "\n", source.separator
    if not separator and "=" in text and '="' in text:  # one character is found far sooner
        text = _AS_TEXT.sub(r"\1\2", text)
    comments: list[int] = []
    if skip:  # emptied, like comments, so that the other lines keep their numbers
        every = text.split("\n")[:-1]
        if max(skip) > len(every):
            raise TutorlibError(f"It has {len(every):,} lines, so no line {max(skip)} to skip.")
        text = "\n".join("" if n in skip else line for n, line in enumerate(every, 1)) + "\n"
    if source.is_bare_table:
        header = 1
    elif "#" in text and _HASH.search("\n" + text):
        text, comments = _blank_comments(text, {*keep, header if isinstance(header, int) else 0})
    lines = _top(text)
    is_one_column = not isinstance(header, int) and lines[0].strip() in header
    separator = separator or ("\t" if is_one_column else _separator(lines))
    if not source.separator and "\\" in text:
        text = _double_escaped_quotes(text, separator)
        lines = _top(text)
    rows, ends = _split(lines, separator)
    if not any(map(any, rows)):
        raise TutorlibError("The file holds no table: it is empty.")
    if isinstance(header, int):
        if header not in ends or not any(rows[ends.index(header)]):
            raise TutorlibError(f"header={header} names a line that has no column names.")
        at = ends.index(header)
    else:
        named = _row_naming(rows, header) if header else None
        at = _likely_header(rows, ends, separator) if named is None else named
    names, sample = rows[at], [row for row in rows[at + 1 :] if any(row) and row != rows[at]]
    if sample and all(len(row) == len(names) + 1 for row in sample):
        if row_names is None:
            row_names = _has_row_names(sample, next(filter(None, lines[ends[at] :])), separator)
        names = ["", *names] if row_names else names
    head = "\n".join(lines[: ends[at]]) + "\n"
    first = ends[at - 1] + 1 if at else 1
    above = sorted(set(range(1, first)) - {*comments, *skip})
    filled = [n for n in above if lines[n - 1].strip(f"{separator} \t")]
    known = {
        "title above the header": filled,
        "empty": sorted(set(above) - set(filled)),
        "header": list(range(first, ends[at] + 1)),
        "comment": comments,
        "skipped": sorted(skip),
    }
    return Layout(separator, names, ends[at], text, head, sample, known)


def _top(text: str) -> list[str]:
    return [found[1] for found in islice(re.finditer(r"(.*)\n", text), SAMPLE_LINES)]


def _double_escaped_quotes(text: str, separator: str) -> str:
    """R's write.table puts a backslash before a quotation mark within a cell. CSV doubles it."""
    if '\\"' not in text:
        return text
    inside = rf"[^{separator}\n]"
    cell = rf'(?<!{inside})(?:("(?:\\"|[^"])*+")|"(?:""|[^"])*+")(?!{inside})'
    return re.sub(cell, lambda found: (found[1] or "").replace('\\"', '""') or found[0], text)


def _has_row_names(sample: list[Row], first_line: str, separator: str) -> bool:
    """Each row has a cell too many. R's write.table puts it first, as a number in quotes."""
    is_quoted, is_filled = bool(re.match(r'"[1-9]\d*"', first_line)), any(row[-1] for row in sample)
    if is_quoted == is_filled:  # R's own style, or only a separator that ends each line
        return is_quoted
    raise TutorlibError(
        "Each row has more cells than the header, by one. If the first is a row's name, as R "
        "writes it, add row_names=True. Otherwise "
        + (
            f"name the last column, or put quotation marks around values that hold {separator!r}."
            if is_filled
            else "add row_names=False."
        )
    )


def _blank_comments(text: str, keep: Collection[int]) -> tuple[str, list[int]]:
    """Empty the lines that start with #, and list their numbers."""
    starts = re.findall(r'(?m)^"?(#\w|.)', text[:100_000])
    if sum(len(start) == 2 for start in starts) > max(1, len(starts) / 2):
        return text, []  # ids such as #12, not comments
    filled, text = [line for line in _top(text) if re.search(r"\w", line)], "\n" + text
    above = list(takewhile(lambda line: line.lstrip(' "').startswith("#"), filled))
    first = re.split(r"[,;\s]+", filled[len(above)]) if len(above) < len(filled) else []
    if above and any(map(looks_numeric, first)):  # NONMEM files comment out their header too
        text = text.replace(f"\n{above[-1]}\n", f"\n{above[-1].replace('#', '', 1)}\n", 1)
    numbers, line, seen = [], 0, 0

    def blank(found: re.Match[str]) -> str:
        nonlocal line, seen
        line, seen = line + text.count("\n", seen, found.end()), found.end()
        if not found[1] or line in keep:
            return found[0]
        numbers.append(line)
        return "\n"

    return _COMMENT.sub(blank, text)[1:], numbers


def _split(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The cells of each row, and the line on which it ends."""
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    for row in islice(reader, SAMPLE_LINES):
        rows.append(list(map(str.strip, row)))
        ends.append(reader.line_num)
    return rows, ends


def _separator(lines: list[str]) -> str:
    """The first candidate that cuts most lines, a line of names among them, into several cells.

    A later one wins if it cuts the same lines and more into equal rows, as where comments hold ";".
    """
    lines = [line for line in lines if not _BANNER.match(line)]
    best, best_lines, best_count = "\t", set[int](), 0
    for separator in ("\t", ";", "|", ",", SPACES):
        if separator == SPACES and best_count:
            if best != "," or not _has_commas_within_numbers("\n".join(lines)):
                break
            best_count = 0  # spaces win if they cut those lines too
        if separator != SPACES and not any(separator in line for line in lines):
            continue
        every, ends = _split(lines, separator)
        rows = [row for row in every if any(row)]
        cut = [row for row in rows if len(row) > 1]
        if len(cut) <= len(rows) / 2 and not (len(cut) > 1 and rows[-len(cut) :] == cut):
            continue
        numeric = (sum(map(looks_numeric, row)) / len(row) for row in cut)
        if separator == SPACES and fmean(numeric) < 0.3:
            continue  # one column of names
        if separator == "," and len(rows[0]) == 1 and min(numeric) == 1 and len(cut[0]) == 2:
            continue  # one column with decimal commas
        cut_lines = {end for row, end in zip(every, ends, strict=True) if len(row) > 1}
        count = max(Counter(map(len, cut)).values())
        if count > best_count and cut_lines >= best_lines:
            best, best_lines, best_count = separator, cut_lines, count
    return best


def _has_commas_within_numbers(text: str) -> bool:
    """Most commas lie between digits, and none leads to a name as in a header."""
    if re.search(r",[^\d\s]", text):
        return False
    return len(re.findall(r"\d,(?=\d)", text)) > text.count(",") / 2


def _row_naming(rows: list[Row], names: Sequence[str]) -> int | None:
    wanted = set(map(squeezed, names))
    return next((at for at, row in enumerate(rows) if wanted & set(map(squeezed, row))), None)


def _likely_header(rows: list[Row], ends: list[int], separator: str) -> int:
    """The row that names most of the columns in use. Titles name few, and data hold numbers."""
    filled = [at for at, row in enumerate(rows) if any(row) and not _BANNER.match(" ".join(row))]
    body = [rows[at] for at in filled[len(filled) // 2 :]]
    used = Counter(j for row in body for j, cell in enumerate(row) if cell)
    numbers = Counter(j for row in body for j, cell in enumerate(row) if looks_numeric(cell))
    numeric = {j for j in numbers if numbers[j] > used[j] / 2}
    values = {(j, cell) for row in body for j, cell in enumerate(row)}

    def names_in(row: Row) -> set[int]:
        return {j for j, cell in enumerate(row) if j in used and is_word(cell)}

    def is_data(row: Row) -> bool:
        has_number = any(looks_numeric(cell) for j, cell in enumerate(row) if j in numeric)
        return has_number and not names_in(row) & numeric

    def is_sparse(row: Row) -> bool:
        n_unnamed = sum(used[j] > len(body) / 2 and not any(row[j : j + 1]) for j in used if j)
        return n_unnamed >= max(2, len(used) / 2)

    candidates: list[int] = []
    for at in filled:
        if not is_data(rows[at]):
            candidates.append(at)
        elif any(len(names_in(rows[above])) > len(used) / 2 for above in candidates):
            break
    if not candidates:
        raise TutorlibError(
            "The file has no header: its first row holds numbers. Add a row of column names. If "
            f"those numbers are the names, add header={ends[filled[0]] if filled else 1}."
        )
    most = max(len(names_in(rows[at])) for at in candidates)
    best, *rivals = (at for at in candidates if len(names_in(rows[at])) == most)
    for at in rivals:  # a title may have as many cells as the header, but it reads as prose
        if separator == SPACES and len(rows[best]) > len(rows[at]) == len(used):
            is_title = numeric <= names_in(rows[at]) and bool(numeric)  # more words than columns
        elif any(rows[best + 1]):
            is_title = len(used) > 1 and bool(numeric) and any(map(PROSE.search, rows[best]))
        else:
            is_title = any(" " in cell for cell in rows[best])
        repeats_data = any(pair in values for pair in enumerate(rows[at]) if pair[1])
        if not is_title or repeats_data or _is_units(rows[at]):
            break
        best = at
    if is_sparse(rows[best]):  # a title, above names such as the doses 0, 10 and 30
        below = next((at for at in filled if at > best and not is_sparse(rows[at])), best)
        raise TutorlibError(
            f"Line {ends[best]} names few of the columns, so it may be a title. Add "
            f"header={ends[below]} if the names are on line {ends[below]}, or else "
            f"header={ends[best]}."
        )
    return best


def _is_units(row: Row) -> bool:
    return all(is_unit(cell) for cell in row if cell not in ("", "-", "."))
