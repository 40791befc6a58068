"""What the learning code knows about a slide, with no database behind it.

Three planes are in use, and variables name theirs: slide pixels (full resolution), model pixels
(square, at a model's microns per pixel) and mask pixels (model pixels divided by its stride).
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

Pixels = NDArray[np.uint8]
Scores = NDArray[np.float32]
# Takes the fraction done, from 0 to 1. It may raise to stop the work.
Progress = Callable[[float], None]


class Reader(Protocol):
    def read(self, x: float, y: float, width: int, height: int, downsample: tuple[float, float]) -> Pixels:
        """RGB from (x, y) in slide pixels, sized in output pixels. Outside the slide is glass."""


@dataclass(frozen=True)
class Source:
    open: Callable[[], AbstractContextManager[Reader]]
    width: int
    height: int
    mpp: tuple[float, float]
    tissue: BaseGeometry

    def downsample(self, mpp: float) -> tuple[float, float]:
        """Slide pixels in one pixel of `mpp` microns, along x and y."""
        return mpp / self.mpp[0], mpp / self.mpp[1]


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Report a stage's own 0 to 1 as the span from `start` to `end` of the whole."""
    return lambda fraction: progress(start + (end - start) * fraction)
