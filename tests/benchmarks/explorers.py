"""Time a move of every explorer's first slider.

    python tests/benchmarks/explorers.py [NAME ...] [--interact | --cpu]

A move runs from the key press in Chromium until the new picture is in the page and a frame has
been painted. `--interact` adds `ipywidgets.interact`, redrawing the same figure with matplotlib.
`--cpu` needs no browser, and gives the kernel's share: the time to draw a state not seen before.
"""

import random
import statistics
import sys
import time

import nbformat
import pytest

from tutorlib.explorers import Slider, load, names
from tutorlib.explorers.static import static_html

CHOSEN = [name for name in names() if name in sys.argv] or names()
OURS = "import tutorlib as tl\ntl.explore({name!r})"
INTERACT = """%matplotlib inline
from ipywidgets import interact
from tutorlib.explorers import load
from tutorlib.explorers.live import control_widget
from tutorlib.explorers.still import still

explorer = load({name!r})
controls = {{key: control_widget(c, c.start) for key, c in explorer.controls.items()}}
interact(lambda **state: display(still(explorer, state)), **controls);"""

WATCH_NEXT_MOVE = """() => {
    const picture = () => document.querySelector(".tl-card, .jp-RenderedImage img");
    const before = picture().firstChild?.firstChild ?? picture();
    let pressed;
    const once = {capture: true, once: true};
    window.addEventListener("keydown", () => pressed = performance.now(), once);
    window.move = new Promise((resolve, reject) => {
        setTimeout(reject, 10000, "The picture did not change.");
        const observer = new MutationObserver(() => {
            if (before.isConnected || !picture()) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
        });
        observer.observe(document.body, {childList: true, subtree: true});
    });
}"""


def median_move(page, explorer):
    """Milliseconds, sweeping the first slider up and down from its start."""
    control = next(c for c in explorer.controls.values() if isinstance(c, Slider))
    position, step, times = control.index(control.start), 1, []
    for _ in range(15):
        step = step if 0 <= position + step < len(control.values) else -step
        position += step
        page.evaluate(WATCH_NEXT_MOVE)
        page.get_by_role("slider").first.press("ArrowRight" if step > 0 else "ArrowLeft")
        times.append(page.evaluate("window.move"))
        page.wait_for_timeout(60)
    return statistics.median(times)


def in_jupyterlab(lab, page, source, explorer):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    file_name = f"{time.monotonic_ns()}.ipynb"
    nbformat.write(notebook, lab.root / file_name)
    lab.open(page, file_name)
    lab.run_all(page)
    page.locator(".tl-card, .jp-RenderedImage img").wait_for()
    median = median_move(page, explorer)
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    return median


def test_moves(lab, page, tmp_path):
    """Written as a test only to borrow the browser and JupyterLab."""
    print("\n| Explorer | States | Build (s) | MB | Book (ms) | Lab (ms) | interact (ms) |")
    print("|---" * 7 + "|")
    for name in CHOSEN:
        explorer = load(name)
        started = time.perf_counter()
        html = static_html(explorer, explorer.state({}))
        build = time.perf_counter() - started
        path = tmp_path / f"{name}.html"
        path.write_text(f'<meta charset="utf-8">{html}', "utf-8")
        page.goto(path.as_uri())
        page.locator(".tl-ready").wait_for()
        book = median_move(page, explorer)
        sources = [OURS, INTERACT] if "--interact" in sys.argv else [OURS]
        in_lab = [in_jupyterlab(lab, page, each.format(name=name), explorer) for each in sources]
        moves = " | ".join(f"{each:.0f}" for each in (book, *in_lab))
        print(f"| {name} | {explorer.n_states} | {build:.1f} | {len(html) / 1e6:.2f} | {moves} |")


def time_drawing(name):
    explorer, times = load(name), []
    states = list(explorer.states())
    for state in random.Random(1).sample(states, min(len(states), 41)):
        started = time.process_time()
        explorer.scene(state).html("")
        times.append(1000 * (time.process_time() - started))
    print(f"{name:22} median {statistics.median(times):5.1f} ms, worst {max(times[1:]):5.1f} ms")


if __name__ == "__main__":
    if "--cpu" not in sys.argv:
        sys.exit(pytest.main([__file__, "-q", "-s"]))
    for name in CHOSEN:
        time_drawing(name)
