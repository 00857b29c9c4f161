"""Reading a formula such as "y ~ x + (1 + x | id)"."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from tutorlib.errors import TutorlibError
from tutorlib.formulas.emax import ED50_EFFECT, curve_in, with_ed50_effect
from tutorlib.formulas.functions import check_functions
from tutorlib.formulas.random_terms import Group, WrittenTerm, group_name, split_random_terms
from tutorlib.formulas.syntax import CONSTANTS, TOKEN, Expression, parse, quoted, unquote
from tutorlib.formulas.terms import Side, labels_in, side_of, variables_of
from tutorlib.tables.columns import as_table


class RandomTerm(NamedTuple):
    effects: Side
    correlated: bool


@dataclass(frozen=True, eq=False)
class Formula:
    text: str
    outcome: Expression  # of cbind(events, failures), the events
    failures: Expression | None
    fixed: Side
    random: tuple[RandomTerm, ...] = ()  # the subject's
    group: Group = ()  # names the subject
    inner: Group = ()  # names the occasion, which has an intercept of its own
    curve: Expression | None = None  # emax(x) or sigmoid_emax(x)

    @property
    def outcome_name(self) -> str:
        return self.outcome.head if self.outcome.kind == "column" else self.outcome.text

    @property
    def outcome_parts(self) -> tuple[Expression, ...]:
        return (self.outcome, self.failures) if self.failures else (self.outcome,)

    @cached_property
    def outcome_variables(self) -> tuple[str, ...]:
        return variables_of(self.outcome_parts)

    @cached_property
    def random_variables(self) -> tuple[str, ...]:
        if self.ed50_varies:  # its effect on η depends on the whole curve
            return self.fixed.variables
        return tuple(dict.fromkeys(n for term in self.random for n in term.effects.variables))

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.fixed.variables + self.random_variables))

    @cached_property
    def labels(self) -> frozenset[str]:
        """The columns that the outcome, or some list of terms, uses only as labels."""
        random = (term.effects.labels for term in self.random)
        return self.fixed.labels.union(labels_in((self.outcome,)), *random)

    @cached_property
    def ed50_varies(self) -> bool:
        """If so, the last random effect is on log ED50, and any other is the intercept."""
        return any(part is ED50_EFFECT for term in self.random for part in term.effects.factors)

    @property
    def has_intercepts_only(self) -> bool:
        return len(self.random) == 1 and not self.random[0].effects.factors


def parse_formula(text: str, data: Any = None, trials: Any = None) -> Formula:
    """With `data`, a dot stands for its other columns, and a column called pi is not π."""
    if not isinstance(text, str):
        raise TutorlibError(
            f"The formula comes first, as text such as 'y ~ conc', not a {type(text).__name__}."
        )
    if data is not None and _depends_on_columns(text):
        names = list(map(str, as_table(data).columns.unique()))
        if len(set(names)) < len(names):
            twice = Counter(names).most_common(1)[0][0]
            raise TutorlibError(f"The data have more than one column called {twice!r}. Rename one.")
        text = _spelled_out(text, [n for n in names if not isinstance(trials, str) or n != trials])
    try:
        return _parse(text)
    except RecursionError:
        raise TutorlibError("The formula has too many brackets or operators in a row.") from None


@lru_cache(maxsize=256)
def _depends_on_columns(text: str) -> bool:
    return any(token[0] == "." or token[0] in CONSTANTS for token in TOKEN.finditer(text))


def _spelled_out(text: str, columns: Collection[str]) -> str:
    words = [token[0] for token in TOKEN.finditer(text)]
    in_outcome = words[: words.index("~")] if "~" in words else words
    taken = set(map(unquote, in_outcome))
    others = " + ".join(quoted(name) for name in columns if name not in taken)

    def spelling(token: re.Match[str]) -> str:
        if token[0] == "." and others and "." not in in_outcome:
            return f"({others})"
        return quoted(token[0]) if token[0] in CONSTANTS and token[0] in columns else token[0]

    return TOKEN.sub(spelling, text)


@lru_cache(maxsize=256)
def _parse(text: str) -> Formula:
    left, right = parse(text).parts
    is_counts = left.is_call("cbind") and len(left.children) == 2
    outcome, failures = left.children if is_counts else (left, None)
    for part in filter(None, [outcome, failures]):
        check_functions(part, text)
    if not outcome.variables:
        raise TutorlibError(f"The formula {text!r} needs an outcome's column to the left of '~'.")
    fixed, terms = split_random_terms(right, text)
    formula = Formula(text, outcome, failures, side_of(fixed, text))
    return _with_curve(_with_random_terms(formula, terms) if terms else formula)


def _with_curve(formula: Formula) -> Formula:
    sides = [term.effects for term in formula.random]
    if not (curve := curve_in(formula.text, formula.fixed, sides, formula.outcome_parts)):
        return formula
    sides = with_ed50_effect(formula.text, sides, bool(formula.inner))
    random = (term._replace(effects=side) for term, side in zip(formula.random, sides, strict=True))
    return replace(formula, random=tuple(random), curve=curve)


def _with_random_terms(formula: Formula, terms: list[WrittenTerm]) -> Formula:
    """Of two groups, the subject is the one that the other contains, or that has a slope."""
    by_columns: dict[frozenset[str], Formula] = {}
    for effects, group, correlated in terms:
        level = by_columns.get(frozenset(group), replace(formula, group=group))
        term = RandomTerm(effects, correlated)
        by_columns[frozenset(group)] = replace(level, random=(*level.random, term))
    levels = list(by_columns.values())
    if len(levels) == 1:
        return levels[0]
    if len(levels) > 2:
        names = ", ".join(group_name(level.group) for level in levels)
        raise TutorlibError(
            f"The formula {formula.text!r} has {len(levels)} groups: {names}. A subject and one "
            "level nested in it are supported, but not deeper levels or crossed groups. A group "
            "with few values can be a fixed effect, as in C(site)."
        )
    outer, inner = levels
    if not set(outer.group) < set(inner.group):
        wider = set(inner.group) < set(outer.group)
        if wider or not inner.has_intercepts_only:
            outer, inner = inner, outer
    if not inner.has_intercepts_only:
        subject, occasion = group_name(outer.group), group_name(inner.group)
        raise TutorlibError(
            f"In the formula {formula.text!r}, {occasion} has more than an intercept. Only "
            "the outer group, the subject, can have slopes. A level nested in it has one "
            f"intercept, as in (1 + x | {subject}) + (1 | {occasion}). Crossed groups are not "
            "supported."
        )
    return replace(outer, inner=inner.group)
