"""CPU time of reading files and of the QT analysis: python tests/benchmarks/practice.py"""

import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

import tutorlib as tl

ROWS, SHEET_ROWS = 500_000, 50_000


def seconds(work):
    taken = []
    while len(taken) < 5 and sum(taken) < 2:
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return min(taken)


def tables(rows):
    rng, subjects = np.random.default_rng(1), np.arange(rows) // 20
    numbers = {"x": rng.normal(size=rows).round(4), "y": rng.integers(2, size=rows)}
    labels = {
        "USUBJID": [f"ABC-{each:05}" for each in subjects],
        "TRTA": rng.choice(["Placebo", "Drug 10 mg", "Drug 30 mg"], rows),
        "AVISIT": rng.choice(["Day 1", "Day 7", "Week 4"], rows),
    }
    return {
        "numbers": pd.DataFrame({"id": subjects, **numbers}),
        "labels and numbers": pd.DataFrame(labels | numbers),
        "ECGs": tl.datasets.simulate_qtc_study(rows // 90, rng=1),
        "a new text id in each row": pd.DataFrame(
            {"id": [f"S{each:07}" for each in range(rows)], **numbers}
        ),
    }


def compare(name, path, plain):
    ours, theirs = seconds(partial(tl.read_table, path)), seconds(partial(plain, path))
    print(f"  {name:32} {1000 * ours:6.0f} ms; plain {1000 * theirs:6.0f} ms", flush=True)


def reading(path, rows):
    print(f"read_table, {rows:,} rows (Excel: up to {SHEET_ROWS:,})")
    every = tables(rows)
    for name, table in every.items():
        table.to_csv(path, index=False)
        compare(f"CSV, {name}", path, pd.read_csv)
    table = every["labels and numbers"]
    pyreadstat.write_xport(table, path, file_format_version=5)
    compare("SAS transport", path, pyreadstat.read_xport)
    table.head(SHEET_ROWS).to_excel(path := path.with_suffix(".xlsx"), index=False)
    compare("Excel", path, partial(pd.read_excel, engine="calamine"))


def qtc(report, n_subjects):
    raw = tl.datasets.simulate_qtc_study(n_subjects, rng=1)
    changes = tl.qtc_changes(raw)
    print(f"QT study: {n_subjects:,} subjects, {len(raw):,} ECGs")
    steps = {
        "qtc_changes": lambda: tl.qtc_changes(raw),
        "concentration_qtc, with every check": lambda: tl.concentration_qtc(changes).verdict(),
        "the same, with its report": lambda: tl.report(tl.concentration_qtc(changes), report),
        "qtc_by_time, with its report": lambda: tl.report(tl.qtc_by_time(changes), report),
    }
    for name, step in steps.items():
        print(f"  {name:40} {seconds(step):7.3f} s", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", tl.TutorlibWarning)  # of rows that repeat by chance
    with tempfile.TemporaryDirectory() as folder:
        for rows in (ROWS // 100, ROWS):
            reading(Path(folder) / "study", rows)
        for n_subjects in (24, 11_112):
            qtc(Path(folder) / "report.html", n_subjects)
