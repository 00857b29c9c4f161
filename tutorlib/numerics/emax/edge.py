"""How far a quantity can rise while the curve's shape is held, at many shapes at once.

The model is then linear, and the region ℓ > floor is convex. Newton's method on

    weight × quantity + log(ℓ − floor)

stays inside it, and ends within about 1 / weight of the most that the quantity can be. So the
weight is raised in stages, and a shape is dropped once it cannot catch the leader. Unlike a search
along the region's edge, this copes with the sheer wall that a placebo with no events makes.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tutorlib.numerics.emax.problem import Problem
from tutorlib.numerics.newton import ONLY, Optimum, covariance_from, maximise

Held = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # w and u to a slope in u

STAGES = 9
HEAVIER = 40  # the weight, from one stage to the next
AT_THE_EDGE = 2e-4  # in ℓ
AT_REST = 1e-4  # in the quantity
LONGEST_STEP = 5


class Reached(NamedTuple):
    x: np.ndarray  # (B, r + k), the furthest first
    value: np.ndarray  # (B,)
    doubt: np.ndarray  # (B,) how much further each might go


@dataclass(frozen=True, eq=False)
class HeldShapes:
    """Shapes w (B, r), each at its own peak in the other parameters u."""

    problem: Problem
    w: np.ndarray
    top: Optimum

    @classmethod
    def near(cls, problem: Problem, x: np.ndarray) -> HeldShapes:
        w, u = np.split(x, [problem.span.r], axis=1)
        top = maximise(lambda u, which: _held(problem, w[which], u), u, 1e-4, 30, LONGEST_STEP)
        # Newton's last step is unchecked, and along a flat direction it can hit a wall.
        u = np.where((_held(problem, w, top.x)[0] > top.value - 1e-3)[:, None], top.x, u)
        value, _, hessian = _held(problem, w, u)
        return cls(problem, w, top._replace(x=u, value=value, hessian=hessian))

    def above(self, floor: float) -> HeldShapes:
        inside = np.flatnonzero(self.top.value > floor)
        return HeldShapes(self.problem, self.w[inside], self.top.take(inside))

    def furthest(self, quantity: Held, floor: float, enough: float) -> Reached:
        """For shapes that are above the floor. It stops if the quantity passes `enough`."""
        u = self.top.x.copy()
        value, slope = quantity(self.w, u)
        variance = np.einsum("bi,bij,bj->b", slope, covariance_from(self.top.hessian), slope)
        weight = 5 / np.sqrt(np.maximum(variance, 1e-12))
        going = np.flatnonzero(slope.any(axis=1))
        most = np.where(slope.any(axis=1), np.inf, value)  # that each could yet reach

        def barrier(at: np.ndarray, which: np.ndarray) -> Any:
            own = going[which]
            loglik, gradient, hessian = _held(self.problem, self.w[own], at)
            room = loglik - floor
            # A point outside is refused for its logarithm, and may be too wild for the quantity.
            found, slope = quantity(self.w[own], np.where(room[:, None] > 0, at, u[own]))
            push = gradient / room[:, None]
            return (
                weight[own] * (found - value[own]) + np.log(room),
                weight[own, None] * slope + push,
                hessian / room[:, None, None] - push[:, :, None] * push[:, None],
            )

        for _ in range(STAGES):
            if not len(going) or value.max() > enough:
                break
            centre = maximise(barrier, u[going], 0.1, 60, LONGEST_STEP)
            room = _held(self.problem, self.w[going], centre.x)[0] - floor
            u[going[room > 0]] = centre.x[room > 0]
            before, value[going] = value[going], quantity(self.w[going], u[going])[0]
            # Some quantities, such as a variance at zero, come to rest short of the edge.
            at_rest = (room > 0) & (value[going] - before < AT_REST)
            known = going[(room > 0) & centre.converged]
            most[known] = value[known] + 2 / weight[known]
            is_done = at_rest | (room > 0) & (room < AT_THE_EDGE) | (most[going] < value.max())
            going, weight = going[~is_done], HEAVIER * weight
        order = np.argsort(-value)
        return Reached(np.hstack([self.w, u])[order], value[order], (most - value)[order])


def _held(problem: Problem, w: np.ndarray, u: np.ndarray) -> Any:
    return problem.each(np.hstack([w, u]), ONLY.repeat(len(w)), problem.held_curvature)
