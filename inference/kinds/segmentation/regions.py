"""A slide's marks, with their overlaps settled, as targets for a network."""

from collections.abc import Mapping, Sequence

import numpy as np
import shapely
from numpy.typing import NDArray

from annotations.overlaps import Mark
from inference.sources import Pixels, Source

UNKNOWN = 0


class MarkedSlide:
    def __init__(self, source: Source, regions: Sequence[Mark], weight: float = 1) -> None:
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
