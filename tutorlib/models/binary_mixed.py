"""The binary mixed model: logit p_ij = x_ij′β + z_ij′b_i, with b_i ~ N(0, Ω)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tutorlib.checks import checked, switch, whole_number
from tutorlib.errors import TutorlibError
from tutorlib.formulas.design import Design
from tutorlib.formulas.points import Points, takes_predictors
from tutorlib.models.binary import BinaryModel
from tutorlib.models.mixed import MixedModel
from tutorlib.models.quadrature_rule import gauss_hermite
from tutorlib.models.random_ed50 import population_probability
from tutorlib.numerics.binary_mixed.blocks import Block, CountedRows
from tutorlib.numerics.binary_mixed.likelihood import Likelihood, subject_logliks
from tutorlib.numerics.binary_mixed.random_ed50 import RandomEd50Likelihood
from tutorlib.numerics.emax.curve import hill_power, log_odds
from tutorlib.numerics.groups import Nesting
from tutorlib.numerics.quadrature import MOST_NODES, average_probability
from tutorlib.progress_bar import with_progress
from tutorlib.results import Table

BLOCKS_WORTH_A_BAR = 40


def show_integration(blocks: list[Block], nodes: int) -> Iterable[Block]:
    if len(blocks) < BLOCKS_WORTH_A_BAR:
        return blocks
    return with_progress(blocks, f"Integrating with {nodes} nodes")


@checked
@dataclass(frozen=True, eq=False, repr=False)
class BinaryMixedModel(BinaryModel, MixedModel):
    """Given b_i, a subject's outcomes are independent, with probability F(x′β + z′b_i).

    F is the logistic curve, or the normal one for link="probit".

    >>> tl.BinaryMixedModel("y ~ x + (1 + x | id)", beta=[-2, 1.2], sd=[0.6, 0.4], corr=0.3)
    """

    link: str = "logit"

    @takes_predictors
    def typical(self, data: Any = None, **predictors: Any) -> Any:
        """The probability for a subject whose random effects are zero. It is not the average.

        >>> binary_model.typical(conc=[0, 2, 4])
        """
        points, eta = self._fixed_part(data, predictors)
        return points.shaped(self.link_functions.probability(eta))

    @takes_predictors
    def subject(self, effects: Any, data: Any = None, **predictors: Any) -> Any:
        """The probability for a subject with these random effects, or a row for each of several.

        >>> binary_model.subject([0.5], conc=[0, 2, 4])
        """
        eta = self.subject_linear_predictor(effects, data, **predictors)
        p = self.link_functions.probability(eta)
        return p if np.ndim(p) else float(p)

    @takes_predictors
    def population(self, data: Any = None, *, nodes: int | None = None, **predictors: Any) -> Any:
        """The population average of the probability: ∫ F(x′β + z′b) φ(b; 0, Ω) db.

        It averages over subjects' occasions too, if there is an inner level.

        nodes: gives the Gauss-Hermite sum with so many. Without, it is within 1e-8 of the integral.

        >>> binary_model.population(conc=[0, 2, 4])
        """
        if self.codings.formula.ed50_varies:
            points, link = Points.gather(self.codings, data, predictors), self.link_functions
            return points.shaped(
                population_probability(points, link, self.beta, self.covariance, nodes)
            )
        points, eta, sd = self._spread(data, predictors)
        return points.shaped(average_probability(self.link_functions, eta, sd, nodes))

    @takes_predictors
    def quadrature(self, data: Any = None, *, nodes: int, **predictors: Any) -> Table:
        """The working behind `population(nodes=...)` at one point, one row for each node.

        nodes: how many.

        Returns a table of `node`, `weight`, `linear_predictor`, `probability` and `contribution`.

        >>> binary_model.quadrature(nodes=5, conc=2)
        """
        if self.codings.formula.ed50_varies:
            raise TutorlibError(
                "The working is shown where subjects' log odds are normal, and with a random ED50 "
                "they are not. Use population(nodes=...) for the sum, and subject(...) for a node."
            )
        points, eta, sd = self._spread(data, predictors)
        if points.size != 1:
            raise TutorlibError(
                "The working is shown for one point. Give each predictor one value."
            )
        rule = gauss_hermite(nodes)
        at_nodes = eta + sd * rule.nodes
        p = self.link_functions.probability(at_nodes)
        return rule.table().assign(
            linear_predictor=at_nodes, probability=p, contribution=rule.weights * p
        )

    def _spread(
        self, data: Any, predictors: dict[str, Any]
    ) -> tuple[Points, np.ndarray, np.ndarray]:
        """The mean and SD of subjects' linear predictors."""
        points = Points.gather(self.codings, data, predictors)
        return points, points.fixed_part(self.beta), np.sqrt(self._random_variance(points))

    @takes_predictors
    def variance(self, data: Any = None, **predictors: Any) -> Any:
        """z′Ωz: the variance between subjects of the log odds (or probit) at x.

        >>> binary_model.variance(conc=2)
        """
        return self.random_variance(data, **predictors)

    @takes_predictors
    def odds_ratio(self, values: Any = None, /, **predictors: Any) -> float:
        """The typical subject's odds at the second of two values over the first: `x=(0, 1)`.

        >>> binary_model.odds_ratio(conc=(0, 2))
        """
        return self._fixed_odds_ratio(values, predictors)

    def conditional_likelihood(
        self, effects: Any, data: Any, trials: str | int | None = None
    ) -> float:
        """Π p^y (1 − p)^(1 − y) over one subject's rows, given that subject's random effects.

        Its occasions' own intercepts, if it has any, are averaged over.

        >>> binary_model.conditional_likelihood([0.5], responses[responses.id == 3])
        """
        rows = self._observed(data, trials, self._names_subjects(data))
        b = self._one_subjects_effects(effects, rows)
        eta = rows.with_effects(self.beta, b[:, None])
        if self.inner_sd:
            by_occasion = replace(rows, nesting=Nesting(rows.nesting.finest))
            ones, root = np.ones((len(eta), 1)), np.array([[self.inner_sd]])
            return float(np.exp(self._integrated(by_occasion, eta, ones, root, None, True)))
        return float(np.exp(self._loglik_at(eta, rows)))

    def integrated_likelihood(
        self,
        data: Any,
        trials: str | int | None = None,
        *,
        nodes: int | None = None,
        adaptive: bool = True,
    ) -> float:
        """The conditional likelihood averaged over the random effects: exp(`loglik`).

        >>> binary_model.integrated_likelihood(responses[responses.id == 3])
        """
        return float(np.exp(self.loglik(data, trials, nodes=nodes, adaptive=adaptive)))

    def loglik(
        self,
        data: Any,
        trials: str | int | None = None,
        *,
        nodes: int | None = None,
        adaptive: bool = True,
    ) -> float:
        """The log-likelihood, Σ_i log ∫ Π_j p_ij^y (1 − p_ij)^(1 − y) φ(b; 0, Ω) db.

        Data without the subject column are one subject. One adaptive node is the Laplace
        approximation.

        >>> binary_model.loglik(responses)
        """
        rows = self._observed(data, trials, self._names_subjects(data))
        nodes = None if nodes is None else whole_number("nodes", nodes, MOST_NODES)
        eta, root = rows.fixed_part(self.beta), self._whole_root
        Z = rows.Z if self.codings.formula.ed50_varies else rows.random_columns(self.beta)
        return self._integrated(rows, eta, Z, root, nodes, switch("adaptive", adaptive))

    def _integrated(
        self,
        rows: Design,
        eta: np.ndarray,
        Z: np.ndarray,
        root: np.ndarray,
        nodes: int | None,
        adaptive: bool,
    ) -> float:
        """η is the one column, and its coefficient is 1."""
        columns, varies = [eta], self.codings.formula.ed50_varies
        if varies and rows.log_exposure is not None:
            shape = self.beta[rows.X.shape[1] :]
            z = log_odds(rows.log_exposure, shape).clip(-1e4, None)
            columns += [rows.emax(self.beta), z, hill_power(shape).repeat(len(z))]
        counted = CountedRows.collapse(
            np.column_stack(columns), Z, 0 * eta, rows.y, rows.trials, rows.nesting
        )
        kind = partial(RandomEd50Likelihood, curve=counted.X[1:]) if varies else Likelihood
        own = replace(counted, X=counted.X[:1])
        rule = partial(kind, own, self.link_functions, track=show_integration)
        each = subject_logliks(rule, np.ones(1), root, nodes, adaptive)
        return float(each.sum()) + counted.merging.constant
