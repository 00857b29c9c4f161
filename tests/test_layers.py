"""Each layer of the library imports only from those before it."""

import ast
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import tutorlib

LAYERS = [
    "textbook",
    "errors",
    "checks",
    "writing",
    "templates",
    "widget_view",
    "progress_bar",
    "results",
    "numerics",
    "tables",
    "formulas",
    "files",
    "datasets",
    "models",
    "fits",
    "studies",
    "qtc",
    "plots",
    "reports",
    "worksheet",
    "syllabus",
    "explorers",
    "exercises",
    "grading",
    "quizzes",
    "course",
    "cli",
    "__main__",
]
PACKAGE = Path(tutorlib.__file__).parent


def imported_names(path):
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_no_layer_imports_from_a_later_one():
    upward = []
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        later = {f"tutorlib.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :]}
        upward += [
            f"{path.relative_to(PACKAGE)} imports {name}"
            for name in imported_names(path)
            if ".".join(name.split(".")[:2]) in later
        ]
    assert upward == []


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def test_no_modules_import_each_other():
    paths = {module_name(path): path for path in PACKAGE.rglob("*.py")}
    graph = {
        module: {
            name if name in paths else name.rpartition(".")[0] for name in imported_names(path)
        }
        for module, path in paths.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= set(paths)  # raises on a cycle


def test_kernels_know_nothing_of_tables_or_progress_bars():
    barred = ("pandas", "tqdm", "tutorlib.results", "tutorlib.progress_bar")
    kernels = (PACKAGE / "numerics").rglob("*.py")
    assert [n for path in kernels for n in imported_names(path) if n.startswith(barred)] == []


def test_no_two_classes_share_a_name():
    bodies = (ast.parse(path.read_text("utf-8")).body for path in PACKAGE.rglob("*.py"))
    names = Counter(node.name for body in bodies for node in body if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []


FIRST_FITS = """
import sys, tutorlib as tl
model = tl.BinaryMixedModel("y ~ x + (1 | id)", [0, 1], [1])
data = model.simulate(tl.schedule(20, x=[-1, 0, 1], repeats=2), rng=1)
for fit in (tl.fit_logistic, tl.fit_linear):
    repr(fit("y ~ x", data))
for fit in (tl.fit_binary_mixed, tl.fit_linear_mixed):
    repr(fit(model.formula, data))
print(*sys.modules)
"""


def test_a_first_fit_loads_nothing_slow():
    loaded = subprocess.check_output([sys.executable, "-c", FIRST_FITS], text=True).split()
    assert "tutorlib.fits.base" in loaded
    assert not {"matplotlib", "ipywidgets", "scipy.stats", "IPython"} & set(loaded)
