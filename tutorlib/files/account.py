"""The account of a reading: what became of each line of the file, and what deserves a look."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

MOST_RANGES_SHOWN = 6


@dataclass
class Account:
    """`lines` maps each reason to its line numbers. `cautions` are notes to show unasked.

    set_aside: the reasons whose rows may hold data, unlike a title or a total.
    """

    lines: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    set_aside: set[str] = field(default_factory=set)

    def record(self, reason: str, lines: ArrayLike) -> None:
        if np.size(lines):
            known = self.lines.get(reason)
            self.lines[reason] = np.asarray(lines) if known is None else np.union1d(known, lines)

    def sentences(self) -> list[str]:
        left_out = self.left_out(self.lines.keys() - {"header", "data", "empty"})
        return [*left_out, *self.notes, *self.cautions]

    def left_out(self, reasons: set[str]) -> list[str]:
        return [
            f"Rows left out ({reason}): {len(lines):,}, on {on_lines(lines)}."
            for reason, lines in self.lines.items()
            if reason in reasons
        ]

    def by_reason(self) -> dict[str, str]:
        """Ranges as text, since pandas copies a table's attrs at every step."""
        in_order = sorted(self.lines.items(), key=lambda item: item[1][0])
        return {reason: ", ".join(_ranges(lines)) for reason, lines in in_order}


def on_lines(lines: ArrayLike) -> str:
    """Such as "line 7", or "lines 7, 12-15"."""
    ranges = _ranges(np.ravel(np.asarray(lines)), MOST_RANGES_SHOWN + 1)
    more = " and others" if len(ranges) > MOST_RANGES_SHOWN else ""
    return f"line{'s' * (np.size(lines) > 1)} {', '.join(ranges[:MOST_RANGES_SHOWN])}{more}"


def _ranges(lines: np.ndarray, most: int | None = None) -> list[str]:
    gap = np.diff(lines) != 1
    firsts, lasts = (
        lines[ends][:most].tolist() for ends in (np.append(True, gap), np.append(gap, True))
    )
    return [f"{a}-{b}" if b > a else str(a) for a, b in zip(firsts, lasts, strict=True)]
