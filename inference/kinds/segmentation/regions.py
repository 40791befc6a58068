"""Turns overlapping marks into regions that each have one class."""

from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inference.sources import Pixels, Source

UNKNOWN = 0


@dataclass(frozen=True)
class Region:
    label: str
    geometry: BaseGeometry  # In slide pixels.


def settle_overlaps(marks: Sequence[Region], ancestors: Mapping[str, AbstractSet[str]]) -> list[Region]:
    """Paint marks in drawing order. A later mark wins, except that a layer never covers its own nests."""
    geometries = [mark.geometry for mark in marks]
    tree = shapely.STRtree(geometries)
    for later, mark in enumerate(marks):
        for earlier in tree.query(mark.geometry, "intersects"):
            if earlier >= later:
                continue
            if mark.label in ancestors.get(marks[earlier].label, ()):
                geometries[later] = geometries[later].difference(geometries[earlier])
            else:
                geometries[earlier] = geometries[earlier].difference(mark.geometry)
    # Differences leave slivers of rounding error, which must not count as a marked label.
    return [Region(mark.label, left) for mark, left in zip(marks, geometries, strict=True) if left.area >= 1]


class MarkedSlide:
    def __init__(self, source: Source, regions: Sequence[Region], weight: float = 1) -> None:
        self.source = source
        self.regions = regions
        self.weight = weight  # How often its marks are drawn for training, against other slides'.
        self._tree = shapely.STRtree([region.geometry for region in regions])

    def values_at(self, x: NDArray[np.float64], y: NDArray[np.float64], values: Mapping[str, int]) -> Pixels:
        """The value of the label at each slide position, and UNKNOWN where nothing is marked."""
        found = np.full(x.shape, UNKNOWN, np.uint8)
        for index in self._tree.query(shapely.box(x.min(), y.min(), x.max(), y.max())):
            region = self.regions[index]
            left, top, right, bottom = region.geometry.bounds
            near = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
            near[near] = shapely.intersects_xy(region.geometry, x[near], y[near])
            found[near] = values[region.label]
        return found


def label_values(labels: Sequence[str]) -> dict[str, int]:
    """A label's value in targets and masks. They start at 1, as 0 is unknown or unswept."""
    return {label: value for value, label in enumerate(labels, 1)}
