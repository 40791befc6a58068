"""The grid of patches over a slide, what is known of each, and batches of them to learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from inference.heatmaps import Heatmap
from inference.kinds.diagnosis.findings import Box
from inference.sources import Pixels, Source

PATCH, MPP = 256, 0.5
PATCH_MM = PATCH * MPP / 1000
# A patch is assessed if this share of it is tissue, and is tumour if this share of it is outlined.
ENOUGH = 0.25
# Shares are counted on so many points along each side.
POINTS = 4
KEPT_PER_SLIDE = 500
SHIFT = 16
# Opening a slide costs more than a patch does.
PER_OPENING = 2
HEATMAP = Heatmap("tumour", "Probability of tumour")

Shares = NDArray[np.float32]  # By row and column of patches.
Places = NDArray[np.int32]  # Rows of a row and a column.


@dataclass(frozen=True, eq=False)
class OutlinedSlide:
    source: Source
    patient: str
    has_tumour: bool
    outline: BaseGeometry  # Empty on a benign slide, and where the tumour is known by the diagnosis alone.
    complete: bool = False  # Whether all that is not outlined is benign.
    weight: float = 1


def shares_in(geometry: BaseGeometry, source: Source) -> Shares:
    width, height = (PATCH * each for each in source.downsample(MPP))
    shares = np.zeros((math.ceil(source.height / height), math.ceil(source.width / width)), np.float32)
    shapely.prepare(geometry)
    x = (np.arange(shares.shape[1] * POINTS) + 0.5) * width / POINTS
    for row in range(len(shares)):
        y = (row + (np.arange(POINTS)[:, None] + 0.5) / POINTS) * height
        shares[row] = shapely.intersects_xy(geometry, x, y).reshape(POINTS, -1, POINTS).mean(axis=(0, 2))
    return shares


def box_of(source: Source, top: float, left: float, bottom: float, right: float) -> Box:
    """From rows and columns of patches to slide pixels."""
    width, height = (PATCH * each for each in source.downsample(MPP))
    return float(left * width), float(top * height), float(right * width), float(bottom * height)


def labelled_places(slide: OutlinedSlide) -> tuple[Places, Places]:
    """The benign patches and the tumour ones, or an even sample of each. What nobody outlined is unknown."""
    tissue, outlined = (
        shares_in(slide.source.tissue, slide.source) >= ENOUGH,
        shares_in(slide.outline, slide.source),
    )
    benign = (outlined == 0) & (slide.complete or not slide.has_tumour)
    rng = np.random.default_rng(0)
    found = (np.argwhere(tissue & each).astype(np.int32) for each in (benign, outlined >= ENOUGH))
    first, second = (rng.permutation(each)[:KEPT_PER_SLIDE].copy() for each in found)
    return first, second


class Patches:
    """Holds places, and never pixels."""

    def __init__(self, slides: Sequence[OutlinedSlide]) -> None:
        labelled = [(slide, labelled_places(slide)) for slide in slides]
        self._by_class = [[(slide, both[at]) for slide, both in labelled if len(both[at])] for at in range(2)]

    def patients(self) -> list[set[str]]:
        """Those with benign patches, and those with tumour ones."""
        return [{slide.patient for slide, _ in slides} for slides in self._by_class]

    def draw(
        self, rng: np.random.Generator, count: int, without: frozenset[str] = frozenset()
    ) -> tuple[Pixels, NDArray[np.intp]]:
        """As many of each class, and their classes. Slides are drawn by weight, and not by area."""
        images, classes = [], np.arange(count // PER_OPENING) % 2
        offered = [[each for each in slides if each[0].patient not in without] for slides in self._by_class]
        for slides in (offered[at] for at in classes):
            weights = np.array([slide.weight for slide, _ in slides])
            slide, places = slides[rng.choice(len(slides), p=weights / weights.sum())]
            downsample = slide.source.downsample(MPP)
            with slide.source.open() as reader:
                for place in rng.choice(places, PER_OPENING):
                    x, y = (place[::-1] * PATCH + rng.integers(-SHIFT, SHIFT + 1, 2)) * downsample
                    images.append(reader.read(x, y, PATCH, PATCH, downsample))
        return np.stack(images), classes.repeat(PER_OPENING)
