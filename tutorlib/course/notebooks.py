"""Reading, running and writing notebooks."""

import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import environ
from pathlib import Path
from subprocess import DEVNULL
from typing import TypeVar

import nbformat
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from tutorlib.errors import TutorlibError

PNG = "image/png"
NO_DATA = "DataUnavailableError"
CELL_TIMEOUT = 600

Result = TypeVar("Result")


class NoDataError(TutorlibError):
    """A notebook needs study data that could be neither found nor downloaded."""


def read(path: Path) -> NotebookNode:
    """A notebook, or a Markdown page as a notebook of one cell."""
    text = path.read_text("utf-8")
    if path.suffix == ".md":
        return nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    try:
        return nbformat.reads(text, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise TutorlibError(f"{path} is not a notebook: {error}") from error


def to_bytes(notebook: NotebookNode) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()


def cells(notebook: NotebookNode, kind: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def drop_empty_text(notebook: NotebookNode) -> None:
    """A cell whose text was all withheld would open as an empty box."""
    notebook.cells = [cell for cell in notebook.cells if cell.source or cell.cell_type == "code"]


def slide_type(cell: NotebookNode) -> str:
    """Empty for a cell that continues its slide."""
    return cell.metadata.get("slideshow", {}).get("slide_type") or ""


def pictures(outputs: Iterable[NotebookNode]) -> list[NotebookNode]:
    return [output for output in outputs if PNG in output.get("data", {})]


def description(output: NotebookNode) -> str:
    """What a picture shows, in words."""
    metadata = output.get("metadata", {})
    return metadata.get(PNG, {}).get("alt") or metadata.get("alt", "")


def where(notebook: NotebookNode, index: int) -> str:
    """Names a cell so that its author can find it."""
    opening = notebook.cells[index].source.strip().partition("\n")[0][:50]
    return f'cell {index + 1} ("{opening}")'


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


def kernel_environment(*, static: bool = False) -> dict[str, str]:
    """The variables of a kernel whose outputs are kept: no progress bars, and one core each."""
    inherited = {name: value for name, value in environ.items() if name != "TUTORLIB_STATIC"}
    quiet = {"TQDM_DISABLE": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return inherited | quiet | ({"TUTORLIB_STATIC": "1"} if static else {})


def execute(
    notebook: NotebookNode,
    path: Path,
    environment: Mapping[str, str],
    *,
    allow_errors: bool = False,
) -> None:
    """Run `notebook` in the folder of `path`, replacing its outputs."""
    # With no folders to search, "python3" is this interpreter, whatever the user has registered.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    started: list[int] = []
    client = NotebookClient(
        notebook,
        km=manager,
        timeout=CELL_TIMEOUT,
        startup_timeout=CELL_TIMEOUT,
        allow_errors=allow_errors,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        on_cell_start=lambda cell, cell_index: started.append(cell_index),
    )
    try:
        client.execute(cwd=path.parent, env=dict(environment), stderr=DEVNULL, cleanup_kc=True)
    except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
        if isinstance(error, CellExecutionError) and error.ename == NO_DATA:
            raise NoDataError(error.evalue) from error
        place = where(notebook, started[-1])
        raise TutorlibError(
            f"{path.name}, {place} failed.\n{without_colour(str(error))}"
        ) from error


def in_parallel(work: Callable[[Path], Result], paths: Iterable[Path]) -> list[Result]:
    """One notebook a core. Threads suffice, since each kernel is a process."""
    with ThreadPoolExecutor(min(cpu_count(), 8)) as pool:
        return list(pool.map(work, paths))
