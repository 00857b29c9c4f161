"""Subjects who seem not to have had the whole dose, and so pull its Cmax down.

Taking their rows out would give the same higher Cmax, so no option waives these doubts.
"""

import numpy as np
import pandas as pd

from tutorlib.qtc.peaks import filled_profiles
from tutorlib.qtc.record import Doubt, listed
from tutorlib.qtc.timeline import day_of

FALLEN_BEHIND = 2  # times less accumulation than the others have
BARELY_EXPOSED = 4  # times below the median peak


def stopped_early(name: str, wide: pd.DataFrame, expected: pd.DataFrame) -> list[Doubt]:
    """Those whose peaks do not rise from the first day as the others' do."""
    filled = filled_profiles(wide, expected)
    days = filled.T.groupby(day_of(filled.columns))
    if (profiled := days.size().index[days.size() > 2]).empty:
        return []
    daily = np.log(days.max().loc[profiled[0] :].T)
    rises = daily.sub(daily[profiled[0]], axis=0)
    rise, last_rise = rises.max(axis=1), rises[daily.quantile(0.75).idxmax()]
    usual = last_rise.quantile(0.75)  # so that half of them may have stopped
    shortfall = (usual - rise).clip(lower=0) * (usual - last_rise > np.log(FALLEN_BEHIND))
    what = "some subjects' later peaks fall far behind the others', as if their dosing stopped"
    return _doubt(name, shortfall, what)


def barely_exposed(name: str, peaks: pd.Series) -> list[Doubt]:
    logs = np.log(peaks)
    is_low = logs < logs.median() - np.log(BARELY_EXPOSED)
    what = "some peaks are under a quarter of the median, as if a dose was missed or vomited"
    return _doubt(name, (logs[~is_low].mean() - logs) * is_low, what)


def _doubt(name: str, shortfall: pd.Series, what: str) -> list[Doubt]:
    """`shortfall` is each period's, in log Cmax."""
    if not (factor := np.exp(shortfall.mean())) >= 1.05:
        return []
    who = listed(shortfall.index[shortfall > 0].get_level_values("id").unique())
    reason = (
        f"On {name}, {what} (subject {who}). Without them, Cmax is about {factor - 1:.0%} higher."
    )
    return [Doubt(name, factor, reason, has_ecgs=False)]
