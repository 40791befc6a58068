"""Answered attempts, as the heatmaps and replays know them."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, QuerySet

from studies.models import Track
from studies.sources import Sitting
from tutoring.models import Attempt
from workspace.models import Membership, Role


def of_attempts(tracks: QuerySet[Track]) -> Iterator[Sitting]:
    staff = Membership.objects.filter(
        project=OuterRef("project"), user=OuterRef("user"), role__in=[Role.ADMIN, Role.EXPERT]
    )
    answered = Attempt.objects.filter(track__in=tracks, answered_at__isnull=False)
    for attempt in answered.select_related("user").annotate(by_staff=Exists(staff)):
        name, day = attempt.user.username, attempt.created_at
        expert = attempt.by_staff or attempt.user.is_superuser
        occasion = f"Tutoring, {day.day} {day:%b %Y}"
        yield Sitting(attempt.track_id, name, name, "tutoring", occasion, expert, attempt.correct)
