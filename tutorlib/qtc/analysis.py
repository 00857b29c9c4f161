"""The concentration-QTc analysis of one drug against placebo: its effects and its verdict."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tutorlib.checks import finite_numbers
from tutorlib.errors import TutorlibError
from tutorlib.qtc.diagnostics import INTERVAL, QtcDiagnostics
from tutorlib.qtc.mixtures import BOTH
from tutorlib.qtc.model import EffectModel
from tutorlib.qtc.objections import Objections
from tutorlib.qtc.samples import with_ecgs
from tutorlib.qtc.verdict import (
    AssaySensitivity,
    Verdict,
    in_words,
    of_control,
)
from tutorlib.results import Estimate, ShownAsSummary, Summary, Table, number

FEWEST_DF = 2  # below this, a t interval soon grows without limit


@dataclass(frozen=True, repr=False, eq=False)
class ConcentrationQtc(QtcDiagnostics, ShownAsSummary):
    """The result of `concentration_qtc`: the fitted model, its checks and its verdict.

    basis: the treatments and subjects that the verdict rests on, in words.
    """

    objections: Objections
    basis: tuple[str, ...]

    @property
    def drug(self) -> str:
        """The drug's name."""
        return self.by_time.selection.drug

    @property
    def threshold(self) -> float:
        """The effect to exclude, in ms."""
        return self.by_time.threshold

    @property
    def assay_sensitivity(self) -> AssaySensitivity | None:
        """The verdict on the positive control, if one was named."""
        return self.by_time.assay_sensitivity

    @property
    def shape(self) -> str:
        """The model's shape, "linear" or "emax"."""
        return self.model.shape

    @property
    def conc_range(self) -> tuple[float, float]:
        """The lowest and highest concentrations fitted on drug."""
        return self.model.conc_range

    @property
    def notes(self) -> list[str]:
        """What was done to the study's data, and what this analysis left out."""
        record, rows = self.by_time.selection.record, with_ecgs(self.rows)
        fitted = (
            f"The model uses {len(self.data)} of the {len(rows)} time points on {self.drug} "
            f"and placebo, from {self.data['id'].nunique()} subjects."
        )
        doubts = [each.reason for each in self.objections.doubts]
        return [*record.notes, *record.left_out, *doubts, fitted]

    def slope(self) -> Estimate:
        """The change in QTc, in ms, for each unit of concentration."""
        if self.model.curved:
            raise TutorlibError("An Emax curve has no one slope. See effects() and ed50().")
        label = f"Slope (ms per {self.unit or 'unit'})"
        return replace(self.model.contrast({"conc": 1}), label=label)

    def ed50(self) -> Estimate:
        """The concentration at which an Emax curve is at half its height. A limit may be open.

        >>> tl.concentration_qtc(changes, shape="emax", random_slope=False).ed50()
        """
        if not self.model.curved:
            raise TutorlibError("A line has no ED50. Fit a curve with shape='emax'.")
        found = self.fit.ed50(self.confidence_level)
        return replace(found, label=found.label + f", in {self.unit}" * bool(self.unit))

    def effect(self, conc: float | None = None) -> Estimate:
        """The placebo-corrected change in QTc at one concentration.

        conc: by default, the highest dose's Cmax.

        >>> analysis.effect(1.5)
        """
        dose = self.model.top_dose if conc is None else None
        conc = self._one_concentration(conc)
        if beyond := self._extrapolation(conc, dose):
            _warn(beyond)
        where = self.amount(conc) + self._with_metabolite(dose)
        where += ", extrapolated" if beyond else ""
        return replace(
            self.model.effect(conc, dose), label=f"Placebo-corrected ΔQTc (ms) at {where}"
        )

    def effects(self, conc: ArrayLike | None = None) -> Table:
        """The effect at each dose's Cmax, or at each `conc`, and whether that extrapolates.

        Returns a table of `treatment`, `conc`, the `estimate` with its interval, whether the
        threshold is `excluded`, and whether the effect is `extrapolated`. With a metabolite,
        `parent` and `metabolite` are the concentrations at which the effect was read.
        """
        table = _effects(self.model, conc)
        places = list(zip(table["conc"], table.get("treatment", [None] * len(table)), strict=True))
        unopposed = [
            not (self.objections.to_cmax(dose) or self._objections(each, dose))
            for each, dose in places
        ]
        table["excluded"] = (table["conf_high"] < self.threshold) & np.array(unopposed, bool)
        table["extrapolated"] = [bool(self._extrapolation(*each)) for each in places]
        if self.model.mixtures:
            amounts = [self.model.mixture(each, dose) for each, dose in places]
            table[["parent", "metabolite"]] = pd.DataFrame(amounts, columns=BOTH)
        return table

    def both_models(self) -> Table:
        """The effect at each dose's Cmax with and without a period effect, the one in use first.

        Returns a table of `period_effect`, `treatment`, `conc`, and the `estimate` with its
        interval.
        """
        models = filter(None, [self.model, self.model.other])
        tables = {each.period_effect: _effects(each, None) for each in models}
        return pd.concat(tables, names=["period_effect"]).reset_index(0).reset_index(drop=True)

    def verdict(self, conc: float | None = None) -> Verdict:
        """The decision on whether the threshold is excluded.

        conc: where to judge. By default, at the Cmax whose upper limit is highest.
        """
        if conc is None:
            worst = self._worst
            conc, treatment = float(worst["conc"]), worst["treatment"]
            where = f"the geometric-mean Cmax of {treatment} ({self.amount(conc)})"
            where += ", where the upper limit is highest" * (treatment != self.model.top_dose)
            objections = self.objections.to_any_cmax()
            objections += self._objections(self.cmax.max(), self.model.top_dose)
            if worst["conf_high"] < self.threshold:  # the other shape's worst dose may be another
                objections = objections or self.objections.to_reading(conc, treatment)
                for name, each in self.cmax.iloc[:-1].items():
                    objections = objections or self.objections.to_shape(each, str(name))
                    objections = objections or self.objections.to_mixture(each, str(name))
            objections = list(dict.fromkeys(objections))
            said = " ".join(objections)
            cautions = [each for each in self.objections.cautions() if each not in said]
        else:
            conc, treatment = self._one_concentration(conc), None
            where, objections = f"a concentration of {self.amount(conc)}", self._objections(conc)
            cautions = [  # a subgroup may be in another unit, which would bias the slope too
                each.reason
                for each in self.objections.doubts
                if each.treatment not in self.cmax or each.is_subgroup
            ]
        effect, basis = self.model.effect(conc, treatment), self.basis
        if treatment not in (None, top := self.model.top_dose):
            e = self.model.effect(self.cmax[top], top)
            at_top = in_words(e.estimate, e.conf_low, e.conf_high, self.confidence_level)
            basis = (f"At the highest Cmax, that of {top}, the effect is {at_top}.", *basis)
        if beyond := self._extrapolation(conc, treatment):
            cautions.append(beyond)
        if why := _why_so_wide(effect):
            cautions.append(why)
        if other := self.model.other:
            limit = other.effect(conc, treatment).conf_high
            if (limit < self.threshold) != (effect.conf_high < self.threshold):
                cautions.append(f"By {other.name}, the upper limit would be {number(limit)} ms.")
        cautions += [
            f"The {name} check needs your judgement. {each.finding}"
            for name, each in self.findings.items()
            if each.status == "look"
        ]
        if mixtures := self.model.mixtures:
            parent, metabolite = map(number, self.model.mixture(conc, treatment).values())
            basis = (
                f"For a Cmax of {number(conc)}, the effect is read where it is greatest, with the "
                f"parent at {parent} and the metabolite at {metabolite}, in proportion as on "
                f"{mixtures.source(treatment)}.",
                *basis,
            )
        basis = (*of_control(self.assay_sensitivity, shown=True), *basis)
        interval = (effect.estimate, effect.conf_low, effect.conf_high, self.confidence_level)
        reasons = (tuple(cautions), tuple(objections), basis, self.by_time.selection.assumptions())
        return Verdict(conc, *interval, self.threshold, where, *reasons, self.shape)

    def threshold_concentration(self) -> float:
        """The lowest concentration at which the upper limit reaches the threshold; inf if none.

        If the effect clearly bends upwards, a term in concentration squared may bring it lower.
        """
        crosses = self._crossing > 0 and (self.model.curved or self._crossing < np.inf)
        if (crosses and self._extrapolation(self._crossing)) or self._objections_below:
            _warn(self.threshold_statement())
        return self._crossing

    def threshold_statement(self) -> str:
        """`threshold_concentration` in words."""
        if not self._objections_below:
            return self._crossing_in_words()
        first = self._objections_below[0]
        is_said = first in self.verdict().objections
        return f"{self._crossing_in_words()} That marks no safe exposure, because of " + (
            "the verdict's objections." if is_said else f"an objection just below it. {first}"
        )

    def _crossing_in_words(self) -> str:
        reaches = f"reaches {self.threshold:g} ms"
        low, high = map(self.amount, self.conc_range)
        if self._crossing == 0:
            return f"The upper limit already {reaches} at the lowest concentration observed, {low}."
        if self.model.curved and self._crossing > self.conc_range[1]:
            return (
                f"The curve's upper limit is below {self.threshold:g} ms up to the highest "
                f"concentration observed, {high}. The data cannot show that it levels off beyond."
            )
        if np.isinf(self._crossing):
            return f"The upper limit never {reaches}."
        bent = ", allowing for the effect's upward bend" * self.model.bends_up
        where = self.amount(self._crossing) + self._with_metabolite(None)
        text = f"The upper limit {reaches} at a concentration of {where}{bent}."
        wide = _why_so_wide(self.model.effect(self._crossing))
        return " ".join(filter(None, [text, self._extrapolation(self._crossing), wide]))

    def amount(self, conc: float) -> str:
        """A concentration with its unit.

        conc: the number.

        >>> analysis.amount(1.5)
        """
        return f"{number(conc)} {self.unit}".strip()

    def summary(self) -> Summary:
        """The slope or ED50, the effect at each dose and the verdict."""
        verdict = self.verdict()
        title = (
            f"Concentration-QTc analysis of {self.drug}: {len(self.data):,} time points from "
            f"{self.data['id'].nunique():,} subjects"
        )
        effects = self.effects().drop(columns="extrapolated").rename(columns={"conc": "cmax"})
        closing = [self.threshold_statement()]
        if other := self.model.other:
            e = other.effect(verdict.conc, self._worst["treatment"])
            closing.append(
                f"This is {self.model.name}. At {self.amount(verdict.conc)}, {other.name} gives "
                f"{in_words(e.estimate, e.conf_low, e.conf_high, self.confidence_level)}."
            )
        opening = repr(self.ed50() if self.model.curved else self.slope())
        opening += f"\n{self.fit.boundary_note}" * (self.model.curved and self.fit.singular)
        return Summary(title, (opening, effects, verdict.headline, *verdict.lines, *closing))

    def _objections(self, conc: float, treatment: str | None = None) -> list[str]:
        """To the effect at a concentration, as `model.effect` reads it."""
        return [
            *self.objections.to_line(conc, treatment),
            *self.objections.to_mixture(conc, treatment),
            *self.objections.to_reading(conc, treatment),
            *self.objections.to_shape(conc, treatment),
            *of_control(self.assay_sensitivity, shown=False),
        ]

    def _with_metabolite(self, treatment: str | None) -> str:
        mixtures = self.model.mixtures
        return f", with the metabolite as on {mixtures.source(treatment)}" if mixtures else ""

    def _one_concentration(self, conc: float | None) -> float:
        values = _concentrations(self.cmax.max() if conc is None else conc)
        if values.size != 1:
            raise TutorlibError("Give one concentration here, or several to effects().")
        return float(values[0])

    def _extrapolation(self, conc: float, treatment: str | None = None) -> str:
        """How the effect at a concentration goes beyond the data; empty if it does not."""
        low, high = self.conc_range
        if conc < self.model.lowest or conc > high:
            side, end = ("below the lowest", low) if conc < low else ("above the highest", high)
            beside = " with an ECG" + " and the metabolite" * bool(self.model.mixtures)
            fitted = beside * bool(self.rows["conc"].max() > high)
            return (
                f"This extrapolates: {self.amount(conc)} is {side} concentration observed{fitted}, "
                f"{self.amount(end)}."
            )
        metabolite = self.model.mixture(conc, treatment).get("metabolite", 0)
        if metabolite and metabolite > 1.001 * (highest := self.data["metabolite"].max()):
            return (
                f"This extrapolates: it takes the metabolite to {number(metabolite)}, and its "
                f"highest concentration in the fit is {number(highest)}."
            )
        return ""

    @cached_property
    def _worst(self) -> pd.Series:
        """The effect at the Cmax whose upper limit is highest."""
        return _effects(self.model, None).sort_values("conf_high").iloc[-1]

    @cached_property
    def _crossing(self) -> float:
        return self.model.crossing(self.threshold)

    @property
    def _below(self) -> float:
        """A concentration just under the crossing or, if there is none, far beyond the data."""
        return 0.99 * min(self._crossing, (1 if self.model.curved else 100) * self.conc_range[1])

    @cached_property
    def _objections_below(self) -> list[str]:
        return self._objections(self._below) if self._crossing > 0 else []


def _why_so_wide(effect: Estimate) -> str:
    return (
        f"The interval is so wide because its degrees of freedom are only {effect.df:.2g}: too few "
        "subjects reach this exposure to show how the effect varies between them."
    ) * bool(effect.df < FEWEST_DF)


def _warn(message: str) -> None:
    # With no file name in it, the warning reads the same in every notebook.
    warnings.warn_explicit(message, UserWarning, "tutorlib", 0)


def _effects(model: EffectModel, conc: ArrayLike | None) -> Table:
    if conc is None:
        table = model.cmax.rename("conc").reset_index()
        estimates = [model.effect(each, str(name)) for name, each in model.cmax.items()]
    else:
        table = pd.DataFrame({"conc": _concentrations(conc)})
        estimates = [model.effect(each) for each in table["conc"]]
    return Table(table.assign(**{key: [getattr(e, key) for e in estimates] for key in INTERVAL}))


def _concentrations(conc: ArrayLike) -> np.ndarray:
    values = finite_numbers("conc", conc).ravel()
    if (values < 0).any():
        raise TutorlibError(f"A concentration cannot be negative, but conc is {conc!r}.")
    return values
