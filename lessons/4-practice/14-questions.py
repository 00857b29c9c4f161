"""Four real drugs. Every number here is hypothetical, so no question needs the study's file."""

import numpy as np

from tutorlib.exercises import Choice, Function, Number, Open, Step, Wrong, define


@define(
    "Missing, or zero?",
    hour=[2, 3, 4, 1.5, 2.5, 5],
)
def missing_or_zero(hour: int) -> Choice:
    return Choice(
        f"""A QT study's file has no concentration for any placebo ECG. It also has none for one
        subject {hour} hours after the drug, because the sample was lost. What should the analysis
        use?""",
        "Zero on placebo; leave out the lost sample",
        wrong=[
            Wrong(
                "Missing concentration set to zero",
                "Zero on placebo, and zero for the lost sample",
                "That subject had drug on board. A zero pairs a drug effect with no exposure.",
            ),
            Wrong(
                "Placebo dropped with the missing rows",
                "Leave out every row that has no concentration",
                "That discards all of placebo, and with it the correction for time of day.",
            ),
        ],
        hints=["In which case do you know the concentration without measuring it?"],
        solution="""The same blank means two things. On placebo the concentration is known to be
        zero. After the drug it is unknown, and probably far from zero.""",
    )


@define(
    "Mind the units",
    slope=[18.0, 12.0, 15.0, 22.0, 25.0],
    cmax=[1500, 800, 1200, 2200],
    active=[-1.5, 1.2, 2.0],
)
def units(slope: float, cmax: int, active: float) -> Number:
    return Number(
        f"""A prespecified QTc model has a treatment term of ${active}$ ms and a slope of {slope} ms
        per ng/mL. The laboratory reports a geometric-mean Cmax of {cmax} pg/mL. What is the
        placebo-corrected effect at Cmax?""",
        active + slope * cmax / 1000,
        decimals=1,
        unit="ms",
        wrong=[
            Wrong(
                "Units mixed",
                active + slope * cmax,
                "That is many seconds, longer than a heartbeat. The slope is per ng/mL.",
            ),
            Wrong(
                "Treatment term left out",
                slope * cmax / 1000,
                "The treatment term applies on drug and not on placebo, so it does not cancel.",
            ),
        ],
        hints=["There are 1,000 pg in a ng.", "Add the treatment term to slope times Cmax."],
        solution=rf"""Cmax is {cmax / 1000} ng/mL, so the effect is
        ${active} + {slope} \times {cmax / 1000}$ ms.""",
    )


@define("An effect made by the formula", qtc=[400, 390, 410, 420], rate=[72, 66, 68, 70, 75, 78])
def formula_artefact(qtc: int, rate: int) -> Number:
    rr = 60 / rate
    qt = round(qtc * (60 / rate) ** (1 / 3))
    bazett = qt / rr**0.5
    return Number(
        rf"""A drug raises heart rate from 60 to {rate} bpm and does nothing else. QT shortens from
        {qtc} to {qt} ms, as Fridericia's formula expects. What change in QTc does Bazett's formula,
        $\text{{QT}}/\sqrt{{\text{{RR}}}}$ with RR in seconds, report? Keep four decimals
        along the way.""",
        bazett - qtc,
        decimals=1,
        tolerance=0.1,
        unit="ms",
        wrong=[
            Wrong(
                "Heart rate ignored",
                qt - qtc,
                "That is the change in raw QT. Correct each QT with its own RR first.",
            ),
            Wrong(
                "Fridericia's exponent used",
                qt / rr ** (1 / 3) - qtc,
                "The cube root rightly finds next to no change. Bazett takes the square root.",
            ),
            Wrong("QTc given for its change", bazett, "That is the new QTc. Subtract the old."),
        ],
        hints=[
            "RR in seconds is 60 divided by the heart rate.",
            f"At 60 bpm, RR is 1 s and QTc is {qtc} ms. Find QTc at the new rate.",
        ],
        solution=rf"""RR falls to {rr:.4f} s, and ${qt}/\sqrt{{{rr:.4f}}} = {bazett:.1f}$ ms,
        against {qtc} ms before. The rise comes from the formula, not from the heart.""",
    )


@define("A drug that speeds the heart", change=[18, 15, 22], upper=[8, 7, 9])
def fast_heart(change: int, upper: int) -> Choice:
    return Choice(
        f"""With Fridericia's correction, a drug's upper 90% limit is {upper} ms. Near Cmax, the
        drug also raises mean heart rate by {change} bpm against placebo. What do you conclude?""",
        "The verdict is unsafe until the correction is checked",
        wrong=[
            Wrong(
                "Heart rate ignored",
                "10 ms is excluded, because QTc is corrected for heart rate",
                "A fixed formula is approximate, and its error grows with the change in rate.",
            ),
            Wrong(
                "Correction chosen by its result",
                "Try several corrections, and report the lowest upper limit",
                "A correction is judged on drug-free ECGs, never by the answer that it gives.",
            ),
        ],
        hints=["What happens to a small error in the exponent when RR moves a long way?"],
        solution="""Beyond about 10 bpm, a fixed correction can add or hide several ms. You need
        drug-free ECGs over the heart rates that the drug produces, to fit or test a correction.""",
    )


@define("Reading a loop", peaks=[(2, 6), (1, 4), (3, 8), (2, 8), (1, 6), (4, 12)])
def loop(peaks: tuple[int, int]) -> Choice:
    return Choice(
        f"""Mean concentration peaks at {peaks[0]} h and the mean QTc effect at {peaks[1]} h. The
        plot of one against the other is a wide anticlockwise loop. The usual linear model gives an
        upper limit of 9 ms at Cmax. What do you conclude?""",
        "The model may understate the peak effect",
        wrong=[
            Wrong(
                "Hysteresis ignored",
                "10 ms is excluded, since the upper limit is 9 ms",
                "That limit assumes that the effect follows concentration at once. It does not.",
            ),
            Wrong(
                "Lag thought to be conservative",
                "The model errs on the safe side, so the drug passes",
                "High concentrations are paired with an effect that has not yet arrived.",
            ),
            Wrong(
                "Loop taken for curvature",
                "A squared concentration term will repair the model",
                "A curve still gives one effect for each concentration. A loop has two.",
            ),
        ],
        hints=["At the time of Cmax, how much of the effect has arrived?"],
        solution="""Early points have high concentration and little effect, and late points the
        reverse. Both flatten the line. Look at the effect by time, and consider a model with a
        delay, or a metabolite.""",
    )


@define(
    "How wide is the gap?",
    within=[(20.0, 1.2), (14.0, 1.5), (25.0, 2.0), (17.0, 1.8)],
    gap=[12.0, 9.0, 15.0],
    between_se=[8.0, 7.0, 9.5],
)
def slope_gap(within: tuple[float, float], gap: float, between_se: float, step: Step) -> Number:
    slope, within_se = within
    std_error = step(np.hypot(within_se, between_se))
    return Number(
        f"""A drug's within-subject slope is {slope} ms per ng/mL (SE {within_se}), and its
        between-subject slope is {slope + gap} (SE {between_se}). Take the two estimates as
        independent. By how many standard errors of their difference do they differ?""",
        gap / std_error,
        decimals=2,
        unit="standard errors",
        wrong=[
            Wrong(
                "Between slope taken as known",
                gap / within_se,
                "You used the within slope's error alone. The between slope is far less certain.",
            ),
            Wrong(
                "SDs added",
                gap / (within_se + between_se),
                "You added the standard errors. It is their squares that add.",
            ),
        ],
        hints=[
            "The variance of a difference of independent estimates is the sum of their variances.",
            "Divide the gap by the square root of that sum.",
        ],
        solution=rf"""The difference has a standard error of
        $\sqrt{{{within_se}^2 + {between_se}^2}} = {std_error:.3f}$, and the gap is {gap}. Nearly
        all of that error comes from the between slope, which rests on one mean per subject.""",
    )


@define("Write it: the lag", late=[6, 5, 7, 8])
def lag_function(late: int) -> Function:
    def lag(time: np.ndarray, conc: np.ndarray, effect: np.ndarray) -> float:
        return time[np.argmax(effect)] - time[np.argmax(conc)]

    return Function(
        """Write `lag(time, conc, effect)`. The arrays hold the hours after dosing, and the mean
        concentration and mean effect at each. Return the hours by which the effect's peak follows
        the concentration's.""",
        lag,
        inputs=[
            ([0.5, 1, 2, 4, late, 12], [1, 3, 5, 4, 3, 1], [0, 2, 5, 8, 9, 4]),
            ([1, 3, 8, 24], [4, 3, 2, 1], [3, 7, 5, 1]),
            ([1, 2, 4], [1, 3, 2], [2, 6, 4]),
            ([1, 2, 4], [1, 2, 3], [2, 6, 4]),
        ],
        wrong=[
            Wrong(
                "Positions given for times",
                lambda time, conc, effect: np.argmax(effect) - np.argmax(conc),
                "That counts samples, which are unevenly spaced. Look up their times.",
            ),
            Wrong(
                "Order reversed",
                lambda time, conc, effect: time[np.argmax(conc)] - time[np.argmax(effect)],
                "A late effect should give a positive lag.",
            ),
        ],
        hints=["`np.argmax` gives the position of a peak.", "Use each position to index `time`."],
        solution="Find the time of each peak, and subtract the concentration's from the effect's.",
    )


@define("What does the verdict cover?")
def scope() -> Open:
    return Open(
        """After one low dose in healthy volunteers, a drug's upper 90% limit at Cmax is 8 ms. A
        draft says: "The drug does not affect QTc and is safe for the heart." Rewrite it.""",
        hints=["Think of the size excluded, the exposure, the people, and what was measured."],
        solution="""'At the geometric-mean Cmax after this single dose in healthy volunteers, a mean
        placebo-corrected QTc effect of 10 ms was excluded (upper 90% limit 8 ms).' That leaves
        room for a smaller effect, says nothing of higher exposures in patients, and makes no claim
        about the heart beyond QTc.""",
    )
