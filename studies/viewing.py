"""From raw viewport events to views.

A view is a position that the slide held for at least `REST_SECONDS`. The time spent moving goes
to the view that the movement ends in, so neither counts nor durations depend on the frame rate.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

REST_SECONDS = 0.3
IDLE_SECONDS = 60.0


class Event(NamedTuple):
    # Milliseconds since the page opened, on a clock that cannot be set.
    time: float
    # The window's centre and size, in full-resolution pixels.
    x: float
    y: float
    width: float
    height: float
    rotation: float
    flipped: float
    # The window's width in CSS pixels, and the screen's pixels for each.
    window_width: float
    pixel_ratio: float
    visible: float

    @property
    def position(self) -> tuple[float, ...]:
        return self[1:8]


@dataclass
class View:
    event: Event
    seconds: float

    def zoom(self, mpp: float | None) -> float | None:
        """The equivalent objective: 10 divided by the microns in a CSS pixel."""
        return 10 * self.event.window_width / (mpp * self.event.width) if mpp else None


def find_views(events: Iterable[Event]) -> list[View]:
    """The views of one visit, in order. Time in a hidden tab, and idle time past a minute, is left out."""
    holds: list[View] = []
    for event, following in pairwise(sorted(events, key=lambda event: event.time)):
        if not event.visible:
            continue
        if not holds or holds[-1].event.position != event.position:
            holds.append(View(event, 0))
        holds[-1].seconds += (following.time - event.time) / 1000

    views: list[View] = []
    moving = 0.0
    for hold in holds:
        if hold.seconds < REST_SECONDS:
            moving += hold.seconds
        else:
            views.append(View(hold.event, min(hold.seconds, IDLE_SECONDS) + moving))
            moving = 0
    if views:
        views[-1].seconds += moving
    return views
