"""A live head fitted once on some slides, which says what it expects anywhere on any slide."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from inference.encoders import fetch_encoder
from inference.kinds.segmentation.regions import MarkedSlide
from inference.live.extracting import Extractor
from inference.live.layout import MPP, STRIDE, TILE, Place
from inference.live.learning import Learner, Sheet
from inference.live.slide_features import SlideFeatures
from inference.ridge import Head, probabilities_of
from inference.sources import Progress, Scores, Source
from workspace.errors import UserError

REMEMBERED_TILES = 1024


def fit_head(
    slides: Sequence[MarkedSlide],
    labels: Sequence[str],
    glass: str | None,
    extractor: Extractor,
    progress: Progress,
) -> Head:
    """Marks of other labels than these are passed over. `glass` is the id of the Background label."""
    learner = Learner({})
    for slide in slides:
        marks = [region for region in slide.regions if region.label in labels]
        learner.edit(Sheet(SlideFeatures(slide.source, extractor), slide.weight), dict(enumerate(marks)))
    squares = learner.waiting
    for done, _ in enumerate(learner.steps(), 1):
        progress(done / squares)
    if not learner.labels:
        raise UserError("The marks are too small to learn from. Paint a few wider strokes.")
    return learner.head(labels, glass)


class Teacher:
    def __init__(
        self,
        slides: Sequence[MarkedSlide],
        labels: Sequence[str],
        encoder: str,
        progress: Progress,
        glass: str | None = None,
    ) -> None:
        self._extractor = Extractor(fetch_encoder(encoder))
        self._head = fit_head(slides, labels, glass, self._extractor, progress)
        self._tile = lru_cache(REMEMBERED_TILES)(self._compute)

    def probabilities(self, source: Source, x: NDArray[np.float64], y: NDArray[np.float64]) -> Scores:
        """At these slide positions, with the labels along a new last axis."""
        scale_x, scale_y = source.downsample(MPP * STRIDE)
        (columns, across), (rows, down) = (
            np.divmod(np.floor(each).astype(int), TILE // STRIDE) for each in (x / scale_x, y / scale_y)
        )
        found = np.empty((*x.shape, len(self._head.bias)), np.float32)
        for column, row in set(zip(columns.ravel().tolist(), rows.ravel().tolist(), strict=True)):
            here = (columns == column) & (rows == row)
            found[here] = self._tile(source, (column, row))[down[here], across[here]]
        return found

    def _compute(self, source: Source, tile: Place) -> NDArray[np.float16]:
        scores = SlideFeatures(source, self._extractor).scores(tile, self._head)
        return probabilities_of(scores).transpose(1, 2, 0).astype(np.float16)
