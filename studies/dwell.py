"""Dwell heatmaps: for each place on a slide, the seconds for which it was on the screen."""

import base64
import io
from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from studies.viewing import SAME_ZOOM, Flags, Floats, Views, corners, zooms

MOST_CELLS = 768
# A view that shows this share of the scanned area says nothing about where someone looked.
OVERVIEW_SHARE = 0.5
VIEWS_AT_ONCE = 1000
# From blue to yellow, which no stain has, and growing lighter for readers who are colour-blind.
COLOURS = ["#1d3fa800", "#1d5fc4b0", "#0f9bb0e0", "#3fc86bff", "#fdf028ff"]

Bounds = Sequence[float]
"""A slide's scanned part, as left, top, width and height."""


class Grid(NamedTuple):
    left: float
    top: float
    cell: float
    columns: int
    rows: int

    @classmethod
    def over(cls, bounds: Bounds) -> "Grid":
        left, top, width, height = bounds
        cell = ceil(max(width, height) / MOST_CELLS)
        return cls(left, top, cell, ceil(width / cell), ceil(height / cell))


def is_close(views: Views, bounds: Bounds) -> Flags:
    """Whether each view is closer than an overview."""
    points, low, size = corners(views), np.array(bounds[:2]), np.array(bounds[2:])
    shown = np.minimum(points.max(axis=1), low + size) - np.maximum(points.min(axis=1), low)
    area = np.minimum(shown.clip(0).prod(axis=1), views["width"] * views["height"])
    return np.asarray(area < OVERVIEW_SHARE * size.prod())


def seconds_on_screen(views: Views, grid: Grid) -> Floats:
    """For the centre of each cell. A window adds a step at each end of each row that it crosses."""
    steps = np.zeros(grid.rows * (grid.columns + 1))
    for start in range(0, len(views), VIEWS_AT_ONCE):
        part = views[start : start + VIEWS_AT_ONCE]
        ys = corners(part)[..., 1]
        top, bottom = (_cell(y, grid.top, grid.cell, grid.rows) for y in (ys.min(axis=1), ys.max(axis=1)))
        heights = bottom - top
        owner = np.repeat(np.arange(len(part)), heights)
        row = np.arange(len(owner)) + (top + heights - np.cumsum(heights))[owner]
        down = grid.top + (row + 0.5) * grid.cell - part["y"][owner]
        turn = np.radians(part["rotation"])
        cos, sin = (np.where(np.abs(each) < 1e-9, 1e-9, each)[owner] for each in (np.cos(turn), np.sin(turn)))
        # The row lies between the window's sides in one span, and between its top and bottom in another.
        middles = np.array([down * sin / cos, -down * cos / sin]) + part["x"][owner]
        halves = np.abs([part["width"][owner] / cos, part["height"][owner] / sin]) / 2
        left, right = (middles - halves).max(axis=0), (middles + halves).min(axis=0)
        for x, sign in ((left, 1), (np.maximum(left, right), -1)):
            at = row * (grid.columns + 1) + _cell(x, grid.left, grid.cell, grid.columns)
            steps += sign * np.bincount(at, part["seconds"][owner], len(steps))
    return steps.reshape(grid.rows, -1).cumsum(axis=1)[:, :-1].round(6)


def _cell(place: Floats, origin: float, cell: float, count: int) -> Any:
    """The first cell whose centre is at or past each place."""
    return np.ceil((place - origin) / cell - 0.5).clip(0, count).astype(int)


def mean_dwell(group: Sequence[Views], bounds: Bounds, mpp: float | None, least_zoom: float = 0) -> Floats:
    """The mean over a group's viewings of one slide, without overviews or views under a zoom."""
    grid = Grid.over(bounds)
    if not group:
        return np.zeros((grid.rows, grid.columns))
    views = np.concatenate(group)
    wanted = is_close(views, bounds) & ~(zooms(views, mpp) < least_zoom / SAME_ZOOM)
    return seconds_on_screen(views[wanted], grid) / len(group)


def describe_heatmaps(
    groups: Sequence[Sequence[Views]], bounds: Bounds, mpp: float | None, least_zoom: float = 0
) -> dict[str, Any]:
    """An image for each group, all on one scale, as `Heatmaps` in the browser."""
    grid = Grid.over(bounds)
    maps = [mean_dwell(group, bounds, mpp, least_zoom) for group in groups]
    peak = max(float(seconds.max()) for seconds in maps)
    return {
        "box": [grid.left, grid.top, grid.columns * grid.cell, grid.rows * grid.cell],
        "images": [_data_url(np.sqrt(seconds.clip(0) / (peak or 1))) for seconds in maps],
        "peak_seconds": peak,
        "colours": COLOURS,
    }


def _data_url(shares: Floats) -> str:
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])
    places = np.linspace(0, len(stops) - 1, 256)
    palette = np.transpose([np.interp(places, np.arange(len(stops)), channel) for channel in stops.T])
    image = Image.fromarray(np.round(255 * shares).astype(np.uint8))
    image.putpalette(palette.astype(np.uint8).tobytes(), "RGBA")
    file = io.BytesIO()
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
