"""A slide's marks, with their overlaps settled, as targets for a network."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from annotations.agreement import polygons_of
from annotations.overlaps import Ancestors, Mark
from inference.sources import Pixels, Source

Positions = NDArray[np.float64]

UNKNOWN = 0
NOWHERE = shapely.MultiPolygon()
# Whoever paints a stroke sees what is under it. A larger mark outlines a layer, nests and all.
COARSE_UM2 = 20_000


@dataclass(frozen=True, eq=False)
class MarkedSlide:
    source: Source
    regions: Sequence[Mark]
    weight: float = 1  # How often its marks are drawn for training, against other slides'.
    ancestors: Ancestors = field(default_factory=dict)
    # For a label with a parent, the area in which all of it is marked.
    complete: Mapping[str, BaseGeometry] = field(default_factory=dict)
    # Its case is melanocytic and not invasive. Only a fit may ask, and never a prediction.
    nevus_nests_only: bool = False

    def values_at(self, x: Positions, y: Positions, values: Mapping[str, int]) -> Pixels:
        """The value of the label at each slide position, and UNKNOWN where nothing is marked."""
        found = np.full(x.shape, UNKNOWN, np.uint8)
        for index in self._tree.query(shapely.box(x.min(), y.min(), x.max(), y.max())):
            region = self.regions[index]
            left, top, right, bottom = region.geometry.bounds
            near = (x >= left) & (x <= right) & (y >= top) & (y <= bottom)
            near[near] = shapely.intersects_xy(region.geometry, x[near], y[near])
            found[near] = values[region.label]
        return found

    def coarse_at(self, x: Positions, y: Positions) -> NDArray[np.bool_]:
        return self._coarse.values_at(x, y, {"": 1}) > 0

    def is_coarse(self, piece: BaseGeometry) -> bool:
        return self.square_microns(piece) > COARSE_UM2

    def square_microns(self, geometry: BaseGeometry) -> float:
        return geometry.area * math.prod(self.source.mpp)

    def complete_for(self, labels: Iterable[str]) -> BaseGeometry:
        """Where all of every one of these labels is marked."""
        return shapely.intersection_all([self.complete.get(label, NOWHERE) for label in labels])

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree([region.geometry for region in self.regions])

    @cached_property
    def _coarse(self) -> "MarkedSlide":
        pieces = (piece for region in self.regions for piece in polygons_of(region.geometry))
        return replace(self, regions=[Mark("", piece) for piece in pieces if self.is_coarse(piece)])


def marked_labels(slides: Iterable[MarkedSlide]) -> list[str]:
    """In the order of their first marks, so that a fit does not depend on their ids."""
    return list(dict.fromkeys(region.label for slide in slides for region in slide.regions))


def label_values(labels: Sequence[str]) -> dict[str, int]:
    """A label's value in targets and masks. They start at 1, as 0 is unknown or unswept."""
    return {label: value for value, label in enumerate(labels, 1)}
