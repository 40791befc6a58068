"""The Laplace likelihood of a logistic model with random intercepts, and its exact gradient.

The log odds are `X b + sum(sd[k] * u[k][level of the row in k])`, with standard normal `u`. The
parameters are `b` followed by `sd`. The likelihood is even in each `sd`, so none needs a bound.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Levels = NDArray[np.intp]


class Design:
    """What stays the same during a fit. The first grouping must be the one with the most levels.

    Its block of the intercepts' curvature is diagonal, so only the Schur complement over the other
    groupings is ever factorised: 32 x 32 for 32 readers and 180 cases.
    """

    def __init__(self, outcome: Floats, predictors: Floats, groupings: list[Levels]) -> None:
        self.sign = 2 * outcome - 1
        self.predictors = predictors
        self.sizes = [int(levels.max()) + 1 for levels in groupings]
        self.total, self.many = sum(self.sizes), self.sizes[0]
        self.few = self.total - self.many
        starts = np.cumsum([0, *self.sizes[:-1]])
        # For each grouping and row, the row's place among all intercepts.
        self.places = np.array(groupings) + starts[:, None]
        self.grouping_of = np.repeat(np.arange(len(groupings)), self.sizes)
        others = self.places[1:] - self.many
        # The cells that each row adds to, in the flattened cross block and in the small block.
        self.cross_cells = self.places[0] * self.few + others
        self.small_cells = others[:, None] * self.few + others

    def sum_by_level(self, values: Floats) -> Floats:
        return _add_up(self.places, values, self.total)


def _add_up(cells: Levels, values: Floats, size: int) -> Floats:
    """The last axis of `cells` runs over the rows, and each row's value goes to all of its cells."""
    total = np.zeros(size)
    for line in cells.reshape(-1, len(values)):
        total += np.bincount(line, values, size)
    return total


def log_chance(log_odds: Floats) -> float:
    return float((np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))).sum())


class Curvature:
    """Minus the second derivative of the joint density in `u`."""

    def __init__(self, design: Design, scales: Floats, weights: Floats) -> None:
        many, few = design.many, design.few
        self.design, self.first, others = design, scales[0], scales[many:]
        self.diagonal = 1 + self.first**2 * np.bincount(design.places[0], weights, many)
        self.root = np.sqrt(self.diagonal)
        # The cross block, divided by the root of the diagonal.
        self.cross = _add_up(design.cross_cells, weights, many * few).reshape(many, few)
        self.cross *= (self.first / self.root)[:, None]
        self.cross *= others
        small = _add_up(design.small_cells, weights, few * few).reshape(few, few) * np.outer(others, others)
        small -= self.cross.T @ self.cross
        small.flat[:: few + 1] += 1
        self.factor = scipy.linalg.cholesky(small.T, lower=True, overwrite_a=True, check_finite=False)

    def log_determinant(self) -> float:
        return float(np.log(self.diagonal).sum() + 2 * np.log(self.factor.diagonal()).sum())

    def solve(self, right: Floats) -> Floats:
        top, bottom = right[: self.design.many] / self.root, right[self.design.many :]
        if self.design.few:
            bottom = scipy.linalg.lapack.dpotrs(self.factor, bottom - top @ self.cross, lower=True)[0]
        return np.concatenate([(top - self.cross @ bottom) / self.root, bottom])

    def inverse_by_row(self) -> Floats:
        """For each pair of groupings and each row, the inverse's entry between the row's two intercepts."""
        design = self.design
        entries = np.empty((len(design.sizes), *design.places.shape))
        own = 1 / self.diagonal
        if design.few:
            half = scipy.linalg.lapack.dpotri(self.factor, lower=True)[0]
            small = half + half.T
            small.flat[:: design.few + 1] /= 2
            spread = self.cross @ small
            own = own * (1 + np.einsum("ij,ij->i", spread, self.cross))
            entries[0, 1:] = entries[1:, 0] = -spread.take(design.cross_cells) / self.root[design.places[0]]
            entries[1:, 1:] = small.take(design.small_cells)
        entries[0, 0] = own[design.places[0]]
        return entries


@dataclass
class Point:
    """The model at given parameters and intercepts."""

    design: Design
    parameters: Floats
    intercepts: Floats

    def __post_init__(self) -> None:
        design, fixed = self.design, self.design.predictors.shape[1]
        self.sds = self.parameters[fixed:]
        self.scales = self.sds[design.grouping_of]
        self.by_row = self.intercepts[design.places]
        # The log odds of what was observed.
        self.observed = design.sign * (design.predictors @ self.parameters[:fixed] + self.sds @ self.by_row)
        self.missed: Floats = scipy.special.expit(-self.observed)
        self.residuals = design.sign * self.missed
        self.weights = self.missed * (1 - self.missed)

    @cached_property
    def curvature(self) -> Curvature:
        return Curvature(self.design, self.scales, self.weights)

    @cached_property
    def level_residuals(self) -> Floats:
        return self.design.sum_by_level(self.residuals)

    @cached_property
    def density(self) -> float:
        return log_chance(self.observed) - float(self.intercepts @ self.intercepts) / 2

    @cached_property
    def loglik(self) -> float:
        return self.density - self.curvature.log_determinant() / 2

    def at_mode(self) -> "Point":
        """The same parameters with the likeliest intercepts, by Newton's method on a concave function."""
        point = self
        for _ in range(100):
            step = point.curvature.solve(point.scales * point.level_residuals - point.intercepts)
            longest = np.abs(step).max()
            if longest < 1e-9:
                break
            while True:
                moved = Point(self.design, self.parameters, point.intercepts + step)
                if np.abs(step).max() < 0.01 or moved.density >= point.density:
                    break
                step /= 2
            point = moved
        return point

    def moved(self, change: Floats) -> "Point":
        """At other parameters, with the intercepts where their mode goes to first order."""
        design, fixed = self.design, self.design.predictors.shape[1]
        shift = design.predictors @ change[:fixed] + change[fixed:] @ self.by_row
        pull = change[fixed:][design.grouping_of] * self.level_residuals
        drift = self.curvature.solve(pull - self.scales * design.sum_by_level(self.weights * shift))
        return Point(design, self.parameters + change, self.intercepts + drift)

    @cached_property
    def gradient(self) -> Floats:
        """Of `loglik`, at the mode. The determinant depends on the parameters through the mode too."""
        design = self.design
        reach = np.einsum("j,jkn->kn", self.sds, self.curvature.inverse_by_row())
        tilt = (self.sds @ reach) * self.weights * design.sign * (2 * self.missed - 1)
        adjoint = self.curvature.solve(self.scales * design.sum_by_level(tilt))[design.places]
        by_log_odds = self.residuals - (tilt - self.weights * (self.sds @ adjoint)) / 2
        by_sd = self.by_row @ by_log_odds - adjoint @ self.residuals / 2 - reach @ self.weights
        return np.concatenate([by_log_odds @ design.predictors, by_sd])
