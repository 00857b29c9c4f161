"""Is a column of changes really QTc less its baseline, in ms?

A reversed sign, or a percentage, turns a large effect into a pass. Only QTc itself can prove it.
"""

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.columns import PLAUSIBLE
from tutorlib.qtc.record import occasions_named
from tutorlib.results import number

MS_PER_PERCENT = 4  # of a QTc of 400 ms
LEAST_SD, USUAL_SD = 2.5, 4.5  # of changes on placebo; as percentages, these are 10 and 18 ms
ROUNDING = 1.5  # ms: the most that rounding QTc, its baseline and the change can add up to

_SETTLE = "If it is QTc less its baseline, in ms, add change_checked=True."


def is_proven(ecgs: pd.DataFrame, others: pd.DataFrame, name: str) -> bool:
    """Whether one of the `others` is the QTc behind the changes. A contradiction is refused."""
    low, high, _ = PLAUSIBLE["QT"]
    conflicts = []
    for source, values in others.select_dtypes("number").items():
        if not low < (values := values.astype(float)).median() < high:
            continue
        pair = ecgs[["dqtc"]].assign(qtc=values - ecgs["baseline"].fillna(0)).dropna()
        pair = pair.groupby([ecgs["occasion"], ecgs["time"]]).mean()
        within = pair - pair.groupby("occasion").transform("mean")
        if not (within.std() > 1e-6).all():
            continue
        compared = pair if ecgs["baseline"].notna().any() else within
        apart = (compared["dqtc"] - compared["qtc"]).abs() > ROUNDING
        if not apart.any():
            return True
        slope = within["dqtc"].cov(within["qtc"]) / within["qtc"].var()
        if abs(within["dqtc"].corr(within["qtc"])) > 0.98 and abs(slope - 1) > 0.1:
            raise TutorlibError(
                f"Column {name!r} moves by {slope:.2f} for each ms of column {source!r}, as if it "
                f"{'had its sign reversed' if slope < 0 else 'were a percentage'}. Give "
                f"qtc={source!r} in place of change=, with its baseline."
            )
        if apart.mean() < 0.5 or "qtc" in str(source).casefold():
            conflicts.append((apart.sum(), str(source), apart.index[apart].get_level_values(0)))
    if conflicts:
        count, source, occasions = min(conflicts, key=lambda conflict: conflict[0])
        raise TutorlibError(
            f"At {count} time points, column {name!r} is not column {source!r} less its baseline "
            f"({occasions_named(ecgs[ecgs['occasion'].isin(occasions)])}). Give qtc={source!r} in "
            "place of change=, with its baseline. If the change is that of another QTc, add "
            "change_checked=True."
        )
    if 0 < (sd := _sd_on_placebo(ecgs[ecgs["stage"] == "dosed"])) < LEAST_SD:
        raise TutorlibError(
            f"On placebo, column {name!r} has an SD of {sd:.2g}, which is too little for changes "
            f"in ms. If it is a percentage, name the change in ms with change=. {_SETTLE}"
        )
    return False


def objections(
    name: str, rows: pd.DataFrame, low: np.ndarray, high: np.ndarray, threshold: float
) -> list[str]:
    """Other readings of an unproven column that the values suggest, and these limits would fail."""
    found = []
    falls = (low <= -threshold) & (high < 0)
    if falls.any():
        found.append(
            f"QTc seems to shorten, by up to {number(-low[falls].min())} ms. A prolongation would "
            f"look the same if column {name!r} had its sign reversed. {_SETTLE}"
        )
    sd, limit = _sd_on_placebo(rows), MS_PER_PERCENT * high.max()
    if sd < USUAL_SD and high.max() < threshold <= limit:
        found.append(
            f"On placebo, column {name!r} has an SD of only {sd:.2g}. If it is a percentage, the "
            f"upper limit is about {limit:.0f} ms. {_SETTLE}"
        )
    return found


def _sd_on_placebo(rows: pd.DataFrame) -> float:
    return rows["dqtc"][rows["active"] == 0].std()
