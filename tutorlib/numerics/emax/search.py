"""The highest peak of a likelihood with an Emax curve in it, which may have several.

1. Scan: fit the linear model at every shape of a grid.
2. Climb in all the parameters at once, from each of the best peaks that the scan shows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics.emax.problem import Problem
from tutorlib.numerics.emax.span import QUARTER_TURN, ends, folded, onto_ends
from tutorlib.numerics.emax.surface import CurvedSurface
from tutorlib.numerics.newton import ONLY, Objective, Optimum, maximise, with_secants
from tutorlib.numerics.solution import Estimates

PEAKS_PER_PARAMETER = 3
RIVAL_DROP = 3.0  # a peak of the scan this far below the best will not overtake it
LEVEL = 5e-4  # a gain in ℓ
TOLERANCE = 1e-9
REFIT_TOLERANCE = 1e-6

TrackScan = Callable[[Sequence[slice]], Iterable[slice]]


@dataclass(frozen=True, eq=False)
class CurvedSolution:
    """What a `Solution` offers, for the likelihood in (w, β, θ, log σ²)."""

    problem: Problem
    x: np.ndarray  # (1, r + k): the peak, in (w, v)
    scanned: np.ndarray  # (grid, r + k): the best v at each shape of the grid
    n_rows: int  # before any were merged

    @cached_property
    def estimate(self) -> Estimates:
        return _reported(self.problem, self.x, np.ones(1, dtype=bool))

    @property
    def w(self) -> np.ndarray:
        return self.x[:, : self.problem.span.r]

    @property
    def cells(self) -> int:
        return max(len(self.problem.log_x), self.n_rows // 4)

    @cached_property
    def peak(self) -> np.ndarray:
        return self._in_full(self.x)[0]

    @cached_property
    def height(self) -> float:
        """ℓ at the peak, less any binomial coefficients."""
        return float(self.problem.each(self.peak[None], ONLY, self.problem.held_slope)[0][0])

    @cached_property
    def _surface(self) -> CurvedSurface:
        r, sigma = self.problem.span.r, self.estimate.sigma
        widths = np.full(len(self.peak), 2 + np.linalg.norm(self.estimate.theta))
        widths[: self.estimate.beta.shape[1]] *= sigma.prod()  # which is 1 where there is none
        widths[:r] = 0.3
        ridges = self._in_full(self.scanned)
        ridges = ridges[np.isfinite(ridges).all(axis=1)]
        return CurvedSurface(
            self.problem.slope, self.peak, ridges=ridges, widths=widths, problem=self.problem
        )

    def surface(self) -> CurvedSurface:
        return self._surface

    def _in_full(self, x: np.ndarray) -> np.ndarray:
        found = self.problem.estimates(x, ONLY.repeat(len(x)))
        return np.hstack([found.beta, found.theta, 2 * np.log(found.sigma)])

    def refit(self, y: np.ndarray, *totals: np.ndarray) -> Estimates:
        """The same search, for each of the outcomes y (B, rows)."""
        problem = self.problem.with_outcomes(y, *totals)
        starts, replicates = _peaks(problem, *_scan(problem.rough(), len(y), self._start))
        return _reported(problem, *_highest(problem, starts, replicates, REFIT_TOLERANCE))

    def without(self, subject: int) -> tuple[Problem, Estimates]:
        """The other subjects, whose columns are standardised afresh, and the fit to them."""
        problem = self.problem.take(self.problem.rows.nesting.subjects.codes != subject)
        start = np.hstack([problem.span.inward(self.w, 1e-2), self._start])
        return problem, _reported(problem, *_highest(problem, start, ONLY, REFIT_TOLERANCE))

    @cached_property
    def _start(self) -> np.ndarray:
        return self.problem.start()


def solve_curve(problem: Problem, n_rows: int, track: TrackScan) -> CurvedSolution:
    scanned, values = _scan(problem, 1, problem.start(), track)
    starts, replicates = _peaks(problem, scanned, values)
    x, converged = _highest(problem, starts, replicates, TOLERANCE)
    if problem.rows_are_grouped:
        # The scan used one start and a rough rule. The model's own search now does better.
        problem, v = problem.settled(x)
        starts = np.vstack([np.hstack([x[:, : problem.span.r], v]), starts[1:]])
        x, converged = _highest(problem, starts, replicates, TOLERANCE)
        problem, x[:, problem.span.r :] = problem.settled(x)
    if not converged[0]:
        raise ConvergenceError(
            "The search did not reach the peak of the likelihood. These data may say too little "
            "for this curve: try emax() with fewer other terms, or a line."
        )
    return CurvedSolution(problem, x, scanned[0], n_rows)


def _scan(
    problem: Problem, replicates: int, start: np.ndarray, track: TrackScan = iter
) -> tuple[np.ndarray, np.ndarray]:
    """The best x (B, grid, r + k) at each shape, and its ℓ (B, grid)."""
    grid = problem.span.grid.reshape(-1, problem.span.r)
    # Either one set of outcomes at many shapes, or many sets at one shape, goes at a time.
    alone = [slice(index, index + 1) for index in range(len(grid))]
    x = np.empty((replicates, len(grid), grid.shape[1] + start.shape[1]))
    values = np.empty(x.shape[:2])
    for part in track(list(problem.chunks(len(grid))) if replicates == 1 else alone):
        which = np.arange(replicates).repeat(len(grid[part]))
        v, value = _held_climb(problem, grid[part], which, start, problem.scan_tolerance)
        x[:, part, : grid.shape[1]] = grid[part]
        x[:, part, grid.shape[1] :] = v.reshape(*values[:, part].shape, v.shape[1])
        values[:, part] = value.reshape(replicates, -1)
    return x, values


def _held_climb(
    problem: Problem, w: np.ndarray, which: np.ndarray, start: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    rows, usable = problem.held(w, which)
    objective = problem.held_objective(rows, w)
    v = np.broadcast_to(start, (len(which), start.shape[1]))
    if v.size:
        v, value = _climb(problem, objective, v, tolerance, problem.reach)[:2]
    else:
        value = objective(v, np.arange(len(v)))[0]
    return v, np.where(usable & np.isfinite(value), value, -np.inf)


@np.errstate(invalid="ignore")
def _peaks(problem: Problem, x: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points that are higher than their neighbours, best first, and whose they are."""
    values = _favouring_ends(values, x[..., : problem.span.r])
    heights = values.reshape(len(values), *problem.span.grid.shape[:2])
    padded = np.pad(heights, [(0, 0), (1, 1), (1, 1)], constant_values=-np.inf)
    around = [padded[:, 1:-1, :-2], padded[:, 1:-1, 2:], padded[:, :-2, 1:-1], padded[:, 2:, 1:-1]]
    is_peak = (heights >= np.max(around, axis=0)).reshape(values.shape)
    merit = np.where(is_peak, values, -np.inf)
    ranked = np.argsort(-merit, axis=1, kind="stable")[:, : PEAKS_PER_PARAMETER * problem.span.r]
    merit = np.take_along_axis(merit, ranked, axis=1)
    replicates, rank = np.nonzero(merit >= merit[:, :1] - RIVAL_DROP)
    chosen = replicates, ranked[replicates, rank]
    # The top of the parabola through each and its two neighbours in ED50 is nearer still.
    before, after = (each.reshape(values.shape)[chosen] - values[chosen] for each in around[:2])
    starts, spacing = x[chosen], problem.span.grid[0, 1, 0]
    inner = np.isfinite(before + after) & (before + after < 0)
    starts[inner, 0] += spacing / 2 * (before - after)[inner] / (before + after)[inner]
    return starts, replicates


def _highest(
    problem: Problem, starts: np.ndarray, replicates: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each replicate, the highest peak that its starts lead to, and whether it was reached."""
    r = problem.span.r

    def objective(x: np.ndarray, which: np.ndarray) -> Any:
        return problem.objective(x, replicates[which])

    found = _climb(problem, objective, starts, tolerance, reach=0.3)
    order = np.lexsort([-_favouring_ends(found.value, found.x[:, :r]), replicates])
    best = found.take(order[np.diff(replicates[order], prepend=-1) > 0])
    # On a long, level ridge Newton's method never arrives. It is enough that it gains no more.
    if len(late := np.flatnonzero(~best.converged & np.isfinite(best.value))):
        again = _climb(
            problem,
            lambda x, which: problem.objective(x, late[which]),
            best.x[late],
            tolerance,
            0.3,
        )
        level = again.value - best.value[late] < LEVEL
        best = best.replacing(late, again._replace(converged=again.converged | level))
    best = _with_hill_at_an_end(problem, best, tolerance) if r == 2 else best
    best.x[:, :r] = onto_ends(best.x[:, :r])
    return best.x, best.converged


def _with_hill_at_an_end(problem: Problem, best: Optimum, tolerance: float) -> Optimum:
    """Where a ridge stays level out to an end of the Hill power's range, a climb stops short."""
    hill = folded(best.x[:, 1])
    end = QUARTER_TURN * np.round(hill / QUARTER_TURN)
    near = np.flatnonzero((abs(hill - end) < QUARTER_TURN / 3) & (ends(best.x[:, :2])[:, 1] == 0))
    if not len(near):
        return best

    def held(x: np.ndarray, which: np.ndarray) -> Any:
        value, gradient, hessian = problem.objective(x, near[which])
        gradient[:, 1], hessian[:, 1], hessian[:, :, 1], hessian[:, 1, 1] = 0, 0, 0, -1
        return value, gradient, hessian

    start = best.x[near]
    start[:, 1] = end[near]
    found = _climb(problem, held, start, tolerance, reach=0.3)
    is_level = found.value > best.value[near] - LEVEL / 10
    found = found._replace(converged=found.converged | best.converged[near])
    return best.replacing(near[is_level], found.take(is_level))


def _favouring_ends(values: np.ndarray, w: np.ndarray) -> np.ndarray:
    """Of two shapes that fit alike, one at the end of its range is the plainer."""
    return values * (1 + 1e-8 * np.sign(values) * ends(w).any(axis=-1))


def _climb(
    problem: Problem, objective: Objective, start: np.ndarray, tolerance: float, reach: float
) -> Optimum:
    if not problem.has_hessian:
        rough = objective(start, np.arange(len(start)))[2]
        exact = objective
        objective = with_secants(lambda x, which: exact(x, which)[:2], rough)
    return maximise(objective, start, tolerance, most_steps=problem.most_steps, reach=reach)


def _reported(problem: Problem, x: np.ndarray, converged: np.ndarray) -> Estimates:
    found = problem.estimates(x, np.arange(len(x)))
    converged = converged & found.succeeded & np.isfinite(found.beta).all(axis=1)
    found = problem.reported(found._replace(beta=np.nan_to_num(found.beta), succeeded=converged))
    return found._replace(singular=found.singular | ends(x[:, : problem.span.r]).any(axis=1))
