"""The 10 ms decision."""

from math import sqrt

import numpy as np

from tutorlib.exercises import Choice, Function, Number, Open, Step, Wrong, define


@define(
    "Subtract twice",
    drug=[(402, 409), *((386 + 2 * rise, 386 + 3 * rise) for rise in range(3, 19))],
    placebo=[(405, 400), (401, 398), (408, 402), (394, 392)],
)
def subtract_twice(drug: tuple[int, int], placebo: tuple[int, int]) -> Number:
    on_drug, on_placebo = drug[1] - drug[0], placebo[1] - placebo[0]
    return Number(
        f"""In a crossover study, mean QTc goes from {drug[0]} ms at baseline to {drug[1]} ms three
        hours after the drug. In the placebo period it goes from {placebo[0]} ms to {placebo[1]} ms.
        What is the placebo-corrected change at three hours?""",
        on_drug - on_placebo,
        decimals=0,
        unit="ms",
        wrong=[
            Wrong(
                "Change from baseline taken as placebo-corrected",
                on_drug,
                "That is the change on drug. QTc would have moved without the drug too.",
            ),
            Wrong(
                "Placebo's change added",
                on_drug + on_placebo,
                "Mind the sign. Placebo's change is negative, and you must subtract it.",
            ),
            Wrong(
                "Baselines ignored",
                drug[1] - placebo[1],
                "The two periods started from different baselines. Compare their changes.",
            ),
        ],
        hints=[
            "Find each period's change from its own baseline.",
            "Subtract placebo's change, with its sign, from the drug's.",
        ],
        solution=f"""The changes are ${on_drug}$ ms on drug and ${on_placebo}$ ms on placebo. The
        drug had to overcome that fall, so its effect is ${on_drug} - ({on_placebo})$ ms.""",
    )


@define(
    "The Cmax of a dose",
    peaks=[(1.0, 2.0, 6.0), (0.8, 1.5, 4.5), (1.2, 2.0, 7.5), (0.5, 1.6, 4.0), (2.0, 3.0, 9.0)],
    scale=[1, 2, 3, 4, 5],
)
def geometric_mean(peaks: tuple[float, float, float], scale: int, step: Step) -> Number:
    a, b, c = (round(scale * peak, 1) for peak in peaks)
    mean_log = step(sum(step(np.log(peak)) for peak in (a, b, c)) / 3)
    return Number(
        f"""Three subjects reach peak concentrations of {a}, {b} and {c} mg/L. What is their
        geometric-mean Cmax?""",
        np.exp(mean_log),
        decimals=2,
        unit="mg/L",
        wrong=[
            Wrong(
                "Arithmetic mean used",
                (a + b + c) / 3,
                "That is the ordinary mean, which the highest subject pulls up. Average the logs.",
            ),
            Wrong(
                "Left on the log scale",
                mean_log,
                "That is the mean of the logarithms. Transform it back.",
            ),
        ],
        hints=["Work with natural logarithms.", "Average the three logs, and apply `exp`."],
        solution=f"""The logarithms average {mean_log:.4f}, and $e^{{{mean_log:.4f}}}$ is the
        geometric mean. The cube root of the three peaks' product is the same thing.""",
    )


@define(
    "The upper limit",
    active=[0.8, -0.9, 1.2, 1.5],
    slope=[2.4, 1.8, 2.1, 2.7],
    cmax=[3.0, 2.5, 3.5],
    std_error=[1.4, 1.2, 1.6],
)
def upper_limit(active: float, slope: float, cmax: float, std_error: float, step: Step) -> Number:
    effect, half = step(active + slope * cmax), step(1.71 * std_error)
    return Number(
        f"""The prespecified QTc model gives an intercept of $-3.0$ ms, a treatment term of
        ${active}$ ms and a slope of {slope} ms per mg/L. At the Cmax of {cmax} mg/L, the
        placebo-corrected effect has a standard error of {std_error} ms. The $t$ multipliers are
        1.71 for a two-sided 90% interval and 2.06 for 95%. What number do you compare with
        10 ms?""",
        effect + half,
        decimals=2,
        unit="ms",
        wrong=[
            Wrong(
                "Estimate compared with 10 ms",
                effect,
                "That is the estimate. The decision allows for its uncertainty.",
            ),
            Wrong(
                "Change from baseline taken as placebo-corrected",
                effect - 3 + half,
                "You included the intercept. Placebo has it too, so it cancels in the difference.",
            ),
            Wrong(
                "Treatment term left out",
                step(slope * cmax) + half,
                "The treatment term applies on drug and not on placebo, so it does not cancel.",
            ),
            Wrong(
                "Two-sided 95% limit used",
                effect + step(2.06 * std_error),
                "The rule is one-sided at 5%, which is the top of the two-sided 90% interval.",
            ),
        ],
        hints=[
            "Which terms differ between drug and placebo?",
            "The effect is the treatment term plus slope times Cmax. Add the 90% half-width.",
        ],
        solution=rf"""The effect is ${active} + {slope} \times {cmax} = {effect:.2f}$ ms. Adding
        $1.71 \times {std_error}$ gives the upper limit, so 10 ms is
        {"" if effect + half < 10 else "not "}excluded.""",
    )


@define("Two studies, two verdicts", wide=[(4, 8), (3, 9), (5, 7)], narrow=[5, 4, 6])
def two_studies(wide: tuple[int, int], narrow: int) -> Choice:
    centre, half = wide
    return Choice(
        f"""At its high clinical exposure, drug A prolongs QTc by {centre} ms (90% interval
        ${centre - half}$ to {centre + half}; not significant). Drug B prolongs it by {narrow} ms
        ({narrow - 2} to {narrow + 2}; significant). For which is an effect of 10 ms excluded?""",
        "Drug B only",
        wrong=[
            Wrong(
                "Not significant read as safe",
                "Drug A only",
                "A's interval includes zero, but look at what else it includes.",
            ),
            Wrong(
                "Estimate compared with 10 ms",
                "Both drugs",
                "Both estimates are below 10 ms, but the rule is about the upper limit.",
            ),
            Wrong(
                "Any effect taken as a failure",
                "Neither drug",
                "A real effect can pass, if it is shown to be small. Compare each limit with 10.",
            ),
        ],
        hints=["Cover everything except the two upper limits."],
        solution=f"""B's upper limit is {narrow + 2} ms and A's is {centre + half} ms. B has an
        effect, known to be small. A may have none, or one of concern: its study cannot say.""",
    )


@define(
    "How many subjects would it take?",
    effect=[7.0, 6.0, 6.5, 7.5, 8.0],
    std_error=[3.0, 2.8, 3.4, 3.8],
    n=[12, 10, 16],
)
def subjects_needed(effect: float, std_error: float, n: int, step: Step) -> Number:
    ratio = step(1.645 * std_error / (10 - effect), 3)
    return Number(
        rf"""With {n} subjects, a QTc effect is estimated as {effect} ms with a standard error of
        {std_error} ms. Suppose that the estimate stayed the same, and the standard error fell as
        $1/\sqrt{{n}}$. With how many subjects would estimate $+ 1.645 \times$ SE equal 10 ms? Keep
        three decimals along the way, and do not round up.""",
        n * ratio**2,
        decimals=1,
        unit="subjects",
        wrong=[
            Wrong(
                "Standard error scaled by n",
                n * ratio,
                "Halving a standard error takes four times the subjects. Square the ratio.",
            ),
            Wrong(
                "Square root taken for a square",
                n * sqrt(ratio),
                "The standard error goes with the root of $n$, so $n$ goes with its square.",
            ),
            Wrong(
                "Multiplier forgotten",
                n * step(std_error / (10 - effect)) ** 2,
                "The gap below 10 ms must hold 1.645 standard errors, not one.",
            ),
        ],
        hints=[
            "How small must the standard error be, for the limit to fit under 10 ms?",
            "Divide the present standard error by that, square the ratio, and multiply by $n$.",
        ],
        solution=rf"""The standard error must fall to $(10 - {effect})/1.645$, which is
        {ratio:.3f} times smaller. That takes ${n} \times {ratio:.3f}^2$ subjects. If the true
        effect were {effect} ms, a new study of that size would pass only about half the time, so
        a real plan needs more.""",
    )


@define("Write it: a placebo-corrected change", start=[404, 398, 410, 392])
def change_function(start: int) -> Function:
    def placebo_corrected(drug: np.ndarray, placebo: np.ndarray) -> np.ndarray:
        return (drug[1:] - drug[0]) - (placebo[1:] - placebo[0])

    return Function(
        """Write `placebo_corrected(drug, placebo)`. Each argument is an array of one subject's QTc
        values in one period: the baseline first, then the same times after dosing. Return the
        placebo-corrected change at each time after dosing.""",
        placebo_corrected,
        inputs=[([start, 412, 409], [401, 398, 395]), ([390, 386, 399, 394], [396, 395, 392, 397])],
        wrong=[
            Wrong(
                "Change from baseline taken as placebo-corrected",
                lambda drug, placebo: drug[1:] - drug[0],
                "That is the change on drug alone. Subtract the change on placebo.",
            ),
            Wrong(
                "Baselines ignored",
                lambda drug, placebo: drug[1:] - placebo[1:],
                "Take each period's own baseline off first.",
            ),
            Wrong(
                "Baseline kept as a time point",
                lambda drug, placebo: (drug - drug[0]) - (placebo - placebo[0]),
                "The first value is the baseline's own change, which is always 0. Leave it out.",
            ),
        ],
        hints=[
            "`drug[0]` is the baseline, and `drug[1:]` the rest.",
            "Form each period's changes, and subtract one array from the other.",
        ],
        solution="Subtract each period's baseline, and then placebo's change from the drug's.",
    )


@define("Tell the team")
def tell_the_team() -> Open:
    return Open(
        """At the high clinical exposure, a drug's placebo-corrected QTc effect is 7 ms (90%
        interval 3 to 11). One colleague says that the drug is dangerous. Another says that it is
        fine, as 7 is less than 10. Reply to both in three sentences.""",
        hints=["Which values does the interval rule out, and which does it leave open?"],
        solution="""The drug does prolong QTc, and the study has not excluded a mean effect of
        10 ms, so we cannot call it negative. It has not shown that the effect reaches 10 ms
        either, and QTc is a marker of risk, not a count of arrhythmias. We should plan closer ECG
        monitoring in later trials, and consider more data or a limit on exposure.""",
    )
