"""The logit and probit links, and the binomial log-likelihood on each.

With p = F(η), a row with y events in n trials contributes ℓ = y log F(η) + (n − y) log F(−η),
since both links are symmetric.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tutorlib.checks import as_array, checked, one_of
from tutorlib.errors import TutorlibError

LOG_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
LARGEST_EXPONENT = 700.0


@checked
def expit(log_odds: Any) -> Any:
    """The probability with these log odds: 1 / (1 + exp(−log_odds)).

    log_odds: a number, or an array or Series of them.

    Returns a probability for each.

    >>> tl.expit([-2, 0, 2])
    """
    return _plain(special.expit(_numeric("log_odds", log_odds)))


@checked
def logit(probability: Any) -> Any:
    """The log odds of a probability: log(p / (1 − p)).

    probability: a number from 0 to 1, or an array or Series of them.

    Returns the log odds of each.

    >>> tl.logit(0.8)
    """
    values = np.asarray(_numeric("probability", probability))
    if ((values < 0) | (values > 1)).any():
        raise TutorlibError(
            f"A probability lies between 0 and 1, but got {probability!r}. "
            "Divide a percentage by 100."
        )
    return _plain(special.logit(probability))


def _numeric(name: str, values: Any) -> Any:
    if as_array(name, values).dtype.kind not in "biuf":
        raise TutorlibError(f"{name} must be a number, or an array of numbers.")
    return values


def _plain(values: Any) -> Any:
    return float(values) if np.ndim(values) == 0 else values


class RowTerms(NamedTuple):
    """ℓ and its derivatives in η for each row. Only the first two are always computed."""

    score: np.ndarray  # ℓ′
    weight: np.ndarray  # −ℓ″
    loglik: Any = None
    weight_slope: Any = None  # −ℓ‴


def _logit_terms(
    eta: np.ndarray, y: np.ndarray, n: Any, loglik: bool = False, slope: bool = False
) -> RowTerms:
    # Every fit spends most of its time here, so arrays are reused in place.
    odds = eta.clip(-np.inf, LARGEST_EXPONENT)  # quicker than `minimum`
    np.exp(odds, out=odds)
    inverse_q = odds + 1
    p = np.divide(odds, inverse_q, out=odds)
    expected = n * p
    weight = expected / inverse_q
    score = np.subtract(y, expected, out=expected)
    value = None
    if loglik:
        minus_log_q = np.maximum(np.log(inverse_q, out=inverse_q), eta, out=inverse_q)
        minus_log_q *= n
        value = y * eta
        value -= minus_log_q
    return RowTerms(score, weight, value, weight * (1 - 2 * p) if slope else None)


def _probit_terms(
    eta: np.ndarray, y: np.ndarray, n: Any, loglik: bool = False, slope: bool = False
) -> RowTerms:
    # By symmetry, work at |η|, where one call gives both tails without underflow.
    size, positive = np.abs(eta), eta >= 0
    likely = np.where(positive, y, n - y)
    unlikely = n - likely
    mills = np.sqrt(np.pi / 2) * special.erfcx(size * np.sqrt(0.5))  # Φ(−|η|) / φ(η)
    log_density = -0.5 * size * size - LOG_ROOT_TWO_PI
    density = np.exp(log_density)
    large_tail = 1 - density * mills
    up, down = density / large_tail, 1 / mills
    up_weight, down_weight = up * (size + up), down * (down - size)
    sign = 2.0 * positive - 1
    value = weight_slope = None
    if loglik:
        value = likely * np.log(large_tail) + unlikely * (log_density - np.log(down))
    if slope:
        weight_slope = sign * (
            likely * (up - up_weight * (size + 2 * up))
            - unlikely * (down - down_weight * (2 * down - size))
        )
    score = sign * (likely * up - unlikely * down)
    return RowTerms(score, likely * up_weight + unlikely * down_weight, value, weight_slope)


@np.errstate(over="ignore")
def logistic_function(eta: Any) -> np.ndarray:
    return 1 / (1 + np.exp(-eta))  # several times quicker than SciPy's


def _logit_density(eta: np.ndarray) -> np.ndarray:
    tail = np.exp(-np.abs(eta))
    return tail / (1 + tail) ** 2


def _normal_density(eta: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * eta**2 - LOG_ROOT_TWO_PI)


def _probit_log_odds_slope(eta: np.ndarray) -> np.ndarray:
    log_variance = special.log_ndtr(eta) + special.log_ndtr(-eta)
    return np.exp(-0.5 * eta**2 - LOG_ROOT_TWO_PI - log_variance)


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    probability: Callable[[Any], np.ndarray]  # F
    log_probability: Callable[[Any], np.ndarray]  # log F
    quantile: Callable[[Any], np.ndarray]  # F⁻¹
    density: Callable[[Any], np.ndarray]  # F′
    log_odds_slope: Callable[[Any], Any]  # F′ / (F (1 − F))
    terms: Callable[..., RowTerms]

    def __reduce__(self) -> tuple[Any, ...]:
        return link_named, (self.name,)

    def log_odds(self, eta: np.ndarray) -> np.ndarray:
        return self.log_probability(eta) - self.log_probability(-eta)

    def information(self, eta: np.ndarray) -> np.ndarray:
        """The expected information about η in one trial."""
        return self.density(eta) * self.log_odds_slope(eta)

    def expected_weight(
        self, eta: np.ndarray, n: np.ndarray, rows: RowTerms
    ) -> tuple[np.ndarray, np.ndarray]:
        """The expected information in each row, and its derivative in η."""
        if self.name == "logit":  # the outcome does not enter ℓ″
            return rows.weight, rows.weight_slope
        weight = n * self.information(eta)
        log_slope = self.log_odds_slope(eta) * (2 * self.probability(eta) - 1) - 2 * eta
        return weight, weight * log_slope


LOGIT = Link(
    "logit",
    logistic_function,
    special.log_expit,
    special.logit,
    _logit_density,
    lambda eta: 1.0,
    _logit_terms,
)
PROBIT = Link(
    "probit",
    special.ndtr,
    special.log_ndtr,
    special.ndtri,
    _normal_density,
    _probit_log_odds_slope,
    _probit_terms,
)
LINKS = {link.name: link for link in (LOGIT, PROBIT)}


def link_named(name: str) -> Link:
    return LINKS[one_of("link", name, LINKS)]


def log_binomial_coefficient(y: np.ndarray, n: np.ndarray) -> float:
    """Σ log C(n, y): the part of the log-likelihood that no parameter changes."""
    if n.max() <= 1:
        return 0.0
    return float(
        np.sum(special.gammaln(n + 1) - special.gammaln(y + 1) - special.gammaln(n - y + 1))
    )
