"""How much metabolite goes with the parent when a dose's effect is greatest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.qtc import exposure
from tutorlib.results import Estimate

BOTH = ["conc", "metabolite"]
FAINT = 10  # times below the highest dose: the assay's limit may distort such a dose's proportions


@dataclass(frozen=True, eq=False)
class Mixtures:
    """`mean_effects` and `effect` are a model's, at given amounts of each analyte."""

    rows: pd.DataFrame
    cmax: pd.Series
    mean_effects: Callable[[Mapping[str, Any]], np.ndarray]
    effect: Callable[[Mapping[str, float]], Estimate]

    def shares(self, treatment: str | None) -> dict[str, float]:
        """Each analyte over the parent's Cmax, on this dose or else on the least favourable."""
        name = treatment if treatment in self._shares.index else self._least_favourable
        return self._shares.loc[name].to_dict()

    @cached_property
    def _least_favourable(self) -> str:
        """A metabolite may accumulate more than its parent, so this need not be the highest."""
        counts = (self._moments >= self._moments.max() / FAINT).any(axis=1)
        at_top = self._shares[counts] * self.cmax.max()
        return max(at_top.index, key=lambda name: self.effect(at_top.loc[name].to_dict()).conf_high)

    @cached_property
    def _shares(self) -> pd.DataFrame:
        return self._moments.div(self.cmax[self._moments.index], axis=0)

    @cached_property
    def _moments(self) -> pd.DataFrame:
        """For each dose, the geometric means of parent and metabolite with the highest upper limit.

        Each subject is taken at the peak of the parent, of the metabolite, or of the fitted effect.
        """
        rows = self._filled()
        rows["joint"] = self.mean_effects({name: rows[name] for name in BOTH})
        # As for Cmax, a subject who has nothing on the day of a dose's peak would dilute it.
        subjects = pd.MultiIndex.from_frame(rows[["treatment", "id"]])
        counted = {
            name: subjects.isin(exposure.counted_peaks(self.rows, name).index) for name in BOTH
        }
        counted["joint"] = counted["conc"] & counted["metabolite"]
        found: dict[str, list[pd.Series]] = {}
        for key, is_counted in counted.items():
            for name, own in rows[is_counted].groupby("treatment"):
                peaks = own.loc[own.groupby("id")[key].idxmax(), BOTH]
                mean = np.exp(np.log(peaks.where(peaks > 0)).mean()).fillna(0)
                found.setdefault(str(name), []).append(mean)
        worst = {
            name: max(means, key=lambda at: self.effect(at.to_dict()).conf_high)
            for name, means in found.items()
            if name in self.cmax
        }
        return pd.DataFrame(worst).T

    def _filled(self) -> pd.DataFrame:
        """The rows on drug. A peak of one analyte still counts where the other's is missing."""
        rows = self.rows.dropna(subset=BOTH, how="all").query("active == 1")
        rows = rows.sort_values("time").set_index("time")
        periods = rows.groupby(["id", "occasion"])
        for analyte in (name for name in BOTH if rows[name].isna().any()):
            rows[analyte] = periods[analyte].transform(
                lambda own: own.interpolate("index", limit_direction="both")
            )
        return rows.dropna(subset=BOTH).reset_index()
