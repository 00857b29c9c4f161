"""Clean a laboratory's file, reach a verdict, and see whether the checks let it stand."""

import numpy as np
import pandas as pd

import tutorlib as tl
from tutorlib.exercises import Analysis, Decision, Number, Option, Wrong, define, exceeds
from tutorlib.exercises.qtc_mistakes import (
    arithmetic_mean,
    bazett_used,
    estimate_for_limit,
    limit_at_95,
)
from tutorlib.qtc.analysis import ConcentrationQtc

SUBJECTS, TIMES, LLOQ, LIMIT, FAST = 24, (0.5, 1, 2, 3, 4, 6, 8, 12, 24), 0.1, 10, 10
DRUGS = [
    {"slope": 2, "heart_rate_slope": 7.5},
    {"slope": 2.2, "heart_rate_slope": 2},
    {"slope": 5.8, "heart_rate_slope": 2},
    {"slope": 7, "heart_rate_slope": 2, "delay": 4},
]


def simulated(drug: dict[str, float], rng: np.random.Generator) -> pd.DataFrame:
    """With two units, samples below quantification, lost samples and unreadable ECGs."""
    ecgs = tl.datasets.simulate_qtc_study(
        SUBJECTS, doses=[80], times=TIMES, replicates=2, rng=rng, **drug
    )
    other_lab = ecgs.subject > 18
    lost = ecgs.subject.isin(rng.choice(ecgs.subject.unique(), 5, replace=False)) & (ecgs.time == 4)
    measured = (ecgs.conc.round(3) * np.where(other_lab, 1000, 1)).map("{:g}".format)
    ecgs["conc"] = measured.where(ecgs.conc >= LLOQ, "BLQ").mask(lost | (ecgs.treatment != "80 mg"))
    ecgs.insert(4, "unit", np.where(other_lab, "pg/mL", "ng/mL"))
    ecgs["qt"] = ecgs.qt.mask(ecgs.index.isin(2 * rng.choice(len(ecgs) // 2, 8)))
    ecgs.insert(3, "ecg", ecgs.index % 2 + 1)
    return ecgs


def analysed(raw: pd.DataFrame, correction: str = "fridericia") -> ConcentrationQtc:
    ecg = tl.qtc_changes(raw, conc_unit="unit", blq="zero", correction=correction)
    return tl.concentration_qtc(ecg, unit="ng/mL", exposure_checked=True)


@define("Analyse a study: does the verdict stand?", drug=DRUGS)
def analyse(drug: dict[str, float], rng: np.random.Generator) -> Analysis | None:
    data = simulated(drug, rng)
    analysis = analysed(data)
    # REML can have a second peak, with a steep baseline term, which other programs may not find.
    if analysis.fit.model.parameters()["centred_baseline"] < -0.4:
        return None
    effect, cmax = analysis.effect(), analysis.cmax.item()
    weights = {"active": 1, "conc": cmax}
    wald = analysis.fit.contrast(weights, method="wald", confidence_level=0.9)
    course, loop = analysis.time_course(), analysis.hysteresis().iloc[0]
    rise = course.ddhr.max()
    fails = exceeds([effect.conf_high, wald.conf_high], LIMIT, margin=0.2)
    fast = exceeds(rise, FAST, margin=1)
    late = analysis.checks().set_index("check").status["hysteresis"] == "look"
    # Set only a study that shows what was simulated, and has one fault at most.
    if late != ("delay" in drug) or (late and loop.loop_low < 1) or fails + fast + late > 1:
        return None
    stands = not (fails or fast or late)
    if stands and not analysis.verdict().excluded:
        return None

    on_drug = data[data.treatment != "Placebo"]
    peaks = pd.to_numeric(on_drug.conc, errors="coerce").groupby(on_drug.subject).max()
    converted = peaks / np.where(peaks.index > 18, 1000, 1)
    rate = (60_000 / on_drug.rr).groupby(on_drug.time).mean()
    wrong_rises = [
        Wrong(
            "Heart rate given for its change",
            rate.max(),
            "That is the heart rate itself. Subtract the baseline, and placebo's change.",
        ),
        Wrong(
            "Change from baseline taken as placebo-corrected",
            rate.max() - rate.iloc[0],
            "That is the change on drug alone. Subtract placebo's change at that time.",
        ),
        Wrong(
            "Day's average taken for the peak",
            course.ddhr.mean(),
            "That is the average over all the times. The rise that matters comes with Cmax.",
        ),
    ]
    if fails:
        overlooked = "Estimate compared with 10 ms", f"The upper limit is not below {LIMIT} ms."
    elif fast:
        overlooked = "Heart rate ignored", f"Heart rate rises by more than {FAST} bpm."
    else:
        overlooked = "Hysteresis ignored", "Compare when the concentration and the effect peak."
    return Analysis(
        f"""In this simulated crossover, {SUBJECTS} volunteers took placebo and 80 mg. Each row is
        one of two ECGs at a `time`, in hours from the dose, with `qt` and `rr` in ms. Two
        laboratories measured `conc`. `BLQ` is a sample with too little drug to quantify.

        > The plan names Fridericia's correction, with a power of exactly 1/3, and the prespecified
        > model, by REML with a random shift for each subject's period. It counts BLQ as zero. Can
        > we report that {LIMIT} ms is excluded at this dose's Cmax, and will that survive a
        > reviewer's checks?""",
        data,
        Number(
            "What is the geometric-mean Cmax?",
            cmax,
            decimals=3,
            unit="ng/mL",
            wrong=[
                Wrong(
                    "Units mixed",
                    np.exp(np.log(peaks).mean()),
                    "One laboratory reports pg/mL, of which there are 1,000 in a ng/mL.",
                ),
                arithmetic_mean(converted.mean()),
            ],
            hints=["Settle the units, and what each blank and each BLQ means, before you fit."],
            solution="""Convert pg/mL, and count BLQ as zero. A blank is zero on placebo, but on the
            drug it is a lost sample, which is left out.""",
            code="""
            ecg = tl.qtc_changes(data, conc_unit="unit", blq="zero")
            analysis = tl.concentration_qtc(ecg, unit="ng/mL")
            analysis.cmax.item()""",
        ),
        Number(
            "What is the upper 90% limit of the drug's effect there?",
            effect.conf_high,
            also=[wald.conf_high],
            decimals=2,
            tolerance=0.02,
            unit="ms",
            wrong=[
                estimate_for_limit(effect.estimate),
                limit_at_95(analysis.fit.contrast(weights, method="kenward-roger").conf_high),
                bazett_used(analysed(data, "bazett").effect().conf_high),
            ],
            hints=["Fit the drug and placebo together, as in lesson 13."],
            solution=f"The estimate is {effect.estimate:.2f} ms.",
            code="analysis.effect().conf_high",
        ),
        Number(
            "At the time when it is largest, by how much does the drug raise mean heart rate?",
            rise,
            decimals=1,
            tolerance=0.1,  # for averaging the replicates' RR, and not their heart rates
            unit="bpm",
            wrong=[each for each in wrong_rises if abs(each.gives - rise) > 1],
            hints=["Heart rate needs the same two subtractions as QTc, at each time."],
            solution="It is the largest of the mean placebo-corrected changes.",
            code="analysis.time_course().ddhr.max()",
        ),
        Decision(
            "What do you report?",
            Option(f"{LIMIT} ms is excluded, and the checks let that stand.", stands, *overlooked),
            Option(
                f"{LIMIT} ms is not excluded, as the upper limit is too high.",
                fails,
                "Any effect taken as a failure",
                f"The upper limit is below {LIMIT} ms. Now ask whether you can trust it.",
            ),
            Option(
                "The limit passes, but heart rate moves too much to trust the correction.",
                fast,
                "Small change in heart rate taken as a flaw",
                f"The usual line for distrusting a correction is about {FAST} bpm.",
            ),
            Option(
                "The limit passes, but the effect lags, so the model may understate it.",
                late,
                "Delay declared from noise",
                "A delay needs a late peak and a loop whose interval is clear of zero.",
            ),
            hints=["Judge the limit first, and then heart rate and the loop."],
            solution=f"""The upper limit is {effect.conf_high:.2f} ms, and heart rate rises by up to
            {rise:.1f} bpm. Concentration peaks at {loop.conc_peak:g} h and the effect at
            {loop.effect_peak:g} h, with a loop of ${loop.loop:.1f}$ ms (90% interval
            ${loop.loop_low:.1f}$ to ${loop.loop_high:.1f}$).""",
            code="analysis.checks()",
        ),
    )
