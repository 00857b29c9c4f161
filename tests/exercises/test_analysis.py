"""What the author of an analysis can rely on."""

import re
from functools import partial

import pandas as pd
import pytest

import tutorlib as tl
from tutorlib.exercises import (
    Analysis,
    Decision,
    Number,
    Option,
    Wrong,
    bank,
    define,
    exceeds,
    history,
)
from tutorlib.syllabus.finding import ROOT

TABLE = pd.DataFrame({"id": ["007", "008", "009"], "conc": [1.5, "<0.5", -99], "n": [1, None, 3]})
option = partial(Option, mistake="Misjudged", feedback="Look again.")


def asking(*parts, table=TABLE):
    return tl.question(define("Mine")(lambda rng: Analysis("", table, *parts)))


def test_every_valid_method_passes_and_little_else():
    question = asking(Number("?", 1.204, also=[1.26], decimals=2))
    tried = (1.19, 1.195, 1.2, 1.23, 1.26, 1.269, 1.28, 1.3, 1.4)
    assert [x for x in tried if not question.check(x)] == [1.19, 1.28, 1.3, 1.4]


def test_a_count_must_be_exact():
    question = asking(Number("?", 391, decimals=0))
    assert [x for x in (390, 391, 391.4, 392) if question.check(x)] == [391]


def test_doubtful_studies_are_drawn_again():
    @define("Mine")
    def mine(rng):
        x, mistaken, failing = rng.uniform(1, 2, 3).round(3)
        if failing < 1.2:
            raise tl.ConvergenceError("Lost.")
        high = exceeds([x, x + 0.1], 1.5, margin=0.05)
        return Analysis(
            "",
            pd.DataFrame({"x": [x], "mistaken": mistaken}),
            Number("?", x, also=[x + 0.1], wrong=[Wrong("Other", mistaken, "No.")]),
            Decision("?", option("High", high), option("Low", not high)),
        )

    for seed in range(100):
        question = tl.question(mine, seed)
        (x, mistaken), decision = question.data.iloc[0], question.variant["parts"][1]
        assert not 1.351 < x < 1.549
        assert decision["options"][decision["answer"]] == ("High" if x > 1.5 else "Low")
        assert question.check(mistaken).marks[0].mistake == "Other"


def test_the_table_keeps_its_blemishes_and_an_edited_file_is_kept(tmp_path):
    question = asking(Number("?", 1))
    path = question.save(tmp_path)
    assert path.read_bytes() == b"id,conc,n\n007,1.5,1\n008,<0.5,\n009,-99,3\n"
    question.data.pop("conc")
    assert list(question.data.conc) == ["1.5", "<0.5", "-99"]
    assert question.save(tmp_path) == path
    path.write_text("my cleaning")
    with pytest.raises(tl.TutorlibError, match="has been edited"):
        question.save(tmp_path)
    assert path.read_text() == "my cleaning"


@pytest.mark.parametrize(
    ("writer", "message"),
    [
        (lambda rng: Number("?", 1), "both take `rng`"),
        (lambda: Analysis("", TABLE, Number("?", 1)), "both take `rng`"),
        (lambda rng: Analysis("", Number("?", 1)), "then a DataFrame"),
        (lambda rng: Analysis("", pd.DataFrame({"x": range(50_000)})), "the limit is 200,000"),
        (lambda rng: Decision("?", option("A", True), option("B", True)), "exactly one right"),
        (lambda rng: exceeds(float("nan"), 0, margin=1), "borderline"),
    ],
)
def test_an_unsound_analysis_is_refused(writer, message):
    with pytest.raises(tl.TutorlibError, match=message):
        tl.question(define("Mine")(writer))


def test_other_questions_have_no_table():
    with pytest.raises(tl.TutorlibError, match="not an analysis"):
        tl.question("01-log-odds").save()


def test_a_lesson_that_was_finished_stays_finished():
    short = [each.name for each in bank.definitions([1]) if not each.is_analysis]
    history.log_file().parent.mkdir(parents=True)
    history.log_file().write_text("".join(f"done {name}\n" for name in short))
    assert f"{len(short)} of {len(short)} done. Analysis: not tried" in repr(tl.progress(1))
    shown = tl.progress(1).widget().children[0].value
    assert f">{len(short)}</span> of {len(short)} done" in shown
    assert 'tl.question("01-analyse")' in shown


def test_the_authors_guide_has_an_example_that_works():
    guide, names = (ROOT / "book" / "authoring.md").read_text("utf-8"), {}
    exec(re.search(r"## Analyses.*?```python(.*?)```", guide, re.DOTALL)[1], names)
    question = tl.question(names["analyse"])
    fit = tl.fit_logistic("y ~ conc", question.data.query("conc != -99"))
    assert question.check(fit.tidy(method="profile").conf_low.iloc[1]).marks[0].points
