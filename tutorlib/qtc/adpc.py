"""The samples in ADaM's ADPC: the drug's and a metabolite's, in plasma."""

from collections.abc import Sequence

import pandas as pd

from tutorlib.checks import one_of
from tutorlib.errors import TutorlibError
from tutorlib.qtc.adam_places import count_unflagged, first_of, words
from tutorlib.qtc.record import StudyRecord, listed
from tutorlib.qtc.treatments import as_list, labels
from tutorlib.tables.columns import column, is_missing
from tutorlib.tables.quantification import is_below_limit

IMPUTED_BELOW_LIMIT = ("HALFLLOQ", "LLOQ", "BLQ")
ABOVE_LIMIT = r"^[>≥]|ULO?Q|\bA(?:LO?Q|QL)\b|\bABOVE\b"


def samples_of(
    adpc: pd.DataFrame,
    places: pd.DataFrame,
    analyte: str | Sequence[str] | None,
    metabolite: str | None,
    record: StudyRecord,
) -> pd.DataFrame:
    specimen = words(adpc, first_of(adpc, "PCSPEC") or "PARCAT1")
    original, sample = adpc["DTYPE"] == "", [adpc["PARAMCD"], specimen, *map(places.get, places)]
    # A result below the assay's limit may be there only as imputed.
    imputed = adpc["DTYPE"].isin(IMPUTED_BELOW_LIMIT) & (places["time"] > 0)
    imputed &= ~original.groupby(sample, dropna=False).transform("any")
    results = (original | imputed) & (adpc["PARAMCD"] != "DOSE")
    wanted = results & ~specimen.str.contains("URINE")
    if specimen[wanted].str.contains("PLASMA").any():
        wanted &= specimen.str.contains("PLASMA")
    elsewhere = specimen[results & ~wanted].replace("", "unnamed")
    record.leave_out("ADPC records of other specimens", len(elsewhere), listed(elsewhere.unique()))
    present = list(adpc["PARAMCD"][wanted].unique())
    candidates = [code for code in present if code != (metabolite or "").upper()]
    if analyte is None and len(candidates) != 1:
        raise TutorlibError(
            f"ADPC has the analytes {present!r}. Name the drug's with analyte=, in a list with any "
            "positive control's, if no sample has both."
        )
    chosen = [str(code).upper() for code in as_list(analyte or candidates)]
    unused = [code for code in candidates if code not in chosen]
    record.leave_out("Analytes of ADPC left out", len(unused), listed(unused))
    count_unflagged(adpc, places, wanted & adpc["PARAMCD"].isin(chosen), "ADPC", record)
    value = column(adpc, "AVAL").astype(object)
    if reported := first_of(adpc, "AVALC", "PCSTRESC"):  # "BLQ", for qtc_changes' blq= to settle
        below = words(adpc, reported).map(is_below_limit)
        above = words(adpc, reported).str.contains(ABOVE_LIMIT)  # which qtc_changes refuses
        value = value.mask((is_missing(value) & below) | above, adpc[reported])
    places, tables = places.drop(columns="day", errors="ignore"), []
    for name, codes in {"conc": chosen, "metabolite": [metabolite] if metabolite else []}.items():
        if known := [one_of("The analyte", str(code).upper(), present) for code in codes]:
            own = wanted & adpc["PARAMCD"].isin(known)
            tables.append(places[own].assign(**{name: value[own].infer_objects()}))
    if unit := first_of(adpc, "AVALU", "PCSTRESU"):
        tables[0]["conc_unit"] = adpc[unit]
    if len(tables) == 1:
        return tables[0]
    samples = tables[0].merge(tables[1], how="outer", on=list(places))
    written = labels(adpc[unit][tables[1].index]).dropna().unique() if unit else []
    if len(written) > 1:
        raise TutorlibError(f"In ADPC, {metabolite} has more than one {unit}. Convert it to one.")
    samples.attrs["metabolite_unit"] = next(iter(written), "")
    return samples
