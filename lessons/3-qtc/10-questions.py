"""Within and between slopes."""

import numpy as np

from tutorlib.exercises import Choice, Function, Number, Open, Parts, Step, Wrong, define


@define(
    "Two slopes from four ECGs",
    within=[0.6, 0.4, 0.5, 0.7, 0.8, 0.9, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5],
    between=[0.1, -0.7, -0.6, -0.5, -0.4, -0.3, -0.2, -0.1, 0.2, 0.3],
    gap=[12, 10, 14],
    reach=[3, 4, 5],
)
def two_slopes(within: float, between: float, gap: int, reach: int) -> Parts:
    own = [within + 0.1, within - 0.1]
    rows = [
        (9 + offset - reach, 9 + offset + reach, mean - slope * reach, mean + slope * reach)
        for offset, mean, slope in [(0, 5, own[0]), (gap, 5 + between * gap, own[1])]
    ]
    a, b = (f"{c1} and {c2} | {y1:.1f} and {y2:.1f}" for c1, c2, y1, y2 in rows)
    share = reach**2 / (reach**2 + gap**2 / 4)
    pooled = Wrong(
        "Pooled slope taken as one of the two",
        share * within + (1 - share) * between,
        "That is the slope through all four ECGs, which blends the two comparisons.",
    )
    return Parts(
        f"""Two subjects have two ECGs each.

        | Subject | Concentrations (mg/L) | QTc changes (ms) |
        |---|---|---|
        | A | {a} |
        | B | {b} |""",
        Number(
            "What is the mean within-subject slope?",
            within,
            decimals=2,
            unit="ms per mg/L",
            wrong=[
                Wrong("Slopes swapped", between, "That compares the subjects with each other."),
                Wrong("One subject's slope taken as the mean", own[0], "That is A's slope alone."),
                pooled,
            ],
            hints=["Find each subject's rise over run, and average the two."],
            solution=f"A's slope is {own[0]:.2f} and B's is {own[1]:.2f}. Average them.",
        ),
        Number(
            "What is the between-subject slope?",
            between,
            decimals=2,
            unit="ms per mg/L",
            wrong=[
                Wrong("Slopes swapped", within, "That compares each subject with themselves."),
                pooled,
            ],
            hints=["Reduce each subject to one point: mean concentration and mean QTc change."],
            solution=f"""The means are (9, 5.0) and ({9 + gap}, {5 + between * gap:.1f}), so the
            slope is ${between * gap:.1f} / {gap} = {between:.2f}$.""",
        ),
    )


@define(
    "What the pooled slope reports",
    within=[0.6, 0.5, 0.8, 0.9],
    between=[0.1, -0.2, -0.1, 0.2],
    squares=[(150, 850), (200, 600), (120, 1080), (900, 300)],
)
def pooled_slope(within: float, between: float, squares: tuple[int, int], step: Step) -> Number:
    inside, across = squares
    share = step(inside / (inside + across))
    answer = share * within + (1 - share) * between
    return Number(
        f"""A study's least-squares slopes are {within} ms per mg/L within subjects and ${between}$
        between them. Over all ECGs, the sum of squares of concentration is {inside} within subjects
        and {across} between them. What slope does a pooled regression give?""",
        answer,
        decimals=3,
        unit="ms per mg/L",
        wrong=[
            Wrong(
                "Pooled slope taken as one of the two",
                within,
                "That is the within slope. A pooled line also compares different subjects.",
            ),
            Wrong(
                "Two slopes given equal weight",
                (within + between) / 2,
                "Each slope counts in proportion to its share of the variation in concentration.",
            ),
            Wrong(
                "Weights swapped",
                (1 - share) * within + share * between,
                "The within slope takes the *within* share of the sum of squares.",
            ),
        ],
        hints=[
            "The pooled slope is a weighted average of the two.",
            f"The within slope's weight is ${inside} / ({inside} + {across})$.",
        ],
        solution=rf"""The within share is {share:g}, so the pooled slope is
        ${share:g} \times {within} + {1 - share:g} \times ({between}) = {answer:.3f}$.""",
    )


@define(
    "The within term",
    mean=[22, 24, 26, 28],
    deviations=[(-5, -1, 6), *((-top - 1, 1, top) for top in range(2, 18))],
    grand=[17, 14, 15, 19],
)
def within_term(mean: int, deviations: tuple[int, int, int], grand: int) -> Number:
    low, middle, high = (mean + each for each in deviations)
    return Number(
        rf"""A subject's three ECGs are taken at {low}, {middle} and {high} mg/L. The mean over the
        whole study is {grand} mg/L, and $C_\text{{ref}} = 10$ mg/L. What is the within-subject term
        for the ECG at {high} mg/L?""",
        high - mean,
        decimals=1,
        unit="mg/L",
        wrong=[
            Wrong(
                "Centred on the grand mean",
                high - grand,
                """Subtracting the study's mean shifts everyone alike, so the result still holds the
                difference between this subject and the others.""",
            ),
            Wrong(
                "Within term not centred on the subject's mean",
                high - 10,
                "That is the within and between terms together. The reference is for the between.",
            ),
            Wrong(
                "Within and between terms swapped",
                mean - 10,
                "That is the between term, which is the same for all three ECGs.",
            ),
        ],
        hints=[
            "A subject's within terms always add up to zero.",
            "Average this subject's three concentrations, and measure from there.",
        ],
        solution=f"The subject's mean is {mean} mg/L, and ${high} - {mean} = {high - mean}$.",
    )


@define("Write it: split a subject's concentrations", first=[8, 6, 11], reference=[10, 5, 12])
def split_function(first: int, reference: int) -> Function:
    def split_last(conc: np.ndarray, reference: float) -> tuple[float, float]:
        return conc[-1] - np.mean(conc), np.mean(conc) - reference

    return Function(
        """Write `split_last(conc, reference)`. The array `conc` holds one subject's concentrations.
        Return two numbers for the *last* of those ECGs: its within term, then its between term.""",
        split_last,
        inputs=[([first, 19, 30], reference), ([25, 31, 22, first], reference), ([3, 5], 2)],
        wrong=[
            Wrong(
                "Reference concentration forgotten",
                lambda conc, reference: (conc[-1] - np.mean(conc), np.mean(conc)),
                "The between term is the subject's mean *minus* the reference.",
            ),
            Wrong(
                "Within term not centred on the subject's mean",
                lambda conc, reference: (conc[-1] - reference, np.mean(conc) - reference),
                "Measure the within term from the subject's own mean, not from the reference.",
            ),
            Wrong(
                "Within and between terms swapped",
                lambda conc, reference: (np.mean(conc) - reference, conc[-1] - np.mean(conc)),
                "Both numbers are right. Return the within term first.",
            ),
        ],
        hints=[
            "The two terms add up to the concentration less the reference.",
            "The last concentration is `conc[-1]`, and the subject's mean is `np.mean(conc)`.",
        ],
        solution="The subject's mean is subtracted in the first term and added back in the second.",
    )


@define(
    "What a random intercept estimates",
    slopes=[(0.6, 0.1), (0.5, 0.2), (0.8, 0.3), (0.7, 0.2), (0.9, 0.4), (0.4, 0.1)],
)
def random_intercept(slopes: tuple[float, float]) -> Choice:
    within, between = slopes
    return Choice(
        f"""In a very large study, the within-subject slope is {within} and the between-subject
        slope is {between} ms per mg/L. Each subject has four ECGs. What is the slope from
        `y ~ conc + (1 | id)`?""",
        f"A blend of {between} and {within}, set by the design and the variances",
        wrong=[
            Wrong(
                "Random intercept thought to separate the slopes",
                f"{within}, because the random intercept absorbs all differences between subjects",
                """The model takes the intercepts to be unrelated to concentration. So it still
                credits a trend across subjects to the slope.""",
            ),
            Wrong(
                "Centred on the grand mean",
                f"{within}, provided that you first subtract the study's mean concentration",
                "Subtracting one number from every concentration changes only the intercept.",
            ),
            Wrong(
                "Mixed model thought to use only subjects' means",
                f"{between}, because the subject is now the unit of the analysis",
                "The model uses the changes within each subject too, and often leans on them.",
            ),
        ],
        hints=["How many slopes does this formula have, and which comparisons can inform them?"],
        solution="""One coefficient has to serve both comparisons, so the fit weights each by its
        precision. More subjects make that blend more precise without unblending it. Separate within
        and between terms do.""",
    )


@define(
    "Which slope can a trait distort?",
    trait=["kidney function", "body weight", "age", "liver function", "sex", "genotype"],
)
def stable_trait(trait: str) -> Choice:
    return Choice(
        f"""Suppose that {trait} affects a subject's mean concentration, and also shifts all their
        QTc changes by a constant. It is not in your model, which has within and between terms and
        a random intercept. Which slope does it confound?""",
        "The between-subject slope only",
        wrong=[
            Wrong(
                "Random effects thought to remove confounding",
                "Neither, because the random intercept takes it up",
                """A random intercept takes up only what is unrelated to the predictors. This trait
                moves with mean concentration.""",
            ),
            Wrong(
                "Stable trait thought to confound the within slope",
                "Both slopes, by about the same amount",
                "Subtract each subject's mean QTc change. What is left of a constant shift?",
            ),
            Wrong(
                "Slopes swapped",
                "The within-subject slope only",
                "The within slope compares a subject with themselves, and the trait stays put.",
            ),
        ],
        hints=["Which comparison is made between ECGs that differ in this trait?"],
        solution="""Subjects with different mean concentrations also differ in the trait, so the
        between slope carries its effect. Within a subject the shift is constant and cancels.""",
    )


@define("Is the within slope causal?")
def within_and_cause() -> Open:
    return Open(
        """Everyone in a study is dosed at 8 am and eats at 9 am. Concentration peaks at 10 am. QTc
        change is measured from one ECG before the dose, and there is no placebo. A colleague says
        that the within-subject slope must be the drug's effect, since each subject is their own
        control. Do you agree?""",
        hints=["What else changes within a subject between 8 am and 10 am?"],
        solution="""No. Comparing a subject with themselves removes what stays constant, and nothing
        more. The meal and the daily rhythm both move QTc on the same timetable as concentration, so
        their effects enter the within slope. A placebo period or a time-matched baseline, with the
        same meals, would help to separate them from the drug.""",
    )
