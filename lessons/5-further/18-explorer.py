"""Lesson 18: the SD of log ED50 flattens the population's curve, and moves the predictive check."""

from functools import cache

import numpy as np

import tutorlib as tl
from tutorlib.explorers import Axis, Explorer, Options, Scene, Slider, steps

FORMULA = "y ~ emax(dose) + (1 + log_ed50 || id)"
LEVELS, SUBJECTS, TESTS, STUDIES = np.array([0, 5, 20, 80, 320]), 60, 10, 400
PLACES, DOSES = np.arange(len(LEVELS)), np.geomspace(1, 1000, 46)
STANDARD_SUBJECTS = np.random.default_rng(18).standard_normal((STUDIES * SUBJECTS, 2))

DOSE = Axis("Dose (mg)", 1, 1000, log=True, ticks=[1, 5, 20, 80, 320])
PROBABILITY = Axis("Probability of relief", 0, 1)
ARM = Axis("Dose (mg)", -0.5, 4.5, ticks={place: f"{dose}" for place, dose in enumerate(LEVELS)})
STATISTICS = {
    "Response rate": (Axis("Share of tests with relief", 0, 1), lambda y: y.mean(-2) / TESTS),
    "Spread between subjects": (Axis("SD of responses in 10", 0, 4), lambda y: y.std(-2, ddof=1)),
}


def model(omega: float) -> tl.BinaryMixedModel:
    return tl.BinaryMixedModel(FORMULA, beta=[-3, 4.5, np.log(20)], sd=[0.5, omega])


STUDY = model(1.2).simulate(tl.schedule(SUBJECTS, dose=LEVELS).assign(n=TESTS), trials="n", rng=18)
OBSERVED = STUDY["y"].to_numpy().reshape(SUBJECTS, -1)


@cache
def simulated(omega: float) -> np.ndarray:
    """Responses by study, subject and dose."""
    given = model(omega)
    p = given.subject(STANDARD_SUBJECTS * given.sd, dose=LEVELS)
    return np.random.default_rng(1).binomial(TESTS, p).reshape(STUDIES, SUBJECTS, -1)


def draw(scene: Scene, omega: float, statistic: str) -> None:
    given = model(omega)
    typical, population = given.typical(dose=DOSES), given.population(dose=DOSES)
    half = np.exp(np.interp(0.5, population, np.log(DOSES)))
    left = scene.panel(DOSE, PROBABILITY, "The model")
    left.curve(DOSES, given.subject(STANDARD_SUBJECTS[:16] * given.sd, dose=DOSES), "others")
    left.curve(DOSES, typical, "typical")
    left.curve(DOSES, population, "population")
    left.points(half, 0.5, "population")
    left.label(1000, typical[-1], "Typical", "typical", "above left")
    left.label(1000, population[-8], "Population", "population", "below left")

    axis, summary = STATISTICS[statistic]
    seen = summary(OBSERVED)
    low, high = np.percentile(summary(simulated(omega)), [2.5, 97.5], axis=0)
    outside = (seen < low) | (seen > high)
    right = scene.panel(ARM, axis, "The study, and 95% of simulations")
    right.bars(PLACES, high - low, "population", base=low, thickness=0.6, opacity=0.3)
    right.points(PLACES[~outside], seen[~outside], radius=4)
    right.points(PLACES[outside], seen[outside], "threshold", hollow=True)

    ends = given.ed50() * np.exp(np.array([-1.96, 1.96]) * omega)
    scene.readout("95% of ED50s", f"{ends[0]:.1f} to {ends[1]:,.1f} mg", "others")
    scene.readout("Typical at 80 mg", f"{given.typical(dose=80):.3f}", "typical")
    scene.readout("Population at 80 mg", f"{given.population(dose=80):.3f}", "population")
    scene.readout("Dose for 50%", f"{half:.0f} mg", "population")
    scene.readout("Doses outside", f"{outside.sum()} of {len(LEVELS)}", "threshold")
    missed = ", ".join(f"{dose} mg" for dose in LEVELS[outside])
    scene.note(
        f"The study lies outside the simulations at {missed}."
        if outside.any()
        else "On this statistic, the study looks like one that the model could have produced."
    )


EXPLORER = Explorer(
    draw,
    """On the left, subjects' curves spread sideways as the SD of log ED50 grows, and the population
    curve flattens while the typical one stays still. On the right, the study's response rates, or
    its spread between subjects, are set against the ranges simulated from that model.""",
    omega=Slider("SD of log ED50", steps(0, 2.4, 0.2), start=1.2, shown="{:.1f}"),
    statistic=Options("Statistic", STATISTICS),
)
