"""Builds the book with Jupyter Book, with every warning an error."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tutorlib.course import material, pdf
from tutorlib.course.repository import checked_address
from tutorlib.errors import TutorlibError
from tutorlib.syllabus.finding import ROOT
from tutorlib.syllabus.outline import Syllabus


def build(
    out: Path, syllabus: Syllabus, *, with_pdf: bool = False, repository: str | None = None
) -> Path:
    """The book that `jupyter-book build` makes, and any own lessons. Returns its first page."""
    url = repository and checked_address(repository)
    browser = pdf.find_browser() if with_pdf else None
    (out / "html" / pdf.NAME).unlink(missing_ok=True)  # it would be out of date
    overrides = {
        "external_toc_path": (ROOT / "_toc.yml").as_posix(),
        "course_pdf": pdf.NAME if browser else "",
        "course_repository": url or "",
    }
    if not syllabus.own_folders:
        run_sphinx(ROOT, out, overrides)
    else:
        with TemporaryDirectory() as folder:  # Sphinx reads a single folder
            run_sphinx(material.gather(syllabus, Path(folder).resolve()), out, overrides)
    if browser:
        print(f"Printing {out / 'html' / pdf.NAME}", flush=True)
        pdf.write(out / "html" / "book" / "welcome.html", out / "html" / pdf.NAME, browser)
    return out / "html" / "index.html"


def preview(pages: list[Path], out: Path) -> list[Path]:
    """A book of these pages alone. Returns their pages and decks."""
    inside = all(page.is_relative_to(ROOT) for page in pages)
    source = ROOT if inside else pages[0].parent
    names = [page.relative_to(source).as_posix() for page in pages]
    contents: dict[str, Any] = {"root": names[0]}
    if names[1:]:
        contents["entries"] = [{"file": name} for name in names[1:]]
    out.mkdir(parents=True, exist_ok=True)
    toc = out.resolve() / "toc.yml"
    toc.write_text(json.dumps(contents))
    overrides = {
        "external_toc_path": toc.as_posix(),
        "include_patterns": names,
        "suppress_warnings": ["myst.xref_missing"],  # the other pages are left out on purpose
    }
    run_sphinx(source, out, overrides)
    html = out / "html"
    decks = [html / "slides" / f"{page.stem}.html" for page in pages if material.is_lesson(page)]
    return [(html / name).with_suffix(".html") for name in names] + decks


def run_sphinx(source: Path, out: Path, overrides: dict[str, Any]) -> None:
    from jupyter_book.sphinx import build_sphinx

    failed = build_sphinx(
        source,
        out.resolve() / "html",
        noconfig=True,
        path_config=ROOT / "_config.yml",
        confoverrides={"latex_individualpages": False, **overrides},
        freshenv=True,
        quiet=True,
        warningiserror=True,
        keep_going=True,
    )
    if failed:
        raise TutorlibError("The book did not build; the messages above say why.")
