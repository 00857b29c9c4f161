import subprocess
import sys

import pytest

from tutorlib.cli import extras, main

DECLARED = [
    "numpy>=2",
    "numpy>=2; extra == 'book'",
    "nbformat<1; extra == 'book'",
    "absent-lab>=4; extra == 'lab'",
    "absent-elsewhere; sys_platform == 'none' and extra == 'lab'",
    "absent-checker; extra == 'check'",
]


@pytest.fixture(autouse=True)
def commands_run(monkeypatch, tmp_path):
    def run(command):
        commands.append(command[2:])
        return subprocess.CompletedProcess(command, 0)

    commands = []
    monkeypatch.setattr(extras, "requires", lambda _: DECLARED)
    monkeypatch.setattr(extras.subprocess, "run", run)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    monkeypatch.chdir(tmp_path)
    return commands


@pytest.mark.parametrize(
    ("command", "need"),
    [
        ("start", "absent-lab>=4"),
        ("book", "nbformat<1"),
        ("slides", "nbformat<1"),
        ("check --preview out", "nbformat<1"),
        ("check", "absent-checker"),
    ],
)
def test_a_command_says_in_one_line_what_to_install(command, need, commands_run, capsys):
    assert main(command.split()) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert f" needs {need}. " in line and line.endswith(f'-m pip install "{need}"')
    assert commands_run == []


def test_at_a_terminal_it_installs_only_with_leave_and_goes_on(commands_run, monkeypatch):
    for stream in (sys.stdin, sys.stdout):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setattr(sys, "argv", ["tutorlib", "check", "a.ipynb"])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(sys.stdin, "readline", iter(["n\n", "", "\n"]).__next__)
    for _ in ("no", "Ctrl+D"):
        assert (main(["check", "a.ipynb"]), commands_run) == (1, [])
    with pytest.raises(SystemExit, match="0"):
        main(["check", "a.ipynb"])
    assert commands_run == [["pip", "install", "absent-checker"], ["tutorlib", "check", "a.ipynb"]]
