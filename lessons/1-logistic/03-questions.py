"""Calibration."""

from math import log

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Open, Step, Wrong, define


@define(
    "Observed against expected",
    n_low=[60, 70, 80, 90],
    n_high=[20, 25, 30],
    events=[21, 16, 18, 23, 25],
)
def observed_expected(n_low: int, n_high: int, events: int) -> Number:
    expected, total = 0.2 * n_low + 0.8 * n_high, n_low + n_high
    return Number(
        f"""In a new cohort, a model predicts 0.2 for each of {n_low} patients and 0.8 for each of
        {n_high} more. In all, {events} respond. What is the observed number of responders divided
        by the expected number?""",
        events / expected,
        decimals=2,
        wrong=[
            Wrong(
                "Group sizes ignored",
                events / (0.5 * total),
                "You averaged 0.2 and 0.8 equally, but more patients have the low prediction.",
            ),
            Wrong(
                "Probabilities rounded to yes or no",
                events / n_high,
                """You expected everyone at 0.8 to respond and nobody at 0.2. Each patient adds
                their own probability to the expected count.""",
            ),
            Wrong(
                "Observed and expected swapped",
                expected / events,
                "That is expected over observed. Turn it the other way up.",
            ),
        ],
        hints=[
            "The expected count is the sum of everyone's predicted probability.",
            rf"Start from ${n_low} \times 0.2 + {n_high} \times 0.8$.",
        ],
        solution=rf"""The model expects ${n_low} \times 0.2 + {n_high} \times 0.8 = {expected:g}$
        responders, and ${events}/{expected:g} = {events / expected:.2f}$. A ratio below 1 means
        that the predictions were too high overall.""",
    )


@define(
    "Read a calibration line",
    p=[0.9, 0.7, 0.75, 0.85, 0.15],
    a=[-0.3, -0.6, -0.4, 0.2, 0.4],
    b=[0.7, 0.4, 0.5, 0.8],
)
def calibration_line(p: float, a: float, b: float, step: Step) -> Number:
    x = step(log(step(p / (1 - p))))
    eta = step(a + b * x)
    return Number(
        f"""In a large validation sample, a model has calibration intercept ${a}$ and calibration
        slope ${b}$. Of the patients for whom it predicts {p}, what proportion respond, according to
        that line?""",
        tl.expit(eta),
        probability=True,
        wrong=[
            Wrong(
                "Probability taken as linear",
                a + b * p,
                "You applied the line to the probability. It works on the log odds.",
            ),
            Wrong(
                "Prediction not turned into log odds",
                tl.expit(a + b * p),
                f"You put {p} itself into the line. Take its log odds first.",
            ),
            Wrong(
                "Intercept left out",
                tl.expit(step(b * x)),
                "You applied the slope, but did not add the intercept.",
            ),
        ],
        hints=[
            "The line links the log odds of the prediction to the log odds of responding.",
            r"Find $a + b \log\{p/(1 - p)\}$, then turn it back into a probability.",
        ],
        solution=f"""The prediction's log odds are ${x:.4f}$. The line turns them into ${eta:.4f}$,
        which is a probability of ${tl.expit(eta):.3f}$.""",
    )


@define("Count the pairs", low=[3, 1, 2, 4], high=[8, 6, 7, 9], n=[10, 11, 12])
def auc(low: int, high: int, n: int) -> Number:
    pairs = (low + high) * (2 * n - low - high)
    right, tied = high * (n - low), low * (n - low) + high * (n - high)
    answer = (right + tied / 2) / pairs
    return Number(
        f"""A model gives one low prediction to {n} patients, of whom {low} respond. It gives one
        high prediction to {n} others, of whom {high} respond. What is its AUC?""",
        answer,
        probability=True,
        wrong=[
            Wrong(
                "Ties counted as losses",
                right / pairs,
                "A responder and a non-responder with the same prediction count as half.",
            ),
            Wrong(
                "Ties left out",
                right / (pairs - tied),
                "You dropped the tied pairs. They stay in the total, and each counts as half.",
            ),
            Wrong(
                "Ties counted as wins",
                (right + tied) / pairs,
                "You gave full credit for a tie. The model cannot order that pair, so give half.",
            ),
        ],
        hints=[
            "Pair every responder with every non-responder. How many pairs are there?",
            "Count the pairs in which the responder is higher, and add half of the tied ones.",
        ],
        solution=rf"""There are ${low + high} \times {2 * n - low - high} = {pairs}$ pairs. The
        responder is higher in ${high} \times {n - low} = {right}$, and {tied} are tied. The AUC is
        $({right} + {tied}/2)/{pairs} = {answer:.3f}$.""",
    )


@define("Write it: the Brier score", low=[0.2, 0.1, 0.3, 0.4], high=[0.7, 0.6, 0.8, 0.9])
def brier_function(low: float, high: float) -> Function:
    def brier_score(y: np.ndarray, p: np.ndarray) -> float:
        return np.mean((y - p) ** 2)

    return Function(
        """Write `brier_score(y, p)`. The array `y` holds outcomes, 0 or 1, and the array `p` holds
        their predicted probabilities. Return the Brier score.""",
        brier_score,
        inputs=[([0, 1, 1], [low, 0.45, high]), ([1, 0, 0, 1], [low, low, high, high])],
        wrong=[
            Wrong(
                "Sum given for a mean",
                lambda y, p: np.sum((y - p) ** 2),
                "Your score grows with the number of patients. Take the mean.",
            ),
            Wrong(
                "Errors not squared",
                lambda y, p: np.mean(np.abs(y - p)),
                "You averaged the sizes of the errors. Square each one first.",
            ),
            Wrong(
                "Squared after averaging",
                lambda y, p: np.mean(y - p) ** 2,
                "Errors of opposite sign cancel in your mean. Square first, then average.",
            ),
        ],
        hints=["It is a mean squared error.", "Square `y - p`, then use `np.mean`."],
        solution="Each patient's error is their outcome less their prediction. Square and average.",
    )


@define("What a high AUC shows", area=[0.92, 0.88, 0.9, 0.94, 0.86, 0.96, 0.85, 0.93])
def high_auc(area: float) -> Choice:
    return Choice(
        f"""In a large independent sample, a model has an AUC of {area}. It predicts 0.7 for one
        patient. What does the AUC tell you?""",
        "Responders usually get higher predictions than non-responders.",
        wrong=[
            Wrong(
                "Discrimination taken as calibration",
                "Close to 70% of patients with that prediction will respond.",
                """Halve every prediction and the AUC stays the same, so it cannot vouch for the
                value of any of them.""",
            ),
            Wrong(
                "AUC read as accuracy",
                f"The model calls the outcome correctly for {area:.0%} of patients.",
                "The AUC is a share of *pairs* of patients. It involves no yes-or-no call.",
            ),
        ],
        hints=["What happens to the AUC if every prediction is halved?"],
        solution="""The AUC depends only on the order of the predictions. To learn whether 0.7
        means 70%, you need a calibration plot or line.""",
    )


@define("A perfect calibration line", n=[80, 50, 120, 150], predictors=[9, 6, 8, 12])
def perfect_line(n: int, predictors: int) -> Choice:
    return Choice(
        f"""A logistic model with {predictors} predictors is fitted to {n} patients by maximum
        likelihood. In those patients its calibration intercept is 0.00 and its slope is 1.00. What
        does that show?""",
        "Nothing, since any such fit gives those values.",
        wrong=[
            Wrong(
                "In-sample agreement taken as validation",
                "It will be well calibrated in new patients.",
                """Those patients chose the coefficients. If another intercept or slope suited them
                better, the fit would already have used it.""",
            ),
            Wrong(
                "Calibration taken as discrimination",
                "It separates responders from non-responders perfectly.",
                "The calibration line does not measure how well patients are ranked.",
            ),
            Wrong(
                "In-sample line taken as a test of overfitting",
                f"All {predictors} predictors are needed.",
                "Predictors made of random numbers would give the same intercept and slope.",
            ),
        ],
        hints=["Could shifting or stretching the fitted log odds raise the likelihood?"],
        solution="""The fit has already maximised the likelihood over every shift and stretch of
        its log odds. Only new patients, or resampling, can test it.""",
    )


@define(
    "Correct for optimism",
    apparent=[0.84, 0.78, 0.8, 0.82, 0.86],
    own=[0.89, 0.87, 0.88, 0.9],
    drop=[0.07, 0.04, 0.05, 0.06],
)
def optimism(apparent: float, own: float, drop: float) -> Number:
    original = apparent - drop
    gap = own - original
    return Number(
        f"""A model's AUC in its own data is {apparent:.2f}. It is refitted to many bootstrap
        resamples. On average a refit scores {own:.2f} in its own resample, and {original:.2f} in
        the original data. What is the AUC corrected for optimism?""",
        apparent - gap,
        wrong=[
            Wrong(
                "In-sample agreement taken as validation",
                apparent,
                "That is the apparent AUC, from the patients who made the fit. Correct it.",
            ),
            Wrong(
                "Refits' score taken as the corrected one",
                original,
                """Most of the original patients helped to make each refit, so this is still
                flattering. Use the *gap* between the refits' two scores.""",
            ),
            Wrong(
                "Optimism added",
                apparent + gap,
                "Optimism is the amount by which the apparent AUC is too high. Subtract it.",
            ),
        ],
        hints=[
            "How much better does a refit look in the data that made it?",
            "Take that gap away from the original model's apparent AUC.",
        ],
        solution=f"""The optimism is ${own:.2f} - {original:.2f} = {gap:.2f}$, so the corrected AUC
        is ${apparent:.2f} - {gap:.2f} = {apparent - gap:.2f}$.""",
    )


@define("Reply to a reassuring test")
def reassuring_test() -> Open:
    return Open(
        """A draft says: "In 35 new patients the goodness-of-fit test was not significant (p = 0.4),
        so the model is well calibrated." What would you ask the authors to write instead?""",
        hints=["What would the test probably have said about a poorly calibrated model?"],
        solution="""With 35 patients the test would often miss a serious fault, so it cannot show
        that there is none. Ask for the number of events, a calibration plot with intervals, and the
        calibration intercept and slope with theirs. If those intervals include values that would
        mislead a clinician, the fair conclusion is that calibration is still unknown.""",
    )
