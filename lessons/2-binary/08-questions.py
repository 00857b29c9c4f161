"""Inside the fit."""

from math import log, pi, sqrt

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Parts, Step, Wrong, define


@define(
    "From subjects to a study",
    first=[0.28, 0.22, 0.35, 0.41],
    second=[0.05, 0.08, 0.12],
    third=[0.59, 0.47, 0.64],
)
def study_loglik(first: float, second: float, third: float, step: Step) -> Number:
    logs = [step(log(each)) for each in (first, second, third)]
    return Number(
        f"""At some values of the parameters, three independent subjects have integrated
        likelihoods of {first}, {second} and {third}. What is their joint log-likelihood?""",
        sum(logs),
        decimals=2,
        wrong=[
            Wrong(
                "Probabilities added",
                log(first + second + third),
                "You added before taking the log. Likelihoods multiply, so their logs add.",
            ),
            Wrong("Logarithm to base 10", sum(logs) / log(10), "Use natural logarithms."),
            Wrong(
                "Likelihood averaged over subjects",
                sum(logs) / 3,
                "That is the mean for one subject. Each subject adds evidence, so take the sum.",
            ),
        ],
        hints=["Independent subjects' likelihoods multiply.", "Add the three natural logs."],
        solution=f"The logs are ${logs[0]:.3f}$, ${logs[1]:.3f}$ and ${logs[2]:.3f}$. Add them.",
    )


@define(
    "Write it: an integrated likelihood", events=[3, 2, 4], trials=[5, 6, 7], sd=[0.6, 0.8, 0.9]
)
def integral_function(events: int, trials: int, sd: float) -> Function:
    def integrated_likelihood(events: int, trials: int, eta: float, sd: float) -> float:
        rule = tl.gauss_hermite(40)
        p = tl.expit(eta + sd * rule.nodes)
        return np.sum(rule.weights * p**events * (1 - p) ** (trials - events))

    rule = tl.gauss_hermite(40)

    def given(p: np.ndarray, events: int, trials: int) -> np.ndarray:
        return p**events * (1 - p) ** (trials - events)

    return Function(
        """Write `integrated_likelihood(events, trials, eta, sd)`. It gives the chance of one
        particular sequence of `events` responses in `trials` visits, for a subject whose log odds
        are normal with mean `eta` and SD `sd`. Use `tl.gauss_hermite(40)`.""",
        integrated_likelihood,
        inputs=[(events, trials, -0.8, sd), (0, 4, -0.5, 1.2), (3, 3, 0.4, 1.0)],
        wrong=[
            Wrong(
                "Plug-in likelihood taken as the integrated one",
                lambda y, n, eta, sd: given(tl.expit(eta), y, n),
                "That is the likelihood at a random effect of zero. Average over the nodes.",
            ),
            Wrong(
                "Outcomes averaged one at a time",
                lambda y, n, eta, sd: given(rule.weights @ tl.expit(eta + sd * rule.nodes), y, n),
                "You averaged the probability first. Multiply at each node, and average last.",
            ),
            Wrong(
                "Weights forgotten",
                lambda y, n, eta, sd: np.mean(given(tl.expit(eta + sd * rule.nodes), y, n)),
                "You took a plain mean over the nodes. Use the weights.",
            ),
        ],
        hints=[
            "At each node the subject has one probability, `p`, for all their visits.",
            "Weight `p**events * (1 - p) ** (trials - events)`, and add up.",
        ],
        solution="Find the conditional likelihood at each node, and take the weighted sum.",
    )


@define(
    "Laplace by hand",
    height=[0.12, 0.08, 0.15, 0.21, 0.26],
    curvature=[2.5, 3.2, 4.0, 10.0, 12.5],
)
def laplace(height: float, curvature: float, step: Step) -> Number:
    width = step(1 / sqrt(curvature))
    root = step(sqrt(2 * pi))
    return Number(
        f"""A subject's integrand has a height of {height} at its peak. There, the second
        derivative of its logarithm is $-{curvature}$. What is the Laplace approximation to the
        area under it?""",
        height * width * root,
        wrong=[
            Wrong(
                "Variance used for an SD",
                height * root / curvature,
                "One over the curvature is the bell's variance. Its width is the square root.",
            ),
            Wrong(
                "Information not inverted",
                height * root / width,
                "A sharper bend makes a narrower peak. Divide by the root of the curvature.",
            ),
            Wrong(
                "Normal constant forgotten",
                height * width,
                r"A bell's area is more than height times width, by a factor of $\sqrt{2\pi}$.",
            ),
        ],
        hints=[
            "The width is one over the square root of the curvature.",
            r"The area is height times width times $\sqrt{2\pi}$.",
        ],
        solution=rf"""The width is $1/\sqrt{{{curvature}}} = {width:.4f}$, so the area is
        ${height} \times {width:.4f} \times 2.5066$.""",
    )


@define("How many nodes?", sd=[3.8, 3.2, 4.4, 5.1, 3.5, 4.1, 4.7, 5.6])
def enough_nodes(sd: float) -> Choice:
    return Choice(
        f"""With five adaptive nodes, a fit converges and estimates the intercept SD as {sd}. Each
        subject has four outcomes, and most subjects' outcomes are all the same. What next?""",
        "Refit with more nodes until the estimates stop changing",
        wrong=[
            Wrong(
                "Five nodes thought always to suffice",
                "Report it, since five nodes are accurate to four decimals",
                """That held for one gentle integrand. A large SD and outcomes that are all alike
                make lopsided ones, which need many more nodes.""",
            ),
            Wrong(
                "Convergence taken as accuracy",
                "Report it, since convergence shows that the integral is right",
                "The search found the top of an approximation, which may itself be poor.",
            ),
            Wrong(
                "More subjects thought to cure quadrature error",
                "Recruit more subjects, so that the error averages away",
                "Similar subjects' integrals err in the same direction, so the errors add up.",
            ),
        ],
        hints=["What is the one thing that you can change to test the integral itself?"],
        solution="""Only a finer rule shows whether a coarse one was enough. `fit_binary_mixed`
        makes that check by itself when you leave out `nodes=`.""",
    )


@define(
    "How far is a subject pulled in?",
    own=[1.5, -1.8, -1.2, 0.9, 2.0],
    sd=[0.5, 0.4, 0.6, 1.2],
    error=[0.8, 0.7, 0.9],
)
def pulled_in(own: float, sd: float, error: float, step: Step) -> Number:
    kept = step(sd**2 / (sd**2 + error**2))
    return Number(
        f"""A subject's own outcomes put their random intercept at ${own}$, with a standard error
        of {error}. In the population, intercepts have an SD of {sd}. Treating both as normal, what
        is the shrunken estimate of this subject's random intercept?""",
        own * kept,
        decimals=2,
        wrong=[
            Wrong(
                "Population ignored",
                own,
                "That uses the subject's outcomes alone. Part of so large a value is likely luck.",
            ),
            Wrong(
                "Weights swapped",
                own * (1 - kept),
                "That is the part taken away. Noisier data should keep less, not more.",
            ),
            Wrong(
                "SD given for a variance",
                own * sd / (sd + error),
                "The share kept is a ratio of variances. Square the SD and the standard error.",
            ),
        ],
        hints=[
            "The estimate keeps the share of the variance that is real.",
            r"That share is $\sigma_0^2 / (\sigma_0^2 + \text{SE}^2)$.",
        ],
        solution=rf"""The share kept is ${sd}^2/({sd}^2 + {error}^2) = {kept:.3f}$. Multiply
        ${own}$ by that.""",
    )


@define(
    "Do subjects really differ so little?",
    fitted=[0.50, 0.40, 0.45, 0.60, 0.70],
    seen=[0.15, 0.10, 0.12, 0.18],
)
def shrinkage(fitted: float, seen: float) -> Parts:
    return Parts(
        f"""A fit estimates the SD of the random slopes as {fitted:.2f}. The subjects' estimated
        random slopes have an SD of only {seen:.2f}.""",
        Number(
            "What is the shrinkage, as a proportion?",
            1 - seen / fitted,
            decimals=2,
            probability=True,
            wrong=[
                Wrong(
                    "Weights swapped", seen / fitted, "That is the share of the SD that is kept."
                ),
                Wrong(
                    "Variance used for an SD",
                    1 - (seen / fitted) ** 2,
                    "Some programs use variances. This course uses the ratio of the SDs.",
                ),
            ],
            hints=["It is one minus a ratio of SDs."],
            solution=f"It is $1 - {seen:.2f}/{fitted:.2f}$.",
        ),
        Choice(
            "Which SD should you use to simulate a new trial?",
            f"{fitted:.2f}, the fitted SD",
            wrong=[
                Wrong(
                    "Shrunken estimates taken as true effects",
                    f"{seen:.2f}, the SD of the estimates",
                    "Each estimate is pulled towards zero, so together they vary too little.",
                ),
                Wrong(
                    "SDs added",
                    f"{fitted + seen:.2f}, the two together",
                    "They are not two sources of variation. One is a shrunken view of the other.",
                ),
            ],
            hints=["New subjects will have true effects, not estimated ones."],
            solution="The fitted SD estimates how much subjects' true effects vary.",
        ),
    )
