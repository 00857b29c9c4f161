"""course.py's decisions, with the installers replaced by a record. CI runs the real ones."""

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from unittest import mock

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

ROOT = Path(__file__).parent.parent


@pytest.fixture
def launcher(tmp_path, monkeypatch):
    for name in ("course.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    spec = importlib.util.spec_from_file_location("launcher", tmp_path / "course.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.installs = []
    module.real_install = module.install
    module.install = lambda *arguments: module.installs.append(arguments)
    monkeypatch.setattr(venv.EnvBuilder, "_setup_pip", lambda *_: None)
    return module


def test_installs_once_and_again_when_the_pins_change(launcher):
    launcher.install_course()
    launcher.install_course()
    assert len(launcher.installs) == 1 and launcher.PYTHON.exists()
    (launcher.ENVIRONMENT / "a package of the learner's").touch()
    (launcher.ROOT / "requirements.txt").write_text("numpy==99")
    launcher.install_course()
    assert len(launcher.installs) == 2
    assert (launcher.ENVIRONMENT / "a package of the learner's").exists()


def test_an_interrupted_install_starts_afresh(launcher):
    def interrupted(*_):
        (launcher.ENVIRONMENT / "half a package").touch()
        raise KeyboardInterrupt

    working, launcher.install = launcher.install, interrupted
    with pytest.raises(SystemExit, match="Run this again"):
        launcher.main([])
    launcher.install = working
    launcher.install_course()
    assert len(launcher.installs) == 1 and launcher.PYTHON.exists()
    assert not (launcher.ENVIRONMENT / "half a package").exists()


def test_an_environment_whose_python_has_gone_is_remade(launcher):
    launcher.install_course()
    launcher.PYTHON.unlink()
    launcher.install_course()
    assert len(launcher.installs) == 2 and launcher.PYTHON.exists()


@pytest.fixture
def configure(launcher, monkeypatch, tmp_path):
    """`configure(text)` gives the real pip this file of settings, and no variables."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    launcher.PIP[0] = sys.executable
    return (tmp_path / "pip.conf").write_text


def test_uv_looks_where_pip_does(launcher, configure, monkeypatch):
    configure(
        "[global]\nindex-url = https://old.invalid\nproxy = http://old.invalid\n"
        "find-links =\n  /one\n  C:\\two\n"
        "[install]\nindex-url = https://mirror.invalid/?a=b\nproxy = http://old.invalid\n"
        "[list]\nformat = freeze\n"
    )
    monkeypatch.setenv("PIP_PROXY", "http://proxy.invalid")
    monkeypatch.setenv("UV_INDEX_URL", "https://elsewhere.invalid")
    variables = launcher.uv_variables()
    assert variables["UV_DEFAULT_INDEX"] == "https://mirror.invalid/?a=b"
    assert variables["HTTPS_PROXY"] == variables["https_proxy"] == "http://proxy.invalid"
    assert variables["UV_FIND_LINKS"] == "/one,C:\\two"
    assert "UV_INDEX_URL" not in variables


@pytest.mark.parametrize(
    ("settings", "failing", "tried"),
    [
        ({"index-url": "https://mirror.invalid"}, "", ["get uv", "uv"]),
        ({"no-index": "yes"}, "", ["pip"]),
        ({"client-cert": "me.pem"}, "", ["pip"]),
        ({}, "get uv", ["get uv", "pip"]),
        ({}, "uv", ["get uv", "uv", "pip"]),
    ],
)
def test_pip_installs_where_uv_cannot(launcher, monkeypatch, settings, failing, tried):
    def run(command, **_):
        steps.append("get uv" if launcher.UV in command else command[2])
        return subprocess.CompletedProcess(command, steps[-1] == failing)

    steps, launcher.pip_settings = [], lambda: settings
    monkeypatch.setattr(subprocess, "run", run)
    launcher.real_install("-r", "requirements.txt")
    assert steps == tried


def test_other_arguments_go_to_tutorlib(launcher):
    assert launcher.commands_for([]) == [["tutorlib", "start", str(launcher.ROOT / "my-course")]]
    assert launcher.commands_for(["book", "--no-launch"]) == [["tutorlib", "book", "--no-launch"]]


@pytest.fixture
def git(launcher, monkeypatch):
    """Runs git in the launcher's folder, with none of the user's settings."""
    if not shutil.which("git"):
        pytest.skip("This needs git.")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in (".gitattributes", "tutorlib/course/notebook_text.py"):
        (launcher.ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, launcher.ROOT / name)
    return lambda *words: subprocess.check_output(["git", *words], cwd=launcher.ROOT).decode()


def test_a_developer_sees_a_notebooks_changes_as_text(launcher, git):
    def write(number, picture):
        figure = {"image/png": picture * 500, "text/plain": "Figure: a curve"}
        outputs = [new_output("stream", text=f"β = {number}\n"), new_output("display_data", figure)]
        cell = new_code_cell(f"import tutorlib\nshow({number})", outputs=outputs)
        nbformat.write(new_notebook(cells=[cell]), launcher.ROOT / "lesson.ipynb")

    git("init", "--quiet")
    write(1, "AAAA")
    git("add", "lesson.ipynb")
    write(2, "BBBB")
    launcher.install_course = launcher.install_tools = launcher.run = lambda *_: None
    with mock.patch("signal.signal"):
        launcher.main(["lint"])
    shutil.rmtree(launcher.ROOT / "tutorlib")  # as in a checkout of some other commit
    diff = git("diff").splitlines()
    changed = [line for line in diff[4:] if line[0] in "+-"]
    assert {"-show(1)", "+show(2)", "-| β = 1", "+| β = 2"} < set(changed)
    assert sum("[image/png " in line for line in changed) == 2
    assert len(changed) == 6 and max(map(len, diff)) < 80

    (launcher.ROOT / "lesson.ipynb").write_text("<<<<<<< in mid-merge\n")
    assert "+<<<<<<< in mid-merge" in git("diff")


def test_a_repository_that_merely_holds_the_folder_is_left_alone(launcher, git):
    git("init", "--quiet")
    launcher.ROOT /= "tutorlib"
    launcher.set_up_notebook_diffs()
    assert "textconv" not in git("config", "--list", "--local")


def test_needs_only_the_standard_library():
    nodes = list(ast.walk(ast.parse((ROOT / "course.py").read_text())))
    modules = {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert modules <= sys.stdlib_module_names
