"""Drug that is found where there should be none: before the dose, or on placebo."""

import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.qtc.record import (
    Doubt,
    StudyRecord,
    about,
    occasions_named,
)
from tutorlib.qtc.timeline import INFUSION

TRACE = 0.05  # of the drug's highest Cmax: below this, drug at baseline or on placebo is a trace
ONE_BASELINE = (
    "If later days of dosing are labelled as periods or treatments, give them the first day's "
    "label and name their column with day=, so that the one baseline comes before the first dose. "
    "If the dose rises, give all the days its highest."
)


def without_carry_over(ecgs: pd.DataFrame, rule: str, record: StudyRecord) -> pd.DataFrame:
    """Deal with drug found before the dose or on placebo, which would hide part of the effect."""
    for analyte in ecgs.columns.intersection(["conc", "metabolite"]):
        with about(analyte):
            ecgs = _without_strays(ecgs, analyte, rule, record)
    return ecgs


def _without_strays(
    ecgs: pd.DataFrame, analyte: str, rule: str, record: StudyRecord
) -> pd.DataFrame:
    on_drug, conc = (ecgs["active"] == 1) & (ecgs["stage"] == "dosed"), ecgs[analyte]
    zeroed = {analyte: conc.where(on_drug, 0)}
    # Some laboratories write half the limit of quantification wherever they find nothing.
    stray = conc.mask(on_drug) - (conc.min() if conc.min() < TRACE * conc.max() else 0)
    if not (stray > 0).any():
        return ecgs.assign(**zeroed)
    periods = (
        ecgs.assign(stray=stray.clip(lower=0), found=conc.mask(on_drug), peak=conc.where(on_drug))
        .groupby(["occasion", "id", "drug", "treatment", "active"], as_index=False)[
            ["stray", "found", "peak"]
        ]
        .max()
    )
    typical = periods.groupby(["drug", "treatment"])["peak"].median()
    top = typical[typical > 0].groupby("drug").max()
    # If all the drug is where none should be, the labels may be the wrong way round.
    scale = periods["drug"].map(top).fillna(top.min() if len(top) else conc.max())
    periods["share"] = (periods["stray"] / scale).fillna(0)
    tainted = periods["share"] > TRACE
    if tainted.any() and rule != "keep":
        found = f"{tainted.sum()} ({occasions_named(periods[tainted])})"
        on_own = periods.assign(tainted=tainted).groupby("id")[["active", "tainted"]].mean()
        repeaters = on_own["tainted"][(on_own["active"] == 1) & (periods.groupby("id").size() > 1)]
        if (repeaters > 0).sum() > max(2, len(repeaters) / 2):
            raise TutorlibError(
                f"Subjects start a second period on drug with the first one's still in them, as "
                f"if dosing had not stopped. Periods: {found}. {ONE_BASELINE}"
            )
        subjects = tainted.groupby([periods["treatment"], periods["id"]]).any()
        if (subjects.groupby("treatment").mean() > 0.5).any():
            where = "before the dose" if periods["active"][tainted].any() else "on placebo"
            raise TutorlibError(
                f"Most subjects on a treatment have drug {where}, which would hide its effect. "
                f"Periods: {found}. {ONE_BASELINE} Check placebo=, dose_day= and baseline_time= "
                f"too. {INFUSION} If the body makes this substance itself, add carry_over='keep'."
            )
        if rule == "refuse":
            raise TutorlibError(
                f"Periods with drug before the dose or on placebo, above {TRACE:.0%} of Cmax: "
                f"{found}. Check their labels and times. If it is carry-over, add "
                "carry_over='drop' to leave them out, or carry_over='keep'."
            )
        named = occasions_named(periods[tainted])
        record.leave_out("Periods left out for carry-over", tainted.sum(), named)
        ecgs, periods = (
            ecgs[~ecgs["occasion"].isin(periods["occasion"][tainted])],
            periods[~tainted],
        )
    _doubt_traces(periods, analyte, record)
    return ecgs.assign(**zeroed)


def _doubt_traces(periods: pd.DataFrame, analyte: str, record: StudyRecord) -> None:
    """The effect of whatever drug was in the baseline or the placebo has been subtracted."""
    stray, placebo = periods["stray"].fillna(0), periods["active"] == 0
    for treatment, own in periods[~placebo].groupby("treatment"):
        hidden = stray[own.index].mean() + stray[placebo].mean()
        if hidden > 0 and own["peak"].median() > 0:
            which = periods[(stray > 0) & (placebo | (periods["treatment"] == treatment))]
            reason = (
                f"Drug found before the dose or on placebo, up to "
                f"{which['found'].max():g}, was taken as zero ({occasions_named(which)})."
            )
            factor = 1 + hidden / own["peak"].median()
            record.doubts.append(Doubt(str(treatment), factor, reason).of(analyte))
