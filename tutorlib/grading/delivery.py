"""Handouts and feedback in bulk, with nobody seeing another's name, id or work."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from tutorlib.grading.assignment import Assignment, Enrolled, owner_name
from tutorlib.grading.feedback import feedback_notebook, feedback_page
from tutorlib.grading.files import digest
from tutorlib.grading.gradebook import Gradebook
from tutorlib.grading.notebooks import student_notebook
from tutorlib.grading.platforms import canvas_csv
from tutorlib.grading.receipts import Receipts
from tutorlib.grading.roster import participant_number
from tutorlib.grading.uploaders import could_be
from tutorlib.progress_bar import with_progress
from tutorlib.writing import write_whole

UPLOAD_FOLDER = "upload"
BY_HAND_FOLDER = "send-by-hand"


def pack_handouts(assignment: Assignment, folder: Path) -> list[Path]:
    """Moodle takes a file for each participant. Canvas takes one only in reply to a submission,
    so there the class gets every handout, and each student is told their own handout's number.
    """
    out, students = folder / UPLOAD_FOLDER, list(assignment.students.values())
    for_moodle, files = all(map(participant_number, students)), {}
    for each in students:
        if for_moodle:
            start = _moodle_path(each["name"], participant_number(each), "")
            notebook = f"{start}handout.ipynb"
        else:
            start, notebook = f"{owner_name(each)}-", f"{owner_name(each)}.ipynb"
        files[notebook] = _nameless_handout(assignment, each, folder)
        files |= {start + file["name"]: file["csv"].encode() for file in assignment.files_of(each)}
    if for_moodle:
        return [_write(out / "handouts-moodle.zip", _zipped(files))]
    numbers = [(student, student["handout"]) for student in students]
    table = canvas_csv(f"{assignment.title} handout number", "0", numbers)
    return [
        _write(out / "handouts.zip", _zipped(files)),
        _write(out / "handout-numbers-canvas.csv", table.encode()),
    ]


def _nameless_handout(assignment: Assignment, student: Enrolled, folder: Path) -> bytes:
    """The instructor's copy, which they may have edited, unless it is of format 1 and named."""
    content = (folder / "handouts" / f"{student['file']}.ipynb").read_bytes()
    is_nameless = json.dumps(owner_name(student)).encode() in content
    return content if is_nameless else student_notebook(assignment, student)


def release_feedback(book: Gradebook, receipts: Receipts, folder: Path) -> dict[Path, int]:
    """Pack the feedback on final marks that is new or has changed. Returns what was written."""
    packs: dict[str, dict[str, bytes]] = defaultdict(dict)
    by_hand = {}
    for row in with_progress(book.final, "Packing feedback"):
        student, page = row.student, feedback_page(row, named=False).encode(errors="replace")
        if not (row.counted or row.comment) or receipts.released.get(student["id"]) == digest(page):
            continue
        receipts.released[student["id"]] = digest(page)
        uploads = [each.upload for each in row.work.attempts if could_be(each.upload, student)]
        # Canvas ignores a reply to any but the current submission.
        canvas = max(uploads, key=lambda upload: upload.attachment, default=None)
        moodle = [upload.account for upload in uploads if upload.platform == "moodle"]
        if canvas and canvas.suffix.casefold() in ("ipynb", "zip"):
            # Canvas names the reply after the student's file, so it must be of the same type.
            notebook = feedback_notebook(row)
            is_zip = canvas.suffix.casefold() == "zip"
            name = f"{canvas.account}_{canvas.attachment}_feedback.{canvas.suffix}"
            packs["canvas"][name] = _zipped({"feedback.ipynb": notebook}) if is_zip else notebook
        elif number := (moodle[-1] if moodle else participant_number(student)):
            packs["moodle"][_moodle_path(student["name"], number, "feedback.html")] = page
        else:
            by_hand[f"{student['file']}.html"] = page
    receipts.releases += bool(packs or by_hand)
    stem = f"feedback-{receipts.releases}"
    written = {
        _write(folder / UPLOAD_FOLDER / f"{stem}-{platform}.zip", _zipped(files)): len(files)
        for platform, files in packs.items()
    }
    for name, page in by_hand.items():
        written[_write(folder / BY_HAND_FOLDER / stem / name, page).parent] = len(by_hand)
    return written


def _moodle_path(name: str, number: str, file: str) -> str:
    """Moodle splits the folder's name at underscores, and goes by the number alone."""
    plain = " ".join(re.findall(r"[^\W_]+", name)) or "Participant"
    return f"{plain}_{number}_assignsubmission_file/{file}"


def _zipped(files: Mapping[str, bytes]) -> bytes:
    """In the order of their names, which does not give away the order of the roster."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return content.getvalue()


def _write(path: Path, content: bytes) -> Path:
    write_whole(path, content)
    return path
