"""What a synthetic slide shows, in full-resolution pixels."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from numpy.typing import NDArray
from shapely import LineString, MultiPolygon, Point, Polygon
from shapely.geometry.base import BaseGeometry

from slides.synthetic.raster import coverage
from slides.synthetic.shapes import Floats

# Each code is more specific than the earlier ones that it overlaps.
CODES = ("BG", "COR", "EP", "DE", "EPN", "DMN", "DMN-N", "DMN-M")
_BRUSH_UM = {"BG": 35, "COR": 8, "EP": 14, "DE": 28, "EPN": 9, "DMN-N": 11, "DMN-M": 15}
_NESTS_OF = {"EP": "EPN", "DE": "DMN"}
_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Truth:
    width: int
    height: int
    mpp: float
    diagnosis_class: str
    diagnosis: str
    breslow_mm: float | None
    slices: list[Polygon]
    slice_classes: list[str]
    regions: dict[str, MultiPolygon]  # Layers include their nests, and DMN is DMN-N plus DMN-M.
    nuclei: Floats  # N x 2, as x and y. They include the mitoses and the melanocytes.
    mitoses: Floats
    melanocytes: Floats
    roi: Polygon

    def mask(self, downsample: float) -> NDArray[np.uint8]:
        """For each pixel, the index in CODES of its most specific class, which is never DMN."""
        mask = np.zeros((math.ceil(self.height / downsample), math.ceil(self.width / downsample)), np.uint8)
        # Each layer is painted over all the tissue below it, so that no gap opens between two of them.
        areas = {**self.regions, "COR": MultiPolygon(self.slices)}
        for code in ("COR", "EP", "DE", "EPN", "DMN-N", "DMN-M"):
            area = shapely.transform(areas[code], lambda points: points / downsample)
            for top in range(0, mask.shape[0], _BLOCK):
                for left in range(0, mask.shape[1], _BLOCK):
                    if (covered := coverage(area, left, top, _BLOCK)) is not None:
                        block = mask[top : top + _BLOCK, left : left + _BLOCK]
                        block[covered[: block.shape[0], : block.shape[1]] > 0.5] = CODES.index(code)
        return mask

    def sparse_marks(self, seed: int, per_label: int = 10) -> list[tuple[str, Polygon]]:
        """Dabs and short strokes, as a user would paint them, for each class that the mask shows."""
        rng = np.random.default_rng(seed)
        marks = []
        for code, brush_um in _BRUSH_UM.items():
            area: BaseGeometry = self.regions[code]
            if code in _NESTS_OF:
                area -= self.regions[_NESTS_OF[code]]
            brush = brush_um / self.mpp
            room = area.buffer(-1.15 * brush, quad_segs=4)
            marks += [(code, _stroke(rng, room, start, brush)) for start in _spots(rng, room, per_label)]
        return marks


def _spots(rng: Generator, room: BaseGeometry, count: int) -> Floats:
    """Uniform points in an area, however thin it is."""
    if room.is_empty:
        return np.empty((0, 2))
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(room))
    areas = shapely.area(triangles)
    corners = shapely.get_coordinates(rng.choice(triangles, count, p=areas / areas.sum())).reshape(-1, 4, 2)
    return np.asarray((corners[:, :3] * rng.dirichlet([1, 1, 1], count)[:, :, None]).sum(axis=1))


def _stroke(rng: Generator, room: BaseGeometry, start: Floats, brush: float) -> Polygon:
    """Drag the brush in a gentle curve, and lift it before it leaves the room."""
    path, heading = [start], rng.uniform(0, 2 * np.pi)
    for _ in range(rng.integers(0, 7)):
        heading += rng.normal(0, 0.3)
        end = path[-1] + brush * np.array([np.cos(heading), np.sin(heading)])
        if not room.contains(LineString([path[-1], end])):
            break
        path.append(end)
    return (LineString(path) if len(path) > 1 else Point(start)).buffer(brush, quad_segs=4)
