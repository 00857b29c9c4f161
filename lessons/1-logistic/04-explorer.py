"""Lesson 04: flip outcomes until the likelihood loses its peak, then add Firth's penalty."""

import numpy as np

import tutorlib as tl
from tutorlib.explorers import Axis, Explorer, Panel, Scene, Slider, Switch

N = 20
SLOPES = np.append(np.linspace(0, 8, 81), 16)  # the last stands in for an infinite slope
INTERCEPTS = np.linspace(-18, 18, 721)[:, None]
ETAS = INTERCEPTS - SLOPES, INTERCEPTS + SLOPES  # the log odds in each group
LOG_1_PLUS_ODDS = np.logaddexp(0, ETAS)
GRID = np.linspace(0, 4, 41)
CUT_OFF = -(1.96**2) / 2

CONCENTRATION = Axis("Concentration (mg/L)", -0.9, 4.9, ticks=[0, 2, 4])
PROBABILITY = Axis("Probability of response", -0.2, 1.2, ticks=[0, 0.5, 1])
SLOPE = Axis("Slope (log odds per 2 mg/L)", 0, 8)
HEIGHT = Axis("Log-likelihood less its highest", -6, 0.8, ticks=[-6, -4, -2, 0])


def profile(low: int, high: int, firth: bool) -> np.ndarray:
    """The log-likelihood at each slope's best intercept, less its highest value.

    With two groups, Firth's penalty adds half a response and half a non-response to each.
    """
    extra, total = 0.5 * firth, np.zeros(1)
    for y, eta, log_1_plus_odds in zip((low, high), ETAS, LOG_1_PLUS_ODDS, strict=True):
        total = total + (y + extra) * eta - (N + 2 * extra) * log_1_plus_odds
    best = total.max(axis=0)
    return best - best.max()


def draw_people(panel: Panel, conc: float, responders: int) -> None:
    """A dot for each participant: responders above the plot, and the others below it."""
    for count, edge, outwards in (responders, 1, 1), (N - responders, 0, -1):
        row, place = np.divmod(np.arange(count), 10)
        height = edge + outwards * (0.07 + 0.06 * row)
        if count:
            panel.points(conc + 0.16 * (place - 4.5), height, radius=3, hollow=not edge)


def draw(scene: Scene, low: int, high: int, firth: bool) -> None:
    role = "alternative" if firth else "fit"
    people = scene.panel(CONCENTRATION, PROBABILITY, "Filled dots responded")
    draw_people(people, 0, low)
    draw_people(people, 4, high)
    people.points([0, 4], [low / N, high / N])
    hill = scene.panel(SLOPE, HEIGHT, "Penalised profile" if firth else "Profile log-likelihood")
    hill.rule(y=CUT_OFF)
    hill.label(8, CUT_OFF, "95% cut-off", "reference", "above left")
    heights = profile(low, high, firth)
    hill.curve(SLOPES, heights, role, clip=True)

    data = {"conc": [0, 4], "y": [low, high]}
    try:
        fit = tl.fit_logistic("y ~ I((conc - 2) / 2)", data, trials=N, firth=firth)
    except tl.SeparationError:
        people.label(2, 0.5, "No best curve", role, "centre", bold=True)
        hill.label(8, 0, "Still rising", role, "above left")
        shown = ["none", "none", f"{np.exp(np.interp(CUT_OFF, heights, SLOPES)):.1f} to ∞"]
        kind = "Complete" if (low, high) == (0, N) else "Quasi-complete"
        scene.note(f"{kind} separation: a steeper curve always fits better, so there is no peak.")
    else:
        people.curve(GRID, fit.model.predict(conc=GRID), role)
        hill.points(fit.model.beta[1], 0, role)
        ratio = fit.odds_ratio(conc=(0, 2), method="profile")
        shown = [
            f"{fit.model.beta[1]:.3f} ({np.sqrt(fit.covariance[1, 1]):.3f})",
            f"{ratio.estimate:.1f}",
            f"{ratio.conf_low:.1f} to {ratio.conf_high:.1f}",
        ]
        scene.note(
            "The penalty pulls the slope towards zero, and always leaves a peak."
            if firth
            else "Both groups hold both outcomes, so the log-likelihood has a peak."
        )
    names = ["Slope (SE)", "Odds ratio per 2 mg/L", "95% profile interval"]
    for name, value in zip(names, shown, strict=True):
        scene.readout(name, value, role)


EXPLORER = Explorer(
    draw,
    """Two groups of twenty with their fitted curve, beside the profile log-likelihood of the slope.
    As either group nears a single outcome, the peak moves right and flattens, and then it is gone.
    Firth's penalty brings it back.""",
    low=Slider("Responders at 0 mg/L", range(7), start=4, shown="{} of 20"),
    high=Slider("Responders at 4 mg/L", range(14, 21), start=16, shown="{} of 20"),
    firth=Switch("Firth's penalty"),
)
