"""Recording in the workbench, which is off until a project's admin turns it on."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.template.loader import render_to_string
from django.utils import timezone

from slides.models import Slide
from studies.models import EventBatch, OrdinaryTracking, Track
from workspace.models import Project, User


def is_tracking(project_id: UUID) -> bool:
    return OrdinaryTracking.objects.filter(project=project_id).exists()


def set_tracking(project: Project, on: bool) -> None:
    if on:
        OrdinaryTracking.objects.get_or_create(project=project)
    else:
        OrdinaryTracking.objects.filter(project=project).delete()


@transaction.atomic
def ordinary_track(user: User, slide: Slide, visit: int) -> Track | None:
    """One for each person, case and day. A visit stays in the track where it began. None while it is off."""
    if not OrdinaryTracking.objects.select_for_update().filter(project=slide.project_id).exists():
        return None
    own = Track.objects.filter(ordinary=True, user=user, case=slide.case_id)
    return (
        own.filter(batches__visit=visit).first()
        or own.filter(created_at__date=timezone.localdate()).first()
        or Track.objects.create(project_id=slide.project_id, case_id=slide.case_id, user=user, ordinary=True)
    )


def answered_on(slide: Slide) -> str | None:
    """A look in the workbench is no reason to keep a slide. The viewing behind an answer is."""
    kept = EventBatch.objects.filter(slide=slide, track__ordinary=False).exists()
    return "its viewing is part of a study reading or a practice case" if kept else None


def forget_viewing(instance: Slide, **signal: Any) -> None:
    """Runs as a slide is deleted. The same day's viewing of the case's other slides stays."""
    for track in Track.objects.filter(ordinary=True, batches__slide=instance).distinct():
        left = sum(len(batch.events) for batch in track.batches.exclude(slide=instance))
        own = Track.objects.filter(pk=track.pk)
        if left:
            own.update(event_count=left, stale=True)
        else:
            own.delete()


def workbench_addition(slide: Slide) -> str:
    return render_to_string("viewing/_workbench.html", {"slide": slide, "on": is_tracking(slide.project_id)})
