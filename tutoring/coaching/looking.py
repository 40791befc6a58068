"""How well a trainee has looked at the regions that decide a case."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import shapely
from shapely.geometry.base import BaseGeometry

from studies.dwell import Bounds, is_close
from studies.measures import STRICT_ZOOM, SlideViews, on_rois
from studies.viewing import Views

# As long as a fixation.
DWELL_SECONDS = 2.0
_ANY_POWER = 1e-9


class Region(NamedTuple):
    geometry: BaseGeometry
    # The objective that it needs. More earns nothing.
    zoom: float = STRICT_ZOOM
    note: str = ""


class Glass(NamedTuple):
    """One slide of the case, and the trainee's views of it."""

    views: Views
    mpp: float | None
    bounds: Bounds
    regions: Sequence[Region] = ()
    slices: Sequence[BaseGeometry] = ()

    @property
    def close_views(self) -> Views:
        return self.views[is_close(self.views, self.bounds)]

    def has_opened(self, piece: BaseGeometry) -> bool:
        return bool(on_rois(SlideViews(self.close_views, None, [piece]))[0].any())


class Reach(IntEnum):
    NEVER = 0
    LOW_POWER = 1
    BRIEFLY = 2
    STUDIED = 3


class Look(NamedTuple):
    """At the region that matters most now. `slide` is a place in the case."""

    reach: Reach
    seconds: float
    slide: int
    region: Region


def _strict_seconds(views: Views, mpp: float, areas: Sequence[BaseGeometry], zoom: float) -> float:
    # The strict form asks for one objective, so the scale is stretched until this one reads as that.
    stretched = mpp * max(zoom, _ANY_POWER) / STRICT_ZOOM
    return float(views["seconds"][on_rois(SlideViews(views, stretched, areas))[1]].sum())


def _look_at(glass: Glass, slide: int, region: Region) -> Look:
    passing = _strict_seconds(glass.close_views, 1, [region.geometry], _ANY_POWER)
    # Without a scale no power can be asked for, only more than an overview.
    seconds = (
        _strict_seconds(glass.views, glass.mpp, [region.geometry], region.zoom) if glass.mpp else passing
    )
    if seconds:
        return Look(Reach.STUDIED if seconds >= DWELL_SECONDS else Reach.BRIEFLY, seconds, slide, region)
    return Look(Reach.LOW_POWER if passing else Reach.NEVER, 0, slide, region)


def key_look(case: Sequence[Glass], slide: int = 0, x: float = 0, y: float = 0) -> Look | None:
    """Any region counts, so this is the best seen, and of equals the nearest to a place on a slide."""

    def rank(look: Look) -> tuple[int, float, bool, float]:
        distance = look.region.geometry.distance(shapely.Point(x, y))
        return -look.reach, -look.seconds, look.slide != slide, distance

    looks = [_look_at(glass, at, region) for at, glass in enumerate(case) for region in glass.regions]
    return min(looks, key=rank, default=None)


def seconds_viewed(case: Sequence[Glass]) -> float:
    return float(sum(glass.views["seconds"].sum() for glass in case))
