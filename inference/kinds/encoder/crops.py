"""Random crops of tissue, read as they are needed."""

from collections.abc import Callable, Sequence

import numpy as np

from inference.painting import tissue_crops
from inference.sources import Pixels, Source

MPP = 0.5
# Opening a slide costs more than a crop does.
SLIDES_PER_BATCH = 16

# From a generator, a count and a side, to (count, side, side, 3) RGB.
Draw = Callable[[np.random.Generator, int, int], Pixels]


class TissueCrops:
    """Slides are drawn by weight and not by area, so that one excision does not drown many biopsies."""

    def __init__(self, sources: Sequence[Source], weights: Sequence[float]) -> None:
        self.sources, self.shares = sources, np.divide(weights, sum(weights))

    def draw(self, rng: np.random.Generator, count: int, side: int) -> Pixels:
        chosen = np.resize(rng.choice(len(self.sources), SLIDES_PER_BATCH, p=self.shares), count)
        return np.stack(
            [
                crop
                for index, times in zip(*np.unique(chosen, return_counts=True), strict=True)
                for crop in tissue_crops(self.sources[index], MPP, side, times, rng)
            ]
        )
