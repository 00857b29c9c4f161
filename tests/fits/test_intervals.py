"""Intervals that must cover, and must agree with their own tests."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import tutorlib as tl

FEW = tl.LinearMixedModel("y ~ x + (1 | id)", [1, 1], [1], sigma=1)
EIGHT = tl.schedule(8, x=range(5))


def test_the_bootstraps_interval_for_an_sd_covers_with_eight_subjects():
    fits = (tl.fit_linear_mixed(FEW.formula, FEW.simulate(EIGHT, seed)) for seed in range(200))
    rows = pd.DataFrame([fit.bootstrap(50, rng=1).tidy().iloc[2] for fit in fits])
    assert 0.91 < ((rows.conf_low <= 1) & (rows.conf_high >= 1)).mean() < 0.98


def test_a_function_of_the_sds_alone_gets_the_profile_interval():
    fit = tl.fit_linear_mixed(FEW.formula, FEW.simulate(EIGHT, 1))
    found, right = fit.bootstrap(50, rng=1), fit.variance_components().iloc[0]
    for power in (1, 2):
        interval = found.interval(lambda model, power=power: model.sd[0] ** power)
        limits = np.array([interval.conf_low, interval.conf_high]) ** (1 / power)
        assert limits == pytest.approx([right.conf_low, right.conf_high], rel=1e-4)
    both = found.interval(lambda model: model.sd[0] + model.beta[0])
    assert both.conf_high == pytest.approx(found.draws.iloc[:, [0, 2]].sum(axis=1).quantile(0.975))


def test_functions_of_an_sd_of_zero_and_functions_with_corners():
    data = EIGHT.assign(y=3 + np.random.default_rng(5).normal(size=40))
    fit = tl.fit_linear_mixed(
        "y ~ 1 + (1 | id)", data.assign(y=data.y - data.groupby("id").y.transform("mean") + 3)
    )
    found = fit.bootstrap(200, rng=1)
    assert fit.model.sd[0] == found.interval(lambda model: 2 * model.sd[0]).conf_low == 0
    ratio = found.draws["sd(Intercept)"] / found.draws["Intercept"]
    cv = found.interval(lambda model: model.sd[0] / model.beta[0])
    assert cv.conf_high == pytest.approx(ratio.quantile(0.975))
    fit = tl.fit_linear_mixed(FEW.formula, FEW.replace(sd=[0.7]).simulate(EIGHT, 1))
    found, highest = fit.bootstrap(50, rng=1), fit.variance_components().conf_high.max()
    larger = found.interval(lambda model: max(model.sd[0], model.sigma))
    assert larger.conf_high == pytest.approx(highest, rel=1e-4)
    with pytest.raises(tl.TutorlibError, match="smooth number"):
        found.interval(lambda model: round(model.sd[0]))


@pytest.mark.parametrize("unit", [1e-12, 1e-7, 1e13])
@pytest.mark.parametrize("random", ["", " + (1 | id)"])
def test_profiles_ignore_the_outcomes_unit(unit, random):
    def limits(data):
        fit = (tl.fit_linear_mixed if random else tl.fit_linear)(f"y ~ x{random}", data)
        tables = [fit.bootstrap(5, rng=1).tidy()[2:], fit.tidy(fit.methods[-1])]
        return pd.concat(tables)[["conf_low", "conf_high"]].to_numpy()

    data = FEW.simulate(EIGHT, 1)
    assert limits(data.assign(y=data.y * unit)) / unit == pytest.approx(limits(data), rel=1e-5)


def test_the_residual_sd_of_a_small_regression_is_near_the_exact_interval():
    fit = tl.fit_linear("y ~ x", FEW.simulate(EIGHT, 1)[:15])
    row = fit.bootstrap(20, rng=1).tidy().iloc[-1]
    exact = fit.model.sigma * np.sqrt(13 / special.chdtri(13, [0.025, 0.975]))
    assert [row.conf_low, row.conf_high] == pytest.approx(exact, rel=0.04)


def skewed_study(seed):
    rng = np.random.default_rng([4, seed])
    n = rng.integers(8, 45)
    x = rng.lognormal(0, rng.uniform(1, 2.5), n)
    eta = rng.normal(-0.5, 1) + rng.choice([-1, 0.3, 1, 3]) * np.minimum(x, 6)
    return pd.DataFrame({"x": x, "y": [0, 1, *(rng.random(n) < special.expit(eta))[2:]]})


def penalised_profile(data, slopes):
    """On a grid of intercepts, and so never above the true profile."""
    x, y = data.x.to_numpy(), data.y.to_numpy()

    def highest(slope):
        # A steep curve's best intercept puts one of the points near its middle.
        through_points = np.add.outer(-x * slope, np.linspace(-3, 3, 13))
        eta = np.append(np.linspace(-6, 6, 81), through_points)[:, None] + slope * x
        tail = np.exp(-np.minimum(np.abs(eta), 200))
        w = tail / (1 + tail) ** 2
        spread = np.vecdot(w, (x - (w @ x / w.sum(axis=1))[:, None]) ** 2)
        penalty = (np.log(w.sum(axis=1)) + np.log(spread + 1e-300)) / 2
        return (eta @ y - np.sum(np.maximum(eta, 0) + np.log1p(tail), axis=1) + penalty).max()

    return np.array([highest(slope) for slope in slopes])


def with_a_far_responder(far):
    y = [0, 0, 0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1]
    return pd.DataFrame({"x": [*range(20), far], "y": y})


@pytest.mark.slow
def test_firths_interval_spans_every_piece_of_the_profile():
    studies = [*map(skewed_study, [*range(14), 54]), *map(with_a_far_responder, [1e4, 3e4])]
    in_pieces = 0
    for seed, data in enumerate(studies):
        row = tl.fit_logistic("y ~ x", data, firth=True).tidy().iloc[1]
        sizes = np.geomspace(0.01 / data.x.max(), 30, 60)
        slopes = np.sort(
            [*-sizes, *sizes, *map(float, [row.estimate, row.conf_low, row.conf_high])]
        )
        heights = penalised_profile(data, slopes)
        drop = heights.max() - heights
        inside = slopes[drop < 1.85]
        assert row.conf_low <= inside.min() and inside.max() <= row.conf_high, seed
        assert (drop[np.isin(slopes, [row.conf_low, row.conf_high])] < 2).all(), seed
        assert row.p_value < 0.05 or row.conf_low < 0 < row.conf_high, seed
        in_pieces += (drop[(slopes > inside.min()) & (slopes < inside.max())] > 2).any()
    assert in_pieces >= 3


def test_firths_limit_follows_the_higher_side_of_a_gap():
    x = [0, 0.1, 0.2, 0.5, 0.7, 1, 2.2, 2.3, 2.5, 3.3, 5, 8, 11, 20, 50]
    data = pd.DataFrame({"x": x, "y": [0] * 6 + [1] * 9})
    row = tl.fit_logistic("y ~ x", data, firth=True).tidy().iloc[1]
    top, at_limit = penalised_profile(data, np.array([row.estimate, row.conf_high], dtype=float))
    assert top - at_limit == pytest.approx(1.9207, abs=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_a_large_mean_leaves_the_interval_of_a_share_of_variance_alone(seed):
    def limits(data):
        found = tl.fit_linear_mixed(FEW.formula, data).bootstrap(5, rng=1)
        share = found.interval(lambda m: m.sd[0] ** 2 / (m.sd[0] ** 2 + m.sigma**2))
        return share.conf_low, share.conf_high

    data = FEW.simulate(tl.schedule(8, x=[0, 1, 2], repeats=3), seed)
    assert limits(data.assign(y=data.y + 400)) == pytest.approx(limits(data), abs=1e-5)


def test_separated_outcomes_get_profile_intervals_and_no_bootstrap():
    data = {"conc": [0, 1, 2, 4], "y": [0, 0, 6, 6], "n": 6}
    fit = tl.fit_logistic("y ~ conc", data, trials="n", firth=True)
    with pytest.raises(tl.SeparationError, match="stop at the estimate"):
        fit.bootstrap()
    right = fit.risk_difference(conc=(0, 1), method="profile")
    assert fit.risk_difference(conc=(0, 1)).conf_low == right.conf_low > 0


def test_a_mixed_profile_spans_a_second_peak():
    # Two large subjects agree and four small ones do not, so an SD of zero is a peak too.
    ids = np.repeat(range(6), [100, 100, 1, 1, 1, 1])
    y = np.concatenate([np.tile([-1, 1], 100), [2.6, -2.6, 2.6, -2.6]])
    fit = tl.fit_linear_mixed("y ~ 1 + (1 | id)", {"id": ids, "y": y}, reml=False)
    sds = np.linspace(0, 8, 81)
    sigmas = np.linspace(0.95, 1.2, 11)
    heights = np.array(
        [max(fit.model.replace(sd=[sd], sigma=s).loglik(fit.data) for s in sigmas) for sd in sds]
    )
    inside = fit.loglik - heights < 1.92
    assert np.diff(inside).sum() == 3
    row = fit.variance_components().iloc[0]
    assert [row.conf_low, row.conf_high] == pytest.approx([0, sds[inside].max()], abs=0.1)


def test_a_risk_ratios_profile_interval_agrees_with_the_slopes_test():
    data = {"x": [0, 0, 0, 0, 1, 1, 1, 2, 2, 4, 4, 8], "y": [0] * 7 + [1] * 5}
    fit = tl.fit_logistic("y ~ x", data, firth=True)
    ratio = fit.risk_ratio(x=(0, 2), confidence_level=1 - fit.tidy().p_value[1])
    assert ratio.conf_low == pytest.approx(1, abs=1e-3)
    assert fit.risk_ratio(x=(0, 2), method="wald").conf_low < 1 < fit.risk_ratio(x=(0, 2)).conf_low
