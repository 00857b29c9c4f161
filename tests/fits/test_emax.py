"""Emax curves in the four fits, held to slow and independent calculations."""

import pickle

import numpy as np
import pandas as pd
import pytest
from emax_trials import fine_search, random_trial
from scipy import optimize, stats

import tutorlib as tl
from tutorlib.numerics.emax import edge
from tutorlib.numerics.profile import Surface

DOSES = [0, 1, 3, 10, 30, 100]
DESIGN = tl.schedule(16, dose=DOSES, repeats=2).assign(
    w=np.random.default_rng(1).normal(size=192), visit=np.tile([1, 2], 96)
)
BETA = [-1.5, 4, 0.4, np.log(8)]
RANDOM_EMAX = " + (1 + emax(dose) | id)"
FIXED = "y ~ emax(dose) + w"
BINARY = tl.BinaryMixedModel(FIXED + " + (1 | id)", BETA, [1]).simulate(DESIGN, rng=2, trials=4)
LINEAR = tl.LinearMixedModel(FIXED + RANDOM_EMAX, BETA, [1, 1.5], sigma=0.7).simulate(DESIGN, rng=2)
KINDS = {
    "logistic": (tl.fit_logistic, BINARY, "", {"trials": 4}),
    "probit": (tl.fit_logistic, BINARY, "", {"trials": 4, "link": "probit"}),
    "binary mixed": (tl.fit_binary_mixed, BINARY, " + (1 | id)", {"trials": 4}),
    "laplace": (
        tl.fit_binary_mixed,
        BINARY,
        " + (1 + emax(dose) || id)",
        {"trials": 4, "nodes": 1},
    ),
    "linear": (tl.fit_linear, LINEAR, "", {}),
    "random Emax": (tl.fit_linear_mixed, LINEAR, RANDOM_EMAX, {"reml": False}),
    "nested": (tl.fit_linear_mixed, LINEAR, RANDOM_EMAX + " + (1 | id:visit)", {"reml": False}),
}
every_kind = pytest.mark.parametrize(
    ("fitter", "data", "random", "options"), KINDS.values(), ids=KINDS
)


def mean(fit, **predictors):
    return (fit.population if fit.model.is_mixed else fit.predict)(**predictors)


def held_at(ed50, fitter, data, random, options):
    """The ordinary fit, with the curve's height as a column."""
    formula = (FIXED + random).replace("emax(dose)", "e")
    return fitter(formula, data.assign(e=data.dose / (data.dose + ed50)), **options)


@every_kind
def test_the_fit_is_the_best_of_the_ordinary_ones(fitter, data, random, options):
    fit = fitter(FIXED + random, data, **options)
    ed50 = fit.model.ed50()
    below, at, above = (held_at(k * ed50, fitter, data, random, options) for k in (0.99, 1, 1.01))
    assert fit.loglik == pytest.approx(at.loglik, abs=1e-5)
    assert max(below.loglik, above.loglik) < at.loglik
    assert fit.model.beta[:-1] == pytest.approx(at.model.beta, abs=1e-3)
    assert fit.fitted.to_numpy() == pytest.approx(at.fitted.to_numpy(), abs=0.01)
    assert fit.aic == pytest.approx(at.aic + 2, abs=1e-4)
    assert (fit.tidy("wald").std_error[:2] > at.tidy().std_error[:2]).all()


@every_kind
def test_ed50s_limits_are_where_the_best_fit_has_fallen_enough(fitter, data, random, options):
    fit = fitter(FIXED + random, data, **options)
    found, df = fit.ed50(), fit.tidy("wald").get("df", [np.inf] * 4)[3]
    if fitter is tl.fit_linear:
        fall = len(data) / 2 * np.log1p(stats.t.ppf(0.975, df) ** 2 / df)
    else:
        fall = stats.t.ppf(0.975, fit.tidy().get("df", [np.inf] * 4)[3]) ** 2 / 2
    for limit in (found.conf_low, found.conf_high):
        held = held_at(limit, fitter, data, random, options)
        assert fit.loglik - held.loglik == pytest.approx(fall, abs=2e-3)


@every_kind
def test_units_and_order_change_nothing(fitter, data, random, options):
    fit = fitter(FIXED + random, data, **options)
    moved = data.assign(dose=data.dose * 1e-9, w=data.w * 1e5).sample(frac=1, random_state=1)
    other = fitter("y ~ w + emax(dose)" + random, moved, **options)
    assert other.model.ed50() == pytest.approx(1e-9 * fit.model.ed50(), rel=1e-4)
    one, two = mean(fit, dose=[2, 50], w=1), mean(other, dose=[2e-9, 5e-8], w=1e5)
    assert two.iloc[:, 2:].to_numpy() == pytest.approx(one.iloc[:, 2:].to_numpy(), rel=1e-3)


@pytest.mark.slow
@every_kind
def test_each_bootstrap_refit_is_a_whole_fit(fitter, data, random, options):
    options = options | {"reml": True} if "reml" in options else options
    fit = fitter(FIXED + random, data, **options)
    outcomes = fit.model.sampler(fit.design, np.random.default_rng(3))(3)
    for y, draw in zip(outcomes, fit.bootstrap(3, rng=3).draws.to_numpy(), strict=True):
        alone = fitter(FIXED + random, data.assign(y=y), **options)
        assert draw == pytest.approx(list(alone.model.parameters().values()), abs=0.02)
    assert repr(pickle.loads(pickle.dumps(fit))) == repr(fit)


def test_least_squares_agrees_with_scipy():
    def curve(dose, intercept, emax, log_ed50, log_hill):
        power = dose ** np.exp(log_hill)
        return intercept + emax * power / (power + np.exp(log_ed50 * np.exp(log_hill)))

    right, covariance = optimize.curve_fit(
        curve, LINEAR.dose, LINEAR.y, [0, 3, 2, 0], xtol=1e-13, ftol=1e-13
    )
    fit = tl.fit_linear("y ~ sigmoid_emax(dose)", LINEAR)
    assert fit.model.beta == pytest.approx(right, abs=1e-4)
    assert fit.covariance == pytest.approx(covariance, rel=1e-3)
    assert fit.tidy("wald").df.tolist() == [188] * 4


def test_reml_counts_ed50_as_a_fixed_effect():
    fit = tl.fit_linear_mixed(FIXED + " + (1 | id)", LINEAR)
    e = LINEAR.dose / (LINEAR.dose + fit.model.ed50())
    tangent = tl.fit_linear_mixed(
        "y ~ e + w + bend + (1 | id)", LINEAR.assign(e=e, bend=e * (1 - e))
    )
    assert [*fit.model.sd, fit.model.sigma] == pytest.approx(
        [*tangent.model.sd, tangent.model.sigma]
    )
    ours, theirs = (each.tidy("kenward-roger")[:3] for each in (fit, tangent))
    assert ours.std_error.tolist() == pytest.approx(theirs.std_error.tolist(), rel=1e-5)
    assert ours.df.tolist() == pytest.approx(theirs.df.tolist(), rel=1e-4)


@pytest.mark.parametrize("binary", [True, False])
def test_random_trials_reach_the_top_of_a_fine_search(binary):
    for seed in range(40):
        trial = random_trial(np.random.default_rng(seed), binary)
        try:
            fit = (tl.fit_logistic if binary else tl.fit_linear)("y ~ emax(x)", trial)
        except tl.SeparationError:
            with pytest.raises(tl.SeparationError):
                tl.fit_logistic("y ~ x", trial)
            continue
        assert fit.loglik > fine_search(trial, binary, 150)[1].max() - 0.002, seed
        assert np.isfinite(fit.predict().to_numpy(float)).all(), seed


def test_a_response_that_curves_upward_is_a_flagged_straight_line():
    trial = {"dose": [0, 10, 20, 40], "y": [5, 6, 9, 25]}
    fit, line = (
        tl.fit_logistic(f"y ~ {term}", trial, trials=40) for term in ("emax(dose)", "dose")
    )
    assert fit.singular
    assert "does not level off" in repr(fit)
    assert (fit.ed50().estimate, fit.ed50().conf_high, fit.tidy().conf_high[1]) == (np.inf,) * 3
    assert 0 < fit.ed50().conf_low < 1000
    assert fit.tidy().std_error.isna().tolist() == [False, True, True]
    ours, theirs = fit.predict(dose=[0, 15, 40]), line.predict(dose=[0, 15, 40])
    assert ours.estimate.tolist() == pytest.approx(theirs.estimate.tolist(), rel=1e-4)
    assert (ours.std_error > theirs.std_error).all()
    assert fit.exposure_for(0.4).estimate == pytest.approx(
        line.exposure_for(0.4).estimate, rel=1e-4
    )
    table = fit.bootstrap(50, rng=1).tidy()
    assert table.conf_high[1:].tolist() == [np.inf, np.inf]
    assert table.std_error.isna().tolist() == [False, True, True]


@pytest.mark.parametrize("on_placebo", [4, 0])
def test_a_response_that_is_level_from_the_first_dose_is_a_flagged_step(on_placebo):
    trial = {"dose": [0, 10, 20, 40], "y": [on_placebo, 22, 20, 18]}
    fit = tl.fit_logistic("y ~ emax(dose)", trial, trials=40)
    if on_placebo:
        assert (fit.ed50().estimate, fit.ed50().conf_low) == (0, 0)
        assert "estimated as zero" in fit.boundary_note
    assert fit.predict().estimate.tolist() == pytest.approx([on_placebo / 40, *[0.5] * 3], abs=1e-4)
    assert fit.predict().std_error[1:].max() < 0.08


@pytest.mark.parametrize("events", [[0, 30, 29, 31, 28, 29], [0, 0, 6, 27, 38, 41]])
def test_no_event_on_placebo_leaves_emax_open_and_contrasts_useful(events):
    fit = tl.fit_logistic("y ~ emax(x)", {"x": [0, 5, 10, 25, 50, 100], "y": events}, trials=60)
    assert (fit.ed50().conf_low, fit.tidy().conf_high[1]) == (0, np.inf)
    assert fit.residuals("pearson")[0] == pytest.approx(0, abs=0.01)
    ratio = fit.odds_ratio(x=(0, 100))
    assert (ratio.conf_low > 20, ratio.conf_high) == (True, np.inf)
    placebo = fit.predict(x=0, method="profile")
    assert placebo.conf_low[0] == 0
    # On their own, 0 events in 60 have this limit. The other doses can only lower it.
    assert 0 < placebo.conf_high[0] < 1.01 * (1 - np.exp(-1.9207 / 60))


def test_profile_limits_beside_a_placebo_with_no_events():
    """The right values are from a grid over ED50 and the log odds at the lowest and top doses."""
    fit = tl.fit_logistic("y ~ emax(d)", {"d": [0, 10, 30, 100], "y": [0, 9, 11, 10]}, trials=30)
    for dose, right in {10: [0.168, 0.427], 100: [0.242, 0.496]}.items():
        found = fit.risk_difference(d=(0, dose))
        assert [found.conf_low, found.conf_high] == pytest.approx(right, abs=0.007)
    found = fit.predict(d=30, method="profile")
    assert [found.conf_low[0], found.conf_high[0]] == pytest.approx([0.244, 0.449], abs=0.007)


@pytest.mark.parametrize(
    ("doses", "events", "n", "dose", "right"),
    [
        ([0, 10, 50, 100, 200], [0, 84, 101, 87, 92], 300, 10, [0.2349, 0.3269]),
        ([0, 10, 50, 100, 200], [0, 84, 101, 87, 92], 300, 200, [0.2804, 0.3454]),
        ([0, 5, 25, 50, 100], [0, 8, 4, 7, 4], 30, 5, [0.1082, 0.2682]),
        ([0, 10, 50, 100, 200], [0, 4, 4, 3, 6], 15, 200, [0.1389, 0.4513]),
        ([0, 2, 10, 25, 100, 200], [0, 5, 14, 14, 13, 15], 15, 200, [0.8647, 0.9869]),
    ],
)
def test_profile_limits_reach_the_wall_that_placebo_makes(doses, events, n, dose, right):
    """The right values are from bisection in the two log odds, at each of 601 ED50s."""
    fit = tl.fit_logistic("y ~ emax(d)", {"d": doses, "y": events}, trials=n)
    found = fit.risk_difference(d=(0, dose), method="profile")
    assert [found.conf_low, found.conf_high] == pytest.approx(right, abs=3e-4)


def test_a_profile_limit_whose_searches_all_stop_short_is_refused(monkeypatch):
    trial = {"d": [0, 10, 30, 100], "y": [3, 9, 14, 16]}
    fit = tl.fit_logistic("y ~ emax(d)", trial, trials=30)
    right = fit.odds_ratio(d=(0, 30), method="profile")
    monkeypatch.setattr(Surface, "_search", lambda *_: None)
    found = fit.odds_ratio(d=(0, 30), method="profile")
    assert [found.conf_low, found.conf_high] == pytest.approx(
        [right.conf_low, right.conf_high], rel=1e-3
    )
    monkeypatch.setattr(edge, "STAGES", 1)
    with pytest.raises(tl.ConvergenceError, match="profile limit was not found"):
        fit.odds_ratio(d=(0, 30), method="profile")


@pytest.mark.parametrize("events", [[2, 2, 2, 13, 26, 25], [3, 2, 2, 2, 9, 24]])
def test_a_hill_power_that_is_level_out_to_its_bound_is_flagged(events):
    trial = {"d": [0, 1, 5, 25, 125, 625], "y": events}
    fit = tl.fit_logistic("y ~ sigmoid_emax(d)", trial, trials=30)
    assert fit.singular
    assert "top of its range" in fit.boundary_note


def test_placebos_upper_limit_allows_for_a_step_down_from_it():
    trial = {"d": [0, 5, 10, 25, 50, 100], "y": [0, 0, 1, 1, 0, 1]}
    fit = tl.fit_logistic("y ~ emax(d)", trial, trials=25)
    dosed = stats.binom.logpmf(trial["y"][1:], 25, 3 / 125).sum()
    right = 1 - np.exp((fit.loglik - 1.92073 - dosed) / 25)
    assert fit.predict(d=0, method="profile").conf_high[0] == pytest.approx(right, rel=0.005)


def test_a_contrast_that_a_steep_curve_leaves_flat_has_limits():
    trial = {"d": [0, 5, 10, 25, 50, 100], "y": [2, 2, 2, 25, 26, 25]}
    fit = tl.fit_logistic("y ~ sigmoid_emax(d)", trial, trials=30)
    found = fit.odds_ratio(d=(0, 5), method="profile")
    assert found.conf_low == pytest.approx(1)
    assert found.conf_high > 1.2


def test_a_mixed_fit_follows_ed50_all_the_way_to_zero():
    model = tl.BinaryMixedModel("y ~ emax(dose) + (1 | id)", [-9, 10, 0], sd=[1])
    study = model.simulate(tl.schedule(20, dose=[0, 3, 10, 30, 100]), rng=4, trials=4)
    fit = tl.fit_binary_mixed(model.formula, study, trials=4)
    limit = tl.fit_binary_mixed("y ~ I(1 / dose) + (1 | id)", study[study.dose > 0], trials=4)
    assert fit.loglik == pytest.approx(limit.loglik, abs=1e-3)
    assert (fit.ed50().estimate, fit.ed50().conf_low, fit.tidy().conf_high[1]) == (0, 0, np.inf)
    assert fit.population(dose=0).conf_high[0] > 0.01


@every_kind
def test_the_exposure_for_a_target_is_where_the_band_crosses_it(fitter, data, random, options):
    fit = fitter(FIXED + random, data, **options)
    found = fit.exposure_for(0.5, w=0)
    at = mean(fit, dose=[found.estimate, found.conf_low, found.conf_high], w=0)
    assert [at.estimate[0], at.conf_high[1], at.conf_low[2]] == pytest.approx([0.5] * 3)


def test_a_simulation_gives_no_power_or_bias_where_they_mean_nothing():
    model = tl.LogisticModel("y ~ emax(dose)", [-1, 1, np.log(100)])
    table = tl.simulation_study(model, {"dose": DOSES}, 6, trials=30, method="wald", rng=1).tidy()
    assert table[["bias", "power"]].isna().to_numpy().tolist() == [[False] * 2, *[[True] * 2] * 2]


def test_a_random_emax_on_a_straight_line_has_the_lines_intervals():
    line = tl.LinearMixedModel("y ~ I(dose^1.1) + (1 + dose | id)", [0, 0.05], [1, 0.03], sigma=0.7)
    study = line.simulate(DESIGN, rng=5)
    curve, straight = (
        tl.fit_linear_mixed(f"y ~ {x} + (1 + {x} | id)", study, reml=False)
        for x in ("emax(dose)", "dose")
    )
    assert curve.ed50().estimate == np.inf
    ours, theirs = (
        each.variance_components()[["conf_low", "conf_high"]] for each in (curve, straight)
    )
    assert ours.drop(1).to_numpy() == pytest.approx(theirs.drop(1).to_numpy(), abs=0.02)
    assert (ours.conf_low[1] > 1, ours.conf_high[1]) == (True, np.inf)


@pytest.mark.parametrize("doses", [[3, 10, 30, 100], [40, 50, 70, 100]])
def test_a_random_emax_keeps_both_variances_when_ed50_is_zero(doses):
    truth = tl.LinearMixedModel(
        "y ~ I(1 / x^2) + (1 + I(1 / x) | id)",
        [20, -8 * doses[0] ** 2],
        [1, 2 * doses[0]],
        sigma=0.5,
    )
    study = truth.simulate(tl.schedule(20, x=doses, repeats=2), rng=1)
    curve, limit = (
        tl.fit_linear_mixed(f"y ~ {x} + (1 + {x} | id)", study, reml=False)
        for x in ("emax(x)", "I(1 / x)")
    )
    assert curve.ed50().estimate == 0
    assert curve.model.variance(x=doses) == pytest.approx(limit.model.variance(x=doses), rel=0.01)
    assert curve.model.loglik(study) == pytest.approx(limit.loglik, abs=0.01)


def test_a_covariate_that_scales_emax_is_compared_on_drug():
    data = BINARY.assign(arm=np.where(BINARY.id % 2, "a", "b"), days=1 + BINARY.visit)
    fit = tl.fit_logistic("y ~ emax(dose):arm + offset(log(days))", data, trials=4)
    table = tl.covariate_effects(fit).set_index("predictor")
    assert set(table.index) == {"dose", "arm"}
    assert table.std_error["arm"] > 0
    scaled = tl.fit_logistic("y ~ emax(dose / days)", data, trials=4)
    assert tl.covariate_effects(scaled, ["days"]).estimate[0] < 1


@pytest.mark.parametrize(
    ("term", "has_truth"), [("emax(dose / 1000)", False), ("emax(dose)", True)]
)
def test_ed50_has_a_truth_only_on_the_models_own_scale(term, has_truth):
    model = tl.LinearModel("y ~ emax(dose)", [0, 5, 2], sigma=1)
    study = tl.simulation_study(
        model, DESIGN, 2, analysis=lambda data: tl.fit_linear(f"y ~ {term}", data), method="wald"
    )
    assert np.isfinite(study.tidy().set_index("term").truth["log_ed50"]) == has_truth


def test_a_curve_gets_a_test_only_against_the_same_curve():
    def p_value(small, large):
        return tl.compare(
            *(tl.fit_linear(f"y ~ {each}", LINEAR) for each in (small, large))
        ).p_value[1]

    for small in ("1", "dose", "w + dose + I(dose^2) + I(dose^3)"):
        assert np.isnan(p_value(small, "emax(dose)"))
    assert np.isnan(p_value("emax(dose)", "emax(dose^2) + w"))
    assert p_value("emax(dose)", "emax(dose / 1000) + w") < 0.01
    assert 0 < p_value("emax(dose)", "sigmoid_emax(dose)") < 1
    assert tl.fit_linear(FIXED, LINEAR).tidy().p_value.isna().tolist() == [False, True, False, True]


def test_emax_can_differ_between_groups_that_share_an_ed50():
    model = tl.LinearModel("y ~ emax(dose) * w", [1, 4, 0, 2, np.log(8)], sigma=1e-4)
    assert model.predict(dose=8, w=1) == pytest.approx(1 + 6 / 2)
    fit = tl.fit_linear(model.formula, model.simulate(DESIGN, rng=5))
    assert fit.model.beta == pytest.approx(model.beta, abs=1e-3)


@pytest.mark.slow
def test_profiled_predictions_follow_the_curve_and_not_its_tangent():
    trial = pd.DataFrame({"dose": [0, 5, 20, 80], "y": [4, 9, 12, 17]})
    fit = tl.fit_logistic("y ~ emax(dose)", trial, trials=30)
    found = fit.predict(dose=2, method="profile")
    for limit in (found.conf_low[0], found.conf_high[0]):

        def loglik(log_ed50, limit=limit):
            e = trial.dose / (trial.dose + np.exp(log_ed50)) - 2 / (2 + np.exp(log_ed50))
            held = trial.assign(e=e, at=tl.logit(limit))
            return tl.fit_logistic("y ~ 0 + e + offset(at)", held, trials=30).loglik

        best = max(map(loglik, np.linspace(-6, 10, 50)))
        assert fit.loglik - best == pytest.approx(1.92, abs=0.01)
    average = fit.average(dose=2, method="profile")
    assert average.conf_high[0] == pytest.approx(found.conf_high[0], abs=1e-4)


def test_influence_is_a_refit_of_the_whole_curve():
    formula = FIXED + RANDOM_EMAX
    fit, others = (tl.fit_linear_mixed(formula, each) for each in (LINEAR, LINEAR[LINEAR.id != 3]))
    shifts = (fit.model.beta - others.model.beta) / fit.tidy("wald").std_error
    assert fit.influence().loc[3].iloc[2:].tolist() == pytest.approx(shifts.tolist(), abs=2e-3)


@pytest.mark.parametrize(
    ("formula", "changes", "cause"),
    [
        ("y ~ emax(dose)", {"dose": LINEAR.dose - 2}, "zero or more, but dose goes down to -2"),
        ("y ~ emax(dose)", {"dose": 5 * (LINEAR.dose > 0)}, "at least 3 different.*have 2"),
        ("y ~ sigmoid_emax(dose)", {"dose": LINEAR.dose.clip(0, 3)}, "at least 4 different"),
        ("y ~ emax(dose) + (dose > 0)", {"dose": LINEAR.dose.clip(0, 3)}, "cannot be estimated"),
        ("y ~ emax(dose) + emax(w)", {}, "two curves"),
        ("y ~ log(1 + emax(dose))", {}, "a term of its own"),
        ("emax(y) ~ dose", {}, "a term of its own"),
        ("y ~ emax(dose) + log_ed50", {"log_ed50": LINEAR.w}, "parameter of the curve"),
        ("y ~ emax(dose, 5)", {}, "wrong arguments"),
        ("y ~ Emax(dose)", {}, "small letters"),
        ("y ~ dose + (1 + emax(dose) | id)", {}, "only in a random term"),
        ("y ~ emax(dose) + (1 + log_ed50 || id)", {}, "let Emax vary"),
        ("y ~ emax(dose) + (1 + w + log_ed50 | id)", {}, "only with a random intercept"),
        ("y ~ sigmoid_emax(dose) + (1 + log_hill | id)", {}, "cannot vary"),
    ],
)
def test_refusals_name_their_cause(formula, changes, cause):
    fitter = tl.fit_linear_mixed if "| id" in formula else tl.fit_linear
    with pytest.raises(tl.TutorlibError, match=cause):
        fitter(formula, LINEAR.assign(**changes))


def test_a_random_emax_that_placebo_cannot_anchor_is_refused_with_a_remedy():
    doses = ["0" * 20, "00012130222001100001", "23421311421234321122", "42444331344434313343"]
    events = list(map(int, "".join([*doses, "43343433443314334322"])))
    study = {"id": np.tile(range(20), 5), "x": np.repeat([0, 10, 20, 40, 80], 20), "y": events}
    for nodes in (None, 1):
        with pytest.raises(tl.ConvergenceError, match="on placebo is the same"):
            tl.fit_binary_mixed("y ~ emax(x) + (1 + emax(x) | id)", study, trials=4, nodes=nodes)
    for remedy in ("(1 | id)", "(1 + emax(x) || id)"):
        fit = tl.fit_binary_mixed(f"y ~ emax(x) + {remedy}", study, trials=4)
        assert fit.loglik == pytest.approx(-99.715, abs=1e-3)


def test_other_refusals():
    with pytest.raises(tl.SeparationError, match="from 'emax"):
        tl.fit_logistic("y ~ emax(dose)", {"dose": [0, 1, 2, 4], "y": [0, 0, 9, 9]}, trials=9)
    with pytest.raises(tl.TutorlibError, match="for linear terms"):
        tl.fit_logistic(FIXED, BINARY, trials=4, firth=True)
    with pytest.raises(tl.TutorlibError, match="has no ED50"):
        tl.fit_linear("y ~ dose", LINEAR).ed50()
    with pytest.raises(tl.TutorlibError, match="zero or more"):
        tl.fit_linear(FIXED, LINEAR).predict(dose=-1, w=0)
