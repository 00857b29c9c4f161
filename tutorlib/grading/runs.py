"""Runs of notebooks that came without recorded answers, kept so that regrading needs no rerun."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tutorlib.grading.files import digest
from tutorlib.writing import write_whole


@dataclass(frozen=True)
class Reruns:
    """`seconds` is the time allowed for each notebook. Without it, nothing is executed."""

    folder: Path
    seconds: float | None = None

    def of(self, notebook: dict[str, Any]) -> tuple[dict[str, Any], str] | None:
        """The notebook after its run and why that stopped early, or None if it has had none."""
        path = self.folder / "history" / "runs" / f"{digest(json.dumps(notebook))[:32]}.json"
        executed, failure = json.loads(path.read_bytes()) if path.exists() else (None, "not run")
        if failure and self.seconds:
            from tutorlib.grading.kernel import run_notebook

            executed, failure = run_notebook(notebook, self.seconds)
            write_whole(path, json.dumps([executed, failure]).encode())
        return (executed, failure) if executed else None
