"""Odds, probabilities and uncertainty."""

from math import exp, log, sqrt

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Open, Parts, Step, Wrong, define

MODEL = r"$\operatorname{logit}(p) = \beta_0 + \beta_1 z$, where $z = (C - 2)/2$ and $C$ is in mg/L"


@define(
    "An odds ratio over a wider range",
    ratio=[2.5, 1.4, 1.5, 1.6, 1.7, 1.8, 1.9, 2.2, 2.4, 2.6, 2.8, 3.2, 3.5, 4.0],
    rise=[6, 4, 8],
)
def odds_ratio(ratio: float, rise: int, step: Step) -> Number:
    units = rise // 2
    answer = exp(step(units * step(log(ratio))))
    return Number(
        f"""The odds of response are multiplied by {ratio} for each 2 mg/L of concentration.
        What is the odds ratio for a rise of {rise} mg/L?""",
        answer,
        decimals=2,
        wrong=[
            Wrong(
                "Odds ratio scaled, not raised to a power",
                ratio * units,
                f"""You multiplied {ratio} by {units}. Each 2 mg/L multiplies the odds again, so
                the factors compound: log odds add, and odds multiply.""",
            ),
            Wrong(
                "Concentration used for z",
                exp(step(rise * step(log(ratio)))),
                f"You applied the factor {rise} times. It applies once for every 2 mg/L.",
            ),
            Wrong(
                "Left on the log-odds scale",
                units * step(log(ratio)),
                "That is the change in log odds. Exponentiate it to get the odds ratio.",
            ),
        ],
        hints=[
            f"How many steps of 2 mg/L make {rise} mg/L?",
            f"Each step multiplies the odds by {ratio}, starting from where the last one ended.",
        ],
        solution=rf"""A rise of {rise} mg/L is {units} steps of 2 mg/L, and each multiplies the
        odds by {ratio}. The odds ratio is ${ratio}^{units} = {answer:.2f}$.""",
    )


@define(
    "From an odds ratio to a probability",
    start=[0.30, 0.10, 0.15, 0.20, 0.25, 0.35, 0.40, 0.45],
    ratio=[3.0, 1.5, 1.8, 2.0, 2.2, 2.5, 3.5, 4.0],
)
def new_probability(start: float, ratio: float, step: Step) -> Number:
    odds = step(start / (1 - start))
    new_odds = step(ratio * odds)
    answer = new_odds / (1 + new_odds)
    return Number(
        f"""At 1 mg/L the probability of response is {start:.2f}. The odds ratio for 3 mg/L
        against 1 mg/L is {ratio:g}. What is the probability of response at 3 mg/L?""",
        answer,
        probability=True,
        wrong=[
            Wrong(
                "Odds ratio read as a risk ratio",
                ratio * start,
                f"""You multiplied the probability by {ratio:g}. An odds ratio multiplies the
                *odds*, $p/(1 - p)$, and the probability rises by a smaller factor.""",
            ),
            Wrong(
                "Odds given for a probability",
                new_odds,
                "Those are the new odds. One step remains: turn them back into a probability.",
            ),
            Wrong(
                "Probability used as odds",
                ratio * start / (1 + ratio * start),
                f"You used {start:.2f} as the starting odds. It is a probability: convert it.",
            ),
        ],
        hints=[
            "Go from probability to odds, apply the ratio there, and come back.",
            r"The odds are $p/(1 - p)$, and $p = \text{odds}/(1 + \text{odds})$.",
        ],
        solution=rf"""The odds at 1 mg/L are ${start:.2f}/{1 - start:.2f} = {odds:.4f}$. At 3 mg/L
        they are ${ratio:g} \times {odds:.4f} = {new_odds:.4f}$, so the probability is
        ${new_odds:.4f}/{1 + new_odds:.4f} = {answer:.3f}$. It has grown by a factor of
        {answer / start:.2f}, while the odds have grown by {ratio:g}.""",
    )


@define(
    "A risk difference",
    b0=[-0.5, -1.2, -1.0, -0.8, -0.3, 0.3, 0.6],
    b1=[1.1, 0.6, 0.7, 0.8, 0.9, 1.2, 1.3, 1.5],
    high=[4, 5, 6],
)
def risk_difference(b0: float, b1: float, high: int, step: Step) -> Number:
    z = (high - 2) / 2
    p_low, p_high = step(tl.expit(b0 - b1)), step(tl.expit(b0 + b1 * z))
    return Number(
        rf"""A fit of {MODEL}, gives $\beta_0 = {b0}$ and $\beta_1 = {b1}$. By how much does the
        probability of response at {high} mg/L exceed that at 0 mg/L?""",
        p_high - p_low,
        probability=True,
        wrong=[
            Wrong(
                "Concentration used for z",
                step(tl.expit(b0 + b1 * high)) - step(tl.expit(b0)),
                "You put the concentrations straight into the model. Convert each to $z$ first.",
            ),
            Wrong(
                "Probability taken as linear",
                b1 * (z + 1),
                "That is the difference in log odds. The model is not linear in probability.",
            ),
            Wrong(
                "Difference transformed instead of its ends",
                tl.expit(b1 * (z + 1)),
                """You passed the difference in log odds through the logistic function. Transform
                each end first, then subtract.""",
            ),
            Wrong(
                "Difference reversed",
                p_low - p_high,
                f"Subtract the probability at 0 mg/L from that at {high} mg/L.",
            ),
        ],
        hints=[
            "Find the probability at each concentration on its own.",
            rf"Here $z = -1$ and $z = {z:g}$, and $p = 1/(1 + e^{{-(\beta_0 + \beta_1 z)}})$.",
        ],
        solution=f"""At 0 mg/L, $z = -1$, the log odds are ${b0 - b1:.2f}$ and $p = {p_low:.4f}$.
        At {high} mg/L, $z = {z:g}$, the log odds are ${b0 + b1 * z:.2f}$ and $p = {p_high:.4f}$.
        The difference is ${p_high:.4f} - {p_low:.4f} = {p_high - p_low:.3f}$.""",
    )


@define(
    "A Wald interval for an odds ratio",
    slope=[1.1, 0.7, 0.8, 0.9, 1.0, 1.2, 1.3, 1.4, 1.5],
    information=[9.6, 5.2, 7.5, 8.4, 11.0, 12.8, 14.4, 18.0],
)
def wald_interval(slope: float, information: float, step: Step) -> Parts:
    se = step(sqrt(step(1 / information)))
    margin = step(1.96 * se)
    upper = step(slope + margin)
    return Parts(
        f"""A logistic fit has a slope of {slope} per 2 mg/L. Its information matrix is diagonal,
        and the slope's entry is {information}.""",
        Number(
            "What is the standard error of the slope?",
            se,
            wrong=[
                Wrong(
                    "Variance given for a standard error",
                    1 / information,
                    "That is the variance of the slope. Take its square root.",
                ),
                Wrong(
                    "Information not inverted",
                    sqrt(information),
                    "More information means a *smaller* standard error. Invert it first.",
                ),
            ],
            hints=["With a diagonal matrix, the variance is one over the information."],
            solution=rf"$\text{{SE}} = \sqrt{{1/{information}}} = {se:.4f}$.",
        ),
        Number(
            "What is the upper limit of the 95% Wald interval for the odds ratio per 2 mg/L?",
            exp(upper),
            decimals=2,
            wrong=[
                Wrong(
                    "Interval endpoints relabelled",
                    upper,
                    "That is the limit for the slope, in log odds. Exponentiate it.",
                ),
                Wrong(
                    "Margin added on the wrong scale",
                    step(exp(slope)) + margin,
                    """You added the margin to the odds ratio. The standard error is in log odds,
                    so build the interval there and exponentiate last.""",
                ),
                Wrong(
                    "One standard error used as the margin",
                    exp(slope + se),
                    "You went up one standard error. A 95% interval goes up 1.96 of them.",
                ),
            ],
            hints=[r"Find $\text{slope} + 1.96 \times \text{SE}$, then change its scale."],
            solution=rf"""The slope's upper limit is ${slope} + 1.96 \times {se:.4f} = {upper:.4f}$,
            and $e^{{{upper:.4f}}} = {exp(upper):.2f}$.""",
        ),
    )


@define(
    "An interval for a risk difference",
    slope=[1.0, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3, 1.5],
    se=[0.30, 0.22, 0.25, 0.28, 0.33, 0.36],
)
def difference_interval(slope: float, se: float, step: Step) -> Number:
    p = step(tl.expit(slope))
    difference, gradient = 2 * p - 1, step(2 * p * (1 - p))
    se_difference = step(gradient * se)
    answer = difference - step(1.96 * se_difference)
    return Number(
        rf"""A fit of $\operatorname{{logit}}(p) = \beta_0 + \beta_1 z$ gives $\beta_0 = 0$ and
        $\beta_1 = {slope}$, with a standard error of {se:.2f} for $\beta_1$. The risk difference
        between $z = 1$ and $z = -1$ is $D = {difference:.4f}$, and its gradient with respect to
        $(\beta_0, \beta_1)$ is $(0, {gradient:.4f})$. What is the lower limit of the delta-method
        95% interval for $D$?""",
        answer,
        probability=True,
        wrong=[
            Wrong(
                "Interval endpoints relabelled",
                slope - step(1.96 * se),
                """That is the lower limit for the slope. A risk difference is another quantity on
                another scale, and it needs its own standard error.""",
            ),
            Wrong(
                "Gradient left out",
                difference - step(1.96 * se),
                "You used the slope's standard error for $D$. Scale it by the gradient first.",
            ),
            Wrong(
                "Gradient squared",
                difference - 1.96 * step(gradient**2 * se),
                """The squared gradient scales the *variance*. The standard error is scaled by the
                gradient itself.""",
            ),
        ],
        hints=[
            "The gradient says how far $D$ moves when a coefficient moves by one unit.",
            r"Only the slope matters here, so $\text{SE}(D)$ is its gradient times its own SE.",
        ],
        solution=rf"""$\text{{SE}}(D) = {gradient:.4f} \times {se:.2f} = {se_difference:.4f}$, so
        the lower limit is ${difference:.4f} - 1.96 \times {se_difference:.4f} = {answer:.3f}$.""",
    )


@define("What the 95% refers to", low=[1.6, 1.2, 1.4, 1.9, 2.1], high=[5.8, 4.9, 6.5, 7.2])
def interval_meaning(low: float, high: float) -> Choice:
    return Choice(
        f"""A study reports a 95% confidence interval of {low} to {high} for an odds ratio. If the
        model holds, which statement is right?""",
        "In repeated studies, about 95% of such intervals hold the true odds ratio.",
        wrong=[
            Wrong(
                "95% read as a probability for this interval",
                f"There is a probability of 0.95 that the true odds ratio is from {low} to {high}.",
                """The true odds ratio is fixed, and this interval either holds it or does not. The
                95% describes the method, over many studies.""",
            ),
            Wrong(
                "Interval read as a range for future estimates",
                f"In repeated studies, about 95% of the estimates fall between {low} and {high}.",
                """New estimates scatter around the *true* value. This interval is built around one
                estimate, which may itself be some way off.""",
            ),
            Wrong(
                "Odds ratio read as a risk ratio",
                f"With 95% confidence, the drug makes a response {low} to {high} times as likely.",
                "Those limits multiply the odds. The probability grows by a smaller factor.",
            ),
        ],
        hints=["What would change if the study were run again: the true value, or the interval?"],
        solution="""The interval is what varies from study to study. The method catches the fixed,
        true value in about 95% of them, and we cannot tell whether this study is one of those.""",
    )


@define("Write it: apply an odds ratio", p=[0.2, 0.1, 0.3, 0.4], ratio=[4.0, 1.5, 2.5, 3.0])
def apply_odds_ratio(p: float, ratio: float) -> Function:
    def probability_after(p: float, odds_ratio: float) -> float:
        odds = odds_ratio * p / (1 - p)
        return odds / (1 + odds)

    return Function(
        """Write `probability_after(p, odds_ratio)`. It returns the probability that results when
        the odds that go with the probability `p` are multiplied by `odds_ratio`.""",
        probability_after,
        inputs=[(p, ratio), (0.5, ratio), (0.9, 1 / 4), (p / 10, 2.0)],
        wrong=[
            Wrong(
                "Odds ratio read as a risk ratio",
                lambda p, odds_ratio: p * odds_ratio,
                "You multiplied the probability. The ratio applies to the odds.",
            ),
            Wrong(
                "Odds given for a probability",
                lambda p, odds_ratio: odds_ratio * p / (1 - p),
                "Your function returns the new odds. Turn them back into a probability.",
            ),
            Wrong(
                "Odds ratio added to the log odds",
                lambda p, odds_ratio: tl.expit(np.log(p / (1 - p)) + odds_ratio),
                "On the log-odds scale, add the *logarithm* of the odds ratio.",
            ),
        ],
        hints=[
            "There are three steps: to odds, multiply, and back.",
            "The odds are `p / (1 - p)`, and a probability is `odds / (1 + odds)`.",
        ],
        solution="Work on the odds scale, where the ratio applies, and convert back at the end.",
    )


@define("Explain it to a clinician")
def explain_odds_ratio() -> Open:
    return Open(
        """A colleague reads "odds ratio 4 per 2 mg/L" and concludes that each extra 2 mg/L makes a
        response four times as likely. What would you tell them, and what would you report?""",
        hints=["Try their reading on a patient whose probability is already 0.5."],
        solution="""The odds are multiplied by 4, not the probability. From 0.2 the probability
        rises to 0.5, and from 0.5 it rises to 0.8; four times 0.5 would be impossible. The two
        readings come close only when responses are rare. Report the odds ratio with its interval
        and its unit, and beside it the predicted probabilities, or their difference, at
        concentrations that matter in the clinic.""",
    )
