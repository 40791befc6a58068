"""The square of a slide that SAM sees. It is upright on the user's screen, so that a box drawn there fits."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from inference.sources import Pixels, Reader

# Window pixels along each side.
SIDE = 1024


@dataclass(frozen=True)
class Window:
    """Its centre and side in slide pixels, and by how many degrees the viewer turns the slide clockwise."""

    x: float
    y: float
    side: float
    rotation: float = 0

    @property
    def _to_slide(self) -> NDArray[np.float64]:
        turn, step = math.radians(self.rotation), self.side / SIDE
        cos, sin = step * math.cos(turn), step * math.sin(turn)
        left, top = self.x - (cos + sin) * SIDE / 2, self.y - (cos - sin) * SIDE / 2
        return np.array([[cos, sin, left], [-sin, cos, top], [0, 0, 1]])

    def from_slide(self, slide_points: ArrayLike) -> NDArray[np.float64]:
        inverse = np.linalg.inv(self._to_slide)
        return np.asarray(np.reshape(slide_points, (-1, 2)) @ inverse[:2, :2].T + inverse[:2, 2])

    def on_slide(self, geometry: BaseGeometry) -> BaseGeometry:
        matrix = self._to_slide
        return affine_transform(geometry, [*matrix[:2, :2].flat, *matrix[:2, 2]])

    def read(self, reader: Reader) -> Pixels:
        turn, step = math.radians(self.rotation), self.side / SIDE
        margin = math.ceil((abs(math.cos(turn)) + abs(math.sin(turn)) - 1) * SIDE / 2)
        size = SIDE + 2 * margin
        around = reader.read(self.x - size * step / 2, self.y - size * step / 2, size, size, (step, step))
        turned = Image.fromarray(around).rotate(-self.rotation, Image.Resampling.BICUBIC)
        return np.array(turned.crop((margin, margin, margin + SIDE, margin + SIDE)))
