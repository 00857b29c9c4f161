"""Study days that run on through a subject's periods, as ADY does, started again in each.

A period's earliest record need not be from its first day, which may be lost or not sampled. So each
period is moved back to where its days and times best match those of the subjects' first periods.
"""

import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.record import OCCASION, listed


def days_within_periods(ecgs: pd.DataFrame) -> pd.Series:
    """From the columns that name an occasion, `day` and `time`."""
    # Day -1 is followed by day 1, unless the study has a day 0.
    gap = 0 if (ecgs["day"] == 0).any() else 1
    day = ecgs["day"] + gap * (ecgs["day"] < 0)
    occasion = ecgs.groupby(OCCASION).ngroup()
    cells = (
        ecgs[["id", "time", "active"]].assign(day=day, occasion=occasion).dropna().drop_duplicates()
    )
    periods = cells.groupby("occasion").agg(
        id=("id", "first"), active=("active", "first"), first=("day", "min"), last=("day", "max")
    )
    subjects = periods.groupby("id")
    periods["is_later"] = periods["first"] > subjects["last"].transform("min")
    runs_on = periods.groupby("id")["is_later"].any()[subjects.size() > 1]
    if not runs_on.mean() > 0.5:
        return ecgs["day"]
    second_start = periods["first"][periods["is_later"]].min()
    if ecgs.groupby("id")["period"].nunique().max() == 1:
        _check_not_one_period(periods, second_start)
    in_first = cells["day"] < second_start
    schedule = cells[in_first & cells["id"].isin(runs_on.index)][["day", "time"]].drop_duplicates()
    shifts = _chosen(_best_shifts(cells, periods, schedule), periods)
    day = day - occasion.map(shifts)
    return day - gap * (day <= 0)


def _check_not_one_period(periods: pd.DataFrame, second_start: float) -> None:
    """Where a placebo arm goes straight on, a new label is a step in the dose, or a control."""
    placebo = periods.assign(is_only=~periods["id"].duplicated(keep=False)).query("active == 0")
    spans = (placebo["first"] < second_start) & (placebo["last"] >= second_start)
    if (placebo["is_only"] & spans).mean() > 0.25:
        raise TutorlibError(
            f"The treatment or dose changes by day {second_start:g} while placebo goes on, as if "
            "dosing had not stopped. An arm needs one label, from its baseline on. If the dose "
            "rises, give all the days its highest. If the arm ends with a positive control, give "
            "them the control's. If there was a washout, name the periods' column with period=."
        )


def _best_shifts(
    cells: pd.DataFrame, periods: pd.DataFrame, schedule: pd.DataFrame
) -> pd.DataFrame:
    """The `shift` of each `occasion` that puts most of it on the schedule; several if they tie."""
    tries = []
    for start in schedule["day"].unique():
        shift = cells["occasion"].map(periods["first"]) - start
        moved = pd.MultiIndex.from_arrays([cells["day"] - shift, cells["time"]])
        on_a_day = moved.get_level_values(0).isin(schedule["day"])
        matches = 1 * on_a_day + moved.isin(pd.MultiIndex.from_frame(schedule))
        tries.append(cells[["occasion"]].assign(shift=shift, matches=matches))
    scores = pd.concat(tries).groupby(["occasion", "shift"], as_index=False).sum()
    return scores[scores["matches"] == scores.groupby("occasion")["matches"].transform("max")]


def _chosen(best: pd.DataFrame, periods: pd.DataFrame) -> pd.Series:
    """One shift for each occasion. A tie goes to the day on which other subjects' periods start."""
    is_clear = best["occasion"].map(periods["is_later"]) & ~best.duplicated("occasion", keep=False)
    usual = best[best["shift"].isin([0, *best["shift"][is_clear]])]
    shifts = usual.drop_duplicates("occasion", keep=False).set_index("occasion")["shift"]
    unplaced = periods[periods["is_later"] & ~periods.index.isin(shifts.index)]
    if len(unplaced):
        named = (f"subject {each.id} from day {each.first:g}" for each in unplaced.itertuples())
        raise TutorlibError(
            "The days run on through the periods, and do not show which day of its period each of "
            f"these is: {listed(named, '; ')}. Give a column whose days start again at 1 in each "
            "period, such as ADaM's APERDAY, and name it with day=."
        )
    return shifts.reindex(periods.index, fill_value=0)
