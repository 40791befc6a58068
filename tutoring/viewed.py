"""An attempt's viewing so far, as the rules of `coaching` read it."""

from typing import NamedTuple
from uuid import UUID

import shapely

from slides.models import Slide
from studies.tracks import visits_of
from studies.viewing import Event, find_views, join_visits
from tutoring.coaching.looking import Glass, Region
from tutoring.content import regions_of, slides_of
from tutoring.models import Attempt


class Viewed(NamedTuple):
    slides: list[Slide]
    case: list[Glass]
    # The last window on each slide that has been opened.
    windows: dict[UUID | None, Event]


def viewed_in(attempt: Attempt) -> Viewed:
    """From the raw events, and writing nothing: a hint must not wait for the database's one writer."""
    exercise, visits = attempt.exercise, visits_of(attempt.track)
    slides = list(slides_of(exercise.case))
    keys = [region for region in regions_of(exercise) if region.key]
    case = [
        Glass(
            join_visits([find_views(visit.events) for visit in visits if visit.slide_id == slide.pk]),
            slide.mpp_x,
            slide.bounds,
            [
                Region(shapely.geometry.shape(key.geometry), key.magnification, key.note)
                for key in keys
                if key.slide_id == slide.pk
            ],
            [piece.outline for piece in slide.slices.all()],
        )
        for slide in slides
    ]
    windows = {visit.slide_id: Event._make(visit.events[-1].tolist()) for visit in visits}
    return Viewed(slides, case, windows)
