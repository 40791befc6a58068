"""The part of a slide that is predicted, in tiles, and the spot of a tile that a head is least sure of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inference.live.layout import MPP, STRIDE, TILE, Place
from inference.live.slide_features import SlideFeatures
from inference.masks import UNSWEPT
from inference.ridge import Head
from inference.sources import Pixels

# Every border between two layers is doubtful along a line. Doubt over this width is a patch of tissue.
DOUBT_WIDTH_UM = 52
CLEAR_OF_MARKS_UM = 30
CLEAR_OF_VISITS_UM = 150
SPOT_SPACING_UM = 16


@dataclass(frozen=True, order=True)
class Spot:
    doubt: float  # One less the lead of the best class, so 1 at a tie.
    x: float
    y: float
    rivals: tuple[int, int]  # The indexes of the two best classes.


class Field:
    def __init__(self, features: SlideFeatures, area: BaseGeometry) -> None:
        self.features = features
        self._area = area
        places = features.places_under(area, TILE)
        # In a fixed random order, so that any first few are a fair sample of the slide.
        self.tiles = [places[index] for index in np.random.default_rng(0).permutation(len(places))]
        self._inside = lru_cache(512)(self._find_inside)

    def tiles_around(self, box: Sequence[float]) -> list[Place]:
        """All tiles, outwards from the middle of a box: left, top, right and bottom, in slide pixels."""
        x, y = np.reshape(box, (2, 2)).mean(axis=0) / (self.features.scale * TILE) - 0.5
        return sorted(self.tiles, key=lambda tile: math.hypot(tile[0] - x, tile[1] - y))

    def tiles_in(self, box: Sequence[float]) -> list[Place]:
        (left, top), (right, bottom) = (np.reshape(box, (2, 2)) / (self.features.scale * TILE)).tolist()
        return [(x, y) for x, y in self.tiles_around(box) if left - 1 < x < right and top - 1 < y < bottom]

    def classes(self, tile: Place, head: Head) -> Pixels:
        """The likeliest class, counted from 1."""
        best = self.features.scores(tile, head).argmax(axis=0) + 1
        return np.where(self._inside(tile), best, UNSWEPT).astype(np.uint8)

    def box(self, tile: Place) -> shapely.Polygon:
        width, height = (float(each * TILE) for each in self.features.scale)
        return shapely.box(tile[0] * width, tile[1] * height, (tile[0] + 1) * width, (tile[1] + 1) * height)

    def most_doubtful(
        self, tile: Place, head: Head, marks: Sequence[BaseGeometry], visited: Sequence[shapely.Point]
    ) -> Spot | None:
        scores = self.features.scores(tile, head)
        ranked = np.sort(scores, axis=0)
        width = round(DOUBT_WIDTH_UM / MPP / STRIDE)
        lead = scipy.ndimage.uniform_filter(ranked[-1] - ranked[-2], width, mode="nearest")
        step = round(SPOT_SPACING_UM / MPP / STRIDE)
        rows, columns = np.array(np.nonzero(self._inside(tile)[::step, ::step])) * step
        x, y = self.features.centres(tile, TILE)
        mpp = min(self.features.source.mpp)
        for index in np.argsort(lead[rows, columns]):
            at = rows[index], columns[index]
            point = shapely.Point(x[at], y[at])
            if not (
                shapely.dwithin(marks, point, CLEAR_OF_MARKS_UM / mpp).any()
                or shapely.dwithin(visited, point, CLEAR_OF_VISITS_UM / mpp).any()
            ):
                second, first = np.argsort(scores[:, *at])[-2:].tolist()
                return Spot(1 - float(lead[at]), point.x, point.y, (first, second))
        return None

    def _find_inside(self, tile: Place) -> NDArray[np.bool_]:
        source = self.features.source
        x, y = self.features.centres(tile, TILE)
        return np.asarray(shapely.intersects_xy(self._area, x, y) & (x < source.width) & (y < source.height))
