"""Baselines, doses, periods and low samples in a QT study's files."""

from math import sqrt

from tutorlib.exercises import Function, Number, Step, Wrong, define


@define("Low, lost or measured?", limit=[2, 1, 4], first=[5, 6, 8], second=[9, 10, 13])
def below_the_limit(limit: int, first: int, second: int) -> Number:
    total = first + second + limit
    return Number(
        f"""Five samples read {first}, {second}, BLQ, BLQ and "tube broken", in ng/mL. The limit of
        quantification is {limit} ng/mL, and the plan gives half of that to a value below it. What
        is the mean concentration?""",
        total / 4,
        decimals=2,
        unit="ng/mL",
        wrong=[
            Wrong(
                "Below quantification taken as missing",
                (first + second) / 2,
                "The two BLQ samples were measured, and were low. Leaving them out lifts the mean.",
            ),
            Wrong(
                "Lost sample taken as low",
                (total + limit / 2) / 5,
                "Nothing is known about the broken tube, so leave it out.",
            ),
            Wrong(
                "Plan's rule not followed",
                (first + second) / 4,
                "You used zero. This plan uses half of the limit.",
            ),
        ],
        hints=["How many of the five samples tell you something?"],
        solution=f"Four do: {first}, {second}, {limit / 2:g} and {limit / 2:g}.",
    )


@define("What a trough hides", slope=[4, 3, 5, 6], low=[1.5, 1.2, 1.8], peak=[2.6, 2.2, 2.8])
def trough(slope: int, low: float, peak: float) -> Number:
    seen = slope * (peak - low)
    return Number(
        f"""On day 7 a drug's concentration rises from {low} mg/L before the dose to a peak of
        {peak} mg/L. Measured from that morning's ECG, the placebo-corrected change at the peak is
        {seen:.1f} ms. If the effect is proportional to concentration, what is the drug's whole
        effect at the peak?""",
        slope * peak,
        decimals=1,
        unit="ms",
        wrong=[
            Wrong(
                "Trough taken as baseline",
                seen,
                "That is only the day's rise. The drug was already acting before the dose.",
            ),
            Wrong(
                "Hidden part given for the whole",
                slope * low,
                "That is the effect at the trough. Add the day's rise to it.",
            ),
        ],
        hints=[f"The {seen:.1f} ms came from a rise of {peak - low:.1f} mg/L. Find the slope."],
        solution=f"The slope is {slope} ms per mg/L. Multiply it by the whole {peak} mg/L.",
    )


@define("Write it: a change on day 7", start=[400, 396, 405], peak=[414, 418, 421])
def changes_function(start: int, peak: int) -> Function:
    def corrected_change(drug: list[float], placebo: list[float]) -> float:
        return (drug[2] - drug[0]) - (placebo[2] - placebo[0])

    return Function(
        """Write `corrected_change(drug, placebo)`. Each list holds one subject's QTc at three times
        in a period: before the dose on day 1, before the dose on day 7, and at the peak on day 7.
        Return the placebo-corrected change from baseline at that peak.""",
        corrected_change,
        inputs=[([start, 409, peak], [402, 403, 405]), ([390, 388, 386], [394, 391, 396])],
        wrong=[
            Wrong(
                "Trough taken as baseline",
                lambda drug, placebo: (drug[2] - drug[1]) - (placebo[2] - placebo[1]),
                "The second value follows six days of dosing. The baseline is the first.",
            ),
            Wrong(
                "Change from baseline taken as placebo-corrected",
                lambda drug, placebo: drug[2] - drug[0],
                "Subtract the same change on placebo.",
            ),
            Wrong(
                "Baseline not subtracted",
                lambda drug, placebo: drug[2] - placebo[2],
                "Each period has a baseline of its own. Subtract it first.",
            ),
        ],
        hints=["Which of the three ECGs was taken with no drug in the body?"],
        solution="Take each period's last value less its first, and then drug less placebo.",
    )


@define("Where to read the line", low=[0.7, 0.3, 0.4, 0.6], ratio=[4, 9], slope=[4, 3, 5])
def pooled_doses(low: float, ratio: int, slope: int) -> Number:
    high = round(low * ratio, 1)
    return Number(
        f"""Equal numbers of subjects took a low and a high dose, whose geometric-mean Cmax values
        are {low} and {high} mg/L. The fitted placebo-corrected effect is {slope} ms for each mg/L,
        with no intercept. Patients may be given either dose. What estimate of the effect should
        the verdict rest on?""",
        slope * high,
        decimals=1,
        unit="ms",
        wrong=[
            Wrong(
                "Doses pooled",
                slope * sqrt(low * high),
                "That is at the geometric mean of both doses. The high dose must pass by itself.",
            ),
            Wrong(
                "Doses pooled",
                slope * (low + high) / 2,
                "That is midway between the doses. The high dose must pass by itself.",
            ),
            Wrong("Slope given for the effect", slope, "Multiply the slope by a concentration."),
        ],
        hints=["Which patients are at most risk?"],
        solution=rf"Read the line at the high dose's Cmax: ${slope} \times {high}$.",
    )


@define("A standard error with periods", tau=[4, 3, 5], sigma=[6, 5, 7], m=[9, 8, 12], n=[16, 12])
def period_error(tau: int, sigma: int, m: int, n: int, step: Step) -> Number:
    variance = step(tau**2 + step(sigma**2 / m))
    return Number(
        f"""In a crossover, {n} subjects each have {m} time points on drug and {m} on placebo. The
        SD between a subject's periods is {tau} ms, and that between time points within a period is
        {sigma} ms. What is the standard error of the mean difference between drug and placebo?""",
        sqrt(2 * variance / n),
        decimals=2,
        unit="ms",
        wrong=[
            Wrong(
                "Period effect left out",
                sqrt(2 * sigma**2 / m / n),
                "Each period's mean also carries that period's own shift.",
            ),
            Wrong(
                "ECGs treated as independent",
                sqrt(2 * (tau**2 + sigma**2) / m / n),
                "The time points share their period's shift, so averaging does not shrink it.",
            ),
            Wrong(
                "One period's variance used for a difference",
                sqrt(variance / n),
                "A difference involves two periods, so double the variance.",
            ),
        ],
        hints=[r"One period's mean has the variance $\tau^2 + \sigma^2/m$."],
        solution=f"""One period's mean has a variance of {variance:.2f}. Double it, divide by {n},
        and take the square root.""",
    )
