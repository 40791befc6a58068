"""Many people's viewing of one slide, in groups. Callers ask the access rule and `require_unblinded`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from uuid import UUID

import numpy as np

from annotations.blinding import open_readings
from slides.blinding import require_sight
from slides.models import Slide
from studies.attention import Suggestion, suggest_regions
from studies.models import Track
from studies.sources import Sitting, sittings_of
from studies.tracks import bring_up_to_date
from studies.viewing import Views
from workspace.models import User

GROUPS: dict[str, tuple[str, Callable[[Sitting], bool]]] = {
    "all": ("Everyone", lambda sitting: True),
    "right": ("Right answers", lambda sitting: sitting.correct is True),
    "wrong": ("Wrong answers", lambda sitting: sitting.correct is False),
    "experts": ("Experts", lambda sitting: sitting.expert is True),
    "trainees": ("Trainees", lambda sitting: sitting.expert is False),
    "unaided": ("Without the model", lambda sitting: sitting.source == "study" and not sitting.aided),
    "aided": ("With the model", lambda sitting: sitting.aided),
    "study": ("Study readings", lambda sitting: sitting.source == "study"),
    "tutoring": ("Tutoring", lambda sitting: sitting.source == "tutoring"),
    "ordinary": ("Ordinary viewing", lambda sitting: sitting.source == "ordinary"),
}


class Viewing(NamedTuple):
    sitting: Sitting
    views: Views

    @property
    def seconds(self) -> float:
        return float(self.views["seconds"].sum())


def require_unblinded(user: User, case_ids: Iterable[UUID | None]) -> None:
    """Where others looked, and who was right, gives a case away."""
    require_sight(user, "Others' viewing of this case is hidden while you are reading it.", pk__in=case_ids)


def viewings_of(slide: Slide, sittings: Iterable[Sitting] | None = None) -> list[Viewing]:
    """Of those who opened the slide: by default in closed studies, answered attempts and the workbench."""
    known = list(sittings_of(slide.case.tracks.all()) if sittings is None else sittings)
    tracks = Track.objects.filter(pk__in=[sitting.track for sitting in known])
    bring_up_to_date(tracks)
    views = {stored.track_id: stored.views for stored in slide.viewings.filter(track__in=tracks)}
    return [Viewing(sitting, views[sitting.track]) for sitting in known if len(views.get(sitting.track, ()))]


def by_experts(viewings: Iterable[Viewing]) -> list[Viewing]:
    """Without those who got the case wrong, or whom a model's overlay led."""
    return [
        each
        for each in viewings
        if each.sitting.expert and each.sitting.correct is not False and not each.sitting.aided
    ]


def experts_viewing(slide: Slide) -> list[Viewing]:
    """What a trainee may learn from. Like marks, it waits for an independent review's consensus."""
    return [] if open_readings().filter(case=slide.case_id).exists() else by_experts(viewings_of(slide))


def suggested_rois(slide: Slide, viewings: Iterable[Viewing]) -> list[Suggestion]:
    people: dict[str, list[Views]] = {}
    for number, (sitting, views) in enumerate(viewings):
        # So that one sitting's last view is no neighbour of the next one's first.
        apart = views.copy()
        apart["visit"] += number / 2**20
        people.setdefault(sitting.person, []).append(apart)
    return suggest_regions([np.concatenate(own) for own in people.values()], slide.bounds, slide.mpp_x)
