"""Named in _config.yml: gives the book its lessons, working explorers, alt text and decks."""

import shutil
from base64 import b64decode
from collections import defaultdict
from copy import deepcopy
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import nbformat
from docutils import nodes
from nbformat import NotebookNode
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.logging import getLogger

from tutorlib.course import (
    contents,
    download,
    form,
    markdown,
    material,
    notebooks,
    slides,
    static_edition,
)
from tutorlib.course.reference.pages import with_entries
from tutorlib.course.repository import Repository, checked_address
from tutorlib.syllabus.finding import built_in, find_syllabus

# In pixels. A wider figure, as with two panels, would be too small to read if it fitted a phone.
WIDEST_TO_SHRINK = 700


class Lessons:
    """The notebooks of one build, run before Sphinx reads any of them."""

    def __init__(self) -> None:
        self.editions: dict[Path, NotebookNode] = {}

    def run(self, app: Sphinx, env: BuildEnvironment, *_: Any) -> list[str]:
        """Returns every notebook as outdated, since Sphinx cannot see a change in the library."""
        paths = {name: Path(env.doc2path(name)) for name in sorted(env.found_docs)}
        paths = {name: path for name, path in paths.items() if path.suffix == ".ipynb"}
        syllabus = find_syllabus(Path(app.srcdir))
        self.editions = static_edition.of(list(paths.values()), Path(app.outdir).parent, syllabus)
        return list(paths)

    def substitute(self, app: Sphinx, name: str, source: list[str]) -> None:
        path = Path(app.env.doc2path(name))
        if path.suffix == ".md":
            page = with_entries(source[0])
            source[0] = markdown.with_spaces_escaped(markdown.without_comments(page))
        elif path in self.editions:
            notebook = deepcopy(self.editions[path])
            markdown.prepare_for_readers(notebook)
            for cell in notebooks.cells(notebook, "markdown"):
                cell.source = markdown.with_spaces_escaped(cell.source)
                if repository := repository_of(app):
                    cell.source = repository.name_in(cell.source)
            for cell in notebooks.cells(notebook, "code"):
                if form.only_interacts(cell):
                    cell.metadata["tags"] = [*cell.metadata.get("tags", []), "remove-input"]
            source[0] = nbformat.writes(notebook)

    def describe_figures(self, app: Sphinx, doctree: nodes.document) -> None:
        path = Path(app.env.doc2path(app.env.docname))
        if path not in self.editions:
            return
        # MyST-NB names each picture's file after its content.
        descriptions = defaultdict(list)
        for cell in notebooks.cells(self.editions[path], "code"):
            for picture in notebooks.pictures(cell.outputs):
                name = sha256(b64decode(picture.data[notebooks.PNG])).hexdigest()
                descriptions[name].append(notebooks.description(picture))
        for image in doctree.findall(nodes.image):
            if waiting := descriptions[Path(image["uri"]).stem]:
                image["alt"] = waiting.pop(0)
                image.attributes.pop("height", None)  # follows the width, on any screen
                if float(image.get("width", "0").removesuffix("px")) > WIDEST_TO_SHRINK:
                    image["classes"].append("wide")

    def write_decks(self, app: Sphinx, error: Exception | None) -> None:
        if error is None and app.builder.format == "html":
            lessons = {path: nb for path, nb in self.editions.items() if material.is_lesson(path)}
            slides.write(lessons, Path(app.outdir) / "slides", find_syllabus(Path(app.srcdir)))


def repository_of(app: Sphinx) -> Repository | None:
    """The command's, or else the setting `repository`, which Jupyter Book hands to the theme."""
    options = app.config.html_theme_options
    url = app.config.course_repository or options.get("repository_url")
    return Repository(checked_address(url), str(options["repository_branch"])) if url else None


def link_other_forms(app: Sphinx, name: str, _: str, context: dict[str, Any], __: Any) -> None:
    """Under a page's title: its deck, its notebook, where to run it, and the whole course."""
    if name not in app.env.found_docs:
        return
    path, pathto, repository = Path(app.env.doc2path(name)), context["pathto"], repository_of(app)
    addresses = {}
    if material.is_lesson(path):
        addresses["This lesson as slides"] = f"{pathto('slides', 1)}/{path.stem}.html"
    if repository:  # it holds no lessons from an instructor's own folder
        ours = {material.place(each, built_in()) for each in material.lessons(built_in())}
        addresses |= repository.links(f"{name}.ipynb" if f"{name}.ipynb" in ours else None)
    addresses["Print this page"] = "javascript:print()"
    if app.config.course_pdf:
        addresses["The whole course as a PDF"] = pathto(app.config.course_pdf, 1)
    links = [f'<a href="{escape(address)}">{words}</a>' for words, address in addresses.items()]
    if path.suffix == ".ipynb":
        links.insert(0, download.link(path, repository))
    row = f'<p class="other-forms">{" ".join(links)}</p>'
    context["body"] = context["body"].replace("</h1>", f"</h1>{row}", 1)


def wait_for_storage(app: Sphinx, _: str, __: str, context: dict[str, Any], ___: Any) -> None:
    """The theme's first script reads localStorage, and only the meta tags come before it."""
    script = f'<script src="{context["pathto"]("_static/first.js", 1)}"></script>'
    context["metatags"] = context.get("metatags", "") + script


def leave_out_thebe(app: Sphinx, _: str, __: str, context: dict[str, Any], ___: Any) -> None:
    """Jupyter Book adds this unused script's settings twice, which is an error in the browser."""
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes.get('body')}"
    ]


def find_pictures(app: Sphinx, doctree: nodes.document) -> None:
    """MyST writes a space or an accent as in a URL, but Sphinx looks for a file of that name."""
    for image in doctree.findall(nodes.image):
        if not urlsplit(image["uri"]).scheme:
            image["uri"] = unquote(image["uri"])


def withhold_unlisted(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx would publish any file that a page links to, even one of answers."""
    for link in list(doctree.findall(addnodes.download_reference)):
        name, path = app.env.relfn2path(link["reftarget"])
        public = material.by_place(find_syllabus(Path(app.srcdir)))
        if name not in public and Path(path).resolve() not in public.values():
            link.replace_self(link.children)
            getLogger(__name__).warning(
                f"{name} is not published, since its lesson does not list it under files.",
                location=app.env.docname,
            )


def remove_sources(app: Sphinx) -> None:
    """Those of an earlier build, which hold what the pages leave out."""
    shutil.rmtree(Path(app.outdir, "_sources"), ignore_errors=True)


def add_assets(app: Sphinx) -> None:
    for name in ("book.css", "print.css", "book.js", "first.js"):
        app.config.html_static_path.append(str(material.STATIC / name))
    app.add_css_file("book.css", priority=900)
    app.add_css_file("print.css", priority=900, media="print")
    app.add_js_file("book.js")


def setup(app: Sphinx) -> dict[str, Any]:
    lessons = Lessons()
    app.add_config_value("course_pdf", "", "html")
    app.add_config_value("course_repository", "", "env")
    app.connect("config-inited", contents.add_parts, priority=901)  # _toc.yml is read at 900
    app.connect("builder-inited", add_assets)
    app.connect("builder-inited", remove_sources)
    app.connect("env-get-outdated", lessons.run)
    app.connect("source-read", lessons.substitute)
    app.connect("doctree-read", lessons.describe_figures, priority=100)
    app.connect("doctree-read", find_pictures, priority=100)  # Sphinx collects them at 500
    app.connect("doctree-read", withhold_unlisted, priority=100)
    app.connect("html-page-context", link_other_forms)
    app.connect("html-page-context", leave_out_thebe)
    app.connect("html-page-context", wait_for_storage)
    app.connect("build-finished", lessons.write_decks)
    return {"parallel_read_safe": True}
