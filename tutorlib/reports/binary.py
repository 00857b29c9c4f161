"""What the reports of the two binary fits share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tutorlib.checks import finite_numbers
from tutorlib.errors import TutorlibError
from tutorlib.fits.binary_mixed import BinaryMixedFit
from tutorlib.fits.exposure_groups import (
    MOST_DOSE_LEVELS,
    curve_variables,
    exposure_groups,
    exposure_name,
    held_values,
    is_categorical,
)
from tutorlib.fits.fitted_curve import CURVE_TABLE_NOTE
from tutorlib.fits.inference import METHOD_NAMES
from tutorlib.fits.logistic import LogisticFit
from tutorlib.plots.exposure_response import exposure_response
from tutorlib.plots.text import ratio_with_interval
from tutorlib.reports.page import Page, ed50_in_words, interval_headers
from tutorlib.results import Estimate, count, with_interval, with_unit

NOT_STATED = "Not stated."
ASSOCIATION = (
    "The model describes an association. It shows that exposure causes the response only if the "
    "study's design supports that. It says nothing reliable beyond the exposures observed."
)


@dataclass(frozen=True)
class Scenario:
    """A fit, with the exposures at which to report it and the values of its other predictors."""

    fit: LogisticFit | BinaryMixedFit
    exposure: str
    unit: str
    at: np.ndarray
    held: dict[str, Any]  # every other predictor: as the caller chose, or the median patient's
    averaged: tuple[str, ...]  # those that the caller left free
    groups: pd.DataFrame

    @classmethod
    def of(
        cls,
        fit: LogisticFit | BinaryMixedFit,
        exposure: str | None,
        unit: str,
        at: ArrayLike | None,
        held: Mapping[str, Any] | None,
    ) -> "Scenario":
        name = exposure_name(fit, exposure)
        # Nobody said that this exposure is a drug, so zero is not called placebo.
        groups = exposure_groups(fit, name).replace({"group": {"Placebo": "0"}})
        if at is None:
            is_exact = is_categorical(fit, name) or fit.data[name].nunique() <= MOST_DOSE_LEVELS
            rounded = [float(f"{value:.3g}") for value in groups["median"]]
            at = groups["median"] if is_exact or len(set(rounded)) < len(rounded) else rounded
        values = finite_numbers("at", at).ravel()
        if len(values) == 1:  # compared with the lowest exposure, or else the highest with it
            low, high = groups["lowest"].min(), groups["highest"].max()
            values = np.array([low, high if values[0] == low else values[0]])
        if len(values) < 2:
            raise TutorlibError("at= needs an exposure, or several with the reference first.")
        others = held_values(fit, name, held)
        averaged = tuple(each for each in others if each not in (held or {}))
        return cls(fit, name, unit, values, others, averaged, groups)

    @property
    def heading(self) -> str:
        return with_unit(self.exposure, self.unit)

    @property
    def grid(self) -> pd.DataFrame:
        return pd.DataFrame({self.exposure: self.at, **self.held})

    @property
    def chosen(self) -> dict[str, Any]:
        return {name: value for name, value in self.held.items() if name not in self.averaged}

    @property
    def extrapolated(self) -> np.ndarray:
        return (self.at < self.groups["lowest"].min()) | (self.at > self.groups["highest"].max())

    @property
    def adjustment(self) -> str:
        if not self.held:
            return "Unadjusted: the model has no other predictor."
        chosen = self.values(self.chosen)
        adjusted = f"Adjusted for {', '.join(self.held)}."
        if not self.averaged:
            return f"{adjusted} Curves and contrasts are at {chosen}."
        return (
            f"{adjusted} Probabilities and their differences are averages over the study's own "
            f"{', '.join(self.averaged)}{f', at {chosen}' * bool(chosen)}, unless they are marked "
            f"as the {self.one_person}'s."
        )

    @property
    def one_person(self) -> str:
        return "typical subject" if self.fit.model.is_mixed else "median patient"

    def values(self, names: Iterable[str]) -> str:
        shown = {name: f"{v:g}" if isinstance(v, float) else v for name, v in self.held.items()}
        return ", ".join(f"{name} = {shown[name]}" for name in names)

    def averages(self, method: str, of_differences: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The average probability at each exposure, and its differences from the first."""
        fit = self.fit

        def difference(pair: dict[str, Any]) -> Estimate:
            where = {self.exposure: pair[self.exposure], **self.chosen}
            return fit._average_difference(fit._pair(where), of_differences, 0.95)

        at = fit._at(self.grid.drop(columns=list(self.averaged)))
        return fit._averages(at, method, 0.95), self.against_reference(difference)

    def amount(self, value: float) -> str:
        return f"{value:g} {self.unit}".strip()

    def against_reference(self, contrast: Callable[..., Estimate]) -> pd.DataFrame:
        """A row for each exposure after the first, compared with the first."""
        rows = [contrast({self.exposure: (self.at[0], x), **self.held}) for x in self.at[1:]]
        return pd.DataFrame(map(asdict, rows))

    def conclude(
        self, page: Page, whose: str, p: pd.DataFrame, lines: list[str], cautions: list[str]
    ) -> None:
        cautions = [self.fit.boundary_note] * self.fit.singular + cautions
        if self.extrapolated[[0, -1]].any():
            cautions = [*cautions, "This comparison extrapolates beyond the observed exposures."]
        headline = (
            f"The {whose} probability of response is {p['estimate'].iloc[0]:.1%} at "
            f"{self.exposure} = {self.amount(self.at[0])}, and {p['estimate'].iloc[-1]:.1%} at "
            f"{self.amount(self.at[-1])}."
        )
        page.conclusion(headline, [*lines, self.adjustment, *cautions], "look" if cautions else "")

    def study(self, page: Page, endpoint: str | None, window: str | None, size: str) -> None:
        fit, event = self.fit, self.fit.design.event
        coding = f"{fit.model.outcome} = {event}" if event else f"counted in {fit.model.outcome}"
        low, high = self.groups["lowest"].min(), self.groups["highest"].max()
        page.heading("Study")
        page.facts(
            {
                **({"File": fit.data.attrs["file"]} if "file" in fit.data.attrs else {}),
                "Endpoint": endpoint or NOT_STATED,
                "Assessment window": window or NOT_STATED,
                "Exposure": f"{self.exposure}, observed from {low:g} to {self.amount(high)}.",
                "Unit": self.unit or NOT_STATED,
                "Size": size,
                "Events": f"{fit.n_events:,} ({coding}).",
                "Left out": f"{count(fit.n_dropped, 'row')} with a missing value.",
            }
        )
        if notes := fit.data.attrs.get("notes"):
            page.bullets(notes)

    def curve(self, page: Page, caption: str) -> None:
        page.heading("Exposure and response")
        ax = exposure_response(self.fit, self.exposure, unit=self.unit, held=self.chosen)
        page.figure(ax, caption + (" The proportions are not adjusted." if self.held else ""))
        headers = {"group": "Group", "lowest": "From", "median": "Median", "highest": "To"}
        if (self.groups["lowest"] == self.groups["highest"]).all():
            headers = {"group": self.heading}
        headers |= {"events": "Events", "n": "Of", "observed": "Proportion"}
        page.table(
            self.groups, f"Observed responses by {self.heading}.", headers | interval_headers(0.95)
        )

    def estimates(self, page: Page, caption: str, **tables: pd.DataFrame) -> None:
        """A table of estimates with their intervals. Shorter ones begin after the reference."""
        columns: dict[str, Any] = {"exposure": [f"{value:g}" for value in self.at]}
        for name, table in tables.items():
            as_text = ratio_with_interval if name == "odds_ratio" else with_interval
            cells = list(map(as_text, table.itertuples()))
            columns[name.replace("_", " ").capitalize()] = [
                *["reference"][: len(self.at) - len(cells)],
                *cells,
            ]
        if self.extrapolated.any():
            columns["Extrapolated"] = self.extrapolated
        headers = {name: name for name in columns} | {"exposure": self.heading}
        page.table(pd.DataFrame(columns), caption, headers)

    def model(self, page: Page, facts: dict[str, str]) -> None:
        fit = self.fit
        terms = [
            term
            for product in fit.model.codings.fixed.products
            if any(self.exposure in factor.part.variables for factor, _ in product.factors)
            for term in product.names(quote=False)
        ]
        scale = "log-odds" if fit.model.link == "logit" else "probit"
        caption = (
            f"Coefficients on the {scale} scale, with {METHOD_NAMES[fit.methods[0]]} intervals."
        )
        if curve_variables(fit):
            under = fit.model.codings.exposure.text
            whose = "the typical subject's" if fit.model.is_mixed else "the"
            found = fit.ed50()
            ed50 = ed50_in_words(found, self.unit * (under.strip("`") == self.exposure))
            meaning = f"At this {under}, {whose} curve is at half its height on the {scale} scale."
            is_finite = 0 < found.estimate < float("inf")
            facts = {"ED50": f"{ed50} {meaning}" if is_finite else ed50, **facts}
            caption += f" {CURVE_TABLE_NOTE}"
        page.heading("Model")
        page.facts(
            {
                "Formula": f"{fit.model.formula}, with a {fit.model.link} link",
                "Exposure enters as": ", ".join(terms)
                + (", untransformed" * (terms == [self.exposure])),
                "Adjustment": self.adjustment,
                **facts,
                "Fit": f"Log-likelihood {fit.loglik:.2f}, AIC {fit.aic:.2f}.",
            }
        )
        page.table(fit.tidy(), caption, {"term": "Term", **interval_headers(0.95)})
