"""The normal distribution, as far as Wald intervals and tests need it."""

import math
from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)


def two_sided_p(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))
