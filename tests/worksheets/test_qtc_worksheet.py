"""The concentration-QTc worksheet, run with only its settings changed."""

from pathlib import Path

import nbformat
import pandas as pd
import pytest
from qt_studies import as_adam, simulate

import tutorlib as tl

FOLDER = Path(__file__).parents[2] / "lessons" / "worksheets"
EXAMPLE = FOLDER / "simulated-concentration-qtc.csv"
NOTEBOOK = nbformat.read(FOLDER / "concentration-qtc.ipynb", as_version=4)
SETTINGS, *CELLS = (cell.source for cell in NOTEBOOK.cells if cell.cell_type == "code")
COLUMNS = {name: name for name in ("subject", "treatment", "time", "conc", "qt", "rr")}


def run(path, cells=CELLS[:3], names=None, **chosen):
    names = {} if names is None else names
    exec(SETTINGS, names)
    names |= {"FILE": str(path), **chosen}
    for cell in cells:
        exec(cell, names)
    return names


def limit(path, **chosen):
    return run(path, **chosen)["analysis"].verdict().conf_high


def saved(table, path):
    table.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def expected():
    return pytest.approx(limit(EXAMPLE), rel=1e-5)


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.read_csv(EXAMPLE)


def test_an_ordinary_variant_gives_the_same_fit(example, expected, save):
    save(example, Path("study"))
    assert limit("study") == expected


def test_columns_may_have_any_names(example, expected):
    renamed = {name: f"My {name} (µg/L)" for name in COLUMNS}
    assert limit(saved(example.rename(columns=renamed), "a.csv"), COLUMNS=renamed) == expected


def test_a_mistyped_column_gets_a_suggestion():
    with pytest.raises(tl.TutorlibError, match="Did you mean 'conc'"):
        run(EXAMPLE, COLUMNS=COLUMNS | {"conc": "CONC"})


def test_the_settings_can_choose_a_sheet(example, expected):
    with pd.ExcelWriter("study.xlsx") as book:
        example.head(9).to_excel(book, sheet_name="Pilot", index=False)
        example.to_excel(book, sheet_name="Data", index=False)
    with pytest.raises(tl.TutorlibError, match="READING = {'sheet': 'Pilot'}"):
        run("study.xlsx")
    assert limit("study.xlsx", READING={"sheet": "Data"}) == expected


def test_the_samples_may_be_another_sheet(example, expected):
    with pd.ExcelWriter("study.xlsx") as book:
        example.drop(columns="conc").to_excel(book, sheet_name="ECG", index=False)
        samples = example.drop(columns=["qt", "rr"]).drop_duplicates()
        samples.to_excel(book, sheet_name="PK", index=False)
    both = {"SAMPLES_FILE": "study.xlsx", "READING": {"sheet": "ECG"}}
    with pytest.raises(tl.TutorlibError, match="SAMPLES_READING = {'sheet'"):
        run("study.xlsx", **both)
    assert limit("study.xlsx", **both, SAMPLES_READING={"sheet": "PK"}) == expected


def test_qtc_corrected_already_with_concentrations_apart(example, expected):
    ecgs = example.assign(QTCF=example.pop("qt") / (example["rr"] / 1000) ** (1 / 3))
    saved(ecgs.drop(columns="conc"), "ecgs.csv")
    saved(ecgs.drop(columns=["QTCF", "rr"]).drop_duplicates(), "pk.csv")
    with pytest.raises(tl.TutorlibError, match="'qtc': 'QTCF' in COLUMNS"):
        run("ecgs.csv", COLUMNS=COLUMNS | {"qt": "QTCF"}, SAMPLES_FILE="pk.csv")
    assert limit("ecgs.csv", COLUMNS={"qtc": "QTCF"}, SAMPLES_FILE="pk.csv") == expected


def test_days_of_dosing_and_adam_give_one_verdict(example):
    table = simulate("multiple doses", 1).table
    with pytest.raises(tl.TutorlibError, match="DAY = 'day'.*'cohort': 'day' in PREPARING"):
        run(saved(table, "a.csv"))
    adeg, adpc = map(saved, as_adam(table), ("adeg.csv", "adpc.csv"))
    assert limit(adeg, ADAM={}, SAMPLES_FILE=adpc) == pytest.approx(limit("a.csv", DAY="day"))


@pytest.mark.slow
def test_one_value_serves_for_a_list(example, capsys):
    run(EXAMPLE, CELLS, AT=5, DRUG="400 mg", BASELINE_TIME=-0.5)
    assert "At a concentration of 5.000" in capsys.readouterr().out


def test_with_no_concentrations_it_reports_by_time_point(example):
    run(saved(example.drop(columns="conc"), "a.csv"), CELLS, AT=5)
    assert "By-time-point" in Path("a-report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("wrong", [{"FILE": "absent.csv"}, {"PLACEBO": "None"}, {"DRUG": "Other"}])
def test_a_failure_leaves_no_earlier_result_to_report(example, wrong):
    names = run(EXAMPLE)
    with pytest.raises(tl.TutorlibError):
        run(saved(example, "second.csv"), names=names, **wrong)
    for cell in (CELLS[2], CELLS[-1]):
        with pytest.raises(tl.TutorlibError):
            exec(cell, names)
    assert not list(Path().glob("*.html"))


def test_the_shape_is_a_setting():
    assert run(EXAMPLE, SHAPE="emax")["analysis"].shape == "emax"
