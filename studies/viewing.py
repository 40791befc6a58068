"""From raw viewport events to views. docs/viewing.md publishes the rule."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

REST_SECONDS = 0.3
STEP_SECONDS = 1.0
IDLE_SECONDS = 60.0
# Zooms that differ by less than this factor are the same.
SAME_ZOOM = 1.01
SMALLEST_SIDE = 1e-3
LARGEST_VALUE = 1e12
# Fourteen hours of unbroken movement.
MAX_TRACK_EVENTS = 500_000
_TICK = 1e-6

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


class Event(NamedTuple):
    """A row of an array of events. It holds until the next one of its visit."""

    # Milliseconds since the page opened, on a clock that cannot be set.
    time: float
    # The window's centre and size, in full-resolution pixels.
    x: float
    y: float
    width: float
    height: float
    # The slide is turned clockwise by this many degrees, and then mirrored left to right.
    rotation: float
    flipped: float
    # The window's width in CSS pixels, and the screen's pixels for each.
    window_width: float
    pixel_ratio: float
    visible: float


_POSITION = slice(1, 8)
# `start` is the counted time before the view, in seconds, and `visit` numbers the openings of a slide.
VIEW = np.dtype([(name, "<f8") for name in ("visit", "start", "seconds", *Event._fields[_POSITION])])
Views = NDArray[np.void]


def find_views(events: Floats | Sequence[Event]) -> Views:
    """The views of one visit, in order."""
    positions, seconds = _holds(np.asarray(events, dtype=float).reshape(-1, len(Event._fields)))
    ends = np.cumsum(seconds)
    rests = seconds >= REST_SECONDS - _TICK
    if not len(ends) or ends[-1] < REST_SECONDS - _TICK:
        return np.zeros(0, VIEW)
    cuts = np.sort(np.concatenate([ends[rests], _steps(ends - seconds, ends, rests)]))
    # A short movement at the very end has no view to end in, and joins the one before it.
    cuts = cuts if len(cuts) else ends[-1:].copy()
    shown = np.searchsorted(ends, cuts - _TICK)
    cuts[-1] = ends[-1]
    views = np.zeros(len(cuts), VIEW)
    views["seconds"] = np.diff(cuts, prepend=0)
    views["start"] = cuts - views["seconds"]
    for name, column in zip(Event._fields[_POSITION], positions[shown].T, strict=True):
        views[name] = column
    return views


def _holds(events: Floats) -> tuple[Floats, Floats]:
    """Each position in turn, and the seconds that count for it."""
    events = events[np.argsort(events[:, 0], kind="stable")]
    seconds = np.diff(events[:, 0]) / 1000
    counted = (events[:-1, -1] != 0) & (seconds > 0)
    positions, seconds = events[:-1, _POSITION][counted], seconds[counted]
    moved = np.ones(len(positions), bool)
    moved[1:] = (positions[1:] != positions[:-1]).any(axis=1)
    firsts = np.flatnonzero(moved)
    return positions[firsts], np.minimum(np.add.reduceat(seconds, firsts), IDLE_SECONDS)


def _steps(starts: Floats, ends: Floats, rests: Flags) -> Floats:
    """The moments at which a movement has gone on for another whole step."""
    edges = np.diff((~rests).astype(int), prepend=0, append=0)
    begins, finishes = starts[edges[:-1] == 1], ends[edges[1:] == -1]
    counts = ((finishes - begins - _TICK) // STEP_SECONDS).clip(0).astype(int)
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.asarray(np.repeat(begins, counts) + (within + 1) * STEP_SECONDS)


def join_visits(visits: Sequence[Views]) -> Views:
    """Put visits end to end, and number them by their places in the list."""
    views = np.concatenate([np.zeros(0, VIEW), *visits])
    views["visit"] = np.repeat(np.arange(len(visits)), [len(visit) for visit in visits])
    views["start"] = np.cumsum(views["seconds"]) - views["seconds"]
    return views


def until(events: Floats, time: float) -> Floats:
    """The events up to a moment. If any came after it, a hidden one ends the view in progress."""
    early = events[:, 0] <= time
    if early.all() or time < 0:
        return events[early]
    last = np.array(Event._make(events[~early][0])._replace(time=time, visible=0))
    return np.vstack([events[early], last])


def zooms(views: Views, mpp: float | None) -> Floats:
    """The equivalent objectives: 10 divided by the microns in a CSS pixel. NaN without a scale."""
    return np.asarray(10 * views["window_width"] / ((mpp or np.nan) * views["width"]))


class Moves(NamedTuple):
    """How each view was reached from the one before it. Nothing holds for the first of a visit."""

    zoomed_in: Flags
    zoomed_out: Flags
    panned: Flags
    # How far the centre went, in window widths.
    distance: Floats


def moves(views: Views) -> Moves:
    before = np.roll(views, 1)
    follows = (views["visit"] == before["visit"]) & (np.arange(len(views)) > 0)
    factor = zooms(views, 1) / zooms(before, 1)
    distance = np.hypot(views["x"] - before["x"], views["y"] - before["y"]) / views["width"]
    zoomed_in, zoomed_out = follows & (factor > SAME_ZOOM), follows & (factor < 1 / SAME_ZOOM)
    shifted = distance * views["window_width"] >= 1
    return Moves(zoomed_in, zoomed_out, follows & ~zoomed_in & ~zoomed_out & shifted, distance)


def corners(views: Views) -> Floats:
    """Of each window on the slide, shaped (views, 4, 2). A mirrored window covers the same tissue."""
    across, down = np.array([-0.5, 0.5, 0.5, -0.5]), np.array([-0.5, -0.5, 0.5, 0.5])
    offsets = views["width"][:, None] * across + 1j * views["height"][:, None] * down
    turned = offsets * np.exp(-1j * np.radians(views["rotation"]))[:, None]
    return np.stack([views["x"][:, None] + turned.real, views["y"][:, None] + turned.imag], axis=-1)
