"""Fails unless every pin has a wheel for each common platform and supported Python.

Run `.venv/bin/python .ci/wheels.py`. Files of pins may follow, to be checked in place of ours.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import course

PYTHONS = ["3.11", "3.12", "3.13", "3.14", "3.15"]
SYSTEMS = ["unknown-linux-gnu", "pc-windows-msvc", "apple-darwin"]
PLATFORMS = [f"{chip}-{system}" for system in SYSTEMS for chip in ("x86_64", "aarch64")]
# No release of these has a wheel there. The README says to use another Python.
NO_WHEEL_EXISTS = {
    ("aarch64-pc-windows-msvc", "3.11"): "pyyaml",
    ("aarch64-pc-windows-msvc", "3.15"): "python-calamine",
}


def fault(pins: list[str], platform: str, python: str, variables: dict[str, str] | None) -> str:
    """Why uv cannot meet the pins from wheels alone. Empty if it can."""
    excused = NO_WHEEL_EXISTS.get((platform, python))
    lines = "\n".join(pin for pin in pins if pin.partition("==")[0] != excused)
    uv = [sys.executable, "-m", "uv", "pip", "compile", f"--python={sys.executable}", "--quiet"]
    target = [f"--python-platform={platform}", f"--python-version={python}"]
    command = [*uv, *target, "--only-binary=:all:", "--no-deps", "-"]
    done = subprocess.run(command, input=lines, env=variables, capture_output=True, text=True)
    return f"status {done.returncode}\n{done.stderr}" if done.returncode else ""


def main(files: list[Path]) -> int:
    pins = [course.UV, *(line for file in files for line in file.read_text().splitlines())]
    variables, targets = course.uv_variables(), list(product(PLATFORMS, PYTHONS))
    faults = {target: text for target in targets if (text := fault(pins, *target, variables))}
    for (platform, python), text in faults.items():
        print(f"{platform}, Python {python}: {text}")
    print(f"The pins lack wheels on {len(faults)} of {len(targets)} pairs of platform and Python.")
    return int(bool(faults))


if __name__ == "__main__":
    ours = [course.ROOT / "requirements.txt", course.ROOT / "tests" / "requirements.txt"]
    sys.exit(main([*map(Path, sys.argv[1:])] or ours))
