"""Training crops, read from the slides as they are needed."""

import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from inference.kinds.segmentation.places import Places
from inference.kinds.segmentation.regions import MarkedSlide, Positions
from inference.sources import Pixels, Reader

MPP = 1.0
CROP = 256
STRIDE = 4
# The mark that a crop is taken for stays this many output pixels inside it, to have context all round.
MARGIN = 8
MAX_OPEN_SLIDES = 8


@dataclass(frozen=True)
class Syllabus:
    """What one network is to learn."""

    turns: Sequence[Places]  # Crops are taken from each in turn. None is empty.
    # At slide x and y, the right option counted from 1, or UNKNOWN. Along a new last axis: by the marks,
    # and by a guess where they are silent.
    targets: Callable[[MarkedSlide, Positions, Positions], Pixels]
    # Whether each option weighs the same in the loss, however much of it there is.
    balanced: bool = True


class Crops:
    """Squares of `side` model pixels, of which a share is spliced. Close it after use."""

    def __init__(self, syllabus: Syllabus, side: int, spliced: float) -> None:
        self._syllabus, self._side, self._spliced = syllabus, side, spliced
        self._open: dict[MarkedSlide, tuple[Reader, ExitStack]] = {}

    def batch(self, numbers: range, rng: np.random.Generator) -> tuple[Pixels, Pixels]:
        """RGB images, and their targets at a U-Net's output size. A crop's number says whose turn it is."""
        turns = self._syllabus.turns
        images, targets = zip(*(self._sample(turns[each % len(turns)], rng) for each in numbers), strict=True)
        return np.stack(images), np.stack(targets)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][1].close()

    def _sample(self, places: Places, rng: np.random.Generator) -> tuple[Pixels, Pixels]:
        """One crop, or two spliced along a line that runs between their marks.

        People paint well inside a layer. Splicing puts marked pixels beside other tissue, without which
        the network spreads a thin layer over its neighbours, such as keratin over the glass.
        """
        cell = rng.integers(MARGIN, self._side // STRIDE - MARGIN, 2)
        image, target = self._crop(places, cell, rng)
        if rng.random() >= self._spliced:
            return image, target
        angle, turns = rng.uniform(0, 2 * math.pi), self._syllabus.turns
        apart = np.rint(rng.uniform(2, MARGIN - 1) * np.array([math.cos(angle), math.sin(angle)]))
        other_image, other_target = self._crop(turns[int(rng.integers(len(turns)))], cell + apart, rng)
        x, y = np.arange(self._side) - (cell + apart / 2 + 0.5)[:, None] * STRIDE + 0.5
        beyond = (x * apart[0] + y[:, None] * apart[1] > 0)[..., None]
        centres = beyond[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
        return np.where(beyond, other_image, image), np.where(centres, other_target, target)

    def _crop(
        self, places: Places, cell: NDArray[np.number], rng: np.random.Generator
    ) -> tuple[Pixels, Pixels]:
        """A crop that has one of the places at this output pixel."""
        (slide, point), side = places.draw(rng), self._side
        downsample = slide.source.downsample(MPP)
        # A crop pixel p lies at origin + turn @ p in the model plane. The chosen point falls on
        # the centre of an output pixel, so even the thinnest stroke is learned from.
        turn = _random_turn(rng)
        origin = point / downsample - turn @ ((cell + 0.5) * STRIDE)

        corners = origin + np.array([[0, 0], [side, 0], [0, side], [side, side]]) @ turn.T
        start = np.floor(corners.min(axis=0)) - 2
        slide_x, slide_y = (start * downsample).tolist()
        width, height = (math.ceil(length) + 2 for length in corners.max(axis=0) - start)
        around = Image.fromarray(self._reader(slide).read(slide_x, slide_y, width, height, downsample))
        affine = np.column_stack([turn, origin - start]).ravel().tolist()
        # Smoothing only some crops keeps the network from relying on a scanner's sharpness.
        resample = Image.Resampling.BILINEAR if rng.random() < 0.5 else Image.Resampling.NEAREST
        image = around.transform((side, side), Image.Transform.AFFINE, affine, resample)

        centres = (np.arange(side // STRIDE) + 0.5) * STRIDE
        points = (origin + np.stack(np.meshgrid(centres, centres), axis=-1) @ turn.T) * downsample
        return np.asarray(image), self._syllabus.targets(slide, points[..., 0], points[..., 1])

    def _reader(self, slide: MarkedSlide) -> Reader:
        if slide not in self._open:
            if len(self._open) == MAX_OPEN_SLIDES:
                self._open.pop(next(iter(self._open)))[1].close()
            stack = ExitStack()
            self._open[slide] = stack.enter_context(slide.source.open()), stack
        return self._open[slide][0]


def _random_turn(rng: np.random.Generator) -> NDArray[np.float64]:
    """Any angle, mirrored half of the time, and a little larger or smaller."""
    angle, mirror = rng.uniform(0, 2 * math.pi), rng.choice([-1, 1])
    cos, sin = math.cos(angle), math.sin(angle)
    size = math.exp(rng.uniform(-0.2, 0.2))
    return np.multiply([[cos * mirror, -sin], [sin * mirror, cos]], size)
