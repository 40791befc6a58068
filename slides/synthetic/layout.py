"""Lay slices out on the glass. This is where microns become pixels."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import shapely
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from slides.synthetic.shapes import Floats, rotation
from slides.synthetic.tissue import Tissue

Shape = TypeVar("Shape", bound=BaseGeometry)

MARGIN_UM = 160
_PER_ROW = 4


@dataclass(frozen=True)
class Placed:
    tissue: Tissue
    angle: float
    offset_um: Floats
    mpp: float

    def points(self, microns: Floats) -> Floats:
        return (microns @ rotation(self.angle) + self.offset_um) / self.mpp

    def geometry(self, shape: Shape) -> Shape:
        return shapely.transform(shape, lambda microns: self.points(microns).astype(float))

    def microns(self, pixels: Floats) -> Floats:
        return (pixels * self.mpp - self.offset_um) @ rotation(-self.angle)


def lay_out(rng: Generator, tissues: list[Tissue], mpp: float) -> tuple[list[Placed], int, int]:
    """The slices in rows, all turned about the same way, and the slide's width and height in pixels."""
    turn = rng.uniform(-np.pi, np.pi) if rng.random() < 0.2 else rng.normal(0, 0.15)
    placed, left, top, far = [], 0.0, 0.0, np.zeros(2)
    for index, tissue in enumerate(tissues):
        if index % _PER_ROW == 0:
            left, top = 0, far[1]
        angle = turn + rng.normal(0, 0.09)
        corners = shapely.get_coordinates(tissue.skin.outline) @ rotation(angle)
        start = np.array([left, top]) + MARGIN_UM + rng.uniform(0, 90, 2)
        placed.append(Placed(tissue, angle, start - corners.min(axis=0), mpp))
        end = start + np.ptp(corners, axis=0)
        left, far = end[0], np.maximum(far, end)
    width, height = np.ceil((far + MARGIN_UM) / mpp).astype(int).tolist()
    return placed, width, height
