"""Simulated outcomes with a known effect, for checking the mixed model."""

import numpy as np
from scipy.special import expit

PLANTED = {"measure": 0.4, "years": 0.02, "certified": 0.5, "arm": 0.5}


def covers(effect, truth):
    _, low, high = effect.odds_ratios()
    return low < np.exp(truth) < high


def planted_study(seed, readers=32, cases=180, sets=5, readings=None, aided=False):
    """The arguments of `fit_glmm`. Each reader reads one set, and the measure varies by reader and case."""
    draw = np.random.default_rng(seed)
    reader, case = np.nonzero(np.arange(readers)[:, None] % sets == np.arange(cases) % sets)
    kept = np.sort(draw.permutation(len(reader))[:readings])
    reader, case = reader[kept], case[kept]
    measure = (
        draw.normal(0, 0.5, readers)[reader]
        + draw.normal(0, 0.5, cases)[case]
        + draw.normal(0, 0.7, len(kept))
    )
    years, certified = draw.uniform(1, 30, readers)[reader], (draw.permutation(readers) % 2.0)[reader]
    fixed = {"measure": measure, "years": years, "certified": certified}
    if aided:
        fixed["arm"] = (reader // sets + case // sets) % 2.0
    log_odds = sum(PLANTED[name] * column for name, column in fixed.items()) - 0.5
    log_odds += draw.normal(0, 0.45, readers)[reader] + draw.normal(0, 1.1, cases)[case]
    outcome = (draw.random(len(kept)) < expit(log_odds)).astype(float)
    return outcome, fixed, {"reader": reader, "case": case}
