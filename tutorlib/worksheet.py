"""What the worksheets share: a first cell of settings, and steps that follow from it."""

import ast
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from inspect import signature
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from tutorlib.checks import one_of
from tutorlib.errors import TutorlibError, TutorlibWarning
from tutorlib.files.options import items, listed, missing_codes
from tutorlib.files.reading import OPTIONS, read_table
from tutorlib.fits.binary import BinaryFit
from tutorlib.fits.logistic import LogisticFit
from tutorlib.formulas.design import row_totals
from tutorlib.qtc.adam import ecgs_from_adam
from tutorlib.qtc.changes import qtc_changes
from tutorlib.qtc.fitting import concentration_qtc
from tutorlib.reports.participants import Subject, repeated_ids
from tutorlib.results import ShownAsSummary, Summary
from tutorlib.tables.columns import column, numeric_column

Settings = dict[str, Any]

# The settings that are dictionaries of a call's other options.
_CALLS: dict[str, Callable] = {
    "PREPARING": qtc_changes,
    "ANALYSING": concentration_qtc,
    "READING": read_table,
    "SAMPLES_READING": read_table,
    "ADAM": ecgs_from_adam,
}
_COLUMNS = ("subject", "treatment", "time", "conc", "qt", "rr", "hr", "qtc", "change", "baseline")
_ARGUMENT = re.compile(
    r"""(?<![\w'"])(?<!\w\()([a-z_]+)=('[^']*'|"[^"]*"|\[.*?\]|\{.*?\}|range\(.*?\)|-?[\w.]*\w)?"""
)
# Advice about the formula, which the settings write, and the setting that follows it.
_REMEDIES = {
    r"\(1 \| [^:]*\)\.|random intercept alone": "RANDOM_SLOPE = False",
    r"[Ll]eave out that level": "PERIOD = None",
    r"add a constant, as in log": "LOG_OFFSET = 1",
}


@contextmanager
def step(settings: Settings, *results: str, options: str = "") -> Iterator[None]:
    """Forget the `results` of an earlier run, and word any refusal in terms of the settings.

    `options` is the dictionary that the step takes, should several calls have an option's name.
    """
    settings.update(dict.fromkeys(results))
    _check(settings)
    try:
        yield
    except TutorlibError as error:
        error.args = (_in_terms_of(settings, str(error), options),)
        raise


def _check(settings: Settings) -> None:
    """As text, "False" would count as true, and "1,5" would be two arguments of the logarithm."""
    for name in ("OUTCOME", "EXPOSURE", *["SUBJECT"] * ("RANDOM_SLOPE" in settings)):
        if settings.get(name, name) in (None, False, ""):
            raise TutorlibError(f"{name} must be a column's name, but it is {settings[name]!r}.")
    slope, offset = settings.get("RANDOM_SLOPE"), settings.get("LOG_OFFSET")
    if slope not in (None, True, False):
        raise TutorlibError(f"RANDOM_SLOPE must be True, False or None, but it is {slope!r}.")
    if not isinstance(offset, Real | None):
        raise TutorlibError(f"LOG_OFFSET must be a number, such as 0.5, but it is {offset!r}.")


def shown(settings: Settings, result: ShownAsSummary) -> Summary:
    """A result's summary, with its advice in terms of the settings."""
    summary = result.summary()
    parts = (_in_terms_of(settings, p) if isinstance(p, str) else p for p in summary.parts)
    return Summary(summary.title, tuple(parts))


def _as_setting(settings: Settings, options: str, found: re.Match[str]) -> str:
    """Such as "DRUG = 'X'" for "drug='X'", or the argument's place in a dictionary."""
    name, value = found.groups()
    homes = [each for each in (options, *_CALLS) if each in settings]
    home = next((each for each in homes if name in signature(_CALLS[each]).parameters), None)
    if name.upper() in settings and home != "ADAM":
        return name.upper() + (f" = {value}" if value else "")
    if home and _CALLS[home] is read_table:
        reading = settings[home] or {}
        kept = "".join(f"{key!r}: {old!r}, " for key, old in reading.items() if key != name)
        if value and reading.get(name) is not None:
            value = _joined(name, reading[name], value)
        return f"{home} = {{{kept}{name!r}: {value or '...'}}}"
    if home is None:
        return found[0]
    home = "COLUMNS" if name in _COLUMNS and home != "ADAM" else home
    return f"{name!r}: {value} in {home}" if value else f"{name!r} in {home}"


def _in_terms_of(settings: Settings, message: str, options: str = "") -> str:
    if "EXPOSURE" in settings:
        message = _without_formulas(settings, message)
    return _ARGUMENT.sub(lambda found: _as_setting(settings, options, found), message)


def _without_formulas(settings: Settings, message: str) -> str:
    exposure = settings["EXPOSURE"]  # a curve needs it as numbers
    message = message.replace(
        f" If they are labels, such as bands, write C({exposure}) in a formula.", ""
    )
    message = re.sub(r"write C\((.*)\) in a formula", r"put 'factor(\1)' in COVARIATES", message)
    message = message.replace(
        "Fit the model without the random term.", "With one outcome each, use logistic.ipynb."
    )
    if "has more than two values" in message:
        message += " List any that mean no outcome in missing=."
    for advice, setting in _REMEDIES.items():
        if re.search(advice, message) and setting.split()[0] in settings:
            message += f" In the first cell, set {setting}."
    return message


def _joined(name: str, old: Any, advised: str) -> str:
    """Advice for an option that holds several things must not undo what it holds already."""
    if name == "missing":
        codes = missing_codes(old)
        for key, more in missing_codes(ast.literal_eval(advised)).items():
            codes[key] = [*codes.get(key, []), *more]
        return repr(codes[None] if list(codes) == [None] else codes)
    if name == "where":
        return repr({**old, **ast.literal_eval(advised)})
    if name not in ("below", "text", "numbers", "skip", "keep") or isinstance(old, bool):
        return advised
    held = [f"*{old!r}"] if isinstance(old, range) else list(map(repr, items(name, old)))
    added = f"*{advised}" if advised.startswith("range") else advised.strip("[]")
    return f"[{', '.join([*held, added])}]"


def read(
    file: str, reading: Mapping[str, Any] | None, called: str = "READING", **settings: Any
) -> pd.DataFrame:
    """`read_table`, with the options in `reading` and then those that are settings themselves."""
    if not isinstance(reading, Mapping | None):
        raise TutorlibError(f"{called} must be like {{'sheet': 'Data'}}, but it is {reading!r}.")
    for name in set(reading or ()) - set(OPTIONS):
        raise TutorlibError(
            f"{called} has no option {name!r}. It takes {', '.join(OPTIONS)}. Anything else, such "
            "as EVENT, has a line of its own in the first cell."
        )
    saved = _last_saved(file)
    # Its cautions are among the notes, which the worksheet prints.
    with warnings.catch_warnings(action="ignore", category=TutorlibWarning):
        data = read_table(file, **{**settings, **(reading or {})})
    data.attrs["notes"] = [_in_terms_of({called: reading}, note) for note in data.attrs["notes"]]
    data.attrs |= {"saved": saved} if saved else {}
    return data


def _last_saved(file: str) -> tuple[str, int, int] | None:
    """The file's path, time and size. If it has none, `read_table` says why."""
    try:
        path = Path(file).expanduser().absolute()
        status = path.stat()
    except (OSError, RuntimeError, TypeError, ValueError):
        return None
    return str(path), status.st_mtime_ns, status.st_size


def terms(names: Any) -> list[str]:
    """Columns' names as a formula needs them. `names` is one name, a list, or None."""
    quoted = (f"`{str(name).replace('`', '``')}`" for name in listed("A column's name", names))
    return [re.sub(r"^`factor\((.+)\)`$", r"factor(`\1`)", name) for name in quoted]


def exposure_term(exposure: str, shape: str, log_offset: float | None = None) -> str:
    """The exposure as a formula needs it, in the shape that the settings choose."""
    (name,) = terms([exposure])
    shape = one_of("SHAPE", shape, ("linear", "emax", "sigmoid_emax"))
    if shape == "linear":
        return name if log_offset is None else f"log({name} + {log_offset})"
    if log_offset is not None:
        raise TutorlibError("Choose one curve: set SHAPE = 'linear', or LOG_OFFSET = None.")
    return f"{shape}({name})"


def shows_slopes(data: pd.DataFrame, exposure: str, subject: str, trials: Any) -> bool:
    """Whether the exposure changes within subjects, and most have more than two outcomes."""
    ids = column(data, subject)
    rows = pd.DataFrame({"x": numeric_column(data, exposure), "n": row_totals(data, trials)})
    subjects = rows.dropna().groupby(ids.reset_index(drop=True))
    return bool(subjects["x"].nunique().max() > 1 and subjects["n"].sum().median() > 2)


def one_row_each(fit: LogisticFit, subject: Subject) -> LogisticFit:
    """The fit, unless its ids show that some participants gave several rows."""
    if repeats := repeated_ids(fit, subject):
        raise TutorlibError(
            f"The data have {repeats}. Outcomes from one participant are not independent, so use "
            "the worksheet with random effects, binary-mixed.ipynb. If the rows are from different "
            "participants, set SUBJECT to the column that tells them apart, or SUBJECT = False."
        )
    return fit


def need(result: Any) -> Any:
    """The result of an earlier cell, if that cell succeeded and its file has not changed."""
    if result is None:
        raise TutorlibError(
            "A cell above has failed, or has not run since the settings changed. Mend it, and "
            "choose Run > Run All Cells."
        )
    data = result.data if isinstance(result, BinaryFit) else result
    saved = getattr(data, "attrs", {}).get("saved")
    if saved and _last_saved(saved[0]) not in (saved, None):
        raise TutorlibError(
            f"{Path(saved[0]).name} has changed since it was read. Choose Run > Run All Cells."
        )
    return result


def report_name(fit: BinaryFit | None) -> str:
    """Named after the file that was fitted, whatever the settings say by now."""
    return f"{Path(need(fit).data.attrs.get('file', 'data')).stem}-report.html"
