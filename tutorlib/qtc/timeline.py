"""When each ECG was taken: its hours since the first dose, and whether it is a baseline."""

import re
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from tutorlib.checks import finite_numbers, one_of
from tutorlib.errors import TutorlibError
from tutorlib.qtc import evening_doses
from tutorlib.qtc.record import listed
from tutorlib.qtc.treatments import labels
from tutorlib.tables.columns import column, is_numeric, numeric_column, with_columns

Hours = TypeVar("Hours", pd.Series, pd.Index, np.ndarray)
MAX_TIME_POINTS = 100
MINUS = r"[-−–] ?(?=\d)"  # as a word processor may write it
PREDOSE_HOURS = 3  # a day's ECGs may start this long before its dose
INFUSION = "Count an infusion's times from its start, not from its end."
_PREDOSE = re.compile(
    r"^pre$|(?:pre|prior to|before)[- ]?(?:dose|dosing|infusion)|baseline", re.IGNORECASE
)
_FROM_THE_END = re.compile(
    r"\b(?:post|after|from|since|following)[- ]?(?:the )?"
    r"(?:end|eoi|stop|completion|infusion(?! start))|\beoi ?\+",
    re.IGNORECASE,
)
# Brackets with a number, or a side of the dose, may change the time, unless it is a window.
_REMARK = re.compile(r" ?\((?:(?!pre|before)\D*|(?:±|\+/-|within)[^)]*)\)$", re.IGNORECASE)
_ELAPSED = re.compile(
    r"(?P<sign>[-+]?)(?:pt)?(?:(?P<h>\d*\.?\d+) ?h[a-z]*\.? ?)?"
    r"(?:(?P<min>\d*\.?\d+) ?m(?:in[a-z]*)?\.? ?)?(?P<side>pre|before|post|after)?"
    r"[- ]?(?:dose|dosing)?"
)
_HOURS_AND_MINUTES = re.compile(r"^([-+]?\d+):([0-5]\d)(?::00)?$")
_RESPELLINGS = {
    MINUS: "-",
    "prior to": "before",
    r"(?:(?:post|after|from)[- ]start of|into)(?: the)? infusion$": "",
    r"(?<=\d),(?=\d\d?(?!\d))": ".",  # 0,5 h
    r"^(pre[- ]?dose) ?\((.+)\)$": r"\2 \1",  # pre-dose (-0.5 h)
    r"^((?:pre|post)[- ]?dose)[ ,:]+(.+)": r"\2 \1",  # pre-dose 30 min
    r"^(0 ?h[a-z]*|-[^(]+) \((pre[- ]?dose)\)$": r"\1 \2",  # but 24 h (pre-dose) is no baseline
    r"^t ?(?=[-+]?\d)": "",  # t+2h
    r"^h(?:our|r)? ?([-+]?\d*\.?\d+)": r"\1 h",  # hour 2
    r"(?<=\dh)([0-5]\d)(?= p|$)": r"\1 min",  # 1h30
}


def hours_of(written: pd.Series) -> pd.Series:
    """Hours from a column of labels, which are NaN where a label states none."""
    stated = {label: hours_in(label) for label in written.dropna().unique()}
    if late := [label for label in stated if _FROM_THE_END.search(label)]:
        raise TutorlibError(
            f"The times include {listed(map(repr, late))}. {INFUSION} Write them as '2 h'."
        )
    before = [label for label in stated if _PREDOSE.search(label)]
    zeros = [each for each in stated if each not in before and 0 in (stated[each], _number(each))]
    if zeros and 0 in map(stated.get, before):
        raise TutorlibError(
            f"The times include both {before[0]!r} and {zeros[0]!r}. If the second is before the "
            f"dose too, give both one label. {INFUSION}"
        )
    _check_remarks(stated)
    evening_doses.check_labels(stated)
    return written.map(stated).astype(float)


def _check_remarks(stated: dict[str, float]) -> None:
    """Times such as "2 h (from start)" and "2 h (from end)" are not replicates."""
    remarked: dict[float, tuple[str, str]] = {}
    for label, hours in stated.items():
        if (
            not np.isnan(hours)
            and (found := _REMARK.search(label))
            and not re.search(r"\d", found[0])
        ):
            first, remark = remarked.setdefault(hours, (label, found[0].strip().lower()))
            if remark != found[0].strip().lower():
                raise TutorlibError(
                    f"The times include both {first!r} and {label!r}. If they are the same time, "
                    "give both one label. If not, count each from the start of the day's first "
                    "dose."
                )


def _number(label: str) -> float:
    return pd.to_numeric(label, errors="coerce")


def hours_in(label: str) -> float:
    """From a label such as "Post-dose 1 h 30 min", "PT1H", "0,5 h" or "Pre-dose"; else NaN."""
    label = _REMARK.sub("", label).lower()
    for pattern, replacement in _RESPELLINGS.items():
        label = re.sub(pattern, replacement, label)
    if (match := _ELAPSED.fullmatch(label)) and (match["h"] or match["min"]):
        value = float(match["h"] or 0) + float(match["min"] or 0) / 60
        return -value if match["sign"] == "-" or match["side"] in ("pre", "before") else value
    return 0.0 if _PREDOSE.fullmatch(label) else np.nan


def in_hours(table: pd.DataFrame, name: str, unit: str | None) -> pd.DataFrame:
    """The table with its times as numbers of hours. `unit` is that of the bare numbers."""
    per_hour = 60 if unit is not None and one_of("time_unit", unit, ("h", "min")) == "min" else 1
    written = column(table, name)
    if is_numeric(written):
        bare = pd.Series(numeric_column(table, name), table.index)
        hours = bare / per_hour
    else:
        written = labels(written)
        if unit is not None:  # which rules out times of day
            written = written.replace(_HOURS_AND_MINUTES, r"\1 h \2 min", regex=True)
        bare = pd.to_numeric(written, errors="coerce")
        hours = (bare / per_hour).fillna(hours_of(written))
        if len(unread := written[written.notna() & hours.isna()].unique()):
            if all(map(_HOURS_AND_MINUTES.match, unread)):
                raise TutorlibError(
                    f"Column {name!r} has {listed(map(repr, unread))}. If they are hours and "
                    "minutes from the dose, add time_unit='h'. Times of day will not serve."
                )
            raise TutorlibError(
                f"Column {name!r} has {listed(map(repr, unread))}, but time= needs the time from "
                "the dose, such as 1.5, '30 min', '2 h' or 'Pre-dose'. Give days in a column of "
                "their own, with day=, and take out screening rows. Call numbered baselines "
                "'Pre-dose'. Leave an unscheduled ECG's time empty, so that it is still checked "
                "for outliers."
            )
    later = np.unique(bare[bare >= 15])
    if unit is None and len(later) > 2 and not (later % 5).any():
        raise TutorlibError(
            f"Column {name!r} has the times {listed(later)}, which look like minutes. Add "
            "time_unit='min', or time_unit='h' if they are hours."
        )
    return with_columns(table, {name: hours})


def day_numbers(days: pd.Series) -> pd.Series:
    """Whole numbers, from labels such as "Day -1" too."""
    written, numbers = labels(days), {}
    for label in written.dropna().unique():
        plain = re.sub(MINUS, "-", _REMARK.sub("", label))
        if not (match := re.fullmatch(r"(?:day|d)?[ _]?(-?\d+)", plain, re.IGNORECASE)):
            raise TutorlibError(
                f"Column {days.name!r} has {label!r}, but day= needs study days, such as 7 or "
                "'Day -1'. Give a baseline visit its day, and take out screening, follow-up and "
                "unscheduled rows."
            )
        numbers[label] = int(match[1])
    return written.map(numbers).astype(float)


def day_of(hours: Hours) -> Hours:
    """The day of dosing, from hours since the first dose. 24 h still belongs to day 1."""
    return -(-hours // 24)


def start_of_day(day: pd.Series, dose_day: float) -> pd.Series:
    """In hours since the first dose."""
    skips_zero = dose_day > 0 and not (day == 0).any()
    return 24 * (day - dose_day + skips_zero * (day < 0))


def hours_since_first_dose(time: pd.Series, day: pd.Series, dose_day: float) -> pd.Series:
    """Times may start again each day, or run on from the first dose or, as ADaM's, from day 1."""
    start, own = start_of_day(day, dose_day), time[day == dose_day]
    origin = start_of_day(day, 1)[day == dose_day].min()
    if origin - PREDOSE_HOURS <= own.min() < origin + 12 and own.median() < origin + 24:
        time = time - origin
    behind, ahead = time < start - PREDOSE_HOURS, (start < 0) & (time > start + 24)
    return (time + _start_of_dosing_day(time, start) if (behind | ahead).any() else time).round(6)


def dosing_days(time: pd.Series, day: pd.Series) -> pd.Series:
    """The day of the dose from which each time is counted."""
    start = start_of_day(day, 1)
    return day + (_start_of_dosing_day(time, start) - start) / 24


def _start_of_dosing_day(time: pd.Series, start: pd.Series) -> pd.Series:
    """A profile's tail may be filed under calendar days: "Day 8, 24 h" is from day 7's dose."""
    earlier = start - 24 * ((time + PREDOSE_HOURS) // 24)
    profiled = start[(time > 0) & (earlier == start) & (start >= 0)].unique()
    written = {*zip(start, time, strict=True)}
    taken = pd.MultiIndex.from_arrays([earlier, time]).isin(written)
    tail = (earlier < start) & earlier.isin(profiled) & ~start.isin(profiled)
    # If the day before has a profile too, the time that is taken may be that profile's tail.
    before = start[(time > 0) & (earlier == start)].unique()
    for day, hours in {*zip(earlier[tail & taken] - 24, time[tail & taken], strict=True)}:
        if day in before and (day, hours) not in written:
            raise TutorlibError(
                f"Of two days in a row with a profile, the first lacks {hours:g} h, and the day "
                "after the second has it. If such times are filed under calendar days, give them "
                f"the day on which their profile began. If not, write the last as {hours + 24:g} h "
                "on the day before."
            )
    return start.mask(tail & ~taken, earlier)


def check_nominal(hours: pd.Series, name: str) -> None:
    if hours.nunique() > MAX_TIME_POINTS:
        raise TutorlibError(
            f"Column {name!r} gives {hours.nunique()} different times, and the limit is "
            f"{MAX_TIME_POINTS}. Use the nominal (scheduled) times, which subjects share."
        )


def check_no_day_zero(ecgs: pd.DataFrame) -> None:
    """Unless the user says, a profile on day 0 may come before the first dose or after it."""
    if ((ecgs["day"] == 0) & (ecgs["clock"] > 0)).any():
        raise TutorlibError(
            "The study has a day 0. If the first dose is on that day, add dose_day=0. If it is on "
            "day 1, add dose_day=1, or baseline_day=0 to match each time to that day's."
        )


def stages(
    ecgs: pd.DataFrame,
    first: int,
    baseline_day: int | None,
    baseline_time: float | Sequence[float] | None,
    given: bool,
) -> tuple[pd.Categorical, str]:
    """Each ECG's stage, "early", "baseline" or "dosed", and a sentence that defines the baseline.

    first: the day of the first dose.
    given: whether the table has its baselines in a column, so that no ECG need be one.
    """
    day, hours = ecgs["day"], ecgs["time"]
    dosed = (day >= first) & (hours > 0)
    if given:
        before, rule = dosed & False, "Baselines are as the table gives them."
    elif baseline_day is not None:
        before = day == baseline_day
        if not before.any() or baseline_day >= first:
            raise TutorlibError(
                f"baseline_day={baseline_day!r} is not a day before the first dose, in the column "
                f"named by day=. The days are {listed(sorted(day.dropna().unique()))}."
                + " If the first dose comes later, give its day with dose_day=."
                * int(before.any())
            )
        rule = f"Baseline is the same time of day on day {baseline_day}."
    else:
        on_first = day == first
        times = _baseline_times(hours[on_first], baseline_time, day[day < first], first)
        before, dosed = on_first & hours.isin(times), (day >= first) & (hours > max(times))
        rule = f"Baseline is each period's mean at {listed(times, most=30)} h."
    if not dosed.any():
        raise TutorlibError("There is no time after the baseline.")
    codes = np.select([dosed, before], [2, 1], 0)
    return pd.Categorical.from_codes(codes, pd.Index(["early", "baseline", "dosed"])), rule


def _baseline_times(
    hours: pd.Series, stated: float | Sequence[float] | None, earlier: pd.Series, dose_day: int
) -> list[float]:
    known = sorted(hours.dropna().unique())
    wanted = [t for t in known if t <= 0]
    if stated is not None:
        wanted = finite_numbers("baseline_time", stated).round(6).ravel().tolist()
    if wanted and set(wanted) <= set(known):
        return wanted
    if len(earlier) and stated is None:
        raise TutorlibError(
            f"Day {dose_day} has no ECG before the dose. To match each time to an earlier day's, "
            f"add baseline_day={earlier.max():g}. If the first dose is on another day, give that "
            "with dose_day=."
        )
    if not known:
        raise TutorlibError(
            f"Day {dose_day} has no ECG with a time. Give the baseline's ECGs one, such as 0. If "
            "the first dose is on another day, give that with dose_day=. A baseline must come "
            "before that dose."
        )
    sought = "at or before 0" if stated is None else f"at baseline_time={stated!r}"
    raise TutorlibError(
        f"There is no ECG {sought}. If a column has each row's baseline QTc, name it with "
        f"baseline=. Otherwise give baseline_time= one of its times ({listed(known, most=12)})."
    )
