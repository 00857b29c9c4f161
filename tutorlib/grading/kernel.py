"""Run a student's notebook. This executes their code, with all the rights of whoever grades."""

import math
import subprocess
import tempfile
import time
from typing import Any

import nbformat
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError

from tutorlib.grading.records import RECORD_TYPE

MOST_RECORDS_IN_A_CELL = 200


class _RecordsOnly(NotebookClient):
    """Keeps no other output, so that a loop that prints cannot fill the grader's memory."""

    def output(self, outs: Any, msg: dict[str, Any], display_id: Any, cell_index: int) -> Any:
        if RECORD_TYPE in msg["content"].get("data", {}) and len(outs) < MOST_RECORDS_IN_A_CELL:
            return super().output(outs, msg, display_id, cell_index)
        return None


def run_notebook(notebook: dict[str, Any], seconds: float) -> tuple[dict[str, Any], str]:
    """The notebook after a run in its own temporary folder, and why it stopped early, if it did."""
    stamp = notebook.get("metadata", {}).get("tutorlib", {})
    fresh = nbformat.v4.new_notebook(metadata={"tutorlib": stamp})
    for cell in notebook["cells"]:
        is_code = cell.get("cell_type") == "code"  # an answer may have been typed in any other
        new_cell = nbformat.v4.new_code_cell if is_code else nbformat.v4.new_raw_cell
        fresh.cells.append(new_cell("".join(cell.get("source", ""))))
        fresh.cells[-1].id = str(cell.get("id", ""))

    started: list[float] = []

    def time_left(_: object) -> int:
        started.append(time.monotonic())  # the clock starts at the first cell, not at start-up
        left = started[0] + seconds - started[-1]
        if left <= 0:
            raise CellTimeoutError("out of time")
        return math.ceil(left)

    # With no folders to search, the kernel is this Python, whatever the notebook asks for.
    specs = KernelSpecManager(kernel_dirs=[])
    client = _RecordsOnly(
        fresh,
        km=AsyncKernelManager(kernel_name="python3", kernel_spec_manager=specs),
        timeout_func=time_left,
        allow_errors=True,
        shutdown_kernel="immediate",
    )
    client.log.disabled = True
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with tempfile.TemporaryDirectory(prefix="tutorlib-", ignore_cleanup_errors=True) as folder:
        try:
            client.execute(cwd=folder, cleanup_kc=True, **silent)
        except CellTimeoutError:
            return fresh, f"It was stopped after {seconds:g} s."
        except DeadKernelError:
            return fresh, "Its kernel died."
        except Exception as error:  # one notebook must not stop the others
            return fresh, f"It could not be run: {error}"
    return fresh, ""
