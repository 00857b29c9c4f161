"""Is an id that appears on two treatments one person, or do the ids start again in each arm?

QTc, heart rate and exposure are personal traits. One person's periods agree in them, and two
strangers' do not. The ids are trusted if the data are much likelier for the first.
"""

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from tutorlib.errors import TutorlibError

FEWEST_IDS = 3  # with fewer there is nothing to test, and too little to fit
CONVINCING_ODDS = 20
CORRELATIONS = np.array([0.3, 0.6, 0.8, 0.9, 0.96])  # that one person's periods may have


def design_of(rows: pd.DataFrame) -> str:
    """A study is a "crossover" if most subjects on drug also take placebo, or else "parallel"."""
    active = rows["active"] == 1
    has_own = rows["id"][active].drop_duplicates().isin(rows["id"][~active])
    return "crossover" if has_own.mean() > 0.5 else "parallel"


def paired_treatments(rows: pd.DataFrame) -> list[str]:
    """Those to compare with their subjects' own placebo. A crossover may have parallel cohorts."""
    if design_of(rows) == "parallel":
        return []
    active = rows["active"] == 1
    has_own = (~active).groupby([rows["id"], rows["time"]]).transform("any")
    shares = has_own[active].groupby(rows["treatment"]).mean()
    return list(shares.index[shares > 0.5])


def less_placebo(rows: pd.DataFrame, paired: list[str]) -> np.ndarray:
    """dqtc and dhr on drug, less the subject's own on placebo or else the placebo group's mean."""
    changes, active = rows[["dqtc", "dhr"]], rows["active"] == 1
    placebo = changes.mask(active).groupby(rows["time"]).transform("mean")
    if paired:
        own = changes.mask(active).groupby([rows["id"], rows["time"]]).transform("mean")
        placebo = placebo.mask(rows["treatment"].isin(paired), own)
    return np.where(active.to_numpy()[:, None], changes.to_numpy() - placebo.to_numpy(), np.nan)


def numbered_within(groups: pd.Series, ids: pd.Series) -> pd.Series:
    """Ids such as "Cohort 2: 7", if any id is in two groups."""
    if not (groups.groupby(ids).nunique() > 1).any():
        return ids
    return groups.astype("string") + ": " + ids.astype("string")


def check_same_people(changes: pd.DataFrame, design: str | None) -> None:
    groups = changes.groupby(["id", "treatment", "occasion"])
    traits = groups[["baseline", "qtc", "hr"]].mean().assign(peak=groups["conc"].max())
    periods = traits.groupby("id").size()
    shared = periods.index[periods > 1]
    if design == "crossover" and shared.empty:
        raise TutorlibError("This is no crossover: no subject has two periods. Take out design=.")
    if design is not None or len(shared) < FEWEST_IDS:
        return
    traits["peak"] = np.log(traits["peak"].where(traits["peak"] > 0))
    baseline, qtc, *weaker = (_log_odds(values) for _, values in traits.items())
    # The first two measure one trait. The others may be no trait at all in a given study.
    evidence = sum(
        np.logaddexp(*pair) - np.log(2) for pair in [(baseline, qtc), *((0, x) for x in weaker)]
    )
    if evidence < np.log(CONVINCING_ODDS):
        raise TutorlibError(
            f"{len(shared)} ids appear in more than one period, but their QTc, heart rate and "
            "exposure do not agree well enough to show that each is one person. If each arm "
            "numbers its subjects afresh, add design='parallel'; if each cohort does, name that "
            "column with cohort=. If they are the same people, add design='crossover'."
        )


def _log_odds(trait: pd.Series) -> float:
    """For values by id and treatment, the log of the odds that one id's are correlated."""
    trait = trait.dropna()
    arm, who = (pd.factorize(trait.index.codes[level])[0] for level in (1, 0))
    values = trait.to_numpy() - (np.bincount(arm, trait) / np.bincount(arm))[arm]
    k = np.bincount(who)
    between = np.bincount(who, values) ** 2 / k
    within = max(values @ values - between.sum(), 0)
    if (k > 1).sum() < FEWEST_IDS or not within + between.sum() > 1e-12:
        return 0.0
    rho = np.r_[0, CORRELATIONS][:, None]
    squares = within / (1 - rho[:, 0]) + (between / (1 + (k - 1) * rho)).sum(axis=1)
    log_det = ((k - 1) * np.log(1 - rho) + np.log(1 + (k - 1) * rho)).sum(axis=1)
    share = 1 - (arm.max() + 1) / len(trait)  # what estimating the treatments' means leaves
    loglik = -share / 2 * (log_det + len(trait) * np.log(squares))
    return float(logsumexp(loglik[1:] - loglik[0]) - np.log(len(CORRELATIONS)))
