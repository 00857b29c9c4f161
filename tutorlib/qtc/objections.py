"""Reasons why an upper limit below the threshold does not exclude it.

A doubt counts against the verdict only where it could change it. Otherwise it is a caution.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.fits.linear_mixed import LinearMixedFit
from tutorlib.qtc import pooling
from tutorlib.qtc.by_time import QtcByTime
from tutorlib.qtc.meals import unlike_in_meals
from tutorlib.qtc.missed_effects import Missed, missed_effects
from tutorlib.qtc.model import EffectModel, analytes
from tutorlib.qtc.odd_samples import odd_samples
from tutorlib.qtc.peaks import on_schedule
from tutorlib.qtc.record import Doubt, joint_factor, listed, vouch_for
from tutorlib.results import number

REACH = 1.25  # times the highest concentration fitted: as far as the line can answer a doubt


@dataclass(frozen=True, eq=False)
class Objections:
    model: EffectModel
    by_time: QtcByTime
    doubts: list[Doubt]

    def to_any_cmax(self) -> list[str]:
        """Doubts about a dose's Cmax under which it might not pass."""
        return [reason for _, reason in self._upheld]

    def to_cmax(self, treatment: str | None) -> list[str]:
        """Those about one dose. The highest answers for any that has no Cmax."""
        cmax, top = self.model.cmax, self.model.top_dose
        return [why for name, why in self._upheld if treatment == (name if name in cmax else top)]

    def to_line(self, conc: float, treatment: str | None) -> list[str]:
        """Effects that the line misses, and that could reach the threshold at this Cmax."""
        standing = (each for each in self._missed if not (treatment and each.spares_doses))
        return [each.reason for each in standing if conc >= each.lowest]

    def to_shape(self, conc: float, treatment: str | None) -> list[str]:
        """A pass that another shape would not give, where the data do not favour this one."""
        model, threshold = self.model, self.by_time.threshold
        if model.effect(conc, treatment).conf_high >= threshold:
            return []
        if conc < model.lowest and model.effect(model.lowest, treatment).conf_high >= threshold:
            return [
                f"The data do not show the curve below {number(model.lowest)}, and there its upper "
                f"limit is not below {threshold:g} ms."
            ]
        if (
            model.bends_up
            and (limit := model.line.bent_effect(conc, treatment).conf_high) >= threshold
        ):
            return [
                f"The effect bends upwards, so the {model.noun} understates it. With a term in "
                f"concentration squared, the upper limit at {number(conc)} is {number(limit)} ms."
            ]
        rival = model.rival(conc)
        if (
            not rival
            or (limit := rival.effect(max(conc, rival.lowest), treatment).conf_high) < threshold
        ):
            return []
        if rival.curved:
            why = "The effect levels off, so use shape='emax'."
        elif model.levels_off:
            why = "The data cannot show that the curve stays level beyond them."
        else:
            why = "The effect does not clearly level off, so the line must pass too."
        return [f"{why} At {number(conc)}, the {rival.noun}'s upper limit is {number(limit)} ms."]

    def to_mixture(self, conc: float, treatment: str | None) -> list[str]:
        """A pass that borrows a dose's share of metabolite, where another's may be higher."""
        model, found = self.model, []
        if not model.mixtures or model.mixtures.covers(treatment) or self.to_cmax(treatment):
            return []
        for name, own in _by_treatment(model.mixtures.in_doubt(self.doubts)):
            is_seen = conc <= model.cmax.get(name, 0) and self.by_time.clears(name)
            if is_seen or treatment not in (None, name):
                continue
            if np.isfinite(factor := joint_factor(own)):
                amounts = model.mixture(conc, name)
                amounts["metabolite"] *= factor
                if model.effect_by(model.fit, amounts).conf_high < self.by_time.threshold:
                    continue
            reasons = " ".join(each.reason for each in own)
            found.append(f"{reasons} So a Cmax of {number(conc)} may come with more metabolite.")
        return found

    def to_reading(self, conc: float, treatment: str | None) -> list[str]:
        """Days taken for replicates, odd samples, changes in another sense, a poor correction."""
        effect, threshold = self.model.effect(conc, treatment), self.by_time.threshold
        found = [
            each.reason
            for each in self.doubts
            if each.hidden_ms and effect.conf_high + each.hidden_ms >= threshold
        ]
        if self._odd and effect.conf_high < threshold:
            limit = self._without_odd.effect(conc, treatment).conf_high
            if limit >= threshold:
                found.append(
                    f"{self._odd} Without them, the upper limit at {number(conc)} would be "
                    f"{number(limit)} ms. Correct them or leave them empty; if they are right, "
                    + vouch_for(*self.model.data["treatment"][self._is_odd].unique())
                )
        if self._meals and effect.conf_high < threshold:
            found += self._to_meals(conc, treatment)
        if effect.conf_high < threshold:
            found += self._to_pooling(conc, treatment)
        found += self.by_time.masking.to_line(conc, effect, threshold)
        limits = effect.conf_low, effect.conf_high
        return found + self.by_time.selection.objections_to_change(*limits, threshold)

    def cautions(self) -> list[str]:
        """The doubts that bear on the highest exposure, but could not change the verdict."""
        cmax, upheld = self.model.cmax, " ".join(self.to_any_cmax())
        instead = " Against placebo, that dose passes at every time, which needs no Cmax."
        later = [each.reason for each in self._missed if each.lowest <= cmax.max()]
        return [*filter(None, [self._odd, self._meals, self._unmatched]), *later] + [
            each.reason + (instead if np.isinf(each.factor) else "")
            for each in self.doubts
            if each.reason not in upheld
            and not each.hidden_ms
            and cmax.get(each.treatment, np.inf) * each.factor >= cmax.max()
        ]

    def _to_meals(self, conc: float, treatment: str | None) -> list[str]:
        """A pass needs the treatments that are alike in their meals to give it too."""
        if self._alike_in_meals.data["active"].nunique() < 2:
            return [self._meals]
        limit = self._alike_in_meals.effect(conc, treatment).conf_high
        without = f"Without {listed(self._unlike[0])}"
        then = f"{without}, the upper limit at {number(conc)} would be {number(limit)} ms."
        return [f"{self._meals} {then}"] * bool(limit >= self.by_time.threshold)

    def _to_pooling(self, conc: float, treatment: str | None) -> list[str]:
        """A pass needs the model to give it with a term for the highest dose's part too."""
        if self._by_part is None:
            return []
        model, (part, fit) = self.model, self._by_part
        limit = model.effect_by(fit, {**model.mixture(conc, treatment), "own_part": 0}).conf_high
        if limit < self.by_time.threshold:
            return []
        return [pooling.objection(model.top_dose, part, f"at {number(conc)} is {number(limit)}")]

    @cached_property
    def _by_part(self) -> tuple[str, LinearMixedFit] | None:
        data = self.model.data
        if (part := pooling.sole_parts(data).get(self.model.top_dose)) is None:
            return None
        try:
            return part, self.model.fit_with("own_part", 1.0 * (pooling.part_of(data) == part))
        except TutorlibError:  # the parts share no time, so each has its own placebo already
            return None

    @property
    def _unmatched(self) -> str:
        times = np.unique(on_schedule(self.model.data[~self.model.has_placebo])["time"])
        then = "so the model cannot tell the drug's effect from the time's"
        return f"Placebo has no ECGs at {listed(times)} h, {then}." if len(times) else ""

    @cached_property
    def _unlike(self) -> tuple[list[str], str]:
        return unlike_in_meals(self.model.rows)

    @property
    def _meals(self) -> str:
        return self._unlike[1]

    @cached_property
    def _alike_in_meals(self) -> EffectModel:
        return self.model.without(self.model.data["treatment"].isin(self._unlike[0]))

    @cached_property
    def _is_odd(self) -> np.ndarray:
        data = self.model.data
        odd = np.any([odd_samples(data, name) for name in analytes(data)], axis=0)
        return odd & ~data["treatment"].isin(self.by_time.selection.checked).to_numpy()

    @cached_property
    def _odd(self) -> str:
        """The odd samples, in words; empty if there are none, or they have been checked."""
        if not self._is_odd.any():
            return ""
        periods = self.model.data[self._is_odd].groupby(["id", "treatment"])
        named = (
            f"subject {who} on {name}, "
            + (f"at {listed(own['time'])} h" if own["conc"].any() else "always zero")
            for (who, name), own in periods
        )
        return f"Some concentrations are out of line with the rest ({listed(named, '; ')})."

    @cached_property
    def _without_odd(self) -> EffectModel:
        return self.model.without(self._is_odd)

    @cached_property
    def _upheld(self) -> list[tuple[str, str]]:
        model, found = self.model, []
        reach = REACH * model.data["conc"][model.has_placebo].max()
        doubts = [each for each in self.doubts if not each.hidden_ms]
        for name in model.cmax.index[model.cmax > reach]:
            has_ecgs = model.cmax[name] <= REACH * model.data["conc"].max()
            what = "placebo ECGs at the times" if has_ecgs else "ECGs at concentrations"
            beside = " with the metabolite measured" * bool(model.mixtures and not has_ecgs)
            doubts.append(Doubt(name, 1, f"On {name}, there are no {what} near Cmax{beside}."))
        for name, own in _by_treatment(doubts):
            factor = joint_factor(own)
            conc = model.cmax.get(name, 0) * factor if np.isfinite(factor) else np.inf
            unknown = any(np.isinf(each.factor) and not each.has_ecgs for each in own)
            if unknown or (conc > reach and not self.by_time.clears(name)):
                found += [(name, each.reason) for each in own]
                if 1 < factor < np.inf:
                    far = (
                        f"A Cmax of {number(conc)} is too far beyond the data for the {model.noun}"
                    )
                    found.append(
                        (name, f"{far} to answer, and {name} does not pass by time point.")
                    )
                continue
            if conc > reach:  # the time points answer for all that they saw
                own = [each for each in own if not each.has_ecgs]
                factor = joint_factor(own)
                conc = model.cmax.get(name, 0) * factor
            if (
                factor > 1
                and (limit := model.effect(conc, name).conf_high) >= self.by_time.threshold
            ):
                reasons = " ".join(each.reason for each in own)
                then = f"At a Cmax of {number(conc)}, the upper limit would be {number(limit)} ms."
                found.append((name, f"{reasons} {then}"))
            elif factor > 1 and (further := self._only_above_cmax(conc, name)):
                found += [(name, why) for why in (*(each.reason for each in own), *further)]
        return found

    def _only_above_cmax(self, conc: float, dose: str) -> list[str]:
        """What would stand against a dose if its Cmax were `conc`, and does not as it is."""
        cmax = self.model.cmax[dose]
        return [
            *self.to_line(conc, None) * (not self.to_line(cmax, dose)),
            *self.to_reading(conc, dose) * (not self.to_reading(cmax, dose)),
            *self.to_shape(conc, dose),
        ]

    @cached_property
    def _missed(self) -> list[Missed]:
        return missed_effects(self.model, self.by_time)


def _by_treatment(doubts: list[Doubt]) -> Iterator[tuple[str, list[Doubt]]]:
    for name in dict.fromkeys(each.treatment for each in doubts):
        yield name, [each for each in doubts if each.treatment == name]
