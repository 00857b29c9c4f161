"""Maximising the binary mixed likelihood in x = (β, θ), and choosing the number of nodes."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics.binary_mixed.likelihood import Evaluation, Likelihood
from tutorlib.numerics.binary_mixed.nodes import NODE_LADDER, SETTLED
from tutorlib.numerics.binary_mixed.start import first_guess
from tutorlib.numerics.columns import combined
from tutorlib.numerics.newton import (
    ONLY,
    Optimum,
    keep_best,
    maximise,
    with_differences,
    with_secants,
)
from tutorlib.numerics.random_structure import ZERO_SD, RandomStructure

PILOT_NODES = NODE_LADDER[0]  # the fewest with which Louis's Hessian is a good guide
PILOT_ROWS = 2_500
PILOT_SUBJECTS = 100
NODES_HOLD_STILL = 2e-3  # below this node error, Louis's Hessian gives the standard errors
SMALL_STUDY = 40  # subjects; up to here, a doubtful optimum is checked from other starts
RIVAL_DROP = 4.0  # a peak this far below the highest is still inside a 99.5% profile interval
TOLERANCE = 1e-8
RUNAWAY = 60.0  # on the link scale, where 60 is a probability within 1e-26 of 0 or 1
MOST_CHOSEN_NODES = {1: 300, 2: 140, 3: 45, 4: 21, 5: 11}  # by the number of random effects


@dataclass(eq=False)
class Climber:
    """The likelihood under one rule, as objectives for Newton's method."""

    likelihood: Likelihood
    structure: RandomStructure
    last: tuple[np.ndarray, Evaluation] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.p = p = len(self.likelihood.rows.X)
        k, entries = self.structure.flat.shape
        self.to_x = np.eye(p + entries, p + k)  # derivatives in (β, Λ) to derivatives in x
        self.to_x[p:, p:] = self.structure.flat.T

    def with_nodes(self, nodes: int) -> Climber:
        return Climber(replace(self.likelihood, nodes=nodes), self.structure)

    def evaluate(self, x: np.ndarray, which: np.ndarray, derivatives: int) -> Evaluation:
        root = self.structure.matrix(x[:, self.p :])
        return self.likelihood(x[:, : self.p], root, which, derivatives)

    def typical_size(self, x: np.ndarray) -> np.ndarray:
        """The median over rows of |x′β| + √z′Ωz, which one far predictor value cannot sway."""
        rows = self.likelihood.rows
        some = slice(None, None, len(rows.trials) // 500 + 1)
        spread = self.structure.matrix(x[:, self.p :]) @ rows.Z[..., some].swapaxes(0, -2)
        fixed = combined(x[:, : self.p], rows.X[..., some]) + rows.offset[some]
        sizes = np.abs(fixed) + np.linalg.norm(spread, axis=1)
        return np.sort(sizes)[:, sizes.shape[1] // 2]

    def check_finite(self, optimum: Optimum) -> None:
        if self.typical_size(optimum.x)[0] > RUNAWAY:
            raise _runaway()

    def slope(self, x: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at = self.evaluate(x, which, 1)
        return at.logliks.sum(axis=1), at.scores.sum(axis=2) @ self.to_x

    def louis(self, x: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self.last is None or len(x) > 1 or not np.array_equal(x, self.last[0]):
            self.last = x.copy(), self.evaluate(x, which, 2)
        value, gradient, hessian = self.in_x(self.last[1])
        return np.where(self.typical_size(x) < 2 * RUNAWAY, value, np.nan), gradient, hessian

    def in_x(self, at: Evaluation) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        gradient = at.scores.sum(axis=2) @ self.to_x
        return at.logliks.sum(axis=1), gradient, self.to_x.T @ at.hessian @ self.to_x

    def gaps_from(self, other: Climber) -> np.ndarray:
        """Each subject's ℓ less that under another rule, at the points that they last saw.

        Those are a short step apart, over which ℓ gains the step times its mean score.
        """
        assert self.last and other.last
        (x, mine), (other_x, theirs) = self.last, other.last
        gain = self.to_x @ (x - other_x)[0] @ (mine.scores + theirs.scores)[0] / 2
        return (mine.logliks - theirs.logliks)[0] - gain

    def approach(self, start: np.ndarray, tolerance: float, hessian: np.ndarray) -> Optimum:
        """Climb cheaply. `hessian` is a rough one, for rules too small for Louis's."""
        if self.likelihood.nodes < PILOT_NODES:
            return maximise(with_secants(self.slope, hessian), start, tolerance, 60, reach=0.5)
        return maximise(self.louis, start, tolerance, most_steps=25, reach=0.5)

    def finish(self, start: np.ndarray, hessian: np.ndarray) -> Optimum:
        """Climb one fit to its optimum, and end with the full Hessian there."""
        optimum = self.approach(start, TOLERANCE, hessian)
        if optimum.converged[0] and self.last and self.last[1].node_error[0] < NODES_HOLD_STILL:
            return optimum
        self.check_finite(optimum)
        return maximise(with_differences(self.slope, 1e-4), optimum.x, TOLERANCE, 40, reach=0.5)

    def is_exact(self, x: np.ndarray, loglik: float) -> bool:
        """Whether a finer rule leaves the log-likelihood at x within 0.001."""
        rows, least = self.likelihood.rows, max(1.3 * self.likelihood.nodes, 10)
        finer = next((size for size in NODE_LADDER if size > least), NODE_LADDER[-1])
        if not rows.affords(finer):
            return True
        better = self.with_nodes(finer).evaluate(x, ONLY, 0).logliks.sum()
        return bool(abs(better + rows.merging.constant - loglik) < 0.001)

    def onto_boundary(self, optimum: Optimum) -> Optimum:
        """Zero a small eigenvalue of Λ that only quadrature error holds away from zero.

        The exact likelihood ignores its sign, but a grid does not quite, so judge by both signs.
        """
        theta = optimum.x[:, self.p :]
        sizes = np.abs(np.linalg.eigvalsh(self.structure.matrix(theta)))
        least = np.where(sizes > ZERO_SD, sizes, np.inf).min(axis=1)
        near = np.flatnonzero((least < 0.1) & optimum.converged)
        if not len(near):
            return optimum

        def scaled(factor: float) -> tuple[np.ndarray, np.ndarray]:
            def change(size: np.ndarray) -> np.ndarray:
                return np.where(np.abs(size) < 1.001 * least[near, None], factor * size, size)

            x = optimum.x[near]
            x[:, self.p :] = self.structure.map_eigenvalues(theta[near], change)
            return x, self.evaluate(x, near, 0).logliks.sum(axis=1)

        x, at_zero = scaled(0)
        moves = at_zero >= (scaled(1)[1] + scaled(-1)[1]) / 2
        moved = optimum.take(near)._replace(x=x, value=at_zero)
        return optimum.replacing(near[moves], moved.take(moves))


def highest_peak(
    wanted: Climber, rough: Optimum, beta: np.ndarray, raise_nodes: bool
) -> tuple[Optimum, Optimum, int]:
    """From a rough optimum: the highest peak, every peak reached, and the node count.

    Where the first peak is in doubt, other searches start from β (p,).
    """
    optimum, climber = _refine(wanted, rough, raise_nodes)
    reached, subjects = optimum, climber.likelihood.rows.nesting.subjects
    if len(climber.structure.doubtful(optimum, subjects.count <= SMALL_STUDY)):
        for rival in _rivals(climber, optimum, beta):
            found = climber.finish(rival.x, rival.hessian)
            optimum, reached = keep_best(optimum, ONLY, found), reached.joined(found)
    climber.check_finite(optimum)
    if not optimum.converged[0]:
        raise ConvergenceError(
            "The search did not reach the peak of the likelihood. These data may say too little "
            "about the random effects: try a random intercept alone, or leave out nodes=."
        )
    return climber.onto_boundary(optimum), reached, climber.likelihood.nodes


def pilot_fit(wanted: Climber, beta: np.ndarray) -> Optimum:
    """A rough fit with few nodes. If there are many subjects, it begins with a sample of them."""
    rows, link, structure = wanted.likelihood.rows, wanted.likelihood.link, wanted.structure
    subjects = rows.nesting.subjects
    step = min(len(rows.trials) // PILOT_ROWS, subjects.count // PILOT_SUBJECTS)
    start = first_guess(rows, link, structure, beta)

    def climb(climber: Climber, start: np.ndarray) -> Optimum:
        return maximise(climber.louis, start, tolerance=0.1, most_steps=8, reach=0.5)

    if step <= 1:
        return climb(wanted.with_nodes(PILOT_NODES), start)
    sample = rows.take(subjects.codes % step == 0)
    pilot = climb(Climber(Likelihood(sample, link, PILOT_NODES), structure), start)
    if np.linalg.eigvalsh(-pilot.hessian[0, : len(beta), : len(beta)])[0] < 1:
        # The sample missed something rare, so its β is not to be trusted.
        pilot.x[:, : len(beta)] = start[:, : len(beta)]
    if wanted.likelihood.nodes > 2 * PILOT_NODES:  # each step here saves a far dearer one
        return climb(wanted.with_nodes(PILOT_NODES), pilot.x)
    return pilot._replace(hessian=step * pilot.hessian)


def _refine(climber: Climber, rough: Optimum, raise_nodes: bool) -> tuple[Optimum, Climber]:
    """Finish with this rule, or first climb the ladder until two rules agree."""
    if not raise_nodes:
        return climber.finish(rough.x, rough.hessian), climber
    rows, change = climber.likelihood.rows, 0.0
    for nodes in NODE_LADDER[1:]:
        if nodes > MOST_CHOSEN_NODES[len(rows.Z)] or not rows.affords(nodes):
            break
        rough = climber.approach(rough.x, 1e-2, rough.hessian)
        climber.check_finite(rough)
        coarse, climber, x = climber, climber.with_nodes(nodes), rough.x
        climber.louis(x, ONLY)
        # Summing sizes, subject by subject, leaves no room for errors to cancel by luck.
        earlier, change = change, np.abs(climber.gaps_from(coarse)).sum()
        # Where the changes are falling fast, the next one can be foreseen without paying for it.
        foreseen = climber.likelihood.settles_steadily and change * change < earlier * SETTLED / 10
        if change < SETTLED or foreseen:
            optimum = climber.finish(x, rough.hessian)
            if np.abs(optimum.x - x).max() < 0.1 * (1 + np.abs(x).max()):
                return optimum, climber
            rough = optimum
    if climber.likelihood.nodes > 45:
        raise _runaway(" Or give nodes=100 to accept an approximation.")
    raise ConvergenceError(
        f"The integral over {len(rows.Z)} random effects had not settled to 0.001 at "
        f"{climber.likelihood.nodes} nodes for each, and a finer grid is too large. Use fewer "
        "random effects, or give nodes= to accept an approximation."
    )


def _rivals(climber: Climber, optimum: Optimum, beta: np.ndarray) -> list[Optimum]:
    """Other optima that a cheap rule finds from scattered starts, if they come near this one."""
    old, structure = climber.likelihood, climber.structure
    thetas = structure.other_starts()
    starts = np.vstack([optimum.x, np.column_stack([np.tile(beta, (len(thetas), 1)), thetas])])
    copies = old.rows.with_outcomes(old.rows.y.repeat(len(starts), axis=0))
    cheap = replace(old, rows=copies, nodes=min(old.nodes, PILOT_NODES), modes=None)
    scout = Climber(cheap, structure)
    tries = scout.approach(starts, 1e-3, optimum.hessian.repeat(len(starts), axis=0))
    close = np.flatnonzero(tries.converged & (tries.value > tries.value[0] - RIVAL_DROP))
    ranked = tries.take(np.append(0, close[np.argsort(-tries.value[close])]))
    others = structure.distinct(ranked.x[:, len(beta) :], 0.1)[1:]
    return [ranked.take(np.array([index])) for index in others]


def _runaway(remedy: str = "") -> ConvergenceError:
    return ConvergenceError(
        "The random-effect SDs grew too large to integrate, and may have no finite estimate. That "
        "happens when nearly every subject's outcomes are all alike, or switch just once as the "
        "predictor rises. Use a simpler random term, or more observations on each subject, and "
        "look for a predictor value far beyond the rest." + remedy
    )
