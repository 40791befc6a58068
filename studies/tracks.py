from collections import defaultdict
from typing import Any

from slides.models import Slide
from studies.models import Track
from studies.viewing import Event, find_views


def viewing_path(track: Track, slide: Slide) -> list[dict[str, Any]]:
    """The views that a track holds of one slide, in order."""
    visits: defaultdict[int, list[Event]] = defaultdict(list)
    for visit, rows in track.batches.filter(slide=slide).order_by("visit").values_list("visit", "events"):
        visits[visit] += map(Event._make, rows)
    return [
        {
            **{name: getattr(view.event, name) for name in ("x", "y", "width", "height", "rotation")},
            "seconds": round(view.seconds, 2),
            "zoom": view.zoom(slide.mpp_x),
        }
        for events in visits.values()
        for view in find_views(events)
    ]
