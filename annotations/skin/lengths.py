"""From pixels to microns, and from microns to the millimetres of a report."""

from decimal import ROUND_HALF_UP, Decimal

import numpy as np
from numpy.typing import NDArray

from workspace.errors import UserError

Floats = NDArray[np.float64]
Mpp = tuple[float, float]
TENTH = Decimal("0.1")


class Uncalibrated(UserError):
    def __init__(self) -> None:
        super().__init__("The slide has no scale, so it gives no millimetres.")


def require_scale(mpp: Mpp | None) -> Mpp:
    if mpp is None:
        raise Uncalibrated
    return mpp


def millimetres(microns: float) -> Decimal:
    """To the nanometre, so that the noise of floating point cannot turn 0.75 into 0.74999."""
    return Decimal(round(microns * 1000)).scaleb(-6)


def to_tenths(mm: Decimal) -> Decimal:
    return mm.quantize(TENTH, ROUND_HALF_UP)
