"""What validation cases decide: how sure the probabilities are, and when a case is uncertain."""

import math
from collections.abc import Sequence

import numpy as np
import scipy
from numpy.typing import NDArray

from inference.sources import Scores

TEMPERATURES = np.geomspace(0.05, 50, 121)
# The calls that are not close should be right this often.
WANTED_ACCURACY = 0.9
# Bounds of the lead under which a call is close, whatever a few validation cases suggest.
LEAST_MARGIN, MOST_MARGIN = 0.2, 0.8
# The share of ordinary cases that may be flagged as unlike the training data.
FALSE_ALARMS = 0.05


def best_temperature(logits: Scores, classes: NDArray[np.intp]) -> float:
    """The divisor that makes the classes likeliest.

    Targets are smoothed by the rule of succession, or a few cases that are all right would give certainty.
    """
    cases, count = logits.shape
    targets = (np.eye(count)[classes] * cases + 1 / count) / (cases + 1)
    fits = [(targets * scipy.special.log_softmax(logits / each, axis=1)).sum() for each in TEMPERATURES]
    return float(TEMPERATURES[np.argmax(fits)])


def margins(probabilities: Scores) -> Scores:
    """The lead of the likeliest class over the next, along the last axis."""
    ordered = np.sort(probabilities, axis=-1)
    return np.asarray(ordered[..., -1] - ordered[..., -2])


def close_margin(probabilities: Scores, classes: NDArray[np.intp]) -> float:
    """The smallest lead from which calls are right often enough."""
    leads, right = margins(probabilities), probabilities.argmax(axis=1) == classes
    for margin in np.linspace(LEAST_MARGIN, MOST_MARGIN, 13):
        if (clear := leads >= margin).any() and right[clear].mean() >= WANTED_ACCURACY:
            return float(margin)
    return MOST_MARGIN


def strangeness(features: Scores, typical: Scores) -> float:
    """A slide's distance from the training slides, in their standard deviations. `typical` has both rows."""
    return float(np.sqrt(np.mean(np.square((features - typical[0]) / typical[1]))))


def strange_limit(validation: Sequence[float], training: Sequence[float]) -> float:
    """The conformal quantile. Under 19 validation slides have none, so the farthest slide of all is taken."""
    rank = math.ceil((len(validation) + 1) * (1 - FALSE_ALARMS))
    return sorted(validation)[rank - 1] if rank <= len(validation) else max([*validation, *training])
