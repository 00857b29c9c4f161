"""What the two models of a binary outcome share."""

from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import Seed, checked, generator, proportion
from tutorlib.errors import TutorlibError
from tutorlib.formulas.design import Design, build_design, row_totals
from tutorlib.formulas.evaluation import Evaluator
from tutorlib.formulas.outcomes import check_totals
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.formulas.terms import variables_of
from tutorlib.models.base import Model
from tutorlib.models.crossing import exposure_of_model, solved_for
from tutorlib.numerics.links import Link, link_named, log_binomial_coefficient
from tutorlib.tables.columns import as_table, has_column, numeric_column, with_columns


@checked
class BinaryModel(Model):
    link: str

    def __post_init__(self) -> None:
        super().__post_init__()
        link_named(self.link)

    @property
    def family(self) -> str:
        return self.link

    @property
    def link_functions(self) -> Link:
        return link_named(self.link)

    def simulate(
        self, design: Any, rng: Seed = None, *, trials: str | int | None = None
    ) -> pd.DataFrame:
        """A copy of `design` with a simulated outcome: 0 or 1, or a count out of `trials`.

        A fit's model writes outcomes as its data did: it remembers `event=` and `trials=`.
        A design without the fit's column of totals gets single outcomes.

        Returns a DataFrame.

        >>> model.simulate(design, rng=1)
        """
        table, draws = as_table(design), generator(rng)
        trials = self._trials_for(table, trials)
        totals, failures = self._totals(table, trials), self.codings.formula.failures
        events = self.draw_outcomes(self._draw_linear_predictor(table, draws), totals, draws)
        if failures and failures.kind == "column":
            table = with_columns(table, {failures.head: (totals - events).astype(np.int64)})
        outcome = events.astype(np.int64)
        if self.codings.classes and trials is None:
            outcome = np.array(self.codings.classes)[outcome]
        return self._with_outcome(table, outcome)

    @takes_predictors
    def exposure_for(self, probability: float, exposure: str | None = None, **others: Any) -> float:
        """The value of the predictor `exposure` at which the curve reaches `probability`.

        probability: the target, between 0 and 1.
        exposure: the predictor to solve for. It can be left out if it is the only one.
        others: a value for each other predictor.

        Returns a number, which is negative only if no other will do. In a mixed model, the curve
        is the population's.

        >>> model.exposure_for(0.5, "conc", age=60)
        """
        p = proportion("probability", probability)
        mean = getattr(self, "population" if self.is_mixed else "predict")
        wanted = f"a probability of {p:g}"
        return exposure_of_model(mean, p, wanted, *solved_for(self.predictors, exposure, others))

    def _trials_for(self, data: Any, trials: str | int | None) -> str | int | None:
        """`trials`, or else the fit's. Rows without its column of totals are single outcomes."""
        if trials is not None:
            return trials
        own = self.codings.trials
        return None if isinstance(own, str) and not has_column(as_table(data), own) else own

    def _totals(self, table: pd.DataFrame, trials: str | int | None) -> np.ndarray:
        """From `trials`, or else from the columns that cbind(events, failures) names."""
        outcome, failures = self.codings.formula.outcome, self.codings.formula.failures
        if failures is None or (failures.kind == "column" and trials is not None):
            totals = row_totals(table, trials)
        else:
            if failures.kind == "column":
                parts = [outcome, failures]
            elif failures.is_operator("-") and failures.parts[1] == outcome and trials is None:
                parts = [failures.parts[0]]
            else:
                raise TutorlibError(
                    "To simulate counts, write cbind(events, total - events) with no trials=, or "
                    "cbind(events, failures)."
                )
            if failures.kind == "column" and not has_column(table, failures.head):
                raise TutorlibError("Give each row's total with trials=.")
            evaluate = Evaluator({n: numeric_column(table, n) for n in variables_of(parts)})
            totals = sum(map(evaluate.numbers, parts), np.zeros(len(table)))
            check_totals(repr(self.formula), totals)
        if np.isnan(totals).any():
            raise TutorlibError(f"Column {trials!r} has missing values. Every row needs a total.")
        return totals

    def draw_outcomes(
        self, eta: np.ndarray, trials: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Random counts of events, at these values of the linear predictor."""
        p = self.link_functions.probability(eta)
        if (trials == 1).all() and p.all():  # what `binomial` would draw, four times as fast
            uniform = rng.random(p.shape)
            return 1.0 * np.where(p > 0.5, uniform <= p, uniform > 1 - p)
        return rng.binomial(trials.astype(np.int64), p) * 1.0

    def _fixed_odds_ratio(self, values: Any, predictors: dict[str, Any]) -> float:
        pair = Points.pair(self.codings, values, predictors, others_cancel=self.link == "logit")
        first, second = self.link_functions.log_odds(pair.fixed_part(self.beta))
        with np.errstate(over="ignore"):
            return float(np.exp(second - first))

    def _observed(self, data: Any, trials: str | int | None, by_subject: bool = True) -> Design:
        return build_design(
            self.codings.formula,
            data,
            binary=True,
            trials=self._trials_for(data, trials),
            codings=self.codings,
            by_subject=by_subject,
        )

    def _loglik_at(self, eta: np.ndarray, rows: Design) -> float:
        log_p = self.link_functions.log_probability
        kernel = rows.y @ log_p(eta) + (rows.trials - rows.y) @ log_p(-eta)
        return float(kernel) + log_binomial_coefficient(rows.y, rows.trials)
