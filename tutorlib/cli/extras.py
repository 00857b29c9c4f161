"""The packages that only some commands need, which pyproject.toml lists as extras."""

import signal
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


def require(extra: str, then: list[str] | None = None) -> None:
    """Install what is missing if someone is there to agree, and otherwise say how.

    then: the command that goes on after an install, if not the same one again.
    """
    if not (wanted := missing(extra)):
        return
    need = f"{PURPOSES[extra]} needs {', '.join(wanted)}."
    if sys.stdin.isatty() and sys.stdout.isatty() and find_spec("pip"):
        print(f"{need}\nInstall now, in {sys.prefix}? [Y/n] ", end="", flush=True)
        agreed = sys.stdin.readline().lower() in ("\n", "y\n", "yes\n")
        if agreed and not _run_module("pip", "install", *wanted):
            # A new process, since this one may have loaded a package that pip has just replaced.
            signal.signal(signal.SIGINT, lambda *_: None)  # JupyterLab asks before it stops
            sys.exit(_run_module("tutorlib", *(then or sys.argv[1:])))
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    quoted = " ".join(f'"{each}"' for each in wanted)
    raise TutorlibError(f"{need} To install: {python} -m pip install {quoted}")


def _run_module(*command: str) -> int:
    return subprocess.run([sys.executable, "-m", *command]).returncode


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
