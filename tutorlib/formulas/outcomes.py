"""Binary outcomes as users record them: 0/1, booleans, words, or counts with totals."""

from typing import Any

import numpy as np
import pandas as pd

from tutorlib.errors import TutorlibError, suggest
from tutorlib.formulas.syntax import Expression
from tutorlib.tables.columns import is_numeric

EVENT_WORDS = {"yes", "y", "true", "t", "1"}
NO_EVENT_WORDS = {"no", "n", "false", "f", "0"}


def binary_outcome(
    outcome: Expression, name: str, values: Any, event: Any, other: Any
) -> tuple[np.ndarray, str]:
    """Each row's outcome as 0.0 or 1.0, and the value that counts as the event.

    Rows may lack the `event` if they all hold `other`, which is known to be no event.
    """
    written = f"({outcome.text})" if outcome.kind == "operator" else outcome.text
    if event is None and is_numeric(values):
        y = np.asarray(values, dtype=float)
        wrong = (y != 0) & (y != 1)
        if wrong.any():
            raise TutorlibError(
                f"The outcome {name!r} holds {y[wrong][0]:g}, but a single outcome is 0 or 1. For "
                "counts of events, name the column of totals with trials=. "
                + _other_coding(written, y)
            )
        return y, "True" if values.dtype.kind == "b" else "1"

    codes, distinct = pd.factorize(values)
    words = [_folded(value) for value in distinct.tolist()]
    listed = ", ".join(repr(value) for value in distinct.tolist()[:6])
    if event is None:
        if not set(words) <= EVENT_WORDS | NO_EVENT_WORDS:
            advice = (
                _one_against_the_rest(written, distinct[0])
                if len(set(words)) > 2
                else "Recode it as 0/1 or yes/no, or say which is the event with event=."
            )
            raise TutorlibError(f"The outcome {name!r} holds {listed}. {advice}")
        is_event = np.array([word in EVENT_WORDS for word in words])
    else:
        if _folded(event) not in words and (other is None or set(words) != {_folded(other)}):
            raise TutorlibError(
                f"The outcome {name!r} never equals {event!r}. {suggest(event, distinct)}"
            )
        if len(set(words)) > 2:
            chosen = distinct[words.index(_folded(event))]
            raise TutorlibError(
                f"The outcome {name!r} has more than two values: {listed}. "
                + _one_against_the_rest(written, chosen)
            )
        is_event = np.array([word == _folded(event) for word in words])
    label = min((str(value).strip() for value in distinct[is_event]), default="yes")
    return is_event[codes].astype(float), label


def _other_coding(name: str, y: np.ndarray) -> str:
    if len(np.unique(y)) <= 2:
        return "For another coding, say which value is the event with event=."
    if ((y >= 0) & (y <= 1)).all():
        return "Multiply a proportion by its total first."
    return f"For a score, make a 0/1 column, or in a formula write I({name} > {y.min():g})."


def _one_against_the_rest(name: str, event: Any) -> str:
    value = repr(str(event)) if isinstance(event, str) else event
    return (
        "If some stand for a missing value, leave out those rows. To set one value against all "
        f"the others, make a 0/1 column, or in a formula write I({name} == {value}). Then name "
        "no event."
    )


def check_level_order(name: str, levels: tuple[Any, ...]) -> None:
    """R takes a factor's first level for no event, even where that level is 1 or "yes"."""
    if len(levels) == 2 and _folded(levels[0]) in EVENT_WORDS:
        first, second = levels
        raise TutorlibError(
            f"The outcome {name} has {first!r} as its first level, so R would take {second!r} for "
            f"the event. Say which it is: event={second!r} as in R, or event={first!r}."
        )


def _folded(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value).strip().casefold()


def check_totals(name: str, totals: np.ndarray) -> None:
    wrong = (totals < 0) | (totals != np.round(totals))
    if wrong.any():
        raise TutorlibError(
            f"The totals in {name} must be whole numbers from 0 up, but one is "
            f"{totals[wrong][0]:g}."
        )


def check_cbind(name: str, counts: np.ndarray) -> None:
    wrong = (counts < 0) | (counts != np.round(counts))
    if wrong.any():
        raise TutorlibError(
            f"cbind(events, failures) takes whole counts from 0 up, but in one row {name} is "
            f"{counts[wrong][0]:g}."
        )


def check_counts(name: str, events: np.ndarray, totals: np.ndarray) -> None:
    wrong = (events < 0) | (events > totals) | (events != np.round(events))
    if wrong.any():
        raise TutorlibError(
            f"With trials=, the outcome {name!r} must be a whole count from 0 to its total, but "
            f"one row has {events[wrong][0]:g} out of {totals[wrong][0]:g}. Multiply a "
            "proportion by its total."
        )
