"""With two doses a day, the ECGs before the second look like a baseline, but are on drug."""

import re

import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.treatments import labels

FROM_THE_MORNING = "Count every time from the day's first dose, as in '12 h' for the evening's."
SHORTEST_INTERVAL = 6  # hours between doses
_EVENING = re.compile(r"\b(?:p\.?m|evening|night|(?:2nd|second) dose)\b", re.IGNORECASE)


def check_labels(stated: dict[str, float]) -> None:
    """`stated` has the hours that each label of a time gives."""
    evening = [label for label in stated if _EVENING.search(label)]
    others = {hours for label, hours in stated.items() if label not in evening}
    daytime = [hours for hours in others if 0 < hours <= SHORTEST_INTERVAL]
    for label, hours in stated.items():
        amid = min(daytime, default=0) < hours < max(daytime, default=0)
        both_before = hours <= 0 and any(h <= 0 for h in others)
        if label in evening and (hours in others or amid or both_before):
            raise TutorlibError(
                f"The time {label!r} is counted from a later dose. {FROM_THE_MORNING}"
            )
        if hours <= -SHORTEST_INTERVAL and not re.search(r"[-−–]\s*\d", label):
            raise TutorlibError(
                f"The time {label!r} may be {-hours:g} h before the day's first dose, or that long "
                f"after it. Write '{hours:g} h' or '{-hours:g} h'."
            )


def check_columns(ecgs: pd.DataFrame, others: pd.DataFrame) -> None:
    """Refuse a column that puts some of a day's ECGs before the dose in the evening."""
    before = ecgs[(ecgs["clock"] <= 0) & (ecgs["day"] >= ecgs["day"][ecgs["time"] > 0].min())]
    for name, values in others.loc[before.index].select_dtypes(exclude="number").items():
        written = labels(values).dropna().astype(str)
        is_evening = written.isin([each for each in written.unique() if _EVENING.search(each)])
        if (is_evening.groupby([before["occasion"], before["day"]]).nunique() > 1).any():
            raise TutorlibError(
                f"Column {name!r} has both {written[~is_evening].iloc[0]!r} and "
                f"{written[is_evening].iloc[0]!r} before a day's dose. {FROM_THE_MORNING} If all "
                f"are before the first, add ignore={name!r}."
            )
