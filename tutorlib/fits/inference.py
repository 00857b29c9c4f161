"""Estimates with their tests and intervals."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tutorlib.checks import proportion
from tutorlib.numerics.profile import Surface, linear
from tutorlib.progress_bar import with_progress
from tutorlib.results import Estimate

METHOD_NAMES = {
    "wald": "Wald",
    "profile": "profile-likelihood",
    "satterthwaite": "Satterthwaite",
    "kenward-roger": "Kenward-Roger",
}

WithGradient = tuple[np.ndarray, np.ndarray]  # (k,) values, and (k, parameters)


class Inference(NamedTuple):
    """Estimates of several linear contrasts, with a test of each against zero."""

    estimate: np.ndarray
    std_error: np.ndarray
    df: np.ndarray
    statistic: np.ndarray
    p_value: np.ndarray
    conf_low: np.ndarray
    conf_high: np.ndarray

    @classmethod
    def wald(cls, estimate: np.ndarray, variance: np.ndarray, df: Any, level: float) -> Inference:
        std_error, low, high = cls.limits(estimate, variance, df, level)
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = estimate / std_error
        normal = np.ndim(df) == 0 and np.isinf(df)
        tail = special.ndtr(-np.abs(statistic)) if normal else special.stdtr(df, -np.abs(statistic))
        df = np.broadcast_to(df, estimate.shape).astype(float)
        return cls(estimate, std_error, df, statistic, 2 * tail, low, high)

    @staticmethod
    def limits(
        estimate: np.ndarray, variance: np.ndarray, df: Any, level: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The standard error, and the two Wald limits."""
        std_error = np.sqrt(np.maximum(variance, 0))
        half = critical_value(level, df) * std_error
        return std_error, estimate - half, estimate + half

    def profiled(
        self, surface: Surface, estimates: np.ndarray, slopes: np.ndarray, offset: Any, level: float
    ) -> Inference:
        """With likelihood-ratio tests and limits, for slopes · x + offset. β begins x."""
        slopes = np.pad(slopes, [(0, 0), (0, len(surface.peak) - slopes.shape[1])])
        (low, high, drop), z = np.zeros((3, len(slopes))), critical_value(level)
        for index in with_progress(np.flatnonzero(slopes.any(axis=1)).tolist(), "Profiling"):
            low[index], high[index] = surface.limits(linear(slopes[index]), z)
            drop[index] = surface.drop_to(slopes[[index]], -estimates[[index]])
        root = np.sqrt(2 * drop)
        return self._replace(
            statistic=np.sign(estimates) * root,
            p_value=2 * special.ndtr(-root),
            conf_low=low + offset,
            conf_high=high + offset,
        )

    def first(self, label: str, level: float) -> Estimate:
        estimate, std_error, df, _, p_value, low, high = (float(each[0]) for each in self)
        return Estimate(estimate, std_error, low, high, level, df, p_value, label)


def critical_value(level: float, df: Any = np.inf) -> Any:
    upper = (1 + proportion("confidence_level", level)) / 2
    normal = np.ndim(df) == 0 and np.isinf(df)
    return special.ndtri(upper) if normal else special.stdtrit(df, upper)


def quadratic_forms(rows: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.sum(rows @ matrix * rows, axis=1)


def weighted_sums(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Exactly zero where only rounding is left, since a test would find that gap real."""
    sums = weights @ values
    return np.where(np.abs(sums) < 1e-14 * np.abs(weights) @ np.abs(values), 0, sums)
