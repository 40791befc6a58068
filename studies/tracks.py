"""Storing a track's events, and keeping its views and measures in step with them."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
import shapely
from django.db import transaction
from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotations.shapes import reference_rois
from slides.models import Case, Slide
from studies.measures import Measures, SlideViews, measure
from studies.models import EventBatch, SlideViewing, Track
from studies.viewing import MAX_TRACK_EVENTS, Event, Floats, Views, find_views, join_visits, until, zooms
from workspace.errors import UserError

Rois = Mapping[str, Sequence[Any]]
"""GeoJSON geometries, by slide id, or by "" for events that have no slide."""


class Visit(NamedTuple):
    """One opening of a slide."""

    slide_id: UUID | None
    events: Floats


def server_time() -> float:
    return timezone.now().timestamp() * 1000


def rois_of(case: Case) -> dict[str, list[Any]]:
    return {str(slide.pk): [roi.geometry for roi in reference_rois(slide)] for slide in case.slides.all()}


@transaction.atomic
def receive(track: Track, batch_id: UUID, visit: int, origin: float, sent: Visit) -> None:
    """Store a browser's batch once. Of one that arrives after the answer, keep what came before it."""
    track.refresh_from_db(from_queryset=Track.objects.select_for_update())
    if EventBatch.objects.filter(pk=batch_id).exists():
        return
    events = sent.events
    if track.closed_at:
        # What arrived before the answer came before it, even by a clock that runs fast.
        stored = [batch.events[:, 0].max() for batch in track.batches.filter(visit=visit)]
        events = until(events, max([track.closed_at.timestamp() * 1000 - origin, *stored]))
    if not len(events):
        return
    track.event_count += len(events)
    if track.event_count > MAX_TRACK_EVENTS:
        raise UserError(f"This viewing has reached {MAX_TRACK_EVENTS:,} events, and no more are recorded.")
    track.batches.create(
        pk=batch_id,
        slide_id=sent.slide_id,
        visit=visit,
        began=origin + events[:, 0].min(),
        packed=_pack(events),
    )
    # Deriving after every batch would cost the square of a reading's length.
    track.stale = True
    track.save(update_fields=["event_count", "stale"])
    if track.closed_at:
        refresh(track)


@transaction.atomic
def close(track: Track, rois: Rois | None = None) -> None:
    """End the track as its answer is given, and measure it against these ROIs, or else the case's own.

    Closing it again changes nothing.
    """
    if rois is None:
        rois = rois_of(track.case) if track.case else {}
    if Track.objects.filter(pk=track.pk, closed_at=None).update(closed_at=timezone.now(), rois=rois):
        refresh(track)


@transaction.atomic(savepoint=False)
def record(track: Track, visits: Sequence[Visit], rois: Rois | None = None) -> None:
    """Save a new track with all its viewing, closed and measured. For imported and simulated readings."""
    batches = [
        EventBatch(track=track, slide_id=slide_id, visit=at, began=at, packed=_pack(events))
        for at, (slide_id, events) in enumerate(visits)
    ]
    track.closed_at, track.rois = timezone.now(), rois or {}
    track.event_count = sum(len(batch.events) for batch in batches)
    viewings = _derive(track, visits)
    track.save()
    EventBatch.objects.bulk_create(batches)
    SlideViewing.objects.bulk_create(viewings)


def _pack(events: Floats) -> bytes:
    return np.asarray(events, "<f8").reshape(-1, len(Event._fields)).tobytes()


def visits_of(track: Track) -> list[Visit]:
    """The raw events, with visits and the events within each in order."""
    parts: dict[tuple[UUID | None, int], list[Floats]] = {}
    for batch in track.batches.order_by("began", "created_at"):
        parts.setdefault((batch.slide_id, batch.visit), []).append(batch.events)
    joined = ((slide_id, np.concatenate(arrays)) for (slide_id, _), arrays in parts.items())
    return [Visit(slide_id, events[np.argsort(events[:, 0], kind="stable")]) for slide_id, events in joined]


@transaction.atomic
def refresh(track: Track) -> None:
    """Derive the views and measures again from the raw events."""
    track.refresh_from_db(from_queryset=Track.objects.select_for_update())
    track.viewings.all().delete()
    SlideViewing.objects.bulk_create(_derive(track, visits_of(track)))
    track.save(update_fields=["stale", "view_count", *Measures._fields])


def _derive(track: Track, visits: Sequence[Visit]) -> list[SlideViewing]:
    """Set the track's measures, and return its views. Nothing is saved."""
    views = join_visits([find_views(visit.events) for visit in visits])
    ids = {visit.slide_id for visit in visits} | {
        UUID(key) for key, rois in track.rois.items() if key and rois
    }
    scales: dict[UUID | None, float | None] = {None: track.mpp} if None in ids else {}
    scales |= Slide.objects.filter(pk__in=[pk for pk in ids if pk]).values_list("pk", "mpp_x")
    slides = {
        pk: SlideViews(
            views[np.isin(views["visit"], [at for at, visit in enumerate(visits) if visit.slide_id == pk])],
            mpp,
            [shapely.geometry.shape(roi) for roi in track.rois.get(str(pk or ""), [])],
        )
        for pk, mpp in scales.items()
    }
    vars(track).update(measure(list(slides.values()))._asdict(), stale=False, view_count=len(views))
    return [
        SlideViewing(track=track, slide_id=pk, mpp=slide.mpp or 0, packed=slide.views.tobytes())
        for pk, slide in slides.items()
    ]


def bring_up_to_date(tracks: QuerySet[Track]) -> None:
    """Refresh the open tracks that have new events, and any whose slide has been given another scale."""
    rescaled = SlideViewing.objects.filter(track__in=tracks, slide__isnull=False).exclude(
        mpp=Coalesce(F("slide__mpp_x"), Value(0.0))
    )
    for pk in {
        *tracks.filter(stale=True).values_list("pk", flat=True),
        *rescaled.values_list("track", flat=True),
    }:
        refresh(Track.objects.get(pk=pk))


def views_of(track: Track) -> list[dict[str, Any]]:
    """The stored views of all slides in order, each with the id of its `slide`."""
    views = [
        {**view, "slide": viewing.slide_id}
        for viewing in track.viewings.all()
        for view in describe_views(viewing.views, viewing.mpp)
    ]
    return sorted(views, key=itemgetter("start"))


def measures_of(track: Track) -> Measures:
    return Measures._make(getattr(track, name) for name in Measures._fields)


def describe_views(views: Views, mpp: float | None) -> list[dict[str, Any]]:
    """Views as browsers get them."""
    names = ("visit", "start", "seconds", "x", "y", "width", "height", "rotation", "flipped")
    rows = zip(*(views[name].round(3).tolist() for name in names), strict=True)
    return [
        {**dict(zip(names, row, strict=True)), "zoom": zoom if mpp else None}
        for row, zoom in zip(rows, zooms(views, mpp).tolist(), strict=True)
    ]


def viewing_path(track: Track, slide: Slide) -> list[dict[str, Any]]:
    """The views that a track holds of one slide, in order."""
    bring_up_to_date(Track.objects.filter(pk=track.pk))
    viewing = track.viewings.filter(slide=slide).first()
    return describe_views(viewing.views, slide.mpp_x) if viewing else []
