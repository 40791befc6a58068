"""Confusion matrices, and the scores that follow from one."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


def confusion_matrix(
    reference: Iterable[Hashable], given: Iterable[Hashable], classes: Sequence[Hashable]
) -> NDArray[np.int64]:
    """Counts, with a row for each reference class and a column for each given one, in `classes`' order."""
    place = {name: index for index, name in enumerate(classes)}
    size = len(classes)
    cells = [place[row] * size + place[column] for row, column in zip(reference, given, strict=True)]
    return np.bincount(np.array(cells, np.int64), minlength=size * size).reshape(size, size)


@dataclass(frozen=True)
class Scores:
    """A share of nothing is None. Accuracy is also the micro-averaged sensitivity and F-score."""

    accuracy: float | None
    micro_specificity: float | None
    sensitivity: list[float | None]
    specificity: list[float | None]
    f_score: list[float | None]

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean sensitivity of the classes that occur."""
        known = [each for each in self.sensitivity if each is not None]
        return _share(sum(known), len(known))


def scores(matrix: ArrayLike) -> Scores:
    counts = np.asarray(matrix)
    hits, positives = counts.diagonal(), counts.sum(1)
    negatives = counts.sum() - positives
    true_negatives = negatives - (counts.sum(0) - hits)
    return Scores(
        accuracy=_share(hits.sum(), counts.sum()),
        micro_specificity=_share(true_negatives.sum(), negatives.sum()),
        sensitivity=list(map(_share, hits, positives)),
        specificity=list(map(_share, true_negatives, negatives)),
        f_score=list(map(_share, 2 * hits, positives + counts.sum(0))),
    )


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
