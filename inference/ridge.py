"""A linear classifier that is fitted from sums, so that examples come and go at a cost of their own size."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, special

Floats = NDArray[np.float32]

# Features are rounded to multiples of one over this. Every sum is then a whole number, which a float
# holds exactly, and taking examples out leaves no trace of them.
FINENESS = 256
PENALTY = 1.0
# Scores run from about 0 to 1. This turns a lead of one half into odds of about fifty to one.
SHARPNESS = 8


@dataclass(frozen=True)
class Head:
    labels: Sequence[str]
    weights: Floats  # Features by labels.
    bias: Floats


class Sums:
    """For each label, the products of its examples' features, with a constant 1 as the last feature."""

    def __init__(self) -> None:
        self._products: dict[str, NDArray[np.float64]] = {}

    @property
    def labels(self) -> set[str]:
        return set(self._products)

    def add(self, label: str, examples: Floats, weight: int = 1) -> None:
        """Examples are rows. The negative of a weight takes the same examples out again."""
        rows = np.column_stack([np.rint(examples * FINENESS), np.ones(len(examples))])
        products = self._products.pop(label, 0) + weight * (rows.T @ rows)
        if products[-1, -1]:
            self._products[label] = products

    def solve(self, labels: Sequence[str]) -> Head:
        """Ridge regression on standardised features. Each label weighs the same, however much is marked."""
        moments = [self._products[label] / self._products[label][-1, -1] for label in labels]
        pooled = np.mean(moments, axis=0)
        mean = pooled[-1, :-1]
        covariance = pooled[:-1, :-1] - np.outer(mean, mean)
        with_labels = np.column_stack([each[-1, :-1] - mean for each in moments]) / len(labels)
        variance = covariance.diagonal()
        # A feature that hardly varies among the marks may vary elsewhere, and must not be magnified.
        penalty = PENALTY * (variance + 0.1 * variance.mean() + 1)
        weights = linalg.solve(covariance + np.diag(penalty), with_labels, assume_a="pos")
        bias = 1 / len(labels) - mean @ weights
        return Head(list(labels), (weights * FINENESS).astype(np.float32), bias.astype(np.float32))


def probabilities_of(scores: Floats) -> Floats:
    """Along the last axis. They rank the labels and show doubt, and are not calibrated."""
    return np.asarray(special.softmax(scores * SHARPNESS, axis=-1), np.float32)
