"""Concentrations at repeated ECGs, to simulate QTc changes from."""

import numpy as np
import pandas as pd

from tutorlib.checks import MOST_ROWS, finite_number, finite_numbers, whole_number
from tutorlib.errors import TutorlibError
from tutorlib.tables.schedule import schedule
from tutorlib.tables.within_between import within_between


def ecg_schedule(
    subjects: int,
    ecgs: int,
    *,
    means: tuple[float, float] = (10, 30),
    swing: float = 0.4,
    reference: float = 10,
) -> pd.DataFrame:
    """A design with a row for each ECG: id, conc (mg/L), and its within and between terms.

    subjects: how many.
    ecgs: how many for each subject.
    means: the first and last subject's mean concentration. The others are evenly spaced between.
    swing: each subject's concentrations run evenly from 1 - swing to 1 + swing times their mean.
    reference: the concentration from which the between term is measured.

    >>> tl.datasets.ecg_schedule(12, 4)
    """
    ends, swing = finite_numbers("means", means), finite_number("swing", swing)
    if ends.shape != (2,) or ends.min() <= 0:
        raise TutorlibError("means needs two concentrations above zero, such as (10, 30).")
    if not 0 <= swing < 1:
        raise TutorlibError(
            f"swing must be at least 0 and below 1, to keep concentrations positive, not {swing:g}."
        )
    ecgs = whole_number("ecgs", ecgs, MOST_ROWS, least=2)
    design = schedule(subjects, conc=1 + swing * np.linspace(-1, 1, ecgs))
    design["conc"] *= np.linspace(ends[0], ends[1], len(design) // ecgs).repeat(ecgs)
    return within_between(design, "conc", reference=reference)
