"""Making a course, filling it with cases, copying it, and taking things out again."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone

from slides.blinding import blinded_cases
from slides.models import Case, Slide
from slides.searching import CaseQuery
from studies.models import Track
from tutoring.attempts import GRACE
from tutoring.exams import settle
from tutoring.models import Alternative, Attempt, Course, Exercise, Question
from workspace.errors import UserError
from workspace.models import Project, User

MAX_CASES = 1000
_CONTENT = ("history", "teaching_point", "low_power", "roi_notes", "tour")
_QUESTION = (
    "kind",
    "prompt",
    "points",
    "slide_id",
    "choices",
    "explanation",
    "correct",
    "shapes",
    "value",
    "tolerance",
)
_SETTINGS = ("introduction", "mode", "minutes", "offers_hints", "same_class_credit")


def _fields(row: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names}


def teachable_cases(project: Project, teacher: User, words: str = "") -> QuerySet[Case]:
    """Those with a reference that the teacher may see, and a slide to look at."""
    viewable = Slide.objects.filter(case=OuterRef("pk"), ready=True)
    cases = CaseQuery(q=words).cases(project, teacher).filter(Exists(viewable), diagnosis__isnull=False)
    return cases.exclude(pk__in=blinded_cases(teacher))


def choose_cases(offered: QuerySet[Case], cases: Sequence[UUID] | None, each: int | None) -> list[UUID]:
    """The named cases, or so many of each diagnosis, or else all.

    They come shuffled, because the order of a case list often follows the diagnoses.
    """
    by_diagnosis = defaultdict(list)
    for pk, diagnosis in (offered if cases is None else offered.filter(pk__in=cases)).values_list(
        "pk", "diagnosis"
    ):
        by_diagnosis[diagnosis].append(pk)
    chosen = [
        pk for same in by_diagnosis.values() for pk in random.sample(same, min(each or len(same), len(same)))
    ]
    if cases is not None and len(chosen) < len(set(cases)) and not each:
        raise UserError(
            "One of these cases has no reference diagnosis or no slide, or is in the course already."
        )
    if not chosen:
        raise UserError("Choose at least one case that has a reference diagnosis.")
    random.shuffle(chosen)
    return chosen


@transaction.atomic
def create_course(project: Project, owner: User | None, cases: Sequence[UUID], **settings: Any) -> Course:
    """An exam waits for the teacher to open it."""
    settings.setdefault("is_open", settings.get("mode") != Course.Mode.EXAM)
    course = project.courses.create(owner=owner, **settings)
    add_cases(course, cases)
    return course


@transaction.atomic
def add_cases(course: Course, cases: Sequence[UUID], copy_from: Course | None = None) -> list[Exercise]:
    """A case that has been taught before brings its notes, tour and questions from its newest course."""
    Course.objects.select_for_update().get(pk=course.pk)
    if course.has_been_sat:
        raise UserError(
            "Trainees have begun this exam, so no case can be added. Copy it, and add to the copy."
        )
    if course.exercises.count() + len(cases) > MAX_CASES:
        raise UserError(f"A course can have at most {MAX_CASES:,} cases. Choose fewer.")
    earlier = (copy_from or course.project).exercises.filter(case__in=cases).order_by("created_at")
    sources = {
        each.case_id: each for each in earlier.prefetch_related("findings", "alternatives", "questions")
    }
    last = course.exercises.aggregate(last=Max("number"))["last"] or 0
    added = Exercise.objects.bulk_create(
        Exercise(
            project_id=course.project_id,
            course=course,
            case_id=case,
            number=number,
            **(_fields(sources[case], _CONTENT) if case in sources else {}),
        )
        for number, case in enumerate(cases, last + 1)
    )
    pairs = [(new, sources[new.case_id]) for new in added if new.case_id in sources]
    link = Exercise.findings.through
    link.objects.bulk_create(
        link(exercise=new, finding=each) for new, old in pairs for each in old.findings.all()
    )
    Alternative.objects.bulk_create(
        Alternative(exercise=new, diagnosis_id=each.diagnosis_id, credit=each.credit)
        for new, old in pairs
        for each in old.alternatives.all()
    )
    Question.objects.bulk_create(
        Question(project_id=course.project_id, exercise=new, **_fields(each, _QUESTION))
        for new, old in pairs
        for each in old.questions.all()
    )
    return added


@transaction.atomic
def copy_course(course: Course, owner: User, title: str) -> Course:
    """For another cohort: closed, with a link of its own, and with no trainees, answers or due date."""
    copy = course.project.courses.create(
        owner=owner, title=title, is_open=False, **_fields(course, _SETTINGS)
    )
    add_cases(copy, list(course.exercises.filter(withdrawn=False).values_list("case", flat=True)), course)
    return copy


def has_begun(course: Course) -> bool:
    return course.has_been_sat or Attempt.objects.filter(exercise__course=course, preview=False).exists()


@transaction.atomic
def change_course(course: Course, **settings: Any) -> None:
    course.refresh_from_db(from_queryset=Course.objects.select_for_update())
    if settings.get("mode", course.mode) != course.mode:
        if has_begun(course):
            raise UserError(
                "Trainees have begun this course, so its mode is fixed. Copy it, and change the copy."
            )
        _drop(Attempt.objects.filter(exercise__course=course))
        course.enrolments.filter(preview=True).delete()
        course.released_at = None
    sitting = course.enrolments.filter(preview=False, ends_at__gt=timezone.now() - GRACE)
    if course.withholds_feedback and not settings.get("is_open", True) and sitting.exists():
        raise UserError(
            "Someone is sitting this exam, and closing it would cut them off. "
            "To keep others from beginning, make it due now."
        )
    for name, value in settings.items():
        setattr(course, name, value)
    course.save()


@transaction.atomic
def move(exercise: Exercise, number: int) -> None:
    """Give it this place, and number the course from 1 again."""
    others = list(exercise.course.exercises.exclude(pk=exercise.pk).only("number", "course"))
    ordered = [*others[: number - 1], exercise, *others[number - 1 :]]
    for place, each in enumerate(ordered, 1):
        each.number = place
    Exercise.objects.bulk_update(ordered, ["number"])


def release_feedback(course: Course) -> None:
    """It ends the exam for everyone, since the answers are out."""
    if not course.is_exam:
        raise UserError("Only an exam holds its feedback back.")
    now = timezone.now()
    with transaction.atomic():
        course.enrolments.filter(ends_at__gt=now, preview=False).update(ends_at=now)
        Course.objects.filter(pk=course.pk, released_at=None).update(released_at=now)
    settle(course)
    course.refresh_from_db()


def _drop(attempts: QuerySet[Attempt]) -> None:
    tracks = list(attempts.values_list("track", flat=True))
    attempts.delete()
    Track.objects.filter(pk__in=tracks).delete()


@transaction.atomic
def reset_preview(course: Course, teacher: User) -> None:
    _drop(teacher.attempts.filter(exercise__course=course, preview=True))
    course.enrolments.filter(user=teacher, preview=True).delete()


@transaction.atomic
def remove_exercise(exercise: Exercise) -> None:
    if exercise.attempts.filter(preview=False).exists():
        raise UserError("Trainees have worked on this case. Withdraw it, which keeps their answers.")
    _drop(exercise.attempts.all())
    exercise.delete()


@transaction.atomic
def remove_course(course: Course) -> None:
    if has_begun(course):
        raise UserError("Trainees have begun this course. Close it, which keeps their answers.")
    _drop(Attempt.objects.filter(exercise__course=course))
    course.delete()
