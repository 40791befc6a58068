"""Shares and kappas over readings, with intervals that allow for shared readers and shared cases.

Readings are not independent, so the usual intervals are far too narrow. These use the two-way
cluster-robust variance, and Student's t on the smaller number of clusters.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from annotations.statistics.confusion import confusion_matrix
from annotations.statistics.kappa import Weights, expand_kappa
from studies.statistics.glmm import ENOUGH_LEVELS
from studies.statistics.laplace import Floats

# More than any list of diagnoses holds. Such a column is free text, and its matrix would not fit in memory.
MAX_CLASSES = 1000


class Pair(NamedTuple):
    """Two diagnoses of a case, such as its reference and a reader's."""

    reader: str
    case: str
    first: str
    second: str


class Estimate(NamedTuple):
    value: float
    # None with too few readers or cases, or with no variation.
    low: float | None = None
    high: float | None = None


def agreement(pairs: Sequence[Pair]) -> Estimate | None:
    return share_of(pairs, [pair.first == pair.second for pair in pairs])


def share_of(pairs: Sequence[Pair], counted: Sequence[bool]) -> Estimate | None:
    """Its interval is made on the log odds, and so stays within 0 and 1."""
    if not pairs:
        return None
    share = sum(counted) / len(pairs)
    if not (reach := _reach(np.array(counted) - share, pairs)):
        return Estimate(share)
    limits = scipy.special.logit(share) + np.array([-reach, reach]) / (share * (1 - share))
    return Estimate(share, *scipy.special.expit(limits).tolist())


def kappa(
    pairs: Sequence[Pair], order: Sequence[str] = (), weights: Weights | None = None
) -> Estimate | None:
    """With an order, every diagnosis must be in it."""
    classes = order or sorted({name for pair in pairs for name in (pair.first, pair.second)})
    if len(classes) > MAX_CLASSES:
        return None
    first, second = [pair.first for pair in pairs], [pair.second for pair in pairs]
    if not (found := expand_kappa(confusion_matrix(first, second, classes), weights)):
        return None
    place = {name: index for index, name in enumerate(classes)}
    reach = _reach(found.influence[[place[name] for name in first], [place[name] for name in second]], pairs)
    if not reach:
        return Estimate(found.kappa)
    return Estimate(found.kappa, max(-1.0, found.kappa - reach), min(1.0, found.kappa + reach))


def _reach(influence: Floats, pairs: Sequence[Pair]) -> float | None:
    """Half the width of the 95% interval of an estimate on which the pairs have these influences."""
    reader, case = _numbered([pair.reader for pair in pairs]), _numbered([pair.case for pair in pairs])
    clusters = min(max(reader), max(case)) + 1
    if clusters < ENOUGH_LEVELS:
        return None
    by_reader, by_case, by_both = (
        float(np.bincount(each, influence).var(ddof=1)) * (max(each) + 1)
        for each in (reader, case, _numbered(list(zip(reader, case, strict=True))))
    )
    # The difference can come out too small, or even negative, by chance.
    error = math.sqrt(max(by_reader + by_case - by_both, by_reader, by_case)) / len(pairs)
    return float(scipy.special.stdtrit(clusters - 1, 0.975)) * error if error > 1e-9 else None


def _numbered(labels: Sequence[object]) -> list[int]:
    numbers: dict[object, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]
