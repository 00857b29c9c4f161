"""Choose and defend a dose."""

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Open, Step, Wrong, define


@define(
    "A forecast for the next trial",
    eta=[1.4, 1.2, 1.6, 1.8, 2.0],
    sd=[2.0, 1.6, 2.4],
    n=[300, 200, 400],
)
def forecast(eta: float, sd: float, n: int) -> Number:
    model = tl.BinaryMixedModel("y ~ 1 + (1 | id)", beta=[eta], sd=[sd])
    typical, population = round(float(tl.expit(eta)), 3), round(float(model.population()), 3)
    return Number(
        f"""At the chosen dose, a fit's `typical` gives a probability of relief of {typical:.3f} and
        its `population` gives {population:.3f}. In the next trial, {n} new patients will each treat
        one attack. How many should you expect to get **no** relief?""",
        n * (1 - population),
        decimals=1,
        unit="patients",
        wrong=[
            Wrong(
                "Typical subject taken as the population",
                n * (1 - typical),
                "That treats every patient as the median one. Hard-to-treat patients count too.",
            ),
            Wrong("Wrong outcome counted", n * population, "Those are the patients with relief."),
        ],
        hints=["New patients are a mix.", "Use the probability that averages over that mix."],
        solution=rf"""New patients are a sample of the population, so expect
        ${n} \times (1 - {population:.3f})$ without relief. The typical subject's figure would
        promise {n * (typical - population):.0f} more successes than the trial can expect.""",
    )


@define(
    "From a concentration to a dose",
    limit=[3.6, 2.7, 3.0, 4.2, 4.8],
    cmax=[1.5, 1.2, 1.8],
    multiple=[2.0, 1.5, 2.5],
)
def dose_ceiling(limit: float, cmax: float, multiple: float, step: Step) -> Number:
    usual = step(100 * limit / cmax)
    return Number(
        f"""A drug's upper 90% limit for QTc reaches 10 ms at {limit} mg/L. Cmax is proportional to
        dose, and is {cmax} mg/L at 100 mg. An interacting drug multiplies Cmax by {multiple}. At
        what dose does the limit reach 10 ms in patients who take both?""",
        usual / multiple,
        decimals=0,
        unit="mg",
        wrong=[
            Wrong(
                "Usual exposure taken as the highest",
                usual,
                "That is the ceiling without the interacting drug.",
            ),
            Wrong(
                "Exposure multiple inverted",
                usual * multiple,
                "These patients get more exposure from each mg, so their ceiling is lower.",
            ),
        ],
        hints=[
            "What Cmax does 100 mg give with the interacting drug?",
            "Scale 100 mg by the ratio of the limiting concentration to that Cmax.",
        ],
        solution=rf"""With the interaction, 100 mg gives {cmax * multiple:.2f} mg/L. The limit is
        reached at $100 \times {limit} / {cmax * multiple:.2f}$ mg.""",
    )


@define(
    "What does the step buy?",
    relief=[(0.62, 0.70), (0.55, 0.66), (0.68, 0.74), (0.58, 0.71), (0.72, 0.77)],
    nausea=[(0.10, 0.15), (0.08, 0.11), (0.12, 0.19), (0.14, 0.18)],
)
def trade_off(relief: tuple[float, float], nausea: tuple[float, float]) -> Number:
    gain, cost = relief[1] - relief[0], nausea[1] - nausea[0]
    return Number(
        f"""Going up one dose raises the population's probability of relief from {relief[0]:.2f} to
        {relief[1]:.2f}, and that of nausea from {nausea[0]:.2f} to {nausea[1]:.2f}. How many extra
        patients get relief for each extra patient with nausea?""",
        gain / cost,
        decimals=2,
        unit="patients",
        wrong=[
            Wrong(
                "Totals used for differences",
                relief[1] / nausea[1],
                "Most of that relief and nausea comes at the lower dose too. Use what is added.",
            ),
            Wrong(
                "Ratios used for differences",
                (relief[1] / relief[0]) / (nausea[1] / nausea[0]),
                "Risk ratios do not count patients. Use risk differences.",
            ),
            Wrong("Order reversed", cost / gain, "That is the nausea for each extra relief."),
        ],
        hints=["Picture 100 patients at each dose.", "Divide one risk difference by the other."],
        solution=f"""Of 100 patients, {100 * gain:.0f} more get relief and {100 * cost:.0f} more get
        nausea. Whether that is a good exchange is a clinical judgement.""",
    )


@define(
    "A narrow interval, far away",
    doses=[(120, 240), (80, 200), (150, 400), (60, 150), (100, 300), (250, 600)],
)
def far_away(doses: tuple[int, int]) -> Choice:
    return Choice(
        f"""A trial studied doses up to {doses[0]} mg. At {doses[1]} mg its model predicts a
        response of 91% (95% interval 88% to 93%). What does that narrow interval tell you?""",
        "Little: it assumes a shape that no data test there",
        wrong=[
            Wrong(
                "Extrapolation beyond the data",
                "A lot: the interval would be wide if the data were too far away",
                "It covers error in the coefficients, and takes the curve's form on trust.",
            ),
            Wrong(
                "Good fit taken as licence to extrapolate",
                "A lot, provided that the curve fits well at the doses studied",
                "Curves that agree over the doses studied can part company beyond them.",
            ),
        ],
        hints=["What would the data look like if the response levelled off above the top dose?"],
        solution="""A response that levels off just above the top dose would have given the same
        data. The interval is narrow because the model's curve flattens near 1, not because anyone
        was observed there.""",
    )


@define("Write it: the doses that pass", target=[0.60, 0.58, 0.62])
def window_function(target: float) -> Function:
    def window(
        dose: np.ndarray, relief_low: np.ndarray, qtc_high: np.ndarray, target: float
    ) -> tuple[float, float]:
        passing = dose[(relief_low > target) & (qtc_high < 10)]
        return passing.min(), passing.max()

    def ends(dose: np.ndarray) -> tuple[float, float]:
        return dose.min(), dose.max()

    return Function(
        """Write `window(dose, relief_low, qtc_high, target)`. The arrays hold each dose, its lower
        limit for relief and its upper limit for QTc in ms. Return the lowest and the highest dose
        whose relief limit is above `target` and whose QTc limit is below 10. At least one is.""",
        window,
        inputs=[
            ([50, 100, 150, 200, 250], [0.4, 0.55, 0.65, 0.7, 0.75], [3, 5, 7, 9, 11], target),
            ([10, 20, 40, 80], [0.3, 0.52, 0.6, 0.7], [4, 8, 10, 19], 0.5),
            ([10, 20, 40], [0.5, 0.6, 0.7], [4, 6, 8], 0.5),
        ],
        wrong=[
            Wrong(
                "One criterion ignored",
                lambda dose, relief_low, qtc_high, target: ends(dose[relief_low > target]),
                "Your highest dose fails on QTc. A dose must pass both tests.",
            ),
            Wrong(
                "Either criterion taken as enough",
                lambda dose, relief_low, qtc_high, target: ends(
                    dose[(relief_low > target) | (qtc_high < 10)]
                ),
                "You kept doses that pass either test. Combine the two with `&`.",
            ),
        ],
        hints=[
            "A comparison such as `qtc_high < 10` gives an array of True and False.",
            "Join two of those with `&`, in brackets, and use the result to index `dose`.",
        ],
        solution="Keep the doses that pass both tests, and return the two ends.",
    )


@define("When the window closes")
def closed_window() -> Open:
    return Open(
        """A new study finds that one common co-medication triples a drug's Cmax. At that exposure,
        no dose both works and excludes a QTc effect of 10 ms. Is the drug finished? Give two ways
        forward, and one that you would refuse.""",
        hints=["The exposure is tripled in some patients only. What else does it change in them?"],
        solution="""Not necessarily. You could rule out the combination, or give those patients a
        lower dose that matches the others' exposure, and confirm it with a study of concentrations.
        You could also accept a QTc effect, with ECG monitoring, if the benefit justifies it. Refuse
        to rescue the dose by changing the analysis: a new correction, a narrower interval or the
        typical subject's curve, chosen after seeing the result.""",
    )
