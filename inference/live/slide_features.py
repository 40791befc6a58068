"""A slide's tiles to predict and squares to learn from, computed when they are first needed."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inference.features import Features, FeatureStore
from inference.live.layout import CELL, HALO, MPP, PATCH, SQUARE, STRIDE, TILE, WINDOW, Place
from inference.ridge import Head
from inference.sources import Pixels, Scores, Source

if TYPE_CHECKING:
    from inference.live.extracting import Extractor


class SlideFeatures:
    def __init__(
        self, source: Source, extractor: "Extractor", store: FeatureStore | None = None, name: str = ""
    ) -> None:
        """With a store, the features are kept in it under the slide's `name`."""
        self.source = source
        self.scale = np.array(source.downsample(MPP))
        self._extractor, self._store, self._name = extractor, store, name

    def is_ready(self, tile: Place) -> bool:
        return self._store is not None and self._store.has(self._name, self._key("tile", tile))

    def window(self, tile: Place) -> Features:
        return self._kept("tile", tile, lambda: self._extractor.window(self._read(tile, TILE, WINDOW)))

    def scores(self, tile: Place, head: Head) -> Scores:
        """Labels by rows by columns."""
        inside = slice(HALO // STRIDE, -HALO // STRIDE)
        return self._extractor.scores(self.window(tile), head)[:, inside, inside]

    def square(self, place: Place) -> Features:
        """A row for each cell as it is, and a row for each cell after `cut_away`, in another stain."""

        def compute() -> Features:
            patch = self._read(place, SQUARE, PATCH)
            other = np.where(_beyond_cut(place, PATCH, 1)[..., None], self._glass, patch)
            return self._extractor.square(patch, other, np.random.default_rng([*place, 1]))

        return self._kept("square", place, compute)

    def centres(self, place: Place, side: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Slide x and y of the overlay's pixels in a tile or a square."""
        steps = np.arange(STRIDE / 2, side, STRIDE)
        x, y = np.meshgrid(
            (place[0] * side + steps) * self.scale[0], (place[1] * side + steps) * self.scale[1]
        )
        return x, y

    def places_under(self, area: BaseGeometry, side: int) -> list[Place]:
        """The tiles or squares of the slide that an area reaches."""
        if area.is_empty:
            return []
        size = self.scale * side
        corners = np.clip(np.reshape(area.bounds, (2, 2)), 0, (self.source.width - 1, self.source.height - 1))
        (left, top), (right, bottom) = (corners // size).astype(int)
        places = np.mgrid[left : right + 1, top : bottom + 1].reshape(2, -1).T
        shapely.prepare(area)
        reached = shapely.intersects(area, shapely.box(*(places * size).T, *((places + 1) * size).T))
        return [(column, row) for column, row in places[reached].tolist()]

    @cached_property
    def _glass(self) -> Pixels:
        """What the reader gives outside the slide."""
        return self._read((-TILE, 0), 1, 1)

    def _read(self, place: Place, side: int, with_context: int) -> Pixels:
        x, y = ((np.array(place) * side - (with_context - side) / 2) * self.scale).tolist()
        with self.source.open() as reader:
            return reader.read(x, y, with_context, with_context, self.source.downsample(MPP))

    def _key(self, kind: str, place: Place) -> str:
        return f"live {self._extractor.name} {self.source.mpp} {kind} {place[0]} {place[1]}"

    def _kept(self, kind: str, place: Place, compute: Callable[[], Features]) -> Features:
        return self._store.get(self._name, self._key(kind, place), compute) if self._store else compute()


def cut_away(square: Place) -> NDArray[np.bool_]:
    """The cells that are glass in a square's second copy.

    People paint well inside a layer. Without an edge to learn from, thin keratin spreads over the glass.
    """
    return _beyond_cut(square, SQUARE, CELL).ravel()


def _beyond_cut(square: Place, side: int, step: int) -> NDArray[np.bool_]:
    rng = np.random.default_rng(square)
    angle, distance = rng.uniform(0, 2 * np.pi), rng.uniform(0, SQUARE / 2)
    offsets = np.arange(step / 2, side, step) - side / 2
    return np.asarray(offsets * np.cos(angle) + offsets[:, None] * np.sin(angle) > distance)
