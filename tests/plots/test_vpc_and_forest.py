import numpy as np
import pytest

import tutorlib as tl

AWKWARD = r"_5 $\oops{$"
DATA = tl.schedule(40, conc=[0, 1, 2, 40]).assign(arm=lambda d: np.where(d.id % 2, AWKWARD, "b"))
DATA = tl.LogisticModel("y ~ log(conc + 1)", [-2, 1.5]).simulate(DATA, rng=1)
FIT = tl.fit_logistic("y ~ conc + arm", DATA)


def drawn(ax, label):
    return next(each for each in ax.collections if each.get_label() == label).get_offsets()


def test_the_check_draws_its_table_and_marks_what_is_outside():
    table, ax = tl.predictive_check(FIT), tl.plots.vpc(FIT)
    assert 0 < table.outside.sum() < len(table)
    points = table[["conc", "observed"]]
    np.testing.assert_allclose(drawn(ax, "Observed"), points[~table.outside])
    np.testing.assert_allclose(drawn(ax, "Observed, outside it"), points[table.outside])
    assert table.attrs["note"] in ax.figure.get_label()


def test_strata_and_categories_keep_their_text():
    axes = tl.plots.vpc(FIT, by="arm", n_simulations=20)
    assert axes[1].get_title() == "arm = b" and axes[0].get_xlim() == axes[1].get_xlim()
    axes[0].figure.draw_without_rendering()
    tl.plots.vpc(FIT, x="arm", n_simulations=20).figure.draw_without_rendering()
    with pytest.raises(tl.TutorlibError, match="needs 2 axes"):
        tl.plots.vpc(FIT, axes[0], by="arm", n_simulations=20)


def test_a_qtc_analysis_is_checked_against_concentration(ax):
    analysis = tl.concentration_qtc(tl.qtc_changes(tl.datasets.simulate_qtc_study(8, rng=1)))
    assert tl.plots.vpc(analysis, ax, n_simulations=20, log=False).get_xlabel() == "conc"
    assert len(tl.plots.vpc(analysis, by="treatment", n_simulations=20)) == 3


@pytest.mark.parametrize(
    ("measure", "scale", "null"), [(None, "log", 1), ("difference", "linear", 0)]
)
def test_the_forest_draws_its_table(measure, scale, null):
    table, ax = tl.covariate_effects(FIT, measure=measure), tl.plots.forest(FIT, measure=measure)
    ends = np.array(ax.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends, table[["conf_low", "conf_high"]])
    assert (ax.get_xscale(), ax.lines[0].get_xdata()[0]) == (scale, null)
    assert f"arm: b vs {AWKWARD}, {table.estimate.iloc[-1]:.2f}"[:-1] in ax.figure.get_label()
    ax.figure.draw_without_rendering()


def test_an_infinite_ratio_has_an_arrow_and_no_dot():
    arms = {"dose": [0, 10, 30, 100], "y": [0, 12, 21, 22]}
    ax = tl.plots.forest(tl.fit_logistic("y ~ emax(dose)", arms, trials=30), {"dose": (0, 10)})
    (low, _), (end, _) = ax.collections[0].get_segments()[0]
    assert 1 < low < end < ax.get_xlim()[1] < 1000
    assert (ax.lines[0].get_marker(), ax.lines[0].get_xdata()[0]) == (">", end)
    assert ax.collections[1].get_offsets().count() == 0
    assert f"∞ ({low:.1f} to ∞)" in ax.figure.get_label()


def test_a_ratio_too_large_to_mean_anything_is_not_written_out():
    ax = tl.plots.forest(FIT, {"conc": (0, 1e3, -1e3)})
    assert ">10⁶ (>10⁶ to >10⁶); conc: -1000 vs 0, <10⁻⁶ (<10⁻⁶ to <10⁻⁶)" in ax.figure.get_label()


@pytest.mark.parametrize("plot", [tl.plots.vpc, tl.plots.exposure_response])
@pytest.mark.parametrize("columns", [2, 3])
def test_legends_side_by_side_do_not_collide(plot, columns):
    fig, axes = tl.plots.figure(1, columns)
    for ax in axes:
        plot(FIT, ax=ax)
    fig.draw_without_rendering()
    boxes = [ax.get_legend().get_window_extent() for ax in axes]
    assert boxes[0].x0 >= 0
    assert boxes[0].count_overlaps(boxes[1:]) == 0
    assert axes[0].get_position().width > 0.55 / columns
