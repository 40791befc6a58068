"""A linear classifier that is fitted from sums, so that examples come and go at a cost of their own size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from inference.sources import Scores

# Features are rounded to multiples of one over this. Every sum is then a whole number, which a float
# holds exactly, and taking examples out leaves no trace of them.
FINENESS = 64
PENALTY = 1.0
# Scores run from about 0 to 1. This turns a lead of one half into odds of about fifty to one.
SHARPNESS = 8


@dataclass(frozen=True)
class Head:
    weights: Scores  # Features by classes.
    bias: Scores


class Sums:
    """For each label, the products of its examples' features, with a constant 1 as the last feature."""

    def __init__(self) -> None:
        self._products: dict[str, NDArray[np.float64]] = {}

    @property
    def labels(self) -> set[str]:
        return set(self._products)

    def add(self, label: str, examples: NDArray[np.floating], weights: NDArray[np.int64]) -> None:
        """Examples are rows. Negative weights take the same examples out again."""
        if not (used := weights != 0).any():
            return
        rows = np.column_stack([np.rint(examples[used].astype(float) * FINENESS), np.ones(used.sum())])
        products = (rows.T * weights[used]) @ rows
        products += self._products.pop(label, 0)
        if products[-1, -1]:
            self._products[label] = products

    def solve(self, classes: Sequence[Sequence[str]]) -> Head:
        """Ridge regression on standardised features, for classes that each pool some labels.

        Every class weighs the same, however much of it is marked. One whose first label has no examples
        never wins.
        """
        known = np.array([labels[0] in self._products for labels in classes])
        totals = [
            np.sum([self._products[label] for label in labels if label in self._products], axis=0)
            for labels in classes
            if labels[0] in self._products
        ]
        moments = [total / total[-1, -1] for total in totals]
        pooled = np.mean(moments, axis=0)
        mean = pooled[-1, :-1]
        covariance = pooled[:-1, :-1] - np.outer(mean, mean)
        with_classes = np.zeros((len(mean), len(classes)))
        with_classes[:, known] = np.column_stack([each[-1, :-1] - mean for each in moments]) / len(moments)
        variance = covariance.diagonal()
        # A feature that hardly varies among the marks may vary elsewhere, and must not be magnified.
        penalty = PENALTY * (variance + 0.1 * variance.mean() + 1e-6)
        weights = np.linalg.solve(covariance + np.diag(penalty), with_classes)
        bias = np.where(known, 1 / len(moments) - mean @ weights, -1)
        return Head(np.ascontiguousarray(weights * FINENESS, np.float32), bias.astype(np.float32))


def probabilities_of(scores: Scores) -> Scores:
    """Along the first axis. They rank the classes and show doubt, and are not calibrated."""
    return np.asarray(scipy.special.softmax(scores * SHARPNESS, axis=0), np.float32)
