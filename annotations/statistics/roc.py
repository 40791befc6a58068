"""ROC curves, their areas, and how sure an area is. A higher score speaks for the positive class."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from annotations.statistics.normal import Z_95, two_sided_p

# With fewer patients on either side, neither kind of interval covers the truth as often as it claims.
MIN_PATIENTS = 5
RESAMPLES = 1000


@dataclass(frozen=True)
class Area:
    auc: float
    low: float | None = None
    high: float | None = None
    # How the 95% interval was found, or else why there is none.
    remark: str = ""


class Ranking:
    """Items by their distinct scores, so that they are sorted once however often they are weighed."""

    def __init__(self, positive: ArrayLike, scores: ArrayLike) -> None:
        self.positive = np.asarray(positive, bool)
        levels, self.level = np.unique(np.asarray(scores, float), return_inverse=True)
        self._cells, self._size = 2 * self.level + self.positive, 2 * len(levels)

    def counts(self, weights: ArrayLike | None = None) -> NDArray[np.float64]:
        """A row of negatives and a row of positives, at each score from the lowest."""
        given = None if weights is None else np.asarray(weights, float)
        return np.bincount(self._cells, given, self._size).reshape(-1, 2).T.astype(float)

    def auc(self, weights: ArrayLike | None = None) -> float | None:
        negatives, positives = self.counts(weights)
        pairs = negatives.sum() * positives.sum()
        return float(positives @ (negatives.cumsum() - negatives / 2) / pairs) if pairs else None

    def curve(self) -> NDArray[np.float64]:
        """Rows of false and true positive rates, from (0, 0) to (1, 1)."""
        counts = np.pad(self.counts()[:, ::-1], [(0, 0), (1, 0)]).cumsum(1)
        return np.asarray((counts / counts[:, -1:]).T)

    def placements(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For negatives and positives, the share of the other class that it is ranked rightly with."""
        counts = self.counts()
        below = (counts.cumsum(1) - counts / 2) / counts.sum(1, keepdims=True)
        return 1 - below[1, self.level[~self.positive]], below[0, self.level[self.positive]]


def area_under_curve(ranking: Ranking, patients: Sequence[Hashable]) -> Area | None:
    """DeLong's interval where each patient has one item, else a bootstrap over patients.

    None unless both classes occur.
    """
    if (auc := ranking.auc()) is None:
        return None
    numbers: dict[Hashable, int] = {}
    owner = np.array([numbers.setdefault(each, len(numbers)) for each in patients])
    having, lacking = (len(np.unique(owner[side])) for side in (ranking.positive, ~ranking.positive))
    if min(having, lacking) < MIN_PATIENTS:
        return Area(
            auc,
            remark=f"Too few patients for an interval: {having} with the class and {lacking} with another, "
            f"where each needs {MIN_PATIENTS}.",
        )
    if len(numbers) == len(owner):
        reach = Z_95 * math.sqrt(delong_variance(*ranking.placements()))
        low, high, method = max(0.0, auc - reach), min(1.0, auc + reach), "DeLong"
    else:
        (low, high), method = _bootstrap(ranking, owner), "Bootstrap over patients"
    if high - low < 1e-9:
        return Area(auc, remark="No interval: these patients show no variation to estimate one from.")
    return Area(auc, low, high, method)


def delong_variance(negatives: NDArray[np.float64], positives: NDArray[np.float64]) -> float:
    return float(sum(side.var(ddof=1) / len(side) for side in (negatives, positives)))


def paired_delong(first: Ranking, second: Ranking) -> tuple[float, float] | None:
    """The z and p of the difference between two scorings of the same independent items."""
    negatives, positives = (a - b for a, b in zip(first.placements(), second.placements(), strict=True))
    if min(len(negatives), len(positives)) < 2 or not (variance := delong_variance(negatives, positives)):
        return None
    z = float(positives.mean()) / math.sqrt(variance)
    return z, two_sided_p(z)


def _bootstrap(ranking: Ranking, owner: NDArray[np.int64]) -> tuple[float, float]:
    random, patients = np.random.default_rng(0), int(owner.max()) + 1
    draws = (
        np.bincount(random.integers(0, patients, patients), minlength=patients) for _ in range(RESAMPLES)
    )
    areas = [auc for times in draws if (auc := ranking.auc(times[owner])) is not None]
    low, high = np.quantile(areas, [0.025, 0.975])
    return float(low), float(high)
