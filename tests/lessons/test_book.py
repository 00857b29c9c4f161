"""The built book, read from file:// with every outside request refused."""

import pytest

from tutorlib.course import form, material, notebooks, pdf
from tutorlib.syllabus.finding import ROOT, built_in

pytestmark = pytest.mark.firefox_too
PAGES = [path for path in material.files() if path.suffix in (".ipynb", ".md")]
MATHS_ERRORS = "mjx-merror, mjx-mtext[style*='red']"
# The lowest contrast between a piece of text and the ground behind it, as WCAG measures it.
LOWEST_CONTRAST = """() => {
    const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (layers) => {
        for (const colour of layers) { pixel.fillStyle = colour; pixel.fillRect(0, 0, 1, 1); }
        const [r, g, b] = [...pixel.getImageData(0, 0, 1, 1).data]
            .map((c) => (c <= 10 ? c / 3294 : (c / 269 + 0.0521) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const grounds = (node) =>
        node ? [...grounds(node.parentElement), getComputedStyle(node).backgroundColor] : ["white"];
    const hasText = (node) => [...node.childNodes].some((c) => c.nodeType == 3 && c.data.trim());
    return [...document.querySelectorAll("article :is(p, li, td, th, pre, summary, label, b)")]
        .filter((node) => node.checkVisibility() && hasText(node))
        .map((node) => {
            const behind = grounds(node);
            const ratio = luminance([...behind, getComputedStyle(node).color]) / luminance(behind);
            return [Math.max(ratio, 1 / ratio), node.outerHTML.slice(0, 200)];
        })
        .reduce((a, b) => (a[0] < b[0] ? a : b));
}"""
# Boxes that hide something to their right, but do not say so or cannot be reached by keyboard.
SILENT_SCROLLERS = """() => [...document.querySelectorAll("article *")]
    .filter((box) => box.scrollWidth > box.clientWidth + 2 && !box.closest("mjx-assistive-mml"))
    .filter((box) => ["auto", "scroll"].includes(getComputedStyle(box).overflowX))
    .filter((box) => box.tabIndex || !getComputedStyle(box, "::before").content.includes("Scroll"))
    .map((box) => box.outerHTML.slice(0, 200))"""
SETTLED = """async () => {
    await window.MathJax?.startup?.promise;
    await document.fonts.ready;
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
}"""

WRONG_CHILDREN = (
    ":is(msub, msup, mfrac, mroot, munder, mover):not(:has(> :nth-child(2):last-child)), "
    ":is(msubsup, munderover):not(:has(> :nth-child(3):last-child))"
)


def address(book, source):
    return (book / source.relative_to(ROOT)).with_suffix(".html").as_uri()


@pytest.mark.parametrize("source", PAGES, ids=lambda path: path.name)
def test_a_page_reads_on_a_phone_in_the_dark(book, new_page, source):
    page = new_page(viewport={"width": 360, "height": 740})
    page.add_init_script("if (location.protocol === 'file:') localStorage.setItem('mode', 'dark')")
    faults = []
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.goto(address(book, source))
    if page.get_attribute("html", "data-mode") != "dark":  # Firefox can miss so early a script
        page.evaluate("localStorage.setItem('mode', 'dark')")
        page.goto(address(book, source))
    page.evaluate(SETTLED)

    assert page.get_attribute("html", "data-theme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    contrast, element = page.evaluate(LOWEST_CONTRAST)
    assert contrast >= 4.5, element
    assert page.locator(MATHS_ERRORS).all_inner_texts() == []
    assert page.locator(".math:not(:has(mjx-container, math))").all_inner_texts() == []
    assert page.locator("mjx-container[tabindex='0']").count() == 0
    assert page.evaluate(SILENT_SCROLLERS) == []
    # Firefox may lay out a formula that it has only half read, so count the children at the end.
    assert page.locator(WRONG_CHILDREN).count() == 0
    assert [each for each in faults if not each.startswith("Incorrect number of children")] == []

    described = page.locator(".cell_output img").evaluate_all("all => all.map(img => img.alt)")
    assert described == [
        notebooks.description(picture)
        for cell in notebooks.cells(notebooks.read(source), "code")
        if not form.EXPLORER.search(cell.source)
        and "remove-cell" not in cell.metadata.get("tags", [])
        for picture in notebooks.pictures(cell.outputs)
    ]


def test_no_script_reads_the_store_before_the_browser_has_settled_it(book):
    for page in (book / "search.html", *(book / "lessons").rglob("*.html")):
        first = page.read_text("utf-8").partition("<script")[2].partition(">")[0]
        assert first.endswith('_static/first.js"'), page.name
    assert (book / "_static" / "first.js").is_file()


def test_pages_are_small_and_free_of_tags_and_notes(book):
    for lesson in material.lessons(built_in()):
        html = (book / lesson.relative_to(ROOT)).with_suffix(".html").read_bytes()
        assert len(html) < 3_000_000, lesson.name
        assert b"<!-- =" not in html and b"<!-- notes" not in html


def test_the_front_page_leads_to_a_lesson_and_its_deck(book, page):
    page.goto((book / "index.html").as_uri())
    page.locator("article").get_by_role("link", name="06 Population averages").click()
    page.get_by_role("link", name="This lesson as slides").click()
    page.wait_for_selector("#stage[data-ready]")
    assert page.title().startswith("06 · ")


def test_search_works_offline(book, page):
    faults = []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda said: said.type == "error" and faults.append(said.text))
    page.goto((book / "search.html").as_uri() + "?q=quadrature")
    page.locator("#search-results a[href*='06-population-averages']").first.wait_for()
    page.get_by_text("Search finished").wait_for()
    assert faults == []


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("fit_logistic", "tl.fit_logistic"),
        ("tl.plots.vpc", "tl.plots.vpc"),
        ("calibration", "tl.calibration"),  # also a lesson's title, a term and a class
        ("bootstrap", "fit.bootstrap"),
        ("Verdict", "Verdict"),
    ],
)
def test_searching_a_name_finds_its_entry_first(book, page, typed, entry):
    page.goto((book / "search.html").as_uri())
    page.locator("main input[name=q]").first.click()
    page.keyboard.type(typed + "\n")
    page.get_by_text("Search finished").wait_for()  # until then, the list moves under the mouse
    first = page.locator("#search-results li a").first
    assert first.inner_text() == entry
    first.click()
    page.wait_for_selector(f"dt[id='{entry}']:target")


def test_every_page_and_link_reaches_the_pdf(book):
    chapters = pdf.chapters_from(book / "book/welcome.html")
    assert sorted(each.address for each in chapters) == sorted(address(book, p) for p in PAGES)
    places = {each.anchor for each in chapters}
    places |= {tag["id"] for each in chapters for tag in each.page.select("article [id]")}
    links = {tag["href"] for each in chapters for tag in each.page.select("article a[href]")}
    inner = {link.removeprefix("#") for link in links if not link.startswith("http")}
    assert len(inner) > 100 and inner <= places
