import numpy as np
import pytest
from qt_studies import analyse, simulate

import tutorlib as tl


@pytest.fixture(scope="module")
def analysis():
    return tl.concentration_qtc(tl.qtc_changes(tl.datasets.simulate_qtc_study(10, rng=1)))


def test_the_effect_is_dotted_where_it_extrapolates(analysis, ax):
    observed, beyond = tl.plots.qtc_effect(analysis, ax, conc=10).lines[:2]
    np.testing.assert_allclose(
        observed.get_ydata(), analysis.effects(observed.get_xdata())["estimate"]
    )
    assert observed.get_xdata()[-1] == beyond.get_xdata()[0] == analysis.conc_range[1]
    assert beyond.get_linestyle() == ":"


@pytest.mark.parametrize(
    ("plot", "x", "y"),
    [
        ("qtc_concentrations", "time", "conc"),
        ("qtc_time_course", "time", "ddqtc"),
        ("qtc_heart_rate", "time", "ddhr"),
        ("qtc_hysteresis", "conc", "ddqtc"),
    ],
)
def test_each_dose_has_its_own_time_course(analysis, ax, plot, x, y):
    line = getattr(tl.plots, plot)(analysis, ax).lines[1]
    course = analysis.time_course().query("treatment == '400 mg'")
    assert line.get_label() == "400 mg"
    np.testing.assert_allclose(line.get_xydata(), course[[x, y]])


def test_the_line_through_qtc_and_rr_has_the_within_subject_slope(analysis, ax):
    (x0, y0), (x1, y1) = (
        tl.plots.qtc_against_rr(analysis, ax, correction="bazett").lines[0].get_xydata()
    )
    rows = tl.within_between(analysis.corrections(), "rr")
    assert (y1 - y0) / (x1 - x0) == pytest.approx(tl.pooled_slope(rows, "within", "Bazett"))


@pytest.mark.parametrize("name", [name for name in dir(tl.plots) if name.startswith("qtc_")])
def test_wrong_arguments_are_refused(analysis, name):
    plot = getattr(tl.plots, name)
    for wrong in (None, analysis.rows):
        with pytest.raises(tl.TutorlibError, match="needs the result of"):
            plot(wrong)
    if name not in ("qtc_time_course", "qtc_heart_rate"):
        with pytest.raises(tl.TutorlibError, match="not QtcByTime"):
            plot(analysis.by_time)
    if name not in ("qtc_corrections", "qtc_residuals", "qtc_outliers"):
        with pytest.raises(tl.TutorlibError, match="ax must be"):
            plot(analysis, "left")


@pytest.mark.parametrize("n_bins", [10**9, 0, 2.5, "ten"])
def test_a_wrong_number_of_bins_is_refused(analysis, n_bins):
    with pytest.raises(tl.TutorlibError, match="n_bins"):
        analysis.deciles(n_bins)


def test_the_names_of_many_doses_do_not_overlap():
    table = simulate("ascending doses", 1, doses=(10, 30, 100, 300, 600, 1000)).table
    ax = tl.plots.qtc_effect(analyse(table))
    ax.figure.canvas.draw()
    names = [text for text in ax.texts if text.get_text().startswith("Cmax")]
    boxes = [text.get_window_extent() for text in names]
    assert names[0].get_text() == "Cmax\n1000 mg" and len(names) > 2
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
