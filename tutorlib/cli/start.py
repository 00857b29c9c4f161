"""Copy the lessons to your own folder and open them in JupyterLab. Your work is never replaced."""

import argparse
import os
import sys
from pathlib import Path

from tutorlib.cli import extras
from tutorlib.course import material, workspace
from tutorlib.errors import TutorlibError, suggest
from tutorlib.syllabus.finding import (
    OWN_MANIFEST,
    absolute,
    built_in,
    own_folders_at,
    with_lessons_of,
)
from tutorlib.syllabus.outline import Syllabus

# These turn off JupyterLab's requests to the internet, show Markdown pages rather than edit them,
# lay out every cell so that links land on their questions, and enlarge Presentation Mode.
SETTINGS = material.STATIC / "jupyterlab"
LAB_OPTIONS = [
    f"--LabApp.app_settings_dir={SETTINGS}",
    f"--ServerApp.tornado_settings=static_custom_path={SETTINGS}",
    "--LabApp.custom_css=True",
    "--LabApp.extension_manager=readonly",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", type=Path, help="default: the copy that you are in, or else my-course"
    )
    for option, purpose in {
        "--lessons": f"add an instructor's folder of lessons, which holds {OWN_MANIFEST}; once",
        "--forget": "stop using a folder of lessons; your copies of its files stay",
    }.items():
        parser.add_argument(
            option, type=Path, action="append", default=[], metavar="DIR", help=purpose
        )
    parser.add_argument("--no-launch", action="store_true", help="do not open JupyterLab")


def run(args: argparse.Namespace) -> int:
    around = (
        each for each in (Path.cwd(), *Path.cwd().parents) if (each / workspace.RECORD).exists()
    )
    folder = (args.folder or next(around, Path("my-course"))).expanduser().resolve()
    returning = (folder / workspace.RECORD).exists()
    syllabus = chosen_lessons(folder, args)
    delivery = workspace.deliver(folder, syllabus)
    print(f"Your copy of the course is in {folder}")
    if returning:
        announce("Added:", [str(path.relative_to(folder)) for path in delivery.added])
    announce_changes(delivery, folder)
    for own, fault in syllabus.faults.items():
        print(
            f"Some lessons are left out for now. {fault}\n"
            f'  To go on without that folder: tutorlib start "{folder}" --forget "{own}"\n'
            "  If it has moved, add: --lessons NEW_FOLDER",
            file=sys.stderr,
        )
    for fault in delivery.faults:
        print(f"A file is left out for now. {fault}", file=sys.stderr)
    if not args.no_launch:
        extras.require("lab", then=["start", str(folder)])
        launch(folder)
    return 0


def chosen_lessons(copy: Path, args: argparse.Namespace) -> Syllabus:
    """The folders that the copy has already, and those named or else the one that we are in."""
    named = [absolute(each) for each in args.lessons]
    known = own_folders_at(copy) + ([] if named else own_folders_at(Path()))
    for own in map(absolute, args.forget):
        if own not in known:
            raise TutorlibError(f"Your copy has no lessons from {own}. {suggest(own, known)}")
        known = [each for each in known if each != own]
    syllabus = with_lessons_of(*known, *named)
    for own in named:
        if fault := syllabus.faults.get(own):
            if not with_lessons_of(own).faults:
                options = " or ".join(f'--forget "{each}"' for each in syllabus.own_folders)
                fault += f"\nIt clashes with lessons that you have. To replace them, add {options}"
            raise TutorlibError(fault)
    return syllabus


def announce_changes(delivery: workspace.Delivery, folder: Path) -> None:
    def updated(path: Path) -> str:
        older = delivery.older.get(path)
        kept = (
            f'. Rerun what reads it. The last version is kept as "{older.name}".' if older else ""
        )
        return f"{path.relative_to(folder)}{kept}"

    def beside(own: Path, newer: Path) -> str:
        advice = (
            f'Open "{newer.name}" for the new version.'
            if workspace.is_page(own)
            else "The lessons still read yours, so results may not match their text. "
            f'Give "{own.name}" another name, then rename "{newer.name}" to "{own.name}".'
        )
        return f"{own.relative_to(folder)}\n    {advice}"

    announce("Updated, since you had not changed them:", list(map(updated, delivery.updated)))
    announce(
        "Kept as you left them, with a newer version beside each:",
        [beside(own, newer) for own, newer in delivery.newer.items()],
    )


def announce(heading: str, lines: list[str]) -> None:
    if lines:
        print(heading, *lines, sep="\n  ")


def launch(folder: Path) -> None:
    from jupyterlab.labapp import LabApp

    first = material.place(material.lessons(built_in())[0], built_in())
    print("Opening JupyterLab. Keep this window open while you work; Ctrl+C stops it.", flush=True)
    os.environ["PYTHONSTARTUP"] = str(SETTINGS / "kernel_start.py")
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.default_url=/lab/tree/{first}",
            f"--FileContentsManager.pre_save_hook={workspace.__name__}.before_save",
            *LAB_OPTIONS,
            "--allow-root",  # containers have no other user
            "--log-level=WARN",
        ]
    )
