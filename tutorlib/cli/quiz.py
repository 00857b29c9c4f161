"""Export questions as a quiz that Moodle or Canvas marks, with a pool of variants for each.

The file holds the answers, so keep it private.
"""

import argparse
import secrets
from pathlib import Path

from tutorlib.cli.choosing import add_question_options, chosen
from tutorlib.errors import TutorlibError
from tutorlib.grading.setting import choose
from tutorlib.quizzes.export import PLATFORMS, Quiz, make_quiz
from tutorlib.quizzes.wording import counted
from tutorlib.syllabus.finding import find_syllabus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_question_options(parser, find_syllabus().parts)
    add("--format", required=True, type=str.lower, choices=PLATFORMS, help="the platform")
    add("--variants", type=int, default=20, metavar="N", help="the most in a pool (default: 20)")
    add(
        "--out", type=Path, metavar="FILE", help="default: quiz.xml for Moodle, quiz.zip for Canvas"
    )
    add("--title", help="the quiz's name on the platform (default: the file's name)")
    add("--seed", help="any secret text, to draw the same variants again (default: a new draw)")


def run(args: argparse.Namespace) -> int:
    platform = PLATFORMS[args.format]
    out = args.out or Path("quiz" + platform.suffix)
    if out.suffix.lower() != platform.suffix:
        raise TutorlibError(
            f"{args.format.title()} imports a {platform.suffix} file. "
            f"Give --out a name such as quiz{platform.suffix}."
        )
    if not chosen(args):
        raise TutorlibError("Choose the questions, with --part or --questions.")
    quiz = make_quiz(
        choose(chosen(args)), platform, args.variants, args.seed or secrets.token_hex()
    )
    quiz.save(out, " ".join((args.title or "").split()) or out.stem)
    print(*_table(quiz), "", *quiz.notes(), sep="\n")
    print(f"Wrote {out}. It holds the answers, so keep it private.\n{platform.next_step}")
    return 0


def _table(quiz: Quiz) -> list[str]:
    total = counted(len(quiz.pools), "pool")
    rows = [(pool.name, len(pool.variants), pool.points) for pool in quiz.pools]
    rows.append((total, sum(row[1] for row in rows), sum(row[2] for row in rows)))
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:<{width}}  {variants:>8}  {points:>6g}" for name, variants, points in rows]
    return [f"{'Pool':<{width}}  Variants  Points", *lines]
