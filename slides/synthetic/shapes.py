"""Random curves, outlines and point patterns. Lengths are microns, and points are N x 2 arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy
import shapely
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from shapely import MultiPolygon, Polygon
from shapely.geometry.base import BaseGeometry

Floats = NDArray[np.floating[Any]]
Curve = Callable[[Floats], Floats]


def wave(rng: Generator, length: float, height: float) -> Curve:
    """A smooth curve that wanders by about `height`, with wavelengths around `length`."""
    rates = 2 * np.pi / (length * rng.uniform(0.5, 1.8, 5))
    phases = rng.uniform(0, 2 * np.pi, 5)
    return lambda x: np.sin(np.multiply.outer(x, rates) + phases).sum(axis=-1) * height / 2


def fray(rng: Generator, run: Floats, length: float, height: float) -> Floats:
    """Mostly small kinks about `length` apart along a run, with an occasional large one."""
    knots = run[0] + np.cumsum(rng.exponential(length, int(np.ptp(run) / length * 1.5) + 5))
    kinks = rng.laplace(0, height, len(knots)).clip(-4 * height, 4 * height)
    return np.asarray(np.interp(run, knots, kinks))


def rotation(angle: float) -> Floats:
    """The matrix that turns row vectors: `points @ rotation(angle)`."""
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def oval(rng: Generator, centre: ArrayLike, radius: float, aspect: float = 1, angle: float = 0) -> Polygon:
    """A lumpy ellipse with about the area of a circle of this radius."""
    turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    lumps = rng.uniform(0, [0.1, 0.09, 0.04]) * np.sin(np.outer(turn, [2, 3, 5]) + rng.uniform(0, 7, 3))
    ring = np.column_stack([np.cos(turn) * aspect**0.5, np.sin(turn) / aspect**0.5])
    return Polygon((ring * radius * (1 + lumps.sum(axis=1))[:, None]) @ rotation(angle) + np.asarray(centre))


def polygons(geometry: BaseGeometry) -> MultiPolygon:
    """The parts that have an area; clipping can also leave lines and points."""
    return MultiPolygon([part for part in shapely.get_parts(geometry) if part.area > 0])


def within(area: BaseGeometry, points: Floats) -> Floats:
    return points[shapely.contains_xy(area, points[:, 0], points[:, 1])]


def scatter(rng: Generator, area: BaseGeometry, per_mm2: float) -> Floats:
    if area.is_empty:
        return np.empty((0, 2))
    count = rng.poisson(per_mm2 * area.envelope.area / 1e6)
    return within(area, rng.uniform(area.bounds[:2], area.bounds[2:], (count, 2)))


def clear_of(points: Floats, others: Floats, gap: float) -> NDArray[np.bool]:
    """Which points lie further than `gap` from all the others."""
    return np.asarray(scipy.spatial.KDTree(others).query(points, distance_upper_bound=gap)[0] > gap)


def spaced(points: Floats, gap: float) -> Floats:
    """Keep each point unless it lies within `gap` of an earlier one that was kept."""
    kept = [points[:0]]
    while len(points):
        kept.append(
            np.delete(
                points, scipy.spatial.KDTree(points).query_pairs(gap, output_type="ndarray")[:, 1], axis=0
            )
        )
        points = points[clear_of(points, kept[-1], gap)]
    return np.concatenate(kept)


def pack(
    rng: Generator,
    area: BaseGeometry,
    surface: Curve,
    pitch: Callable[[float], tuple[float, float]],
) -> Floats:
    """Fill an area with rows that follow the surface. `pitch(depth)` is the spacing along and across rows."""
    if area.is_empty:
        return np.empty((0, 2))
    outline = shapely.get_coordinates(area)
    depths = outline[:, 1] - surface(outline[:, 0])
    depth, rows = depths.min(), [np.empty((0, 2))]
    while depth < depths.max():
        along, across = pitch(depth)
        x = np.arange(area.bounds[0] - rng.uniform(0, along), area.bounds[2], along)
        row = np.column_stack([x, surface(x) + depth])
        rows.append(row + rng.uniform(-0.27, 0.27, row.shape) * np.array([along, across]))
        depth += across
    return within(area, np.concatenate(rows))


def line_up(rng: Generator, area: BaseGeometry, step: float) -> tuple[Floats, Floats]:
    """Points about `step` apart around an area's edge, and the edge's direction at each."""
    points, angles = [np.empty((0, 2))], [np.empty(0)]
    for ring in shapely.get_rings(shapely.get_parts(area)):
        corners = shapely.get_coordinates(ring)
        run = np.append(0, np.hypot(*np.diff(corners, axis=0).T).cumsum())
        count = max(1, round(run[-1] / step))
        at = (np.arange(count) + rng.uniform(0.3, 0.7, count)) * run[-1] / count
        x, y = (np.interp([at, at + 1], run, axis) for axis in corners.T)
        points.append(np.column_stack([x[0], y[0]]))
        angles.append(np.arctan2(y[1] - y[0], x[1] - x[0]))
    return np.concatenate(points), np.concatenate(angles)
