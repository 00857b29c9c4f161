"""The report of a logistic exposure-response fit."""

from collections.abc import Mapping
from functools import partial
from math import isnan
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from tutorlib import plots
from tutorlib.errors import ConvergenceError
from tutorlib.fits.logistic import LogisticFit
from tutorlib.numerics.logistic.separation import is_separated
from tutorlib.plots.text import ratio_with_interval
from tutorlib.reports.binary import ASSOCIATION, Scenario
from tutorlib.reports.page import Page
from tutorlib.reports.participants import Subject, repeated_ids
from tutorlib.results import count, number, with_interval

RESAMPLES, MOST_ROWS_TO_RESAMPLE = 200, 20_000
EVENTS_PER_COEFFICIENT = 10
MEASURES = {"auc": "AUC", "brier": "Brier score", "intercept": "Intercept", "slope": "Slope"}


def logistic_report(
    fit: LogisticFit,
    title: str | None,
    *,
    endpoint: str | None = None,
    window: str | None = None,
    unit: str = "",
    exposure: str | None = None,
    at: ArrayLike | None = None,
    held: Mapping[str, Any] | None = None,
    new_data: pd.DataFrame | None = None,
    subject: Subject = None,
) -> Page:
    setting = Scenario.of(fit, exposure, unit, at, held)
    page = Page(title or "Logistic exposure-response analysis")
    # A curve can put a probability at 0 or 1, where Wald's interval says nothing.
    method = "profile" if fit.model.codings.formula.curve else fit.methods[0]
    p, differences = setting.averages(method, "profile")
    is_profiled = fit.model.codings.formula.curve and fit.model.link == "logit"
    ratios = setting.against_reference(
        partial(fit.odds_ratio, method="profile" if is_profiled else None)
    )
    separated = fit.firth and is_separated(fit.design.X, fit.design.y, fit.design.trials)
    difference, ratio = with_interval(differences.iloc[-1]), ratio_with_interval(ratios.iloc[-1])
    whose = "median patient's " if setting.averaged else ""
    contrasts = (
        f"With 95% intervals, the difference in probability is {difference} and the {whose}odds "
        f"ratio is {ratio}."
    )
    cautions = _cautions(fit, separated)
    size = f"{count(fit.n_trials, 'outcome')}, each taken to come from a different participant."
    if repeats := repeated_ids(fit, subject):
        size = f"{count(fit.n_trials, 'outcome')}, in {repeats}."
        cautions.append(
            f"The data have {repeats}, but this model takes every outcome to be independent. Its "
            "intervals may be far too narrow: fit a model with random effects."
        )
    setting.conclude(page, "average" if setting.averaged else "fitted", p, [contrasts], cautions)
    setting.study(page, endpoint, window, size)
    curves = "The fitted curve and its 95% Wald band"
    if setting.averaged:
        curves = "The study's average curve with its 95% Wald band, and the median patient's"
    setting.curve(
        page,
        f"{curves}, over the observed proportions and their Wilson intervals. Labels give "
        "responses over outcomes.",
    )
    intervals = (
        "and contrasts with the first row (95% intervals; those of the differences are "
        "profile-likelihood intervals)."
    )
    if is_profiled:
        intervals = "and contrasts with the first row (95% profile-likelihood intervals)."
    if setting.averaged:
        caption = f"The study's average: the probability if everyone had each exposure, {intervals}"
        setting.estimates(page, caption, probability=p, difference=differences)
        setting.estimates(
            page,
            f"The median patient, who has {setting.values(setting.held)} (95% intervals).",
            probability=fit.predict(setting.grid, method=method),
            odds_ratio=ratios,
        )
    else:
        caption = f"Fitted probabilities, {intervals}"
        setting.estimates(page, caption, probability=p, difference=differences, odds_ratio=ratios)
    separation = "Present: the ordinary estimates are infinite." if separated else "None."
    estimation = "Firth's penalised likelihood" if fit.firth else "Maximum likelihood"
    setting.model(page, {"Estimation": f"{estimation}. It converged.", "Separation": separation})
    _calibration(page, fit, new_data)
    page.heading("Checks")
    _, axes = plots.figure(1, 2, size=(6.4, 2.8))
    plots.binned_residuals(fit, axes[0], x=setting.exposure)
    plots.influence(fit, axes[1])
    page.figure(
        axes,
        "Left: observed less fitted proportions, which should mostly lie within their limits, with "
        "no pattern. Right: the rows that move the coefficients most, numbered from 0.",
    )
    page.heading("Limits")
    page.paragraph(ASSOCIATION)
    return page


def _cautions(fit: LogisticFit, separated: bool) -> list[str]:
    cautions = []
    if separated:
        cautions.append(
            "The outcomes are separated. The estimates are finite only because of Firth's penalty, "
            "and the data put no limit on one side of the effect."
        )
    rarer, slopes = min(fit.n_events, fit.n_trials - fit.n_events), fit.n_parameters - 1
    what = "further parameter" if fit.model.codings.formula.curve else "slope"
    if rarer < EVENTS_PER_COEFFICIENT * slopes:
        cautions.append(
            f"The rarer outcome occurs {count(rarer, 'time')}, for {count(slopes, what)}. With "
            "so few, the estimates are unstable."
        )
    return cautions


def _calibration(page: Page, fit: LogisticFit, new_data: pd.DataFrame | None) -> None:
    page.heading("Calibration")
    found = fit.calibration(new_data)
    where = (
        "the rows that made the fit, which flatter it"
        if found.in_sample
        else f"{count(int(found.trials.sum()), 'new participant')}"
    )
    line = (
        f"the calibration intercept is {with_interval(found.intercept)} and the slope is "
        f"{with_interval(found.slope)}; 0 and 1 are ideal"
    )
    if isnan(found.slope.estimate):
        line = "there is no calibration line: the predictions are equal, or separate the outcomes"
    page.paragraph(
        f"In {where}, {line}. The AUC is {number(found.auc, 3)} and the Brier score is "
        f"{number(found.brier, 3)}."
    )
    page.figure(plots.calibration(found), "Observed proportions against predicted probabilities.")
    if fit.n_rows > MOST_ROWS_TO_RESAMPLE:
        page.paragraph(f"With over {MOST_ROWS_TO_RESAMPLE:,} rows, optimism is not estimated here.")
        return
    try:
        optimism = fit.validate(RESAMPLES, rng=0)
    except ConvergenceError as error:
        page.paragraph(str(error))
        return
    page.table(
        optimism.rename(index=MEASURES).reset_index().round(4),
        f"What to expect in new participants, from the bootstrap. {optimism.attrs['note']}",
        {"measure": "Measure", "apparent": "In these rows", "corrected": "Corrected"},
    )
