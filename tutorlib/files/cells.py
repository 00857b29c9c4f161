"""Decide what a column of text holds: numbers, labels or subject ids.

The work is done on a column's distinct values, so its cost hardly depends on the number of rows.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import filterfalse

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.tables import quantification

# Stands for the point in a number that a workbook or table stores, so that 1.234 is never 1234.
STORED_POINT = "\x02"
MISSING = frozenset({"", ".", "na", "n/a", "n.a.", "nan", "<na>", "null"})
SHEET_ERROR = r"#(?:N/?[AVD]\b|[¡¿]?[A-ZÜÉ][A-ZÜÉ/0.]+ ?[!?])"  # #N/A, #NV, #DIV/0! and #WERT!
_NO_VALUE = re.compile(rf"(?i:{SHEET_ERROR})|\.[A-Z_]")  # SAS has .A to .Z
# Fortran writes D for E, and drops the letter before a power of three digits.
_FORTRAN = r"\d\.\d+[dD][-+]\d\d|\d\.\d{4,}[-+][123]\d\d"


def _number_pattern(decimal: str, thousands: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}'’ \xa0\u202f]\d{{3}})+)"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


_NUMBER = {
    ".": re.compile(f"[-+−–]?(?:{_number_pattern(f'.．{STORED_POINT}', ',')}|{_FORTRAN})"),
    ",": re.compile(f"[-+−–]?{_number_pattern(',', '.')}"),
}
_EITHER = re.compile("|".join(each.pattern for each in _NUMBER.values()))
_TO_PYTHON = {
    ".": str.maketrans(f"−–．{STORED_POINT}dD", "--..ee", ",'’ \xa0\u202f"),
    ",": str.maketrans("−–,", "--.", ".'’ \xa0\u202f"),
}
# A number whose one mark could be a decimal mark or a separator of thousands.
DOUBTFUL = re.compile(r"[-+−–]?[1-9]\d{0,2}[.,]\d{3}")
_NUMBERED = r"[\W_]*(id|no|nr|num(ber)?|code)?\.?"
_PERSON = (
    r"ids?|cid|u?subj(ect)?id|randid"  # CID is ID in a header that NONMEM is to ignore
    rf"|(subj(ect)?|pat(ient)?|pt|participant|student|volunteer|animal|person){_NUMBERED}"
)
_ID_NAME = re.compile(rf"(?i:{_PERSON}|.*[\W_]ids?|(site|cent(er|re)){_NUMBERED})|.*[a-z]I[dD]")
CODED_ID = re.compile(r"[^\d ]*\d[^ ]*")  # one word with a digit, such as S-101
_CODE = re.compile(r"0\d+|\d{16,}")  # a leading zero, or more digits than a float holds
_PLAIN_INTEGER = re.compile(r"(0|-?[1-9]\d{0,14})")
_SCIENTIFIC = re.compile(r"\d[.,](\d+)[eE]\+(\d\d)")
_BAND = re.compile(r"<\s*[1-9]\d*")
_ABOVE_LIMIT = re.compile(r"[>≥]|\b(A\.?(L\.?Q|Q\.?L)|(A|GT|A?U)LO?Q|above|greater)\b", re.I)
_DOTTED_ID = re.compile(r"[1-9]\d*(\.[1-9]\d*)?")


@lru_cache(maxsize=4096)
def looks_numeric(cell: str) -> bool:
    """Whether the text is a number in either decimal style, or marks one below the limit."""
    return bool(_EITHER.fullmatch(cell)) or quantification.is_below_limit(cell)


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING or (cell[0] in "#." and bool(_NO_VALUE.fullmatch(cell)))


def missing_among(values: Iterable[str]) -> frozenset[str]:
    """Quick for a column of a million ids, which their first character rules out."""
    return frozenset(v for v in values if v[:1] in "#.<nN" and is_missing(v))


def is_word(cell: str) -> bool:
    return not is_missing(cell) and not looks_numeric(cell)


def number_or_nan(cell: str, mark: str) -> float:
    return _as_float(cell, mark) if _NUMBER[mark].fullmatch(cell) else np.nan


def _as_float(number: str, mark: str) -> float:
    plain = number.translate(_TO_PYTHON[mark])
    try:
        return float(plain)
    except ValueError:
        return float(f"{plain[:-4]}e{plain[-4:]}")  # Fortran's 1.2345-101


def numeric_codes(codes: frozenset[str]) -> set[float]:
    """The values of those codes that are numbers, so that -99 also stands for -99.0."""
    return {value for code in codes if not np.isnan(value := _value(code))}


def _value(cell: str) -> float:
    return number_or_nan(cell.replace(",", "."), ".")


def squeezed(heading: str) -> str:
    """A heading, whatever its case and punctuation."""
    return re.sub(r"[\W_]", "", heading).casefold()


def is_id_name(name: str) -> bool:
    """Whether a column's name says that it identifies someone: ID, USUBJID, patient_no."""
    return _ID_NAME.fullmatch(name) is not None


def is_person_name(name: str) -> bool:
    """As `is_id_name`, but not for the id of a site, a study or a sample."""
    return re.fullmatch(_PERSON, name.lstrip("#@"), re.IGNORECASE) is not None


@dataclass(frozen=True)
class Cells:
    """One column's distinct values, sorted into kinds. `marks` are the decimal marks that fit.

    `strays` are the words that keep a column with numbers from being numeric.
    """

    name: str
    values: list[str]
    missing: frozenset[str]
    numbers: Sequence[str] = ()
    below_limit: Sequence[str] = ()
    marks: str = ""
    strays: Sequence[str] = ()


def classify(
    name: str,
    values: list[str],
    declared: frozenset[str],
    numeric: bool,
    markers: frozenset[str] = frozenset(),
) -> Cells:
    """Sort the distinct `values`. With `numeric`, anything but a number is refused.

    The user's codes are in lower case: `declared` for no value, `markers` for one below the limit.
    """
    absent = missing_among(values)
    if declared:
        absent |= {v for v in values if v.casefold() in declared}
    if codes := numeric_codes(declared):
        absent |= {v for v in values if _value(v) in codes and not _CODE.fullmatch(v)}
    present = [value for value in values if value not in absent] if absent else values
    if all(map(_PLAIN_INTEGER.fullmatch, present)):  # the commonest kind, and the quickest to tell
        return Cells(name, values, absent, present, [], ".,")
    if not numeric and is_id_name(name):
        if not all(map(_EITHER.fullmatch, present)):
            return Cells(name, values, absent if "na" in declared else absent - {"NA"})
        if not _are_whole_ids(name, present):
            return Cells(name, values, absent)
    numbers = list(filter(_EITHER.fullmatch, present))
    others = list(filterfalse(_EITHER.fullmatch, present)) if numbers else present
    are_bands = not numbers and all(map(_BAND.fullmatch, others))
    if not numeric and (are_bands if others else _are_codes(numbers)):
        return Cells(name, values, absent)

    below = [v for v in others if v.casefold() in markers or quantification.is_below_limit(v)]
    if strays := sorted(set(others) - set(below)):
        if numeric or (below and numbers):
            raise TutorlibError(
                f"Column {name!r} holds numbers, but also {strays[0]!r}. "
                f"{stray_advice(strays[:1])} Add text=[{name!r}] if these are labels."
            )
        return Cells(name, values, absent, strays=strays if numbers else ())
    marks = "".join(mark for mark in ".," if all(map(_NUMBER[mark].fullmatch, numbers)))
    if not marks:
        point, comma = (next(v for v in numbers if not _NUMBER[m].fullmatch(v)) for m in ",.")
        raise TutorlibError(
            f"Column {name!r} mixes decimal points, as in '{point.replace(STORED_POINT, '.')}', "
            f"with decimal commas, as in {comma!r}. Use one style, or add text=[{name!r}] if these "
            "are labels."
        )
    return Cells(name, values, absent, numbers, below, marks)


def stray_advice(strays: Sequence[str]) -> str:
    """What to do about words among numbers. A high value must never be taken for a low one."""
    if high := list(filter(_ABOVE_LIMIT.search, strays)):
        return (
            f"If {high[0]!r} is above quantification, write the number that your analysis plan "
            f"gives it, or add missing={high}, which leaves out the highest values."
        )
    low = [cell for cell in strays if re.search(r"[<≤]|^\D*$", cell)]
    below = f", or below={low} if it is below quantification" if low else ""
    return f"Correct it, or add missing={strays} if it means no value{below}."


def _are_whole_ids(name: str, numbers: list[str]) -> bool:
    """Whether each is another whole number, perhaps written as 7.0 or, by NONMEM, 7.0000E+00."""
    if all(map(_PLAIN_INTEGER.fullmatch, numbers)):
        return True
    for written in filter(None, map(_SCIENTIFIC.fullmatch, numbers)):
        if len(written[1]) < int(written[2]):
            raise TutorlibError(
                f"Column {name!r} has the id {written[0]}, so a program has rounded long ids and "
                "may have merged subjects. Export it again with every digit, or add "
                f"numbers=[{name!r}] if the ids still differ."
            )
    is_whole = all(re.fullmatch(r"(0|[1-9]\d{0,14})[.,]0", v) for v in numbers) or all(
        _SCIENTIFIC.fullmatch(v) and _value(v).is_integer() and _value(v) < 1e15 for v in numbers
    )
    return is_whole and len(set(map(_value, numbers))) == len(numbers)


def _are_codes(numbers: list[str]) -> bool:
    """Whether reading these as numbers would lose what tells them apart, as in 007 or 1.10."""
    if all(map(str.isdigit, numbers)):
        return any(map(_CODE.fullmatch, numbers))
    return all(map(_DOTTED_ID.fullmatch, numbers)) and len(set(map(float, numbers))) < len(numbers)


def decimal_mark(cells: Cells, stated: str | None, seen: set[str], point_is_usual: bool) -> str:
    """The column's decimal mark. `seen` holds the marks that other columns leave no doubt about."""
    doubtful = list(filter(DOUBTFUL.fullmatch, cells.numbers))
    if doubtful and stated and stated not in cells.marks:
        example = next(filterfalse(_NUMBER[stated].fullmatch, cells.numbers))
        example = example.replace(STORED_POINT, ".")
        raise TutorlibError(
            f"{example!r} in column {cells.name!r} does not fit decimal={stated!r}. Write every "
            "number in the column in one style."
        )
    if stated or not doubtful:
        return stated if stated and stated in cells.marks else cells.marks[0]
    if len(cells.marks) == 1:
        mark = cells.marks
    elif point_is_usual and not any("," in value for value in doubtful):
        mark = "."
    else:
        mark = next(iter(seen)) if len(seen) == 1 else ""
    grouped = [value for value in doubtful if not mark or mark not in value]
    if mark and (not grouped or _has_thousands(cells.numbers, grouped, mark, point_is_usual)):
        return mark
    example = grouped[0]
    point, comma = (f"{number_or_nan(example, each):g}" for each in ".,")
    remedies = {
        ".,": f"Add decimal='.' to read it as {point}, or decimal=',' to read it as {comma}.",
        ".": f"Correct it if it means {comma}, or add decimal='.' to read it as {point}.",
        ",": f"Correct it if it means {point}, or add decimal=',' to read it as {comma}.",
    }
    raise TutorlibError(
        f"{example!r} in column {cells.name!r} is ambiguous, and the rest of the file does not "
        f"settle it. {remedies[cells.marks]}"
    )


def _has_thousands(
    numbers: Sequence[str], doubtful: list[str], mark: str, point_is_usual: bool
) -> bool:
    """Whether the rest of a column bears out that 1,250 is 1250, and no slip for 1.250."""
    others = set(numbers) - set(doubtful)
    if any(("," if mark == "." else ".") in value for value in others):
        return True  # such as 1,250.5
    if any(mark in value or STORED_POINT in value for value in others):
        return False
    largest = max((abs(number_or_nan(value, mark)) for value in others), default=0)
    if largest == 0:  # the column may have been pasted in, with three decimals in another style
        return point_is_usual and mark == "."
    return min(abs(number_or_nan(value, mark)) for value in doubtful) / 10 <= largest < 1000


def to_numbers(cells: Cells, mark: str, blq: str | None, lloq: float | None) -> np.ndarray:
    """One number for each of `cells.values`; integers if all are written as such, or are ids."""
    if not cells.missing and all(map(_PLAIN_INTEGER.fullmatch, cells.values)):
        return np.array(cells.values, dtype=np.int64)
    if blq == "half":
        quantification.check_one_limit(cells.below_limit)
    special = dict.fromkeys(cells.missing, np.nan)
    for cell in cells.below_limit:
        special[cell] = quantification.substitute(cell, cells.name, blq, lloq, mark)
    numbers = np.array([special[v] if v in special else _as_float(v, mark) for v in cells.values])
    is_id = is_id_name(cells.name) and (abs(numbers) < 1e15).all() and not (numbers % 1).any()
    return numbers.astype(np.int64) if is_id else numbers
