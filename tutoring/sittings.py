"""Trainees' answered attempts, as the heatmaps and replays know them. A teacher's preview is never one."""

from collections.abc import Iterator

from django.db.models import QuerySet

from studies.models import Track
from studies.sources import Sitting
from tutoring.models import Attempt


def of_attempts(tracks: QuerySet[Track]) -> Iterator[Sitting]:
    answered = Attempt.objects.filter(track__in=tracks, answered_at__isnull=False, preview=False)
    for attempt in answered.select_related("user"):
        name, day = attempt.user.username, attempt.created_at
        occasion = f"Tutoring, {day.day} {day:%b %Y}"
        yield Sitting(attempt.track_id, name, name, "tutoring", occasion, False, attempt.correct)
