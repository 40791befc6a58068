"""Class-balanced training crops, read from the slides as they are needed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from shapely.geometry.base import BaseGeometry

from inference.kinds.segmentation.regions import MarkedSlide, label_values
from inference.sources import Pixels, Reader

MPP = 1.0
CROP = 256
STRIDE = 4
# The mark that a crop is taken for stays this many output pixels inside it, to have context all round.
MARGIN = 8
SPLICED = 0.5
MAX_OPEN_SLIDES = 8


class Crops:
    """An endless seeded stream of crops, in which the labels take turns. Close it after use."""

    def __init__(self, slides: Sequence[MarkedSlide], labels: Sequence[str], seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        self._values = label_values(labels)
        self._places = [
            [
                (slide, region.geometry)
                for slide in slides
                for region in slide.regions
                if region.label == label
            ]
            for label in labels
        ]
        self._odds = [_odds(places) for places in self._places]
        self._turns = self._take_turns()
        self._open: dict[MarkedSlide, tuple[Reader, ExitStack]] = {}

    def batch(self, size: int) -> tuple[Pixels, Pixels]:
        """RGB images, and their label values at the network's output size."""
        images, targets = zip(*(self._sample() for _ in range(size)), strict=True)
        return np.stack(images), np.stack(targets)

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1][1].close()

    def _take_turns(self) -> Iterator[int]:
        while True:
            yield from self._rng.permutation(len(self._places))

    def _sample(self) -> tuple[Pixels, Pixels]:
        """One crop, or two spliced along a line that runs between their marks.

        People paint well inside a layer. Splicing puts marked pixels beside other tissue, without which
        the network spreads a thin layer over its neighbours, such as keratin over the glass.
        """
        rng = self._rng
        cell = rng.integers(MARGIN, CROP // STRIDE - MARGIN, 2)
        image, target = self._crop(next(self._turns), cell)
        if rng.random() >= SPLICED:
            return image, target
        angle = rng.uniform(0, 2 * math.pi)
        apart = np.rint(rng.uniform(2, MARGIN - 1) * np.array([math.cos(angle), math.sin(angle)]))
        other_image, other_target = self._crop(int(rng.integers(len(self._places))), cell + apart)
        x, y = np.arange(CROP) - (cell + apart / 2 + 0.5)[:, None] * STRIDE + 0.5
        beyond = x * apart[0] + y[:, None] * apart[1] > 0
        centres = beyond[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]
        return np.where(beyond[..., None], other_image, image), np.where(centres, other_target, target)

    def _crop(self, label: int, cell: NDArray[np.number]) -> tuple[Pixels, Pixels]:
        """A crop that has a marked point of the label at this output pixel."""
        rng = self._rng
        slide, geometry = self._places[label][rng.choice(len(self._odds[label]), p=self._odds[label])]
        downsample = slide.source.downsample(MPP)
        # A crop pixel p lies at origin + turn @ p in the model plane. The chosen point falls on
        # the centre of an output pixel, so even the thinnest stroke is learned from.
        turn = _random_turn(rng)
        anchor = (cell + 0.5) * STRIDE
        origin = _random_point(geometry, rng) / downsample - turn @ anchor

        corners = origin + np.array([[0, 0], [CROP, 0], [0, CROP], [CROP, CROP]]) @ turn.T
        start = np.floor(corners.min(axis=0)) - 2
        slide_x, slide_y = (start * downsample).tolist()
        width, height = (math.ceil(length) + 2 for length in corners.max(axis=0) - start)
        around = Image.fromarray(self._reader(slide).read(slide_x, slide_y, width, height, downsample))
        affine = np.column_stack([turn, origin - start]).ravel().tolist()
        # Smoothing only some crops keeps the network from relying on a scanner's sharpness.
        resample = Image.Resampling.BILINEAR if rng.random() < 0.5 else Image.Resampling.NEAREST
        image = around.transform((CROP, CROP), Image.Transform.AFFINE, affine, resample)

        centres = (np.arange(CROP // STRIDE) + 0.5) * STRIDE
        points = (origin + np.stack(np.meshgrid(centres, centres), axis=-1) @ turn.T) * downsample
        return np.asarray(image), slide.values_at(points[..., 0], points[..., 1], self._values)

    def _reader(self, slide: MarkedSlide) -> Reader:
        if slide not in self._open:
            if len(self._open) == MAX_OPEN_SLIDES:
                self._open.pop(next(iter(self._open)))[1].close()
            stack = ExitStack()
            self._open[slide] = stack.enter_context(slide.source.open()), stack
        return self._open[slide][0]


def _odds(places: Sequence[tuple[MarkedSlide, BaseGeometry]]) -> NDArray[np.float64]:
    """By the root of the area: large marks come up more often, and small ones still count."""
    sizes = np.sqrt([geometry.area * math.prod(slide.source.mpp) for slide, geometry in places])
    sizes *= [slide.weight for slide, _ in places]
    return np.asarray(sizes / sizes.sum())


def _random_turn(rng: np.random.Generator) -> NDArray[np.float64]:
    """Any angle, mirrored half of the time, and a little larger or smaller."""
    angle, mirror = rng.uniform(0, 2 * math.pi), rng.choice([-1, 1])
    cos, sin = math.cos(angle), math.sin(angle)
    size = math.exp(rng.uniform(-0.2, 0.2))
    return np.multiply([[cos * mirror, -sin], [sin * mirror, cos]], size)


def _random_point(geometry: BaseGeometry, rng: np.random.Generator) -> NDArray[np.float64]:
    bounds = geometry.bounds
    tries = rng.uniform(bounds[:2], bounds[2:], (512, 2))
    inside = tries[shapely.intersects_xy(geometry, tries)]
    return np.asarray(inside[0] if len(inside) else geometry.representative_point().coords[0])
