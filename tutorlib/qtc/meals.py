"""A meal shortens QTc for some hours, so a fed dose needs a placebo that was fed too."""

import pandas as pd

from tutorlib.qtc.record import listed
from tutorlib.qtc.treatments import says


def unlike_in_meals(rows: pd.DataFrame) -> tuple[list[str], str]:
    """The treatments without which no meal can hide an effect, and the doubt in words."""
    doses, placebos = (list(rows["treatment"][rows["active"] == k].unique()) for k in (1, 0))
    fed = [name for name in doses if says(name, "fed")]
    unfed = [name for name in placebos if not says(name, "fed")]
    # Where every dose is fed, a placebo that says nothing of meals was given in the same way.
    alike = fed == doses and not any(says(name, "fed|fast(ed|ing)") for name in placebos)
    if not fed or not unfed or alike:
        return [], ""
    reason = (
        f"A meal shortens QTc, and the labels give one to {listed(fed)} but not to "
        f"{listed(unfed)}. Analyse the fed periods apart, with a placebo that was fed too."
    )
    return (unfed if fed == doses else [*fed, *(set(placebos) - set(unfed))]), reason
