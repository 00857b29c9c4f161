"""Words in figures: users' own text, ratios, and legends."""

import math
from typing import Any

from matplotlib.axes import Axes

from tutorlib.results import number

LARGEST_RATIO = 1e6  # past this, a ratio's digits say only where a search stopped


def literal(text: str) -> str:
    """Text that matplotlib draws as it is written.

    Dollar signs would start mathematics, and a legend hides a label that starts with "_".
    """
    text = text.replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def ratio_with_interval(row: Any) -> str:
    """Such as "2.50 (1.20 to ∞)"."""
    estimate, low, high = map(_ratio_text, (row.estimate, row.conf_low, row.conf_high))
    return f"{estimate} ({low} to {high})"


def _ratio_text(ratio: float) -> str:
    if ratio > LARGEST_RATIO:
        return "∞" if math.isinf(ratio) else ">10⁶"
    return "<10⁻⁶" if 0 < ratio < 1 / LARGEST_RATIO else number(ratio, 3)


def legend_above(ax: Axes) -> None:
    """Put the legend above the axes, where it hides nothing, in as few rows as will fit."""
    room = 1.15 * ax.get_window_extent().width  # it may reach over the vertical axis's labels
    for columns in (4, 2, 1):
        legend = ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=columns,
            frameon=False,
            fontsize=8.5,
            borderaxespad=0,
            handlelength=1.4,
            handletextpad=0.4,
            columnspacing=1.2,
        )
        if legend.get_window_extent().width <= room:
            return
