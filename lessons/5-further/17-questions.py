"""Emax curves, and what a trial can say about them."""

from math import exp, log

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Parts, Step, Wrong, define


@define(
    "Along an Emax curve",
    e0=[-2.0, -2.4, -1.8, -1.6],
    emax=[2.4, 1.8, 2.2, 2.8],
    ed50=[20, 8, 12, 15],
    dose=[60, 40, 50],
)
def on_the_curve(e0: float, emax: float, ed50: int, dose: int, step: Step) -> Parts:
    share = step(dose / (ed50 + dose))
    log_odds = step(e0 + emax * share)
    return Parts(
        rf"""The log odds of a response follow an Emax curve, with $E_0 = {e0}$,
        $E_{{\max}} = {emax}$ and an ED50 of {ed50} mg.""",
        Number(
            f"What is the probability of a response at {dose} mg?",
            tl.expit(log_odds),
            probability=True,
            wrong=[
                Wrong(
                    "Placebo response left out",
                    tl.expit(step(emax * share)),
                    "Emax is a rise above placebo. Add $E_0$ before you convert.",
                ),
                Wrong(
                    "Plateau taken as reached",
                    tl.expit(e0 + emax),
                    f"That is the plateau. This dose gives only {share:.0%} of the rise.",
                ),
                Wrong(
                    "Share inverted",
                    tl.expit(step(e0 + emax * (1 - share))),
                    "The dose goes on top of the fraction, so that the share grows with it.",
                ),
            ],
            hints=["Find the share, then the log odds, then the probability."],
            solution=rf"""The share is ${dose}/{ed50 + dose} = {share:.3f}$, so the log odds are
            ${e0} + {emax} \times {share:.3f} = {log_odds:.3f}$. Apply the logistic function.""",
        ),
        Number(
            "What dose gives 80% of the largest rise in log odds?",
            4 * ed50,
            decimals=0,
            unit="mg",
            wrong=[
                Wrong(
                    "Effect taken as proportional to dose",
                    1.6 * ed50,
                    "The curve bends, so each further step of effect costs more drug.",
                ),
                Wrong("Share inverted", ed50 / 4, "That dose gives 20% of the rise."),
            ],
            hints=[f"Solve $d / ({ed50} + d) = 0.8$."],
            solution=rf"From $d = 0.8\,({ed50} + d)$, the dose is four times the ED50.",
        ),
    )


@define("Write it: an Emax curve", e0=[-2.2, -2.0, -1.5], ed50=[9.5, 15, 25, 40])
def curve_function(e0: float, ed50: float) -> Function:
    def emax_probability(dose: float, e0: float, emax: float, ed50: float) -> float:
        share = dose / (ed50 + dose)
        return tl.expit(e0 + emax * share)

    return Function(
        """Write `emax_probability(dose, e0, emax, ed50)`. It returns the probability of a response
        when the log odds follow an Emax curve. `tl.expit` is the logistic function.""",
        emax_probability,
        inputs=[(50, e0, 1.4, ed50), (0, e0, 2.0, ed50), (5, -1.0, 3.0, 20), (30, 0.5, -2.0, 10)],
        wrong=[
            Wrong(
                "Log odds given for a probability",
                lambda dose, e0, emax, ed50: e0 + emax * dose / (ed50 + dose),
                "Those are the log odds. Pass them through `tl.expit`.",
            ),
            Wrong(
                "Placebo response left out",
                lambda dose, e0, emax, ed50: tl.expit(emax * dose / (ed50 + dose)),
                "At a dose of zero the log odds must be `e0`.",
            ),
            Wrong(
                "Emax taken as the plateau's height",
                lambda dose, e0, emax, ed50: tl.expit(e0 + (emax - e0) * dose / (ed50 + dose)),
                "Here `emax` is already the rise above placebo, so do not subtract `e0` from it.",
            ),
        ],
        hints=["The share of the full effect is `dose / (ed50 + dose)`."],
        solution="Multiply the share by `emax`, add `e0`, and convert the log odds.",
    )


@define(
    "How high can it go?",
    e0=[-2.0, -2.3, -1.8, -1.6],
    emax=[2.6, 2.2, 2.9, 3.2],
    ed50=[80, 60, 70, 90],
)
def plateau(e0: float, emax: float, ed50: int) -> Number:
    seen = round(float(tl.expit(e0 + emax * 100 / (ed50 + 100))) + 0.02, 2)
    return Number(
        rf"""A trial's best arm is its top dose, 100 mg, where {seen:.0%} responded. The Emax fit to
        the log odds has $E_0 = {e0}$, $E_{{\max}} = {emax}$ and an ED50 of {ed50} mg. What
        probability does the fitted curve approach at very high doses?""",
        tl.expit(e0 + emax),
        probability=True,
        wrong=[
            Wrong(
                "Highest response seen taken as Emax",
                seen,
                f"The top dose gives only {100 / (ed50 + 100):.0%} of the fitted rise.",
            ),
            Wrong(
                "Emax taken as the plateau's height",
                tl.expit(emax),
                "Emax is the rise above placebo. Add $E_0$ to it.",
            ),
        ],
        hints=["At very high doses the share is 1."],
        solution=rf"""It is $\operatorname{{expit}}({e0} + {emax})$. That lies far beyond the doses
        studied, so expect its interval to be very wide.""",
    )


@define("An interval for ED50", ed50=[30, 20, 25, 40, 50], se=[0.8, 0.7, 0.9, 1.0])
def interval(ed50: int, se: float, step: Step) -> Parts:
    centre = round(log(ed50), 2)
    return Parts(
        f"""A fit gives a log ED50 of {centre:.2f}, with a standard error of {se}. It is a natural
        logarithm, and doses are in mg.""",
        Number(
            "What is the lower 95% Wald limit for ED50, worked out on the log scale?",
            exp(step(centre - 1.96 * se)),
            decimals=1,
            unit="mg",
            wrong=[
                Wrong(
                    "Left on the log scale",
                    centre - 1.96 * se,
                    "That is the limit for log ED50. Take its exponential.",
                ),
                Wrong(
                    "Scales mixed",
                    exp(centre) - 1.96 * se,
                    "The standard error belongs to the logarithm. Subtract first, then convert.",
                ),
            ],
            hints=["Go 1.96 standard errors down on the log scale, and then convert."],
            solution=rf"It is $\exp({centre:.2f} - 1.96 \times {se})$.",
        ),
        Choice(
            f"""The upper Wald limit is {exp(centre + 1.96 * se):.0f} mg. However large an ED50 you
            try, twice the log-likelihood falls by no more than 2.1. What do you report?""",
            "The profile interval, which has no upper limit",
            wrong=[
                Wrong(
                    "Wald interval trusted for ED50",
                    "The Wald interval, since it has two limits",
                    """Its upper limit comes from a parabola that the likelihood does not follow.
                    The data do not reject larger values.""",
                ),
                Wrong(
                    "Open interval read as no effect",
                    "That the drug has no effect",
                    "A steep straight line gives an open interval too. The *plateau* is not shown.",
                ),
            ],
            hints=["A value is rejected when the fall is above 3.84."],
            solution="The fall never reaches 3.84, so no large ED50 is ruled out.",
        ),
    )


@define("A convenient shortcut")
def held_fixed() -> Choice:
    return Choice(
        """A colleague estimates ED50 as 12 mg, makes a column `dose / (12 + dose)`, and fits an
        ordinary logistic regression to it. How does the result compare with the full Emax fit?""",
        "The curve is the same, but its intervals can be much too narrow",
        wrong=[
            Wrong(
                "ED50 held fixed in the standard errors",
                "The curve and its intervals are the same",
                "The regression does not know that 12 was estimated, so it omits that doubt.",
            ),
            Wrong(
                "Shortcut thought to move the curve",
                "The curve is different, but its intervals are valid",
                "At the best ED50, the best intercept and slope are those of the full fit.",
            ),
            Wrong(
                "Shortcut thought to be cautious",
                "The curve is the same, but its intervals are too wide",
                "Treating an estimate as known takes uncertainty away.",
            ),
        ],
        hints=["How many parameters does each fit believe that it has estimated?"],
        solution="""Both reach the same peak of the likelihood. Only the full fit allows for other
        shapes, which matters most for a difference between two high doses.""",
    )
