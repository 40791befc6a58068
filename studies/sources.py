"""Whose viewing a track is. Studies and the workbench are known here, and the tutor registers itself."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from studies.models import Participant, Reading, Track


class Sitting(NamedTuple):
    track: UUID
    # The same for all of one person's sittings within a source.
    person: str
    name: str
    # "study", "tutoring" or "ordinary", and the words that place it there.
    source: str
    occasion: str
    # None where it is not known, or no answer was asked for.
    expert: bool | None
    correct: bool | None
    reading: UUID | None = None
    aided: bool = False
    simulated: bool = False


Source = Callable[[QuerySet[Track]], Iterable[Sitting]]
"""Gives the sittings of those tracks that it knows, and that teachers and researchers may see."""


def of_readings(readings: QuerySet[Reading]) -> Iterator[Sitting]:
    """Only those that are submitted. Readers stay pseudonymous, and one who withdrew is left out."""
    submitted = readings.filter(submitted_at__isnull=False, participant__withdrawn_at=None)
    ordered = submitted.order_by("study__created_at", "participant__number", "round")
    for reading in ordered.select_related("study", "participant", "study_case"):
        reader, reference = reading.participant, reading.study_case.category
        round_ = f", round {reading.round}" if reading.study.rounds > 1 else ""
        if reading.track_id:
            yield Sitting(
                reading.track_id,
                person=str(reader.pk),
                name=str(reader),
                source="study",
                occasion=f"{reading.study}{round_}{', with the model' if reading.aided else ''}",
                expert=reader.level == Participant.Level.EXPERT if reader.level else None,
                correct=reading.category == reference if reading.category and reference else None,
                reading=reading.pk,
                aided=reading.aided,
                simulated=reading.study.simulated,
            )


def _of_closed_studies(tracks: QuerySet[Track]) -> Iterator[Sitting]:
    """Until a study closes, its viewing shows on its own pages alone."""
    return of_readings(Reading.objects.filter(track__in=tracks, study__closed_at__isnull=False))


def _of_workbench(tracks: QuerySet[Track]) -> Iterator[Sitting]:
    """Only experts and admins can open the workbench."""
    ordinary = tracks.filter(ordinary=True).order_by("created_at")
    for pk, name, day in ordinary.values_list("pk", "user__username", "created_at"):
        yield Sitting(
            pk, name, name, "ordinary", f"Workbench, {day.day} {day:%b %Y}", expert=True, correct=None
        )


_sources: list[Source] = [_of_closed_studies, _of_workbench]


def register_source(source: Source) -> None:
    _sources.append(source)


def sittings_of(tracks: QuerySet[Track]) -> list[Sitting]:
    return [sitting for source in _sources for sitting in source(tracks)]
