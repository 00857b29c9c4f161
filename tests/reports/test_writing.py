import re
from html import unescape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import tutorlib as tl
from tutorlib.reports.page import Page
from tutorlib.reports.wording import for_readers

AWKWARD = r"_<b>5 $\oops{$ & </title>"


def words(path):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", path.read_text(encoding="utf-8"))).split())


def assert_self_contained_with_text_as_text(path, n_figures):
    html = path.read_text(encoding="utf-8")
    assert AWKWARD in words(path) and "<b>" not in html
    assert not re.search(r"<script|<link|href=|url\(|src=\"(?!data:)", html)
    assert len(re.findall(r'<img [^>]*alt="[^"]{20}', html)) == n_figures


@pytest.fixture(scope="module")
def fit():
    return tl.fit_logistic("y ~ I((conc - 2) / 2)", tl.datasets.grouped_responses(), trials="n")


def test_the_logistic_report_has_all_that_a_reader_needs(fit, tmp_path):
    details = {"endpoint": "Pain relief", "window": "Two hours", "unit": AWKWARD, "at": [0, 4, 6]}
    path = tl.report(fit, tmp_path / "new" / "report.html", title=AWKWARD, **details)
    assert_self_contained_with_text_as_text(path, 3)
    for part in [
        "Endpoint Pain relief",
        "Assessment window Two hours",
        "Exposure enters as I((conc - 2) / 2)",
        "60 outcomes, each taken to come from a different participant",
        "Events 30",
        "1.386 0.3953 0.6116 2.161",
        "0.600 (0.319 to 0.806) 16.0 (3.40 to 75.3) no",
        "extrapolates",
        "Unadjusted",
        "calibration intercept",
        "It converged",
        "Separation None",
    ]:
        assert part in words(path)


@pytest.mark.parametrize("name", ["time", "df", "Probability"])
def test_an_exposure_may_share_its_name_with_a_column_of_results(name, tmp_path):
    data = tl.datasets.grouped_responses().rename(columns={"conc": name})
    text = words(tl.report(tl.fit_logistic(f"y ~ {name}", data, trials="n"), tmp_path / "r.html"))
    assert f"{name} Probability Difference Odds ratio 0 0.200" in text


def test_separation_is_reported(tmp_path):
    fit = tl.fit_logistic("y ~ conc", tl.datasets.separated_responses(), trials="n", firth=True)
    text = words(tl.report(fit, tmp_path / "report.html"))
    assert "The outcomes are separated" in text and "Endpoint Not stated" in text


def test_an_adjusted_report_says_where_covariates_are_held(tmp_path):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"sex": rng.choice([AWKWARD, "M"], 80), "conc": rng.uniform(1, 9, 80)})
    data["y"] = rng.random(80) < data["conc"] / 10
    fit = tl.fit_logistic("y ~ sex + log(conc)", data[:60])
    path = tl.report(fit, tmp_path / "r.html", at=[2, 8], held={"sex": AWKWARD}, new_data=data[60:])
    assert f"{fit.model.predict(sex=AWKWARD, conc=8):.1%} at 8" in words(path)
    assert f"Adjusted for sex. Curves and contrasts are at sex = {AWKWARD}" in words(path)
    assert "20 new participants" in words(path)


@pytest.mark.parametrize("random", ["", " + (1 | id)"])
def test_a_report_gives_the_average_and_says_whose_each_number_is(random, tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Page, "figure", lambda _, axes, caption: figures.append(axes))
    design = tl.schedule(41, conc=[0, 1, 2]).assign(method=lambda rows: rows.id - 21)
    data = tl.LogisticModel("y ~ conc + method", [-2, 1, 0.2]).simulate(design, rng=1)
    fit = (tl.fit_binary_mixed if random else tl.fit_logistic)("y ~ conc + method" + random, data)
    text = words(tl.report(fit, tmp_path / "report.html"))
    assert f"probability of response is {fit.average(conc=0).estimate[0]:.1%} at conc = 0" in text
    assert f"is {fit.average_difference(conc=(0, 2)).estimate:.3f} (" in text
    assert "averages over the study's own method" in text
    median = (fit.model.typical if random else fit.model.predict)(conc=0, method=0)
    assert f"0 {median:.3g}" in text.split("method = 0 (95% intervals)")[1]
    x, y = figures[0].lines[1].get_data()
    np.testing.assert_allclose(y, fit.average(conc=x).estimate)
    plt.close("all")


def test_the_mixed_report_keeps_population_and_typical_subject_apart(tmp_path):
    model = tl.BinaryMixedModel("y ~ x + (1 | id)", beta=[-2, 1.2], sd=[1.5])
    fit = tl.fit_binary_mixed(
        model.formula, model.simulate(tl.schedule(30, x=[0, 1, 2], repeats=3), rng=1)
    )
    path = tl.report(fit, tmp_path / "report.html", unit=AWKWARD)
    assert_self_contained_with_text_as_text(path, 3)
    assert f"population's probability of response is {fit.model.population(x=0):.1%}" in words(path)
    assert f"0 {fit.model.typical(x=0):.3g} (" in words(path).split("whose random effects")[1]
    assert "same slope" in words(path)


def test_the_qtc_report_has_the_verdict_the_notes_and_every_check(tmp_path):
    raw = tl.datasets.simulate_qtc_study(10, doses=[400], rng=1).replace({"400 mg": AWKWARD})
    raw.loc[5, "qt"] = np.nan
    analysis = tl.concentration_qtc(tl.qtc_changes(raw), unit=AWKWARD)
    path = tl.report(analysis, tmp_path / "report.html", at=[50])
    assert_self_contained_with_text_as_text(path, 9)
    for part in [analysis.verdict().reason, "lack of QT or RR: 1", *analysis.checks()["finding"]]:
        assert part in words(path)


def test_only_an_earlier_report_is_replaced(fit, tmp_path):
    for name in ("study.csv", "notes.html"):
        (tmp_path / name).write_text("mine")
        with pytest.raises(tl.TutorlibError, match="must end in|not a report"):
            tl.report(fit, tmp_path / name)
        assert (tmp_path / name).read_text() == "mine"
    tl.report(fit, tmp_path / "report.html", title="First")
    assert "Second" in words(tl.report(fit, tmp_path / "report.html", title="Second"))


def test_a_wrong_request_names_the_cause(fit, tmp_path):
    with pytest.raises(tl.TutorlibError, match="Did you mean 'unit'"):
        tl.report(fit, tmp_path / "report.html", units="mg")
    with pytest.raises(tl.TutorlibError, match="not a LogisticModel"):
        tl.report(fit.model, tmp_path / "report.html")
    assert not list(tmp_path.iterdir())


def test_a_pass_at_cmax_does_not_hide_a_failure_at_a_concentration_asked_for(tmp_path):
    analysis = tl.concentration_qtc(tl.qtc_changes(tl.datasets.simulate_qtc_study(18, rng=1)))
    assert analysis.verdict().excluded
    tl.report(analysis, tmp_path / "report.html", at=[9, 1, 6])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "is excluded at Cmax, but not at a concentration of 6.000." in page
    assert "10 ms is excluded." not in page


@pytest.fixture(scope="module")
def oddly_named():
    """Names that a formula must quote, a missing code that is doubted, and a singular fit."""
    rng, name = np.random.default_rng(1), "Plasma concentration at steady state (ng/mL)"
    data = pd.DataFrame({name: rng.uniform(1, 9, 200), "subject id": np.arange(200) // 5})
    data = data.assign(relief=rng.random(200) < data[name] / 10, age=[-999, *range(20, 219)])
    with pytest.warns(UserWarning, match="add missing="):
        data = tl.read_table(data)
    return tl.fit_binary_mixed(f"relief ~ `{name}` + (1 + `{name}` | `subject id`)", data)


def test_a_report_holds_nothing_meant_for_the_programmer(oddly_named, tmp_path):
    text = words(tl.report(oddly_named, tmp_path / "report.html"))
    assert "has -999 on" in text and "The fit is valid." in text
    assert not re.findall(r"`|[a-z]=|\(\)", text)


@pytest.mark.parametrize(
    ("message", "wanted"),
    [
        ("No samples. If the table has them, name them with conc=.", "No samples."),
        ("They may be alike: see variance_components().", "They may be alike."),
        ("Two peaks. Different units? Name the column with dose=.", "Two peaks. Different units?"),
        ("It is low. If it is right, add checked=True. It is rare.", "It is low. It is rare."),
        ("The SD of `dose mg` is zero.", "The SD of dose mg is zero."),
        ("On dose=100, the peak is 3.5.", "On dose=100, the peak is 3.5."),
        ("They are too narrow: fit random effects.", "They are too narrow: fit random effects."),
    ],
)
def test_a_finding_outlasts_its_instruction(message, wanted):
    assert for_readers(message) == wanted


def test_a_report_prints_whole_on_numbered_a4_pages(oddly_named, tmp_path, page, printed):
    analysis = tl.concentration_qtc(tl.qtc_changes(tl.datasets.simulate_qtc_study(10, rng=1)))
    for result in (oddly_named, analysis):
        page.goto(tl.report(result, tmp_path / "report.html").as_uri())
        sheets = printed(page)
        for number, sheet in enumerate(sheets, 1):
            assert (round(sheet.mediabox.width), round(sheet.mediabox.height)) == (595, 842)
            assert f"Page {number} of {len(sheets)}" in sheet.extract_text()
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 657, "height": 900})  # A4, less its margins
        rights = "all => all.map((each) => each.getBoundingClientRect().right)"
        assert max(page.locator("h1, h2, h3, th, td, img").evaluate_all(rights)) <= 657
