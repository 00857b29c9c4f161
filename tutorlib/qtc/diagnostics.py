"""A fitted concentration-QTc analysis, seen from each side that tests its model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tutorlib.checks import whole_number
from tutorlib.errors import TutorlibError
from tutorlib.fits.linear_mixed import LinearMixedFit, fit_linear_mixed
from tutorlib.qtc import assumptions
from tutorlib.qtc.assumptions import Finding
from tutorlib.qtc.by_time import QtcByTime
from tutorlib.qtc.model import EffectModel, analytes
from tutorlib.qtc.outliers import outlier_finding, outliers
from tutorlib.results import Table
from tutorlib.tables.within_between import within_between

INTERVAL = ("estimate", "std_error", "conf_low", "conf_high", "df")


@dataclass(frozen=True, repr=False, eq=False)
class QtcDiagnostics:
    """The checks of a concentration-QTc model.

    by_time: the same study compared at each time, as a `QtcByTime`.
    unit: the concentration's unit.
    """

    model: EffectModel
    by_time: QtcByTime
    unit: str

    @property
    def rows(self) -> pd.DataFrame:
        """The drug's and placebo's time points."""
        return self.model.rows

    @property
    def data(self) -> pd.DataFrame:
        """Those of `rows` that were fitted."""
        return self.model.data

    @property
    def fit(self) -> LinearMixedFit:
        """The linear mixed model, as a `LinearMixedFit`."""
        return self.model.fit

    @property
    def cmax(self) -> pd.Series:
        """Each dose's geometric mean of its subjects' highest concentrations, lowest first."""
        return self.model.cmax

    @property
    def method(self) -> str:
        """How intervals are made, such as "kenward-roger"."""
        return self.model.method

    @property
    def confidence_level(self) -> float:
        """The level of each interval, which is two-sided."""
        return self.model.confidence_level

    @property
    def design(self) -> str:
        """Either "crossover" or "parallel"."""
        return self.by_time.selection.design

    @cached_property
    def paired_fit(self) -> LinearMixedFit:
        """The model of changes from which each subject's own placebo has been subtracted."""
        if not (paired := self.by_time.selection.paired):
            raise TutorlibError("Only a crossover study pairs subjects with their own placebo.")
        term, rows = self.model.term, self._corrected[self._corrected["treatment"].isin(paired)]
        return fit_linear_mixed(f"ddqtc ~ {term} + (1 + {term} | id)", rows)

    @cached_property
    def split_fit(self) -> LinearMixedFit:
        """The model with a within- and a between-subject slope. In a crossover, it is of ddqtc."""
        is_paired = self._corrected["treatment"].isin(self.by_time.selection.paired).all()
        rows = self._corrected if is_paired else self.data[self.data["active"] == 1]
        centre = rows.groupby("id")["conc"].mean().mean()
        split = within_between(rows, "conc", by="id", reference=centre)
        if is_paired:
            return fit_linear_mixed("ddqtc ~ within + between + (1 + within | id)", split)
        # Subtracting a group's mean would give everyone at a time the same error, so fit the times.
        split = split[["within", "between"]].reindex(self.data.index, fill_value=0)
        return fit_linear_mixed(
            self.model.formula("between", varying="within"), self.data.join(split)
        )

    def within_between(self, confidence_level: float = 0.95) -> Table:
        """The two slopes and their difference. The prespecified model takes them to be equal.

        Returns a table with a row for each `slope`: its `estimate`, interval and `p_value`.
        """
        weights = {"within": {"within": 1}, "between": {"between": 1}}
        weights["difference"] = {"within": 1, "between": -1}
        estimates = [
            self.split_fit.contrast(each, method=self.method, confidence_level=confidence_level)
            for each in weights.values()
        ]
        columns = {key: [getattr(e, key) for e in estimates] for key in (*INTERVAL, "p_value")}
        return Table({"slope": list(weights), **columns})

    def time_course(self) -> Table:
        """By dose and time: mean concentration, and placebo-corrected QTc and heart rate.

        Returns a table of `treatment`, `time`, `n`, `conc`, and `ddqtc` and `ddhr` with limits.
        """
        return self.by_time.course.copy()

    def hysteresis(self) -> Table:
        """By dose: the hours at which concentration and effect peak, and the loop's area.

        The peaks are after the dose of the day with the highest concentration. A metabolite's
        fitted effect is taken away first, unless a lag of the parent's shows beside it.

        Returns a table of `treatment`, `conc_peak`, `effect_peak`, their `delay`,
        `times_above_5_ms`, and the `loop` with its limits.
        """
        rows, level = self.model.rows_less_metabolite, self.confidence_level
        paired = self.by_time.selection.paired
        course = assumptions.time_course(rows, paired, level)
        course = course.sort_values("treatment", key=lambda own: own.map(self.cmax), kind="stable")
        return assumptions.hysteresis(rows, course, paired, level)

    def corrections(self) -> pd.DataFrame:
        """QT on placebo under each correction, with the one in use last.

        Returns a DataFrame of `id`, `rr` and a column for each correction.
        """
        return assumptions.corrections(self.rows, self.by_time.selection.record.exponent)

    def correction_slopes(self) -> Table:
        """How QTc on placebo still depends on RR within subjects, in ms per 100 ms.

        Returns a table of `correction`, `slope`, `conf_low` and `conf_high`.
        """
        return assumptions.correction_slopes(self.corrections(), self.confidence_level)

    def observed(self) -> Table:
        """The fitted rows, with `effect`: dqtc less what the model expects on placebo.

        Returns a table like `data`.
        """
        # With a metabolite, each row is moved to the mixture for which the line is drawn.
        effect = self.model.mean_effects(self.model.mixture(self.data["conc"]))
        placebo = self.fit.model.population(self.data) - self.data["active"] * effect
        if self.design == "crossover":  # the subject's own level, which its placebo period shows
            ids = self.data["id"]
            own = self.fit.random_effects["Intercept"].loc[ids].to_numpy()
            placebo = placebo + own * ids.isin(ids[self.data["active"] == 0])
        return Table(self.data.assign(effect=self.data["dqtc"] - placebo))

    def deciles(self, n_bins: int = 10) -> Table:
        """The mean observed effect on placebo (bin 0) and in each tenth of the concentrations.

        n_bins: how many bins, in place of tenths.

        Returns a table of `bin`, `n`, `conc`, `estimate`, `conf_low` and `conf_high`.
        """
        n_bins = whole_number("n_bins", n_bins, least=1, most=1000)
        return assumptions.binned_means(self.observed(), n_bins, self.confidence_level)

    def residuals(self) -> Table:
        """The fitted rows, with their fitted values and their residuals in SDs.

        Returns a table like `data`, with `fitted` and `residual`.
        """
        fitted = np.asarray(self.fit.fitted)
        residual = (self.data["dqtc"] - fitted) / self.fit.model.sigma
        return Table(self.data.assign(fitted=fitted, residual=residual))

    def outliers(self) -> Table:
        """Subjects with a QTc above 450, 480 or 500 ms, or a rise above 30 or 60 ms.

        Returns a table of counts, with a row for each treatment.
        """
        return outliers(self.rows)

    def checks(self) -> Table:
        """Each check, its status ("ok", "look" or "not checked") and what it found.

        Returns a table of `check`, `status` and `finding`.
        """
        rows = [(name, *finding) for name, finding in self.findings.items()]
        return Table(rows, columns=["check", "status", "finding"])

    @cached_property
    def _corrected(self) -> pd.DataFrame:
        return self.rows.dropna(subset=["ddqtc", "conc"]).reset_index(drop=True)

    @cached_property
    def findings(self) -> dict[str, Finding]:
        found = {
            "heart rate": assumptions.heart_rate_finding(self.by_time.course),
            "correction": self.by_time.masking.finding(),
            "hysteresis": assumptions.hysteresis_finding(
                self.hysteresis(), self.cmax, self.model.credits_metabolite
            ),
            "shape" if self.model.curved else "linearity": assumptions.attempt(self._shape_fits),
            "residuals": assumptions.residual_finding(self.residuals()["residual"]),
            "outliers": outlier_finding(self.rows, self.by_time.selection.record),
            "within and between": assumptions.attempt(self._slopes_agree),
        }
        if len(analytes(self.rows)) > 1:
            reason = "It applies to one analyte, and this model has two."
            found["within and between"] = Finding("not checked", reason)
        return found

    def _shape_fits(self) -> Finding:
        model = self.model
        found = assumptions.curvature_finding(model.line.bend, model.steepens, model.levels_off)
        if not model.curved or (found.status == "look" and not model.levels_off):
            return found
        return assumptions.emax_finding(model.bend)

    def _slopes_agree(self) -> Finding:
        if self.model.curved:
            return Finding("not checked", "It compares straight slopes, and this model is a curve.")
        return assumptions.slopes_finding(self.within_between(), self.unit)
