"""Whether calls made with 80% confidence are right 80% of the time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MOST_GROUPS = 10
GROUP_SIZE = 10


@dataclass(frozen=True)
class Calibration:
    # Calls of like confidence: their mean confidence, the share that was right, and their number.
    groups: list[tuple[float, float, int]]
    error: float  # The mean gap between the two, also called the expected calibration error.


def calibration(confidence: ArrayLike, right: ArrayLike) -> Calibration:
    """The groups are of about equal size, since bands of equal width leave most of them nearly empty."""
    sure, hits = np.asarray(confidence, float), np.asarray(right, float)
    count = int(np.clip(len(sure) // GROUP_SIZE, 1, MOST_GROUPS))
    # By value and not by rank, or the order of equally confident calls would decide their group.
    band = np.searchsorted(np.quantile(sure, np.arange(1, count) / count), sure)
    members = [band == each for each in np.unique(band)]
    groups = [(float(sure[at].mean()), float(hits[at].mean()), int(at.sum())) for at in members]
    return Calibration(groups, sum(abs(said - was) * size for said, was, size in groups) / len(sure))
