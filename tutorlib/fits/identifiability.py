"""Refusing the designs that cannot show the random effects that a formula asks for."""

import numpy as np

from tutorlib.errors import TutorlibError
from tutorlib.formulas.coding import RandomCoding
from tutorlib.formulas.design import Design
from tutorlib.formulas.factors import INTERCEPT
from tutorlib.formulas.random_terms import group_name
from tutorlib.numerics.binary_mixed.blocks import CountedRows
from tutorlib.numerics.emax.curve import LOG_OF_ZERO
from tutorlib.numerics.groups import Groups
from tutorlib.numerics.least_squares import EXACT_FIT
from tutorlib.numerics.linear_mixed.rows import MeasuredRows
from tutorlib.numerics.random_structure import RandomStructure
from tutorlib.numerics.standardise import standardise


def check_exposures(design: Design) -> None:
    """That there are enough different ones for a curve."""
    codings = design.codings
    assert codings.formula.curve is not None and design.log_exposure is not None
    r = len(codings.terms) - len(codings.bent)
    name, distinct = codings.exposure.text, np.unique(design.log_exposure)
    needed = 1 + r + (INTERCEPT in codings.terms)
    if len(distinct) < needed or np.count_nonzero(distinct > LOG_OF_ZERO) < 1 + r:
        raise TutorlibError(
            f"{codings.formula.curve.text} needs at least {2 + r} different values of {name}, "
            f"of which one may be zero, but these rows have {len(distinct)}. Use a line, or "
            f"compare the groups with C({name})."
        )


def check_bend(design: Design, shape: np.ndarray) -> None:
    """That the other terms leave something of this shape to estimate."""
    codings, name = design.codings, design.codings.exposure.text
    assert codings.formula.curve is not None
    try:
        standardise(design.gradient(design.some_beta(shape)), codings.terms)
    except TutorlibError:
        raise TutorlibError(
            f"The shape of {codings.formula.curve.text} cannot be estimated: the other terms "
            f"already account for how the outcome differs between the values of {name}. Take out "
            "the term that goes with it, or add other values."
        ) from None


def check_groups(design: Design, coding: RandomCoding, X: np.ndarray) -> None:
    """What either kind of outcome needs. X (p, n) is standardised."""
    subjects, occasions = design.subjects, design.nesting.occasions
    group, inner = group_name(coding.formula.group), group_name(coding.formula.inner)
    if subjects.count < 2:
        raise TutorlibError(
            f"Random effects need at least two subjects, but {group!r} has one value."
        )
    if subjects.count == design.trials.sum():
        raise TutorlibError(
            f"Each value of {group!r} has a single observation, so differences between "
            "subjects cannot be told from noise. Fit the model without the random term."
        )
    if occasions and occasions.count == design.trials.sum():
        raise TutorlibError(
            f"Each value of {inner!r} has a single observation, so differences between them "
            f"cannot be told from noise. Leave out that level, and keep the term for {group}."
        )
    if occasions and occasions.count == subjects.count and INTERCEPT in coding.names:
        raise TutorlibError(
            f"Each {group!r} has only one value of {inner!r}, so the two levels cannot be told "
            f"apart. Leave out that level, and keep the term for {group}."
        )
    for name, slope in zip(coding.names, design.Z.T, strict=True):
        is_slope = INTERCEPT in coding.names and name != INTERCEPT
        if is_slope and np.array_equal(slope, slope[subjects.example_rows][subjects.codes]):
            raise TutorlibError(
                f"{name!r} never changes within a subject, so no subject shows a slope of its "
                f"own. Take it out of the random term, as in (1 | {group})."
            )
    effects = [(group, subjects, z) for z in design.Z.T]
    effects += [(inner, occasions, np.ones(len(design.y)))] if occasions else []
    for name, groups, z in effects:
        # X can span each group's column only if it has as many columns itself.
        if len(X) >= groups.count and np.sum(groups.sum(X * z) ** 2) > (1 - 1e-9) * len(z) * (
            z @ z
        ):
            raise TutorlibError(
                f"The random term of {coding.formula.text!r} is not identifiable: the fixed "
                f"effects already account for how the values of {name!r} differ. Make it a fixed "
                "effect or a random one, not both."
            )


def checked_measurements(
    design: Design, X: np.ndarray, Z: np.ndarray, structure: RandomStructure
) -> MeasuredRows:
    """The rows of a linear mixed model, with standardised X and Z, if they can show every SD."""
    rows = MeasuredRows(X, Z, (design.y - design.offset)[None], design.nesting, structure)
    formula, summaries, unweighted = design.codings.formula, rows.summaries, rows.unweighted
    (squares,), df = summaries.within_residual
    if df <= 0:
        raise TutorlibError(
            f"The random term of {formula.text!r} is not identifiable: with {len(design.y):,} rows "
            f"from {design.subjects.count:,} subjects, each subject's own effects fit its rows "
            "exactly, and leave nothing to estimate the residual SD from. Use a simpler random "
            "term, or more rows for each subject."
        )
    if squares <= 1e-12 * unweighted.rss[0] + EXACT_FIT * (design.y @ design.y):
        raise TutorlibError(
            f"Each subject's values of {formula.outcome_name!r} are fitted exactly, so the "
            "residual SD is zero and the likelihood has no peak."
        )
    information = np.linalg.eigvalsh(unweighted.expected_information()[0][0])
    if information[0] < 1e-13 * np.sum(unweighted.K**2):
        raise TutorlibError(
            f"The random term of {formula.text!r} is not identifiable: two of its effects describe "
            "the same thing, or the fixed effects leave too little of one. Use a simpler random "
            "term, or add subjects."
        )
    return rows


def check_binary(design: Design, rows: CountedRows, structure: RandomStructure) -> None:
    formula, nesting = design.codings.formula, rows.nesting
    group, inner = group_name(formula.group), group_name(formula.inner)
    if (design.Z == 1).all(axis=0).any() and _never_both(rows, nesting.subjects):
        raise TutorlibError(
            "No subject has both outcomes, so the SD between subjects has no finite estimate. "
            f"Reduce the data to one outcome for each {group!r}, and use fit_logistic."
        )
    if nesting.occasions and _never_both(rows, nesting.occasions):
        raise TutorlibError(
            f"No value of {inner!r} has both outcomes, so the SD between them has no finite "
            "estimate. Reduce the data to one outcome for each, and leave out that level."
        )
    # A binary outcome has no variance of its own to show Ω: only pairs of outcomes do, through
    # z′Ωz*. So those products must span every parameter of Ω.
    pairs = _pairs_within(nesting.finest, rows.Z, rows.trials)
    if nesting.occasions:  # pairs from different occasions share only the subject's effects
        own = np.vstack([0 * rows.Z[:1], rows.Z[1:]])
        pairs += _pairs_within(nesting.subjects, own, rows.trials)
        pairs -= _pairs_within(nesting.occasions, own, rows.trials)
    spanned = (pairs.ravel() @ structure.trace_weights).reshape(-1, len(structure.basis))
    information = np.linalg.eigvalsh(spanned)
    if information[0] < 1e-12 * information[-1]:
        simpler = " + ".join(f"(1 | {each})" for each in (group, inner) if each)
        raise TutorlibError(
            f"The random term of {formula.text!r} is not identifiable: subjects have too few "
            f"outcomes, at too few values of the predictor. Use {simpler}."
        )


def _never_both(rows: CountedRows, groups: Groups) -> bool:
    events, totals = groups.sum(rows.y[0]), groups.sum(rows.trials)
    return bool(((events == 0) | (events == totals)).all())


def _pairs_within(groups: Groups, Z: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Σ (z z′) ⊗ (z* z*′) over the pairs of different outcomes that share a group."""
    squares = (Z[:, None] * Z).reshape(len(Z) ** 2, -1)
    by_group = groups.sum(squares * trials)
    return by_group @ by_group.T - (squares * trials) @ squares.T
