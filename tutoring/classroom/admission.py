"""Who may be in a class, and what it opens to them. `sight_of` has the last word."""

from collections.abc import Iterator, Mapping
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from slides.blinding import blinded_cases
from tutoring.courses import courses_of, takers_of
from tutoring.models import Classroom, Poll
from tutoring.sight import (
    EVERYTHING,
    NOTHING,
    PIXELS,
    Sight,
    in_unreleased_exams,
    is_being_read,
    sights_of,
    under_exam,
)
from workspace.access import Action, Target
from workspace.models import Project, Role, User


def running_classes() -> QuerySet[Classroom]:
    return Classroom.objects.filter(ends_at__gt=timezone.now())


def classes_open_to(user: User, project: Project) -> QuerySet[Classroom]:
    return running_classes().filter(course__in=courses_of(user, project)).select_related("course", "user")


def shuts_other_classes(user: User, role: Role, action: Action, target: Target) -> bool:
    return role == Role.TRAINEE and isinstance(target, Classroom) and not takers_of(target.course, {user.pk})


def opened_by_class(user_ids: set[int], case_id: UUID) -> Iterator[tuple[int, Sight]]:
    """The case on the screen, and what the question on the screen has revealed."""
    showing = running_classes().filter(
        slide__case=case_id, course__exercises__case=case_id, course__exercises__withdrawn=False
    )
    for each in showing.select_related("course", "poll"):
        poll = each.poll
        revealed = poll.asks if poll and poll.revealed and poll.with_reference else None
        sight = PIXELS._replace(notes=revealed == Poll.Asks.POINT, reference=revealed == Poll.Asks.DIAGNOSIS)
        yield from ((pk, sight) for pk in takers_of(each.course, user_ids))


def sights_in_class(people: Mapping[User, bool], case_id: UUID) -> dict[int, Sight]:
    """By user id. `people` says of each whether they teach."""
    trainees = [user for user, teaches in people.items() if not teaches]
    # Someone who is sitting the exam has the pixels, but must not see where the teacher looks.
    sights = sights_of(trainees, case_id) | dict.fromkeys(under_exam(trainees, case_id), NOTHING)
    for teacher in people.keys() - trainees:
        sights[teacher.pk] = NOTHING if blinded_cases(teacher).filter(pk=case_id).exists() else EVERYTHING
    return sights


def may_be_held_back(case_id: UUID) -> bool:
    """Whether an exam or a blind reading could keep the case from anyone at all."""
    begun = Q(course__is_open=True) | Q(course__enrolments__started_at__isnull=False)
    return in_unreleased_exams().filter(begun, case=case_id).exists() or is_being_read(case_id)
