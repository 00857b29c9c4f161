"""A likelihood with an Emax curve in it.

While the curve's shape w is held, the model is linear, and its own kernel gives exact derivatives
in its other parameters v. Those in w, which has one or two entries, come from differences.

The columns are made orthonormal afresh at each w. Their coefficients then hardly move with w, even
where Emax and ED50 run off to infinity together.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from tutorlib.numerics.emax.curve import Bendable, Orthonormal, height
from tutorlib.numerics.emax.span import Span
from tutorlib.numerics.newton import ONLY, Objective, with_differences
from tutorlib.numerics.solution import Estimates

STEP = 1e-4
# The centre, each way along each axis, and each way along the diagonal.
STENCILS = {
    1: np.array([[0], [1], [-1]]),
    2: np.array([[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, -1]]),
}
CELLS_PER_CHUNK = 400_000


@dataclass(frozen=True, eq=False)
class Problem(ABC):
    """A subclass says how one of the models is fitted while w is held."""

    span: Span
    log_x: np.ndarray  # (n,)
    X: Bendable
    Z: Bendable | None  # where the curve bends no random effect, `rows` has Z already
    rows: Any  # as the model's kernel takes them, with outcomes y (replicates, n)

    rows_are_grouped: ClassVar[bool] = False
    climbs_in_all: ClassVar[bool] = True  # v leaves out no parameter
    scan_tolerance: ClassVar[float] = 1e-2
    reach: ClassVar[float] = 0.5  # of a step in v
    most_steps: ClassVar[int] = 60

    @abstractmethod
    def start(self) -> np.ndarray:
        """v (1, k), good enough for any shape."""

    @abstractmethod
    def held_objective(self, rows: Any, w: np.ndarray) -> Objective:
        """In v, for rows from `held`."""

    @abstractmethod
    def held_estimates(self, rows: Any, v: np.ndarray) -> Estimates: ...

    def held_slope(self, rows: Any, w: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ℓ and its gradient in (β, θ, log σ²), where v may have left some of them out."""
        return self.held_objective(rows, w)(x, np.arange(len(x)))[:2]

    def held_curvature(self, rows: Any, w: np.ndarray, x: np.ndarray) -> Any:
        """`held_slope`, with its Hessian."""
        if self.has_hessian and self.climbs_in_all:
            return self.held_objective(rows, w)(x, np.arange(len(x)))
        return with_differences(lambda x, _: self.held_slope(rows, w, x))(x, ONLY)

    def settled(self, x: np.ndarray) -> tuple[Self, np.ndarray]:
        """After a rough climb to x (1, r + k): the problem to finish with, and a better v."""
        return self, x[:, self.span.r :]

    def reported(self, estimates: Estimates) -> Estimates:
        """The estimates that a fit gives, from those by maximum likelihood."""
        return estimates

    @property
    def has_hessian(self) -> bool:
        """Whether the Hessian in v is good enough to climb by."""
        return True

    def rough(self) -> Self:
        """A cheaper stand-in, for a scan."""
        return self

    def with_outcomes(self, y: np.ndarray) -> Self:
        return replace(self, rows=replace(self.rows, y=y))

    def take(self, keep: np.ndarray) -> Self:
        """For a mixed model, some of the rows."""
        X, Z, rows = self.X.take(keep), self.Z and self.Z.take(keep), self.rows.take(keep)
        return replace(self, log_x=self.log_x[keep], X=X, Z=Z, rows=rows)

    def orthonormal(self, w: np.ndarray) -> tuple[Orthonormal, Orthonormal | None]:
        e = height(self.log_x, self.span.shape(w))
        return self.X.at(e), self.Z and self.Z.at(e)

    def triangles(self, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """R for X and for any bent Z, which lead back to the data's units."""
        runs = (self.orthonormal(w[part]) for part in self.chunks(len(w)))
        fixed, random = zip(*((X.R, (Z or X).R) for X, Z in runs), strict=True)
        return np.concatenate(fixed), np.concatenate(random)

    def held(self, w: np.ndarray, which: np.ndarray = ONLY) -> tuple[Any, np.ndarray]:
        """The rows of the replicates `which` at w (B or 1, r), and where their columns serve."""
        X, Z = self.orthonormal(w)
        own = 0 if len(w) == 1 else slice(None)  # one shape gives columns that all can share
        rows = replace(self._replicates(which), X=X.Q[:, own])
        if Z is None:
            return rows, X.independent
        whole = self.rows.nesting.with_inner_column(Z.Q) if len(rows.Z) > len(Z.Q) else Z.Q
        return replace(rows, Z=whole[:, own]), X.independent & Z.independent

    def _replicates(self, which: np.ndarray) -> Any:
        return replace(self.rows, y=self.rows.y[which % len(self.rows.y)])

    def chunks(self, count: int) -> Iterator[slice]:
        """Runs of replicates whose columns are few enough to hold at once."""
        size = max(CELLS_PER_CHUNK // self.X.bare.size, 1)
        return (slice(start, start + size) for start in range(0, count, size))

    def each(self, x: np.ndarray, which: np.ndarray, work: Callable[..., Any]) -> list[np.ndarray]:
        """The arrays that work(rows, w, v) gives at each x, with NaN where columns are aliased."""
        found, (w, v) = [], np.split(x, [self.span.r], axis=1)
        for part in self.chunks(len(x)):
            rows, usable = self.held(w[part], which[part])
            first, *rest = work(rows, w[part], v[part])
            first[~usable] = np.nan
            found.append([first, *rest])
        return [np.concatenate(each) for each in zip(*found, strict=True)]

    def estimates(self, x: np.ndarray, which: np.ndarray) -> Estimates:
        """At x = (w, v). Their `beta` begins with w."""
        found = Estimates(*self.each(x, which, lambda rows, _, v: self.held_estimates(rows, v)))
        return found._replace(beta=np.hstack([x[:, : self.span.r], found.beta]))

    def objective(
        self, x: np.ndarray, which: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ℓ with its gradient and Hessian in x = (w, v)."""
        r = self.span.r
        values, gradients, hessians = self._around(
            x,
            which,
            STENCILS[r],
            lambda rows, w, v: self.held_objective(rows, w)(v, np.arange(len(v))),
        )
        bends = (values[:, 1::2] + values[:, 2::2] - 2 * values[:, :1]) / STEP**2
        hessian = np.empty((*x.shape, x.shape[1]))
        hessian[:, :r, :r] = (bends[:, -1] - bends[:, :r].sum(axis=1))[:, None, None] / 2
        hessian[:, range(r), range(r)] = bends[:, :r]
        hessian[:, :r, r:] = across = _central(gradients, r)
        hessian[:, r:, :r], hessian[:, r:, r:] = across.mT, hessians[:, 0]
        return values[:, 0], np.hstack([_central(values, r), gradients[:, 0]]), hessian

    def slope(self, x: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """ℓ and its gradient in (w, β, θ, log σ²), or those that the model has."""
        r = self.span.r
        values, gradients = self._around(x, which, STENCILS[r][: 2 * r + 1], self.held_slope)
        return values[:, 0], np.hstack([_central(values, r), gradients[:, 0]])

    def _around(
        self, x: np.ndarray, which: np.ndarray, stencil: np.ndarray, work: Callable[..., Any]
    ) -> list[np.ndarray]:
        """Arrays (B, points of the stencil, ...)."""
        points = x[:, None].repeat(len(stencil), axis=1)
        points[:, :, : self.span.r] += STEP * stencil
        found = self.each(points.reshape(-1, x.shape[1]), which.repeat(len(stencil)), work)
        return [each.reshape(len(x), len(stencil), *each.shape[1:]) for each in found]


def _central(values: np.ndarray, r: int) -> np.ndarray:
    return (values[:, 1 : 2 * r : 2] - values[:, 2 : 2 * r + 1 : 2]) / (2 * STEP)
