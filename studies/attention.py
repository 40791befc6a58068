"""The views that held someone's attention, and the regions that they suggest."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
import shapely
from shapely.geometry.base import BaseGeometry

from studies.dwell import Bounds, Grid, is_close, seconds_on_screen
from studies.viewing import SAME_ZOOM, Flags, Views, corners, moves, zooms

CLOSE_ZOOM = 5.0
FIXATION_SECONDS = 2.0
SLOW_PAN_SECONDS = 1.0
# In window widths.
SMALL_STEP = 0.3
MOST_SUGGESTIONS = 5
MOST_PEAKS = 30
# Of the highest peak.
LOWEST_PEAK = 0.15


class Attention(NamedTuple):
    """A flag for each view. Without a scale, only zoom peaks can be found."""

    zoom_peaks: Flags
    fixations: Flags
    slow_panning: Flags


class Suggestion(NamedTuple):
    outline: BaseGeometry
    # At its most watched point: how many people lingered, for how long in all, and in which ways.
    people: int
    seconds: float
    kinds: list[str]


def find_attention(views: Views, mpp: float | None) -> Attention:
    step = moves(views)
    close = zooms(views, mpp) > CLOSE_ZOOM * SAME_ZOOM
    creeping = step.panned & close & (step.distance <= SMALL_STEP)
    run = np.cumsum(~creeping)
    lasting = np.bincount(run, views["seconds"] * creeping)[run] > SLOW_PAN_SECONDS
    return Attention(
        zoom_peaks=step.zoomed_in & np.roll(step.zoomed_out, -1),
        fixations=close & (views["seconds"] > FIXATION_SECONDS),
        slow_panning=creeping & lasting,
    )


def suggest_regions(people: Sequence[Views], bounds: Bounds, mpp: float | None) -> list[Suggestion]:
    """From each person's views of one slide, strongest first. A region is a peak down to half its height."""
    if not people:
        return []
    grid = Grid.over(bounds)
    views = np.concatenate(people)
    person = np.repeat(np.arange(len(people)), [len(own) for own in people])
    kinds = np.concatenate([find_attention(own, mpp) for own in people], axis=1)
    held = kinds.any(axis=0) & is_close(views, bounds)
    views, person, kinds = views[held], person[held], kinds[:, held]
    seconds = seconds_on_screen(views, grid)
    windows = shapely.polygons(corners(views))
    remaining = np.where(seconds >= LOWEST_PEAK * seconds.max(), seconds, 0)
    found: list[Suggestion] = []
    for _ in range(MOST_PEAKS):
        row, column = np.unravel_index(remaining.argmax(), remaining.shape)
        peak = remaining[row, column]
        if peak <= 0 or len(found) == MOST_SUGGESTIONS:
            break
        parts = scipy.ndimage.label(seconds >= peak / 2)[0]
        region = parts == parts[row, column]
        # Otherwise it is the shoulder of a higher peak.
        if seconds[region].max() <= peak:
            x, y = grid.left + (column + 0.5) * grid.cell, grid.top + (row + 0.5) * grid.cell
            there = shapely.dwithin(windows, shapely.Point(x, y), 1e-3)
            names = [name for name, flags in zip(Attention._fields, kinds, strict=True) if flags[there].any()]
            found.append(Suggestion(_outline(region, grid), len(set(person[there])), float(peak), names))
        remaining[region] = 0
    return found


def _outline(region: Flags, grid: Grid) -> BaseGeometry:
    edges = np.diff(region.astype(int), axis=1, prepend=0, append=0)
    (rows, lefts), (_, rights) = np.nonzero(edges == 1), np.nonzero(edges == -1)
    cells = shapely.union_all(shapely.box(lefts, rows, rights, rows + 1)).simplify(1.5)
    return shapely.transform(cells, lambda points: points * grid.cell + (grid.left, grid.top))
