"""Finds the top of the Laplace likelihood, and the joint Hessian there."""

import numpy as np

from studies.statistics.laplace import Design, Floats, Point

# The squared distance to the top, in standard errors, at which a fit has converged.
TOLERANCE = 1e-12
# Larger differences between groups than this, in log odds, only come from a likelihood without a top.
MAX_SD = 10.0
_DIFFERENCE = 1e-6


def maximise(design: Design, coefficients: Floats) -> tuple[Point, Floats | None]:
    """The best point, and the covariance of its parameters. Without a covariance, no top was found.

    BFGS climbs from a measured Hessian, and only a newly measured one can end the search. So a saddle,
    which every zero `sd` may be, is not taken for the top.
    """
    start = np.concatenate([coefficients, np.full(len(design.sizes), 0.8)])
    point = Point(design, start, np.zeros(design.total)).at_mode()
    for _ in range(12):
        sizes, directions = np.linalg.eigh(_information(point))
        covariance = directions / np.maximum(np.abs(sizes), 1e-6) @ directions.T
        if point.gradient @ covariance @ point.gradient < 10 * TOLERANCE:
            if sizes[0] > -1e-4:
                return point, covariance
            point = point.moved(0.1 * directions[:, 0]).at_mode()
        point = _climb(point, covariance)
        if np.abs(point.sds).max() > MAX_SD:
            break
    return point, None


def _information(point: Point) -> Floats:
    # The moves are so short that the first-order intercepts are the mode, to rounding.
    moves = _DIFFERENCE * np.eye(len(point.parameters))
    columns: Floats = np.array([point.gradient - point.moved(move).gradient for move in moves]) / _DIFFERENCE
    return (columns + columns.T) / 2


def _climb(point: Point, covariance: Floats) -> Point:
    for _ in range(25):
        step = covariance @ point.gradient
        if step @ point.gradient < TOLERANCE or np.abs(point.sds).max() > MAX_SD:
            break
        step /= max(1, 2 * np.abs(step).max())
        for _ in range(30):
            reached = point.moved(step).at_mode()
            # The allowance is the noise that the mode's own tolerance leaves.
            if reached.loglik > point.loglik - 1e-7:
                break
            step /= 2
        fall = point.gradient - reached.gradient
        if (bend := step @ fall) > 0:
            turn = np.eye(len(step)) - np.outer(step, fall) / bend
            covariance = turn @ covariance @ turn.T + np.outer(step, step) / bend
        else:
            covariance = 2 * covariance
        point = reached
    return point
