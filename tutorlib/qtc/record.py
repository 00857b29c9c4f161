"""What was done to a study's data. It travels in a column, so no merge or filter can lose it."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import pandas as pd

from tutorlib.errors import TutorlibError

COLUMN = "record"
# An occasion is one subject's period on one treatment, with a baseline of its own.
OCCASION = ["id", "drug", "treatment", "period", "active"]
PREFIX = {"conc": "", "metabolite": "For the metabolite: "}


class Doubt(NamedTuple):
    """A reason why a treatment's exposure may be up to `factor` times its Cmax.

    has_ecgs: whether ECGs were taken at that exposure, so that they can answer the doubt.
    hidden_ms: how much of its effect may have been averaged away.
    is_subgroup: whether the factor leads to the Cmax of some of its subjects.
    """

    treatment: str
    factor: float
    reason: str
    has_ecgs: bool = True
    hidden_ms: float = 0
    is_subgroup: bool = False
    analyte: str = "conc"

    def of(self, analyte: str) -> "Doubt":
        """The same doubt, which says so if it concerns the metabolite."""
        return self._replace(reason=PREFIX[analyte] + self.reason, analyte=analyte)


def joint_factor(doubts: list[Doubt]) -> float:
    """Of one treatment's doubts.

    Only the highest subgroup counts, as several may be the same. So does only the highest analyte,
    as the metabolite is raised with the parent.
    """
    highest = max((each.factor for each in doubts if each.is_subgroup), default=1)
    return highest * max(
        math.prod(each.factor for each in doubts if each.analyte == name and not each.is_subgroup)
        for name in PREFIX
    )


@dataclass
class StudyRecord:
    correction: str = ""  # empty if the table has lost its record
    exponent: float | None = None  # of RR; None if QTc came corrected
    units: dict[str, str] = field(default_factory=dict)  # of each treatment's concentrations
    rr_noise: list[float] = field(default_factory=lambda: [0.0, 0.0])  # see replicate_noise
    unproven_change: str = ""  # a column of changes whose sign and unit nothing confirms
    unproven_baseline: str = ""  # a column of baselines, which does not say when they were taken
    unassayed_baseline: bool = False  # neither a day nor a sample shows it to be free of drug
    unproven_replicates: int = 0  # the most ECGs averaged with nothing to show that they are
    uncounted_outliers: list[list[str]] = field(default_factory=list)  # treatment and subject
    n_rows: int = 0  # as made, to notice a filter
    notes: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)

    def leave_out(self, what: str, count: int, which: str = "") -> None:
        if count:
            self.left_out.append(f"{what}: {count}{f' ({which})' if which else ''}.")

    def take_over(self, table: pd.DataFrame) -> None:
        """Add the account that a table has from its reading."""
        left_out = table.attrs.get("left_out", [])
        self.notes += [note for note in table.attrs.get("notes", ()) if note not in left_out]
        self.left_out += left_out

    def units_of(self, treatments: pd.Series) -> list[str]:
        """Treatments that have been renamed since may be in any of the table's units."""
        named = [self.units[name] for name in treatments.unique() if name in self.units]
        return sorted({*(named or self.units.values())})

    def as_column(self, n_rows: int) -> pd.Categorical:
        return pd.Categorical.from_codes(
            [0] * n_rows, [json.dumps(asdict(self) | {"n_rows": n_rows})]
        )

    @classmethod
    def of(cls, changes: pd.DataFrame) -> "StudyRecord":
        """The record of a table, which may have been put together from several."""
        if COLUMN not in changes:
            return cls()
        parts = [cls(**json.loads(text)) for text in changes[COLUMN].dropna().unique()]
        units = {listed(sorted({*part.units.values()})) or "no stated unit" for part in parts}
        for kinds in ({part.correction.rstrip(".") for part in parts}, units):
            if len(kinds) > 1:
                raise TutorlibError(
                    f"These changes were not all made in one way ({listed(sorted(kinds), '; ')}). "
                    "Join the raw tables, and call qtc_changes once."
                )
        whole = cls(parts[0].correction, parts[0].exponent) if parts else cls()
        whole.units = {name: unit for part in parts for name, unit in part.units.items()}
        for name in (
            "rr_noise",
            "unproven_change",
            "unproven_baseline",
            "unassayed_baseline",
            "unproven_replicates",
        ):
            setattr(whole, name, max(getattr(part, name) for part in (whole, *parts)))
        whole.uncounted_outliers = [pair for part in parts for pair in part.uncounted_outliers]
        whole.notes = list(dict.fromkeys(note for part in parts for note in part.notes))
        whole.left_out = [line for part in parts for line in part.left_out]
        filtered = max(sum(part.n_rows for part in parts) - len(changes), 0)
        whole.leave_out("Time points taken out after qtc_changes", filtered)
        whole.doubts = [Doubt(*doubt) for part in parts for doubt in part.doubts]
        return whole


def listed(items: Iterable[object], separator: str = ", ", most: int = 8) -> str:
    names = [f"{each:g}" if isinstance(each, float) else str(each) for each in items]
    return separator.join(names[:most] + ["..."] * (len(names) > most))


def moment(hours: float) -> str:
    """A time since the first dose, with its day if that is a later one."""
    day, clock = divmod(hours, 24)
    return f"{hours:g} h" + f" ({clock:g} h into day {day + 1:g})" * bool(day > 0 and clock)


def occasions_named(rows: pd.DataFrame) -> str:
    ids = rows.groupby("treatment", sort=False)["id"].unique()
    return "subject " + listed((f"{listed(who)} on {name}" for name, who in ids.items()), "; ")


def vouch_for(*treatments: object) -> str:
    """The option that settles a doubt about these treatments' exposure, and about no other's."""
    return f"give exposure_checked={[str(name) for name in treatments]!r}, or add to that list."


@contextmanager
def about(analyte: str) -> Iterator[None]:
    """Have a refusal say that it concerns the metabolite, if it does."""
    try:
        yield
    except TutorlibError as error:
        raise TutorlibError(f"{PREFIX[analyte]}{error}") from None
