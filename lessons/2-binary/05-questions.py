"""Subjects and their curves."""

from math import exp

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Open, Step, Wrong, define


@define(
    "The typical subject's probability",
    intercept=[-2.0, -2.4, -2.2, -1.8, -1.5],
    slope=[1.2, 0.8, 0.9, 1.1, 1.4],
    dose=[150, 50, 75, 125, 200],
)
def typical_probability(intercept: float, slope: float, dose: int, step: Step) -> Number:
    x = dose / 100
    eta = step(intercept + slope * x)
    odds = step(exp(eta))
    return Number(
        f"""The typical subject's log odds of a response are ${intercept} + {slope}x$, where $x$
        is the dose in units of 100 mg. What is their probability of a response at {dose} mg?""",
        odds / (1 + odds),
        probability=True,
        wrong=[
            Wrong(
                "Dose in mg used for x",
                tl.expit(intercept + slope * dose),
                f"You put in {dose} for $x$. The slope is per 100 mg, so divide the dose by 100.",
            ),
            Wrong("Left on the log-odds scale", eta, "Those are the log odds. Convert them."),
            Wrong(
                "Odds given for a probability",
                odds,
                "Those are the odds. Divide them by one plus the odds.",
            ),
        ],
        hints=[f"At {dose} mg, $x = {x:g}$.", r"Log odds $\eta$ give $p = 1/(1 + e^{-\eta})$."],
        solution=rf"""The log odds are ${intercept} + {slope} \times {x:g} = {eta:.3f}$, so the
        probability is $1/(1 + e^{{{-eta:.3f}}})$.""",
    )


@define(
    "From an odds ratio to a probability",
    start=[0.25, 0.15, 0.20, 0.22, 0.28],
    ratio=[3.0, 2.2, 2.5, 2.8, 3.3],
)
def next_probability(start: float, ratio: float, step: Step) -> Number:
    before = step(start / (1 - start))
    after = step(before * ratio)
    return Number(
        f"""A subject responds to one dose with probability {start:.2f}. Their odds ratio is
        {ratio} per 100 mg. What is their probability at a dose 100 mg higher?""",
        after / (1 + after),
        probability=True,
        wrong=[
            Wrong(
                "Odds ratio read as a risk ratio",
                start * ratio,
                "You multiplied the probability. An odds ratio multiplies the odds.",
            ),
            Wrong(
                "Odds given for a probability",
                after,
                "Those are the new odds. Turn them back into a probability.",
            ),
        ],
        hints=["Turn the probability into odds first.", "Multiply the odds, then convert back."],
        solution=rf"""The odds go from {before:.4f} to ${before:.4f} \times {ratio} = {after:.4f}$.
        The probability is ${after:.4f}/(1 + {after:.4f})$.""",
    )


@define(
    "One subject's probability",
    b0=[-0.4, -0.7, -0.5, 0.3, 0.5, 0.8],
    b1=[0.3, -0.6, -0.4, 0.2, 0.5],
    dose=[200, 50, 150],
)
def subject_probability(b0: float, b1: float, dose: int, step: Step) -> Number:
    x = dose / 100
    eta = step(-2 + b0 + (1.2 + b1) * x)
    return Number(
        rf"""A model has $\beta_0 = -2$ and $\beta_1 = 1.2$, with the dose $x$ in units of 100 mg.
        One subject has a random intercept of ${b0}$ and a random slope of ${b1}$. What is their
        probability of a response at {dose} mg?""",
        tl.expit(eta),
        probability=True,
        wrong=[
            Wrong(
                "Fixed slope taken as everyone's",
                tl.expit(-2 + b0 + 1.2 * x),
                "You used the typical slope. This subject's slope includes their random slope.",
            ),
            Wrong(
                "Random slope added as a constant",
                tl.expit(-2 + b0 + 1.2 * x + b1),
                "The random slope is part of the slope, so it is multiplied by $x$ too.",
            ),
            Wrong(
                "Dose in mg used for x",
                tl.expit(-2 + b0 + (1.2 + b1) * dose),
                f"The slopes are per 100 mg, so $x = {x:g}$.",
            ),
            Wrong("Left on the log-odds scale", eta, "Those are the log odds. Convert them."),
        ],
        hints=[
            "Find the subject's own intercept and own slope first.",
            r"The log odds are $(\beta_0 + b_0) + (\beta_1 + b_1)x$.",
        ],
        solution=f"""The subject's intercept is ${-2 + b0:.1f}$ and their slope is {1.2 + b1:.1f}.
        At $x = {x:g}$ the log odds are ${eta:.2f}$, and the logistic function does the rest.""",
    )


@define(
    "One subject's odds ratio",
    slope=[1.2, 0.9, 1.0, 1.1, 1.4],
    b0=[0.5, -0.6, -0.3, 0.7],
    b1=[0.4, -0.5, -0.4, 0.3, 0.6],
)
def subject_odds_ratio(slope: float, b0: float, b1: float) -> Number:
    return Number(
        f"""The fixed slope is {slope} log-odds units per 100 mg. One subject has a random
        intercept of ${b0}$ and a random slope of ${b1}$. By what factor does an extra 100 mg
        multiply this subject's odds?""",
        exp(slope + b1),
        decimals=2,
        wrong=[
            Wrong(
                "Fixed slope taken as everyone's",
                exp(slope),
                "That is the odds ratio only for a subject whose random slope is zero.",
            ),
            Wrong(
                "Random intercept put into the odds ratio",
                exp(slope + b0 + b1),
                "The random intercept is the same at both doses, so it cancels.",
            ),
            Wrong(
                "Left on the log-odds scale",
                slope + b1,
                "That is the subject's slope. Exponentiate it to get a factor for the odds.",
            ),
        ],
        hints=["Which terms change when the dose changes?", r"Use $\exp(\beta_1 + b_1)$."],
        solution=f"""The subject's own slope is {slope + b1:.1f}, so their odds are multiplied by
        $e^{{{slope + b1:.1f}}}$. Their intercept plays no part.""",
    )


@define(
    "The likelihood of three outcomes",
    low=[0.20, 0.10, 0.15, 0.25],
    middle=[0.45, 0.35, 0.40, 0.55],
    high=[0.70, 0.65, 0.75, 0.85],
)
def three_outcomes(low: float, middle: float, high: float, step: Step) -> Number:
    return Number(
        f"""Given their random effects, a subject responds with probabilities {low:.2f},
        {middle:.2f} and {high:.2f} at three doses. They did not respond at the first dose, and
        responded at the other two. What is the conditional likelihood?""",
        step((1 - low) * middle) * high,
        wrong=[
            Wrong(
                "Non-response given the probability of a response",
                low * middle * high,
                "The first outcome was no response, and the chance of that is $1 - p$.",
            ),
            Wrong(
                "Non-responses left out",
                middle * high,
                "A non-response is evidence too. It contributes a factor of $1 - p$.",
            ),
            Wrong(
                "Probabilities added",
                1 - low + middle + high,
                "The chance that independent outcomes all happen is a product, not a sum.",
            ),
        ],
        hints=["Find the chance of what happened at each dose.", "Multiply the three chances."],
        solution=rf"""The outcomes are independent given the effects, so the likelihood is
        $(1 - {low:.2f}) \times {middle:.2f} \times {high:.2f}$.""",
    )


@define("Write it: a conditional likelihood", b0=[0.5, -0.4, 0.8], b1=[0.3, -0.5, 0.6])
def likelihood_function(b0: float, b1: float) -> Function:
    def conditional_likelihood(b0: float, b1: float, dose: np.ndarray, y: np.ndarray) -> float:
        p = tl.expit(-2 + b0 + (1.2 + b1) * dose / 100)
        return np.prod(np.where(y == 1, p, 1 - p))

    right = conditional_likelihood
    return Function(
        r"""Write `conditional_likelihood(b0, b1, dose, y)` for one subject, with $\beta_0 = -2$
        and $\beta_1 = 1.2$ per 100 mg. `dose` is an array of doses in mg, and `y` holds the
        outcome at each, 0 or 1.""",
        conditional_likelihood,
        inputs=[(b0, b1, [0, 100], [0, 1]), (-0.3, -0.2, [50, 100, 200], [1, 0, 1])],
        wrong=[
            Wrong(
                "Dose in mg used for x",
                lambda b0, b1, dose, y: right(b0, b1, 100 * dose, y),
                "The doses arrive in mg. Divide them by 100.",
            ),
            Wrong(
                "Fixed slope taken as everyone's",
                lambda b0, b1, dose, y: right(b0, 0, dose, y),
                "You left out `b1`. Add it to the fixed slope.",
            ),
            Wrong(
                "Non-response given the probability of a response",
                lambda b0, b1, dose, y: right(b0, b1, dose, np.ones_like(y)),
                "Where `y` is 0, the factor is `1 - p`.",
            ),
        ],
        hints=[
            "First find the subject's probability at every dose, with `tl.expit`.",
            "`np.where(y == 1, p, 1 - p)` gives the chance of each outcome. `np.prod` multiplies.",
        ],
        solution="Find the subject's probabilities, take the chance of each outcome, and multiply.",
    )


@define("Which likelihood does the fit use?")
def which_likelihood() -> Choice:
    return Choice(
        """A mixed model is being fitted by maximum likelihood. What does one subject contribute
        to the likelihood that is maximised?""",
        "Their conditional likelihood, averaged over the random effects",
        wrong=[
            Wrong(
                "Plug-in likelihood taken as the integrated one",
                "Their conditional likelihood, at their estimated random effects",
                """That treats an estimate as if it were known. Many other values of the effects
                could have given the same outcomes, and they count too.""",
            ),
            Wrong(
                "Zero effects taken as the average",
                "Their conditional likelihood, with the random effects set to zero",
                """That makes every subject typical. The SDs would drop out of the likelihood, and
                could not be estimated.""",
            ),
            Wrong(
                "Outcomes averaged one at a time",
                "The product of each outcome's own average over the random effects",
                """That gives the subject new effects at every visit, and loses the link between
                their outcomes.""",
            ),
        ],
        hints=["Nobody observes a subject's effects. What does the model say about them?"],
        solution="""The effects are unknown draws from a normal distribution. So multiply the
        chances of the outcomes at given effects, then average that product over the effects.""",
    )


@define("Is the assumption believable?")
def carry_over() -> Open:
    return Open(
        """In a pain study, subjects who get relief at one visit tend to expect it at the next,
        and so are more likely to report it. Does a random intercept deal with that?""",
        hints=["Suppose that you knew a subject's intercept. Would the last visit still matter?"],
        solution="""Not fully. A random intercept allows for subjects who respond more at every
        visit. Here one outcome changes the next even for a subject whose effects are known, so
        conditional independence fails, and the estimated SD may absorb some of that dependence.
        Change the design, or model the effect of the previous visit.""",
    )
