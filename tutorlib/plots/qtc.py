"""The figures of a concentration-QTc analysis. Each takes the analysis, and returns its axes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from tutorlib.errors import TutorlibError, suggest
from tutorlib.plots.display import axes_or_new, figure, given_axes
from tutorlib.plots.fit_data import normal_plot, steep_grid
from tutorlib.plots.marks import band, curve, intervals, label, points, rule
from tutorlib.plots.style import colour
from tutorlib.plots.text import legend_above, literal
from tutorlib.qtc.analysis import ConcentrationQtc
from tutorlib.qtc.assumptions import HEART_RATE_LIMIT, LARGE_RESIDUAL
from tutorlib.qtc.by_time import QtcByTime
from tutorlib.qtc.outliers import OUTLIERS
from tutorlib.results import with_unit

TimeCourse = ConcentrationQtc | QtcByTime

NAME_LETTERS = 52  # of a dose's name, that fit across a figure
MOST_MS = 100  # beyond the estimates: a wider interval runs off the figure
EFFECT = "Placebo-corrected ΔQTc (ms)"
TIME = "Time after dose (h)"
_DOSE_ROLES = ("fit", "highlight", "subject", "alternative", "third_subject", "population")
_DOSE_MARKERS = "os^Dv"


def _check(analysis: object, by_time: bool = False) -> None:
    if not isinstance(analysis, TimeCourse if by_time else ConcentrationQtc):
        makers = "tl.concentration_qtc" + " or tl.qtc_by_time" * by_time
        raise TutorlibError(
            f"This figure needs the result of {makers}, not {type(analysis).__name__}."
        )


def _conc_label(analysis: ConcentrationQtc, name: str = "Concentration") -> str:
    return literal(with_unit(name, analysis.unit))


def _effects(analysis: ConcentrationQtc, grid: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(vars(analysis.model.effect(each)) for each in grid).assign(conc=grid)


def _model_line(ax: Axes, analysis: ConcentrationQtc, up_to: float) -> None:
    """The fitted effect and its interval, dashed where it extrapolates."""
    highest = min(analysis.conc_range[1], up_to)
    grid = np.linspace(0, highest, 25)
    if analysis.model.curved:
        grid = steep_grid(analysis.model.lowest, highest, 40)
    line = _effects(analysis, grid)
    band(ax, line["conc"], line["conf_low"], line["conf_high"], "population")
    name = "Emax model" if analysis.model.curved else "Model"
    name += f", {analysis.confidence_level * 100:g}% interval"
    curve(ax, line["conc"], line["estimate"], "population", label=name)
    if up_to > highest:
        line = _effects(analysis, np.linspace(highest, up_to, 10))
        band(ax, line["conc"], line["conf_low"], line["conf_high"], "population", alpha=0.08)
        curve(ax, line["conc"], line["estimate"], "population", linestyle=":", label="Extrapolated")
    rule(ax, y=0)
    ax.set(xlabel=_conc_label(analysis), ylabel=EFFECT)


def _keep_in_view(ax: Axes, estimates: pd.Series | np.ndarray) -> None:
    ax.set_ylim(*np.clip(ax.get_ylim(), estimates.min() - MOST_MS, estimates.max() + MOST_MS))


def qtc_effect(
    analysis: ConcentrationQtc, ax: Axes | None = None, *, conc: float | None = None
) -> Axes:
    """The decision: the effect at each dose's Cmax, or at `conc`, against the threshold."""
    _check(analysis)
    ax, marked = axes_or_new(ax), analysis.effects(conc)
    _model_line(ax, analysis, max(analysis.conc_range[1], 1.05 * marked["conc"].max()))
    rule(ax, y=analysis.threshold, role="threshold")
    label(
        ax,
        1,
        analysis.threshold,
        f"{analysis.threshold:g} ms",
        "threshold",
        "right",
        xycoords=ax.get_yaxis_transform(),
    )
    intervals(ax, marked["conc"], marked["estimate"], marked["conf_low"], marked["conf_high"])
    free_up_to = np.inf  # low doses crowd together, so the highest get the room for names
    for row in marked.sort_values("conc", ascending=False).itertuples():
        name = f"Cmax\n{row.treatment}" if conc is None else analysis.amount(row.conc)
        half_width = max(map(len, name.splitlines())) * np.ptp(ax.get_xlim()) / NAME_LETTERS / 2
        if row.conc + half_width < free_up_to:
            height = min(row.conf_high, row.estimate + 0.7 * MOST_MS)
            label(ax, row.conc, height, literal(name), fontsize=8.5)
            free_up_to = row.conc - half_width
    ax.margins(y=0.12)
    _keep_in_view(ax, np.r_[0, marked["estimate"]])
    legend_above(ax)
    return ax


def qtc_deciles(analysis: ConcentrationQtc, ax: Axes | None = None) -> Axes:
    """The fitted line or curve over the mean effect in each tenth of the concentrations."""
    _check(analysis)
    ax, observed = axes_or_new(ax), analysis.observed()
    observed, bins = observed[observed["active"] == 1], analysis.deciles().iloc[1:]
    points(ax, observed["conc"], observed["effect"], "others", alpha=0.6, s=7)
    _model_line(ax, analysis, analysis.conc_range[1])
    intervals(ax, bins["conc"], bins["estimate"], bins["conf_low"], bins["conf_high"])
    ax.collections[-1].set_label("Decile means")
    _keep_in_view(ax, observed["effect"])
    legend_above(ax)
    return ax


def _doses(analysis: TimeCourse) -> list[tuple[pd.DataFrame, str, dict[str, Any]]]:
    """Each dose's time course, colour role and line options. The highest dose is blue."""
    groups = list(analysis.time_course().groupby("treatment", sort=False))
    return [
        (
            course,
            _DOSE_ROLES[(len(groups) - 1 - k) % len(_DOSE_ROLES)],
            {
                "label": literal(str(name)),
                "marker": _DOSE_MARKERS[(len(groups) - 1 - k) % len(_DOSE_MARKERS)],
                "markersize": 3.5,
                "linewidth": 1.4,
            },
        )
        for k, (name, course) in enumerate(groups)
    ]


def _over_time(analysis: TimeCourse, ax: Axes | None, name: str, ylabel: str) -> Axes:
    ax = axes_or_new(ax)
    for course, role, options in _doses(analysis):
        # No line is drawn across days on which nothing was measured.
        gaps = course[course["time"].diff() > 36]["time"] - 1
        course = pd.concat([course, gaps.to_frame()]).sort_values("time")
        curve(ax, course["time"], course[name], role, **options)
        if f"{name}_low" in course:
            band(ax, course["time"], course[f"{name}_low"], course[f"{name}_high"], role)
    rule(ax, y=0)
    ax.set(
        xlabel=TIME if course["time"].max() <= 48 else "Time after first dose (h)", ylabel=ylabel
    )
    legend_above(ax)
    return ax


def qtc_concentrations(analysis: ConcentrationQtc, ax: Axes | None = None) -> Axes:
    """Mean concentration against time, for each dose."""
    _check(analysis)
    return _over_time(analysis, ax, "conc", _conc_label(analysis, "Mean concentration"))


def qtc_time_course(analysis: TimeCourse, ax: Axes | None = None) -> Axes:
    """The mean placebo-corrected change in QTc against time, with its interval."""
    _check(analysis, by_time=True)
    return _over_time(analysis, ax, "ddqtc", EFFECT)


def qtc_heart_rate(analysis: TimeCourse, ax: Axes | None = None) -> Axes:
    """The mean placebo-corrected change in heart rate against time, with its interval."""
    _check(analysis, by_time=True)
    ax = _over_time(analysis, ax, "ddhr", "Placebo-corrected ΔHR (bpm)")
    for limit in (-HEART_RATE_LIMIT, HEART_RATE_LIMIT):
        rule(ax, y=limit, role="threshold")
    return ax


def qtc_hysteresis(analysis: ConcentrationQtc, ax: Axes | None = None) -> Axes:
    """Mean effect against mean concentration, in time order. A lag makes an anticlockwise loop."""
    _check(analysis)
    ax, doses = axes_or_new(ax), _doses(analysis)
    for course, role, options in doses:
        path = course.dropna(subset=["conc", "ddqtc"])
        curve(ax, path["conc"], path["ddqtc"], role, **options)
        x, y = path["conc"].to_numpy(), path["ddqtc"].to_numpy()
        arrow = {"arrowstyle": "-|>", "color": colour(role), "linewidth": 0, "mutation_scale": 12}
        for k in range(len(path) - 1):
            middle = ((x[k] + x[k + 1]) / 2, (y[k] + y[k + 1]) / 2)
            ax.annotate("", middle, (x[k], y[k]), arrowprops=arrow | {"shrinkA": 0, "shrinkB": 0})
    if len(path):  # the highest dose's first and last points, and its two peaks
        for k in sorted({0, len(path) - 1, x.argmax(), y.argmax()}):
            side = "above" if y[k] >= np.median(y) else "below"
            side = "right" if k == x.argmax() else "above left" if k == len(path) - 1 else side
            label(ax, x[k], y[k], f"{path['time'].iloc[k]:g} h", role, side, fontsize=8.5)
    ax.margins(0.1)
    ax.set(xlabel=_conc_label(analysis, "Mean concentration"), ylabel=EFFECT)
    legend_above(ax)
    return ax


def qtc_against_rr(
    analysis: ConcentrationQtc, ax: Axes | None = None, *, correction: str | None = None
) -> Axes:
    """QTc on placebo against RR, with the within-subject slope. A good correction leaves it flat.

    correction: "uncorrected", "bazett" or "fridericia"; by default the one in use.
    """
    _check(analysis)
    slopes, rows = analysis.correction_slopes().set_index("correction"), analysis.corrections()
    name = str(correction).title() if correction else slopes.index[-1]
    if name not in slopes.index:
        raise TutorlibError(f"There is no correction {correction!r}. {suggest(name, slopes.index)}")
    ax, slope = axes_or_new(ax), slopes["slope"][name]
    points(ax, rows["rr"], rows[name], "others", alpha=0.8, s=7)
    ends = np.array([rows["rr"].min(), rows["rr"].max()])
    curve(ax, ends, rows[name].mean() + slope * (ends - rows["rr"].mean()) / 100, "within")
    label(ax, 0.5, 1, f"{slope:+.1f} per 100 ms", "within", "below", xycoords="axes fraction")
    ax.margins(y=0.15)
    ax.set(xlabel="RR (ms)", ylabel="QTc on placebo (ms)", title=name)
    return ax


def qtc_corrections(analysis: ConcentrationQtc) -> np.ndarray:
    """`qtc_against_rr` for each correction, side by side.

    Returns an array of the axes.
    """
    _check(analysis)
    names = analysis.corrections().columns[2:]
    axes = np.atleast_1d(figure(1, len(names), size=(6.4, 2.6), sharey=True)[1])
    for ax, name in zip(axes, names, strict=True):
        qtc_against_rr(analysis, ax, correction=name).set_ylabel("")
    axes[0].set_ylabel("QT or QTc on placebo (ms)")
    return axes


def qtc_residuals(analysis: ConcentrationQtc) -> np.ndarray:
    """Residuals against concentration, time and baseline, and against normal quantiles.

    Returns an array of the axes.
    """
    _check(analysis)
    rows = analysis.residuals()
    on_drug = rows[rows["active"] == 1]  # with placebo, each time's mean would be zero by design
    _, axes = figure(2, 2, size=(6.4, 4.4), sharey=True, ylabel="Residual (SD)")
    against = {"conc": _conc_label(analysis), "time": TIME, "baseline": "Baseline QTc (ms)"}
    for ax, (name, text) in zip(axes.flat, against.items(), strict=False):
        if rows[name].isna().all():  # changes may come without their baselines
            ax.set_axis_off()
            continue
        points(ax, rows[name], rows["residual"], "others", alpha=0.8, s=6)
        groups = on_drug[name] if name == "time" else (on_drug[name].rank(pct=True) * 7.99) // 1
        means = on_drug.groupby(groups.to_numpy())[[name, "residual"]].mean()
        curve(ax, means[name], means["residual"], "fit", linewidth=1.4)
        for height in (-LARGE_RESIDUAL, 0, LARGE_RESIDUAL):
            rule(ax, y=height)
        ax.set_xlabel(text)
    ends = normal_plot(axes[1, 1], rows["residual"].to_numpy())
    curve(axes[1, 1], ends, ends, "reference")
    return axes


def qtc_outliers(analysis: ConcentrationQtc) -> np.ndarray:
    """Each subject's highest QTc and largest rise, by treatment, against the usual limits.

    Returns an array of the axes.
    """
    _check(analysis)
    order = analysis.rows.sort_values("active")["treatment"].unique()
    order = sorted(order, key=lambda name: analysis.cmax.get(name, 0))
    highest = analysis.rows.groupby(["treatment", "id"])[["qtc", "dqtc"]].max().reset_index()
    height = highest["treatment"].map({name: k for k, name in enumerate(order)})
    height = height + 0.5 * (np.arange(len(height)) * 0.618 % 1 - 0.5)  # spread, without chance
    _, axes = figure(1, 2, size=(6.4, 1.3 + 0.45 * len(order)), sharey=True)
    titles = ("Highest QTc (ms)", "Largest rise from baseline (ms)")
    for ax, (name, limits), title in zip(axes, OUTLIERS.items(), titles, strict=True):
        points(ax, highest[name], height, alpha=0.7, s=12)
        for limit in limits:
            rule(ax, x=limit, role="threshold")
        ax.set_xlabel(title)
    axes[0].set_yticks(range(len(order)), map(literal, order))
    axes[0].set_ylim(-0.5, len(order) - 0.5)
    return axes


def qtc_within_between(analysis: ConcentrationQtc, ax: Axes | None = None) -> Axes:
    """The slopes within and between subjects, with 95% intervals, beside the model's one slope."""
    _check(analysis)
    slopes = analysis.within_between()
    ax = figure(size=(5.4, 2.0))[1] if ax is None else given_axes(ax)
    for height, row in zip((1, 0), slopes.itertuples(), strict=False):
        interval = [row.estimate], [row.conf_low], [row.conf_high]
        intervals(ax, [height], *interval, row.slope, horizontal=True)
    rule(
        ax,
        x=analysis.model.line.contrast({"conc": 1}).estimate,
        role="population",
        text="Prespecified model",
    )
    ax.set_yticks([1, 0], ["Within subjects", "Between subjects"])
    ax.set(ylim=(-0.5, 1.9), xlabel=literal(f"Slope (ms per {analysis.unit or 'unit'})"))
    return ax
