"""Simulation studies: how an analysis behaves when the truth is known."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tutorlib.checks import (
    Seed,
    checked,
    finite_number,
    generator,
    one_of,
    proportion,
    whole_number,
)
from tutorlib.errors import TutorlibError, suggest
from tutorlib.fits.base import Fit
from tutorlib.fits.binary_mixed import fit_binary_mixed_design
from tutorlib.fits.bootstrap import CELLS_PER_BATCH
from tutorlib.fits.inference import METHOD_NAMES
from tutorlib.fits.linear import fit_linear_design
from tutorlib.fits.linear_mixed import fit_linear_mixed_design
from tutorlib.fits.logistic import fit_logistic_design
from tutorlib.formulas.design import build_design
from tutorlib.formulas.factors import INTERCEPT
from tutorlib.models.base import Model
from tutorlib.models.binary import BinaryModel
from tutorlib.models.mixed import MixedModel
from tutorlib.progress_bar import progress_bar
from tutorlib.results import Estimate, Table
from tutorlib.studies.batches import Streams, can_batch, fit_batch
from tutorlib.studies.performance import SimulationStudy
from tutorlib.studies.recoding import recoded_parameters

MOST_STUDIES = 1_000_000
MOST_WORKERS = 256
TASKS = 50  # enough to keep workers busy and the progress bar moving
NUMBERS = ["estimate", "std_error", "conf_low", "conf_high"]
COLUMNS = ["analysis", "study", "term", *NUMBERS, "singular"]
TRIES = 5  # for a first study that can be fitted

Analysis = Callable[[pd.DataFrame], Any]
# The estimates, the failures, and the terms that an analysis codes unlike the truth.
Findings = tuple[pd.DataFrame, list[Any], set[tuple[str, str]]]


@checked
def simulation_study(
    model: Model,
    design: Any,
    n_studies: int = 1000,
    *,
    analysis: Analysis | Mapping[str, Analysis] | None = None,
    truth: Mapping[str, float] | None = None,
    trials: str | int | None = None,
    method: str | None = None,
    confidence_level: float = 0.95,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> SimulationStudy:
    """Simulate many studies from a model, analyse each, and compare with the truth.

    model: the truth. Its parameters are the true values of the terms of the same name.
    design: a table of predictors, or a function that draws one from a NumPy Generator.
    n_studies: how many studies to simulate.
    analysis: a function of one study's data that gives a fit, an Estimate, or a dict of Estimates.
        A dict of such functions runs each on the same studies. By default, the model's own formula
        is fitted, with the model's reference levels, centres and knots. Where an analysis learns
        others from its rows, the terms that this changes have no truth.
    truth: a dict of true values for other terms. A lone Estimate is the term "estimate".
    trials: the totals, to simulate counts. A fit's model has its own.
    rng: the seed. It gives the same result for any number of workers.
    n_jobs: workers for joblib. Inside `joblib.parallel_config(backend="dask")`, they are a Dask
        cluster's.

    Returns a `SimulationStudy`.

    >>> tl.simulation_study(model, design, 200, rng=1).tidy()
    """
    from joblib import Parallel, delayed

    if not isinstance(model, Model):
        raise TutorlibError("Give a model with known parameters. For a fit, that is fit.model.")
    if trials is not None and not isinstance(model, BinaryModel):
        raise TutorlibError("trials= is for models of a binary outcome.")
    n_studies = whole_number("n_studies", n_studies, MOST_STUDIES, least=2)
    is_alike = analysis is None and not callable(design)  # the studies differ only in outcome
    analysis = partial(_own_fit, model, trials) if analysis is None else analysis
    analyses = dict(analysis) if isinstance(analysis, Mapping) else {"fit": analysis}
    if not analyses or not all(map(callable, analyses.values())):
        raise TutorlibError("analysis is a function of one study's data, or a dict of them.")
    if not isinstance(truth, Mapping | None):
        raise TutorlibError("truth is a dict of true values, as in {'estimate': 0.2}.")
    truth = {term: finite_number(f"truth[{term!r}]", v) for term, v in (truth or {}).items()}
    if method is not None:
        one_of("method", method, METHOD_NAMES)
    if n_jobs is not None and not whole_number("n_jobs", n_jobs, MOST_WORKERS, -MOST_WORKERS):
        raise TutorlibError("n_jobs is a number of workers, or -1 for one on each core.")
    level = proportion("confidence_level", confidence_level)
    plan = _Plan(
        model, design, analyses, trials, method, level, int(generator(rng).integers(2**63))
    )

    like = plan.fit_to_batch_by() if is_alike else None
    size = max(CELLS_PER_BATCH // like.solution.cells, 1) if like else -(-n_studies // TASKS)
    tasks = np.split(np.arange(n_studies), range(size, n_studies, size))
    run = partial(plan.run_batch, like) if like else plan.run
    tables, failures, recoded = [], [], set()
    with progress_bar(n_studies, "Simulating") as bar:
        results = Parallel(n_jobs and int(n_jobs), return_as="generator")(map(delayed(run), tasks))
        for task, (found, failed, unlike) in zip(tasks, results, strict=True):
            tables += [found] * bool(len(found))
            failures += failed
            recoded |= {(name, term) for name, term in unlike if term not in truth}
            bar.update(len(task))

    estimates = Table(pd.concat(tables, ignore_index=True) if tables else found)
    analysed = set(estimates["analysis"].unique())
    for name in analyses:
        if name not in analysed:
            reason = next(message for failed, _, message in failures if failed == name)
            raise TutorlibError(f"The analysis failed in every study. The first reason: {reason}")
    for term in truth:
        if term not in set(estimates["term"]):
            known = estimates["term"].unique()
            raise TutorlibError(
                f"truth names {term!r}, which no analysis gave. {suggest(term, known)}"
            )
    true_values = model.parameters() | truth
    failed_table = Table(failures, columns=["analysis", "study", "reason"])
    return SimulationStudy(estimates, failed_table, true_values, n_studies, frozenset(recoded))


def _own_fit(model: Model, trials: str | int | None, data: pd.DataFrame) -> Fit:
    """Coded as the model is, so that each coefficient estimates the true one of its name."""
    formula = model.codings.formula
    if isinstance(model, BinaryModel):
        design = model._observed(data, None if formula.failures else trials)
        fit = fit_binary_mixed_design if model.is_mixed else fit_logistic_design
        return fit(design, model.link)
    design = build_design(formula, data, binary=False, codings=model.codings)
    return fit_linear_mixed_design(design) if model.is_mixed else fit_linear_design(design)


def _named_as_in_truth(fitted: Model, truth: Model) -> dict[str, float]:
    """A fit's parameters. An SD or correlation takes the truth's name for the same thing."""
    if not (isinstance(fitted, MixedModel) and isinstance(truth, MixedModel)):
        return fitted.parameters()
    true_names = {meaning: name for name, meaning in _meanings(truth).items()}
    renamed = {}
    for name, meaning in _meanings(fitted).items():
        # The same name may stand for the other level, or for another pair of effects.
        unsure = truth.inner_group or fitted.inner_group or name == "corr"
        spare = f"{name.partition('(')[0]}({', '.join(sorted(meaning[1]))} | {fitted.group})"
        renamed[name] = true_names.get(
            meaning, spare if unsure and name in true_names.values() else name
        )
    return {renamed.get(name, name): value for name, value in fitted.parameters().items()}


def _meanings(model: MixedModel) -> dict[str, tuple[frozenset[str], frozenset[str]]]:
    """The group and the effects that each SD or correlation is about."""
    formula, terms = model.codings.formula, model.random_terms
    about = {name: (formula.group, [terms[i]]) for i, name in enumerate(model._sd_names)}
    about |= {
        name: (formula.group, [terms[i], terms[j]])
        for name, (i, j) in model.correlated_pairs.items()
    }
    if formula.inner:
        about[f"sd({model.inner_group})"] = (formula.inner, [INTERCEPT])
    return {name: (frozenset(group), frozenset(of)) for name, (group, of) in about.items()}


@dataclass(frozen=True, eq=False)
class _Plan:
    model: Model
    design: Any
    analyses: dict[str, Analysis]
    trials: str | int | None
    method: str | None
    level: float
    seed: int

    def stream(self, study: int) -> np.random.Generator:
        """Each study has its own, so it does not matter which worker or batch runs it."""
        high, low = divmod(self.seed, 2**32)  # as NumPy would split it, but in less time
        return np.random.Generator(np.random.PCG64(np.array([low, high, study], np.uint32)))

    def simulate(self, study: int) -> pd.DataFrame:
        rng, counts = self.stream(study), {} if self.trials is None else {"trials": self.trials}
        return self.model.simulate(
            self.design(rng) if callable(self.design) else self.design, rng, **counts
        )

    def fit_to_batch_by(self) -> Fit | None:
        """One study's fit, which holds the design's columns and a start for all the others."""
        for data in map(self.simulate, range(TRIES)):
            with suppress(TutorlibError):
                fit = self.analyses["fit"](data)
                return fit if can_batch(fit, self.method) and not fit.n_dropped else None
        return None

    def run_batch(self, like: Fit, studies: np.ndarray) -> Findings:
        streams = Streams(list(map(self.stream, studies.tolist())))
        fitted, numbers, singular = fit_batch(self.model, like, streams, self.method, self.level)
        terms = pd.Index(list(self.model.parameters()))
        study, term = np.nonzero(fitted[:, None].repeat(len(terms), axis=1))
        columns = ["fit", studies[study], terms[term], *numbers[study, term].T, singular[study]]
        table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
        if fitted.all():
            return table, [], set()
        alone, failures, _ = self.run(studies[~fitted])
        both = pd.concat([table, alone]) if len(alone) else table
        return both.sort_values("study", kind="stable"), failures, set()

    def run(self, studies: np.ndarray) -> Findings:
        rows, failures, recoded = [], [], set()
        for study in studies.tolist():
            data = self.simulate(study)
            for name, analysis in self.analyses.items():
                try:
                    result = analysis(data.copy(deep=False))
                    found = self._rows(result)
                except TutorlibError as error:
                    failures.append((name, study, str(error)))
                else:
                    rows += [(name, study, *row) for row in found]
                    if isinstance(result, Fit):
                        recoded |= {(name, term) for term in recoded_parameters(self.model, result)}
        return pd.DataFrame(rows, columns=COLUMNS), failures, recoded

    def _rows(self, result: Any) -> list[tuple[Any, ...]]:
        if isinstance(result, Fit):
            found = result._coefficients(np.eye(len(result.model.terms)), self.method, self.level)
            intervals = np.array([getattr(found, name) for name in NUMBERS[1:]]).T.tolist()
            return [
                (
                    term,
                    value,
                    *(intervals[i] if i < len(intervals) else [np.nan] * 3),
                    result.singular,
                )
                for i, (term, value) in enumerate(
                    _named_as_in_truth(result.model, self.model).items()
                )
            ]
        named = result if isinstance(result, Mapping) else {"estimate": result}
        if not all(isinstance(each, Estimate) for each in named.values()):
            raise TutorlibError(
                "An analysis must return a fit, an Estimate or a dict of Estimates."
            )
        return [(k, *(getattr(v, name) for name in NUMBERS), False) for k, v in named.items()]
