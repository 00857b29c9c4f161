"""Verify lessons: stored outputs (nbval), the numbers in the prose, figures, links and slides."""

import argparse
from pathlib import Path

from tutorlib.cli import extras
from tutorlib.course import book, form, material, mistakes, notebooks, verify
from tutorlib.syllabus.finding import find_syllabus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pages",
        nargs="*",
        type=Path,
        help="notebooks or Markdown pages (default: your own lessons, or else every notebook)",
    )
    parser.add_argument(
        "--preview",
        type=Path,
        metavar="DIR",
        help="instead of checking, build just these pages and their decks, in DIR/html",
    )


def run(args: argparse.Namespace) -> int:
    extras.require("book" if args.preview else "check")
    pages = [page.resolve() for page in args.pages] or material.authors_notebooks()
    for page in pages:
        find_syllabus(page.parent).complete()
    if args.preview:
        print(*book.preview(pages, args.preview), sep="\n")
        return 0
    return int(not all(notebooks.in_parallel(passes, pages)))


def passes(page: Path) -> bool:
    verification = verify.verify(page)
    problems = verification.problems + verification.stale_figures
    problems += form.problems(page) + mistakes.problems(page)
    outcome = f"{len(problems)} to fix" if problems else "passed"
    detail = (
        f"{len(verification.numbers)} numbers checked, code ran for {verification.seconds:.1f} s"
    )
    if verification.skipped:
        detail = f"not run: {verification.skipped}"
    print(*problems, f"{page.name}: {outcome} ({detail})", sep="\n\n", flush=True)
    return not problems
