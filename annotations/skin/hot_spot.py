"""The square millimetre that holds the most points. Everything here is in microns.

The regions are rectangles of exactly 1 mm², in a few proportions, anywhere and at any angle. The search
halves ranges of angles, and drops a range once even a rectangle that covers all its angles holds no more
than the best so far. So none of those rectangles holds more points at least `TOLERANCE_UM` inside its edge.
"""

import heapq
import math
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray
from shapely import Polygon

from annotations.skin.lengths import Floats

# From a square to a strip of 4 by 0.25 mm. Of equal counts, the most compact is kept.
ASPECTS = (1, 2, 4, 8, 16)
TOLERANCE_UM = 5

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class HotSpot:
    count: int
    region: Polygon
    length: float
    width: float


def sides(aspect: float) -> tuple[float, float]:
    return 1000 * math.sqrt(aspect), 1000 / math.sqrt(aspect)


def find_hot_spot(points: Floats) -> HotSpot:
    """There must be at least one point."""
    held, angle, best_aspect = points[:1], 0.0, ASPECTS[0]
    for aspect in ASPECTS:
        if better := _search(points, aspect, len(held)):
            (held, angle), best_aspect = better, aspect
    axes, size = _axes(angle), np.array(sides(best_aspect))
    centre = ((held @ axes).min(axis=0) + (held @ axes).max(axis=0)) / 2
    inside = (np.abs(points @ axes - centre) <= size / 2 + 1e-6).all(axis=1)
    corners = centre + size / 2 * [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    return HotSpot(int(inside.sum()), Polygon(corners @ axes.T), *sides(best_aspect))


def _axes(angle: float) -> Floats:
    """Its columns point along and across a rectangle."""
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _search(points: Floats, aspect: int, best: int) -> tuple[Floats, float] | None:
    """The points and the angle of the fullest rectangle of one proportion, if it holds more than `best`."""
    length, width = sides(aspect)
    found, turns = None, count()
    # The most that a range could hold, negated; a tie-breaker; its middle and half-width; its points.
    ranges = [(-len(points), next(turns), 0.0, math.pi / (4 if aspect == 1 else 2), points)]
    while ranges and -ranges[0][0] > best:
        _, _, angle, spread, points = heapq.heappop(ranges)
        # Turning by `spread` widens a rectangle's bounding box by at most this.
        slack = length * spread
        turned = points @ _axes(angle)
        fullest, hopeful = _slide_window(turned, length + width * spread, width + 2 * slack, slack, best)
        if not len(fullest):
            continue
        # Before the last halving, a good guess is enough, and it is cheap.
        tried = fullest if slack > TOLERANCE_UM else hopeful
        held, _ = _slide_window(turned[tried], length, width, slack, best)
        if len(held):
            best, found = len(held), (points[tried[held]], angle)
        if slack > TOLERANCE_UM:
            for middle in (angle - spread / 2, angle + spread / 2):
                heapq.heappush(ranges, (-len(fullest), next(turns), middle, spread / 2, points[hopeful]))
    return found


def _slide_window(
    points: Floats, length: float, width: float, pitch: float, best: int
) -> tuple[Indices, Indices]:
    """Try an upright rectangle at every place along x, in strips that start about every `pitch` along y.

    Of the rectangles that hold more than `best`, return the points in the fullest, and those in any.
    """
    total = len(points)
    by_x = points[:, 0].argsort()
    x, y = points[by_x].T
    by_y = y.argsort()
    y = y[by_y]
    starts = np.flatnonzero(np.diff(y // pitch, prepend=-np.inf))
    sizes = np.searchsorted(y, y[starts] + width, "right") - starts
    starts, sizes = starts[sizes > best], sizes[sizes > best]
    # One sorted list of all strips' points, so that one search slides a window along every strip.
    offset = np.repeat(np.arange(len(starts)) * total, sizes)
    place = np.arange(len(offset)) + np.repeat(starts - sizes.cumsum() + sizes, sizes)
    keys = np.sort(offset + by_y[place])
    rank = keys - offset
    limits = offset + np.searchsorted(x, x + length, "right")[rank]
    firsts = np.flatnonzero(keys[best:] < limits[:-best])
    if not len(firsts):
        return firsts, firsts
    ends = np.searchsorted(keys, limits[firsts])
    top = (ends - firsts).argmax()
    reached = np.zeros(len(keys), int)
    reached[firsts] = ends
    hopeful = np.zeros(total, bool)
    hopeful[rank[np.maximum.accumulate(reached) > np.arange(len(keys))]] = True
    return by_x[rank[firsts[top] : ends[top]]], by_x[hopeful]
