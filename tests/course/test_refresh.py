import pytest

from tutorlib.cli import main
from tutorlib.course import notebooks

pytestmark = pytest.mark.slow  # these start kernels or other processes


def test_refreshing_stores_a_still_picture_and_then_changes_nothing(write_notebook, capsys):
    path = write_notebook(
        "import tutorlib as tl\nfrom tutorlib import progress_bar as bars\n"
        "bars.SECONDS_BEFORE_SHOWING = 0\nwith bars.progress_bar(1, 'Slow'):\n    print(10)",
        ("tl.explore('population-average')", "-"),
    )
    assert main(["refresh", str(path)]) == 0
    stored = path.read_bytes()
    total, explorer = notebooks.read(path).cells
    assert [output.text for output in total.outputs] == ["10\n"]
    assert len(notebooks.pictures(explorer.outputs)) == 1
    assert b"widget" not in stored and b"iopub" not in stored and b"slideshow" not in stored

    assert main(["refresh", str(path)]) == 0
    assert path.read_bytes() == stored
    assert capsys.readouterr().out == "lesson.ipynb: updated\nlesson.ipynb: unchanged\n"


def test_a_picture_is_replaced_only_when_it_looks_different(write_notebook):
    path = write_notebook(
        "import numpy as np\nimport tutorlib as tl\nx = np.linspace(0, 1, 200)\n"
        "for shift in np.loadtxt('shifts.txt'):\n"
        "    fig, ax = tl.plots.figure(ylim=(0, 1))\n"
        "    ax.plot(x, x**2 + shift)\n"
        "    tl.plots.show(fig, f'Shifted by {shift}.')"
    )

    def refreshed(shifts):
        path.with_name("shifts.txt").write_text(shifts)
        assert main(["refresh", str(path)]) == 0
        return notebooks.pictures(notebooks.read(path).cells[0].outputs)

    stored, _, _ = refreshed("0 0 0")
    kept, replaced = refreshed("0.00002 0.01")
    assert kept.data["image/png"] == stored.data["image/png"] != replaced.data["image/png"]
    assert notebooks.description(kept) == "Shifted by 2e-05."


def test_a_failing_cell_leaves_the_file_as_it_was(write_notebook, capsys):
    path = write_notebook("print(1)", "md: Text", "1 / 0")
    before = path.read_bytes()
    assert main(["refresh", str(path)]) == 1
    assert path.read_bytes() == before
    assert 'cell 3 ("1 / 0") failed' in capsys.readouterr().err


def test_an_edit_made_during_the_run_is_kept(write_notebook, capsys):
    path = write_notebook("open('lesson.ipynb', 'w').write('edited')")
    assert main(["refresh", str(path)]) == 1
    assert path.read_text() == "edited"
    assert "edited while it ran" in capsys.readouterr().err


def test_what_is_not_a_notebook_is_refused(tmp_path, capsys):
    for name in ("page.md", "broken.ipynb"):
        (tmp_path / name).write_text("# Text")
        assert main(["refresh", str(tmp_path / name)]) == 1
        assert "is not a notebook" in capsys.readouterr().err
        assert (tmp_path / name).read_text() == "# Text"
