"""The reports of a QT study: by concentration, and by time point."""

from numpy.typing import ArrayLike

from tutorlib.fits.inference import METHOD_NAMES
from tutorlib.plots import qtc as plots
from tutorlib.plots.display import figure
from tutorlib.plots.marks import rule
from tutorlib.qtc.analysis import ConcentrationQtc
from tutorlib.qtc.by_time import QtcByTime
from tutorlib.qtc.record import moment
from tutorlib.reports.page import Page, ed50_in_words, interval_headers
from tutorlib.reports.wording import for_readers


def qtc_report(
    analysis: ConcentrationQtc, title: str | None, *, at: ArrayLike | None = None
) -> Page:
    """`at`: further concentrations at which to give the effect."""
    page = Page(title or f"Concentration-QTc analysis: {analysis.drug}")
    verdict = analysis.verdict()
    asked = [] if at is None else sorted(analysis.effects(at)["conc"])
    failed = [each for each in map(analysis.verdict, asked) if not each.excluded]
    headline, reasons = verdict.headline, [verdict.reason]
    if verdict.excluded and failed:  # a pass at Cmax must not hide a failure at a higher exposure
        headline = f"{headline[:-1]} at Cmax, but not at {failed[0].where}."
        reasons += [line for line in failed[0].lines if line not in verdict.lines]
    page.conclusion(
        headline,
        [*reasons, *verdict.lines[1:], analysis.threshold_statement()],
        "ok" if verdict.excluded and not failed and not verdict.cautions else "look",
    )
    _effect(page, analysis, at)
    page.heading("Data")
    page.paragraph(
        f"A {analysis.design} study. Any counts of ECGs cover every treatment in the data."
    )
    page.bullets(analysis.notes)
    _model(page, analysis)
    _checks(page, analysis)
    return page


def by_time_report(analysis: QtcByTime, title: str | None) -> Page:
    page = Page(title or f"By-time-point analysis: {analysis.selection.drug}")
    verdict, level, record = (
        analysis.verdict(),
        analysis.confidence_level,
        analysis.selection.record,
    )
    status = "ok" if verdict.excluded and not verdict.cautions else "look"
    page.conclusion(verdict.headline, verdict.lines, status)
    page.heading("Effect on QTc")
    axes = plots.qtc_time_course(analysis)
    rule(axes, y=analysis.threshold, role="threshold")
    page.figure(axes, f"Mean placebo-corrected change in QTc, with {level * 100:g}% intervals.")
    limits = dict(zip(("ddqtc", "ddqtc_low", "ddqtc_high"), _limits(level).values(), strict=True))
    is_paired = analysis.course["treatment"].isin(analysis.selection.paired)
    method = " or ".join(is_paired.map({True: "paired t", False: "Welch's"}).unique())
    course = analysis.time_course()
    if course["time"].max() > 24:
        course["when"] = course.pop("time").map(moment)
    page.table(
        course,
        f"The effect at each time, with {method} intervals.",
        {"treatment": "Treatment", "time": "Time (h)", "when": "Time", "n": "Subjects", **limits},
    )
    page.heading("Data")
    page.paragraph("Any counts cover every treatment in the data.")
    page.bullets([*record.notes, *record.left_out])
    if analysis.course["ddhr"].notna().any():
        page.heading("Heart rate")
        page.figure(plots.qtc_heart_rate(analysis), "Mean placebo-corrected change in heart rate.")
    page.heading("Extreme values")
    _outliers(page, analysis)
    return page


def _limits(level: float) -> dict[str, str]:
    headers = interval_headers(level, "Effect (ms)")
    return {name: headers[name] for name in ("estimate", "conf_low", "conf_high")}


def _outliers(page: Page, analysis: ConcentrationQtc | QtcByTime) -> None:
    outliers = analysis.outliers()
    headers = {
        name: name.capitalize().replace("Dqtc", "Rise").replace("Qtc", "QTc") for name in outliers
    }
    page.table(outliers, "Subjects who pass each limit (ms) at any time after dosing.", headers)


def _effect(page: Page, analysis: ConcentrationQtc, at: ArrayLike | None) -> None:
    page.heading("Effect on QTc")
    page.figure(
        plots.qtc_effect(analysis),
        "The model's placebo-corrected change in QTc against concentration. Black bars mark its "
        "interval at each dose's geometric-mean Cmax.",
    )
    headers = {
        "treatment": "Treatment",
        "conc": "Concentration" + f" ({analysis.unit})" * bool(analysis.unit),
        **interval_headers(analysis.confidence_level, "Effect (ms)"),
        "excluded": f"{analysis.threshold:g} ms excluded",
    }
    effects = analysis.effects()
    page.table(effects, "The effect at each dose's geometric-mean Cmax.", headers)
    if analysis.model.mixtures:
        amounts = {name: name.capitalize() for name in ("treatment", "parent", "metabolite")}
        page.table(effects, "The concentrations at which each of those effects is read.", amounts)
    if at is not None:
        headers["extrapolated"] = "Extrapolated"
        page.table(analysis.effects(at), "The effect at the concentrations asked for.", headers)
    if analysis.model.other:
        plain = "The other" if analysis.model.curved else "The white paper's"
        page.table(
            analysis.both_models(),
            f"Both models. The verdict is from {analysis.model.name}. {plain} has no "
            "period effect. Where most subjects have several periods, that tends to make its "
            "intervals too narrow at low concentrations.",
            {"period_effect": "Period effect", **headers},
        )


def _model(page: Page, analysis: ConcentrationQtc) -> None:
    fit, level = analysis.fit, analysis.confidence_level
    page.heading("Model")
    facts = {
        "Formula": fit.model.formula,
        "Effect": "The coefficient of active, plus that of conc times the concentration.",
        "Estimation": f"REML, with {level * 100:g}% {METHOD_NAMES[analysis.method]} intervals.",
    }
    caption = "Fixed effects, in ms."
    if analysis.model.curved:
        facts["Effect"] = (
            "The coefficient of active, plus that of emax(conc) times conc / (ED50 + conc)."
        )
        facts["Estimation"] += " ED50 is by maximum likelihood, and they count it as estimated."
        facts["ED50"] = ed50_in_words(analysis.ed50(), analysis.unit)
        caption = "Fixed effects: in ms, but for log_ed50. See ED50 above for its own interval."
    if analysis.model.mixtures:
        facts["Effect"] += (
            " The metabolite adds its own term, in each dose's proportion to the parent. At any"
            " other concentration, or if it was not measured on a dose's last day, it is in the"
            " least favourable of those proportions."
        )
    if fit.singular:
        facts["Boundary"] = for_readers(fit.boundary_note)
    page.facts(facts)
    headers = {"term": "Term", **interval_headers(level)}
    page.table(fit.tidy(analysis.method, level), caption, headers)
    page.variation(fit, level)


def _checks(page: Page, analysis: ConcentrationQtc) -> None:
    checks, level = analysis.checks().set_index("check"), analysis.confidence_level
    page.heading("Checks")
    page.paragraph(
        "Each check applies a rule of thumb. One marked “look” needs judgement, and one marked "
        "“ok” does not prove that the assumption holds."
    )

    def begin(name: str, heading: str) -> bool:
        page.heading(heading, checks["status"][name])
        page.paragraph(checks["finding"][name])
        return checks["status"][name] != "not checked"

    if begin("heart rate", "Does the drug change heart rate?"):
        page.figure(
            plots.qtc_heart_rate(analysis),
            f"Mean placebo-corrected change in heart rate, with {level * 100:g}% intervals.",
        )
    if begin("correction", "Is QTc free of heart rate?"):
        page.figure(
            plots.qtc_corrections(analysis),
            "QT on placebo against RR under each correction, with the within-subject slope. The "
            "analysis uses the one on the right. These slopes include the time of day and RR's "
            "scatter between replicates, which the check allows for.",
        )
    if begin("hysteresis", "Does the effect lag behind the concentration?"):
        _, axes = figure(2, 1, size=(5.4, 4.8), sharex=True)
        plots.qtc_concentrations(analysis, axes[0]).set_xlabel("")
        plots.qtc_time_course(analysis, axes[1])
        axes[1].get_legend().remove()
        page.figure(axes, f"Mean concentration and mean effect, with {level * 100:g}% intervals.")
        page.figure(
            plots.qtc_hysteresis(analysis),
            "Mean effect against mean concentration, in time order. A lag makes an anticlockwise "
            "loop.",
        )
    if analysis.model.curved:
        begin("shape", "Does the Emax curve fit?")
    else:
        begin("linearity", "Is the relation a straight line?")
    page.figure(
        plots.qtc_deciles(analysis),
        "Changes in QTc on drug, less what the model expects on placebo (grey), and their means in "
        "each tenth of the concentrations (black).",
    )
    begin("residuals", "Do the residuals look like noise?")
    page.figure(
        plots.qtc_residuals(analysis),
        "Residuals against concentration, time and baseline, with their means on drug in blue, and "
        "against normal quantiles.",
    )
    begin("outliers", "Does any subject have an extreme QTc?")
    _outliers(page, analysis)
    page.figure(plots.qtc_outliers(analysis), "Each subject's highest values, and those limits.")
    if begin("within and between", "Do the slopes within and between subjects agree?"):
        page.figure(
            plots.qtc_within_between(analysis),
            "Slopes of the placebo-corrected change, with 95% intervals.",
        )
