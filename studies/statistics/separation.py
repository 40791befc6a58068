"""Separation: predictors that tell the outcomes apart perfectly, so that an odds ratio is infinite."""

import numpy as np
import scipy

from studies.statistics.laplace import Floats


def plain_logistic(outcome: Floats, predictors: Floats) -> Floats | None:
    """The fit without random intercepts, or None. A fit that settles proves that there is no separation."""
    coefficients, sign = np.zeros(predictors.shape[1]), 2 * outcome - 1
    for _ in range(20):
        missed = scipy.special.expit(-sign * (predictors @ coefficients))
        information = predictors.T * (missed * (1 - missed)) @ predictors
        try:
            step = np.linalg.solve(information, sign * missed @ predictors)
        except np.linalg.LinAlgError:
            return None
        coefficients += step
        if np.abs(step).max() < 1e-6:
            return coefficients
    return None


def separating_columns(outcome: Floats, predictors: Floats) -> list[int]:
    """Columns that separate the outcomes, with none to spare, or an empty list. Column 0 is the intercept."""
    signed = predictors * (2 * outcome - 1)[:, None]

    def separate(columns: list[int]) -> bool:
        # Is there a direction that lowers the likelihood of no row, and raises that of some?
        rows = signed[:, [0, *columns]]
        best = scipy.optimize.linprog(-rows.sum(0), A_ub=-rows, b_ub=np.zeros(len(rows)), bounds=(-1, 1))
        return bool(best.success and best.fun < -1e-4)

    needed = list(range(1, predictors.shape[1]))
    if not separate(needed):
        return []
    for column in reversed(needed.copy()):
        if separate(rest := [each for each in needed if each != column]):
            needed = rest
    return needed
