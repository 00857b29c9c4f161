"""Three models from drug development: predict, simulate, fit, check and report.

Each name loads its module on first use, so a command pays only for what it needs.
"""

from importlib import import_module
from typing import Any

_NAMES_BY_MODULE = {
    "errors": [
        "ConvergenceError",
        "DataUnavailableError",
        "SeparationError",
        "TutorlibError",
        "TutorlibWarning",
    ],
    "results": ["Estimate", "Table"],
    "numerics.links": ["expit", "logit"],
    "models.quadrature_rule": ["gauss_hermite"],
    "tables.within_between": [
        "between_slope",
        "pooled_slope",
        "subject_slopes",
        "within_between",
        "within_information",
    ],
    "tables.schedule": ["schedule"],
    "files.reading": ["read_table"],
    "models.logistic": ["LogisticModel"],
    "models.binary_mixed": ["BinaryMixedModel"],
    "models.linear": ["LinearMixedModel", "LinearModel"],
    "fits.logistic": ["LogisticFit", "fit_logistic"],
    "fits.binary_mixed": ["BinaryMixedFit", "fit_binary_mixed"],
    "fits.linear": ["LinearFit", "fit_linear"],
    "fits.linear_mixed": ["LinearMixedFit", "fit_linear_mixed"],
    "fits.calibration": ["calibration"],
    "fits.comparison": ["compare"],
    "fits.candidates": ["compare_exposures"],
    "fits.covariate_effects": ["covariate_effects"],
    "fits.predictive_check": ["predictive_check"],
    "fits.approaches": ["compare_approaches"],
    "studies.simulation": ["simulation_study"],
    "qtc.changes": ["qtc_changes"],
    "fits.exposure_groups": ["exposure_groups"],
    "qtc.fitting": ["concentration_qtc"],
    "qtc.by_time": ["qtc_by_time"],
    "qtc.adam": ["ecgs_from_adam"],
    "reports": ["report"],
    "explorers": ["explore"],
    "exercises": ["placement", "progress", "question", "review", "try_again"],
    "grading.recording": ["handout"],
}
_SUBMODULES = ["datasets", "plots", "textbook"]
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = sorted([*_HOMES, *_SUBMODULES])


def __getattr__(name: str) -> Any:
    if name in _SUBMODULES:
        found = import_module(f"{__name__}.{name}")
    elif name in _HOMES:
        found = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    else:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return __all__
