"""The four classes of the papers, and the rule that a case takes its most severe slice."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

# Mildest first.
CLASS_NAMES = {
    "MMD": "Nevus, mild or moderate atypia",
    "MIS": "Severe atypia / in situ",
    "T1a": "Invasive, pT1a",
    "T1b": "Invasive, pT1b or more",
}
_BY_SCHEME_1 = {"I": "MMD", "II": "MMD", "III": "MIS", "IV": "T1a", "V": "T1b"}


def class_of(mpath_1: str, mpath_2: str) -> str | None:
    """Class II of MPATH-Dx 2.0 alone gives none, since it spans moderate atypia and melanoma in situ."""
    return _BY_SCHEME_1.get(mpath_1) or ("MMD" if mpath_2 == "I" else None)


def expected_severity(probabilities: ArrayLike) -> float:
    """From 0, for the mildest class with certainty."""
    shares = np.asarray(probabilities)
    return float(shares @ np.arange(len(shares)))


def most_severe(rows: Sequence[ArrayLike]) -> int:
    """Which of these probabilities give the most severe class. A tie goes to those that lean higher."""
    return max(range(len(rows)), key=lambda at: (np.argmax(rows[at]), expected_severity(rows[at])))
