"""The predictor values at which a caller wants a prediction."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from inspect import signature
from math import prod
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from tutorlib.checks import MOST_ROWS, as_array
from tutorlib.errors import TutorlibError, suggest
from tutorlib.formulas.coding import Codings
from tutorlib.formulas.predictor import Predictor
from tutorlib.formulas.syntax import unquote
from tutorlib.results import Table, like_input, told_apart
from tutorlib.tables.columns import (
    as_table,
    column,
    is_missing,
    is_numeric,
    is_table,
    paired,
    widened,
)

Method = TypeVar("Method", bound=Callable[..., Any])

ARGUMENTS_IN_R = {
    "newdata": "Give the table first, without newdata=.",
    "type": "Leave out type=: predictions are probabilities or means. For the link scale, use the "
    "model's linear_predictor(...).",
    "se_fit": "Leave out se_fit=: a fit's predictions have a std_error column.",
    "interval": "Leave out interval=: a fit's predictions have confidence limits. For a future "
    "measurement, a linear mixed fit has prediction_interval(...).",
    "level": "A fit's intervals take confidence_level=.",
    "re_form": "Leave out re_form=: typical(...) sets the random effects to zero, and "
    "subject(...) uses one subject's.",
}


def takes_predictors(method: Method) -> Method:
    """Let a predictor share its name with an argument of the method, such as `method` or `data`.

    That keyword is then the predictor, unless a table in the call already gives the predictor.
    """
    own = set(signature(method).parameters)

    @wraps(method)
    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if shared := own.intersection(keywords, self.predictors):
            for table in filter(is_table, (*arguments, *keywords.values())):
                shared = {name for name in shared if name not in table}
            shared = {name for name in shared if not is_table(keywords[name])}
            keywords = {f"`{k}`" if k in shared else k: value for k, value in keywords.items()}
        return method(self, *arguments, **keywords)

    return cast(Method, call)


def unquoted(keywords: Mapping[Any, Any], predictors: Sequence[str]) -> dict[str, Any]:
    return {k if k in predictors else unquote(str(k)): value for k, value in keywords.items()}


@dataclass(frozen=True)
class Points(Predictor):
    codings: Codings
    columns: dict[str, np.ndarray]  # flat, and of equal length
    shape: tuple[int, ...]  # as the caller gave them; () for one point
    index: pd.Index | None = None  # of the table or the Series that they came from
    description: str = ""  # of a pair, such as "conc 4 vs 0, at sex F"
    orders: tuple[pd.Index, ...] = ()  # the caller's own indexes: the table's, or each Series'

    @classmethod
    def gather(
        cls,
        codings: Codings,
        data: Any,
        keywords: Mapping[str, Any],
        needed: Sequence[str] | None = None,
    ) -> Points:
        """Predictors from a table, from keywords, or both, in which case keywords win."""
        known = codings.formula.predictors
        keywords = unquoted(keywords, known)
        needed = known if needed is None else needed
        for name in keywords:
            if name not in known:
                advice = ARGUMENTS_IN_R.get(name.replace(".", "_")) or suggest(name, known)
                raise TutorlibError(f"The model has no predictor {name!r}. {advice}")
        if known and data is not None and not is_table(data):
            raise TutorlibError(f"Name the predictor, as in {known[0]}=..., or pass a table.")
        table = None if data is None else as_table(data)
        orders = _indexes(data) or _indexes(keywords)
        keywords, index = paired(keywords, None if table is None else table.index)
        given = {name: as_array(name, values) for name, values in keywords.items()}
        shapes = [values.shape for values in given.values()]
        if table is not None:
            shapes.append((len(table),))
            given |= {name: _complete(table, name) for name in needed if name not in given}
        if absent := [name for name in needed if name not in given]:
            raise TutorlibError(f"Give a value for {', '.join(absent)}, as in {absent[0]}=...")
        try:
            shape = np.broadcast_shapes(*shapes)
        except ValueError:
            sizes = ", ".join(f"{name} has {values.size}" for name, values in given.items())
            raise TutorlibError(f"The predictors differ in length: {sizes}.") from None
        if table is None and prod(shape) > MOST_ROWS:
            raise TutorlibError(f"That is {prod(shape):,} points, and the limit is {MOST_ROWS:,}.")
        flat = {name: _flat(name, values, shape) for name, values in given.items()}
        index = index if index is not None and shape == index.shape else None
        return cls(codings, flat, shape, index, orders=orders)

    @classmethod
    def pair(
        cls,
        codings: Codings,
        values: Any,
        keywords: Mapping[str, Any],
        others_cancel: bool = False,
        needed: Sequence[str] | None = None,
    ) -> Points:
        """Two points to compare, from a dict or keywords such as conc=(0, 4), sex="F".

        Where `others_cancel`, a predictor may be left out unless it interacts with a changed one.
        Or `needed` lists those that must be given.
        """
        merged = {**values, **keywords} if isinstance(values, Mapping) else keywords
        merged = unquoted(merged, codings.formula.predictors)
        given = {name: as_array(name, value) for name, value in merged.items()}
        changed = [name for name, value in given.items() if value.ndim]
        is_pair = changed and all(given[name].shape == (2,) for name in changed)
        if not is_pair or not isinstance(values, Mapping | None):
            name = next(iter(given or codings.formula.predictors), "conc")
            raise TutorlibError(f"Give the two values to compare, as in {name}=(0, 4).")
        terms = codings.formula.fixed.term_variables
        involved = [term for term in terms if not others_cancel or set(changed) & set(term)]
        needed = list(dict.fromkeys(sum(involved, ()))) if needed is None else needed
        points = cls.gather(codings, None, given, needed)
        return cls(codings, points.columns, (2,), description=_described(given))

    def joined(self, other: Points) -> Points:
        """These points and then the others, in the predictors that both give."""
        shared = (name for name in self.columns if name in other.columns)
        columns = {name: np.append(self.columns[name], other.columns[name]) for name in shared}
        return Points(self.codings, columns, (self.size + other.size,))

    @property
    def size(self) -> int:
        return prod(self.shape)

    @cached_property
    def X(self) -> np.ndarray:  # type: ignore[override]
        return self.codings.fixed.matrix(self.columns, self.size)

    @cached_property
    def Z(self) -> np.ndarray:  # type: ignore[override]
        assert self.codings.random is not None
        return self.codings.random.matrix(self.columns, self.size)

    @cached_property
    def offset(self) -> np.ndarray:  # type: ignore[override]
        return self.codings.fixed.offset(self.columns, self.size)

    @cached_property
    def log_exposure(self) -> np.ndarray | None:  # type: ignore[override]
        return self.codings.log_exposure(self.columns, self.size)

    def table(self, **results: np.ndarray) -> Table:
        """A row for each point: its predictors, and then these results."""
        predictors = zip(told_apart(self.columns, results), self.columns.values(), strict=True)
        return Table(dict(predictors) | results, self.index)

    def shaped(self, values: np.ndarray) -> Any:
        """The last axis, of one value per point, in the shape that the caller used.

        One value for each labelled row is a Series, so that it goes back into its own row.
        """
        if self.orders and self.index is not None and values.ndim == 1:
            return pd.Series(values, self.index)
        if not all(each.equals(self.orders[0]) for each in self.orders):
            raise TutorlibError(
                "These Series are in different orders, and an array of results has no index to say "
                "which it follows. Put them in one order, as in a.loc[b.index], or pass a table."
            )
        shape = values.shape[:-1] + self.shape
        return like_input(values.reshape(shape), scalar=shape == ())


def _indexes(data: Any) -> tuple[pd.Index, ...]:
    if isinstance(data, pd.DataFrame):
        return (data.index,)
    columns = data.values() if isinstance(data, Mapping) else ()
    return tuple(each.index for each in columns if isinstance(each, pd.Series))


def _complete(table: pd.DataFrame, name: str) -> np.ndarray:
    values = column(table, name)
    if is_missing(values).any():
        raise TutorlibError(f"Column {name!r} has missing values. Leave out those rows.")
    return widened(values.to_numpy())


def _flat(name: str, values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if values.dtype == object:
        if not all(np.isscalar(each) or isinstance(each, pd.Interval) for each in values.flat):
            raise TutorlibError(f"{name} must hold numbers or levels, with none missing.")
        values = pd.Series(values.ravel()).infer_objects().to_numpy().reshape(values.shape)
    if not is_numeric(values):
        values = values.astype(object)
    elif not np.isfinite(values).all():
        raise TutorlibError(f"{name} must be finite, but it has missing or infinite values.")
    return widened(values if values.shape == shape else np.broadcast_to(values, shape)).ravel()


def _described(given: Mapping[str, np.ndarray]) -> str:
    def shown(values: np.ndarray) -> list[str]:
        return [f"{v:g}" if isinstance(v, float) else str(v) for v in values.ravel().tolist()]

    changed = [f"{name} {' vs '.join(shown(v)[::-1])}" for name, v in given.items() if v.ndim]
    held = [f"at {name} {shown(value)[0]}" for name, value in given.items() if not value.ndim]
    return ", ".join(changed + held)
