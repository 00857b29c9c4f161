"""A meal shortens QTc for some hours, so a fed dose needs a placebo that was fed too."""

import re

import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.dose_groups import MOST_DOSES
from tutorlib.qtc.record import OCCASION, StudyRecord, listed
from tutorlib.qtc.treatments import labels, says
from tutorlib.tables.columns import is_numeric

_FASTED = r"(?<!non-)(?<!non )(?<!not )fast(?:ed|ing)?|(?:without|no) (?:food|meal)|empty stomach"
_FED = (
    r"fed|(?<!without )(?<!no )(?:food(?![ -]effect)|meal)|(?:high|low)[ -]?fat|postprandial"
    r"|(?:after|with) breakfast|(?:non|not)[ -]?fast(?:ed|ing)"
)
_UNSTATED = "n/?a|none|not (?:applicable|done|stated)|unknown"
_FLAG = re.compile(
    r"(?:eg|pc|ex|is)?(?:(fast(?:ed|ing)?)|fed|food|meal)(?:fl|flag|yn|stat(?:e|us)?)?"
)
EARLY_HOURS = 2  # after the dose: a later meal is lunch, which fasted periods have too
FEWEST_BLANK = 3  # periods on drug; fewer may just lack their samples
_YES, _NO = {"y", "yes", "1", "true"}, {"n", "no", "0", "false"}


def is_fed(label: str) -> bool:
    return says(label, "fed") or (says(label, _FED) and not says(label, _FASTED))


def with_meals(ecgs: pd.DataFrame, data: pd.DataFrame, record: StudyRecord) -> pd.Series:
    """The treatments, with "fed" added where a column says that only some periods were."""
    treatment = ecgs["treatment"]
    for name, values in data.items():
        flag = _FLAG.fullmatch(re.sub("[^a-z]", "", str(name).casefold()))
        if (is_numeric(values) and not flag) or not 0 < values.nunique() <= MOST_DOSES:
            continue
        written = labels(values)
        if not (fed := _fed_states(name, list(written.dropna().unique()), flag, treatment)):
            continue
        unsaid = treatment.isin([each for each in treatment.dropna().unique() if not is_fed(each)])
        if (rows := _fed_periods(ecgs, written.isin(fed).where(written.notna())) & unsaid).any():
            treatment = treatment.mask(rows, treatment + " fed")
            record.notes.append(f"Periods that column {name!r} gives a meal are labelled 'fed'.")
    return treatment


def _fed_periods(ecgs: pd.DataFrame, has_eaten: pd.Series) -> pd.Series:
    """The rows of the periods dosed with a meal, if only some were. A flag's "no" may be blank."""
    keys, state = [ecgs[key] for key in OCCASION], has_eaten.astype(float)
    varies = state.groupby(keys).transform("nunique") > 1
    periods = state.mask(varies & ~ecgs["time"].between(0, EARLY_HOURS, "right")).groupby(keys)
    states = periods.first()
    blank = states.isna() & (states.index.get_level_values("active") == 1)
    is_split = periods.nunique().max() == 1 and ((states == 0).any() or blank.sum() >= FEWEST_BLANK)
    return periods.transform("first").eq(1) & is_split


def _fed_states(
    name: object, states: list[str], flag: re.Match | None, treatment: pd.Series
) -> list[str]:
    """Those of a column's values that say that there was a meal."""
    if flag and all(each.casefold() in _YES | _NO or says(each, _UNSTATED) for each in states):
        return [each for each in states if each.casefold() in (_NO if flag[1] else _YES)]
    fasted = [each for each in states if says(each, _FASTED)]
    if any(says(each, "fed") for each in fasted):
        return []  # a sequence of periods
    fed = [each for each in states if is_fed(each)]
    others = [each for each in states if each not in fasted and not says(each, _UNSTATED)]
    if fasted and not fed and len(others) == 1 and others[0] not in set(treatment.unique()):
        raise TutorlibError(
            f"Column {name!r} has {fasted[0]!r} and {others[0]!r}. If the second is with a meal, "
            f"write 'fed' for it. If not, add ignore={name!r}."
        )
    return fed


def unlike_in_meals(rows: pd.DataFrame) -> tuple[list[str], str]:
    """The treatments without which no meal can hide an effect, and the doubt in words."""
    doses, placebos = (list(rows["treatment"][rows["active"] == k].unique()) for k in (1, 0))
    fed = [name for name in doses if is_fed(name)]
    unfed = [name for name in placebos if not is_fed(name)]
    # Where every dose is fed, a placebo that says nothing of meals was given in the same way.
    alike = fed == doses and not any(is_fed(name) or says(name, _FASTED) for name in placebos)
    if not fed or not unfed or alike:
        return [], ""
    pooled = ", which is pooled with the fed placebo" * (unfed != placebos)
    reason = (
        f"A meal shortens QTc, and the labels give one to {listed(fed)} but not to "
        f"{listed(unfed)}{pooled}. To rule that out, analyse the fed rows and the others as two "
        "tables, each with its own placebo. If the fed rows have none, leave them out, and give "
        "verdict() their Cmax."
    )
    return (unfed if fed == doses else [*fed, *(set(placebos) - set(unfed))]), reason
