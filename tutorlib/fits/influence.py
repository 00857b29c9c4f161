"""What each row adds to a logistic fit's coefficients, and each subject to a mixed fit's."""

import numpy as np
import pandas as pd

from tutorlib.checks import whole_number
from tutorlib.fits.inference import quadratic_forms
from tutorlib.fits.scaling import CurvedScaling, Scaling
from tutorlib.formulas.design import Design
from tutorlib.numerics.solution import MixedSolution
from tutorlib.progress_bar import with_progress
from tutorlib.results import Table

# Refitting every subject costs their number squared, and the more there are the less it changes.
MOST_WORK = 100_000_000
LEADERS = 20
CURVE_WORK = 10  # times that of a line


def row_influence(
    design: Design,
    scaling: Scaling,
    covariance: np.ndarray,
    weight: np.ndarray,
    pearson: np.ndarray,
) -> Table:
    """By one Newton step from the fit, given each row's information and Pearson residual."""
    X, A = scaling.fixed.columns.T, scaling.fixed.A
    leverage = weight * quadratic_forms(X, covariance)
    deleted = pearson / np.where(leverage < 1 - 1e-9, 1 - leverage, np.nan)
    shifts = X @ covariance @ A.T * (np.sqrt(weight) * deleted)[:, None]
    shifts /= np.sqrt(quadratic_forms(A, covariance))
    columns = _named(design, np.column_stack([deleted**2 * leverage / len(A), shifts]))
    index = design.data.index
    return Table(
        {"leverage": leverage, **columns}, index if index.nlevels > 1 else index.rename("row")
    )


def _named(design: Design, measures: np.ndarray) -> dict[str, np.ndarray]:
    names = ["cooks_distance", *(f"shift({term})" for term in design.codings.terms)]
    return dict(zip(names, measures.T, strict=True))


def subject_influence(
    design: Design, beta: np.ndarray, scaling: Scaling, solution: MixedSolution, refits: int | None
) -> Table:
    subjects, A = design.subjects, scaling.fixed.A
    work = solution.work * (CURVE_WORK if isinstance(scaling, CurvedScaling) else 1)
    if refits is None:
        refits = subjects.count if subjects.count * work <= MOST_WORK else LEADERS
    refits = whole_number("refits", refits, 10**9, least=0)

    def measures(pulls: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        distance = quadratic_forms(pulls, np.linalg.inv(solution.covariance)) / len(A)
        errors = np.sqrt(quadratic_forms(A, solution.covariance))
        return np.column_stack([distance, shifts / errors])

    def without(subject: int) -> tuple[np.ndarray, np.ndarray]:
        """The pull on the standardised coefficients, and the shift in the data's units."""
        if not isinstance(scaling, CurvedScaling):
            others = solution.without(subject)
            pull = np.where(others.succeeded, solution.beta - others.beta[0], np.nan)
            return pull, A @ pull
        problem, others = scaling.curve.without(subject)
        theirs = np.where(
            others.succeeded, scaling.in_data_units(problem, others.beta)[0][0], np.nan
        )
        # Emax and ED50 can move far together and change little, so go by the curves.
        gap = design.fixed_part(beta) - design.fixed_part(theirs)
        return scaling.nearest_on_tangent(gap), beta - theirs

    pulls = solution.pull_of_each_subject()
    shifts = pulls @ A.T
    # First the leader on each term, and then the rest by Cook's distance.
    sizes = np.nan_to_num(np.abs(measures(pulls, shifts)), nan=np.inf)
    ranked = np.argsort(-sizes, axis=0, kind="stable")
    chosen = pd.unique(np.concatenate([ranked[0], ranked[:, 0]]))[:refits]
    for subject in with_progress(chosen.tolist(), "Leaving out each subject"):
        pulls[subject], shifts[subject] = without(subject)

    columns = {"rows": subjects.sizes, **_named(design, measures(pulls, shifts))}
    table = Table(columns, index=design.subject_labels)
    if len(chosen) == subjects.count:
        return table
    return table.assign(refitted=np.isin(np.arange(subjects.count), chosen)).with_note(
        f"The {len(chosen):,} subjects that seemed to matter most were refitted, and the other "
        f"rows are approximate. For all, give refits={subjects.count}."
    )
