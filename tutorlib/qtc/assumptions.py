"""The tables behind the checks of a concentration-QTc analysis, and what each one finds.

`rows` is always a table from `qtc_changes`, cut down to one drug and placebo.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from tutorlib.errors import TutorlibError
from tutorlib.qtc.correction import EXPONENTS, correct_qt
from tutorlib.qtc.record import listed, moment
from tutorlib.qtc.timeline import day_of
from tutorlib.results import Estimate, Table, number

HEART_RATE_LIMIT = 10  # bpm
HYSTERESIS_HOURS, HYSTERESIS_MS, HYSTERESIS_POINTS = 1, 5, 3
CURVATURE_P, SLOPES_P = 0.01, 0.05
LARGE_RESIDUAL, LARGE_RESIDUAL_SHARE = 3, 0.02
_NO_SHAPE = "Compare with tl.qtc_by_time, which assumes no shape"


class Finding(NamedTuple):
    """A check's outcome: "ok", "look" or "not checked", and the reason."""

    status: str
    finding: str

    @classmethod
    def of(cls, flagged: bool, finding: str) -> "Finding":
        return cls("look" if flagged else "ok", finding)


def attempt(check: Callable[[], Finding]) -> Finding:
    """Run a check whose own model may be more than the data can support."""
    try:
        return check()
    except TutorlibError as error:
        return Finding("not checked", str(error))


def _p_text(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _half_width(std_error: pd.Series, df: pd.Series, level: float) -> pd.Series:
    return stdtrit(df.where(df > 0), (1 + level) / 2) * std_error


def time_course(rows: pd.DataFrame, paired: list[str], level: float) -> Table:
    """Mean concentration and placebo-corrected changes at each time, with t intervals.

    paired: the treatments from which each subject's own placebo was subtracted.
    """
    keys, measures = ["active", "treatment", "time"], ["conc", "dqtc", "dhr", "ddqtc", "ddhr"]
    subjects = rows.groupby([*keys, "id"], sort=False)[measures].mean().reset_index()
    on_drug = subjects[subjects["active"] == 1].groupby(["treatment", "time"])[measures]
    counts, means, variances = on_drug.count(), on_drug.mean(), on_drug.var()
    table = {"n": counts["ddqtc"], "conc": means["conc"]}
    is_paired = counts.index.isin(paired, level="treatment")
    for name in ("ddqtc", "ddhr"):
        n, mean = counts[name], means[name]
        variance, df = variances[name] / n, n - 1
        if not is_paired.all():  # the placebo mean is uncertain too: Welch's interval
            placebo = subjects[subjects["active"] == 0].groupby("time")[name[1:]]
            m, extra = (s.reindex(n.index, level="time") for s in (placebo.count(), placebo.sem()))
            welch = (variance + extra**2) ** 2 / (variance**2 / df + extra**4 / (m - 1))
            variance, df = variance.where(is_paired, variance + extra**2), welch.mask(is_paired, df)
        half = _half_width(np.sqrt(variance), df, level)
        table |= {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}
    return Table(table).reset_index()


def without_heart_rate(rows: pd.DataFrame) -> str:
    """The times and doses that have a change in QTc but none in heart rate, in words."""
    counts = rows.groupby(["treatment", "time"])[["ddqtc", "ddhr"]].count().reset_index()
    lacking = counts.query("ddqtc > 0 and ddhr == 0")
    if lacking.empty:
        return ""
    return f"at {listed(np.unique(lacking['time']))} h on {listed(lacking['treatment'].unique())}"


def heart_rate_finding(course: pd.DataFrame) -> Finding:
    if course["ddhr"].isna().all():
        return Finding(
            "not checked", "There are no changes in heart rate to compare with placebo's."
        )
    peak = course.loc[course["ddhr"].abs().idxmax()]
    flagged = abs(peak["ddhr"]) > HEART_RATE_LIMIT
    text = (
        f"The largest mean placebo-corrected change is {peak['ddhr']:.2f} bpm "
        f"({peak['treatment']}, {peak['time']:g} h)."
    )
    if unknown := without_heart_rate(course):
        text += f" The change is not known {unknown}."
    if flagged:
        text += f" Beyond {HEART_RATE_LIMIT} bpm, one correction for all subjects is unreliable."
    return Finding.of(flagged, text)


def corrections(rows: pd.DataFrame, exponent: float | None) -> pd.DataFrame:
    """Placebo time points under each correction. The one in use is in the last column."""
    placebo = rows[rows["active"] == 0].dropna(subset=["qtc", "rr"])
    others = {"Uncorrected": 0.0} | {name.title(): power for name, power in EXPONENTS.items()}
    names = {power: name for name, power in others.items()}
    used = "Used" if exponent is None else names.get(exponent, "Study")
    columns = {
        name: correct_qt(placebo["qt"], placebo["rr"], power)
        for name, power in others.items()
        if name != used and placebo["qt"].notna().any()
    }
    return placebo[["id", "rr"]].assign(**columns, **{used: placebo["qtc"]})


def correction_slopes(corrected: pd.DataFrame, level: float) -> Table:
    """Within-subject slopes in ms per 100 ms of RR, with errors clustered by subject."""
    within = corrected.drop(columns="id") - corrected.groupby("id").transform("mean")
    x = within.pop("rr") / 100
    n, spread = corrected["id"].nunique(), (x**2).sum() or np.nan
    slopes = within.mul(x, axis=0).sum() / spread
    scores = (within - np.outer(x, slopes)).mul(x, axis=0).groupby(corrected["id"]).sum()
    std_error = np.sqrt((scores**2).sum() * n / max(n - 1, 1)) / spread
    half = _half_width(std_error, pd.Series(n - 1, slopes.index), level)
    table = pd.DataFrame({"slope": slopes, "conf_low": slopes - half, "conf_high": slopes + half})
    return Table(table.rename_axis("correction").reset_index())


def hysteresis(rows: pd.DataFrame, course: pd.DataFrame, paired: list[str], level: float) -> Table:
    """When concentration and effect peak after one dose, and the area of the loop between them.

    `loop` is that area over the highest mean concentration, in ms. It is positive when the effect
    lags. The trapezium rule makes it a weighted sum of the mean effects, so the same sum for each
    subject gives its interval.
    """
    found = []
    for treatment, all_times in course.groupby("treatment", sort=False):
        path = all_times.dropna(subset=["conc", "ddqtc"]).set_index("time")
        if len(path) < HYSTERESIS_POINTS or path["conc"].max() == 0:
            continue
        conc = np.r_[0, path["conc"], 0]
        weights = pd.Series((conc[:-2] - conc[2:]) / (2 * conc.max()), path.index)
        loops = [_subject_shares(rows[rows["treatment"] == treatment], "ddqtc", weights)]
        if treatment not in paired:
            loops.append(_subject_shares(rows[rows["active"] == 0], "dqtc", weights))
        conc_peak, effect_peak = _highest_profile(path)[["conc", "ddqtc"]].idxmax()
        found.append(
            {
                "treatment": treatment,
                "conc_peak": conc_peak,
                "effect_peak": effect_peak,
                "delay": effect_peak - conc_peak,
                "times_above_5_ms": int((path["ddqtc"] > HYSTERESIS_MS).sum()),
                "loop": (loop := weights @ path["ddqtc"]),
                "loop_low": loop - (half := _sum_half_width(loops, level)),
                "loop_high": loop + half,
            }
        )
    return Table(found)


def _highest_profile(path: pd.DataFrame) -> pd.DataFrame:
    """The day of the highest concentration, and its tail. A day with a rise has a new dose."""
    days = day_of(path.index)
    profile = (path["conc"].diff() > 0).groupby(days).any().cumsum()[days].to_numpy()
    return path[profile == profile[path["conc"].argmax()]]


def _subject_shares(rows: pd.DataFrame, name: str, weights: pd.Series) -> pd.Series:
    """Each subject's pull on the sum, which is stronger at a time that few others have."""
    wide = rows.groupby(["id", "time"])[name].mean().unstack()[weights.index].dropna(how="all")
    everyone, present = len(wide), wide.count().clip(lower=2)
    scale = np.sqrt(everyone * (everyone - 1) / (present * (present - 1)))
    return (wide - wide.mean()).fillna(0) @ (scale * weights)


def _sum_half_width(groups: list[pd.Series], level: float) -> float:
    std_error = np.hypot.reduce([group.sem() for group in groups])
    return stdtrit(min(map(len, groups)) - 1, (1 + level) / 2) * std_error


def is_late(peaks: pd.DataFrame) -> pd.Series:
    """A late peak can be noise on a plateau, so the loop must support it."""
    well_after = (peaks["delay"] > HYSTERESIS_HOURS) & (peaks["loop"] > 0)
    clear_loop = (peaks["delay"] >= HYSTERESIS_HOURS) & (peaks["loop_low"] > 0)
    return (peaks["times_above_5_ms"] >= HYSTERESIS_POINTS) & (well_after | clear_loop)


def hysteresis_finding(
    peaks: pd.DataFrame, cmax: pd.Series, less_metabolite: bool = False
) -> Finding:
    if peaks.empty:
        return Finding("not checked", "There are fewer than three time points with concentrations.")
    # Among many small cohorts, some low dose's effect peaks late by chance.
    is_high = peaks["treatment"].map(cmax) >= cmax.max() / 2
    late = peaks[is_late(peaks) & (is_high | (peaks["loop_low"] > 0))]
    shown = (peaks if late.empty else late).iloc[-1]
    effect = "the mean effect" + ", less the metabolite's," * less_metabolite
    interval = f"{shown['loop_low']:.1f} to {shown['loop_high']:.1f}"
    if np.isnan(shown["loop_low"]):
        interval = "too few subjects for an interval"
    text = (
        f"On {shown['treatment']}, mean concentration peaks at {moment(shown['conc_peak'])} and "
        f"{effect} at {moment(shown['effect_peak'])}. The loop measures "
        f"{shown['loop']:.1f} ms ({interval})."
    )
    if len(late):
        text += " If the effect lags, a model with no delay understates it."
        if shown["loop_low"] <= 0:
            text += " The loop's interval includes zero, so the lag may be chance."
    return Finding.of(len(late) > 0, text)


def binned_means(observed: pd.DataFrame, n_bins: int, level: float) -> Table:
    """The mean of `effect` on placebo and in each quantile of `conc`, clustered by subject."""
    active = observed["active"] == 1
    edges = np.unique(observed["conc"][active].quantile(np.arange(1, n_bins) / n_bins))
    rows = observed.assign(bin=np.where(active, np.searchsorted(edges, observed["conc"]) + 1, 0))
    bins = rows.groupby("bin")
    table = bins.agg(n=("id", "size"), conc=("conc", "mean"), estimate=("effect", "mean"))
    table["estimate"] = table["estimate"].round(10)  # placebo's can be zero but for rounding
    deviations = rows["effect"] - bins["effect"].transform("mean")
    squares = (deviations.groupby([rows["bin"], rows["id"]]).sum() ** 2).groupby("bin")
    n = squares.size()
    half = _half_width(np.sqrt(squares.sum() * n / (n - 1)) / table["n"], n - 1, level)
    table["conf_low"], table["conf_high"] = table["estimate"] - half, table["estimate"] + half
    return Table(table.reset_index())


def curvature_finding(squared: Estimate, steepens: bool, emax_helps: bool) -> Finding:
    text = f"A term in concentration squared has {_p_text(squared.p_value)}."
    if not squared.p_value < CURVATURE_P:
        return Finding("ok", text)
    shape = "flattens" if not steepens else "steepens" if squared.estimate > 0 else "turns down"
    advice = "fits better: use shape='emax'" if emax_helps else f"does not help. {_NO_SHAPE}"
    return Finding(
        "look", f"{text} The curve {shape} as concentration rises. An Emax curve {advice}."
    )


def emax_finding(cubed: Estimate) -> Finding:
    flagged = cubed.p_value < CURVATURE_P
    return Finding.of(
        flagged,
        f"Beside the Emax curve, a term in concentration cubed has {_p_text(cubed.p_value)}."
        + (f" The curve misses the highest concentrations. {_NO_SHAPE}." if flagged else ""),
    )


def slopes_finding(slopes: pd.DataFrame, unit: str) -> Finding:
    within, between, _ = slopes["estimate"]
    p_value = slopes["p_value"].iloc[-1]
    return Finding.of(
        p_value < SLOPES_P,
        f"The slope is {number(within)} ms per {unit or 'unit'} within subjects and "
        f"{number(between)} between them ({_p_text(p_value)} for the difference).",
    )


def residual_finding(standardised: pd.Series) -> Finding:
    large = standardised.abs() > LARGE_RESIDUAL
    return Finding.of(
        large.mean() > LARGE_RESIDUAL_SHARE or standardised.abs().max() > 2 * LARGE_RESIDUAL,
        f"{large.sum()} of {len(large)} residuals lie beyond {LARGE_RESIDUAL} SD, where normal "
        f"errors give about {0.0027 * len(large):.0f}. The largest is "
        f"{standardised.abs().max():.1f} SD.",
    )
