"""A random ED50, and predictive checks."""

from math import exp, sqrt

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Parts, Step, Wrong, define


@define("From a variance to a range", ed50=[30, 15, 25, 40, 50], variance=[0.36, 0.16, 0.25, 0.49])
def spread(ed50: int, variance: float, step: Step) -> Number:
    omega = sqrt(variance)
    return Number(
        f"""A report gives a typical ED50 of {ed50} mg. Log ED50 is normal between subjects, with a
        variance of {variance}. Above what ED50 are the least sensitive 2.5% of subjects?""",
        ed50 * step(exp(step(1.96 * omega))),
        decimals=0,
        unit="mg",
        wrong=[
            Wrong(
                "Variance taken for the SD of log ED50",
                ed50 * step(exp(step(1.96 * variance))),
                f"{variance} is the variance. Its square root, {omega:g}, is the SD.",
            ),
            Wrong(
                "Scales mixed",
                ed50 + 1.96 * omega,
                "The SD is that of the logarithm, so it multiplies ED50 and is not added to it.",
            ),
            Wrong(
                "Sensitivity reversed",
                ed50 * step(exp(step(-1.96 * omega))),
                "Those subjects need the *least* drug. The least sensitive have a high ED50.",
            ),
        ],
        hints=["Find the SD, go 1.96 of them up on the log scale, and convert."],
        solution=rf"The SD is {omega:g}, so the limit is ${ed50}\,e^{{1.96 \times {omega:g}}}$.",
    )


@define("Write it: one subject's curve", ed50=[20, 10, 30, 50], b1=[1.2, 0.8, -0.6])
def subject_function(ed50: int, b1: float) -> Function:
    def subject_probability(dose: float, e0: float, emax: float, ed50: float, b1: float) -> float:
        own = ed50 * np.exp(b1)
        return tl.expit(e0 + emax * dose / (own + dose))

    return Function(
        """Write `subject_probability(dose, e0, emax, ed50, b1)`. It returns the probability for a
        subject whose log ED50 is `b1` above the typical one, and whose intercept is typical.""",
        subject_probability,
        inputs=[(80, -3, 4.5, ed50, b1), (10, 2, -3, 15, -1.0), (0, -1, 2, ed50, b1)],
        wrong=[
            Wrong(
                "Scales mixed",
                lambda dose, e0, emax, ed50, b1: tl.expit(e0 + emax * dose / (ed50 + b1 + dose)),
                "`b1` is added to the logarithm of ED50, so it multiplies ED50 by `np.exp(b1)`.",
            ),
            Wrong(
                "Effect on ED50 added to the log odds",
                lambda dose, e0, emax, ed50, b1: tl.expit(e0 + b1 + emax * dose / (ed50 + dose)),
                "That is a random intercept. This effect belongs inside the fraction.",
            ),
        ],
        hints=["Work out the subject's own ED50 first."],
        solution="Multiply ED50 by the exponential of the effect, and use that in the Emax curve.",
    )


@define("The dose for one half", e0=[-3, -2.8, -3.2], emax=[4, 3.8, 4.2], ed50=[10, 15, 25, 30])
def half_respond(e0: float, emax: float, ed50: int, step: Step) -> Parts:
    share, dose = step(-e0 / emax), ed50 * -e0 / (emax + e0)
    model = tl.BinaryMixedModel(
        "y ~ emax(dose) + (0 + log_ed50 | id)", beta=[e0, emax, np.log(ed50)], sd=[1.2]
    )
    return Parts(
        rf"""The typical subject's log odds have $E_0 = {e0}$, $E_{{\max}} = {emax}$ and an ED50 of
        {ed50} mg. Log ED50 varies between subjects, with an SD of 1.2.""",
        Number(
            "At what dose does the typical subject respond half of the time?",
            ed50 * share / (1 - share),
            decimals=0,
            unit="mg",
            wrong=[
                Wrong(
                    "Typical ED50 taken as the dose at which half respond",
                    ed50,
                    f"That gives half of the rise: a probability of {tl.expit(e0 + emax / 2):.2f}.",
                ),
                Wrong(
                    "Effect taken as proportional to dose",
                    2 * share * ed50,
                    "The share is not proportional to the dose. Solve the fraction for it.",
                ),
            ],
            hints=["The log odds must be zero. What share of Emax does that take?"],
            solution=f"""The share must be ${-e0}/{emax} = {share:.3f}$. Solving
            $d/({ed50} + d) = {share:.3f}$ gives the dose.""",
        ),
        Choice(
            "At that dose, what is the response rate in the whole population?",
            "Below one half",
            wrong=[
                Wrong(
                    "Typical subject taken as the population",
                    "Exactly one half",
                    "That needs log odds that are symmetric about the typical subject's.",
                ),
                Wrong(
                    "Averaging thought always to raise the probability",
                    "Above one half",
                    "This dose is above ED50, so a sensitive subject has little left to gain.",
                ),
            ],
            hints=["Work out the log odds with a third of the typical ED50, and with three times."],
            solution=f"""Above ED50, resistant subjects lose more than sensitive ones gain. The
            population's rate is {model.population(dose=dose):.2f}.""",
        ),
    )


@define("What is PRED?")
def pred() -> Choice:
    return Choice(
        """In a large study, PRED is above the observed response rate at high doses, and below it at
        low doses. Subjects' ED50s vary widely. What does that show?""",
        "Nothing yet: a right model gives this pattern too",
        wrong=[
            Wrong(
                "PRED taken as the population average",
                "The model is wrong, since PRED should match the observed rates",
                "PRED is the typical subject's curve. The rates follow the flatter average.",
            ),
            Wrong(
                "Systematic gap taken for noise",
                "The study is too small, and more subjects would close the gaps",
                "More subjects bring the rates nearer to the population average, not to PRED.",
            ),
        ],
        hints=["What does PRED do with the random effects?"],
        solution="""PRED sets the effects to zero. To judge the model, compare the rates with
        studies simulated from it.""",
    )


@define("A check that passes")
def passed_check() -> Choice:
    return Choice(
        """A model will be used to say how many patients get almost no benefit from 80 mg. In its
        predictive check, the response rate at every dose is inside its band. What next?""",
        "Check a statistic that measures how subjects differ",
        wrong=[
            Wrong(
                "Passed check taken as proof",
                "Use the model: it has passed",
                "It has matched the averages. A model with the wrong spread can do that too.",
            ),
            Wrong(
                "More simulations taken as a stricter check",
                "Repeat the check with ten times as many simulations",
                "That steadies the bands' edges. Their width comes from the size of the study.",
            ),
            Wrong(
                "In-sample agreement taken as validation",
                "Confirm that IPRED is close to each subject's results",
                "Each subject's effects were estimated from those results, so they tend to agree.",
            ),
        ],
        hints=["Is the question about the average patient?"],
        solution="""The question is about one tail of the subjects. Simulate something that
        depends on it, such as the number with no response at 80 mg.""",
    )
