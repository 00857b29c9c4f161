"""How much metabolite goes with the parent when a dose's effect is greatest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.qtc import exposure
from tutorlib.qtc.peaks import last_profiles
from tutorlib.qtc.record import Doubt
from tutorlib.qtc.timeline import day_of
from tutorlib.results import Estimate

BOTH = ["conc", "metabolite"]
LAG_RATE = np.log(2) / 1.5  # per hour: a usual half-life for an effect that lags
FAINT = 10  # times below another dose given for as long: the assay's limit may distort its shares


@dataclass(frozen=True, eq=False)
class Mixtures:
    """`mean_effects` and `effect` are a model's, at given amounts of each analyte."""

    rows: pd.DataFrame
    cmax: pd.Series
    mean_effects: Callable[[Mapping[str, Any]], np.ndarray]
    effect: Callable[[Mapping[str, float]], Estimate]

    def covers(self, treatment: str | None) -> bool:
        """Whether this dose's own proportions were measured on its last day."""
        return treatment in self._moments.index and (
            self._days_seen[treatment] >= self._days[treatment]
        )

    def source(self, treatment: str | None) -> str:
        """The dose whose proportions are used: this one, or else the least favourable."""
        return str(treatment) if self.covers(treatment) else self._least_favourable

    def shares(self, treatment: str | None) -> dict[str, float]:
        """Each analyte over the parent's Cmax."""
        return self._shares.loc[self.source(treatment)].to_dict()

    def in_doubt(self, doubts: list[Doubt]) -> list[Doubt]:
        """Doses that may have more metabolite than was seen, and that no other can stand for."""
        found = [each for each in doubts if each.analyte == "metabolite" and each.factor > 1]
        days, doubted = self._days, [each.treatment for each in found]
        longest = max(self._days_seen.drop(doubted, errors="ignore"), default=0)
        for name, day in days[days > longest].drop(doubted, errors="ignore").items():
            reason = f"On {name}, the metabolite's proportion on day {day:g} was not measured."
            found.append(Doubt(str(name), np.inf, reason))
        return [each for each in found if not each.has_ecgs or days[each.treatment] > longest]

    @cached_property
    def _least_favourable(self) -> str:
        """A metabolite may accumulate more than its parent, so this need not be the highest."""
        moments, days = self._moments, self._days_seen
        counts = [
            (moments.loc[name] >= moments[days >= day].max() / FAINT).any()
            for name, day in days.items()
        ]
        at_top = self._shares[counts] * self.cmax.max()
        return max(at_top.index, key=lambda name: self.effect(at_top.loc[name].to_dict()).conf_high)

    @cached_property
    def _days(self) -> pd.Series:
        return _last_days(self.rows)

    @cached_property
    def _days_seen(self) -> pd.Series:
        return _last_days(self.rows.dropna(subset="metabolite"))[self._moments.index]

    @cached_property
    def _shares(self) -> pd.DataFrame:
        return self._moments.div(self.cmax[self._moments.index], axis=0)

    @cached_property
    def _moments(self) -> pd.DataFrame:
        """For each dose, the geometric means of parent and metabolite with the highest upper limit.

        Each subject is taken at the peak of the parent, of the metabolite, or of the fitted effect.
        """
        rows = self._filled()
        seen = {name: rows[name].mask(rows[f"{name}_carried"]) for name in BOTH}
        joint = self.mean_effects({name: rows[name] for name in BOTH})
        seen["joint"] = pd.Series(joint).where(seen["conc"].notna() & seen["metabolite"].notna())
        # As for Cmax, a subject who has nothing on the day of a dose's peak would dilute it.
        subjects = pd.MultiIndex.from_frame(rows[["treatment", "id"]])
        counted = {
            name: subjects.isin(exposure.counted_peaks(self.rows, name).index) for name in BOTH
        }
        counted["joint"] = counted["conc"] & counted["metabolite"]
        found: dict[str, list[pd.Series]] = {}
        for key, is_counted in counted.items():
            for name, own in rows[is_counted & seen[key].notna()].groupby("treatment"):
                peaks = own.loc[seen[key][own.index].groupby(own["id"]).idxmax(), BOTH]
                mean = np.exp(np.log(peaks.where(peaks > 0)).mean()).fillna(0)
                found.setdefault(str(name), []).append(mean)
        worst = {
            name: max(means, key=lambda at: self.effect(at.to_dict()).conf_high)
            for name, means in found.items()
            if name in self.cmax
        }
        return pd.DataFrame(worst).T

    def _filled(self) -> pd.DataFrame:
        """The rows on drug. A peak of one analyte still counts where the other's is missing.

        A value that is carried beyond the first or last sample is marked, and is no peak itself.
        """
        rows = self.rows.dropna(subset=BOTH, how="all").query("active == 1")
        rows = rows.sort_values("time").set_index("time")
        periods = rows.groupby(["id", "occasion"])
        for name in BOTH:
            rows[f"{name}_carried"] = (
                periods[name].ffill().isna().to_numpy() | periods[name].bfill().isna().to_numpy()
            )
        for analyte in (name for name in BOTH if rows[name].isna().any()):
            rows[analyte] = periods[analyte].transform(
                lambda own: own.interpolate("index", limit_direction="both")
            )
        return rows.dropna(subset=BOTH).reset_index()


def _last_days(rows: pd.DataFrame) -> pd.Series:
    """How long each dose's metabolite had to build up: its last day with a profile or its peak."""
    times = rows.query("active == 1").groupby(["treatment", "time"], as_index=False)
    times = times["metabolite"].mean()
    is_peak = times["metabolite"] == times.groupby("treatment")["metabolite"].transform("max")
    peak_days = day_of(times["time"]).where(is_peak, 1).groupby(times["treatment"]).max()
    return last_profiles(times).clip(lower=peak_days)


def lagged(data: pd.DataFrame) -> np.ndarray:
    """The parent's concentration in an effect compartment, taking it as straight between times."""
    keys = ["id", "occasion", "time"]
    wide = data.set_index(keys)["conc"].unstack()
    conc = wide.interpolate("index", axis=1, limit_direction="both").to_numpy()
    rises, gaps = np.diff(conc, prepend=0), LAG_RATE * np.diff(wide.columns, prepend=0).clip(1e-6)
    behind, found = np.zeros(len(wide)), conc.copy()
    for k, gap in enumerate(gaps):
        behind = behind * np.exp(-gap) - rises[:, k] * np.expm1(-gap) / gap
        found[:, k] -= behind
    long = pd.DataFrame(found, wide.index, wide.columns).stack()
    return long.reindex(pd.MultiIndex.from_frame(data[keys])).to_numpy()
