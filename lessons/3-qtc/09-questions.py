"""Repeated ECGs."""

from math import sqrt

import numpy as np

from tutorlib.exercises import Choice, Function, Number, Step, Wrong, define


@define(
    "From QT to a QTc change",
    qt=[378, 366, 372, 384, 390],
    rr=[800, 750, 780, 840, 860],
    baseline=[395, 388, 392, 402],
)
def qtc_change(qt: int, rr: int, baseline: int, step: Step) -> Number:
    root = step((rr / 1000) ** (1 / 3))
    qtc = qt / root
    return Number(
        f"""On the drug, a subject has a QT of {qt} ms and an RR of {rr} ms. At the same time on a
        drug-free day, their QTc was {baseline} ms. Using Fridericia's correction, what is their
        QTc change?""",
        qtc - baseline,
        decimals=1,
        unit="ms",
        wrong=[
            Wrong(
                "Heart rate ignored",
                qt - baseline,
                "You compared a raw QT with a QTc. RR is under a second, so correct QT first.",
            ),
            Wrong(
                "Bazett's correction used for Fridericia's",
                qt / step(sqrt(rr / 1000)) - baseline,
                "The square root is Bazett's correction. Fridericia's takes the cube root.",
            ),
            Wrong(
                "RR left in milliseconds",
                qt / step(rr ** (1 / 3)) - baseline,
                "Put RR in seconds, so that an RR of one second leaves QT as it is.",
            ),
            Wrong(
                "Baseline not subtracted",
                qtc,
                "That is the QTc on the drug. The question asks how much it has changed.",
            ),
        ],
        hints=[
            "Correct for heart rate first, and subtract the baseline afterwards.",
            f"Divide {qt} by the cube root of {rr / 1000:g}.",
        ],
        solution=rf"""The cube root of {rr / 1000:g} is {root:.4f}, so QTc is
        ${qt} / {root:.4f} = {qtc:.1f}$ ms. Then subtract the baseline of {baseline} ms.""",
    )


@define("How alike are two ECGs?", tau0=[5, 3, 6, 7, 8, 9], sigma=[4, 2, 5, 6, 7])
def intraclass_correlation(tau0: int, sigma: int) -> Number | None:
    if tau0 == sigma:
        return None
    total = tau0**2 + sigma**2
    return Number(
        f"""In a random-intercept model of QTc change, the subjects' intercepts have an SD of {tau0}
        ms and the residuals have an SD of {sigma} ms. What is the correlation between two ECGs
        from one subject?""",
        tau0**2 / total,
        decimals=3,
        wrong=[
            Wrong(
                "SDs used for variances",
                tau0 / (tau0 + sigma),
                "You took the share of the SDs. Square them first: it is variances that add.",
            ),
            Wrong(
                "Residual's share taken as the correlation",
                sigma**2 / total,
                "That is the share which two ECGs do *not* have in common.",
            ),
            Wrong(
                "ECGs treated as independent",
                0,
                "The residuals are independent, but both ECGs contain the same random intercept.",
            ),
        ],
        hints=[
            "Which part of an ECG's variance do the two have in common?",
            "Divide the intercept's variance by the sum of the two variances.",
        ],
        solution=f"""The shared variance is {tau0**2} out of ${tau0**2} + {sigma**2} = {total}$,
        which is {tau0**2 / total:.3f}.""",
    )


@define(
    "The standard error of a mean",
    n=[12, 10, 16, 24],
    m=[6, 4, 5, 10],
    tau0=[5, 3, 4, 6],
    sigma=[6, 5, 7],
)
def standard_error(n: int, m: int, tau0: int, sigma: int, step: Step) -> Number:
    offsets, noise = step(tau0**2 / n), step(sigma**2 / (n * m))
    answer = sqrt(offsets + noise)
    return Number(
        rf"""A study takes {m} ECGs from each of {n} subjects. The random intercept has an SD of
        $\tau_0 = {tau0}$ ms, and the residual $\sigma = {sigma}$ ms. What is the standard error of
        the mean of all {n * m} QTc changes?""",
        answer,
        decimals=2,
        unit="ms",
        wrong=[
            Wrong(
                "ECGs treated as independent",
                sqrt(step((tau0**2 + sigma**2) / (n * m))),
                f"You divided both variances by {n * m}, but the study has only {n} intercepts.",
            ),
            Wrong(
                "Repeated ECGs given no credit",
                sqrt(step((tau0**2 + sigma**2) / n)),
                "That is the SE with one ECG each. The repeats do average away residual noise.",
            ),
            Wrong(
                "Variance given for an SD",
                offsets + noise,
                "That is the variance of the mean. Take its square root.",
            ),
        ],
        hints=[
            "How many different intercepts does the mean average over? How many residuals?",
            rf"Divide $\tau_0^2$ by {n} and $\sigma^2$ by {n * m}. Add, and take the root.",
        ],
        solution=rf"""The variance is ${tau0**2} / {n} + {sigma**2} / {n * m}
        = {offsets + noise:.4f}$, and its square root is {answer:.2f}.""",
    )


@define("What ordinary regression gets wrong", n=[15, 12, 24], m=[10, 8, 12])
def what_goes_wrong(n: int, m: int) -> Choice:
    return Choice(
        f"""QTc changes follow a random-intercept model with a high intraclass correlation. You fit
        ordinary regression to {m} ECGs from each of {n} subjects. What should you expect of its
        mean change at the average concentration?""",
        "The estimate is unbiased, but its confidence interval is too narrow.",
        wrong=[
            Wrong(
                "ECGs treated as independent",
                f"Both the estimate and its interval are sound, since {n * m} ECGs is plenty.",
                f"""The interval counts {n * m} independent values. They hold only {n} subjects'
                intercepts, and more rows do not change that.""",
            ),
            Wrong(
                "Correlation thought to bias the estimate",
                "The estimate is too high on average, but its interval has the right width.",
                "The intercepts average zero, so they push the estimate in neither direction.",
            ),
            Wrong(
                "Mean confused with a within-subject comparison",
                "The estimate is unbiased, but its confidence interval is too wide.",
                """That can happen to a slope estimated within subjects, where the intercepts
                cancel. In a mean they do not cancel.""",
            ),
        ],
        hints=["Think separately about where the estimates centre, and how much they vary."],
        solution=rf"""The intercepts have mean zero, so there is no bias. But the mean's variance
        includes $\tau_0^2 / {n}$, where ordinary regression allows only $\tau_0^2 / {n * m}$.""",
    )


@define(
    "What are the ECGs worth?", n=[30, 18, 24, 36], m=[10, 5, 6, 12], icc=[0.5, 0.3, 0.4, 0.6, 0.7]
)
def effective_size(n: int, m: int, icc: float) -> Number:
    inflation = 1 + (m - 1) * icc
    return Number(
        f"""A study has {n} subjects with {m} ECGs each, and an intraclass correlation of {icc}. How
        many independent ECGs would estimate the mean QTc change just as precisely?""",
        n * m / inflation,
        decimals=1,
        unit="ECGs",
        wrong=[
            Wrong(
                "ECGs treated as independent",
                n * m,
                "That is the number of rows. It is the answer only when the correlation is zero.",
            ),
            Wrong(
                "Repeated ECGs given no credit",
                n,
                "That is the number of subjects. It is the answer only when the correlation is 1.",
            ),
            Wrong(
                "ECG counted as its own repeat",
                n * m / (1 + m * icc),
                f"Each ECG is correlated with the {m - 1} *others* from its subject.",
            ),
        ],
        hints=[
            "The answer lies between the number of subjects and the number of ECGs.",
            r"Divide the number of ECGs by $1 + (m - 1) \times \text{ICC}$.",
        ],
        solution=rf"""Correlation multiplies the mean's variance by $1 + {m - 1} \times {icc}
        = {inflation:g}$, so {n * m} ECGs are worth ${n * m} / {inflation:g}
        = {n * m / inflation:.1f}$.""",
    )


@define("Where to spend the budget", n=[16, 12, 20], m=[6, 4, 8])
def spend_the_budget(n: int, m: int) -> Choice:
    def se(subjects: int, ecgs: int) -> str:
        return f"{sqrt(25 / subjects + 25 / (subjects * ecgs)):.2f}"

    return Choice(
        rf"""A pilot had {n} subjects with {m} ECGs each, and found $\tau_0 = \sigma = 5$ ms. Which
        next study estimates the population's mean QTc change most precisely?""",
        f"{2 * n} subjects with {m // 2} ECGs each",
        wrong=[
            Wrong(
                "More ECGs in place of more subjects",
                f"{n} subjects with {5 * m} ECGs each",
                r"This has the most ECGs, but it leaves $\tau_0^2 / n$ exactly where it was.",
            ),
            Wrong(
                "More ECGs in place of more subjects",
                f"{n // 2} subjects with {4 * m} ECGs each",
                "You would know these few people very well, and the population less well.",
            ),
            Wrong(
                "Repeated ECGs given no credit",
                f"{2 * n + 4} subjects with a single ECG each",
                r"This has the most subjects, but one ECG each leaves all of $\sigma^2$ in play.",
            ),
        ],
        hints=[r"Work out $\tau_0^2 / n + \sigma^2 / (nm)$ for each design."],
        solution=f"""The standard error is {se(2 * n, m // 2)} ms with {2 * n} subjects. It is
        {se(n, 5 * m)} with {n}, {se(n // 2, 4 * m)} with {n // 2}, and {se(2 * n + 4, 1)} with
        single ECGs. The first few repeats help, but later ones add little.""",
    )


@define("Write it: the standard error of the mean", n=[20, 12, 30], m=[8, 4, 6])
def standard_error_function(n: int, m: int) -> Function:
    def mean_se(tau0: float, sigma: float, n: int, m: int) -> float:
        return np.sqrt(tau0**2 / n + sigma**2 / (n * m))

    return Function(
        """Write `mean_se(tau0, sigma, n, m)`. It returns the standard error of the mean of `m` ECGs
        from each of `n` subjects, given the SDs of the random intercept and the residual.""",
        mean_se,
        inputs=[(4, 3, n, m), (2, 6, 2 * n, m), (5, 5, n, 1)],
        wrong=[
            Wrong(
                "ECGs treated as independent",
                lambda tau0, sigma, n, m: np.sqrt((tau0**2 + sigma**2) / (n * m)),
                "There are only `n` intercepts, so their variance is not divided by `m`.",
            ),
            Wrong(
                "SDs added",
                lambda tau0, sigma, n, m: tau0 / np.sqrt(n) + sigma / np.sqrt(n * m),
                "Add the two variances, and take one square root at the end.",
            ),
            Wrong(
                "Variance given for an SD",
                lambda tau0, sigma, n, m: tau0**2 / n + sigma**2 / (n * m),
                "Your function returns the variance. Take its square root.",
            ),
        ],
        hints=[
            "The mean averages `n` intercepts and `n * m` residuals.",
            "Divide each variance by its count, add them, and use `np.sqrt`.",
        ],
        solution="Each variance is divided by the number of independent draws of that kind.",
    )
