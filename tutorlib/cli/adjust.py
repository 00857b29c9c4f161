"""Change how an assignment is marked, for the whole class. Then grade again.

With no option, it shows the rules in force. Q is a question's name, its number in the handout,
or a part such as 4b.
"""

import argparse
from datetime import datetime
from pathlib import Path

from tutorlib.errors import TutorlibError
from tutorlib.exercises.scoring import read_number
from tutorlib.grading.assignment import Assignment
from tutorlib.grading.decisions import Decisions
from tutorlib.grading.rules import Scheme, percent, shown
from tutorlib.grading.setting import rekey

MOST_POINTS = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="the folder that `tutorlib assign` wrote")
    add("--attempt", choices=["first", "last", "best"], help="which of several counts (last)")
    add("--late", metavar="RULE", help="hold (the default), accept, refuse, or a penalty like 20%%")
    add("--due", metavar="TIME", help="answers recorded after '2027-03-01 17:00' are late; or none")
    for option, metavar, purpose in [
        ("--forgive", "Q", "full points for every marked notebook"),
        ("--points", "Q=N", "what a question is worth; a written one then waits for your points"),
        ("--restore", "Q", "undo --forgive and --points"),
        ("--rekey", "Q", "take the present answers of these questions, or of a corrected .py file"),
    ]:
        add(option, nargs="+", action="extend", default=[], metavar=metavar, help=purpose)


def run(args: argparse.Namespace) -> int:
    assignment, decisions = Assignment.load(args.folder), Decisions.load(args.folder)
    rules = decisions.rules
    scheme = Scheme(assignment, rules)
    rules.attempt = args.attempt or rules.attempt
    if args.late:
        rules.late, rules.penalty = _late_rule(args.late)
    if args.due:
        rules.due = _time(args.due)
    for label in (label for each in args.restore for label in scheme.labels_of(each)):
        rules.worth.pop(label, None)
        rules.forgiven = [each for each in rules.forgiven if each != label]
    forgiven_before = set(rules.forgiven)
    for each in args.forgive:
        rules.forgiven = list(dict.fromkeys(rules.forgiven + scheme.labels_of(each)))
    for name, labels in scheme.labels.items():
        forgiven = set(labels) & set(rules.forgiven)
        if forgiven - forgiven_before and len(forgiven) < len(labels):
            decisions.query_points(name)
    for each in args.points:
        question, _, text = each.partition("=")
        points = None if "%" in text else read_number(text).value
        if points is None or not 0 <= points <= MOST_POINTS:
            raise TutorlibError(f"Write --points as 4b=2, from 0 to {MOST_POINTS}, not {each!r}.")
        rules.worth |= Scheme(assignment, rules).reweighted(question, points)
    if args.rekey:
        for name, n_changed in rekey(scheme, args.rekey, args.folder).items():
            print(f"Re-keyed {name}. Variants with another right answer: {n_changed}.")
            if n_changed:
                decisions.query_points(name)
    decisions.save(args.folder)
    _describe(Scheme(assignment, rules))
    return 0


def _late_rule(text: str) -> tuple[str, float]:
    if text in ("hold", "accept", "refuse"):
        return text, 0
    share = read_number(text).value if text.endswith("%") else None
    if share is None or not 0 <= share <= 1:
        raise TutorlibError(f"--late is hold, accept, refuse, or a penalty like 20%, not {text!r}.")
    return "accept", share


def _time(text: str) -> float:
    try:
        whole_day = " 23:59:59" if len(text) == len("2027-03-01") else ""
        return 0 if text == "none" else datetime.fromisoformat(text + whole_day).timestamp()
    except ValueError:
        raise TutorlibError(f"Write --due as '2027-03-01 17:00' or none, not {text!r}.") from None


def _describe(scheme: Scheme) -> None:
    rules = scheme.rules
    late = f"{percent(rules.penalty)} off" if rules.penalty else rules.late
    due = f" Due: {datetime.fromtimestamp(rules.due):%Y-%m-%d %H:%M}." if rules.due else ""
    print(f"Attempt: {scheme.attempt}. Late work: {late}.{due} Points: {shown(scheme.total)}.")
    for name, labels in scheme.labels.items():
        for label in labels:
            is_forgiven = label in rules.forgiven
            remark = ", forgiven" if is_forgiven else ", written" if label in scheme.written else ""
            if remark or label in rules.worth:
                print(f"  {label} ({name}): worth {shown(scheme.worth[label])}{remark}")
