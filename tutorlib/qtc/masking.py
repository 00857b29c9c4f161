"""How much of an effect a change in heart rate may hide, if QTc still depends on RR."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from tutorlib.qtc.assumptions import (
    HEART_RATE_LIMIT,
    Finding,
    correction_slopes,
    heart_rate_finding,
)
from tutorlib.qtc.correction import EXPONENTS, unshared, without_noise
from tutorlib.qtc.record import StudyRecord
from tutorlib.results import Estimate, number

Size = TypeVar("Size", float, pd.Series)
NOTICEABLE_MS, NEGLIGIBLE_MS = 2, 0.5
SLIGHT_BPM = 2


@dataclass(frozen=True, eq=False)
class Masking:
    """`course` is the time course of `rows`. Slopes are in ms per 100 ms of RR."""

    rows: pd.DataFrame
    record: StudyRecord
    course: pd.DataFrame
    level: float

    def finding(self) -> Finding:
        """A slope matters only if the drug moves RR, so judge their product."""
        if self.course["ddhr"].isna().all():
            return heart_rate_finding(self.course)
        slope, margin = self._slope
        if np.isnan(margin):
            return Finding(
                "not checked", "Heart rate does not vary within enough placebo subjects."
            )
        bias = slope * self._rr_change[self.course["ddhr"].abs().idxmax()]
        return Finding.of(
            self._is_clear and abs(bias) > NOTICEABLE_MS,
            f"On placebo, QTc changes by {slope:.2f} ms ({slope - margin:.2f} to "
            f"{slope + margin:.2f}) per 100 ms of lasting change in RR. At the drug's largest "
            f"heart-rate change, that would shift the effect by {bias:z.1f} ms.",
        )

    def to_times(self, own: pd.DataFrame, threshold: float) -> list[str]:
        """The objection, if any, to one dose's rows of `course`."""
        if not self._counts:
            return []
        limits = self._limit(own["ddqtc"], own["ddqtc_high"], self._rr_change[own.index])
        worst = own.loc[limits.idxmax()]
        where = f"At {worst['time']:g} h on {worst['treatment']}"
        return self._objection(where, worst["ddqtc_high"], limits.max(), threshold)

    def to_line(self, conc: float, effect: Estimate, threshold: float) -> list[str]:
        """The objection, if any, at a concentration. RR is taken to change in proportion."""
        weights = self.course["n"] * self.course["conc"]
        if not (self._counts and (spread := (weights * self.course["conc"]).sum())):
            return []
        change = conc * (weights * self._rr_change).sum() / spread
        limit = self._limit(effect.estimate, effect.conf_high, change)
        return self._objection(f"At {number(conc)}", effect.conf_high, limit, threshold)

    def _limit(self, estimate: Size, high: Size, rr_change: Size) -> Size:
        """The upper limit without the slope, whose error is independent of the effect's."""
        slope, margin = self._slope
        return estimate - slope * rr_change + np.hypot(high - estimate, margin * rr_change)

    def _objection(self, where: str, limit: float, unmasked: float, threshold: float) -> list[str]:
        if not (unmasked - limit > NEGLIGIBLE_MS and limit < threshold <= unmasked):
            return []
        why = "cannot be shown to be free of RR"
        advice = "more drug-free ECGs, at other heart rates"
        advice += ", or Fridericia's formula" * (self.record.exponent == EXPONENTS["bazett"])
        if self._is_clear:
            why = "still depends on RR"
            advice = "a better correction: try correction='study' or an exponent, with qt= and rr="
        return [
            f"{where}, the change in heart rate may hide part of the effect, because QTc on "
            f"placebo {why}. Allowing for that, the upper limit is {number(unmasked)} ms. "
            f"It needs {advice}."
        ]

    @cached_property
    def _counts(self) -> bool:
        """The usual formula is trusted, unless it leaves a clear slope or heart rate moves far."""
        change = self.course["ddhr"].abs().max()
        if np.isnan(change) or np.isnan(self._slope[1]):
            return False
        is_usual = self.record.exponent in (None, EXPONENTS["fridericia"])
        # With so many times, some intervals exclude zero by chance. Twice as wide, few do.
        widths = self.course["ddhr_high"] - self.course["ddhr_low"]
        moves = change > SLIGHT_BPM or bool((self.course["ddhr"].abs() > widths).any())
        return not is_usual or (self._is_clear and moves) or change > HEART_RATE_LIMIT

    @property
    def _is_clear(self) -> bool:
        slope, margin = self._slope
        return abs(slope) > margin

    @cached_property
    def _rr_change(self) -> pd.Series:
        """The drug's at each time, in hundreds of ms. QT follows a power, hence the logarithm."""
        usual = self.rows["hr"][self.rows["active"] == 0].mean()
        return (-600 / usual * np.log1p(self.course["ddhr"] / usual)).fillna(0)

    @cached_property
    def _slope(self) -> tuple[float, float]:
        """On changes in RR that are a subject's own and outlast the replicates; and its margin."""
        placebo = self.rows[self.rows["active"] == 0].dropna(subset=["qtc", "rr"])
        own, df = unshared(placebo[["rr", "qtc"]], placebo["id"], placebo["time"])
        plain = correction_slopes(own.round(9).assign(id=placebo["id"]), self.level).iloc[-1]
        variance = ((own["rr"] ** 2).sum() or np.nan) / max(df, 1)
        slope, lasting = without_noise(plain["slope"] / 100, variance, self.record.rr_noise)
        return 100 * slope, (plain["conf_high"] - plain["slope"]) / lasting
