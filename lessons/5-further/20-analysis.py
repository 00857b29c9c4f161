"""Take a crossover with two doses and two days from its raw table to a verdict."""

import numpy as np
import pandas as pd

import tutorlib as tl
from tutorlib.exercises import Analysis, Decision, Number, Option, Wrong, define, exceeds

SUBJECTS, LAST_MORNING = 12, 144
PLACE = ["USUBJID", "APERIOD", "TRTA", "AVISIT", "ATPT"]
OPTIONS = {"dose": "dose", "day": "day", "time": "hour", "rr_unit": "s", "blq": "zero"}


def one_table(adeg: pd.DataFrame, adpc: pd.DataFrame) -> pd.DataFrame:
    ecgs = adeg.pivot(index=[*PLACE, "EGREPNUM"], columns="PARAMCD", values="AVAL").reset_index()
    ecgs = ecgs.merge(adpc[[*PLACE, "AVALC"]], how="left")
    table = pd.DataFrame(
        {
            "subject": ecgs["USUBJID"].str[4:].astype(int),
            "treatment": np.where(ecgs["TRTA"] == "Placebo", "Placebo", "Drug"),
            "dose": ecgs["TRTA"].replace("Placebo", "0 mg").str[:-3].astype(int),
            "day": ecgs["AVISIT"].str[4:].astype(int),
            "hour": ecgs["ATPT"].replace("Pre-dose", "0 h").str[:-2].astype(float),
            "qt": ecgs["QT"],
            "rr": ecgs["RR"] / 1000,
            "conc": ecgs["AVALC"],
        }
    )
    return table.sort_values(["subject", "dose", "day", "hour"], ignore_index=True)


def from_trough(changes: pd.DataFrame, cmax: float) -> float:
    """The upper limit from the last day's changes since that morning."""
    rows = pd.DataFrame(changes[changes["time"] >= LAST_MORNING])
    rows["rise"] = rows["dqtc"] - rows.groupby(["id", "occasion"])["dqtc"].transform("first")
    formula = "rise ~ active + conc + C(time) + (1 | id) + (1 | id:occasion)"
    fit = tl.fit_linear_mixed(formula, rows[rows["time"] > LAST_MORNING])
    return fit.contrast({"active": 1, "conc": cmax}, confidence_level=0.9).conf_high


@define("Analyse a study: from the file to a verdict", slope=[6, 2.2])
def analyse(slope: float, rng: np.random.Generator) -> Analysis | None:
    adeg, adpc = tl.datasets.simulate_adam(SUBJECTS, slope=slope, period_sd=2, rng=rng)
    lost = rng.choice(adpc.index[adpc["ATPT"] == "1 h"], rng.integers(3, 8), replace=False)
    raw = one_table(adeg, adpc.drop(lost))
    changes = tl.qtc_changes(raw, **OPTIONS)
    analysis = tl.concentration_qtc(changes)
    effect, cmax, used = analysis.effect(), analysis.cmax, analysis.fit.n_rows
    fails = exceeds(effect.conf_high, 10, margin=0.7)
    prolongs = exceeds(effect.conf_low, 10, margin=0.3)
    if analysis.verdict().objections:
        return None

    weights = {"active": 1, "conc": cmax.max()}
    other_df = analysis.fit.contrast(weights, method="satterthwaite", confidence_level=0.9)
    pooled = np.exp(np.log(cmax).mean())
    no_periods = tl.concentration_qtc(changes, period_effect=False).effect().conf_high
    left_out = Wrong("Period effect left out", no_periods, "That model has no term for periods.")
    low_samples = ((raw["conc"] == "BLQ") & (raw["hour"] > 0)).sum() // 3
    return Analysis(
        f"""A colleague sends you a simulated crossover, with a row for each ECG. {SUBJECTS}
        volunteers each took placebo and two doses, daily for a week, with washouts between. `hour`
        counts from that day's dose, and 0 is just before it. `conc` is in mg/L. It is blank on
        placebo, and where a sample was lost.

        > The plan uses Fridericia's correction, sets values below quantification to zero, and fits
        > the usual straight-line model with an intercept for each subject's period. Can we exclude
        > an effect of 10 ms?""",
        raw,
        Number(
            "How many rows does the model use? Each is one subject's time point after baseline.",
            used,
            decimals=0,
            unit="rows",
            wrong=[
                Wrong(
                    "Below quantification taken as missing",
                    used - low_samples,
                    "The plan keeps those time points, with a concentration of zero.",
                ),
                Wrong(
                    "Lost sample taken as low",
                    used + len(lost),
                    "A blank on drug is unknown, so that time point cannot be used.",
                ),
                Wrong(
                    "Trough taken as baseline",
                    used - 3 * SUBJECTS,
                    "Hour 0 of day 7 comes after six doses. It is an outcome, and not a baseline.",
                ),
            ],
            hints=[
                "Look at the units of `rr`, and at what tells the doses and days apart.",
                "Each period has one baseline and 11 later times. Which have no concentration?",
            ],
            solution=f"""There are {used + len(lost)} time points after baseline, of which
            {len(lost)} lost their sample. RR is in seconds, and both doses are labelled "Drug".""",
            code="""
            changes = tl.qtc_changes(
                data, dose="dose", day="day", time="hour", rr_unit="s", blq="zero"
            )
            analysis = tl.concentration_qtc(changes)
            analysis.fit.n_rows""",
        ),
        Number(
            "At what concentration should the effect be judged?",
            cmax.max(),
            decimals=2,
            unit="mg/L",
            wrong=[
                Wrong("Doses pooled", pooled, "That mixes the two doses. Use the higher alone."),
                Wrong(
                    "Highest sample taken as Cmax",
                    changes["conc"].max(),
                    "That is one subject's peak. Take the geometric mean of all the subjects'.",
                ),
            ],
            hints=["Take each subject's highest concentration on the higher dose."],
            solution="It is the geometric mean of the subjects' peaks at 200 mg, on day 7.",
            code="analysis.cmax.max()",
        ),
        Number(
            "What is the upper limit of the two-sided 90% interval for the effect there?",
            effect.conf_high,
            also=[other_df.conf_high],
            decimals=1,
            unit="ms",
            wrong=[
                Wrong(
                    "Estimate judged without its interval",
                    effect.estimate,
                    "That is the estimate. The rule is about its upper limit.",
                ),
                Wrong(
                    "Doses pooled",
                    analysis.effect(conc=pooled).conf_high,
                    "That is at the Cmax of both doses together.",
                ),
                Wrong(
                    "Trough taken as baseline",
                    from_trough(changes, cmax.max()),
                    "That is day 7's rise from its trough. The baseline is on day 1.",
                ),
                *([left_out] if abs(no_periods - effect.conf_high) > 0.3 else []),
            ],
            hints=["The effect is the drug's intercept plus the slope times the concentration."],
            solution=f"""The effect is {effect.estimate:.1f} ms, with an interval from
            {effect.conf_low:.1f} to {effect.conf_high:.1f}.""",
            code="analysis.effect().conf_high",
        ),
        Decision(
            "What do you tell your colleague?",
            Option(
                "An effect of 10 ms is excluded.",
                not fails,
                "Pass claimed on too low an exposure",
                "At the higher dose's Cmax, from the first baseline, the upper limit is above 10.",
            ),
            Option(
                "An effect of 10 ms is neither excluded nor shown.",
                fails and not prolongs,
                "Clear result taken as inconclusive",
                "The whole interval lies on one side of 10 ms.",
            ),
            Option(
                "The effect is shown to be above 10 ms.",
                prolongs,
                "Not excluded read as shown",
                "That would need the *lower* limit to be above 10 ms.",
            ),
            hints=["Compare both limits with 10 ms."],
            solution=f"The interval is {effect.conf_low:.1f} to {effect.conf_high:.1f} ms.",
        ),
    )
