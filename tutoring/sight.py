"""What a trainee may see of a case now. Grants, vetoes and every view of the tutor ask `sight_of`."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from slides.blinding import blinded_cases
from slides.models import Case
from tutoring.models import Attempt, Course, Enrolment, Exercise, Showing
from workspace.models import User


class Sight(NamedTuple):
    pixels: bool = False
    # The overlay of tissue classes alone, which a hint can open.
    tissue: bool = False
    # Every model's overlays and predictions.
    overlays: bool = False
    # The ROIs with their notes, and the tour.
    notes: bool = False
    # The diagnosis, key findings, questions' keys, scores and the experts' viewing.
    reference: bool = False


NOTHING = Sight()
PIXELS = Sight(pixels=True)
GUIDED = Sight(pixels=True, tissue=True, overlays=True, notes=True)
EVERYTHING = GUIDED._replace(reference=True)

Opening = Callable[[User, UUID], Sight]
_openings: list[Opening] = []


def register_opening(opening: Opening) -> None:
    """For another way to a case, such as a live class. An exam still overrules it."""
    _openings.append(opening)


def in_unreleased_exams() -> QuerySet[Exercise]:
    """Also in one that is still being written."""
    return Exercise.objects.filter(course__mode=Course.Mode.EXAM, course__released_at=None, withdrawn=False)


def cases_under_exam(user: User) -> QuerySet[Any, Any]:
    """The ids of the cases that an exam keeps from the user everywhere else, until its feedback is released.

    While the exam can be joined this holds for every trainee, or one could study first and join later.
    """
    joinable = Q(course__is_open=True) & (Q(course__due_at=None) | Q(course__due_at__gt=timezone.now()))
    sat = Q(course__in=user.enrolments.filter(started_at__isnull=False).values("course"))
    return in_unreleased_exams().filter(joinable | sat).values("case")


def _in_attempt(attempt: Attempt, place: Enrolment | None, under_exam: bool) -> Sight:
    course = attempt.exercise.course
    if attempt.exercise.withdrawn or not (course.is_open or attempt.preview):
        return NOTHING
    if not (place or course.for_everyone):
        return NOTHING
    if course.is_exam and (attempt.preview or not course.released_at):
        if place and place.sitting:
            return PIXELS
        # A teacher's preview needs no release.
        if not attempt.preview:
            return NOTHING
    if under_exam and not attempt.preview:
        return NOTHING
    if attempt.answered_at or course.is_exam:
        return EVERYTHING
    return GUIDED if course.mode == Course.Mode.STUDY else PIXELS._replace(tissue=attempt.tissue_shown)


def sight_of(user: User, case_id: UUID, within: Attempt | None = None) -> Sight:
    """By any way at all or, for a page or reply about one of the user's attempts, `within` that attempt."""
    if blinded_cases(user).filter(pk=case_id).exists():
        return NOTHING
    under_exam = cases_under_exam(user).filter(case=case_id).exists()
    attempts = list(user.attempts.filter(exercise__case=case_id).select_related("exercise__course"))
    places = {place.course_id: place for place in user.enrolments.all()} if attempts else {}
    sights = {each: _in_attempt(each, places.get(each.exercise.course_id), under_exam) for each in attempts}
    # While a case is being practised, what an earlier answer opened is shut again.
    unaided = any(sight.pixels and not sight.notes for sight in sights.values())
    if within:
        sight = sights.get(within, NOTHING)
        shut = unaided and sight.reference and not within.preview
        return sight._replace(tissue=False, overlays=False) if shut else sight
    ways = [sight for sight in sights.values() if not (unaided and sight.reference)]
    if not unaided and not under_exam:
        if EVERYTHING in ways or user.showings.filter(case=case_id).exists():
            return EVERYTHING
        ways += [opening(user, case_id) for opening in _openings]
    return Sight(*map(any, zip(NOTHING, *ways, strict=True)))


def show(user: User, case: Case) -> None:
    """Open a case with its reference outside any attempt. Choose it from `courses.exercises_open_to`."""
    Showing.objects.get_or_create(project_id=case.project_id, user=user, case=case)
