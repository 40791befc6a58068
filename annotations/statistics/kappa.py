"""Agreement beyond chance. scikit-learn has neither Fleiss' kappa nor standard errors."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotations.statistics.normal import Z_95, two_sided_p

Weights = Literal["linear", "quadratic"]


@dataclass(frozen=True)
class Kappa:
    kappa: float
    # The large-sample 95% interval, which takes the rated items as independent.
    low: float | None
    high: float | None
    # The test against no agreement beyond chance.
    z: float | None
    p: float | None


class Expansion(NamedTuple):
    kappa: float
    # For each cell, how far one more pair in it would move kappa, times the number of pairs.
    influence: NDArray[np.float64]
    null_variance: float


def cohen_kappa(matrix: ArrayLike, weights: Weights | None = None) -> Kappa | None:
    """From a confusion matrix. None where kappa has no value: no ratings, or one class throughout.

    Weights need ordered classes, and a row and column for every step of the scale, used or not.
    """
    counts = np.asarray(matrix, float)
    if not (found := expand_kappa(counts, weights)):
        return None
    variance = (counts * found.influence**2).sum() / counts.sum() ** 2
    return _with_errors(found.kappa, variance, found.null_variance)


def expand_kappa(matrix: ArrayLike, weights: Weights | None = None) -> Expansion | None:
    """Cohen's kappa to first order, which gives the variances of Fleiss, Cohen and Everitt."""
    counts = np.asarray(matrix, float)
    total = counts.sum()
    if not total or len(counts) < 2:
        return None
    steps = np.arange(len(counts))
    apart = np.abs(steps[:, None] - steps) / steps[-1]
    credit = 1 - {None: np.sign(apart), "linear": apart, "quadratic": apart**2}[weights]
    shares = counts / total
    rows, columns = shares.sum(1), shares.sum(0)
    by_chance = np.outer(rows, columns)
    chance = (credit * by_chance).sum()
    if math.isclose(chance, 1):
        return None
    kappa = ((credit * shares).sum() - chance) / (1 - chance)
    margins = (credit @ columns)[:, None] + rows @ credit
    influence = (credit - margins * (1 - kappa) - kappa + chance * (1 - kappa)) / (1 - chance)
    null_variance = ((by_chance * (credit - margins) ** 2).sum() - chance**2) / (total * (1 - chance) ** 2)
    return Expansion(float(kappa), influence, null_variance)


def fleiss_kappa(votes: ArrayLike) -> Kappa | None:
    """From a row for each item that counts its ratings in each class.

    Items may have different numbers of ratings, and those with fewer than two are left out. The test
    against chance is known only for equal numbers.
    """
    counts = np.asarray(votes, float)
    counts = counts[counts.sum(-1) > 1] if counts.size else counts
    if len(counts) < 2:
        return None
    items, raters = len(counts), counts.sum(1)
    shares = counts / raters[:, None]
    overall = shares.mean(0)
    chance = overall @ overall
    if math.isclose(chance, 1):
        return None
    by_item = ((shares * (counts - 1)).sum(1) / (raters - 1) - chance) / (1 - chance)
    kappa = by_item.mean()
    # Each item's influence on kappa, through both observed and chance agreement.
    influence = by_item - 2 * (1 - kappa) * (shares @ overall - chance) / (1 - chance)
    null_variance = 0.0
    if np.ptp(raters) == 0:
        skew = (overall * (1 - overall) * (1 - 2 * overall)).sum() / (1 - chance) ** 2
        null_variance = 2 * (1 - skew) / (items * raters[0] * (raters[0] - 1))
    return _with_errors(kappa, influence.var(ddof=1) / items, null_variance)


def _with_errors(kappa: float, variance: float, null_variance: float) -> Kappa:
    """A variance of zero, as with perfect agreement, is a failure of the formula and not certainty."""
    kappa = float(kappa)
    low = high = z = p = None
    if variance > 1e-12:
        reach = Z_95 * math.sqrt(variance)
        low, high = max(-1.0, kappa - reach), min(1.0, kappa + reach)
    if null_variance > 1e-12:
        z = kappa / math.sqrt(null_variance)
        p = two_sided_p(z)
    return Kappa(kappa, low, high, z, p)
