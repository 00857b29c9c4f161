"""How an analysis did over many simulated studies: bias, coverage and power."""

import re
from dataclasses import dataclass

import numpy as np

from tutorlib.checks import checked
from tutorlib.formulas.factors import INTERCEPT
from tutorlib.results import ShownAsSummary, Summary, Table

CURVE_TERM = re.compile(r"(?:^|:)(?:sigmoid_)?emax\(|^log_ed50$")


@checked
@dataclass(frozen=True, eq=False, repr=False)
class SimulationStudy(ShownAsSummary):
    """The result of `simulation_study`.

    estimates: a table with a row for each analysis, study and term, with its estimate and interval.
    failures: a table of each `analysis` and `study` that gave no result, and the `reason`.
    truth: each term's true value.
    n_studies: how many studies were simulated.
    """

    estimates: Table
    failures: Table
    truth: dict[str, float]
    n_studies: int
    _recoded: frozenset[tuple[str, str]] = frozenset()  # (analysis, term), with no known truth

    @property
    def n_failed(self) -> int:
        """How many analyses of a study gave no result."""
        return len(self.failures)

    def tidy(self) -> Table:
        """Bias, coverage and power for each analysis and term, over the studies that it could fit.

        Power is the share of intervals that exclude zero. A name ending in `_mcse` is the Monte
        Carlo standard error of the measure that it names. Emax and ED50 have no test, and so no
        power; they have no bias either if any study estimated them as infinite.

        Returns a table of `analysis`, `term`, `truth`, `mean`, `bias`, `empirical_se`,
        `mean_std_error`, `coverage`, `power`, `n_singular` and `n_failed`.
        """
        rows = []
        for (analysis, term), each in self.estimates.groupby(["analysis", "term"], sort=False):
            n = len(each)
            truth = np.nan if (analysis, term) in self._recoded else self.truth.get(term, np.nan)
            low, high = each["conf_low"], each["conf_high"]
            has_interval = low.notna().all()
            covers = ((low <= truth) & (truth <= high)).mean()
            coverage = covers if has_interval and np.isfinite(truth) else np.nan
            is_testable = has_interval and not CURVE_TERM.search(str(term))
            power = ((low > 0) | (high < 0)).mean() if is_testable else np.nan
            # A coefficient with no standard error stands for an infinite one.
            may_be_infinite = CURVE_TERM.search(str(term)) or term == INTERCEPT
            is_finite = np.isfinite(each["std_error" if may_be_infinite else "estimate"]).all()
            mean, spread = each["estimate"].agg(["mean", "std"]) if is_finite else (np.nan, np.nan)
            rows.append(
                {
                    "analysis": analysis,
                    "term": term,
                    "truth": truth,
                    "mean": mean,
                    "bias": mean - truth,
                    "bias_mcse": spread / np.sqrt(n),
                    "empirical_se": spread,
                    "mean_std_error": each["std_error"].mean() if is_finite else np.nan,
                    "coverage": coverage,
                    "coverage_mcse": np.sqrt(coverage * (1 - coverage) / n),
                    "power": power,
                    "power_mcse": np.sqrt(power * (1 - power) / n),
                    "n_singular": int(each["singular"].sum()),
                    "n_failed": self.n_studies - n,
                }
            )
        return Table(rows)

    def summary(self) -> Summary:
        table = self.tidy()
        several = table["analysis"].nunique() > 1
        notes = []
        for name, row in table.groupby("analysis", sort=False).first().iterrows():
            if row["n_failed"] or row["n_singular"]:
                notes.append(
                    f"{f'{name}: ' if several else ''}{row['n_failed']:,} failed (left out), "
                    f"{row['n_singular']:,} singular (kept)."
                )
        if self._recoded:
            notes.append(
                "A term has no truth where the analysis has another link, scale, reference level, "
                "centre or knots than the model. Make them the same, or give truth=."
            )
        measures = ["bias", "bias_mcse", "coverage", "coverage_mcse", "power", "power_mcse"]
        shown = table[["analysis"] * several + ["term", "truth", *measures]]
        title = f"Simulation of {self.n_studies:,} studies"
        return Summary(title, (shown.with_note("mcse: Monte Carlo standard error."), *notes))
