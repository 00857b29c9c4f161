"""Lesson 16: relief and QTc on one dose axis, and the doses that satisfy both."""

from functools import cache

import numpy as np
import pandas as pd

import tutorlib as tl
from tutorlib.explorers import Axis, Explorer, Options, Scene, Slider, clear_of, steps
from tutorlib.qtc.analysis import ConcentrationQtc
from tutorlib.studies import capstone

TARGET, THRESHOLD, HIGHEST_STUDIED = 0.65, 10, 200
DOSES = np.arange(0, 301, 25)
TABLETS = DOSES[1:]

DOSE = Axis("Dose (mg)", 0, 310, ticks=steps(0, 300, 100))
RELIEF = Axis("Probability of relief", 0, 1)
EFFECT = Axis("Placebo-corrected ΔQTc (ms)", -2, 20, ticks=steps(0, 20, 5))


@cache
def relief_curves() -> dict[str, pd.DataFrame]:
    fit = tl.fit_binary_mixed("relief ~ dose + (1 + dose | id)", capstone.relief_study())
    return {"population": fit.population(dose=DOSES), "typical": fit.typical(dose=DOSES)}


@cache
def qtc_analysis() -> ConcentrationQtc:
    return tl.concentration_qtc(tl.qtc_changes(capstone.qt_study()), ["100 mg", "300 mg"])


@cache
def qtc_curve(multiple: float) -> pd.DataFrame:
    """The effect at each dose, for patients whose Cmax is `multiple` times the volunteers'."""
    analysis = qtc_analysis()
    return analysis.effects(multiple * DOSES * analysis.cmax["300 mg"] / 300)


def draw(scene: Scene, dose: int, multiple: float, curve: str) -> None:
    role = "population" if curve == "Population" else "typical"
    at, relief, qtc = DOSES.searchsorted(dose), relief_curves()[role], qtc_curve(multiple)
    works, clear = relief["conf_low"].to_numpy() > TARGET, qtc["excluded"].to_numpy()
    studied, measured = DOSES <= HIGHEST_STUDIED, ~qtc["extrapolated"].to_numpy()
    window = DOSES[works & clear & studied & measured]

    left = scene.panel(DOSE, RELIEF, "Relief, with 95% band")
    right = scene.panel(DOSE, EFFECT, "QTc, with 90% band")
    for panel, table, colour, known, limit in (
        (left, relief, role, studied, TARGET),
        (right, qtc, "population", measured, THRESHOLD),
    ):
        estimate, low, high = table[["estimate", "conf_low", "conf_high"]].to_numpy().T
        if len(window):
            edges = [window[0] - 8, window[-1] + 8]
            panel.band(edges, panel.y.low, panel.y.high, "highlight", opacity=0.22)
        panel.band(DOSES, low, high, colour, clip=True)
        panel.curve(DOSES, estimate, colour, dashed=True, width=0.5, clip=True)
        panel.curve(DOSES[known], estimate[known], colour, clip=True)
        panel.rule(y=limit, role="threshold")
        panel.segments(dose, low[at], dose, high[at], "observed", clip=True)
        panel.points(dose, estimate[at], radius=5, clip=True)
    if (effect := qtc["estimate"].iloc[at]) > EFFECT.high:
        right.label(0, EFFECT.high, f"Off the scale: estimate {effect:.1f} ms", side="below right")
    left.label(0, TARGET, "65%", "threshold", "above right")
    left.label(300, 0.05, "Dashed: beyond the data", "reference", "left")
    right.label(0, THRESHOLD, "10 ms", "threshold", "above right")

    span = " to ".join(map(str, np.unique(window[[0, -1]]))) + " mg" if len(window) else "none"
    lower = clear_of(100 * relief["conf_low"].iloc[at], 100 * TARGET)
    upper = clear_of(qtc["conf_high"].iloc[at], THRESHOLD)
    scene.readout("Relief, lower limit", f"{lower}%", role)
    scene.readout("QTc, upper limit", f"{upper} ms", "population")
    scene.readout("Doses that pass", span, "highlight")
    faults = [
        text
        for passed, text in (
            (works[at], "relief may fall short"),
            (clear[at], "10 ms is not excluded"),
            (studied[at] and measured[at], "this extrapolates"),
        )
        if not passed
    ]
    verdict = f"At {dose} mg, {'; '.join(faults) or 'both limits pass'}."
    scene.note(verdict + (" The target is not about this curve." if role == "typical" else ""))


EXPLORER = Explorer(
    draw,
    """Two panels share a dose axis. On the left, the probability of relief rises past its target of
    65%. On the right, the QTc effect rises past 10 ms. A shaded strip marks the doses that pass
    both. It narrows and then closes as patients' exposure rises, and it wrongly takes in a lower
    dose if the typical subject's curve stands in for the population's.""",
    dose=Slider("Dose", TABLETS.tolist(), start=150, shown="{:g} mg"),
    multiple=Slider("High exposure", steps(1, 3, 0.25), start=1.5, shown="{:g} × Cmax"),
    curve=Options("Relief for", ["Population", "Typical subject"]),
)
