"""Take a crossover study from a site's raw export to the 10 ms decision."""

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

SUBJECTS, TIMES, LIMIT = 18, (1, 2, 3, 4, 6, 12), 10
LOW, HIGH = "50 mg", "200 mg"
COLUMNS = {"subject": "SUBJ", "treatment": "TRT", "time": "HOUR", "conc": "CONC", "qt": "QT"}


def simulated(slope: float, rng: np.random.Generator) -> pd.DataFrame:
    """With heart rate in place of RR, a code for missing, and two names for placebo."""
    ecgs = tl.datasets.simulate_qtc_study(
        SUBJECTS,
        doses=(50, 200),
        slope=slope,
        heart_rate_slope=2,
        times=TIMES,
        replicates=2,
        rng=rng,
    )
    ecgs["conc"] = ecgs.conc.round(3).where(ecgs.treatment != "Placebo")
    ecgs.loc[(ecgs.treatment == "Placebo") & (ecgs.subject > 12), "treatment"] = "PBO"
    ecgs.loc[2 * rng.choice(len(ecgs) // 2, 6, replace=False), "qt"] = -99
    ecgs.insert(3, "ECG", ecgs.index % 2 + 1)
    return ecgs.assign(HR=(60_000 / ecgs.pop("rr")).round()).rename(columns=COLUMNS)


def changes(data: pd.DataFrame, correction: str = "fridericia") -> pd.DataFrame:
    clean = data.replace({"QT": {-99: np.nan}, "TRT": {"PBO": "Placebo"}})
    return tl.qtc_changes(clean, **COLUMNS, hr="HR", correction=correction)


@define("Analyse a study: is 10 ms excluded?", slope=[4.4, 2, 2.8, 5, 7.5])
def analyse(slope: float, rng: np.random.Generator) -> Analysis | None:
    data = simulated(slope, rng)
    ecg = changes(data)
    analysis = tl.concentration_qtc(ecg, [LOW, HIGH])
    # REML can have a second peak, with a steep baseline term, which other programs may not find.
    if analysis.fit.model.parameters()["centred_baseline"] < -0.4:
        return None
    effect, cmax = analysis.effect(), analysis.cmax[HIGH]
    weights = {"active": 1, "conc": cmax}
    valid = [effect] + [
        analysis.fit.contrast(weights, method=method, confidence_level=0.9)
        for method in ("satterthwaite", "wald")
    ]
    excluded = not exceeds([each.conf_high for each in valid], LIMIT, margin=0.2)
    shown = exceeds([each.conf_low for each in valid], LIMIT, margin=0.2)
    if excluded != analysis.verdict().excluded:  # a check has objected, which is lesson 14's matter
        return None

    on_high = ecg[ecg.treatment == HIGH]
    peaks = on_high.groupby("id").conc.max()
    alone = tl.fit_linear_mixed("dqtc ~ conc + (1 | id)", on_high).model.population(conc=cmax)
    bazett = tl.concentration_qtc(changes(data, "bazett"), [LOW, HIGH]).effect()
    no_periods = tl.concentration_qtc(ecg, [LOW, HIGH], period_effect=False).effect()
    no_shift = "That model has no shift for each subject's period, and the plan asks for one."
    low_dose = analysis.effect(analysis.cmax[LOW])
    usual = f"That is at the Cmax of {LOW}. The worst case is covered by {HIGH}."
    return Analysis(
        f"""In this simulated crossover, each volunteer (`SUBJ`) took placebo, {LOW} and {HIGH}
        (`TRT`) on separate days. Each row is one of two `ECG`s taken at `HOUR` hours from the dose,
        with `QT` in ms, heart rate `HR` in beats a minute, and `CONC` in mg/L. Two sites kept the
        records, each in its own way, and nobody has checked them.

        > Patients will take {LOW}, and {HIGH} covers the highest exposure that we foresee. The plan
        > names Fridericia's correction and the prespecified model, fitted to both doses by REML,
        > with a random shift for each subject's period. Is {LIMIT} ms excluded?""",
        data,
        Number(
            "At what concentration must the effect be judged?",
            cmax,
            decimals=3,
            unit="mg/L",
            wrong=[
                Wrong("Usual exposure taken as the highest", analysis.cmax[LOW], usual),
                arithmetic_mean(peaks.mean()),
                Wrong(
                    "Highest sample taken as Cmax",
                    peaks.max(),
                    "That is one subject's peak. Take the geometric mean of everyone's.",
                ),
            ],
            hints=[
                "Count the rows for each treatment label, and look at each column's range.",
                "Find each subject's peak at the dose that covers the worst case.",
            ],
            solution=f"""`PBO` is placebo, and a QT of −99 is missing. The concentration is the
            geometric-mean Cmax of {HIGH}.""",
            code=f"""
            raw = tl.read_table(data, missing=-99).replace({{"TRT": {{"PBO": "Placebo"}}}})
            ecg = tl.qtc_changes(
                raw, subject="SUBJ", treatment="TRT", time="HOUR", conc="CONC", qt="QT", hr="HR"
            )
            analysis = tl.concentration_qtc(ecg, ["{LOW}", "{HIGH}"], unit="mg/L")
            analysis.cmax["{HIGH}"]""",
        ),
        Number(
            "What is the drug's mean effect on QTc there?",
            effect.estimate,
            decimals=2,
            tolerance=0.02,
            unit="ms",
            wrong=[
                Wrong(
                    "Change from baseline taken as placebo-corrected",
                    alone,
                    "That is the change on drug alone. QTc moves on placebo too.",
                ),
                Wrong("Usual exposure taken as the highest", low_dose.estimate, usual),
                bazett_used(bazett.estimate),
                Wrong("Term for periods left out", no_periods.estimate, no_shift),
            ],
            hints=["It is the treatment term plus the slope times Cmax."],
            solution="The model subtracts what would have happened on placebo.",
            code="analysis.effect().estimate",
        ),
        Number(
            f"What number do you compare with {LIMIT} ms?",
            effect.conf_high,
            also=[each.conf_high for each in valid],
            decimals=2,
            tolerance=0.02,
            unit="ms",
            wrong=[
                estimate_for_limit(effect.estimate),
                limit_at_95(analysis.fit.contrast(weights, method="kenward-roger").conf_high),
                bazett_used(bazett.conf_high),
                Wrong("Term for periods left out", no_periods.conf_high, no_shift),
            ],
            hints=["Only one end of one interval matters."],
            solution="""It is the upper limit of the two-sided 90% interval, here by Kenward-Roger.
            The plan names no method, so Satterthwaite's and Wald's, a little lower, pass too.""",
            code="analysis.effect().conf_high",
        ),
        Decision(
            "What do you report?",
            Option(
                f"An effect of {LIMIT} ms is excluded.",
                excluded,
                "Estimate compared with 10 ms",
                f"That needs the upper limit to be below {LIMIT} ms.",
            ),
            Option(
                f"An effect of {LIMIT} ms is neither excluded nor shown.",
                not (excluded or shown),
                "Clear result taken as doubtful",
                f"The whole interval lies on one side of {LIMIT} ms.",
            ),
            Option(
                f"The effect is shown to be above {LIMIT} ms.",
                shown,
                "Not excluded read as shown",
                f"That needs the lower limit to be above {LIMIT} ms.",
            ),
            hints=["Whether the interval includes zero does not matter."],
            solution=f"""The 90% interval runs from ${effect.conf_low:.2f}$ to
            {effect.conf_high:.2f} ms.""",
        ),
    )
