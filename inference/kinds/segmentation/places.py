"""Random points in areas that lie on many slides."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from inference.kinds.segmentation.regions import MarkedSlide, Positions


class Places:
    def __init__(self, areas: Iterable[tuple[MarkedSlide, BaseGeometry]]) -> None:
        self._areas = [(slide, geometry) for slide, geometry in areas if geometry.area]
        # By the root of the area: large marks come up more often, and small ones still count.
        self._odds = np.cumsum(
            [slide.weight * slide.square_microns(each) ** 0.5 for slide, each in self._areas]
        )

    def __bool__(self) -> bool:
        return bool(self._areas)

    def draw(self, rng: np.random.Generator) -> tuple[MarkedSlide, Positions]:
        """A slide, and x and y in its pixels."""
        slide, geometry = self._areas[int(np.searchsorted(self._odds, rng.uniform(0, self._odds[-1])))]
        bounds = geometry.bounds
        tries = rng.uniform(bounds[:2], bounds[2:], (512, 2))
        inside = tries[shapely.intersects_xy(geometry, tries)]
        return slide, np.asarray(inside[0] if len(inside) else geometry.representative_point().coords[0])


def marks_of(slides: Sequence[MarkedSlide], labels: Collection[str]) -> Places:
    return Places(
        (slide, each.geometry) for slide in slides for each in slide.regions if each.label in labels
    )
