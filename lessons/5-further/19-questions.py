"""Confounding, averages over covariates, and measures of exposure."""

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Step, Wrong, define


@define(
    "The same mix of patients",
    mild=[0.6, 0.5, 0.55],
    severe=[0.2, 0.1, 0.3],
    gain=[0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35],
)
def same_mix(mild: float, severe: float, gain: float) -> Number:
    low = round(40 * mild), round(160 * severe)
    high = round(160 * (mild + gain)), round(40 * (severe + gain))
    return Number(
        f"""Half of a trial's 400 patients have mild disease. With low exposure, {low[0]} of 40 mild
        and {low[1]} of 160 severe patients respond. With high exposure, {high[0]} of 160 mild and
        {high[1]} of 40 severe patients do. For the trial's own mix of patients, by how much does
        high exposure raise the probability of a response?""",
        gain,
        decimals=2,
        wrong=[
            Wrong(
                "Confounded slope read as the drug's effect",
                (sum(high) - sum(low)) / 200,
                "That compares mostly mild patients with mostly severe ones.",
            ),
            Wrong(
                "Strata added, not averaged",
                2 * gain,
                "Each kind of patient is half of the trial, so weight each difference by a half.",
            ),
        ],
        hints=["Find the difference among mild patients, and then among severe ones."],
        solution=f"""The mild go from {mild:.2f} to {mild + gain:.2f}, and the severe from
        {severe:.2f} to {severe + gain:.2f}. Average the two differences.""",
    )


@define("A rate for the whole group", middle=[-1.5, -2.0, -1.8, -1.2], gap=[2.0, 1.5, 1.8, 2.2])
def median_patient(middle: float, gap: float, step: Step) -> Number:
    p = [step(tl.expit(middle + shift)) for shift in (gap, 0, -gap)]
    return Number(
        f"""At the planned exposure, an adjusted model gives log odds of ${middle + gap:.1f}$ for
        mild disease, ${middle:.1f}$ for moderate and ${middle - gap:.1f}$ for severe. A quarter of
        patients are mild, half are moderate and a quarter are severe. What response rate should
        the team expect, as a probability?""",
        p[0] / 4 + p[1] / 2 + p[2] / 4,
        probability=True,
        wrong=[
            Wrong(
                "Median patient taken as the average",
                p[1],
                "That is the moderate patient. Convert each group's log odds, and then average.",
            ),
            Wrong("Weights forgotten", sum(p) / 3, "Moderate patients are twice as common."),
        ],
        hints=["Turn each into a probability first."],
        solution=f"""The probabilities are {p[0]:.3f}, {p[1]:.3f} and {p[2]:.3f}. Weight them by a
        quarter, a half and a quarter.""",
    )


@define("Write it: an average over patients", intercept=[-1.2, -2.0, -1.6], slope=[-1.5, -1.0, 1.2])
def average_function(intercept: float, slope: float) -> Function:
    def average_response(intercept: float, slope: float, covariate: list[float]) -> float:
        return np.mean(tl.expit(intercept + slope * np.array(covariate)))

    return Function(
        """At one exposure, a patient's log odds are `intercept` plus `slope` times their covariate.
        Write `average_response(intercept, slope, covariate)`. It takes a list with each patient's
        value, and returns the response rate to expect among them.""",
        average_response,
        inputs=[(intercept, slope, [-2, -0.5, 0, 1, 3]), (0.5, 2.0, [0, 0, 1]), (0, -1, [1, 2])],
        wrong=[
            Wrong(
                "Median patient taken as the average",
                lambda intercept, slope, covariate: tl.expit(
                    intercept + slope * np.median(covariate)
                ),
                "That is one patient in the middle. Predict for each, and take the mean.",
            ),
            Wrong(
                "Covariate averaged before converting",
                lambda intercept, slope, covariate: tl.expit(
                    intercept + slope * np.mean(covariate)
                ),
                "The logistic curve bends, so take the mean after `tl.expit`.",
            ),
        ],
        hints=["`np.array(covariate)` lets you work out all the log odds at once."],
        solution="Convert every patient's log odds to a probability, and take the mean.",
    )


@define("The best-fitting measure")
def best_metric() -> Choice:
    return Choice(
        """Everyone in a trial was dosed once a day. For dizziness, AUC has an AIC 6 lower than that
        of Cmax, which came from one sample. A slow-release tablet would keep the AUC and halve the
        peak. Will it reduce dizziness?""",
        "This trial cannot say",
        wrong=[
            Wrong(
                "Best-fitting metric taken as the cause",
                "No, since dizziness has been shown to depend on AUC",
                "A well-measured AUC can beat a noisy Cmax even when the peak is the cause.",
            ),
            Wrong(
                "Mechanism assumed without evidence",
                "Yes, since side effects depend on the peak",
                "Some do and some do not. Nothing here shows that this one does.",
            ),
        ],
        hints=["Did any patient have a high AUC with a low peak?"],
        solution="""On one schedule the two measures rise together. The new tablet would separate
        them, and that is just where the two models disagree.""",
    )


@define("An average that stops at the event", early=[14, 7, 21], high=[12, 16, 20], low=[3, 2, 4])
def until_the_event(early: int, high: int, low: int, step: Step) -> Number:
    whole = step((high + 2 * low) / 3)
    return Number(
        f"""Two patients have the same concentrations: {high} mg/L for 28 days, and then, after a
        planned cut in dose, {low} mg/L until day 84. One has a rash on day {early}, and the other
        never does. An analyst averages each one's concentration up to the rash or day 84. How many
        times higher is the average of the patient with the rash?""",
        high / whole,
        decimals=1,
        wrong=[
            Wrong(
                "Exposure averaged up to the event",
                1,
                "Their concentrations are equal, but the analyst averages over different days.",
            ),
            Wrong(
                "Weights forgotten",
                high / ((high + low) / 2),
                "The lower concentration lasts twice as long as the higher one.",
            ),
        ],
        hints=["One average covers only the first days. The other covers all 84."],
        solution=rf"""The averages are {high} and $(28 \times {high} + 56 \times {low})/84 =
        {whole:.2f}$ mg/L. So the rash seems to go with exposure, though the two had the same.""",
    )
