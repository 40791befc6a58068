"""Labels for slices without the ROI, which may miss the worst part of the lesion."""

import numpy as np
import scipy
from numpy.typing import NDArray

from inference.kinds.diagnosis.calibration import best_temperature
from inference.sources import Scores


def soft_labels(means: Scores, classes: NDArray[np.intp], sure: NDArray[np.bool_], count: int) -> Scores:
    """For each training slice, from its mean features and its case's class. Every class needs a `sure` slice.

    Those keep their case's class. The others share theirs with the milder classes, by their similarity to
    the leading singular vector of each class's sure slices.
    """
    units = means / np.linalg.norm(means, axis=1, keepdims=True).clip(min=1e-12)
    vectors = np.stack([_leading(means[sure & (classes == each)]) for each in range(count)])
    similarity = units @ vectors.T
    # All similarities are near 1, so the sure slices decide how much a small difference means.
    similarity /= similarity.std(axis=1).mean().clip(min=1e-12)
    temperature = best_temperature(similarity[sure], classes[sure])
    allowed = np.arange(count) <= classes[:, None]
    shared = scipy.special.softmax(np.where(allowed, similarity / temperature, -np.inf), axis=1)
    return np.where(sure[:, None], np.eye(count)[classes], shared).astype(np.float32)


def _leading(rows: Scores) -> Scores:
    vector: Scores = np.linalg.svd(rows, full_matrices=False).Vh[0]
    return vector if (rows @ vector).sum() >= 0 else -vector
