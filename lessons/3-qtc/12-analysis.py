"""Find out whether a design can answer a question about the within slope, and then answer it."""

import numpy as np
import pandas as pd

import tutorlib as tl
from tutorlib.exercises import Analysis, Decision, Number, Option, Wrong, define, exceeds

FORMULA = "y ~ within + between + (1 + within | id)"
SUBJECTS, ECGS, LIMIT = 40, 6, 0.5


def simulated(swing: float, slopes: list[float], rng: np.random.Generator) -> pd.DataFrame:
    """One ECG at a subject's peak holds the QTc itself, in place of its change."""
    truth = tl.LinearMixedModel(FORMULA, beta=[2, *slopes], sd=[3, 0.25], sigma=5)
    design = tl.datasets.ecg_schedule(SUBJECTS, ECGS, means=(4, 30), swing=swing)
    data = truth.simulate(design, rng=rng)[["id", "conc", "y"]]
    data.loc[ECGS * rng.integers(SUBJECTS // 2, SUBJECTS) - 1, "y"] += rng.normal(400, 14)
    return data.round({"conc": 2, "y": 1})


def valid_slopes(ecgs: pd.DataFrame) -> list[tl.Estimate]:
    """The within slope by each model and method that the question allows, the lesson's first."""
    slopes = []
    for formula, term in [
        (FORMULA, "within"),
        (FORMULA.replace("|", "||"), "within"),
        # Beside the subject's mean, the concentration itself has the within slope too.
        (FORMULA.replace("within", "conc"), "conc"),
    ]:
        reml, ml = (tl.fit_linear_mixed(formula, ecgs, reml=each) for each in (True, False))
        slopes += [fit.contrast({term: 1}) for fit in (reml, ml)]
        slopes.append(reml.contrast({term: 1}, method="kenward-roger"))
    return slopes


@define(
    "Analyse a study: can this design answer?",
    truth=[(0.04, [0.8, 0.1]), (0.6, [0.15, 0.8]), (0.6, [0.85, 0.1]), (0.05, [0.2, 0.9])],
)
def analyse(truth: tuple[float, list[float]], rng: np.random.Generator) -> Analysis:
    data = simulated(*truth, rng)
    ecgs = tl.within_between(data[data.y < 100], "conc", reference=10)
    split_first = tl.within_between(data, "conc", reference=10)
    slopes = [*valid_slopes(ecgs), *valid_slopes(split_first[data.y < 100])]
    slope = slopes[0]
    above = exceeds([each.conf_low for each in slopes], LIMIT, margin=0.02)
    below = not exceeds([each.conf_high for each in slopes], LIMIT, margin=0.02)

    share = tl.within_information(ecgs, "conc").within_share
    unsplit = tl.fit_linear_mixed("y ~ conc + (1 | id)", ecgs).contrast({"conc": 1})
    spoilt = tl.fit_linear_mixed(FORMULA, split_first).contrast({"within": 1})
    error_left = "One change is about 400 ms, which is a QTc and not a change. Leave that ECG out."
    blended = "That comes from one slope for both comparisons. Split the concentration."
    blend = tl.fit_linear_mixed("y ~ conc + (1 + conc | id)", ecgs).model.beta[1]
    still_blended = Wrong("Random slope thought to separate the slopes", blend, blended)
    distinct = all(abs(blend - each.estimate) > 0.03 for each in [*slopes, unsplit, spoilt])
    level_only = tl.fit_linear_mixed("y ~ within + between + (1 | id)", ecgs)
    no_slopes = level_only.contrast({"within": 1}).std_error
    slopes_shared = Wrong("Random slope left out", no_slopes, "Give each subject a slope too.")
    # With little variation within subjects, the random slope hardly changes the standard error.
    is_smaller = all(
        each.std_error > max(no_slopes, round(no_slopes, 2)) + 0.003 for each in slopes
    )
    is_own = all(abs(each.std_error - no_slopes) > 0.003 for each in (unsplit, spoilt))
    too_sure = "Wide range thought to identify the within slope"
    compare = f"Compare both ends of the within slope's interval with {LIMIT}."
    return Analysis(
        f"""A simulated study has {ECGS} ECGs from each of {SUBJECTS} subjects (`id`), with `conc`
        in mg/L and the QTc change `y` in ms. The table was typed by hand. Leave out any ECG whose
        change is impossible, and keep that subject's others.

        > Our concentrations cover a wide range. When a patient's own concentration rises, does QTc
        > rise by less than {LIMIT} ms per mg/L, on average?

        Let subjects differ in level and in slope, and use a 95% interval.""",
        data,
        Number(
            "What percentage of the variation in concentration is within subjects?",
            100 * share,
            also=[100 * tl.within_information(data, "conc").within_share],
            decimals=1,
            unit="%",
            wrong=[
                Wrong("Weights swapped", 100 * (1 - share), "That is the share between subjects."),
                Wrong(
                    "SDs used for variances",
                    100 * share**0.5,
                    "That is a ratio of SDs. Take the share of the sum of squares.",
                ),
            ],
            hints=["`tl.within_information` needs only the concentrations."],
            solution="This much of the variation can inform the within slope.",
            code="""
            ecgs = data[data.y.abs() < 100]
            100 * tl.within_information(ecgs, "conc").within_share""",
        ),
        Number(
            "What is the mean within-subject slope?",
            slope.estimate,
            also=[each.estimate for each in slopes],
            decimals=2,
            unit="ms per mg/L",
            wrong=[
                Wrong("Impossible value left in", spoilt.estimate, error_left),
                Wrong("Random intercept thought to separate the slopes", unsplit.estimate, blended),
                *([still_blended] if distinct else []),
            ],
            hints=["Plot `y` against `conc` before you fit.", f"Fit `{FORMULA}`."],
            solution="Split the concentration, and give each subject a slope of their own.",
            code=f"""
            ecgs = tl.within_between(ecgs, "conc", by="id", reference=10)
            slope = tl.fit_linear_mixed("{FORMULA}", ecgs).contrast({{"within": 1}})
            slope.estimate""",
        ),
        Number(
            "What is its standard error?",
            slope.std_error,
            also=[each.std_error for each in slopes],
            unit="ms per mg/L",
            wrong=[
                Wrong("Impossible value left in", spoilt.std_error, error_left),
                Wrong(
                    too_sure if share < 0.05 else "Random intercept taken as enough",
                    unsplit.std_error,
                    "That model has one slope for all subjects and for both comparisons.",
                ),
                *([slopes_shared] if is_smaller and is_own else []),
            ],
            hints=["It is in the same row of the fit."],
            solution=f"""Without the split, `y ~ conc + (1 | id)` would claim
            {unsplit.std_error:.3f}, for a blend of the within and between slopes.""",
            code="slope.std_error",
        ),
        Decision(
            "What do you tell your colleague?",
            Option(
                f"Yes: the slope is shown to be below {LIMIT}.",
                below,
                "Slopes swapped" if above else too_sure,
                compare,
            ),
            Option(
                f"No: the slope is shown to be above {LIMIT}.",
                above,
                "Slopes swapped" if below else too_sure,
                compare,
            ),
            Option(
                "This study cannot tell. We need more information within subjects.",
                not (above or below),
                "Clear result taken as doubtful",
                f"The whole interval lies on one side of {LIMIT}.",
            ),
            hints=["A precise slope is no help if it answers another question."],
            solution=f"""With {share:.1%} of the variation within subjects, the interval runs from
            ${slope.conf_low:.2f}$ to ${slope.conf_high:.2f}$.""",
        ),
    )
