"""Build the book in _build/html and open it. It needs neither Python nor a network to read."""

import argparse

from tutorlib.cli import building, extras
from tutorlib.course import book
from tutorlib.syllabus.finding import find_syllabus


def add_arguments(parser: argparse.ArgumentParser) -> None:
    building.add_arguments(parser)
    parser.add_argument(
        "--pdf", action="store_true", help="add the whole course as a PDF; needs Chrome or Edge"
    )
    parser.add_argument(
        "--repository",
        metavar="URL",
        help="the course's, for links to Colab, Binder and a download (default: _config.yml's)",
    )


def run(args: argparse.Namespace) -> int:
    extras.require("book")
    syllabus = find_syllabus().complete()
    first = book.build(args.out, syllabus, with_pdf=args.pdf, repository=args.repository)
    return building.present(first, args)
