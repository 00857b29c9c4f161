"""The mistakes that several analyses of a QT study name, each given what it leads to."""

from tutorlib.exercises.kinds import Wrong


def arithmetic_mean(mean_peak: float) -> Wrong:
    feedback = "That is the ordinary mean of the subjects' peaks. Average their logarithms."
    return Wrong("Arithmetic mean used", mean_peak, feedback)


def bazett_used(result: float) -> Wrong:
    feedback = "That comes from Bazett's formula, and the plan names Fridericia's."
    return Wrong("Bazett's correction used for Fridericia's", result, feedback)


def estimate_for_limit(estimate: float) -> Wrong:
    feedback = "That is the estimate. The decision allows for its uncertainty."
    return Wrong("Estimate compared with 10 ms", estimate, feedback)


def limit_at_95(limit: float) -> Wrong:
    feedback = "The rule uses the top of the two-sided 90% interval."
    return Wrong("Two-sided 95% limit used", limit, feedback)
