"""What is known about a slide without reading its pixels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
"""Rows, columns, RGB."""

MPP_RANGE = (0.05, 20.0)
"""From beyond a 100x objective to below a 1x one. Print resolutions up to 1200 dpi lie outside."""


@dataclass(frozen=True)
class SlideInfo:
    width: int
    height: int
    mpp: tuple[float, float] | None
    format: str
    bounds: tuple[int, int, int, int]
    """The scanned part of the plane: x, y, width, height."""
    associated_images: tuple[str, ...]
    properties: Mapping[str, str]
    """The file's header text, which can identify a patient."""
    needs_pyramid: bool


def plausible_mpp(x: float | str | None, y: float | str | None) -> tuple[float, float] | None:
    """Microns per pixel as a file states them, if a microscope could have produced them."""
    try:
        mpp = float(x or 0), float(y or 0)
    except ValueError:
        return None
    return mpp if all(MPP_RANGE[0] <= value <= MPP_RANGE[1] for value in mpp) else None
