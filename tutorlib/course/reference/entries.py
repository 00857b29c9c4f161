"""Finds the public calls, and what the library says of each."""

import inspect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import tutorlib as tl
from tutorlib.course.reference.docstrings import Docstring, parse
from tutorlib.course.reference.shared import ARGUMENTS, PAIRS, PREDICTIONS, RESULTS
from tutorlib.fits.bootstrap import Bootstrap
from tutorlib.fits.calibration import Calibration
from tutorlib.fits.candidates import Candidates
from tutorlib.models.base import Model
from tutorlib.qtc.analysis import ConcentrationQtc
from tutorlib.qtc.by_time import QtcByTime
from tutorlib.qtc.changes import QtcChanges
from tutorlib.qtc.verdict import AssaySensitivity, Verdict
from tutorlib.studies.performance import SimulationStudy
from tutorlib.tables.within_between import WithinInformation

# For each kind of object: its classes, and how an example gets one of each.
KINDS: dict[str, dict[type, str]] = {
    "model": {
        tl.LogisticModel: "model",
        tl.BinaryMixedModel: "binary_model",
        tl.LinearMixedModel: "mixed_model",
        tl.LinearModel: "linear_fit.model",
    },
    "fit": {
        tl.LogisticFit: "fit",
        tl.BinaryMixedFit: "binary_fit",
        tl.LinearMixedFit: "mixed_fit",
        tl.LinearFit: "linear_fit",
    },
    "analysis": {ConcentrationQtc: "analysis"},
    "changes": {QtcChanges: "changes"},
    "Estimate": {tl.Estimate: "analysis.slope()"},
    "Table": {tl.Table: "fit.tidy()"},
    "Bootstrap": {Bootstrap: "fit.bootstrap(200, rng=1)"},
    "Calibration": {Calibration: "fit.calibration()"},
    "Candidates": {
        Candidates: 'tl.compare_exposures(tl.fit_logistic, "y ~ exposure", data, ["conc"])'
    },
    "SimulationStudy": {SimulationStudy: "tl.simulation_study(model, design, 20, rng=1)"},
    "WithinInformation": {WithinInformation: 'tl.within_information(visits, "conc")'},
    "QtcByTime": {QtcByTime: "tl.qtc_by_time(changes)"},
    "Verdict": {Verdict: "analysis.verdict()"},
    "AssaySensitivity": {
        AssaySensitivity: 'tl.qtc_by_time(changes, "100 mg", positive_control="400 mg")'
        ".assay_sensitivity"
    },
}
# Names that one part of the library offers another, and that users have no need of.
INTERNAL = {
    *("codings", "correlated_pairs", "covariance_root", "draw_outcomes", "is_mixed", "sampler"),
    *("link_functions", "random_coding", "random", "scaling", "solution"),
    *("course", "doubts", "findings", "masking", "selection"),
    *("Fit.design", "ConcentrationQtc.objections", "QtcDiagnostics.model", "QtcRows.as_text"),
    *("MixedFit.predict", "MixedModel.predict"),  # these only say which call to use
}


@dataclass
class ReferenceEntry:
    name: str
    doc: Docstring
    signature: inspect.Signature | None = None  # None for what is not called
    owners: list[type] = field(default_factory=list)
    is_class: bool = False


def everything() -> list[ReferenceEntry]:
    """The calls of each module, and then each kind of object with its members."""
    entries, listed = [], set()
    for module in (tl, tl.plots, tl.datasets, tl.textbook):
        prefix = module.__name__.replace("tutorlib", "tl")
        for name, value in inspect.getmembers(module, callable):
            entries.append(describe(f"{prefix}.{name}", value))
            listed.add(value)
    for kind, classes in KINDS.items():
        entries += [describe(each.__name__, each) for each in classes if each not in listed]
        entries += members(kind, classes)
    return entries


def describe(name: str, value: Any, spelled: str = "") -> ReferenceEntry:
    """`spelled` is how an example reaches a method."""
    doc, is_class = parse(value.__doc__), inspect.isclass(value)
    if is_class and not issubclass(value, Model):  # users are given these, and never make them
        fields = getattr(value, "__dataclass_fields__", {})
        doc.named = {
            key: text for key, text in doc.named.items() if key.split(",")[0] not in fields
        }
        return ReferenceEntry(name, doc, is_class=True)
    signature = inspect.signature(value)
    parameters = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name not in {"self", "codings", "unknown"}
    ]
    own, named = {each: key for key in doc.named for each in key.split(", ")}, {}
    for each in parameters:
        if each.name in own:
            named[own[each.name]] = doc.named[own[each.name]]
        elif each.name == "predictors" and "values" in signature.parameters:
            named[each.name] = PAIRS
        elif text := ARGUMENTS.get(f"{each.name}={each.default}", ARGUMENTS.get(each.name)):
            named[each.name] = text
    doc.named = named | doc.named
    returned = signature.return_annotation
    usual = RESULTS | PREDICTIONS if "predictors" in signature.parameters else RESULTS
    doc.result = doc.result or usual.get(getattr(returned, "__name__", returned), "")
    needed = [each.name for each in parameters if str(each) == each.name]
    doc.example = doc.example or f"{spelled or name}({', '.join(needed)})"
    return ReferenceEntry(name, doc, inspect.Signature(parameters), is_class=is_class)


def members(kind: str, classes: dict[type, str]) -> Iterator[ReferenceEntry]:
    """One entry for each member, however many of the classes inherit it."""
    owners = defaultdict(list)
    for each in classes:
        for name, home in homes(each).items():
            owners[name, home].append(each)
    for (name, home), sharing in sorted(owners.items(), key=lambda item: item[0][0]):
        value = vars(home).get(name)
        if inspect.isfunction(value):
            entry = describe(f"{kind}.{name}", value, f"{classes[sharing[0]]}.{name}")
        else:
            entry = ReferenceEntry(f"{kind}.{name}", parse(explanation(home, name)))
        entry.owners = sharing if len(classes) > 1 else []
        yield entry


def homes(owner: type) -> dict[str, type]:
    """Each public member, and the class whose docstrings explain it."""
    found = {}
    for base in reversed(owner.__mro__):
        if base.__module__.startswith("tutorlib"):
            for name in [*vars(base), *inspect.get_annotations(base)]:
                if name not in found or explanation(base, name):
                    found[name] = base
    arguments = inspect.signature(owner).parameters if issubclass(owner, Model) else ()
    return {
        name: home
        for name, home in found.items()
        if not name.startswith("_")
        and name not in arguments
        and INTERNAL.isdisjoint([name, f"{home.__name__}.{name}"])
    }


def explanation(home: type, name: str) -> str:
    value = vars(home).get(name)
    if inspect.isfunction(value) or isinstance(value, property | cached_property):
        return value.__doc__ or ""
    return parse(home.__doc__).names().get(name, "")
