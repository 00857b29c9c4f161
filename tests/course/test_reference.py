"""Every public call has a whole entry in the book, and its example gives what the book shows."""

import re
from collections import Counter

import matplotlib.pyplot as plt
import pytest

import tutorlib as tl
from tutorlib.course.reference import docstrings, entries, pages, results
from tutorlib.errors import DataUnavailableError
from tutorlib.syllabus.finding import ROOT

ENTRIES = entries.everything()
CALLS = [entry for entry in ENTRIES if entry.signature]


@pytest.fixture(scope="module")
def objects():
    return results.example_objects()


def words_and_numbers(text):
    pieces = re.split(r"(-?\d+\.?\d*(?:e[-+]?\d+)?)", text)
    return ["".join(piece.split()) for piece in pieces[::2]], list(map(float, pieces[1::2]))


def test_each_entry_is_on_one_page():
    text = "".join(path.read_text("utf-8") for path in ROOT.glob("book/calls/*.md"))
    shown = [entry for request in pages.REQUEST.findall(text) for entry in pages.chosen(request)]

    assert Counter(entry.name for entry in shown) == Counter(entry.name for entry in ENTRIES)
    assert set(tl.__all__) == {each.name.split(".")[1] for each in shown if each.name[:3] == "tl."}


def test_everything_is_described():
    assert [entry.name for entry in ENTRIES if not entry.doc.description] == []


def test_each_argument_is_explained_and_no_other():
    wrong = {}
    for entry in CALLS:
        taken, explained = set(entry.signature.parameters), set(entry.doc.names())
        if "details" in taken:  # a report's keywords depend on what it is of
            explained &= taken
        if taken != explained:
            wrong[entry.name] = taken ^ explained
    assert wrong == {}


def test_each_result_is_explained():
    silent = [entry.name for entry in CALLS if not entry.doc.result and not entry.is_class]
    assert silent == ["tl.plots.show"]  # which has none


@pytest.mark.slow
@pytest.mark.parametrize("entry", CALLS, ids=lambda entry: entry.name)
def test_an_example_gives_what_is_shown(entry, objects, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", results.TERMINAL_WIDTH)
    called = entry.name.rpartition(".")[2]
    assert f".{called}(" in entry.doc.example
    try:
        words, numbers = words_and_numbers(results.run(entry, objects))
    except DataUnavailableError as absent:
        pytest.skip(str(absent))
    finally:
        plt.close("all")
    shown_words, shown_numbers = words_and_numbers(results.stored().get(entry.doc.example, ""))
    advice = f"If that is intended, run: python -m {results.__name__}"
    assert words == shown_words, advice
    # A last digit of four may differ between machines.
    assert numbers == pytest.approx(shown_numbers, rel=1.1e-3, abs=0), advice


def test_each_stored_result_is_on_a_page():
    text = pages.written(CALLS)
    assert len(results.stored()) > 100
    assert [code for code, shown in results.stored().items() if shown not in text] == []


@pytest.mark.slow
def test_each_object_is_of_its_kind_and_has_its_members(objects):
    for classes in entries.KINDS.values():
        for owner, spelled in classes.items():
            made = eval(spelled, objects)
            assert type(made) is owner
            assert [name for name in entries.homes(owner) if not hasattr(made, name)] == []


def test_a_docstring_is_read_in_its_parts():
    doc = docstrings.parse(
        """Adds: no more.

        a, b: the two
            numbers.

        Returns their
        sum.

        >>> add(1, 2)
        """
    )
    assert doc == docstrings.Docstring(
        ["Adds: no more."], {"a, b": "the two numbers."}, "their sum.", "add(1, 2)"
    )


def test_a_term_is_linked_once_and_symbols_stay_text():
    text = 'Odds ratios, an odds ratio, `odds` and b_i < "odds" in a `Table`'

    assert pages.prose(text, dict(pages.glossary())) == (
        "[Odds ratios](../glossary.md#odds-ratio), an odds ratio, `odds` and "
        r'b\_i \< `"odds"` in a {py:obj}`Table <tl.Table>`'
    )
