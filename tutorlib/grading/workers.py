"""Share a class's studies among the cores. Each takes several fits, and none needs another."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import TypeVar

from tutorlib.exercises import bank
from tutorlib.exercises.definition import Definition, definitions_in
from tutorlib.syllabus.importing import import_file

FEWEST_FOR_A_WORKER = 15  # or starting it would take longer than its work
MOST_WORKERS = 8  # each takes about 150 MB
ITEMS_IN_A_TASK = 5

Item = TypeVar("Item")
Result = TypeVar("Result")


def own_questions(chosen: Sequence[str]) -> list[Definition]:
    """The questions of the Python files among an instructor's choices."""
    files = (Path(each) for each in chosen if each.endswith(".py"))
    return [definition for file in files for definition in definitions_in(vars(import_file(file)))]


def for_each(
    items: Sequence[Item],
    work: Callable[[Definition, Item], Result],
    definitions: Sequence[Definition],
    chosen: Sequence[str],
) -> Iterator[list[Result]]:
    """For each item in turn, `work` with each definition, which is a lesson's or among `chosen`."""
    from joblib import Parallel, cpu_count, delayed

    n_workers = min(cpu_count(), MOST_WORKERS, len(items) // FEWEST_FOR_A_WORKER)
    if n_workers < 2 or not any(definition.is_analysis for definition in definitions):
        yield from ([work(definition, item) for definition in definitions] for item in items)
        return
    names = [definition.name for definition in definitions]
    tasks = (
        delayed(_task)(items[start : start + ITEMS_IN_A_TASK], work, names, chosen, Path.cwd())
        for start in range(0, len(items), ITEMS_IN_A_TASK)
    )
    for results in Parallel(n_workers, return_as="generator")(tasks):
        yield from results


def _task(
    items: Sequence[Item],
    work: Callable[[Definition, Item], Result],
    names: Sequence[str],
    chosen: Sequence[str],
    folder: Path,
) -> list[list[Result]]:
    """A worker finds the questions again by name, since an author's code may not pickle."""
    with chdir(folder):
        own = {definition.name: definition for definition in own_questions(chosen)}
        definitions = [own.get(name) or bank.find(name) for name in names]
        return [[work(definition, item) for definition in definitions] for item in items]
