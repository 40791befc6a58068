"""An exam's order of cases, and its end. Until then every answer is a draft that can be changed."""

import random
from collections.abc import Iterable
from typing import TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from tutoring.attempts import GRACE, conclude
from tutoring.courses import exercises_open_to
from tutoring.models import Attempt, Course, Enrolment, Exercise
from workspace.models import User

Item = TypeVar("Item")


def shuffled(items: Iterable[Item], place: Enrolment) -> list[Item]:
    """Differently for each trainee, and the same on every page."""
    return sorted(items, key=lambda item: random.Random(f"{place.pk} {item}").random())


def paper(place: Enrolment) -> list[Exercise]:
    return shuffled(exercises_open_to(place.user, place.project).filter(course=place.course), place)


def _conclude_all(attempts: QuerySet[Attempt]) -> None:
    """Call it outside a transaction, so that others' drafts are written between the cases."""
    waiting = attempts.filter(answered_at=None, exercise__withdrawn=False)
    for attempt in waiting.filter(exercise__course__mode=Course.Mode.EXAM).exclude(
        exercise__case__diagnosis=None
    ):
        conclude(attempt)


def hand_in(place: Enrolment) -> None:
    now = timezone.now()
    Enrolment.objects.filter(pk=place.pk, ends_at__gt=now).update(ends_at=now)
    _conclude_all(place.user.attempts.filter(exercise__course=place.course))


def settle(course: Course | None = None, user: User | None = None) -> None:
    """Score the drafts of those whose time is up. The server also does so by itself, for all courses."""
    over = Enrolment.objects.filter(
        Q(ends_at__lt=timezone.now() - GRACE) | Q(course__released_at__isnull=False, preview=False),
        course=OuterRef("exercise__course"),
        user=OuterRef("user"),
    )
    attempts = Attempt.objects.filter(exercise__course=course) if course else Attempt.objects.all()
    _conclude_all((attempts.filter(user=user) if user else attempts).filter(Exists(over)))
