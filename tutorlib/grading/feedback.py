"""A student's feedback, as a page or as a notebook."""

from collections import defaultdict
from dataclasses import dataclass

from tutorlib.exercises.markup import TEMPLATES
from tutorlib.exercises.scoring import HEADINGS, answer_text
from tutorlib.exercises.variant import Part, Variant, lettered, part_solution, part_wording
from tutorlib.grading.marking import DOUBTS, MarkedPart
from tutorlib.grading.notebooks import literal, markdown_cell, notebook_bytes
from tutorlib.grading.roster import name_and_id
from tutorlib.grading.rules import percent, shown
from tutorlib.grading.settling import Row
from tutorlib.syllabus.outline import lesson_label

_HEADINGS = HEADINGS | {"wrong": "Not right.", "unattempted": "Not answered."}


@dataclass(frozen=True)
class PartFeedback:
    letter: str
    part: Part
    marked: MarkedPart
    verdict: str  # nothing, where the instructor's points replace it
    solution: str


@dataclass(frozen=True)
class QuestionFeedback:
    variant: Variant
    points: str
    parts: list[PartFeedback]


def counted_mistakes(row: Row) -> list[tuple[MarkedPart, int | None]]:
    """The named mistakes that the instructor has not overruled, each with a lesson to revisit."""
    assignment, found = row.scheme.assignment, []
    for question in assignment.questions if row.result.marked else ():
        for part in row.result.marked[question["name"]]:
            if part.mark.mistake and not _is_overruled(row, question["name"], part.label):
                lesson = part.mark.lesson
                if lesson and lesson not in assignment.taught:
                    lesson = question["variants"][0]["lesson"]
                found.append((part, lesson))
    return found


def to_revisit(row: Row) -> dict[str, list[str]]:
    """The student's mistakes under their lessons' titles, each mistake once."""
    earliest: dict[str, int] = {}
    for part, lesson in counted_mistakes(row):
        if lesson:
            earliest[part.mark.mistake] = min(lesson, earliest.get(part.mark.mistake, lesson))
    by_lesson = defaultdict(list)
    for mistake, lesson in sorted(earliest.items(), key=lambda item: item[1]):
        by_lesson[lesson_label(lesson, row.scheme.assignment.lesson_titles)].append(mistake)
    return by_lesson


def _is_overruled(row: Row, question: str, label: str) -> bool:
    return question in row.given or label in row.given or label in row.scheme.rules.forgiven


def _headline(row: Row) -> str:
    if row.score is None:
        return "Excused" if row.excused else ""
    score = f"{shown(row.score)} out of {shown(row.scheme.total)}"
    if row.doubts or row.decided is not None:
        return f"{score} ({'provisional' if row.doubts else 'set by your instructor'})"
    return f"{score} (after {percent(row.penalty)} off for late work)" if row.penalty else score


def _questions(row: Row) -> list[QuestionFeedback]:
    """Until the mark is final they may yet send new work, so nothing gives an answer away."""
    owner, scheme, points, questions = row.result.handout_of, row.scheme, row.points, []
    for variant in scheme.assignment.variants_of(owner) if owner and row.result.marked else ():
        name, parts = variant["name"], []
        for (letter, part), marked in zip(lettered(variant), row.result.marked[name], strict=True):
            status = marked.mark.status
            verdict = _HEADINGS[status]
            if (
                row.doubts
                or (status != "correct" and _is_overruled(row, name, marked.label))
                or (
                    status == "correct"
                    and row.given.get(name, scheme.points[name]) < scheme.points[name]
                )
            ):
                verdict = ""
            elif status == "wrong" and row.decided is not None:
                verdict = "The model answer differs."
            solution = "" if row.doubts or status == "correct" else part_solution(part)
            parts.append(PartFeedback(letter, part, marked, verdict, solution))
        worth = f"{shown(points[name])} / {shown(scheme.points[name])}"
        if any(_is_overruled(row, name, each.marked.label) for each in parts):
            worth += " (set by your instructor)"
        is_shown = scheme.points[name] and not row.doubts and row.decided is None
        questions.append(QuestionFeedback(variant, worth if is_shown else "", parts))
    return questions


def feedback_page(row: Row, *, named: bool = True) -> str:
    return TEMPLATES.get_template("feedback.html").render(
        title=row.scheme.assignment.title,
        who=name_and_id(row.student) if named else "",
        headline=_headline(row),
        doubts=[DOUBTS[key] for key in row.doubts],
        explained=DOUBTS,
        comment=row.comment,
        to_revisit={} if row.doubts else to_revisit(row),
        questions=_questions(row),
    )


def feedback_notebook(row: Row) -> bytes:
    """The feedback on a final mark, in Markdown cells."""
    opening = [f"# {literal(row.scheme.assignment.title)}: feedback", f"**{_headline(row)}**"]
    opening += [f"> **From your instructor.** {literal(row.comment)}"] if row.comment else []
    if lessons := to_revisit(row):
        items = (f"- **{lesson}.** {'; '.join(mistakes)}." for lesson, mistakes in lessons.items())
        opening += ["## What to revisit", "\n".join(items)]
    cells = [opening]
    for number, question in enumerate(_questions(row), start=1):
        heading = ": ".join(filter(None, [question.variant["title"], question.points]))
        cells.append([f"## {number}. {heading}", question.variant["intro"]])
        for each in question.parts:
            answer, mark = each.marked.answer, each.marked.mark
            cells[-1].append(part_wording(each.letter, each.part))
            if answer.value is not None:
                cells[-1].append(f"Your answer: **{literal(answer_text(answer))}**")
            if each.verdict:
                reply = f"**{each.verdict}** {mark.feedback} {literal(mark.detail)}"
                cells[-1].append("> " + reply.strip().replace("\n", "\n> "))
            cells[-1].append(each.solution)
    texts = ("\n\n".join(filter(None, paragraphs)) for paragraphs in cells)
    return notebook_bytes([markdown_cell(f"feedback-{i}", text) for i, text in enumerate(texts)])
