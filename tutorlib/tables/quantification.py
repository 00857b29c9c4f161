"""Concentrations below the limit of quantification: "BLQ", "<0.05" and their kin.

Such a value is neither zero nor missing, so it becomes a number only under a rule that the user
names.
"""

import re
from collections.abc import Iterable
from numbers import Real

import numpy as np

from tutorlib.checks import one_of
from tutorlib.errors import TutorlibError

RULES = {"zero": "set to zero", "half": "set to half the limit", "missing": "treated as missing"}

# ND is absent, since it means "not done" as often as "not detected".
_WORD = (
    r"(?:B\.?L\.?Q\.?|B\.?Q\.?L\.?|(?:B|LT ?)?L?LO[QD]|B?LLQ|BLD|BDL|N\.?Q\.?"
    r"|(?:(?<=<)|(?<=< ))[QD]L"
    r"|(?:below|less than) [a-z ]*(?:quanti|detect|lo[qd]|llq|limit)[a-z ]*"
    r"|(?:not |non-?|un)(?:quantifi(?:able|ed)|detect(?:able|ed)))"
)
_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?"
_UNIT = r"(?:[a-zµμ]+/[a-zµμ]+|[pnµμum]M)"
_AMOUNT = rf"{_NUMBER}(?:\s?{_UNIT})?"
# Bands are written "<= 30", and a limit of quantification hardly ever is.
_LESS = r"(?:<|(?:<=|≤)(?=\s?0?[.,]\d))"
_MARKER = re.compile(
    rf"[(\[]?(?:(?:<=?|≤)?\s?{_WORD}(?:[\s:,=(\[<≤]+{_AMOUNT})?"
    rf"|{_LESS}\s?\(?{_AMOUNT}\)?(?:[\s(\[]*{_WORD})?)[)\]]*\*?",
    re.IGNORECASE,
)


def is_below_limit(cell: str) -> bool:
    """Whether the text marks a value below the limit of quantification."""
    return _MARKER.fullmatch(" ".join(cell.split())) is not None


def _limit_with_unit(cell: str) -> str:
    found = re.search(rf"{_NUMBER}\s*{_UNIT}", cell, re.IGNORECASE)
    return "".join(found[0].casefold().split()) if found else ""


def check_one_limit(markers: Iterable[str]) -> None:
    """A limit's unit may not be its column's, so `lloq` stands in for it, and can for only one."""
    limits = [*{limit: cell for cell in markers if (limit := _limit_with_unit(cell))}.values()]
    if len(limits) > 1:
        raise TutorlibError(
            f"The limits in {limits[0]!r} and {limits[1]!r} differ, and their units may not be "
            "those of their columns. Write each in its column's units with no unit, as in <0.05."
        )


def check_rule(rule: str | None, lloq: float | None) -> None:
    """Refuse an unknown rule or an impossible limit."""
    if rule is not None:
        one_of("blq", rule, RULES)
    is_number = isinstance(lloq, Real) and not isinstance(lloq, bool)
    if lloq is not None and not (is_number and 0 < lloq < np.inf):
        raise TutorlibError(
            f"lloq is the limit of quantification: one number above zero, not {lloq!r}."
        )


def substitute(cell: str, column: str, rule: str | None, lloq: float | None, mark: str) -> float:
    """The number that `rule` puts in place of the marker `cell`. `mark` is the decimal mark."""
    if rule is None:
        raise TutorlibError(
            f"Column {column!r} has values below the limit of quantification, such as {cell!r}. "
            "Say what they should become, as your analysis plan does: blq='zero', blq='half' "
            "(half the limit) or blq='missing' (leave them out)."
        )
    if rule != "half":
        return 0.0 if rule == "zero" else np.nan
    limit = re.search(_NUMBER, cell, re.IGNORECASE)
    may_be_thousands = limit and re.fullmatch(rf"[1-9]\d{{0,2}}[^\d{mark}e]\d{{3}}", limit[0])
    if limit and is_below_limit(cell) and not _limit_with_unit(cell):
        small = float(limit[0].replace(",", "."))
        if not may_be_thousands:
            return small / 2
        large = int(re.sub(r"\D", "", limit[0]))
        if lloq not in (small, large):
            raise TutorlibError(
                f"The limit in {cell!r}, in column {column!r}, may be {small:g} or {large}. Write "
                f"it like that, or add lloq={large} or lloq={small:g} if no other limit applies."
            )
    if lloq is None:
        raise TutorlibError(
            f"blq='half' needs the limit of quantification, and {cell!r} in column {column!r} "
            "does not make it clear in the column's own units. Add it in those, for example "
            "lloq=0.05."
        )
    return lloq / 2


def describe(count: int, column: str, rule: str) -> str:
    """A sentence for the record of what was done to the data."""
    return f"Values of {column} below the limit of quantification were {RULES[rule]}: {count}."
