"""Any rectangle of a slide at any scale."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Self

import numpy as np
from PIL import Image

from slides.reading.errors import DamagedRegion, SlideError
from slides.reading.info import Pixels
from slides.reading.planes import Planes
from slides.reading.vendor import describe_vendor_slide, open_vendor_slide

_BLOCK = 2048
"""The longest side that is decoded at once, which bounds memory."""
_SALVAGE_GRID = 16


class SlideReader:
    """Safe to share between threads. All pixels are RGB in sRGB."""

    def __init__(self, path: Path) -> None:
        slide = open_vendor_slide(path)
        self.info = describe_vendor_slide(slide)
        self.planes = Planes(path, slide)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        # The files close with their last reference, so a thread that is still reading can finish.
        del self.planes

    def read(
        self, x: float, y: float, width: int, height: int, downsample: float | tuple[float, float] = 1
    ) -> Pixels:
        """`width` by `height` output pixels, from the full-resolution point (x, y).

        What lies outside the slide or was not scanned has the background colour.
        """
        step_x, step_y = downsample if isinstance(downsample, tuple) else (downsample, downsample)
        planes = self.planes
        plane = planes.best(min(step_x, step_y))
        across = list(_spans(x, step_x, width, self.info.width, plane.scale))
        result = None
        for down in _spans(y, step_y, height, self.info.height, plane.scale):
            for span in across:
                block = _resample(
                    planes.region(plane, span.first, down.first, span.size, down.size), span, down
                )
                if block.shape[:2] == (height, width):
                    return block
                if result is None:
                    result = self._blank(width, height)
                result[down.output, span.output] = block
        return self._blank(width, height) if result is None else result

    def thumbnail(self, max_side: int) -> Pixels:
        """The scanned bounds, never enlarged. Damaged parts are left blank, so that the rest is usable."""
        x, y, width, height = self.info.bounds
        shrink = max(1, max(width, height) / max_side)
        columns, rows = max(1, round(width / shrink)), max(1, round(height / shrink))
        step = (width / columns, height / rows)
        with suppress(DamagedRegion):
            return self.read(x, y, columns, rows, step)
        picture, side, readable = self._blank(columns, rows), -(-max(columns, rows) // _SALVAGE_GRID), False
        for top, left in product(range(0, rows, side), range(0, columns, side)):
            part = picture[top : top + side, left : left + side]
            with suppress(DamagedRegion):
                part[:] = self.read(x + left * step[0], y + top * step[1], part.shape[1], len(part), step)
                readable = True
        if not readable:
            raise DamagedRegion
        return picture

    def associated_image(self, name: str) -> Pixels:
        if name not in self.info.associated_images:
            raise SlideError("The slide holds no such image.")
        return self.planes.associated_image(name)

    def _blank(self, width: int, height: int) -> Pixels:
        return np.array(Image.new("RGB", (width, height), self.planes.background))


def open_slide(path: Path) -> SlideReader:
    """Open a slide that needs no pyramid, or the pyramid that was written for one."""
    return SlideReader(path)


@dataclass(slots=True)
class _Span:
    """A run of output pixels on one axis, and the `size` plane pixels from `first` that make it."""

    output: slice
    count: int
    first: int
    size: int
    start: float
    stop: float
    """The run's exact extent, in plane pixels from `first`."""


def _spans(origin: float, step: float, count: int, limit: int, scale: float) -> Iterator[_Span]:
    """Split the output pixels that touch the slide into runs of bounded source size."""
    begin, end = max(0, math.floor(-origin / step)), min(count, math.ceil((limit - origin) / step))
    ratio = step / scale
    run = max(1, int(_BLOCK / max(ratio, 1)))
    for at in range(begin, end, run):
        length = min(run, end - at)
        start = (origin + at * step) / scale
        stop = start + length * ratio
        if ratio > _BLOCK:
            start = max(start, 0)
            stop = min(stop, start + _BLOCK, limit / scale)
        # The filter reaches past the run; without a margin, neighbouring reads would show seams.
        aligned = ratio == 1 and start == int(start)
        margin = 0 if aligned or ratio > _BLOCK else math.ceil(ratio / 2)
        first = math.floor(start) - margin
        size = math.ceil(stop) + margin - first
        yield _Span(slice(at, at + length), length, first, size, start - first, stop - first)


def _resample(pixels: Pixels, across: _Span, down: _Span) -> Pixels:
    box = (across.start, down.start, across.stop, down.stop)
    if pixels.shape[:2] == (down.count, across.count) and box == (0, 0, across.count, down.count):
        return pixels
    return np.array(
        Image.fromarray(pixels).resize((across.count, down.count), Image.Resampling.BILINEAR, box)
    )
