"""A report's page: headings, text, tables and figures in one HTML file that needs nothing else."""

import base64
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.text import Text

from tutorlib.errors import ConvergenceError
from tutorlib.fits.mixed import MixedFit
from tutorlib.plots.display import PIXELS_PER_INCH, png
from tutorlib.reports.wording import for_readers, without_backticks
from tutorlib.results import Estimate, number, p_value_text
from tutorlib.templates import templates_of

GENERATOR = '<meta name="generator" content="tutorlib'


class Page:
    """Collects blocks in order. Everything given to it is escaped, so that text stays text."""

    def __init__(self, title: str) -> None:
        self.title = title
        self._blocks: list[dict[str, Any]] = []

    def _add(self, kind: str, **content: Any) -> None:
        self._blocks.append({"kind": kind, **content})

    def heading(self, text: str, status: str = "") -> None:
        self._add("heading", text=text, status=status, level=3 if status else 2)

    def paragraph(self, text: str) -> None:
        self._add("paragraph", text=for_readers(text))

    def conclusion(self, headline: str, lines: Iterable[str], status: str = "") -> None:
        self._add("conclusion", text=headline, lines=_findings(lines), status=status)

    def bullets(self, lines: Iterable[str]) -> None:
        self._add("bullets", lines=_findings(lines))

    def facts(self, facts: Mapping[str, str]) -> None:
        self._add("facts", facts={name: without_backticks(text) for name, text in facts.items()})

    def table(self, table: pd.DataFrame, caption: str, headers: Mapping[str, str]) -> None:
        """`headers` maps the columns to show to their headings; those absent are passed over."""
        shown = [name for name in headers if name in table]
        self._add(
            "table",
            caption=for_readers(caption),
            headers=[headers[name] for name in shown],
            numeric=[table[name].dtype.kind in "iuf" for name in shown],
            rows=list(zip(*([_cell(name, v) for v in table[name]] for name in shown), strict=True)),
        )

    def variation(self, fit: MixedFit, level: float) -> None:
        """A mixed fit's SDs and correlation, with their intervals if those can be found."""
        try:
            table, remark = fit.variance_components(level), "with profile-likelihood intervals"
        except ConvergenceError:
            named = list(fit.model.parameters().items())[len(fit.model.terms) :]
            table = pd.DataFrame(named, columns=["term", "estimate"])
            remark = "for which the data are too few to give intervals"
        self.table(
            table, f"SDs and correlation, {remark}.", {"term": "Term", **interval_headers(level)}
        )

    def figure(self, axes: Axes | np.ndarray, caption: str) -> None:
        fig = np.ravel(np.asarray(axes))[0].figure
        for label in fig.findobj(Text):
            label.set_text(without_backticks(label.get_text()))
        width = round(fig.get_figwidth() * PIXELS_PER_INCH)
        self._add("figure", image=base64.b64encode(png(fig)).decode(), width=width, caption=caption)

    def html(self) -> str:
        template = templates_of(__package__, "").get_template("page.html")
        return template.render(title=self.title, blocks=self._blocks, version=version("tutorlib"))


def interval_headers(level: float, estimate: str = "Estimate") -> dict[str, str]:
    """Headings for the columns of a table of estimates."""
    percent = f"{level * 100:g}%"
    return {
        "estimate": estimate,
        "std_error": "SE",
        "conf_low": f"Lower {percent}",
        "conf_high": f"Upper {percent}",
        "df": "df",
        "p_value": "p",
    }


def ed50_in_words(ed50: Estimate, unit: str) -> str:
    value = "Infinite" if np.isinf(ed50.estimate) else f"{number(ed50.estimate)} {unit}".strip()
    low, high = ("infinity" if np.isinf(x) else number(x) for x in (ed50.conf_low, ed50.conf_high))
    interval = f"{ed50.confidence_level * 100:g}% profile-likelihood interval"
    return f"{value}, with a {interval} from {low} to {high}."


def _findings(lines: Iterable[str]) -> list[str]:
    return list(filter(None, map(for_readers, lines)))


def _cell(name: str, value: Any) -> str:
    if name == "term":
        return without_backticks(value)
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.isna(value):
        return "–"
    if name == "p_value":
        return p_value_text(value)
    if name == "df":
        return f"{value:.1f}"
    if name in ("time", "conc_peak", "effect_peak", "delay"):
        return f"{value:g}"
    return number(value) if isinstance(value, float) else str(value)
