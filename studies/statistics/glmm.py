"""The logistic mixed model with crossed or nested random intercepts, as lme4's `glmer` defines it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from studies.statistics.laplace import Design, Floats, Levels
from studies.statistics.maximising import MAX_SD, maximise
from studies.statistics.separation import plain_logistic, separating_columns
from workspace.errors import UserError

INTERCEPT = "(Intercept)"
SINGULAR_SD = 1e-4
# Rules of thumb, below which Wald intervals are too narrow.
OUTCOMES_FOR_EACH_PREDICTOR = 10
ENOUGH_LEVELS = 5
MAX_PREDICTORS = 50
MAX_GROUPINGS = 5
# The levels of all groupings but the largest, and their product with the largest one's.
MAX_SMALLER_LEVELS = 1_500
MAX_CROSSED_CELLS = 20_000_000


class NoEstimate(UserError):
    """The data hold no finite, unique answer."""


@dataclass(frozen=True)
class Effect:
    beta: float
    se: float
    # Of Student's t. By default it is the normal distribution, as in `glmer`.
    df: float = math.inf

    @property
    def p(self) -> float:
        return float(2 * scipy.special.stdtr(self.df, -abs(self.beta / self.se)))

    def odds_ratios(self, per: float = 1) -> tuple[float | None, ...]:
        """The estimate and its 95% limits, for a rise of `per`. None is too large for a float."""
        reach = float(scipy.special.stdtrit(self.df, 0.975)) * self.se
        logs = (per * (self.beta + side * reach) for side in (0, -1, 1))
        return tuple(math.exp(log) if log < 700 else None for log in logs)


@dataclass(frozen=True)
class Fit:
    effects: dict[str, Effect]
    re_sd: dict[str, float]
    loglik: float
    n: int
    n_levels: dict[str, int]
    # Sentences on why the intervals may be too narrow.
    too_little_data: list[str]

    @property
    def singular(self) -> bool:
        return 0 in self.re_sd.values()

    @property
    def cautions(self) -> list[str]:
        return self.too_little_data + [
            f"Singular fit: the outcome varies from one {name} to the next no more than chance would make "
            f"it, so that variation is estimated as zero. If it is not really zero, the intervals are too "
            "narrow."
            for name, sd in self.re_sd.items()
            if sd == 0
        ]

    def as_json(self) -> dict[str, Any]:
        effects = self.effects.items()
        return {
            "beta": {name: effect.beta for name, effect in effects},
            "se": {name: effect.se for name, effect in effects},
            "z": {name: effect.beta / effect.se for name, effect in effects},
            "p": {name: effect.p for name, effect in effects},
            **{
                key: {name: effect.odds_ratios()[place] for name, effect in effects}
                for place, key in enumerate(["odds_ratio", "or_ci95_low", "or_ci95_high"])
            },
            "re_sd": self.re_sd,
            "loglik": self.loglik,
            "aic": 2 * (len(self.effects) + len(self.re_sd) - self.loglik),
            "singular": self.singular,
            "n": self.n,
            "n_levels": self.n_levels,
            "messages": self.cautions,
        }


def fit_glmm(outcome: ArrayLike, fixed: Mapping[str, ArrayLike], random: Mapping[str, ArrayLike]) -> Fit:
    """Fit complete rows with an outcome of 0 or 1. Raises `NoEstimate` with the reason in plain words."""
    observed = np.asarray(outcome, float)
    levels = {name: np.unique(labels, return_inverse=True)[1] for name, labels in random.items()}
    sizes = {name: int(each.max(initial=-1)) + 1 for name, each in levels.items()}
    _check_size(len(fixed), sizes)
    rarer = int(min(observed.sum(), len(observed) - observed.sum()))
    _check_amount(len(observed), rarer, len(fixed), sizes)
    order = sorted(sizes, key=lambda name: -sizes[name])
    with _linear_algebra().limit(limits=1, user_api="blas"):
        predictors, to_units = _standardised(fixed, len(observed))
        start = _start(observed, predictors, list(fixed))
        _check_groups(observed, levels)
        point, covariance = maximise(Design(observed, predictors, [levels[name] for name in order]), start)
    sds = dict(zip(order, np.abs(point.sds).tolist(), strict=True))
    if sds[widest := max(sds, key=sds.__getitem__)] > MAX_SD:
        raise NoEstimate(_decided_by(widest))
    if covariance is None:
        raise NoEstimate("The fit did not settle on an answer. Remove a predictor, or collect more data.")
    count = len(to_units)
    betas = (to_units @ point.parameters[:count]).tolist()
    errors = np.sqrt((to_units @ covariance[:count, :count] @ to_units.T).diagonal()).tolist()
    return Fit(
        effects=dict(zip([INTERCEPT, *fixed], map(Effect, betas, errors), strict=True)),
        re_sd={name: sds[name] if sds[name] >= SINGULAR_SD else 0.0 for name in random},
        loglik=point.loglik,
        n=len(observed),
        n_levels=sizes,
        too_little_data=_thin_data(rarer, len(fixed), sizes),
    )


@cache
def _linear_algebra() -> ThreadpoolController:
    """On matrices this small, threads cost more than they give, and far more on a busy machine."""
    return ThreadpoolController()


def _check_size(predictors: int, sizes: dict[str, int]) -> None:
    if predictors > MAX_PREDICTORS or not 1 <= len(sizes) <= MAX_GROUPINGS:
        raise NoEstimate(
            f"A model takes up to {MAX_PREDICTORS} predictors and 1 to {MAX_GROUPINGS} groupings."
        )
    largest = max(sizes.values())
    rest = sum(sizes.values()) - largest
    if rest > MAX_SMALLER_LEVELS or rest * largest > MAX_CROSSED_CELLS:
        raise NoEstimate(
            f"The groupings have too many levels: {largest:,} in the largest and {rest:,} in the others. The "
            f"limits are {MAX_SMALLER_LEVELS:,} in the others, and {MAX_CROSSED_CELLS:,} for the product."
        )


def _check_amount(rows: int, rarer: int, predictors: int, sizes: dict[str, int]) -> None:
    if not rows:
        raise NoEstimate("Too little data: no row has all the values that this model needs.")
    if not rarer:
        raise NoEstimate("Every outcome is the same, so there is no difference to explain.")
    for name, size in sizes.items():
        if size == 1:
            raise NoEstimate(f"Too little data: there is only one {name}, and the model needs several.")
        if size == rows:
            raise NoEstimate(f"Too little data: each {name} occurs only once, and the model needs repeats.")
    if rarer <= (unknowns := 1 + predictors + len(sizes)):
        raise NoEstimate(
            f"Too little data: the model has {unknowns} unknowns, and only {rarer} of the {rows:,} outcomes "
            "differ from the rest. Collect more, or use fewer predictors."
        )


def _thin_data(rarer: int, predictors: int, sizes: dict[str, int]) -> list[str]:
    notes = [
        f"Too little data: a sample of {size} cannot show how much one {name} differs from the next. "
        f"It takes at least {ENOUGH_LEVELS}."
        for name, size in sizes.items()
        if size < ENOUGH_LEVELS
    ]
    if rarer < (wanted := OUTCOMES_FOR_EACH_PREDICTOR * predictors):
        notes.append(
            f"Too little data: the rarer outcome occurs {rarer} times, and a model of this size needs about "
            f"{wanted} before its intervals and p-values can be trusted."
        )
    return notes


def _standardised(fixed: Mapping[str, ArrayLike], rows: int) -> tuple[Floats, Floats]:
    """The predictors after an intercept, and the matrix that takes their coefficients to the given units."""
    predictors, to_units = np.ones((rows, len(fixed) + 1), order="F"), np.eye(len(fixed) + 1)
    for place, (name, values) in enumerate(fixed.items(), 1):
        column = np.asarray(values, float)
        mean, spread = column.mean(), column.std()
        if spread <= 1e-12 * abs(mean):
            raise NoEstimate(f"“{name}” is the same in every row, so its effect cannot be estimated.")
        predictors[:, place] = (column - mean) / spread
        to_units[0, place], to_units[place, place] = -mean / spread, 1 / spread
    unexplained = np.abs(np.linalg.qr(predictors).R.diagonal()[1:]) / math.sqrt(rows)
    for name, share in zip(fixed, unexplained, strict=True):
        if share < 1e-4:
            raise NoEstimate(
                f"“{name}” follows from the other predictors, so their effects cannot be told apart. "
                "Remove one of them."
            )
    return predictors, to_units


def _start(outcome: Floats, predictors: Floats, names: list[str]) -> Floats:
    if (coefficients := plain_logistic(outcome, predictors)) is not None:
        return coefficients
    if columns := separating_columns(outcome, predictors):
        cause = " together with ".join(f"“{names[column - 1]}”" for column in columns)
        raise NoEstimate(
            f"Separation: {cause} predicts the outcome without fail, in all rows or in a group of them, so "
            "there is no finite estimate. Leave it out, or collect data in which it has exceptions."
        )
    return np.zeros(predictors.shape[1])


def _check_groups(outcome: Floats, levels: dict[str, Levels]) -> None:
    for name, each in levels.items():
        if not (np.bincount(each, outcome) % np.bincount(each)).any():
            raise NoEstimate(_decided_by(name))


def _decided_by(grouping: str) -> str:
    return (
        f"Separation: the outcome is all but decided by the {grouping}, so the model has no finite estimate. "
        f"It needs more data in which one {grouping} has both outcomes."
    )
