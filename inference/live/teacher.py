"""A live head fitted on some slides, which says what it expects anywhere on any slide."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray

from inference.encoders import fetch_encoder
from inference.kinds.segmentation.regions import MarkedSlide
from inference.live.extracting import HALO, MPP, STRIDE, TILE, WINDOW, Extractor
from inference.ridge import Floats, Sums, probabilities_of
from inference.sources import Progress, Source


class Teacher:
    def __init__(
        self, slides: Sequence[MarkedSlide], labels: Sequence[str], encoder: str, progress: Progress
    ) -> None:
        """Each of `labels` must be marked. Marks of other labels are passed over."""
        self._extractor, sums = Extractor(fetch_encoder(encoder)), Sums()
        for index, slide in enumerate(slides):
            for region in slide.regions:
                if region.label in labels:
                    left, top, right, bottom = region.geometry.bounds
                    tries = np.random.default_rng(0).uniform((left, top), (right, bottom), (64, 2))
                    inside = tries[shapely.intersects_xy(region.geometry, tries)]
                    points = np.vstack([inside, region.geometry.representative_point().coords])
                    points /= slide.source.downsample(MPP)
                    for tile in np.unique(points // TILE, axis=0):
                        here = points[(points // TILE == tile).all(axis=1)] - tile * TILE + HALO
                        sums.add(region.label, self._extractor.at(self._features(slide.source, *tile), here))
            progress((index + 1) / len(slides))
        self._head = sums.solve(labels)
        self._tile = lru_cache(4096)(self._compute)

    def probabilities(self, source: Source, x: NDArray[np.float64], y: NDArray[np.float64]) -> Floats:
        """At these slide positions, with the labels along a new last axis."""
        scale_x, scale_y = source.downsample(MPP * STRIDE)
        (columns, across), (rows, down) = (
            np.divmod(np.floor(each).astype(int), TILE // STRIDE) for each in (x / scale_x, y / scale_y)
        )
        found = np.empty((*x.shape, len(self._head.labels)), np.float32)
        for column, row in set(zip(columns.ravel().tolist(), rows.ravel().tolist(), strict=True)):
            here = (columns == column) & (rows == row)
            found[here] = self._tile(source, column, row)[down[here], across[here]]
        return found

    def _features(self, source: Source, column: int, row: int) -> NDArray[np.float16]:
        scale = source.downsample(MPP)
        with source.open() as reader:
            x, y = (column * TILE - HALO) * scale[0], (row * TILE - HALO) * scale[1]
            return self._extractor.features(reader.read(x, y, WINDOW, WINDOW, scale))

    def _compute(self, source: Source, column: int, row: int) -> Floats:
        return probabilities_of(self._extractor.scores(self._features(source, column, row), self._head))
