"""The binary mixed log-likelihood by adaptive Gauss-Hermite quadrature (lesson 08).

Write b = Λu with u standard normal. One subject's likelihood is

    L = (2π)^(−d/2) ∫ exp h(u) du,    h(u) = Σ_j ℓ_j(x_j′β + a_j′u) − u′u / 2,    a_j = Λ′z_j.

The rule is moved to the mode μ of h, and scaled by C, where C C′ = H⁻¹ and H = −h″(μ):

    L ≈ |C| Σ_k w_k exp(h(μ + C t_k) + t_k′t_k / 2).

This computes `textbook.adaptive_loglik`; read that first. Here, arrays take the place of its loops
over subjects and nodes, equal rows are merged, each search for a mode starts from the last, and
integrating over u in place of b lets Ω be singular. It adds derivatives, and an inner level.
An offset is a part of x′β whose coefficient is known.

Axes: p fixed effects, d random effects, K nodes, J rows, B replicates, S subjects or occasions.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tutorlib.errors import ConvergenceError
from tutorlib.numerics import stacks
from tutorlib.numerics.binary_mixed.blocks import Block, CountedRows
from tutorlib.numerics.binary_mixed.derivatives import (
    AtNodes,
    expected_curvature,
    moving_nodes,
    slopes_of_h,
)
from tutorlib.numerics.binary_mixed.modes import Mode, find_modes
from tutorlib.numerics.binary_mixed.nodes import NODE_LADDER, SETTLED, Grid
from tutorlib.numerics.links import Link, RowTerms
from tutorlib.numerics.newton import ONLY

# Given a pass's blocks and its node count, yields the blocks. A caller shows progress with one.
Track = Callable[[list[Block], int], Iterable[Block]]


def untracked(blocks: list[Block], nodes: int) -> Iterable[Block]:
    return blocks


class Evaluation(NamedTuple):
    logliks: np.ndarray  # (B, subjects)
    scores: Any = 0  # (B, p + d², subjects): in β, then in the entries of Λ by rows
    hessian: Any = 0  # (B, p + d², p + d²), with the nodes held still
    node_error: Any = 0  # (B,) near zero when holding the nodes still changes nothing


@dataclass(eq=False)
class Likelihood:
    """The log-likelihood of `rows` under one rule. It remembers the modes between calls."""

    rows: CountedRows
    link: Link
    nodes: int
    track: Track = untracked
    modes: np.ndarray | None = None  # (d, replicates, subjects or occasions)

    settles_steadily: ClassVar[bool] = True  # each finer rule cuts the error by a like factor

    def __post_init__(self) -> None:
        d, replicates = len(self.rows.Z), len(self.rows.y)
        self.rows.check_affordable(self.nodes)
        self.grid = Grid.of(self.nodes, d)
        self.blocks = self.rows.blocks(self.grid.t.shape[1] * replicates)
        if self.modes is None:
            self.modes = np.zeros((d, replicates, self.rows.nesting.finest.count))

    def __call__(
        self,
        beta: np.ndarray,
        root: np.ndarray,
        which: np.ndarray,
        derivatives: int = 0,
        adaptive: bool = True,
    ) -> Evaluation:
        """At β (B, p) and Λ (B, d, d), for the replicates `which`, up to second derivatives."""
        B, size, nesting = len(which), beta.shape[1] + root[0].size, self.rows.nesting
        logliks = np.empty((B, nesting.subjects.count))
        scores = np.empty((B, size if derivatives else 0, nesting.subjects.count))
        hessian, node_error = np.zeros((B, size, size)), np.zeros(B)
        for whole in self.track(self.blocks, self.nodes):
            block = whole.replicates(which)
            part = self._of_block(block, beta, root, which, derivatives, adaptive)
            logliks[:, block.subjects], scores[:, :, block.subjects] = part.logliks, part.scores
            hessian += part.hessian
            node_error += part.node_error / nesting.finest.count
        return Evaluation(logliks, scores, hessian, node_error)

    def _of_block(
        self,
        block: Block,
        beta: np.ndarray,
        root: np.ndarray,
        which: np.ndarray,
        derivatives: int,
        adaptive: bool,
    ) -> Evaluation:
        mode = self._centre(block, beta, root, which, adaptive)
        logliks, at = self._integrate(block, mode)
        if not derivatives:
            return Evaluation(logliks)
        # ∂ log L = E ∂h, over the posterior of u, plus what the nodes' own movement adds.
        in_parameters, in_u = slopes_of_h(block, at, root)
        score = np.einsum("pkbs,kbs->pbs", in_parameters, at.posterior)
        at_mode = self._rows_at_mode(block, mode, at)
        moving, error = moving_nodes(block, mode, at_mode, in_u * at.posterior, self.grid)
        scores = block.levels.by_subject(score + moving).swapaxes(0, 1)
        if derivatives == 1:
            return Evaluation(logliks, scores, node_error=error)
        # Louis's identity: ∂² log L = E ∂²h + Var ∂h.
        in_parameters -= score[:, None]
        hessian = expected_curvature(block, mode, at, self.grid)
        hessian += block.levels.variance(in_parameters, at.posterior, self.grid)
        return Evaluation(logliks, scores, hessian, error)

    def modes_at(self, beta: np.ndarray, root: np.ndarray) -> np.ndarray:
        """The most likely u, (d, subjects or occasions), at one β (p,) and Λ (d, d)."""
        self(beta[None], root[None], ONLY)
        assert self.modes is not None
        return self.modes[:, 0]

    def _centre(
        self, block: Block, beta: np.ndarray, root: np.ndarray, which: np.ndarray, adaptive: bool
    ) -> Mode:
        """μ and C, which for a rule that does not adapt are 0 and I."""
        assert self.modes is not None
        fixed = np.einsum("pjbs,bp->jbs", block.X, beta, order="C") + block.offset
        a = np.einsum("rjbs,brq->qjbs", block.Z, root, order="C")
        remembered = (slice(None), which[:, None], block.columns)
        start = np.ascontiguousarray(self.modes[remembered])
        if not adaptive:
            unit = stacks.plus_identity(np.zeros((len(a), *start.shape)))
            return Mode(np.zeros_like(start), unit, fixed, a)
        mode = find_modes(block, self.link, fixed, a, start)
        self.modes[remembered] = np.where(np.isnan(mode.u), 0, mode.u)
        return mode

    def _integrate(self, block: Block, mode: Mode) -> tuple[np.ndarray, AtNodes]:
        """Each subject's log L."""
        u, eta = _move_nodes(mode, self.grid)
        rows = self.link.terms(eta, block.y, block.trials, loglik=True, slope=self.nodes == 1)
        # h(u) = Σ ℓ_j − u′u / 2
        h = rows.loglik.sum(axis=1) - 0.5 * np.sum(u * block.levels.prior_pull(u), axis=0)
        logliks, posterior = block.levels.weigh(h, mode.C, self.grid)
        return logliks, AtNodes(u, rows, posterior)

    def _rows_at_mode(self, block: Block, mode: Mode, at: AtNodes) -> RowTerms:
        if self.nodes == 1:  # Laplace's one node is the mode
            return RowTerms(*(each[0] for each in at.rows))
        return self.link.terms(mode.eta, block.y, block.trials, slope=True)


def _move_nodes(mode: Mode, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """u = μ + C t, (d, K, B, S), and with it η = η(μ) + a′C t, (K, J, B, S)."""
    u = mode.u[:, None] + grid.scaled_by(mode.C)
    eta = grid.scaled_by(np.einsum("qjbs,qrbs->rjbs", mode.a, mode.C)[None])[0]
    eta += mode.eta
    return u, eta


def subject_logliks(
    under_rule: Callable[[int], Likelihood],
    beta: np.ndarray,
    root: np.ndarray,
    nodes: int | None,
    adaptive: bool,
) -> np.ndarray:
    """Each subject's log-likelihood at one β (p,) and Λ (d, d), less binomial coefficients."""

    def with_rule(size: int) -> np.ndarray:
        return under_rule(size)(beta[None], root[None], ONLY, adaptive=adaptive).logliks[0]

    if nodes is not None:
        return with_rule(nodes)
    previous = with_rule(NODE_LADDER[0])
    change = np.inf
    for size in filter(under_rule(1).rows.affords, NODE_LADDER[1:]):
        current = with_rule(size)
        change, previous = np.abs(current - previous).sum(), current
        if change < 1e-9 * len(current):
            return current
    if change < SETTLED:
        return previous
    raise ConvergenceError(
        "The integral did not settle at the largest rule, because the SDs are so large that a "
        "subject's curve is nearly a step. Give nodes= to accept an approximation."
    )
