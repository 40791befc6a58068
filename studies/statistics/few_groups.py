"""Wald intervals take the variation between readers as known. With 32 readers they are too narrow."""

import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from studies.statistics.glmm import Effect, Fit


def allowing_for_few_groups(
    fit: Fit, fixed: Mapping[str, ArrayLike], random: Mapping[str, ArrayLike]
) -> dict[str, Effect]:
    """The predictors' effects, with wider standard errors and Satterthwaite's degrees of freedom.

    A predictor that varies only between G readers, in a model with p such terms, gets G / (G - p) times its
    variance and G - p degrees of freedom, as is exact in a balanced linear model. Any other gets that in
    proportion to the share of its variance that lies between readers. Cases count in the same way.
    """
    columns = np.array([*fixed.values()], float)
    columns -= columns.mean(axis=1, keepdims=True)
    widening, inverse_df = np.ones(len(fixed)), np.zeros(len(fixed))
    for labels in random.values():
        _, level, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        shares = np.array([(np.bincount(level, x) ** 2 / sizes).sum() / (x @ x) for x in columns])
        spent = 1 + shares.sum()
        left = max(1, len(sizes) - spent)
        widening += shares * spent / left
        inverse_df += shares**2 / left
    return {
        name: Effect(
            fit.effects[name].beta, fit.effects[name].se * math.sqrt(wider), 1 / max(inverse, 1 / fit.n)
        )
        for name, wider, inverse in zip(fixed, widening.tolist(), inverse_df.tolist(), strict=True)
    }
