"""Refusing the formulas that would, on these rows, mean something else than they do in R."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError
from tutorlib.formulas.coding import Coding
from tutorlib.formulas.evaluation import Columns, Evaluator
from tutorlib.formulas.factors import laid_out
from tutorlib.formulas.formula import Formula
from tutorlib.formulas.syntax import Expression
from tutorlib.results import count
from tutorlib.tables.columns import column


def check_unused_gaps(formula: Formula, columns: Columns, absent: Mapping[str, np.ndarray]) -> None:
    """R keeps a row whose only gap is in the branch that ifelse() does not take."""
    sides = [formula.fixed, *(term.effects for term in formula.random)]
    parts = [*formula.outcome_parts, *(p for side in sides for p in side.factors + side.offsets)]
    if not any(each.is_choice for part in parts for each in part.walk()):
        return
    every_row = np.ones(len(next(iter(absent.values()))), dtype=bool)
    needed = {name: every_row & (name not in columns) for name in absent}
    for part in parts:
        for name, rows in _uses(part, every_row, columns, absent):
            needed[name] = needed[name] | rows
    lost = reduce(np.logical_or, (absent[name] & needed[name] for name in absent))
    for name, gaps in absent.items():
        if spared := int(np.count_nonzero(gaps & ~lost)):
            raise TutorlibError(
                f"{name!r} is missing in {count(spared, 'row')} where ifelse() does not use it. R "
                f"would keep those rows. To keep them here, give them any {name}, such as 0; or "
                "else leave them out."
            )


def _uses(
    part: Expression, rows: np.ndarray, columns: Columns, absent: Mapping[str, np.ndarray]
) -> Iterator[tuple[str, np.ndarray]]:
    """Each column in `part`, and those of these rows in which its value matters."""
    if part.kind == "column":
        yield part.head, rows
    masks = [rows] * len(part.children)
    if part.is_choice:
        named = dict(zip(["test", "yes", "no"], part.parts, strict=False)) | dict(part.options)
        known = ~reduce(np.logical_or, (absent[n] for n in named["test"].variables), rows & False)
        taken = np.full(len(rows), np.nan)
        with suppress(TutorlibError):  # the fit itself will say what is wrong with the test
            own = {name: columns[name][known] for name in named["test"].variables}
            taken[known] = Evaluator(own).numbers(named["test"]) != 0
        unused = {"test": np.nan, "yes": 0, "no": 1}
        masks = [rows & (taken != unused[role]) for role in named]
    for child, mask in zip(part.children, masks, strict=True):
        yield from _uses(child, mask, columns, absent)


def check_booleans(coding: Coding, table: pd.DataFrame, columns: Columns) -> None:
    """A boolean column is a number here and a category in R, which is the same in most terms."""
    factors = {f.part: f for product in coding.products for f, _ in product.factors}
    for part, factor in factors.items():
        is_whole = part.kind == "column" and columns[part.head].dtype.kind in "bif"
        if is_whole and not factor.levels and _is_boolean(table, part.head, columns[part.head]):
            as_in_r = factors | {part: replace(factor, levels=(0, 1), shown=("0", "1"))}
            if len(laid_out(coding.side.terms, tuple(as_in_r.values()))[0]) != len(coding.names):
                raise TutorlibError(
                    f"{part.text} is true or false, and this formula can be read in two ways. For "
                    f"a coefficient for each value, as in R, write factor({part.text}). For one "
                    f"that applies where it is true, write as.numeric({part.text})."
                )


def _is_boolean(table: pd.DataFrame, name: str, values: np.ndarray) -> bool:
    return values[0] in (0, 1) and column(table, name).dtype.kind == "b"
