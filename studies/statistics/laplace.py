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

    Its part of the intercepts' curvature is diagonal, so only the Schur complement over the other groupings
    is ever inverted. That falls apart again into a block for each set of cases with its own readers: five
    of 7 x 7 for 32 readers and 180 cases. Blocks are padded to one size with intercepts that no row has.
    """

    def __init__(self, outcome: Floats, predictors: Floats, groupings: list[Levels]) -> None:
        self.sign = 2 * outcome - 1
        self.predictors = predictors
        self.sizes = [int(levels.max()) + 1 for levels in groupings]
        levels = np.array(groupings) + np.cumsum([0, *self.sizes[:-1]])[:, None]
        first, others = np.split(_blocks(levels, self.sizes[0]), [self.sizes[0]])
        self.shape = blocks, many, few = _padded_shape(first, others)
        self.split, self.total = blocks * many, blocks * (many + few)
        within = _ranks(others)
        place = np.concatenate([first * many + _ranks(first), self.split + others * few + within])
        self.grouping_of = np.zeros(self.total, np.intp)
        self.grouping_of[place] = np.repeat(np.arange(len(groupings)), self.sizes)
        # For each grouping and row, the row's place among all intercepts.
        self.places = place[levels]
        # The cells that each row adds to, in the flattened cross blocks and small blocks.
        columns = within[levels[1:] - self.sizes[0]]
        self.cross_cells = self.places[0] * few + columns
        self.small_cells = (self.places[1:, None] - self.split) * few + columns

    def sum_by_level(self, values: Floats) -> Floats:
        return _add_up(self.places, values, self.total)


def _blocks(levels: Levels, many: int) -> Levels:
    """For each level its block, such that no row joins two blocks."""
    count = int(levels.max()) + 1
    ends = (np.tile(levels[0], len(levels)), levels.ravel())
    links = scipy.sparse.coo_array((np.ones(levels.size), ends), shape=(count, count))
    blocks: Levels = scipy.sparse.csgraph.connected_components(links, directed=False)[1].astype(np.intp)
    number, tall, wide = _padded_shape(blocks[:many], blocks[many:])
    # Padding very unequal blocks would cost more than it saves.
    return blocks if number * (tall + wide) * wide < count * (count - many) else np.zeros_like(blocks)


def _padded_shape(first: Levels, others: Levels) -> tuple[int, int, int]:
    return int(first.max()) + 1, int(np.bincount(first).max()), int(np.bincount(others).max(initial=0))


def _ranks(blocks: Levels) -> Levels:
    """Each level's place within its block."""
    sizes = np.bincount(blocks)
    ranks: Levels = blocks.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[blocks]
    return ranks


def _add_up(cells: Levels, values: Floats, size: int) -> Floats:
    """The last axis of `cells` runs over the rows, and each row's value goes to all of its cells."""
    total = np.zeros(size)
    for line in cells.reshape(-1, len(values)):
        total += np.bincount(line, values, size)
    return total


class Curvature:
    """Minus the second derivative of the joint density in `u`."""

    def __init__(self, design: Design, scales: Floats, weights: Floats) -> None:
        self.design, (blocks, many, few) = design, design.shape
        first, others = scales[0], scales[design.split :].reshape(blocks, 1, few)
        self.diagonal = 1 + first**2 * np.bincount(design.places[0], weights, design.split)
        self.root = np.sqrt(self.diagonal)
        # The cross blocks, divided by the root of the diagonal.
        self.cross = _add_up(design.cross_cells, weights, design.split * few).reshape(design.shape)
        self.cross *= (first / self.root).reshape(blocks, many, 1)
        self.cross *= others
        small = _add_up(design.small_cells, weights, blocks * few * few).reshape(blocks, few, few)
        self.small = np.eye(few) + small * others * others.mT - self.cross.mT @ self.cross
        # No eigenvalue is below 1, so the plain inverse is accurate.
        self.inverse = np.linalg.inv(self.small)

    def log_determinant(self) -> float:
        return float(np.log(self.diagonal).sum() + np.linalg.slogdet(self.small)[1].sum())

    def solve(self, right: Floats) -> Floats:
        blocks, many, few = self.design.shape
        top = (right[: self.design.split] / self.root).reshape(blocks, many, 1)
        bottom = self.inverse @ (right[self.design.split :].reshape(blocks, few, 1) - self.cross.mT @ top)
        return np.concatenate([(top - self.cross @ bottom).ravel() / self.root, bottom.ravel()])

    def inverse_by_row(self) -> Floats:
        """For each pair of groupings and each row, the inverse's entry between the row's two intercepts."""
        design, spread = self.design, self.cross @ self.inverse
        entries = np.empty((len(design.sizes), *design.places.shape))
        own = (1 + np.einsum("bij,bij->bi", spread, self.cross).ravel()) / self.diagonal
        entries[0, 0] = own[design.places[0]]
        entries[0, 1:] = entries[1:, 0] = -spread.take(design.cross_cells) / self.root[design.places[0]]
        entries[1:, 1:] = self.inverse.take(design.small_cells)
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
        log_chances = np.minimum(self.observed, 0) - np.log1p(np.exp(-np.abs(self.observed)))
        return float(log_chances.sum() - self.intercepts @ self.intercepts / 2)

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
