"""Weak information and model choice, and the review questions of Part III."""

from math import sqrt

import numpy as np

from tutorlib.exercises import Choice, Function, Number, Parts, Step, Wrong, define


@define(
    "How precise can the within slope be?",
    n=[30, 20, 24, 36],
    reach=[0.5, 0.25, 0.4, 0.8],
    sigma=[3, 2, 4, 5],
)
def best_standard_error(n: int, reach: float, sigma: int, step: Step) -> Number:
    squares = 2 * n * reach**2
    answer = sigma / step(sqrt(squares))
    return Number(
        f"""Each of {n} subjects has two ECGs, one {reach} mg/L below their own mean concentration
        and one {reach} mg/L above it. Over all ECGs, concentration has an SD of 8 mg/L. The
        residual SD is {sigma} ms, and subjects share one slope. What is the standard error of the
        within-subject slope?""",
        answer,
        decimals=2,
        unit="ms per mg/L",
        wrong=[
            Wrong(
                "Wide range thought to identify the within slope",
                sigma / step(8 * sqrt(2 * n)),
                "The SD of 8 mg/L is nearly all between subjects. Use only the within terms.",
            ),
            Wrong(
                "One ECG counted for each subject",
                sigma / step(sqrt(n * reach**2)),
                f"The sum runs over all {2 * n} ECGs, and each has a within term.",
            ),
            Wrong(
                "Square root forgotten",
                sigma / squares,
                "Divide by the square root of the sum of squares.",
            ),
        ],
        hints=[
            f"Every within term is ${reach}$ or $-{reach}$. Add up their squares.",
            r"The standard error is $\sigma$ divided by the square root of that sum.",
        ],
        solution=rf"""The sum of squares is ${2 * n} \times {reach}^2 = {squares:g}$, so the
        standard error is ${sigma} / \sqrt{{{squares:g}}} = {answer:.2f}$.""",
    )


@define("Write it: check a design", sigma=[3, 2, 5], step_up=[1, 2, 3])
def design_function(sigma: int, step_up: int) -> Function:
    def within_se(conc: np.ndarray, sigma: float) -> float:
        within = conc - conc.mean(axis=1, keepdims=True)
        return sigma / np.sqrt(np.sum(within**2))

    return Function(
        """Write `within_se(conc, sigma)`. The array `conc` has a row of concentrations for each
        subject, and `sigma` is the residual SD. Return the standard error of the within-subject
        slope, when subjects share one slope.""",
        within_se,
        inputs=[
            ([[4, 4 + step_up], [15, 17], [28, 29]], sigma),
            ([[2, 9, 19], [5, 14, 26 + step_up]], 7),
        ],
        wrong=[
            Wrong(
                "Centred on the grand mean",
                lambda conc, sigma: sigma / np.sqrt(np.sum((conc - conc.mean()) ** 2)),
                "That counts differences between subjects too. Subtract each row's own mean.",
            ),
            Wrong(
                "Square root forgotten",
                lambda conc, sigma: sigma / (conc.shape[1] * conc.var(axis=1).sum()),
                "Divide by the square root of the sum of squares.",
            ),
        ],
        hints=[
            "Find every ECG's within term first, and then their sum of squares.",
            "`conc.mean(axis=1, keepdims=True)` gives each subject's mean, ready to subtract.",
        ],
        solution="Only the deviations from each subject's own mean enter the sum.",
    )


@define(
    "What subject fixed effects give up",
    trait=["sex", "genotype", "age at entry", "height", "study site", "ancestry"],
)
def fixed_effects(trait: str) -> Choice:
    return Choice(
        """You regress QTc change on concentration, with a separate fixed intercept for every
        subject. Which of these can that model estimate?""",
        "The within-subject slope of concentration",
        wrong=[
            Wrong(
                "Subject-level term thought to survive fixed intercepts",
                f"The effect of {trait} on the mean QTc change",
                "It is constant within a subject, so the intercepts have already absorbed it.",
            ),
            Wrong(
                "Subject-level term thought to survive fixed intercepts",
                "The between-subject slope of concentration",
                "A subject's mean concentration cannot be told apart from their own intercept.",
            ),
            Wrong(
                "Fixed intercepts taken as a population",
                "A prediction interval for a subject who was not in the study",
                "The model has no distribution of intercepts from which to draw a new subject.",
            ),
        ],
        hints=["Once every subject has a free intercept, what variation is left to explain?"],
        solution="""The intercepts take up everything that is constant within a subject. Only the
        changes within subjects remain, and those give the within slope.""",
    )


@define("A slope SD of zero", upper=[0.25, 0.20, 0.30, 0.35, 0.40, 0.45])
def zero_variance(upper: float) -> Choice:
    return Choice(
        f"""A fit gives a mean within slope of 0.40 ms per mg/L. The random-slope SD is estimated as
        exactly zero, with a 95% interval from 0 to {upper:.2f}. What should you report?""",
        "The study cannot tell whether slopes are equal or differ a good deal.",
        wrong=[
            Wrong(
                "Zero estimate read as no variance",
                "The study shows that every subject responds with the same slope.",
                f"Look at the interval. An SD of {upper:.2f} is large beside a mean slope of 0.40.",
            ),
            Wrong(
                "More iterations taken as a cure",
                "The search failed, and should be run for longer until the SD is positive.",
                "The likelihood really is highest at zero. A longer search finds the same place.",
            ),
            Wrong(
                "Random slope confused with the mean slope",
                "The study shows that concentration has no effect on QTc within subjects.",
                "The SD describes how slopes *differ*. Their mean is a separate parameter.",
            ),
        ],
        hints=["If the SD were at its upper limit, over what range would subjects' slopes lie?"],
        solution=f"""Zero fits best, but an SD of {upper:.2f} also fits. That would spread slopes
        from about ${0.4 - 2 * upper:.1f}$ to ${0.4 + 2 * upper:.1f}$. Report the interval, and
        check whether your conclusion holds with and without the random slope.""",
    )


@define("One subject stands out", subject=[17, 8, 23, 5, 12, 31])
def influential_subject(subject: int) -> Choice:
    return Choice(
        f"""Leaving out subject {subject} would move the within slope by more than a standard error.
        No other subject comes close. What is the best next step?""",
        "Check that subject's records, and report the fit with and without them.",
        wrong=[
            Wrong(
                "Influence taken as grounds for exclusion",
                "Remove that subject as an outlier, and report only the fit to the others.",
                "They may be a real, sensitive responder, which a safety study exists to find.",
            ),
            Wrong(
                "Random effects thought to handle any subject",
                "Do nothing, because the random effects already allow for unusual subjects.",
                "They allow for normally distributed differences. This shift came despite them.",
            ),
        ],
        hints=["Does the check tell you *why* this subject is different?"],
        solution="""A diagnostic raises a question and cannot settle it. Correct a recording error
        if you find one. Otherwise show how much the conclusion rests on that one person.""",
    )


@define(
    "Split a concentration",
    review=1,
    mean=[15, 12, 13, 14, 16, 17, 18, 19, 21, 22, 24, 26],
    x=[4, -7, -6, -5, -4, -3, -2, 2, 3, 5, 6, 7],
)
def review_terms(mean: int, x: int) -> Parts:
    conc = mean + x
    return Parts(
        rf"""An ECG is recorded at {conc} mg/L, in a subject whose concentrations average {mean}
        mg/L. The model uses $C_\text{{ref}} = 10$ mg/L.""",
        Number(
            "What is this ECG's within-subject term?",
            x,
            decimals=1,
            unit="mg/L",
            wrong=[
                Wrong(
                    "Within term not centred on the subject's mean",
                    conc - 10,
                    "Measure from the subject's own mean, not from the reference.",
                ),
                Wrong(
                    "Within and between terms swapped",
                    mean - 10,
                    "That compares the subject with the reference, which is the other term.",
                ),
            ],
            hints=["Compare this ECG with the subject's own mean."],
            solution=f"${conc} - {mean} = {x}$.",
        ),
        Number(
            "What is its between-subject term?",
            mean - 10,
            decimals=1,
            unit="mg/L",
            wrong=[
                Wrong(
                    "Reference concentration forgotten",
                    mean,
                    "The between term is the subject's mean *minus* the reference.",
                ),
                Wrong(
                    "Between term taken from one ECG",
                    conc - 10,
                    "The between term is the same at all of a subject's ECGs. Use their mean.",
                ),
            ],
            hints=["Compare the subject's mean with the reference."],
            solution=f"${mean} - 10 = {mean - 10}$. The two terms add up to ${conc} - 10$.",
        ),
    )


@define("The meaning of the within slope", review=2)
def review_within_slope() -> Parts:
    return Parts(
        r"A model of QTc change (ms) on concentration (mg/L) has the within slope $\beta_W$.",
        Choice(
            "What does it measure?",
            "How QTc change moves, on average, as a subject's own concentration rises",
            wrong=[
                Wrong(
                    "Slopes swapped",
                    "How QTc change differs, on average, between subjects with different mean "
                    "concentrations",
                    r"That compares different people, and is $\beta_B$.",
                ),
                Wrong(
                    "Fixed slope taken as everyone's",
                    "How QTc change moves in every single subject as their concentration rises",
                    r"Subject $i$ has the slope $\beta_W + b_{1i}$, which need not be $\beta_W$.",
                ),
            ],
            hints=["Which term does it multiply, and whose slope is it?"],
            solution="It is the population's mean slope on deviations from a subject's own mean.",
        ),
        Choice(
            "What are its units?",
            "ms per mg/L",
            wrong=[
                Wrong("Slope given the outcome's units", "ms", "A slope is a rise over a run."),
                Wrong("Slope's units inverted", "mg/L per ms", "The outcome's units go on top."),
                Wrong(
                    "Slope taken as a correlation",
                    "It has no units",
                    "Centring a concentration leaves it in mg/L, so the slope has units.",
                ),
            ],
            hints=["The slope times a concentration must give a QTc change."],
            solution="Multiplying ms per mg/L by a deviation in mg/L gives ms.",
        ),
    )


@define("A wide range, and little information", review=3)
def review_wide_range() -> Choice:
    return Choice(
        r"""A study's concentrations cover a very wide range, yet its estimate of $\beta_W$ is very
        uncertain. Which explanation fits?""",
        "The range lies between subjects, and each one's level barely moves.",
        wrong=[
            Wrong(
                "Wide range thought to identify the within slope",
                "The fit must have gone wrong, since a wide range always pins down a slope.",
                "It pins down a pooled slope. Ask how much of that range any one subject covers.",
            ),
            Wrong(
                "Slopes swapped",
                "The subjects' mean concentrations are too alike, although each subject's level "
                "moves widely.",
                r"That design is poor for $\beta_B$, and good for $\beta_W$.",
            ),
            Wrong(
                "Reference concentration thought to affect a slope",
                "The reference concentration was set too far from the middle of the range.",
                "The reference changes the meaning of the intercept, and leaves both slopes alone.",
            ),
        ],
        hints=[r"Which column of the data does $\beta_W$ multiply?"],
        solution=r"""$\beta_W$ is learned from $C_{ij} - \bar C_i$. Those deviations can all be near
        zero while the subjects' means lie far apart.""",
    )


@define("What a random slope adds", review=4)
def review_random_slope() -> Choice:
    return Choice(
        "You change `(1 | id)` to `(1 + within | id)`. What can the model now describe?",
        "Subjects whose QTc responds to concentration more or less steeply than average",
        wrong=[
            Wrong(
                "Random slope confused with the random intercept",
                "Subjects whose QTc changes are higher or lower than average throughout",
                "The random intercept did that already, with parallel lines.",
            ),
            Wrong(
                "Random slope thought to separate the slopes",
                "A within-subject slope that differs from the between-subject slope",
                "That takes two fixed terms, and works with a random intercept alone.",
            ),
            Wrong(
                "Random slope thought to bend the line",
                "A response that levels off at high concentrations",
                "Each subject's line is still straight. A curve needs a different mean model.",
            ),
        ],
        hints=["Sketch several subjects' lines under each model."],
        solution=r"""With a random intercept alone, all subjects' lines are parallel. A random slope
        gives subject $i$ their own within slope, $\beta_W + b_{1i}$.""",
    )


@define("Count the evidence", review=5, n=[10, 8, 12, 15, 18], m=[20, 12, 16], tau0=[6, 4, 5, 7])
def review_repeated_ecgs(n: int, m: int, tau0: int, step: Step) -> Number:
    variance = step(tau0**2 / n) + step(64 / (n * m))
    return Number(
        f"""{n} subjects give {m} ECGs each. Their intercepts have an SD of {tau0} ms, and the
        residual SD is 8 ms. What is the standard error of the mean QTc change?""",
        sqrt(variance),
        decimals=2,
        unit="ms",
        wrong=[
            Wrong(
                "ECGs treated as independent",
                sqrt(step((tau0**2 + 64) / (n * m))),
                f"There are {n * m} residuals, but only {n} intercepts.",
            ),
            Wrong(
                "Repeated ECGs given no credit",
                sqrt(step((tau0**2 + 64) / n)),
                "That is the SE with one ECG each. The repeats average away residual noise.",
            ),
        ],
        hints=["Divide each variance by the number of independent draws of its kind."],
        solution=f"Take the root of ${tau0}^2 / {n} + 8^2 / {n * m} = {variance:.4f}$.",
    )


@define("The mean, or the next patient?", review=6, mean=[6, 4, 5, 7], sd=[8, 5, 6, 7, 9])
def review_prediction(mean: int, sd: int) -> Choice:
    def around(half: float) -> str:
        return f"From about ${mean - half:.0f}$ to ${mean + half:.0f}$ ms"

    return Choice(
        f"""A large study puts the mean QTc change at {mean} ms, with a standard error of 0.5 ms.
        At that concentration, the random effects and the residual together have an SD of {sd} ms.
        Where will 95% of new patients' ECGs fall?""",
        around(2 * sd),
        wrong=[
            Wrong(
                "Confidence interval used as a prediction interval",
                around(1),
                "That is where the *mean* lies. One ECG also varies around the mean.",
            ),
            Wrong(
                "One SD taken as a 95% range",
                around(sd),
                "One SD to either side holds only about two thirds of them.",
            ),
        ],
        hints=["Which of the two spreads would a still larger study leave as it is?"],
        solution=rf"""The prediction's SD is $\sqrt{{0.5^2 + {sd}^2}}$, which is barely more than
        {sd} ms. Go about two of those to either side of the mean.""",
    )
