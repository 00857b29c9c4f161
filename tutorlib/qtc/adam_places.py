"""Whose each ADaM record is, and when it was taken."""

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc import timeline
from tutorlib.qtc.dose_groups import MOST_DOSES
from tutorlib.qtc.record import StudyRecord, listed
from tutorlib.qtc.running_days import days_within_periods
from tutorlib.qtc.treatments import labels
from tutorlib.qtc.unplaced import MOST_UNLABELLED
from tutorlib.tables.columns import column, is_missing, numeric_column

WHOSE_PERIOD = ["subject", "period", "treatment"]
MOST_LATE = 0.2  # of the periods; fewer are slips in the dates
DOSES = ("DOSEA", "DOSEP", "COHORT")  # these are carried even if they change within a period


def words(table: pd.DataFrame, name: str, required: bool = False) -> pd.Series:
    """A variable in capitals, which is empty where it is missing."""
    if name not in table and not required:
        return pd.Series("", table.index)
    return labels(column(table, name)).fillna("").astype(str).str.upper()


def first_of(table: pd.DataFrame, *names: str) -> str | None:
    return next(
        (name for name in names if name in table and not is_missing(table[name]).all()), None
    )


def places_of(
    table: pd.DataFrame,
    title: str,
    treatment: str | None,
    time: str | None,
    day: str | None,
    placed: tuple[pd.DataFrame, pd.DataFrame] | None = None,
) -> pd.DataFrame:
    """Whose each record is, and its hours since the first dose of its period.

    placed: another table of the study, and its places.
    """
    places = pd.DataFrame({"subject": column(table, "USUBJID"), "period": 1})
    if first_of(table, "APERIOD"):
        places["period"] = table["APERIOD"]
    if treatment := treatment or first_of(table, "TRTA", "TRTP"):
        places["treatment"] = labels(column(table, treatment.upper()))
    elif (by_period := _period_treatments(table, places["period"])) is not None:
        places["treatment"] = labels(by_period)
    time = (time or first_of(table, "NFRLT", "NRRLT", "ATPT") or "ATPT").upper()
    hours = _hours(table, title) if time == "ATPT" else pd.Series(numeric_column(table, time))
    if time == "NFRLT" and first_of(table, "NRRLT") and places["period"].nunique() > 1:
        # NFRLT may count on through all the periods. A dose is at NFRLT - NRRLT.
        doses = (hours - numeric_column(table, "NRRLT")).where(table["NRRLT"] > 0)
        starts = doses.groupby(places["period"]).min()
        hours -= places["period"].map(starts - starts.iloc[0]).fillna(0)
    is_baseline = words(table, "AVISIT") == "BASELINE"
    # A mean over several times has none. Only its day can show a flagged one to be the first.
    untimed = hours.isna() & (is_baseline | ((words(table, "ABLFL") == "Y") & (time != "NFRLT")))
    hours = hours.mask(untimed, 0)
    if variable := day or (time != "NFRLT" and _day_variable(table)):
        variable = variable.upper()
        days = _days(table, variable, stated=bool(day))
        if placed and variable in placed[0] and {"day", "period"} <= set(placed[1]):
            days = _moved_alike(days, places, _days(placed[0], variable, bool(day)), placed[1])
        periods = places.assign(id=places["subject"], drug="", treatment="", active=0)
        days = days_within_periods(periods.assign(day=days, time=hours))
        places["day"] = _with_baseline_visit(days, hours, is_baseline)
        _check_visits(table, places["day"][(hours > 0) & (table["DTYPE"] == "")].isna(), title)
        hours = timeline.hours_since_first_dose(hours, places["day"], 1)
    elif time == "NFRLT" and hours.min() < -timeline.PREDOSE_HOURS:
        places["day"] = np.where(hours < -timeline.PREDOSE_HOURS, hours // 24, 1)
    is_predose = hours.between(-timeline.PREDOSE_HOURS, 0) & ~untimed
    hours = hours.mask(
        untimed & is_predose.groupby([places["subject"], places["period"]]).transform("any")
    )
    if calendar := first_of(table, "ADY", "EGDY"):
        _check_baselines_come_first(table[calendar], hours, places, title)
    carried = {name: table[name] for name in DOSES if first_of(table, name)}
    places = places.assign(time=hours, **carried)
    _check_visits(table, _shares_a_time(table[hours > 0], places, "AVISIT"), title)
    if time in ("ATPT", "NRRLT"):
        _check_one_reference(table, places, title)
    if placed:
        _check_placed_alike(table, places, *placed)
    places = places.assign(**_groups(table.drop(columns=list(carried)), places))
    return places if first_of(table, "APERIOD") else places.drop(columns="period")


def count_unflagged(
    table: pd.DataFrame, places: pd.DataFrame, used: pd.Series, title: str, record: StudyRecord
) -> None:
    """Say how many of the records in use the file's own analysis leaves out."""
    flagged = words(table, "ANL01FL") == "Y"
    if flagged.any() and not flagged[used].any():  # the flag may be on each time's average
        at_time = flagged.groupby([places[name] for name in places], dropna=False).transform("any")
        flagged = at_time | _in_flagged_baseline(flagged, places)
    unflagged = (used & ~flagged).sum() * flagged.any()
    record.leave_out(f"Records of {title} that were used without ANL01FL", unflagged)


def _in_flagged_baseline(flagged: pd.Series, places: pd.DataFrame) -> pd.Series:
    """Records before the dose, at times that nobody has flagged: one average may stand for all."""
    before = ~(places["time"] > 0)
    at_time = flagged.groupby(places["time"], dropna=False).transform("any")
    periods = [own for _, own in places.filter(WHOSE_PERIOD).items()]
    has_flag = (flagged & before).groupby(periods, dropna=False).transform("any")
    return before & ~at_time & (has_flag | (not has_flag.any()))


def _period_treatments(table: pd.DataFrame, periods: pd.Series) -> pd.Series | None:
    """TRT01A in period 1, TRT02A in period 2 and so on, if every period has its variable."""
    found, numbers = pd.Series(None, table.index, object), pd.to_numeric(periods, errors="coerce")
    if periods.nunique() == 1 and not first_of(table, "TRT02A", "TRT02P"):
        numbers = pd.Series(1, table.index)
    elif not first_of(table, "APERIOD") or numbers.isna().all():
        return None
    for period in numbers.dropna().unique():
        if not (name := first_of(table, f"TRT{period:02.0f}A", f"TRT{period:02.0f}P")):
            return None
        found = found.mask(numbers == period, table[name])
    return found


def _with_baseline_visit(days: pd.Series, hours: pd.Series, is_baseline: pd.Series) -> pd.Series:
    """A visit called "Baseline" is the day before day 1, or stands in for its pre-dose ECGs."""
    is_baseline = is_baseline & days.isna()
    if (hours[is_baseline] > 0).any():  # with no other day 1, it may be that day itself
        has_day_1 = days.min() == 1 and (hours[days == 1] > 0).any()
        return days.mask(is_baseline, -1) if has_day_1 else days
    has_its_own = ((days == 1) & (hours <= 0)).any()
    return days if has_its_own else days.mask(is_baseline & (hours <= 0), 1)


def _check_baselines_come_first(
    calendar: pd.Series, hours: pd.Series, places: pd.DataFrame, title: str
) -> None:
    """If a period starts with its dose, the records before that fall into the period before."""
    days, periods = pd.to_numeric(calendar, errors="coerce"), places.filter(WHOSE_PERIOD)
    sides = pd.DataFrame({"before": days.where(hours <= 0), "after": days.where(hours > 0)})
    first = sides.groupby([periods[name] for name in periods]).min()
    if (is_late := first["before"] > first["after"]).mean() > MOST_LATE:
        raise TutorlibError(
            f"In {title}, the records before the dose have a later {calendar.name} than those "
            f"after it, in {is_late.sum()} periods. Give them the period and the treatment of the "
            "dose that follows them. If that is a later dose of the same period, add the records "
            "from before its first."
        )


def _groups(table: pd.DataFrame, places: pd.DataFrame) -> dict[str, pd.Series]:
    """The variables that split a treatment's periods, as a meal may, for `qtc_changes` to test."""
    arm = places.get("treatment", places["period"] * 0)
    period = places.groupby(["subject", "period", arm], dropna=False).ngroup()
    found = {}
    for name, values in table.drop(columns=["USUBJID", "PARAMCD", "DTYPE"]).items():
        if 1 < values.nunique() <= MOST_DOSES:
            values = values.mask(is_missing(values))
            if values.groupby(period).nunique().max() == 1 < values.groupby(arm).nunique().max():
                found[str(name)] = values.groupby(period).transform("first")
    return found


def _shares_a_time(table: pd.DataFrame, places: pd.DataFrame, name: str) -> pd.Series:
    """For each original record, whether its time has several values of `name`."""
    written = words(table, name)[table["DTYPE"] == ""]
    if written.nunique() < 2:
        return pd.Series(False, written.index)
    return written.groupby([places[key] for key in places], dropna=False).transform("nunique") > 1


def _check_visits(table: pd.DataFrame, unplaced: pd.Series, title: str) -> None:
    """Visits such as "Steady state" name no day, and would fall on the first one or on none."""
    if "AVISIT" in table and unplaced.mean() > MOST_UNLABELLED:
        raise TutorlibError(
            f"{title} does not say on which day these visits were: "
            f"{listed(table['AVISIT'][unplaced.index[unplaced]].unique())}. Name with day= a "
            "variable that has the day of dosing, such as 1 or 7, in each table: ADY may serve. If "
            "a washout comes between them, start the days again at 1 and add period='AVISIT'. Take "
            "out unscheduled visits."
        )


def _check_placed_alike(
    adpc: pd.DataFrame, sampled: pd.DataFrame, adeg: pd.DataFrame, places: pd.DataFrame
) -> None:
    """NFRLT may count from each analyte's own first dose, and so put a sample on another day."""
    if not all(first_of(table, name) for table in (adpc, adeg) for name in ("AVISIT", "ATPT")):
        return
    ours, theirs = (
        at[["subject", "time"]]
        .astype({"subject": str})
        .assign(visit=words(table, "AVISIT"), point=words(table, "ATPT"))[at["time"] > 0]
        .drop_duplicates()
        for table, at in ((adpc, sampled), (adeg, places))
    )
    pairs = ours.reset_index().merge(theirs, on=["subject", "visit", "point"], suffixes=("", "_"))
    apart = (pairs["time"] - pairs["time_"]).abs().groupby(pairs["index"]).transform("min") > 12
    if apart.mean() > MOST_UNLABELLED:
        row = pairs[apart].iloc[0]
        raise TutorlibError(
            f"{row['visit']}, {row['point']} is {row['time']:g} h after the first dose in ADPC, "
            f"but {row['time_']:g} h in ADEG. To place both by their visits, give time='ATPT'."
        )


def _check_one_reference(table: pd.DataFrame, places: pd.DataFrame, title: str) -> None:
    """Hours from a morning and an evening dose, or from both ends of an infusion, are not alike."""
    dosing_days = places["time"] >= -timeline.PREDOSE_HOURS
    if (shared := _shares_a_time(table[dosing_days], places, "ATPTREF")).mean() > MOST_UNLABELLED:
        raise TutorlibError(
            f"In {title}, ATPTREF counts the same times from different moments: "
            f"{listed(table['ATPTREF'][shared.index[shared]].unique())}. Give each table a "
            "variable with the hours from the start of the day's first dose, and name it with "
            "time=."
        )


def _day_variable(table: pd.DataFrame) -> str | None:
    visits = (name for name in ("ATPTREF", "AVISIT") if _days(table, name, False).notna().any())
    return first_of(table, "APERDAY") or next(visits, None) or first_of(table, "ADY")


def _days(table: pd.DataFrame, variable: str, stated: bool) -> pd.Series:
    if stated or variable in ("APERDAY", "ADY"):
        return timeline.day_numbers(column(table, variable))
    codes, visits = words(table, variable).factorize()
    days = visits.str.replace(timeline.MINUS, "-", regex=True).str.extract(r"\bDAY ?(-?\d+)")[0]
    return pd.Series(days.to_numpy(float)[codes], table.index)


def _moved_alike(
    days: pd.Series, places: pd.DataFrame, written: pd.Series, theirs: pd.DataFrame
) -> pd.Series:
    """Days moved back as the other table's were. Samples alone may not show that days run on."""
    keys = ["subject", "period"]
    dosed = theirs[keys].assign(shift=written - theirs["day"])[theirs["day"] >= 1]
    shifts = dosed.groupby(keys)["shift"].median()
    moved = days - shifts.reindex(pd.MultiIndex.from_frame(places[keys])).to_numpy()
    moved -= (moved <= 0) & (moved < days) & ~theirs["day"].eq(0).any()  # day -1, then day 1
    return moved.where(moved >= theirs["day"].min(), days)


def _hours(table: pd.DataFrame, title: str) -> pd.Series:
    written = words(table, "ATPT")
    hours = timeline.hours_of(written)
    if hours.isna().all():
        raise TutorlibError(
            f"{title} gives no nominal hours from the dose: it has no NFRLT or NRRLT, and no ATPT "
            "such as '2 hrs', with no day in it. Name a variable of hours, not of codes, with "
            "time=, and any of days with day=. Derive them if need be."
        )
    lacks_a_side = not (hours > 0).any() or (title == "ADEG" and not (hours <= 0).any())
    if lacks_a_side and len(unread := table["ATPT"][hours.isna() & (written != "")].unique()):
        raise TutorlibError(
            f"In {title}, ATPT has {listed(map(repr, unread))}, which give no time from the dose. "
            "Write them as 'Pre-dose' or '2 h', or name a variable of nominal hours with time=."
        )
    return hours
