"""The options by which `assign` and `quiz` choose their questions."""

import argparse
from collections.abc import Iterable


def add_question_options(parser: argparse.ArgumentParser, parts: Iterable[str]) -> None:
    add = parser.add_argument
    add("--part", choices=parts, help="every marked question of this part of the course")
    add(
        "--questions",
        nargs="+",
        default=[],
        metavar="Q",
        help="question names, lesson numbers, or .py files with questions of your own",
    )


def chosen(args: argparse.Namespace) -> list[str]:
    return ([args.part] if args.part else []) + args.questions
