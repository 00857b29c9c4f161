"""The concentration-QTc model, and the effect that it gives at an exposure.

It has a term for being on drug, a slope, a mean for each time point and the centred baseline, with
an intercept and a slope that vary between subjects:

    dqtc = θ0 + θ1 active + θ2 conc + θ3[time] + θ4 (baseline - mean) + b0 + b1 conc + u + error

That is the white paper's model, but for u, an intercept for each of a subject's periods. Time and
baseline are the same on drug and on placebo, so the drug's effect is θ1 + θ2 conc. A metabolite
adds a slope of its own. With the shape "emax", conc / (ED50 + conc) stands in for conc.

A time-matched baseline is split into its period's mean and the rest. The rest is mostly noise,
which the change undoes, so its coefficient is near -1. One coefficient for both would force that on
the differences between people too, and widen the interval several times.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.fits.linear_mixed import LinearMixedFit, fit_linear_mixed
from tutorlib.qtc import exposure
from tutorlib.qtc.assumptions import CURVATURE_P
from tutorlib.qtc.mixtures import Mixtures, lagged
from tutorlib.qtc.record import OCCASION
from tutorlib.results import Estimate

FEWEST_REPEATERS = 3  # subjects with several periods, to estimate how periods vary
LAG_P = 0.1  # two-sided; the loop must be clear too
SHAPES = {"linear": "line", "emax": "Emax curve"}


def analytes(rows: pd.DataFrame) -> list[str]:
    """The parent's column, and the metabolite's if this drug has one."""
    has_metabolite = "metabolite" in rows and (rows["metabolite"] > 0).any()
    return ["conc", "metabolite"] if has_metabolite else ["conc"]


def usable(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that the model can fit."""
    if rows["conc"][rows["active"] == 1].isna().all():
        raise TutorlibError(
            "The drug has no concentrations. Name their column with conc=, or use "
            "tl.qtc_by_time, which needs none."
        )
    has_baseline = rows["baseline"].notna().any()
    used = rows.dropna(subset=["dqtc", *analytes(rows), *["baseline"] * int(has_baseline)])
    n_subjects = used.groupby("active")["id"].nunique().reindex([0, 1], fill_value=0)
    if n_subjects.min() < 2 or used["conc"].max() <= 0:
        raise TutorlibError(
            "The model needs two or more subjects on placebo, and two or more on drug with "
            f"measured concentrations. There are {n_subjects[0]} and {n_subjects[1]}, and the "
            f"highest concentration is {used['conc'].max():g}. Check placebo=, conc= and that "
            "samples match the ECGs' days and times."
        )
    if len(analytes(rows)) > 1 and used["conc"].corr(used["metabolite"]) > 1 - 1e-9:
        raise TutorlibError(
            "The metabolite is in a fixed proportion to the drug, so their effects cannot be told "
            "apart. Take out metabolite=; the drug's slope then covers both."
        )
    if used.groupby("time")["active"].nunique().max() < 2:
        raise TutorlibError("Drug and placebo share no time point. Use the same nominal times.")
    baselines = used.groupby(OCCASION)["baseline"]
    own = baselines.transform("mean")
    used = used.assign(centred_baseline=own - baselines.mean().mean())
    rest = used["baseline"] - own
    return used.assign(matched_baseline=rest) if rest.abs().max() > 1e-6 else used


def has_periods(used: pd.DataFrame) -> bool:
    """Whether a period's intercept can be told from the subject's, and from the noise."""
    repeaters = (used.groupby("id")["occasion"].nunique() > 1).sum()
    return repeaters >= FEWEST_REPEATERS and used.duplicated(["id", "occasion"]).any()


@dataclass(frozen=True, eq=False)
class EffectModel:
    """The model of `data`, which are the usable ones among a drug's and placebo's `rows`."""

    rows: pd.DataFrame
    data: pd.DataFrame
    random_slope: bool
    period_effect: bool
    method: str
    confidence_level: float
    shape: str = "linear"

    @property
    def curved(self) -> bool:
        return self.shape == "emax"

    @property
    def noun(self) -> str:
        return SHAPES[self.shape]

    @property
    def term(self) -> str:
        return "emax(conc)" if self.curved else "conc"

    @property
    def name(self) -> str:
        if self.curved:
            return f"the Emax model with{'' if self.period_effect else 'out'} a period effect"
        return "the model with a period effect" if self.period_effect else "the white paper's model"

    def formula(self, *extra: str, varying: str | None = None) -> str:
        """With `extra` terms, and with `varying` in place of the concentration's."""
        slopes, term = analytes(self.rows), varying or self.term
        terms = ["active", term, *slopes[1:], *extra]
        if self.data["time"].nunique() > 1:
            terms.append("C(time)")
        if self.data["baseline"].notna().any():
            terms.append("centred_baseline")
        if "matched_baseline" in self.data:
            terms.append("matched_baseline")
        terms.append(f"(1 + {term} | id)" if self.random_slope else "(1 | id)")
        if self.random_slope and "metabolite" in slopes:
            terms.append("(0 + metabolite | id)")
        if self.period_effect:
            terms.append("(1 | id:occasion)")
        return "dqtc ~ " + " + ".join(terms)

    @cached_property
    def fit(self) -> LinearMixedFit:
        return fit_linear_mixed(self.formula(), self.data)

    @cached_property
    def other(self) -> "EffectModel | None":
        """The same model with the other choice about periods, where there is a choice."""
        return (
            replace(self, period_effect=not self.period_effect) if has_periods(self.data) else None
        )

    @cached_property
    def reshaped(self) -> "EffectModel":
        """The same model with the other shape."""
        return replace(self, shape="linear" if self.curved else "emax")

    def fit_with(self, term: str, values: Any) -> LinearMixedFit:
        """The fit with one more term."""
        return fit_linear_mixed(self.formula(term), self.data.assign(**{term: values}))

    def without(self, unwanted: np.ndarray | pd.Series) -> "EffectModel":
        """The same model, of fewer rows of `data`."""
        data = self.data[~unwanted].reset_index(drop=True)
        return replace(self, data=data, period_effect=self.period_effect and has_periods(data))

    @property
    def line(self) -> "EffectModel":
        return self.reshaped if self.curved else self

    @cached_property
    def bend(self) -> Estimate:
        """A further term in a power of concentration: the lowest that the shape cannot mimic."""
        return self._bent.contrast({"power": 1}, method=self.method)

    def bent_effect(self, conc: float, treatment: str | None = None) -> Estimate:
        """`effect`, by the model with that further term."""
        amounts = self.mixture(conc, treatment)
        return self.effect_by(self._bent, {**amounts, "power": self._power(amounts).item()})

    @cached_property
    def _bent(self) -> LinearMixedFit:
        return self.fit_with("power", self._power(self.data))

    def _power(self, amounts: Any) -> np.ndarray:
        """Of the concentration or, with a metabolite, of the two analytes' joint effect."""
        size = self._joint(amounts) / np.abs(self._joint(self.data)).max()
        return np.atleast_1d(size) ** (3 if self.curved else 2)

    def _joint(self, amounts: Any) -> Any:
        if self.curved or len(analytes(self.rows)) == 1:
            return amounts["conc"]
        slopes = self.fit.model.parameters()
        return sum(slopes[name] * amounts[name] for name in analytes(self.rows))

    @cached_property
    def credits_metabolite(self) -> bool:
        """A late metabolite takes the credit for a parent's lag, unless a term for that shows."""
        if len(analytes(self.rows)) == 1:
            return False
        try:
            fit = self.fit_with("lagged", lagged(self.data))
        except TutorlibError:
            return True
        lag = fit.contrast({"lagged": 1}, method=self.method)
        return not (lag.estimate > 0 and lag.p_value < LAG_P)

    @cached_property
    def rows_less_metabolite(self) -> pd.DataFrame:
        """`rows`, with the metabolite's fitted effect taken out of ddqtc, if that is its own."""
        if not self.credits_metabolite:
            return self.rows
        effect = self.fit.model.parameters()["metabolite"] * self.rows["metabolite"]
        return self.rows.assign(ddqtc=self.rows["ddqtc"] - effect)

    @cached_property
    def _clear_bend(self) -> float:
        """The term in concentration squared, if clear and not explained by a curve; else 0."""
        try:
            bend = self.line.bend
        except TutorlibError:
            return 0
        return bend.estimate * (bend.p_value < CURVATURE_P and not self.levels_off)

    @property
    def bends_up(self) -> bool:
        """Whether the effect clearly rises above the line at high concentrations."""
        return bool(self._clear_bend > 0)

    @property
    def turns_down(self) -> bool:
        """Whether it clearly falls below the line there, and so may be above it on the way."""
        return bool(self._clear_bend < 0)

    @property
    def steepens(self) -> bool:
        """Whether the effect bends away from zero, clearly or not."""
        line = self.line
        ends = line.mixture(np.array([0, line.cmax.max()]), line.top_dose)
        rise = np.diff(line.mean_effects(ends))
        return line.bend.estimate * rise.item() > 0

    @cached_property
    def levels_off(self) -> bool:
        """Whether the effect clearly flattens, and an Emax curve fits better than the line."""
        try:
            if not self.line.bend.p_value < CURVATURE_P or self.steepens:
                return False
            curve = self if self.curved else self.reshaped
            return curve.fit.aic < fit_linear_mixed(self.line.formula(), self.data, reml=False).aic
        except TutorlibError:
            return False

    def rival(self, conc: float) -> "EffectModel | None":
        """The other shape, where a pass at `conc` needs it too.

        Trying both and keeping the one that passes would pass too many drugs, so the data choose.
        They cannot show that a plateau goes on beyond them.
        """
        if self.curved:
            return None if conc <= self.conc_range[1] and self.levels_off else self.reshaped
        return self.reshaped if self.levels_off else None

    @cached_property
    def has_placebo(self) -> pd.Series:
        """Which of `data` are at a time that placebo has. Other times absorb the effect."""
        return self.data.groupby("time")["active"].transform("min") == 0

    @cached_property
    def conc_range(self) -> tuple[float, float]:
        conc = self.data["conc"][self.data["active"] == 1]
        return float(conc.min()), float(conc.max())

    @property
    def lowest(self) -> float:
        """Where the model starts to hold. Below its data, a curve may plunge without limit."""
        return self.conc_range[0] if self.curved else 0.0

    @cached_property
    def cmax(self) -> pd.Series:
        return exposure.cmax(self.rows)

    @property
    def top_dose(self) -> str:
        return str(self.cmax.index[-1])

    def contrast(self, weights: dict[str, float]) -> Estimate:
        return self.fit.contrast(
            weights, method=self.method, confidence_level=self.confidence_level
        )

    def effect(self, conc: float, treatment: str | None = None) -> Estimate:
        """The effect of a dose whose Cmax is `conc`.

        With a metabolite, the two are in the proportions of `treatment`, or else the worst seen.
        """
        return self.effect_by(self.fit, self.mixture(conc, treatment))

    def mixture(self, conc: Any, treatment: str | None = None) -> dict[str, Any]:
        return {name: conc * share for name, share in self.shares(treatment).items()}

    def mean_effects(self, amounts: Mapping[str, Any]) -> np.ndarray:
        """The effect's estimate at many concentrations of each analyte."""
        mean = self.fit.model.population
        on_drug = pd.DataFrame({**self._placebo, "active": 1, **amounts})
        return np.asarray(mean(on_drug)) - np.asarray(mean(pd.DataFrame([self._placebo])))

    def effect_by(self, fit: LinearMixedFit, amounts: Mapping[str, float]) -> Estimate:
        """The effect at these amounts of each analyte, and of any term from `fit_with`."""
        placebo = {**self._placebo, **dict.fromkeys(amounts, 0.0)}
        on_drug = {**placebo, "active": 1, **amounts}
        return fit.difference(on_drug, placebo, self.method, self.confidence_level)

    @cached_property
    def _placebo(self) -> dict[str, Any]:
        """Any time and baseline will do, since they cancel."""
        first = self.data[self.data["active"] == 0].iloc[0]
        return {name: first[name] for name in self.fit.predictors}

    def shares(self, treatment: str | None = None) -> dict[str, float]:
        """Each analyte's concentration when a dose's effect is greatest, over the parent's Cmax."""
        return self.mixtures.shares(treatment) if self.mixtures else {"conc": 1.0}

    @cached_property
    def mixtures(self) -> Mixtures | None:
        if len(analytes(self.rows)) == 1:
            return None
        return Mixtures(self.rows, self.cmax, self.mean_effects, partial(self.effect_by, self.fit))

    def crossing(self, threshold: float) -> float:
        """The lowest Cmax at which the upper limit reaches the threshold; inf if there is none."""
        from scipy.optimize import brentq

        def excess(conc: float) -> float:
            effects = [self.effect, *[self.line.bent_effect] * self.bends_up]
            return max(effect(conc).conf_high for effect in effects) - threshold

        if excess(low := self.lowest) >= 0:
            return 0.0
        # A line's upper limit is convex. A curve's can rise and fall again, so needs short steps.
        powers = np.r_[np.arange(-10, 0, 0.25), 0:21] if self.curved else np.arange(-3, 21)
        steps = self.conc_range[1] * 2.0**powers
        for high in steps[steps > low]:
            if excess(high) >= 0:
                return brentq(excess, low, high, xtol=high * 1e-10)
            low = high
        return np.inf
