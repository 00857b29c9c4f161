"""The report of a binary mixed fit."""

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from tutorlib import plots
from tutorlib.fits.binary_mixed import BinaryMixedFit
from tutorlib.plots.text import ratio_with_interval
from tutorlib.reports.binary import ASSOCIATION, Scenario
from tutorlib.reports.page import Page
from tutorlib.results import count, with_interval

FEW_SUBJECTS = 15


def binary_mixed_report(
    fit: BinaryMixedFit,
    title: str | None,
    *,
    endpoint: str | None = None,
    window: str | None = None,
    unit: str = "",
    exposure: str | None = None,
    at: ArrayLike | None = None,
    held: Mapping[str, Any] | None = None,
) -> Page:
    setting = Scenario.of(fit, exposure, unit, at, held)
    page = Page(title or "Dose-response with random effects")
    population, differences = setting.averages("wald", "wald")
    ratios = setting.against_reference(fit.odds_ratio)
    contrasts = (
        f"With 95% intervals, that difference is {with_interval(differences.iloc[-1])}. For the "
        f"typical subject, the odds ratio is {ratio_with_interval(ratios.iloc[-1])}."
    )
    setting.conclude(page, "population's", population, [contrasts], _cautions(fit))
    size = f"{count(fit.n_subjects, 'subject')} with {count(fit.n_trials, 'outcome')}."
    if occasions := fit.design.nesting.occasions:
        size += (
            f" Here a subject is a value of {fit.model.group}. Inside them are "
            f"{occasions.count:,} occasions, the values of {fit.model.inner_group}, each "
            "with an intercept of its own. The population's figures average over those too."
        )
    setting.study(page, endpoint, window, size)
    setting.curve(
        page,
        "The population's curve with its 95% band, and the typical subject's. The observed "
        "proportions estimate the former; their intervals allow for repeated outcomes.",
    )
    setting.estimates(
        page,
        "The population: the average over subjects, and its change from the first row (95% "
        "intervals).",
        probability=population,
        difference=differences,
    )
    covariates = f", with {setting.values(setting.held)}" if setting.held else ""
    setting.estimates(
        page,
        f"The typical subject, whose random effects are zero{covariates} (95% intervals).",
        probability=fit.typical(setting.grid),
        odds_ratio=ratios,
    )
    rule = f"adaptive quadrature ({fit.nodes} nodes for each random effect)"
    rule = "the Laplace approximation" if fit.nodes == 1 else rule
    setting.model(page, {"Estimation": f"Maximum likelihood, by {rule}. It converged."})
    page.variation(fit, 0.95)
    page.heading("Checks")
    page.figure(
        plots.diagnostics(fit, x=setting.exposure).axes[0],
        "The observed proportions should follow the population's curve. Among the subjects' "
        "effects, look for one that lies far from the rest.",
    )
    page.figure(plots.influence(fit), "The subjects that move the coefficients most.")
    page.heading("Limits")
    page.paragraph(f"{ASSOCIATION} It takes the random effects to be normal.")
    return page


def _cautions(fit: BinaryMixedFit) -> list[str]:
    cautions = []
    if fit.n_subjects < FEW_SUBJECTS:
        cautions.append(f"With {fit.n_subjects} subjects, these intervals may be too narrow.")
    if len(fit.model.sd) == 1 and fit.model.random_terms[0] == "Intercept":
        what = "Emax" if fit.model.codings.formula.curve else "slope"
        cautions.append(
            f"Every subject is given the same {what}. If they differ, these intervals are too "
            f"narrow. Compare a fit with a random {what}, if the design can show one."
        )
    return cautions
