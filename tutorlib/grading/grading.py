"""Mark every file that was handed in, and gather each student's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from tutorlib.grading.assignment import Enrolled
from tutorlib.grading.attempts import Attempt, Work
from tutorlib.grading.lateness import Submitted, note_lateness, why_maybe_late
from tutorlib.grading.marking import Result, mark_contents
from tutorlib.grading.receipts import Receipts
from tutorlib.grading.records import read_contents
from tutorlib.grading.rules import Scheme
from tutorlib.grading.runs import Reruns
from tutorlib.grading.submissions import HandedIn, Submission, read_submission
from tutorlib.grading.uploaders import Uploaders, could_be
from tutorlib.progress_bar import with_progress


@dataclass
class ClassWork:
    students: list[Work]
    strays: list[Attempt]  # files that count for nobody


def mark_files(
    scheme: Scheme, files: Iterable[HandedIn], runs: Reruns, max_bytes: float
) -> list[Attempt]:
    uploaders, owners = Uploaders(scheme.assignment.students.values()), scheme.assignment.owners
    attempts = []
    for file in with_progress(files, "Grading"):
        submission = read_submission(file, max_bytes)
        result, upload = _mark_file(scheme, submission, owners, runs), uploaders.of(file.path)
        about = submission.contents.last_run, submission.contents.format
        attempts.append(Attempt(file.name, file.source, submission.digest, upload, result, *about))
    return attempts


def _mark_file(
    scheme: Scheme, submission: Submission, owners: Mapping[str, Enrolled], runs: Reruns
) -> Result:
    assignment_id, owner = submission.contents.owner or ("", "")
    student = owners.get(owner)
    if submission.fault:
        return Result(submission.fault, list(filter(None, [submission.note])), student)
    if assignment_id != scheme.assignment.id:
        # Only format 1 names the student. Handout numbers mean nothing in another assignment.
        return Result("wrong-assignment", [], scheme.assignment.students.get(owner))
    if student is None:
        return Result("foreign", [f"It is for {owner[:80]!r}, who is not on the roster."])

    result = mark_contents(scheme, student, submission.contents)
    if result.doubt in ("no-outputs", "not-run") and (run := runs.of(submission.notebook)):
        notebook, failure = run
        try:
            result = mark_contents(scheme, student, read_contents(notebook))
        except (KeyError, TypeError, ValueError):
            failure = "Its answers could not be read."
        result.notes.insert(0, f"Run by the grader. {failure}".strip())
        if failure or result.doubt == "no-outputs":
            result.doubt = "run-failed"
    if submission.contents.is_solution:
        result.doubt = "solution"
    return result


def gather(
    scheme: Scheme,
    attempts: list[Attempt],
    receipts: Receipts,
    late_sources: set[str],
    late_on_moodle: Mapping[str, Submitted],
) -> ClassWork:
    """A file belongs to whoever handed it in or, where that is unknown, to its handout's owner."""
    works = {key: Work(student) for key, student in scheme.assignment.students.items()}
    files: dict[str, list[Attempt]] = defaultdict(list)
    strays: list[Attempt] = []
    for attempt in attempts:
        uploader, owner = attempt.upload.student, attempt.result.handout_of
        if owner and attempt.is_handout and not could_be(attempt.upload, owner):
            who = uploader["id"] if uploader else f"{attempt.upload.name!r}, not on the roster"
            works[owner["id"]].swaps.append(f"Their handout was handed in by {who}.")
            if uploader:
                works[uploader["id"]].swaps.append(f"They handed in the handout of {owner['id']}.")
        student = uploader or owner
        (files[student["id"]] if student else strays).append(attempt)
    _compare_accounts(files, works)

    for key, work in works.items():
        work.swaps = sorted(set(work.swaps))
        for attempt in files[key]:
            receipts.of(key, attempt.digest, attempt.file)
            work.attempts.append(attempt)
        work.received = receipts.files.get(key, {})
        note_lateness(work, late_sources, late_on_moodle.get(key))
        work.merge_copies(late_sources)
        for attempt in work.attempts:
            receipt = work.received[attempt.digest]
            attempt.number, attempt.after_feedback = receipt["number"], receipt["after_feedback"]
            attempt.late = bool(receipt["late"]) or 0 < scheme.rules.due < attempt.last_run
            attempt.maybe_late = why_maybe_late(attempt, receipt, scheme.rules)
    return ClassWork(list(works.values()), strays)


def _compare_accounts(files: Mapping[str, list[Attempt]], works: Mapping[str, Work]) -> None:
    """Where the roster cannot place an account, one account must still mean one student."""
    pairs = {
        (key, (each.upload.platform, each.upload.account))
        for key, some in files.items()
        for each in some
        if each.upload.platform and not each.upload.student
    }
    students_of, accounts_of = defaultdict(set), defaultdict(set)
    for key, account in pairs:
        students_of[account].add(key)
        accounts_of[key].add(account)
    for key, account in pairs:
        if len(students_of[account]) > 1:
            works[key].swaps.append("One account handed in their handout and another's.")
        if len(accounts_of[key]) > 1:
            works[key].swaps.append("Several accounts handed in their handout.")
