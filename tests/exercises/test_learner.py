from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Parts, Wrong, bank, define, history
from tutorlib.exercises.kinds import ABOVE_ONE, PERCENTAGE
from tutorlib.exercises.scoring import TOO_ROUND, read_quantity


@define("The course's five-node example")
def five_nodes():
    wrong = [Wrong("Typical", 0.3100, "Typical."), Wrong("Unweighted", 0.3664, "Unweighted.")]
    return Number("Average?", 0.3277, probability=True, wrong=wrong, hints=["One.", "Two."])


def verdict(definition, given):
    return tl.question(definition).check(given).marks[0]


@pytest.mark.parametrize(
    "given",
    [
        *(0.3277, 0.328, np.float32(0.328), np.float16(0.3277), np.longdouble(0.328)),
        *(Decimal("0.328"), Fraction(41, 125), np.array(0.328), np.array([[0.328]]), [0.328]),
        *(pd.Series([0.328], index=["a"]), pd.DataFrame({"p": [0.328]})),
        *(" .328 ", "0,328", "32.8%", "32,8 %", "41/125", "3.28e-1"),
        *("p = 0.328", "P(y = 1) ≈ 0,328.", "32.8 percent", "32.8 Per cent", "π̂=41/125"),
    ],
    ids=repr,
)
def test_any_numeric_type_or_spelling_passes(given):
    assert tl.question(five_nodes).check(given).correct


def test_an_estimate_passes():
    fit = tl.fit_logistic("y ~ x", pd.DataFrame({"x": [0, 1], "y": [4, 10], "n": 20}), trials="n")
    ratio = define("Odds ratio")(lambda: Number("?", 4))
    assert tl.question(ratio).check(fit.odds_ratio(x=(0, 1))).correct


@pytest.mark.parametrize(
    ("given", "mistake"),
    [(0.31, "Typical"), (0.37, "Unweighted"), (32.8, PERCENTAGE), (0.329, "")],
)
def test_wrong_numbers_are_named(given, mistake):
    result = verdict(five_nodes, given)
    assert (result.status, result.mistake) == ("wrong", mistake)


@pytest.mark.parametrize(
    ("given", "mistake"), [(33, PERCENTAGE), (31, PERCENTAGE), (3.84, ABOVE_ONE), (70, ABOVE_ONE)]
)
def test_only_a_hundred_times_a_known_result_is_called_a_percentage(given, mistake):
    assert verdict(five_nodes, given).mistake == mistake


@pytest.mark.parametrize(
    ("unit", "text", "value"),
    [
        *(("mg/L", text, 6) for text in ("6 mg/l", "6MG / L", "C = 6 mg per L")),
        *(("ms per mg/L", f"–1.5 {unit}", -1.5) for unit in ("ms/(mg/L)", "ms per mg/l")),
        ("ms²", "— 4 ms^2", -4),
        ("µg/mL", "2 ug/ml", 2),
        ("%", "56 percent", 56),
        *(("mg/L", text, None) for text in ("6 ng/mL", "6 g/L", "C >= 6", "5–6", "a=5, b=6")),
        ("ms²", "4 ms", None),
        *(("ms", text, 6) for text in ("6 msec", "about 6 milliseconds", "~6", "Approx. 6 ms")),
        *(("ms", text, None) for text in ("600%", "600 percent", "6 times", "6 sec")),
        *(("", text, 0.25) for text in ("25 percentage points", "25 pp", "25 % points")),
        *(("", text, 4) for text in ("4-fold", "4 times", "4 times higher", "OR = 4x", "4×")),
        *(("", text, None) for text in ("4 x 2", "4 ms", "about")),
        *((unit, "56%", 56) for unit in ("percent", "percentage points")),
        ("msec", "6 ms", 6),
        *(("responders", f"76 {noun}", 76) for noun in ("responders", "Patients", "subjects")),
        *(("responders", f"76 {noun}", None) for noun in ("non-responders", "mg", "%", "ECGs")),
        *(("subjects", f"32.5 {noun}", 32.5) for noun in ("subjects", "people", "(subjects)")),
        *((unit, "6 subjects", None) for unit in ("", "ms", "rows")),
        *(("standard errors", f"2 {noun}", 2) for noun in ("standard errors", "SE", "SEs")),
        *(("", f"{name} 2", 2) for name in ("OR", "or:", "The odds ratio is", "ED50", "SE of")),
        *(
            ("", f"{word} 2", None)
            for word in ("log", "minus", "not", "over", "p is below", "OR 1")
        ),
        *(
            ("", f"0.233{end}", 0.233)
            for end in (" (3 dp)", " to 3 d.p.", ", 3 s.f.", " (rounded)")
        ),
        ("ms", "mean 6.25 ms (to 2 decimal places).", 6.25),
        *(("", text, None) for text in ("0.233 (3)", "0.2333dp", "ratio 1:2", "0.23 (3 mg)")),
    ],
)
def test_a_name_and_the_unit_asked_for_may_surround_a_number(unit, text, value):
    assert read_quantity(text, unit).value == value


def test_another_unit_is_met_with_the_one_asked_for():
    result = verdict(define("Limit")(lambda: Number("?", 11.59, unit="ms")), "1159%")
    assert (result.status, result.detail) == ("unreadable", "Give one number, in ms.")


@pytest.mark.parametrize(
    ("name", "right", "rough", "wrong"),
    [
        ("13-subjects-needed", [32.5, 32.47, "32.5 subjects"], [32], [33, 32.7, 32.4]),
        ("13-upper-limit", [10.39, 10.394, 10.4], [10], [11, 10.3]),
        ("02-odds-ratio", [15.63, 15.62, 15.625, 15.6], [16], [15, 15.8]),
        ("01-probability", [0.622, 0.6225, 0.62246], [0.62, "62%", 0.6], [0.63, 0.61]),
        ("06-responders", [76, "76 responders"], [], [76.04, 75.9]),
        ("13-subtract-twice", [12], [], [12.4, 11.6]),
        ("09-intraclass-correlation", [0.61, 0.6098, 0.6097], [0.6], [0.6102, 0.609]),
    ],
)
def test_an_answer_is_right_to_its_own_figures_and_has_enough(name, right, rough, wrong):
    for status, answers in {"correct": right, "rough": rough, "wrong": wrong}.items():
        assert {x: verdict(name, x).status for x in answers} == dict.fromkeys(answers, status)


@pytest.mark.parametrize(
    "name, given, status",
    [
        ("07-crossing", "at 150 mg", "correct"),
        ("07-crossing", "0.9/0.6 x 100 = 150", "correct"),
        ("07-crossing", "0.9/0.6 x 100 = 151", "wrong"),
        ("07-crossing", 149, "wrong"),
        ("06-combined-sd", 1.281, "correct"),
        ("06-combined-sd", 1.285, "wrong"),
    ],
)
def test_a_step_with_no_figures_to_lose_leaves_no_room(name, given, status):
    assert verdict(name, given).status == status


def test_too_few_figures_earn_no_points_and_no_miss():
    result = verdict("13-upper-limit", 10)
    assert result.points == 0 and "Give 2 decimal places." in result.text
    assert history.states() == history.misses() == {}


def test_a_rounding_that_two_methods_share_earns_nothing():
    close = define("Close")(lambda: Number("?", 0.3277, wrong=[Wrong("Other", 0.3318, "No.")]))
    assert verdict(close, 0.33).mistake == TOO_ROUND


@pytest.mark.parametrize(
    "given", [True, np.nan, np.inf, 1j, "abc", "1/0", [1, 2], {}, pytest.param(10**400, id="huge")]
)
def test_what_is_not_one_number_is_not_counted_as_wrong(given):
    assert verdict(five_nodes, given).status == "unreadable"
    assert history.states() == {}


def test_every_question_starts_unattempted():
    for definition in bank.definitions():
        question = tl.question(definition.name)
        for blank in (..., None, " "):
            feedback = question.check(blank)
            assert not feedback.attempted
            assert "Not attempted" in repr(feedback)
    assert history.states() == {}


def test_functions_get_their_own_kinds_of_feedback():
    def check(function):
        return tl.question("02-apply-odds-ratio").check(function).marks[0]

    assert check(lambda p, ratio: ...).status == "unattempted"
    assert check(lambda p, ratio: tl.expit(tl.logit(p) + np.log(ratio))).status == "correct"
    assert check(lambda p, ratio: p * ratio).mistake == "Odds ratio read as a risk ratio"
    assert (
        "probability_after(0.5, 4.0) gave 0.5; it should give 0.8" in check(lambda *_: 0.5).detail
    )
    assert "ZeroDivisionError" in check(lambda p, ratio: 1 / 0).detail
    assert "returned nothing" in check(lambda p, ratio: None).detail
    assert "no brackets" in check(0.5).detail


def test_a_function_cannot_spoil_the_inputs():
    def total(values):
        return np.sum(values)

    def spoiler(values):
        values *= 2
        return values.sum() / 2

    question = tl.question(define("Sum")(lambda: Function("?", total, inputs=[([1, 2],)])))
    assert question.check(spoiler).correct
    assert question.check(spoiler).correct


def test_hints_come_one_at_a_time():
    question = tl.question(five_nodes)
    assert repr(question.hint()) == "Hint: One."
    assert repr(question.hint()) == repr(question.hint()) == "Hint: One.\nHint: Two."
    assert repr(question.hint(1)) == "Hint: One."


def test_hints_can_still_be_read_after_a_right_answer():
    question = tl.question(five_nodes)
    question.check(0.328)
    assert repr(question.hint()) == "Hint: One."


def test_plain_text_names_the_unit():
    question = tl.question("13-upper-limit")
    assert "Unit: ms" in repr(question) and "Unit: ms" in question.markdown()


def test_parts_are_marked_and_hinted_apart():
    question = tl.question("02-wald-interval")
    feedback = question.check(0.323, 1.73)
    assert [each.points for each in feedback.marks] == [1, 0]
    assert feedback.marks[1].mistake == "Interval endpoints relabelled"
    assert "(b)" in repr(question.hint())
    with pytest.raises(tl.TutorlibError, match="takes 2"):
        question.check(0, 323, 5)


def test_another_variant_has_other_numbers_and_can_be_found_again():
    question = tl.question("06-combined-sd")
    first = repr(question)
    assert repr(question.another()) != first
    assert repr(tl.question("06-combined-sd", variant=question.seed)) == repr(question)


def test_progress_is_kept_and_never_moves_back():
    tl.question("02-odds-ratio").check(7.5)
    tl.question("02-new-probability").solution()
    written = tl.question("02-explain-odds-ratio")
    written.check("It multiplies the odds.")
    written.solution()
    question = tl.question("02-wald-interval")
    question.check(0.323)
    question.check(..., 5.66)
    question.check(0, 0)
    assert {name: state for name, state in tl.progress(2).states.items() if state != "new"} == {
        "02-odds-ratio": "tried",
        "02-new-probability": "seen",
        "02-explain-odds-ratio": "done",
        "02-wald-interval": "done",
    }
    short = sum(not each.is_analysis for each in bank.definitions([2]))
    assert f"2 of {short} done" in repr(tl.progress())
    assert "done 02-wald-interval" in history.log_file().read_text()


def test_progress_lasts_the_session_when_it_cannot_be_stored():
    history.log_file().parent.parent.write_text("a file where the folder should be")
    tl.question("02-odds-ratio").check(15.625)
    assert tl.progress(2).states["02-odds-ratio"] == "done"


def test_stored_output_is_readable_and_ignores_progress():
    def stored():
        bundles = [
            tl.question("02-odds-ratio")._repr_mimebundle_(),
            tl.progress(2)._repr_mimebundle_(),
        ]
        return [(bundle["text/plain"], bundle["text/markdown"]) for bundle in bundles]

    before = stored()
    tl.question("02-odds-ratio").check(15.625)
    assert stored() == before
    assert "What is the odds ratio for a rise of 6 mg/L?" in before[0][1]


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(tl.TutorlibError, match="Did you mean '06-combined-sd'"):
        tl.question("06-combined_sd")
    with pytest.raises(tl.TutorlibError, match="lesson's number"):
        tl.progress(99)


def test_values_at_which_methods_agree_are_never_set():
    @define("Square", x=[3, 2, 0, 4])
    def square(x):
        return Number(f"{x} squared?", x**2, wrong=[Wrong("Doubled", 2 * x, "No.")])

    assert {square.variant(seed)["parts"][0]["answer"] for seed in range(50)} == {"9.000", "16.000"}


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (Number("?", 4, wrong=[Wrong("Same", 4, "No.")]), "Two methods both give"),
        (Choice("?", "Yes"), "at least one Wrong"),
        (Parts("", Function("?", abs, inputs=[(1,)])), "question of its own"),
        (4, "must return a Number"),
    ],
)
def test_a_faulty_definition_is_explained(written, message):
    with pytest.raises(tl.TutorlibError, match=message):
        define("Faulty")(lambda: written).variant()
