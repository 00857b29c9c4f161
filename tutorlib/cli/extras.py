"""The packages that only some commands need, which pyproject.toml lists as extras."""

import subprocess
import sys
from importlib.metadata import PackageNotFoundError, requires, version
from importlib.util import find_spec

from packaging.requirements import Requirement

from tutorlib.errors import TutorlibError

PURPOSES = {
    "lab": "Opening the lessons in JupyterLab",
    "book": "Building the book or the decks",
    "check": "Checking lessons",
}


def require(extra: str) -> None:
    """Install what is missing if someone is there to agree, and otherwise say how."""
    if not (wanted := missing(extra)):
        return
    need = f"{PURPOSES[extra]} needs {', '.join(wanted)}."
    pip = [sys.executable, "-m", "pip", "install"]
    if sys.stdin.isatty() and sys.stdout.isatty() and find_spec("pip"):
        agreed = input(f"{need}\nInstall now, in {sys.prefix}? [Y/n] ").strip().lower()
        if agreed in ("", "y", "yes") and not subprocess.run([*pip, *wanted]).returncode:
            # This process may have loaded a package that pip has just replaced.
            sys.exit(subprocess.run([sys.executable, "-m", "tutorlib", *sys.argv[1:]]).returncode)
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    raise TutorlibError(f'{need} To install: {python} -m pip install "tutorlib[{extra}]"')


def missing(extra: str) -> list[str]:
    """The extra's requirements that this environment does not meet."""
    return [
        f"{need.name}{need.specifier}"
        for need in map(Requirement, requires("tutorlib") or [])
        if need.marker and need.marker.evaluate({"extra": extra}) and not _is_met(need)
    ]


def _is_met(need: Requirement) -> bool:
    try:
        return need.specifier.contains(version(need.name), prereleases=True)
    except PackageNotFoundError:
        return False
