"""What pyproject.toml declares is what the code imports, and all of it is pinned."""

import ast
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tutorlib.cli import COMMANDS

ROOT = Path(__file__).parent.parent
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
CORE, EXTRAS = PYPROJECT["project"]["dependencies"], PYPROJECT["project"]["optional-dependencies"]
# Used, though never imported: as a kernel, as a pytest plugin, and for its copy of MathJax.
NOT_IMPORTED = {"ipykernel", "nbval", "sphinx-mathjax-offline"}


def names(requirements):
    """One with a marker only holds back what another package needs."""
    needs = map(Requirement, requirements)
    return {canonicalize_name(need.name) for need in needs if not need.marker}


OPTIONAL = names(EXTRAS["lab"] + EXTRAS["book"] + EXTRAS["check"]) - names(CORE)


@pytest.fixture(scope="module")
def homes():
    return packages_distributions()


def distributions(modules, homes):
    outside = {module.partition(".")[0] for module in modules}
    outside -= {*sys.stdlib_module_names, "tutorlib"}
    return {canonicalize_name(homes.get(module, [module])[0]) for module in outside}


def imported_under(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def test_what_is_declared_is_what_is_imported(homes):
    imported = [*imported_under(ROOT / "tutorlib"), *imported_under(ROOT / "lessons")]
    assert distributions(imported, homes) | NOT_IMPORTED == names(CORE) | OPTIONAL


def test_the_library_and_the_commands_load_without_the_extras(homes):
    barred = [name for name, owners in homes.items() if canonicalize_name(owners[0]) in OPTIONAL]
    assert {"jupyterlab", "sphinx", "pytest"} < set(barred)
    commands = ", ".join(f"tutorlib.cli.{name.replace('-', '_')}" for name in COMMANDS)
    bar = f"import sys; sys.modules.update(dict.fromkeys({barred}))"
    subprocess.run(
        [sys.executable, "-c", f"{bar}; from tutorlib import *; import {commands}"], check=True
    )


def pins(name):
    lines = (ROOT / name).read_text().splitlines()
    return [Requirement(line) for line in lines if not line.startswith("#")]


def test_every_dependency_is_pinned_and_the_test_tools_apart():
    course = [need for each in (CORE, *EXTRAS.values()) for need in each if "tutorlib[" not in need]
    tools = PYPROJECT["dependency-groups"]["dev"]
    for wanted, file in [(course, "requirements.txt"), (tools, "tests/requirements.txt")]:
        for need in map(Requirement, wanted):
            same = [pin for pin in pins(file) if pin.name == canonicalize_name(need.name)]
            versions = [str(pin.specifier).removeprefix("==") for pin in same]
            assert versions and all(each in need.specifier for each in versions), need
    assert "nbgrader" not in {pin.name for pin in pins("requirements.txt")}


def test_the_wheel_check_finds_a_platform_without_one(tmp_path, monkeypatch):
    pytest.importorskip("uv", reason="Needs uv, which `python course.py` installs.")
    monkeypatch.syspath_prepend(ROOT / ".ci")
    from wheels import fault

    with zipfile.ZipFile(tmp_path / "toy-1-py3-none-win_amd64.whl", "w") as wheel:
        wheel.writestr("toy-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1")
    pins = ["--no-index", f"--find-links {tmp_path.as_uri()}", "toy==1"]
    assert fault(pins, "x86_64-pc-windows-msvc", "3.12", None) == ""
    assert "toy==1" in fault(pins, "aarch64-pc-windows-msvc", "3.12", None)
