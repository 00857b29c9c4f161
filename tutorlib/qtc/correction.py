"""Correcting QT for heart rate, once and only once."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tutorlib.checks import finite_number, one_of
from tutorlib.errors import TutorlibError
from tutorlib.qtc.record import OCCASION

EXPONENTS = {"fridericia": 1 / 3, "bazett": 1 / 2}
MOST_NOISE = 2 / 3  # of RR's variance: to allow for more would divide by next to nothing
HALFWAY = 0.16  # between the powers of RR that QT and a QTc follow


def correct_qt(qt: np.ndarray, rr: np.ndarray, exponent: float = 1 / 3) -> np.ndarray:
    """QTc = QT / (RR / 1000) ** exponent, with QT and RR in ms."""
    return qt / (rr / 1000) ** exponent


def replicate_noise(ecgs: pd.DataFrame, name: str) -> list[float]:
    """What the scatter of replicates adds to their mean's variance in RR, and its covariance.

    QT does not follow beat-to-beat changes in RR, so these flatten its slope even after averaging.
    """
    usable = ecgs.dropna(subset=[*OCCASION, "time", name, "rr"])
    times = usable.groupby([*OCCASION, "time"], sort=False)[["rr", name]]
    if not (df := len(usable) - times.ngroups):
        return [0.0, 0.0]
    scatter = usable[["rr", name]] - times.transform("mean")
    return (scatter.mul(scatter["rr"], axis=0).sum() / df * (1 / times.size()).mean()).tolist()


def without_noise(slope: float, variance: float, noise: list[float]) -> tuple[float, float]:
    """The slope on lasting changes in RR, and the share of RR's `variance` that those are."""
    of_rr, shared = np.divide(noise, max(variance, noise[0] / MOST_NOISE))
    return float((slope - shared) / (1 - of_rr)), float(1 - of_rr)


def unshared(values: pd.DataFrame, ids: ArrayLike, times: ArrayLike) -> tuple[pd.DataFrame, int]:
    """What neither the subject nor the time of day explains, and its degrees of freedom.

    A meal raises heart rate and shortens QTc by other means, which would pass for a slope on RR.
    """
    table = pd.concat([values, pd.get_dummies(np.asarray(times)).set_axis(values.index)], axis=1)
    subjects = table.astype(float).groupby(np.asarray(ids))
    own, at = np.hsplit((table - subjects.transform("mean")).to_numpy(float), [values.shape[1]])
    by_time, _, rank, _ = np.linalg.lstsq(at, own)
    left = pd.DataFrame(own - at @ by_time, values.index, values.columns)
    return left, len(values) - subjects.ngroups - int(rank)


def power_of_rr(drug_free: pd.DataFrame, name: str) -> tuple[float, float]:
    """The slope of the log of column `name` on log RR, as `unshared`, and its standard error."""
    usable = drug_free[[*OCCASION, "time", name, "rr"]].dropna(subset=[name, "rr"])
    usable[[name, "rr"]] = np.log(usable[[name, "rr"]])
    logs = usable.groupby([*OCCASION, "time"], sort=False)[[name, "rr"]].mean()
    within, df = unshared(logs, *map(logs.index.get_level_values, ("id", "time")))
    if not (spread := (within["rr"] ** 2).sum()) > 1e-12:
        return np.nan, np.inf
    slope = float((within[name] * within["rr"]).sum() / spread)
    left = ((within[name] - slope * within["rr"]) ** 2).sum()
    slope, lasting = without_noise(slope, spread / df, replicate_noise(usable, name))
    return slope, np.sqrt(left / (df - 1) / spread) / lasting if df > 10 else np.inf


def exponent_for(correction: str | float, drug_free: pd.DataFrame, qt: str) -> tuple[float, str]:
    """The exponent of RR, and the correction's name."""
    if not isinstance(correction, str):
        if not 0 <= finite_number("correction", correction) <= 1:
            raise TutorlibError(f"The exponent must lie between 0 and 1, not {correction!r}.")
        return float(correction), "a stated power of RR"
    name = one_of("correction", correction.casefold(), [*EXPONENTS, "study"])
    if name in EXPONENTS:
        return EXPONENTS[name], f"{name.title()}'s formula"
    if not 0 < (slope := power_of_rr(drug_free, "qt")[0]) < 1:
        check_uncorrected(drug_free, qt)
        raise TutorlibError(
            "Heart rate varies too little within the subjects' drug-free ECGs to fit a correction. "
            "Use correction='fridericia'."
        )
    return slope, "a power of RR fitted to the study's drug-free ECGs"


def check_uncorrected(drug_free: pd.DataFrame, qt: str) -> None:
    """A QTc that is corrected again would hide the effect of a drug that slows the heart."""
    slope, std_error = power_of_rr(drug_free, "qt")
    flat = slope < HALFWAY / 2 and slope + 3 * std_error < 0.25
    if flat or ("qtc" in str(qt).casefold() and not slope > HALFWAY):
        raise TutorlibError(
            f"Column {qt!r} looks corrected already: without drug, it does not lengthen with RR as "
            f"QT does. Name it with qtc={qt!r} in place of qt=, so that it is not corrected twice."
        )


def check_corrected(drug_free: pd.DataFrame, qtc: str) -> None:
    """Uncorrected QT would hide the effect of a drug that speeds the heart."""
    slope, std_error = power_of_rr(drug_free, "qtc")
    if slope > 0.25 and slope - 3 * std_error > HALFWAY / 2:
        raise TutorlibError(
            f"Column {qtc!r} looks uncorrected: without drug, it follows RR to the power "
            f"{slope:.2f}. Name it with qt={qtc!r} in place of qtc=."
        )
