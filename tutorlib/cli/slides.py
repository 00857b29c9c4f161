"""Build a deck for each lesson in _build/slides. They need neither Python nor a network to show."""

import argparse

from tutorlib.cli import building, extras
from tutorlib.course import material, slides, static_edition
from tutorlib.syllabus.finding import find_syllabus

add_arguments = building.add_arguments


def run(args: argparse.Namespace) -> int:
    extras.require("book")
    syllabus = find_syllabus().complete()
    lessons = static_edition.of(material.lessons(syllabus), args.out, syllabus)
    return building.present(slides.write(lessons, args.out / "slides", syllabus), args)
