"""Population averages and quadrature."""

from math import hypot, sqrt

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Open, Parts, Step, Wrong, define


@define(
    "The spread of the log odds",
    sd0=[0.8, 0.5, 0.6, 0.7, 0.9, 1.1, 1.2],
    sd1=[0.5, 0.3, 0.4, 0.6, 0.7],
    dose=[200, 50, 150, 250],
)
def combined_sd(sd0: float, sd1: float, dose: int, step: Step) -> Number:
    x = dose / 100
    variance = step(sd0**2 + step((x * sd1) ** 2))
    return Number(
        f"""A subject's log odds differ from the typical subject's by $b_0 + b_1 x$, where $x$ is
        the dose in units of 100 mg. The two effects are independent, with SDs of {sd0} for $b_0$
        and {sd1} for $b_1$. What is the SD of $b_0 + b_1 x$ at {dose} mg?""",
        sqrt(variance),
        wrong=[
            Wrong("SDs added", sd0 + x * sd1, "You added the SDs. It is the variances that add."),
            Wrong(
                "Variance given for an SD", variance, "That is the variance. Take its square root."
            ),
            Wrong(
                "x used for x²",
                sqrt(step(sd0**2 + x * sd1**2)),
                "Multiplying $b_1$ by $x$ multiplies its variance by $x^2$, not by $x$.",
            ),
            Wrong(
                "Dose left out of the variance",
                hypot(sd0, sd1),
                "That is the SD at 100 mg. The slope's share changes with the dose.",
            ),
            Wrong(
                "Dose in mg used for x",
                hypot(sd0, dose * sd1),
                f"The model takes the dose in units of 100 mg, so $x = {x:g}$.",
            ),
        ],
        hints=[
            "For independent terms, variances add.",
            r"The variance is $\sigma_0^2 + x^2 \sigma_1^2$.",
        ],
        solution=rf"""At {dose} mg, $x = {x:g}$. The variance is
        ${sd0}^2 + {x:g}^2 \times {sd1}^2 = {variance:.4f}$, and the SD is its square root.""",
    )


@define(
    "A population average from three nodes",
    eta=[-1.5, -2.2, -2.0, -1.8, -1.2, -1.0, 1.0, 1.3, 1.6, 2.0],
    sd=[1.2, 0.9, 1.0, 1.1, 1.3, 1.4, 1.5],
)
def three_nodes(eta: float, sd: float, step: Step) -> Number:
    def probabilities(spread: float) -> list[float]:
        return [step(tl.expit(step(eta + spread * node))) for node in (-1.732, 0, 1.732)]

    def average(low: float, middle: float, high: float) -> float:
        return step(low / 6) + step(2 * middle / 3) + step(high / 6)

    p = probabilities(sd)
    answer = average(*p)
    return Number(
        f"""At one dose the typical subject's log odds are ${eta}$, and subjects vary around that
        with an SD of {sd}. The three-node Gauss-Hermite rule has nodes $-1.732$, $0$ and $1.732$,
        with weights $1/6$, $2/3$ and $1/6$. Use it to find the population-average probability.""",
        answer,
        probability=True,
        wrong=[
            Wrong(
                "Zero effects taken as the average",
                p[1],
                """That is the typical subject's probability. Averaging the log odds gives it too.
                Turn each node into a probability first, and average those.""",
            ),
            Wrong(
                "Weights forgotten",
                sum(p) / 3,
                """You gave the three nodes equal shares. The outer ones stand for far fewer
                subjects than the middle one: use the weights.""",
            ),
            Wrong(
                "Weights forgotten",
                sum(p),
                "You added the three probabilities. Multiply each by its weight first.",
            ),
            Wrong(
                "Nodes not scaled by the SD",
                average(*probabilities(1)),
                f"The nodes are for a standard normal. Multiply each by the SD, {sd}.",
            ),
        ],
        hints=[
            "Each node stands for one kind of subject. What are that subject's log odds?",
            rf"The log odds are ${eta} + {sd} \times \text{{node}}$. Make each a probability.",
            f"The probabilities are {p[0]:.4f}, {p[1]:.4f} and {p[2]:.4f}. Now weight them.",
        ],
        solution=rf"""The log odds at the nodes are ${eta - 1.732 * sd:.3f}$, ${eta}$ and
        ${eta + 1.732 * sd:.3f}$, which give probabilities of {p[0]:.4f}, {p[1]:.4f} and
        {p[2]:.4f}. Their weighted sum is
        ${p[0]:.4f}/6 + 2 \times {p[1]:.4f}/3 + {p[2]:.4f}/6 = {answer:.3f}$.""",
    )


@define("Which way does averaging move it?", typical=[0.85, 0.70, 0.75, 0.80, 0.90, 0.95])
def direction(typical: float) -> Choice:
    return Choice(
        f"""At a high dose the typical subject responds with probability {typical:.2f}. Subjects'
        log odds vary normally around theirs. Where is the population-average probability?""",
        f"Between 0.5 and {typical:.2f}",
        wrong=[
            Wrong(
                "Averaging thought always to raise the probability",
                f"Between {typical:.2f} and 1",
                """Averaging raises the probability only below 0.5. Up here the curve is flattening,
                so subjects above the typical one gain less than those below it lose.""",
            ),
            Wrong(
                "Zero effects taken as the average",
                f"At {typical:.2f} exactly",
                """The effects average to zero in log odds, but the logistic curve bends, so equal
                steps up and down do not cancel in probability.""",
            ),
            Wrong(
                "Averaging thought to cross one half",
                "On either side of 0.5, depending on the SD",
                """More spread pulls the average towards 0.5, but never past it. Every subject below
                the typical one has a mirror image above, and each pair averages over 0.5.""",
            ),
        ],
        hints=["Take two subjects, 2 log-odds units either side of the typical one. Average them."],
        solution=f"""Two subjects 2 units either side of the typical one have probabilities of
        {tl.expit(tl.logit(typical) - 2):.3f} and {tl.expit(tl.logit(typical) + 2):.3f}: there is
        more room to fall than to rise. Averaging always pulls the probability towards 0.5.""",
    )


@define(
    "How many will respond?",
    eta=[-2.0, -2.6, -2.4, -2.2, -1.8, -1.6, -1.4],
    sd=[1.5, 1.2, 1.4, 1.6, 1.8, 2.0],
    n=[400, 300, 500, 600],
)
def responders(eta: float, sd: float, n: int) -> Parts:
    model = tl.BinaryMixedModel("y ~ 1 + (1 | id)", beta=[eta], sd=[sd])
    typical, population = round(float(tl.expit(eta)), 3), round(float(model.population()), 3)
    return Parts(
        f"""At the planned dose, a model gives a probability of {typical:.3f} with the random
        effects set to zero, and {population:.3f} when averaged over them. A trial will give that
        dose once to each of {n} new subjects.""",
        Number(
            "How many responders should the team expect?",
            n * population,
            decimals=1,
            unit="responders",
            wrong=[
                Wrong(
                    "Zero effects taken as the average",
                    n * typical,
                    f"That would hold for {n} copies of the typical subject. Real subjects vary.",
                ),
                Wrong(
                    "Odds given for a probability",
                    n * population / (1 - population),
                    "You multiplied by the odds. An expected count uses the probability itself.",
                ),
            ],
            hints=["The trial recruits a mix of subjects. Which probability describes a mix?"],
            solution=rf"""New subjects are a sample of the population, so expect
            ${n} \times {population:.3f}$ responders.""",
        ),
        Choice(
            f"What does the {typical:.3f} describe?",
            "The median of the subjects' own probabilities",
            wrong=[
                Wrong(
                    "Zero effects taken as the average",
                    "The mean of the subjects' own probabilities",
                    f"The mean is the population average, {population:.3f}.",
                ),
                Wrong(
                    "Typical subject read as a lower bound",
                    "The lowest of the subjects' own probabilities",
                    "Half of all subjects have a negative random effect, and so lie below it.",
                ),
            ],
            hints=["The logistic curve keeps subjects in the same order. Who is in the middle?"],
            solution="""Half of the subjects have higher log odds than the typical one, and so a
            higher probability. A rising curve preserves the median, but not the mean.""",
        ),
    )


@define(
    "The population's odds ratio",
    slope=[1.5, 0.9, 1.0, 1.1, 1.2, 1.4, 1.6],
    intercept=[-2.4, -2.0, -2.2, -1.8, -1.5],
    sd=[1.8, 1.5, 2.0, 2.5],
)
def population_odds_ratio(slope: float, intercept: float, sd: float, step: Step) -> Number:
    model = tl.BinaryMixedModel("y ~ x + (1 | id)", beta=[intercept, slope], sd=[sd])
    low, high = np.round(model.population(x=[0, 1]), 3)
    odds_low, odds_high = step(low / (1 - low)), step(high / (1 - high))
    return Number(
        f"""In a random-intercept model, every subject's log odds rise by {slope} per 100 mg. The
        population-average probabilities are {low:.3f} at 0 mg and {high:.3f} at 100 mg. What is
        the odds ratio between those two doses for the population?""",
        odds_high / odds_low,
        decimals=2,
        wrong=[
            Wrong(
                "Subject's odds ratio taken as the population's",
                np.exp(slope),
                """That is the odds ratio for any one subject. Averaging flattens the curve, so the
                population's is nearer to 1.""",
            ),
            Wrong(
                "Odds ratio read as a risk ratio",
                high / low,
                "That is the ratio of the probabilities. Turn each into odds first.",
            ),
        ],
        hints=[
            "You need only the two population-average probabilities.",
            "Find $p/(1 - p)$ at each dose, and divide.",
        ],
        solution=f"""The population's odds are {odds_low:.4f} at 0 mg and {odds_high:.4f} at
        100 mg, a ratio of {odds_high / odds_low:.2f}. Each subject's own odds ratio is larger:
        $e^{{{slope}}} = {np.exp(slope):.2f}$. Both are right, and they answer different
        questions.""",
    )


@define("Write it: a population average", eta=[-0.8, -1.5, -1.2, 1.4], sd=[0.72, 0.5, 0.6, 0.9])
def average_function(eta: float, sd: float) -> Function:
    def population_average(eta: float, sd: float) -> float:
        rule = tl.gauss_hermite(5)
        probabilities = tl.expit(eta + sd * rule.nodes)
        return np.sum(rule.weights * probabilities)

    rule, three = tl.gauss_hermite(5), tl.gauss_hermite(3)
    return Function(
        """Write `population_average(eta, sd)`. It returns the population-average probability, by
        five-node quadrature, when subjects' log odds are normal with mean `eta` and SD `sd`.
        `tl.gauss_hermite(5)` has the `.nodes` and `.weights`.""",
        population_average,
        inputs=[(eta, sd), (1.0, 0.5), (-2.0, 0.8), (eta, 0.0), (-1.0, 1.3)],
        tolerance=2e-3,  # so that a more exact integral passes too
        wrong=[
            Wrong(
                "Zero effects taken as the average",
                lambda eta, sd: tl.expit(eta),
                """That is the typical subject's probability. Apply the logistic function at each
                node, and average afterwards.""",
            ),
            Wrong(
                "Weights forgotten",
                lambda eta, sd: np.mean(tl.expit(eta + sd * rule.nodes)),
                "You took a plain mean over the nodes. Weight them: the outer ones are rare.",
            ),
            Wrong(
                "Nodes not scaled by the SD",
                lambda eta, sd: rule.weights @ tl.expit(eta + rule.nodes),
                "The nodes are for a standard normal. Multiply them by `sd`.",
            ),
            Wrong(
                "Variance used for an SD",
                lambda eta, sd: rule.weights @ tl.expit(eta + sd**2 * rule.nodes),
                "Scale the nodes by the SD, not by the variance.",
            ),
            Wrong(
                "Too few nodes",
                lambda eta, sd: three.weights @ tl.expit(eta + sd * three.nodes),
                "Three nodes are too few once the SD is large. Use `tl.gauss_hermite(5)`.",
            ),
        ],
        hints=[
            "`eta + sd * rule.nodes` gives the log odds of five representative subjects.",
            "Pass those through `tl.expit`, multiply by `rule.weights`, and add up.",
        ],
        solution="Place the nodes, turn each into a probability, and take the weighted sum.",
    )


@define("Which curve for which question?")
def which_curve() -> Open:
    return Open(
        """A health service asks what share of its patients will respond at 100 mg. A doctor asks
        how much a patient's odds would change between 100 mg and 200 mg. Which quantity answers
        each, and why do they differ?""",
        hints=["One question is about a mix of people, and the other about a single person."],
        solution=r"""The health service needs the population average: each subject's probability,
        averaged over the random effects. The doctor needs a subject-specific odds ratio, which is
        $e^{\beta_1}$ for a subject with the typical slope and $e^{\beta_1 + b_1}$ in general.
        They differ because the logistic curve bends, so the average of the subjects' curves is
        not the curve of the average subject.""",
    )
