"""What a trainee may see of a case now. Grants, vetoes and every view of the tutor ask `sight_of`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from slides.blinding import blinded_cases, cases_being_read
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

Opening = Callable[[set[int], UUID], Iterable[tuple[int, Sight]]]
"""From user ids and a case, gives those of them to whom it opens something."""
_openings: list[Opening] = []


def register_opening(opening: Opening) -> None:
    """For another way to a case, such as a live class. An exam still overrules it."""
    _openings.append(opening)


def in_unreleased_exams() -> QuerySet[Exercise]:
    """Also in one that is still being written."""
    return Exercise.objects.filter(course__mode=Course.Mode.EXAM, course__released_at=None, withdrawn=False)


def _joinable() -> Q:
    return Q(course__is_open=True) & (Q(course__due_at=None) | Q(course__due_at__gt=timezone.now()))


def cases_under_exam(user: User) -> QuerySet[Any, Any]:
    """The ids of the cases that an exam keeps from the user everywhere else, until its feedback is released.

    While the exam can be joined this holds for every trainee, or one could study first and join later.
    """
    sat = Q(course__in=user.enrolments.filter(started_at__isnull=False).values("course"))
    return in_unreleased_exams().filter(_joinable() | sat).values("case")


def under_exam(users: Collection[User], case_id: UUID) -> set[int]:
    """The ids of those users whose `cases_under_exam` hold this case."""
    exams = in_unreleased_exams().filter(case=case_id)
    if not exams.exists():
        return set()
    if exams.filter(_joinable()).exists():
        return {user.pk for user in users}
    sat = Enrolment.objects.filter(
        user__in=users, course__in=exams.values("course"), started_at__isnull=False
    )
    return set(sat.values_list("user", flat=True))


def _in_attempt(attempt: Attempt, place: Enrolment | None, examined: bool) -> Sight:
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
    if examined and not attempt.preview:
        return NOTHING
    if attempt.answered_at or course.is_exam:
        return EVERYTHING
    return GUIDED if course.mode == Course.Mode.STUDY else PIXELS._replace(tissue=attempt.tissue_shown)


def _attempts_of(
    users: Collection[User], case_id: UUID, examined: set[int]
) -> dict[int, dict[Attempt, Sight]]:
    tried = Attempt.objects.filter(user__in=users, exercise__case=case_id).select_related("exercise__course")
    courses = {each.exercise.course_id for each in tried}
    enrolled = Enrolment.objects.filter(user__in=users, course__in=courses) if courses else ()
    places = {(place.user_id, place.course_id): place for place in enrolled}
    found: dict[int, dict[Attempt, Sight]] = defaultdict(dict)
    for each in tried:
        place = places.get((each.user_id, each.exercise.course_id))
        found[each.user_id][each] = _in_attempt(each, place, each.user_id in examined)
    return found


def _is_unaided(sights: Iterable[Sight]) -> bool:
    """While a case is being practised, what an earlier answer opened is shut again."""
    return any(sight.pixels and not sight.notes for sight in sights)


def is_being_read(case_id: UUID) -> bool:
    return any(Case.objects.filter(pk=case_id, pk__in=ids()).exists() for ids in cases_being_read)


def _blinded(users: Collection[User], case_id: UUID) -> set[int]:
    """Each costs queries of their own, which a class is spared unless someone is reading the case."""
    asked = users if len(users) == 1 or is_being_read(case_id) else ()
    return {user.pk for user in asked if blinded_cases(user).filter(pk=case_id).exists()}


def sights_of(users: Collection[User], case_id: UUID) -> dict[int, Sight]:
    """By user id, what each may see by any way at all. The queries do not grow with a class."""
    blinded, examined = _blinded(users, case_id), under_exam(users, case_id)
    attempts = _attempts_of(users, case_id, examined)
    ways: dict[int, list[Sight]] = {user.pk: [] for user in users}
    free = set()
    for pk in ways.keys() - blinded:
        unaided = _is_unaided(attempts[pk].values())
        ways[pk] = [sight for sight in attempts[pk].values() if not (unaided and sight.reference)]
        if not unaided and pk not in examined and EVERYTHING not in ways[pk]:
            free.add(pk)
    for opening in (_shown, *_openings) if free else ():
        for pk, sight in opening(free, case_id):
            ways[pk].append(sight)
    return {pk: Sight(*map(any, zip(NOTHING, *own, strict=True))) for pk, own in ways.items()}


def sight_of(user: User, case_id: UUID, within: Attempt | None = None) -> Sight:
    """By any way at all or, for a page or reply about one of the user's attempts, `within` that attempt."""
    if within is None:
        return sights_of([user], case_id)[user.pk]
    if _blinded([user], case_id):
        return NOTHING
    sights = _attempts_of([user], case_id, under_exam([user], case_id))[user.pk]
    sight = sights.get(within, NOTHING)
    shut = _is_unaided(sights.values()) and sight.reference and not within.preview
    return sight._replace(tissue=False, overlays=False) if shut else sight


def _shown(user_ids: set[int], case_id: UUID) -> Iterable[tuple[int, Sight]]:
    shown = Showing.objects.filter(user__in=user_ids, case=case_id).values_list("user", flat=True)
    return [(pk, EVERYTHING) for pk in shown]


def show(user: User, case: Case) -> None:
    """Open a case with its reference outside any attempt. Choose it from `courses.exercises_open_to`."""
    Showing.objects.get_or_create(project_id=case.project_id, user=user, case=case)
