"""The work that peers.py times. Each runner gives (estimates, standard errors). All simulated."""

import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import curve_fit

import tutorlib as tl

BINARY = tl.BinaryMixedModel("y ~ x + (1 + x | id)", beta=[-2, 1.2], sd=[0.6, 0.4])
LINEAR = tl.LinearMixedModel(
    "y ~ within + between + (1 + within | id)", beta=[2, 0.4, 0.2], sd=[2, 0.1], sigma=1
)
NESTED = tl.LinearMixedModel(
    "y ~ x + (1 + x | id) + (1 | id:period)", [2, 0.4], [2, 0.5], inner_sd=1, sigma=1
)
EMAX = tl.LinearModel("y ~ emax(dose)", [1, 10, np.log(15)], sigma=2)
REFITS = 1000
IN_R = ("lme4", "nls", "DoseFinding")
NLS = "nls(y ~ a + b * dose / (dose + exp(c)), d, list(a=1, b=10, c=log(15)))"
FIT_MOD = "fitMod(d$dose, d$y, model='emax', bnds=c(0.1, 150))"  # its default bounds for ED50
FIT_MOD_TABLE = (
    f"{{fit <- {FIT_MOD}; b <- coef(fit); "
    "cbind(c(b[1:2], log(b[3])), sqrt(diag(vcov(fit))) / c(1, 1, b[3]))}"
)


class Unavailable(Exception):
    pass


@dataclass
class Task:
    name: str
    goal: int
    runners: Callable
    tolerance: tuple = (0.01, 0.005)  # estimates, in standard errors; standard errors, as a share


def binary_data(subjects, distinct, seed=11):
    design = tl.schedule(subjects, x=[0, 0.5, 1, 1.5, 2], repeats=4)
    rng = np.random.default_rng(seed)
    if distinct:
        design["x"] = rng.uniform(0, 2, len(design))
    return BINARY.simulate(design, rng)


def linear_data(subjects, each, seed=12):
    rng = np.random.default_rng(seed)
    design = tl.schedule(subjects, repeats=each)
    level = rng.uniform(2, 30, subjects).repeat(each)
    design["conc"] = level * rng.uniform(0.3, 1.7, len(design))
    return LINEAR.simulate(tl.within_between(design, "conc", reference=10), rng)


def logistic_data(rows, predictors, seed=13):
    rng = np.random.default_rng(seed)
    names = [f"x{index}" for index in range(predictors)]
    beta = [-0.5, 0.8, -0.4, 0.2, 0.1][: predictors + 1]
    model = tl.LogisticModel("y ~ " + " + ".join(names), beta)
    design = pd.DataFrame({name: rng.normal(size=rows) for name in names})
    return model.formula, model.simulate(design, rng)


def tidied(fit, method=None):
    table = fit.tidy(method)
    return table["estimate"].to_numpy(), table["std_error"].to_numpy()


def by_glmm(data, formula, family="gaussian", **options):
    fit = import_module("glmm").fit(data, formula, family, **options)
    return fit.beta, fit.se


def by_mixedlm(data, formula, df):
    mixedlm = import_module("mixedlm")
    fit = mixedlm.lmer(formula, data)
    getattr(mixedlm, df)(fit)
    return fit.beta, np.sqrt(np.diag(fit.vcov()))


def by_mixedlm_laplace(data, formula):
    mixedlm = import_module("mixedlm")
    fit = mixedlm.glmer(formula, data, family=mixedlm.families.Binomial())
    return fit.beta, np.sqrt(np.diag(fit.vcov()))


def by_statsmodels_logit(data, formula):
    fit = import_module("statsmodels.formula.api").logit(formula, data).fit(disp=False)
    return fit.params.to_numpy(), fit.bse.to_numpy()


def by_statsmodels_mixed(data):
    api = import_module("statsmodels.formula.api")
    fit = api.mixedlm("y ~ within + between", data, groups="id", re_formula="~within").fit()
    return fit.fe_params.to_numpy(), fit.bse_fe.to_numpy()


def by_firthmodels(data):
    model = import_module("firthmodels").FirthLogisticRegression()
    fit = model.fit(data.drop(columns="y"), data["y"])
    return np.append(fit.intercept_, fit.coef_), np.roll(fit.bse_, 1)


def by_r(data, packages, found, runs=1):
    """`found` is R code for a table of estimates and errors from the data frame d.

    Also gives R's own CPU time: the mean of `runs`, since its clock counts whole milliseconds.
    """
    if not shutil.which("Rscript"):
        raise Unavailable
    script = f"""
        for (name in strsplit("{packages}", " ")[[1]]) library(name, character.only=TRUE)
        d <- read.csv(commandArgs(TRUE)[1])
        run <- function() {found}
        if ({runs} > 1) found <- run()
        seconds <- system.time(for (each in 1:{runs}) found <- run())
        cat(sum(seconds[1:2]) / {runs}, found[, 1], found[, 2])
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        data.to_csv(path, index=False)
        command = ["Rscript", "-e", " ".join(f"{line};" for line in script.strip().splitlines())]
        done = subprocess.run([*command, path], capture_output=True, text=True)
    if done.returncode:
        raise Unavailable
    seconds, *numbers = map(float, done.stdout.split())
    return *np.reshape(numbers, (2, -1)), seconds


def binary_mixed(subjects, distinct, nodes):
    data, formula = binary_data(subjects, distinct), BINARY.formula
    runners = {
        "tutorlib": lambda: tidied(tl.fit_binary_mixed(formula, data, nodes=nodes)),
        "glmm": partial(by_glmm, data, formula, "binomial", nagq=nodes),
    }
    if nodes == 1:  # the others have no quadrature for a random slope
        runners["mixedlm"] = partial(by_mixedlm_laplace, data, formula)
        runners["lme4"] = partial(
            by_r, data, "lme4", f"coef(summary(glmer({formula}, d, binomial)))"
        )
    return runners


def linear_mixed(subjects, each, method):
    data, formula = linear_data(subjects, each), LINEAR.formula
    in_r = f"coef(summary(lmer({formula}, d), ddf='{method.title()}'))"
    runners = {
        "tutorlib": lambda: tidied(tl.fit_linear_mixed(formula, data), method),
        "mixedlm": partial(by_mixedlm, data, formula, method.replace("-", "_") + "_df"),
        "lme4": partial(by_r, data, "lmerTest pbkrtest", in_r, runs=5 if subjects < 1000 else 1),
    }
    if method == "satterthwaite":
        runners["glmm"] = partial(by_glmm, data, formula)
        if subjects < 1000:
            runners["statsmodels"] = partial(by_statsmodels_mixed, data)
    return runners


def logistic(rows, predictors):
    formula, data = logistic_data(rows, predictors)
    return {
        "tutorlib": lambda: tidied(tl.fit_logistic(formula, data)),
        "glmm": partial(by_glmm, data, formula, "binomial"),
        "statsmodels": partial(by_statsmodels_logit, data, formula),
    }


def firth(rows):
    formula, data = logistic_data(rows, 4)
    return {
        "tutorlib": lambda: tidied(tl.fit_logistic(formula, data, firth=True), "wald"),
        "firthmodels": partial(by_firthmodels, data),
    }


def nested(subjects):
    design = tl.schedule(subjects, period=[1, 2, 3, 4], repeats=6)
    design["x"] = np.random.default_rng(14).uniform(0, 2, len(design))
    data = NESTED.simulate(design, 14)
    return {
        "tutorlib": lambda: tidied(tl.fit_linear_mixed(NESTED.formula, data)),
        "glmm": partial(by_glmm, data, NESTED.formula),
    }


def spread(draws):
    return np.mean(draws, axis=0), np.std(draws, axis=0, ddof=1)


def outcomes_of(model, data):
    return [model.simulate(data, seed)["y"].to_numpy(float) for seed in range(REFITS)]


def bootstrap(linear):
    """The peer's loop gets its simulated outcomes free, and skips its degrees of freedom."""
    formula, data = (LINEAR.formula, linear_data(40, 8)) if linear else logistic_data(200, 1)
    fitter = tl.fit_linear_mixed if linear else tl.fit_logistic
    model = fitter(formula, data).model
    columns, outcomes = {name: data[name].to_numpy() for name in data}, outcomes_of(model, data)
    options = {"satterthwaite": False} if linear else {"family": "binomial"}

    def ours():
        draws = fitter(formula, data).bootstrap(REFITS, rng=1).draws
        return spread(draws.to_numpy()[:, : len(model.beta)])

    def loop():
        return spread([by_glmm(columns | {"y": y}, formula, **options)[0] for y in outcomes])

    return {"tutorlib": ours, "glmm": loop}


def simulation():
    """The peer's loop gets its simulated outcomes free. Both work out degrees of freedom."""
    data = linear_data(40, 8)
    columns, outcomes = {name: data[name].to_numpy() for name in data}, outcomes_of(LINEAR, data)

    def ours():
        found = tl.simulation_study(LINEAR, data, REFITS, rng=1).estimates["estimate"]
        return spread(found.to_numpy().reshape(REFITS, -1)[:, : len(LINEAR.beta)])

    def loop():
        return spread([by_glmm(columns | {"y": y}, LINEAR.formula)[0] for y in outcomes])

    return {"tutorlib": ours, "glmm": loop}


def emax(refits):
    """SciPy and nls get the true values to start from, and climb to the nearest peak.

    DoseFinding searches a grid first, as we do. The loops get their simulated outcomes free.
    """
    data = EMAX.simulate(tl.schedule(20, dose=[0, 5, 10, 25, 50, 100]), 15)
    dose, fit = data["dose"].to_numpy(float), tl.fit_linear(EMAX.formula, data)

    def curve(x, intercept, top, log_ed50):
        return intercept + top * x / (x + np.exp(log_ed50))

    def by_scipy(y):
        estimates, covariance = curve_fit(curve, dose, y, EMAX.beta)
        return estimates, np.sqrt(covariance.diagonal())

    if not refits:
        return {
            "tutorlib": lambda: tidied(tl.fit_linear(EMAX.formula, data), "wald"),
            "scipy": partial(by_scipy, data["y"].to_numpy()),
            "nls": partial(by_r, data, "stats", f"coef(summary({NLS}))", 300),
            "DoseFinding": partial(by_r, data, "DoseFinding", FIT_MOD_TABLE, 300),
        }
    outcomes = outcomes_of(fit.model, data)

    def ours():
        draws = tl.fit_linear(EMAX.formula, data).bootstrap(REFITS, rng=1).draws
        return spread(draws.to_numpy()[:, :3])

    def in_r(package, estimates):
        each = (
            f"vapply(d[-1], function(y) {{d <- list(dose=d$dose, y=y); {estimates}}}, numeric(3))"
        )
        table = pd.DataFrame(np.column_stack([dose, *outcomes])).rename(columns={0: "dose"})
        return by_r(table, package, f"{{b <- {each}; cbind(rowMeans(b), apply(b, 1, sd))}}", 2)

    return {
        "tutorlib": ours,
        "scipy": lambda: spread([by_scipy(y)[0] for y in outcomes]),
        "nls": partial(in_r, "stats", f"coef({NLS})"),
        "DoseFinding": partial(in_r, "DoseFinding", f"b <- coef({FIT_MOD}); c(b[1:2], log(b[3]))"),
    }


MONTE_CARLO = (0.18, 0.13)  # four standard errors of the gap between two sets of 1,000 draws
# mixedlm adjusts only the degrees of freedom, so its standard errors lack our widening.
UNWIDENED = (0.01, 0.03)
TASKS = [
    Task("11×11 nodes, 1,600 rows, 5 doses", 10, partial(binary_mixed, 80, False, 11)),
    Task("11×11 nodes, 1,600 rows, all distinct", 10, partial(binary_mixed, 80, True, 11)),
    Task("11×11 nodes, 50,000 rows, 5 doses", 15, partial(binary_mixed, 2500, False, 11)),
    Task("11×11 nodes, 50,000 rows, all distinct", 15, partial(binary_mixed, 2500, True, 11)),
    Task("Laplace, 50,000 rows, 5 doses", 3, partial(binary_mixed, 2500, False, 1)),
    Task("Laplace, 50,000 rows, all distinct", 3, partial(binary_mixed, 2500, True, 1)),
    Task("Kenward-Roger, 320 rows", 3, partial(linear_mixed, 40, 8, "kenward-roger"), UNWIDENED),
    Task("Satterthwaite, 200,000 rows", 3, partial(linear_mixed, 20000, 10, "satterthwaite")),
    Task("Nested linear mixed, 48,000 rows", 3, partial(nested, 2000)),
    Task("Simulation study, linear mixed, 320 rows", 5, simulation, MONTE_CARLO),
    Task("Bootstrap, Emax, 120 rows", 20, partial(emax, True), MONTE_CARLO),
    Task("Bootstrap, linear mixed, 320 rows", 10, partial(bootstrap, True), MONTE_CARLO),
    Task("Bootstrap, logistic, 200 rows", 10, partial(bootstrap, False), MONTE_CARLO),
    Task("Logistic, 200,000 rows", 3, partial(logistic, 200_000, 4)),
    Task("Firth, 200,000 rows", 3, partial(firth, 200_000)),
    Task("Single fit: logistic, 200 rows", 1, partial(logistic, 200, 1)),
    Task("Single fit: linear mixed, 320 rows", 1, partial(linear_mixed, 40, 8, "satterthwaite")),
    Task("Single fit: Emax, 120 rows", 3, partial(emax, False)),
    Task("Single fit: Laplace, 1,600 rows", 1, partial(binary_mixed, 80, True, 1)),
]
