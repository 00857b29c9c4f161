"""Two rules exist in Python and in the book's script. Both must meet these cases."""

import json

import pytest

import tutorlib as tl
from tutorlib.exercises import Number, Open, Parts, Wrong, answers, define, history


@define("Double", x=[10, 20, 30])
def double(x):
    wrong = [Wrong("Low", 1, "No."), Wrong("High", 999, "No.")]
    return Number(f"Double {x}.2.", 2 * x + 0.4, decimals=1, wrong=wrong)


@define("Fixed")
def fixed():
    return Number("Double 10.2.", 20.4, decimals=1, wrong=[Wrong("Low", 1, "No.")])


@define("Explained", x=[10, 20, 30])
def explained(x):
    return Parts("", double.writer(x), Open("Why?"))


# What the learner does, and the named mistakes with which the question then waits, if it does.
FIRST_TRIES = [
    (double, "right", None),
    (double, "right 1 Solution", None),
    (double, "x 20 right", None),  # unreadable, and then too few figures
    (double, "20.0 right", []),  # as many figures as were asked for, and wrong
    (double, "1 right", ["Low"]),
    (double, "1 5 999 1", ["Low", "High"]),
    (double, "Solution right", []),
    (double, "1 right reopen right", ["Low"]),
    (double, "1 Another right", None),
    (double, "1 Another 999 right", ["Low", "High"]),
    (double, "1 right Another Solution right", ["Low"]),
    (double, "right Another 1", ["Low"]),
    (double, "right Another Solution", None),
    (double, "right reopen 1", None),
    (fixed, "1 right", ["Low"]),
    (fixed, "1 reopen right", ["Low"]),
    (fixed, "Solution reopen right", None),
    (explained, "1 Another right", []),  # its written part is still to do
]


@pytest.mark.parametrize(("definition", "deeds", "waits"), FIRST_TRIES)
def test_the_first_try_in_python(definition, deeds, waits):
    question = tl.question(definition)
    for deed in deeds.split():
        if deed == "reopen":
            question = tl.question(definition)
            question.recall()
        elif deed in ("Solution", "Another"):
            getattr(question, deed.lower())()
        else:
            question.check(question.variant["parts"][0]["answer"] if deed == "right" else deed)
    miss = history.misses().get(definition.name)
    assert (miss and list(miss.mistakes)) == waits


def test_the_first_try_in_the_book(show):
    for definition, deeds, waits in FIRST_TRIES:
        question = tl.question(definition)
        page = show(question)
        for deed in deeds.split():
            if deed == "reopen":
                page.reload()
            elif deed in ("Solution", "Another"):
                page.get_by_role("button", name=deed).press("Enter")
                question = question.another() if deed == "Another" else question
            else:
                right = question.variant["parts"][0]["answer"]
                page.locator("[type=text]").fill(right if deed == "right" else deed)
                page.keyboard.press("Enter")
        miss = page.evaluate("name => tutorlibQuestions.missOf(name)", definition.name)
        assert (miss and miss["mistakes"]) == waits, deeds
        page.evaluate("localStorage.clear()")


# The texts of an answer here, of an imported one, and of the two merged. The box has the first.
MERGES = [
    (["a"], ["a"], ["a"]),
    (["a"], ["b"], ["a", "b"]),
    ([""], ["b"], ["b"]),
    (["a"], [" "], ["a"]),
    ([], ["b", "c"], ["b", "c"]),
    (["a", "c"], ["b", "d"], ["a", "d", "c", "b"]),
    (["a", "b"], ["b", "a"], ["a", "b"]),
    (["", "c"], ["b"], ["b", "c"]),
]


@pytest.fixture
def exports(tmp_path):
    """Two files, to import in turn. Each case is a variant's answer."""
    for side in (0, 1):
        kept = {
            str(slot): {"given": case[side][0], "checked": False, "earlier": case[side][1:]}
            for slot, case in enumerate(MERGES)
            if case[side]
        }
        record = {"state": ["done", "tried"][side], "format": 1, "variant": side, "answers": kept}
        (tmp_path / f"{side}.json").write_text(json.dumps({"questions": {"double": record}}))
    return [tmp_path / "0.json", tmp_path / "1.json"]


def check_merged(export):
    record = json.loads(export)["questions"]["double"]
    assert (record["state"], record["variant"]) == ("done", 0)
    texts = {int(slot): [e["given"], *e["earlier"]] for slot, e in record["answers"].items()}
    assert texts == {slot: merged for slot, (_, _, merged) in enumerate(MERGES)}


def test_merging_in_python(exports, capsys):
    for path in exports:
        tl.progress(2).load(path)
        assert capsys.readouterr().out == f"{path} is imported, with your work on 1 question.\n"
    check_merged(answers.export())


def test_merging_in_the_book(exports, show, press):
    page = show(tl.progress(2))
    for path in exports:
        page.locator("[type=file]").set_input_files(path)
        page.get_by_text(f"{path.name} is imported").wait_for()
    with page.expect_download() as download:
        press(page, "Export my answers")
    check_merged(download.value.path().read_bytes())
