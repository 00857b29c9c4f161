"""Everything else that users call, at a usual and at a large size, on awkward simulated data.

    python tests/benchmarks/width.py [--only TEXT] [--memory]

Subjects are ragged, shuffled and named by text. `--memory` instead fits a million rows of each
model in a fresh process, and gives its time and peak memory (Linux and macOS).
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TQDM_DISABLE="1")

import argparse
import subprocess
import sys
import tempfile
import time
from functools import cache

import numpy as np
import pandas as pd

import tutorlib as tl

SIZES = (2_000, 20_000, 200_000)
SLOPE = "y ~ x + (1 + x | id)"
WIDE = "y ~ x + " + " + ".join(f"w{index}" for index in range(18))
NESTED = f"{SLOPE} + (1 | id:period)"
EMAX = "emax(conc) + (1 | id)"
GRID = np.linspace(0, 2, 200)


@cache
def data(kind, rows, slope_sd=0.6, wide=True):
    rng = np.random.default_rng(rows)
    weights = rng.gamma(2, size=rows // 12)
    names = np.array([f"S-{index:06}" for index in range(len(weights))], dtype=object)
    design = pd.DataFrame({"id": rng.choice(names, rows, p=weights / weights.sum())})
    design["x"] = rng.uniform(0, 2, rows)
    design = design.assign(**{f"w{index}": rng.normal(size=rows) for index in range(18 * wide)})
    if kind == "linear":
        return tl.LinearMixedModel(SLOPE, [1, 1], [2, slope_sd], sigma=1).simulate(design, rng)
    return tl.BinaryMixedModel(SLOPE, [-1.5, 1], [1, slope_sd]).simulate(design, rng)


def logistic(rows, formula="y ~ x + w0", **options):
    return tl.fit_logistic(formula, data("binary", rows), **options)


def binary(rows, formula=SLOPE, slope_sd=0.6, **options):
    return tl.fit_binary_mixed(formula, data("binary", rows, slope_sd), **options)


def linear(rows, formula=SLOPE, slope_sd=0.6):
    return tl.fit_linear_mixed(formula, data("linear", rows, slope_sd))


@cache
def nested_data(kind, rows):
    design = data(kind, rows).assign(period=np.random.default_rng(rows).integers(3, size=rows))
    if kind == "linear":
        model = tl.LinearMixedModel(NESTED, [1, 1], [2, 0.6], inner_sd=1, sigma=1)
        return model.simulate(design, 1)
    return tl.BinaryMixedModel(NESTED, [-1.5, 1], [1, 0.6], inner_sd=0.7).simulate(design, 1)


def nested(kind, rows, formula=NESTED):
    fitter = tl.fit_linear_mixed if kind == "linear" else tl.fit_binary_mixed
    return fitter(formula, nested_data(kind, rows))


@cache
def emax_data(rows):
    design = data("binary", rows).assign(conc=np.random.default_rng(rows).lognormal(0, 1.2, rows))
    design = tl.LinearMixedModel(f"m ~ {EMAX}", [0, 5, 0], [1], sigma=1).simulate(design, 1)
    return tl.BinaryMixedModel(f"y ~ {EMAX}", [-1.5, 3, 0], [1]).simulate(design, 1)


def emax(fitter, rows, formula):
    return fitter(formula, emax_data(rows))


def logistic_emax(rows):
    return emax(tl.fit_logistic, rows, "y ~ emax(conc) + w0")


def adjusted(rows):
    return binary(rows, "y ~ x + w0 + (1 | id)")


def drawn(plot, fit, *arguments):
    return tl.plots.png(getattr(tl.plots, plot)(fit, *arguments).figure)


def report(fit, exposure):
    with tempfile.TemporaryDirectory() as folder:
        tl.report(fit, f"{folder}/report.html", exposure=exposure)


def study(fit):
    return tl.simulation_study(fit.model, fit.data[["id", "x", "w0"]], 100, rng=1)


# Each time includes the fit. A last number limits the rows, where the work is many fits.
WORK = [
    ("Logistic, 20 terms, probit", lambda n: logistic(n, WIDE, link="probit")),
    ("Logistic, spline", lambda n: logistic(n, "y ~ bs(x, df=5) + w0")),
    ("Logistic, profile intervals", lambda n: logistic(n).tidy("profile")),
    ("Firth, profile intervals", lambda n: logistic(n, firth=True).tidy()),
    ("Calibration, with its curves", lambda n: (repr(c := logistic(n).calibration()), c.smooth)),
    ("Optimism, 200 resamples", lambda n: logistic(n).validate(rng=1), 20_000),
    ("Linear mixed, Kenward-Roger", lambda n: linear(n).tidy("kenward-roger")),
    ("The same, 20 terms", lambda n: linear(n, f"{WIDE} + (1 + x | id)").tidy("kenward-roger")),
    ("The same, no slope variance", lambda n: linear(n, slope_sd=0).tidy("kenward-roger")),
    ("Linear mixed, intervals for SDs", lambda n: linear(n).variance_components()),
    ("Linear mixed, influence", lambda n: linear(n).influence()),
    ("Linear mixed, four effects", lambda n: linear(n, "y ~ x + (1 + x + w0 + w1 | id)").tidy()),
    ("Linear, inner level, Kenward-Roger", lambda n: nested("linear", n).tidy("kenward-roger")),
    ("Binary, two intercepts", lambda n: nested("binary", n, "y ~ x + (1 | id/period)")),
    ("Binary, slope and inner level", lambda n: nested("binary", n), 20_000),
    ("Binary mixed, influence", lambda n: binary(n).influence(), 20_000),
    ("Binary mixed, random intercept", lambda n: binary(n, "y ~ x + (1 | id)")),
    ("Binary mixed, random slope", binary),
    ("The same, probit", lambda n: binary(n, link="probit")),
    ("The same, 20 terms", lambda n: binary(n, f"{WIDE} + (1 + x | id)")),
    ("The same, no slope variance", lambda n: binary(n, slope_sd=0)),
    ("Binary mixed, population curve", lambda n: binary(n).population(x=GRID)),
    ("Binary mixed, intervals for SDs", lambda n: binary(n).variance_components(), 20_000),
    ("Binary mixed, 100 bootstrap refits", lambda n: binary(n).bootstrap(100, rng=1), 2_000),
    ("Emax, linear", lambda n: emax(tl.fit_linear, n, "m ~ emax(conc)").ed50()),
    ("Emax, logistic", lambda n: emax(tl.fit_logistic, n, "y ~ emax(conc)").ed50()),
    ("Emax, linear mixed", lambda n: emax(tl.fit_linear_mixed, n, f"m ~ {EMAX}").ed50()),
    ("Emax, binary mixed", lambda n: emax(tl.fit_binary_mixed, n, f"y ~ {EMAX}").ed50()),
    ("Average, logistic", lambda n: logistic(n).average(x=[0, 1, 2])),
    ("Average, binary mixed", lambda n: adjusted(n).average(x=[0, 1, 2])),
    ("Plot: forest, logistic", lambda n: drawn("forest", logistic(n))),
    ("Plot: vpc, logistic", lambda n: drawn("vpc", logistic(n))),
    ("Plot: vpc, linear mixed", lambda n: drawn("vpc", linear(n))),
    ("Plot: curve, binary mixed", lambda n: drawn("exposure_response", adjusted(n), "x"), 20_000),
    ("Report, logistic", lambda n: report(logistic(n), "x")),
    ("Report, logistic Emax", lambda n: report(logistic_emax(n), "conc"), 20_000),
    ("Report, binary mixed", lambda n: report(adjusted(n), "x"), 20_000),
    ("100 simulated studies, logistic", lambda n: study(logistic(n)), 20_000),
    ("100 simulated studies, linear mixed", lambda n: study(linear(n)), 20_000),
    ("100 simulated studies, binary mixed", lambda n: study(binary(n)), 2_000),
]
MILLION = {
    "logistic": lambda: tl.fit_logistic("y ~ x", data("binary", 10**6, wide=False)).tidy(),
    "linear": lambda: tl.fit_linear_mixed(SLOPE, data("linear", 10**6, wide=False)).tidy(
        "kenward-roger"
    ),
    "binary": lambda: tl.fit_binary_mixed(SLOPE, data("binary", 10**6, wide=False)).tidy(),
}


def seconds(work, rows):
    taken = []
    while len(taken) < 3 and sum(taken) < 1.5:
        start = time.process_time()
        work(rows)
        taken.append(time.process_time() - start)
    return min(taken)


def million(name):
    import resource

    data("linear" if name == "linear" else "binary", 10**6, wide=False)
    taken = seconds(lambda _: MILLION[name](), None)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(f"{name}: {taken:.2f} s, {peak / (1e6 if sys.platform == 'darwin' else 1e3):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--memory", nargs="?", const="each")
    args = parser.parse_args()
    if args.memory == "each":
        for name in MILLION:
            subprocess.run([sys.executable, __file__, "--memory", name], check=True)
        return
    if args.memory:
        million(args.memory)
        return
    print(f"{'Milliseconds, at rows:':38}" + "".join(f"{rows:10,}" for rows in SIZES))
    for name, work, *most in (each for each in WORK if args.only.lower() in each[0].lower()):
        sizes = [rows for rows in SIZES if rows <= min(most, default=rows)]
        for rows in sizes:
            for kind in ("binary", "linear"):
                data(kind, rows, 0.6), data(kind, rows, 0), nested_data(kind, rows)
            emax_data(rows)
        times = "".join(f"{1000 * seconds(work, rows):10,.0f}" for rows in sizes)
        print(f"{name:38}{times}", flush=True)


if __name__ == "__main__":
    main()
