"""Tell subjects whose slopes differ from sessions that vary, in counts from a sedation test."""

import numpy as np
import pandas as pd

import tutorlib as tl
from tutorlib.exercises import Analysis, Decision, Number, Option, Wrong, define, exceeds

LEVELS = "misses ~ conc + (1 | subject)"
SLOPES = "misses ~ conc + (1 + conc | subject)"
SESSIONS = " + (1 | subject:session)"
SUBJECTS, TARGETS, CLEAR_FALL = 24, np.array([0, 0.4, 0.8, 1.2]), 4


def simulated(slope_sd: float, session_sd: float, rng: np.random.Generator) -> pd.DataFrame:
    """Counts of correct answers, with a code for lost samples and some rows exported twice."""
    shape = SUBJECTS, len(TARGETS)
    conc = (TARGETS * rng.lognormal(0, 0.15, shape)).round(2)
    level, slope = rng.normal(-2.5, 0.8, (SUBJECTS, 1)), rng.normal(2, slope_sd, (SUBJECTS, 1))
    p_miss = tl.expit(level + slope * conc + rng.normal(0, session_sd, shape))
    trials = rng.choice([40, 40, 40, 30], shape)
    subject, session = np.indices(shape) + 1
    columns = {"subject": subject, "session": session, "conc": conc, "trials": trials}
    columns["correct"] = rng.binomial(trials, 1 - p_miss)
    data = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    data.loc[rng.choice(data.index[data.conc > 0], 3, replace=False), "conc"] = -99
    return pd.concat([data, data[data.subject <= 8]], ignore_index=True)


def fitted(formula: str, rows: pd.DataFrame, **options: int) -> tl.BinaryMixedFit:
    counts = rows.assign(misses=rows.trials - rows.correct)
    return tl.fit_binary_mixed(formula, counts, trials="trials", **options)


@define("Analyse a study: do people differ in sensitivity?", sds=[(0, 1.1), (2, 0.7)])
def analyse(sds: tuple[float, float], rng: np.random.Generator) -> Analysis | None:
    data = simulated(*sds, rng)
    rows = data[data.conc >= 0].drop_duplicates()
    # Quadrature, and Laplace's approximation.
    full, plain = (
        [fitted(formula + SESSIONS, rows, nodes=nodes) for nodes in (7, 1)]
        for formula in (SLOPES, LEVELS)
    )
    falls = [without.aic - fit.aic for without, fit in zip(plain, full, strict=True)]
    differ = exceeds(falls, CLEAR_FALL, margin=1.5)
    if differ != (sds[0] > 0):
        return None

    slopes = [fit.contrast({"conc": 1}) for fit in full]
    slope, levels = slopes[0], fitted(LEVELS, rows)
    tempting = levels.aic - fitted(SLOPES, rows).aic
    coded = fitted(SLOPES + SESSIONS, data.drop_duplicates(), nodes=1).model.beta[1]
    pooled = tl.fit_logistic("correct ~ conc", rows, trials="trials").contrast({"conc": 1})
    return Analysis(
        f"""In this simulated study of a sedative, {SUBJECTS} volunteers (`subject`) each sat four
        test sessions. A row gives the concentration `conc` in µg/mL, and how many of that session's
        `trials` were `correct`. The file was joined from two exports, and a few samples were lost.

        > How steeply do the log odds of a *miss* rise with concentration? Allow for people's levels
        > and slopes, correlated, and for good and bad sessions. And do people really differ in
        > sensitivity? I will believe it if their slopes lower the AIC by over {CLEAR_FALL}.""",
        data,
        Number(
            "What is the mean slope?",
            slope.estimate,
            also=[each.estimate for each in slopes],
            decimals=2,
            unit="per µg/mL",
            wrong=[
                Wrong(
                    "Missing code taken as a value",
                    coded,
                    "A concentration of −99 marks a lost sample. Leave those sessions out.",
                ),
                Wrong(
                    "Wrong outcome counted",
                    -slope.estimate,
                    "That is the slope for a correct answer. A miss is any other trial.",
                ),
            ],
            hints=[
                "Each subject should have four rows, and no concentration can be negative.",
                "The model needs one random term for subjects, and one for their sessions.",
            ],
            solution="Drop the repeated rows and the coded ones, count the misses, and fit.",
            code=f"""
            rows = data[data.conc != -99].drop_duplicates()
            rows = rows.assign(misses=rows.trials - rows.correct)
            sessions = "{SESSIONS}"
            full = tl.fit_binary_mixed(
                "{SLOPES}" + sessions, rows, trials="trials"
            )
            full.tidy().estimate[1]""",
        ),
        Number(
            "What is its standard error?",
            slope.std_error,
            # Programs that take the variances as known report a little less.
            also=[share * each.std_error for each in slopes for share in (0.96, 1)],
            tolerance=0.002,
            unit="per µg/mL",
            wrong=[
                Wrong(
                    "Random intercept taken as enough",
                    levels.contrast({"conc": 1}).std_error,
                    "With an intercept alone, each trial counts as fresh evidence on one slope.",
                ),
                Wrong(
                    "Outcomes counted as subjects",
                    pooled.std_error,
                    "That is from ordinary logistic regression, which takes trials as independent.",
                ),
            ],
            hints=["Take it from the same fit."],
            solution=f"Ordinary logistic regression would claim {pooled.std_error:.2f}.",
            code="full.tidy().std_error[1]",
        ),
        Number(
            "By how much do subjects' own slopes lower the AIC? A rise counts as negative.",
            falls[0],
            also=falls,
            decimals=1,
            tolerance=0.2,
            wrong=[
                Wrong(
                    "Variation between sessions credited to slopes",
                    tempting,
                    "Neither of those models lets sessions vary, so the slopes take the credit.",
                ),
                Wrong(
                    "Two terms tested at once",
                    levels.aic - full[0].aic,
                    "That is for slopes and sessions together. Keep sessions in both fits.",
                ),
            ],
            hints=["Compare two models that differ in nothing but the random slope."],
            solution=f"With no term for sessions, the fall would seem to be {tempting:.1f}.",
            code=f"""
            plain = tl.fit_binary_mixed(
                "{LEVELS}" + sessions, rows, trials="trials"
            )
            plain.aic - full.aic""",
        ),
        Decision(
            "What do you tell your colleague?",
            Option(
                "People differ in sensitivity, beyond what varying sessions explain.",
                differ,
                "Variation between sessions credited to slopes",
                "Judge the slopes against a model that already lets sessions vary.",
            ),
            Option(
                "Varying sessions could explain it all, though slopes may still differ.",
                not differ,
                "Random intercept taken as enough",
                f"Even with sessions in the model, slopes lower the AIC by more than {CLEAR_FALL}.",
            ),
            Option(
                "Everyone is shown to have the same sensitivity.",
                False,
                "Zero estimate read as no variance",
                "A study can fail to show that slopes differ. It cannot show that they are equal.",
            ),
            hints=[f"Compare the fall in AIC with {CLEAR_FALL}."],
            solution=f"""With sessions in both models, the fall is ${falls[0]:.1f}$, against
            {CLEAR_FALL}.""",
        ),
    )
