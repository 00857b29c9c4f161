"""Fixtures that several folders of tests share: browsers, JupyterLab, and courses to work on."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from urllib.error import URLError
from urllib.parse import quote, urlsplit
from urllib.request import ProxyHandler, build_opener

import nbformat
import pytest
from filelock import FileLock
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

ROOT = Path(__file__).parent.parent
# A test is left out of the quick tier if it needs one of these fixtures, or is marked slow.
SLOW_FIXTURES = {"browser", "chromium", "book", "verification", "wheel"}


def pytest_collection_modifyitems(config, items):
    def is_slow(item):
        return item.get_closest_marker("slow") or SLOW_FIXTURES & {
            *getattr(item, "fixturenames", ())
        }

    if config.option.quick:
        config.hook.pytest_deselected(items=list(filter(is_slow, items)))
        items[:] = [item for item in items if not is_slow(item)]


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("firefox_too") and "browser" in metafunc.fixturenames:
        metafunc.parametrize("browser", ["chromium", "firefox"], indirect=True, scope="module")


def unavailable(reason):
    """Skip, except in CI, where every browser test has to run."""
    if os.environ.get("TUTORLIB_REQUIRE_BROWSER"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def chromium():
    from tutorlib.course.pdf import BROWSERS

    found = next(filter(None, map(shutil.which, BROWSERS)), None)
    return found or unavailable("Browser tests need Chromium or Chrome on PATH.")


@pytest.fixture(scope="session")
def firefox():
    found = shutil.which("firefox-esr") or shutil.which("firefox")
    return found or unavailable("These tests need Firefox on PATH.")


# Not for the session: Playwright holds the thread's event loop, which other tests need.
@pytest.fixture(scope="module")
def browser(request):
    """Chromium, and then Firefox for a test that is marked `firefox_too`."""
    name = getattr(request, "param", "chromium")
    # The same engine without the browser's own windows, which opens a page in half the time.
    path = shutil.which(f"{name}-headless-shell") or request.getfixturevalue(name)
    try:
        from playwright.sync_api import Error, sync_playwright
    except ImportError:
        unavailable("Browser tests need Playwright, which `python course.py test` installs.")
    # This channel drives an ordinary Firefox, by WebDriver BiDi, instead of Playwright's own build.
    channel = "moz-firefox" if name == "firefox" else None
    with sync_playwright() as playwright:
        launched = getattr(playwright, name).launch(executable_path=path, channel=channel)
        try:
            launched.new_context().close()
        except Error as error:
            unavailable(f"This Playwright cannot drive {path}: {error}")
        yield launched
        launched.close()


def go_and_wait(page, goto, address):
    response = goto(address)
    page.wait_for_function("location.protocol !== 'about:' && document.readyState === 'complete'")
    return response


@pytest.fixture
def new_page(browser):
    """Opens a page, given Playwright's context options. A request off this machine fails."""
    contexts, outside = [], []

    def is_outside(url):
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1"

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    def open_page(**options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **options})
        context.set_default_timeout(60_000)
        context.route(is_outside, refuse)
        contexts.append(context)
        page = context.new_page()
        if browser.browser_type.name == "firefox":  # its driver can return before the page is there
            page.goto = partial(go_and_wait, page, page.goto)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not outside, "The page made requests to other machines."


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def printed():
    """`printed(page)` is what the browser would put on paper, as pypdf's pages."""
    from pypdf import PdfReader

    return lambda page: PdfReader(BytesIO(page.pdf(prefer_css_page_size=True))).pages


@dataclass
class Lab:
    """A running JupyterLab that serves the folder `root`."""

    root: Path
    url: str
    token: str

    def open(self, page, notebook):
        """Shows a notebook that lies under `root`, and waits for its kernel."""
        path = quote((self.root / notebook).relative_to(self.root).as_posix())
        workspace = secrets.token_hex(4)
        page.goto(f"{self.url}/lab/workspaces/{workspace}/tree/{path}?token={self.token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )

    def command(self, page, name):
        page.evaluate("async name => { await window.jupyterapp.commands.execute(name) }", name)

    def run_all(self, page):
        self.command(page, "notebook:run-all-cells")

    def save(self, page):
        page.evaluate("window.jupyterapp.shell.currentWidget.context.save()")


@contextmanager
def running_lab(arguments, root, home):
    """Runs `python -m ARGUMENTS`, which starts JupyterLab, with none of the user's settings."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    running = Lab(root, f"http://127.0.0.1:{port}", secrets.token_hex())
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "port_retries": 0, "allow_root": True},
        "IdentityProvider": {"token": running.token},
        "LabApp": {"open_browser": False, "expose_app_in_browser": True},
    }
    (home / "jupyter_server_config.json").write_text(json.dumps(settings))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"]
    log = home / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", *arguments],
            cwd=root,
            env=os.environ | dict.fromkeys(folders, str(home)),
            stdout=output,
            stderr=output,
        )
    try:
        wait_for(running.url + "/api", server, log)
        yield running
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(scope="module")
def lab(chromium, tmp_path_factory):
    """A real JupyterLab on an empty folder."""
    from tutorlib.cli.start import LAB_OPTIONS

    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("lab")
    with running_lab(["jupyterlab", *LAB_OPTIONS], root, home) as running:
        yield running


@pytest.fixture
def passing_lab(chromium, tmp_path):
    """For `with passing_lab as lab`: a JupyterLab whose server stops when the block ends."""
    from tutorlib.cli.start import LAB_OPTIONS

    return running_lab(["jupyterlab", *LAB_OPTIONS], tmp_path, tmp_path)


@pytest.fixture(scope="module")
def learners_lab(chromium, started_lab):
    return started_lab


@pytest.fixture(scope="module")
def started_lab(tmp_path_factory):
    """The JupyterLab that `tutorlib start` opens, on a fresh copy of the course."""
    home, root = tmp_path_factory.mktemp("jupyter"), tmp_path_factory.mktemp("course")
    with running_lab(["tutorlib", "start", "."], root, home) as running:
        yield running


def wait_for(url, server, log):
    for _ in range(600):
        try:
            return build_opener(ProxyHandler({})).open(url).close()
        except URLError:
            if server.poll() is not None:
                break
            time.sleep(0.2)
    pytest.fail(f"JupyterLab did not start:\n{log.read_text()}")


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A folder for this run of the tests, the same in all of xdist's workers."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def once(run_folder):
    """`once(name, work)` calls `work` in the first worker that asks; all get its JSON result."""

    def shared(name, work):
        result = run_folder / f"{name}.json"
        with FileLock(run_folder / f"{name}.lock"):
            if not result.exists():
                result.write_text(json.dumps(work()))
        return json.loads(result.read_text())

    return shared


def example_in(page, language, holding):
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    return next(block for block in blocks if holding in block)


@pytest.fixture
def own_folder(tmp_path):
    """An instructor's folder, made of the book's own examples. Its lesson has not been run."""
    part = tmp_path / "our lessons" / "6-safety"
    part.mkdir(parents=True)
    question = example_in("book/instructors/grading.md", "python", "@define")
    names = [f"odds_{letter}" for letter in "abcde"]
    texts = {
        "../tutorlib.toml": example_in("book/authoring.md", "toml", "[[part]]"),
        "51-explorer.py": example_in("book/authoring.md", "python", "EXPLORER"),
        "51-questions.py": "".join(question.replace("odds_from_probability", n) for n in names),
        "events.csv": "dose,events\n0,1\n100,4\n",
    }
    for name, text in texts.items():
        (part / name).write_text(text, "utf-8")
    opening = (
        "# 51 · Adverse events\n\nRecall the [odds](../../book/glossary.md#odds).\n\n"
        "<!-- notes: Ask for a guess. -->"
    )
    figure = (
        "fig, ax = tl.plots.figure()\nax.plot(events.dose, events.events)\n"
        "tl.plots.show(fig, 'Adverse events become commoner as the dose rises.')"
    )
    code = [
        "import pandas as pd\n\nimport tutorlib as tl\n\nevents = pd.read_csv('events.csv')",
        *[figure] * 5,
        'tl.explore("steepness")',
        *(f'tl.question("51-{name.replace("_", "-")}")' for name in names),
        "tl.progress(51)",
    ]
    cells = [
        new_markdown_cell(opening, metadata={"slideshow": {"slide_type": "slide"}}),
        new_markdown_cell("They rise.", metadata={"slideshow": {"slide_type": "fragment"}}),
        *map(new_code_cell, code),
    ]
    nbformat.write(new_notebook(cells=cells), part / "51-adverse-events.ipynb")
    return part.parent


def build(once, name, command):
    def failure():
        done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
        return done.stdout + done.stderr if done.returncode else ""

    if output := once(name, failure):
        pytest.fail(f"The {name} did not build:\n{output[-5000:]}", pytrace=False)


@pytest.fixture(scope="session")
def book(once, run_folder):
    """The built book's folder. Its pages are like lessons/3-qtc/11-predictions.html."""
    jupyter_book = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    options = ["-q", "-W", "--keep-going", "--path-output", run_folder]
    build(once, "book", [*jupyter_book, "build", ".", *options])
    return run_folder / "_build" / "html"


@pytest.fixture(scope="session")
def decks(once, book):
    """The built decks' folder. They reuse the book's runs of the lessons."""
    command = [sys.executable, "-m", "tutorlib", "slides", "--no-launch", "--out", book.parent]
    build(once, "slides", command)
    return book.parent / "slides"
