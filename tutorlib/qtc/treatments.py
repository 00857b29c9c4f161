"""Treatments' labels: which is placebo, and what each says of its drug and its dose."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError, suggest
from tutorlib.qtc.units import PREFIXES
from tutorlib.tables.columns import column

UNNAMED = "Drug"  # the drug of a label such as "100 mg"

_AMOUNT = re.compile(
    r"(?:(?<![\w-])(\d\d?)\s*[x×]\s*)?(\d[\d.,]*(?: 000)?)\s*(mc|[mµμu]?)g\b(?:/\w+)?",
    re.IGNORECASE,
)
_BARE_AMOUNT = r"(?:^| )([\d.]+) *$"
_A_DAY = {
    r"q\.?i\.?d": 4,
    r"t\.?i\.?d|three times (?:daily|a day)": 3,
    r"b\.?i\.?d|bd|twice (?:daily|a day)": 2,
    r"[qo]\.?d|once (?:daily|a day)|daily": 1,
}
_REPEATED = "|".join([*_A_DAY, r"q\d+h|multiple doses?|mad"])
_DOTTED = re.compile(r"\b(?:[btq]\.i|[qo])\.d\b\.?", re.IGNORECASE)  # b.i.d. is BID
_SINGLE = r"single(?: doses?|$)|sad|sd(?!-\d)"  # SD-809 is a drug's code
VAGUE = "mad|multiple"  # repeated, but how often?
_REGIMEN = re.compile(
    rf"\b(?:{_REPEATED}|{_SINGLE}|fed|fast(?:ed|ing)|(?:for|x) ?\d+ days?)\b\.?", re.IGNORECASE
)
_PLACE = re.compile(
    r"\b(?:(?:part|cohort|panel) (?:[a-z]|[a-z]?\d+[a-z]?)|(?:supra-?)?therapeutic(?: dose)?)\b"
    r"|^(?:treatment )?[a-z]:",
    re.IGNORECASE,
)

NESTED_CONTROL = (
    "If a positive control is nested in the placebo group, label the arm that took it first as the "
    "control and the other as placebo, and take out that other arm's rows from its control dose on."
)


def text(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else " ".join(str(value).split())


def folded(label: object) -> str:
    return text(label).casefold().replace(" ", "")


def as_list(values: object) -> list:
    """One value or several, as a list."""
    return list(values) if pd.api.types.is_list_like(values) else [values]  # type: ignore[call-overload]


def labels(values: pd.Series) -> pd.Series:
    """As text, with labels that differ only in case or spacing given their commonest spelling."""
    spellings: dict[str, str] = {}
    codes, distinct = pd.factorize(values)
    written, names = distinct.tolist(), np.full(len(distinct) + 1, np.nan, object)
    if written and isinstance(written[0], bytes):
        raise TutorlibError(
            f"Column {values.name!r} holds bytes, not text. Read the file with tl.read_table, or "
            "give pandas its encoding=."
        )
    for k in np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"):
        key = folded(_DOTTED.sub(lambda found: found[0].replace(".", ""), text(written[k])))
        names[k] = spellings.setdefault(key, text(written[k])) or np.nan
    return pd.Series(names[codes], values.index, object, values.name)


def drug_name(label: str) -> str:
    """The label less its amount, regimen and cohort. Any other difference makes another drug."""

    def tidied(rest: str) -> str:
        return text(re.sub(r"\([\s,]*\)", "", rest)).strip(" ,-:_")

    rest = _REGIMEN.sub("", _AMOUNT.sub("", label))
    # With no name beside them, "Part A" and "Part B" may be two drugs.
    return tidied(_PLACE.sub("", rest)) or tidied(rest) or UNNAMED


def amount(label: str) -> float:
    """The dose that a label states, in mg if it has a unit; NaN if it states none, or several."""
    bare = re.findall(_BARE_AMOUNT, _REGIMEN.sub("", label))
    found = _AMOUNT.findall(label) or [("", n, "m") for n in bare]
    if len(found) != 1 or re.fullmatch(r"[1-9]\d?\.\d00", found[0][1]):  # 1.200 mg may be 1200
        return np.nan
    tablets, digits, prefix = found[0]
    each = pd.to_numeric(re.sub(r"(?<!^0)[, ](?=\d{3})", "", digits).replace(",", "."), "coerce")
    return int(tablets or 1) * float(each) * 1000 * PREFIXES[prefix.casefold()]


def regimen(label: str) -> str | None:
    """How often a label says that its dose is given; None if it does not, or is a sequence."""
    if folded(label) in ("single", "once"):
        return "single dose"
    found = re.findall(rf"\b(?:{_REPEATED}|{_SINGLE})\b", label, re.IGNORECASE)
    exact = {each for each in found if not says(each, VAGUE)} or set(found)
    return exact.pop() if len(exact) == 1 else None


def doses_a_day(label: str) -> float:
    """How often a label says that its dose is given each day; NaN if it does not."""
    if every := re.search(r"\bq([1-9]\d*)h\b", label, re.IGNORECASE):
        return 24 / int(every[1])
    return next((n for words, n in _A_DAY.items() if says(label, words)), np.nan)


def says(label: str, words: str) -> bool:
    return bool(re.search(rf"\b(?:{words})\b", label, re.IGNORECASE))


def looks_like_placebo(label: str) -> bool:
    return bool(re.search(r"(?i)placebo|\bpbo\b", label)) or amount(label) == 0


def is_single_dose(label: str, every: Iterable[str]) -> bool:
    """Whether a label says so, or gives only an amount where others of `every` give a regimen."""
    if says(label, _REPEATED):
        return False
    others_repeat = any(says(each, _REPEATED) for each in every)
    return says(label, _SINGLE) or (amount(label) > 0 and others_repeat)


def stated_doses(names: Iterable[str]) -> pd.Series:
    """Each treatment's amount. Numbers with no unit that run 1, 2, 3 are codes, and give NaN."""
    doses = pd.Series({name: amount(str(name)) for name in names}, dtype=float)
    by_size = np.array([says(str(name), r"\S*g/(?:kg|m2)") for name in doses.index], bool)
    if not by_size.all():  # 15 mg/kg cannot be ranked beside 250 mg
        doses[by_size] = np.nan
    counted = len(doses) > 1 and (doses.sort_values().diff().iloc[1:] == 1).all()
    return doses * np.nan if counted and not _AMOUNT.search(str(doses.index[0])) else doses


def is_minor(label: str, doses: pd.Series, among: Iterable[str]) -> bool:
    """Whether another is four times this dose, and is repeated too. `doses` has all the amounts.

    A route, a second drug or a meal may raise the exposure, so the other must have the same.
    """
    is_single = is_single_dose(label, doses.index)
    alike = (
        other
        for other in among
        if _given_as(other) == _given_as(label) and (says(other, "fed") or not says(label, "fed"))
    )
    return any(
        doses[other]
        >= 4 * doses[label] * np.fmax(1, doses_a_day(label) / np.fmax(1, doses_a_day(other)))
        for other in alike
        if is_single or not is_single_dose(other, doses.index)
    )


def _given_as(label: str) -> str:
    """The drug's name, even if its amount has no unit, as from a column of doses."""
    return folded(re.sub(_BARE_AMOUNT, "", drug_name(label)))


def treatments(data: pd.DataFrame, name: str, placebo: object, dose: str | None) -> pd.DataFrame:
    """Each row's drug, its treatment (the drug at one dose), and whether that is active."""
    label = labels(column(data, name))
    known = list(label.dropna().unique())
    _check_not_sequences(known, name)
    placebos = _placebos(known, placebo, name)
    active = ~label.isin(placebos)
    drugs = {each: UNNAMED if dose == name else drug_name(each) for each in known}
    drug = labels(label.map(drugs)).where(active, placebos[0])
    return pd.DataFrame({"drug": drug, "treatment": label, "active": active.astype(int)})


def with_doses(ecgs: pd.DataFrame, doses: pd.Series) -> pd.Series:
    """The treatments, each followed by its dose. A period's dose may be on only some rows."""
    given = labels(doses)
    period = given.mask(given == "0").groupby([ecgs["id"], ecgs["treatment"], ecgs["period"]])
    given = period.transform("first").where(period.transform("nunique") == 1, given)
    named = [_with_dose(*pair) for pair in zip(ecgs["treatment"], given, strict=True)]
    return ecgs["treatment"].where(ecgs["active"] == 0, named)


@lru_cache(maxsize=1000)
def _with_dose(label: object, dose: object) -> str | None:
    if not (isinstance(label, str) and isinstance(dose, str)):
        return None
    is_stated = amount(label) == amount(dose) and not _AMOUNT.sub("", dose).strip("0123456789.")
    return label if is_stated else f"{label} {dose}"


def _check_not_sequences(known: list[str], name: str) -> None:
    """Labels with the same words in another order, placebo among them, are orders of treatments."""
    words = {each: tuple(re.findall(r"\w+", each.casefold())) for each in known}
    for one, other in combinations([each for each in known if says(each, "placebo|pbo")], 2):
        if words[one] != words[other] and sorted(words[one]) == sorted(words[other]):
            raise TutorlibError(
                f"In column {name!r}, {one!r} and {other!r} are sequences of treatments. In a "
                f"crossover, name the column with each period's treatment. If they name dummies, "
                f"label each arm by its active drug alone. {NESTED_CONTROL}"
            )


def _placebos(known: list[str], placebo: object, name: str) -> list[str]:
    wanted = [folded(each) for each in as_list(placebo)]
    found = [each for each in known if {folded(each), folded(drug_name(each))} & set(wanted)]
    similar = [each for each in known if each not in found and looks_like_placebo(each)]
    if len(found + similar) > 1 and similar and not pd.api.types.is_list_like(placebo):
        raise TutorlibError(
            f"In column {name!r}, is {similar[0]!r} a placebo? List the labels that include no "
            f"drug, as in placebo={found or '[...]'}, adding any such from {similar!r}."
        )
    matched = {folded(form) for each in found for form in (each, drug_name(each))}
    for each in as_list(placebo) or [None]:
        if folded(each) not in matched:
            raise TutorlibError(
                f"Column {name!r} has no treatment {each!r} to serve as placebo. Give its label "
                f"with placebo=. {suggest(each, known)}"
            )
    if len(found) == len(known):
        raise TutorlibError(f"Column {name!r} has only placebo, so there is no drug to analyse.")
    return sorted(found)
