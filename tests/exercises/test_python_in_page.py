"""A "Write it" question in the book. Pyodide's address is always a server on this machine here."""

import json
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import numpy as np
import pytest
from filelock import FileLock

import tutorlib as tl
from tutorlib.exercises import bank, in_page, page_python, scoring

NUMPY = ["numpy==2.6.0", "--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14"]
NAME = "02-apply-odds-ratio"
HEAD = "def probability_after(p, odds_ratio):\n"  # the box indents the next line itself
RIGHT = HEAD + "odds = odds_ratio * p / (1 - p)\nreturn odds / (1 + odds)"


@pytest.fixture(scope="session")
def pyodide():
    """A folder like Pyodide's own, made once from its npm package and NumPy's wheel."""
    version = page_python.PYODIDE_VERSION
    folder = Path(sys.prefix) / f"pyodide-{version}"
    with FileLock(f"{folder}.lock"), TemporaryDirectory(dir=sys.prefix) as scratch:
        if folder.exists():
            return folder
        if not (npm := shutil.which("npm")):
            pytest.skip("These tests need npm, to install Pyodide.")
        subprocess.run([npm, "pack", "--silent", f"pyodide@{version}"], cwd=scratch, check=True)
        shutil.unpack_archive(Path(scratch, f"pyodide-{version}.tgz"), scratch)
        made = Path(scratch, "package")
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run([*pip, *NUMPY], cwd=made, check=True)
        wheel, lock = next(made.glob("numpy-*.whl")), made / "pyodide-lock.json"
        listed = json.loads(lock.read_bytes())
        digest = sha256(wheel.read_bytes()).hexdigest()
        listed["packages"]["numpy"].update(file_name=wheel.name, sha256=digest)
        lock.write_text(json.dumps(listed))
        return made.rename(folder)


@pytest.fixture
def usual_address(serve, monkeypatch):
    def serving(folder):
        server = serve(folder)
        monkeypatch.setattr(page_python, "PYODIDE_ADDRESS", server.url)
        return server

    return serving


def verdict(card):
    return " ".join(card.locator("[data-status]:visible").inner_text().split())


def checked(card, press, source):
    card.get_by_role("textbox").fill(source)
    press(card, "Check")
    return verdict(card)


def function_questions():
    short = (tl.question(each) for each in bank.definitions() if not each.is_analysis)
    questions = [each for each in short if each.variant["parts"][0]["kind"] == "function"]
    assert len(questions) >= 16
    return questions


def test_every_solution_makes_do_with_the_pages_library():
    in_page.furnish(library := ModuleType("tutorlib"))
    for question in function_questions():
        (part,) = question.variant["parts"]
        result = json.loads(in_page.check(part["answer"], json.dumps(part), library))
        assert result["verdict"]["status"] == "correct", (question.definition.name, result)


@pytest.mark.parametrize(
    ("name", "change"),
    [("within_se", "conc -= 0.5"), ("conditional_likelihood", "dose /= 7; dose *= 7")],
)
def test_a_function_may_store_decimals_in_its_arguments(name, change):
    parts = (question.variant["parts"][0] for question in function_questions())
    part = next(part for part in parts if part["function"] == name)
    source = part["answer"].replace(":\n", f":\n    {change}\n", 1)
    assert change in source
    assert json.loads(in_page.check(source, json.dumps(part), tl))["verdict"]["status"] == "correct"


@pytest.mark.parametrize("variant", range(8))
def test_no_function_could_pass_with_a_constant_for_an_argument(variant):
    for question in function_questions():
        (part,) = tl.question(question.definition.name, variant=variant).variant["parts"]
        for name, values in zip(part["arguments"], zip(*part["inputs"], strict=True), strict=True):
            assert len(set(map(str, values))) > 1, (question.definition.name, name)


def test_a_function_may_use_counts_as_integers():
    def chosen(y, p):
        return np.array([1 - p, p])[y, range(len(y))]

    assert scoring.call_on_inputs(chosen, [([0, 1], [0.25, 0.5])]).value == [[0.75, 0.5]]


def test_a_tuple_may_hold_an_array():
    assert scoring.call_on_inputs(lambda x: (x.mean(), x), [([1, 3],)]).value == [[2, 1, 3]]


@pytest.mark.parametrize("argument", [1.5, [1.5, 2.5], [1, 2]])
def test_a_caret_for_a_power_is_named(argument):
    assert "x**2" in scoring.call_on_inputs(lambda x: x ^ 0.5, [(argument,)]).problem


def test_the_stand_ins_agree_with_the_library():
    x = np.linspace(-30, 30, 61)
    assert in_page.expit(x) == pytest.approx(tl.expit(x), rel=1e-12)
    assert in_page.logit([0.01, 0.5, 0.9]) == pytest.approx(tl.logit([0.01, 0.5, 0.9]))
    for nodes in (1, 5, 40):
        assert np.array_equal(in_page.gauss_hermite(nodes), tl.gauss_hermite(nodes))


@pytest.mark.firefox_too
def test_a_page_on_disk_runs_a_function_on_request(
    pyodide, usual_address, show, retype, press, monkeypatch
):
    monkeypatch.setattr(page_python, "SECONDS_TO_RUN", 4)
    server, question = usual_address(pyodide), tl.question(NAME)
    page = show(question, tl.progress(2))
    page.set_default_timeout(180_000)
    press(page, "Check")
    assert verdict(page) == "Not attempted yet."
    retype(page.get_by_role("textbox"), RIGHT)
    assert server.requests == []
    page.keyboard.press("Shift+Enter")
    assert verdict(page) == "Correct."
    page.reload()
    assert verdict(page) == "Correct."
    assert "1 of" in page.locator(".tq-progress").inner_text()

    for body in ("return p * odds_ratio", "return 0.5", "1 / 0", "print('<b>', p)"):
        source, names = f"{HEAD}    {body}", {}
        exec(source, names)
        (mark,) = question.check(names["probability_after"]).marks
        shown = checked(page, press, source)
        assert shown.endswith(mark.detail) and shown.startswith(mark.text[:25])
        assert page.locator("[data-status]:visible").get_attribute("data-mistake") == mark.mistake
    assert page.locator("[data-printed]").inner_text().startswith("<b> 0.")
    for source, said in {
        "def probability_after(p)\n": "Line 1: SyntaxError",
        "\nimport scipy": "Line 2: ModuleNotFoundError",
        "def other(): pass": "Keep the function's name",
        "raise SystemExit": "SystemExit",
        "tl.fit_logistic": "tl.fit_logistic is not in this page",
        "while True: pass": "stopped after 4 seconds",
    }.items():
        assert said in checked(page, press, source)
    assert page.get_by_role("textbox").input_value() == "while True: pass"


def test_a_copy_beside_the_book_passes_every_lessons_solution(
    pyodide, usual_address, page, write_page, serve, press, tmp_path, monkeypatch
):
    monkeypatch.setattr(page_python, "SECONDS_TO_RUN", 3)
    unused = usual_address(tmp_path / "nothing")
    questions = function_questions()
    write_page(*questions, name="lessons/part/page.html")
    shutil.copytree(pyodide, tmp_path / "pyodide")
    page.goto(serve(tmp_path).url + "lessons/part/page.html")
    page.set_default_timeout(180_000)
    cards = page.locator(".tq-question").all()
    assert "stopped after" in checked(cards[0], press, "while True: pass")
    for card, question in zip(cards, questions, strict=True):
        assert checked(card, press, question.variant["parts"][0]["answer"]) == "Correct."
    assert unused.requests == []


@pytest.mark.firefox_too
def test_without_python_learners_mark_themselves(usual_address, show, retype, press, tmp_path):
    usual_address(tmp_path / "nothing")
    page = show(tl.question(NAME), tl.progress(2))
    retype(page.get_by_role("textbox"), RIGHT)
    press(page, "Check")
    page.get_by_text("Python could not be loaded").wait_for()
    press(page, "Solution")
    press(page, "Mine does not")
    assert "0 of" in page.locator(".tq-progress").inner_text()
    press(page, "Mine does the same")
    assert not page.get_by_text("Python could not be loaded").is_visible()
    page.reload()
    assert verdict(page) == "Correct. You marked this yourself."
    assert "1 of" in page.locator(".tq-progress").inner_text()
