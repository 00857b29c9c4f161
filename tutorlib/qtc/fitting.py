"""From a table of changes to a fitted concentration-QTc analysis."""

from collections.abc import Sequence

import pandas as pd

from tutorlib.checks import finite_number, one_of, proportion
from tutorlib.errors import TutorlibError
from tutorlib.qtc import exposure, units
from tutorlib.qtc.analysis import ConcentrationQtc
from tutorlib.qtc.by_time import QtcByTime, select_control, sensitivity_by_time
from tutorlib.qtc.model import SHAPES, EffectModel, analytes, has_periods, usable
from tutorlib.qtc.objections import Objections
from tutorlib.qtc.odd_samples import dipped_peaks
from tutorlib.qtc.record import about
from tutorlib.qtc.selection import Selection, Treatments, select
from tutorlib.qtc.verdict import (
    SENSITIVITY,
    THRESHOLD,
    AssaySensitivity,
    in_words,
)
from tutorlib.results import count


def concentration_qtc(
    changes: pd.DataFrame,
    drug: Treatments = None,
    *,
    unit: str = "",
    shape: str = "linear",
    period_effect: bool = True,
    random_slope: bool = True,
    positive_control: Treatments = None,
    control_times: float | Sequence[float] | None = None,
    exposure_checked: bool | Treatments = False,
    method: str = "kenward-roger",
    confidence_level: float = 0.9,
    threshold: float = THRESHOLD,
) -> ConcentrationQtc:
    """Fit the prespecified model to a table from `qtc_changes`.

    drug: the drug, or a list of the treatments that are its doses. Needed if there are several.
    unit: the concentration's unit, for labels. It converts them only if `qtc_changes` had units.
    shape: "emax" for an effect that levels off. Unless it clearly does, a pass needs the line too.
    period_effect: an intercept for each of a subject's periods, if subjects have several. False
        gives the white paper's model.
    random_slope: False gives every subject the same slope, or the same Emax.
    positive_control: its label. A pass then needs assay sensitivity too.
    control_times: test the control at these hours since the first dose, not by its concentrations.
    exposure_checked: the treatments, or True for all, whose concentrations and days of dosing are
        known to be right as they stand, although the analysis doubts them.
    method: "kenward-roger", "satterthwaite" or "wald".
    threshold: the effect to exclude, in ms.

    Returns a `ConcentrationQtc`.

    >>> tl.concentration_qtc(changes, unit="mg/L").verdict()
    """
    level = proportion("confidence_level", confidence_level)
    shape = one_of("shape", shape, SHAPES)

    def analyse(
        selection: Selection, control: AssaySensitivity | None, shape: str, unit: str
    ) -> ConcentrationQtc:
        rows, known_unit = selection.rows, selection.unit
        if unit and known_unit:
            rows[analytes(rows)] *= units.factor(known_unit, unit)
        data = usable(rows)
        doubts = selection.doubts()
        for analyte in analytes(rows):
            with about(analyte):
                doubts += exposure.doubts(rows, analyte, selection.checked)
            doubts += dipped_peaks(rows, analyte, selection.checked)
        periods = bool(period_effect) and has_periods(data)
        fitted = data.reset_index(drop=True)
        model = EffectModel(rows, fitted, random_slope, periods, method, level, shape)
        model.contrast({"active": 1})  # refuses a bad method now, not at the first question
        by_time = QtcByTime(selection, level, finite_number("threshold", threshold), control)
        unit_shown = unit or known_unit
        needs = "concentration"
        if len(analytes(rows)) > 1:
            needs += " of the drug, or none of the metabolite"
        basis = selection.basis(data, model.cmax, unit_shown, needs)
        objections = Objections(model, by_time, doubts)
        return ConcentrationQtc(model, by_time, unit_shown, objections, basis)

    selection, sensitivity = select(changes, drug, positive_control, exposure_checked), None
    if positive_control is not None:
        control = select_control(changes, positive_control, exposure_checked)
        by_time = control_times is not None or not (control.rows["conc"] > 0).any()
        selection = selection.beside(control, by_time)
        if by_time:
            sensitivity = sensitivity_by_time(control, level, control_times)
        else:
            try:
                sensitivity = _sensitivity(analyse(control, None, "linear", ""))
            except TutorlibError as error:
                raise TutorlibError(
                    f"For the positive control: {error} With control_times=, it is tested by time "
                    "and needs no concentrations."
                ) from None
    return analyse(selection, sensitivity, shape, unit)


def _sensitivity(control: ConcentrationQtc) -> AssaySensitivity:
    cmax = control.cmax.item()
    effect, rises = control.model.effect(cmax), control.slope().conf_low > 0
    interval = (effect.estimate, effect.conf_low, effect.conf_high)
    subjects = control.data["id"][control.data["active"] == 1].nunique()
    reason = (
        f"At its Cmax ({control.amount(cmax)}), in {count(subjects, 'subject')}, the "
        f"effect of {control.drug} is {in_words(*interval, control.confidence_level)}. The lower "
        f"limit must be above {SENSITIVITY:g} ms. The slope is {'' if rises else 'not '}clearly "
        "positive."
    )
    shown = bool(rises and effect.conf_low > SENSITIVITY)
    if not shown and (doubts := [each.reason for each in control.objections.doubts]):
        reason = " ".join([reason, *doubts, "With control_times=, it needs no concentrations."])
    return AssaySensitivity(shown, *interval, reason)
